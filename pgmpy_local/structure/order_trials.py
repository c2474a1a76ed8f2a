"""One round of the search over orders: a series of *trials*, each of which ends in a climb.

The first trial climbs from the given order, and the last from the best one. Those between them
perturb the current order first. `orders` explains the method, and `order_moves` the arrays.
"""

from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import steering, steering_kernel
from pgmpy_local._kernel.arithmetic import sum_of
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.structure.grow_shrink import TOLERANCE
from pgmpy_local.structure.order_moves import choose_all, climb, draw_arc, reverse_arc

# At first, an order that is worse by about so many nats is still kept. That is the cost of an arc
# or so, and on few rows the way to a better order often leads through one.
_FIRST_TEMPERATURE = 5.0

# The orders that a round holds. The rival is the one that is climbing.
RIVAL, _CURRENT, _BEST = range(3)


class Round(NamedTuple):
    """A round while it runs, with all its random numbers.

    Attributes
    ----------
    orders, chosen, scores
        For each of the three orders: its variables, their steps, and the sum of their scores.
    depth
        The most optional parents of a node.
    arc_draws, turns, slacks
        For each trial: what picks the arc to reverse, the order in which the variables climb, and
        by how much the result may be worse than the current order.
    """

    orders: Ints
    chosen: Ints
    scores: Floats
    unsettled: Bools
    depth: int
    arc_draws: Floats
    turns: Ints
    slacks: Floats

    @classmethod
    def of(cls, order: Ints, depth: int, n_perturbations: int, rng: np.random.Generator) -> Self:
        """Return a round that is about to climb from an order."""
        roots = np.arange(len(order))
        arc_draws, slacks = np.zeros((2, n_perturbations + 2))
        turns = np.tile(roots, (n_perturbations + 2, 1))
        rng.shuffle(turns[0])
        for trial in range(1, n_perturbations + 1):
            arc_draws[trial] = rng.random()
            rng.shuffle(turns[trial])
            slacks[trial] = rng.exponential()
        rng.shuffle(turns[-1])
        slacks[1:-1] *= np.linspace(_FIRST_TEMPERATURE, 0, n_perturbations)

        orders, chosen = np.array([[order] * 3, [roots] * 3])
        unsettled = np.ones(len(order), dtype=bool)
        return cls(orders, chosen, np.zeros(3), unsettled, depth, arc_draws, turns, slacks)


@steering_kernel(lambda: 15)
def run_trials(
    steps: Ints, scores: Floats, passing: NDArray[np.int8], appeal: Floats, this: Round, stage: int
) -> tuple[Ints, int]:
    """Go on with a round until it ends, or meets unknown steps. Return those, and the stage.

    Each trial has two stages: the nodes choose their parents, and then the variables climb.
    """
    order = this.orders[RIVAL]
    chosen = this.chosen[RIVAL]
    unsettled = this.unsettled
    last = len(this.turns) - 1
    while True:
        trial, is_climbing = divmod(stage, 2)
        if is_climbing:
            turns = this.turns[trial]
            unknown = climb(steps, scores, order, chosen, unsettled, this.depth, passing, turns)
        else:
            unknown = choose_all(steps, scores, order, chosen, unsettled, this.depth)
        if len(unknown) > 0:
            return unknown, stage
        stage += 1
        if not is_climbing:
            continue

        _judge(scores, this, trial)
        if trial == last:
            return unknown, stage
        if trial + 1 == last:
            _copy(this, _BEST, RIVAL)
            unsettled.fill(True)
            continue
        _copy(this, _CURRENT, RIVAL)
        is_arc = np.zeros(passing.shape, np.bool_)
        tail, head = draw_arc(steps, chosen, passing, appeal, this.arc_draws[trial + 1], is_arc)
        if tail != head and not reverse_arc(order, tail, head, is_arc, passing):
            _copy(this, _CURRENT, RIVAL)


@steering
def _judge(scores: Floats, this: Round, trial: int) -> None:
    """Score the rival that a trial has ended with, and keep it if it is good enough."""
    rival = this.scores[RIVAL] = sum_of(scores[this.chosen[RIVAL]])
    current = this.scores[_CURRENT]
    best = this.scores[_BEST]
    if trial == 0 or rival > current - this.slacks[trial] - TOLERANCE * abs(current):
        _copy(this, RIVAL, _CURRENT)
    if trial == 0 or rival > best + TOLERANCE * abs(best):
        _copy(this, RIVAL, _BEST)


@steering
def _copy(this: Round, source: int, target: int) -> None:
    this.orders[target] = this.orders[source]
    this.chosen[target] = this.chosen[source]
    this.scores[target] = this.scores[source]
