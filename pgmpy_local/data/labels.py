"""Finding, ordering and quoting labels, such as those of columns and states."""

import sys
from collections.abc import Collection, Hashable, Iterable, Sequence
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgmpy_local._typing import Ints

_MAX_QUOTED = 10
"""A message lists no more labels, so that its remedy stays in sight."""


def label_tuples(components: Iterable[NDArray[np.integer]]) -> Ints:
    """Label the tuples that equally long arrays of codes form, from 0 in order of appearance.

    >>> label_tuples([np.array([1, 0, 1, 1]), np.array([2, 2, 2, 0])]).tolist()
    [0, 1, 0, 2]
    """
    # Each component is one more digit of a key.
    keys = np.zeros(1, dtype=np.intp)
    n_keys = 1
    for component in components:
        n_values = int(component.max()) + 1
        if n_keys * n_values > sys.maxsize:  # Few of the possible keys occur.
            keys, seen = pd.factorize(keys)
            n_keys = len(seen)
        keys = keys * n_values + component
        n_keys *= n_values
    return pd.factorize(keys)[0]


def first_positions(labels: Ints) -> Ints:
    """Return where each label first appears, if labels are numbered in order of appearance.

    >>> first_positions(np.array([0, 0, 1, 0, 2])).tolist()
    [0, 2, 4]
    """
    highest = np.maximum.accumulate(labels)
    n_labels = highest[-1] + 1 if len(labels) else 0
    return highest.searchsorted(np.arange(n_labels))


def label_index(labels: Iterable[Hashable], name: Hashable = None) -> pd.Index:
    """Return an index in which a tuple is one label."""
    listed = list(labels)
    try:
        return pd.Index(listed, name=name, tupleize_cols=False)
    except (TypeError, ValueError):  # pandas 2 finds no dtype for bins of dates.
        return pd.Index(listed, dtype=object, name=name, tupleize_cols=False)


def state_index(names: Sequence[Hashable], states: Sequence[Sequence[Hashable]]) -> pd.MultiIndex:
    """Return an index with each name beside each of its states.

    An index takes True for 1. If both are states, it shows 1, which misleads less.
    """
    codes, distinct = pd.factorize(np.fromiter(chain(*states), dtype=object))
    numbers = {state: state for state in chain(*states) if not isinstance(state, bool)}
    distinct = [numbers.get(state, state) for state in distinct]
    levels = [pd.Index(labels, dtype=object, tupleize_cols=False) for labels in (names, distinct)]
    owners = np.arange(len(names)).repeat(list(map(len, states)))
    return pd.MultiIndex(levels, [owners, codes], names=["variable", "state"])


def sorted_labels(labels: Collection[Any]) -> list[Any]:
    """Sort labels as Python does, or by type and text where they cannot be compared.

    >>> sorted_labels([10, 9]), sorted_labels(["b", 2, "a"])
    ([9, 10], [2, 'a', 'b'])
    """
    try:
        return sorted(labels)
    except TypeError:
        return sorted(labels, key=lambda label: (type(label).__name__, str(label)))


def quoted(labels: Iterable[object]) -> str:
    """List labels for a message, cutting a long list short.

    >>> quoted(["age", 3])
    "'age', 3"
    """
    texts = [repr(label) for label in labels]
    listed = ", ".join(texts[:_MAX_QUOTED])
    if len(texts) > _MAX_QUOTED:
        listed += f" and {len(texts) - _MAX_QUOTED:,} more"
    return listed
