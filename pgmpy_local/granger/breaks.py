"""Dates on which several series shift their level, or are far out of line.

Such an event has a cause outside the table, and each series then seems to predict the others. So it
gets terms of its own. As in `term_choice`, each series is judged by its own past, since the others
could stand in for what they share. An event in one series alone makes no links, and is left to it.

Shifts are sought two at a time, since either can hide the other. A random walk always
seems to shift somewhere, so a series counts only if it is clearly stable between its shifts. See
Zivot and Andrews, "Further evidence on the great crash, the oil-price shock, and the unit-root
hypothesis" (1992).
"""

import math
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter, uniform_filter1d
from scipy.special import chdtrc, ndtri

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.granger.limits import CLEAR_LEVEL
from pgmpy_local.granger.terms import Break, Detrender, Terms
from pgmpy_local.granger.unit_roots import as_changes, critical_t, t_of_level
from pgmpy_local.linear.limits import DIAGNOSTIC_LEVEL, NEGLIGIBLE, ROWS_PER_REGRESSOR
from pgmpy_local.series.lagging import Series

# Shifts are first sought among this many dates, and then ever closer around the best.
_N_CUTS = 20

# A level must last for this many rows, and the usual size of an error is taken over twice as many.
_LEAST_ROWS = 10

# Events that come more often than this are in the nature of the series, and forecasts need them.
_MAX_EVENTS = 10

# An error counts for at most this many standard deviations in estimating those.
_CLIP = 3


def find_breaks(series: Series, terms: Terms, n_lags: int) -> tuple[Break, ...]:
    """Return the shared shifts and outlying dates of one run of standardised series."""
    # A series that seldom changes, such as a switch or a price, records events. What it explains
    # is a link and no break, so it stands among the known inputs.
    values = series.data.values
    is_record = (np.diff(values) == 0).mean(axis=1) > 0.5
    noisy = series.select(np.flatnonzero(~is_record).tolist()) if is_record.any() else series
    noisy = replace(noisy, exog=np.vstack([series.exog, values[is_record]]))
    if len(noisy.data.names) < 2:
        return ()

    terms = replace(terms, breaks=(), n_exog_lags=n_lags)
    fit = _OwnPasts(noisy, terms, n_lags)
    if not fit.has_room:
        return ()
    breaks = _with_outliers(_redated(_with_shifts(fit)))

    if breaks and is_record.any():
        # The terms of a break must not take all that there is of a rare event.
        windows = series.windows(n_lags + 1)
        detrend = Detrender(replace(terms, breaks=breaks), series, windows)
        if detrend(values[is_record][:, windows]).var(axis=2).min() < NEGLIGIBLE:
            return ()
    return breaks


