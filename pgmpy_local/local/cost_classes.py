"""Leaf merging for any measure, at the least cost that the measure's class allows.

A leaf is known by its first configuration, so a merger of ``first < second`` keeps ``first``.

Sparse tables are full of *twins*: leaves with the same counts and size, such as those of one row.
Twins gain alike from any merger, and ties go to the first pair. So only the first two of a kind are
*candidates* for the next merger, and the others wait in a queue. Thousands of leaves then cost no
more to compare than their few kinds.
"""

from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import TooLargeError
from pgmpy_local.data.limits import BATCH_CELLS, ROUNDING
from pgmpy_local.local.level_cuts import LevelCuts
from pgmpy_local.local.merge_kernels import is_compiled, terms_in_kernel
from pgmpy_local.local.partition import Leaves
from pgmpy_local.measures import AdditiveMeasure, Family, Measure, SummedMeasure
from pgmpy_local.measures.base import finite_value, rounding_error
from pgmpy_local.measures.possibilistic import SpecificityMeasure, nonspecificity

MAX_WORK = 5 * 10**8
"""About the most leaves that the merging of one table may evaluate, which takes a minute or so.

With m leaves of d kinds, the work is at most of the order of (m d) ** `Merger.power`. So if all
leaves differ, as under fractional weights, there may be about 22,000 for an additive measure, 800
for a summed or a specificity measure, and 150 for any other.
"""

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


class Candidates:
    """The leaves that can be part of the next merger, in ascending order.

    `kinds` has a row for each of the `leaves`, which is the same for twins.
    """

    def __init__(self, leaves: Ints, kinds: Floats) -> None:
        # Each leaf is filed with the queue of its kind, whose last entry is the next in line.
        self._queue_of: dict[int, list[int]] = {}
        queues: dict[bytes, list[int]] = {}
        for leaf, kind in zip(leaves[::-1].tolist(), kinds[::-1], strict=True):
            self._queue_of[leaf] = queues.setdefault(kind.tobytes(), [])
            self._queue_of[leaf].append(leaf)
        first_two = [queue.pop() for queue in queues.values() for _ in queue[:2]]
        self.leaves = np.sort(first_two)

    def replace(self, first: int, second: int) -> dict[int, int]:
        """Follow a merger, after which `first` is a kind of its own and `second` is gone.

        Returns the twin that moves up for each of the two, if any was waiting.
        """
        successors = {}
        for leaf in first, second:
            queue = self._queue_of.pop(leaf, None)
            if queue:
                successors[leaf] = queue.pop()
        self.leaves = self.leaves[self.leaves != second]
        if successors:
            self.leaves = np.sort(np.append(self.leaves, list(successors.values())), kind="stable")
        return successors


