"""The graph of a given family under any measure, as in the papers.

The leaves come from merging the observed configurations, or from Chickering's splits. A score needs
no more than those, so it is quick however many configurations the parents have. A graph also gives
every other configuration a leaf, and every leaf its distribution or its degrees.

Under the defaults, a very sparse family gets a tree instead. Merging its thousands of single rows
would take hundreds of times as long, and would group them by chance.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local._warn import warn
from pgmpy_local.data import Counts, TooLargeError, naming, strides
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.local.chickering import Operation, n_passes, replay, split_leaves
from pgmpy_local.local.dirichlet import adaptive_value, best_alpha
from pgmpy_local.local.estimation import estimate, smooth
from pgmpy_local.local.merging import Merging, merge_leaves
from pgmpy_local.local.node_search import tree_of_table
from pgmpy_local.local.partition import Leaves, is_idle, leaf_of_every_configuration
from pgmpy_local.local.rivals import Limits
from pgmpy_local.local.scoring import Scorer, Tabulator, family_of
from pgmpy_local.measures import AdaptiveDirichlet, Family, Measure, PenalizedDirichlet
from pgmpy_local.measures.base import finite_value, has_formula
from pgmpy_local.measures.dirichlet import GrownDirichlet
from pgmpy_local.model import DecisionGraph


class _Partition(NamedTuple):
    """A family's observed configurations, their leaves, and any splits that made those."""

    observed: Counts
    family: Family
    leaves: Leaves
    operations: Sequence[Operation] | None = None


