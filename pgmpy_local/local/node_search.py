"""The default learner's node: the better of a table and a tree over some candidate parents.

A *table* suits a few parents that matter everywhere, as in networks that experts build. A *tree*
suits many parents that each matter in some contexts, and ordered ones. One score decides: the log
evidence of the leaves, less a price for the parents and for the rules that it takes to state them.
"""

import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data import Counter, Counts
from pgmpy_local.local.grower import MAX_TREE_CELLS, Growth, Tree, grow_tree, rule_price
from pgmpy_local.local.priors import log_evidence
from pgmpy_local.local.scoring import MAX_SEARCH_CELLS, Scorer, best_alpha
from pgmpy_local.measures import AdaptiveDirichlet
from pgmpy_local.measures.base import rounding_error
from pgmpy_local.model import DecisionGraph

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
    """A graph of counts, its score, and if it is a tree, what each parent gains in it."""

    graph: DecisionGraph
    score: float
    gains: dict[int, float] | None = None

    @property
    def parents(self) -> Parents:
        """The graph's parents."""
        return self.graph.parents


class _Table(NamedTuple):
    parents: Parents
    observed: Counts
    score: float  # Without the price of its rules.


def table_scorer(counter: Counter) -> Scorer:
    """Return a quick stand-in for a node's score, which picks the tables that are worth judging."""
    # A table with far more cells than rows is slow to count, and a tree would beat it.
    return Scorer(counter, AdaptiveDirichlet(), max(MAX_TREE_CELLS, 4 * counter.data.n_rows))


class NodeSearch:
    """Finds the nodes of one data set, where a parent costs so many nats. Threads may share it."""

    def __init__(self, counter: Counter, limits: Limits, parent_price: float) -> None:
        self._counter, self._schema, self._limits = counter, counter.schema, limits
        self._parent_price, self.scorer = parent_price, table_scorer(counter)

    def best(self, child: int, required: Parents, start: Parents, candidates: Ints) -> Node:
        """Return the better of a table, which begins with the parents in `start`, and a tree."""
        table = self._best_table(child, required, start, candidates)
        score = table.score
        if len(candidates) or required:
            score -= self._price_of_rules(table)
            tree, its_score = self._best_tree(child, table, required, candidates)
            if its_score > score + rounding_error(its_score):
                graph = tree.graph(child, tuple(tree.gains), self._schema)
                return Node(graph, its_score, tree.gains)
        shape = self._schema.shape(table.parents)
        return Node(DecisionGraph.of_observed(child, table.parents, shape, table.observed), score)

    def given(self, child: int, parents: Parents) -> Node:
        """Return the better of a table and a tree over exactly these parents."""
        return self.best(child, parents, (), np.empty(0, dtype=np.intp))

    def with_pair(self, child: int, parents: Parents, pair: Parents) -> Parents:
        """Return the parents with a `pair` more, if those are allowed and pay."""
        larger = tuple(dict.fromkeys(parents + pair))
        is_small = self._schema.n_configurations((child, *larger)) <= MAX_SEARCH_CELLS
        if pair and is_small and len(larger) <= self._limits.max_indegree:
            return self._improved(child, self._table(child, parents), [larger]).parents
        return parents

    def _table(self, child: int, parents: Parents) -> _Table:
        observed = self._counter.tabulate(child, parents)
        score = log_evidence(observed.table) - self._parent_price * len(parents)
        return _Table(parents, observed, score)

    def _best_table(
        self, child: int, required: Parents, start: Parents, candidates: Ints
    ) -> _Table:
        """Add the best parent, for as long as one pays."""
        table = self._table(child, tuple(dict.fromkeys(required + start)))
        for parent in start:
            candidates = candidates[candidates != parent]
        while len(candidates) and len(table.parents) < self._limits.max_indegree:
            best = candidates[self.scorer.ranking(child, table.parents, candidates)[:_N_JUDGED]]
            larger = self._improved(child, table, [(*table.parents, p) for p in best.tolist()])
            if larger is table:
                break
            table, candidates = larger, candidates[candidates != larger.parents[-1]]
        return table

    def _improved(self, child: int, table: _Table, rivals: list[Parents]) -> _Table:
        for parents in rivals:
            rival = self._table(child, parents)
            table = rival if rival.score > table.score + rounding_error(table.score) else table
        return table

    def _price_of_rules(self, table: _Table) -> float:
        """Return what a table pays for being longer than a tree; infinity if it is past a limit."""
        schema, (n_observed, n_states) = self._schema, table.observed.table.shape
        n_columns = schema.n_configurations(table.parents)
        fewest_rows = table.observed.table.sum(axis=1).min() if n_observed == n_columns else 0
        if n_columns > self._limits.max_leaves or fewest_rows < self._limits.min_samples_leaf:
            return math.inf
        ignores_order = any(schema.is_ordered[p] and schema.n_states[p] > 2 for p in table.parents)
        price = _EMPTY_PRICE * (n_columns - n_observed)
        return price + rule_price(n_states) * (n_observed - 1) * ignores_order

    def _best_tree(
        self, child: int, table: _Table, required: Parents, candidates: Ints
    ) -> tuple[Tree, float]:
        """Return a tree and its score. It takes its prior from the best table."""
        n_states = self._schema.n_states
        room = MAX_TREE_CELLS // self._schema.n_configurations((child, *required))
        candidates = candidates[n_states[candidates] <= room]
        if n_states[candidates].sum() * n_states[child] > _MAX_HISTOGRAM_CELLS:
            candidates = np.intersect1d(candidates, np.array(table.parents, dtype=np.intp))
        testable = np.concatenate([np.array(required, dtype=np.intp), candidates])
        prices = self._parent_price, rule_price(n_states[child])
        growth = Growth(best_alpha(table.observed.table), *prices, *self._limits)

        tree, score = self._tree(child, testable, len(required), growth)
        # A parent that says which of the others matter is found late, and then in every branch.
        if len(tree.leaves) > _MANY_LEAVES:
            lead = max(tree.gains, key=tree.gains.__getitem__)
            if lead != tree.first_variable:
                growth = growth._replace(lead=testable.tolist().index(lead))
                rival, its_score = self._tree(child, testable, len(required), growth)
                return (rival, its_score) if its_score > score else (tree, score)
        return tree, score

    def _tree(
        self, child: int, testable: Ints, n_required: int, growth: Growth
    ) -> tuple[Tree, float]:
        tables = (table for _, table, _ in self._counter.tabulate_additions(child, (), testable))
        histogram = np.concatenate([np.empty((0, self._schema.n_states[child])), *tables])
        tree = grow_tree(
            self._counter.data, child, testable, growth, n_required=n_required, histogram=histogram
        )
        evidence = log_evidence(tree.counts[tree.leaves])
        return tree, evidence - tree.cost - self._parent_price * n_required
