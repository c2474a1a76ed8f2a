"""Each node's best decision graph over its predecessors, of three kinds.

A *merged table* finds regularities that no few tests express. A *grown graph* finds parents that
matter in one context only, which a table cannot afford. A *pooled table* suits nodes whose columns
really differ: it keeps apart all but those that hardly do. Each is scored as the log probability of
the child's column and of the structure itself, so they can be compared.
"""

import math
from collections.abc import Callable
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, xlogy

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.bayesian.families import Conditional, CountFamilies
from pgmpy_local.bayesian.priors import log_evidence, posterior_means
from pgmpy_local.data import Counts, Dataset, strides
from pgmpy_local.families.scorers import scorer_for
from pgmpy_local.local import Leaves, merge_leaves
from pgmpy_local.local.dirichlet_kernels import prior_of
from pgmpy_local.local.growing import Grower
from pgmpy_local.local.pooling import pool_alike
from pgmpy_local.measures import PenalizedDirichlet
from pgmpy_local.structure import greedy_parents, without

MEASURE = PenalizedDirichlet(alpha=0.3)
"""What steers the searches, since it is quick. Their results are then judged by `log_evidence`."""

_N_SECOND_LOOKS, _SECOND_LOOK_LEVEL = 3, 0.02
_ROWS_PER_DF = 20
_MAX_BRANCH_CELLS = 2**24
# The other kinds are the best of many, and predict worse than they score. In nats a parameter:
_HEAD_START = 0.25


class Node(NamedTuple):
    """A child's decision graph.

    Attributes
    ----------
    estimate
        Returns its CPD.
    worth
        Returns what each parent adds to the `score`.
    """

    child: int
    parents: Parents
    score: float
    estimate: Callable[[], Conditional]
    worth: Callable[[], dict[int, float]]


