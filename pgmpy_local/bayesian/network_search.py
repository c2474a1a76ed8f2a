"""The stages of `DecisionGraphSearch`: an order, the nodes within the budget, and their CPDs."""

import copy
import math
import time
from collections.abc import Callable, Sequence
from typing import NamedTuple, TypeVar

import numpy as np

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.bayesian.averaging import Averager, Widened, beyond_chance
from pgmpy_local.bayesian.families import Conditional
from pgmpy_local.bayesian.local_search import Limits, LocalSearch, Node
from pgmpy_local.bayesian.order_search import find_order
from pgmpy_local.data import Dataset
from pgmpy_local.structure import Budget, Constraints, MaxCliqueCells, map_nodes
from pgmpy_local.structure.interactions import Interactions

T = TypeVar("T")

_ORDERS_SHARE_OF_TIME = 0.6


class Learned(NamedTuple):
    """A network's CPDs, and what the budget refused.

    Attributes
    ----------
    wanted
        The parents that each node asked for.
    cost
        What the nodes' scores lost by the budget.
    """

    conditionals: list[Conditional]
    wanted: list[Parents]
    cost: float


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
        limits: Limits,
        *,
        max_clique_cells: MaxCliqueCells,
        time_limit: float | None,
        random_state: int | None,
        n_jobs: int | None,
    ) -> None:
        self._constraints, self._limits = constraints, limits
        self._max_clique_cells = max_clique_cells
        self._random_state, self._n_jobs = random_state, n_jobs
        self._started = time.monotonic()
        self._time_limit = math.inf if time_limit is None else time_limit
        self.order: list[int] = []

    def is_late(self, share: float = 1.0) -> bool:
        """Say whether that share of the time limit has passed."""
        return time.monotonic() - self._started > share * self._time_limit

    def run(
        self, data: Dataset, n_restarts: int = 0, n_trees: int = 1, show_progress: bool = False
    ) -> Learned:
        """Find an order, grow the nodes along it, and estimate them or their averages."""
        required = self._constraints.required
        budget = Budget(data.names, data.n_states, required, self._max_clique_cells)
        self.local = LocalSearch(data, self._limits)
        self._find_order(n_restarts, show_progress)

        interactions = Interactions(data, np.random.default_rng(self._random_state))
        wishes = self._map(lambda child: self._wish(child, interactions), show_progress)
        nodes = budget.share(
            wishes,
            candidates=self._along.candidates,
            gains=lambda child, node: self.local.gains(node, required[child]),
            relearn=self._best,
        )
        learned = Learned(
            # Merging buys few rules for a little fit, which is no bargain in an average.
            self._map(lambda child: self.local.estimate(nodes[child], merge=n_trees == 1)),
            wanted=[wish.parents for wish in wishes],
            cost=_cost(wishes, nodes),
        )
        return learned if n_trees == 1 else self._averaged(learned, budget, n_trees, show_progress)

    def score(self, child: int, parents: Parents) -> float:
        """Return the score of the best node over some of its predecessors."""
        required = tuple(parent for parent in self._along.required[child] if parent in parents)
        optional = np.array([p for p in parents if p not in required], dtype=np.intp)
        return self.local.best(child, required, tuple(optional.tolist()), optional).score

    def _find_order(self, n_restarts: int, show_progress: bool) -> None:
        self.order, self._starts, _ = find_order(
            self.local,
            self._constraints,
            start=self.order,
            n_restarts=n_restarts,
            random_state=self._random_state,
            is_late=lambda: self.is_late(_ORDERS_SHARE_OF_TIME),
            n_jobs=self._n_jobs,
            show_progress=show_progress,
        )
        self._along = copy.deepcopy(self._constraints)
        self._along.follow([self.local.data.names[variable] for variable in self.order])
        # The fewer of all pairs are joined, the surer each arc must be.
        n_pairs, n_arcs = len(self.order) ** 2 / 2, sum(map(len, self._starts))
        self.local.parent_price = math.log1p(n_pairs / (n_arcs + 1))

    def _wish(self, child: int, interactions: Interactions) -> Node:
        """Return a child's best node over all its predecessors."""
        candidates, start = self._along.candidates(child), self._starts[child]
        if pair := interactions.best_pair(child, candidates):
            self._starts[child] = self.local.with_pair(child, start, pair)
        return self._best(child, candidates)

    def _best(self, child: int, candidates: Ints) -> Node:
        start = tuple(parent for parent in self._starts[child] if parent in candidates)
        candidates = np.array(start, dtype=np.intp) if self.is_late() else candidates
        return self.local.best(child, self._along.required[child], start, candidates)

    def _averaged(
        self, single: Learned, budget: Budget, n_trees: int, show_progress: bool
    ) -> Learned:
        """Let forests claim the room that the single graphs left, and average each node."""
        seed = np.random.default_rng(self._random_state).integers(2**63)
        averager, graphs = Averager(self.local, n_trees, int(seed)), single.conditionals

        def widened(child: int) -> Widened:
            candidates = self._along.candidates(child)[: 0 if self.is_late() else None]
            return averager.widened(graphs[child], candidates)

        def averaged(child: int) -> Conditional:
            return graphs[child] if self.is_late() else averager.averaged(nodes[child])

        wishes = beyond_chance(self._map(widened, show_progress))
        nodes = budget.share(
            wishes,
            candidates=lambda child: np.array(list(wishes[child].gains), dtype=np.intp),
            gains=lambda _, node: {p: node.gains[p] for p in node.added},
            relearn=lambda child, candidates: averager.narrowed(wishes[child], candidates),
        )
        return Learned(
            self._map(averaged, show_progress),
            [
                (*wanted, *(p for p in wish.added if p not in node.added and p not in wanted))
                for wanted, wish, node in zip(single.wanted, wishes, nodes, strict=True)
            ],
            single.cost + _cost(wishes, nodes),
        )

    def _map(self, job: Callable[[int], T], show_progress: bool = False) -> list[T]:
        variables = range(len(self.order))
        return map_nodes(job, variables, n_jobs=self._n_jobs, show_progress=show_progress)


def _cost(wishes: Sequence[Node | Widened], nodes: Sequence[Node | Widened]) -> float:
    """Add up the nodes' losses. Growth is greedy, so one can also do better than it wished."""
    return sum(max(0, wish.score - node.score) for wish, node in zip(wishes, nodes, strict=True))
