"""Searching for an order of the variables, by the best order score search (BOSS).

An order's score is the sum of its nodes' scores, where each node chooses parents among its
predecessors, as `grow_shrink` explains. A *climb* moves one variable at a time to its best place,
until none can improve. A *perturbation* then reverses a random arc, and the variables around it
climb again. As in simulated annealing, a result that is a little worse may be kept, but less so
toward the end. The best order that was seen wins.

See Andrews et al., "Fast scalable and accurate discovery of DAGs using the best order score search
and grow-shrink trees" (2023).
"""

import math
from typing import NamedTuple

import networkx as nx
import numpy as np

from pgmpy_local._threads import has_passed
from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data import Schema
from pgmpy_local.local.scoring import FamilyScorer
from pgmpy_local.structure import order_moves as moves
from pgmpy_local.structure.constraints import Constraints
from pgmpy_local.structure.grow_shrink import GrowShrinkTrees
from pgmpy_local.structure.order_trials import RIVAL, Round, run_trials
from pgmpy_local.structure.start import arcs_of, better_family, order_along, turned_toward

# A first round allows each node so many parents. That is quick, and finds the rough order. Without
# it, further parents make up for a poor start, and large networks end in a worse order.
_ROUGH_PARENTS = 2


class Found(NamedTuple):
    """An order, each variable's parents under it, and their total score."""

    order: list[int]
    parents: list[Parents]
    score: float


class _Ordering(NamedTuple):
    """An order, the step at which each variable stops under it, and the sum of their scores."""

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
    n_jobs
        The threads that count families.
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
        n_jobs: int | None = 1,
    ) -> None:
        self._scorer = scorer
        self._constraints = constraints
        self._suggested = constraints.start_arcs()
        self._max_parents = min(max_parents, constraints.max_indegree)
        self._rng = rng
        self._deadline = deadline
        self._precedence = constraints.precedence()
        self._trees = GrowShrinkTrees(scorer, constraints, self._max_parents, schema, n_jobs)

        n_variables = len(constraints.required)
        # `order_moves` explains these two arrays.
        self._appeal = np.ones((n_variables, n_variables))
        self._passing = np.full((n_variables, n_variables), moves.NOTHING, dtype=np.int8)
        for child in range(n_variables):
            candidates = self._trees.candidates(child)
            self._passing[child, candidates] = moves.CHANGES_PARENTS
            self._passing[candidates, child] = moves.CHANGES_PARENTS
        for earlier, later in self._precedence.edges:
            self._passing[earlier, later] = moves.IS_FORBIDDEN
            self._passing[later, earlier] = moves.IS_FORBIDDEN

    def run(
        self, n_perturbations: int, start: list[int] | None = None, rough: bool = True
    ) -> Found:
        """Return the best order in reach of `start`, after a `rough` first round if wanted.

        By default it starts with those variables first that say most about the others. If the
        user has suggested arcs, it goes on from their order unless that leads to a worse one.
        """
        ranks = np.argsort(start) if start else -self._trees.importances
        order = np.array(
            list(nx.lexicographical_topological_sort(self._precedence, key=ranks.item))
        )
        if rough:
            order = self._improve(order, _ROUGH_PARENTS, 2 * n_perturbations).order
        depth = _ROUGH_PARENTS if has_passed(self._deadline) else len(order)
        if self._suggested:
            suggested = np.array(order_along(self._precedence, self._suggested, order.tolist()))
            rivals = [self._improve(own, depth, 0) for own in (suggested, order)]
            order = max(rivals, key=lambda rival: round(rival.score, 6)).order
        best = self._improve(order, depth, n_perturbations)
        parents = [self._trees.parents(step) for step in best.chosen.tolist()]
        found = Found(best.order.tolist(), parents, best.score)
        return self._with_suggestions(found) if self._suggested else found

    def _with_suggestions(self, found: Found) -> Found:
        """Take up the suggested directions that the rows leave open, and the families that pay."""
        parents = turned_toward(
            self._suggested, found.parents, self._precedence, self._constraints.allows
        )
        order = order_along(self._precedence, [*arcs_of(parents), *self._suggested], found.order)

        place = np.argsort(order)
        suggested: list[Parents] = [()] * len(order)
        for tail, head in self._suggested:
            if place[tail] < place[head]:
                suggested[head] += (tail,)
        for child, required in enumerate(self._constraints.required):
            if 0 < len(suggested[child]) <= self._max_parents - len(required):
                parents[child] = better_family(
                    self._scorer, child, parents[child], suggested[child], required
                )
        score = sum(self._scorer.score(child, own) for child, own in enumerate(parents))
        return Found(order, parents, score)

    def _improve(self, order: Ints, depth: int, n_perturbations: int) -> _Ordering:
        """Return the best order in reach, where each node adds at most `depth` parents."""
        trees = self._trees
        this = Round.of(order, depth, n_perturbations, self._rng)
        stage = 0
        while True:
            if has_passed(self._deadline):
                # Where no variable may move, the remaining trials end at once.
                self._passing.fill(moves.IS_FORBIDDEN)
            unknown, stage = run_trials(
                trees.steps, trees.scores, self._passing, self._appeal, this, stage
            )
            if len(unknown) == 0:
                return _Ordering(this.orders[RIVAL], this.chosen[RIVAL], this.scores.item(RIVAL))
            trees.expand(unknown)
