"""The stages of `DecisionGraphSearch`, between encoding the rows and building the network.

1. `infer_gaps` infers the missing cells. Each of its rounds runs the next two stages briefly.
2. `find_order` searches for an order of the variables, under a quick score of plain tables.
3. `grow` gives each node the better of a table and a tree over its predecessors, within the budget.
4. `estimate_all` turns their counts into distributions, and pools the leaves that agree.

With several estimators, `averaging` follows. With latent classes, `latent` replaces the last stage.
"""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from itertools import combinations
from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._threads import has_passed, map_nodes
from pgmpy_local._typing import Ints, Parents
from pgmpy_local.bayesian.em import Completed, Round, complete
from pgmpy_local.data import Counter, Dataset
from pgmpy_local.local import Limits, Node, NodeSearch, estimate
from pgmpy_local.local.effects import keep_effects
from pgmpy_local.local.node_search import table_scorer
from pgmpy_local.local.scoring import Scorer, forward_gains
from pgmpy_local.measures import Measure
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import Budget, Constraints, MaxCliqueCells, OrderSearch
from pgmpy_local.structure.budget import check_required
from pgmpy_local.structure.interactions import Interactions
from pgmpy_local.structure.orders import Found

# The search for an order scores plain tables, which seldom pay for more parents than this. The
# nodes that are grown afterward may have more.
_MAX_PARENTS = 8
# Each perturbation of a wide table takes long, and changes only a small part of its order.
_MAX_PERTURBATIONS = 50


class Settings(NamedTuple):
    """What the stages take from the options.

    Attributes
    ----------
    deadline
        When the time limit runs out, on the wall clock.
    sample_rows
        Of twice as many rows or more, the search for an order sees a sample of this many.
    reserved
        A variable that every clique keeps room for, since it may become a parent later.
    measure
        If there is one, the arcs are those that its plain tables favour, on all rows.
    """

    limits: Limits = Limits()
    max_clique_cells: MaxCliqueCells = "auto"
    n_restarts: int = 0
    random_state: int | None = 0
    n_jobs: int | None = 1
    show_progress: bool = False
    deadline: float = math.inf
    sample_rows: int = 10_000
    reserved: int | None = None
    measure: Measure | None = None

    def with_half_the_time(self) -> Self:
        """Return the settings for a stage that must leave as much time as it takes to the next."""
        return self._replace(deadline=(time.time() + self.deadline) / 2)

    def for_rounds(self) -> Self:
        """Return the settings for a search that is run many times, and so has to be brief."""
        return self._replace(n_restarts=0, show_progress=False)


class Grown(NamedTuple):
    """Each variable's node, and what later stages need to know about them.

    Attributes
    ----------
    counter
        The rows that they were learned from.
    along
        The constraints of the order that the arcs follow.
    budget
        The room that is left in the cliques, and the arcs that were refused.
    budget_cost
        What the refusals took from the nodes' scores, in nats.
    parent_price
        What each parent has cost its child's score, in nats.
    score
        Gives the score of any other family, as `edge_confidence` asks.
    """

    nodes: list[Node]
    counter: Counter
    along: Constraints
    budget: Budget
    budget_cost: float
    parent_price: float
    score: Callable[[int, Parents], float]


class Estimated(NamedTuple):
    """Each variable's graph of probabilities, and the nodes that those were made from."""

    graphs: list[DecisionGraph]
    grown: Grown


def infer_gaps(
    data: Dataset, constraints: Constraints, settings: Settings
) -> tuple[Completed, list[int] | None]:
    """Infer the missing cells. Also return the last round's order, if there were any rounds."""
    if data.gaps is not None:
        # EM would take long before the search refused these arcs.
        check_required(data.schema, constraints.required, settings.max_clique_cells)
    order = None

    def learn(this: Round) -> list[DecisionGraph]:
        nonlocal order
        # With a seed of its own, each round tries other perturbations.
        brief = settings.for_rounds()._replace(random_state=this.number)
        start = order if this.is_annealing else None
        found = find_order(Counter(this.sample), constraints, brief, start)
        order = found.order
        grown = grow(Counter(this.rows), constraints, found, brief)
        return [node.graph for node in grown.nodes]

    completed = complete(
        data,
        learn,
        settings.random_state,
        given=constraints.required,
        anneal=True,
        deadline=settings.with_half_the_time().deadline,
        show_progress=settings.show_progress,
    )
    return completed, order


