"""The default learner's node: the better of a table and a tree over some candidate parents.

A *table* suits a few parents that matter everywhere, as in networks that experts build. A *tree*
suits many parents that each matter in some contexts, and ordered ones. One score decides: the log
evidence of the leaves, less a price for the parents and for the rules that it takes to state them.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Ints, Parents
from pgmpy_local.data import Counter, Counts, Dataset, Schema, Variable
from pgmpy_local.data.counting import Rows
from pgmpy_local.local.dirichlet import best_alpha
from pgmpy_local.local.grower import MAX_TREE_CELLS, Growth, grow_tree, rule_price
from pgmpy_local.local.priors import log_evidence
from pgmpy_local.local.rivals import (
    Limits,
    Rivals,
    Start,
    Table,
    beats,
    best_table_and_tree,
    judged,
    price_of_rules,
)
from pgmpy_local.local.scoring import Scorer
from pgmpy_local.local.tree import Tree
from pgmpy_local.measures import AdaptiveDirichlet
from pgmpy_local.model import DecisionGraph

_N_GROUPS = 4  # Quartiles show 85% of a shift, for three parameters a leaf.


class Node(NamedTuple):
    """A graph of counts, its score, and if it is a tree, what each parent gains in it."""

    graph: DecisionGraph
    score: float
    gains: dict[int, float] | None = None

    @property
    def parents(self) -> Parents:
        """The graph's parents."""
        return self.graph.parents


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
    growth = Growth(best_alpha(counts), 0.0, rule_price(counts.shape[1]), *limits)
    is_open = np.ones((1, len(parents)), dtype=bool)
    return grow_tree(Rows.of(cells), int(child), np.array(parents), len(parents), growth, is_open)


class NodeSearch:
    """Finds the nodes of one data set, where a parent costs so many nats. Threads may share it."""

    def __init__(self, counter: Counter, limits: Limits, parent_price: float) -> None:
        self._counter = counter
        self._schema = counter.schema
        self._limits = Limits(*map(float, limits))
        self._parent_price = float(parent_price)
        self.scorer = table_scorer(counter)

    def best(
        self, child: int, required: Parents, parents: Parents, candidates: Ints, pair: Parents = ()
    ) -> Node:
        """Return the better of a table and a tree. `Start` explains `parents` and `pair`."""
        start = Start(parents, pair)
        node = self._table_or_tree(child, required, start, candidates)
        # The child of a required arc has fine bins, to carry the effect. Leaves are then so dear
        # that other parents would be missed, and those may be the effect's confounders.
        is_fine = self._schema.is_ordered[child] and self._schema.n_states[child] > _N_GROUPS
        if required and len(candidates) and is_fine:
            rival = self._for_grouped_states(child, required, start, candidates)
            if beats(rival.score, node.score):
                return rival
        return node

    def given(self, child: int, parents: Parents) -> Node:
        """Return the better of a table and a tree over exactly these parents."""
        observed = self._counter.tabulate(child, parents)
        table = judged(np.array(parents, dtype=np.intp), observed, self._parent_price)
        score = table.score - price_of_rules(self._counter.rows, table, self._limits)
        if not parents:
            return self._as_node(child, table, score)

        tree = tree_of_table(self._schema, child, parents, table.observed, self._limits)
        tree_score = log_evidence(tree.leaf_counts) - tree.cost
        return self._better(child, parents, Rivals(table, score, tree, tree_score))

    def _for_grouped_states(
        self, child: int, required: Parents, start: Start, candidates: Ints
    ) -> Node:
        """Return the node whose leaves best tell which quartile the child is in."""
        data = self._counter.data
        totals = self._counter.tabulate(child, ()).table.sum(axis=0)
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

    def _table_or_tree(self, child: int, required: Parents, start: Start, candidates: Ints) -> Node:
        assert self.scorer.compiled is not None
        rivals = best_table_and_tree(
            self.scorer.compiled,
            int(child),
            required,
            start,
            candidates,
            self._limits,
            self._parent_price,
        )
        return self._better(child, tuple(rivals.tree.parents.tolist()), rivals)

    def _better(self, child: int, tree_parents: Parents, rivals: Rivals) -> Node:
        table, table_score, tree, tree_score = rivals
        if beats(tree_score, table_score):
            return Node(tree.graph(child, tree_parents, self._schema), tree_score, tree.gains)
        return self._as_node(child, table, table_score)

    def _as_node(self, child: int, table: Table, score: float) -> Node:
        parents = tuple(table.parents.tolist())
        shape = self._schema.shape(parents)
        return Node(DecisionGraph.of_observed(child, parents, shape, table.observed), score)
