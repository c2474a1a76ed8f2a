"""Giving a parent's new state its own branch, wherever a child's tree tests that parent.

In the leaf of an old state, its rows would pull that state's line towards their own.
"""

from collections.abc import Sequence

import numpy as np

from pgmpy_local.hybrid.updating.sharing import by_column, changed
from pgmpy_local.model.hybrid import Leaves, Split
from pgmpy_local.model.hybrid.leaves import LeafMoments

# Equal coefficients count as shared. So those of a branch are moved by a multiple of this, which
# differs from one branch to the next.
_NUDGE = 1e-12


def with_own_leaves(leaves: Leaves, place: int, code: int, size: float) -> Leaves:
    """Give a state that fails every test a copy, of this size, of each leaf that it reaches."""
    tests = {position for position, split in enumerate(leaves.splits) if split.place == place}
    for position in sorted(tests - _below(leaves.splits, tests), reverse=True):
        splits, sources = _with_branch(leaves.splits, position, code, len(leaves.sizes))
        tested = [~end for end in _below(leaves.splits, {position}) if end < 0]
        leaves = _with_copies(leaves, sources, tested)._replace(splits=splits)
        leaves.sizes[-len(sources) :] = size
        leaves.centres[-len(sources) :, place] = code
    return leaves


def _below(splits: Sequence[Split], positions: set[int]) -> set[int]:
    """Return all splits and leaves that some splits lead to."""
    reached: set[int] = set()
    for position, split in enumerate(splits):
        if position in positions or position in reached:
            reached |= {split.passed, split.failed}
    return reached


def _with_branch(
    splits: Sequence[Split], start: int, code: int, n_leaves: int
) -> tuple[list[Split], list[int]]:
    """Put a test for the state before one split. Also return the leaves that need copies."""
    place = splits[start].place
    copy_of: dict[int, int] = {}
    branch = [splits[start]]

    def copied(position: int) -> int:
        while position >= 0 and splits[position].place == place:
            position = splits[position].failed
        if position < 0:
            return ~copy_of.setdefault(~position, n_leaves + len(copy_of))
        own = len(branch)
        split = splits[position]
        branch.append(split)
        branch[own] = split._replace(passed=copied(split.passed), failed=copied(split.failed))
        return start + own

    def shifted(position: int) -> int:
        return position + len(branch) if position > start else position

    passed = copied(start)
    branch[0] = Split(place, (code,), passed, start + len(branch))
    old = [own._replace(passed=shifted(own.passed), failed=shifted(own.failed)) for own in splits]
    return [*old[:start], *branch, *old[start:]], list(copy_of)


def _with_copies(leaves: Leaves, sources: list[int], tested: list[int]) -> Leaves:
    """Add copies of some leaves, which share only the coefficients that all tested ones share."""
    n_leaves = len(leaves.sizes)
    chosen = [*range(n_leaves), *sources]
    more = leaves._replace(
        intercepts=leaves.intercepts[chosen],
        slopes={place: own[chosen] for place, own in leaves.slopes.items()},
        sizes=leaves.sizes[chosen],
        centres=leaves.centres[chosen],
        moments=leaves.moments and LeafMoments(*(own[chosen] for own in leaves.moments)),
    )
    nudges = {}
    for column, own in enumerate(by_column(more)):
        differs = np.ptp(own[tested], axis=0).any(axis=0)  # By output.
        nudges[column] = _NUDGE * n_leaves * (1 + np.abs(own)) * differs
        nudges[column][:n_leaves] = 0
    return changed(more, nudges)
