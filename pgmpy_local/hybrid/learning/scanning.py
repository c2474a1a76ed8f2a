"""Proposing a leaf's best split, and the terms that would go with it.

One pass sums the rows' derivatives in the bins of every column. A cut is then judged by what a new
level, a new spread and a new slope on each single column would gain on its two sides. That takes no
account of the other terms, so `selection` has the last word.
"""

import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.variable import Codes
from pgmpy_local.hybrid.learning.columns import Regressors
from pgmpy_local.hybrid.learning.likelihoods import Derivatives
from pgmpy_local.hybrid.learning.regions import Test

# A row's *moments* are, for each slot and state, these three sums. After the slots of the columns
# comes one for the spread. The very last moment is the weight.
_GRADIENT, _FIRST, _SECOND = range(3)
_MAX_SLOPES = 128  # The time goes with slots times states, so wide columns are left out past this.
_COLLINEAR = 1e-8
_SLOPE_PRICE = 3.0  # What a slope or a spread must gain, in nats, before it counts for a cut.


class Proposal(NamedTuple):
    """A test, and what would be gained with it.

    Attributes
    ----------
    gain, price
        What the scan expects it to gain beyond its price, and that price.
    sloped
        The columns whose slopes may differ between the sides, or from those that the leaf has.
    centres : (2, n_sloped)
        Their mean scores in the rows that pass, and in the others.
    smaller
        The side that has fewer rows.
    """

    test: Test
    gain: float
    price: float
    sloped: Ints
    centres: Floats
    smaller: int


class Scanner:
    """Scans the leaves of one node, for cuts with the `least_weight` of rows on either side."""

    def __init__(self, regressors: Regressors, n_states: int, least_weight: float) -> None:
        self._regressors = regressors
        self._least_weight = float(least_weight)
        widths = regressors.widths
        narrowest = widths.argsort(kind="stable")
        n_sloped = max(1, np.count_nonzero(widths[narrowest].cumsum() * n_states <= _MAX_SLOPES))
        self._sloped = np.sort(narrowest[:n_sloped])
        self._first_slots = np.append(0, widths[self._sloped].cumsum())
        self._first_bins = np.append(0, (regressors.n_cuts + 1).cumsum())
        self._shape = self._first_slots[-1] + 1, n_states, 3
        self._histogram = np.empty((self._first_bins[-1], np.prod(self._shape) + 1))

    def best(self, rows: Ints, at: Derivatives, weights: Floats, prices: Floats) -> Proposal | None:
        """Return the best split of some rows, given the price of testing each column."""
        values, slots, bins, widths, _ = self._regressors
        histogram = self._histogram
        histogram.fill(0)
        work = np.zeros((3, histogram.shape[1]))
        _sum_moments(
            rows, values, slots, bins, *at[1:], weights,
            self._sloped, self._first_slots, self._first_bins, work[0], histogram,
        )  # fmt: skip
        gains = np.zeros(self._shape[0])
        column, cut, gain, price = _best_cut(
            histogram, self._first_bins, widths, prices, self._shape[1],
            self._least_weight, work[1], work[2], gains,
        )  # fmt: skip
        if not column:
            return None

        firsts = self._first_slots[:-1]
        is_sloped = np.maximum.reduceat(gains[:-1], firsts) > _SLOPE_PRICE / 2
        is_sloped |= self._sloped == column
        is_sloped[0] = False
        sides = np.array([work[2], histogram[0] - work[2]])
        sums = sides[:, :-1].reshape(2, *self._shape)[..., _FIRST].sum(axis=2)
        centres = sums[:, firsts[is_sloped]] / np.maximum(sums[:, :1], np.finfo(float).tiny)
        sloped = self._sloped[is_sloped]
        centres[:, widths[sloped] > 1] = 0
        return Proposal(Test(column, cut), gain, price, sloped, centres, int(sides[:, -1].argmin()))


