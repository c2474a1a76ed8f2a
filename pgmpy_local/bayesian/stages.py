"""The stages of `DecisionGraphSearch`, between encoding the rows and building the network.

1. `find_order` searches for an order of the variables, under a quick score of plain tables.
2. `grow` gives each node the better of a table and a tree over its predecessors, within the budget.
3. `estimate_all` turns their counts into distributions, and merges the leaves that agree.
4. `average`, with several estimators, mixes each node with a forest.

Each takes completed rows. If cells are missing, `em` has the first two run once for each round.
"""

import math
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations, starmap
from typing import NamedTuple

import numpy as np

from pgmpy_local._threads import has_passed, map_nodes
from pgmpy_local._typing import Ints, Parents
from pgmpy_local.bayesian.averaging import Averager, Widened, beyond_chance
from pgmpy_local.data import Counter
from pgmpy_local.local import Limits, Node, NodeSearch, estimate
from pgmpy_local.local.node_search import table_scorer
from pgmpy_local.local.scoring import forward_gains
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import Budget, Constraints, MaxCliqueCells, OrderSearch
from pgmpy_local.structure.interactions import Interactions
from pgmpy_local.structure.orders import Found

_MAX_PARENTS, _MAX_PERTURBATIONS = 8, 50  # In the search for an order.
_ORDERS_SHARE_OF_TIME = 0.6


class Settings(NamedTuple):
    """What the stages take from the options.

    Attributes
    ----------
    started, time_limit
        When the fit began on the wall clock, and its seconds.
    sample_rows
        Of twice as many rows or more, the search for an order sees a sample of this many.
    reserved
        A variable that every clique keeps room for.
    """

    limits: Limits = Limits()
    max_clique_cells: MaxCliqueCells = "auto"
    n_restarts: int = 0
    random_state: int | None = 0
    n_jobs: int | None = 1
    show_progress: bool = False
    started: float = 0.0
    time_limit: float = math.inf
    sample_rows: int = 10_000
    reserved: int | None = None

    def deadline(self, share: float = 1.0) -> float:
        """Return when that share of the time limit has passed."""
        return self.started + share * self.time_limit


class Grown(NamedTuple):
    """Each variable's node, and what later stages need to know about them.

    Attributes
    ----------
    along
        The constraints of the order that the arcs follow.
    budget, cost
        The room that is left and the arcs that were refused, and what those cost the scores.
    score
        Gives the score of any other family, as `edge_confidence` asks.
    """

    nodes: list[Node]
    along: Constraints
    budget: Budget
    cost: float
    score: Callable[[int, Parents], float]


