"""A node that averages many trees over one set of parents, and so is still a single table.

A first forest may split on any promising predecessor. If it predicts unseen rows better than the
node's single graph, the candidates that gain most in it ask to become parents too. A second forest
is grown over the parents that the budget grants.
"""

import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.bayesian.families import Conditional
from pgmpy_local.bayesian.local_search import LocalSearch
from pgmpy_local.local.forest import Forest
from pgmpy_local.local.grower import MAX_TREE_CELLS, Growth

_N_SCREENED = 64
_FALSE_SHARE = 0.2  # Of the nodes that get more parents.
_CHANCE_GAIN = 2.0  # In nats: what choosing the mixture's shares can gain by itself.
_ALPHA = 0.3
# The first forest only ranks candidates. The second grows deep, since its nodes are shrunk.
_FIRST_TREES, _FIRST_PRICE, _SECOND_PRICE = 10, 0.5, -2.5


class Widened(NamedTuple):
    """A single graph, the parents that a forest adds, and each candidate's share of its gain."""

    single: Conditional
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
    """Grows the forests of one data set. Threads may share it."""

    def __init__(self, local: LocalSearch, n_trees: int, seed: int) -> None:
        self._local, self._n_trees, self._seed = local, n_trees, seed

    def widened(self, single: Conditional, candidates: Ints) -> Widened:
        """Return the node with the further parents that a forest finds worth having."""
        if not (others := self._screened(single, candidates)):
            return Widened(single, (), {})
        forest = self._forest(single, single.parents + others, _FIRST_TREES, _FIRST_PRICE, False)
        importances = forest.importances[len(single.parents) :]
        if forest.gain <= 0 or not importances.any():
            return Widened(single, (), {})
        gains = forest.gain * importances / importances.sum()
        ranked = {others[i]: gains.item(i) for i in (-gains).argsort(kind="stable") if gains[i] > 0}
        return self.narrowed(Widened(single, (), ranked), np.array(list(ranked)))

    def narrowed(self, node: Widened, candidates: Ints) -> Widened:
        """Return the node with as many of these candidates as a table holds, the best first."""
        node = node._replace(added=())
        for parent in candidates.tolist():
            if self._fits(node.single.child, (*node.parents, parent)):
                node = node._replace(added=(*node.added, parent))
        return node

    def averaged(self, node: Widened) -> Conditional:
        """Return the mixture of the single graph and a forest over its parents and more."""
        single, parents = node.single, node.parents
        if not parents or not self._fits(single.child, parents):
            return single
        forest = self._forest(single, parents, self._n_trees, _SECOND_PRICE, bool(node.gains))
        if forest.gain <= (0 if node.gains else _CHANCE_GAIN):
            return single
        shape = self._local.families.shape(parents)
        table = forest.mixture(single.distributions[single.leaf_of.ravel()])
        return Conditional(single.child, parents, table, np.arange(len(table)).reshape(shape))

    def _screened(self, single: Conditional, candidates: Ints) -> Parents:
        """Return the candidates that do best alone, or beside the single graph's first parents."""
        if len(single.parents) >= self._local.limits.max_indegree:
            return ()
        child, scorer = single.child, self._local.table_scorer
        room = MAX_TREE_CELLS // self._local.families.n_configurations((child, *single.parents))
        others = candidates[~np.isin(candidates, single.parents)]
        others = others[self._local.data.sizes[others] <= room]
        if len(others) > _N_SCREENED:
            scores = (scorer.score_additions(child, p, others) for p in ((), single.parents[:3]))
            ranks = [(-score).argsort(kind="stable").argsort() for score in scores]
            others = others[np.minimum(*ranks).argsort(kind="stable")[:_N_SCREENED]]
        return tuple(others.tolist())

    def _fits(self, child: int, parents: Parents) -> bool:
        n_cells = self._local.families.n_configurations((child, *parents))
        return len(parents) <= self._local.limits.max_indegree and n_cells <= MAX_TREE_CELLS

    def _forest(
        self, single: Conditional, candidates: Parents, n_trees: int, price: float, is_proven: bool
    ) -> Forest:
        rows = self._local.data.select([*candidates, single.child]).distinct()
        _, max_leaves, min_samples_leaf = self._local.limits
        growth = Growth(_ALPHA, 0, price, math.inf, max_leaves, min_samples_leaf, math.inf)
        rng = np.random.default_rng([self._seed, single.child, len(candidates)])
        leaves = single.leaves(rows.codes[: len(single.parents)])
        return Forest(rows, leaves, growth, n_trees=n_trees, is_proven=is_proven, rng=rng)