class _OwnPasts:
    """Each series' regression on its own lags and the terms.

    Attributes
    ----------
    errors : array of shape (n_series, n_rows)
        The residuals, in standard deviations.
    stability
        Each series' Dickey-Fuller statistic, which is the lower the faster it returns to its level.
    log_squares
        The sum over the series of the logarithm of what is unexplained.
    has_room
        Whether there are rows enough for another break.
    """

    def __init__(self, series: Series, terms: Terms, n_lags: int) -> None:
        self.terms = terms
        self.n_lags = n_lags
        self._series = series
        windows = series.windows(n_lags)
        self._rows = windows[0]
        self._detrend = Detrender(terms, series, windows)
        self._df = len(self._rows) - self._detrend.n_terms - n_lags
        self.has_room = self._df >= max(2 * _LEAST_ROWS, ROWS_PER_REGRESSOR * (n_lags + 1))
        if not self.has_room:
            return

        columns = self._detrend(as_changes(series.at(windows)))
        bases, factors = np.linalg.qr(columns.swapaxes(1, 2))
        self._bases = bases[:, :, :-1]
        self.errors = bases[:, :, -1] * (np.sign(factors[:, -1, -1:]) * math.sqrt(self._df))
        self.log_squares = np.log(np.maximum(factors[:, -1, -1] ** 2, NEGLIGIBLE)).sum()
        self.stability = t_of_level(factors, self._df)

    def refitted(self, breaks: Iterable[Break], degree: int = 0) -> "_OwnPasts":
        """Return the fit with these breaks, and with a trend of at least that degree."""
        degree = max(degree, self.terms.degree)
        terms = replace(self.terms, breaks=tuple(sorted(breaks)), degree=degree)
        return self if terms == self.terms else _OwnPasts(self._series, terms, self.n_lags)

    def with_one_lag(self) -> "_OwnPasts":
        """Return the fit in which a break has the fewest steps to itself."""
        return _OwnPasts(self._series, replace(self.terms, n_exog_lags=1), 1)

    def dated(self, rows: Iterable[int], kind: str) -> list[Break]:
        """Return breaks at some of the rows."""
        series = self._series
        return [Break(series.ticks.item(r), series.index[r], kind) for r in self._rows[list(rows)]]

    def row_of(self, shift: Break) -> int:
        """Return the first row of the new level."""
        return int(self._series.ticks[self._rows].searchsorted(shift.tick))

    def critical_value(self, n_shifts: Ints | int) -> Floats:
        """Return the `stability` that rules out a random walk, if that many dates were chosen."""
        usual = critical_t(self._series, self.terms, DIAGNOSTIC_LEVEL)
        # Each date costs what the extended BIC charges for a choice among so many.
        return -np.sqrt(usual**2 + 2 * math.log(len(self._rows)) * n_shifts)

    def likely_shifts(self) -> list[Break]:
        """Return the one or two further dates that most shift several series, if any do."""
        n_rows = len(self._rows)
        spacing = math.ceil(n_rows / _N_CUTS)
        cuts = np.arange(0, n_rows, spacing)
        taken = np.array([0, n_rows, *map(self.row_of, self.terms.breaks)])
        while True:
            is_free = np.abs(cuts[:, None] - taken).min(axis=1) >= _LEAST_ROWS
            # A step at the end is no step, so a pair with that is a single shift.
            cuts = np.union1d(cuts[is_free & (cuts > 0) & (cuts < n_rows)], [n_rows])
            pairs = np.array(np.nonzero(cuts - cuts[:, None] >= _LEAST_ROWS))
            n_added = (cuts[pairs] < n_rows).sum(axis=0)
            gains = self._gains(cuts, *pairs)

            # Only series count that the shifts could make stable, and never the best one alone.
            least = self.critical_value(len(self.terms.breaks) + n_added) ** 2
            counts = self.stability[:, None] ** 2 + gains > least
            gains *= counts
            evidence = gains.sum(axis=0) - gains.max(axis=0)
            p_values = chdtrc(n_added * np.maximum(counts.sum(axis=0) - 1, 1), evidence)
            if not (p_values < CLEAR_LEVEL / _N_CUTS).any():
                return []
            best = cuts[pairs[:, evidence.argmax()]]
            if spacing == 1:
                return self.dated(best[best < n_rows], "shift")
            spacing = math.ceil(spacing / 5)
            cuts = np.add.outer(best, spacing * np.arange(-5, 6)).ravel()

    def z_scores(self, shift: Break) -> Floats:
        """Return each series' evidence for one more shift, as a column."""
        step = self._steps(np.array([self.row_of(shift)]))[0]
        length = np.sqrt((step @ step - ((step @ self._bases) ** 2).sum(axis=1)).clip(NEGLIGIBLE))
        z_scores = self.errors @ step / length
        # Where the errors are large, their mean says less.
        variance = (self.errors**2).mean(axis=0) @ step**2 / max(step @ step, NEGLIGIBLE)
        return (z_scores * np.sqrt(self._inflation(z_scores**2) / max(variance, 1)))[:, None]

    def _gains(self, cuts: Ints, first: Ints, second: Ints) -> Floats:
        """Return Wald's statistic for each series and pair of steps, from the steps' products."""
        steps = self._steps(cuts)
        along_lags = steps @ self._bases
        products = steps @ steps.T - along_lags @ along_lags.swapaxes(1, 2)
        squares = products.diagonal(axis1=1, axis2=2).clip(NEGLIGIBLE**0.5)
        sums = self.errors @ steps.T

        # The second step explains only by what the first leaves of it.
        overlap = products[:, first, second] / squares[:, first]
        left = (squares[:, second] - overlap**2 * squares[:, first]).clip(NEGLIGIBLE**0.5)
        gains = sums[:, first] ** 2 / squares[:, first]
        gains += (sums[:, second] - overlap * sums[:, first]) ** 2 / left
        return gains * self._inflation(gains)

    def _steps(self, cuts: Ints) -> Floats:
        return self._detrend((np.arange(len(self._rows)) >= cuts[:, None]).astype(float))

    def _inflation(self, gains: Floats) -> Floats:
        """Return how many times smaller the errors' variance is, once that much is explained."""
        return self._df / np.maximum(self._df - gains, 1)


