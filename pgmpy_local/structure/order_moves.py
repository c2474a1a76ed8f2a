"""The kernels that move variables within an order.

They read the `steps` and `scores` of `GrowShrinkTrees`. A kernel that meets steps whose
branches are unknown returns them, and is called again once they are expanded.

These arrays describe the search:

order
    The variable in each place.
chosen
    The step at which each variable stops under that order.
unsettled
    The variables whose families have changed, so that they may find a better place.
passing
    Of shape (n_variables, n_variables): what comes of one variable's passing another.
"""

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.structure.grow_shrink import (
    ABOVE,
    FIRST_BRANCH,
    PARENT,
    STOP_BRANCH,
    TOLERANCE,
    UNKNOWN,
)

# The values of `passing`.
NOTHING, CHANGES_PARENTS, IS_FORBIDDEN = range(3)


@deferred_kernel(lambda order: len(order) * (3 + len(order) / 5))
def choose_all(
    steps: Ints, scores: Floats, order: Ints, chosen: Ints, unsettled: Bools, depth: int
) -> Ints:
    """Bring `chosen` and `unsettled` up to date with the order. Return the unknown steps met."""
    places = np.empty(len(order), np.intp)
    unknown = np.empty(len(order), np.intp)
    n_unknown = _choose_all(steps, scores, order, chosen, unsettled, depth, places, unknown)
    return unknown[:n_unknown]


@deferred_kernel(lambda order, unsettled: len(order) * (2 + np.sum(unsettled) * len(order) / 4))
def climb(
    steps: Ints,
    scores: Floats,
    order: Ints,
    chosen: Ints,
    unsettled: Bools,
    depth: int,
    passing: NDArray[np.int8],
    turns: Ints,
) -> Ints:
    """Move the unsettled variables to their best places, in `turns`, until none is left.

    It returns early, with the unknown steps that are in the way, if there are any.
    """
    n_variables = len(order)
    places = np.empty(n_variables, np.intp)
    _find_places(order, places)
    unknown = np.empty(2 * n_variables, np.intp)
    total = 0.0
    for step in chosen:
        total += scores[step]
    tolerance = TOLERANCE * max(1.0, abs(total))

    turn = 0
    n_turns_left = n_variables
    while n_turns_left > 0:
        variable = turns[turn]
        turn = (turn + 1) % n_variables
        n_turns_left -= 1
        if not unsettled[variable]:
            continue

        # Slide the variable each way. Passing another changes no family but those of the two.
        here = places[variable] // 2
        best_place = here
        best_gain = 0.0
        n_unknown = 0
        for direction in -1, 1:
            others_gain = 0.0
            place = here + direction
            while 0 <= place < n_variables and passing[variable, order[place]] != IS_FORBIDDEN:
                other = order[place]
                if passing[variable, other] == CHANGES_PARENTS:
                    places[variable] = 2 * place + direction
                    own_step, is_own_known = _choose(steps, places, variable, depth)
                    other_step, is_other_known = _choose(steps, places, other, depth)
                    if not is_own_known:
                        unknown[n_unknown] = own_step
                        n_unknown += 1
                    if not is_other_known:
                        unknown[n_unknown] = other_step
                        n_unknown += 1
                    others_gain += scores[other_step] - scores[chosen[other]]
                    gain = others_gain + scores[own_step] - scores[chosen[variable]]
                    if gain > best_gain + tolerance:
                        best_gain = gain
                        best_place = place
                place += direction
        places[variable] = 2 * here
        if n_unknown > 0:
            return unknown[:n_unknown]

        if best_place != here:
            _move(order, here, best_place)
            _choose_all(steps, scores, order, chosen, unsettled, depth, places, unknown)
            n_turns_left = n_variables
        unsettled[variable] = False
    return unknown[:0]


