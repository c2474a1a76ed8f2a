"""Which coefficients an update changes, and which of them together.

Leaves that share a coefficient go on sharing it, and a slope of 0 stays 0.
"""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.hybrid.learning.columns import CONSTANT
from pgmpy_local.model.hybrid import Leaves


class SharedTerm(NamedTuple):
    """So many coefficients of one column in one channel, and whether each leaf holds them."""

    column: int
    channel: int
    size: int
    holds: Bools


def by_column(leaves: Leaves) -> list[Floats]:
    """Return the intercepts and then all slopes, each of shape (n_leaves, width, n_outputs)."""
    return [leaves.intercepts[:, None], *leaves.slopes.values()]


def shared_terms(leaves: Leaves, n_channels: int) -> Iterator[SharedTerm]:
    """Yield a term for each distinct intercept, and for each distinct slope that is not 0."""
    for column, coefficients in enumerate(by_column(leaves)):
        for channel, own in enumerate(np.split(coefficients, n_channels, axis=2)):
            by_leaf = own.reshape(len(own), -1)
            for shared in np.unique(by_leaf, axis=0):
                if column == CONSTANT or shared.any():
                    yield SharedTerm(column, channel, len(shared), (by_leaf == shared).all(axis=1))


def changed(leaves: Leaves, changes: Mapping[int, Floats]) -> Leaves:
    """Add to the coefficients of some columns."""
    intercepts, *slopes = (
        own + changes.get(column, 0) for column, own in enumerate(by_column(leaves))
    )
    by_place = dict(zip(leaves.slopes, slopes, strict=True))
    return leaves._replace(intercepts=intercepts[:, 0], slopes=by_place)
