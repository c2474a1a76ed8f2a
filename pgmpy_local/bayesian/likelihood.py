"""The likelihood of rows, as the learners report it."""

from collections.abc import Collection, Hashable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.utils import compat_fns

from pgmpy_local._typing import Floats
from pgmpy_local.data import Dataset
from pgmpy_local.data.frames import blank_rows, select_weighted
from pgmpy_local.prediction import log_likelihood


def mean_log_likelihood(
    model: DiscreteBayesianNetwork,
    frame: pd.DataFrame,
    *,
    sample_weight: ArrayLike | None = None,
    missing_values: Collection[Hashable] | None = None,
) -> float:
    """Return the mean log probability of the rows that are not blank, in nats."""
    selection = select_weighted(frame, model, sample_weight)
    by_row = log_likelihood(model, selection.frame, missing_values=missing_values).to_numpy()
    is_blank = blank_rows(selection.whole, missing_values)
    if is_blank.all():
        raise ValueError("The data is empty: every cell is missing.")
    return float(np.average(by_row, weights=~is_blank * selection.row_weights))


def log_probabilities(cpds: Iterable[TabularCPD], data: Dataset) -> Floats:
    """Return each row's log probability under CPDs that have the data's states."""
    codes = dict(zip(data.names, data.codes, strict=True))
    by_row = np.zeros(data.codes.shape[1])
    for cpd in cpds:
        cells = tuple(codes[variable] for variable in cpd.variables)
        by_row += np.log(compat_fns.to_numpy(cpd.values)[cells])
    return by_row
