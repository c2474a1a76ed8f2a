"""Granger tests between continuous series: Wald tests of one series' lags in another's equation.

The *robust* test differs from the classical F test in two ways. Its covariance is HC3, which holds
when the variance changes. And a series that may have a unit root gets one more lag, which is not
tested; that restores the usual distribution of the statistic. See Toda and Yamamoto, "Statistical
inference in vector autoregressions with possibly integrated processes" (1995).

HC3 rejects far too often where a few rows decide, as for a one-off event. So the statistic is the
lesser of that and the classical one.
"""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from typing import NoReturn

import numpy as np
from scipy.special import fdtrc

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import quoted
from pgmpy_local.granger.links import Map, Method, Pairs, PairTests
from pgmpy_local.granger.specification import Specification
from pgmpy_local.granger.terms import Detrender
from pgmpy_local.local.scoring import without
from pgmpy_local.regression.gram import Gram, qr_factor
from pgmpy_local.regression.selection import Selection
from pgmpy_local.series.lagging import Series

# A standardised column that others leave less of than this counts as their function.
_COLLINEAR = 1e-7
_BATCH_CELLS = 2**22


class LinearTests:
    """The detrended present and lags of continuous series, and tests among them."""

    def __init__(self, series: Series, specification: Specification) -> None:
        n_lags, _, terms, has_extra_lag, self._robust = specification
        windows = series.windows(n_lags + int(has_extra_lag.any()))
        self._detrend = Detrender(terms, series, windows[0])
        # By series, lag and row.
        self._values = self._detrend(series.standardised().data.values[:, windows])
        self._names, self._n_lags = series.data.names, n_lags
        self._depths = n_lags + has_extra_lag
        self._n_rows = windows.shape[1]
        self._df = self._n_rows - self._detrend.n_terms
        self._tolerance = _COLLINEAR * np.sqrt(self._n_rows)

    def run(self, method: Method, pairs: Pairs, level: float, map_effects: Map) -> PairTests:
        """Test the allowed pairs. Stepwise selection adds a series at that `level`."""
        n_series = len(self._names)
        needed = self._depths.sum() if method == "conditional" else 2 * self._depths.max()
        if self._df <= needed:
            remedy = "Use fewer lags" + ", or method='stepwise'" * (method == "conditional")
            raise ValueError(
                f"The {method} tests need more than {needed + self._detrend.n_terms:,} rows with "
                f"all their lags, but there are {self._n_rows:,}. {remedy}."
            )
        if method == "conditional":
            every_lag = np.ones((n_series, n_series, self._n_lags), dtype=bool)
            return PairTests(self._conditional(), every_lag, self._n_rows)
        if method == "pairwise":
            found = map_effects(partial(self._pairwise, pairs), n_series)
        else:
            columns = self._values[:, : self._n_lags + 1].reshape(-1, self._n_rows)
            gram = Gram.of_columns(columns, self._df + 1)
            found = map_effects(partial(self._stepwise, gram, pairs, level), n_series)
        results, lags = zip(*found, strict=True)
        return PairTests(np.array(results), np.array(lags), self._n_rows)

    def _pairwise(self, pairs: Pairs, effect: int) -> tuple[Floats, Bools]:
        results = np.full((len(self._names), 4), np.nan)
        for causes in self._batches(np.flatnonzero(pairs.allowed[effect])):
            results[causes] = self._added(effect, (), causes)
        return results, np.ones((len(self._names), self._n_lags), dtype=bool)

    def _stepwise(
        self, gram: Gram, pairs: Pairs, level: float, effect: int
    ) -> tuple[Floats, Bools]:
        """Choose an effect's sources as whole series, test each, and keep the lags that matter."""
        n_series, width = len(self._names), self._n_lags + 1
        whole, pasts = gram.joined([1, self._n_lags] * n_series), 2 * np.arange(n_series) + 1
        most = max(2, self._df // (3 * self._depths.max()))
        candidates = pasts[pairs.allowed[effect]]
        chosen = Selection(whole.gains_and_p_values, max_indegree=most).parents(
            2 * effect,
            candidates,
            level if level == 1 else level / max(1, len(candidates)),
            required=(2 * effect + 1, *pasts[pairs.required[effect]].tolist()),
        )
        sources = tuple(past // 2 for past in chosen[1:])

        # A series that fails the selection's own test needs no stricter one.
        results = np.column_stack(whole.f_tests(2 * effect, chosen, pasts)[:4])
        is_close = pairs.allowed[effect] & (
            (results[:, 3] <= level) | (results[:, 1] < self._n_lags)
        )
        is_close[list(sources)] = False
        for causes in self._batches(np.flatnonzero(is_close)):
            results[causes] = self._added(effect, sources, causes)
        for source in sources:
            results[source] = self._added(effect, without(sources, source), [source])

        terms = np.add.outer(np.multiply((effect, *sources), width), np.arange(1, width)).ravel()
        lags = np.zeros((n_series, width), dtype=bool)
        share = level if level == 1 else level / self._n_lags
        lags.flat[gram.backward(effect * width, terms, share)] = True
        has_no_lag = ~lags.any(axis=1) & (np.arange(n_series) != effect)
        lags[has_no_lag] = True  # In case it is linked all the same.
        return results, lags[:, 1:]

    def _batches(self, causes: Ints) -> Iterator[list[int]]:
        """Group causes that have the same number of lags."""
        for depth in np.unique(self._depths[causes]):
            alike = causes[self._depths[causes] == depth].tolist()
            step = max(1, _BATCH_CELLS // (self._n_rows * depth))
            yield from (alike[first : first + step] for first in range(0, len(alike), step))

    def _conditional(self) -> Floats:
        """Test every pair in the one regression on all series' past."""
        everyone = range(len(self._names))
        basis, factor = self._factorise(everyone)
        present = self._values[:, 0]
        residuals = present - present @ basis @ basis.T
        self._check_noise(residuals, everyone)
        df = self._df - basis.shape[1]
        common = (residuals**2).sum(axis=1) / df
        variances = self._variances(residuals, (basis**2).sum(axis=1), df)
        # A coefficient is the product of its row here with the effect's values.
        estimators = np.linalg.inv(factor) @ basis.T
        results = np.empty((len(present), len(present), 4))
        for cause, first in enumerate(self._depths.cumsum() - self._depths):
            own = estimators[first : first + self._n_lags]
            products = (own[:, None] * own).reshape(-1, self._n_rows)
            covariances = (variances @ products.T).reshape(-1, self._n_lags, self._n_lags)
            coefficients = present @ own.T
            classical = _wald(coefficients, own @ own.T) / common
            statistics = np.minimum(_wald(coefficients, covariances), classical)
            results[:, cause] = _results(statistics, self._n_lags, df)
        return results

    def _added(self, effect: int, sources: Parents, causes: list[int]) -> Floats:
        """Test each of some causes of one depth, given the past of the effect and of `sources`."""
        given, present = (effect, *sources), self._values[effect, 0]
        basis, _ = self._factorise(given)
        blocks = self._values[causes, self._depths[causes[0]] : 0 : -1]  # The untested lag first.
        blocks -= (blocks.reshape(-1, self._n_rows) @ basis @ basis.T).reshape(blocks.shape)
        spreads = blocks @ blocks.swapaxes(1, 2)
        for cause in np.array(causes)[
            np.linalg.eigvalsh(spreads)[:, 0] < (10 * self._tolerance) ** 2
        ]:
            self._refuse_collinear((*given, cause))
        added = np.linalg.inv(np.linalg.cholesky(spreads)) @ blocks  # Orthonormal rows.
        residual = present - present @ basis @ basis.T
        coefficients = added @ residual
        residuals = residual - (coefficients[:, None] @ added)[:, 0]
        self._check_noise(residuals, [effect] * len(causes))

        df = self._df - basis.shape[1] - added.shape[1]
        leverage = np.einsum("rk,rk->r", basis, basis) + np.einsum("ckr,ckr->cr", added, added)
        tested = added[:, -self._n_lags :]
        weighted = tested * self._variances(residuals, leverage, df)[:, None]
        coefficients = coefficients[:, -self._n_lags :]
        statistics = _wald(coefficients, weighted @ tested.swapaxes(1, 2))
        classical = (coefficients**2).mean(axis=1) * df / (residuals**2).sum(axis=1)
        return _results(np.minimum(statistics, classical), self._n_lags, df)

    def _variances(self, residuals: Floats, leverage: Floats, df: int) -> Floats:
        """Return each row's error variance: its own for HC3, or else the common one."""
        if self._robust:
            return (residuals / np.maximum(1 - leverage - self._detrend.leverage, 1e-8)) ** 2
        return np.broadcast_to((residuals**2).sum(axis=1, keepdims=True) / df, residuals.shape)

    def _past(self, series: Sequence[int]) -> Floats:
        return np.concatenate([self._values[s, 1 : 1 + self._depths[s]] for s in series])

    def _factorise(self, series: Sequence[int]) -> tuple[Floats, Floats]:
        basis, factor = np.linalg.qr(self._past(series).T)
        if (np.abs(factor.diagonal()) < self._tolerance).any():
            self._refuse_collinear(series)
        return basis, factor

    def _check_noise(self, residuals: Floats, effects: Sequence[int]) -> None:
        if (is_exact := np.linalg.norm(residuals, axis=1) < self._tolerance).any():
            raise ValueError(
                f"The series {self._names[effects[is_exact.argmax()]]!r} follows exactly from the "
                "past and the deterministic terms, so there is no noise to test against. If it is "
                "the time, make it the index; otherwise drop it."
            )

    def _refuse_collinear(self, series: Sequence[int]) -> NoReturn:
        factor = qr_factor(self._past(series))
        pivots = np.abs(factor.diagonal())
        last = np.argmax(pivots <= max(self._tolerance, pivots.min()))
        weights = np.append(np.linalg.solve(factor[:last, :last], factor[:last, last]), 1)
        owners = np.repeat(series, self._depths[list(series)])[: last + 1]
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
