"""The default learner's node: the better of a table and a tree over some candidate parents.

A *table* suits a few parents that matter everywhere, as in networks that experts build. A *tree*
suits many parents that each matter in some contexts, and ordered ones. One score decides: the log
evidence of the leaves, less a price for the parents and for the rules that it takes to state them.
"""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data import Counter, Counts, Dataset, Schema, Variable
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.local.grower import MAX_TREE_CELLS, Growth, grow_tree, rule_price
from pgmpy_local.local.priors import log_evidence
from pgmpy_local.local.scoring import MAX_SEARCH_CELLS, Scorer, best_alpha
from pgmpy_local.local.tree import Tree
from pgmpy_local.measures import AdaptiveDirichlet
from pgmpy_local.measures.base import rounding_error
from pgmpy_local.model import DecisionGraph

# In nats, for each of a table's configurations without rows. They cost no fit, but they break up
# its rules: unpriced, they double the rules of sparse tables.
_EMPTY_PRICE = 0.1
_N_GROUPS = 4  # Quartiles show 85% of a shift, for three parameters a leaf.
_MANY_LEAVES = 12  # A smaller tree has too few branches to repeat a test in.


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


def tree_of_table(
    schema: Schema, child: int, parents: Parents, observed: Counts, limits: Limits
) -> Tree:
    """Grow a tree over given parents. Their table holds all that the rows say, and is shorter."""
    configurations, counts = observed
    rows, states = np.nonzero(counts)
    codes = np.zeros((len(schema.names), len(rows)), dtype=np.uint16)
    codes[list(parents)] = configurations[rows].T
    codes[child] = states
    cells = Dataset(schema, codes, counts[rows, states])
    growth = Growth(best_alpha(counts), 0, rule_price(counts.shape[1]), *limits)
    return grow_tree(cells, child, np.array(parents), growth, n_required=len(parents))


