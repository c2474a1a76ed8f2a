"""A node that averages many trees over one set of parents, and so is still a single table.

A first forest may split on any promising predecessor. If it predicts unseen rows better than the
node's single graph, the candidates that gain most in it ask to become parents too. A second forest
is grown over the parents that the budget grants. The trees see subsamples of the rows and of the
candidates, as in Breiman, "Random forests" (2001).
"""

import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._threads import has_passed
from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data import Counter
from pgmpy_local.local import Limits
from pgmpy_local.local.forest import Forest
from pgmpy_local.local.grower import MAX_TREE_CELLS, Growth
from pgmpy_local.local.node_search import table_scorer
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import Constraints

_N_SCREENED = 64
_FALSE_SHARE = 0.2  # Of the nodes that get more parents.
_CHANCE_GAIN = 2.0  # In nats: what choosing the mixture's shares can gain by itself.
_ALPHA = 0.3
# The first forest only ranks candidates. The second grows deep, since its nodes are shrunk.
_FIRST_TREES, _FIRST_PRICE, _SECOND_PRICE = 10, 0.5, -2.5


class Widened(NamedTuple):
    """A single graph, the parents that a forest adds, and each candidate's share of its gain."""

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


def beyond_chance(nodes: list[Widened]) -> list[Widened]:
    """Keep a node's further parents only if its gain stands out among those of all nodes.

    A gain is a log likelihood ratio, so this is Benjamini and Hochberg's rule for e-values.
    """
    gains = np.array([sum(node.gains.values()) for node in nodes])
    bars = np.log(len(gains) / (_FALSE_SHARE * np.arange(1, len(gains) + 1)))
    bar = bars[np.sort(gains)[::-1] >= bars].min(initial=np.inf)
    return [
        node if gain >= bar else Widened(node.single, (), {})
        for node, gain in zip(nodes, gains, strict=True)
    ]


class Averager:
    """Grows the forests of one data set, beside its `singles`. Threads may share it.

    As a `NodeLearner`, it chooses among the parents that each node's first forest found.
    """

    def __init__(
        self,
        counter: Counter,
        singles: list[DecisionGraph],
        along: Constraints,
        limits: Limits,
        *,
        n_trees: int,
        seed: int,
        deadline: float,
    ) -> None:
        self._data, self._schema, self._scorer = counter.data, counter.schema, table_scorer(counter)
        self._singles, self._along, self._limits = singles, along, limits
        self._n_trees, self._seed, self._deadline = n_trees, seed, deadline
        self._gains: dict[int, dict[int, float]] = {}

    def wish(self, child: int) -> Widened:
        """Return the node with the further parents that a forest finds worth having."""
        single = self._singles[child]
        if not (others := self._screened(single)):
            return Widened(single, (), {})
        forest = self._forest(single, single.parents + others, _FIRST_TREES, _FIRST_PRICE, False)
        importances = forest.importances[len(single.parents) :]
        if forest.gain <= 0 or not importances.any():
            return Widened(single, (), {})
        gains = forest.gain * importances / importances.sum()
        best = (-gains).argsort(kind="stable")
        self._gains[child] = {others[i]: gains.item(i) for i in best if gains[i] > 0}
        return self.learn(child, self.candidates(child))

    def candidates(self, child: int) -> Ints:
        """Return the parents that the first forest found, the best first."""
        return np.array(list(self._gains[child]), dtype=np.intp)

    def gains(self, child: int, node: Widened) -> dict[int, float]:
        """Return what the added parents gain."""
        return {parent: node.gains[parent] for parent in node.added}

    def learn(self, child: int, candidates: Ints) -> Widened:
        """Return the node with as many of these candidates as a table holds."""
        node = Widened(self._singles[child], (), self._gains[child])
        for parent in candidates.tolist():
            if self._fits(child, (*node.parents, parent)):
                node = node._replace(added=(*node.added, parent))
        return node

    def averaged(self, node: Widened) -> DecisionGraph:
        """Return the mixture of the single graph and a forest over its parents and more."""
        single, parents = node.single, node.parents
        if not parents or not self._fits(single.child, parents) or has_passed(self._deadline):
            return single
        forest = self._forest(single, parents, self._n_trees, _SECOND_PRICE, bool(node.gains))
        if forest.gain <= (0 if node.gains else _CHANCE_GAIN):
            return single
        shape = self._schema.shape(parents)
        table = forest.mixture(single.values[single.leaf_of.ravel()])
        return DecisionGraph(single.child, parents, np.arange(len(table)).reshape(shape), table)

    def _screened(self, single: DecisionGraph) -> Parents:
        """Return the candidates that do best alone, or beside the single graph's first parents."""
        if len(single.parents) >= self._limits.max_indegree or has_passed(self._deadline):
            return ()
        child, candidates = single.child, self._along.candidates(single.child)
        room = MAX_TREE_CELLS // self._schema.n_configurations(single.variables)
        others = candidates[~np.isin(candidates, single.parents)]
        others = others[self._schema.n_states[others] <= room]
        if len(others) > _N_SCREENED:
            ranks = [
                self._scorer.ranking(child, p, others).argsort() for p in ((), single.parents[:3])
            ]
            others = others[np.minimum(*ranks).argsort(kind="stable")[:_N_SCREENED]]
        return tuple(others.tolist())

    def _fits(self, child: int, parents: Parents) -> bool:
        n_cells = self._schema.n_configurations((child, *parents))
        return len(parents) <= self._limits.max_indegree and n_cells <= MAX_TREE_CELLS

    def _forest(
        self,
        single: DecisionGraph,
        candidates: Parents,
        n_trees: int,
        price: float,
        is_proven: bool,
    ) -> Forest:
        rows = self._data.select([*candidates, single.child]).distinct()
        _, max_leaves, min_samples_leaf = self._limits
        growth = Growth(_ALPHA, 0, price, math.inf, max_leaves, min_samples_leaf, math.inf)
        rng = np.random.default_rng([self._seed, single.child, len(candidates)])
        leaves = single._replace(parents=tuple(range(len(single.parents)))).leaves(rows.codes)
        return Forest(rows, leaves, growth, n_trees=n_trees, is_proven=is_proven, rng=rng)
