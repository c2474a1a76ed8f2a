"""Finding the decision graph of a dense table: its leaves are its distinct columns."""

from itertools import chain

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import first_positions, label_tuples
from pgmpy_local.data.limits import BATCH_CELLS, ROUNDING
from pgmpy_local.model import DecisionGraph


def from_table(values: Floats, *, exact: bool = False) -> DecisionGraph:
    """Return the graph of variable 0, given the variables of the table's further axes.

    Columns that differ only by rounding share a leaf, unless the graph is to be `exact`.
    """
    table = values.reshape(len(values), -1)  # (n_states, n_configurations)
    if exact:
        # The bits are compared, so that even 0.0 and -0.0 stay apart.
        leaf_of = label_tuples(pd.factorize(row)[0] for row in table.view(np.int64))
    else:
        leaf_of = label_columns(table)
    parents = tuple(range(1, values.ndim))
    distributions = table.T[first_positions(leaf_of)]
    return DecisionGraph(0, parents, leaf_of.reshape(values.shape[1:]), distributions)


def label_columns(table: Floats) -> Ints:
    """Label the distinct columns of a table of probabilities, ignoring rounding."""
    # Rows are labelled together, since a call into pandas costs more than a small table does.
    n_rows = max(1, BATCH_CELLS // table.shape[1])
    batches = (table[first : first + n_rows] for first in range(0, len(table), n_rows))
    return label_tuples(chain.from_iterable(map(_label_probabilities, batches)))


def _label_probabilities(probabilities: Floats) -> Ints:
    # Cutting the sorted values at their gaps, unlike rounding them, never parts near neighbours.
    positions, distinct = pd.factorize(probabilities.ravel(), use_na_sentinel=False)
    order = distinct.argsort()
    values = distinct[order]
    # A small value that was found as 1 less the others has the rounding error of 1, not its own.
    is_gap = values[1:] - values[:-1] > ROUNDING * values[1:] + 1e-15
    labels = np.zeros(len(values), dtype=np.intp)
    labels[order[1:]] = is_gap.cumsum()
    return labels[positions].reshape(probabilities.shape)


def average_close_columns(table: Floats, tolerance: float) -> Floats:
    """Replace groups of columns that are all within `tolerance` of each other by their mean."""
    labels = label_columns(table)
    distinct = table.T[first_positions(labels)]
    group_of = _group_close_rows(distinct, tolerance + ROUNDING)[labels]

    sums = np.array([np.bincount(group_of, weights=row) for row in table])
    means = sums / np.bincount(group_of)
    return means[:, group_of]


def _group_close_rows(rows: Floats, tolerance: float) -> Ints:
    """Let each row join the group that it widens least, if the group stays within `tolerance`."""
    lowest = np.empty_like(rows)  # (n_groups, n_states), with room for a group for each row.
    highest = np.empty_like(rows)
    group_of = np.empty(len(rows), dtype=np.intp)

    # In order of the first value, the groups that a row can join form a sliding window.
    oldest = 0
    n_groups = 0
    for position in np.argsort(rows[:, 0], kind="stable"):
        row = rows[position]
        while oldest < n_groups and row[0] - lowest[oldest, 0] > tolerance:
            oldest += 1
        window = slice(oldest, n_groups)
        spreads = np.maximum(row - lowest[window], highest[window] - row).max(axis=1)

        if len(spreads) and spreads.min() <= tolerance:
            group = oldest + int(spreads.argmin())
            lowest[group] = np.minimum(lowest[group], row)
            highest[group] = np.maximum(highest[group], row)
        else:
            group = n_groups
            n_groups += 1
            lowest[group] = highest[group] = row
        group_of[position] = group
    return group_of
