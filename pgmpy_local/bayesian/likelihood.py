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


def log_probabilities(cpds: Iterable[TabularCPD], data: Dataset) -> Floats:
    """Return each row's log probability under CPDs that have the data's states."""
    codes = dict(zip(data.names, data.codes, strict=True))
    by_row = np.zeros(data.codes.shape[1])
    for cpd in cpds:
        cells = tuple(codes[variable] for variable in cpd.variables)
        by_row += np.log(compat_fns.to_numpy(cpd.values)[cells])
    return by_row