class LocalSearch:
    """Finds the nodes of one data set. Threads may share it."""

    def __init__(self, data: Dataset, max_indegree: int | None) -> None:
        self._data, self._max_indegree = data, max_indegree
        self.families = CountFamilies(data, MEASURE, "unrestricted")
        self.table_scorer = scorer_for(self.families, merged=False)
        self._weights = data.row_weights
        self._parent_price = math.log(len(data.names))

    def best(self, child: int, required: Parents, start: Parents, candidates: Ints) -> Node:
        """Return the best kind of node. A table begins with the parents in `start`."""
        parents = (*required, *(parent for parent in start if parent not in required))
        parents = greedy_parents(
            self.table_scorer,
            child,
            required=parents,
            candidates=_other_candidates(candidates, parents),
            max_indegree=self._max_indegree,
            min_improvement=0,
        )
        best = self._merged_table(child, parents, required)
        if len(testable := self._testable(child, required, parents, candidates)) > len(required):
            grown = self._grown_graph(child, required, testable)
            best = grown if grown.score > best.score + 1e-6 else best
        pooled, n_parameters = self._pooled_table(
            child, parents, _other_candidates(candidates, parents)
        )
        is_better = pooled.score + _HEAD_START * n_parameters > best.score + 1e-6
        return pooled if pooled.parents and is_better else best

    def _merged_table(self, child: int, parents: Parents, required: Parents) -> Node:
        fitted = self.families.fit_without_idle_parents(child, parents, required)
        leaves, kept = fitted.leaves, fitted.parents
        return Node(
            child,
            kept,
            log_evidence(leaves.counts) + _log_partition_prior(leaves) - self._price(kept),
            lambda: self._conditional(
                child,
                kept,
                posterior_means(leaves.counts),
                self.families.leaf_of_every_configuration(fitted),
            ),
            cache(partial(self._worth, child, kept)),
        )

    def _pooled_table(self, child: int, parents: Parents, candidates: Ints) -> tuple[Node, int]:
        """Return the node, with the parameters of its observed configurations."""

        def judged(family: Parents) -> tuple[float, Parents, Counts]:
            observed = self.families.tabulator.tabulate(child, family)
            return log_evidence(observed.table) - self._price(family), family, observed

        # A faint parent can fail under the fixed prior, and yet pay under a stronger one. But so
        # can noise in a sparse table, so it has to pass a test as well.
        score, parents, observed = judged(parents)
        while len(candidates) and len(parents) != self._max_indegree:
            scores = self.table_scorer.score_additions(child, parents, candidates)
            nearest = [
                i
                for i in np.argsort(-scores, kind="stable")[:_N_SECOND_LOOKS]
                if scores[i] > -np.inf
            ]
            trials = [judged((*parents, parent)) for parent in candidates[nearest].tolist()]
            level = _SECOND_LOOK_LEVEL / len(candidates)
            trials = [t for t in trials if _p_value(observed.table, t[2].table) < level]
            if max((trial[0] for trial in trials), default=score) <= score + 1e-6:
                break
            score, parents, observed = max(trials, key=lambda trial: trial[0])
            candidates = _other_candidates(candidates, parents[-1:])

        def estimate() -> Conditional:
            shape, counts = self.families.shape(parents), observed.table
            row_of = np.full(math.prod(shape), len(counts))
            row_of[observed.configurations @ strides(shape)] = np.arange(len(counts))
            if len(row_of) > len(counts):  # Configurations without rows share an empty one.
                counts = np.vstack([counts, np.zeros(counts.shape[1])])
            pool_of, distributions = pool_alike(posterior_means(counts), counts.sum(axis=1) + 1)
            return self._conditional(child, parents, distributions, pool_of[row_of])

        node = Node(child, parents, score, estimate, cache(partial(self._worth, child, parents)))
        return node, observed.table[:, 1:].size

    def _testable(self, child: int, required: Parents, parents: Parents, candidates: Ints) -> Ints:
        """Return the variables to grow over: all, or the table's if one split could be huge."""
        for variables in [*required, *candidates.tolist()], parents:
            sizes = self.families.shape(tuple(variables))
            if (
                sum(sizes) * max(sizes, default=0) * self.families.n_states[child]
                <= _MAX_BRANCH_CELLS
            ):
                return np.array(variables, dtype=np.intp)
        return candidates[:0]

    def _grown_graph(self, child: int, required: Parents, testable: Ints) -> Node:
        families = self.families
        batches = families.tabulator.tabulate_additions(child, (), testable)
        crossing = np.concatenate([tables for _, tables, _ in batches])
        prior = prior_of(MEASURE, families.family(crossing, ()))
        grower = Grower(self._data, self._weights, child, testable, prior, len(required))
        tree = grower.grow(crossing, self._max_indegree)

        counts, parents = np.array([leaf.counts for leaf in tree.leaves]), tuple(tree.gains)
        leaves = Leaves(np.arange(len(counts)), counts, np.ones(len(counts)))
        score = log_evidence(counts)
        if len(counts) > 2:
            family = families.family(counts, (), len(counts))
            merged = merge_leaves(
                Counts(leaves.leaf_of[:, None], counts), MEASURE, family, "unrestricted"
            )
            if (rival := log_evidence(merged.counts) + _log_partition_prior(merged)) > score:
                leaves, score = merged, rival

        def estimate() -> Conditional:
            backgrounds = np.zeros_like(leaves.counts)
            weighted = [leaf.background * leaf.counts.sum() for leaf in tree.leaves]
            np.add.at(backgrounds, leaves.leaf_of, weighted)
            backgrounds /= backgrounds.sum(axis=1, keepdims=True)
            leaf_of = leaves.leaf_of[tree.leaf_of(families.shape(parents))]
            distributions = posterior_means(leaves.counts, backgrounds)
            return self._conditional(child, parents, distributions, leaf_of)

        return Node(
            child, parents, score - tree.cost - self._price(required), estimate, lambda: tree.gains
        )

    def _conditional(
        self, child: int, parents: Parents, distributions: Floats, leaf_of: Ints
    ) -> Conditional:
        shape = self.families.shape(parents)
        return Conditional(child, parents, distributions, leaf_of.reshape(shape))

    def _price(self, parents: Parents) -> float:
        return self._parent_price * len(parents)

    def _worth(self, child: int, parents: Parents) -> dict[int, float]:
        score = partial(self.table_scorer.score, child)
        whole = score(parents)
        return {p: whole - score(without(parents, p)) for p in parents}


def _other_candidates(candidates: Ints, parents: Parents) -> Ints:
    for parent in parents:
        candidates = candidates[candidates != parent]
    return candidates


def _p_value(coarse: Floats, fine: Floats) -> float:
    """Return that of the likelihood-ratio test between two tables, or 1 if they are too sparse."""
    before, after = (xlogy(t, t / t.sum(axis=1, keepdims=True)).sum() for t in (coarse, fine))
    df = (len(fine) - len(coarse)) * (np.count_nonzero(coarse.any(axis=0)) - 1)
    return chdtrc(df, 2 * (after - before)) if 0 < df <= fine.sum() / _ROWS_PER_DF else 1.0


def _log_partition_prior(leaves: Leaves) -> float:
    """Return what `PenalizedDirichlet` charges for a partition."""
    return sum(map(math.lgamma, leaves.sizes.tolist())) - math.lgamma(len(leaves.leaf_of) + 1)
