"""Trees grown on subsamples, and mixed with a single graph by the rows that they did not see.

A tree's nodes are shrunk toward its root at several strengths. The mixture has a share for the
single graph, and one for the mean tree at each strength.
"""

import math
from dataclasses import replace

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset
from pgmpy_local.data.sampling import thinned
from pgmpy_local.local.grower import Growth, Tree, grow_tree
from pgmpy_local.local.priors import posterior_means

_SHARE_SEEN = 0.7  # Of the rows, by each tree.
_SHARE_OPEN = 0.25  # Of the candidates, to each split.
_STRENGTHS = np.array([0.5, 2, 8, 32, 128])  # In rows.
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
        *self._shape, n_states = rows.n_states
        child, states, weights = len(self._shape), rows.codes[-1], rows.row_weights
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
            grown = tree.shrunk(_STRENGTHS)[tree.descend(rows.codes, left), states[left]]
            sums[left] += (weights - seen)[left, None] * np.column_stack([own, grown])
            unseen += weights - seen
        means, weights = sums[unseen > 0] / unseen[unseen > 0, None], weights[unseen > 0]
        if is_proven:  # The single graph was chosen on all rows, which flatters a leaf by a nat.
            means[:, 0] *= math.exp((1 - n_leaves) / max(weights.sum(), 1))
        self._shares = _best_shares(means, weights)
        self.gain = float(weights @ np.log(means @ self._shares / means[:, 0]))

    def mixture(self, single: Floats) -> Floats:
        """Return the distribution of each configuration, given those of the single graph."""
        parents = tuple(range(len(self._shape)))
        table = self._shares[0] * single.repeat(math.prod(self._shape) // len(single), axis=0)
        for tree in self._trees:
            by_leaf = tree.shrunk(_STRENGTHS)[tree.leaves] @ self._shares[1:] / len(self._trees)
            table += by_leaf.take(tree.tabulate(parents, self._shape), axis=0)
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
