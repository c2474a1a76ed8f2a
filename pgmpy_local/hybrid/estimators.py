"""A scikit-learn regressor and a classifier that are hybrid networks."""

from collections.abc import Collection, Hashable
from typing import Any, ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pgmpy.causal_discovery import ExpertKnowledge
from sklearn.base import RegressorMixin
from sklearn.utils import check_array
from sklearn.utils.validation import validate_data

from pgmpy_local._typing import Floats, StateSets
from pgmpy_local.data import Missing, WeightType
from pgmpy_local.data.imprecise import split
from pgmpy_local.data.mixed import VariableTypes, types_by_column
from pgmpy_local.data.variable import VariableType
from pgmpy_local.hybrid.search import HybridSearch
from pgmpy_local.inference import predict_quantiles
from pgmpy_local.inference.hybrid.queries import HybridQueries
from pgmpy_local.model.hybrid import MixedNetwork
from pgmpy_local.predictors import Classifier, Predictor, in_row_order


class _HybridPredictor(Predictor):
    """The target comes last in the order, so any feature may be its parent."""

    _target_type: ClassVar[VariableType]

    def __init__(
        self,
        *,
        max_indegree: int | None = None,
        max_leaves: int | None = None,
        min_samples_leaf: float | None = None,
        missing: Missing = "auto",
        variable_types: VariableTypes | None = None,
        missing_values: Collection[Hashable] | None = None,
        state_sets: StateSets | None = None,
        weight_type: WeightType = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = 1,
    ) -> None:
        self.max_indegree = max_indegree
        self.max_leaves = max_leaves
        self.min_samples_leaf = min_samples_leaf
        self.missing = missing
        self.variable_types = variable_types
        self.missing_values = missing_values
        self.state_sets = state_sets
        self.weight_type = weight_type
        self.random_state = random_state
        self.n_jobs = n_jobs

    def _imprecise_target(self, y: ArrayLike) -> NDArray[Any] | None:
        """Return the cells of `y` if it has sets or ranges, or may have codes for them."""
        cells = np.asarray(y) if hasattr(y, "dtype") else np.asarray(y, dtype=object)
        if cells.ndim != 1 or cells.dtype.kind not in "OU":
            return None
        column = pd.Series(cells, dtype=object, name="y")
        may_have_codes = self.state_sets and any(isinstance(cell, str) for cell in cells)
        is_imprecise = may_have_codes or split(column, {}, frozenset(), ())
        # A Series would be matched to the features by its index.
        return column.to_numpy() if is_imprecise else None

    def _search(self, features: pd.DataFrame) -> HybridSearch:
        types = dict(types_by_column(self.variable_types, features))
        for name in features.columns[self._empty_columns(features)]:
            types.pop(name, None)  # It has become a constant label.
        types[self.target_] = self._target_type
        return HybridSearch(
            expert_knowledge=ExpertKnowledge(temporal_order=[list(features), [self.target_]]),
            show_progress=False,
            **self.get_params(deep=False) | {"variable_types": types},
        )


