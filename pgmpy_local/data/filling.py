"""Writing answers into the gaps of a column, in that column's own terms."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data.cells import MISSING, as_series, as_text, in_dtype, is_gap, spliced
from pgmpy_local.data.histogram import Histogram, number_in
from pgmpy_local.data.imprecise import Cells, split
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.steps import Step
from pgmpy_local.data.summaries import numbers_within
from pgmpy_local.data.variable import Codes, Variable


def takes_numbers(column: pd.Series, variable: Variable, sets: Sets | None) -> bool:
    """Say whether the states are bins, and the column is of numbers rather than of those bins."""
    if not variable.bins:
        return False
    if sets is not None and (sets.codes == MISSING).any():
        return True
    if isinstance(column.dtype, pd.CategoricalDtype | pd.IntervalDtype):
        return False
    if column.dtype != object:
        return True
    if sets is None and not _has_bins(column):
        return True
    # Among numbers, "over 60" is a range, even if it happens to be a bin.
    known = [cell for cell in column if not is_gap(cell, variable.markers)]
    return not np.isnan(variable.scale.numbers(known)).all()


def filled(
    column: pd.Series,
    variable: Variable,
    gaps: Bools,
    codes: Codes,
    numbers: Floats | None,
    shares: ArrayLike,
) -> pd.Series:
    """Return the column with some codes or numbers in its `gaps`, and in its dtype if they fit.

    A column with sets gets the dtype of its single values instead.
    """
    imprecise = split(column, variable.state_sets, variable.markers, variable.states)
    sets = None
    if imprecise and numbers is None and variable.is_numeric:
        _, sets = imprecise.read(variable, "missing", remedy="")
    is_binned = numbers is None and takes_numbers(column, variable, sets)
    if imprecise:
        column = _without_sets(column, imprecise, gaps)
    elif is_binned and column.dtype == object and _has_bins(column[gaps]):
        column = _of_known(column.to_numpy(), gaps, None).set_axis(column.index)
    if not gaps.any():
        return column

    codes = codes[gaps]
    if numbers is not None:
        numbers = numbers[gaps]
    elif is_binned or (sets and not variable.bins):
        if is_binned and not variable.histogram:
            variable = _with_histogram(variable, column[~gaps])
        numbers = numbers_within(variable, codes, shares, sets and sets.take(np.flatnonzero(gaps)))

    is_text = column.dtype == object and pd.api.types.infer_dtype(column[~gaps]) == "string"
    if column.dtype == object and not (variable.states or is_text):
        column = column.mask(gaps).infer_objects()  # A marker may be all that made them objects.

    # A column without values has these dtypes only because pandas had to choose.
    has_own_dtype = not (gaps.all() and column.dtype in (np.dtype(float), np.dtype(object)))
    # A variable that stays as it is has its states in that dtype already.
    is_same = type(column.dtype) is type(variable.dtype) and column.dtype == variable.dtype
    if has_own_dtype and not is_same:
        variable = replace(variable, dtype=column.dtype)
    cells = variable.decode(codes, numbers)
    if is_text:
        cells = cells.map(as_text, na_action="ignore").astype(object)
    return _inserted(column, gaps, cells)


def _has_bins(column: pd.Series) -> bool:
    return any(isinstance(cell, pd.Interval) for cell in column)


def _without_sets(column: pd.Series, imprecise: Cells, gaps: Bools) -> pd.Series:
    """Return the column with each set of one as its member, in the dtype of what is no gap."""
    members = np.fromiter([*imprecise.values, *imprecise.ranges], object)[imprecise.places]
    cells = imprecise.by_row(imprecise.is_single, members, None)
    cells = np.where(pd.isna(cells), column.to_numpy(object), cells)

    dtype = column.dtype if isinstance(column.dtype, pd.StringDtype) else None
    if not imprecise.ranges and imprecise.categories is not None:
        dtype = imprecise.categories
    return _of_known(cells, gaps, dtype).set_axis(column.index)


def _of_known(cells: NDArray[np.object_], gaps: Bools, dtype: Any) -> pd.Series:
    """Return the cells in a dtype that need not hold those in the `gaps`, which mean nothing."""
    # NaN would turn integers into floats, so a known cell holds the place.
    placeholder = None if gaps.all() else cells[[gaps.argmin()]]
    cells = np.where(gaps, np.array(placeholder), cells)
    return in_dtype(pd.Series(cells, dtype=object), dtype)


def _inserted(column: pd.Series, gaps: Bools, cells: pd.Series) -> pd.Series:
    """Return a copy of the column with the cells in its gaps, in a dtype that holds them all."""
    if isinstance(column.dtype, pd.CategoricalDtype) and cells.dtype != column.dtype:
        new = [cell for cell in cells.dropna().unique() if cell not in column.cat.categories]
        column = column.cat.add_categories(new)
        cells = cells.astype(object).astype(column.dtype)
    # A sparse array cannot be assigned to.
    if cells.dtype != column.dtype or isinstance(column.dtype, pd.SparseDtype):
        return spliced(column[~gaps], cells, gaps).set_axis(column.index)
    result = column.array.copy()
    result[gaps] = cells.array
    return as_series(result, column.index)


def _with_histogram(variable: Variable, known: pd.Series) -> Variable:
    """Let numbers lie in their bins as the `known` ones do, or failing that in the middle."""
    numbers = variable.encode(known).numbers
    if numbers is not None and np.isfinite(numbers).any():
        histogram = Histogram.of(numbers)
    else:
        is_whole = known.dtype.kind in "iu"
        middles = [number_in(interval, is_whole=is_whole) for interval in variable.bins.values()]
        histogram = Histogram.of_points(middles)._replace(step=Step(0) if is_whole else Step())
    scale = variable.scale._replace(step=histogram.step)
    return replace(variable, histogram=histogram, scale=scale)
