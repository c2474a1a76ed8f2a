"""Choosing the terms that are left to the data.

A term goes into every equation if some series clearly needs it. That is judged from each series'
own past alone, since other series could stand in for a term that they share.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import fdtrc

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.limits import MAX_OPTIONAL_WORK
from pgmpy_local.granger.limits import CLEAR_LEVEL
from pgmpy_local.granger.terms import Detrender, Terms
from pgmpy_local.granger.unit_roots import may_have_root
from pgmpy_local.linear.limits import NEGLIGIBLE, ROWS_PER_REGRESSOR
from pgmpy_local.linear.qr import QR, triangular_factor
from pgmpy_local.series.lagging import Series

Addition = Callable[[Terms], Terms]

# A random walk often seems to follow a trend or a wave, so it needs far more evidence for one.
_LEVEL_UNDER_A_UNIT_ROOT = 1e-8

# This many sine waves give a long cycle its shape, where a single one is not enough.
_N_WAVES = 4

# With less of a cycle in the data, its wave cannot be told from a trend.
_LEAST_COVERED = 0.7

# How far a chosen trend goes on in forecasts, as a share of the data's length. A curve, or a line
# that may be part of a cycle, is trusted less than a clear line.
_LONG_REACH = 0.5
_SHORT_REACH = 0.1


def choose_terms(
    series: Series,
    n_lags: int,
    given: Terms,
    additions: Iterable[Addition],
    *,
    needs_noise: bool = True,
) -> Terms:
    """Make each of the `additions` in turn, if some standardised series clearly needs it."""
    n_series = len(series.data.names)
    windows = series.windows(n_lags)
    terms = given
    detrend = Detrender(terms, series, windows)
    series.require_rows(n_lags, detrend.n_terms + n_lags + 3)
    df = windows.shape[1] - detrend.n_terms - n_lags
    squares = _unexplained(series, windows, detrend, needs_noise)

    for addition in additions:
        richer = addition(terms)
        if richer == terms:
            continue
        detrend = Detrender(richer, series, windows)
        richer_df = windows.shape[1] - detrend.n_terms - n_lags
        # The tests between series must keep some rows for a cause's lags, the untested one too.
        if not ROWS_PER_REGRESSOR * (n_lags + 1) <= richer_df < df:
            continue

        richer_squares = _unexplained(series, windows, detrend, needs_noise)
        n_added = df - richer_df
        statistics = np.maximum(squares / richer_squares - 1, 0) * richer_df / n_added
        p_values = fdtrc(n_added, richer_df, statistics) * n_series
        is_needed = p_values < CLEAR_LEVEL
        if is_needed.any() and richer.degree > terms.degree and len(series.run_labels) > 1:
            simpler = Detrender(terms, series, windows)
            by_date = _p_values_by_date(series, windows, simpler, detrend)
            p_values = np.maximum(p_values, by_date * n_series)
            is_needed = p_values < CLEAR_LEVEL
        if is_needed.any() and (richer.degree > terms.degree or richer.waves > terms.waves):
            is_stationary = ~may_have_root(series, n_lags - 1, richer, n_tests=n_series)
            is_needed &= is_stationary | (p_values < _LEVEL_UNDER_A_UNIT_ROOT)
        if is_needed.any():
            terms = richer
            squares = richer_squares
            df = richer_df
    return terms


def calendar_terms(series: Series, *, seasons: bool, trends: bool) -> Iterator[Addition]:
    """Yield the calendar's cycles, and a line and a curve in time.

    The shortest cycle gets a dummy for each of its steps, if those are few, and the others get
    waves. Where those miss a weekly profile, such as office hours, the week gets dummies.

    Until a cycle was seen twice, waves and trends can stand in for each other, which forecasts
    would not survive. So such a cycle gets one wave beside a line, or several waves alone.
    """
    clock = series.clock
    n_steps = np.ptp(series.ticks) + 1
    # A wave needs more than two steps for each of its turns.
    lengths = [
        length
        for length in clock.cycles
        if length != clock.period and 2 * _N_WAVES < length <= n_steps / _LEAST_COVERED
    ]

    def has_new_cycle(terms: Terms) -> bool:
        return any(2 * length > n_steps for length, _ in terms.waves)

    def with_line(terms: Terms) -> Terms:
        may_be_cycle = n_steps < max(clock.cycles, default=0) or has_new_cycle(terms)
        return replace(terms, degree=1, reach=_SHORT_REACH if may_be_cycle else _LONG_REACH)

    def with_curve(terms: Terms) -> Terms:
        if has_new_cycle(terms):
            return terms
        return replace(terms, degree=2, reach=_SHORT_REACH)

    def with_more_waves(terms: Terms) -> Terms:
        if has_new_cycle(terms) and not terms.degree:
            return _with_waves(lengths[-1], _N_WAVES, terms)
        return terms

    if seasons:
        yield partial(replace, period=clock.period or 1)
        for length in lengths:
            yield partial(_with_waves, length, 1)
            if 2 * length <= n_steps:
                yield partial(_with_waves, length, _N_WAVES)
        week = clock.week
        if week and 2 * week <= n_steps and week * len(series.ticks) <= MAX_OPTIONAL_WORK:
            yield partial(_with_week, week)
    if trends:
        yield with_line
        yield with_curve
    if seasons and lengths and lengths[-1] <= n_steps + 1:
        yield with_more_waves


def no_noise(name: object) -> ValueError:
    """Return the error for a series that nothing is left of."""
    return ValueError(
        f"The series {name!r} follows exactly from the past and the deterministic terms, so there "
        "is no noise to test against. If it is the time, make it the index. If it is known in "
        "advance, name it in exog. Otherwise drop it."
    )


def _unexplained(series: Series, windows: Ints, detrend: Detrender, needs_noise: bool) -> Floats:
    """Return the sum of squares that the terms and its own lags leave of each series."""
    oldest_first = detrend(series.at(windows[::-1]))
    squares = triangular_factor(oldest_first)[:, -1, -1] ** 2
    rounding = NEGLIGIBLE * windows.shape[1]
    if needs_noise and squares.min() < rounding:
        raise no_noise(series.data.names[(squares < rounding).argmax()])
    return np.maximum(squares, rounding)


def _p_values_by_date(
    series: Series, windows: Ints, simpler: Detrender, richer: Detrender
) -> Floats:
    """Test a trend on the mean of the runs, once each series' own lags are taken out.

    Runs that share their shocks are no more evidence for a trend than one of them is.
    """
    _, dates, sizes = np.unique(series.ticks[windows[0]], return_inverse=True, return_counts=True)
    squares = np.empty((2, len(series.data.names)))
    for place, values in enumerate(series.at(windows)):
        present, *past = richer(values)
        rest = values[0] - QR(np.array(past)).slopes(present) @ values[1:]
        sums = np.array([np.bincount(dates, detrend(rest)) for detrend in (simpler, richer)])
        squares[:, place] = np.maximum((sums**2 / sizes).sum(axis=1), NEGLIGIBLE)

    n_added = richer.n_terms - simpler.n_terms
    df = max(1, len(sizes) - 1 - richer.n_columns)
    return fdtrc(n_added, df, np.maximum(squares[0] / squares[1] - 1, 0) * df / n_added)


def _with_waves(length: float, n_waves: int, terms: Terms) -> Terms:
    waves = dict(terms.waves) | {length: n_waves}
    return replace(terms, waves=tuple(waves.items()))


def _with_week(week: int, terms: Terms) -> Terms:
    longer_waves = tuple((length, n_waves) for length, n_waves in terms.waves if length > week)
    return replace(terms, period=week, waves=longer_waves)
