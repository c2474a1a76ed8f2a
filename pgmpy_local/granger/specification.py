"""What the data says about the regressions to run: their terms, lags and unit roots."""

from typing import Literal, NamedTuple

import numpy as np

from pgmpy_local._typing import Bools
from pgmpy_local.granger.lag_order import Criterion, linear_lags, nominal_lags
from pgmpy_local.granger.links import Method
from pgmpy_local.granger.terms import TRENDS, Terms, choose_terms, may_be_integrated
from pgmpy_local.series.lagging import Series

_DEFAULT_MAX_LAG = 6
_ROWS_PER_REGRESSOR = 4  # With fewer, conditional tests have far less power than stepwise ones.


class Request(NamedTuple):
    """The options of `GrangerSearch` that may leave something to the data."""

    lags: int | None
    max_lag: int | None
    criterion: Criterion
    method: Method | Literal["auto"]
    test: str
    trend: str
    period: int | Literal["auto"] | None
    run_levels: bool | Literal["auto"]


class Specification(NamedTuple):
    """The regressions to run. `has_extra_lag` marks the series that get an untested lag."""

    n_lags: int
    method: Method
    terms: Terms
    has_extra_lag: Bools
    is_robust: bool


def specify(series: Series, request: Request) -> Specification:
    """Settle all that is "auto" or None, for series that are not constant."""
    n_series, is_robust = len(series.data.names), request.test == "robust"
    given = Terms(
        degree=0 if request.trend == "auto" else TRENDS.index(request.trend),
        period=1 if request.period in ("auto", None) else int(request.period or 1),
        by_run=request.run_levels != "auto" and bool(request.run_levels),
    )
    is_nominal = bool(series.data.schema.of_type("nominal"))
    if is_robust and not is_nominal and request.run_levels == "auto" and len(series.run_labels) > 1:
        # This comes first, since deep lags would leave short runs no rows for their levels.
        given = choose_terms(series.standardised(), 1, given, [Terms(by_run=True)])
    deepest = int(request.lags or request.max_lag or _default_max_lag(series, request, given))
    series.require_rows(deepest, 2 * deepest + 4)
    has_extra_lag = np.zeros(n_series, dtype=bool)
    if is_nominal:
        if given != Terms() or request.criterion != "ebic":
            raise ValueError("trend, period, run_levels and criterion need continuous series.")
        n_lags = deepest if request.lags else nominal_lags(series, deepest)
        method = "stepwise" if request.method == "auto" else request.method
        return Specification(n_lags, method, given, has_extra_lag, is_robust)

    series = series.standardised()
    terms = choose_terms(
        series, deepest, given, _candidate_terms(series, request) if is_robust else []
    )
    n_lags = deepest if request.lags else linear_lags(series, deepest, terms, request.criterion)
    if is_robust:
        series.require_rows(n_lags + 1, 2 * n_lags + 6)
        has_extra_lag = may_be_integrated(series, n_lags, terms)
    n_regressors = n_lags * n_series + has_extra_lag.sum()
    has_room = (
        n_series <= 2 or series.windows(n_lags).shape[1] >= _ROWS_PER_REGRESSOR * n_regressors
    )
    automatic: Method = "conditional" if has_room else "stepwise"
    method = automatic if request.method == "auto" else request.method
    return Specification(n_lags, method, terms, has_extra_lag, is_robust)


def _default_max_lag(series: Series, request: Request, terms: Terms) -> int:
    """Return the most lags that keep two thirds of the rows, and leave ten rows for each."""

    def n_rows(n_lags: int) -> int:
        return series.windows(n_lags).shape[1] - terms.by_run * len(series.run_labels)

    rows_per_lag = 10 if request.criterion == "ebic" else max(10, 3 * len(series.data.names))
    depths = range(2, _DEFAULT_MAX_LAG + 1)
    fits = (n for n in depths if n_rows(n) >= max(2 / 3 * n_rows(1), rows_per_lag * n))
    return max(fits, default=1)


def _candidate_terms(series: Series, request: Request) -> list[Terms]:
    """Return the seasons and trends that are left to the data."""
    options, period = [], series.clock.period
    if request.period == "auto":
        options += [Terms(period=period)] if period else []
        seen = (c for c in series.clock.cycles if c != period and 8 < c <= np.ptp(series.ticks) + 1)
        options += [Terms(cycles=(cycle,)) for cycle in seen]
    if request.trend == "auto":
        options += [Terms(degree=1), Terms(degree=2)]
    return options
