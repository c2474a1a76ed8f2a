"""The likelihood of complete rows."""

from collections.abc import Collection, Hashable, Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.utils import compat_fns

from pgmpy_local._typing import Floats
from pgmpy_local.data import Dataset, encode
from pgmpy_local.data.frames import select
from pgmpy_local.data.mixed import missing_cells


def mean_log_likelihood(
    model: DiscreteBayesianNetwork,
    frame: pd.DataFrame,
    *,
    sample_weight: ArrayLike | None = None,
    missing_values: Collection[Hashable] | None = None,
) -> float:
    """Return the mean log probability of the rows, in nats."""
    data = encode(
        frame,
        columns=model,
        state_names=model.states,
        sample_weight=sample_weight,
        missing_values=missing_values,
    )
    return float(np.average(log_probabilities(model.get_cpds(), data), weights=data.weights))


def row_log_likelihoods(
    model: DiscreteBayesianNetwork, frame: pd.DataFrame, missing_values: Collection[Hashable] | None
) -> Floats:
    """Return the log probability of every row, which is 0 for a blank one."""
    data = encode(frame, columns=model, state_names=model.states, missing_values=missing_values)
    by_row, is_filled = np.zeros(len(frame)), np.ones(len(frame), dtype=bool)
    if data.codes.shape[1] < len(frame):
        is_filled[:] = ~missing_cells(select(frame, model), missing_values).all(axis=1)
    by_row[is_filled] = log_probabilities(model.get_cpds(), data)
    return by_row


def log_probabilities(cpds: Iterable[TabularCPD], data: Dataset) -> Floats:
    """Return each row's log probability under CPDs that have the data's states."""
    codes = dict(zip(data.names, data.codes, strict=True))
    by_row = np.zeros(data.codes.shape[1])
    for cpd in cpds:
        cells = tuple(codes[variable] for variable in cpd.variables)
        by_row += np.log(compat_fns.to_numpy(cpd.values)[cells])
    return by_row
