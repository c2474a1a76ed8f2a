"""Writing states into the gaps of a column, in that column's own terms."""

import math
from collections.abc import Hashable
from contextlib import suppress
from numbers import Real

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools
from pgmpy_local.data.binning import bin_medians
from pgmpy_local.inference.propagation import Codes


def fill(
    column: pd.Series, gaps: Bools, codes: Codes, states: list[Hashable], medians: list[float]
) -> pd.Series:
    """Return the column with the states of `codes` in its `gaps`, and in its dtype if they fit.

    Among numbers, an interval is written as the one of `medians` that it holds, if there is any.
    """
    used, which = np.unique(codes[gaps], return_inverse=True)
    values, known = pd.Series(states, dtype=object).to_numpy()[used], column[~gaps]
    if any(isinstance(value, pd.Interval) for value in values) and _is_raw(known):
        numbers = [*medians, *bin_medians(known, codes[~gaps], None)]
        for i, state in enumerate(values):
            if isinstance(state, pd.Interval) and isinstance(state.left, Real):
                values[i] = _number_in(state, numbers, is_whole=column.dtype.kind in "iu")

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


def _number_in(interval: pd.Interval, wishes: list[float], *, is_whole: bool) -> float:
    """Return the first of the `wishes` in an interval; else its middle, or its finite end."""
    ends = [end for end in (interval.left, interval.right) if math.isfinite(end)] or [0]
    middle = sum(ends) / len(ends)
    near = [math.floor(middle), math.floor(middle) + 1] * is_whole
    near += [middle, *np.nextafter(middle, [math.inf, -math.inf])]
    return next(number for number in [*wishes, *near] if number in interval)