class NodeSearch:
    """Finds the nodes of one data set, where a parent costs so many nats. Threads may share it."""

    def __init__(self, counter: Counter, limits: Limits, parent_price: float) -> None:
        self._counter = counter
        self._schema = counter.schema
        self._limits = limits
        self._parent_price = parent_price
        self.scorer = table_scorer(counter)

    def best(self, child: int, required: Parents, start: Parents, candidates: Ints) -> Node:
        """Return the better of a table, which begins with the parents in `start`, and a tree."""
        node = self._table_or_tree(child, required, start, candidates)
        # The child of a required arc has fine bins, to carry the effect. Leaves are then so dear
        # that other parents would be missed, and those may be the effect's confounders.
        is_fine = self._schema.is_ordered[child] and self._schema.n_states[child] > _N_GROUPS
        if required and len(candidates) and is_fine:
            rival = self._for_grouped_states(child, required, start, candidates)
            if _beats(rival.score, node.score):
                return rival
        return node

    def given(self, child: int, parents: Parents) -> Node:
        """Return the better of a table and a tree over exactly these parents."""
        table = self._table(child, parents)
        score = table.score - self._price_of_rules(table)
        if not parents:
            return self._as_node(child, table, score)

        tree = tree_of_table(self._schema, child, parents, table.observed, self._limits)
        tree_score = log_evidence(tree.counts[tree.leaves]) - tree.cost
        if _beats(tree_score, score):
            return Node(tree.graph(child, parents, self._schema), tree_score, tree.gains)
        return self._as_node(child, table, score)

    def with_pair(self, child: int, parents: Parents, pair: Parents) -> Parents:
        """Return the parents with a `pair` more, if those are allowed and pay."""
        larger = tuple(dict.fromkeys(parents + pair))
        is_small = self._schema.n_configurations((child, *larger)) <= MAX_SEARCH_CELLS
        if not (pair and is_small and len(larger) <= self._limits.max_indegree):
            return parents
        pays = _beats(self._table(child, larger).score, self._table(child, parents).score)
        return larger if pays else parents

    def _for_grouped_states(
        self, child: int, required: Parents, start: Parents, candidates: Ints
    ) -> Node:
        """Return the node whose leaves best tell which quartile the child is in."""
        data = self._counter.data
        totals = self._counter.tabulate(child, ()).table[0]
        middles = (totals.cumsum() - totals / 2) / totals.sum()
        quartiles = np.searchsorted(np.arange(1, _N_GROUPS) / _N_GROUPS, middles)
        _, group_of = np.unique(quartiles, return_inverse=True)
        groups = range(group_of.max() + 1)

        codes = data.codes.copy()
        codes[child] = group_of[codes[child]]
        schema = self._schema.updated({child: Variable(data.names[child], list(groups))})
        counter = Counter(replace(data, schema=schema, codes=codes))
        node = NodeSearch(counter, self._limits, self._parent_price)._table_or_tree(
            child, required, start, candidates
        )

        # Within its group, a state does not depend on the leaf.
        within = sum(log_evidence(totals[None, group_of == group]) for group in groups)
        graph = node.graph._replace(values=np.zeros((len(node.graph.values), len(totals))))
        graph = graph._replace(values=graph.counts(data.codes, data.weights))
        return Node(graph, node.score + within, node.gains)

    def _table_or_tree(
        self, child: int, required: Parents, start: Parents, candidates: Ints
    ) -> Node:
        table = self._best_table(child, required, start, candidates)
        score = table.score
        if len(candidates) or required:
            score -= self._price_of_rules(table)
            tree, tree_score = self._best_tree(child, table, required, candidates)
            if _beats(tree_score, score):
                graph = tree.graph(child, tuple(tree.gains), self._schema)
                return Node(graph, tree_score, tree.gains)
        return self._as_node(child, table, score)

    def _as_node(self, child: int, table: _Table, score: float) -> Node:
        shape = self._schema.shape(table.parents)
        return Node(DecisionGraph.of_observed(child, table.parents, shape, table.observed), score)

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
            # The quick score proposes a parent, and the node's own score judges it.
            ranking = self.scorer.ranking(child, table.parents, candidates)
            if not len(ranking):
                break
            parent = candidates.item(ranking[0])
            larger = self._table(child, (*table.parents, parent))
            if not _beats(larger.score, table.score):
                break
            table = larger
            candidates = candidates[candidates != parent]
        return table

    def _price_of_rules(self, table: _Table) -> float:
        """Return what a table pays for being longer than a tree; infinity if it is past a limit."""
        schema = self._schema
        counts = table.observed.table
        n_observed, n_states = counts.shape
        n_configurations = schema.n_configurations(table.parents)
        fewest_rows = counts.sum(axis=1).min() if n_observed == n_configurations else 0
        if n_configurations > self._limits.max_leaves:
            return math.inf
        if fewest_rows < self._limits.min_samples_leaf:
            return math.inf
        price = _EMPTY_PRICE * (n_configurations - n_observed)
        # Where a tree would state one threshold, a table lists every state of an ordered parent.
        if any(schema.is_ordered[p] and schema.n_states[p] > 2 for p in table.parents):
            price += rule_price(n_states) * (n_observed - 1)
        return price

    def _best_tree(
        self, child: int, table: _Table, required: Parents, candidates: Ints
    ) -> tuple[Tree, float]:
        """Return a tree and its score. It takes its prior from the best table."""
        n_states = self._schema.n_states
        room = MAX_TREE_CELLS // self._schema.n_configurations((child, *required))
        candidates = candidates[n_states[candidates] <= room]
        # A tree keeps the tables of all candidates for each of its large leaves.
        if n_states[candidates].sum() * n_states[child] > BATCH_CELLS:
            candidates = np.intersect1d(candidates, np.array(table.parents, dtype=np.intp))
        testable = np.concatenate([np.array(required, dtype=np.intp), candidates])
        alpha = best_alpha(table.observed.table)
        growth = Growth(alpha, self._parent_price, rule_price(n_states[child]), *self._limits)

        tree, score = self._tree(child, testable, len(required), growth)
        if len(tree.leaves) <= _MANY_LEAVES:
            return tree, score
        # A parent that says which of the others matter is found late, and then in every branch. So
        # a second tree begins with the parent that gained most.
        strongest = max(tree.gains, key=tree.gains.__getitem__)
        if strongest == tree.first_variable:
            return tree, score
        growth = growth._replace(forced=(strongest,))
        rival, rival_score = self._tree(child, testable, len(required), growth)
        if rival_score > score:
            return rival, rival_score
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


def _beats(score: float, other: float) -> bool:
    return score > other + rounding_error(score)
