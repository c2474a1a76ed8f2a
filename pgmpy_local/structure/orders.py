"""Searching for an order of the variables, by the best order score search (BOSS).

An order's score is the sum of its nodes' scores, where each node chooses parents among its
predecessors by growing and then shrinking. One variable at a time moves to its best place, until
none can improve. A *perturbation* then reverses a random arc, and the variables around it climb
again. As in simulated annealing, a result that is a little worse may be kept, but less so toward
the end. A first round allows each node two parents, which is quick and finds the rough order.

See Andrews et al., "Fast scalable and accurate discovery of DAGs using the best order score search
and grow-shrink trees" (2023).

Each node's way of choosing parents is a tree of *steps*. A step is a set of parents, and its
branches add the candidates that would improve on it, the best first. Under any order, a node takes
the first branch whose variable comes before it, until there is none. The trees are filled on
demand: a kernel that meets steps whose branches are unknown returns them, and is called again.
"""

import math
from typing import NamedTuple

import networkx as nx
import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._threads import has_passed
from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import Schema
from pgmpy_local.local.arithmetic import first_reaching
from pgmpy_local.local.scoring import FamilyScorer, without
from pgmpy_local.structure.constraints import Constraints

_MAX_CANDIDATES = 100  # Of each node: those that do best as its only parent.
_BEAM_CELLS, _LEAST_BEAM = 2_000, 8
_ROUGH_PARENTS = 2
_FIRST_TEMPERATURE = 5.0  # In nats.

# The columns of `steps`: the parent that a step adds, the step above, and the range of its
# branches. Step i is the root of variable i.
PARENT, ABOVE, FIRST, STOP = range(4)
UNKNOWN = -1

# What comes of one variable's passing another.
NOTHING, CHANGES_PARENTS, IS_FORBIDDEN = range(3)

TOLERANCE = 1e-9
"""The relative difference below which two scores count as equal."""


class Found(NamedTuple):
    """An order, each variable's parents under it, and their total score."""

    order: list[int]
    parents: list[Parents]
    score: float


class _Step(NamedTuple):
    """The parents that growing has added, its ranked candidates, and what shrinking leaves."""

    child: int
    added: Parents
    ranked: Ints
    kept: Parents


class _Ordering(NamedTuple):
    """An order, the step that each variable reaches under it, and the sum of their scores."""

    order: Ints
    chosen: Ints
    score: float


