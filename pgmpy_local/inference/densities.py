"""How well a learned network predicts new rows, in terms that do not depend on its bins."""

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._typing import Floats
from pgmpy_local.data import MISSING, Variable
from pgmpy_local.data.frames import select
from pgmpy_local.inference.propagation import Propagator
from pgmpy_local.inference.queries import answer
from pgmpy_local.model.network import Table, observed_nodes, read_network

_WHOLE_LINE = pd.Interval(-np.inf, np.inf)


def log_densities(model: DiscreteBayesianNetwork, frame: pd.DataFrame, n_learned: float) -> Floats:
    """Return each row's log-likelihood, plus the log density of each number within its bin.

    A value that none of the `n_learned` rows had, and a number far from theirs, counts as a state
    of its own, which is less likely than any other. Latent nodes are summed out.
    """
    schema, tables = read_network(model)
    data = schema.encode(select(frame, observed_nodes(model)), unseen="state")
    codes, totals = data.evidence(), np.zeros(len(frame))
    for v, numbers in data.numbers.items():
        variable, is_unseen = schema.variables[v], codes[v] == schema.n_states[v]
        low, high = _extremes(variable)
        is_far = (numbers < low - (high - low)) | (numbers > high + (high - low))
        codes[v, is_far] = schema.n_states[v]
        if histogram := variable.histogram:
            # Text among numbers is no likelier than a far number.
            numbers = np.where(is_unseen & ~is_far, high + 2 * (high - low), numbers)
            totals[is_far | is_unseen] += histogram.log_densities(
                numbers[is_far | is_unseen], _WHOLE_LINE
            )
            bins = np.where(np.isnan(numbers), MISSING, codes[v])
            for interval, rows in variable.rows_by_bin(bins):
                totals[rows] += histogram.log_densities(numbers[rows], interval)

    widened = set(np.flatnonzero((codes == schema.n_states[:, None]).any(axis=1)).tolist())
    tables = [_with_unseen(table, widened, 1 / (n_learned + 1)) for table in tables]
    return totals + answer(Propagator.log_likelihoods, tables, codes, frame.index)


def _extremes(variable: Variable) -> tuple[float, float]:
    """Return the range of the numbers that were seen, or of all if that is not known."""
    if variable.histogram:
        return variable.histogram.edges[0], variable.histogram.edges[-1]
    if variable.bins:
        return -np.inf, np.inf
    points = variable.scale.numbers(variable.states)
    return np.nanmin(points), np.nanmax(points)


def _with_unseen(table: Table, widened: set[int], rare: float) -> Table:
    """Give some variables one more state, which is at least as bad as the worst in every table."""
    values = table.values
    for axis, variable in enumerate(table.variables):
        if variable in widened:
            worst = values.min(axis=axis, keepdims=True)
            values = np.concatenate([values, worst if axis else worst.clip(max=rare) / 2], axis)
    return table._replace(values=values)
