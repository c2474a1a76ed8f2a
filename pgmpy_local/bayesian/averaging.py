"""Nodes that average many trees over one set of parents, and so are still single tables.

Each node begins as its *single graph*, the table or tree that the search has grown.

1. A first forest may split on any promising predecessor. If it predicts unseen rows clearly better
   than the single graph, the candidates that gain most in it are proposed as further parents.
2. The budget grants those, within the room that the single graphs have left.
3. A second forest grows over the parents that were granted, and is mixed with the single graph.

The trees see subsamples of the rows and of the candidates, as in Breiman, "Random forests" (2001).
"""

import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._threads import has_passed, map_nodes
from pgmpy_local._typing import Ints, Parents
from pgmpy_local.bayesian.stages import Estimated, Grown, Settings
from pgmpy_local.local import estimate
from pgmpy_local.local.distilled import Distilled
from pgmpy_local.local.effects import keep_effects
from pgmpy_local.local.forest import Forest
from pgmpy_local.local.grower import MAX_TREE_CELLS, Growth
from pgmpy_local.local.node_search import table_scorer
from pgmpy_local.model import DecisionGraph

_N_SCREENED = 64  # The most candidates of a first forest, whose time grows with their number.
_FALSE_SHARE = 0.1  # Of the nodes whose trees are trusted, how many may have won by chance.
_ALPHA = 0.3  # The pseudo-count under which splits are judged.
# The first forest only ranks candidates, so a few trees will do. A small price for each split, in
# nats, halves its time.
_FIRST_TREES = 10
_FIRST_PRICE = 0.5
# The second forest even makes splits that lose this much, since its nodes are shrunk.
_SECOND_PRICE = -2.5


class _Widened(NamedTuple):
    """A single graph, the parents that are added to it, and what each candidate would gain."""

    single: DecisionGraph
    added: Parents
    gains: dict[int, float]

    @property
    def parents(self) -> Parents:
        """The single graph's parents, and then the added ones."""
        return self.single.parents + self.added

    @property
    def score(self) -> float:
        """What the added parents gain on unseen rows."""
        return sum(self.gains[parent] for parent in self.added)


def average(default: Estimated, n_trees: int, settings: Settings) -> Estimated:
    """Mix each node's single graph with a forest of that many trees, where that predicts better."""
    grown = default.grown
    averager = _Averager(grown, n_trees, settings)
    n_nodes = len(grown.nodes)

    proposed = map_nodes(averager.propose, n_nodes, settings.n_jobs, settings.show_progress)
    proposed = _beyond_chance(proposed)
    granted = grown.budget.share(proposed, averager)

    def mixed(child: int) -> DecisionGraph:
        return averager.mixed(granted[child], default.graphs[child])

    graphs = map_nodes(mixed, n_nodes, settings.n_jobs, settings.show_progress)
    losses = [max(0, best.score - node.score) for best, node in zip(proposed, granted, strict=True)]
    return Estimated(graphs, grown._replace(budget_cost=grown.budget_cost + sum(losses)))


def _beyond_chance(nodes: list[_Widened]) -> list[_Widened]:
    """Keep a node's further parents only if its gain stands out among those of all nodes.

    A gain is a log likelihood ratio, so this is Benjamini and Hochberg's rule for e-values.
    """
    gains = np.array([sum(node.gains.values()) for node in nodes])
    ranks = np.arange(1, len(gains) + 1)
    thresholds = np.log(len(gains) / (_FALSE_SHARE * ranks))
    is_passed = np.sort(gains)[::-1] >= thresholds
    least_gain = thresholds[is_passed].min(initial=np.inf)
    return [
        node if gain >= least_gain else _Widened(node.single, (), {})
        for node, gain in zip(nodes, gains, strict=True)
    ]


