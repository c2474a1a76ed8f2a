"""Choosing the arcs: first an order of the variables, and then each one's parents by tests."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pgmpy_local._threads import map_nodes
from pgmpy_local._typing import Parents
from pgmpy_local.bayesian.normal_em import NormalEM
from pgmpy_local.linear.gram import Gram
from pgmpy_local.linear.limits import ROWS_PER_REGRESSOR
from pgmpy_local.linear.selection import Selection
from pgmpy_local.regression.arc_tests import ArcTests
from pgmpy_local.regression.orientation import Directions, orient
from pgmpy_local.structure import Constraints, OrderSearch


class Structure(NamedTuple):
    """Each variable's parents, the constraints of the order that they follow, and their tests."""

    parents: list[Parents]
    constraints: Constraints
    tests: ArcTests


class _Plan(NamedTuple):
    """What selection starts from.

    Attributes
    ----------
    constraints
        They allow only arcs along the order.
    start
        The parents that each variable begins with.
    fewest_tests
        The level is divided among at least so many tests, since the order was chosen from the data.
    """

    constraints: Constraints
    start: list[Parents]
    fewest_tests: float


@dataclass(frozen=True)
class StructureSearch:
    """The options of `RegressionSearch` that concern the arcs, which it documents."""

    order: Iterable[Hashable] | None
    directions: Directions | None
    significance_level: float | None
    is_corrected: bool
    is_stepwise: bool
    confirms: bool
    max_indegree: int | None
    min_improvement: float
    random_state: int | None
    n_jobs: int | None
    show_progress: bool

    def run(self, em: NormalEM, constraints: Constraints) -> Structure:
        """Search once, and if there are gaps again, with the first network's help to infer them."""
        structure = self._search(em, constraints, previous=[()] * len(em.is_seen))
        if em.has_gaps:
            structure = self._search(em, constraints, previous=structure.parents)
        return structure

    def _search(self, em: NormalEM, constraints: Constraints, previous: list[Parents]) -> Structure:
        names = em.design.data.names
        gram = em.gram(previous)
        tests = ArcTests(em, gram, confirms=self.confirms)
        selection = Selection(tests, self.is_stepwise, self.max_indegree, self.min_improvement)
        if self.directions:
            plan = self._plan_by_time(selection, self.directions, constraints, names)
        elif self.order is None:
            plan = self._plan_by_score(gram, constraints, names)
        else:
            plan = _Plan(constraints.along(self.order), [()] * len(names), fewest_tests=1)

        def choose_parents(child: int) -> Parents:
            candidates = plan.constraints.candidates(child)
            level = self._level(max(len(candidates), plan.fewest_tests))
            required = plan.constraints.required[child]
            return selection.parents(
                child, candidates, level, required=required, start=plan.start[child]
            )

        parents = map_nodes(choose_parents, len(names), self.n_jobs, self.show_progress)
        return Structure(parents, plan.constraints, tests)

    def _plan_by_score(self, gram: Gram, constraints: Constraints, names: list[Hashable]) -> _Plan:
        """Search for the order with the best penalised likelihood."""
        search = OrderSearch(gram, constraints, np.random.default_rng(self.random_state))
        found = search.run(n_perturbations=max(30, len(names) // 2))
        order = [names[variable] for variable in found.order]

        # With few rows, its parents are picked from so many that they would pass any test.
        start: list[Parents] = [()] * len(names)
        if self.is_stepwise and gram.n_rows >= ROWS_PER_REGRESSOR * len(names):
            start = found.parents
        # The search may put a chance pair first, where a node has few candidates.
        return _Plan(constraints.along(order), start, fewest_tests=len(names) / 2)

    def _plan_by_time(
        self,
        selection: Selection,
        directions: Directions,
        constraints: Constraints,
        names: list[Hashable],
    ) -> _Plan:
        """Regress each variable on all others, and direct the related pairs by Granger's test."""
        unbounded = replace(selection, max_indegree=None)
        n_others = len(names) - 1
        related = set()
        for variable in range(len(names)):
            others = np.delete(np.arange(len(names)), variable)
            for other in unbounded.parents(variable, others, self._level(n_others)):
                related.add((min(variable, other), max(variable, other)))

        pairs = sorted(related)
        order = [names[variable] for variable in orient(pairs, directions, constraints)]
        # Pairs that were picked out of all variables have been tested that many times.
        return _Plan(constraints.among(pairs).along(order), [()] * len(names), n_others)

    def _level(self, n_tests: float) -> float:
        """Return the level of one of a node's tests."""
        if self.significance_level is None:
            return 1.0
        if self.is_corrected:
            return self.significance_level / max(1, n_tests)
        return self.significance_level
