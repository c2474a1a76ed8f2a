"""A scikit-learn classifier that is a Bayesian network."""

from collections.abc import Collection, Hashable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pgmpy.causal_discovery import ExpertKnowledge
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from pgmpy_local._typing import Floats
from pgmpy_local.base import as_frame, fitting, takes_any_cells
from pgmpy_local.bayesian.discriminative import CLASS, tune
from pgmpy_local.bayesian.search import DecisionGraphSearch
from pgmpy_local.bayesian.stages import Estimated, Grown, Settings
from pgmpy_local.data import GAP_STATE, Bins, Dataset, Missing, WeightType, label_index
from pgmpy_local.data.arrangement import by_content, by_label
from pgmpy_local.data.cells import find_gaps, is_gap, read_markers
from pgmpy_local.data.frames import check_split, is_table
from pgmpy_local.data.weights import read_weights
from pgmpy_local.inference import predict_proba
from pgmpy_local.structure import Constraints, MaxCliqueCells


class DecisionGraphClassifier(ClassifierMixin, BaseEstimator):
    """Learns a network over the class and the features, and predicts by exact inference.

    The class comes first in the order, so it is a parent of each feature that it helps to explain.
    The bins are chosen to keep the classes apart, and the CPDs are tuned to predict the class.
    Features may be text, categories, numbers or dates, and may have gaps. When predicting, a new
    number counts as the nearest one that was seen. Any other new value counts as missing, with a
    warning.

    Parameters
    ----------
    n_estimators
        With more than 1, each node averages that many graphs, grown on subsamples. That predicts
        better, above all on densely dependent data, but its rules are too many to read. Try 30.
    bins
        "auto" learns the cut points of every continuous column, a number makes that many equally
        filled bins, and None leaves whole numbers as states. A dict gives some columns one of
        those or their cut points, and the others get "auto".
    missing
        What to do with missing cells: "em" infers them, "state" makes them a state of their own,
        and "drop" leaves their rows out of fitting. "auto" infers them, except for those that
        another column decides, as with a skipped question. Those are a state.
    missing_values
        Values that mark a missing cell, besides NaN, None and ``pd.NA``.
    weight_type
        Whether `sample_weight` holds a "frequency" for each row, or a "relative" weight, as in a
        survey. "auto" takes weights for frequencies, as scikit-learn does. Those that add up to
        less than the rows, as boosting's do, are relative.
    max_indegree
        The most parents that a feature may have, counting the class.
    max_leaves
        The most leaves that a node may have before they are merged. That keeps its rules few. A
        tree never has more than 4,096.
    min_samples_leaf
        The fewest rows, or the least weight, that a leaf may have.
    max_clique_cells
        The largest table that variable elimination may need. If not all arcs fit, those that gain
        most are kept. "auto" keeps pgmpy's queries quick, and None lifts the bound.
    random_state
        The seed of the search.
    n_jobs
        The number of threads; -1 uses every core. The result does not depend on it.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The sorted labels.
    model_ : DecisionGraphNetwork
        The network. An array's features are named x0, x1 and so on.
    target_ : Hashable
        The class's node: the name of `y`, or else "class".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> DecisionGraphClassifier().fit(X, y).predict([[5.0, 3.5, np.nan, 0.2]]).tolist()
    [0]
    """

    def __init__(
        self,
        *,
        n_estimators: int = 1,
        bins: Bins | None = "auto",
        missing: Missing = "auto",
        missing_values: Collection[Hashable] | None = None,
        weight_type: WeightType = "auto",
        max_indegree: int | None = None,
        max_leaves: int | None = None,
        min_samples_leaf: float | None = None,
        max_clique_cells: MaxCliqueCells = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_estimators = n_estimators
        self.bins = bins
        self.missing = missing
        self.missing_values = missing_values
        self.weight_type = weight_type
        self.max_indegree = max_indegree
        self.max_leaves = max_leaves
        self.min_samples_leaf = min_samples_leaf
        self.max_clique_cells = max_clique_cells
        self.random_state = random_state
        self.n_jobs = n_jobs

    def __sklearn_tags__(self) -> Tags:
        return takes_any_cells(super().__sklearn_tags__())

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the network. A Series of weights is matched to a DataFrame by its index."""
        with fitting(self, {}):  # The search checks the options.
            self._fit(X, y, sample_weight)
        return self

    def _fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> None:
        if is_table(X):
            X = as_frame(X)
        labels = self._labels(y)
        features = self._features(X, reset=True)
        check_split(features)
        check_consistent_length(features, labels)

        self.classes_ = np.unique(labels)
        self.target_ = _target_name(y, features)
        rows = self._table(features, labels)
        search = _TunedSearch(
            expert_knowledge=ExpertKnowledge(temporal_order=[[self.target_], list(features)]),
            state_names={self.target_: self.classes_.tolist()},
            show_progress=False,
            **self.get_params(deep=False),
        )

        weights = _in_row_order(sample_weight, X)
        if weights is not None and self.weight_type == "auto":
            weights = read_weights(weights, rows)
            search.weight_type = _type_in_scikit_learn(weights)
        self.model_ = search.fit(rows, sample_weight=weights).model_

    def predict_proba(self, X: ArrayLike) -> Floats:
        """Return each row's probability of each of `classes_`."""
        check_is_fitted(self)
        if is_table(X):
            X = as_frame(X)
        features = self._features(X, reset=False)
        _, *names = self.model_
        if set(features.columns) != set(names):
            # An array may follow a DataFrame, or the reverse. Columns then match by position.
            features = features.set_axis(label_index(names), axis=1)
        probabilities = predict_proba(self.model_, features, self.target_, unseen="warn")
        return probabilities.to_numpy(copy=True)

    def predict(self, X: ArrayLike) -> NDArray[Any]:
        """Return each row's most probable class."""
        best = self.predict_proba(X).argmax(axis=1)
        return self.classes_[best]

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return the accuracy. The weights are matched as in `fit`."""
        return super().score(X, y, _in_row_order(sample_weight, X))

    def _labels(self, y: ArrayLike) -> NDArray[Any]:
        """Check the class of each row."""
        if isinstance(y, pd.Series):
            if y.hasnans:
                raise ValueError("y has missing values. Drop those rows: only X may have gaps.")
            y = y.to_numpy()
        labels = validate_data(self, y=y)
        check_classification_targets(labels)
        return labels

    def _features(self, X: Any, *, reset: bool) -> pd.DataFrame:
        """Check the features' number and names. A DataFrame keeps its dtypes."""
        if isinstance(X, pd.DataFrame):
            validate_data(self, X, reset=reset, skip_check_array=True)
            return X.set_axis(X.columns.to_flat_index(), axis=1)
        dtype = object if isinstance(X, list | tuple) else None  # Or NumPy makes all cells text.
        return as_frame(validate_data(self, X, reset=reset, dtype=dtype, ensure_all_finite=False))

    def _table(self, features: pd.DataFrame, labels: NDArray[Any]) -> pd.DataFrame:
        """Return the table to learn from, whose first column is the class."""
        classes = self.classes_.tolist()
        markers = read_markers(self.missing_values)
        for label in classes:
            if is_gap(label, markers):
                raise ValueError(f"y holds {label!r}, which marks a gap. Drop those rows.")

        rows = features.copy(deep=False)
        for place, (_, column) in enumerate(features.items()):
            # The search refuses an empty column, but a rare feature can be empty in a fold.
            if find_gaps(column, markers).all():
                rows.isetitem(place, GAP_STATE)
        rows.insert(CLASS, self.target_, pd.Categorical(labels, classes))
        return rows


class _TunedSearch(DecisionGraphSearch):
    """The search whose bins and CPDs serve to predict the first column."""

    def _read(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> Dataset:
        target = frame.columns[CLASS]
        data = self._encode(frame, sample_weight, target)
        return by_content(by_label(data, first=[target]))

    def _settings(self, constraints: Constraints) -> Settings:
        return super()._settings(constraints)._replace(reserved=CLASS)

    def _estimate(self, grown: Grown, settings: Settings) -> Estimated:
        graphs, grown = super()._estimate(grown, settings)
        rng = np.random.default_rng(settings.random_state)
        tuned = tune(graphs, grown.counter.data, settings.limits, grown.budget, rng)
        return Estimated(tuned, grown)


def _target_name(y: ArrayLike, features: pd.DataFrame) -> Hashable:
    """Return a name for the class that no feature has."""
    name = getattr(y, "name", None)
    if name is None:
        name = "class"
    while name in features.columns:
        name = f"{name}_"
    return name


def _in_row_order(sample_weight: ArrayLike | None, X: Any) -> ArrayLike | None:
    """Put a Series of weights in the order of the rows. Only a DataFrame's rows have labels."""
    if not isinstance(sample_weight, pd.Series):
        return sample_weight
    if isinstance(X, pd.DataFrame):
        return read_weights(sample_weight, X)
    return sample_weight.to_numpy()


def _type_in_scikit_learn(weights: Floats) -> WeightType:
    """Return what scikit-learn means by some weights.

    A weight of k is k copies of a row. But boosting's weights add up to 1, and from the equivalent
    of one row there would be nothing to learn.
    """
    mean = weights.sum() / np.count_nonzero(weights)
    return "frequency" if mean >= 1 or np.isclose(mean, 1) else "relative"
