"""Compiled scoring and merging for the built-in Dirichlet measures.

A search evaluates thousands of small tables, on which NumPy's overhead would be most of the time.
These kernels give the results of `Measure.value` and of `KeptGainsMerger` without it.
"""

import math
from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.leaves.partition import Leaves
from pgmpy_local.measures import K2, BDeu, Family, MDLAbsolute, Measure, PenalizedDirichlet
from pgmpy_local.measures.base import ROUNDING

MAX_LEAVES = 512
"""The merging kernel keeps every pair's gain, so it takes only tables that need under 2 MB."""

COMPILED = (PenalizedDirichlet, K2, BDeu, MDLAbsolute)
"""The exact types that these kernels compute. A subclass may mean something else."""

_N_LOOKUPS = 2048
_STATE, _LEAF, _SIZE = range(3)


def sum_leaf_terms(tables: Floats, starts: Ints, alpha: float, constant: float) -> Floats:
    """Return Σ D(alpha) + constant for each table ``tables[starts[i] : starts[i + 1]]``."""
    log_gammas = _log_gammas(alpha, tables.shape[1])
    return _sum_leaf_terms(tables, starts, float(alpha), log_gammas, constant)


def merge(table: Floats, levels: Ints, measure: Measure, family: Family) -> Leaves:
    """Merge the rows of `table`, within the groups that each of `levels` gives in turn."""
    alpha, penalized = float(measure.pseudo_count(family)), type(measure) is PenalizedDirichlet
    log_gammas = _log_gammas(alpha, table.shape[1])
    return Leaves(*_merge(table.copy(), levels, alpha, log_gammas, penalized, ROUNDING))


@lru_cache(maxsize=256)
def _log_gammas(alpha: float, n_states: int) -> Floats:
    """Tabulate lnΓ(n + c), where c is the pseudo-count of a state, that of a leaf, and 0."""
    return gammaln(np.arange(_N_LOOKUPS) + np.array([[alpha], [alpha * n_states], [0]]))


@kernel
def _leaf_term(counts: Floats, leaf: int, alpha: float, log_gammas: Floats) -> float:
    """Return D(alpha) of one row of `counts`, which is 0 for an empty one."""

    def log_rising(count: float, pseudo_count: float, kind: int) -> float:
        if count < _N_LOOKUPS and int(count) == count:
            return log_gammas[kind, int(count)] - log_gammas[kind, 0]
        return math.lgamma(count + pseudo_count) - log_gammas[kind, 0]

    term = total = 0.0
    for state in range(counts.shape[1]):
        term += log_rising(counts[leaf, state], alpha, _STATE)
        total += counts[leaf, state]
    return term - log_rising(total, alpha * counts.shape[1], _LEAF)


@kernel
def _sum_leaf_terms(
    tables: Floats, starts: Ints, alpha: float, log_gammas: Floats, constant: float
) -> Floats:
    """Add up the terms of each table's rows."""
    sums = np.empty(len(starts) - 1)
    for i in range(len(sums)):
        total = 0.0
        for row in range(starts[i], starts[i + 1]):
            total += _leaf_term(tables, row, alpha, log_gammas)
        sums[i] = total + constant
    return sums


@kernel
def _merge(
    counts: Floats, levels: Ints, alpha: float, log_gammas: Floats, penalized: bool, rounding: float
) -> tuple[Ints, Floats, Floats]:
    """Merge the rows of `counts`, which is overwritten, and return the fields of `Leaves`.

    Under a Dirichlet prior, merging equal distributions always gains, so they need no rule here.
    """
    n_leaves, n_states = counts.shape
    sizes, terms, leaf_of = np.empty(n_leaves), np.empty(n_leaves), np.empty(n_leaves, np.intp)
    value = 0.0
    for leaf in range(n_leaves):
        sizes[leaf], leaf_of[leaf] = 1, leaf
        terms[leaf] = _leaf_term(counts, leaf, alpha, log_gammas)
        value += terms[leaf]
    tolerance = rounding * max(1.0, abs(value))
    pooled = np.empty((1, n_states))
    # gains[first, second] for first < second, and each row's maximum. 0 stands for no merger.
    gains, best = np.empty((n_leaves, n_leaves)), np.empty(n_leaves)

    def pool(first: int, second: int) -> float:
        for state in range(n_states):
            pooled[0, state] = counts[first, state] + counts[second, state]
        size_term = log_gammas[_SIZE, int(sizes[first] + sizes[second])] if penalized else 0.0
        return _leaf_term(pooled, 0, alpha, log_gammas) + size_term

    def gain(first: int, second: int, groups: Ints) -> float:
        if groups[first] != groups[second] or sizes[first] == 0 or sizes[second] == 0:
            return 0.0
        change = pool(first, second) - (terms[first] + terms[second])
        return change if change > tolerance else 0.0

    def refresh_row(first: int, groups: Ints) -> None:
        for second in range(first + 1, n_leaves):
            gains[first, second] = gain(first, second, groups)
        best[first] = _maximum(gains[first], first + 1)

    for groups in levels:
        for leaf in range(n_leaves):
            refresh_row(leaf, groups)
        while _maximum(best, 0) > 0:
            floor = _maximum(best, 0) - tolerance
            first = _first_reaching(floor, best, 0)
            second = _first_reaching(floor, gains[first], first + 1)
            terms[first] = pool(first, second)
            for state in range(n_states):
                counts[first, state] = pooled[0, state]
            sizes[first], sizes[second] = sizes[first] + sizes[second], 0
            leaf_of[second], best[second] = first, 0
            refresh_row(first, groups)
            for leaf in range(second):
                if leaf != first and sizes[leaf] > 0:
                    outdated = gains[leaf, second]
                    gains[leaf, second] = 0
                    if leaf < first:
                        outdated = max(outdated, gains[leaf, first])
                        gains[leaf, first] = gain(leaf, first, groups)
                        best[leaf] = max(best[leaf], gains[leaf, first])
                    if 0 < best[leaf] == outdated:
                        best[leaf] = _maximum(gains[leaf], leaf + 1)
    n_left = _renumber(counts, sizes, leaf_of)
    return leaf_of, counts[:n_left], sizes[:n_left]


@kernel
def _maximum(values: Floats, start: int) -> float:
    """Return the greatest of 0 and the values from `start` on."""
    greatest = 0.0
    for position in range(start, len(values)):
        greatest = max(greatest, values[position])
    return greatest


@kernel
def _first_reaching(floor: float, values: Floats, start: int) -> int:
    """Return the first position from `start` on whose value is at least `floor`."""
    while values[start] < floor:
        start += 1
    return start


@kernel
def _renumber(counts: Floats, sizes: Floats, leaf_of: Ints) -> int:
    """Close the gaps that mergers left, where each leaf that is gone points to an earlier one."""
    n_leaves = 0
    for leaf in range(len(leaf_of)):
        if leaf_of[leaf] < leaf:
            leaf_of[leaf] = leaf_of[leaf_of[leaf]]
            continue
        for state in range(counts.shape[1]):
            counts[n_leaves, state] = counts[leaf, state]
        sizes[n_leaves], leaf_of[leaf] = sizes[leaf], n_leaves
        n_leaves += 1
    return n_leaves
