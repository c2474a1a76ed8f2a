"""How well a learned network predicts new rows, in terms that do not depend on its bins."""

from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._typing import Floats
from pgmpy_local.data.frames import select
from pgmpy_local.data.numeric import raw_numbers
from pgmpy_local.data.states import UNSEEN
from pgmpy_local.inference.filling import rows_by_bin
from pgmpy_local.inference.propagation import Propagator
from pgmpy_local.inference.queries import answer
from pgmpy_local.inference.tables import Table, observed_nodes, read_network

_WHOLE_LINE = pd.Interval(-np.inf, np.inf)


def log_densities(
    model: DiscreteBayesianNetwork,
    frame: pd.DataFrame,
    n_learned: float,
    missing_values: Collection[Hashable] | None = None,
) -> Floats:
    """Return each row's log-likelihood, plus the log density of each number within its bin.

    A value that none of the `n_learned` rows had, and a number far from theirs, counts as a state
    of its own, which is less likely than any other. Latent nodes are summed out.
    """
    schema, tables = read_network(model, missing_values)
    frame = select(frame, observed_nodes(model))
    codes, totals = schema.match(frame), np.zeros(len(frame))
    columns = dict(frame.items())
    for own, (name, states, _, histogram, _) in zip(codes, schema.variables, strict=True):
        if not histogram or name not in columns:
            continue
        if (own == UNSEEN).any():  # Text among numbers is no likelier than a far number.
            far = np.array([3 * histogram.edges[-1] - 2 * histogram.edges[0]])
            totals[own == UNSEEN] += histogram.log_densities(far, _WHOLE_LINE)
        if (numbers := raw_numbers(columns[name], own, states)) is not None:
            is_far = histogram.is_far(numbers)
            totals[is_far] += histogram.log_densities(numbers[is_far], _WHOLE_LINE)
            own[is_far] = UNSEEN
            for interval, rows in rows_by_bin(np.where(np.isnan(numbers), -1, own), states):
                totals[rows] += histogram.log_densities(numbers[rows], interval)

    is_unseen = codes == UNSEEN
    widened = set(np.flatnonzero(is_unseen.any(axis=1)).tolist())
    tables = [_with_unseen(table, widened, 1 / (n_learned + 1)) for table in tables]
    np.copyto(codes, schema.n_states[:, None], where=is_unseen, casting="unsafe")
    return totals + answer(Propagator.log_likelihoods, tables, codes, frame.index)


def _with_unseen(table: Table, widened: set[int], rare: float) -> Table:
    """Give some variables one more state, which is at least as bad as the worst in every table."""
    values = table.values
    for axis, variable in enumerate(table.variables):
        if variable in widened:
            worst = values.min(axis=axis, keepdims=True)
            values = np.concatenate([values, worst if axis else worst.clip(max=rare) / 2], axis)
    return table._replace(values=values)
