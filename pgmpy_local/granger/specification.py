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
from pgmpy_local.granger.term_choice import Addition, calendar_terms, choose_terms
from pgmpy_local.granger.terms import TRENDS, Terms
from pgmpy_local.granger.unit_roots import count_roots
from pgmpy_local.series.lagging import Series

_MIN_RUNS_FOR_TIME = 3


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
    lags
        By series and lag less one: whether that lag is tested.
    n_near
        The lags up to which all are tested. Later ones are single.
    n_tried
        The lags that those were chosen from.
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
    n_series, is_robust = len(series.data.names), request.test == "robust"
    terms, n_roots = _given_terms(request), np.zeros(n_series, dtype=np.intp)
    if series.is_nominal and (terms != Terms() or request.criterion != "ebic" or len(series.exog)):
        raise ValueError(
            "trend, period, run_levels, time_effects, exog and criterion need continuous series."
        )
    if not series.is_nominal:
        series = series.standardised()
        if is_robust and request.run_levels == "auto" and len(series.run_labels) > 1:
            # This comes first, since deep lags would leave short runs no rows for their levels.
            terms = choose_terms(series, 1, terms, [partial(replace, by_run=True)])

    given = None if request.lags is None else _listed(request.lags)
    deepest = int(request.max_lag or affordable_lags(series, terms, request.criterion))
    deepest = deepest if given is None else len(given)
    series.require_rows(deepest, 2 * (deepest if given is None else given.sum()) + 4)
    if not series.is_nominal:
        near = min(deepest, NEAR)
        options = _options(series, request) if is_robust else []
        terms = choose_terms(series, near, replace(terms, n_exog_lags=near), options)

    if given is not None:
        lags = np.tile(given, (n_series, 1))
    elif series.is_nominal:
        lags = np.ones((n_series, nominal_lags(series, deepest)), dtype=bool)
    else:
        lags = linear_lags(series, deepest, terms, request.criterion)
    if given is None:
        _warn_if_bound(series, terms, request, lags.shape[1], deepest)
    n_near = max(1, int(np.append(lags.all(axis=0), False).argmin()))
    terms = replace(terms, n_exog_lags=n_near)
    if is_robust and not series.is_nominal:
        series.require_rows(lags.shape[1] + 1, 2 * n_near + 6)
        n_roots = count_roots(series, n_near, terms)
    # The lags of a series that is seldom seen twice in a row only repeat its last value.
    n_in_a_row = (series.is_seen[:, 1:] & series.is_seen[:, :-1]).sum(axis=1)
    is_stale = 2 * n_in_a_row < series.is_seen.sum(axis=1)
    lags[is_stale], n_roots[is_stale] = np.arange(lags.shape[1]) == 0, 0
    n_tried = deepest if given is None else int(given.sum())
    return Specification(lags, n_near, n_tried, request.method, terms, n_roots, is_robust)


def _warn_if_bound(series: Series, terms: Terms, request: Request, n_lags: int, bound: int) -> None:
    """Say so if the deepest lag that was allowed matters, or one that the data affords beyond."""
    may_look_deeper = request.max_lag and request.criterion == "ebic" and not series.is_nominal
    if may_look_deeper and (deeper := affordable_lags(series, terms, "ebic")) > bound:
        n_lags = max(n_lags, linear_lags(series, deeper, terms, "ebic").shape[1])
    if n_lags > bound:
        warn(f"Lag {n_lags} matters, but max_lag is {bound}. Raise it, or leave it out.")
    elif n_lags == bound > 1:
        warn(
            f"Lag {bound} matters, and is the deepest that was tried. Deeper ones may matter too, "
            "so raise max_lag if the series are long enough."
        )


def _given_terms(request: Request) -> Terms:
    return Terms(
        degree=0 if request.trend == "auto" else TRENDS.index(request.trend),
        period=1 if request.period in ("auto", None) else int(request.period or 1),
        by_run=request.run_levels != "auto" and bool(request.run_levels),
        by_time=request.time_effects != "auto" and bool(request.time_effects),
    )


def _options(series: Series, request: Request) -> list[Addition]:
    """Return the terms that are left to the data. Those that forecasts can use come first."""
    options = [
        *calendar_terms(series, seasons=request.period == "auto", trends=request.trend == "auto")
    ]
    if request.time_effects == "auto" and len(series.run_labels) >= _MIN_RUNS_FOR_TIME:
        options.append(partial(replace, by_time=True))
    return options


def _listed(lags: int | Sequence[int]) -> Bools:
    """Mark the lags that the option names."""
    if isinstance(lags, Iterable):
        return np.isin(np.arange(1, max(lags) + 1), [*lags])
    return np.ones(int(lags), dtype=bool)
