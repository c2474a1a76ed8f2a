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
    by_rows = np.argsort(-observed.table.sum(axis=1), kind="stable")
    configurations, leaf_of = observed.configurations[by_rows], leaf_of[by_rows]
    leaf_of_prefix, prefixes = leaf_of[:1], np.zeros(len(leaf_of), dtype=np.intp)
    for axis, n_states in enumerate(shape):
        leaf_of_prefix = leaf_of_prefix.repeat(n_states)
        prefixes = prefixes * n_states + configurations[:, axis]
        seen, fullest = np.unique(prefixes, return_index=True)
        leaf_of_prefix[seen] = leaf_of[fullest]
    return leaf_of_prefix
