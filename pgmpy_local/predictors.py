"""What the scikit-learn classifiers and regressors share. Each is a search over `X` and `y`."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Collection, Container, Hashable
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pgmpy_local._typing import Floats, StateSets
from pgmpy_local.base import Learner, as_frame, fitting, takes_any_cells
from pgmpy_local.data import GAP_STATE, WeightType, label_index
from pgmpy_local.data.cells import find_gaps, read_markers, spelling
from pgmpy_local.data.frames import check_split, is_table
from pgmpy_local.data.imprecise import SET_TYPES
from pgmpy_local.data.state_sets import CodeBooks
from pgmpy_local.data.weights import read_weights
from pgmpy_local.inference import predict_proba


class Predictor(BaseEstimator, ABC):
    """Learns a network whose first node is the target, and whose other nodes are the features."""

    _default_target: ClassVar[str]
    missing_values: Collection[Hashable] | None
    state_sets: StateSets | None
    weight_type: WeightType

    def __sklearn_tags__(self) -> Tags:
        return takes_any_cells(super().__sklearn_tags__())

    @abstractmethod
    def _target_column(self, y: ArrayLike) -> Any:
        """Check `y`, which has no NaN, and return it as a column without an index."""

    @abstractmethod
    def _search(self, features: pd.DataFrame) -> Learner:
        """Return the search for a table of `target_` and these features."""

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the network. A Series of weights is matched to a DataFrame by its index."""
        with fitting(self, {}):  # The search checks the options.
            self._fit(X, y, sample_weight)
        return self

    def _fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> None:
        if is_table(X):
            X = as_frame(X)
        # `y` comes first, since checking it resets scikit-learn's record of the features' names.
        name = getattr(y, "name", None)
        self.target_ = _free_name(name, self._default_target, getattr(X, "columns", ()))
        target = self._target_column(_without_index(y))
        features = read_features(self, X, reset=True)
        check_split(features)
        check_consistent_length(features, target)

        # Only now do an array's columns have names.
        self.target_ = _free_name(name, self._default_target, features.columns)
        rows = self._table(features, target)
        search = self._search(features)
        weights = in_row_order(sample_weight, X)
        if weights is not None and self.weight_type == "auto":
            weights = read_weights(weights, rows)
            search.weight_type = type_in_scikit_learn(weights)
        self.model_ = search.fit(rows, sample_weight=weights).model_

    def _evidence(self, X: ArrayLike) -> pd.DataFrame:
        """Return the rows to predict, with the names of the network's nodes."""
        check_is_fitted(self)
        _, *names = self.model_
        return named_as(read_features(self, X, reset=False), names)

    def _table(self, features: pd.DataFrame, target: Any) -> pd.DataFrame:
        """Return the table to learn from, whose first column is the target."""
        column = pd.Series(target)
        if marked := column[find_gaps(column, read_markers(self.missing_values))].tolist():
            raise ValueError(f"y holds {marked[0]!r}, which marks a gap. Drop those rows.")

        rows = features.copy(deep=False)
        # The search refuses an empty column, but a rare feature can be empty in a fold.
        for place in self._empty_columns(features):
            rows.isetitem(place, GAP_STATE)
        rows.insert(0, self.target_, target)
        return rows

    def _empty_columns(self, features: pd.DataFrame) -> list[int]:
        """Return the positions of the features that have nothing but gaps."""
        markers = read_markers(self.missing_values)
        columns = enumerate(column for _, column in features.items())
        return [place for place, column in columns if find_gaps(column, markers).all()]


class Classifier(ClassifierMixin, Predictor):
    """A predictor whose target has the states `classes_`."""

    _default_target = "class"

    @property
    def classes_(self) -> NDArray[Any]:
        """The sorted labels of `y`, and any that `model_` has gained in an update."""
        if "classes_" not in self.__dict__:
            raise AttributeError(f"This {type(self).__name__} has no classes_ before it is fitted.")
        labels = self.__dict__["classes_"]
        if not hasattr(self, "model_") or len(self._states()) == len(labels):
            return labels
        # Another dtype may be too narrow for the new labels.
        return np.sort(np.array(self._states(), object if labels.dtype == object else None))

    @classes_.setter
    def classes_(self, labels: NDArray[Any]) -> None:
        self.__dict__["classes_"] = labels

    @classes_.deleter
    def classes_(self) -> None:
        del self.__dict__["classes_"]

    def _states(self) -> list[Any]:
        schema = self.model_.schema
        return schema.states[schema.position[self.target_]]

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each row's probability of each of `classes_`."""
        evidence = self._evidence(X)
        probabilities = predict_proba(self.model_, evidence, self.target_, unseen="warn")
        # A class that came in an update may be the network's last state, wherever it sorts.
        return probabilities.to_numpy()[:, np.argsort(self._states())]

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return each row's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy. The weights are matched as in `fit`."""
        return super().score(X, y, in_row_order(sample_weight, X))

    def _target_column(self, y: ArrayLike) -> pd.Categorical:
        _check_precise(y, self.target_, CodeBooks(self.state_sets))
        labels = validate_data(self, y=y)
        check_classification_targets(labels)
        self.classes_ = np.unique(labels)
        return pd.Categorical(labels, self.classes_.tolist())


