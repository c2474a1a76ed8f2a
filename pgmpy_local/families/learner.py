"""Borgelt and Kruse's algorithm: greedy parents along an order, and merged leaves."""

from collections.abc import Hashable, Iterable
from typing import Literal, get_args

from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.families.fitting import Families, FittedFamily
from pgmpy_local.families.pruning import fit_and_prune
from pgmpy_local.families.scorers import scorer_for
from pgmpy_local.structure import Constraints, FamilyScorer, Learner, greedy_parents, map_nodes

LocalStructure = Literal["after", "joint"]


class GreedyLearner(Learner):
    """The search that `K2Search` and `PossibilisticSearch` share. They document its options."""

    order: Iterable[Hashable] | None
    local_structure: LocalStructure
    max_indegree: int | None
    min_improvement: float
    expert_knowledge: ExpertKnowledge | None
    max_clique_cells: int | None
    n_jobs: int | None
    show_progress: bool

    def _check_options(self) -> None:
        super()._check_options()
        self._check_choice("local_structure", get_args(LocalStructure))

    def _search(
        self, families: Families, *, isolated: Ints
    ) -> tuple[list[FittedFamily], FamilyScorer]:
        """Return each variable's family and what scored it, and set `removed_edges_`."""
        parents, required, scorer = self._choose_parents(families, isolated, self.show_progress)
        nodes, self.removed_edges_ = fit_and_prune(
            families,
            parents,
            required=required,
            scorer=scorer,
            max_clique_cells=self.max_clique_cells,
            n_jobs=self.n_jobs,
        )
        return nodes, scorer

    def _choose_parents(
        self, families: Families, isolated: Ints, show_progress: bool
    ) -> tuple[list[Parents], list[Parents], FamilyScorer]:
        """Return each variable's parents, its required ones and what scored them; set `order_`."""
        constraints = Constraints(
            families.names, expert_knowledge=self.expert_knowledge, max_indegree=self.max_indegree
        )
        self.order_ = constraints.follow(self.order)
        constraints.isolate(isolated)
        families.check_sizes(constraints.required)
        scorer = scorer_for(families, merged=self.local_structure == "joint")

        def choose_parents(child: int) -> Parents:
            return greedy_parents(
                scorer,
                child,
                required=constraints.required[child],
                candidates=constraints.candidates(child),
                max_indegree=self.max_indegree,
                min_improvement=self.min_improvement,
            )

        parents = map_nodes(
            choose_parents,
            range(len(families.names)),
            n_jobs=self.n_jobs,
            show_progress=show_progress,
        )
        return parents, constraints.required, scorer
