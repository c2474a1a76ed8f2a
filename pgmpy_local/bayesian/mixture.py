"""EM for a hidden class that is one more parent of every node, whose graph stays fixed.

A distribution for each leaf in each class would rest on few rows. So it is shrunk toward a product
of two factors, one for the leaf and one for the class, as in a log-linear model without their
interaction. A class then costs about as many parameters as it would in a network without arcs. Each
step updates either factor once, by iterative proportional fitting.

An *entry* is one state in one leaf of one node, so each row falls on one entry of each node. The
entries of all nodes are numbered in one run, and a step is then two sparse matrix products.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

from pgmpy_local._threads import has_passed
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset
from pgmpy_local.local.distilled import Distilled
from pgmpy_local.local.estimation import estimate
from pgmpy_local.local.priors import posterior_means
from pgmpy_local.model import DecisionGraph

# A class's factor is the ratio of the rows seen to the rows expected. Adding this many rows to both
# pulls the factor of a rare state toward 1.
_CLASS_ROWS = 2.0
# With this many rows of its own, a leaf in a class lies halfway between those and the product.
_PRODUCT_ROWS = 100.0
# The steps of a run. More would fit the training rows better, but hardly any others.
_N_STEPS = 20


class Classes(NamedTuple):
    """The state of EM.

    Attributes
    ----------
    memberships
        Each row's posterior of the class, of shape (n_rows, n_classes).
    log_likelihood
        That of the class's children in all rows.
    shares
        The probability of each class.
    table
        The probability of each entry's state in its leaf, of shape (n_entries, n_classes).
    """

    memberships: Floats
    log_likelihood: float
    shares: Floats
    table: Floats


class Mixture:
    """EM on some rows. A node whose own cell was missing is left out of its row.

    Parameters
    ----------
    graphs
        Each variable's leaves, without the class.
    children
        The variables that may depend on the class.
    weights
        How much each row counts in fitting. Held-out rows have 0.
    deadline
        When to stop, on the wall clock.

    Attributes
    ----------
    without_arcs
        The mixture of the same rows under graphs that have no parents.
    """

    def __init__(
        self,
        data: Dataset,
        graphs: Sequence[DecisionGraph],
        children: Sequence[int],
        weights: Floats,
        deadline: float = math.inf,
    ) -> None:
        self._is_ordered = data.schema.is_ordered
        self._children = children
        self._weights = weights
        self._deadline = deadline

        is_seen = ~data.is_blank
        self._graphs = []
        for graph in graphs:
            counts = graph.counts(data.codes, weights * is_seen[graph.child])
            self._graphs.append(DecisionGraph(graph.child, graph.parents, graph.leaf_of, counts))

        of_children = [self._graphs[child] for child in children]
        self._entries = _Entries(data, of_children)
        # The table of all classes together, of shape (n_entries, 1).
        means = [posterior_means(graph.values) for graph in of_children]
        self._pooled = np.concatenate(means, axis=None)[:, None]

        self.without_arcs = self
        if any(graph.parents for graph in graphs):
            roots = [DecisionGraph.root(graph.child, graph.values[0]) for graph in graphs]
            self.without_arcs = Mixture(data, roots, children, weights, deadline)

    def start(self, n_classes: int, rng: np.random.Generator) -> Floats:
        """Return memberships to start from.

        Arcs would hide classes that have yet to form. So random memberships first take a run
        without any.
        """
        memberships = rng.dirichlet(np.ones(n_classes), len(self._weights))
        return self.without_arcs.fit(memberships).memberships

    def fit(self, memberships: Floats) -> Classes:
        """Take one run of steps from some memberships."""
        leaf_factors = self._pooled
        class_factors = np.ones((self._entries.n_states, memberships.shape[1]))
        for _ in range(_N_STEPS):
            counts = self._entries.count(memberships * self._weights[:, None])
            leaf_factors, class_factors, table = self._maximise(counts, leaf_factors, class_factors)
            sizes = self._weights @ memberships + 1
            classes = self._expect(sizes / sizes.sum(), table)
            memberships = classes.memberships
            if has_passed(self._deadline):
                break
        return classes

    def network(self, runs: Sequence[Classes], children: Collection[int]) -> list[DecisionGraph]:
        """Return the graphs with the class as a parent of some `children`, and last its own.

        The classes of all runs become the states of one variable, and each run is equally likely.
        """
        latent = len(self._graphs)
        shares = np.concatenate([run.shares for run in runs]) / len(runs)
        n_classes = len(shares)
        tables = np.split(np.hstack([run.table for run in runs]), self._entries.starts[1:-1])
        table_of = dict(zip(self._children, tables, strict=True))
        weights = self._weights[:, None] / len(runs)
        counts = np.hstack([self._entries.count(run.memberships * weights) for run in runs])
        by_child = np.split(counts, self._entries.starts[1:-1])
        counts_of = dict(zip(self._children, by_child, strict=True))

        graphs = []
        for graph in self._graphs:
            if graph.child not in children:
                graphs.append(estimate(graph, is_ordered=self._is_ordered[graph.child]))
                continue
            # Each leaf becomes one for each class.
            n_leaves, n_states = graph.values.shape
            table = table_of[graph.child].reshape(n_leaves, n_states, n_classes)
            values = table.swapaxes(1, 2).reshape(-1, n_states)
            leaf_of = graph.leaf_of[..., None].astype(np.intp) * n_classes + np.arange(n_classes)
            by_class = DecisionGraph(graph.child, (*graph.parents, latent), leaf_of, values)
            sizes = counts_of[graph.child].reshape(n_leaves, n_states, n_classes).sum(axis=1)
            graphs.append(Distilled.of(by_class, sizes.ravel()))
        root = DecisionGraph.root(latent, shares)
        return [*graphs, root._replace(leaf_counts=self._weights.sum() * root.values)]

    def gains(self, classes: Classes) -> Floats:
        """Return what each child's arc from the class would gain on new rows.

        As in Akaike's criterion, that is what it gains on these rows, less its parameters.
        """
        entries = self._entries
        # Taking the arc out multiplies a row's likelihood by the posterior mean of this ratio.
        ratios = self._pooled / classes.table
        mean_ratios = entries.posterior_means(ratios, classes.memberships)
        fits = np.array([-self._weights @ np.log(of_rows) for of_rows in mean_ratios])

        # A class's factor counts as a parameter as far as it is free of its prior.
        counts = entries.count(classes.memberships * self._weights[:, None])
        expected = entries.sum_by_state(entries.leaf_totals(counts) * self._pooled)
        freedom = (expected / (expected + _CLASS_ROWS)).sum(axis=1)
        # One class follows from the others, and so does one state of each child.
        freedom *= 1 - 1 / len(classes.shares)
        firsts = entries.first_states
        n_parameters = np.add.reduceat(freedom, firsts) - np.maximum.reduceat(freedom, firsts)
        return fits - n_parameters

    def _maximise(
        self, counts: Floats, leaf_factors: Floats, class_factors: Floats
    ) -> tuple[Floats, Floats, Floats]:
        """Take an M step. Return both factors anew, and the table.

        `counts` has the shape (n_entries, n_classes), `leaf_factors` (n_entries, 1), and
        `class_factors` (n_states, n_classes).
        """
        entries = self._entries
        totals = entries.leaf_totals(counts) + 1e-9  # An empty leaf weighs all classes alike.

        product = entries.product(leaf_factors, class_factors)
        expected = entries.sum_by_state(totals * product) / class_factors
        class_factors = (entries.sum_by_state(counts) + _CLASS_ROWS) / (expected + _CLASS_ROWS)

        # All classes together keep the leaf's own estimate.
        product = entries.product(leaf_factors, class_factors)
        together = np.average(product, axis=1, weights=totals, keepdims=True)
        leaf_factors = leaf_factors * self._pooled / together

        product = entries.product(leaf_factors, class_factors)
        shrunk = (counts + _PRODUCT_ROWS * product) / (totals + _PRODUCT_ROWS)
        # Where a node has a single leaf, the product has seen the same counts already.
        return leaf_factors, class_factors, np.where(entries.is_only_leaf, product, shrunk)

    def _expect(self, shares: Floats, table: Floats) -> Classes:
        """Take an E step."""
        log_joint = self._entries.log_probabilities(table) + np.log(shares)
        highest = log_joint.max(axis=1, keepdims=True)
        # What is below rounding error changes no sum, and far smaller numbers are slow to multiply.
        faintest = math.log(np.finfo(float).eps)
        relative = np.exp((log_joint - highest).clip(min=faintest))
        sums = relative.sum(axis=1, keepdims=True)
        log_likelihood = (self._weights @ (np.log(sums) + highest)).item()
        return Classes(relative / sums, log_likelihood, shares, table)


class _Entries:
    """The entry on which each row falls in each of some graphs.

    Mostly that is the graph's commonest entry, so only the others are stored. After the real
    entries of all graphs, each graph has one more for the rows in which its child is missing.
    Leaves and states are numbered through all graphs too.

    Attributes
    ----------
    starts
        The first entry of each graph, and last the number of real entries.
    first_states, n_states
        The first state of each graph, and the number of all states.
    is_only_leaf
        Whether an entry's graph has a single leaf, of shape (n_entries, 1).
    """

    def __init__(self, data: Dataset, graphs: list[DecisionGraph]) -> None:
        n_leaves, n_states = np.array([graph.values.shape for graph in graphs]).T
        n_entries = n_leaves * n_states
        first_leaves = n_leaves.cumsum() - n_leaves
        self.starts = np.append(0, n_entries.cumsum())
        self.first_states = n_states.cumsum() - n_states
        self.n_states = n_states.sum()

        # The graph, leaf and state of each entry.
        graph_of = np.arange(len(graphs)).repeat(n_entries)
        within_graph = np.arange(len(graph_of)) - self.starts[graph_of]
        self._leaf_of = first_leaves[graph_of] + within_graph // n_states[graph_of]
        self._state_of = self.first_states[graph_of] + within_graph % n_states[graph_of]
        self._graph_of = np.append(graph_of, np.arange(len(graphs)))  # With the entries of gaps.
        self.is_only_leaf = n_leaves[graph_of, None] == 1

        self._by_graph = _summing_matrix(self._graph_of)
        self._by_leaf = _summing_matrix(self._leaf_of)
        self._by_state = _summing_matrix(self._state_of)
        self._commonest, self._is_on = self._locate_rows(data, graphs)

    def count(self, weights: Floats) -> Floats:
        """Add up weights of shape (n_rows, n_classes) to the shape (n_entries, n_classes)."""
        counts = self._is_on.T @ weights
        on_others = self._by_graph @ counts
        counts[self._commonest] = (weights.sum(axis=0) - on_others).clip(min=0)
        return counts[: self.starts[-1]]

    def sum_by_state(self, values: Floats) -> Floats:
        """Add up values of shape (n_entries, n_classes) to the shape (n_states, n_classes)."""
        return self._by_state @ values

    def leaf_totals(self, values: Floats) -> Floats:
        """Return for each entry the sum over its leaf."""
        return (self._by_leaf @ values)[self._leaf_of]

    def product(self, leaf_factors: Floats, class_factors: Floats) -> Floats:
        """Return the table whose distributions are proportional to both factors."""
        product = leaf_factors * class_factors[self._state_of]
        return product / self.leaf_totals(product)

    def log_probabilities(self, table: Floats) -> Floats:
        """Return the log probability of each row in each class, of shape (n_rows, n_classes)."""
        logs = np.log(self._with_gaps(table))
        of_commonest = logs[self._commonest]
        return of_commonest.sum(axis=0) + self._is_on @ (logs - of_commonest[self._graph_of])

    def posterior_means(self, values: Floats, memberships: Floats) -> Iterator[Floats]:
        """Yield for each graph the value of each row's entry, averaged over the row's classes."""
        values = self._with_gaps(values)
        is_on = self._is_on.tocsc()
        for graph, commonest in enumerate(self._commonest):
            real = np.arange(self.starts[graph], self.starts[graph + 1])
            entries = np.append(real, self.starts[-1] + graph)
            rows, places = is_on[:, entries].nonzero()
            means = memberships @ values[commonest]
            means[rows] = np.einsum("rk,rk->r", memberships[rows], values[entries[places]])
            yield means

    def _locate_rows(self, data: Dataset, graphs: list[DecisionGraph]) -> tuple[Ints, csr_array]:
        """Return each graph's commonest entry, and a matrix that marks each row's other entries."""
        commonest, rows, entries = [], [], []
        for i, graph in enumerate(graphs):
            n_states = graph.values.shape[1]
            own = self.starts[i] + graph.leaves(data.codes) * n_states + data.codes[graph.child]
            own[data.is_blank[graph.child]] = self.starts[-1] + i
            commonest.append(own.min() + np.bincount(own - own.min()).argmax())
            # Narrow integers halve the memory, and speed up the products.
            rows.append(np.flatnonzero(own != commonest[-1]).astype(np.int32))
            entries.append(own[rows[-1]].astype(np.int32))

        places = np.concatenate(rows), np.concatenate(entries)
        shape = data.codes.shape[1], len(self._graph_of)
        return np.array(commonest), csr_array((np.ones(len(places[0])), places), shape)

    def _with_gaps(self, values: Floats) -> Floats:
        """Append the entries of gaps, which have the value 1 and so drop out of products."""
        return np.vstack([values, np.ones((len(self._commonest), values.shape[1]))])


def _summing_matrix(labels: Ints) -> csr_array:
    """Return the matrix that adds up the rows of another by their labels."""
    return csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
