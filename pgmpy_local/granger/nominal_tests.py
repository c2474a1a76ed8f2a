"""Granger tests between nominal series, by likelihood ratios.

Variables are numbered ``lag * n_series + series``. Every test is given the calendar's strata, if
the series have a trend or a season.
"""

from functools import partial

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import Counter
from pgmpy_local.data.limits import FEW_ROWS
from pgmpy_local.granger.calendar_strata import with_strata
from pgmpy_local.granger.links import MapEffects, Method, Pairs, PairTests
from pgmpy_local.granger.specification import Specification
from pgmpy_local.linear.limits import ROWS_PER_REGRESSOR
from pgmpy_local.linear.selection import Selection
from pgmpy_local.regression.g_test import GTest, GTester, g_test, g_tests
from pgmpy_local.series.lagging import Series


def nominal_tests(
    series: Series,
    spec: Specification,
    method: Method,
    pairs: Pairs,
    level: float,
    map_effects: MapEffects,
) -> tuple[PairTests, Bools]:
    """Return the tests, and the lags that each pair has if it is linked."""
    n_series = len(series.data.names)
    n_lags = spec.n_lags
    tests = PairTests.empty(n_series)
    has_lag = np.zeros((n_series, n_series, n_lags), dtype=bool)
    for effects, rows in series.equations():
        n_rows = rows.windows_as_of(n_lags)[0].shape[1]
        if not n_rows:
            continue
        test = partial(_Tables(rows, spec).run, method, pairs, level, effects)
        for effect, found in zip(effects, map_effects(test, len(effects)), strict=True):
            tests.figures[effect], has_lag[effect] = found
        tests.n_rows[effects] = n_rows
    if spec.is_robust:
        tests.p_values[:] = np.maximum(tests.p_values, _least_p_values(series, spec.n_tried))
    return tests, has_lag


class _Tables:
    """The counts of nominal series and their lags, and tests among them."""

    def __init__(self, series: Series, spec: Specification) -> None:
        lagged, self._strata = with_strata(series, spec.terms, spec.n_lags)
        self._names = series.data.names
        self._n_lags = spec.n_lags
        self._n_rows = int(lagged.n_rows)
        self._counter = Counter(lagged)

    def run(
        self, method: Method, pairs: Pairs, level: float, effects: Ints, place: int
    ) -> tuple[Floats, Bools]:
        """Test the allowed causes of one effect. Stepwise selection adds a lag at that `level`."""
        effect = effects.item(place)
        if method == "stepwise":
            return self._stepwise(effect, pairs, level)

        n_series = len(self._names)
        figures = np.full((n_series, 4), np.nan)
        for cause in np.flatnonzero(pairs.allowed[effect]).tolist():
            others = [series for series in range(n_series) if series != cause]
            given = self._strata + self._past([effect] if method == "pairwise" else others)
            tested = self._past([cause])
            self._check_rows(effect, (*given, *tested), method)
            figures[cause] = _figures(g_test(self._counter.data, effect, given, tested))
        return figures, np.ones((n_series, self._n_lags), dtype=bool)

    def _stepwise(self, effect: int, pairs: Pairs, level: float) -> tuple[Floats, Bools]:
        """Choose single lags, and test each cause by its best lag, given the other series' chosen.

        The effect's last state is always given, since a cause may act only together with it.
        """
        n_series = len(self._names)
        causes = np.flatnonzero(pairs.allowed[effect]).tolist()
        candidates = np.array(self._past([effect, *causes]))
        required_series = [effect, *np.flatnonzero(pairs.required[effect]).tolist()]
        required = self._strata + tuple(n_series + series for series in required_series)
        selection = Selection(GTester(self._counter))
        chosen = selection.parents(effect, candidates, level / len(candidates), required=required)
        chosen = chosen[len(self._strata) :]

        figures = np.full((n_series, 4), np.nan)
        is_chosen = np.zeros((1 + self._n_lags, n_series), dtype=bool)
        is_chosen.flat[list(chosen)] = True
        for cause in causes:
            given = self._strata + tuple(lag for lag in chosen if lag % n_series != cause)
            tests = g_tests(
                self._counter.data, effect, given, [(lag,) for lag in self._past([cause])]
            )
            best = min(tests, key=lambda test: (test.p_value, -test.statistic))
            # Bonferroni's correction pays for the choice of the lag.
            figures[cause] = _figures(best._replace(p_value=min(1, best.p_value * self._n_lags)))
            if not is_chosen[:, cause].any():
                is_chosen[1 + tests.index(best), cause] = True
        return figures, is_chosen[1:].T

    def _past(self, series: list[int]) -> Parents:
        n_series = len(self._names)
        return tuple(lag * n_series + s for s in series for lag in range(1, self._n_lags + 1))

    def _check_rows(self, effect: int, past: Parents, method: Method) -> None:
        n_strata = len(self._counter.tabulate(effect, past).table)
        if n_strata * ROWS_PER_REGRESSOR > self._n_rows:
            raise ValueError(
                f"The {method} tests for {self._names[effect]!r} spread {self._n_rows:,} rows over "
                f"{n_strata:,} different pasts, which is too thin for a G test. Use fewer lags, or "
                "method='stepwise'."
            )


def _least_p_values(series: Series, n_lags: int) -> Floats:
    """Return for each pair the chance that their rare events would meet by luck alone.

    Two alarms that each ring once fit perfectly if one follows the other, which among so many steps
    has a chance of one in so many for each lag. Series that vary more often get 0.
    """
    values = series.data.values
    # A value that nearly all rows have is their median.
    n_events = (values != np.median(values, axis=1, keepdims=True)).sum(axis=1)
    most = np.maximum.outer(n_events, n_events)
    fewest = np.minimum.outer(n_events, n_events)
    chances = np.minimum(n_lags * (most / values.shape[1]) ** fewest, 1)
    # A series that leaves its usual value so seldom is too rare for any asymptotic test.
    return np.where(fewest <= FEW_ROWS, chances, 0)


def _figures(test: GTest) -> list[float]:
    return [test.statistic, test.df, np.nan, test.p_value]