def read_features(estimator: BaseEstimator, X: Any, *, reset: bool) -> pd.DataFrame:
    """Check the features' number and names, as scikit-learn does. A table keeps its dtypes."""
    if is_table(X):
        X = as_frame(X)
        validate_data(estimator, X, reset=reset, skip_check_array=True)
        return X.set_axis(X.columns.to_flat_index(), axis=1)
    dtype = object if isinstance(X, list | tuple) else None  # Or NumPy makes all cells text.
    return as_frame(validate_data(estimator, X, reset=reset, dtype=dtype, ensure_all_finite=False))


def named_as(features: pd.DataFrame, names: list[Hashable]) -> pd.DataFrame:
    """Return the features with the names that they had in `fit`."""
    if set(features.columns) == set(names):
        return features
    # An array may follow a DataFrame, or the reverse. Columns then match by position.
    return features.set_axis(label_index(names), axis=1)


def in_row_order(sample_weight: ArrayLike | None, X: Any) -> ArrayLike | None:
    """Put a Series of weights in the order of the rows. Only a DataFrame's rows have labels."""
    if not isinstance(sample_weight, pd.Series):
        return sample_weight
    if isinstance(X, pd.DataFrame):
        return read_weights(sample_weight, X)
    return sample_weight.to_numpy()


def _without_index(y: ArrayLike) -> ArrayLike:
    """Return a Series as an array, since its cells go with the rows by position."""
    if not isinstance(y, pd.Series):
        return y
    if y.hasnans:
        raise ValueError("y has missing values. Drop those rows: only X may have gaps.")
    return y.to_numpy()


def _check_precise(y: ArrayLike, name: Hashable, books: CodeBooks) -> None:
    """Refuse labels that are sets of classes, or codes for such sets."""
    remedy = (
        "but this classifier needs precise labels. Drop those rows, or learn a network of all the "
        "columns instead, with DecisionGraphSearch or PossibilisticSearch."
    )
    cells = np.asarray(y, dtype=object).ravel()
    if any(issubclass(kind, SET_TYPES) for kind in set(map(type, cells))):
        raise ValueError(f"y holds sets or lists, {remedy}")
    if not books:
        return

    book = books.of_column(name)
    labels = pd.unique(cells)
    meanings = [book.get(spelling(label), {label}) for label in labels]
    n_mentions = Counter(spelling(member) for members in meanings for member in members)
    for label, members in zip(labels, meanings, strict=True):
        if spelling(label) not in book:
            continue
        # The features' code can be an ordinary class, as N is for "any base" and for "neither".
        may_hide_classes = any(
            isinstance(member, pd.Interval) or n_mentions[spelling(member)] > 1
            for member in members
        )
        if may_hide_classes or spelling(label) in books.by_column.get(name, ()):
            raise ValueError(
                f"y holds {label!r}, which is a code in state_sets, {remedy} If it is an ordinary "
                "class, give the codes for the features alone: dict.fromkeys(columns, codes)."
            )


def _free_name(given: Hashable, default: str, taken: Container[Hashable]) -> Hashable:
    """Return a name for the target that no feature has."""
    name = default if given is None else given
    while name in taken:
        name = f"{name}_"
    return name


def type_in_scikit_learn(weights: Floats) -> WeightType:
    """Return what scikit-learn means by some weights.

    A weight of k is k copies of a row. But boosting's weights add up to 1, and from the equivalent
    of one row there would be nothing to learn.
    """
    mean = weights.sum() / np.count_nonzero(weights)
    return "frequency" if mean >= 1 or np.isclose(mean, 1) else "relative"
