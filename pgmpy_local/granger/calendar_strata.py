"""Trends and seasons of nominal series, for tests on counts.

The terms are chosen as for numbers, on the indicators of the states. Counts cannot be detrended, so
the steps at which the terms give like probabilities form a *stratum*, such as the weekend, and
every test is made within the strata. Each further stratum thins the tables, so they are split only
until what is left of the terms is too weak to show in a test.
"""

from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset, Schema, Variable
from pgmpy_local.granger.terms import Detrender, Terms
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


def with_strata(series: Series, terms: Terms, n_lags: int) -> tuple[Dataset, tuple[int, ...]]:
    """Return the series' `observed_lags`, and the variable of any strata, which comes last."""
    data = series.observed_lags(n_lags).discrete()
    if not terms.is_dated:
        return data, ()

    windows = series.windows_as_of(n_lags)[0]
    # A state depends on the calendar at its own step, and through its lag at the step before.
    values = state_indicators(series).data.values[:, windows[:2]].reshape(-1, windows.shape[1])
    strata = _strata(values - Detrender(terms, series, windows)(values))
    variable = Variable("calendar", list(range(strata.max() + 1)))
    return data.with_variable(variable, strata), (len(data.names),)


def _strata(fitted: Floats) -> Ints:
    """Split the rows again and again along what varies most within a stratum."""
    n_rows = fitted.shape[1]
    strata = np.zeros(n_rows, dtype=np.intp)
    left = fitted - fitted.mean(axis=1, keepdims=True)
    for new in range(1, MAX_STEPS_IN_A_SEASON):
        # Two series that both have this share of their variance left are correlated by as much.
        if (left**2).mean(axis=1).max() * n_rows**0.5 < _HARMLESS_SHIFT:
            break
        squares = np.array([np.bincount(strata, own**2) for own in left])
        variable, stratum = np.unravel_index(squares.argmax(), squares.shape)
        strata[(strata == stratum) & (left[variable] > 0)] = new
        for part in stratum, new:
            left[:, strata == part] -= left[:, strata == part].mean(axis=1, keepdims=True)
    return strata
