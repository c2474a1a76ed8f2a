"""Writing answers into the gaps of a column, in that column's own terms."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data.cells import as_text
from pgmpy_local.data.histogram import Histogram, number_in
from pgmpy_local.data.steps import Step
from pgmpy_local.data.variable import Codes, Variable, spliced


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
    known, codes = column[~gaps], codes[gaps]
    if numbers is not None:
        numbers = numbers[gaps]
    elif takes_numbers(known, variable):
        variable = variable if variable.histogram else _with_histogram(variable, known)
        numbers = variable.quantiles(codes, shares)

    is_text = known.dtype == object and pd.api.types.infer_dtype(known) == "string"
    if not (variable.states or is_text):  # Numbers may be objects only for a marker among them.
        known = known.infer_objects()
    # A column without values has these dtypes only because pandas had to choose.
    if len(known) or known.dtype not in (np.dtype(float), np.dtype(object)):
        variable = replace(variable, dtype=known.dtype)
    cells = variable.decode(codes, numbers)
    if is_text:
        cells = cells.map(as_text, na_action="ignore").astype(object)
    if isinstance(known.dtype, pd.CategoricalDtype):
        new = [cell for cell in cells.dropna().unique() if cell not in known.cat.categories]
        known = known.cat.add_categories(new) if new else known
        cells = cells.astype(object).astype(known.dtype)
    return spliced(known, cells, gaps).set_axis(column.index)


def _with_histogram(variable: Variable, known: pd.Series) -> Variable:
    """Let numbers lie in their bins as the `known` ones do, or failing that in the middle."""
    numbers = variable.encode(known).numbers
    if numbers is not None and np.isfinite(numbers).any():
        histogram = Histogram.of(numbers)
    else:
        is_whole = known.dtype.kind in "iu"
        middles = [number_in(interval, is_whole=is_whole) for interval in variable.bins.values()]
        histogram = Histogram.of_points(middles)._replace(step=Step(0) if is_whole else Step())
    return replace(
        variable, histogram=histogram, scale=variable.scale._replace(step=histogram.step)
    )
