"""Compiled merging for the built-in Dirichlet measures.

A search merges thousands of small tables, on which NumPy's overhead would be most of the time.
These kernels give the results of `KeptGainsMerger` without it.
"""

import math
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import gammaln

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.local.arithmetic import first_reaching, sum_of
from pgmpy_local.measures import K2, BDeu, Family, Measure, PenalizedDirichlet
from pgmpy_local.measures.dirichlet import FlatDirichlet

MAX_KERNEL_LEAVES = 512
"""`merge` keeps every pair's gain, so it takes only tables for which that needs 2 MB at most."""

COMPILED = PenalizedDirichlet, FlatDirichlet, K2, BDeu
"""The measures whose formulas these kernels compute."""

ALIKE = 1e-9
"""Distributions that differ by no more in any state are equal, for the purpose of merging."""

_N_LOOKUPS = 2048
_STATE, _LEAF, _SIZE = range(3)
_NO_MERGER = -np.inf


class Prior(NamedTuple):
    """A Dirichlet measure, in the form that kernels take.

    Attributes
    ----------
    alpha
        The pseudo-count of each state.
    penalized
        Whether a leaf also adds the log-gamma of its size.
    log_gammas
        lnΓ(n + c) for small whole n, where c is the pseudo-count of a state, that of a leaf, and 1.
    """

    alpha: float
    penalized: bool
    log_gammas: Floats


def prior_of(measure: Measure, family: Family) -> Prior:
    """Return the kernels' form of one of the `COMPILED` measures."""
    alpha, penalized = float(measure.pseudo_count(family)), isinstance(measure, PenalizedDirichlet)
    return Prior(alpha, penalized, _log_gammas(alpha, family.n_states))


@lru_cache(maxsize=256)
def _log_gammas(alpha: float, n_states: int) -> Floats:
    return gammaln(np.arange(_N_LOOKUPS) + np.array([[alpha], [alpha * n_states], [1]]))


@inner_kernel
def _log_rising(count: float, base: float, log_gammas: Floats, kind: int) -> float:
    """Return lnΓ(count + base) - lnΓ(base), from the lookups for that base if possible."""
    if count < _N_LOOKUPS and int(count) == count:
        return log_gammas[kind, int(count)] - log_gammas[kind, 0]
    return math.lgamma(count + base) - log_gammas[kind, 0]


@inner_kernel
def _leaf_term(counts: Floats, leaf: int, alpha: float, log_gammas: Floats) -> float:
    """Return D(alpha) of one row of `counts`, which is 0 for an empty one."""
    term = total = 0.0
    for state in range(counts.shape[1]):
        total += counts[leaf, state]
    if total == 0:
        return 0.0
    for state in range(counts.shape[1]):
        term += _log_rising(counts[leaf, state], alpha, log_gammas, _STATE)
    return term - _log_rising(total, alpha * counts.shape[1], log_gammas, _LEAF)


@kernel
def leaf_terms(
    counts: Floats, sizes: Floats, alpha: float, penalized: bool, log_gammas: Floats
) -> Floats:
    """Return each leaf's term."""
    terms = np.empty(len(counts))
    for leaf in range(len(counts)):
        terms[leaf] = _leaf_term(counts, leaf, alpha, log_gammas)
        if penalized:
            terms[leaf] += _log_rising(sizes[leaf] - 1, 1.0, log_gammas, _SIZE)
    return terms


@kernel
def merge(
    counts: Floats,
    sizes: Floats,
    levels: Ints,
    rounding: float,
    alpha: float,
    penalized: bool,
    log_gammas: Floats,
) -> tuple[Ints, Floats, Floats]:
    """Merge within the groups that each of `levels` gives in turn; return the fields of `Leaves`.

    `counts` and `sizes` are overwritten.
    """
    n_leaves, n_states = counts.shape
    terms, leaf_of = leaf_terms(counts, sizes, alpha, penalized, log_gammas), np.arange(n_leaves)
    tolerance = rounding * max(1.0, abs(sum_of(terms)))
    pooled = np.empty((1, n_states))
    # merits[first, second] for first < second, and each row's maximum.
    merits, best = np.empty((n_leaves, n_leaves)), np.empty(n_leaves)

    def pool(first: int, second: int) -> float:
        for state in range(n_states):
            pooled[0, state] = counts[first, state] + counts[second, state]
        size = sizes[first] + sizes[second]
        size_term = _log_rising(size - 1, 1.0, log_gammas, _SIZE) if penalized else 0.0
        return _leaf_term(pooled, 0, alpha, log_gammas) + size_term

    def merit(first: int, second: int, groups: Ints) -> float:
        if groups[first] != groups[second] or sizes[first] == 0 or sizes[second] == 0:
            return _NO_MERGER
        gain = pool(first, second) - (terms[first] + terms[second])
        if gain > tolerance:
            return gain
        return 0.0 if gain >= -tolerance and _are_alike(counts, first, second) else _NO_MERGER

    def refresh_row(first: int, groups: Ints) -> None:
        for second in range(first + 1, n_leaves):
            merits[first, second] = merit(first, second, groups)
        best[first] = _maximum(merits[first], first + 1)

    for groups in levels:
        for leaf in range(n_leaves):
            refresh_row(leaf, groups)
        while _maximum(best, 0) > _NO_MERGER:
            floor = _maximum(best, 0) - tolerance
            first = first_reaching(floor, best, 0)
            second = first_reaching(floor, merits[first], first + 1)
            terms[first] = pool(first, second)
            for state in range(n_states):
                counts[first, state] = pooled[0, state]
            sizes[first], sizes[second] = sizes[first] + sizes[second], 0
            leaf_of[second], best[second] = first, _NO_MERGER
            refresh_row(first, groups)
            for leaf in range(second):
                if leaf != first and sizes[leaf] > 0:
                    outdated = merits[leaf, second]
                    merits[leaf, second] = _NO_MERGER
                    if leaf < first:
                        outdated = max(outdated, merits[leaf, first])
                        merits[leaf, first] = merit(leaf, first, groups)
                        best[leaf] = max(best[leaf], merits[leaf, first])
                    if _NO_MERGER < best[leaf] == outdated:
                        best[leaf] = _maximum(merits[leaf], leaf + 1)
    n_left = _renumber(counts, sizes, leaf_of)
    return leaf_of, counts[:n_left], sizes[:n_left]


@kernel
def _are_alike(counts: Floats, first: int, second: int) -> bool:
    """Say whether two rows of `counts` have the same distribution."""
    first_total, second_total = sum_of(counts[first]), sum_of(counts[second])
    for state in range(counts.shape[1]):
        if abs(counts[first, state] / first_total - counts[second, state] / second_total) > ALIKE:
            return False
    return True


@kernel
def _maximum(values: Floats, start: int) -> float:
    """Return the greatest value from `start` on."""
    greatest = _NO_MERGER
    for position in range(start, len(values)):
        greatest = max(greatest, values[position])
    return greatest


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
