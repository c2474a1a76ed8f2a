"""Trends and seasons of nominal series.

The terms are chosen as for numbers, on the indicators of the states. Counts cannot be detrended, so
the steps at which the terms give like probabilities form a *stratum*, such as the weekend, and
tests and transitions are counted within the strata. Each further stratum thins the tables, so they
are split only until what is left of the terms is too weak to show in a test.
"""

from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Dataset, Schema, Variable
from pgmpy_local.granger.terms import Detrender, Steps, Terms
from pgmpy_local.series.clock import MAX_STEPS_IN_A_SEASON
from pgmpy_local.series.lagging import Series

# Only so many of a series' commonest states are looked at. Rare ones show little of a calendar.
_MAX_STATES = 8

# What is left of the terms may shift a test between two series by this many standard errors.
_HARMLESS_SHIFT = 0.25


def state_indicators(series: Series) -> Series:
    """Return the standardised indicators of nominal series' states, but for one state of each."""
    indicators = []
    owners = []
    for owner, codes in enumerate(series.data.codes):
        states, counts = np.unique(codes, return_counts=True)
        for state in states[np.argsort(-counts, kind="stable")][:-1][:_MAX_STATES]:
            indicators.append(1.0 * (codes == state))
            owners.append(owner)
    schema = Schema([Variable(place) for place in range(len(owners))])
    data = Dataset.of_values(schema, np.array(indicators))
    return replace(series, data=data, is_seen=series.is_seen[owners]).standardised()


class Calendar:
    """Gives each step, past or future, its stratum. Without dated terms there is only one."""

    def __init__(self, series: Series, terms: Terms) -> None:
        # Split k moves the steps of a stratum in which a baseline passes a bound to stratum k + 1.
        self._splits: list[tuple[int, int, float]] = []
        if not terms.is_dated:
            return
        # A state depends on the calendar at its own step, and through its lag at the step before.
        windows = series.windows(1)
        values = state_indicators(series).at(windows).reshape(-1, windows.shape[1])
        self._baseline = Detrender(terms, series, windows).baseline(values)
        self._splits = _splits(self._baseline.at(Steps.of(series, windows)))

    @property
    def n_strata(self) -> int:
        """How many strata there are."""
        return len(self._splits) + 1

    def strata(self, steps: Steps) -> Ints:
        """Return the stratum of each step."""
        strata = np.zeros(len(steps.ticks), dtype=np.intp)
        if self._splits:
            fitted = self._baseline.at(steps)
            for new, (stratum, variable, bound) in enumerate(self._splits, start=1):
                strata[(strata == stratum) & (fitted[variable] > bound)] = new
        return strata

    def added_to(self, data: Dataset, steps: Steps) -> tuple[Dataset, Parents]:
        """Return the rows of some steps with a last variable for any strata, and that variable."""
        if not self._splits:
            return data, ()
        # No node or lag has such a name.
        variable = Variable(("calendar",), list(range(self.n_strata)))
        return data.with_variable(variable, self.strata(steps)), (len(data.names),)


def with_strata(series: Series, terms: Terms, n_lags: int) -> tuple[Dataset, Parents]:
    """Return the series' `observed_lags`, and the variable of any strata, which comes last."""
    steps = Steps.of(series, series.windows_as_of(n_lags)[0])
    return Calendar(series, terms).added_to(series.observed_lags(n_lags).discrete(), steps)


def _splits(fitted: Floats) -> list[tuple[int, int, float]]:
    """Split the rows again and again, at the mean of what varies most within a stratum."""
    n_rows = fitted.shape[1]
    members = [fitted]  # Each stratum's rows, and how much they vary.
    squares = [fitted.var(axis=1) * n_rows]
    splits = []
    for _ in range(1, MAX_STEPS_IN_A_SEASON):
        # Two series that both have this share of their variance left are correlated by as much.
        if np.sum(squares, axis=0).max() / n_rows**0.5 < _HARMLESS_SHIFT:
            break
        variable, stratum = divmod(int(np.transpose(squares).argmax()), len(squares))
        rows = members[stratum]
        bound = float(rows[variable].mean())
        splits.append((stratum, variable, bound))

        is_above = rows[variable] > bound
        members[stratum] = rows.compress(~is_above, axis=1)
        members.append(rows.compress(is_above, axis=1))
        squares[stratum] = members[stratum].var(axis=1) * members[stratum].shape[1]
        squares.append(members[-1].var(axis=1) * members[-1].shape[1])
    return splits
