"""Growing a binary decision tree for one child, over any of many candidate parents.

A table pays for a parent in every context. A tree pays only where the parent matters, so a node can
have many more parents than a table would allow. See Friedman and Goldszmidt, "Learning Bayesian
networks with local structure" (1996). The best split of any leaf is made first. It must gain more
evidence than a rule costs, and a parent's first use costs extra.

`TreeGrower` decides what to split next. The kernels of `histograms` count each new leaf, and those
of `splitter` find its best cuts.
"""

import heapq
import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import Dataset
from pgmpy_local.local.depth_first import grow_depth_first
from pgmpy_local.local.histograms import (
    Positions,
    count_histogram,
    partition_rows,
    subtract_histogram,
)
from pgmpy_local.local.splitter import CandidateParents, best_candidate, find_cuts
from pgmpy_local.local.tree import FIRST_BRANCH, LEAF, VARIABLE, Tree

MAX_TREE_CELLS = 2**16
"""No parent is added that would take the dense table of a node, which pgmpy needs, past this."""

MAX_TREE_LEAVES = 4096
"""This bounds the time and memory of any tree, even where its dense table has no bound."""


class Growth(NamedTuple):
    """What a tree pays, and how far it may grow.

    Attributes
    ----------
    alpha
        The pseudo-count of each of the child's states.
    parent_price, split_price
        What each parent and each split cost, in nats.
    max_parents, max_leaves, min_samples_leaf, max_cells
        Limits on the tree, on the rows of a leaf, and on the node's dense table.
    forced
        Candidate variables that are split first, in this order and whatever that gains, wherever
        their states can be parted within the limits.
    """

    alpha: float
    parent_price: float
    split_price: float
    max_parents: float = math.inf
    max_leaves: float = math.inf
    min_samples_leaf: float = 0.0
    max_cells: float = MAX_TREE_CELLS
    forced: Parents = ()


def rule_price(n_states: int) -> float:
    """Return what a node pays for one more rule, in nats. With more states, a rule is longer."""
    return 2.5 + math.log(max(1, n_states - 1))


def grow_tree(
    data: Dataset,
    child: int,
    candidates: Ints,
    growth: Growth,
    *,
    n_required: int = 0,
    histogram: Floats | None = None,
    is_open: Bools | None = None,
) -> Tree:
    """Grow a tree from the rows that have weight.

    Parameters
    ----------
    candidates
        The variables that it may test. The first `n_required` are parents anyway.
    histogram
        That of all rows, if it is known. It is overwritten.
    is_open
        Of shape (n_draws, n_candidates): the candidates that each node tries first, as in a random
        forest. The draws are used again if there are more nodes.
    """
    grower = TreeGrower(data, child, candidates, growth, n_required, is_open)
    if grower.are_leaves_independent():
        tree = grower.grow_at_once()
        if tree is not None:
            return tree
    grower.plant(histogram)
    while grower.can_split():
        grower.split_next()
    return grower.tree()


@dataclass(slots=True)
class _Leaf:
    """A leaf of a growing tree. The last three arrays are those that `find_cuts` fills."""

    rows: Positions
    histogram: Floats | None
    gains: Floats
    naming_costs: Floats
    is_second: Bools


class _Split(NamedTuple):
    """A leaf's best split. Splits sort in the order in which they are to be made."""

    rank: int  # The place of its variable among the forced ones. All others come after those.
    loss: float  # Minus what it gains beyond its price.
    node: int
    candidate: int