class HybridRegressor(RegressorMixin, _HybridPredictor):
    """Learns a hybrid network over the features and a number, and predicts its distribution.

    The target is a few regressions on the features, which ``model_.get_cpds(target_).rules()``
    prints. It is continuous even if it has few values. Features may be text, categories, numbers or
    dates. The rest of the network relates them to each other, and so integrates their gaps out.
    When predicting, a state that was never seen counts as missing, with a warning.

    A cell of `X` or `y` may be a `pandas.Interval`, as for a number below a detection limit.

    Parameters
    ----------
    max_indegree, max_leaves, min_samples_leaf, missing, missing_values, random_state, n_jobs
        As in `HybridSearch`.
    state_sets
        As in `HybridSearch`, for the features and the target.
    variable_types
        As in `HybridSearch`, for the features.
    weight_type
        Whether `sample_weight` holds a "frequency" for each row, or a "relative" weight, as in a
        survey. "auto" takes weights for frequencies, as scikit-learn does. Those that add up to
        less than the rows, as boosting's do, are relative.

    Attributes
    ----------
    model_ : HybridNetwork
        The network. An array's features are named x0, x1 and so on.
    target_ : Hashable
        The target's node: the name of `y`, or else "target".

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> X = rng.random((2_000, 2))
    >>> regressor = HybridRegressor().fit(X, 10 * X[:, 0] + rng.normal(size=2_000))
    >>> regressor.predict([[0.3, 0.5], [np.nan, 0.5]]).round().tolist()
    [3.0, 5.0]
    >>> regressor.predict_quantiles([[0.3, 0.5]], [0.025, 0.975]).round().tolist()
    [[1.0, 5.0]]
    """

    _default_target = "target"
    _target_type = "continuous"

    def predict(self, X: ArrayLike) -> Floats:
        """Return each row's mean."""
        evidence = self._evidence(X)
        network = MixedNetwork.of(self.model_)
        targets = network.schema.positions([self.target_])
        means, _ = HybridQueries(network).predict(evidence, targets, unseen="warn")
        return means.iloc[:, 0].to_numpy(float, copy=True)

    def predict_quantiles(self, X: ArrayLike, quantiles: ArrayLike = (0.05, 0.5, 0.95)) -> Floats:
        """Return an array of shape (n_rows, n_quantiles). It keeps the step of `y`, as of cents."""
        evidence = self._evidence(X)
        found = predict_quantiles(self.model_, evidence, self.target_, quantiles, unseen="warn")
        return found.to_numpy(float, copy=True)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """Return R². The weights are matched as in `fit`."""
        return super().score(X, y, in_row_order(sample_weight, X))

    def _target_column(self, y: ArrayLike) -> Any:
        if (column := self._imprecise_target(y)) is not None:
            return column
        numbers = validate_data(self, y=y)
        if pd.Series(numbers).infer_objects().dtype.kind not in "biuf":
            raise ValueError(
                "y must hold numbers. For labels, use HybridClassifier. For dates or durations, "
                "use HybridSearch, whose network predicts those too."
            )
        # float32 stays, since the schema reads it as the decimals that it was made from.
        return check_array(numbers, ensure_2d=False, dtype=[np.float64, np.float32], input_name="y")


class HybridClassifier(Classifier, _HybridPredictor):
    """Learns a hybrid network over the features and a class, and predicts its probabilities.

    The class is a few logistic regressions on the features, which
    ``model_.get_cpds(target_).rules()`` prints. Classes have no order, even if they are numbers.
    Features are read as by `HybridRegressor`. A cell of `y` may be a set of classes.

    Parameters
    ----------
    max_indegree, max_leaves, min_samples_leaf, missing, missing_values, random_state, n_jobs
        As in `HybridSearch`.
    variable_types, state_sets, weight_type
        As in `HybridRegressor`.

    Attributes
    ----------
    classes_ : numpy.ndarray
        The sorted labels.
    model_ : HybridNetwork
        The network. An array's features are named x0, x1 and so on.
    target_ : Hashable
        The class's node: the name of `y`, or else "class".

    Examples
    --------
    >>> from sklearn.datasets import load_iris
    >>> X, y = load_iris(return_X_y=True)
    >>> HybridClassifier().fit(X, y).predict([[5.0, 3.5, np.nan, 0.2]]).tolist()
    [0]
    """

    _target_type = "nominal"

    def _fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None) -> None:
        super()._fit(X, y, sample_weight)
        if self._imprecise_target(y) is not None:  # Only the network knows the sets' members.
            self.classes_ = np.sort(pd.Series(self._states()).to_numpy())

    def _target_column(self, y: ArrayLike) -> Any:
        column = self._imprecise_target(y)
        return super()._target_column(y) if column is None else column
