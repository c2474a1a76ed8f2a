"""Trees grown on subsamples, and mixed with a single graph by the rows that they did not see.

Each tree is read with several strengths of shrinkage toward its root. A *reading* is the mean of
one kind of tree at one strength. The mixture has a share for the single graph, and one for each
reading.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.bayesian.families import Conditional
from pgmpy_local.bayesian.local_search import MEASURE
from pgmpy_local.bayesian.priors import posterior_means
from pgmpy_local.data import Counts, Dataset, strides
from pgmpy_local.data.sampling import thinned
from pgmpy_local.local import merge_leaves
from pgmpy_local.local import split_kernels as kernels
from pgmpy_local.local.dirichlet_kernels import prior_of
from pgmpy_local.measures import Family

_SHARE_SEEN = 0.7
_STRENGTHS = np.array([0.5, 2, 8, 32, 128])  # In rows.
_MAX_REMERGED = 256
_MAX_STEPS, _TOLERANCE = 500, 0.02  # The mixture is then within that many nats of the best.


class Kind(NamedTuple):
    """A way to grow: the least gain of a split, and the share of candidates open to each."""

    price: float
    share: float


class Forest:
    """The trees of one node.

    Parameters
    ----------
    rows
        Distinct rows of the single graph's parents, then of further candidates, and last the child.
    single
        The node's best single graph.

    Attributes
    ----------
    gain
        What the mixture adds to the log-likelihood of unseen rows, beyond the single graph.
    gains
        By candidate, what its splits gain in the mean tree.
    """

    def __init__(
        self,
        rows: Dataset,
        single: Conditional,
        kinds: Sequence[Kind],
        n_trees: int,
        rng: np.random.Generator,
    ) -> None:
        *self._shape, n_states = rows.n_states
        codes, weights, starts = rows.codes, rows.row_weights, np.cumsum([0, *self._shape])
        alpha, _, log_gammas = prior_of(MEASURE, Family(np.ones(n_states), 1))
        self._single = _Steadied(rows, single)
        self._trees: list[list[kernels.FlatTree]] = [[] for _ in kinds]

        sums, unseen = np.zeros((len(weights), 1 + len(kinds) * len(_STRENGTHS))), 0 * weights
        for _ in range(math.ceil(n_trees / len(kinds))):
            seen = thinned(weights, _SHARE_SEEN, rng)
            chances = [self._single.refit(seen)[:, None]]
            for trees, kind in zip(self._trees, kinds, strict=True):
                tree = kernels.grow(codes, seen, starts, n_states, alpha, log_gammas, *kind, rng)
                trees.append(tree)
                chances.append(_readings(tree)[kernels.descend(tree.tests, codes), codes[-1]])
            sums += (weights - seen)[:, None] * np.hstack(chances)
            unseen += weights - seen
        means, weights = sums[unseen > 0] / unseen[unseen > 0, None], weights[unseen > 0]
        self._shares = _best_shares(means, weights)
        self.gain = float(
            (weights * np.log((means * self._shares).sum(axis=1) / means[:, 0])).sum()
        )
        self.gains = np.mean([tree.gains for trees in self._trees for tree in trees], axis=0)

    def mixture(self) -> Floats:
        """Return the distribution of each configuration of all candidates."""
        every = np.indices(self._shape, dtype=np.uint16).reshape(len(self._shape), -1)
        own = self.without_trees()
        table = self._shares[0] * own.repeat(every.shape[1] // len(own), axis=0)
        by_kind = self._shares[1:].reshape(len(self._trees), -1)
        for trees, shares in zip(self._trees, by_kind, strict=True):
            for tree in trees:
                leaves = kernels.descend(tree.tests, every)
                table += (_readings(tree) @ shares / len(trees)).take(leaves, axis=0)
        return table

    def without_trees(self) -> Floats:
        """Return the distribution of each configuration of the single graph's parents."""
        return self._single.table()


class _Steadied:
    """A single graph, blended with its plain table and with that table merged on each subsample.

    The graph was chosen on all rows, and would look too good on any of them. So the shares are
    fixed, and those two tables stand in for it when the blend is judged.
    """

    def __init__(self, rows: Dataset, single: Conditional) -> None:
        self._single, self._states, self._weights = single, rows.codes[-1], rows.row_weights
        configurations = strides(single.leaf_of.shape) @ rows.codes[: len(single.parents)]
        self._observed, self._groups = np.unique(configurations, return_inverse=True)
        self._leaves = single.leaf_of.take(configurations)
        self._discount = math.exp(-(len(single.distributions) - 1) / max(self._weights.sum(), 1))
        self._merged: list[Floats] = []

    def refit(self, seen: Floats) -> Floats:
        """Return the chance of each row's state, as estimated from one subsample."""
        if not 1 < len(self._observed) <= _MAX_REMERGED:
            # Here the graph itself is judged, less a nat for each leaf that it chose.
            distributions = posterior_means(self._count(self._leaves, seen))
            return distributions[self._leaves, self._states] * self._discount
        plain = posterior_means(counts := self._count(self._groups, seen))
        merged, used = plain.copy(), np.flatnonzero(counts.any(axis=1))
        if len(used) > 1:
            family = Family(counts.sum(axis=0), len(counts), len(used))
            found = merge_leaves(
                Counts(used[:, None], counts[used]), MEASURE, family, "unrestricted"
            )
            merged[used] = posterior_means(found.counts)[found.leaf_of]
        self._merged.append(merged)
        return (plain + merged)[self._groups, self._states] / 2

    def table(self) -> Floats:
        """Return the distribution of each configuration."""
        table = self._single.distributions[self._single.leaf_of.ravel()]
        if self._merged:
            plain = posterior_means(self._count(self._groups, self._weights))
            merged = np.mean(self._merged, axis=0)
            table[self._observed] = table[self._observed] / 2 + (plain + merged) / 4
        return table

    def _count(self, groups: Ints, weights: Floats) -> Floats:
        counts = np.zeros((groups.max() + 1, self._single.distributions.shape[1]))
        np.add.at(counts, (groups, self._states), weights)
        return counts


def _readings(tree: kernels.FlatTree) -> Floats:
    return kernels.shrink(tree.tests, tree.counts, _STRENGTHS)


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
