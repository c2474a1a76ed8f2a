"""What a network's tables say about imprecise rows, by elimination.

The degree of a complete row is the least of its cells in the tables. An imprecise row has many
*completions*, and these functions sum up their degrees without listing them.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset
from pgmpy_local.inference import Table
from pgmpy_local.possibilistic.elimination import (
    BATCHING,
    Batch,
    Batching,
    Semiring,
    batches,
    best_states,
    eliminate,
    marginals,
)

MAX_MIN = Semiring(combine=np.minimum, eliminate=np.maximum, one=1.0, zero=0.0)
_MIN_MAX = Semiring(combine=np.maximum, eliminate=np.minimum, one=0.0, zero=1.0)
_SUM_PRODUCT = Semiring(combine=np.multiply, eliminate=np.add, one=1.0, zero=0.0)

IMPOSSIBLE = -1


def greatest_degrees(tables: Sequence[Table], data: Dataset) -> Floats:
    """Return the greatest degree among each row's completions."""
    return marginals(tables, data, MAX_MIN)


def least_degrees(tables: Sequence[Table], data: Dataset) -> Floats:
    """Return the least degree among each row's completions: the least cell that it allows."""
    least = np.ones(len(data.row_weights))
    for table in tables:
        np.minimum(least, marginals([table], data, _MIN_MAX), out=least)
    return least


def mean_degrees(
    tables: Sequence[Table], data: Dataset, greatest: Floats, batching: Batching = BATCHING
) -> Floats:
    """Return the mean degree of each row's completions, given the `greatest`.

    A mean is the integral, over all levels, of the share of completions that reach the level. A
    completion does if it reaches it in every table, so that share is a sum of products of 0 and 1.
    """
    means = greatest.copy()
    imprecise = np.flatnonzero(data.imprecise_rows())
    levels = _levels(tables, greatest[imprecise].max(initial=0))
    if not len(levels):
        return means
    max_shares = 8 * batching.max_cells
    n_chunks = min(len(imprecise), -(-len(imprecise) * len(levels) // max_shares))
    for rows in np.array_split(imprecise, n_chunks):
        shares = (levels[:, None] <= greatest[rows]).astype(float)
        for batch in batches(tables, data.take(rows), n_passes=len(levels), batching=batching):
            if batch.allowed:  # Tables without open variables reach `greatest`.
                own = _levels(batch.tables, greatest[rows[batch.rows]].max())
                reaching = _shares_reaching(own, batch, batching.max_cells)
                shares[:, batch.rows] *= reaching[own.searchsorted(levels)]
        means[rows] = np.diff(levels, prepend=0) @ shares
    return means


def most_possible_states(tables: Sequence[Table], data: Dataset, target: int) -> Ints:
    """Return the best state of `target` in each row, or `IMPOSSIBLE`.

    A degree shows only the worst table, so states often tie. Then the target's own tables decide,
    each at its best for the row: the worst of them, then the second worst, and so on (*leximin*).
    """
    degrees = marginals(tables, data, MAX_MIN, keep=[target])
    own = [marginals([t], data, MAX_MIN, keep=[target]) for t in tables if target in t.variables]
    is_best = np.ones(degrees.shape, dtype=bool)
    for criterion in degrees, *np.sort(own, axis=0):
        best = np.where(is_best, criterion, 0).max(axis=0)
        is_best &= criterion >= best * (1 - 1e-12)
    return np.where(degrees.any(axis=0), is_best.argmax(axis=0), IMPOSSIBLE)


def most_possible_row(tables: Sequence[Table], evidence: Dataset) -> list[int]:
    """Complete the one row of `evidence` with the greatest degree.

    Ties are settled as in `most_possible_states`, for one variable at a time, until none gains.
    """
    states = evidence.codes[:, 0].tolist()
    for batch in batches(tables, evidence):
        found = best_states(batch.with_evidence(MAX_MIN), batch.plan.order, MAX_MIN)
        for variable, state in found.items():
            states[variable] = state.item()

    tables_of: list[list[Table]] = [[] for _ in states]
    for table in tables:
        for variable in table.variables:
            tables_of[variable].append(table)

    def own_degrees(variable: int, state: int) -> list[float]:
        return sorted(
            values[tuple(state if v == variable else states[v] for v in scope)]
            for scope, values in tables_of[variable]
        )

    before = None
    while states != before:
        before = states.copy()
        for variable, code in enumerate(evidence.codes[:, 0]):
            allowed = np.flatnonzero(evidence.sets[variable][code]).tolist()
            states[variable] = max([states[variable], *allowed], key=partial(own_degrees, variable))
    return states


def share_predicted(tables: Sequence[Table], data: Dataset) -> float:
    """Return the share of precise cells that are the best state, given the rest of their row."""
    n_right = n_cells = 0.0
    for target, sets in enumerate(data.sets):
        is_precise = sets.sum(axis=1) <= 1  # A value that is no state allows none, and is wrong.
        rows = data.take(np.flatnonzero(is_precise[data.codes[target]]))
        predicted = most_possible_states(tables, _hidden(rows, target), target)
        n_right += rows.row_weights[predicted == rows.codes[target]].sum()
        n_cells += rows.row_weights.sum()
    if not n_cells:
        raise ValueError("The data has no precise cell to predict.")
    return float(n_right / n_cells)


def _levels(tables: Sequence[Table], highest: float) -> Floats:
    """Return the tables' distinct degrees above 0, cut off at `highest`, in ascending order."""
    degrees = np.concatenate([np.unique(table.values) for table in tables])
    levels = np.unique(np.minimum(degrees, highest))
    return levels[levels > 0]


def _shares_reaching(levels: Floats, batch: Batch, max_cells: int) -> Floats:
    """Return the share of completions that reach each level, by row, and then a row of zeros."""
    uniform = [Table(v, (ok / ok.sum(axis=0))[:, None]) for v, ok in batch.allowed]
    shares = np.zeros((len(levels) + 1, len(batch.rows)))
    step = max(1, max_cells // (batch.plan.n_cells * len(batch.rows)))
    for first in range(0, len(levels), step):
        some = levels[first : first + step, None]
        reaching = [Table(v, values[..., None, :] >= some) for v, values in batch.tables]
        found = eliminate(uniform + reaching, batch.plan.order, _SUM_PRODUCT)
        shares[first : first + len(some)] = found
    return shares


def _hidden(data: Dataset, variable: int) -> Dataset:
    """Return the same rows with nothing known about one variable."""
    codes = data.codes.copy()
    codes[variable] = data.sets[variable].all(axis=1).argmax()
    return replace(data, codes=codes)
