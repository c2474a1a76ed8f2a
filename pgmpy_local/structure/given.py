"""Fitting arcs that are already chosen into the clique budget, by giving up the weakest."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data import Schema
from pgmpy_local.local.scoring import forward_gains
from pgmpy_local.structure.budget import Budget, MaxCliqueCells, check_sizes


class _Node(NamedTuple):
    parents: Parents


class _GivenNodes(NamedTuple):
    """Answers the budget with the given parents, of which a node can only give some up."""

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


def within_budget(
    schema: Schema,
    parents: Sequence[Parents],
    required: Sequence[Parents],
    score: Callable[[int, Parents], float],
    max_clique_cells: MaxCliqueCells,
) -> list[Parents]:
    """Return each variable's `required` parents, and those others for which there is room."""
    budget = Budget(schema, required, max_clique_cells)
    nodes = budget.share(list(map(_Node, parents)), _GivenNodes(parents, required, score))
    kept = [node.parents for node in nodes]
    check_sizes(schema, kept)
    return kept
