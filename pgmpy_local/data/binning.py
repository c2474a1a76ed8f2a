"""Cutting columns of numbers into ordered intervals.

The outer intervals are open, so every later value has a state.
"""

import math
from collections.abc import Collection, Container, Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Number
from typing import Any, Literal

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgmpy_local._typing import Floats
from pgmpy_local.data.dataset import Dataset
from pgmpy_local.data.frames import check_columns
from pgmpy_local.data.histogram import Histogram, tally
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.learned_cuts import learn_cuts
from pgmpy_local.data.numeric import counts_rows, is_measurement
from pgmpy_local.data.schema import Schema, as_floats
from pgmpy_local.data.states import MAX_STATES, MISSING

Cuts = Literal["auto"] | int | Sequence[float]
"""Learned cut points, the number of equally filled bins, or given cut points."""

Bins = Literal["auto"] | int | Mapping[Hashable, Cuts | None]
"""The option: the cuts of every continuous column, or of those whose cuts are not learned."""


def check_bins(
    bins: Bins | None, columns: Container[Hashable], declared: Collection[Hashable]
) -> None:
    """Refuse bins that do not suit the columns, some of whose states are `declared`."""
    if isinstance(bins, Mapping):
        check_columns("bins", bins, columns)
        if twice := [name for name in bins if name in declared and bins[name] is not None]:
            raise ValueError(f"Both bins and state_names name {quoted(twice)}. Choose one.")
    elif not (bins is None or is_auto(bins)):
        _check_count(bins)


def wanted_cuts(
    bins: Bins | None, column: pd.Series, markers: frozenset[Hashable], most_values: float
) -> Cuts | None:
    """Return the cuts of a column, or None if it is not to be binned.

    No cuts are learned for row numbers past `most_values`, so those are refused as identifiers.
    """
    if isinstance(bins, Mapping):
        if column.name in bins:
            return bins[column.name]
        bins = "auto"
    if bins is None or not is_measurement(column, markers):
        return None
    return None if is_auto(bins) and counts_rows(column, markers, most_values) else bins


def binned(data: Dataset, bins: Bins | None) -> Dataset:
    """Return mixed rows with every continuous variable cut into intervals, given `bins`."""
    if bins is None:
        return data
    continuous = data.schema.of_type("continuous")
    check_bins(bins, data.schema.position, ())
    named = bins if isinstance(bins, Mapping) else dict.fromkeys(continuous, bins)
    if others := [name for name in named if (name in continuous) == (named[name] is None)]:
        raise ValueError(
            f"bins names {quoted(others)}, but must cut the continuous columns and no others. See "
            "variable_types."
        )
    numbers = {name: data.values[data.schema.position[name]] for name in continuous}
    wanted: dict[Hashable, Any] = {name: named.get(name, "auto") for name in continuous}
    codes = np.full(data.values.shape, MISSING, dtype=np.int16)
    for variable in data.schema.positions(data.schema.of_type("nominal")):
        codes[variable] = np.nan_to_num(data.values[variable], nan=MISSING)
    schema = bin_columns(data.schema, codes, numbers, wanted, data.weights)
    return replace(data, schema=schema, values=as_floats(codes))


def bin_columns(
    schema: Schema,
    codes: NDArray[np.int16],
    numbers: Mapping[Hashable, Floats],
    wanted: Mapping[Hashable, Cuts],
    weights: Floats | None,
    target: Hashable | None = None,
) -> Schema:
    """Write the `codes` of the variables that have `numbers`, and return the schema with bins."""
    variables = schema.variables.copy()
    others = {
        name: own for name, own in zip(schema.names, codes, strict=True) if name not in wanted
    }
    for name, points in cut_points(wanted, numbers, others, weights, target).items():
        place = schema.position[name]
        codes[place] = _codes(numbers[name], points)
        variables[place] = variables[place]._replace(
            states=intervals(points),
            is_ordered=True,
            histogram=Histogram.of(numbers[name], weights),
        )
    return replace(schema, variables=variables)