@deferred_kernel(lambda rows, bins, moments: len(rows) * bins.shape[1] * len(moments) / 4)
def _sum_moments(
    rows: Ints,
    values: Floats,
    slots: Codes,
    bins: Codes,
    gradients: Floats,
    curvatures: Floats,
    weights: Floats,
    sloped: Ints,
    first_slots: Ints,
    first_bins: Ints,
    moments: Floats,
    histogram: Floats,
) -> None:
    """Add each row's moments to its bin of each column. The constant's only bin gets them all."""
    n_states = gradients.shape[2]
    for row in rows:
        weight = weights[row]
        for moment in range(len(moments)):
            moments[moment] = 0.0
        for place in range(len(sloped)):
            value = values[row, sloped[place]]
            slot = first_slots[place] + int(slots[row, sloped[place]])
            for state in range(n_states):
                at = 3 * (slot * n_states + state)
                moments[at + _GRADIENT] = weight * value * gradients[row, 0, state]
                moments[at + _FIRST] = weight * value * curvatures[row, 0, state]
                moments[at + _SECOND] = value * moments[at + _FIRST]
        if gradients.shape[1] > 1:
            moments[3 * first_slots[-1] + _GRADIENT] = weight * gradients[row, 1, 0]
            moments[3 * first_slots[-1] + _FIRST] = weight * curvatures[row, 2, 0]
        moments[-1] = weight

        for column in range(bins.shape[1]):
            own = np.uintp(first_bins[column] + int(bins[row, column]))
            for moment in range(len(moments)):
                histogram[own, moment] += moments[moment]


@deferred_kernel(lambda histogram: histogram.size * 2)
def _best_cut(
    histogram: Floats,
    first_bins: Ints,
    widths: Ints,
    prices: Floats,
    n_states: int,
    least_weight: float,
    passed: Floats,
    best_passed: Floats,
    gains: Floats,
) -> tuple[int, int, float, float]:
    """Return the best column, or 0 if there is none, its cut, its net gain and its price.

    The moments of the rows that pass go into `best_passed`, and each slot's gain into `gains`.
    """
    total = histogram[0]
    best_column = best_cut = 0
    best_gain = best_price = 0.0
    for column in range(1, len(widths)):
        # The best of many cuts gains more by chance, and only those count that part these rows.
        n_filled = 0
        for own in histogram[first_bins[column] : first_bins[column + 1]]:
            n_filled += own[-1] > 0
        price = prices[column] + math.log(max(n_filled - 1, 1))
        for cut in range(first_bins[column + 1] - first_bins[column] - 1):
            own = histogram[first_bins[column] + cut]
            kept = 0.0 if cut == 0 or widths[column] > 1 else 1.0
            for moment in range(len(passed)):
                passed[moment] = kept * passed[moment] + own[moment]
            if own[-1] == 0 or min(passed[-1], total[-1] - passed[-1]) < least_weight:
                continue

            _fill_gains(passed, total, n_states, gains)
            gain = gains[0] - price + max(gains[-1] - _SLOPE_PRICE, 0.0)
            most = 0.0
            for slot in range(1, len(gains) - 1):
                most = max(most, gains[slot] - _SLOPE_PRICE)
            gain += most
            if gain > best_gain:
                best_column = column
                best_cut = cut
                best_gain = gain
                best_price = price
                for moment in range(len(passed)):
                    best_passed[moment] = passed[moment]
    _fill_gains(best_passed, total, n_states, gains)
    return best_column, best_cut, best_gain, best_price


@inner_kernel
def _fill_gains(passed: Floats, total: Floats, n_states: int, gains: Floats) -> None:
    """Write what each slot gains if it gets a coefficient on either side."""
    for slot in range(len(gains)):
        chi_square = 1.0 - n_states  # More states gain that much more by chance.
        for state in range(n_states):
            level = 3 * state
            own = 3 * (slot * n_states + state)
            for side in range(2):
                gradient = _on(side, passed, total, own + _GRADIENT)
                first = _on(side, passed, total, own + _FIRST)
                if slot == 0 or slot == len(gains) - 1:
                    if first > _COLLINEAR * total[own + _FIRST]:
                        chi_square += gradient * gradient / first
                    continue
                # A slope is about the side's own centre. All is multiplied by the side's size.
                size = _on(side, passed, total, level + _FIRST)
                score = gradient * size - first * _on(side, passed, total, level + _GRADIENT)
                curvature = (_on(side, passed, total, own + _SECOND) * size - first * first) * size
                if curvature > _COLLINEAR * total[own + _SECOND] * size * total[level + _FIRST] > 0:
                    chi_square += score * score / curvature
        gains[slot] = chi_square / 2


@inner_kernel
def _on(side: int, passed: Floats, total: Floats, moment: int) -> float:
    return total[moment] - passed[moment] if side else passed[moment]
