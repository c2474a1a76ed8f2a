"""Granger tests between nominal series, by likelihood ratios."""

from collections.abc import Hashable
from functools import partial

import numpy as np

from pgmpy_local._typing import Bools, Floats, Parents
from pgmpy_local.data import Counter
from pgmpy_local.granger.links import Map, Method, Pairs
from pgmpy_local.regression.g_test import GTest, GTester, g_test
from pgmpy_local.regression.selection import Selection
from pgmpy_local.series.lagging import Series

_MIN_ROWS_PER_STRATUM = 5


def nominal_tests(
    series: Series, n_lags: int, method: Method, pairs: Pairs, level: float, map_effects: Map
) -> tuple[Floats, Bools]:
    """Return the tests as `linear_tests` does, and the lags that each pair has if it is linked."""
    n_series = len(series.data.names)
    tests, lags = (
        np.full((n_series, n_series, 5), np.nan),
        np.zeros((n_series, n_series, n_lags), bool),
    )
    for effects, rows in series.equations():
        if n_rows := rows.windows(n_lags).shape[1]:
            test = partial(_Tables(rows, n_lags).run, method, pairs, level, effects.tolist())
            found, lags[effects] = zip(*map_effects(test, len(effects)), strict=True)
            tests[effects] = np.insert(found, 3, n_rows, axis=2)
    return tests, lags


class _Tables:
    """The counts of nominal series and their lags, and tests among them."""

    def __init__(self, series: Series, n_lags: int) -> None:
        lagged = series.lagged(n_lags)
        self._names: list[Hashable] = series.data.names
        self._n_lags, self._n_rows = n_lags, int(lagged.n_rows)
        self._counter = Counter(lagged.discrete())
        self._selection = Selection(GTester(self._counter))

    def run(
        self, method: Method, pairs: Pairs, level: float, effects: list[int], place: int
    ) -> tuple[Floats, Bools]:
        """Test the allowed causes of one effect. Stepwise selection adds a lag at that `level`."""
        effect = effects[place]
        if method == "stepwise":
            return self._stepwise(effect, pairs, level)
        results = np.full((len(self._names), 4), np.nan)
        for cause in np.flatnonzero(pairs.allowed[effect]).tolist():
            others = [s for s in range(len(self._names)) if s != cause]
            given = self._past([effect] if method == "pairwise" else others)
            self._check_rows(effect, (*given, *self._past([cause])), method)
            results[cause] = _row(g_test(self._counter, effect, given, self._past([cause])))
        return results, np.ones((len(self._names), self._n_lags), dtype=bool)

    def _stepwise(self, effect: int, pairs: Pairs, level: float) -> tuple[Floats, Bools]:
        """Choose single lags, and test each cause by its best lag, given the other series' chosen.

        The effect's last state is always given, since a cause may act only together with it.
        """
        n_series, causes = len(self._names), np.flatnonzero(pairs.allowed[effect]).tolist()
        candidates = np.array(self._past([effect, *causes]))
        required = (
            n_series + effect,
            *(n_series + np.flatnonzero(pairs.required[effect])).tolist(),
        )
        chosen = self._selection.parents(
            effect, candidates, level / len(candidates), required=required
        )
        results = np.full((n_series, 4), np.nan)
        lags = np.zeros((self._n_lags + 1, n_series), dtype=bool)
        lags.flat[list(chosen)] = True
        for cause in causes:
            given = tuple(term for term in chosen if term % n_series != cause)
            tests = [g_test(self._counter, effect, given, (term,)) for term in self._past([cause])]
            best = min(tests, key=lambda test: (test.p_value, -test.statistic))
            results[cause] = _row(best._replace(p_value=min(1, best.p_value * self._n_lags)))
            lags[1 + tests.index(best), cause] |= not lags[:, cause].any()
        return results, lags[1:].T

    def _past(self, series: list[int]) -> Parents:
        n_series = len(self._names)
        return tuple(lag * n_series + s for s in series for lag in range(1, self._n_lags + 1))

    def _check_rows(self, effect: int, past: Parents, method: Method) -> None:
        n_strata = len(self._counter.tabulate(effect, past).table)
        if n_strata * _MIN_ROWS_PER_STRATUM > self._n_rows:
            raise ValueError(
                f"The {method} tests for {self._names[effect]!r} spread {self._n_rows:,} rows over "
                f"{n_strata:,} different pasts, which is too thin for a G test. Use fewer lags, or "
                "method='stepwise'."
            )


def _row(test: GTest) -> list[float]:
    return [test.statistic, test.df, np.nan, test.p_value]