@deferred_kernel(lambda chosen: len(chosen) * (5 + len(chosen)))
def draw_arc(
    steps: Ints, chosen: Ints, passing: NDArray[np.int8], appeal: Floats, draw: float, is_arc: Bools
) -> tuple[int, int]:
    """Mark the arcs in `is_arc`, and return the tail and head of the one that `draw` picks.

    An arc that points the wrong way needs further arcs to make up for it, which close triangles.
    So arcs in triangles are drawn most. An arc's `appeal` fades each time that it is drawn, to give
    the others a turn. If no arc may be reversed, the tail and the head are the same.
    """
    n_arcs = 0
    for head in range(len(chosen)):
        step = chosen[head]
        while steps[step, ABOVE] != UNKNOWN:
            is_arc[steps[step, PARENT], head] = True
            n_arcs += 1
            step = steps[step, ABOVE]

    tails = np.empty(n_arcs, np.intp)
    heads = np.empty(n_arcs, np.intp)
    cumulative_weights = np.empty(n_arcs)
    total_weight = 0.0
    arc = 0
    for head in range(len(chosen)):
        step = chosen[head]
        while steps[step, ABOVE] != UNKNOWN:
            tail = steps[step, PARENT]
            if passing[tail, head] != IS_FORBIDDEN:
                suspicion = 0.3 + _count_triangles(is_arc, tail, head)
                total_weight += appeal[tail, head] * suspicion * suspicion
            tails[arc] = tail
            heads[arc] = head
            cumulative_weights[arc] = total_weight
            arc += 1
            step = steps[step, ABOVE]

    for arc in range(n_arcs):
        if cumulative_weights[arc] > draw * total_weight:
            appeal[tails[arc], heads[arc]] *= 0.3
            return int(tails[arc]), int(heads[arc])
    return 0, 0


@deferred_kernel(lambda order: 2 * len(order))
def reverse_arc(
    order: Ints, tail: int, head: int, is_arc: Bools, passing: NDArray[np.int8]
) -> bool:
    """Put an arc's head before its tail, and say whether the constraints allow that.

    The head's ancestors between the two move along with it, so no other arc of theirs is reversed.
    """
    tail_place = head_place = 0
    for place in range(len(order)):
        if order[place] == tail:
            tail_place = place
        elif order[place] == head:
            head_place = place

    # They form a block, which begins as the head and passes every other variable toward the tail.
    block_size = 1
    for place in range(head_place - 1, tail_place, -1):
        variable = order[place]
        joins = False
        for member in order[place + 1 : place + 1 + block_size]:
            if is_arc[variable, member] or passing[variable, member] == IS_FORBIDDEN:
                joins = True
        if joins:
            block_size += 1
        else:
            _move(order, place, place + block_size)

    for member in order[tail_place + 1 : tail_place + 1 + block_size]:
        if passing[tail, member] == IS_FORBIDDEN:
            return False
    _move(order, tail_place, tail_place + block_size)
    return True


@inner_kernel
def _choose_all(
    steps: Ints,
    scores: Floats,
    order: Ints,
    chosen: Ints,
    unsettled: Bools,
    depth: int,
    places: Ints,
    unknown: Ints,
) -> int:
    """Do what `choose_all` says, and fill `places` too. Return the number of `unknown` steps."""
    _find_places(order, places)
    n_unknown = 0
    for child in range(len(order)):
        step, is_known = _choose(steps, places, child, depth)
        if not is_known:
            unknown[n_unknown] = step
            n_unknown += 1
            continue
        if abs(scores[step] - scores[chosen[child]]) > TOLERANCE * abs(scores[step]):
            # The way up from a step passes its parents, and ends at the child.
            for above in step, chosen[child]:
                while above != UNKNOWN:
                    unsettled[steps[above, PARENT]] = True
                    above = steps[above, ABOVE]
        chosen[child] = step
    return n_unknown


@inner_kernel
def _choose(steps: Ints, places: Ints, child: int, depth: int) -> tuple[int, bool]:
    """Return the step at which a child stops, and False if it stops for lack of known branches."""
    step = child
    for _ in range(depth):
        if steps[step, FIRST_BRANCH] == UNKNOWN:
            return step, False
        for branch in range(steps[step, FIRST_BRANCH], steps[step, STOP_BRANCH]):
            if places[steps[branch, PARENT]] < places[child]:
                step = branch
                break
        else:
            break
    return step, True


@inner_kernel
def _find_places(order: Ints, places: Ints) -> None:
    """Note twice each variable's place, which leaves room for one to stand between two."""
    for place in range(len(order)):
        places[order[place]] = 2 * place


@inner_kernel
def _move(order: Ints, here: int, there: int) -> None:
    """Move the variable in one place to another."""
    variable = order[here]
    direction = 1 if there > here else -1
    for place in range(here, there, direction):
        order[place] = order[place + direction]
    order[there] = variable


@inner_kernel
def _count_triangles(is_arc: Bools, tail: int, head: int) -> int:
    """Count the variables that are adjacent to both ends of an arc."""
    n_triangles = 0
    for other in range(len(is_arc)):
        is_near_tail = is_arc[tail, other] or is_arc[other, tail]
        if is_near_tail and (is_arc[head, other] or is_arc[other, head]):
            n_triangles += 1
    return n_triangles
