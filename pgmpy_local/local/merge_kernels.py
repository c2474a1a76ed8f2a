"""Compiled merging for the built-in Dirichlet measures.

A search merges thousands of small tables, on which NumPy's overhead would be most of the time.
The kernel gives the results of `KeptGainsMerger` 4 to 16 times as fast.
"""

from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._kernel.arithmetic import log_gamma, sum_of
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.local.partition import Leaves
from pgmpy_local.measures import K2, BDeu, Family, Measure, PenalizedDirichlet
from pgmpy_local.measures.base import has_formula
from pgmpy_local.measures.dirichlet import FlatDirichlet

_N_LOOKUPS = 2048
"""The lnΓ of smaller whole counts is looked up, which makes merging over twice as fast."""

_STATE, _LEAF, _SIZE = range(3)
_NO_MERGER = -np.inf


def is_compiled(measure: Measure) -> bool:
    """Say whether the kernels have this measure's formula."""
    return has_formula(measure, PenalizedDirichlet, FlatDirichlet, K2, BDeu)


def merge_in_kernel(
    counts: Floats, sizes: Floats, levels: Ints, measure: Measure, family: Family
) -> Leaves:
    """Merge within the groups that each of `levels` gives in turn."""
    counts = counts.copy()
    sizes = sizes.copy()
    leaf_of = np.arange(len(counts))
    n_left = _merge(counts, sizes, leaf_of, levels, ROUNDING, *_prior(measure, family))
    return Leaves(leaf_of, counts[:n_left], sizes[:n_left])


def terms_in_kernel(counts: Floats, sizes: Floats, measure: Measure, family: Family) -> Floats:
    """Return the measure's term for each leaf. Tables too large for the kernel merge by these."""
    terms = np.empty(len(counts))
    _fill_terms(terms, counts, sizes, *_prior(measure, family))
    return terms


def _prior(measure: Measure, family: Family) -> tuple[float, bool, Floats]:
    """Return the pseudo-count of a state, whether a leaf's size has a term, and the lookups."""
    alpha = float(measure.pseudo_count(family))
    return alpha, isinstance(measure, PenalizedDirichlet), _lookups(alpha, family.n_states)


@lru_cache(maxsize=256)
def _lookups(alpha: float, n_states: int) -> Floats:
    """Return lnΓ(base + count) for small whole counts, with a row for each kind of base."""
    bases = np.empty((3, 1))
    bases[_STATE] = alpha
    bases[_LEAF] = alpha * n_states
    bases[_SIZE] = 1
    return gammaln(bases + np.arange(_N_LOOKUPS))


@inner_kernel
def _log_rising(base: float, count: float, lookups: Floats, kind: int) -> float:
    """Return `arithmetic.log_rising`, with all that can be looked up for that kind of base."""
    if count < lookups.shape[1] and int(count) == count:
        return lookups[kind, int(count)] - lookups[kind, 0]
    return log_gamma(base + count) - lookups[kind, 0]


@inner_kernel
def _leaf_term(
    counts: Floats, size: float, alpha: float, is_penalized: bool, lookups: Floats
) -> float:
    """Return the measure's term for one leaf, which has a count for each state."""
    term = 0.0
    for state in range(len(counts)):
        term += _log_rising(alpha, counts[state], lookups, _STATE)
    term -= _log_rising(alpha * len(counts), sum_of(counts), lookups, _LEAF)
    if is_penalized:
        term += _log_rising(1.0, size - 1, lookups, _SIZE)
    return term


@deferred_kernel(lambda counts: 3 * counts.size)
def _fill_terms(
    terms: Floats, counts: Floats, sizes: Floats, alpha: float, is_penalized: bool, lookups: Floats
) -> None:
    for leaf in range(len(terms)):
        terms[leaf] = _leaf_term(counts[leaf], sizes[leaf], alpha, is_penalized, lookups)


