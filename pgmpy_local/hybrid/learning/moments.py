"""The moments that a regression keeps of its rows, so that an update can be exact.

They say all about the rows only if the leaves are least squares, and each response is known. A row
on a bound or a spike only gives a range of responses, and so does a coarsely rounded number.
"""

from collections.abc import Sequence

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.hybrid.learning.likelihoods import FAR
from pgmpy_local.linear.design import dummies
from pgmpy_local.linear.moments import Moments
from pgmpy_local.model.hybrid import Leaves, Regression, Values
from pgmpy_local.model.hybrid.bounds import Limits
from pgmpy_local.model.hybrid.laws import LOG_SPREAD, MEAN, Responses, has_sufficient_moments
from pgmpy_local.model.hybrid.leaves import LeafMoments

# Both in spreads. Rounding to such cells widens the noise by 1%. And a row that lies so far out is
# an error, from which least squares has no protection.
_WIDEST_CELL = 0.5
_FARTHEST = 10.0
_MAX_WIDTH = 64  # The time of a fit and the size of a file grow with the square of a leaf's slopes.


def with_moments(
    law: Regression, parents: Sequence[Values], numbers: Floats, weights: Floats
) -> Regression:
    """Return the law with the moments of its rows, if those say all about them."""
    if not has_sufficient_moments(law) or law.leaves.width > _MAX_WIDTH:
        return law
    if not are_plain(unclipped(law, parents, len(numbers)), numbers):
        return law
    by_leaf = moments_of(law, parents, numbers, weights)
    return law._replace(leaves=keeping(law.leaves, list(by_leaf.values())))


def unclipped(law: Regression, parents: Sequence[Values], n_rows: int) -> Responses:
    """Return the distribution in each row as it is fitted, with no limit on mean or spread."""
    leaves = law.leaves.find(parents, n_rows)
    outputs = law.leaves.outputs(parents, leaves)
    limits = Limits.of(law.bounds, law.axis, parents)
    return Responses(law, leaves, outputs[:, MEAN], np.exp(outputs[:, LOG_SPREAD]), limits)


def are_plain(given: Responses, numbers: Floats) -> bool:
    """Say whether every number has a narrow range of responses, and none is absurd."""
    lows, highs = given.residuals(numbers.clip(*given.limits))
    return bool((np.abs(lows) <= _FARTHEST).all() and (highs - lows <= _WIDEST_CELL).all())


def moments_of(
    law: Regression, parents: Sequence[Values], numbers: Floats, weights: Floats
) -> dict[int, Moments]:
    """Return the moments in each leaf that has rows, of the variables that `LeafMoments` lists."""
    given = unclipped(law, parents, len(numbers))
    columns = [given.residuals_at(numbers).clip(-FAR, FAR)]
    for place, slopes in law.leaves.slopes.items():
        scores = law.leaves.scores(parents, place)
        width = slopes.shape[1]
        columns.append(dummies(scores, np.arange(width)) if width > 1 else scores)
    values = np.vstack(columns)

    by_leaf = {}
    for leaf in np.unique(given.leaves).tolist():
        is_in = given.leaves == leaf
        by_leaf[leaf] = Moments.of(values[:, is_in], weights[is_in])
    return by_leaf


def keeping(leaves: Leaves, by_leaf: Sequence[Moments]) -> Leaves:
    """Return the leaves with these moments, in a form that no longer shows the rows."""
    kept = [own.take(range(len(own.means))) for own in by_leaf]
    means = np.array([own.means for own in kept])
    return leaves._replace(moments=LeafMoments(means, np.array([own.columns for own in kept])))


def kept_by(leaves: Leaves) -> list[Moments]:
    """Undo `keeping`. Leaves without moments give an empty list."""
    return [] if leaves.moments is None else list(map(Moments, leaves.sizes, *leaves.moments))
