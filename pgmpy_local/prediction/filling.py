"""Writing states into the gaps of a column, in that column's own terms."""

import math
from collections.abc import Hashable
from contextlib import suppress
from numbers import Real

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools
from pgmpy_local.prediction.propagation import Codes


def fill(column: pd.Series, gaps: Bools, codes: Codes, states: list[Hashable]) -> pd.Series:
    """Return the column with the states of `codes` in its `gaps`, and in its dtype if they fit."""
    used, which = np.unique(codes[gaps], return_inverse=True)
    values, known = pd.Series(states, dtype=object).to_numpy()[used], column[~gaps]
    if any(isinstance(value, pd.Interval) for value in values) and _is_raw(known):
        numbers, is_whole = pd.to_numeric(known, errors="coerce"), column.dtype.kind in "iu"
        for i, (code, state) in enumerate(zip(used, values, strict=True)):
            if isinstance(state, pd.Interval) and isinstance(state.left, Real):
                values[i] = _typical(numbers[codes[~gaps] == code], state, is_whole)

    filled = column.copy()
    if isinstance(column.dtype, pd.CategoricalDtype) and (
        new := [value for value in values if value not in column.cat.categories]
    ):
        filled = filled.cat.add_categories(new)
    cells = pd.Series(values, dtype=object)
    with suppress(TypeError, ValueError):
        typed = cells.astype(filled.dtype)
        # A column without values is of floats only because pandas had to choose.
        if typed.tolist() == cells.tolist() and (len(known) or column.dtype.kind != "f"):
            filled.iloc[gaps] = typed.array.take(which)
            return filled
    mixed = column.to_numpy(dtype=object, copy=True)
    mixed[gaps] = values[which]
    return pd.Series(mixed, column.index, dtype=object).infer_objects()


def _is_raw(known: pd.Series) -> bool:
    """Say whether a column is of numbers, rather than of their intervals."""
    if isinstance(known.dtype, pd.CategoricalDtype | pd.IntervalDtype):
        return False
    return known.dtype != object or not any(isinstance(cell, pd.Interval) for cell in known)


def _typical(known: pd.Series, interval: pd.Interval, is_whole: bool) -> float:
    """Return the median of an interval's known values; else its middle, or its finite end."""
    if len(known):
        return known.sort_values().iloc[(len(known) - 1) // 2]
    ends = [end for end in (interval.left, interval.right) if math.isfinite(end)] or [0]
    middle = sum(ends) / len(ends)
    near = [math.floor(middle), math.floor(middle) + 1] * is_whole
    near += [middle, *np.nextafter(middle, [math.inf, -math.inf])]
    return next(number for number in near if number in interval)
