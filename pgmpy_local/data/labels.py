"""Ordering and quoting the labels that users give to columns and states."""

from collections.abc import Collection, Iterable
from typing import Any

_MAX_QUOTED = 10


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
