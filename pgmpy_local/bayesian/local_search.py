"""Each node's best decision graph over its predecessors: a merged table or a grown graph.

Both are scored as the log probability of the child's column and of the structure itself, so they
can be compared. Merging finds regularities that no few tests express. Growing finds parents that
matter in one context only, which a table cannot afford.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.bayesian.families import CountFamilies
from pgmpy_local.bayesian.priors import posterior_means
from pgmpy_local.data import Counts, Dataset
from pgmpy_local.families.scorers import scorer_for
from pgmpy_local.leaves import merge_leaves
from pgmpy_local.leaves.dirichlet_kernels import prior_of
from pgmpy_local.leaves.growing import Grower
from pgmpy_local.measures import PenalizedDirichlet
from pgmpy_local.measures.dirichlet import FlatDirichlet
from pgmpy_local.search import greedy_parents

MEASURE = PenalizedDirichlet(alpha=0.3)


@dataclass(frozen=True, eq=False)
class Node:
    """A child's decision graph.

    Attributes
    ----------
    distributions
        One for each leaf.
    leaf_of
        Returns the leaf of every parent configuration.
    worth
        Returns what each parent adds to the `score`.
    """

    child: int
    parents: Parents
    score: float
    distributions: Floats
    leaf_of: Callable[[], Ints]
    worth: Callable[[], dict[int, float]]


class LocalSearch:
    """Finds the nodes of one data set. Threads may share it."""

    def __init__(self, data: Dataset, max_indegree: int | None) -> None:
        self._data, self._max_indegree = data, max_indegree
        self.families = CountFamilies(data, MEASURE, "unrestricted")
        self.table_scorer = scorer_for(self.families, merged=False)
        self._weights = np.ones(data.codes.shape[1]) if data.weights is None else data.weights

    def best(self, child: int, required: Parents, start: Parents, candidates: Ints) -> Node:
        """Return the better kind of node. A table begins with the parents in `start`."""
        table = self._merged_table(child, required, start, candidates)
        if not len(candidates):
            return table
        return self._grown_graph(child, required, candidates, table.score) or table

    def _merged_table(
        self, child: int, required: Parents, start: Parents, candidates: Ints
    ) -> Node:
        families, scorer = self.families, self.table_scorer
        parents = (*required, *(parent for parent in start if parent not in required))
        for parent in parents:
            candidates = candidates[candidates != parent]
        parents = greedy_parents(
            scorer,
            child,
            required=parents,
            candidates=candidates,
            max_indegree=self._max_indegree,
            min_improvement=0,
        )
        fitted = families.fit_without_idle_parents(child, parents, required)
        leaves, kept = fitted.leaves, fitted.parents

        @cache
        def worth() -> dict[int, float]:
            whole = scorer.score(child, kept)
            return {p: whole - scorer.score(child, tuple(q for q in kept if q != p)) for p in kept}

        return Node(
            child,
            kept,
            MEASURE.value(leaves.counts, leaves.sizes, fitted.family),
            posterior_means(leaves.counts),
            lambda: families.leaf_of_every_configuration(fitted),
            worth,
        )

    def _grown_graph(
        self, child: int, required: Parents, candidates: Ints, to_beat: float
    ) -> Node | None:
        families, testable = self.families, np.append(required, candidates).astype(np.intp)
        batches = families.tabulator.tabulate_additions(child, (), testable)
        crossing = np.concatenate([tables for _, tables, _ in batches])
        prior = prior_of(MEASURE, families.family(crossing, ()))
        tree = Grower(
            self._data,
            self._weights,
            child,
            testable,
            prior,
            required=required,
            max_indegree=self._max_indegree,
        ).grow(crossing)

        counts = np.array([leaf.counts for leaf in tree.leaves])
        backgrounds = np.array([leaf.background for leaf in tree.leaves])
        merged_into, family = np.arange(len(counts)), families.family(counts, (), len(counts))
        score = FlatDirichlet(MEASURE.alpha).value(counts, np.ones(len(counts)), family)
        if len(counts) > 2:
            apart = Counts(merged_into[:, None], counts)
            leaves = merge_leaves(apart, MEASURE, family, "unrestricted")
            if (merged := MEASURE.value(leaves.counts, leaves.sizes, family)) > score:
                pooled = np.zeros_like(leaves.counts)
                np.add.at(pooled, leaves.leaf_of, backgrounds * counts.sum(axis=1, keepdims=True))
                backgrounds = pooled / pooled.sum(axis=1, keepdims=True)
                score, merged_into, counts = merged, leaves.leaf_of, leaves.counts
        score -= tree.cost + len(required) * math.log(len(families.names))
        if score <= to_beat + 1e-6:
            return None
        parents = tuple(tree.gains)
        return Node(
            child,
            parents,
            score,
            posterior_means(counts, backgrounds),
            lambda: merged_into[tree.leaf_of(families.shape(parents))],
            lambda: tree.gains,
        )
