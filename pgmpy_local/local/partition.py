"""A partition of the observed parent configurations, and what follows from it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Counts, strides


class Leaves(NamedTuple):
    """Observed parent configurations, pooled into leaves.

    Attributes
    ----------
    leaf_of
        The leaf of each observed configuration. Leaves are numbered by their first one.
    counts
        Of shape (n_leaves, n_states), for the states of the child.
    sizes
        The number of observed configurations in each leaf.
    """

    leaf_of: Ints
    counts: Floats
    sizes: Floats


def is_idle(configurations: Ints, shape: Ints, leaf_of: Ints, axis: int) -> bool:
    """Say whether the other parents alone tell the leaf of every observed configuration."""
    others = [other for other in range(len(shape)) if other != axis]
    contexts = configurations[:, others] @ strides(shape[others].tolist())
    # Where a context has several leaves, one overwrites the others, and they no longer match.
    leaf_of_context = np.empty(math.prod(shape[others]), dtype=np.intp)
    leaf_of_context[contexts] = leaf_of
    return bool((leaf_of_context[contexts] == leaf_of).all())


def leaf_of_every_configuration(observed: Counts, shape: Sequence[int], leaf_of: Ints) -> Ints:
    """Extend `leaf_of` to all configurations of parents with `shape` states.

    A configuration without rows joins its nearest observed one: the one that agrees with it on the
    longest run of first parents, and among those the one with the most rows.
    """
    most_rows_first = (-observed.table.sum(axis=1)).argsort(kind="stable")
    configurations = observed.configurations[most_rows_first]
    leaves = leaf_of[most_rows_first]

    # A prefix is a configuration of the first parents. It grows by one parent at a time, and keeps
    # the leaf of the shorter prefix unless it has been observed itself.
    prefixes = np.zeros(len(leaves), dtype=np.intp)
    leaf_of_prefix = leaves[:1]
    for axis, n_states in enumerate(shape):
        prefixes = prefixes * n_states + configurations[:, axis]
        seen, first = np.unique(prefixes, return_index=True)
        leaf_of_prefix = leaf_of_prefix.repeat(n_states)
        leaf_of_prefix[seen] = leaves[first]
    return leaf_of_prefix
