"""Finding, ordering and quoting labels, such as those of columns and states."""

from collections.abc import Collection, Iterable
from typing import Any

import numpy as np

from pgmpy_local._typing import Ints

_MAX_QUOTED = 10


def first_positions(labels: Ints) -> Ints:
    """Return where each label first appears, if labels are numbered in order of appearance.

    >>> first_positions(np.array([0, 0, 1, 0, 2])).tolist()
    [0, 2, 4]
    """
    highest = np.maximum.accumulate(labels)
    return highest.searchsorted(np.arange(highest[-1] + 1))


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
    rest = f" and {len(texts) - _MAX_QUOTED:,} more" if len(texts) > _MAX_QUOTED else ""
    return ", ".join(texts[:_MAX_QUOTED]) + rest