class TreeGrower:
    """One tree while it grows. `grow_tree` explains the parameters.

    A *candidate* is known by its position among the variables that the tree may test.
    """

    def __init__(
        self,
        data: Dataset,
        child: int,
        variables: Ints,
        growth: Growth,
        n_required: int,
        is_open: Bools | None,
    ) -> None:
        self._data = data
        self._weights = data.row_weights
        self._child = int(child)
        self._variables = variables
        self._growth = growth
        self._n_child_states = data.schema.n_states.item(child)
        n_states = data.schema.n_states[variables]
        self._n_states: list[int] = n_states.tolist()
        self._most_states = max(self._n_states, default=1)
        self._forced = [variables.tolist().index(variable) for variable in growth.forced]
        self._is_open = np.ones((1, len(variables)), dtype=bool) if is_open is None else is_open
        self._max_leaves = int(min(growth.max_leaves, MAX_TREE_LEAVES))

        starts = np.zeros(len(variables) + 1, dtype=np.intp)
        np.add.accumulate(n_states, out=starts[1:])
        self._starts = starts.tolist()
        prices = np.full(len(variables), float(growth.split_price + growth.parent_price))
        prices[:n_required] = growth.split_price
        # Even a split that is free must gain more than rounding does.
        least_gains = np.full(len(variables), max(growth.split_price, 1e-6), dtype=float)
        for candidate in self._forced:
            least_gains[candidate] = -np.inf
        is_ordered = data.schema.is_ordered[variables]
        everyone = np.arange(len(variables))
        self._candidates = CandidateParents(
            starts,
            is_ordered,
            everyone,
            prices,
            least_gains,
            alpha=float(growth.alpha),
            min_rows=float(growth.min_samples_leaf),
        )
        # `count_histogram` takes the allowed candidates in this form.
        self._allowed_variables = variables.astype(np.uintp)
        self._allowed_starts = starts.view(np.uintp)

        self._parent_gains = dict.fromkeys(range(n_required), 0.0)
        self._cost = 0.0
        self._nodes: list[list[int]] = []
        self._counts: list[Floats] = []
        self._tests: dict[int, Bools] = {}  # The states that take the second branch, by node.
        self._leaves: dict[int, _Leaf] = {}
        self._queue: list[_Split] = []
        self._apply_limits()

    def are_leaves_independent(self) -> bool:
        """Say whether parents are free and unlimited, so that no split bears on another leaf."""
        growth = self._growth
        is_unlimited = growth.max_parents == growth.max_cells == math.inf
        return is_unlimited and growth.parent_price == 0 and not growth.forced

    def grow_at_once(self) -> Tree | None:
        """Return a whole tree of independent leaves, or None if it has too many.

        A forest makes tens of thousands of tiny splits. One by one they take three times as long.
        """
        if len(self._variables) == 0:
            return None
        return grow_depth_first(
            self._data,
            self._child,
            self._variables,
            self._candidates,
            self._is_open,
            self._max_leaves,
            n_required=len(self._parent_gains),
        )

    def plant(self, histogram: Floats | None) -> None:
        """Make the root."""
        rows = (self._weights > 0).nonzero()[0].view(np.uintp)
        if len(self._candidates.allowed):
            self._add_leaf(0, rows, self._count(rows) if histogram is None else histogram)
        else:
            counts = np.bincount(self._data.codes[self._child], self._weights, self._n_child_states)
            self._nodes.append([LEAF, LEAF, 0])
            self._counts.append(counts.astype(float))

    def can_split(self) -> bool:
        """Say whether any split pays, and the tree may have one more leaf."""
        return bool(self._queue) and len(self._leaves) < self._max_leaves

    def split_next(self) -> None:
        """Make the best split of any leaf."""
        _, loss, node, candidate = heapq.heappop(self._queue)
        leaf = self._leaves.pop(node)
        variable = self._variables.item(candidate)
        is_second = leaf.is_second[self._starts[candidate] : self._starts[candidate + 1]].copy()
        self._nodes[node][VARIABLE] = variable
        self._nodes[node][FIRST_BRANCH] = len(self._nodes)
        self._tests[node] = is_second
        self._cost += leaf.naming_costs.item(candidate) + self._candidates.prices.item(candidate)
        if candidate not in self._parent_gains:
            self._add_parent(candidate)
        self._parent_gains[candidate] -= loss

        n_first = partition_rows(leaf.rows, self._data.codes[variable], is_second)
        first_rows = leaf.rows[:n_first]
        second_rows = leaf.rows[n_first:]
        if len(first_rows) < len(second_rows):
            first, second = self._count_branches(leaf, first_rows, second_rows)
        else:
            second, first = self._count_branches(leaf, second_rows, first_rows)
        self._add_leaf(node, first_rows, first)
        self._add_leaf(node, second_rows, second)

    def tree(self) -> Tree:
        """Return the tree as it stands."""
        is_second = np.zeros((len(self._nodes), self._most_states), dtype=bool)
        for node, test in self._tests.items():
            is_second[node, : len(test)] = test
        gains = {self._variables.item(i): gain for i, gain in self._parent_gains.items()}
        nodes = np.array(self._nodes, dtype=np.intp)
        return Tree(nodes, is_second, np.array(self._counts), gains, self._cost)

    def _count(self, rows: Positions) -> Floats:
        """Return the histogram of some rows, with the tables of the allowed candidates."""
        histogram = np.zeros((self._starts[-1], self._n_child_states))
        count_histogram(
            self._data.codes,
            self._weights,
            rows,
            self._child,
            self._allowed_variables,
            self._allowed_starts,
            histogram,
        )
        return histogram

    def _count_branches(
        self, leaf: _Leaf, fewer: Positions, more: Positions
    ) -> tuple[Floats, Floats]:
        """Return the histograms of both branches. The larger is what the smaller leaves."""
        smaller = self._count(fewer)
        if leaf.histogram is None:
            return smaller, self._count(more)
        candidates = self._candidates
        subtract_histogram(leaf.histogram, smaller, candidates.starts, candidates.allowed)
        return smaller, leaf.histogram

    def _add_leaf(self, above: int, rows: Positions, histogram: Floats) -> None:
        """Add a node, find its cuts, and queue the best."""
        node = len(self._nodes)
        counts = np.empty(self._n_child_states)
        gains = np.empty(len(self._variables))
        naming_costs = np.empty(len(self._variables))
        is_second = np.empty(len(histogram), dtype=bool)
        find_cuts(
            histogram,
            self._candidates,
            self._is_open[node % len(self._is_open)],
            counts,
            gains,
            naming_costs,
            is_second,
        )
        leaf = _Leaf(rows, histogram, gains, naming_costs, is_second)
        # Where counting again is as quick as subtracting, the histogram would only fill memory.
        if len(rows) * len(self._variables) < histogram.size:
            leaf.histogram = None
        self._nodes.append([LEAF, LEAF, above])
        self._counts.append(counts)
        self._leaves[node] = leaf
        self._queue_split(node, leaf)

    def _queue_split(self, node: int, leaf: _Leaf) -> None:
        """Queue a leaf's best split, if it has one that is forced or that pays."""
        candidates = self._candidates
        for rank, candidate in enumerate(self._forced):
            if candidate in candidates.allowed and leaf.gains[candidate] > -math.inf:
                gain = leaf.gains.item(candidate) - candidates.prices.item(candidate)
                heapq.heappush(self._queue, _Split(rank, -gain, node, candidate))
                return
        candidate, gain = best_candidate(leaf.gains, candidates.prices, candidates.allowed)
        if gain > 0:
            heapq.heappush(self._queue, _Split(len(self._forced), -gain, node, candidate))

    def _add_parent(self, candidate: int) -> None:
        """Make a candidate a parent. That lowers its price and may bar others, in every leaf."""
        self._parent_gains[candidate] = 0.0
        self._candidates.prices[candidate] = self._growth.split_price
        self._apply_limits()
        self._queue.clear()
        for node, leaf in self._leaves.items():
            self._queue_split(node, leaf)

    def _room(self) -> float:
        """Return the most states that one more parent may have."""
        if len(self._parent_gains) >= self._growth.max_parents:
            return 0
        n_configurations = math.prod([self._n_states[parent] for parent in self._parent_gains])
        return self._growth.max_cells / (self._n_child_states * n_configurations)

    def _apply_limits(self) -> None:
        """Allow only the parents, and the candidates that could become one more."""
        room = self._room()
        if self._most_states <= room:
            return
        is_allowed = np.array(self._n_states) <= room
        is_allowed[list(self._parent_gains)] = True
        allowed = is_allowed.nonzero()[0]
        self._candidates = self._candidates._replace(allowed=allowed)
        self._allowed_variables = self._variables[allowed].astype(np.uintp)
        self._allowed_starts = self._candidates.starts[allowed].astype(np.uintp)
