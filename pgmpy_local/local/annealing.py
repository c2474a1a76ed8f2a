"""Simulated annealing over partitions, with re-splitting, as Borgelt and Kruse suggest.

Greedy merging cannot undo a merger. Here a step moves a whole leaf, one of its configurations, or
all of them that share a parent's state, to another leaf or a new one. A step that lowers the
measure is taken with a chance that falls as the search cools. The best partition seen is returned,
so it is never worse than the start.
"""

import math

import numpy as np
import pandas as pd

from pgmpy_local._typing import Ints
from pgmpy_local.data import Counts
from pgmpy_local.local.partition import Leaves
from pgmpy_local.measures import Family, Measure
from pgmpy_local.measures.base import rounding_error

_STEPS_PER_CONFIGURATION = 40
"""With far fewer, small tables miss their best partition more often."""

_MAX_STEPS = 5_000
"""Each step evaluates the whole table, so their number has to stop growing with it."""


def anneal(
    observed: Counts, start: Leaves, groups: Ints, measure: Measure, family: Family
) -> Leaves:
    """Improve on `start`, without mixing the `groups` of configurations. The seed is fixed."""
    rng = np.random.default_rng(0)
    n_steps = min(_MAX_STEPS, _STEPS_PER_CONFIGURATION * len(observed.table))

    def value(leaves: Leaves) -> float:
        return measure.value(leaves.counts, leaves.sizes, family)

    def neighbour(leaves: Leaves) -> Leaves:
        labels = _moved(leaves.leaf_of, observed.configurations, groups, rng)
        return _pooled(observed, labels, measure)

    best = current = start
    best_value = current_value = value(start)
    tolerance = rounding_error(best_value)

    # Measures differ in scale, so the first temperature is the least loss of a few trial steps.
    losses = np.array([best_value - value(neighbour(start)) for _ in range(math.isqrt(n_steps))])
    losses = losses[losses > tolerance]
    hottest = losses.min() if len(losses) else tolerance

    for temperature in np.linspace(hottest, 0, n_steps):
        trial = neighbour(current)
        trial_value = value(trial)
        # A loss is accepted with the chance exp(-loss / temperature).
        if current_value - trial_value < temperature * rng.exponential():
            current = trial
            current_value = trial_value
        if current_value > best_value + tolerance:
            best = current
            best_value = current_value
    return best


def _moved(leaf_of: Ints, configurations: Ints, groups: Ints, rng: np.random.Generator) -> Ints:
    """Return a label for each configuration after a random step. A new leaf has the label -1."""
    n_observed, n_parents = configurations.shape
    source, target = rng.integers(n_observed, size=2)
    is_moved = leaf_of == leaf_of[source]
    extent = ("configuration", "state", "leaf")[rng.integers(3)]
    if extent == "configuration":
        is_moved = np.arange(n_observed) == source
    elif extent == "state":
        states = configurations[:, rng.integers(n_parents)]
        is_moved &= states == states[source]
    can_join = groups[source] == groups[target] and leaf_of[source] != leaf_of[target]
    return np.where(is_moved, leaf_of[target] if can_join else -1, leaf_of)


def _pooled(observed: Counts, labels: Ints, measure: Measure) -> Leaves:
    """Return the leaves that the configurations with equal labels form."""
    leaf_of, _ = pd.factorize(labels)
    sizes = np.bincount(leaf_of)
    sorted_by_leaf = observed.table[leaf_of.argsort(kind="stable")]
    counts = measure.pool.reduceat(sorted_by_leaf, sizes.cumsum() - sizes)
    return Leaves(leaf_of, counts, sizes.astype(float))
