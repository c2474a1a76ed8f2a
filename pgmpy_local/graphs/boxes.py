"""Boxes of parent configurations, and covering the same configurations with fewer.

A box allows some states of each parent, so it is the condition of one rule. Two boxes that differ
in only one parent join into one, as terms do in the minimisation of logic functions.
"""

from collections.abc import Sequence

States = tuple[int, ...]
"""Some of one parent's states, by their codes and in order."""

Box = tuple[States, ...]
"""A set of configurations: for each parent, the states that it may have."""

MAX_READABLE = 100
"""The most rules or leaves that anyone reads at once. No more are printed, drawn or polished."""


def whole_box(shape: Sequence[int]) -> Box:
    """Return the box of all configurations."""
    return tuple(tuple(range(n_states)) for n_states in shape)


def with_states(box: Box, parent: int, states: States) -> Box:
    """Return `box` with other states for one parent."""
    return (*box[:parent], states, *box[parent + 1 :])


def fewer_boxes(boxes: list[Box], parents: Sequence[int]) -> list[Box]:
    """Cover the same configurations as some disjoint boxes, which differ in `parents`, with fewer.

    Boxes that cannot be joined as they are often can be once they are sliced along one parent.
    Without that, one tree in forty has more rules after its leaves are merged than before.

    >>> zigzag = [((0,), (0,)), ((0, 1), (1,)), ((1,), (2,))]
    >>> fewer_boxes(zigzag, [0, 1])
    [((0,), (0, 1)), ((1,), (1, 2))]
    """
    boxes = _join(boxes, parents)
    # Slicing takes time for each box and each pair of parents, and cannot make one box of two.
    while 2 < len(boxes) <= MAX_READABLE:
        n_before = len(boxes)
        for parent in parents:
            boxes = _slice_and_join(boxes, parent, parents)
        if len(boxes) == n_before:
            break
    return boxes


def _join(boxes: list[Box], parents: Sequence[int]) -> list[Box]:
    """Join disjoint boxes that differ in only one of the `parents`, until no two do.

    >>> _join([((0,), (0,)), ((1,), (1,)), ((2,), (0,))], [0, 1])
    [((0, 2), (0,)), ((1,), (1,))]
    """
    while len(boxes) > 1:
        n_before = len(boxes)
        for parent in parents:
            boxes = _join_along(boxes, parent)
        if len(boxes) == n_before:
            break
    return boxes


def _join_along(boxes: list[Box], parent: int) -> list[Box]:
    """Join the boxes that differ in one parent alone."""
    states_by_rest: dict[Box, list[int]] = {}
    for box in boxes:
        rest = with_states(box, parent, ())
        states_by_rest.setdefault(rest, []).extend(box[parent])
    if len(states_by_rest) == len(boxes):
        return boxes
    return [
        with_states(rest, parent, tuple(sorted(states))) for rest, states in states_by_rest.items()
    ]


def _slice_and_join(boxes: list[Box], parent: int, parents: Sequence[int]) -> list[Box]:
    """Slice boxes along one parent, and join them along the others first, unless that adds some."""
    slices = _slice(boxes, parent)
    if len(slices) == len(boxes):
        return boxes
    others = [other for other in parents if other != parent]
    joined = _join(_join(slices, others), [parent, *others])
    # A different cover of the same size is taken too, since it may let the next parent gain.
    return joined if len(joined) <= len(boxes) else boxes


def _slice(boxes: list[Box], parent: int) -> list[Box]:
    """Cut boxes until any two have the same states of `parent`, or none in common."""
    boxes_by_state: dict[int, list[int]] = {}
    for number, box in enumerate(boxes):
        for state in box[parent]:
            boxes_by_state.setdefault(state, []).append(number)

    # States that lie in the same boxes stay together.
    states_by_boxes: dict[tuple[int, ...], list[int]] = {}
    for state, numbers in sorted(boxes_by_state.items()):
        states_by_boxes.setdefault(tuple(numbers), []).append(state)
    return [
        with_states(boxes[number], parent, tuple(states))
        for numbers, states in states_by_boxes.items()
        for number in numbers
    ]
