"""Writing states and numbers into a column, in that column's own terms."""

from collections.abc import Hashable, Iterator
from contextlib import suppress

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.types import infer_dtype

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Variable
from pgmpy_local.data.histogram import Histogram, number_in
from pgmpy_local.data.numeric import raw_numbers
from pgmpy_local.data.states import is_bin

Codes = NDArray[np.integer]


def takes_numbers(column: pd.Series, states: list[Hashable]) -> bool:
    """Say whether the states are bins, and the column is of numbers rather than of those bins."""
    if isinstance(column.dtype, pd.CategoricalDtype | pd.IntervalDtype):
        return False
    holds_bins = column.dtype == object and any(map(is_bin, column))
    return any(map(is_bin, states)) and not holds_bins


def rows_by_bin(codes: Codes, states: list[Hashable]) -> Iterator[tuple[pd.Interval, Ints]]:
    """Yield each bin that some of the codes stand for, and their positions."""
    for code, rows in pd.Series(codes).groupby(codes).indices.items():
        if code >= 0 and is_bin(state := states[code]):
            yield state, rows


def median_bins(posteriors: Floats, states: list[Hashable]) -> tuple[Ints, Floats]:
    """Return the bin that holds each row's median, and the share of that bin which is below it."""
    rising = np.array([states.index(state) for state in sorted(filter(is_bin, states))])
    chances, rows = posteriors[:, rising], np.arange(len(posteriors))
    excess = chances.cumsum(axis=1) - chances.sum(axis=1, keepdims=True) / 2
    places = (excess >= 0).argmax(axis=1)
    return rising[places], 1 - excess[rows, places] / chances[rows, places]


def as_cells(
    codes: Codes, states: list[Hashable], histogram: Histogram | None, shares: ArrayLike
) -> NDArray[np.object_]:
    """Return the states of some codes, or given a histogram, that quantile of each bin."""
    cells, shares = np.fromiter(states, dtype=object)[codes], np.broadcast_to(shares, codes.shape)
    if histogram is None:
        return cells
    for interval, rows in rows_by_bin(codes, states):
        part = histogram.within(interval)
        numbers = part.quantiles(shares[rows]).tolist()
        cells[rows] = list(map(int, numbers)) if part.decimals == 0 else numbers
    return cells


def fill(
    column: pd.Series,
    gaps: Bools,
    codes: Codes,
    variable: Variable,
    shares: ArrayLike = 0.5,
) -> pd.Series:
    """Return the column with the states of `codes` in its `gaps`, and in its dtype if they fit.

    Among numbers, a bin is written as a quantile of its part of the variable's histogram, or else
    of the column's.
    """
    states, histogram = variable.states, variable.histogram
    known, filled = column[~gaps], column.copy()
    if not takes_numbers(known, states):
        histogram = None
    elif histogram is None:
        numbers = raw_numbers(known, codes[~gaps], states)
        middles = [number_in(s, is_whole=column.dtype.kind in "iu") for s in states if is_bin(s)]
        histogram = Histogram.of_points(middles) if numbers is None else Histogram.of(numbers)
    cells = pd.Series(as_cells(codes[gaps], states, histogram, shares), dtype=object)
    if histogram and infer_dtype(known) == "string":
        cells = cells.map(str).astype(object)

    if isinstance(column.dtype, pd.CategoricalDtype) and (
        new := [value for value in cells.unique() if value not in column.cat.categories]
    ):
        filled = filled.cat.add_categories(new)
    with suppress(TypeError, ValueError):
        typed = cells.astype(filled.dtype)
        is_rounded = histogram and filled.dtype.kind == "f"
        # A column without values is of floats only because pandas had to choose.
        if is_rounded or (
            typed.tolist() == cells.tolist() and (len(known) or column.dtype.kind != "f")
        ):
            filled.iloc[gaps] = typed.array
            return filled
    mixed = column.to_numpy(dtype=object, copy=True)
    mixed[gaps] = cells
    return pd.Series(mixed, column.index, dtype=object).infer_objects()
