"""How well a learned network predicts new rows, in terms that do not depend on its bins."""

import numpy as np
import pandas as pd
from pgmpy.base import DAG

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data import MISSING, Variable
from pgmpy_local.data.frames import select
from pgmpy_local.inference.hybrid.queries import HybridQueries
from pgmpy_local.inference.propagation import Propagator, Report, answer_rows, rescaled
from pgmpy_local.inference.reports import with_reports
from pgmpy_local.model import DiscreteNetwork, Table
from pgmpy_local.model.hybrid.network import HybridModel, MixedNetwork

_WHOLE_LINE = pd.Interval(-np.inf, np.inf)


def log_densities(model: DAG, frame: pd.DataFrame, n_learned: float) -> Floats:
    """Return each row's log-likelihood, plus the log density of each number within its bin.

    A value that none of the `n_learned` rows had, and a number far from theirs, counts as a state
    of its own, which is less likely than any other. Latent nodes are summed out. A set or a range
    counts by its probability.
    """
    if isinstance(model, HybridModel):
        return HybridQueries(MixedNetwork.of(model)).log_densities(frame, n_learned)
    network = DiscreteNetwork.of(model)
    schema = network.schema
    data = schema.encode(select(frame, network.observed), unseen="state")
    tables, codes = with_reports(rescaled(network.nodes), data)
    for (own, v), shares in tables[len(network.nodes) :]:
        # A set that allows no state is such a value too.
        is_outside = shares.sum(axis=1)[codes[own]] == 0
        codes[v, is_outside] = schema.n_states[v]
        codes[own, is_outside] = MISSING
    within_bins = np.zeros(len(frame))
    for v, numbers in data.numbers.items():
        variable = schema.variables[v]
        unseen_code = schema.n_states[v]
        is_unseen = codes[v] == unseen_code
        low, high = _extremes(variable)
        span = high - low
        is_far = (numbers < low - span) | (numbers > high + span)
        codes[v, is_far] = unseen_code
        if histogram := variable.histogram:
            # Text among numbers is no likelier than a far number.
            numbers = np.where(is_unseen & ~is_far, high + 2 * span, numbers)
            is_outside = is_far | is_unseen
            within_bins[is_outside] += histogram.log_densities(numbers[is_outside], _WHOLE_LINE)
            bins = np.where(np.isnan(numbers), MISSING, codes[v])
            for interval, rows in variable.rows_by_bin(bins):
                within_bins[rows] += histogram.log_densities(numbers[rows], interval)

    has_unseen = (codes == np.array([[len(table.values)] for table in tables])).any(axis=1)
    tables = [_with_unseen(table, has_unseen, 1 / (n_learned + 1)) for table in tables]
    return within_bins + answer_rows(Propagator.log_likelihoods, tables, codes, frame.index)


def _extremes(variable: Variable) -> tuple[float, float]:
    """Return the range of the numbers that were seen, or of all if that is not known."""
    if variable.histogram:
        return variable.histogram.edges[0], variable.histogram.edges[-1]
    if variable.bins:
        return -np.inf, np.inf
    points = variable.scale.numbers(variable.states)
    return np.nanmin(points), np.nanmax(points)


def _with_unseen(table: Table, has_unseen: Bools, rare: float) -> Table:
    """Give some variables one more state, which is at least as bad as the worst in every table."""
    values = table.values
    for axis, variable in enumerate(table.variables):
        if has_unseen[variable]:
            worst = values.min(axis=axis, keepdims=True)
            if axis == 0:  # The node's own new state is rarer than one row of the table, too.
                worst = worst.clip(max=rare) / 2
            elif isinstance(table, Report):  # No set allows it, whatever the other rows hold.
                worst = np.zeros_like(worst)
            values = np.concatenate([values, worst], axis)
    return table._replace(values=values)
