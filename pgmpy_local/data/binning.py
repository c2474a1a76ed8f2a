"""Cutting continuous columns into ordered intervals.

The outer intervals are open, so every later value has a state.
"""

import math
import numbers
from collections.abc import Hashable, Mapping, Sequence

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, StateNames
from pgmpy_local.data.frames import Selection, missing_cells
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.numeric import as_numbers, infer_type
from pgmpy_local.data.states import MAX_STATES, MISSING, match_states

Bins = int | Mapping[Hashable, int | Sequence[float]]
"""The number of equally filled bins; or, by column, that or its cut points."""


def with_bins(
    declared: StateNames, bins: Bins | None, selection: Selection, markers: frozenset[Hashable]
) -> StateNames:
    """Declare intervals as the states of the columns that `bins` names, or of continuous ones."""
    if bins is None:
        return declared
    frame, whole, weights = selection
    if not isinstance(bins, Mapping):
        check_count(bins)
    elif unknown := [name for name in bins if name not in whole]:
        raise ValueError(f"bins names {quoted(unknown)}, but the data has no such column.")
    elif twice := [name for name in bins if name in declared]:
        raise ValueError(f"Both bins and state_names name {quoted(twice)}. Choose one.")

    states, is_known = dict(declared), ~missing_cells(frame, markers).T
    for (name, column), known in zip(frame.reset_index(drop=True).items(), is_known, strict=True):
        if name in declared or (isinstance(bins, Mapping) and name not in bins):
            continue
        cells = column[known].explode()  # The members of a set count as values.
        if isinstance(bins, Mapping) or _is_measured(cells):
            wanted = bins[name] if isinstance(bins, Mapping) else bins
            amounts = None if weights is None else weights[cells.index]
            states[name] = intervals_of(name, as_numbers(cells), amounts, wanted).tolist()
    return states


def intervals_of(
    name: Hashable, values: Floats, weights: Floats | None, wanted: int | Sequence[float]
) -> pd.IntervalIndex:
    """Return that many equally filled intervals, or those between the `wanted` cut points.

    >>> ages = np.array([18.2, 23.9, 31.4, 38.7, 45.1, 70.3])
    >>> [str(interval) for interval in intervals_of("age", ages, None, 3)]
    ['(-inf, 30.0]', '(30.0, 40.0]', '(40.0, inf]']
    """
    if isinstance(wanted, numbers.Number):
        cuts = _quantile_cuts(values, weights, check_count(wanted))
    else:
        cuts = _checked_cuts(name, wanted)
    return pd.IntervalIndex.from_breaks([-math.inf, *cuts, math.inf])


def bin_medians(
    column: pd.Series, weights: Floats | None, states: list[Hashable], markers: frozenset[Hashable]
) -> list[float]:
    """Return the median of the column's numbers in each interval among `states` that has any."""
    codes, _ = match_states(column.name, column.array, states, markers)
    values = pd.to_numeric(column, errors="coerce").to_numpy(float, na_value=np.nan)
    rows = np.flatnonzero((codes != MISSING) & np.isfinite(values))
    rows = rows[values[rows].argsort()]
    amounts, medians = np.ones(len(column)) if weights is None else weights, []
    for code in np.unique(codes[rows]):
        some = rows[codes[rows] == code]
        below = amounts[some].cumsum()
        medians.append(values[some[below.searchsorted(below[-1] / 2)]].item())
    return medians


def check_count(count: object) -> int:
    """Return a valid number of bins."""
    if not isinstance(count, numbers.Integral) or not 2 <= int(count) <= MAX_STATES:
        raise ValueError(
            f"bins must be a whole number from 2 to {MAX_STATES:,}, or map columns to such a "
            f"number or to their cut points, not {count!r}."
        )
    return int(count)


def _is_measured(cells: pd.Series) -> bool:
    kind = infer_type(cells)
    return kind == "continuous" or (kind is None and bool(cells.iloc[0] % 1))


def _checked_cuts(name: Hashable, wanted: object) -> list[float]:
    cuts = np.asarray(wanted)
    if cuts.ndim != 1 or cuts.dtype.kind not in "iuf" or not (cuts[1:] > cuts[:-1]).all():
        raise ValueError(f"bins[{name!r}] must be a number of bins, or cut points that increase.")
    cuts = cuts[np.isfinite(cuts)]
    check_count(len(cuts) + 1)
    return cuts.tolist()


def _quantile_cuts(values: Floats, weights: Floats | None, n_bins: int) -> list[float]:
    """Cut into bins that are filled evenly. Equal values stay together, so there may be fewer."""
    totals = pd.Series(1.0 if weights is None else weights, index=values).groupby(level=0).sum()
    shares = totals.cumsum().to_numpy()[:-1] / totals.sum()
    if not len(shares):
        return []
    halfway = (shares[:-1] + shares[1:]) / 2
    below = np.unique(halfway.searchsorted(np.arange(1, n_bins) / n_bins - 1e-12))
    return [_roundest(*totals.index[i : i + 2].tolist()) for i in below]


def _roundest(low: float, high: float) -> float:
    """Return a number with few digits that is at least `low`, and less than `high`."""
    candidates = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 16))
    return next((cut for cut in candidates if low <= cut < high), low)
