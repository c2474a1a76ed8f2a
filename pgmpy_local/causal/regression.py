"""The regression of a sample's last feature on the others, which finds the products that it needs.

A number gets least squares. States get a logistic regression each, against the commonest state and
on the rows of those two. That estimates the multinomial model, in time linear in the states.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
from scipy.special import expit

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.causal.sample import Sample
from pgmpy_local.causal.terms import Expansion, Product, Terms, by_frequency

_PRIOR_PRECISION = 1 / 5**2
"""Keeps log odds finite where a state never occurs, yet lets its chance come close to 0."""

_N_SHORTLISTED = 16
"""So many of the products that look best get an exact test in each round."""

_ROWS_AT_ONCE = 2048
"""The columns of so many rows stay in the processor's cache."""


class _Equation(NamedTuple):
    """One target, on some of the rows."""

    rows: Ints | slice
    target: Floats
    weights: Floats
    is_logistic: bool

    def solve(self, columns: Floats, slopes: Floats) -> tuple[Floats, Floats]:
        """Return the best slopes, by Newton's method from the given ones, and the last Hessian."""
        columns = columns[:, self.rows]
        loss = None
        while True:
            residuals, curvatures = self._derivatives(slopes @ columns)
            gradient = columns @ (self.weights * residuals) - _PRIOR_PRECISION * slopes
            hessian = _hessian(columns, self.weights * curvatures)
            step = np.linalg.solve(hessian, gradient)
            # This is the squared length of the step in standard errors.
            if not self.is_logistic or step @ gradient < 0.01:
                return slopes + step, hessian

            loss = loss or self._loss(columns, slopes)
            while (new_loss := self._loss(columns, slopes + step)) > loss:
                step /= 2
            if not new_loss < loss:
                return slopes, hessian
            slopes = slopes + step
            loss = new_loss

    def test_products(
        self, terms: Terms, straight: Floats, columns: Floats, slopes: Floats, hessian: Floats
    ) -> dict[Product, float]:
        """Return the squared z of a robust score test, for the most promising further products."""
        straight = straight[:, self.rows]
        columns = columns[:, self.rows]
        residuals, curvatures = self._derivatives(slopes @ columns)
        scores = self.weights * residuals
        variances = scores * residuals

        # All pairs are screened at once, as if no other column explained their product.
        squares = straight**2
        rough = _ratio(((straight * scores) @ straight.T) ** 2, (squares * variances) @ squares.T)
        rough = np.triu(rough)
        for product in terms.products:
            rough[product] = 0
        best = np.argsort(-rough, axis=None, kind="stable")[:_N_SHORTLISTED]
        first, second = np.unravel_index(best[rough.flat[best] > 0], rough.shape)

        weights = self.weights * curvatures
        parts = [
            (rows, straight[first, rows] * straight[second, rows]) for rows in batches(len(scores))
        ]
        explained = np.linalg.solve(
            hessian, sum(columns[:, rows] @ (own * weights[rows]).T for rows, own in parts)
        )
        sums = np.zeros((2, len(first)))
        for rows, own in parts:
            own -= explained.T @ columns[:, rows]
            sums += own @ scores[rows], own**2 @ variances[rows]
        exact = _ratio(sums[0] ** 2, sums[1])
        pairs = zip(first.tolist(), second.tolist(), strict=True)
        return dict(zip(pairs, exact.tolist(), strict=True))

    def _derivatives(self, predictors: Floats) -> tuple[Floats, Floats | float]:
        if not self.is_logistic:
            return self.target - predictors, 1.0
        chances = expit(predictors)
        return self.target - chances, chances * (1 - chances)

    def _loss(self, columns: Floats, slopes: Floats) -> float:
        log_odds = slopes @ columns
        losses = np.log1p(np.exp(-np.abs(log_odds))) + log_odds * ((log_odds > 0) - self.target)
        return float(self.weights @ losses + _PRIOR_PRECISION * (slopes @ slopes) / 2)