class Fitter:
    """Fits the families of one data set. Threads may share it.

    Attributes
    ----------
    n_passes
        By child, the passes over the data that the algorithm calls for, if it splits.
    """

    def __init__(
        self,
        tabulator: Tabulator,
        measure: Measure,
        merging: Merging | None,
        splitting: bool = False,
    ) -> None:
        if splitting and isinstance(measure, PenalizedDirichlet):
            measure = GrownDirichlet(measure)
        self.tabulator = tabulator
        self.schema = tabulator.schema
        self.measure = measure
        self.merging = merging
        self._splitting = splitting
        self._is_adaptive = isinstance(measure, AdaptiveDirichlet)
        self.n_passes: dict[int, int] = {}

    def score(self, child: int, parents: Parents) -> float:
        """Return the measure of a family's leaves."""
        observed = self._tabulate(child, parents)
        if self._is_very_sparse(observed):
            tree = tree_of_table(self.schema, child, parents, observed, Limits())
            counts = tree.leaf_counts
            family = family_of(counts, parents, self.schema, self.measure)
            return self._value(counts, np.ones(len(counts)), family) - tree.cost
        _, family, leaves, _ = self._partition(child, parents, observed)
        return self._value(leaves.counts, leaves.sizes, family)

    def fit(self, child: int, parents: Parents, n_latent: int = 0) -> DecisionGraph:
        """Return a family's graph, in which the first `n_latent` parents keep all their effect.

        EM starts out with weak dependence on a latent parent. If that were merged or shrunk away,
        the next weights would show none, and EM would stop there.
        """
        observed = self._tabulate(child, parents)
        if not n_latent and self._is_very_sparse(observed):
            return self._graph_of_tree(child, parents, observed)
        partition = self._partition(child, parents, observed, n_apart=n_latent)
        return self._graph(child, parents, partition, may_shrink=not n_latent)

    def fit_chosen(self, child: int, parents: Parents, keep: Parents) -> DecisionGraph:
        """Fit the parents that a search chose, less each outside `keep` that turns out idle."""
        observed = self._tabulate(child, parents)
        partition = None
        if self._is_very_sparse(observed):
            graph = self._graph_of_tree(child, parents, observed)
        else:
            try:
                partition = self._partition(child, parents, observed)
            except TooLargeError as error:
                # The user did not ask for this family, so it should not cost them the network.
                warn(f"{error} Its leaves are left unmerged.")
                partition = self._partition(child, parents, observed, n_apart=len(parents))
            graph = self._graph(child, parents, partition)
        if not self.merging:
            return graph
        for axis, parent in reversed(list(enumerate(parents))):
            if parent not in keep and self._is_idle(graph, partition, axis):
                return self.fit_chosen(child, parents[:axis] + parents[axis + 1 :], keep)
        return graph

    def _value(self, counts: Floats, sizes: Floats, family: Family) -> float:
        if has_formula(self.measure, AdaptiveDirichlet):
            return adaptive_value(counts, sizes, family)
        return finite_value(self.measure, counts, sizes, family)

    def _tabulate(self, child: int, parents: Parents) -> Counts:
        with naming(self.schema.names[child]):
            return self.tabulator.tabulate(child, parents)

    def _is_very_sparse(self, observed: Counts) -> bool:
        """Say whether the defaults meet very many configurations, with more cells than rows."""
        is_default = self._is_adaptive and self.merging == "unrestricted" and not self._splitting
        table = observed.table
        # Merging compares all pairs, and is quick only while those fit in one batch.
        return is_default and len(table) ** 2 > BATCH_CELLS and table.size > table.sum()

    def _graph_of_tree(self, child: int, parents: Parents, observed: Counts) -> DecisionGraph:
        tree = tree_of_table(self.schema, child, parents, observed, Limits())
        graph = tree.graph(child, parents, self.schema)
        return estimate(graph, is_ordered=self.schema.is_ordered[child])

    def _partition(
        self, child: int, parents: Parents, observed: Counts, n_apart: int = 0
    ) -> _Partition:
        """Form the leaves, but none across the first `n_apart` parents."""
        with naming(self.schema.names[child]):
            table = observed.table
            # Splits could leave out the parents that are to stay apart, so such families merge.
            splits = self._splitting and bool(parents) and not n_apart
            n_merged = len(table) if self.merging or splits else 0
            family = family_of(table, parents, self.schema, self.measure, n_merged)
            if splits:
                return self._split(observed, parents, family)
            if self.merging and len(table) > 1 and n_apart < len(parents):
                leaves = merge_leaves(observed, self.measure, family, self.merging, n_apart)
            else:
                leaves = Leaves(np.arange(len(table)), table, np.ones(len(table)))
        return _Partition(observed, family, leaves)

    def _split(self, observed: Counts, parents: Parents, family: Family) -> _Partition:
        """Grow the leaves from one, by Chickering's operations."""
        measure = self.measure
        if self._is_adaptive:  # Operations can be compared only under one fixed prior.
            measure = GrownDirichlet(PenalizedDirichlet(best_alpha(observed.table)))
        shape = self.schema.shape(parents)
        grown = split_leaves(observed, shape, measure, family, merges=bool(self.merging))
        return _Partition(observed, family, *grown)

    def _graph(
        self, child: int, parents: Parents, partition: _Partition, may_shrink: bool = True
    ) -> DecisionGraph:
        """Give every configuration a leaf, also those without rows, and every leaf its values."""
        observed, family, leaves, operations = partition
        shape = self.schema.shape(parents)
        if self.measure.kind == "possibilistic":  # A configuration that no row allows has degree 0.
            merged = observed._replace(table=leaves.counts[leaves.leaf_of])
            return DecisionGraph.of_observed(child, parents, shape, merged)

        counts = leaves.counts
        if operations is not None:  # Configurations without rows follow the tests.
            self.n_passes[child] = n_passes(operations)
            as_made = replay(operations, shape)
            renumbered = np.empty(as_made.max() + 1, dtype=np.intp)
            renumbered[as_made[observed.configurations @ strides(shape)]] = leaves.leaf_of
            leaf_of = renumbered[as_made]
        elif not self.merging:  # They share one more leaf, which keeps the prior.
            plain = DecisionGraph.of_observed(child, parents, shape, observed)
            leaf_of = plain.leaf_of
            counts = plain.values
        elif len(leaves.leaf_of) < family.n_configurations:  # They join the nearest with rows.
            leaf_of = leaf_of_every_configuration(observed, shape, leaves.leaf_of)
        else:
            leaf_of = leaves.leaf_of
        values = self._distributions(child, counts, family, may_shrink)
        return DecisionGraph(child, parents, leaf_of.reshape(shape), values, counts)

    def _distributions(
        self, child: int, counts: Floats, family: Family, may_shrink: bool
    ) -> Floats:
        """Return the leaves' posterior means, under the measure's prior."""
        if self._is_adaptive and may_shrink:
            return smooth(counts, self.schema.is_ordered[child])
        alpha = best_alpha(counts) if self._is_adaptive else self.measure.pseudo_count(family)
        if not 0 < alpha < math.inf:
            raise ValueError(
                f"The measure {type(self.measure).__name__} has a pseudo_count of {alpha}, but it "
                "must be positive and finite."
            )
        posterior = counts + alpha
        return posterior / posterior.sum(axis=1, keepdims=True)

    def _is_idle(self, graph: DecisionGraph, partition: _Partition | None, axis: int) -> bool:
        """Say whether the parent on `axis` makes no difference to the node."""
        if partition is None:  # A tree gives every configuration its leaf, with rows or without.
            return not np.diff(graph.leaf_of, axis=axis).any()
        if self.measure.kind == "possibilistic":  # It may only tell what is impossible.
            return not np.diff(graph.table(), axis=1 + axis).any()
        shape = np.array(graph.leaf_of.shape)
        return is_idle(partition.observed.configurations, shape, partition.leaves.leaf_of, axis)


class MergedScorer(Scorer):
    """Scores each family after merging its leaves. One too large for that is ruled out."""

    def __init__(self, fitter: Fitter) -> None:
        super().__init__(fitter.tabulator, fitter.measure)
        self._fitter = fitter
        self.compiled = None

    def score(self, child: int, parents: Parents) -> float:
        try:
            return self._fitter.score(child, parents)
        except TooLargeError:
            return -math.inf

    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> list[float]:
        return [self.score(child, (*parents, candidate)) for candidate in candidates.tolist()]
