"""Trees grown on subsamples, and mixed with a single graph by the rows that they did not see.

A tree's nodes are shrunk toward its root at several strengths. The mixture has a share for the
single graph, and one for the mean tree at each strength.
"""

import math
from dataclasses import replace

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Dataset
from pgmpy_local.data.weights import thinned
from pgmpy_local.local.arithmetic import sum_of
from pgmpy_local.local.grower import (
    ABOVE,
    FIRST_BRANCH,
    LEAF,
    VARIABLE,
    Codes,
    Growth,
    Tree,
    grow_tree,
)
from pgmpy_local.local.priors import posterior_means

_SHARE_SEEN = 0.7  # Of the rows, by each tree.
_SHARE_OPEN = 0.25  # Of the candidates, to each split.
_STRENGTHS = np.array([0.5, 2, 8, 32, 128])  # In rows.
_ROOT_SHARE = 0.1  # Of what a node is shrunk toward, so that no state dwindles with depth.
_N_DRAWS = 256  # Of the candidates that a node may test. Larger trees use them again.
_MAX_STEPS, _TOLERANCE = 500, 0.02  # The mixture is then within that many nats of the best.


class Forest:
    """The trees of one node.

    Parameters
    ----------
    rows
        Distinct rows of the single graph's parents, then of further candidates, and last the child.
    leaves
        Each row's leaf in the single graph.
    is_proven
        Whether trees have beaten the single graph before. If not, it has the benefit of the doubt.

    Attributes
    ----------
    gain
        What the mixture adds to the log-likelihood of unseen rows, beyond the single graph.
    importances
        By candidate, what its splits gain in all trees.
    """

    def __init__(
        self,
        rows: Dataset,
        leaves: Ints,
        growth: Growth,
        *,
        n_trees: int,
        is_proven: bool,
        rng: np.random.Generator,
    ) -> None:
        self._schema, n_states = rows.schema, rows.schema.n_states[-1]
        child, states, weights = len(rows.codes) - 1, rows.codes[-1], rows.row_weights
        self._trees: list[Tree] = []
        self.importances, n_leaves = np.zeros(child), leaves.max() + 1
        cells = leaves * n_states + states

        sums, unseen = np.zeros((len(weights), 1 + len(_STRENGTHS))), np.zeros(len(weights))
        for _ in range(n_trees):
            seen = thinned(weights, _SHARE_SEEN, rng)
            is_open = rng.random((_N_DRAWS, child)) < _SHARE_OPEN
            sample = replace(rows, weights=seen)
            tree = grow_tree(sample, child, np.arange(child), growth, is_open=is_open)
            self._trees.append(tree)
            self.importances[list(tree.gains)] += list(tree.gains.values())

            left = np.flatnonzero(seen < weights)
            counts = np.bincount(cells, seen, n_leaves * n_states).astype(float)
            own = posterior_means(counts.reshape(-1, n_states))[leaves[left], states[left]]
            ends = _descend(tree.nodes, tree.is_second, rows.codes, left)
            grown = _shrunk(tree.nodes, tree.counts, _STRENGTHS)[ends, states[left]]
            sums[left] += (weights - seen)[left, None] * np.column_stack([own, grown])
            unseen += weights - seen
        means, weights = sums[unseen > 0] / unseen[unseen > 0, None], weights[unseen > 0]
        if is_proven:  # The single graph was chosen on all rows, which flatters a leaf by a nat.
            means[:, 0] *= math.exp((1 - n_leaves) / max(weights.sum(), 1))
        self._shares = _best_shares(means, weights)
        self.gain = float(weights @ np.log(means @ self._shares / means[:, 0]))

    def mixture(self, single: Floats) -> Floats:
        """Return the distribution of each configuration, given those of the single graph."""
        child = len(self._schema.names) - 1
        parents = tuple(range(child))
        n_copies = self._schema.n_configurations(parents) // len(single)
        table = self._shares[0] * single.repeat(n_copies, axis=0)
        for tree in self._trees:
            by_leaf = (
                _shrunk(tree.nodes, tree.counts, _STRENGTHS)[tree.leaves]
                @ self._shares[1:]
                / len(self._trees)
            )
            table += by_leaf.take(tree.graph(child, parents, self._schema).leaf_of.ravel(), axis=0)
        return table


@kernel
def _best_shares(chances: Floats, weights: Floats) -> Floats:
    """Return the shares of the columns whose mixture makes the rows most likely.

    Each step moves weight from the column that helps least to the one that helps most.
    """
    n_rows, n_shares = chances.shape
    shares, mixed = np.zeros(n_shares), chances[:, 0].copy()
    shares[0] = 1
    for _ in range(_MAX_STEPS):
        slopes = np.zeros(n_shares)
        for row in range(n_rows):
            ratio = weights[row] / mixed[row]
            for column in range(n_shares):
                slopes[column] += ratio * chances[row, column]
        up, down = slopes.argmax(), np.where(shares > 0, slopes, np.inf).argmin()
        if slopes[up] - slopes[down] < _TOLERANCE:
            break
        curvature = steepest = 0.0
        for row in range(n_rows):
            change = (chances[row, up] - chances[row, down]) / mixed[row]
            curvature, steepest = curvature + weights[row] * change**2, max(steepest, -change)
        # Newton's step, damped so that it cannot overshoot.
        step = min(shares[down], 1 / (curvature / (slopes[up] - slopes[down]) + steepest))
        shares[up], shares[down] = shares[up] + step, shares[down] - step
        for row in range(n_rows):
            mixed[row] += step * (chances[row, up] - chances[row, down])
    return shares


@kernel
def _descend(nodes: Ints, is_second: Bools, codes: Codes, rows: Ints) -> Ints:
    """Return the node of a tree at which each of some rows ends."""
    ends = np.empty(len(rows), np.intp)
    for i, row in enumerate(rows):
        node = 0
        while nodes[node, VARIABLE] != LEAF:
            node = nodes[node, FIRST_BRANCH] + is_second[node, codes[nodes[node, VARIABLE], row]]
        ends[i] = node
    return ends


@kernel
def _shrunk(nodes: Ints, counts: Floats, strengths: Floats) -> Floats:
    """Return each node's distribution, pulled toward the one above by each of so many rows."""
    n_nodes, n_states = counts.shape
    shrunk = np.empty((n_nodes, n_states, len(strengths)))
    for node in range(n_nodes):
        total = sum_of(counts[node])
        for state in range(n_states):
            for i, strength in enumerate(strengths):
                pull, centre = 1.0, 1 / n_states
                if node:
                    above, root = shrunk[nodes[node, ABOVE], state, i], shrunk[0, state, i]
                    pull, centre = strength, above + _ROOT_SHARE * (root - above)
                shrunk[node, state, i] = (counts[node, state] + pull * centre) / (total + pull)
    return shrunk
