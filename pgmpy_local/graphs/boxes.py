"""Boxes of parent configurations, and covering the same configurations with fewer.

A box allows some states of each parent, so it is the condition of one rule. Two boxes that differ
in only one parent join into one, as terms do in the minimisation of logic functions.
"""

from collections.abc import Sequence

Box = tuple[tuple[int, ...], ...]
"""A set of configurations: for each parent, the states that it may have."""

# Slicing takes time for each box and each pair of parents, and no one reads a longer list.
_MAX_SLICED = 100


def with_states(box: Box, axis: int, states: tuple[int, ...]) -> Box:
    """Return `box` with other states for one parent."""
    return (*box[:axis], states, *box[axis + 1 :])


def fewer_boxes(boxes: list[Box], axes: Sequence[int]) -> list[Box]:
    """Cover the same configurations as some disjoint boxes, which differ on `axes`, with fewer.

    Boxes that cannot be joined as they are often can be once they are sliced along one parent.

    >>> zigzag = [((0,), (0,)), ((0, 1), (1,)), ((1,), (2,))]
    >>> fewer_boxes(zigzag, [0, 1])
    [((0,), (0, 1)), ((1,), (1, 2))]
    """
    if len(boxes) == 1:
        return boxes
    boxes, n_before = _join_boxes(boxes, axes), _MAX_SLICED + 1
    while 2 < len(boxes) < n_before:
        n_before = len(boxes)
        for axis in axes:
            slices = _slice(boxes, axis)
            if len(slices) > len(boxes):
                others = [other for other in axes if other != axis]
                joined = _join_boxes(_join_boxes(slices, others), [axis, *others])
                # A different cover of the same size may let the next parent gain.
                boxes = min(joined, boxes, key=len)
    return boxes


def _join_boxes(boxes: list[Box], axes: Sequence[int]) -> list[Box]:
    """Join disjoint boxes that differ on only one of the `axes`, until no two do.

    >>> _join_boxes([((0,), (0,)), ((1,), (1,)), ((2,), (0,))], [0, 1])
    [((0, 2), (0,)), ((1,), (1,))]
    """
    n_before = len(boxes) + 1
    while 1 < len(boxes) < n_before:
        n_before = len(boxes)
        for axis in axes:
            states_by_rest: dict[Box, list[int]] = {}
            for box in boxes:
                states_by_rest.setdefault(with_states(box, axis, ()), []).extend(box[axis])
            if len(states_by_rest) < len(boxes):
                boxes = [
                    with_states(rest, axis, tuple(sorted(states)))
                    for rest, states in states_by_rest.items()
                ]
    return boxes


def _slice(boxes: list[Box], axis: int) -> list[Box]:
    """Cut boxes until, on `axis`, any two have the same states or none in common."""
    holders: dict[int, list[int]] = {}
    for number, box in enumerate(boxes):
        for state in box[axis]:
            holders.setdefault(state, []).append(number)
    groups: dict[tuple[int, ...], list[int]] = {}
    for state in sorted(holders):
        groups.setdefault(tuple(holders[state]), []).append(state)
    return [
        with_states(boxes[number], axis, tuple(states))
        for numbers, states in groups.items()
        for number in numbers
    ]
