"""Leaf merging for any measure, at the least cost that the measure's class allows.

A leaf is known by its first configuration, so a merger of ``first < second`` leaves ``first``.
Memory is linear in the configurations: no merger keeps a gain for every pair.

Under the specificity measures, `LevelCuts` gives a merger's effect without sorting again.
Merging two leaves by maximum makes no new degree: it only removes the lesser of two in each column.
Nonspecificity integrates log₂ of the number of cells that reach each level, and the j-th greatest
degree removed takes that number from n - j + 1 to n - j at every level up to its own. So one table
of running sums, by j and level, serves every trial merger of a step.
"""

from collections.abc import Iterator
from typing import Any, Generic, TypeVar

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import TooLargeError, check_table_size
from pgmpy_local.local import merge_kernels as kernels
from pgmpy_local.local.candidates import Candidates
from pgmpy_local.local.partition import Leaves
from pgmpy_local.measures import AdditiveMeasure, Family, Measure, SummedMeasure
from pgmpy_local.measures.base import finite_value, has_formula, rounding_error
from pgmpy_local.measures.possibilistic import SpecificityMeasure, nonspecificity

MAX_LEAVES = 200_000
_BLOCK_CELLS = 2**15

M = TypeVar("M", bound=Measure)
S = TypeVar("S", bound=SummedMeasure)


def merger_for(measure: Measure, counts: Floats, sizes: Floats, family: Family) -> "Merger[Any]":
    """Return the cheapest merger that suits `measure`."""
    if isinstance(measure, AdditiveMeasure):
        return KeptGainsMerger(measure, counts, sizes, family)
    if isinstance(measure, SummedMeasure):
        return CachedSumsMerger(measure, counts, sizes, family)
    if isinstance(measure, SpecificityMeasure):
        return SpecificityMerger(measure, counts, sizes, family)
    return Merger(measure, counts, sizes, family)