def _with_shifts(plain: _OwnPasts) -> _OwnPasts:
    """Return the fit with all clear shifts."""

    def grown(fit: _OwnPasts) -> _OwnPasts:
        while richer := _with_more_shifts(fit):
            fit = richer
        return fit

    found = grown(plain)
    is_calm = (plain.stability > plain.critical_value(2)).sum() < 2
    if plain.terms.degree or (is_calm and found is plain):
        return found

    # A gentle trend looks like a shift, and a shift may have hidden a trend.
    line = plain.refitted((), degree=1)
    if not line.has_room:
        return found
    n_rows = plain.errors.shape[1]
    if found is not plain and n_rows * (line.log_squares - found.log_squares) > math.log(n_rows):
        return found
    found = grown(line)
    return plain if found is line else found


def _with_more_shifts(fit: _OwnPasts) -> _OwnPasts | None:
    """Return the fit with further shifts, if there clearly are any."""
    n_known = len(fit.terms.breaks)
    shifts = [*fit.terms.breaks, *fit.likely_shifts()]
    # Of two dates only one may be true, and they may make an earlier guess needless.
    while n_known < len(shifts) <= _MAX_EVENTS:
        richer = fit.refitted(shifts)
        if not richer.has_room:
            break
        is_stable = richer.stability < richer.critical_value(len(shifts))
        tests = [
            _test(shift, fit.refitted({*shifts} - {shift}), richer, is_stable) for shift in shifts
        ]
        if all(is_shared and p_value < CLEAR_LEVEL / _N_CUTS for p_value, is_shared in tests):
            return richer
        del shifts[tests.index(max(tests))]
    return None


