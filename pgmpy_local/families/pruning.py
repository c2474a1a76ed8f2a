"""From the parents that a search chose to the nodes of a network that can be queried."""

from collections.abc import Hashable, Sequence

from pgmpy_local._typing import Parents
from pgmpy_local.families.fitting import Families, FittedFamily
from pgmpy_local.structure import FamilyScorer, bound_cliques, map_nodes, report_removed


def fit_and_prune(
    families: Families,
    parents: Sequence[Parents],
    *,
    required: Sequence[Parents],
    scorer: FamilyScorer,
    max_clique_cells: int | None,
    n_jobs: int | None,
) -> tuple[list[FittedFamily], list[tuple[Hashable, Hashable]]]:
    """Merge each node's leaves, drop idle parents and bound the cliques.

    Returns each node's family, and the arcs that the bound removed.
    """
    names = families.names
    nodes = map_nodes(
        lambda child: families.fit_without_idle_parents(child, parents[child], required[child]),
        range(len(names)),
        n_jobs=n_jobs,
    )
    unbounded = [node.parents for node in nodes]
    bounded = bound_cliques(
        unbounded,
        required=required,
        score=scorer.score,
        names=names,
        n_states=families.n_states,
        max_cells=max_clique_cells,
    )
    for child, kept in enumerate(bounded):
        if kept != unbounded[child]:
            nodes[child] = families.fit_without_idle_parents(child, kept, required[child])

    kept_parents = [node.parents for node in nodes]
    return nodes, report_removed(unbounded, kept_parents, names, max_clique_cells)
