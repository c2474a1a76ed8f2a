"""EM for a hidden class that is one more parent of every node, whose graph stays fixed.

A distribution for each leaf in each class would rest on few rows. So it is shrunk toward a product
of two factors, one for the leaf and one for the class, as in a log-linear model without their
interaction. A class then costs about as many parameters as it would in a network without arcs. Each
step updates either factor once, by iterative proportional fitting.

A *cell* is one state in one leaf of one node, and a row lies in one cell of each node. Mostly that
is the node's commonest cell, so only the others are stored, and a step is two sparse products.
"""

import math
import time
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Dataset
from pgmpy_local.local.estimation import estimate
from pgmpy_local.local.priors import posterior_means
from pgmpy_local.model import DecisionGraph

_CLASS_ROWS = 2.0  # Seen and expected, which pull a class's factor toward 1.
_PRODUCT_ROWS = 100.0  # With which a leaf in a class is pulled toward the product.
_FIRST_STEPS = 15
_FAINTEST = -40.0  # The least log membership. Far smaller numbers would slow the arithmetic down.


class Classes(NamedTuple):
    """The state of EM.

    Attributes
    ----------
    memberships, log_likelihood
        Each row's posterior of the class, and the fit of the children in all rows.
    shares, table
        The probability of each class, and by cell and class that of the cell's state.
    """

    memberships: Floats
    log_likelihood: float
    shares: Floats
    table: Floats


class Mixture:
    """EM on some rows. A node whose own value is among the `gaps` is left out of its row.

    Parameters
    ----------
    graphs
        Each variable's leaves, without the class.
    children
        The variables that may depend on the class.
    weights
        How much each row counts in fitting. Held-out rows have 0.
    deadline
        When to stop, on the monotonic clock.

    Attributes
    ----------
    graphs
        Those that were given, with the counts of these rows.
    without_arcs
        The same for graphs that have no parents.
    """

    def __init__(
        self,
        data: Dataset,
        graphs: Sequence[DecisionGraph],
        children: Sequence[int],
        weights: Floats,
        deadline: float = math.inf,
    ) -> None:
        self._children, self._weights = children, weights
        self._expires = deadline - time.monotonic() + time.time()  # Other machines can read this.
        is_seen = ~data.is_missing
        self.graphs = [
            graph._replace(values=graph.counts(data.codes, weights * is_seen[graph.child]))
            for graph in graphs
        ]
        own = [self.graphs[child] for child in children]
        self._cells = _Cells(data.codes, is_seen, own)
        self._pooled = np.concatenate([posterior_means(g.values) for g in own], axis=None)[:, None]
        self.without_arcs = self
        if any(graph.parents for graph in graphs):
            roots = [DecisionGraph.root(graph.child, graph.values[0]) for graph in graphs]
            self.without_arcs = Mixture(data, roots, children, weights, deadline)

    def start(self, n_classes: int, rng: np.random.Generator) -> Floats:
        """Return memberships from random ones, after steps without arcs, which would hide them."""
        memberships = rng.dirichlet(np.full(n_classes, 0.3), len(self._weights))
        return self.without_arcs.fit(memberships, _FIRST_STEPS).memberships

    def fit(self, memberships: Floats, n_steps: int, tolerance: float = 0.0) -> Classes:
        """Take that many steps, or until one gains less than `tolerance` nats."""
        cells, by_leaf, before = self._cells, self._pooled, -math.inf
        by_class = np.ones((cells.by_state.shape[0], memberships.shape[1]))
        for _ in range(n_steps):
            counts = cells.count(memberships * self._weights[:, None])
            totals = cells.leaf_totals(counts) + 1e-9  # An empty leaf weighs all classes alike.
            expected = cells.by_state @ (totals * cells.product(by_leaf, by_class)) / by_class
            by_class = (cells.by_state @ counts + _CLASS_ROWS) / (expected + _CLASS_ROWS)
            # All classes together keep the leaf's own estimate.
            together = np.average(cells.product(by_leaf, by_class), 1, totals, keepdims=True)
            by_leaf = by_leaf * self._pooled / together
            product = cells.product(by_leaf, by_class)
            shrunk = (counts + _PRODUCT_ROWS * product) / (totals + _PRODUCT_ROWS)
            table = np.where(cells.is_only_leaf, product, shrunk)
            sizes = self._weights @ memberships + 1

            joint = cells.log_probabilities(table) + np.log(sizes / sizes.sum())
            highest = joint.max(axis=1, keepdims=True)
            memberships = np.exp((joint - highest).clip(_FAINTEST))
            memberships /= (sums := memberships.sum(axis=1, keepdims=True))
            fit = (self._weights @ (np.log(sums) + highest)).item()
            if abs(fit - before) < tolerance or time.time() > self._expires:
                break
            before = fit
        return Classes(memberships, fit, sizes / sizes.sum(), table)

    def network(self, runs: Sequence[Classes], children: Collection[int]) -> list[DecisionGraph]:
        """Return the graphs with the class as a parent of some `children`, and last its own."""
        shares, latent = np.concatenate([run.shares for run in runs]) / len(runs), len(self.graphs)
        parts = np.split(np.hstack([run.table for run in runs]), self._cells.starts[1:-1])
        tables, graphs = dict(zip(self._children, parts, strict=True)), []
        for graph in self.graphs:
            child, parents, leaf_of, counts = (
                graph.child,
                graph.parents,
                graph.leaf_of,
                graph.values,
            )
            if child not in children:
                graphs.append(estimate(self.graphs[child]))
                continue
            values = (
                tables[child].reshape(*counts.shape, -1).swapaxes(1, 2).reshape(-1, counts.shape[1])
            )
            leaves = leaf_of[..., None].astype(np.intp) * len(shares) + np.arange(len(shares))
            graphs.append(DecisionGraph(child, (*parents, latent), leaves, values))
        return [*graphs, DecisionGraph.root(latent, shares)]

    def gains(self, classes: Classes) -> Floats:
        """Return what each child's arc from the class would gain on new rows, as AIC has it.

        Taking the arc out multiplies a row's likelihood by the posterior mean of the ratio between
        the pooled probability of its cell and the class's own.
        """
        cells, memberships = self._cells, classes.memberships
        means = cells.expectations(self._pooled / classes.table, memberships)
        fits = np.array([-self._weights @ np.log(by_row) for by_row in means])
        totals = cells.leaf_totals(cells.count(memberships * self._weights[:, None]))
        expected = cells.by_state @ (totals * self._pooled)
        # A factor counts as a parameter as far as it is free of its prior.
        n_free = (expected / (expected + _CLASS_ROWS)).sum(axis=1) * (1 - 1 / len(classes.shares))
        firsts = cells.state[cells.starts[:-1]]
        return fits - np.add.reduceat(n_free, firsts) + np.maximum.reduceat(n_free, firsts)