class Merger(Generic[M]):
    """Merges under any measure, by evaluating the whole table for every pair at every step."""

    max_work = 2 * 10**9

    def __init__(
        self,
        measure: M,
        counts: Floats,
        sizes: Floats,
        family: Family,
        block_cells: int = _BLOCK_CELLS,
    ) -> None:
        self._check_size(counts)
        self.measure, self.family, self._block_cells = measure, family, block_cells
        self.counts = counts.copy()
        self.sizes = sizes.copy()  # 0 once a leaf is merged into another.
        self.merged_into = np.arange(len(counts))
        self.tolerance = rounding_error(finite_value(measure, counts, sizes, family))

    @staticmethod
    def work(n_leaves: int, n_distinct: int, n_states: int) -> int:
        """Return the order of the number of leaves, or degrees, that merging may evaluate."""
        return n_leaves**2 * n_distinct**2

    def merge_within(self, groups: Ints) -> None:
        """Make the best merger of two leaves in one group, until none is left."""
        candidates = self._candidates(np.flatnonzero(self.sizes), groups)
        while pair := self._best_pair(candidates):
            self._merge(*pair)
            candidates.replace(*pair)

    def merge(self, levels: Ints) -> Leaves:
        """Merge within the groups that each of `levels` gives in turn, and return the leaves."""
        for groups in levels:
            self.merge_within(groups)
        roots = self.merged_into
        while not np.array_equal(roots, roots[roots]):
            roots = roots[roots]
        alive, leaf_of = np.unique(roots, return_inverse=True)
        return Leaves(leaf_of, self.counts[alive], self.sizes[alive])

    def _check_size(self, table: Floats) -> None:
        if len(table) > MAX_LEAVES:
            problem = f"{len(table):,} observed parent configurations, past {MAX_LEAVES:,},"
        elif self.work(len(table), *table.shape) <= self.max_work:
            return
        elif self.work(len(table), *(distinct := np.unique(table, axis=0)).shape) > self.max_work:
            problem = f"{len(table):,} observed parent configurations, {len(distinct):,} distinct,"
        else:
            return
        raise TooLargeError(
            f"its {problem} are too many to merge under this measure. Use fewer parents, or "
            "merging=None where that is an option"
        )

    def _candidates(self, leaves: Ints, groups: Ints) -> Candidates:
        return Candidates(leaves, groups, self.counts[leaves], self.sizes[leaves])

    def _best_pair(self, candidates: Candidates) -> tuple[int, int] | None:
        # Of the pairs that tie for the lead, keep those better than every earlier one. The winner
        # is among them, whatever the later blocks hold.
        leaders: list[tuple[float, int, int]] = []
        best = -np.inf
        for first, second in candidates.pairs(self._block_cells // self.family.n_states):
            merits = self._merits(first, second)
            records = np.maximum.accumulate(np.append(best, merits))
            best = records[-1]
            leading = np.flatnonzero((merits > records[:-1]) & (merits >= best - self.tolerance))
            leaders += zip(merits[leading], first[leading], second[leading], strict=True)
        return next(((a, b) for merit, a, b in leaders if merit >= best - self.tolerance), None)

    def _merits(self, first: Ints | int, second: Ints) -> Floats:
        """Return the gains of these mergers, with -inf for those that the rule does not allow."""
        gains = self._gains(first, second)
        merits = np.where(gains > self.tolerance, gains, -np.inf)
        if len(neutral := np.flatnonzero(np.abs(gains) <= self.tolerance)):
            pairs = (self.counts[leaves[neutral]] for leaves in np.broadcast_arrays(first, second))
            differences = np.subtract(*map(self._distributions, pairs))
            merits[neutral[np.abs(differences).max(axis=1) <= kernels.ALIKE]] = 0.0
        return merits

    def _distributions(self, counts: Floats) -> Floats:
        """Return what a node would store for these leaves. Degrees are not normalised."""
        if self.measure.kind == "possibilistic":
            return counts
        return counts / counts.sum(axis=1, keepdims=True)

    def _pooled(self, first: Ints | int, second: Ints) -> tuple[Floats, Floats]:
        """Return the counts and the size of the leaf that each pair would become."""
        counts = self.measure.pool(self.counts.take(first, 0), self.counts.take(second, 0))
        return counts, self.sizes[first] + self.sizes[second]

    def _gains(self, first: Ints | int, second: Ints) -> Floats:
        """Return the change in the measure from each merger."""
        counts, sizes = self._pooled(first, second)
        alive = np.flatnonzero(self.sizes)
        now = self.measure.value(self.counts[alive], self.sizes[alive], self.family)
        gains = np.empty(len(second))
        for pair, (kept, gone) in enumerate(np.broadcast(first, second)):
            rest = alive[alive != gone]
            trial_counts, trial_sizes, row = self.counts[rest], self.sizes[rest], rest == kept
            trial_counts[row], trial_sizes[row] = counts[pair], sizes[pair]
            gains[pair] = self.measure.value(trial_counts, trial_sizes, self.family) - now
        return gains

    def _merge(self, first: int, second: int) -> None:
        self.counts[first] = self.measure.pool(self.counts[first], self.counts[second])
        self.sizes[first] += self.sizes[second]
        self.sizes[second] = 0
        self.merged_into[second] = first


class SpecificityMerger(Merger[SpecificityMeasure]):
    """Evaluates every pair at every step, but sorts the degrees only once a step."""

    max_work = 10**9

    def __init__(
        self, measure: SpecificityMeasure, counts: Floats, sizes: Floats, family: Family
    ) -> None:
        super().__init__(measure, counts, sizes, family)
        self._child = nonspecificity(family.state_counts)
        self._sort()

    @staticmethod
    def work(n_leaves: int, n_distinct: int, n_states: int) -> int:
        return n_leaves * max(20 * n_leaves, n_distinct**2) * n_states

    def _sort(self) -> None:
        degrees = self.counts * (self.sizes > 0)[:, None]  # A leaf that is gone reaches no level.
        self._cuts = LevelCuts(degrees.max(axis=1, keepdims=True)), LevelCuts(degrees)

    def _gains(self, first: Ints | int, second: Ints) -> Floats:
        leaf, joint = (
            np.append(cuts.nonspecificity, cuts.after_merging(np.asarray(first), second))
            for cuts in self._cuts
        )
        values = self.measure.combine(leaf + self._child - joint, leaf, joint)
        return values[1:] - values[0]

    def _merge(self, first: int, second: int) -> None:
        super()._merge(first, second)
        self._sort()


class CachedSumsMerger(Merger[S]):
    """Evaluates every pair at every step, but from its two leaves and the cached sums alone."""

    max_work = 5 * 10**8

    def __init__(self, measure: S, counts: Floats, sizes: Floats, family: Family) -> None:
        super().__init__(measure, counts, sizes, family)
        self.terms = self._terms(self.counts, self.sizes)
        self.sums = self.terms.sum(axis=0)

    @staticmethod
    def work(n_leaves: int, n_distinct: int, n_states: int) -> int:
        return n_leaves * n_distinct**2

    def _terms(self, counts: Floats, sizes: Floats) -> Floats:
        return np.array(self.measure.leaf_terms(counts, sizes, self.family)).T

    def _changes(self, first: Ints | int, second: Ints) -> Floats:
        return self._terms(*self._pooled(first, second)) - (
            self.terms.take(first, axis=0) + self.terms.take(second, axis=0)
        )

    def _gains(self, first: Ints | int, second: Ints) -> Floats:
        sums = self.sums + self._changes(first, second)
        values = self.measure.combine(np.vstack([self.sums, sums]).T, self.family)
        return values[1:] - values[0]

    def _merge(self, first: int, second: int) -> None:
        super()._merge(first, second)
        terms = self._terms(self.counts[first, None], self.sizes[first, None])[0]
        self.sums += terms - (self.terms[first] + self.terms[second])
        self.terms[first] = terms


class KeptGainsMerger(CachedSumsMerger[AdditiveMeasure]):
    """Keeps each leaf's best gain, since no merger changes the gain of another.

    After a merger only the new leaf is compared with the others. A kept gain may refer to a partner
    that is gone, so it is an upper bound, which is checked when its leaf takes the lead.
    """

    max_work = 2 * 10**8

    @staticmethod
    def work(n_leaves: int, n_distinct: int, n_states: int) -> int:
        return n_leaves * n_distinct

    def merge_within(self, groups: Ints) -> None:
        bounds = np.full(len(groups), np.inf)
        for members in self._members(groups):
            self._merge_group(self._candidates(members, groups), bounds)

    def _members(self, groups: Ints) -> Iterator[Ints]:
        alive = np.flatnonzero(self.sizes)
        for members in np.split(alive, np.flatnonzero(np.diff(groups[alive])) + 1):
            if len(members) > 1:
                yield members

    def _merge_group(self, candidates: Candidates, bounds: Floats) -> None:
        while (floor := (kept := bounds[candidates.heads]).max() - self.tolerance) > -np.inf:
            leaf = candidates.heads[np.argmax(kept >= floor)]
            partners, merits = self._compare(leaf, candidates, bounds)
            if bounds[leaf] < floor:
                continue
            pair = sorted([leaf, partners[np.argmax(merits >= floor)]])
            self._merge(*pair)
            for head, successor in candidates.replace(*pair):
                bounds[successor] = bounds[head]
            partners, merits = self._compare(pair[0], candidates, bounds)
            bounds[partners] = np.maximum(bounds[partners], merits)

    def _compare(self, leaf: int, candidates: Candidates, bounds: Floats) -> tuple[Ints, Floats]:
        """Evaluate every merger of one leaf, which makes its bound exact."""
        partners = candidates.partners(leaf)
        merits = self._merits(leaf, partners) if len(partners) else np.empty(0)
        bounds[leaf] = merits.max(initial=-np.inf)
        return partners, merits

    def _terms(self, counts: Floats, sizes: Floats) -> Floats:
        if not has_formula(self.measure, *kernels.COMPILED):
            return super()._terms(counts, sizes)
        prior = kernels.prior_of(self.measure, self.family)
        return kernels.leaf_terms(counts, sizes, *prior)[:, None]

    def _gains(self, first: Ints | int, second: Ints) -> Floats:
        return self._changes(first, second)[:, 0]


class LevelCuts:
    """A table of degrees with a row for each leaf, of which any two may merge.

    >>> cuts = LevelCuts(np.array([[1.0], [1.0], [0.5]]))
    >>> cuts.after_merging(np.array([0, 0]), np.array([1, 2]))
    array([0.5, 1. ])
    """

    def __init__(self, degrees: Floats) -> None:
        levels, n_equal = np.unique(degrees, return_counts=True)
        check_table_size(len(levels) * degrees.shape[1])
        n_reaching = n_equal[::-1].cumsum()[::-1] - np.arange(degrees.shape[1] + 1)[:, None]
        areas = np.log2(np.maximum(n_reaching, 1)) * np.diff(levels, prepend=0)
        self.nonspecificity = areas[0].sum()
        self._level_of = levels.searchsorted(degrees)
        self._losses = (areas[:-1] - areas[1:]).cumsum(axis=1)

    def after_merging(self, first: Ints, second: Ints) -> Floats:
        """Return the nonspecificity that each merger would leave."""
        return self.nonspecificity - _sum_losses(self._level_of, self._losses, first, second)


@kernel
def _sum_losses(level_of: Ints, losses: Floats, first: Ints, second: Ints) -> Floats:
    """Add up ``losses[j, level]`` over the degrees that each merger removes, the greatest first."""
    sums, removed = np.zeros(len(first)), np.empty(level_of.shape[1], dtype=np.intp)
    for pair in range(len(first)):
        for state in range(len(removed)):  # An insertion sort.
            level, j = min(level_of[first[pair], state], level_of[second[pair], state]), state
            while j and removed[j - 1] < level:
                removed[j], j = removed[j - 1], j - 1
            removed[j] = level
        for j in range(len(removed)):
            sums[pair] += losses[j, removed[j]]
    return sums
