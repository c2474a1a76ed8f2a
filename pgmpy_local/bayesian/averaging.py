"""A node that averages many graphs over one set of parents, and so is still a single table.

A first forest may split on any promising predecessor. If it predicts unseen rows clearly better
than the node's single graph, the candidates that gain most in it become parents too. A second
forest, of plain trees and of deep randomised ones, is grown over the parents alone.
"""

import math

import numpy as np

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.bayesian.families import Conditional
from pgmpy_local.bayesian.forest import Forest, Kind
from pgmpy_local.bayesian.local_search import LocalSearch, Node
from pgmpy_local.data import Dataset
from pgmpy_local.local.growing import MAX_CELLS

_N_SCREENED = 64
_FALSE_SHARE = 0.2  # Of the nodes that get more parents.
_GAIN_TO_MIX = 5  # In nats on unseen rows, which flatter the parents that they helped to choose.
_PLAIN, _RANDOMISED = Kind(price=1.0, share=1.0), Kind(price=-3.0, share=0.25)


def beyond_chance(singles: list[Node], widened: list[Node]) -> list[Node]:
    """Keep a node's further parents only if its gain stands out among those of all nodes.

    A gain is a log likelihood ratio, so this is Benjamini and Hochberg's rule for e-values.
    """
    gains = np.array([wide.score - one.score for one, wide in zip(singles, widened, strict=True)])
    bars = np.log(len(gains) / (_FALSE_SHARE * np.arange(1, len(gains) + 1)))
    bar = bars[np.sort(gains)[::-1] >= bars].min(initial=np.inf)
    return [pair[int(gain >= bar)] for gain, *pair in zip(gains, singles, widened, strict=True)]


class Averager:
    """Averages the nodes of one data set. Threads may share it."""

    def __init__(
        self, data: Dataset, local: LocalSearch, n_trees: int, max_indegree: int | None, seed: int
    ) -> None:
        self._data, self._families, self._scorer = data, local.families, local.table_scorer
        self._n_trees, self._max_indegree, self._seed = n_trees, max_indegree, seed

    def widened(self, single: Node, candidates: Ints) -> Node:
        """Return a node with more parents, whose score is higher by what unseen rows gained."""
        is_full = len(single.parents) == self._max_indegree
        if is_full or not (others := self._screened(single, candidates)):
            return single
        kind = Kind(price=math.log(len(self._data.names)) / 4, share=0.5)
        forest = self._forest(single, (*single.parents, *others), [kind])
        gains, added = forest.gains[len(single.parents) :], dict[int, float]()
        for i in (-gains).argsort(kind="stable"):
            if gains[i] > 0 and self._fits(single.child, (*single.parents, *added, others[i])):
                added[others[i]] = gains[i]
        worth = {parent: forest.gain * gain / sum(added.values()) for parent, gain in added.items()}
        return self.over(single, (*single.parents, *added), single.worth() | worth)

    def over(self, single: Node, parents: Parents, worth: dict[int, float]) -> Node:
        """Return a node that averages over these parents, the single graph's first."""

        def estimate() -> Conditional:
            if not parents or not self._fits(single.child, parents):
                return single.estimate()
            forest = self._forest(single, parents, [_PLAIN, _RANDOMISED])
            is_better = forest.gain > _GAIN_TO_MIX
            table = forest.mixture() if is_better else forest.without_trees()
            shape = self._families.shape(used := parents if is_better else single.parents)
            return Conditional(single.child, used, table, np.arange(len(table)).reshape(shape))

        score = single.score + sum(worth[parent] for parent in parents[len(single.parents) :])
        return Node(single.child, parents, score, estimate, lambda: worth)

    def _screened(self, single: Node, candidates: Ints) -> Parents:
        """Return the candidates that do best alone, or beside the single graph's best parents."""
        child = single.child
        room = MAX_CELLS // self._families.n_configurations((child, *single.parents))
        others = candidates[~np.isin(candidates, single.parents)]
        others = others[np.take(self._families.n_states, others) <= room]
        if len(others) > _N_SCREENED:
            best = tuple(sorted(single.parents, key=single.worth().__getitem__, reverse=True)[:3])
            scores = (self._scorer.score_additions(child, given, others) for given in ((), best))
            ranks = [(-score).argsort(kind="stable").argsort() for score in scores]
            others = others[np.minimum(*ranks).argsort(kind="stable")[:_N_SCREENED]]
        return tuple(others.tolist())

    def _fits(self, child: int, parents: Parents) -> bool:
        is_few = self._max_indegree is None or len(parents) <= self._max_indegree
        return is_few and self._families.n_configurations((child, *parents)) <= MAX_CELLS

    def _forest(self, single: Node, candidates: Parents, kinds: list[Kind]) -> Forest:
        rows = self._data.select([*candidates, single.child]).distinct()
        rng = np.random.default_rng([self._seed, single.child, len(kinds)])
        return Forest(rows, single.estimate(), kinds, self._n_trees, rng)
