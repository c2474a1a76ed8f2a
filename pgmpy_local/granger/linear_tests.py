"""Granger tests between continuous series: Wald tests of one series' lags in another's equation.

The *robust* test differs from the classical F test in these ways:

- Its covariance holds when the variance changes, and it has as few degrees of freedom as there are
  rows that decide. In a panel of many runs those are the runs, which allows for any dependence
  within one, such as growth at a rate of its own. See `linear.wald`.
- A series gets an untested lag for each unit root that it may have, which restores the usual
  distribution of the statistic. See Toda and Yamamoto, "Statistical inference in vector
  autoregressions with possibly integrated processes" (1995).
- An untested lag hides error correction, so that gets a test of its own.
- Where the runs share `factors`, a link must also hold from date to date.
- A test in which `short_runs` finds a bias gets an untested lag. If the bias is large, the slopes
  are also corrected by the fit to the halves of the runs.
"""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import fdtrc

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import quoted
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.granger.limits import MANY_RUNS
from pgmpy_local.granger.links import MapEffects, Method, Pairs, PairTests
from pgmpy_local.granger.short_runs import halves, left_by_halves
from pgmpy_local.granger.specification import Specification
from pgmpy_local.granger.term_choice import no_noise
from pgmpy_local.granger.terms import Detrender
from pgmpy_local.granger.unit_roots import error_corrections
from pgmpy_local.linear.gram import Gram
from pgmpy_local.linear.limits import NEGLIGIBLE, ROWS_PER_REGRESSOR
from pgmpy_local.linear.qr import QR, triangular_factor
from pgmpy_local.linear.selection import Selection
from pgmpy_local.linear.wald import Slopes, hc2_variances
from pgmpy_local.series.lagging import Series


def linear_tests(
    series: Series, spec: Specification, pairs: Pairs, level: float, map_effects: MapEffects
) -> tuple[PairTests, list[Method]]:
    """Return the tests, and the method of each set of equations."""
    series = series.standardised()
    tests = PairTests.empty(len(series.data.names))
    methods: list[Method] = []
    without_cure = spec._replace(n_untested=np.minimum(spec.n_untested, spec.n_roots))
    may_spare_lags = spec.is_unbiased.any() and (without_cure.n_untested < spec.n_untested).any()
    for effects, rows in series.equations():
        regressions = _Regressions(rows, spec)
        if rows.effect is not None and not regressions.has_rows_for("pairwise"):
            continue  # A sparse series is seen too seldom to be explained.
        method = regressions.automatic_method() if spec.method == "auto" else spec.method
        methods.append(method)
        tests.figures[effects] = regressions.run(method, effects, pairs, level, map_effects)
        tests.n_rows[effects] = regressions.n_rows

        # The lags against the bias of one test would cost the others their power.
        if may_spare_lags:
            plain = _Regressions(rows, without_cure)
            figures = plain.run(method, effects, pairs, level, map_effects)
            places, causes = np.nonzero(spec.is_unbiased[effects])
            tests.figures[effects[places], causes] = figures[places, causes]
            tests.n_rows[effects[places], causes] = plain.n_rows

    if spec.is_robust:
        is_wandering = (spec.n_roots == 1) & series.is_seen.all(axis=1)
        found = error_corrections(series, spec.n_near, spec.terms, is_wandering, pairs.allowed)
        for effect, cause, statistic, df, p_value in found:
            if p_value < tests.p_values[effect, cause]:
                tests.figures[effect, cause] = statistic, 1, df, p_value
    return tests, methods


class _Past(NamedTuple):
    """Some series, and the factorisation of all their lags."""

    series: list[int]
    qr: QR


