"""Granger tests between continuous series: Wald tests of one series' lags in another's equation.

The *robust* test differs from the classical F test in two ways. Its covariance is HC3, which holds
when the variance changes. And a series gets an untested lag for each unit root that it may have,
which restores the usual distribution of the statistic. See Toda and Yamamoto, "Statistical
inference in vector autoregressions with possibly integrated processes" (1995).

HC3 rejects far too often where a few rows decide, as for a one-off event. So the statistic is the
lesser of that and the classical one. And an untested lag hides error correction, so that gets a
test of its own.

In a panel of many runs, a link must also hold from run to run. That test allows for any dependence
within a run, such as growth at a rate of its own.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NoReturn

import numpy as np
from scipy.special import fdtrc

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import quoted
from pgmpy_local.granger.links import Map, Method, Pairs
from pgmpy_local.granger.specification import Specification
from pgmpy_local.granger.term_choice import no_noise
from pgmpy_local.granger.terms import Detrender
from pgmpy_local.granger.unit_roots import error_corrections
from pgmpy_local.regression.gram import Gram, qr_factor
from pgmpy_local.regression.selection import Selection
from pgmpy_local.series.lagging import Series

# A standardised column that others leave less of than this counts as their function.
_COLLINEAR = 1e-7
_BATCH_CELLS = 2**22
_MANY_RUNS = 20
_ROWS_PER_REGRESSOR = 4  # With fewer, conditional tests have far less power than stepwise ones.


def linear_tests(
    series: Series, spec: Specification, pairs: Pairs, level: float, map_effects: Map
) -> tuple[Floats, list[Method]]:
    """Return by effect and cause a test and its rows, and the method of each set of equations.

    A test is a statistic, its two degrees of freedom, the number of rows and the p-value.
    """
    series, n_series = series.standardised(), len(series.data.names)
    tests, methods = np.full((n_series, n_series, 5), np.nan), []
    for effects, rows in series.equations():
        regressions = _Regressions(rows, spec)
        if rows.effect is not None and not regressions.has_rows_for("pairwise"):
            continue
        methods.append(regressions.automatic_method() if spec.method == "auto" else spec.method)
        found = regressions.run(methods[-1], effects.tolist(), pairs, level, map_effects)
        tests[effects] = np.insert(found, 3, regressions.n_rows, axis=2)
    if spec.is_robust:
        is_wandering = (spec.n_roots == 1) & series.is_seen.all(axis=1)
        corrections = error_corrections(
            series, spec.n_near, spec.terms, is_wandering, pairs.allowed
        )
        for effect, cause, test in corrections:
            if test[-1] < tests[effect, cause, -1]:
                tests[effect, cause, [0, 1, 2, 4]] = test
    return tests, methods


class _Regressions:
    """The detrended present and lags of standardised series on some rows, and tests among them."""

    def __init__(self, series: Series, spec: Specification) -> None:
        self._tested = [(np.flatnonzero(own) + 1).tolist() for own in spec.lags]
        # A series' untested lags come first. They follow each run of tested ones.
        self._lags = [
            sorted({lag + k for lag in tested for k in range(n_roots + 1)} - {*tested}) + tested
            for tested, n_roots in zip(self._tested, spec.n_roots, strict=True)
        ]
        self._widths = np.array(list(map(len, self._lags)))
        windows = series.windows(int(np.concatenate(self._lags).max()))
        self._names, self._robust, self.n_rows = series.data.names, spec.is_robust, windows.shape[1]
        self._df, self._tolerance = 0, _COLLINEAR * np.sqrt(self.n_rows)
        self._run_starts = np.flatnonzero(np.diff(series.runs[windows[0]], prepend=-1))
        if self.n_rows:
            self._detrend = Detrender(spec.terms, series, windows)
            self._df = self.n_rows - self._detrend.n_terms
            self._present = self._detrend(series.data.values[:, windows[0]])
            by_series = zip(series.data.values, self._lags, strict=True)
            past = self._detrend(np.vstack([values[windows[lags]] for values, lags in by_series]))
            self._pasts = np.split(past, self._widths.cumsum()[:-1])

    def automatic_method(self) -> Method:
        """Return the conditional method if there are rows enough for it."""
        has_room = len(self._names) <= 2 or self.n_rows >= _ROWS_PER_REGRESSOR * self._widths.sum()
        return "conditional" if has_room else "stepwise"

    def has_rows_for(self, method: Method) -> bool:
        """Say whether the method's regressions would leave any degrees of freedom."""
        return self._df > self._n_regressors(method)

    def run(
        self, method: Method, effects: list[int], pairs: Pairs, level: float, map_effects: Map
    ) -> Floats:
        """Test the allowed causes of some effects. Stepwise selection adds one at that `level`."""
        if not self.has_rows_for(method):
            needed = self._n_regressors(method) + self.n_rows - self._df
            remedy = "Use fewer lags" + ", or method='stepwise'" * (method == "conditional")
            raise ValueError(
                f"The {method} tests need more than {needed:,} rows with all their lags, but there "
                f"are {self.n_rows:,}. {remedy}."
            )
        if method == "conditional":
            return self._conditional(effects, range(len(self._names)))
        if method == "pairwise":
            test = partial(self._pairwise, pairs)
        else:
            blocks = [
                [now, *past[-len(own) :]]
                for now, past, own in zip(self._present, self._pasts, self._tested, strict=True)
            ]
            gram = Gram.of_columns(np.vstack(blocks), self._df + 1)
            sizes = [size for own in self._tested for size in (1, len(own))]
            test = partial(self._stepwise, gram.joined(sizes), pairs, level)
        return np.array(map_effects(lambda place: test(effects[place]), len(effects)))

    def _n_regressors(self, method: Method) -> int:
        return self._widths.sum() if method == "conditional" else 2 * self._widths.max()

    def _pairwise(self, pairs: Pairs, effect: int) -> Floats:
        results = np.full((len(self._names), 4), np.nan)
        for causes in self._batches(np.flatnonzero(pairs.allowed[effect])):
            results[causes] = self._added(effect, (), causes)
        return results

    def _stepwise(self, gram: Gram, pairs: Pairs, level: float, effect: int) -> Floats:
        """Choose an effect's sources as whole series, and test each cause given those."""
        pasts = 2 * np.arange(len(self._names)) + 1
        most = max(2, self._df // (3 * self._widths.max()))
        candidates = pasts[pairs.allowed[effect]]
        chosen = Selection(gram.gains_and_p_values, max_indegree=most).parents(
            2 * effect,
            candidates,
            level if level == 1 else level / max(1, len(candidates)),
            required=(2 * effect + 1, *pasts[pairs.required[effect]].tolist()),
        )
        sources = tuple(past // 2 for past in chosen[1:])

        # A series that fails the selection's own test needs no stricter one.
        results = np.column_stack(gram.f_tests(2 * effect, chosen, pasts)[:4])
        is_collinear = results[:, 1] < list(map(len, self._tested))
        is_close = pairs.allowed[effect] & ((results[:, 3] <= level) | is_collinear)
        is_close[list(sources)] = False
        for causes in self._batches(np.flatnonzero(is_close)):
            results[causes] = self._added(effect, sources, causes)
        if sources:
            results[list(sources)] = self._conditional([effect], (effect, *sources), first=1)[0]
        return results

    def _batches(self, causes: Ints) -> Iterator[list[int]]:
        """Group causes that have the same numbers of lags."""
        by_shape: dict[tuple[int, int], list[int]] = {}
        for cause in causes.tolist():
            by_shape.setdefault((self._widths[cause], len(self._tested[cause])), []).append(cause)
        for (width, _), alike in by_shape.items():
            step = max(1, _BATCH_CELLS // (self.n_rows * width))
            yield from (alike[first : first + step] for first in range(0, len(alike), step))

    def _conditional(self, effects: list[int], causes: Sequence[int], first: int = 0) -> Floats:
        """Regress on the past of all the causes, and test each from the `first` on."""
        basis, factor = self._factorise(causes)
        present = self._present[effects]
        residuals = present - present @ basis @ basis.T
        self._check_noise(residuals, effects)
        df = self._df - basis.shape[1]
        common = (residuals**2).sum(axis=1) / df
        variances = self._variances(residuals, (basis**2).sum(axis=1), df)
        # A coefficient is the product of its row here with the effect's values.
        estimators = np.linalg.inv(factor) @ basis.T
        results = np.empty((len(effects), len(causes) - first, 4))
        stops = self._widths[list(causes)].cumsum()
        for place, (cause, stop) in enumerate(zip(causes[first:], stops[first:], strict=True)):
            own = estimators[stop - (n_lags := len(self._tested[cause])) : stop]
            products = (own[:, None] * own).reshape(-1, self.n_rows)
            covariances = (variances @ products.T).reshape(-1, n_lags, n_lags)
            coefficients = present @ own.T
            classical = _wald(coefficients, own @ own.T) / common
            statistics = np.minimum(_wald(coefficients, covariances), classical)
            results[:, place] = self._stricter_by_run(
                _results(statistics, n_lags, df), coefficients, own, residuals
            )
        return results

    def _added(self, effect: int, sources: Parents, causes: list[int]) -> Floats:
        """Test each of some like causes, given the past of the effect and of `sources`."""
        given, present, n_lags = (
            (effect, *sources),
            self._present[effect],
            len(self._tested[causes[0]]),
        )
        basis, _ = self._factorise(given)
        blocks = np.array([self._pasts[cause] for cause in causes])
        blocks -= (blocks.reshape(-1, self.n_rows) @ basis @ basis.T).reshape(blocks.shape)
        spreads = blocks @ blocks.swapaxes(1, 2)
        is_collinear = np.linalg.eigvalsh(spreads)[:, 0] < (10 * self._tolerance) ** 2
        for cause in np.array(causes)[is_collinear]:
            self._refuse_collinear((*given, cause))
        added = np.linalg.inv(np.linalg.cholesky(spreads)) @ blocks  # Orthonormal rows.
        residual = present - present @ basis @ basis.T
        coefficients = added @ residual
        residuals = residual - (coefficients[:, None] @ added)[:, 0]
        self._check_noise(residuals, [effect] * len(causes))

        df = self._df - basis.shape[1] - added.shape[1]
        leverage = np.einsum("rk,rk->r", basis, basis) + np.einsum("ckr,ckr->cr", added, added)
        tested, coefficients = added[:, -n_lags:], coefficients[:, -n_lags:]
        weighted = tested * self._variances(residuals, leverage, df)[:, None]
        statistics = _wald(coefficients, weighted @ tested.swapaxes(1, 2))
        classical = (coefficients**2).mean(axis=1) * df / (residuals**2).sum(axis=1)
        results = _results(np.minimum(statistics, classical), n_lags, df)
        return self._stricter_by_run(results, coefficients, tested, residuals)

    def _stricter_by_run(
        self, results: Floats, coefficients: Floats, estimators: Floats, residuals: Floats
    ) -> Floats:
        """Take Hotelling's test over the runs, where there are many and it is the stricter."""
        n_runs, n_lags = len(self._run_starts), coefficients.shape[1]
        if not self._robust or n_runs < max(_MANY_RUNS, 4 * n_lags):
            return results
        scores = np.add.reduceat(estimators * residuals[:, None], self._run_starts, axis=2)
        covariances = scores @ scores.swapaxes(1, 2)
        # A cause that varies in only a few runs leaves no spread in some directions.
        covariances += 1e-12 * covariances.max(axis=(1, 2), keepdims=True) * np.eye(n_lags)
        statistics = _wald(coefficients, covariances) * (n_runs - n_lags) / n_runs
        by_run = _results(statistics, n_lags, n_runs - n_lags)
        return np.where(by_run[:, 3:] > results[:, 3:], by_run, results)

    def _variances(self, residuals: Floats, leverage: Floats, df: int) -> Floats:
        """Return each row's error variance: its own for HC3, or else the common one."""
        if self._robust:
            return (residuals / np.maximum(1 - leverage - self._detrend.leverage, 1e-8)) ** 2
        return np.broadcast_to((residuals**2).sum(axis=1, keepdims=True) / df, residuals.shape)

    def _past(self, series: Sequence[int]) -> Floats:
        return np.concatenate([self._pasts[s] for s in series])

    def _factorise(self, series: Sequence[int]) -> tuple[Floats, Floats]:
        basis, factor = np.linalg.qr(self._past(series).T)
        if (np.abs(factor.diagonal()) < self._tolerance).any():
            self._refuse_collinear(series)
        return basis, factor

    def _check_noise(self, residuals: Floats, effects: Sequence[int]) -> None:
        if (is_exact := np.linalg.norm(residuals, axis=1) < self._tolerance).any():
            raise no_noise(self._names[effects[is_exact.argmax()]])

    def _refuse_collinear(self, series: Sequence[int]) -> NoReturn:
        factor = qr_factor(self._past(series))
        pivots = np.abs(factor.diagonal())
        last = np.argmax(pivots <= max(self._tolerance, pivots.min()))
        weights = np.append(np.linalg.solve(factor[:last, :last], factor[:last, last]), 1)
        owners = np.repeat(series, self._widths[list(series)])[: last + 1]
        culprits: list[Hashable] = [
            self._names[s] for s in np.unique(owners[np.abs(weights) > 1e-5])
        ]
        raise ValueError(
            f"The lags of {quoted(culprits)} are collinear, so their effects cannot be told apart. "
            "Drop a series that is a copy, a lag or a sum of others, or that varies only at its "
            "very start or end, and make a time the index."
        )


def _wald(coefficients: Floats, covariances: Floats) -> Floats:
    """Return the F statistic of each row of coefficients."""
    solved = np.linalg.solve(covariances, coefficients[:, :, None])[:, :, 0]
    return (coefficients * solved).mean(axis=1)


def _results(statistics: Floats, df1: int, df2: int) -> Floats:
    return np.column_stack(np.broadcast_arrays(statistics, df1, df2, fdtrc(df1, df2, statistics)))
