"""Cutting continuous columns into ordered intervals.

The outer intervals are open, so every later value has a state.
"""

import math
import numbers
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.mixed import MixedDataset
from pgmpy_local.data.states import MAX_STATES

Bins = int | Mapping[Hashable, int | Sequence[float]]
"""The number of equally filled bins; or, for each continuous column, that or its cut points."""


def find_intervals(data: MixedDataset, bins: Bins) -> dict[Hashable, pd.IntervalIndex]:
    """Return the intervals of each continuous variable.

    >>> ages = MixedDataset(["age"], [None], np.array([[18.2, 23.9, 31.4, 38.7, 45.1, 70.3]]))
    >>> [str(interval) for interval in find_intervals(ages, 3)["age"]]
    ['(-inf, 30.0]', '(30.0, 40.0]', '(40.0, inf]']
    """
    continuous = data.of_type("continuous")
    if not isinstance(bins, Mapping):
        _check_count(bins)
        bins = dict.fromkeys(continuous, bins)
    if others := [name for name in bins if name not in continuous]:
        raise ValueError(
            f"bins names {quoted(others)}, but the data has no such continuous column. See "
            "variable_types."
        )
    if absent := [name for name in continuous if name not in bins]:
        raise ValueError(f"bins leaves out the continuous column {quoted(absent)}.")
    intervals = {}
    for name, values in zip(data.names, data.values, strict=True):
        if name in bins:
            wanted = bins[name]
            if isinstance(wanted, numbers.Number):
                cuts = _quantile_cuts(values, data.weights, _check_count(wanted))
            else:
                cuts = _checked_cuts(name, wanted)
            intervals[name] = pd.IntervalIndex.from_breaks([-math.inf, *cuts, math.inf])
    return intervals


def binned(data: MixedDataset, intervals: Mapping[Hashable, pd.IntervalIndex]) -> MixedDataset:
    """Return the data with those variables made nominal."""
    values, states = data.values.copy(), data.states.copy()
    for variable, name in enumerate(data.names):
        if name in intervals:
            breaks = [-math.inf, *intervals[name].right]
            values[variable] = pd.cut(values[variable], breaks, labels=False)
            states[variable] = intervals[name].tolist()
    return replace(data, values=values, states=states)


def _check_count(count: object) -> int:
    if not isinstance(count, numbers.Integral) or not 2 <= int(count) <= MAX_STATES:
        raise ValueError(
            f"bins must be a whole number from 2 to {MAX_STATES:,}, or map each continuous column "
            f"to such a number or to its cut points, not {count!r}."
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
