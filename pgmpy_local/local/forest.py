"""Trees grown on subsamples, and mixed with a single graph by the rows that they did not see.

A deep tree's leaves rest on few rows, so each node is shrunk toward the one above it. The right
strength differs from child to child, so several are tried at once. The *components* of the mixture
are the single graph, and then the mean tree at each strength.
"""

import math
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import kernel
from pgmpy_local._kernel.arithmetic import sum_of
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Dataset
from pgmpy_local.data.counting import Rows
from pgmpy_local.data.weights import thinned
from pgmpy_local.local.grower import Growth, grow_tree
from pgmpy_local.local.priors import posterior_means
from pgmpy_local.local.tree import ABOVE, FIRST_BRANCH, LEAF, VARIABLE, Tree

_SHARE_SEEN = 0.7  # Of the rows, by each tree. The others judge it.
_STRENGTHS = np.array([0.5, 2, 8, 32, 128])  # In rows. No one of them suits every child.
# This much of what a node is shrunk toward is the root. Otherwise a state that is absent from a
# branch would dwindle with every split, until it was all but impossible.
_ROOT_SHARE = 0.1
# The random sets of candidates for a tree's splits. A larger tree uses them again. With a single
# set, forests find more arcs in noise.
_N_DRAWS = 256
_TOLERANCE = 1e-4  # In nats a row: how far the mixture may be from the best.


class Forest:
    """The trees of one node.

    Parameters
    ----------
    rows
        Distinct rows of the single graph's parents, then of further candidates, and last the child.
    single_leaves
        Each row's leaf in the single graph.

    Attributes
    ----------
    gain
        What the best mixture adds to the log-likelihood of unseen rows, beyond the single graph.
    importances
        What each candidate's splits gain in all trees.
    """

    def __init__(
        self,
        rows: Dataset,
        single_leaves: Ints,
        growth: Growth,
        n_trees: int,
        rng: np.random.Generator,
    ) -> None:
        self._schema = rows.schema
        self._trees: list[Tree] = []
        n_candidates = child = len(rows.codes) - 1
        self.importances = np.zeros(n_candidates)
        weights = rows.row_weights

        # For each row, sums over the trees that did not see it, or not all its copies.
        probabilities = np.zeros((len(weights), 1 + len(_STRENGTHS)))
        times_unseen = np.zeros(len(weights))
        for _ in range(n_trees):
            sample = replace(rows, weights=thinned(weights, _SHARE_SEEN, rng))
            # The trees differ more if each split tries other candidates first: about the root of
            # their number, as is usual. It turns to the rest only if none of those pays.
            is_open = rng.random((_N_DRAWS, n_candidates)) < 1 / math.sqrt(n_candidates)
            candidates = np.arange(n_candidates)
            tree = grow_tree(Rows.of(sample), child, candidates, 0, growth, is_open)
            self._trees.append(tree)
            self.importances[tree.parents] += tree.parent_gains

            unseen = weights - sample.row_weights
            judges = np.flatnonzero(unseen)
            predicted = _predict(tree, single_leaves, sample, judges)
            probabilities[judges] += unseen[judges, None] * predicted
            times_unseen += unseen

        is_judged = times_unseen > 0
        means = probabilities[is_judged] / times_unseen[is_judged, None]
        self._shares = _best_shares(means, weights[is_judged])
        self.gain = float(weights[is_judged] @ np.log(means @ self._shares / means[:, 0]))

    def mixture(self, single: Floats, trust: float) -> Floats:
        """Return the mixed table, of shape (n_configurations, n_states).

        `single` is the like table of the single graph, over its own parents. The trees get the
        fraction `trust` of their best shares.
        """
        shares = trust * self._shares
        shares[0] += 1 - trust
        child = len(self._schema.names) - 1
        parents = tuple(range(child))
        n_copies = self._schema.n_configurations(parents) // len(single)
        table = shares[0] * single.repeat(n_copies, axis=0)
        for tree in self._trees:
            by_strength = _shrunk(tree.nodes, tree.counts, _STRENGTHS)[tree.leaves]
            by_leaf = by_strength @ shares[1:] / len(self._trees)
            leaf_of = tree.graph(child, parents, self._schema).leaf_of
            table += by_leaf.take(leaf_of.ravel(), axis=0)
        return table


def _predict(tree: Tree, single_leaves: Ints, sample: Dataset, rows: Ints) -> Floats:
    """Return the probability of the child's state in some rows, of shape (n_rows, n_components).

    To be fair to the tree, the single graph's leaves are estimated from the same `sample`.
    """
    states = sample.codes[-1]
    n_states = sample.schema.n_states[-1]
    counts = np.bincount(
        single_leaves * n_states + states, sample.weights, (single_leaves.max() + 1) * n_states
    )
    means = posterior_means(counts.astype(float).reshape(-1, n_states))
    by_single = means[single_leaves[rows], states[rows]]

    ends = _descend(tree.nodes, tree.is_second, sample.codes, rows)
    by_tree = _shrunk(tree.nodes, tree.counts, _STRENGTHS)[ends, states[rows]]
    return np.column_stack([by_single, by_tree])


def _best_shares(probabilities: Floats, weights: Floats) -> Floats:
    """Return the shares of the columns whose mixture makes the rows most likely.

    It begins with the first column alone. Each step moves weight from the column that helps least
    to the one that helps most, so a column that does not help gets exactly 0.
    """
    shares = np.zeros(probabilities.shape[1])
    shares[0] = 1
    while True:
        mixed = probabilities @ shares
        slopes = (weights / mixed) @ probabilities
        best = slopes.argmax()
        worst = np.where(shares > 0, slopes, np.inf).argmin()
        slope = slopes[best] - slopes[worst]
        if slope <= _TOLERANCE * weights.sum():
            return shares

        # Newton's step, damped so that it cannot overshoot.
        changes = (probabilities[:, best] - probabilities[:, worst]) / mixed
        damping = max(0.0, -changes.min())
        step = min(shares[worst], 1 / (weights @ changes**2 / slope + damping))
        shares[best] += step
        shares[worst] -= step


@kernel
def _descend(nodes: Ints, is_second: Bools, codes: NDArray[np.uint16], rows: Ints) -> Ints:
    """Return the node of a tree at which each of some rows ends."""
    ends = np.empty(len(rows), np.intp)
    for i, row in enumerate(rows):
        node = 0
        while nodes[node, VARIABLE] != LEAF:
            state = codes[nodes[node, VARIABLE], row]
            node = nodes[node, FIRST_BRANCH] + is_second[node, state]
        ends[i] = node
    return ends


@kernel
def _shrunk(nodes: Ints, counts: Floats, strengths: Floats) -> Floats:
    """Return each node's distribution, pulled toward the one above by each of so many rows.

    The result has the shape (n_nodes, n_states, n_strengths). The root is pulled toward the uniform
    distribution, by one row.
    """
    n_nodes, n_states = counts.shape
    shrunk = np.empty((n_nodes, n_states, len(strengths)))
    for node in range(n_nodes):
        total = sum_of(counts[node])
        for state in range(n_states):
            for i, strength in enumerate(strengths):
                if node == 0:
                    shrunk[0, state, i] = (counts[0, state] + 1 / n_states) / (total + 1)
                    continue
                above = shrunk[nodes[node, ABOVE], state, i]
                centre = above + _ROOT_SHARE * (shrunk[0, state, i] - above)
                shrunk[node, state, i] = (counts[node, state] + strength * centre) / (
                    total + strength
                )
    return shrunk
