"""Telling rows that were copied from rows that agree by chance.

A row that was copied, as in a bootstrap sample or by a join, agrees with itself in every column.
That looks like dependence on each single number, and would give every number a bin of its own. But
the rows of a few coarse columns repeat anyway, and each of those is evidence.
"""

from dataclasses import replace

import numpy as np
import pandas as pd
from scipy.special import exprel

from pgmpy_local._typing import Ints
from pgmpy_local.data.labels import first_positions, label_tuples
from pgmpy_local.data.schema import Dataset
from pgmpy_local.data.steps import LARGEST_EXACT
from pgmpy_local.data.weights import copies

_CROWDED = 2  # If chance alone would show a typical row this often, repeats say nothing of copying.
_COPIED_SHARE = 0.99  # Of the distinct rows. The others may be common types, such as all zeros.


def without_copies(data: Dataset) -> Dataset:
    """Return the rows that have a number, as they may have been before any were copied."""
    continuous = data.schema.continuous
    if not (has_number := ~data.is_missing[continuous].all(axis=0)).all():
        data = data.take(np.flatnonzero(has_number))
    n_copies, columns = copies(data.row_weights), list(data.evidence() + 1)
    if n_copies.sum() > LARGEST_EXACT:
        return data
    for variable in continuous:
        positions, values = pd.factorize(data.numbers[variable])
        if len(values) == n_copies.sum():  # This column alone tells all rows apart.
            return data
        columns[variable] = positions + 1

    labels = label_tuples(columns)
    firsts, counts = first_positions(labels), np.bincount(labels, n_copies).astype(np.intp)
    if (multiple := _multiple(counts, [column[firsts] for column in columns])) == 1:
        return data
    kept = -(-counts // multiple)
    if data.weights is None:
        return data.take(firsts.repeat(kept))
    return replace(data.take(firsts), weights=np.bincount(labels, data.weights) * kept / counts)


def _multiple(counts: Ints, columns: list[Ints]) -> int:
    """Return how many copies of one row there may be, given the distinct rows and their counts."""
    if (usual := int(np.quantile(counts, _COPIED_SHARE, method="lower"))) == 1:
        return 1
    common = int(np.gcd.reduce(counts))  # The whole table may have been repeated.
    expected = np.full(len(counts), counts.sum() / common)
    for column in columns:
        expected *= np.bincount(column, counts)[column] / counts.sum()
    # That is how often a row would occur among unrelated columns, given that it occurs at all.
    by_chance = 1 / exprel(-expected)
    return common if by_chance.mean() >= _CROWDED else usual