class _Averager:
    """Grows the forests of one data set, beside the `grown` nodes. Threads may share it.

    As a `NodeLearner`, it chooses among the parents that each node's first forest found.
    """

    def __init__(self, grown: Grown, n_trees: int, settings: Settings) -> None:
        self._counter = grown.counter
        self._schema = grown.counter.schema
        self._scorer = table_scorer(grown.counter)
        # Pooling leaves gives up a little fit for fewer rules, which a mixture loses anyway.
        self._singles = [
            estimate(node.graph, is_ordered=self._schema.is_ordered[child], merge=False)
            for child, node in enumerate(grown.nodes)
        ]
        self._along = grown.along
        self._n_trees = n_trees
        self._limits = settings.limits
        self._deadline = settings.deadline
        self._seed = int(np.random.default_rng(settings.random_state).integers(2**63))
        self._gains: dict[int, dict[int, float]] = {}  # By child and candidate, the best first.

    def propose(self, child: int) -> _Widened:
        """Return the node with the further parents that a first forest finds worth having."""
        single = self._singles[child]
        others = self._screened(single)
        if not others:
            return _Widened(single, (), {})
        forest = self._forest(single, single.parents + others, _FIRST_TREES, _FIRST_PRICE)
        importances = forest.importances[len(single.parents) :]
        if forest.gain <= 0 or not importances.any():
            return _Widened(single, (), {})

        gains = forest.gain * importances / importances.sum()
        ranking = (-gains).argsort(kind="stable")
        self._gains[child] = {others[i]: gains.item(i) for i in ranking if gains[i] > 0}
        return self.learn(child, self.candidates(child))

    def candidates(self, child: int) -> Ints:
        """Return the parents that the first forest found, the best first."""
        return np.array(list(self._gains[child]), dtype=np.intp)

    def gains(self, child: int, node: _Widened) -> dict[int, float]:
        """Return what the added parents gain."""
        return {parent: node.gains[parent] for parent in node.added}

    def learn(self, child: int, candidates: Ints) -> _Widened:
        """Return the node with as many of these candidates as a table holds."""
        node = _Widened(self._singles[child], (), self._gains[child])
        for parent in candidates.tolist():
            if self._fits(child, (*node.parents, parent)):
                node = node._replace(added=(*node.added, parent))
        return node

    def mixed(self, node: _Widened, default: DecisionGraph) -> DecisionGraph:
        """Return the mixture with a second forest, or the `default` graph if that is no better."""
        child = default.child
        parents = node.parents
        if not parents or not self._fits(child, parents) or has_passed(self._deadline):
            return default

        if node.gains:
            # Trees have clearly beaten this graph before, so it gets no benefit of the doubt.
            single = node.single
            chance_gain = 0.0
        else:
            # Most such graphs are right, and pooling their leaves has then improved them. Among
            # many of them, some forests still win by chance.
            single = default
            chance_gain = -math.log(_FALSE_SHARE)
        forest = self._forest(single, parents, self._n_trees, _SECOND_PRICE)
        if forest.gain <= chance_gain:
            return default

        # The trees keep only as much of their shares as chance leaves of their gain.
        trust = 1 - chance_gain / forest.gain
        table = forest.mixture(single.values[single.leaf_of.ravel()], trust)
        leaf_of = np.arange(len(table)).reshape(self._schema.shape(parents))
        graph = DecisionGraph(child, parents, leaf_of, table)
        graph = keep_effects(graph, self._counter, self._along.required[child], self._limits)
        rows = self._counter.data
        return Distilled.of(graph, graph.counts(rows.codes, rows.weights).sum(axis=1))

    def _screened(self, single: DecisionGraph) -> Parents:
        """Return the candidates that may be added to a graph, or those that do best alone."""
        if len(single.parents) >= self._limits.max_indegree or has_passed(self._deadline):
            return ()
        child = single.child
        others = self._along.candidates(child)
        others = others[~np.isin(others, single.parents)]
        most_states = MAX_TREE_CELLS // self._schema.n_configurations(single.variables)
        others = others[self._schema.n_states[others] <= most_states]
        if len(others) > _N_SCREENED:
            scores = self._scorer.score_additions(child, (), others)
            others = others[(-scores).argsort(kind="stable")[:_N_SCREENED]]
        return tuple(others.tolist())

    def _fits(self, child: int, parents: Parents) -> bool:
        n_cells = self._schema.n_configurations((child, *parents))
        return len(parents) <= self._limits.max_indegree and n_cells <= MAX_TREE_CELLS

    def _forest(
        self, single: DecisionGraph, candidates: Parents, n_trees: int, split_price: float
    ) -> Forest:
        """Grow a forest over some candidates, which begin with the single graph's parents."""
        rows = self._counter.data.select([*candidates, single.child]).distinct()
        first_columns = tuple(range(len(single.parents)))
        single_leaves = single._replace(parents=first_columns).leaves(rows.codes)
        growth = Growth(
            alpha=_ALPHA,
            parent_price=0.0,
            split_price=float(split_price),
            max_leaves=float(self._limits.max_leaves),
            min_samples_leaf=float(self._limits.min_samples_leaf),
            max_cells=math.inf,
        )
        # Each forest has a generator of its own, so that threads change nothing.
        rng = np.random.default_rng([self._seed, single.child, len(candidates)])
        return Forest(rows, single_leaves, growth, n_trees, rng)