@deferred_kernel(lambda counts: 2 * len(counts) * counts.size)
def _merge(
    counts: Floats,
    sizes: Floats,
    leaf_of: Ints,
    levels: Ints,
    rounding: float,
    alpha: float,
    is_penalized: bool,
    lookups: Floats,
) -> int:
    """Merge in place, and return how many leaves are left at the start of `counts` and `sizes`.

    A merger of ``first < second`` keeps ``first``. The size of ``second`` becomes 0, and its entry
    in `leaf_of` points to ``first``.
    """
    n_leaves, n_states = counts.shape
    terms = np.empty(n_leaves)
    for leaf in range(n_leaves):
        terms[leaf] = _leaf_term(counts[leaf], sizes[leaf], alpha, is_penalized, lookups)
    tolerance = rounding * max(1.0, abs(sum_of(terms)))

    pooled = np.empty(n_states)
    gains = np.empty((n_leaves, n_leaves))  # Only gains[first, second] with first < second is set.
    best_gains = np.empty(n_leaves)  # The maximum of each row.

    def pool(first: int, second: int) -> float:
        """Put the counts of two leaves in `pooled`, and return their term as one leaf."""
        for state in range(n_states):
            pooled[state] = counts[first, state] + counts[second, state]
        return _leaf_term(pooled, sizes[first] + sizes[second], alpha, is_penalized, lookups)

    def allowed_gain(first: int, second: int, groups: Ints) -> float:
        if groups[first] != groups[second] or sizes[first] == 0 or sizes[second] == 0:
            return _NO_MERGER
        gain = pool(first, second) - (terms[first] + terms[second])
        if gain > tolerance:
            return gain
        if gain >= -tolerance and _are_alike(counts[first], counts[second], rounding):
            return 0.0
        return _NO_MERGER

    def refresh_row(first: int, groups: Ints) -> None:
        for second in range(first + 1, n_leaves):
            gains[first, second] = allowed_gain(first, second, groups)
        best_gains[first] = _maximum(gains[first], first + 1)

    for groups in levels:
        for leaf in range(n_leaves):
            refresh_row(leaf, groups)

        while _maximum(best_gains, 0) > _NO_MERGER:
            # Of the pairs that tie for the best gain, the first wins.
            floor = _maximum(best_gains, 0) - tolerance
            first = _first_reaching(floor, best_gains, 0)
            second = _first_reaching(floor, gains[first], first + 1)

            terms[first] = pool(first, second)
            for state in range(n_states):
                counts[first, state] = pooled[state]
            sizes[first] += sizes[second]
            sizes[second] = 0
            leaf_of[second] = first

            # Only the rows and the columns of these two leaves change.
            refresh_row(first, groups)
            best_gains[second] = _NO_MERGER
            for leaf in range(second):
                if leaf == first or sizes[leaf] == 0:
                    continue
                outdated = gains[leaf, second]
                gains[leaf, second] = _NO_MERGER
                if leaf < first:
                    outdated = max(outdated, gains[leaf, first])
                    gains[leaf, first] = allowed_gain(leaf, first, groups)
                    best_gains[leaf] = max(best_gains[leaf], gains[leaf, first])
                if _NO_MERGER < outdated == best_gains[leaf]:  # The row has lost its maximum.
                    best_gains[leaf] = _maximum(gains[leaf], leaf + 1)

    return _renumber(counts, sizes, leaf_of)


@inner_kernel
def _are_alike(first: Floats, second: Floats, rounding: float) -> bool:
    """Say whether two leaves' counts have the same distribution."""
    first_total = sum_of(first)
    second_total = sum_of(second)
    for state in range(len(first)):
        if abs(first[state] / first_total - second[state] / second_total) > rounding:
            return False
    return True


@inner_kernel
def _maximum(values: Floats, start: int) -> float:
    """Return the greatest value from `start` on."""
    greatest = _NO_MERGER
    for position in range(start, len(values)):
        greatest = max(greatest, values[position])
    return greatest


@inner_kernel
def _first_reaching(floor: float, values: Floats, start: int) -> int:
    """Return the first position from `start` on whose value is at least `floor`."""
    while values[start] < floor:
        start += 1
    return start


@inner_kernel
def _renumber(counts: Floats, sizes: Floats, leaf_of: Ints) -> int:
    """Move the leaves that are left to the start, point `leaf_of` to them, and count them."""
    n_left = 0
    for leaf in range(len(leaf_of)):
        if leaf_of[leaf] < leaf:  # It joined an earlier leaf, which has its new number already.
            leaf_of[leaf] = leaf_of[leaf_of[leaf]]
            continue
        for state in range(counts.shape[1]):
            counts[n_left, state] = counts[leaf, state]
        sizes[n_left] = sizes[leaf]
        leaf_of[leaf] = n_left
        n_left += 1
    return n_left
