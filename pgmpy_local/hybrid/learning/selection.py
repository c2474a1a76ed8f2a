"""Which terms pay their price: forward selection of new ones, and elimination of idle ones.

Near a fit, the log-likelihood is nearly quadratic in the coefficients. So both steps work on one
matrix, by the sweep operator, and read the rows only once. A term's *gain* is the log evidence for
it, under the prior that suits it best. See Tipping and Faul, "Fast marginal likelihood maximisation
for sparse Bayesian models" (2003).
"""

import math
from typing import NamedTuple

import numpy as np

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.hybrid.learning.fitting import Fit, covariances
from pgmpy_local.hybrid.learning.regions import Regions
from pgmpy_local.hybrid.learning.terms import Design, Terms

_COLLINEAR = 1e-8  # A slot with a smaller share of its curvature left is explained by the others.


class Entry(NamedTuple):
    """What it takes for a column to become a parent.

    Attributes
    ----------
    prices
        That of each column's first use, or 0 if it is in use.
    room
        How many more parents there may be.
    """

    prices: Floats
    room: float

    def admits(self, column: int) -> bool:
        """Say whether a column may be used."""
        return self.room >= 1 or not self.prices[column]

    def after(self, column: int) -> "Entry":
        """Return the entry once a column is in use."""
        prices = self.prices.copy()
        prices[column] = 0
        return Entry(prices, self.room - bool(self.prices[column]))


class Selected(NamedTuple):
    """For each proposed term, what it gains beyond its price or else 0, and its precision."""

    gains: Floats
    precisions: Floats


def select(fit: Fit, proposed: Terms, regions: Regions, prices: Floats, entry: Entry) -> Selected:
    """Add the proposed term that gains most, for as long as one pays its price and its entry."""
    design = Design.of(fit.design.regressors, regions, fit.terms.joined(proposed))
    gradient, curvature = design.derivatives(fit.at.for_tests(), fit.likelihood.weights)
    old = slice(fit.coefficients.shape[1])
    new = slice(old.stop, None)

    # What is left for the new terms, once the old ones have followed.
    precisions = fit.slot_precisions
    slopes = curvature[:, new, old] @ covariances(curvature[:, old, old].copy(), precisions)
    pull = gradient[:, old] - precisions * fit.coefficients
    left = np.ascontiguousarray(curvature[:, new, new] - slopes @ curvature[:, old, new])
    scores = np.ascontiguousarray(gradient[:, new] - (slopes @ pull[..., None])[..., 0])
    floors = np.ascontiguousarray(_COLLINEAR * curvature.diagonal(axis1=1, axis2=2)[:, new])

    firsts = design.firsts[len(fit.precisions) :] - old.stop
    selected = Selected(np.zeros(len(prices)), np.zeros(len(prices)))
    entry = entry._replace(prices=entry.prices.copy())
    _add(
        left, scores, floors, firsts, proposed.weakest, proposed.columns, prices, *entry, *selected
    )
    return selected


def without_idle(fit: Fit, prices: Floats) -> Fit:
    """Drop each term that gains less than its price beside those that are left, the last first."""
    _, covariance = fit.posterior()
    coefficients = fit.coefficients.copy()
    is_kept = np.ones(len(prices), dtype=bool)
    floors = np.zeros(coefficients.shape)
    _drop(
        -covariance, coefficients, floors, fit.design.firsts,
        fit.terms.weakest, fit.precisions, prices, fit.n_given, is_kept,
    )  # fmt: skip
    return fit if is_kept.all() else fit.with_only(is_kept, coefficients)


