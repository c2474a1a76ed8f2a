"""Decision graphs for a structure that tests have chosen."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._pgmpy import Arc
from pgmpy_local._typing import Ints, Parents
from pgmpy_local._warn import warn
from pgmpy_local.bayesian.em import complete_under
from pgmpy_local.data import Counter, Dataset
from pgmpy_local.local import Limits, NodeSearch, estimate
from pgmpy_local.local.effects import keep_effects
from pgmpy_local.local.scoring import forward_gains
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import Budget, MaxCliqueCells
from pgmpy_local.structure.budget import check_sizes


class _Node(NamedTuple):
    parents: Parents


class _TestedNodes(NamedTuple):
    """Answers the budget with the tested parents, of which a node can only give some up."""

    parents: Sequence[Parents]
    required: Sequence[Parents]
    score: Callable[[int, Parents], float]

    def candidates(self, child: int) -> Ints:
        return np.array([p for p in self.parents[child] if p not in self.required[child]], np.intp)

    def learn(self, child: int, candidates: Ints) -> _Node:
        return _Node(
            tuple(p for p in self.parents[child] if p in (*self.required[child], *candidates))
        )

    def gains(self, child: int, node: _Node) -> dict[int, float]:
        return forward_gains(self.score, child, self.required[child], node.parents)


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
    wanted = parents
    parents = afforded or wanted
    names = data.names
    budget = Budget(data.schema, required, max_clique_cells)
    nodes = budget.share(list(map(_Node, parents)), _TestedNodes(parents, required, score))
    # These arcs passed a test, so to leave one out changes a finding and not only the fit.
    removed = [
        (names[p], names[child])
        for child, own in enumerate(wanted)
        for p in own
        if p not in nodes[child].parents
    ]
    if removed:
        warn(
            f"To keep inference within max_clique_cells={max_clique_cells!r}, the search removed "
            f"{len(removed):,} of {sum(map(len, wanted)):,} arcs; see removed_edges_. Pass "
            "max_clique_cells=None to keep them."
        )
    check_sizes(data.schema, [node.parents for node in nodes])
    kept = [node.parents for node in nodes]
    counter = Counter(complete_under(data, kept, random_state=0))
    search = NodeSearch(counter, Limits(), parent_price=0)
    graphs = []
    for child, own in enumerate(kept):
        graph = estimate(search.given(child, own).graph, is_ordered=data.schema.is_ordered[child])
        graphs.append(keep_effects(graph, counter, required[child], Limits()))
    return graphs, removed