def _redated(fit: _OwnPasts) -> _OwnPasts:
    """Move each shift to a date nearby, if that fits clearly better.

    Lags that were fitted without a shift take up most of it, so the search can miss its date.
    """
    if not fit.terms.breaks:
        return fit
    best = fit.with_one_lag()
    n_rows = best.errors.shape[1]
    for shift in fit.terms.breaks:
        others = {*best.terms.breaks} - {shift}
        rows = best.row_of(shift) + np.arange(1 - _LEAST_ROWS // 2, _LEAST_ROWS // 2)
        nearby = best.dated(rows[(rows > 0) & (rows < n_rows)], "shift")
        fits = [best.refitted({*others, date}) for date in nearby]
        moved = min(fits, key=lambda each: each.log_squares)
        if n_rows * (best.log_squares - moved.log_squares) > 2 * math.log(n_rows):
            best = moved
    return fit.refitted(best.terms.breaks)


def _with_outliers(fit: _OwnPasts) -> tuple[Break, ...]:
    """Return the fit's shifts and the outlying dates. A jump that lasts is a shift too."""
    n_chosen = len(fit.terms.breaks)
    outliers = fit.dated(_outlying_rows(fit), "outlier")
    if outliers:
        fit = fit.refitted([*fit.terms.breaks, *outliers])
    for outlier in outliers:
        shift = outlier._replace(kind="shift")
        richer = fit.refitted({*fit.terms.breaks, shift} - {outlier})
        if fit.has_room and richer.has_room:
            # The jump gives the date, so less is needed than for a date that was chosen to fit.
            is_stable = richer.stability < richer.critical_value(n_chosen)
            p_value, is_shared = _test(shift, fit, richer, is_stable)
            if is_shared and p_value < CLEAR_LEVEL:
                fit = richer
    return fit.terms.breaks


def _test(
    shift: Break, without: _OwnPasts, richer: _OwnPasts, is_stable: Bools
) -> tuple[float, bool]:
    """Return a shift's p-value, and whether several series show it that are stable beside it."""
    # A level is a mean over many rows. Series that drive each other share more in such means than
    # within a step, and their means vary more than their own lags imply.
    means = uniform_filter1d(richer.errors, _LEAST_ROWS, mode="constant")
    scales = np.sqrt(np.maximum(_LEAST_ROWS * means.var(axis=1, keepdims=True), 1))
    z_scores = without.z_scores(shift) / scales
    if is_stable.sum() < 2:
        return _joint_p_values(z_scores, means).item(), False
    z_scores = z_scores[is_stable]
    return _joint_p_values(z_scores, means[is_stable]).item(), _is_shared(z_scores).item()


def _outlying_rows(fit: _OwnPasts) -> list[int]:
    """Return the rows in which several series are far from what their past predicts."""
    errors = fit.errors
    n_rows = errors.shape[1]
    clipped = errors
    for _ in range(3):  # Outliers would hide behind the variance that they add.
        bounds = _CLIP * clipped.std(axis=1, keepdims=True)
        clipped = errors.clip(-bounds, bounds)
    z_scores = errors / clipped.std(axis=1, keepdims=True)

    # In a turbulent time, large errors are no outliers.
    variances = (z_scores**2).mean(axis=0)
    z_scores /= np.sqrt(np.maximum(median_filter(variances, 2 * _LEAST_ROWS + 1), 1))
    is_outlying = _is_shared(z_scores)
    p_values = _joint_p_values(z_scores[:, is_outlying], clipped)
    is_outlying[is_outlying] = p_values < CLEAR_LEVEL / n_rows

    # What follows an extreme value of any series may be its effect, through a link or its own lags.
    is_extreme = is_outlying | (np.abs(z_scores).max(axis=0) > -ndtri(CLEAR_LEVEL / n_rows))
    was_extreme = maximum_filter1d(is_extreme, fit.n_lags, origin=(fit.n_lags - 1) // 2)
    is_outlying[1:] &= ~was_extreme[:-1]

    rows = np.flatnonzero(is_outlying).tolist()
    most = min(_MAX_EVENTS, n_rows // (ROWS_PER_REGRESSOR * (fit.n_lags + 1)))
    return rows if len(rows) <= most else []


def _is_shared(z_scores: Floats) -> Bools:
    """Say in which columns at least two series stand out."""
    least = -ndtri(DIAGNOSTIC_LEVEL / len(z_scores))
    return (np.abs(z_scores) > least).sum(axis=0) >= 2


def _joint_p_values(z_scores: Floats, errors: Floats) -> Floats:
    """Test each column of z-scores, which are correlated as the errors are."""
    n_series, n_rows = errors.shape
    # With many series the correlations are mostly noise, so they are shrunk.
    shrinkage = n_series / (n_series + n_rows)
    correlations = (1 - shrinkage) * np.corrcoef(errors) + shrinkage * np.eye(n_series)
    return chdtrc(n_series, (z_scores * np.linalg.solve(correlations, z_scores)).sum(axis=0))
