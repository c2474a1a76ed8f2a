"""A child's leaves, when a parent without an order gains states. Nothing changes for the old."""

from itertools import takewhile

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.hybrid.learning.moments import keeping, kept_by
from pgmpy_local.model.hybrid import Axis, Leaves


def as_nominal(leaves: Leaves, place: int, axis: Axis) -> Leaves:
    """If a parent has two states, turn its slopes into offsets and its cuts into tests of codes."""
    if axis.is_nominal:
        return leaves
    splits = [
        split._replace(test=tuple(np.flatnonzero(split.passes(axis.points)).tolist()))
        if split.place == place
        else split
        for split in leaves.splits
    ]
    centres = leaves.centres.copy()
    centres[:, place] = axis.codes(centres[:, place])
    scales = dict(leaves.scales)
    scores = scales.pop(place, axis).values(axis.points).scores
    leaves = leaves._replace(splits=splits, centres=centres, scales=scales)
    if place not in leaves.slopes:
        return leaves

    # Each state's dummy is a straight line in the score.
    first, second = scores
    factors = np.array([[-1], [1]]) / (second - first)
    constants = np.array([second, -first]) / (second - first)
    return _with_slopes(leaves, place, leaves.slopes[place] * scores[:, None], factors, constants)


def with_parent_states(leaves: Leaves, place: int, old_codes: Ints) -> Leaves:
    """Give a nominal parent's new states the mean effect, and let them fail every test."""
    is_old = old_codes >= 0
    new_codes = np.flatnonzero(is_old)[old_codes[is_old].argsort()]
    splits = [
        split._replace(test=tuple(new_codes[np.array(split.test)].tolist()))
        if split.place == place
        else split
        for split in leaves.splits
    ]
    centres = leaves.centres.copy()
    centres[:, place] = new_codes[centres[:, place].astype(np.intp)]
    leaves = leaves._replace(splits=splits, centres=centres)
    if place not in leaves.slopes:
        return leaves

    offsets = widened(leaves.slopes[place], old_codes, axis=1)
    factors = np.eye(len(old_codes))[:, new_codes]
    return _with_slopes(leaves, place, offsets, factors, np.zeros(len(old_codes)))


def widened(by_state: Floats, old_codes: Ints, axis: int) -> Floats:
    """Give each new state the mean of the old ones, which its code of -1 finds at the end."""
    mean = by_state.mean(axis=axis, keepdims=True)
    return np.concatenate([by_state, mean], axis=axis).take(old_codes, axis=axis)


def _with_slopes(
    leaves: Leaves, place: int, slopes: Floats, factors: Floats, constants: Floats
) -> Leaves:
    """Give a parent slopes on other regressors: ``factors @ old_regressors + constants``."""
    earlier = takewhile(lambda other: other != place, leaves.slopes)
    start = 1 + sum(leaves.slopes[other].shape[1] for other in earlier)
    ends = [start, start + factors.shape[1]]

    def mapped(by_variable: Floats, shift: Floats | float) -> Floats:
        before, own, after = np.split(by_variable, ends)
        return np.concatenate([before, factors @ own + shift, after])

    by_leaf = [
        own._replace(means=mapped(own.means, constants), columns=mapped(own.columns, 0))
        for own in kept_by(leaves)
    ]
    leaves = leaves._replace(slopes={**leaves.slopes, place: slopes})
    return keeping(leaves, by_leaf) if by_leaf else leaves
