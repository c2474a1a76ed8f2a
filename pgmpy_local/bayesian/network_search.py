"""The stages of `DecisionGraphSearch`: an order, each node along it, and their averages."""

import copy
import math
import time
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from pgmpy_local._typing import Parents
from pgmpy_local.bayesian.averaging import Averager, beyond_chance
from pgmpy_local.bayesian.families import Conditional
from pgmpy_local.bayesian.local_search import LocalSearch, Node
from pgmpy_local.bayesian.order_search import find_order
from pgmpy_local.data import Dataset
from pgmpy_local.structure import Constraints, bound_cliques, map_nodes

T = TypeVar("T")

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
        self._started = time.monotonic()
        self._limit = math.inf if time_limit is None else time_limit
        self.order: list[int] = []

    def is_late(self, share: float = 1.0) -> bool:
        """Say whether that share of the time limit has passed."""
        return time.monotonic() - self._started > share * self._limit

    def run(self, data: Dataset, n_restarts: int = 0, show_progress: bool = False) -> list[Node]:
        """Return each variable's best node, under the best order."""
        self._data, self.local = data, LocalSearch(data, self._max_indegree)
        self.local.families.check_sizes(self._constraints.required)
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

        return self._map(best_node, show_progress)

    def conditionals(self, data: Dataset) -> list[Conditional]:
        """Run once, and estimate the nodes."""
        return self.estimated(self.run(data))

    def within_bound(self, nodes: list[Node], max_clique_cells: int | None) -> list[Node]:
        """Drop the arcs that make cliques too large, and learn their nodes again from the rest."""
        kept = self._bounded(nodes, self._along.required, max_clique_cells)
        return self._map(
            lambda v: nodes[v] if kept[v] == nodes[v].parents else self.relearned(v, kept[v])
        )

    def relearned(self, child: int, candidates: Parents) -> Node:
        """Return the best node over some of its predecessors."""
        required = tuple(parent for parent in self._along.required[child] if parent in candidates)
        optional = np.array([p for p in candidates if p not in required], dtype=np.intp)
        start = tuple(parent for parent in self._starts[child] if parent in candidates)
        return self.local.best(child, required, start, optional)

    def averaged(
        self, singles: list[Node], n_trees: int, max_clique_cells: int | None, show_progress: bool
    ) -> tuple[list[Node], list[Node]]:
        """Return averaging nodes, before and after the bound. It costs no single graph a parent."""
        seed = np.random.default_rng(self._random_state).integers(2**63)
        averager = Averager(self._data, self.local, n_trees, self._max_indegree, int(seed))

        def widened(child: int) -> Node:
            if self.is_late():
                return singles[child]
            return averager.widened(singles[child], self._along.candidates(child))

        def narrowed(child: int) -> Node:
            node = averager.over(singles[child], kept[child], nodes[child].worth())
            return node._replace(
                estimate=lambda: (singles[child] if self.is_late() else node).estimate()
            )

        nodes = beyond_chance(singles, self._map(widened, show_progress))
        kept = self._bounded(nodes, [single.parents for single in singles], max_clique_cells)
        return nodes, self._map(narrowed)

    def estimated(self, nodes: list[Node], show_progress: bool = False) -> list[Conditional]:
        """Return the nodes' CPDs."""
        return self._map(lambda child: nodes[child].estimate(), show_progress)

    def _bounded(
        self, nodes: list[Node], required: list[Parents], max_clique_cells: int | None
    ) -> list[Parents]:
        return bound_cliques(
            [node.parents for node in nodes],
            required=required,
            score=lambda child, parents: sum(nodes[child].worth()[p] for p in parents),
            names=self._data.names,
            n_states=self._data.n_states,
            max_cells=max_clique_cells,
        )

    def _map(self, job: Callable[[int], T], show_progress: bool = False) -> list[T]:
        variables = range(len(self._data.names))
        return map_nodes(job, variables, n_jobs=self._n_jobs, show_progress=show_progress)
