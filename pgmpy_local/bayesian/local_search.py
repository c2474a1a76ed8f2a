"""Each node's best decision graph over its predecessors: a table or a tree, with merged leaves.

A *table* suits a few parents that matter everywhere, as in networks that experts build. A *tree*
suits many parents that each matter in some contexts, and ordered ones. One score decides: the log
evidence of the leaves, less a price for the parents and for the rules that it takes to state them.
"""

import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.bayesian.families import Conditional, CountFamilies
from pgmpy_local.data import Dataset, strides
from pgmpy_local.families.scorers import MAX_SEARCH_CELLS, scorer_for
from pgmpy_local.local.evidence import best_alpha
from pgmpy_local.local.grower import MAX_TREE_CELLS, Growth, Tree, grow_tree, rule_price
from pgmpy_local.local.pooling import pool_alike
from pgmpy_local.local.priors import log_evidence, posterior_means
from pgmpy_local.measures import AdaptiveDirichlet
from pgmpy_local.measures.base import rounding_error
from pgmpy_local.structure import forward_gains

_EMPTY_PRICE = 0.1  # In nats, for a table's configuration without rows, which breaks up its rules.
_N_JUDGED = 3  # Of the candidates for a table's next parent.
_MANY_LEAVES = 12
_MAX_HISTOGRAM_CELLS = 2**22


class Limits(NamedTuple):
    """What the user allows a node."""

    max_indegree: float = math.inf
    max_leaves: float = math.inf
    min_samples_leaf: float = 0.0


class Node(NamedTuple):
    """A child's leaves, before they are merged.

    Attributes
    ----------
    counts
        One row for each leaf, and one column for each state of the child.
    leaves
        The tree that leads to them, or for a table their parent configurations.
    """

    child: int
    parents: Parents
    score: float
    counts: Floats
    leaves: Tree | Ints


