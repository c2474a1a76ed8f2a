"""From the parents that a search chose to a pgmpy network that can be queried."""

import warnings
from collections.abc import Hashable, Sequence

from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._typing import Parents
from pgmpy_local.bayesian.families import Families
from pgmpy_local.search import FamilyScorer, add_structure, bound_cliques, map_nodes


def fit_network(
    families: Families,
    parents: Sequence[Parents],
    *,
    required: Sequence[Parents],
    scorer: FamilyScorer,
    max_clique_cells: int | None,
    n_jobs: int | None,
) -> tuple[DiscreteBayesianNetwork, list[tuple[Hashable, Hashable]]]:
    """Merge each node's leaves, drop idle parents and bound the cliques.

    Returns the network, and the arcs that the bound removed.
    """
    names = families.data.names
    nodes = map_nodes(
        lambda child: families.fit_without_idle_parents(child, parents[child], required[child]),
        range(len(names)),
        n_jobs=n_jobs,
    )
    unbounded = [node.parents for node in nodes]
    if max_clique_cells is not None:
        bounded = bound_cliques(
            unbounded,
            required=required,
            scorer=scorer,
            names=names,
            n_states=families.data.n_states,
            max_cells=max_clique_cells,
        )
        for child, kept in enumerate(bounded):
            if kept != unbounded[child]:
                nodes[child] = families.fit_without_idle_parents(child, kept, required[child])

    removed = [
        (names[parent], names[node.child])
        for node in nodes
        for parent in unbounded[node.child]
        if parent not in node.parents
    ]
    if removed:
        warnings.warn(
            f"To keep inference within max_clique_cells={max_clique_cells:,}, the search removed "
            f"{len(removed):,} of {sum(map(len, unbounded)):,} arcs; see removed_edges_. Pass "
            "max_clique_cells=None to keep them.",
            stacklevel=4,  # The caller of fit.
        )
    model = add_structure(DiscreteBayesianNetwork(), names, [node.parents for node in nodes])
    model.cpds = [families.cpd(node) for node in nodes]  # add_cpds would take quadratic time.
    return model, removed