def cut_points(
    wanted: Mapping[Hashable, Cuts],
    numbers: Mapping[Hashable, Floats],
    others: Mapping[Hashable, NDArray[np.integer]],
    weights: Floats | None,
    target: Hashable | None = None,
) -> dict[Hashable, list[float]]:
    """Return the cut points of the columns of `numbers`, given the codes of the `others`.

    Learned cuts always heed the `target`, which is one of those.
    """
    if empty := [name for name in wanted if np.isnan(numbers[name]).all()]:
        raise ValueError(f"There are no values in column {quoted(empty)}. Drop it.")
    learned = [name for name, cuts in wanted.items() if is_auto(cuts)]
    points = {
        name: given_cuts(name, numbers[name], weights, cuts)
        for name, cuts in wanted.items()
        if not is_auto(cuts)
    }
    if learned:
        partners = [*others.values(), *(_codes(numbers[name], points[name]) for name in points)]
        place = None if target is None else list(others).index(target)
        found = learn_cuts([numbers[name] for name in learned], partners, weights, place)
        points |= zip(learned, found, strict=True)
    return points


def given_cuts(name: Hashable, values: Floats, weights: Floats | None, cuts: Cuts) -> list[float]:
    """Return the cut points that are not learned: as they are listed, or at quantiles.

    >>> ages = np.array([18.2, 23.9, 31.4, 38.7, 45.1, 70.3])
    >>> print(*intervals(given_cuts("age", ages, None, 3)))
    (-inf, 30.0] (30.0, 40.0] (40.0, inf]
    """
    if isinstance(cuts, Number):
        return _quantile_cuts(*tally(values, weights), _check_count(cuts))
    points = np.asarray(cuts)
    if points.ndim != 1 or points.dtype.kind not in "iuf" or not (points[1:] > points[:-1]).all():
        raise ValueError(
            f"bins[{name!r}] must be 'auto', None, a number of bins, or cut points that increase."
        )
    points = points[np.isfinite(points)]
    _check_count(len(points) + 1)
    return points.tolist()


def intervals(points: Sequence[float]) -> list[Hashable]:
    """Return the bins that some cut points make."""
    return pd.IntervalIndex.from_breaks([-math.inf, *points, math.inf]).tolist()


def is_auto(cuts: object) -> bool:
    """Say whether cuts are to be learned. Others may be an array, which ``==`` would not answer."""
    return isinstance(cuts, str) and cuts == "auto"


def _codes(numbers: Floats, points: list[float]) -> NDArray[np.integer]:
    return np.where(np.isnan(numbers), MISSING, np.searchsorted(points, numbers))


def _check_count(count: object) -> int:
    if not isinstance(count, Integral) or not 2 <= int(count) <= MAX_STATES:
        raise ValueError(
            f"bins must be a whole number from 2 to {MAX_STATES:,}, 'auto' or None, or map columns "
            f"to one of those or to their cut points, not {count!r}."
        )
    return int(count)


def _quantile_cuts(values: Floats, totals: Floats, n_bins: int) -> list[float]:
    """Cut into bins that are filled evenly. Equal values stay together, so there may be fewer."""
    shares = totals.cumsum()[:-1] / totals.sum()
    if not len(shares):
        return []
    halfway = (shares[:-1] + shares[1:]) / 2
    below = np.unique(halfway.searchsorted(np.arange(1, n_bins) / n_bins - 1e-12))
    return [_roundest(*values[i : i + 2].tolist()) for i in below]


def _roundest(low: float, high: float) -> float:
    """Return a number with few digits that is at least `low`, and less than `high`."""
    candidates = (float(f"{low / 2 + high / 2:.{digits}g}") for digits in range(1, 16))
    return next((cut for cut in candidates if low <= cut < high), low)