@dataclass(frozen=True, eq=False)
class Regression:
    """A fitted regression.

    Attributes
    ----------
    states
        The target's states, the commonest first, or None if it is a number.
    slopes : array of shape (n_equations, n_columns)
        For a number, or for each state but the first.
    """

    terms: Terms
    states: Ints | None
    slopes: Floats

    @classmethod
    def fit(
        cls, sample: Sample, terms: Terms, rows: Expansion, are_states_numbers: bool = False
    ) -> Self:
        """Fit to the sample's complete `rows`, and add products for as long as they pay."""
        states = None
        if sample.features[-1].states and not are_states_numbers:
            states = by_frequency(sample.counts(-1))
        equations = _equations(sample, states)
        straight = terms.straight(rows)

        # A product has to pay what BIC asks, and to beat the best of so many by chance.
        n_rows = sample.weights.sum()
        price = math.log(max(n_rows, len(straight) ** 4 / 4))
        max_products = len(terms.products) + int(n_rows ** (1 / 3))

        fit = cls(terms, states, np.zeros((len(equations), terms.n_columns)))
        while True:
            terms = fit.terms
            columns = terms.columns(rows)
            gains: dict[Product, float] = {}
            for equation, own in zip(equations, fit.slopes, strict=True):
                own[:], hessian = equation.solve(columns, own)
                tested = equation.test_products(terms, straight, columns, own, hessian)
                for product, gain in tested.items():
                    gains[product] = max(gain, gains.get(product, 0))

            paying = sorted((p for p in gains if gains[p] > price), key=lambda p: -gains[p])
            paying = paying[: max_products - len(terms.products)]
            if not paying:
                return fit
            fit = fit.with_products(paying)

    def with_products(self, products: Iterable[Product]) -> Self:
        """Return the regression with these products too. The new ones have slopes of 0."""
        terms = self.terms.with_products(products)
        slopes = np.pad(self.slopes, ((0, 0), (0, terms.n_columns - self.terms.n_columns)))
        return replace(self, terms=terms, slopes=slopes)

    def refit(self, sample: Sample, rows: Expansion) -> Self:
        """Return the fit of the same terms to another sample, whose `rows` these are."""
        columns = self.terms.columns(rows)
        slopes = self.slopes.copy()
        for equation, own in zip(_equations(sample, self.states), slopes, strict=True):
            own[:], _ = equation.solve(columns, own)
        return replace(self, slopes=slopes)

    def means(self, rows: Expansion) -> Floats:
        """Return the mean of a number in each row."""
        return self.terms.times(self.slopes, rows)[0]

    def log_chances(self, rows: Expansion) -> Floats:
        """Return the log probability of each code, of shape (n_states, n_rows)."""
        assert self.states is not None
        log_odds = np.full((self.states.max() + 1, rows.values.shape[1]), -np.inf)
        log_odds[self.states[0]] = 0
        log_odds[self.states[1:]] = self.terms.times(self.slopes, rows)
        log_odds -= log_odds.max(axis=0)
        return log_odds - np.log(np.exp(log_odds).sum(axis=0))


def batches(n_rows: int) -> list[slice]:
    """Return runs of rows that are short enough to be quick."""
    return [slice(start, start + _ROWS_AT_ONCE) for start in range(0, n_rows, _ROWS_AT_ONCE)]


def _equations(sample: Sample, states: Ints | None) -> list[_Equation]:
    target = sample.values[-1]
    if states is None:
        return [_Equation(slice(None), target, sample.weights, is_logistic=False)]
    equations = []
    for state in states[1:]:
        rows: Ints | slice = slice(None)  # Unlike positions, a slice copies no columns.
        if len(states) > 2:
            rows = np.flatnonzero((target == state) | (target == states[0]))
        is_state = (target[rows] == state).astype(float)
        equations.append(_Equation(rows, is_state, sample.weights[rows], is_logistic=True))
    return equations


def _hessian(columns: Floats, weights: Floats) -> Floats:
    roots = np.sqrt(weights)
    hessian = np.zeros((len(columns), len(columns)))
    for rows in batches(len(roots)):
        scaled = columns[:, rows] * roots[rows]
        hessian += scaled @ scaled.T
    # Beside very large columns or weights, the prior alone would be lost in rounding.
    return hessian + np.diag(_PRIOR_PRECISION + 1e-12 * hessian.diagonal())


def _ratio(numerators: Floats, denominators: Floats) -> Floats:
    zeros = np.zeros_like(numerators)
    return np.divide(numerators, denominators, out=zeros, where=denominators > 0)
