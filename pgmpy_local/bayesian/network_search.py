"""The stages of `DecisionGraphSearch`: an order, each node along it, and the clique bound."""

import copy
import math
import time

import numpy as np

from pgmpy_local.bayesian.families import Conditional
from pgmpy_local.bayesian.local_search import LocalSearch, Node
from pgmpy_local.bayesian.order_search import find_order
from pgmpy_local.data import Dataset
from pgmpy_local.search import Constraints, bound_cliques, map_nodes

_ORDERS_SHARE_OF_TIME = 0.6


class NetworkSearch:
    """Learns networks from complete rows. Each run starts from the order of the last.

    Attributes
    ----------
    order, local
        The last run's order, and the search for its nodes.
    """

    def __init__(
        self,
        constraints: Constraints,
        *,
        max_indegree: int | None,
        time_limit: float | None,
        random_state: int | None,
        n_jobs: int | None,
    ) -> None:
        self._constraints, self._max_indegree = constraints, max_indegree
        self._random_state, self._n_jobs = random_state, n_jobs
        self._started, self._limit = (
            time.monotonic(),
            math.inf if time_limit is None else time_limit,
        )
        self.order: list[int] = []

    def is_late(self, share: float = 1.0) -> bool:
        """Say whether that share of the time limit has passed."""
        return time.monotonic() - self._started > share * self._limit

    def run(self, data: Dataset, n_restarts: int = 0, show_progress: bool = False) -> list[Node]:
        """Return each variable's best node, under the best order."""
        self.local = LocalSearch(data, self._max_indegree)
        for family in enumerate(self._constraints.required):
            self.local.families.check_size(*family)
        self.order, self._starts, _ = find_order(
            data,
            self.local.table_scorer,
            self._constraints,
            max_indegree=self._max_indegree,
            start=self.order or None,
            n_restarts=n_restarts,
            random_state=self._random_state,
            is_late=lambda: self.is_late(_ORDERS_SHARE_OF_TIME),
            n_jobs=self._n_jobs,
            show_progress=show_progress,
        )
        self._along = along = copy.deepcopy(self._constraints)
        along.follow([data.names[variable] for variable in self.order])

        def best_node(child: int) -> Node:
            candidates = along.candidates(child)[: 0 if self.is_late() else None]
            return self.local.best(child, along.required[child], self._starts[child], candidates)

        variables = range(len(self.order))
        return map_nodes(best_node, variables, n_jobs=self._n_jobs, show_progress=show_progress)

    def conditionals(self, data: Dataset) -> list[Conditional]:
        """Run once, and estimate the nodes."""
        return [node.estimate() for node in self.run(data)]

    def within_bound(self, nodes: list[Node], max_clique_cells: int | None) -> list[Node]:
        """Drop the arcs that make cliques too large, and learn their nodes again from the rest."""
        if max_clique_cells is None:
            return nodes
        required = self._along.required
        kept = bound_cliques(
            [node.parents for node in nodes],
            required=required,
            score=lambda child, parents: sum(nodes[child].worth()[p] for p in parents),
            names=self.local.families.names,
            n_states=self.local.families.n_states,
            max_cells=max_clique_cells,
        )

        def relearned(child: int) -> Node:
            if kept[child] == nodes[child].parents:
                return nodes[child]
            optional = np.array([p for p in kept[child] if p not in required[child]], dtype=np.intp)
            start = tuple(parent for parent in self._starts[child] if parent in kept[child])
            return self.local.best(child, required[child], start, optional)

        return map_nodes(relearned, range(len(nodes)), n_jobs=self._n_jobs)
