"""How the learners of discrete Bayesian networks read rows and judge them."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.models import DiscreteBayesianNetwork
from sklearn.utils.validation import check_is_fitted

from pgmpy_local._typing import Floats, StateNames
from pgmpy_local.base import Learner
from pgmpy_local.data import Bins, Dataset, Missing, WeightType, read_table
from pgmpy_local.data.binning import Aims
from pgmpy_local.data.frames import select_rows
from pgmpy_local.inference.densities import log_densities
from pgmpy_local.model.network import observed_nodes
from pgmpy_local.structure import MaxCliqueCells
from pgmpy_local.structure.constraints import aims_of


class BayesianLearner(Learner):
    """What `DecisionGraphSearch` and `K2Search` share. They document its options."""

    max_clique_cells: MaxCliqueCells
    missing: Missing
    bins: Bins | None
    state_names: StateNames | None
    missing_values: Collection[Hashable] | None
    weight_type: WeightType
    model_: DiscreteBayesianNetwork

    def score_samples(self, X: pd.DataFrame) -> Floats:
        """Return each row's log-likelihood, in nats, with gaps and latent nodes summed out.

        A number counts by its density, so fits with different bins can be compared. A value that
        was never seen, or a number far from all that were, scores below every known one.
        """
        check_is_fitted(self, "model_")
        return log_densities(self.model_, self._new_rows(X), self._n_rows)

    def _score_rows(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> float:
        rows = select_rows(frame, observed_nodes(self.model_), self._schema.markers, sample_weight)
        return float(np.average(self.score_samples(rows.frame), weights=rows.weights))

    def _aims(self) -> Aims:
        """Return what learned bins are to carry."""
        return aims_of(self.expert_knowledge, self.max_clique_cells)

    def _read(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> Dataset:
        data = read_table(
            frame,
            state_names=self.state_names,
            sample_weight=sample_weight,
            weight_type=self.weight_type,
            missing_values=self.missing_values,
            state_sets=self.state_sets,
            missing=self.missing,
            bins=self.bins,
            aims=self._aims(),
        )
        self._schema = data.schema
        self._n_rows = data.n_rows
        return data
