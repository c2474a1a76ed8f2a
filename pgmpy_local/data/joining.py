"""Putting the members of cells together as `Sets`. Every row may have a set of its own."""

from itertools import count, pairwise
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.cells import MISSING
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.variable import Codes

_SORTABLE = np.dtype(">u4")  # The bytes of such numbers sort as the numbers do.


class Members(NamedTuple):
    """Some members, as `Sets` describes them."""

    lows: Floats
    highs: Floats
    codes: Ints

    def take(self, chosen: Ints | Bools) -> "Members":
        """Return some of the members."""
        return Members(self.lows[chosen], self.highs[chosen], self.codes[chosen])

    def followed_by(self, others: "Members") -> "Members":
        """Return these members, and then some others."""
        return Members(*(np.append(*pair) for pair in zip(self, others, strict=True)))


def sets_of(members: Members, owners: Ints, positions: Codes) -> Sets:
    """Return the distinct sets of some cells, in an order that does not depend on the rows.

    The `owners` say which cell each member is in, and the `positions` which cell each row has.
    """
    members, owners = _without_overlaps(members, owners)
    distinct, ranks = _ranked(members)
    owners, ranks = np.divmod(np.unique(owners * len(ranks) + ranks), len(ranks))

    # A set's key is the bytes of its members' ranks, which are far quicker to make than a tuple.
    cells, firsts = np.unique(owners, return_index=True)
    spelled = ranks.astype(_SORTABLE).tobytes()
    ends = np.append(firsts, len(ranks)) * _SORTABLE.itemsize
    keys = [spelled[start:stop] for start, stop in pairwise(ends.tolist())]
    number_of = dict(zip(sorted(set(keys)), count()))

    # The position -1 finds an extra last entry, which is that of a gap.
    of_cell = np.full(int(positions.max()) + 2, MISSING)
    of_cell[cells] = [number_of[key] for key in keys]
    sizes = [len(key) // _SORTABLE.itemsize for key in number_of]
    lows, highs, codes = distinct.take(np.frombuffer(b"".join(number_of), _SORTABLE).astype(int))
    return Sets(of_cell[positions], np.arange(len(sizes)).repeat(sizes), codes, lows, highs)


def _without_overlaps(members: Members, owners: Ints) -> tuple[Members, Ints]:
    """Join the ranges of a cell that overlap, so that no number counts twice."""
    is_state = members.codes != MISSING
    order = np.lexsort([members.lows, owners])
    order = order[~is_state[order]]
    ranges = members.take(order)

    # Each cell gets a stretch of ranks of its own, so that one running maximum serves all.
    _, ranks = np.unique(np.append(ranges.lows, ranges.highs), return_inverse=True)
    starts, stops = ranks.reshape(2, -1) + owners[order] * len(ranks)
    firsts = np.flatnonzero(starts > np.append(-1, np.maximum.accumulate(stops)[:-1]))
    joined = ranges.take(firsts)._replace(highs=np.maximum.reduceat(ranges.highs, firsts))
    owners = np.append(owners[order[firsts]], owners[is_state])
    return joined.followed_by(members.take(is_state)), owners


def _ranked(members: Members) -> tuple[Members, Ints]:
    """Return the distinct members in order, labels last, and the place of each among those."""
    is_label = np.isnan(members.lows)
    keys = np.array([members.codes, members.highs, members.lows])
    keys[1:, is_label] = np.inf
    order = np.lexsort(keys)
    keys = keys[:, order]
    is_new = np.append(True, (keys[:, 1:] != keys[:, :-1]).any(axis=0))
    ranks = np.empty(len(order), dtype=np.intp)
    ranks[order] = is_new.cumsum() - 1
    return members.take(order[is_new]), ranks
