"""The compiled moves of the search over orders.

Each node's way of choosing parents is a tree of *steps*. A step is a set of parents, and its
branches add the candidates that would improve on it, the best first. Under any order, a node takes
the first branch whose variable comes before it, until there is none. The trees are filled on
demand: a kernel that meets steps whose branches are unknown returns them, and is called again.
"""

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._typing import Bools, Floats, Ints

# The columns of `steps`: the parent that a step adds, the step above, and the range of its
# branches. Step i is the root of variable i.
PARENT, ABOVE, FIRST, STOP = range(4)
UNKNOWN = -1

# What comes of one variable's passing another.
NOTHING, CHANGES_PARENTS, IS_FORBIDDEN = range(3)

TOLERANCE = 1e-9
"""The relative difference below which two scores count as equal."""


@kernel
def add_branches(
    steps: Ints, scores: Floats, step: int, first: int, candidates: Ints, larger: Floats, most: int
) -> tuple[int, Ints]:
    """Write a step's branches from `first` on, given the `larger` family's score by candidate.

    Returns where they stop, and the `most` best candidates, which begin with those of the branches.
    """
    unit = TOLERANCE * max(1.0, abs(scores[step]))
    stop, ranked = first, np.empty(min(most, len(candidates)), np.intp)
    for i in range(len(ranked)):
        best = 0
        for other in range(len(larger)):  # Of two equal columns, the first always wins.
            best = other if larger[other] > larger[best] + unit else best
        if larger[best] == -np.inf:
            return stop, ranked[:i]
        if larger[best] > scores[step] + unit:
            steps[stop, PARENT], steps[stop, ABOVE] = candidates[best], step
            steps[stop, FIRST], scores[stop] = UNKNOWN, larger[best]
            stop += 1
        ranked[i], larger[best] = candidates[best], -np.inf
    return stop, ranked


@kernel
def choose_all(
    steps: Ints, scores: Floats, order: Ints, chosen: Ints, unsettled: Bools, depth: int
) -> Ints:
    """Bring the `chosen` steps up to date with the order, and unsettle the families that change.

    Returns the unknown steps that are in the way.
    """
    places, unknown, n_unknown = _places(order), np.empty(len(order), np.intp), 0
    for child in range(len(order)):
        step = _choose(steps, places, child, depth)
        if step < 0:
            unknown[n_unknown] = -step
            n_unknown += 1
            continue
        if abs(scores[step] - scores[chosen[child]]) > TOLERANCE * abs(scores[step]):
            for above in step, chosen[child]:
                while above != UNKNOWN:
                    unsettled[steps[above, PARENT]] = True
                    above = steps[above, ABOVE]
        chosen[child] = step
    return unknown[:n_unknown]


@kernel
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

    Returns early, with the unknown steps that are in the way, if there are any.
    """
    places, unknown, total = _places(order), np.empty(2 * len(order) + 1, np.intp), 0.0
    for step in chosen:
        total += scores[step]
    turn, n_skipped = 0, 0
    while n_skipped < len(turns):
        variable = turns[turn]
        turn, n_skipped = (turn + 1) % len(turns), n_skipped + 1
        if not unsettled[variable]:
            continue
        here = places[variable] // 2
        best_place, best_gain, n_unknown = here, 0.0, 0
        for direction in -1, 1:
            others_gain, place = 0.0, here + direction
            while 0 <= place < len(order) and passing[variable, order[place]] != IS_FORBIDDEN:
                other = order[place]
                if passing[variable, other] == CHANGES_PARENTS:
                    places[variable] = 2 * place + direction
                    own = _choose(steps, places, variable, depth)
                    theirs = _choose(steps, places, other, depth)
                    for step in own, theirs:
                        unknown[n_unknown] = -step
                        n_unknown += step < 0
                    others_gain += scores[theirs] - scores[chosen[other]]
                    gain = others_gain + scores[own] - scores[chosen[variable]]
                    if gain > best_gain + TOLERANCE * max(1.0, abs(total)):
                        best_gain, best_place = gain, place
                place += direction
        places[variable] = 2 * here
        if n_unknown:
            return unknown[:n_unknown]
        if best_place != here:
            move(order, here, best_place)
            choose_all(steps, scores, order, chosen, unsettled, depth)
            places, n_skipped = _places(order), 0
        unsettled[variable] = False
    return unknown[:0]


@kernel
def perturb(
    steps: Ints, order: Ints, chosen: Ints, passing: NDArray[np.int8], appeal: Floats, draw: float
) -> Ints:
    """Put the head of a random arc before its tail, with the head's ancestors between them.

    An arc that points the wrong way needs further arcs to make up for it, which close triangles.
    So arcs in triangles are drawn most. An arc's `appeal` fades each time that it is drawn.
    """
    is_arc = np.zeros(passing.shape, np.bool_)
    arcs, chances = [(0, 0)], [0.0]
    for child, step in enumerate(chosen):
        while steps[step, ABOVE] != UNKNOWN:
            is_arc[steps[step, PARENT], child] = True
            arcs.append((steps[step, PARENT], child))
            step = steps[step, ABOVE]
    for tail, head in arcs[1:]:
        n_triangles = 0
        for other in range(len(order)):
            is_near = is_arc[tail, other] | is_arc[other, tail]
            n_triangles += is_near & (is_arc[head, other] | is_arc[other, head])
        may_turn = passing[tail, head] != IS_FORBIDDEN
        chances.append(chances[-1] + may_turn * appeal[tail, head] * (0.3 + n_triangles) ** 2)
    tail, head = arcs[_first_reaching(draw * chances[-1], chances)]
    appeal[tail, head] *= 0.3

    places, perturbed = _places(order) // 2, order.copy()
    n_moved = 0
    for place in range(places[head], places[tail], -1):
        variable, is_moved = order[place], order[place] == head
        for later in perturbed[place + 1 : place + 1 + n_moved]:
            is_moved |= is_arc[variable, later] or passing[variable, later] == IS_FORBIDDEN
        if is_moved:
            n_moved += 1
        else:
            move(perturbed, place, place + n_moved)
    stop = places[tail] + n_moved
    for later in perturbed[places[tail] + 1 : stop + 1]:
        if passing[tail, later] == IS_FORBIDDEN:
            return order
    move(perturbed, places[tail], stop)
    return perturbed


@kernel
def _first_reaching(level: float, values: list[float]) -> int:
    place = 0
    while values[place] < level:
        place += 1
    return place


@kernel
def move(order: Ints, here: int, there: int) -> None:
    """Move the variable in one place to another."""
    direction = 1 if there > here else -1
    for place in range(here, there, direction):
        order[place], order[place + direction] = order[place + direction], order[place]


@kernel
def _places(order: Ints) -> Ints:
    """Return twice each variable's place, which leaves room for one to stand between two."""
    places = np.empty(len(order), np.intp)
    for place in range(len(order)):
        places[order[place]] = 2 * place
    return places


@inner_kernel
def _choose(steps: Ints, places: Ints, child: int, depth: int) -> int:
    """Return the step at which a child stops, or minus the first unknown one on its way."""
    step = child
    for _ in range(depth):
        if steps[step, FIRST] == UNKNOWN:
            return -step
        for branch in range(steps[step, FIRST], steps[step, STOP]):
            if places[steps[branch, PARENT]] < places[child]:
                step = branch
                break
        else:
            break
    return step
