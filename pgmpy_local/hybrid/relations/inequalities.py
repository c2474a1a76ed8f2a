"""Linear limits on several variables, and the bound that one sets on each of them.

Nodes are drawn one after another, so each must leave room for those that follow. If a + b + c is at
most 100 and none is negative, then a is at most 100, b at most 100 - a, and c at most 100 - a - b.
"""

import math
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.data.limits import FEW_ROWS
from pgmpy_local.hybrid.relations.formulas import Solution, fragile_powers, results_of
from pgmpy_local.hybrid.relations.rows import Rows
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.model.hybrid import Bound

_NEAR_ZERO = 0.01
"""A divisor stays above this share of its least number. Hardly a new row will be below that."""


class Ranges(dict[int, tuple[float, float]]):
    """Each variable's floor and ceiling, which are found when they are first needed."""

    def __init__(self, rows: Rows) -> None:
        self._rows = rows

    def __missing__(self, variable: int) -> tuple[float, float]:
        axis = self._rows.axes[variable]
        if axis.is_continuous:
            rows = self._rows
            floor = _floor_of(rows.lows[variable], rows.weights)
            self[variable] = floor, -_floor_of(-rows.highs[variable], rows.weights)
        else:
            self[variable] = float(axis.points[0]), float(axis.points[-1])
        return self[variable]


class Inequality(NamedTuple):
    """Some variables, times their factors, add up to at most the limit."""

    factors: Mapping[int, float]
    limit: float

    def among(self, variables: Collection[int], ranges: Ranges) -> "Inequality":
        """Return what some variables must keep, if the others are to have any room."""
        factors = {}
        limit = self.limit
        for variable, factor in self.factors.items():
            if variable in variables:
                factors[variable] = factor
            else:
                limit -= min(factor * end for end in ranges[variable])
        return Inequality(factors, limit)

    def is_idle(self, ranges: Ranges) -> bool:
        """Say whether the floors and ceilings alone keep it."""
        terms = self.factors.items()
        most = sum(max(factor * end for end in ranges[variable]) for variable, factor in terms)
        return most <= self.limit or math.isclose(most, self.limit)

    def is_kept(self, rows: Rows) -> bool:
        """Say whether all rows that have its variables keep it."""
        return not (self._room(rows) < -NEGLIGIBLE * abs(self.limit)).any()

    def tightened(self, rows: Rows) -> "Inequality":
        """Take up the room that no row uses, as when many stays last one night and none less."""
        return self._replace(limit=self.limit - _floor_of(self._room(rows), rows.weights))

    def bound_on(self, child: int) -> Bound:
        """Solve for one variable."""
        own = self.factors[child]
        terms = [(other, -factor / own) for other, factor in self.factors.items() if other != child]
        return Bound(own > 0, self.limit / own + 0, tuple(sorted(terms)))

    def _room(self, rows: Rows) -> Floats:
        """Return the most room that each row can have."""
        terms = (
            factor * (rows.lows if factor > 0 else rows.highs)[variable]
            for variable, factor in self.factors.items()
        )
        return np.asarray(self.limit - sum(terms))


def _floor_of(numbers: Floats, weights: Floats | None) -> float:
    """Return the least number if it is a spike, or else 0 if none is negative."""
    least = float(np.fmin.reduce(numbers))
    is_least = numbers == least
    if (is_least.sum() if weights is None else weights @ is_least) >= FEW_ROWS:
        return least
    return 0.0 if least >= 0 else -math.inf


def room_for(solution: Solution, rows: Rows, ranges: Ranges) -> Iterator[Inequality]:
    """Yield what a formula's parents must keep, for its result to be a number of the child."""
    child, parents, formula = solution
    for parent in fragile_powers(solution):
        yield Inequality({parent: -1.0}, -_NEAR_ZERO * float(np.fmin.reduce(rows.highs[parent])))
    if formula.is_product:
        return

    factors = dict(zip(parents, formula.factors, strict=True))
    results = results_of(formula, [rows.numbers[parent] for parent in parents])
    for sign, end in zip((-1, 1), ranges[child], strict=True):
        limit = sign * end
        # A result may lie beyond the end that it was rounded to, or where the child has a gap.
        farthest = float(np.fmax.reduce(sign * results))
        if farthest > limit + NEGLIGIBLE * np.fmax.reduce(np.abs(results)):
            limit = farthest
        signed = {parent: sign * factor for parent, factor in factors.items()}
        yield Inequality(signed, limit - sign * formula.constant)
