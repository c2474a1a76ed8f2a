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

_CROWDED = 2
"""If chance alone would show a typical row this often, repeats say nothing of copying."""

_COPIED_SHARE = 0.99
"""The repeats of this share of the distinct rows may be copies. Others are common, as all zeros."""


def without_copies(data: Dataset) -> Dataset:
    """Return the rows that have a number, as they may have been before any were copied."""
    continuous = data.schema.continuous
    has_number = ~data.is_missing[continuous].all(axis=0)
    if not has_number.all():
        data = data.take(np.flatnonzero(has_number))
    n_copies = copies(data.row_weights)
    if n_copies.sum() > LARGEST_EXACT:  # So many cannot be counted exactly.
        return data

    # Every column as codes, in which 0 is a gap.
    columns = list(data.evidence() + 1)
    for variable in continuous:
        positions, values = pd.factorize(data.numbers[variable])
        if len(values) == n_copies.sum():  # This column alone tells all rows apart.
            return data
        columns[variable] = positions + 1

    labels = label_tuples(columns)
    firsts = first_positions(labels)
    counts = np.bincount(labels, n_copies).astype(np.intp)
    multiple = _multiple(counts, [column[firsts] for column in columns])
    if multiple == 1:
        return data
    n_kept = np.ceil(counts / multiple).astype(np.intp)
    if data.weights is None:
        return data.take(firsts.repeat(n_kept))
    return replace(data.take(firsts), weights=np.bincount(labels, data.weights) * n_kept / counts)


def _multiple(counts: Ints, columns: list[Ints]) -> int:
    """Return how many copies of one row there may be, given the distinct rows and their counts.

    Repeats count as copies where unrelated columns with the same marginals would hardly repeat a
    row. Otherwise they are evidence, apart from a factor that all counts share.
    """
    usual = int(np.quantile(counts, _COPIED_SHARE, method="lower"))
    if usual == 1:
        return 1
    common = int(np.gcd.reduce(counts))  # The whole table may have been repeated.
    expected = np.full(len(counts), counts.sum() / common)
    for column in columns:
        expected *= np.bincount(column, counts)[column] / counts.sum()
    # That is how often a row would occur among unrelated columns, given that it occurs at all.
    by_chance = 1 / exprel(-expected)
    return common if by_chance.mean() >= _CROWDED else usual