class OrderSearch:
    """One search. The scores of families must add up, whatever the order of their parents.

    Parameters
    ----------
    schema
        If families are counted, their schema. Only the best few candidates are then tried beside a
        large family, since counting is what takes the time.
    deadline
        When to finish with the best order so far.
    """

    def __init__(
        self,
        scorer: FamilyScorer,
        constraints: Constraints,
        rng: np.random.Generator,
        *,
        max_parents: float = math.inf,
        schema: Schema | None = None,
        deadline: float = math.inf,
    ) -> None:
        self._scorer, self._schema, self._rng, self._deadline = scorer, schema, rng, deadline
        self._required, self._precedence = constraints.required, constraints.precedence()
        self._max_indegree = min(constraints.max_indegree, max_parents)
        n_variables = self._n_steps = len(self._required)
        self._steps = np.full((n_variables, 4), UNKNOWN)
        self._steps[:, PARENT] = range(n_variables)
        self._scores = np.array([scorer.score(*family) for family in enumerate(self._required)])
        self._filled: dict[int, _Step] = {}
        self._family_scores: dict[tuple[int, frozenset[int]], float] = {}

        self._appeal = np.ones((n_variables, n_variables))
        self._passing = np.full((n_variables, n_variables), NOTHING, dtype=np.int8)
        for child in range(n_variables):
            self._expand(child, child, (), constraints.candidates(child))
            ranked = self._filled[child].ranked
            self._passing[child, ranked] = self._passing[ranked, child] = CHANGES_PARENTS
        for a, b in self._precedence.edges:
            self._passing[a, b] = self._passing[b, a] = IS_FORBIDDEN

    def run(
        self, n_perturbations: int, start: list[int] | None = None, rough: bool = True
    ) -> Found:
        """Return the best order in reach of `start`, which by default has the hubs first."""
        rank = (np.argsort(start) if start else -self._importances()).item
        order = np.array(list(nx.lexicographical_topological_sort(self._precedence, key=rank)))
        if rough:
            order = self._anneal(order, _ROUGH_PARENTS, 2 * n_perturbations).order
        depth = _ROUGH_PARENTS if has_passed(self._deadline) else len(order)
        best = self._anneal(order, depth, n_perturbations)
        parents = list(map(self._parents, best.chosen.tolist()))
        return Found(best.order.tolist(), parents, best.score)

    def _importances(self) -> Floats:
        """Return what each variable would gain all the others, as their only optional parent."""
        importances = np.zeros(len(self._required))
        for child in range(len(importances)):
            branches = slice(*self._steps[child, FIRST:])
            gains = self._scores[branches] - self._scores[child]
            importances[self._steps[branches, PARENT]] += gains
        return importances.round(6)

    def _anneal(self, order: Ints, depth: int, n_perturbations: int) -> _Ordering:
        """Return the best order in reach, where each node adds at most `depth` parents."""
        best = current = self._climb(order, np.arange(len(order)), depth, everywhere=True)
        for temperature in np.linspace(_FIRST_TEMPERATURE, 0, n_perturbations).tolist():
            if has_passed(self._deadline):
                break
            rival = self._climb(self._perturbed(current), current.chosen, depth, everywhere=False)
            slack = temperature * self._rng.exponential() + TOLERANCE * abs(current.score)
            current = rival if rival.score > current.score - slack else current
            best = current if current.score > best.score + TOLERANCE * abs(best.score) else best
        return self._climb(best.order, best.chosen, depth, everywhere=True)

    def _climb(self, order: Ints, chosen: Ints, depth: int, *, everywhere: bool) -> _Ordering:
        """Climb from an order: everywhere, or where its families are not the `chosen` ones."""
        order, chosen, turns = order.copy(), chosen.copy(), self._rng.permutation(len(order))
        state: tuple[Ints, Ints, Bools, int] = order, chosen, np.full(len(order), everywhere), depth
        while self._fill(_choose_all(self._steps, self._scores, *state)):
            pass
        while not has_passed(self._deadline) and self._fill(
            _climb(self._steps, self._scores, *state, self._passing, turns)
        ):
            pass
        return _Ordering(order, chosen, self._scores[chosen].sum())

    def _perturbed(self, current: _Ordering) -> Ints:
        order, chosen, _ = current
        draw = self._rng.random()
        return _perturb(self._steps, order, chosen, self._passing, self._appeal, draw)

    def _parents(self, step: int) -> Parents:
        """Return all the parents of the child that stops at a step."""
        *added, child = self._family(step)
        kept = self._filled[step].kept if step in self._filled else added
        return tuple(sorted([*self._required[child], *kept]))

    def _family(self, step: int) -> Parents:
        """Return the parents that were added on the way to a step, and last the child."""
        above = self._steps.item(step, ABOVE)
        return (self._steps.item(step, PARENT), *(() if above == UNKNOWN else self._family(above)))

    def _fill(self, unknown: Ints) -> bool:
        """Find the branches and the scores of these steps, and say whether there were any."""
        for step in dict.fromkeys(unknown.tolist()):
            above = self._steps.item(step, ABOVE)
            child, added, ranked, _ = self._filled[above]
            # Had a better candidate come before the child, this branch would not have been taken.
            rank = step - self._steps.item(above, FIRST)
            added = (*added, ranked.item(rank))
            beam = self._beam((child, *self._required[child], *added))
            self._expand(step, child, added, ranked[rank + 1 : rank + 1 + beam])
        return len(unknown) > 0

    def _beam(self, family: Parents) -> int:
        """Return how many candidates to score beside a family."""
        if self._schema is None:
            return _MAX_CANDIDATES
        return max(_LEAST_BEAM, _BEAM_CELLS // self._schema.n_configurations(family))

    def _expand(self, step: int, child: int, added: Parents, candidates: Ints) -> None:
        first, parents = self._n_steps, self._required[child] + added
        if len(parents) < self._max_indegree and len(candidates) and self._scores[step] > -np.inf:
            while first + len(candidates) > len(self._scores):
                self._steps = np.concatenate([self._steps, self._steps])
                self._scores = np.concatenate([self._scores, self._scores])
            larger = self._scorer.score_additions(child, parents, candidates)
            self._n_steps, candidates = _add_branches(
                self._steps, self._scores, step, first, candidates, larger, _MAX_CANDIDATES
            )
        self._steps[step, FIRST], self._steps[step, STOP] = first, self._n_steps
        self._scores[step], kept = self._shrink(child, added, self._scores.item(step))
        self._filled[step] = _Step(child, added, candidates, kept)

    def _shrink(self, child: int, added: Parents, score: float) -> tuple[float, Parents]:
        """Remove the least useful parent, for as long as that improves the score."""
        self._family_scores[child, frozenset(added)] = score
        doubtful = added[:-2]  # Growing has already done better than without either of the last.
        while doubtful:
            fewer = (without(added, parent) for parent in doubtful)
            its_score, best = max((self._score(child, some), some) for some in fewer)
            if its_score <= score + TOLERANCE * abs(score):
                break
            score, added, doubtful = its_score, best, best
        return score, added

    def _score(self, child: int, added: Parents) -> float:
        if (key := (child, frozenset(added))) not in self._family_scores:
            self._family_scores[key] = self._scorer.score(child, self._required[child] + added)
        return self._family_scores[key]


@kernel
def _add_branches(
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
def _choose_all(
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
def _climb(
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
            _move(order, here, best_place)
            _choose_all(steps, scores, order, chosen, unsettled, depth)
            places, n_skipped = _places(order), 0
        unsettled[variable] = False
    return unknown[:0]


@kernel
def _perturb(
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
    tail, head = arcs[first_reaching(draw * chances[-1], chances, 0)]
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
            _move(perturbed, place, place + n_moved)
    stop = places[tail] + n_moved
    for later in perturbed[places[tail] + 1 : stop + 1]:
        if passing[tail, later] == IS_FORBIDDEN:
            return order
    _move(perturbed, places[tail], stop)
    return perturbed


@kernel
def _move(order: Ints, here: int, there: int) -> None:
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
