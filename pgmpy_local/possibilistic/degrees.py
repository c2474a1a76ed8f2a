"""What a network's tables say about imprecise rows, by elimination.

The degree of a complete row is the least of its entries in the tables. An imprecise row has many
*completions*, and these functions sum up their degrees without listing them.
"""

from collections.abc import Sequence
from functools import partial

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.model import Table
from pgmpy_local.possibilistic.batching import RowBatch, in_parts, marginals, row_batches
from pgmpy_local.possibilistic.elimination import (
    MAX_MIN,
    MIN_MAX,
    SUM_PRODUCT,
    best_states,
    eliminate,
)
from pgmpy_local.possibilistic.records import Records


def greatest_degrees(tables: Sequence[Table], data: Records) -> Floats:
    """Return the greatest degree among each row's completions."""
    return marginals(tables, data, MAX_MIN)


def least_degrees(tables: Sequence[Table], data: Records) -> Floats:
    """Return the least degree among each row's completions: the least entry that it allows."""
    least = np.ones(len(data.row_weights))
    for table in tables:
        np.minimum(least, marginals([table], data, MIN_MAX), out=least)
    return least


def mean_degrees(tables: Sequence[Table], data: Records, greatest: Floats) -> Floats:
    """Return the mean degree of each row's completions, given the `greatest`.

    A mean is the integral, over all levels from 0 to 1, of the share of completions that reach the
    level. A completion reaches it if it does so in every table, so that share is a sum of products
    of 0 and 1, which elimination finds. It changes only at the degrees that the tables hold.
    """
    means = greatest.copy()
    imprecise = np.flatnonzero(data.imprecise_rows())
    levels = _levels(tables, greatest[imprecise].max(initial=0))
    if not len(levels):
        return means

    # The shares may take eight times a batch's memory, since rows in one part can share a batch.
    for rows in in_parts(imprecise, len(levels) / 8):
        shares = (levels[:, None] <= greatest[rows]).astype(float)  # (n_levels, n_rows)
        for batch in row_batches(tables, data.take(rows), n_passes=len(levels)):
            if not batch.allowed:  # A table without open variables always reaches `greatest`.
                continue
            own_levels = _levels(batch.tables, greatest[rows[batch.rows]].max())
            reaching = _shares_reaching(own_levels, batch)
            shares[:, batch.rows] *= reaching[own_levels.searchsorted(levels)]
        means[rows] = np.diff(levels, prepend=0) @ shares
    return means


def most_possible_states(tables: Sequence[Table], data: Records, target: int) -> Ints:
    """Return the best state of `target` among those that each row allows.

    A degree shows only the worst table, so states often tie. Then the target's own tables decide,
    each at its best for the row: the worst of them, then the second worst, and so on (*leximin*).
    In a row of degree 0, that is the state which the fewest of them rule out.
    """
    degrees = marginals(tables, data, MAX_MIN, keep=[target])  # (n_states, n_rows)
    own_degrees = [
        marginals([table], data, MAX_MIN, keep=[target])
        for table in tables
        if target in table.variables
    ]
    is_best = data.sets[target][data.codes[target]].T
    for criterion in [degrees, *np.sort(own_degrees, axis=0)]:
        best = np.where(is_best, criterion, 0).max(axis=0)
        is_best &= criterion >= best * (1 - ROUNDING)
    return is_best.argmax(axis=0)


def most_possible_row(tables: Sequence[Table], evidence: Records) -> list[int]:
    """Complete the one row of `evidence` with the greatest degree.

    Ties are settled as in `most_possible_states`, for one variable at a time, until none gains.
    """
    states = evidence.codes[:, 0].tolist()
    for batch in row_batches(tables, evidence):
        found = best_states(batch.with_evidence(MAX_MIN), batch.plan.order, MAX_MIN)
        for variable, state in found.items():
            states[variable] = state.item()

    tables_of: list[list[Table]] = [[] for _ in states]
    for table in tables:
        for variable in table.variables:
            tables_of[variable].append(table)

    def own_degrees(variable: int, state: int) -> list[float]:
        """Return the entries of a variable's tables if it had this state, the worst first."""
        degrees = []
        for table in tables_of[variable]:
            entry = tuple(state if v == variable else states[v] for v in table.variables)
            degrees.append(table.values[entry])
        return sorted(degrees)

    before = None
    while states != before:
        before = states.copy()
        for variable, code in enumerate(evidence.codes[:, 0]):
            allowed = np.flatnonzero(evidence.sets[variable][code]).tolist()
            # The present state comes first, so that it is left only for a better one.
            candidates = [states[variable], *allowed]
            states[variable] = max(candidates, key=partial(own_degrees, variable))
    return states


def _levels(tables: Sequence[Table], highest: float) -> Floats:
    """Return the tables' distinct degrees above 0, cut off at `highest`, in ascending order."""
    degrees = np.concatenate([np.unique(table.values) for table in tables])
    levels = np.unique(np.minimum(degrees, highest))
    return levels[levels > 0]


def _shares_reaching(levels: Floats, batch: RowBatch) -> Floats:
    """Return the share of completions that reach each level, as `(n_levels + 1, n_rows)`.

    The last row is for any higher level, which no completion reaches.
    """
    shares = np.zeros((len(levels) + 1, len(batch.rows)))
    if not len(levels):
        return shares
    # Every table gets an axis for the levels, just before that of the rows.
    uniform = [
        Table(variables, (is_allowed / is_allowed.sum(axis=0))[:, None])
        for variables, is_allowed in batch.allowed
    ]
    for some in in_parts(np.arange(len(levels)), batch.plan.n_cells * len(batch.rows)):
        reaching = [
            Table(variables, degrees[..., None, :] >= levels[some, None])
            for variables, degrees in batch.tables
        ]
        shares[some] = eliminate(uniform + reaching, batch.plan.order, SUM_PRODUCT)
    return shares
