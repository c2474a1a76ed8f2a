"""What the data says about the regressions to run: their terms, lags and unit roots."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial
from typing import Literal, NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Ints
from pgmpy_local._warn import warn
from pgmpy_local.granger.breaks import find_breaks
from pgmpy_local.granger.calendar_strata import state_indicators
from pgmpy_local.granger.factors import with_factors
from pgmpy_local.granger.lag_order import (
    NEAR,
    Criterion,
    affordable_lags,
    linear_lags,
    nominal_lags,
)
from pgmpy_local.granger.links import Method
from pgmpy_local.granger.short_runs import HARMLESS_BIAS, LEAST_ROWS, LEFT_BY_A_LAG, biases
from pgmpy_local.granger.term_choice import calendar_terms, choose_terms
from pgmpy_local.granger.terms import TRENDS, Terms
from pgmpy_local.granger.unit_roots import count_roots
from pgmpy_local.linear.limits import ROWS_PER_REGRESSOR
from pgmpy_local.series.lagging import Series

# Over this many runs that have their own levels and share no factors, statistics are about normal
# even under a unit root.
_RUNS_FOR_NORMALITY = 5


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
    breaks: Literal["auto"] | None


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
        The unit roots that the tests allow for in each series.
    n_untested
        Each series' untested lags: one for each of those, or one against the bias of short runs.
    is_unbiased : array of shape (n_effects, n_causes)
        The tests that have no such bias, and so can do without those lags.
    is_jackknifed
        Whether such a bias is left, and the fit to the halves of the runs must remove it.
    """

    lags: Bools
    n_near: int
    n_tried: int
    method: Method | Literal["auto"]
    terms: Terms
    n_roots: Ints
    n_untested: Ints
    is_unbiased: Bools
    is_jackknifed: bool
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
    elif terms.by_run or terms.by_time or request.criterion != "ebic" or len(series.exog):
        raise ValueError("run_levels, time_effects, exog and criterion need continuous series.")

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
    terms, lags = _terms_and_lags(series, request, terms, deepest)
    if request.lags is None:
        _warn_of_bound(series, request, terms, deepest, lags.shape[1])
    n_near = _n_near(lags)
    terms = replace(terms, n_exog_lags=n_near)

    n_roots = np.zeros(n_series, dtype=np.intp)
    n_untested = n_roots.copy()
    is_unbiased = np.ones((n_series, n_series), dtype=bool)
    is_jackknifed = False
    if is_robust and not series.is_nominal:
        series.require_rows(lags.shape[1] + 1, 2 * (n_near + 1) + 4)
        n_roots, n_untested, is_unbiased, is_jackknifed = _cures(
            series, terms, n_near, lags.shape[1]
        )

    # The lags of a sparse series count its observations, of which it may have too few.
    for sparse in np.flatnonzero(~series.is_seen.all(axis=1)):
        n_seen = np.bincount(series.runs, series.is_seen[sparse]).max()
        most = max(1, int(n_seen) // ROWS_PER_REGRESSOR)
        lags[sparse, max(most, 1 + lags[sparse].argmax()) :] = False
        n_untested[sparse] *= most > 1
    return Specification(
        lags=lags,
        n_near=n_near,
        n_tried=n_tried,
        method=request.method,
        terms=terms,
        n_roots=n_roots,
        n_untested=n_untested,
        is_unbiased=is_unbiased,
        is_jackknifed=is_jackknifed,
        is_robust=is_robust,
    )


def _terms_and_lags(
    series: Series, request: Request, given: Terms, deepest: int
) -> tuple[Terms, Bools]:
    """Choose the terms and then the lags, and choose both again beside any breaks."""

    def settle(given: Terms) -> tuple[Terms, Bools]:
        terms = _chosen_terms(series, request, given, min(deepest, NEAR))
        if request.lags is None:
            return terms, _chosen_lags(series, request, terms, deepest)
        return terms, np.tile(_listed(request.lags), (len(series.data.names), 1))

    terms, lags = settle(given)
    # In a panel, the effects of time take up what happens on a date.
    is_one_numeric_run = len(series.run_labels) == 1 and not series.is_nominal
    if not (request.test == "robust" and request.breaks and is_one_numeric_run):
        return terms, lags

    # A trend or deep lags may stand in for breaks, and hide them. So the search begins with few
    # lags, and is made again if more are still needed beside the breaks.
    n_lags = min(_n_near(lags), 2)
    while (breaks := find_breaks(series, terms, n_lags)) != terms.breaks:
        terms, lags = settle(replace(given, breaks=breaks))
        if _n_near(lags) <= n_lags:
            break
        n_lags = _n_near(lags)
    return terms, lags


def _cures(
    series: Series, terms: Terms, n_near: int, n_lags: int
) -> tuple[Ints, Ints, Bools, bool]:
    """Return `n_roots`, `n_untested`, `is_unbiased` and `is_jackknifed` of a `Specification`."""
    n_series = len(series.data.names)
    if not terms.by_run or len(series.run_labels) < _RUNS_FOR_NORMALITY:
        n_roots = count_roots(series, n_near, terms)
        return n_roots, n_roots.copy(), np.ones((n_series, n_series), dtype=bool), False

    n_roots = np.zeros(n_series, dtype=np.intp)
    if terms.loadings:
        # Short runs cannot rule out a second root, so they would nearly all get its lag.
        n_roots = np.minimum(count_roots(series, n_near, terms), 1)

    bias = biases(series, terms, n_near)
    n_rows_left = series.depths.max() - n_lags  # In the longest run, after an untested lag.
    is_biased = bias > HARMLESS_BIAS
    takes_part = (is_biased | is_biased.T).any(axis=1)
    n_untested = np.maximum(n_roots, takes_part & (n_rows_left > 1))
    is_jackknifed = bool(bias.max() * LEFT_BY_A_LAG > HARMLESS_BIAS)
    # A sparse series has only its observations, of which two are lags.
    n_seen = min(np.bincount(series.runs, is_seen).max() for is_seen in series.is_seen)
    if is_jackknifed and min(n_rows_left, n_seen - 2) < LEAST_ROWS:
        warn(
            "The runs are too short to remove the bias that their own levels cause, so links may "
            "be false. Use longer runs, or fewer lags."
        )
    # So large a bias distorts the system that it is judged by, so no test counts as free of it.
    is_unbiased = ~is_biased & (not is_jackknifed)
    return n_roots, n_untested, is_unbiased, is_jackknifed


def _n_near(lags: Bools) -> int:
    return max(1, int(np.logical_and.accumulate(lags.all(axis=0)).sum()))


def _given_terms(request: Request) -> Terms:
    return Terms(
        degree=0 if request.trend == "auto" else TRENDS.index(request.trend),
        period=1 if request.period == "auto" else int(request.period or 1),
        by_run=request.run_levels != "auto" and bool(request.run_levels),
        by_time=request.time_effects != "auto" and bool(request.time_effects),
    )


def _chosen_terms(series: Series, request: Request, given: Terms, n_lags: int) -> Terms:
    """Add the terms that are left to the data. Those that forecasts can use are tried first."""
    given = replace(given, n_exog_lags=n_lags)
    additions = []
    if request.test == "robust":
        seasons = request.period == "auto"
        additions = list(calendar_terms(series, seasons=seasons, trends=request.trend == "auto"))
    if series.is_nominal:
        return choose_terms(state_indicators(series), n_lags, given, additions, needs_noise=False)

    may_share_shocks = request.test == "robust" and len(series.run_labels) > 1
    if may_share_shocks and request.time_effects == "auto":
        additions.append(partial(replace, by_time=True))
    terms = choose_terms(series, n_lags, given, additions)
    if may_share_shocks and request.time_effects:
        terms = with_factors(series, terms, n_lags)
    return terms


def _chosen_lags(series: Series, request: Request, terms: Terms, bound: int) -> Bools:
    if series.is_nominal:
        return np.ones((len(series.data.names), nominal_lags(series, bound, terms)), dtype=bool)
    return linear_lags(series, bound, terms, request.criterion)


def _warn_of_bound(
    series: Series, request: Request, terms: Terms, bound: int, deepest: int
) -> None:
    """Say so if the deepest lag that was tried matters, or a lag beyond it."""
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


def _listed(lags: int | Sequence[int]) -> Bools:
    """Mark the lags that the option names, from lag 1 on."""
    if isinstance(lags, Iterable):
        return np.isin(np.arange(1, max(lags) + 1), [*lags])
    return np.ones(int(lags), dtype=bool)
