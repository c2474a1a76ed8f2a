"""Simulated annealing over partitions, with re-splitting, as Borgelt and Kruse suggest.

Greedy merging cannot undo a merger. Here a step may also take one configuration out of its leaf, or
all that share a parent's state, and put them in another leaf or a new one. A step that lowers the
measure is taken with a chance that falls as the search cools. The best partition seen is returned,
so it is never worse than the start.
"""

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Counts
from pgmpy_local.local.partition import Leaves
from pgmpy_local.measures import Family, Measure
from pgmpy_local.measures.base import rounding_error

_STEPS_PER_CONFIGURATION = 40
_MAX_STEPS = 5_000
_N_PROBES = 20
_COOLING = 0.02  # The last temperature over the first.


def anneal(
    observed: Counts, start: Leaves, groups: Ints, measure: Measure, family: Family
) -> Leaves:
    """Improve on `start`, without mixing the `groups` of configurations. The seed is fixed."""
    rng, n_observed = np.random.default_rng(0), len(observed.table)

    def pooled(labels: Ints) -> Leaves:
        leaf_of = pd.factorize(labels)[0]
        sizes = np.bincount(leaf_of)
        by_leaf = observed.table[leaf_of.argsort(kind="stable")]
        counts: Floats = measure.pool.reduceat(by_leaf, sizes.cumsum() - sizes)
        return Leaves(leaf_of, counts, sizes.astype(float))

    def value(leaves: Leaves) -> float:
        return measure.value(leaves.counts, leaves.sizes, family)

    def neighbour(leaves: Leaves) -> Leaves:
        one, other = rng.integers(n_observed, size=2)
        moved = leaves.leaf_of == leaves.leaf_of[one]  # The whole leaf, for a merger.
        if (extent := rng.random()) < 0.6:
            moved = np.arange(n_observed) == one
        elif extent < 0.9:
            states = observed.configurations[:, rng.integers(observed.configurations.shape[1])]
            moved &= states == states[one]
        joins = groups[one] == groups[other] and leaves.leaf_of[one] != leaves.leaf_of[other]
        return pooled(np.where(moved, leaves.leaf_of[other] if joins else -1, leaves.leaf_of))

    best = current = start
    best_value = current_value = value(start)
    tolerance = rounding_error(best_value)
    # Measures differ in scale, so the first temperature is a smallish loss of this one.
    losses = np.array([best_value - value(neighbour(start)) for _ in range(_N_PROBES)])
    first = (
        np.quantile(losses[losses > tolerance], 0.25) if (losses > tolerance).any() else tolerance
    )
    n_steps = min(_MAX_STEPS, _STEPS_PER_CONFIGURATION * n_observed)
    for temperature in np.geomspace(first, first * _COOLING, n_steps):
        trial = neighbour(current)
        if current_value - (trial_value := value(trial)) < temperature * rng.exponential():
            current, current_value = trial, trial_value
            if current_value > best_value + tolerance:
                best, best_value = current, current_value
    return best