class _Cells:
    """The cell of each row in each of some graphs. Arrays have a row a cell and a column a class.

    Attributes
    ----------
    starts
        The first cell of each graph. After all real cells, each graph has one for its gaps.
    state, by_state
        Each cell's state, counted through all graphs, and the matrix that adds up by those.
    """

    def __init__(
        self, codes: NDArray[np.uint16], is_seen: Bools, graphs: list[DecisionGraph]
    ) -> None:
        shapes, nodes = np.array([graph.values.shape for graph in graphs]), np.arange(len(graphs))
        self.starts = np.append(0, shapes.prod(axis=1).cumsum())
        node = nodes.repeat(shapes.prod(axis=1))
        within = np.divmod(np.arange(len(node)) - self.starts[node], shapes[node, 1])
        self._leaf, self.state = (shapes.cumsum(axis=0) - shapes)[node].T + within
        self._node, self.is_only_leaf = np.append(node, nodes), shapes[node, :1] == 1
        self._by_node, self._by_leaf = _summing(self._node), _summing(self._leaf)
        self.by_state = _summing(self.state)

        self._commonest, rows, cells = np.empty_like(nodes), [], []
        for i, graph in enumerate(graphs):
            own = self.starts[i] + graph.leaves(codes) * shapes[i, 1] + codes[graph.child]
            own = np.where(is_seen[graph.child], own, self.starts[-1] + i).astype(np.int32)
            self._commonest[i] = own.min() + np.bincount(own - own.min()).argmax()
            rows.append(np.flatnonzero(own != self._commonest[i]).astype(np.int32))
            cells.append(own[rows[-1]])
        places = np.concatenate(rows), np.concatenate(cells)
        self._rows = csr_array((np.ones(len(places[0])), places), (codes.shape[1], len(self._node)))

    def count(self, weights: Floats) -> Floats:
        """Return the sum in each cell of some weights by row and class."""
        counts = self._rows.T @ weights
        counts[self._commonest] = (weights.sum(axis=0) - self._by_node @ counts).clip(0)
        return counts[: self.starts[-1]]

    def leaf_totals(self, values: Floats) -> Floats:
        """Return for each cell the sum over its leaf."""
        return (self._by_leaf @ values)[self._leaf]

    def product(self, by_cell: Floats, by_state: Floats) -> Floats:
        """Return the distributions that are proportional to two factors."""
        product = by_cell * by_state[self.state]
        return product / self.leaf_totals(product)

    def log_probabilities(self, table: Floats) -> Floats:
        """Return the log probability of each row in each class."""
        logs = np.log(self._with_gaps(table))
        usual = logs[self._commonest]
        return self._rows @ (logs - usual[self._node]) + usual.sum(axis=0)

    def expectations(self, values: Floats, memberships: Floats) -> Iterator[Floats]:
        """Yield for each graph the mean value of each row's cell, over its classes."""
        values, by_cell = self._with_gaps(values), self._rows.tocsc()
        for node, commonest in enumerate(self._commonest):
            own = np.append(np.arange(*self.starts[node : node + 2]), self.starts[-1] + node)
            (rows, cells), means = by_cell[:, own].nonzero(), memberships @ values[commonest]
            means[rows] = np.einsum("rk,rk->r", memberships[rows], values[own[cells]])
            yield means

    def _with_gaps(self, values: Floats) -> Floats:
        return np.vstack([values, np.ones((len(self._commonest), values.shape[1]))])


def _summing(labels: Ints) -> csr_array:
    """Return the matrix that adds up the rows of another by their labels."""
    return csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))))
