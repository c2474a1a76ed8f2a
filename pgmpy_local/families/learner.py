"""Borgelt and Kruse's algorithm: greedy parents along an order, and merged leaves."""

from collections.abc import Hashable, Iterable
from typing import Literal, get_args

from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local._typing import Ints
from pgmpy_local.families.fitting import Families, FittedFamily
from pgmpy_local.families.scorers import scorer_for
from pgmpy_local.structure import (
    Budget,
    Constraints,
    FamilyScorer,
    Learner,
    MaxCliqueCells,
    forward_gains,
    greedy_parents,
    map_nodes,
    refused_arcs,
)

LocalStructure = Literal["after", "joint"]


class GreedyLearner(Learner):
    """The search that `K2Search` and `PossibilisticSearch` share. They document its options."""

    order: Iterable[Hashable] | None
    local_structure: LocalStructure
    max_indegree: int | None
    min_improvement: float
    expert_knowledge: ExpertKnowledge | None
    max_clique_cells: MaxCliqueCells
    n_jobs: int | None
    show_progress: bool

    def _check_options(self) -> None:
        super()._check_options()
        self._check_choice("local_structure", get_args(LocalStructure))

    def _search(
        self, families: Families, *, isolated: Ints, show_progress: bool
    ) -> tuple[list[FittedFamily], FamilyScorer]:
        """Return each variable's family and what scored it; set `order_` and `removed_edges_`."""
        constraints = Constraints(
            families.names, expert_knowledge=self.expert_knowledge, max_indegree=self.max_indegree
        )
        self.order_ = constraints.follow(self.order)
        constraints.isolate(isolated)
        required = constraints.required
        budget = Budget(families.names, families.n_states, required, self.max_clique_cells)
        scorer = scorer_for(families, merged=self.local_structure == "joint")

        def learn(child: int, candidates: Ints) -> FittedFamily:
            parents = greedy_parents(
                scorer,
                child,
                required=required[child],
                candidates=candidates,
                max_indegree=self.max_indegree,
                min_improvement=self.min_improvement,
            )
            return families.fit_without_idle_parents(child, parents, required[child])

        wishes = map_nodes(
            lambda child: learn(child, constraints.candidates(child)),
            range(len(families.names)),
            n_jobs=self.n_jobs,
            show_progress=show_progress,
        )
        nodes = budget.share(
            wishes,
            candidates=constraints.candidates,
            gains=lambda c, node: forward_gains(scorer.score, c, required[c], node.parents),
            relearn=learn,
        )
        self.removed_edges_ = refused_arcs(families.names, (w.parents for w in wishes), nodes)
        return nodes, scorer
