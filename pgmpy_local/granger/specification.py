"""What the data says about the regressions to run: their terms, lags and unit roots."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Ints
from pgmpy_local._warn import warn
from pgmpy_local.granger.lag_order import (
    NEAR,
    Criterion,
    affordable_lags,
    linear_lags,
    nominal_lags,
)
from pgmpy_local.granger.links import Method
from pgmpy_local.granger.term_choice import calendar_terms, choose_terms
from pgmpy_local.granger.terms import TRENDS, Terms
from pgmpy_local.granger.unit_roots import count_roots
from pgmpy_local.series.lagging import Series


class Request(NamedTuple):
    """The options of `GrangerSearch` that may leave something to the data."""

    lags: int | Sequence[int] | None
    max_lag: int | None
    criterion: Criterion
    method: Method | Literal["auto"]
    test: str
    trend: str
    period: int | Literal["auto"] | None
    run_levels: bool | Literal["auto"]
    time_effects: bool | Literal["auto"]


class Specification(NamedTuple):
    """The regressions to run.

    Attributes
    ----------
    lags : array of shape (n_series, n_lags)
        Whether each lag is tested, from lag 1 on.
    n_near
        The lags up to which all are tested. Later ones are single.
    n_tried
        The number of lags that those were chosen from.
    n_roots
        The unit roots that each series may have. It gets an untested lag for each.
    """

    lags: Bools
    n_near: int
    n_tried: int
    method: Method | Literal["auto"]
    terms: Terms
    n_roots: Ints
    is_robust: bool

    @property
    def n_lags(self) -> int:
        """The deepest lag."""
        return self.lags.shape[1]


def specify(series: Series, request: Request) -> Specification:
    """Settle the terms and lags that are "auto" or None, for series that are not constant."""
    n_series = len(series.data.names)
    is_robust = request.test == "robust"
    terms = _given_terms(request)
    if not series.is_nominal:
        series = series.standardised()
        if is_robust and request.run_levels == "auto" and len(series.run_labels) > 1:
            # This comes first, since deep lags would leave short runs no rows for their levels.
            terms = choose_terms(series, 1, terms, [partial(replace, by_run=True)])
    elif terms != Terms() or request.criterion != "ebic" or len(series.exog):
        raise ValueError(
            "trend, period, run_levels, time_effects, exog and criterion need continuous series."
        )

    if request.lags is None:
        deepest = n_tried = int(
            request.max_lag or affordable_lags(series, terms, request.criterion)
        )
    else:
        listed = _listed(request.lags)
        deepest = len(listed)
        n_tried = int(listed.sum())
    # A test needs the lags of two series, and a few rows to spare.
    series.require_rows(deepest, 2 * n_tried + 4)
    if not series.is_nominal:
        terms = _chosen_terms(series, request, terms, min(deepest, NEAR))

    if request.lags is None:
        lags = _chosen_lags(series, request, terms, deepest)
    else:
        lags = np.tile(listed, (n_series, 1))
    n_near = max(1, int(np.logical_and.accumulate(lags.all(axis=0)).sum()))
    terms = replace(terms, n_exog_lags=n_near)

    n_roots = np.zeros(n_series, dtype=np.intp)
    if is_robust and not series.is_nominal:
        series.require_rows(lags.shape[1] + 1, 2 * (n_near + 1) + 4)
        n_roots = count_roots(series, n_near, terms)

    # The lags of a series that is seldom seen twice in a row only repeat its last value.
    n_in_a_row = (series.is_seen[:, 1:] & series.is_seen[:, :-1]).sum(axis=1)
    is_stale = 2 * n_in_a_row < series.is_seen.sum(axis=1)
    lags[is_stale] = np.arange(lags.shape[1]) == 0
    n_roots[is_stale] = 0
    return Specification(lags, n_near, n_tried, request.method, terms, n_roots, is_robust)


def _given_terms(request: Request) -> Terms:
    return Terms(
        degree=0 if request.trend == "auto" else TRENDS.index(request.trend),
        period=1 if request.period == "auto" else int(request.period or 1),
        by_run=request.run_levels != "auto" and bool(request.run_levels),
        by_time=request.time_effects != "auto" and bool(request.time_effects),
    )


def _chosen_terms(series: Series, request: Request, given: Terms, n_lags: int) -> Terms:
    """Add the terms that are left to the data. Those that forecasts can use are tried first."""
    additions = []
    if request.test == "robust":
        seasons = request.period == "auto"
        additions = list(calendar_terms(series, seasons=seasons, trends=request.trend == "auto"))
        if request.time_effects == "auto" and len(series.run_labels) > 1:
            additions.append(partial(replace, by_time=True))
    return choose_terms(series, n_lags, replace(given, n_exog_lags=n_lags), additions)


def _chosen_lags(series: Series, request: Request, terms: Terms, bound: int) -> Bools:
    """Choose lags up to a bound, and say so if the bound itself matters, or a lag beyond it."""
    if series.is_nominal:
        lags = np.ones((len(series.data.names), nominal_lags(series, bound)), dtype=bool)
    else:
        lags = linear_lags(series, bound, terms, request.criterion)

    deepest = lags.shape[1]
    if request.max_lag and request.criterion == "ebic" and not series.is_nominal:
        affordable = affordable_lags(series, terms, "ebic")
        if affordable > bound:
            deepest = max(deepest, linear_lags(series, affordable, terms, "ebic").shape[1])
    if deepest > bound:
        warn(f"Lag {deepest} matters, but max_lag is {bound}. Raise it, or leave it out.")
    elif deepest == bound > 1:
        warn(
            f"Lag {bound} matters, and is the deepest that was tried. Deeper ones may matter too, "
            "so raise max_lag if the series are long enough."
        )
    return lags


def _listed(lags: int | Sequence[int]) -> Bools:
    """Mark the lags that the option names, from lag 1 on."""
    if isinstance(lags, Iterable):
        return np.isin(np.arange(1, max(lags) + 1), [*lags])
    return np.ones(int(lags), dtype=bool)
