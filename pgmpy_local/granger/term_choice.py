"""Choosing the terms that are left to the data.

Each is judged from every series' own past, since other series could stand in for a shared term.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.special import fdtrc

from pgmpy_local._typing import Floats
from pgmpy_local.granger.terms import Detrender, Terms
from pgmpy_local.granger.unit_roots import may_have_root
from pgmpy_local.regression.gram import qr_factor
from pgmpy_local.series.lagging import Series

Addition = Callable[[Terms], Terms]

_LEVEL = 1e-3
_LEVEL_UNDER_A_UNIT_ROOT = 1e-8  # A random walk often seems to follow a trend or a wave.
_ENOUGH_DF = 30
_N_WAVES, _LEAST_COVERED = 4, 0.7
_MAX_WEEK_CELLS = 2**25
_LONG_REACH, _SHORT_REACH = 0.5, 0.1
_NO_NOISE = 1e-14  # Of a standardised series' variance.


def choose_terms(series: Series, n_lags: int, given: Terms, options: Iterable[Addition]) -> Terms:
    """Make each of the `options` in turn, if some standardised series clearly needs it."""
    windows, n_series = series.windows(n_lags), len(series.data.names)
    values = series.data.values[:, windows[::-1]]  # The present comes last.

    def fit(terms: Terms) -> tuple[Floats, int]:
        detrend = Detrender(terms, series, windows)
        if (df := windows.shape[1] - detrend.n_terms - n_lags) < 3:
            return np.ones(n_series), df
        squares = qr_factor(detrend(values))[:, -1, -1] ** 2
        if (is_exact := squares < _NO_NOISE * windows.shape[1]).any():
            raise no_noise(series.data.names[is_exact.argmax()])
        return squares, df

    terms, (squares, df) = given, fit(given)
    series.require_rows(n_lags, windows.shape[1] - df + 3)
    for option in options:
        if (richer := option(terms)) == terms:
            continue
        less, df_left = fit(richer)
        if not max(3, min(df / 2, _ENOUGH_DF)) <= df_left < df:
            continue
        statistics = np.maximum(squares / less - 1, 0) * df_left / (df - df_left)
        p_values = fdtrc(df - df_left, df_left, statistics) * n_series
        is_needed = p_values < _LEVEL
        if is_needed.any() and (richer.degree > terms.degree or richer.waves > terms.waves):
            is_stationary = ~may_have_root(series, n_lags - 1, richer, n_tests=n_series)
            is_needed &= is_stationary | (p_values < _LEVEL_UNDER_A_UNIT_ROOT)
        if is_needed.any():
            terms, squares, df = richer, less, df_left
    return terms


def calendar_terms(series: Series, *, seasons: bool, trends: bool) -> Iterator[Addition]:
    """Yield the calendar's cycles, and a line and a curve in time.

    A short cycle goes by steps, and a longer one by waves, unless it is a week that those miss.
    Until a cycle was seen twice, waves and trends can stand in for each other, which forecasts
    would not survive. So it gets one wave beside a line, or several alone. A trend that may be
    part of a cycle does not reach far.
    """
    clock, n_steps = series.clock, np.ptp(series.ticks) + 1
    lengths = [n for n in clock.cycles if n != clock.period and 8 < n <= n_steps / _LEAST_COVERED]
    if seasons:
        yield partial(replace, period=clock.period or 1)
        for length in lengths:
            yield partial(_with_waves, length, 1)
            if 2 * length <= n_steps:
                yield partial(_with_waves, length, _N_WAVES)
        week = clock.week
        if week and 2 * week <= n_steps and week * len(series.ticks) <= _MAX_WEEK_CELLS:
            yield partial(_with_week, week)

    def has_new_cycle(terms: Terms) -> bool:
        return any(2 * length > n_steps for length, _ in terms.waves)

    def with_line(terms: Terms) -> Terms:
        may_be_cycle = n_steps < max(clock.cycles, default=0) or has_new_cycle(terms)
        return replace(terms, degree=1, reach=_SHORT_REACH if may_be_cycle else _LONG_REACH)

    def with_curve(terms: Terms) -> Terms:
        return terms if has_new_cycle(terms) else replace(terms, degree=2, reach=_SHORT_REACH)

    def with_more_waves(terms: Terms) -> Terms:
        is_alone = has_new_cycle(terms) and not terms.degree
        return _with_waves(lengths[-1], _N_WAVES, terms) if is_alone else terms

    if trends:
        yield from (with_line, with_curve)
    if seasons and lengths and lengths[-1] <= n_steps + 1:
        yield with_more_waves


def no_noise(name: object) -> ValueError:
    """Return the error for a series that nothing is left of."""
    return ValueError(
        f"The series {name!r} follows exactly from the past and the deterministic terms, so there "
        "is no noise to test against. If it is the time, make it the index. If it is known in "
        "advance, name it in exog. Otherwise drop it."
    )


def _with_waves(length: float, n_waves: int, terms: Terms) -> Terms:
    return replace(terms, waves=tuple((dict(terms.waves) | {length: n_waves}).items()))


def _with_week(week: int, terms: Terms) -> Terms:
    return replace(terms, period=week, waves=tuple(wave for wave in terms.waves if wave[0] > week))
