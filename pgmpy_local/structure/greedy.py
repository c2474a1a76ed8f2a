"""Greedy parents along an order: Cooper and Herskovits's K2, with Borgelt and Kruse's leaves.

Given an order, no choice of parents can close a cycle, so each node chooses its own. It adds the
predecessor that raises its score most, until none does. See Cooper and Herskovits, "A Bayesian
method for the induction of probabilistic networks from data" (1992).
"""

import math
from typing import Literal, NamedTuple, Self, get_args

from pgmpy_local._options import (
    COUNT_OR_NONE,
    MAX_CLIQUE_CELLS,
    N_JOBS,
    Choice,
    Number,
    OptionRules,
)
from pgmpy_local._pgmpy import Arc
from pgmpy_local._threads import map_nodes
from pgmpy_local._typing import Ints, Parents
from pgmpy_local.local import MERGING_RULE, Fitter
from pgmpy_local.local.fitter import MergedScorer
from pgmpy_local.local.scoring import FamilyScorer, Scorer, forward_gains
from pgmpy_local.measures.base import rounding_error
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure.budget import Budget, MaxCliqueCells
from pgmpy_local.structure.constraints import Constraints

LocalStructure = Literal["after", "joint"]

GREEDY_RULES: OptionRules = {
    "merging": MERGING_RULE,
    "local_structure": Choice(get_args(LocalStructure)),
    "max_indegree": COUNT_OR_NONE,
    "min_improvement": Number(0),
    "max_clique_cells": MAX_CLIQUE_CELLS,
    "n_jobs": N_JOBS,
}


class GreedySettings(NamedTuple):
    """The options of `K2Search` and `PossibilisticSearch` that steer the search."""

    local_structure: LocalStructure
    min_improvement: float
    max_clique_cells: MaxCliqueCells
    n_jobs: int | None
    show_progress: bool

    @classmethod
    def of(cls, learner: object) -> Self:
        """Return a learner's settings."""
        return cls(*(getattr(learner, option) for option in cls._fields))


def search_greedily(
    fitter: Fitter, along: Constraints, settings: GreedySettings
) -> tuple[list[DecisionGraph], list[Arc], FamilyScorer]:
    """Return each variable's graph, the arcs that the budget refused, and what scored them."""
    budget = Budget(fitter.schema, along.required, settings.max_clique_cells)
    is_joint = settings.local_structure == "joint" and fitter.merging
    scorer = MergedScorer(fitter) if is_joint else Scorer(fitter.tabulator, fitter.measure)
    learner = _GreedyNodes(fitter, scorer, along, settings.min_improvement)
    n_nodes = len(along.required)
    unbounded = map_nodes(learner.learn_freely, n_nodes, settings.n_jobs, settings.show_progress)
    graphs = budget.share(unbounded, learner)
    return graphs, budget.refused_arcs(graphs), scorer


class _GreedyNodes(NamedTuple):
    """Learns each node for the budget, which calls it again if it refuses a parent."""

    fitter: Fitter
    scorer: FamilyScorer
    along: Constraints
    min_improvement: float

    def candidates(self, child: int) -> Ints:
        return self.along.candidates(child)

    def learn_freely(self, child: int) -> DecisionGraph:
        return self.learn(child, self.candidates(child))

    def learn(self, child: int, candidates: Ints) -> DecisionGraph:
        required = self.along.required[child]
        parents = greedy_parents(
            self.scorer, child, required, candidates, self.along.max_indegree, self.min_improvement
        )
        if parents == required:
            return self.fitter.fit(child, parents)
        return self.fitter.fit_chosen(child, parents, keep=required)

    def gains(self, child: int, node: DecisionGraph) -> dict[int, float]:
        return forward_gains(self.scorer.score, child, self.along.required[child], node.parents)


def greedy_parents(
    scorer: FamilyScorer,
    child: int,
    required: Parents,
    candidates: Ints,
    max_indegree: float,
    min_improvement: float,
) -> Parents:
    """Start from the required parents, and add the best candidate while it improves the score.

    Of candidates that are equally good up to rounding, the first wins.
    """
    parents = required
    if not len(candidates) or len(parents) >= max_indegree:
        return parents
    score = scorer.score(child, parents)
    while len(candidates) and len(parents) < max_indegree and score > -math.inf:
        scores = scorer.score_additions(child, parents, candidates)
        best = scores.max()
        tolerance = rounding_error(score)
        if best <= score + tolerance or best < score + min_improvement - tolerance:
            break
        chosen = int(candidates[(scores >= best - tolerance).argmax()])
        parents = (*parents, chosen)
        score = best
        candidates = candidates[candidates != chosen]
    return parents
