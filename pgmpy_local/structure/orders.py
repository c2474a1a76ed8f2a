"""Searching for an order of the variables, by Andrews et al.'s best order score search (BOSS).

An order's score is the sum of its nodes' scores, where each node chooses parents among its
predecessors by growing and then shrinking. One variable at a time moves to its best place, until
none can improve. A *kick* then sends a random variable to the front or the back, the variables
around it climb again, and the result is kept unless it is worse.

Sets of variables are the bits of Python integers.
"""

import copy
import math
from collections.abc import Callable, Iterator
from typing import NamedTuple, Self

import networkx as nx
import numpy as np

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.structure.constraints import Constraints
from pgmpy_local.structure.greedy import FamilyScorer

# Beside this many parents, a candidate that is neither a gain nor among the best is given up.
_BEAM_DEPTH, _BEAM = 2, 20


class _Choice(NamedTuple):
    """A node's parents, their score, and the variables whose coming or going could change them."""

    score: float
    parents: int
    depends_on: int


class _Step(NamedTuple):
    """A set of parents that growing has reached, and the candidates that would improve on it."""

    members: Parents
    candidates: Ints
    ranking: list[int]  # Bits, the best first.
    scores: list[float]


class _Chooser:
    """Chooses one node's parents among any predecessors, and scores no family twice."""

    def __init__(self, scorer: FamilyScorer, child: int, constraints: Constraints) -> None:
        self._scorer, self._child = scorer, child
        required = constraints.required[child]
        self._root = required, constraints.candidates(child)
        self._required = sum(1 << parent for parent in required)
        self._scores = {self._required: scorer.score(child, required)}
        self._steps: dict[int, _Step] = {}
        self._shrunk: dict[int, int] = {}
        self._max_indegree = math.inf

    def limit(self, max_indegree: float) -> None:
        """Set the most parents. This comes before any choice."""
        lower, self._max_indegree = min(self._max_indegree, max_indegree), max_indegree
        self._steps = {key: step for key, step in self._steps.items() if len(step.members) < lower}
        self._first = self._steps.get(self._required) or self._expand(self._required, *self._root)

    def choose(self, predecessors: int) -> _Choice:
        step, parents, depends_on = self._first, self._required, 0
        while True:
            for candidate in step.ranking:
                depends_on |= candidate
                if candidate & predecessors:
                    parents |= candidate
                    step = self._steps.get(parents) or self._take(step, candidate, parents)
                    break
            else:
                kept = self._shrunk.get(parents) or self._shrink(parents, step.members)
                return _Choice(self._scores[kept], kept, depends_on)

    def _take(self, step: _Step, candidate: int, parents: int) -> _Step:
        self._scores.setdefault(parents, step.scores[step.ranking.index(candidate)])
        parent, others = candidate.bit_length() - 1, step.candidates
        return self._expand(parents, (*step.members, parent), others[others != parent])

    def _expand(self, parents: int, members: Parents, candidates: Ints) -> _Step:
        score, ranked = self._scores[parents], []
        if len(members) < self._max_indegree and len(candidates) and score > -math.inf:
            scores = self._scorer.score_additions(self._child, members, candidates)
            # Gains are rounded, so that of two equal columns the first always wins.
            unit = _tolerance(score)
            ranked = sorted(
                [
                    ((score - larger) // unit, 1 << candidate, larger)
                    for candidate, larger in zip(candidates.tolist(), scores.tolist(), strict=True)
                    if larger > score + unit
                ]
            )
            if len(members) >= _BEAM_DEPTH and len(candidates) > (kept := max(_BEAM, len(ranked))):
                candidates = candidates[np.sort((-scores).argsort(kind="stable")[:kept])]
        step = _Step(members, candidates, [r[1] for r in ranked], [r[2] for r in ranked])
        self._steps[parents] = step
        return step

    def _shrink(self, parents: int, members: Parents) -> int:
        """Remove the least useful parent, for as long as that improves the score."""
        kept = parents
        while True:
            best, to_beat = kept, self._scores[kept] + _tolerance(self._scores[kept])
            for parent in members:
                if (fewer := kept ^ 1 << parent) & self._required != self._required:
                    continue
                if (score := self._scores.get(fewer)) is None:
                    others = tuple([other for other in members if other != parent])
                    score = self._scores[fewer] = self._scorer.score(self._child, others)
                if score > to_beat:
                    best, to_beat = fewer, score + _tolerance(score)
            if best == kept:
                self._shrunk[parents] = kept
                return kept
            kept, members = best, _members(best)


class _Ordering:
    """An order, with each node's predecessors and its choice among them."""

    def __init__(self, order: list[int], choosers: list[_Chooser], fixed: list[set[int]]) -> None:
        self.order, self._choosers, self._fixed = order.copy(), choosers, fixed
        self._predecessors, before = [0] * len(order), 0
        for variable in order:
            self._predecessors[variable], before = before, before | 1 << variable
        self.choices = [c.choose(p) for c, p in zip(choosers, self._predecessors, strict=True)]

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin.order, twin.choices = self.order.copy(), self.choices.copy()
        twin._predecessors = self._predecessors.copy()
        return twin

    @property
    def score(self) -> float:
        return math.fsum(choice.score for choice in self.choices)

    def climb(self, unsettled: int, rng: np.random.Generator, is_late: Callable[[], bool]) -> None:
        """Move these variables to their best places, and then any whose family that changed."""
        tolerance = _tolerance(self.score)
        while unsettled:
            for variable in rng.permutation(_members(unsettled)).tolist():
                if is_late():
                    return
                best_gain, best_place = 0.0, None
                for place, gain in self._gains(variable):
                    if gain > best_gain + tolerance:
                        best_gain, best_place = gain, place
                if best_place is not None:
                    unsettled |= self._move(variable, best_place)
                unsettled &= ~(1 << variable)

    def kick(self, rng: np.random.Generator) -> int:
        """Move one end of a random arc as far left or right as it may go; return as `_move`."""
        ends = [
            v
            for child, c in enumerate(self.choices)
            for p in _members(c.parents)
            for v in (p, child)
        ]
        if not ends:
            return 0
        variable = ends[rng.integers(len(ends))]
        places = self._reach(variable)[rng.integers(2)]
        return self._move(variable, places[-1]) if places else 0

    def _reach(self, variable: int) -> tuple[range, range]:
        """Return the places that a variable may take to its left and right, nearest first."""
        order, here = self.order, self.order.index(variable)
        barriers = [order.index(other) for other in self._fixed[variable]]
        left = max((place for place in barriers if place < here), default=-1)
        right = min((place for place in barriers if place > here), default=len(order))
        return range(here - 1, left, -1), range(here + 1, right)

    def _gains(self, variable: int) -> Iterator[tuple[int, float]]:
        """Yield each place where the score changes on the variable's way, with the total gain."""
        bit, choose = 1 << variable, self._choosers[variable].choose
        for places in self._reach(variable):
            own, before, gain = self.choices[variable], self._predecessors[variable], 0.0
            for place in places:
                other = self.order[place]
                before ^= 1 << other
                theirs, last = self.choices[other], gain
                if theirs.depends_on & bit:
                    changed = self._choosers[other].choose(self._predecessors[other] ^ bit)
                    gain += changed.score - theirs.score
                if own.depends_on >> other & 1:
                    previous, own = own, choose(before)
                    gain += own.score - previous.score
                if gain != last:
                    yield place, gain

    def _move(self, variable: int, place: int) -> int:
        """Move a variable, and return the ends of the arcs that this changed."""
        here, changed = self.order.index(variable), 0
        passed = self.order[place:here] or self.order[here + 1 : place + 1]
        for other in passed:
            self._predecessors[variable] ^= 1 << other
            self._predecessors[other] ^= 1 << variable
        for node in variable, *(v for v in passed if self.choices[v].depends_on >> variable & 1):
            old = self.choices[node]
            self.choices[node] = new = self._choosers[node].choose(self._predecessors[node])
            if new.parents != old.parents:
                changed |= 1 << node | new.parents | old.parents
        self.order.insert(place, self.order.pop(here))
        return changed


class Found(NamedTuple):
    """An order, each variable's parents under it, and their total score."""

    order: list[int]
    parents: list[Parents]
    score: float


class OrderSearch:
    """Searches orders, and keeps what it has scored from one run to the next.

    The scores of families must add up, and must not depend on the order of the parents.
    """

    def __init__(self, scorer: FamilyScorer, constraints: Constraints) -> None:
        variables, self._precedence = range(len(constraints.required)), constraints.precedence()
        self._fixed = [set(nx.all_neighbors(self._precedence, v)) for v in variables]
        self._choosers = [_Chooser(scorer, child, constraints) for child in variables]

    def run(
        self,
        *,
        max_indegree: int | None,
        n_kicks: int,
        rng: np.random.Generator,
        start: list[int] | None = None,
        is_late: Callable[[], bool] = lambda: False,
    ) -> Found:
        """Return the best order found before it `is_late`, from `start` or the variables' own."""
        for chooser in self._choosers:
            chooser.limit(math.inf if max_indegree is None else max_indegree)
        rank = None if start is None else np.argsort(start).item
        order = list(nx.lexicographical_topological_sort(self._precedence, key=rank))
        best, everything = _Ordering(order, self._choosers, self._fixed), (1 << len(order)) - 1
        best.climb(everything, rng, is_late)
        for _ in range(n_kicks):
            if is_late():
                break
            rival = best.copy()
            rival.climb(rival.kick(rng), rng, is_late)
            if rival.score > best.score - _tolerance(best.score):  # Ties wander along the plateau.
                best = rival
        best.climb(everything, rng, is_late)
        return Found(best.order, [_members(choice.parents) for choice in best.choices], best.score)


def _tolerance(score: float) -> float:
    return 1e-9 * max(1.0, abs(score))


def _members(variables: int) -> Parents:
    members = []
    while variables:
        members.append((variables & -variables).bit_length() - 1)
        variables &= variables - 1
    return tuple(members)
