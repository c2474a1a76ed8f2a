"""Choosing the test that cuts the fewest rules of a table of leaves.

A rule is a box of parent configurations that have one leaf. Along each axis, the box around a
configuration is no wider than the number of entries in that line that have its leaf. So the product
of those numbers bounds the box's size, and its inverse is the least *share* of a rule that the
configuration stands for. The shares add up to a lower bound on the number of rules, which is exact
if every leaf is a box.

Two states of a parent are *linked* by the shares of the contexts in which they lead to the same
leaf. That estimates how many rules hold both, and so would be cut by a test that parts them. A test
parts a parent's states at their weakest links, as single-linkage clustering does, and the best test
cuts the least in all. The table of a tree always has a test that cuts nothing.
"""

from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints

# Links up to this many times the weakest are cut with it. Otherwise a table without a pattern would
# lose one state at a time, which takes several times as long and gives no fewer rules.
_NEARLY_AS_WEAK = 2


class Cut(NamedTuple):
    """A test of one axis: about how many rules it cuts, and the groups of states that it parts."""

    n_rules_cut: float
    axis: int
    groups: list[list[int]]


def best_cut(leaf_of: Ints, preferred: int | None = None) -> Cut:
    """Return the test that cuts the fewest rules. Every axis must have two states or more.

    Among equally good tests, that of the `preferred` axis wins, and then that with fewest states.

    >>> best_cut(np.array([[0, 1, 2], [0, 3, 3]]))
    Cut(n_rules_cut=0.0, axis=1, groups=[[0], [1, 2]])
    """
    widths = [_widths(leaf_of, axis) for axis in range(leaf_of.ndim)]
    shares = np.ones(leaf_of.shape)
    for width in widths:
        shares /= width

    cuts = []
    for axis in sorted(range(leaf_of.ndim), key=lambda axis: axis != preferred):
        # A rule is cut once however many states of this axis it holds, so that width is undone.
        links = _links(by_state(leaf_of, axis), by_state(shares * widths[axis], axis))
        cut = _cut_weakest(links, axis)
        if cut.n_rules_cut == 0:
            return cut
        cuts.append(cut)

    def rank(cut: Cut) -> tuple[float, bool, int]:
        cost = round(cut.n_rules_cut, 9)  # Sums that differ only by rounding are a tie.
        return cost, cut.axis != preferred, leaf_of.shape[cut.axis]

    return min(cuts, key=rank)


def by_state(table: np.ndarray, axis: int) -> np.ndarray:
    """Return a table in the shape `(n_states, n_contexts)`, for the states of one axis."""
    others = [other for other in range(table.ndim) if other != axis]
    return table.transpose(axis, *others).reshape(table.shape[axis], -1)


def _widths(leaf_of: Ints, axis: int) -> Ints:
    """Count, for each entry, the entries in its line along `axis` that have its leaf.

    >>> _widths(np.array([[0, 0, 1], [0, 1, 2]]), axis=1).tolist()
    [[2, 2, 1], [1, 1, 1]]
    """
    slices = np.ascontiguousarray(leaf_of.swapaxes(0, axis))
    widths = np.zeros(slices.shape, dtype=np.intp)
    for one_state in slices:
        widths += slices == one_state
    return widths.swapaxes(0, axis)


def _links(leaves: Ints, shares: Floats) -> Floats:
    """Estimate how many rules hold each pair of states, from arrays `(n_states, n_contexts)`."""
    links = np.empty((len(leaves), len(leaves)))
    for state in range(len(leaves)):
        links[state] = (leaves == leaves[state]) @ shares[state]
    # Each state of a pair gives an estimate. The rules of both are no more than those of either.
    return np.minimum(links, links.T)


def _cut_weakest(links: Floats, axis: int) -> Cut:
    """Cut the strongest spanning tree of the states at its weakest links."""
    states, strengths = _spanning_tree(links)
    limit = _NEARLY_AS_WEAK * min(strengths)

    n_rules_cut = 0.0
    groups = [[states[0]]]
    for state, strength in zip(states[1:], strengths, strict=True):
        if strength <= limit:
            n_rules_cut += strength
            groups.append([])
        groups[-1].append(state)
    return Cut(n_rules_cut, axis, [sorted(group) for group in groups])


def _spanning_tree(links: Floats) -> tuple[list[int], list[float]]:
    """Return the order in which Prim's algorithm reaches the states, and the links that it takes.

    In that order, the states of every single-linkage cluster are neighbours.
    """
    states = [0]
    strengths = []
    # For each state that is not reached yet, its strongest link to one that is.
    waiting = dict(enumerate(links[0].tolist()))
    del waiting[0]
    while waiting:
        state = max(waiting, key=waiting.__getitem__)
        states.append(state)
        strengths.append(waiting.pop(state))
        own = links[state].tolist()
        waiting = {other: max(link, own[other]) for other, link in waiting.items()}
    return states, strengths
