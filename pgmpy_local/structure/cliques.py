"""The cliques of variable elimination, while a network gains arcs.

Variable elimination builds one table for each variable that it sums out, over a *clique*: that
variable and its neighbours at the time. A family lies in the clique of its member that goes first.
What is left of a clique when its variable is gone lies, in turn, in the clique of the member that
goes next. So a new parent is passed along that chain, until it changes nothing.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Bools, Floats, Ints, Parents

# The kernels know a variable by its turn in the elimination. A set of them is sorted, and ends so.
_END = np.iinfo(np.intp).max


class Claim(NamedTuple):
    """A parent that a child wants. Claims sort by their gain, the greatest first."""

    loss: float  # Minus the gain.
    child: int
    parent: int


class Cliques:
    """The cliques of an elimination order, none of which may pass `max_cells`.

    >>> cliques = Cliques([0, 1, 2], n_states=[2, 2, 3], max_cells=6)
    >>> cliques.add((0, 1)), cliques.add((0, 2)), cliques.add((1, 2))
    (True, False, True)
    """

    def __init__(self, order: Sequence[int], n_states: Sequence[float], max_cells: float) -> None:
        self._max_cells = float(max_cells)
        self._n_states = np.take(n_states, order).astype(float)
        # A variable with a single state enlarges no clique, so it never has a turn.
        self._turn = np.where(np.greater(n_states, 1), np.argsort(order), _END)
        # All others at least double a clique. A set also needs room for its own variable and end.
        width = int(min(len(order), math.log2(max_cells))) + 2
        self._members = np.full((len(order), width), _END)
        self._members[:, 0] = range(len(order))

    def fit(self, family: Parents, candidates: Ints) -> Bools:
        """Say which candidates could join a family, each on its own."""
        return self._pass_on(family, candidates, keep=False)

    def add(self, family: Parents) -> bool:
        """Add a family if it fits, and say whether it did."""
        last = np.array(family[-1:], dtype=np.intp)
        fits = bool(self.fit(family[:-1], last)[0])
        if fits:
            self._pass_on(family[:-1], last, keep=True)
        return fits

    def _pass_on(self, family: Parents, candidates: Ints, keep: bool) -> Bools:
        turns = np.sort(np.append(self._turn[list(family)], _END))
        fits = np.ones(len(candidates), dtype=bool)
        newcomers = self._turn[candidates]
        _pass_on(self._members, self._n_states, self._max_cells, turns, newcomers, keep, fits)
        return fits


class _Choice(NamedTuple):
    """What eliminating a variable next would do. The least is the best."""

    lost_strength: float
    n_cells: float
    variable: int
    neighbours: list[int]


def cheapest_order(claims: Iterable[Claim], sizes: Sequence[float], max_cells: float) -> list[int]:
    """Return an elimination order that leaves room for the best of some sorted claims.

    A claim links its parent to the family so far, as strongly as it gains. A variable's clique
    keeps its strongest links that fit. The variable that loses least goes first, or else that with
    the smallest clique.
    """
    if max_cells == math.inf:
        return list(range(len(sizes)))
    links: list[dict[int, float]] = [{} for _ in sizes]

    def link(first: int, second: int, strength: float) -> None:
        strength = max(links[first].get(second, 0.0), strength)
        links[first][second] = strength
        links[second][first] = strength

    def choice(variable: int) -> _Choice:
        own = links[variable]
        lost_strength = 0.0
        n_cells = sizes[variable]
        neighbours = []
        for other in sorted(own, key=own.__getitem__, reverse=True):
            if n_cells * sizes[other] <= max_cells:
                n_cells *= sizes[other]
                neighbours.append(other)
            else:
                lost_strength += own[other]
        return _Choice(lost_strength, n_cells, variable, neighbours)

    families = [[child] for child in range(len(sizes))]
    for loss, child, parent in claims:
        for member in families[child]:
            link(member, parent, -loss)
        families[child].append(parent)

    order = []
    choices = {variable: choice(variable) for variable in range(len(sizes))}
    while choices:
        _, _, variable, neighbours = min(choices.values())
        order.append(variable)
        del choices[variable]
        # Elimination joins the neighbours, by a link that is needed only if both of theirs are.
        for first, second in combinations(neighbours, 2):
            link(first, second, min(links[variable][first], links[variable][second]))
        for other in links[variable]:
            del links[other][variable]
            choices[other] = choice(other)
    return order


@deferred_kernel(lambda members, candidates: 2 * len(candidates) * members.shape[1])
def _pass_on(
    members: Ints,
    n_states: Floats,
    max_cells: float,
    family: Ints,
    candidates: Ints,
    keep: bool,
    fits: Bools,
) -> None:
    """Follow the family with each candidate along its chain, and clear `fits` if a clique bursts.

    With `keep`, the cliques in `members` take in what reaches them.
    """
    room = 2 * members.shape[1] + len(family)
    passed = np.empty(room, np.intp)
    clique = np.empty(room, np.intp)
    newcomer = np.empty(2, np.intp)
    newcomer[1] = _END
    for i in range(len(candidates)):
        newcomer[0] = candidates[i]
        _unite(family, newcomer, passed)
        while passed[0] != _END:
            first = passed[0]
            size = _unite(members[first], passed, clique)
            n_cells = 1.0
            for place in range(size):
                n_cells *= n_states[clique[place]]
            if n_cells > max_cells:
                fits[i] = False
                break
            if members[first, size - 1] != _END:  # The clique had all these members already.
                break
            for place in range(size):
                passed[place] = clique[place + 1]
                if keep:
                    members[first, place] = clique[place]


@inner_kernel
def _unite(first: Ints, second: Ints, union: Ints) -> int:
    """Write the union of two sets, and return its size."""
    i = 0
    j = 0
    size = 0
    while True:
        least = min(first[i], second[j])
        union[size] = least
        if least == _END:
            return size
        if first[i] == least:
            i += 1
        if second[j] == least:
            j += 1
        size += 1
