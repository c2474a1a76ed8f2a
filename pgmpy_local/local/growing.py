"""Growing a decision tree over any of many candidate parents, by full and binary splits.

A table pays for a parent in every context. A tree pays only where the parent matters, so a node can
have many more parents than a table would allow. The best split of any leaf is made first, and a
variable's first use costs extra. Only the smaller branches of a split are counted: the largest is
what they leave.
"""

import heapq
import math
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset, strides
from pgmpy_local.local import split_kernels as kernels
from pgmpy_local.local.dirichlet_kernels import Prior

MAX_CELLS = 2**16
"""No parent is added that would take the node's dense table past this."""

_LEAF_PRICE = 0.3  # In nats, beyond the cost of naming the variable to test.
_BACKGROUND_ROWS = 2  # For each state, by which a node is pulled toward the one above.


@dataclass(eq=False)
class Branch:
    """A node of the tree.

    Attributes
    ----------
    counts
        The rows with each state of the child.
    background
        The smoothed distribution of the node above.
    variable, branch_of, branches
        If it is split: on what, the branch that each state takes, and the branches.
    """

    counts: Floats
    background: Floats
    variable: int = -1
    branch_of: Ints | None = None
    branches: list["Branch"] = field(default_factory=list)


@dataclass(frozen=True, eq=False)
class Tree:
    """A grown tree.

    Attributes
    ----------
    leaves
        Those of `root`.
    gains
        For each parent, in the order of first use, what its splits gained.
    cost
        The negative log prior of the splits.
    """

    root: Branch
    leaves: list[Branch]
    gains: dict[int, float]
    cost: float

    def leaf_of(self, shape: list[int]) -> Ints:
        """Return the leaf of every configuration of the parents, which have `shape` states."""
        number = {leaf: i for i, leaf in enumerate(self.leaves)}
        axes = dict(zip(self.gains, zip(strides(shape).tolist(), shape, strict=True), strict=True))
        leaf_of = np.empty(math.prod(shape), dtype=np.intp)
        pending = [(self.root, np.arange(len(leaf_of), dtype=np.int32))]
        while pending:
            node, configurations = pending.pop()
            if node.branch_of is None:
                leaf_of[configurations] = number[node]
                continue
            stride, n_states = axes[node.variable]
            taken = node.branch_of[configurations // stride % n_states]
            pending += [(b, configurations[taken == i]) for i, b in enumerate(node.branches)]
        return leaf_of


@dataclass(eq=False)
class _Tip:
    """A leaf while it may still be split."""

    node: Branch
    rows: Ints
    crossing: Floats
    gains: Floats
    states: Ints


class Grower:
    """Grows one child's tree.

    Parameters
    ----------
    weights
        One for each row.
    candidates
        The variables that it may test. The first `n_required` are parents anyway.
    """

    def __init__(
        self,
        data: Dataset,
        weights: Floats,
        child: int,
        candidates: Ints,
        prior: Prior,
        n_required: int,
    ) -> None:
        self._codes, self._weights, self._child = data.codes, weights, child
        self._candidates, self._prior = candidates, prior
        self._n_states = len(data.states[child])
        self._sizes = np.array([len(data.states[candidate]) for candidate in candidates.tolist()])
        self._starts = np.append(0, self._sizes.cumsum())
        self._entry_price = math.log(len(data.names))
        self._gains = dict.fromkeys(candidates[:n_required].tolist(), 0.0)
        self._is_parent = np.arange(len(candidates)) < n_required

    def grow(self, crossing: Floats, max_indegree: int | None) -> Tree:
        """Grow from all rows, whose crossing is given."""
        counts = crossing[: self._sizes[0]].sum(axis=0)
        root = Branch(counts, np.full(self._n_states, 1 / self._n_states))
        tips = {0: self._tip(root, np.arange(len(self._weights)), crossing)}
        numbers, prices, cost = count(1), self._prices(max_indegree), 0.0
        queue = _entries(tips, prices)
        while queue:
            loss, number, position = heapq.heappop(queue)
            tip, variable = tips.pop(number), int(self._candidates[position])
            new = {next(numbers): branch for branch in self._split(tip, position)}
            tips |= new
            self._gains[variable] = self._gains.get(variable, 0.0) - loss
            cost += prices[position] + _LEAF_PRICE * (len(new) - 1)
            if tip.states[position] != kernels.FULL_SPLIT:
                cost += math.log(self._sizes[position])
            if self._is_parent[position]:
                for entry in _entries(new, prices):
                    heapq.heappush(queue, entry)
            else:
                self._is_parent[position] = True
                prices = self._prices(max_indegree)
                queue = _entries(tips, prices)
        return Tree(root, [tip.node for tip in tips.values()], self._gains, cost)

    def _prices(self, max_indegree: int | None) -> Floats:
        """Return the cost of naming each candidate in a split; infinity if it may not be used."""
        n_cells = self._n_states * math.prod(self._sizes[self._is_parent].tolist())
        fits = (self._sizes <= MAX_CELLS // n_cells) & (len(self._gains) != max_indegree)
        known = math.log(max(1, len(self._gains)))
        return np.where(self._is_parent, known, np.where(fits, self._entry_price, np.inf))

    def _tip(self, node: Branch, rows: Ints, crossing: Floats) -> _Tip:
        alpha, _, log_gammas = self._prior
        best = kernels.best_splits(
            crossing, node.counts, self._starts, alpha, log_gammas, _LEAF_PRICE
        )
        # A leaf that no split improves will never need its crossing again.
        return _Tip(node, rows, crossing if best[0].max() > 0 else crossing[:0].copy(), *best)

    def _split(self, tip: _Tip, position: int) -> list[_Tip]:
        node, state = tip.node, tip.states[position]
        by_state = tip.crossing[self._starts[position] : self._starts[position + 1]]
        sizes = by_state.sum(axis=1)
        if state == kernels.FULL_SPLIT:  # States without rows go with the commonest.
            apart = np.flatnonzero(sizes > 1e-9 * sizes.sum())
            apart = apart[apart != sizes.argmax()]
            node.branch_of = np.zeros(len(sizes), dtype=np.intp)
            node.branch_of[apart] = np.arange(1, len(apart) + 1)
        else:
            is_state = np.arange(len(sizes)) == state
            is_apart = is_state if 2 * sizes[state] < sizes.sum() else ~is_state
            node.branch_of = is_apart.astype(np.intp)
        node.variable = int(self._candidates[position])
        taken = node.branch_of[self._codes[node.variable].take(tip.rows)]
        smoothed = node.counts + _BACKGROUND_ROWS * self._n_states * node.background
        smoothed /= smoothed.sum()

        tips, rest = [], tip.crossing
        for branch in range(node.branch_of.max(), -1, -1):
            rows, crossing = tip.rows[taken == branch], rest
            if branch:
                crossing = kernels.cross(
                    self._codes,
                    self._weights,
                    rows,
                    self._child,
                    self._candidates,
                    self._starts,
                    self._n_states,
                )
                rest = rest - crossing
            counts = np.maximum(crossing[: self._sizes[0]].sum(axis=0), 0)
            tips.append(self._tip(Branch(counts, smoothed), rows, crossing))
        node.branches = [new.node for new in reversed(tips)]
        return tips


def _entries(tips: dict[int, _Tip], prices: Floats) -> list[tuple[float, int, int]]:
    """Return a heap of each tip's best split that pays: its loss, the tip and the candidate."""
    entries = []
    for number, tip in tips.items():
        net = tip.gains - prices
        if net[position := int(net.argmax())] > 1e-9:
            entries.append((-float(net[position]), number, position))
    return sorted(entries)