def grow_completed(
    data: Dataset, constraints: Constraints, settings: Settings
) -> tuple[Grown, Dataset]:
    """Run the first three stages. Also return the last completion of the rows."""
    completed, order = infer_gaps(data, constraints, settings)
    counter = Counter(completed.expected)
    # The stacked completions would give the same order, in many times the time.
    of_last = counter if data.gaps is None else Counter(completed.last)
    found = find_order(of_last, constraints, settings, start=order)
    return grow(counter, constraints, found, settings), completed.last


def find_order(
    counter: Counter, constraints: Constraints, settings: Settings, start: list[int] | None = None
) -> Found:
    """Return the best order of one search, and of the restarts from random orders.

    The first search may begin at `start`, an order that was found on much the same rows.
    """
    data = counter.data
    n_variables = len(data.names)
    n_perturbations = min(max(10, n_variables), _MAX_PERTURBATIONS)
    deadline = settings.with_half_the_time().deadline
    rng = np.random.default_rng(settings.random_state)
    sampling_seed, *seeds = rng.integers(2**63, size=settings.n_restarts + 2)

    measure = settings.measure
    scorer = table_scorer(counter) if measure is None else Scorer(counter, measure)
    sample_scorer = scorer
    is_large = min(data.codes.shape[1], data.n_rows) >= 2 * settings.sample_rows
    is_sampled = is_large and measure is None
    if is_sampled:
        sample = data.sample(settings.sample_rows, np.random.default_rng(sampling_seed))
        sample_scorer = table_scorer(Counter(sample))

    # Threads go to the restarts if there are any, and else to the counting of the one search.
    n_jobs_within, n_jobs_among = (1, settings.n_jobs) if seeds[1:] else (settings.n_jobs, 1)
    new_search = partial(
        OrderSearch, max_parents=_MAX_PARENTS, deadline=deadline, n_jobs=n_jobs_within
    )

    def search_once(number: int) -> Found | None:
        is_restart = number > 0
        if is_restart and has_passed(deadline):
            return None
        rng = np.random.default_rng(seeds[number])
        search = new_search(sample_scorer, constraints, rng, schema=data.schema)
        if is_restart:
            found = search.run(n_perturbations, rng.permutation(n_variables).tolist())
        elif start:
            # A good order needs only a short search.
            found = search.run(n_perturbations // 5, start, rough=False)
        else:
            found = search.run(n_perturbations)
        if not is_sampled or has_passed(deadline):
            return found

        # A sample shows which variables are joined, but it takes all rows to direct the arcs.
        families = [(child, *parents) for child, parents in enumerate(found.parents)]
        near = within_families(constraints, families)
        return new_search(scorer, near, rng).run(0, found.order, rough=False)

    def score_on_all_rows(found: Found) -> float:
        return sum(scorer.score(child, parents) for child, parents in enumerate(found.parents))

    tries = map_nodes(search_once, len(seeds), n_jobs_among, settings.show_progress, "start")
    results = [found for found in tries if found is not None]
    if len(results) == 1:
        return results[0]
    # Their own scores do not compare if time ran out before each had seen all rows.
    return max(results, key=score_on_all_rows)


def within_families(constraints: Constraints, families: Sequence[Parents]) -> Constraints:
    """Return the constraints that allow optional arcs only between members of one family."""
    return constraints.among(pair for family in families for pair in combinations(family, 2))


def grow(counter: Counter, constraints: Constraints, found: Found, settings: Settings) -> Grown:
    """Learn each node over all its predecessors, and again where the budget refuses a parent.

    If the rows mark their drawn cells as `gaps`, a node is learned from those that say
    anything of it.
    """
    budget = Budget(
        counter.schema, constraints.required, settings.max_clique_cells, reserved=settings.reserved
    )
    kind = _NodesAlongOrder if settings.measure is None else _NodesOfMeasure
    learner = kind(counter, constraints, found, settings)
    preferred = map_nodes(learner.best, len(found.order), settings.n_jobs, settings.show_progress)
    nodes = budget.share(preferred, learner)

    # Growth is greedy, so a node can also do better once it is refused a parent.
    losses = [max(0, best.score - node.score) for best, node in zip(preferred, nodes, strict=True)]
    return Grown(
        nodes, counter, learner.along, budget, sum(losses), learner.parent_price, learner.score
    )


def estimate_all(grown: Grown, limits: Limits) -> list[DecisionGraph]:
    """Return each node's graph of probabilities, in which required parents keep their effects."""
    is_ordered = grown.counter.schema.is_ordered
    graphs = []
    for child, node in enumerate(grown.nodes):
        graph = estimate(node.graph, is_ordered=is_ordered[child])
        graphs.append(keep_effects(graph, grown.counter, grown.along.required[child], limits))
    return graphs


class _NodesAlongOrder:
    """The `NodeLearner` whose candidates are each child's predecessors in an order.

    Attributes
    ----------
    along
        The constraints of that order.
    parent_price
        What a parent costs, in nats: about the log odds against an arc between two variables. So
        the sparser the network, the more evidence each arc needs.
    """

    def __init__(
        self, counter: Counter, constraints: Constraints, found: Found, settings: Settings
    ) -> None:
        self._data = counter.data
        self._settings = settings
        self.along = constraints.along([counter.schema.names[v] for v in found.order])

        n_pairs = len(found.order) ** 2 / 2
        n_arcs = sum(len(parents) for parents in found.parents)
        self.parent_price = math.log1p(n_pairs / (n_arcs + 1))
        self._search = NodeSearch(counter, settings.limits, self.parent_price)
        self._first_parents = found.parents
        rng = np.random.default_rng(settings.random_state)
        self._interactions = Interactions(self._data, rng)

    def candidates(self, child: int) -> Ints:
        """Return the optional parents that a child may have."""
        return self.along.candidates(child)

    def best(self, child: int) -> Node:
        """Return a child's best node over all its predecessors."""
        return self.learn(child, self.candidates(child))

    def learn(self, child: int, candidates: Ints) -> Node:
        """Return a child's best node with no optional parents but these."""
        allowed = candidates.tolist()
        parents = tuple(parent for parent in self._first_parents[child] if parent in allowed)
        if has_passed(self._settings.deadline):
            candidates = np.array(parents, dtype=np.intp)
        # The search for the order adds one parent at a time, and so misses a pair that matters
        # only together.
        pair = self._interactions.best_pair(child, candidates)

        search = self._search
        gaps = self._data.is_blank
        if self._data.gaps is not None and gaps[child].any():
            # A drawn child would only confirm the parents that it was drawn from. One that was
            # drawn within a set says more than that, and may be all that its column has.
            observed = self._data.take(np.flatnonzero(~gaps[child]))
            search = NodeSearch(Counter(observed), self._settings.limits, self.parent_price)
        return search.best(child, self.along.required[child], parents, candidates, pair)

    def gains(self, child: int, node: Node) -> dict[int, float]:
        """Return what each optional parent gains a child's node."""
        if node.gains is not None:
            return node.gains
        required = self.along.required[child]
        return forward_gains(self._search.scorer.score, child, required, node.parents)

    def score(self, child: int, parents: Parents) -> float:
        """Return the score of the best node over some of its predecessors."""
        required = tuple(parent for parent in self.along.required[child] if parent in parents)
        optional = tuple(parent for parent in parents if parent not in required)
        candidates = np.array(optional, dtype=np.intp)
        return self._search.best(child, required, optional, candidates).score


class _NodesOfMeasure(_NodesAlongOrder):
    """The `NodeLearner` that keeps the parents which the user's measure chose, and finds leaves."""

    def __init__(
        self, counter: Counter, constraints: Constraints, found: Found, settings: Settings
    ) -> None:
        assert settings.measure is not None
        super().__init__(counter, constraints, found, settings)
        self._scorer = Scorer(counter, settings.measure)

    def learn(self, child: int, candidates: Ints) -> Node:
        optional = tuple(parent for parent in self._first_parents[child] if parent in candidates)
        return self._search.given(child, self.along.required[child] + optional)

    def gains(self, child: int, node: Node) -> dict[int, float]:
        return forward_gains(self.score, child, self.along.required[child], node.parents)

    def score(self, child: int, parents: Parents) -> float:
        return self._scorer.score(child, parents)
