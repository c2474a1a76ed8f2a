"""Find the pairs of columns of which one is never less than the other."""

import numpy as np
from scipy.special import ndtr

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.limits import FEW_ROWS
from pgmpy_local.data.steps import HEAD
from pgmpy_local.hybrid.relations.rows import Rows, complete

_LEAST_BREACHES = 3
"""Where so many rows are expected to break an order, none do in only 1 of 20 tables."""

_CLOSE = 0.02
"""A tie is close if its cell is under this share of the spread. Small counts tie by accident."""


def find_orders(rows: Rows, variables: Ints) -> Bools:
    """Return whether each pair of all variables is in order, indexed [lesser, greater]."""
    is_order = np.zeros((len(rows.numbers),) * 2, dtype=bool)
    for lesser, greater in _kept_by_sample(rows.sample, variables):
        # An order through a third variable needs no evidence, and no check unless that has gaps.
        is_between = is_order[lesser] & is_order[:, greater]
        if is_between.any() and not rows.has_gaps[is_between].all():
            is_order[lesser, greater] = True
        elif is_between.any() or _is_real(rows, (lesser, greater)):
            is_order[lesser, greater] = _is_kept(rows, lesser, greater)
    return is_order


def _is_kept(rows: Rows, lesser: int, greater: int) -> bool:
    """Say whether all rows keep an order. A range that could do so only by a tie does not."""
    lows = rows.lows[lesser]
    highs = rows.highs[greater]
    is_wide = (lows < rows.highs[lesser]) | (rows.lows[greater] < highs)
    return not ((lows > highs) | (is_wide & (lows == highs))).any()


def _kept_by_sample(sample: Floats, variables: Ints) -> list[tuple[int, int]]:
    """Return the orders among variables whose ranges overlap, those of the nearest means first."""
    own = sample[variables]
    lows = np.fmin.reduce(own, axis=1, initial=np.inf)
    highs = np.fmax.reduce(own, axis=1, initial=-np.inf)
    pairs = []
    for lesser, numbers in enumerate(own):
        may_be_greater = (lows < highs[lesser]) & ~(numbers[:HEAD] > own[:, :HEAD]).any(axis=1)
        may_be_greater[lesser] = False
        for greater in np.flatnonzero(may_be_greater):
            if not (numbers > own[greater]).any():
                distance = np.nanmean(own[greater]) - np.nanmean(numbers)
                pairs.append((distance, int(variables[lesser]), int(variables[greater])))
    return [(lesser, greater) for _, lesser, greater in sorted(pairs)]


def _is_real(rows: Rows, pair: tuple[int, int]) -> bool:
    """Say whether an order is explained neither by chance nor by a correlation."""
    lesser, greater = complete(rows.sample, pair)
    # The rows that would break it if they were paired at random. None does so with itself.
    n_crossed = np.sort(greater).searchsorted(lesser).sum() / max(len(lesser) - 1, 1)
    if n_crossed < rows.least_evidence(2):
        return False
    is_tie = lesser == greater
    if is_tie.sum() >= FEW_ROWS:
        return True

    # A stone's depth is less than its length without any law. Their ratio thins out before it
    # reaches 1, and some later stone will pass that. A law cuts the distribution short.
    distances = greater - lesser
    widths = np.full(len(lesser), rows.axes[pair[0]].resolution or 1.0)
    if lesser.min() >= 0:
        is_positive = lesser > 0
        distances = np.log1p(distances[is_positive] / lesser[is_positive])
        widths = widths[is_positive] / lesser[is_positive]
    spread = distances.std()
    n_breaches = len(distances) * ndtr(-distances.mean() / spread)
    # A thin tail would hardly end on a tie, if that takes many equal digits.
    has_close_tie = (widths[distances == 0] < _CLOSE * spread).any()
    return bool(n_breaches >= _LEAST_BREACHES or has_close_tie)
