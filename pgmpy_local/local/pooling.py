"""Merging only those leaves whose estimates are all but equal, which costs next to no fit."""

import math

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints

_NATS_PER_PARAMETER = 0.25


def pool_alike(distributions: Floats, weights: Floats) -> tuple[Ints, Floats]:
    """Return the pool of each distribution, and each pool's weighted mean.

    >>> pool_alike(np.array([[0.5, 0.5], [0.9, 0.1], [0.52, 0.48]]), np.full(3, 100.0))[0]
    array([0, 1, 0])
    """
    heaviest_first = np.argsort(-weights, kind="stable")
    tolerance = _NATS_PER_PARAMETER * (distributions.shape[1] - 1)
    pool_of = _assign(distributions, np.log(distributions), weights, heaviest_first, tolerance)
    sums = np.zeros((pool_of.max() + 1, distributions.shape[1]))
    np.add.at(sums, pool_of, distributions * weights[:, None])
    return pool_of, sums / sums.sum(axis=1, keepdims=True)


@kernel
def _assign(
    distributions: Floats, logs: Floats, weights: Floats, order: Ints, tolerance: float
) -> Ints:
    """Put each leaf with the pool's first member that loses its rows least, if within tolerance."""
    pool_of, heads, n_pools = np.empty(len(order), np.intp), np.empty(len(order), np.intp), 0
    for leaf in order:
        pool_of[leaf], least = n_pools, math.inf
        for pool in range(n_pools):
            loss = 0.0
            for state in range(logs.shape[1]):
                loss += distributions[leaf, state] * (logs[leaf, state] - logs[heads[pool], state])
            if loss < least - 1e-12 and loss * weights[leaf] < tolerance:
                pool_of[leaf], least = pool, loss
        if pool_of[leaf] == n_pools:
            heads[n_pools] = leaf
            n_pools += 1
    return pool_of
