"""From a node's counts to its distributions."""

import math

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.local.priors import posterior_means
from pgmpy_local.model import DecisionGraph

_TOLERANCE = 0.2  # In nats.
_SURE = 0.99


def estimate(graph: DecisionGraph, *, merge: bool = True) -> DecisionGraph:
    """Turn a graph's counts into distributions, and `merge` the leaves where those all but agree.

    That costs next to no fit. Merging for as long as a Bayesian measure rises would give fewer
    leaves, but predict clearly worse.

    >>> counts = np.array([[50.0, 50], [90, 10], [52, 48]])
    >>> estimate(DecisionGraph(1, (0,), np.arange(3), counts)).leaf_of
    array([0, 1, 0])
    """
    estimated = graph._replace(values=posterior_means(graph.values))
    return merge_leaves(estimated, graph.values) if merge else estimated


def merge_leaves(
    graph: DecisionGraph, counts: Floats, tolerance: float = _TOLERANCE
) -> DecisionGraph:
    """Merge the leaves whose distributions all but agree, given the counts behind them."""
    means = graph.values
    # Leaves that are sure of their only state differ by nothing but the prior's share in them.
    is_sure = (np.count_nonzero(counts, axis=1) == 1) & (means.max(axis=1) > _SURE)
    sure_of, weights = np.where(is_sure, means.argmax(axis=1), -1), counts.sum(axis=1) + 1
    pool_of, values = _pool(means, weights, sure_of, (-weights).argsort(kind="stable"), tolerance)
    return graph._replace(leaf_of=np.asarray(pool_of[graph.leaf_of]), values=values)


@kernel
def _pool(
    means: Floats, weights: Floats, sure_of: Ints, order: Ints, tolerance: float
) -> tuple[Ints, Floats]:
    """Put each leaf with the pool's first member that loses its rows least, if that is little."""
    n_leaves, n_states = means.shape
    pool_of, n_pools = np.empty(n_leaves, np.intp), 0
    logs, sums = np.empty((n_leaves, n_states)), np.zeros((n_leaves, n_states))
    sizes, founders = np.zeros(n_leaves), np.empty(n_leaves, np.intp)
    for leaf in order:
        for state in range(n_states):  # Its row of logs stays if it founds a pool.
            logs[n_pools, state] = math.log(means[leaf, state])
        # More rows make a near tie likelier to be a true one. A few say no more for many states.
        n_parameters = min(n_states - 1, weights[leaf])
        best, least = n_pools, tolerance * math.log1p(weights[leaf]) * math.sqrt(n_parameters)
        founders[n_pools] = leaf
        for pool in range(n_pools):
            if sure_of[leaf] >= 0 and sure_of[leaf] == sure_of[founders[pool]]:
                best = pool
                break
            loss = 0.0
            for state in range(n_states):
                loss += means[leaf, state] * (logs[n_pools, state] - logs[pool, state])
            if weights[leaf] * loss < least - 1e-12:
                best, least = pool, weights[leaf] * loss
        pool_of[leaf] = best
        n_pools += best == n_pools
        sizes[best] += weights[leaf]
        for state in range(n_states):
            sums[best, state] += weights[leaf] * means[leaf, state]
    for pool in range(n_pools):
        for state in range(n_states):
            sums[pool, state] /= sizes[pool]
    return pool_of, sums[:n_pools]
