"""From a node's counts to its distributions: smooth each leaf, and pool the leaves that agree."""

import math

import numpy as np

from pgmpy_local._kernel import deferred_kernel
from pgmpy_local._kernel.arithmetic import sum_of
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.local.priors import posterior_means
from pgmpy_local.local.shifts import Scores, fit_shifts
from pgmpy_local.model import DecisionGraph

# In nats, for a leaf of two rows with one parameter. Pooling then costs next to no fit. Merging for
# as long as a Bayesian measure rises would give fewer leaves, but predict clearly worse.
_TOLERANCE = 0.2
# Leaves that are this sure of their only state differ by nothing but the prior's share in them.
_SURE = 0.99


def estimate(graph: DecisionGraph, *, is_ordered: bool, merge: bool = True) -> DecisionGraph:
    """Turn a graph's counts into distributions, and `merge` the leaves where those all but agree.

    >>> counts = np.array([[50.0, 50], [90, 10], [52, 48]])
    >>> estimate(DecisionGraph(1, (0,), np.arange(3), counts), is_ordered=False).leaf_of
    array([0, 1, 0])
    """
    counts = graph.values
    estimated = graph._replace(values=smooth(counts, is_ordered), leaf_counts=counts)
    return pool_leaves(estimated, counts) if merge else estimated


def smooth(counts: Floats, is_ordered: bool) -> Floats:
    """Return each leaf's distribution. If the states are ordered, a leaf keeps its rows' mean.

    Counts and distributions have the shape (n_leaves, n_states).
    """
    distributions = posterior_means(counts)
    n_leaves, n_states = counts.shape
    # With two states the mean is all there is, and the prior has already weighed it.
    if is_ordered and n_states > 2 and n_leaves > 1:
        scores = Scores.of_states(counts.sum(axis=0), is_ordered=True)
        each_leaf = Scores.nominal(np.arange(n_leaves), n_leaves)
        fit_shifts(distributions, _with_shrunk_means(counts, scores.values), scores, [each_leaf])
    return distributions


def _with_shrunk_means(counts: Floats, scores: Floats) -> Floats:
    """Mix each leaf's counts with the marginal ones, as far as a normal mean would be shrunk.

    The variances within and between leaves are those of a one-way analysis of variance.
    """
    sizes = counts.sum(axis=1)
    n_rows = sizes.sum()
    marginal = counts.sum(axis=0) / n_rows
    centred = scores - marginal @ scores
    is_filled = sizes > 0
    n_filled = np.count_nonzero(is_filled)

    squares_between = ((counts[is_filled] @ centred) ** 2 / sizes[is_filled]).sum()
    squares_within = max(0, n_rows * marginal @ centred**2 - squares_between)
    # One more row of unit variance keeps leaves of single rows from seeming exact.
    within = (squares_within + 1) / (max(0, n_rows - n_filled) + 1)
    excess = max(0, squares_between - (n_filled - 1) * within)
    between = excess / max(1, n_rows - sizes @ sizes / n_rows)

    own_share = sizes * between / (sizes * between + within)
    return own_share[:, None] * counts + np.outer((1 - own_share) * sizes, marginal)


def pool_leaves(
    graph: DecisionGraph, counts: Floats, tolerance: float = _TOLERANCE
) -> DecisionGraph:
    """Pool the leaves whose distributions all but agree, given the counts behind them."""
    weights = counts.sum(axis=1) + 1  # An empty leaf has its say too.
    largest_first = (-weights).argsort(kind="stable")
    pool_of = _assign_pools(graph.values, counts, weights, largest_first, tolerance)
    values, pooled_counts = _pool(pool_of, graph.values, counts, weights)
    leaf_of = np.asarray(pool_of[graph.leaf_of])
    return DecisionGraph(graph.child, graph.parents, leaf_of, values, pooled_counts)


def sum_by(groups: Ints, table: Floats, n_groups: int | None = None) -> Floats:
    """Add up the rows of a table that are in the same group."""
    n_columns = table.shape[1]
    n_cells = (n_groups or int(groups.max()) + 1) * n_columns
    cells = groups[:, None] * n_columns + np.arange(n_columns)
    sums = np.bincount(cells.ravel(), table.ravel(), n_cells)
    return sums.reshape(-1, n_columns).astype(float, copy=False)


@deferred_kernel(lambda distributions: distributions.size * (2 + len(distributions) / 4))
def _assign_pools(
    distributions: Floats, counts: Floats, weights: Floats, order: Ints, tolerance: float
) -> Ints:
    """Put each leaf in turn into the pool whose first leaf explains its rows best.

    If even that would lose too much likelihood, the leaf starts a pool of its own.
    """
    n_leaves, n_states = distributions.shape
    logs = np.empty((n_leaves, n_states))
    sure_state = np.empty(n_leaves, np.intp)
    for leaf in range(n_leaves):
        sure_state[leaf] = -1
        n_seen = 0
        for state in range(n_states):
            logs[leaf, state] = math.log(distributions[leaf, state])
            n_seen += int(counts[leaf, state] != 0)
            if distributions[leaf, state] > _SURE:
                sure_state[leaf] = state
        if n_seen != 1:
            sure_state[leaf] = -1

    pool_of = np.empty(n_leaves, np.intp)
    first_leaves = np.empty(n_leaves, np.intp)
    n_pools = 0
    for leaf in order:
        # More rows make a near tie likelier to be a true one. A few say no more for many states.
        n_parameters = min(n_states - 1, weights[leaf])
        least_loss = tolerance * math.log1p(weights[leaf]) * math.sqrt(n_parameters)
        best = n_pools
        for pool in range(n_pools):
            first = first_leaves[pool]
            if sure_state[leaf] >= 0 and sure_state[leaf] == sure_state[first]:
                best = pool
                break
            divergence = 0.0
            for state in range(n_states):
                divergence += distributions[leaf, state] * (logs[leaf, state] - logs[first, state])
            if weights[leaf] * divergence < least_loss - 1e-12:
                best = pool
                least_loss = weights[leaf] * divergence

        pool_of[leaf] = best
        if best == n_pools:
            first_leaves[n_pools] = leaf
            n_pools += 1
    return pool_of


@deferred_kernel(lambda counts: 5 + counts.size)
def _pool(
    pool_of: Ints, distributions: Floats, counts: Floats, weights: Floats
) -> tuple[Floats, Floats]:
    """Return each pool's weighted mean of its leaves' distributions, and their summed counts."""
    n_pools = 0
    for pool in pool_of:
        n_pools = max(n_pools, pool + 1)
    means = np.zeros((n_pools, counts.shape[1]))
    sums = np.zeros((n_pools, counts.shape[1]))
    for leaf in range(len(pool_of)):
        for state in range(counts.shape[1]):
            means[pool_of[leaf], state] += weights[leaf] * distributions[leaf, state]
            sums[pool_of[leaf], state] += counts[leaf, state]
    for pool in range(n_pools):
        total = sum_of(means[pool])
        for state in range(counts.shape[1]):
            means[pool, state] /= total
    return means, sums
