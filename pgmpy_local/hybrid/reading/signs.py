"""Whether a node rises or falls with each of its parents.

Every scale rises, so a slope's sign needs no units. But leaves can disagree, and a split moves the
node too. So each leaf's typical row is swept along the parent, through whatever leaves that leads
to, and its rises and falls are added up by the leaves' sizes.
"""

from collections.abc import Sequence

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.model.hybrid import Axis, Formula, Law, Logistic, Regression
from pgmpy_local.model.hybrid.laws import MEAN

# Where two leaves' lines meet, they leave a small step either way. That must not hide a trend.
_CLEAR_SHARE = 0.8

# A continuous parent is swept over the scores of about seven rows in eight.
_SWEPT_SCORES = np.array([-1.5, 1.5])


def signs_of(law: Law, axes: Sequence[Axis]) -> list[int]:
    """Return 1 for each parent that raises the node, -1 if it lowers it, and otherwise 0."""
    if isinstance(law, Formula):
        return _of_formula(law, axes)
    signs = [0] * len(axes)
    for place, axis in enumerate(axes):
        if law.axis.is_nominal or axis.is_nominal:
            continue
        steps = law.leaves.sizes[:, None] * np.diff(_swept(law, axes, place), axis=1)
        if not steps.any():  # The parent may still push the node by a bound.
            steps = np.array([dict(bound.terms).get(place, 0) for bound in law.bounds])
        if abs(steps.sum()) > (2 * _CLEAR_SHARE - 1) * np.abs(steps).sum():
            signs[place] = int(np.sign(steps.sum()))
    return signs


def _of_formula(law: Formula, axes: Sequence[Axis]) -> list[int]:
    """Return the signs of a formula's derivatives where its parents are typical."""
    slopes = np.array(law.factors)
    if law.is_product:
        typical = [axis.values(axis.numbers(np.zeros(1))) for axis in axes]
        slopes = slopes * law.given(typical, 1).results * [own.numbers[0] for own in typical]
    return np.nan_to_num(np.sign(slopes)).astype(int).tolist()


def _swept(law: Regression | Logistic, axes: Sequence[Axis], place: int) -> Floats:
    """Return how high the node lies in each leaf's typical row, at rising numbers of one parent.

    The shape is (n_leaves, n_numbers).
    """
    leaves = law.leaves
    axis = axes[place]
    stops = axis.points
    if axis.is_continuous:
        cuts = np.array([split.test for split in leaves.splits if split.place == place], float)
        ends = axis.numbers(_SWEPT_SCORES.clip(*axis.reach))
        stops = np.sort(np.concatenate([ends, cuts, np.nextafter(cuts, np.inf)]))

    numbers = leaves.centres.T.repeat(len(stops), axis=1)  # (n_parents, n_rows)
    numbers[place] = np.tile(stops, len(leaves.sizes))
    parents = [own.values(row) for own, row in zip(axes, numbers, strict=True)]
    n_rows = numbers.shape[1]
    if isinstance(law, Logistic):
        heights = law.given(parents, n_rows).table @ law.axis.points
    else:
        heights = leaves.outputs(parents, leaves.find(parents, n_rows))[:, MEAN]
    return heights.reshape(-1, len(stops))
