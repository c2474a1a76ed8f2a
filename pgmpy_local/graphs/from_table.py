"""Finding the decision graph of a dense table: its leaves are its distinct columns."""

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import first_positions, label_tuples
from pgmpy_local.model import DecisionGraph


def from_table(values: Floats, *, exact: bool = False) -> DecisionGraph:
    """Return the graph of variable 0, given the variables of the table's further axes.

    Columns that differ only by rounding share a leaf, unless the graph is to be `exact`.
    """
    table = values.reshape(len(values), -1)
    if exact:
        labels = label_tuples(pd.factorize(row)[0] for row in table.view(np.int64))
    else:
        labels = label_columns(table)
    parents, leaves = tuple(range(1, values.ndim)), table.T[first_positions(labels)]
    return DecisionGraph(0, parents, labels.reshape(values.shape[1:]), leaves)


def label_columns(table: Floats) -> Ints:
    """Label the columns of a table of probabilities, ignoring differences due to rounding."""
    return label_tuples(_label_probabilities(row) for row in table)


def _label_probabilities(probabilities: Floats) -> Ints:
    # Cutting the sorted values at their gaps, unlike rounding them, never parts near neighbours.
    ranks, values = pd.factorize(probabilities, sort=True, use_na_sentinel=False)
    gaps = np.diff(values, prepend=values[0]) > 1e-12 * values + 1e-15
    return gaps.cumsum()[ranks]


def average_close_columns(table: Floats, tolerance: float) -> Floats:
    """Replace groups of columns that are all within `tolerance` of each other by their mean."""
    labels = label_columns(table)
    columns = table.T[first_positions(labels)]
    lowest, highest = np.empty_like(columns), np.empty_like(columns)
    group_of = np.empty(len(columns), dtype=np.intp)
    reach = tolerance + 1e-12

    # In order of the first probability, the groups that a column can join form a sliding window.
    oldest = n_groups = 0
    for label in np.argsort(columns[:, 0], kind="stable"):
        column = columns[label]
        while oldest < n_groups and column[0] - lowest[oldest, 0] > reach:
            oldest += 1
        window = slice(oldest, n_groups)
        spreads = np.maximum(column - lowest[window], highest[window] - column).max(axis=1)
        if len(spreads) and spreads.min() <= reach:
            group = oldest + int(spreads.argmin())
            lowest[group] = np.minimum(lowest[group], column)
            highest[group] = np.maximum(highest[group], column)
        else:
            group, n_groups = n_groups, n_groups + 1
            lowest[group] = highest[group] = column
        group_of[label] = group

    groups = group_of[labels]
    means = np.array([np.bincount(groups, weights=row) for row in table]) / np.bincount(groups)
    return means[:, groups]
