"""A scikit-learn transformer that fills gaps from a network."""

from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, OneToOneFeatureMixin, TransformerMixin, clone
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from pgmpy_local import _options as options
from pgmpy_local._typing import StateSets
from pgmpy_local.base import Learner, fitting, takes_any_cells
from pgmpy_local.data.frames import is_table
from pgmpy_local.hybrid import HybridSearch
from pgmpy_local.inference.queries import METHOD_RULE, Method, impute
from pgmpy_local.predictors import named_as, read_features


class NetworkImputer(OneToOneFeatureMixin, TransformerMixin, BaseEstimator):
    """Learns a network from rows with gaps, and fills gaps as `impute` does.

    Columns may be text, categories, numbers or dates, and each needs some values in `fit`. A
    DataFrame comes back as a DataFrame with its dtypes, and an array as an array. A state that was
    never seen counts as a gap and is replaced, with a warning.

    Parameters
    ----------
    learner
        The search, of which a copy is fitted. By default it is ``HybridSearch(missing="em")``,
        which leaves no gap. Under ``missing="auto"``, a question that was skipped stays blank.
    method
        "best" for each cell's best guess, which suits prediction, or "draw" for a joint draw.
    state_sets
        Codes for sets and ranges, in place of the learner's. Such cells are filled too, each with a
        value that it allows.
    random_state
        The seed of the draws. With an integer, the same table is always filled alike.

    Attributes
    ----------
    model_
        The network. An array's columns are named x0, x1 and so on.

    Examples
    --------
    >>> garden = pd.DataFrame({"sky": ["rain", "sun"] * 50, "grass": ["wet", "dry"] * 50})
    >>> imputer = NetworkImputer().fit(garden)
    >>> imputer.transform(pd.DataFrame({"sky": ["sun", None], "grass": [None, "wet"]}))
        sky grass
    0   sun   dry
    1  rain   wet
    """

    def __init__(
        self,
        learner: Learner | None = None,
        *,
        method: Method = "best",
        state_sets: StateSets | None = None,
        random_state: int | np.random.Generator | None = 0,
    ) -> None:
        self.learner = learner
        self.method = method
        self.state_sets = state_sets
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        return takes_any_cells(super().__sklearn_tags__())

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Learn the network. `y` is ignored, since new rows will not have it."""
        with fitting(self, {"method": METHOD_RULE, "random_state": options.RANDOM_STATE}):
            features = read_features(self, X, reset=True)
            self._names = features.columns.tolist()
            self.model_ = self._search().fit(features).model_
        return self

    def transform(self, X: ArrayLike) -> pd.DataFrame | NDArray[Any]:
        """Return a copy of `X` with its gaps filled."""
        check_is_fitted(self)
        rows = named_as(read_features(self, X, reset=False), self._names)
        filled = impute(
            self.model_, rows, method=self.method, unseen="warn", random_state=self.random_state
        )
        assert isinstance(filled, pd.DataFrame)
        return filled if is_table(X) else filled.infer_objects().to_numpy(copy=True)

    def _search(self) -> Learner:
        if self.learner is None:
            return HybridSearch(missing="em", state_sets=self.state_sets, show_progress=False)
        if not isinstance(self.learner, Learner):
            raise TypeError(
                f"learner must be a search such as HybridSearch(), not {self.learner!r}. To fill "
                "gaps from a network that you have, use impute."
            )
        search: Learner = clone(self.learner)
        if self.state_sets is not None:
            search.set_params(state_sets=self.state_sets)
        return search
