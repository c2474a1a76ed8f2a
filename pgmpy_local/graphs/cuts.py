"""Choosing the test that cuts the fewest rules of a table of leaves.

A rule is a box of cells that have one leaf. The box around a cell is no wider along an axis than
the number of cells in that line that have its leaf. So the product of those numbers bounds the
box's size, and its inverse is the least *share* of a rule that the cell stands for. The shares add
up to a lower bound on the number of rules, which is exact if every leaf is a box.

Two states of a parent are *linked* by the shares of the contexts in which they lead to the same
leaf. That estimates how many rules hold both, and so would be cut by a test that parts them. A test
parts a parent's states at their weakest links, as single-linkage clustering does, and the best test
cuts the least in all. The table of a tree always has a test that cuts nothing.
"""

import math

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints

# Links this close to the weakest are cut with it. Otherwise a table without a pattern would lose
# one state at a time, from one parent after another, and end in more pieces.
_NEARLY_AS_WEAK = 1.3
# With many states, a cell is linked to only this many others, and one link in this many is cut.
# That keeps the work near the size of the table, and the tests that cut nothing are still found.
_MANY_STATES = 32


class Splitter:
    """Finds tests for parts of one table, whose leaves are numbered below `n_leaves`."""

    def __init__(self, n_leaves: int) -> None:
        # The kernels' notes on each leaf. Making them anew would cost more than a small part does.
        self._counts, self._latest = np.zeros((2, n_leaves), dtype=np.intp)

    def shares(self, cells: Ints) -> Floats:
        """Return the least share of a rule that each cell stands for.

        >>> Splitter(2).shares(np.array([[0, 0], [0, 1]])).tolist()
        [[0.25, 0.5], [0.5, 1.0]]
        """
        shares = np.ones(cells.shape)
        for axis in range(cells.ndim):
            lines = line_shape(cells, axis)
            _divide_shares(cells.reshape(lines), shares.reshape(lines), self._counts)
        return shares

    def best_test(self, cells: Ints, preferred: int | None = None) -> tuple[int, list[list[int]]]:
        """Return an axis and groups of its states. No two states of an axis may be alike.

        Among equally good tests, that of the `preferred` axis wins.

        >>> Splitter(4).best_test(np.array([[0, 1, 2], [0, 3, 3]]))
        (1, [[0], [1, 2]])
        """
        shares, candidates = self.shares(cells), []
        for axis in sorted(range(cells.ndim), key=lambda axis: axis != preferred):
            lines = line_shape(cells, axis)
            links = _link_states(
                cells.reshape(lines), shares.reshape(lines), self._counts, self._latest
            )
            cost, groups = _cut_weakest(links)
            if not cost:
                return axis, groups
            candidates.append((round(cost, 9), axis != preferred, cells.shape[axis], axis, groups))
        return min(candidates)[-2:]


def line_shape(cells: np.ndarray, axis: int) -> tuple[int, int, int]:
    """Return the shape that keeps `axis`, between one for those before it and one for the rest."""
    return math.prod(cells.shape[:axis]), cells.shape[axis], -1


def _cut_weakest(links: Floats) -> tuple[float, list[list[int]]]:
    """Cut the strongest spanning tree at its weakest links. Return their sum, and the groups."""
    if len(links) == 2:
        return links.item(1, 0), [[0], [1]]
    order, strengths = (array.tolist() for array in _span(links))
    ranked = sorted(strengths)
    limit = ranked[0] and _NEARLY_AS_WEAK * ranked[len(ranked) // _MANY_STATES]
    cost, groups = 0.0, [[order[0]]]
    for state, strength in zip(order[1:], strengths, strict=True):
        if strength <= limit:
            cost += strength
            groups.append([])
        groups[-1].append(state)
    return cost, [sorted(group) for group in groups]


@kernel
def _divide_shares(cells: Ints, shares: Floats, counts: Ints) -> None:
    """Divide each share by the number of cells along the middle axis that have its leaf."""
    n_before, n_states, n_after = cells.shape
    for before in range(n_before):
        for after in range(n_after):
            for state in range(n_states):
                counts[cells[before, state, after]] += 1
            for state in range(n_states):
                shares[before, state, after] /= counts[cells[before, state, after]]
            for state in range(n_states):
                counts[cells[before, state, after]] = 0


@kernel
def _link_states(cells: Ints, shares: Floats, counts: Ints, latest: Ints) -> Floats:
    """Estimate how many rules hold each pair of states of the middle axis, below the diagonal."""
    n_before, n_states, n_after = cells.shape
    links = np.zeros((n_states, n_states))
    previous = np.zeros(n_states, dtype=np.intp)  # The last earlier state with the same leaf.
    for before in range(n_before):
        for after in range(n_after):
            for state in range(n_states):
                leaf = cells[before, state, after]
                previous[state] = latest[leaf] if counts[leaf] else -1
                latest[leaf] = state
                counts[leaf] += 1
            for state in range(n_states):
                n_alike, other = counts[cells[before, state, after]], previous[state]
                for _ in range(_MANY_STATES):
                    if other < 0:
                        break
                    share = min(shares[before, state, after], shares[before, other, after])
                    links[state, other] += share * n_alike
                    other = previous[other]
            for state in range(n_states):
                counts[cells[before, state, after]] = 0
    return links


@kernel
def _span(links: Floats) -> tuple[Ints, Floats]:
    """Return the order in which Prim's algorithm reaches the states, and the links that it takes.

    In that order, every single-linkage cluster is a run.
    """
    n_states = len(links)
    order, strengths = np.zeros(n_states, dtype=np.intp), np.zeros(n_states - 1)
    strongest = np.zeros(n_states)  # From the states reached so far, which are marked by -1.
    for step in range(n_states - 1):
        newest = best = order[step]
        strongest[newest] = -1
        for state in range(n_states):
            if strongest[state] >= 0:
                strongest[state] = max(strongest[state], links[newest, state], links[state, newest])
                if strongest[state] > strongest[best]:
                    best = state
        order[step + 1], strengths[step] = best, strongest[best]
    return order, strengths
