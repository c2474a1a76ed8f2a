"""Cutting continuous columns into ordered intervals.

The outer intervals are open, so every later value has a state.
"""

import math
import numbers
from collections.abc import Collection, Hashable, Mapping, Sequence

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.frames import check_columns, is_missing
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.numeric import infer_type
from pgmpy_local.data.states import MAX_STATES, MISSING

Cuts = int | Sequence[float]
"""The number of equally filled bins, or their cut points."""

Bins = int | Mapping[Hashable, Cuts]
"""The option: a number of bins for every continuous column, or the cuts of some columns."""


def check_bins(bins: Bins | None, frame: pd.DataFrame, declared: Collection[Hashable]) -> None:
    """Refuse bins that do not suit a frame, some of whose states are `declared`."""
    if not isinstance(bins, Mapping):
        _check_count(2 if bins is None else bins)
        return
    check_columns("bins", bins, frame)
    if twice := [name for name in bins if name in declared]:
        raise ValueError(f"Both bins and state_names name {quoted(twice)}. Choose one.")


def wanted_cuts(bins: Bins | None, column: pd.Series, markers: frozenset[Hashable]) -> Cuts | None:
    """Return the cuts of a column, or None if it is not to be binned."""
    if bins is None or isinstance(bins, Mapping):
        return (bins or {}).get(column.name)
    kind = infer_type(cells := column[~is_missing(column, markers)])
    return bins if kind == "continuous" or (kind is None and cells.iloc[0] % 1) else None


def cuts_of_continuous(bins: Bins, continuous: list[Hashable]) -> Mapping[Hashable, Cuts]:
    """Return the cuts of these columns, where all of them and no others are to be binned."""
    if not isinstance(bins, Mapping):
        return dict.fromkeys(continuous, _check_count(bins))
    if others := [name for name in bins if name not in continuous]:
        raise ValueError(
            f"bins names {quoted(others)}, but the data has no such continuous column. See "
            "variable_types."
        )
    if absent := [name for name in continuous if name not in bins]:
        raise ValueError(f"bins leaves out the continuous column {quoted(absent)}.")
    return bins


def cut(
    name: Hashable, values: Floats, weights: Floats | None, cuts: Cuts
) -> tuple[list[Hashable], Ints, list[float]]:
    """Return the intervals, each value's position among them or `MISSING`, and their medians.

    >>> ages = np.array([18.2, 23.9, 31.4, 38.7, 45.1, 70.3])
    >>> print(*cut("age", ages, None, 3)[0])
    (-inf, 30.0] (30.0, 40.0] (40.0, inf]
    """
    if np.isnan(values).all():
        raise ValueError(f"There are no values in column {name!r}. Drop it.")
    if isinstance(cuts, numbers.Number):
        points = _quantile_cuts(values, weights, _check_count(cuts))
    else:
        points = _checked_cuts(name, cuts)
    codes = np.where(np.isnan(values), MISSING, np.searchsorted(points, values))
    intervals = pd.IntervalIndex.from_breaks([-math.inf, *points, math.inf]).tolist()
    return intervals, codes, bin_medians(values, codes, weights)


def bin_medians(
    cells: ArrayLike, codes: NDArray[np.integer], weights: Floats | None
) -> list[float]:
    """Return the median of the finite numbers with each code that has any."""
    values = pd.to_numeric(pd.Series(cells), errors="coerce").to_numpy(float, na_value=np.nan)
    rows = np.flatnonzero((codes != MISSING) & np.isfinite(values))
    rows = rows[values[rows].argsort()]
    amounts, medians = np.ones(len(values)) if weights is None else weights, []
    for code in np.unique(codes[rows]):
        some = rows[codes[rows] == code]
        below = amounts[some].cumsum()
        medians.append(values[some[below.searchsorted(below[-1] / 2)]].item())
    return medians


def _check_count(count: object) -> int:
    if not isinstance(count, numbers.Integral) or not 2 <= int(count) <= MAX_STATES:
        raise ValueError(
            f"bins must be a whole number from 2 to {MAX_STATES:,}, or map columns to such a "
            f"number or to their cut points, not {count!r}."
        )
    return int(count)


def _checked_cuts(name: Hashable, wanted: object) -> list[float]:
    cuts = np.asarray(wanted)
    if cuts.ndim != 1 or cuts.dtype.kind not in "iuf" or not (cuts[1:] > cuts[:-1]).all():
        raise ValueError(f"bins[{name!r}] must be a number of bins, or cut points that increase.")
    cuts = cuts[np.isfinite(cuts)]
    _check_count(len(cuts) + 1)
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