class _Regressions:
    """The detrended present and lags of standardised series on some rows, and tests among them.

    A test is a row of F, its two degrees of freedom, and the p-value.
    """

    def __init__(self, series: Series, spec: Specification) -> None:
        self._names = series.data.names
        self._is_robust = spec.is_robust
        self._n_tested = spec.lags.sum(axis=1)
        lags = list(map(_lags, spec.lags, spec.n_untested))
        self._widths = np.array([len(own) for own in lags])

        by_series = series.windows_as_of(max(map(max, lags)))
        windows = by_series[0]
        self.n_rows = windows.shape[1]
        self._df = 0
        if not self.n_rows:
            return
        detrend = Detrender(spec.terms, series, windows)
        self._df = self.n_rows - detrend.n_terms
        self._leverage = detrend.leverage
        self._noise = NEGLIGIBLE * self.n_rows  # The squares of a series add up to about n_rows.
        runs = series.runs[windows[0]]
        self._runs = pd.factorize(runs)[0]
        self._dates = pd.factorize(series.ticks[windows[0]])[0] if spec.terms.loadings else None

        values = series.data.values
        self._present = detrend(series.at(windows[0]))
        past = np.vstack([values[s, by_series[s][own]] for s, own in enumerate(lags)])
        starts = self._widths.cumsum()[:-1]
        self._pasts = np.split(detrend(past), starts)
        self._halved_pasts = []
        if spec.is_jackknifed:
            halved = Detrender(spec.terms, series, windows, halves(runs))
            self._left_by_halves = left_by_halves(runs)
            self._halved_pasts = np.split(halved(past), starts)

    def automatic_method(self) -> Method:
        """Return the conditional method if there are rows enough for it."""
        if len(self._names) <= 2 or self.n_rows >= ROWS_PER_REGRESSOR * self._widths.sum():
            return "conditional"
        return "stepwise"

    def has_rows_for(self, method: Method) -> bool:
        """Say whether the method's regressions would leave any degrees of freedom."""
        return self._df > self._n_regressors(method)

    def run(
        self, method: Method, effects: Ints, pairs: Pairs, level: float, map_effects: MapEffects
    ) -> Floats:
        """Test the allowed causes of some effects. Stepwise selection adds one at that `level`."""
        if not self.has_rows_for(method):
            needed = self._n_regressors(method) + self.n_rows - self._df
            alternative = ", or method='stepwise'" if method == "conditional" else ""
            raise ValueError(
                f"The {method} tests need more than {needed:,} rows with all their lags, but there "
                f"are {self.n_rows:,}. Use fewer lags{alternative}."
            )
        if method == "conditional":
            every = list(range(len(self._names)))
            return self._test_within(self._factorise(every), effects, every)
        if method == "pairwise":
            test = partial(self._pairwise, pairs)
        else:
            test = partial(self._stepwise, self._gram(), pairs, level)
        return np.array(map_effects(lambda place: test(effects.item(place)), len(effects)))

    def _n_regressors(self, method: Method) -> int:
        return self._widths.sum() if method == "conditional" else 2 * self._widths.max()

    def _pairwise(self, pairs: Pairs, effect: int) -> Floats:
        tests = np.full((len(self._names), 4), np.nan)
        if causes := np.flatnonzero(pairs.allowed[effect]).tolist():
            tests[causes] = self._test_beside(self._factorise([effect]), effect, causes)
        return tests

    def _gram(self) -> Gram:
        """Return two variables for each series: its present, and then all its tested lags."""
        blocks = []
        for series, past in enumerate(self._pasts):
            blocks += [self._present[[series]], past[-self._n_tested[series] :]]
        gram = Gram.of_columns(np.vstack(blocks), self._df + 1)
        return gram.joined([len(block) for block in blocks])

    def _stepwise(self, gram: Gram, pairs: Pairs, level: float, effect: int) -> Floats:
        """Choose whole series for the effect's equation, and test each cause given those."""
        present = 2 * effect
        pasts = 2 * np.arange(len(self._names)) + 1
        candidates = pasts[pairs.allowed[effect]]
        required = (present + 1, *pasts[pairs.required[effect]].tolist())
        # The chosen series may take up a third of the degrees of freedom.
        most = max(2, self._df // (3 * self._widths.max()))
        own_level = 1 if level == 1 else level / max(1, len(candidates))
        selection = Selection(gram.gains_and_p_values, max_indegree=most)
        parents = selection.parents(present, candidates, own_level, required=required)
        chosen = [past // 2 for past in parents[1:]]

        # A series that fails the selection's own test needs no stricter one. A collinear series is
        # tested all the same, so that it is named in an error.
        plain = gram.f_tests(present, parents, pasts)
        tests = np.column_stack([plain.statistic, plain.df1, plain.df2, plain.p_value])
        is_open = pairs.allowed[effect] & ((plain.p_value <= level) | (plain.df1 < self._n_tested))
        is_open[chosen] = False
        others = np.flatnonzero(is_open).tolist()
        if chosen or others:
            past = self._factorise([effect, *chosen])
            if others:
                tests[others] = self._test_beside(past, effect, others)
            if chosen:
                tests[chosen] = self._test_within(past, np.array([effect]), chosen)[0]
        return tests

    def _alike(self, causes: list[int], n_effects: int) -> Iterator[list[int]]:
        """Yield the places of causes that have the same numbers of lags, to be tested at once."""
        by_shape: dict[tuple[int, int], list[int]] = {}
        for place, cause in enumerate(causes):
            shape = self._widths.item(cause), self._n_tested.item(cause)
            by_shape.setdefault(shape, []).append(place)
        for (width, _), alike in by_shape.items():
            step = max(1, BATCH_CELLS // (self.n_rows * width * max(width, n_effects)))
            for start in range(0, len(alike), step):
                yield alike[start : start + step]

    def _test_within(self, past: _Past, effects: Ints, causes: list[int]) -> Floats:
        """Regress on a past whose last series are the causes, and test each of those.

        The result has the shape (n_effects, n_causes, 4).
        """
        qr = past.qr
        present = self._present[effects]
        residuals = qr.residuals(present)
        df = self._df - len(qr.kept)
        variances = self._error_variances(effects, residuals, df)
        row_variances = hc2_variances(residuals, qr.leverage + self._leverage)

        estimators = qr.estimators
        corrections = self._corrections(past.series, estimators)
        stops = self._widths[past.series].cumsum()[-len(causes) :]
        tests = np.empty((len(causes), len(effects), 4))
        for places in self._alike(causes, len(effects)):
            tested = stops[places, None] + np.arange(-self._n_tested[causes[places[0]]], 0)
            own = estimators[tested]
            doubts = None
            if corrections is not None:
                own += corrections[tested]
                # Over enough runs, even what the correction leaves would be significant.
                doubts = self._left_by_halves * present @ corrections[tested].mT
            slopes = Slopes(present @ own.mT, own, residuals[None], variances[None], df, doubts)
            tests[places] = self._test(slopes, row_variances)
        return tests.swapaxes(0, 1)

    def _corrections(self, series: list[int], estimators: Floats) -> Floats | None:
        """Return what the jackknife adds to the estimators, if it is called for and possible."""
        if not self._halved_pasts:
            return None
        halved = QR(np.vstack([self._halved_pasts[s] for s in series]), self._noise)
        # The shortest runs have no two rows in a half.
        return estimators - halved.estimators if halved.is_full_rank else None

    def _test_beside(self, past: _Past, effect: int, causes: list[int]) -> Floats:
        """Test each cause in a regression on its own lags and a past that lacks it."""
        tests = np.empty((len(causes), 4))
        if self._halved_pasts:
            for place, cause in enumerate(causes):
                extended = self._factorise([*past.series, cause])
                tests[place] = self._test_within(extended, np.array([effect]), [cause])[0, 0]
            return tests

        for places in self._alike(causes, 1):
            tests[places] = self._test_alike_beside(past, effect, [causes[p] for p in places])
        return tests

    def _test_alike_beside(self, past: _Past, effect: int, causes: list[int]) -> Floats:
        qr = past.qr
        blocks = np.array([self._pasts[cause] for cause in causes])
        blocks = qr.residuals(blocks.reshape(-1, self.n_rows)).reshape(blocks.shape)

        # Orthonormal columns have the same test, and each is the estimator of its own slope.
        factors = triangular_factor(blocks)
        is_collinear = (factors.diagonal(axis1=1, axis2=2) ** 2 <= self._noise).any(axis=1)
        if is_collinear.any():
            self._factorise([*past.series, causes[is_collinear.argmax()]])
        bases = np.linalg.inv(factors.swapaxes(1, 2)) @ blocks

        residual = qr.residuals(self._present[effect])
        values = bases @ residual
        residuals = residual - (values[:, None] @ bases)[:, 0]
        df = self._df - len(qr.kept) - bases.shape[1]
        variances = self._error_variances(np.full(len(causes), effect), residuals, df)
        leverage = np.einsum("ckr,ckr->cr", bases, bases) + (qr.leverage + self._leverage)

        tested = slice(-self._n_tested[causes[0]], None)
        slopes = Slopes(
            values[:, None, tested], bases[:, tested], residuals[:, None], variances[:, None], df
        )
        return self._test(slopes, hc2_variances(residuals, leverage)[:, None])[:, 0]

    def _test(self, slopes: Slopes, row_variances: Floats) -> Floats:
        """Return the classical tests, or the robust ones from run to run or from row to row."""
        if not self._is_robust:
            return slopes.classical_test()
        n_lags = slopes.values.shape[-1]
        if self._runs[-1] + 1 >= max(MANY_RUNS, ROWS_PER_REGRESSOR * n_lags):
            tests = slopes.clustered_test(self._runs)
        else:
            tests = slopes.robust_test(row_variances)
        if self._dates is not None:
            # Loadings are only estimates, so a part of each factor is left in all rows of a date.
            # The link gets the lesser of the two statistics, and the fewer degrees of freedom.
            tests = np.minimum(tests, slopes.clustered_test(self._dates))
            tests[..., 3] = fdtrc(n_lags, tests[..., 2], tests[..., 0])
        return tests

    def _error_variances(self, effects: Ints, residuals: Floats, df: int) -> Floats:
        """Return the variance of each regression's errors, and refuse one that has none."""
        squares = np.vecdot(residuals, residuals)
        if squares.min() < self._noise:
            raise no_noise(self._names[effects[squares.argmin()]])
        return squares / df

    def _factorise(self, series: list[int]) -> _Past:
        """Factorise the past of some series, and refuse it if it is collinear."""
        past = np.concatenate([self._pasts[s] for s in series])
        qr = QR(past, self._noise)
        if qr.is_full_rank:
            return _Past(series, qr)

        # Name the first column that is explained, and those that it cannot do without.
        explained = np.setdiff1d(range(len(past)), qr.kept)[0]
        earlier = QR(past[:explained], self._noise)
        is_needed = earlier.slopes(past[explained]) ** 2 > self._noise * (earlier.inverse**2).sum(1)
        owners = np.repeat(series, self._widths[series])
        culprits = np.union1d(owners[:explained][is_needed], owners[explained])
        raise ValueError(
            f"The lags of {quoted(self._names[s] for s in culprits)} are collinear, so their "
            "effects cannot be told apart. Drop a series that is a copy, a lag or a sum of others, "
            "or that varies only at its very start or end, and make a time the index."
        )


def _lags(is_tested: Bools, n_untested: int) -> list[int]:
    """Return a series' untested lags, which follow each stretch of tested ones, and then those.

    >>> _lags(np.array([True, True, False, False, True]), n_untested=1)
    [3, 6, 1, 2, 5]
    """
    tested = (np.flatnonzero(is_tested) + 1).tolist()
    following = {lag + extra for lag in tested for extra in range(1, n_untested + 1)}
    return [*sorted(following.difference(tested)), *tested]