def find_order(
    counter: Counter, constraints: Constraints, settings: Settings, start: list[int] | None = None
) -> Found:
    """Return the best order of one search, and of the restarts from random orders.

    The first may begin at `start`: an order found on much the same rows, which needs only a short
    search. If it sees a sample, one last climb sees all rows, to turn the arcs within each family.
    """
    data, n_variables = counter.data, len(constraints.required)
    seeds = np.random.default_rng(settings.random_state).integers(
        2**63, size=settings.n_restarts + 2
    )
    sampling, *rngs = map(np.random.default_rng, seeds)
    scorer = quick = table_scorer(counter)
    if min(data.codes.shape[1], data.n_rows) >= 2 * settings.sample_rows:
        quick = table_scorer(Counter(data.sample(settings.sample_rows, sampling)))
    n_perturbations = min(max(10, n_variables), _MAX_PERTURBATIONS)
    deadline = settings.deadline(_ORDERS_SHARE_OF_TIME)
    new_search = partial(OrderSearch, max_parents=_MAX_PARENTS, deadline=deadline)

    def restart(number: int) -> Found | None:
        if number and has_passed(deadline):
            return None
        search = new_search(quick, constraints, rng := rngs[number], schema=data.schema)
        if number:
            found = search.run(n_perturbations, rng.permutation(n_variables).tolist())
        elif start:
            found = search.run(n_perturbations // 5, start, rough=False)
        else:
            found = search.run(n_perturbations)
        if quick is scorer or has_passed(deadline):
            return found
        families = ((child, *parents) for child, parents in enumerate(found.parents))
        near = constraints.among(pair for family in families for pair in combinations(family, 2))
        return new_search(scorer, near, rng).run(0, found.order, rough=False)

    results = map_nodes(restart, len(rngs), settings.n_jobs, settings.show_progress, unit="start")
    first, *others = filter(None, results)
    if not others:
        return first
    # However far each got, they are compared on all rows.
    return max(first, *others, key=lambda f: sum(starmap(scorer.score, enumerate(f.parents))))


def grow(counter: Counter, constraints: Constraints, found: Found, settings: Settings) -> Grown:
    """Learn each node over all its predecessors, and again where the budget refuses a parent.

    If the rows mark their drawn cells as `gaps`, a node is learned from those that observe it.
    """
    budget = Budget(
        counter.schema, constraints.required, settings.max_clique_cells, reserved=settings.reserved
    )
    learner = _Nodes(counter, constraints, found, settings)
    wishes = map_nodes(learner.wish, len(found.order), settings.n_jobs, settings.show_progress)
    nodes = budget.share(wishes, learner)
    return Grown(nodes, learner.along, budget, _cost(wishes, nodes), learner.score)


def estimate_all(grown: Grown, *, merge: bool = True) -> list[DecisionGraph]:
    """Return each node's graph of probabilities."""
    return [estimate(node.graph, merge=merge) for node in grown.nodes]


def average(
    counter: Counter, grown: Grown, n_trees: int, settings: Settings
) -> tuple[list[DecisionGraph], float]:
    """Let forests claim the room that the single graphs left. Return the averages, and the cost."""
    averager = Averager(
        counter,
        estimate_all(grown, merge=False),  # Merging gives up a little fit, for rules that are lost.
        grown.along,
        settings.limits,
        n_trees=n_trees,
        seed=int(np.random.default_rng(settings.random_state).integers(2**63)),
        deadline=settings.deadline(),
    )
    threads = len(grown.nodes), settings.n_jobs, settings.show_progress
    wishes = beyond_chance(map_nodes(averager.wish, *threads))
    nodes = grown.budget.share(wishes, averager)
    graphs = map_nodes(lambda child: averager.averaged(nodes[child]), *threads)
    return graphs, grown.cost + _cost(wishes, nodes)


class _Nodes:
    """The `NodeLearner` along an order.

    A table begins with the parents that the order's search found, and any pair that pays together.
    """

    def __init__(
        self, counter: Counter, constraints: Constraints, found: Found, settings: Settings
    ) -> None:
        self.along = constraints.along([counter.schema.names[v] for v in found.order])
        self._deadline = settings.deadline()
        # The fewer of all pairs are joined, the surer each arc must be.
        n_pairs, n_arcs = len(found.order) ** 2 / 2, sum(map(len, found.parents))
        price = math.log1p(n_pairs / (n_arcs + 1))
        self._new_search = partial(NodeSearch, limits=settings.limits, parent_price=price)
        self._data, self._search = counter.data, self._new_search(counter)
        interactions = Interactions(counter.data, np.random.default_rng(settings.random_state))
        self._starts = [
            self._search.with_pair(
                child, parents, interactions.best_pair(child, self.candidates(child))
            )
            for child, parents in enumerate(found.parents)
        ]

    def candidates(self, child: int) -> Ints:
        return self.along.candidates(child)

    def wish(self, child: int) -> Node:
        """Return a child's best node over all its predecessors."""
        return self.learn(child, self.candidates(child))

    def learn(self, child: int, candidates: Ints) -> Node:
        start = tuple(parent for parent in self._starts[child] if parent in candidates)
        candidates = np.array(start, dtype=np.intp) if has_passed(self._deadline) else candidates
        search, required, gaps = self._search, self.along.required[child], self._data.gaps
        if gaps is not None and gaps[child].any():
            # A drawn child would only confirm the parents that it was drawn from.
            search = self._new_search(Counter(self._data.take(np.flatnonzero(~gaps[child]))))
        return search.best(child, required, start, candidates)

    def gains(self, child: int, node: Node) -> dict[int, float]:
        if node.gains is not None:
            return node.gains
        required = self.along.required[child]
        return forward_gains(self._search.scorer.score, child, required, node.parents)

    def score(self, child: int, parents: Parents) -> float:
        """Return the score of the best node over some of its predecessors."""
        required = tuple(parent for parent in self.along.required[child] if parent in parents)
        optional = tuple(parent for parent in parents if parent not in required)
        return self._search.best(child, required, optional, np.array(optional, dtype=np.intp)).score


def _cost(wishes: Sequence[Node | Widened], nodes: Sequence[Node | Widened]) -> float:
    """Add up the nodes' losses. Growth is greedy, so one can also do better than it wished."""
    return sum(max(0, wish.score - node.score) for wish, node in zip(wishes, nodes, strict=True))
