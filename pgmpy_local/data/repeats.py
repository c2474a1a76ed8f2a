"""Telling rows that were copied from rows that agree by chance.

A row that was copied, as in a bootstrap sample or by a join, agrees with itself in every column.
That looks like dependence on each single number, and would give every number a bin of its own. But
the rows of a few coarse columns repeat anyway, and each of those is evidence.
"""

import numpy as np
import pandas as pd
from scipy.special import exprel

from pgmpy_local.data.labels import first_positions, label_tuples
from pgmpy_local.data.schema import Dataset
from pgmpy_local.data.steps import LARGEST_EXACT
from pgmpy_local.data.weights import copies


def original_share(data: Dataset, continuous: list[int]) -> float:
    """Return the share of the rows with a number that are no mere copies of others.

    A distinct row counts as often as it would occur among unrelated columns, given that it occurs.
    """
    if not (has_number := ~data.is_missing[continuous].all(axis=0)).all():
        data = data.take(np.flatnonzero(has_number))
    n_copies = copies(data.row_weights)
    columns = list(data.evidence() + 1)
    for variable in continuous:
        positions, values = pd.factorize(data.numbers[variable])
        if len(values) == n_copies.sum():  # This column alone tells all rows apart.
            return 1.0
        columns[variable] = positions + 1

    labels = label_tuples(columns)
    counts = np.bincount(labels, n_copies).astype(float)
    if (n_rows := counts.sum()) == len(counts) or n_rows > LARGEST_EXACT:
        return 1.0
    counts /= np.gcd.reduce(counts.astype(np.int64))  # The whole table may have been repeated.
    firsts, expected = first_positions(labels), np.full(len(counts), counts.sum())
    for column in columns:
        shares = np.bincount(column[firsts], counts) / counts.sum()
        expected *= shares[column[firsts]]
    # That is the mean of a Poisson count that is not 0.
    by_chance = 1 / exprel(-expected)
    return min(counts.sum(), by_chance.sum()) / n_rows
