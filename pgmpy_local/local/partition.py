"""A partition of the observed parent configurations, and what follows from it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Counts


class Leaves(NamedTuple):
    """Observed parent configurations, pooled into leaves.

    Attributes
    ----------
    leaf_of
        The leaf of each observed configuration. Leaves are numbered by their first one.
    counts
        One row for each leaf and one column for each state of the child.
    sizes
        The number of observed configurations in each leaf.
    """

    leaf_of: Ints
    counts: Floats
    sizes: Floats


@kernel
def is_idle(configurations: Ints, shape: Ints, leaf_of: Ints, axis: int) -> bool:
    """Say whether the other parents alone tell the leaf of every observed configuration."""
    n_contexts = 1
    for other, n_states in enumerate(shape):
        n_contexts *= n_states if other != axis else 1
    leaf_of_context = np.full(n_contexts, -1)
    for row, leaf in enumerate(leaf_of):
        context = 0
        for other, n_states in enumerate(shape):
            if other != axis:
                context = context * n_states + configurations[row, other]
        if leaf_of_context[context] not in (-1, leaf):
            return False
        leaf_of_context[context] = leaf
    return True


def leaf_of_every_configuration(observed: Counts, shape: Sequence[int], leaf_of: Ints) -> Ints:
    """Extend `leaf_of` to all configurations of parents with `shape` states.

    A configuration without rows joins its nearest observed one: the one that agrees with it on the
    longest run of first parents, and among those the one with the most rows.
    """
    by_rows = (-observed.table.sum(axis=1)).argsort(kind="stable")
    return _spread(observed.configurations, np.array(shape), leaf_of, by_rows[::-1].copy())


@kernel
def _spread(configurations: Ints, shape: Ints, leaf_of: Ints, rows: Ints) -> Ints:
    """Give each prefix the leaf of the last of `rows` that has it, or else its own prefix's."""
    leaf_of_prefix, prefixes = np.full(1, leaf_of[rows[-1]]), np.full(len(rows), 0)
    for axis, n_states in enumerate(shape):
        shorter, leaf_of_prefix = leaf_of_prefix, np.empty(len(leaf_of_prefix) * n_states, np.intp)
        for prefix in range(len(leaf_of_prefix)):
            leaf_of_prefix[prefix] = shorter[prefix // n_states]
        for row in rows:
            prefixes[row] = prefixes[row] * n_states + configurations[row, axis]
            leaf_of_prefix[prefixes[row]] = leaf_of[row]
    return leaf_of_prefix
