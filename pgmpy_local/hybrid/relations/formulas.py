"""Solve an equation for one of its members, and check the formula against the rows."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Parents
from pgmpy_local.data.limits import FEW_ROWS
from pgmpy_local.hybrid.relations.equations import Equation
from pgmpy_local.hybrid.relations.rows import Rows, complete
from pgmpy_local.hybrid.relations.simplest import simplest
from pgmpy_local.linear.limits import NEGLIGIBLE, ROWS_PER_REGRESSOR
from pgmpy_local.model.hybrid import Formula, Values

_N_SHUFFLED = 1_024
"""So many rows of unrelated members give a chance to within 0.03."""


class Solution(NamedTuple):
    """An equation as the formula of one member."""

    child: int
    parents: Parents
    formula: Formula


def solutions_of(equation: Equation, rows: Rows) -> list[Solution]:
    """Return the formulas that the sample keeps, the best first, or none if it may be chance."""
    members = equation.members
    own = complete(rows.sample, members)
    n_fitted = sum(abs(factor) != 1 for factor in equation.factors)
    # Any five properties of five shops are collinear, however many rows each shop has.
    if not own.size or (n_fitted and _n_distinct(own) < ROWS_PER_REGRESSOR * n_fitted):
        return []

    draws = np.random.default_rng(0).integers(own.shape[1], size=(len(own), _N_SHUFFLED))
    shuffled = np.take_along_axis(own, draws, axis=1)
    merits = {}
    solutions: list[Solution] = []
    for place, child in enumerate(members):
        if equation.rounded not in (None, child):
            continue
        others = sorted(set(range(len(members))) - {place}, key=members.__getitem__)
        factors = tuple(-equation.factors[other] / equation.factors[place] for other in others)
        formula = Formula(rows.axes[child], 0.0, factors, equation.is_product)
        fitted = with_constant(formula, own[place], [own[other] for other in others])
        if fitted is None:
            continue
        results = results_of(fitted, [shuffled[other] for other in others])
        if not solutions:
            n_kept = np.count_nonzero(np.abs(results - shuffled[place]) <= _slack(fitted))
            evidence = (own.shape[1] - 1 - n_fitted) * math.log((_N_SHUFFLED + 1) / (n_kept + 1))
            if evidence < rows.least_evidence(len(members)):
                return []
        merits[child] = (*_merit(fitted, results, own[place]), child)
        solutions.append(Solution(child, tuple(members[other] for other in others), fitted))
    return sorted(solutions, key=lambda solution: merits[solution.child], reverse=True)


def confirmed(solution: Solution, rows: Rows) -> Formula | None:
    """Return the formula with a constant that suits all rows, if there is one."""
    formula: Formula | None = solution.formula
    for parent, power in fragile_powers(solution).items():
        least = np.fmin.reduce(rows.numbers[parent])
        if least < 0 or (least == 0 and power < 0):  # A sample would then have no result.
            return None
    if rows.sample is not rows.numbers:
        own = complete(rows.numbers, [solution.child, *solution.parents])
        formula = with_constant(solution.formula, own[0], list(own[1:]))
    if formula and formula.is_product and formula.factors == (1,):  # A multiple is also a sum.
        return Formula(formula.axis, 0.0, (formula.constant,))
    return formula


def fragile_powers(solution: Solution) -> dict[int, float]:
    """Return by parent the powers that not every number has: those of divisors and roots."""
    if not solution.formula.is_product:
        return {}
    powers = zip(solution.parents, solution.formula.factors, strict=True)
    return {parent: power for parent, power in powers if power < 0 or power % 1}


def results_of(formula: Formula, parents: Sequence[Floats]) -> Floats:
    """Return a formula's results, before they are rounded."""
    return formula.given([Values(own, own) for own in parents], len(parents[0])).results


def with_constant(formula: Formula, numbers: Floats, parents: Sequence[Floats]) -> Formula | None:
    """Give a formula the simplest constant that brings every row to its number, if any does."""
    bare = results_of(formula._replace(constant=float(formula.is_product)), parents)
    if formula.is_product:
        is_zero = bare == 0
        if is_zero.all() or numbers[is_zero].any():
            return None
        scales = 1 / np.abs(bare[~is_zero])
        constants = numbers[~is_zero] / bare[~is_zero]
    else:
        scales = np.ones(1)
        constants = numbers - bare
    if not np.isfinite(bare).all():
        return None

    # Rounding is assumed only if it has to be: it would also excuse a slightly wrong constant.
    middle, margin = _overlap(constants, formula.axis.tolerance * scales)
    if margin >= 0:
        return formula._replace(constant=simplest(middle, margin))
    middle, margin = _overlap(constants, _slack(formula) * scales)
    if margin < 0:
        return None

    # We round ties to even. If the table rounded them all one way, a constant off the edge does so.
    plain = formula._replace(constant=simplest(middle, margin))
    shifted = formula._replace(constant=simplest(middle, margin / 2))
    n_missed = _n_missed(plain, numbers, parents)
    if n_missed >= FEW_ROWS and not _n_missed(shifted, numbers, parents):
        return shifted
    # With a tie in every row, the formula would miss half, and excuse a row that is a step off.
    return plain if n_missed < len(numbers) / 3 else None


def _overlap(centres: Floats, margins: Floats) -> tuple[float, float]:
    """Return the centre and margin of what some intervals share. That is negative if nothing."""
    low = float((centres - margins).max())
    high = float((centres + margins).min())
    return (low + high) / 2, (high - low) / 2


def _n_missed(formula: Formula, numbers: Floats, parents: Sequence[Floats]) -> int:
    """Count the rows in which a sample would have another number."""
    drawn = formula.axis.rounded(results_of(formula, parents))
    return int(np.count_nonzero(np.abs(drawn - numbers) > formula.axis.tolerance))


def _slack(formula: Formula) -> float:
    """Return how far a result may be from its number. A state has to be met exactly."""
    axis = formula.axis
    return axis.tolerance + (axis.resolution / 2 if axis.is_continuous else 0)


def _merit(formula: Formula, results: Floats, numbers: Floats) -> tuple[bool, bool, float]:
    """Rate a child by the `results` that unrelated parents give it, beside its real `numbers`.

    Above all they must need no rounding: any price and quantity have a total, but few totals and
    prices have a whole quantity. Next, a sum reads better than a difference. Last, results should
    seldom leave the child's range.
    """
    tolerance = formula.axis.tolerance + NEGLIGIBLE * np.abs(results)
    is_exact = np.abs(formula.axis.rounded(results) - results) <= tolerance
    is_within = np.abs(results.clip(numbers.min(), numbers.max()) - results) <= tolerance
    is_closed = bool(is_exact[is_within].all())
    return is_closed, min(formula.factors) > 0, float(np.mean(is_exact & is_within))


def _n_distinct(numbers: Floats) -> int:
    """Count the different rows."""
    in_order = numbers[:, np.lexsort(numbers)]
    return 1 + int(np.count_nonzero(np.diff(in_order).any(axis=0)))