class Merger(Generic[M]):
    """Merges under any measure, by evaluating the whole table for every pair at every step."""

    power: ClassVar[float] = 2

    def __init__(
        self,
        measure: M,
        counts: Floats,
        sizes: Floats,
        family: Family,
        block_cells: int = BATCH_CELLS,
    ) -> None:
        self._check_work(counts)
        self.measure = measure
        self.family = family
        self.counts = counts.copy()
        self.sizes = sizes.copy()  # 0 once a leaf is merged into another.
        self.merged_into = np.arange(len(counts))
        self.tolerance = rounding_error(finite_value(measure, counts, sizes, family))
        self._pairs_per_block = block_cells // family.n_states

    def merge(self, levels: Ints) -> Leaves:
        """Merge within the groups that each of `levels` gives in turn, and return the leaves."""
        for groups in levels:
            self._merge_within(groups)
        # A leaf that took in others may have joined a third itself, so follow the chains.
        roots = self.merged_into
        while not np.array_equal(roots, roots[roots]):
            roots = roots[roots]
        left, leaf_of = np.unique(roots, return_inverse=True)
        return Leaves(leaf_of, self.counts[left], self.sizes[left])

    def _check_work(self, counts: Floats) -> None:
        n_leaves = len(counts)
        max_kinds = MAX_WORK ** (1 / self.power) / n_leaves
        if n_leaves <= max_kinds:
            return
        n_kinds = len(np.unique(counts, axis=0))
        if n_kinds > max_kinds:
            raise TooLargeError(
                f"its {n_leaves:,} observed parent configurations, {n_kinds:,} distinct, are too "
                "many to merge under this measure. Use fewer parents, or merging=None where that "
                "is an option"
            )

    def _merge_within(self, groups: Ints) -> None:
        """Make the best merger of two leaves in one group, until none is left."""
        candidates = self._candidates(np.flatnonzero(self.sizes), groups)
        while pair := self._best_pair(candidates.leaves, groups):
            self._merge(*pair)
            candidates.replace(*pair)

    def _candidates(self, leaves: Ints, groups: Ints) -> Candidates:
        kinds = np.column_stack([groups[leaves], self.sizes[leaves], self.counts[leaves]])
        return Candidates(leaves, kinds)

    def _best_pair(self, leaves: Ints, groups: Ints) -> tuple[int, int] | None:
        """Return the first of the pairs that tie for the best gain, if any may merge."""
        first, second = _pairs_within(groups[leaves])
        gains = np.empty(len(first))
        for start in range(0, len(gains), self._pairs_per_block):
            block = slice(start, start + self._pairs_per_block)
            gains[block] = self._allowed_gains(leaves[first[block]], leaves[second[block]])
        best_gain = gains.max(initial=-np.inf)
        if best_gain == -np.inf:
            return None
        best = np.argmax(gains >= best_gain - self.tolerance)
        return leaves.item(first[best]), leaves.item(second[best])

    def _allowed_gains(self, first: Ints | int, second: Ints) -> Floats:
        """Return the gains of these mergers, with -inf for those that the rule does not allow."""
        gains = self._gains(first, second)
        allowed = np.where(gains > self.tolerance, gains, -np.inf)
        # A merger that changes nothing is made only if the two distributions are equal.
        neutral = np.flatnonzero(np.abs(gains) <= self.tolerance)
        if len(neutral):
            ones = self._distributions(np.broadcast_to(first, second.shape)[neutral])
            others = self._distributions(second[neutral])
            are_alike = np.abs(ones - others).max(axis=1) <= ROUNDING
            allowed[neutral[are_alike]] = 0.0
        return allowed

    def _distributions(self, leaves: Ints) -> Floats:
        """Return what a node would store for these leaves. Degrees are not normalised."""
        counts = self.counts[leaves]
        if self.measure.kind == "possibilistic":
            return counts
        return counts / counts.sum(axis=1, keepdims=True)

    def _pooled(self, first: Ints | int, second: Ints) -> tuple[Floats, Floats]:
        """Return the counts and the size of the leaf that each pair would become."""
        counts = self.measure.pool(self.counts.take(first, 0), self.counts.take(second, 0))
        return counts, self.sizes[first] + self.sizes[second]

    def _gains(self, first: Ints | int, second: Ints) -> Floats:
        """Return the change in the measure from each merger."""
        pooled_counts, pooled_sizes = self._pooled(first, second)
        leaves = np.flatnonzero(self.sizes)
        value = self.measure.value(self.counts[leaves], self.sizes[leaves], self.family)
        gains = np.empty(len(second))
        for pair, (kept, gone) in enumerate(np.broadcast(first, second)):
            rest = leaves[leaves != gone]
            counts = self.counts[rest]
            sizes = self.sizes[rest]
            counts[rest == kept] = pooled_counts[pair]
            sizes[rest == kept] = pooled_sizes[pair]
            gains[pair] = self.measure.value(counts, sizes, self.family) - value
        return gains

    def _merge(self, first: int, second: int) -> None:
        self.counts[first] = self.measure.pool(self.counts[first], self.counts[second])
        self.sizes[first] += self.sizes[second]
        self.sizes[second] = 0
        self.merged_into[second] = first


class SpecificityMerger(Merger[SpecificityMeasure]):
    """Evaluates every pair at every step, but sorts the degrees only once."""

    power = 3 / 2

    def __init__(
        self, measure: SpecificityMeasure, counts: Floats, sizes: Floats, family: Family
    ) -> None:
        super().__init__(measure, counts, sizes, family)
        self._child = nonspecificity(family.state_counts)
        self._leaf = LevelCuts(counts.max(axis=1, keepdims=True))
        self._joint = LevelCuts(counts)

    def _gains(self, first: Ints | int, second: Ints) -> Floats:
        # The first entry is the table as it stands.
        first = np.asarray(first)
        leaf = np.append(self._leaf.nonspecificity, self._leaf.after_merging(first, second))
        joint = np.append(self._joint.nonspecificity, self._joint.after_merging(first, second))
        values = self.measure.combine(leaf + self._child - joint, leaf, joint)
        return values[1:] - values[0]

    def _merge(self, first: int, second: int) -> None:
        super()._merge(first, second)
        self._leaf.merge(first, second)
        self._joint.merge(first, second)


