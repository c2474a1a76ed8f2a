"""Decision graphs for a structure that tests have chosen."""

from collections.abc import Callable, Sequence

from pgmpy_local._pgmpy import Arc
from pgmpy_local._typing import Parents
from pgmpy_local._warn import warn
from pgmpy_local.bayesian.em import complete_under
from pgmpy_local.data import Counter, Dataset
from pgmpy_local.local import Limits, NodeSearch, estimate
from pgmpy_local.local.effects import keep_effects
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import MaxCliqueCells
from pgmpy_local.structure.given import within_budget


def fit_discrete(
    data: Dataset,
    parents: list[Parents],
    required: Sequence[Parents],
    score: Callable[[int, Parents], float],
    max_clique_cells: MaxCliqueCells,
    afforded: list[Parents] | None = None,
) -> tuple[list[DecisionGraph], list[Arc]]:
    """Return each variable's graph within the budget, and the arcs that the budget refused.

    If only some of the parents are `afforded` to begin with, the others count as refused.
    """
    names = data.names
    kept = within_budget(data.schema, afforded or parents, required, score, max_clique_cells)
    removed = [
        (names[parent], names[child])
        for child, own in enumerate(parents)
        for parent in own
        if parent not in kept[child]
    ]
    warn_of_removed(len(removed), sum(map(len, parents)), max_clique_cells)
    counter = Counter(complete_under(data, kept, random_state=0))
    search = NodeSearch(counter, Limits(), parent_price=0)
    graphs = []
    for child, own in enumerate(kept):
        graph = estimate(search.given(child, own).graph, is_ordered=data.schema.is_ordered[child])
        graphs.append(keep_effects(graph, counter, required[child], Limits()))
    return graphs, removed


def warn_of_removed(n_removed: int, n_arcs: int, max_clique_cells: MaxCliqueCells) -> None:
    """Count the refused arcs. They passed a test, so to leave one out changes a finding."""
    if n_removed:
        warn(
            f"To keep inference within max_clique_cells={max_clique_cells!r}, the search removed "
            f"{n_removed:,} of {n_arcs:,} arcs; see removed_edges_. Pass max_clique_cells=None to "
            "keep them."
        )