@deferred_kernel(lambda matrix: matrix.size * 2)
def _add(
    matrix: Floats,
    scores: Floats,
    floors: Floats,
    firsts: Ints,
    weakest: Floats,
    columns: Ints,
    prices: Floats,
    entry_prices: Floats,
    room: float,
    gains: Floats,
    precisions: Floats,
) -> None:
    while True:
        best = -1
        best_gain = best_precision = 0.0
        for term in range(len(prices)):
            entry_price = entry_prices[columns[term]]
            if gains[term] == 0 and (room >= 1 or entry_price == 0):
                gain, precision = _gain(matrix, scores, floors, firsts, term, weakest[term])
                gain -= prices[term] + entry_price
                if gain > best_gain:
                    best = term
                    best_gain = gain
                    best_precision = precision
        if best < 0:
            return
        gains[best] = best_gain
        precisions[best] = best_precision
        room -= entry_prices[columns[best]] > 0
        entry_prices[columns[best]] = 0.0
        for slot in range(firsts[best], firsts[best + 1]):
            _sweep(matrix, scores, slot, best_precision, 1.0)


@deferred_kernel(lambda matrix: matrix.size * matrix.shape[1] / 2)
def _drop(
    matrix: Floats,
    scores: Floats,
    floors: Floats,
    firsts: Ints,
    weakest: Floats,
    precisions: Floats,
    prices: Floats,
    n_given: int,
    is_kept: np.ndarray,
) -> None:
    """Begin with every slot swept. The `scores` of swept slots are their coefficients."""
    for term in range(len(prices) - 1, n_given - 1, -1):
        for slot in range(firsts[term], firsts[term + 1]):
            _sweep(matrix, scores, slot, precisions[term], -1.0)
        gain, _ = _gain(matrix, scores, floors, firsts, term, weakest[term])
        is_kept[term] = gain > prices[term]
        if is_kept[term]:
            for slot in range(firsts[term], firsts[term + 1]):
                _sweep(matrix, scores, slot, precisions[term], 1.0)


@inner_kernel
def _gain(
    matrix: Floats, scores: Floats, floors: Floats, firsts: Ints, term: int, weakest: float
) -> tuple[float, float]:
    """Return the gain of a term that is not swept, and the precision of its prior."""
    n_states = len(matrix)
    start = firsts[term]
    stop = firsts[term + 1]
    excess = total = 0.0
    for state in range(n_states):
        for slot in range(start, stop):
            curvature = matrix[state, slot, slot]
            if curvature > floors[state, slot]:
                excess += scores[state, slot] * scores[state, slot] / curvature - 1
                total += curvature
    if excess <= 0:
        return 0.0, weakest
    precision = max(total / excess, weakest)

    gain = 0.0
    for state in range(n_states):
        for slot in range(start, stop):
            curvature = matrix[state, slot, slot]
            if curvature > floors[state, slot]:
                fitted = scores[state, slot] * scores[state, slot] / (curvature + precision)
                gain += (fitted - math.log1p(curvature / precision)) / 2
    # Each slot and state was judged as if alone, but the last of several says nothing new.
    if stop - start > 1:
        gain *= 1 - 1 / (stop - start)
    if n_states > 1:
        gain *= 1 - 1 / n_states
    return gain, precision


@inner_kernel
def _sweep(matrix: Floats, scores: Floats, pivot: int, precision: float, sign: float) -> None:
    """Sweep a slot with its prior if the sign is 1, and undo that if it is -1."""
    for state in range(len(matrix)):
        diagonal = matrix[state, pivot, pivot]
        if sign > 0:
            diagonal = max(diagonal, 0.0) + precision
        if diagonal == 0:
            continue
        for row in range(matrix.shape[1]):
            if row != pivot:
                factor = matrix[state, row, pivot] / diagonal
                for column in range(matrix.shape[1]):
                    matrix[state, row, column] -= factor * matrix[state, pivot, column]
                matrix[state, row, pivot] = sign * factor
                scores[state, row] -= factor * scores[state, pivot]
        for column in range(matrix.shape[1]):
            matrix[state, pivot, column] = matrix[state, column, pivot]
        matrix[state, pivot, pivot] = -1 / diagonal - (precision if sign < 0 else 0.0)
        scores[state, pivot] *= sign / diagonal