class CachedSumsMerger(Merger[S]):
    """Evaluates every pair at every step, but from its two leaves and the cached sums alone."""

    power = 3 / 2

    def __init__(self, measure: S, counts: Floats, sizes: Floats, family: Family) -> None:
        super().__init__(measure, counts, sizes, family)
        self.terms = self._terms(self.counts, self.sizes)
        self.sums = self.terms.sum(axis=0)

    def _terms(self, counts: Floats, sizes: Floats) -> Floats:
        """Return each leaf's share of each sum, of shape (n_leaves, n_sums)."""
        return np.array(self.measure.leaf_terms(counts, sizes, self.family)).T

    def _changes(self, first: Ints | int, second: Ints) -> Floats:
        """Return what each merger would add to each sum, of shape (n_pairs, n_sums)."""
        apart = self.terms.take(first, axis=0) + self.terms.take(second, axis=0)
        return self._terms(*self._pooled(first, second)) - apart

    def _gains(self, first: Ints | int, second: Ints) -> Floats:
        # The first row is the table as it stands.
        sums = np.vstack([self.sums, self.sums + self._changes(first, second)])
        values = self.measure.combine(sums.T, self.family)
        return values[1:] - values[0]

    def _merge(self, first: int, second: int) -> None:
        super()._merge(first, second)
        terms = self._terms(self.counts[first, None], self.sizes[first, None])[0]
        self.sums += terms - (self.terms[first] + self.terms[second])
        self.terms[first] = terms


class KeptGainsMerger(CachedSumsMerger[AdditiveMeasure]):
    """Keeps each leaf's best gain, since no merger changes the gain of another.

    After a merger only the new leaf is compared with the others, so memory is linear in the leaves.
    A kept gain may refer to a leaf that is gone. It is therefore an upper bound, which is checked
    when it is the greatest.
    """

    power = 1

    def _merge_within(self, groups: Ints) -> None:
        # The groups do not affect each other, so they take turns.
        leaves = np.flatnonzero(self.sizes)
        starts = np.flatnonzero(np.diff(groups[leaves])) + 1
        bounds = np.full(len(groups), np.inf)
        for members in np.split(leaves, starts):
            if len(members) > 1:
                self._merge_group(self._candidates(members, groups), bounds)

    def _merge_group(self, candidates: Candidates, bounds: Floats) -> None:
        while True:
            kept = bounds[candidates.leaves]
            floor = kept.max() - self.tolerance
            if floor == -np.inf:
                return
            leaf = candidates.leaves.item(np.argmax(kept >= floor))
            others, gains = self._compare(leaf, candidates, bounds)
            if bounds[leaf] < floor:  # Its bound was out of date.
                continue

            first, second = sorted([leaf, others.item(np.argmax(gains >= floor))])
            self._merge(first, second)
            for twin, successor in candidates.replace(first, second).items():
                bounds[successor] = bounds[twin]
            others, gains = self._compare(first, candidates, bounds)
            bounds[others] = np.maximum(bounds[others], gains)

    def _compare(self, leaf: int, candidates: Candidates, bounds: Floats) -> tuple[Ints, Floats]:
        """Return the other candidates and a leaf's gain with each, and make its bound exact."""
        others = candidates.leaves[candidates.leaves != leaf]
        gains = self._allowed_gains(leaf, others) if len(others) else np.empty(0)
        bounds[leaf] = gains.max(initial=-np.inf)
        return others, gains

    def _terms(self, counts: Floats, sizes: Floats) -> Floats:
        if is_compiled(self.measure):  # That is two to five times as fast.
            return terms_in_kernel(counts, sizes, self.measure, self.family)[:, None]
        return super()._terms(counts, sizes)

    def _gains(self, first: Ints | int, second: Ints) -> Floats:
        return self._changes(first, second)[:, 0]


def _pairs_within(groups: Ints) -> tuple[Ints, Ints]:
    """Return all pairs of positions that have the same group, in lexicographic order.

    >>> np.transpose(_pairs_within(np.array([0, 0, 0, 1, 2, 2]))).tolist()
    [[0, 1], [0, 2], [1, 2], [4, 5]]
    """
    # The groups are sorted, so each position is paired with a run of those that follow it.
    positions = np.arange(len(groups))
    n_later = groups.searchsorted(groups, side="right") - positions - 1
    first = positions.repeat(n_later)
    run_starts = (n_later.cumsum() - n_later).repeat(n_later)
    place_in_run = np.arange(len(first)) - run_starts
    return first, first + 1 + place_in_run
