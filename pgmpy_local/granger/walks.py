"""From the equations that were tested to a system that forecasts well.

Least squares takes a random walk for a series that returns to some level, and in a panel of short
runs for one that returns fast. So a series that may have a unit root is forecast by its changes,
unless the levels clearly matter to it. See Diebold and Kilian, "Unit-root tests are useful for
selecting forecasting models" (2000). Any root that is still above 1 is then brought down to 1.
"""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.special import fdtrc

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.granger.autoregression import Autoregression
from pgmpy_local.granger.dynamics import by_lag, by_lag_node, growth
from pgmpy_local.granger.equations import Equation, Lagged
from pgmpy_local.granger.limits import CLEAR_LEVEL
from pgmpy_local.granger.specification import Specification
from pgmpy_local.granger.terms import Terms
from pgmpy_local.granger.unit_roots import critical_t, dickey_fuller
from pgmpy_local.linear.qr import QR
from pgmpy_local.series.lagging import Series

# Each further series' level raises the critical value of Wald's statistic by about this much. See
# Pesaran, Shin and Smith, "Bounds testing approaches to the analysis of level relationships".
_WALD_PER_LEVEL = 3

# The level of the tests for a unit root. At 1%, a series of 40 steps with a root of 0.5 was often
# taken for a walk, which raised its error by a fifth. At 20%, that of true walks rose by 7%.
_LEVEL = 0.1

# How long changes that have grown go on growing, as a share of the data's length.
_REACH_OF_GROWTH = 0.1

Relag = Callable[[Lagged, Terms], Lagged]
"""Gives the same series with other terms, and with the lags of the process."""


def forecasting_process(
    as_tested: Autoregression, spec: Specification, order: Ints, level: float, may_deepen: bool
) -> Autoregression:
    """Return the process that forecasts. A textbook fit only loses its effects of time.

    Short runs afford the tests only one lag, but a walk's last change takes two. With `may_deepen`
    the process then has two.
    """
    whole = as_tested.whole
    terms = replace(spec.terms, by_time=False)  # Those of the future are unknown.
    is_guarded = spec.is_robust and level < 1
    wanders = np.zeros(len(whole.present), dtype=bool)
    if is_guarded:
        wanders = wandering(whole.series, spec)
    is_deepened = may_deepen and spec.n_tried == 1 and wanders.any() and affords(whole.series, 2)
    relag = relagging(2 if is_deepened else spec.n_lags)

    equations = []
    for tested in as_tested.equations:
        # With a single lag, a cause that wanders can act only by its level.
        n_wandering = (tested.is_parent.reshape(-1, len(wanders)).any(axis=0) & wanders).sum()
        needs_levels = spec.n_lags == 1 and not is_deepened and n_wandering > 1
        if is_walk(tested, wanders) and (terms.by_run or not needs_levels):
            equations.append(_without_sums(in_changes(tested, wanders, terms, relag)))
        else:
            equations.append(_in_levels(tested, relag(tested.rows, terms)))

    if is_guarded:
        for effect, equation in enumerate(damped(equations)):
            if equation is not equations[effect] and terms.by_run:
                # A damped walk may return to a level, which must then be its own run's.
                rows = relag(as_tested.equations[effect].rows, terms)
                equations[effect] = replace(equation, rows=rows)
            else:
                equations[effect] = equation
    if equations == as_tested.equations:
        return as_tested
    return Autoregression(relag(whole, terms), equations, order, level, spec.terms.by_time)


def affords(series: Series, n_lags: int) -> bool:
    """Say whether the last of so many lags leaves the runs two thirds of their rows."""
    return bool(3 * (series.depths >= n_lags).sum() >= 2 * (series.depths >= n_lags - 1).sum())


def relagging(n_lags: int) -> Relag:
    """Return a `Relag` that makes each result once, so that equations share their rows."""

    @cache
    def relag(rows: Lagged, terms: Terms) -> Lagged:
        is_same = (rows.n_lags, rows.terms) == (n_lags, terms)
        return rows if is_same else Lagged(rows.series, n_lags, terms)

    return relag


def wandering(series: Series, spec: Specification, level: float = _LEVEL) -> Bools:
    """Say which series may have a unit root. A value that is carried forward only seems to."""
    is_tested = np.logical_and.reduce(series.is_seen, axis=1)
    is_tested[series.data.constant_variables()] = False
    wanders = is_tested.copy()
    if is_tested.any():
        # A bootstrap sample gets the answer of all rows, so that its network has the same nodes.
        tested = replace(series, counts=None).select(np.flatnonzero(is_tested).tolist())
        statistics = dickey_fuller(tested.standardised(), spec.n_near - 1, spec.terms)
        wanders[is_tested] = statistics > critical_t(tested, spec.terms, level)
    return wanders


def is_walk(equation: Equation, wanders: Bools, level: float = _LEVEL) -> bool:
    """Say whether a series wanders, and is not clearly held by its own level or by its causes'."""
    effect = equation.effect
    if not wanders[effect]:
        return False
    if _grows(equation):
        return True
    rows = equation.rows
    walk = Equation.fit(effect, rows, equation.is_parent, wanders)
    n_causes = walk.df - equation.df - 1
    critical_wald = critical_t(rows.series, rows.terms, level) ** 2 + _WALD_PER_LEVEL * n_causes
    return (walk.squares - equation.squares) * equation.df <= critical_wald * equation.squares


def _grows(equation: Equation) -> bool:
    """Say whether the slopes of a series' own lags add up to over 1."""
    return bool(equation.slopes[equation.effect :: len(equation.in_changes)].sum() > 1)