class LocalSearch:
    """Finds the nodes of one data set. Threads may share it.

    Attributes
    ----------
    table_scorer
        A quick stand-in for the score, which picks the tables that are worth judging.
    parent_price
        What a parent costs, in nats.
    """

    def __init__(self, data: Dataset, limits: Limits) -> None:
        self.data, self.limits = data, limits
        self.families = CountFamilies(data, AdaptiveDirichlet(), "unrestricted")
        # A table with far more cells than rows is slow to count, and a tree would beat it.
        max_cells = max(MAX_TREE_CELLS, 4 * data.n_rows)
        self.table_scorer = scorer_for(self.families, merged=False, max_cells=max_cells)
        self.parent_price = math.log(len(data.names))

    def best(self, child: int, required: Parents, start: Parents, candidates: Ints) -> Node:
        """Return the better of a table, which begins with the parents in `start`, and a tree."""
        table = self._best_table(child, required, start, candidates)
        if not len(candidates) and not required:
            return table
        tree = self._tree(table, required, candidates)
        score = table.score - self._price_of_rules(table)
        is_better = tree.score > score + rounding_error(tree.score)
        return tree if is_better else table._replace(score=score)

    def table(self, child: int, parents: Parents) -> Node:
        """Return a table, whose score leaves out the price of its rules."""
        configurations, counts = self.families.tabulator.tabulate(child, parents)
        score = log_evidence(counts) - self.parent_price * len(parents)
        return Node(child, parents, score, counts, configurations)

    def with_pair(self, child: int, parents: Parents, pair: Parents) -> Parents:
        """Return the parents with two more, if those are allowed and pay."""
        larger = tuple(dict.fromkeys(parents + pair))
        is_small = self.families.n_configurations((child, *larger)) <= MAX_SEARCH_CELLS
        if is_small and len(larger) <= self.limits.max_indegree:
            return self._improved(self.table(child, parents), [larger]).parents
        return parents

    def gains(self, node: Node, required: Parents) -> dict[int, float]:
        """Return what each optional parent adds to a node."""
        if isinstance(node.leaves, Tree):
            return node.leaves.gains
        return forward_gains(self.table_scorer.score, node.child, required, node.parents)

    def estimate(self, node: Node, *, merge: bool = True) -> Conditional:
        """Give every parent configuration a leaf, and perhaps merge those that are alike."""
        shape, counts = self.families.shape(node.parents), node.counts
        if isinstance(node.leaves, Tree):
            leaf_of = node.leaves.tabulate(node.parents, shape)
        else:
            leaf_of = np.full(math.prod(shape), len(counts))
            leaf_of[node.leaves @ strides(shape)] = np.arange(len(counts))
            if len(leaf_of) > len(counts):  # Configurations without rows share an empty leaf.
                counts = np.vstack([counts, np.zeros(counts.shape[1])])
        if merge:
            pool_of, distributions = pool_alike(counts)
            leaf_of = pool_of[leaf_of]
        else:
            distributions = posterior_means(counts)
        return Conditional(node.child, node.parents, distributions, leaf_of.reshape(shape))

    def _best_table(self, child: int, required: Parents, start: Parents, candidates: Ints) -> Node:
        """Add the best parent, for as long as one pays."""
        node = self.table(child, tuple(dict.fromkeys(required + start)))
        for parent in start:
            candidates = candidates[candidates != parent]
        while len(candidates) and len(node.parents) < self.limits.max_indegree:
            scores = self.table_scorer.score_additions(child, node.parents, candidates)
            best = (-scores).argsort(kind="stable")[:_N_JUDGED]
            promising = candidates[best[scores[best] > -np.inf]].tolist()
            if (larger := self._improved(node, [(*node.parents, p) for p in promising])) is node:
                break
            node, candidates = larger, candidates[candidates != larger.parents[-1]]
        return node

    def _improved(self, node: Node, families: list[Parents]) -> Node:
        for parents in families:
            rival = self.table(node.child, parents)
            node = rival if rival.score > node.score + rounding_error(node.score) else node
        return node

    def _price_of_rules(self, table: Node) -> float:
        """Return what a table pays for being longer than a tree; infinity if it is past a limit."""
        n_columns, n_observed = self.families.n_configurations(table.parents), len(table.counts)
        fewest_rows = table.counts.sum(axis=1).min() if n_observed == n_columns else 0
        if n_columns > self.limits.max_leaves or fewest_rows < self.limits.min_samples_leaf:
            return math.inf
        ignores_order = any(
            self.data.is_ordered[p] and self.data.sizes[p] > 2 for p in table.parents
        )
        price = _EMPTY_PRICE * (n_columns - n_observed)
        return price + rule_price(table.counts.shape[1]) * (n_observed - 1) * ignores_order

    def _tree(self, table: Node, required: Parents, candidates: Ints) -> Node:
        child, sizes = table.child, self.data.sizes
        room = MAX_TREE_CELLS // self.families.n_configurations((child, *required))
        candidates = candidates[sizes[candidates] <= room]
        if sizes[candidates].sum() * sizes[child] > _MAX_HISTOGRAM_CELLS:
            candidates = np.intersect1d(candidates, np.array(table.parents, dtype=np.intp))
        testable = np.concatenate([np.array(required, dtype=np.intp), candidates])
        batches = self.families.tabulator.tabulate_additions(child, (), testable)
        histogram = np.concatenate([np.empty((0, sizes[child])), *(t for _, t, _ in batches)])
        prices = self.parent_price, rule_price(sizes[child])
        growth = Growth(best_alpha(table.counts), *prices, *self.limits)

        def grown(growth: Growth) -> tuple[Node, Tree]:
            tree = grow_tree(
                self.data,
                child,
                testable,
                growth,
                n_required=len(required),
                histogram=histogram.copy(),
            )
            counts = tree.counts[tree.leaves]
            score = log_evidence(counts) - tree.cost - self.parent_price * len(required)
            return Node(child, tuple(tree.gains), score, counts, tree), tree

        node, tree = grown(growth)
        # A parent that says which of the others matter is found late, and then in every branch.
        if len(node.counts) > _MANY_LEAVES:
            lead = max(tree.gains, key=tree.gains.__getitem__)
            if lead != tree.first_variable:
                rival, _ = grown(growth._replace(lead=testable.tolist().index(lead)))
                return rival if rival.score > node.score else node
        return node
