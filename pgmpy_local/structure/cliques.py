"""The cliques of one elimination order, kept up to date as a network grows.

Variable elimination builds one table for each variable that it sums out, over a *clique*: that
variable and its neighbours at the time. A family lies in the clique of its member that goes first.
What is left of a clique when its variable is gone lies, in turn, in the clique of the member that
goes next. So a new parent is passed along that chain, until it changes nothing.
"""

import math
from collections.abc import Sequence

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Bools, Floats, Ints, Parents

_END = np.iinfo(np.intp).max


class Cliques:
    """The cliques of an elimination order, none of which may pass `max_cells`.

    >>> cliques = Cliques([0, 1, 2], n_states=[2, 2, 3], max_cells=6)
    >>> cliques.add((0, 1)), cliques.add((0, 2)), cliques.add((1, 2))
    (True, False, True)
    """

    def __init__(self, order: Sequence[int], n_states: Sequence[float], max_cells: float) -> None:
        # The kernel knows a variable by its turn. One with a single state enlarges no clique.
        self._n_states, self._max_cells = np.take(n_states, order).astype(float), float(max_cells)
        self._turn = np.where(np.greater(n_states, 1), np.argsort(order), _END)
        width = int(min(len(order), math.log2(max_cells))) + 2
        self._members = np.full((len(order), width), _END)  # In ascending order.
        self._members[:, 0] = range(len(order))

    def fit(self, family: Parents, candidates: Ints) -> Bools:
        """Say which candidates could join a family, each on its own."""
        return self._pass_on(family, candidates, keep=False)

    def add(self, family: Parents) -> bool:
        """Add a family if it fits, and say whether it did."""
        last = np.array(family[-1:], dtype=np.intp)
        return bool(self.fit(family[:-1], last)[0] and self._pass_on(family[:-1], last, True)[0])

    def _pass_on(self, family: Parents, candidates: Ints, keep: bool) -> Bools:
        turns = np.sort(np.append(self._turn[list(family)], _END))
        return _pass_on(
            self._members, self._n_states, self._max_cells, turns, self._turn[candidates], keep
        )


@kernel
def _pass_on(
    members: Ints, n_states: Floats, max_cells: float, family: Ints, candidates: Ints, keep: bool
) -> Bools:
    """Follow the family with each candidate along its chain. Sets are sorted, and end in `_END`."""
    fits, room = np.empty(len(candidates), np.bool_), 2 * members.shape[1] + len(family)
    passed, clique, one = np.empty(room, np.intp), np.empty(room, np.intp), np.full(2, _END)
    for i, candidate in enumerate(candidates):
        one[0], fits[i] = candidate, True
        _unite(family, one, passed)
        while passed[0] != _END:
            first = passed[0]
            size, n_cells = _unite(members[first], passed, clique), 1.0
            for place in range(size):
                n_cells *= n_states[clique[place]]
            fits[i] = n_cells <= max_cells
            if not fits[i] or members[first, size - 1] != _END:
                break
            for place in range(size):
                passed[place] = clique[place + 1]
                if keep:
                    members[first, place] = clique[place]
    return fits


@kernel
def _unite(first: Ints, second: Ints, union: Ints) -> int:
    """Write the union of two sets, and return its size."""
    i = j = size = 0
    while min(first[i], second[j]) != _END:
        union[size] = least = min(first[i], second[j])
        i, j, size = i + (first[i] == least), j + (second[j] == least), size + 1
    union[size] = _END
    return size