def _in_levels(equation: Equation, rows: Lagged) -> Equation:
    """Fit a series that is no walk on other rows. If they have a further lag, it takes its own."""
    if rows.n_lags == equation.rows.n_lags or not equation.is_parent.any():
        return equation.on(rows)
    is_parent = equation.parents_among(rows)
    is_parent[equation.effect] = rows.series.effect is None  # A sparse one's would only repeat.
    return Equation.fit(equation.effect, rows, is_parent)


def in_changes(equation: Equation, wanders: Bools, terms: Terms, relag: Relag) -> Equation:
    """Fit a walk by its changes, with only the terms that those clearly need."""
    if equation.rows.terms.by_time and terms.reach < math.inf:
        # Shocks that the runs share add up to a walk of their own, which only looks like a trend.
        terms = replace(terms, degree=0)
    elif _grows(equation) and not terms.degree and len(equation.rows.series.run_labels) == 1:
        # Its changes may have grown too. A line that levels off follows that without exploding.
        terms = replace(terms, degree=1, reach=_REACH_OF_GROWTH)
    rows = relag(equation.rows, terms)

    # A change takes two lags. A cause that cannot have them keeps its level, or its link were lost.
    has_lag = equation.parents_among(rows).reshape(rows.n_lags, -1).copy()
    is_own = np.arange(len(wanders)) == equation.effect
    is_single = wanders & (has_lag.sum(axis=0) == 1)
    if rows.n_lags == 1:
        wanders = is_own
    else:
        is_widened = is_single & (~is_own | (rows.n_lags > equation.rows.n_lags))
        for cause in np.flatnonzero(is_widened):
            step = has_lag[:, cause].argmax()
            has_lag[step - 1 if step else 1, cause] = True
    walk = Equation.fit(equation.effect, rows, has_lag.ravel(), wanders)

    def simplified(walk: Equation, **changes: Any) -> Equation:
        simpler = walk.on(relag(equation.rows, replace(walk.rows.terms, **changes)))
        return walk if _is_clearly_better(walk, simpler) else simpler

    # In changes, a run's level is a drift of its own, and a line is a curve.
    walk = simplified(walk, by_run=False)
    return simplified(walk, degree=max(terms.degree - 1, 0))


def _without_sums(walk: Equation) -> Equation:
    """Drop the changes that others add up to, but for rounding.

    A total and its parts get huge slopes that cancel. Each is forecast by its own equation, and
    then they no longer do.
    """
    regressors = walk.regressors
    columns = regressors.columns(walk.rows.past)
    if len(columns) < 2:
        return walk
    qr = QR(columns, noise=(columns**2).sum(axis=1) / walk.rows.n_rows**2)
    if qr.is_full_rank:
        return walk
    is_parent = walk.is_parent.copy()
    is_parent[np.delete(regressors.nodes, qr.kept)] = False
    return Equation.fit(walk.effect, walk.rows, is_parent, walk.in_changes)


def _is_clearly_better(richer: Equation, simpler: Equation) -> bool:
    """Test the further terms of an equation."""
    has_lag = richer.is_parent.reshape(-1, len(richer.in_changes))
    if not has_lag[:, ~richer.in_changes].any():
        # Slopes that are fitted beside short runs' own drifts are biased, in the drifts' favour.
        # Only a cause in levels needs a new slope, since the terms say what it departs from.
        richer = replace(richer, slopes=simpler.slopes)
    n_added = simpler.df - richer.df
    if n_added <= 0 or not richer.squares:
        return n_added > 0
    statistic = max(simpler.squares / richer.squares - 1, 0) * richer.df / n_added
    return bool(fdtrc(n_added, richer.df, statistic) < CLEAR_LEVEL)


def damped(equations: list[Equation]) -> list[Equation]:
    """Damp each set of series that feed back on each other, if a shock would grow in it."""
    slopes = np.array([equation.slopes for equation in equations])
    coefficients = by_lag(slopes).copy()
    has_link = np.logical_or.reduce(coefficients != 0)
    needs_level = has_link & ~np.array([equation.in_changes for equation in equations])

    n_sets, sets = connected_components(has_link, connection="strong")
    for members in (np.flatnonzero(sets == label) for label in range(n_sets)):
        effects = members[:, None]
        is_in_changes = has_link[members, members] & ~needs_level[effects, members].any(axis=0)
        among = coefficients[:, effects, members]
        coefficients[:, effects, members] = _without_growth(among, is_in_changes)
    return [
        equation if np.array_equal(own, equation.slopes) else replace(equation, slopes=own)
        for equation, own in zip(equations, by_lag_node(coefficients), strict=True)
    ]


def _without_growth(coefficients: Floats, is_in_changes: Bools) -> Floats:
    """Shrink the roots until none is above 1. Those that make series walks stay at 1.

    The coefficients have the shape (n_lags, n_effects, n_causes).
    """
    # The slope of a change is the sum of those of the levels up to it, less the walk's own 1.
    own = np.eye(len(is_in_changes))[:, is_in_changes]
    reduced = coefficients.copy()
    reduced[..., is_in_changes] = coefficients[..., is_in_changes].cumsum(axis=0) - own
    factor = growth(by_lag_node(reduced))
    if factor <= 1:
        return coefficients

    # To divide lag k by the k-th power of a factor divides every root by it.
    reduced /= factor ** np.arange(1, len(reduced) + 1)[:, None, None]
    reduced[..., is_in_changes] = np.diff(reduced[..., is_in_changes] + own, axis=0, prepend=0)
    return reduced
