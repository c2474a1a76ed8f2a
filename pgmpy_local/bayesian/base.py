"""How the learners of discrete Bayesian networks read rows and judge them."""

from collections.abc import Collection, Hashable

import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.models import DiscreteBayesianNetwork
from sklearn.utils.validation import check_is_fitted

from pgmpy_local._typing import Floats, StateNames
from pgmpy_local.base import Learner, as_frame
from pgmpy_local.data import Bins, Dataset, Missing, encode
from pgmpy_local.data.frames import select
from pgmpy_local.inference.queries import log_likelihood, mean_log_likelihood


class BayesianLearner(Learner):
    """What `DecisionGraphSearch` and `K2Search` share. They document its options."""

    missing: Missing
    bins: Bins | None
    state_names: StateNames | None
    missing_values: Collection[Hashable] | None
    model_: DiscreteBayesianNetwork

    def score_samples(self, X: pd.DataFrame) -> Floats:
        """Return each row's log-likelihood, in nats, with missing cells summed out."""
        check_is_fitted(self, "model_")
        frame = select(as_frame(X), self.model_)
        by_row = log_likelihood(self.model_, frame, missing_values=self.missing_values)
        return by_row.to_numpy(copy=True)

    def _score_rows(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> float:
        return mean_log_likelihood(
            self.model_, frame, sample_weight=sample_weight, missing_values=self.missing_values
        )

    def _encode(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> Dataset:
        return encode(
            frame,
            state_names=self.state_names,
            sample_weight=sample_weight,
            missing_values=self.missing_values,
            missing=self.missing,
            bins=self.bins,
        )
