"""Writing answers into the gaps of a column, in that column's own terms."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data.cells import as_series, as_text, spliced
from pgmpy_local.data.histogram import Histogram, number_in
from pgmpy_local.data.steps import Step
from pgmpy_local.data.variable import Codes, Variable


def takes_numbers(column: pd.Series, variable: Variable) -> bool:
    """Say whether the states are bins, and the column is of numbers rather than of those bins."""
    if not variable.bins or isinstance(column.dtype, pd.CategoricalDtype | pd.IntervalDtype):
        return False
    return not (column.dtype == object and any(isinstance(cell, pd.Interval) for cell in column))


def filled(
    column: pd.Series,
    variable: Variable,
    gaps: Bools,
    codes: Codes,
    numbers: Floats | None,
    shares: ArrayLike,
) -> pd.Series:
    """Return the column with some codes or numbers in its `gaps`, and in its dtype if they fit."""
    codes = codes[gaps]
    if numbers is not None:
        numbers = numbers[gaps]
    elif takes_numbers(column, variable):
        if not variable.histogram:
            variable = _with_histogram(variable, column[~gaps])
        numbers = variable.quantiles(codes, shares)

    is_text = column.dtype == object and pd.api.types.infer_dtype(column[~gaps]) == "string"
    if column.dtype == object and not (variable.states or is_text):
        column = column.mask(gaps).infer_objects()  # A marker may be all that made them objects.

    # A column without values has these dtypes only because pandas had to choose.
    has_own_dtype = not (gaps.all() and column.dtype in (np.dtype(float), np.dtype(object)))
    if has_own_dtype and column.dtype is not variable.dtype:
        variable = replace(variable, dtype=column.dtype)
    cells = variable.decode(codes, numbers)
    if is_text:
        cells = cells.map(as_text, na_action="ignore").astype(object)
    return _inserted(column, gaps, cells)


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
