"""What a cell says, whatever the dtype that it is stored in.

A file does not record types, so one table comes back as integers, as floats or as text, depending
on who read it. Cells are therefore compared by their *spelling*, in which 31, 31.0 and " 31" agree.
"""

import datetime as dt
import re
from collections.abc import Collection, Hashable, Iterable, Mapping
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data.steps import widened

MISSING = -1
"""The code that stands for a gap, in pandas and in the kernels of inference."""

Markers = frozenset[Hashable]
"""The spellings of the values that mark a missing cell, besides NaN and None."""

NUMBER = re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*", re.ASCII)
_INTEGER = re.compile(r"[-+]?\d{1,99}", re.ASCII)
_ZERO_PADDED = re.compile(r"\s*0\d", re.ASCII)


def spelling(cell: Any) -> Any:
    """Return the number that a cell holds or spells, or else its text.

    >>> [spelling(cell) for cell in (" 31", np.float32(0.3), "007", True, dt.datetime(2024, 3, 1))]
    [31, 0.3, '007', 'True', '2024-03-01']
    """
    if isinstance(cell, str):
        text = cell.strip()
        if not NUMBER.fullmatch(text) or is_zero_padded(text):
            return text
        return int(text) if _INTEGER.fullmatch(text) else float(text)
    cell = python_value(cell)
    if isinstance(cell, Decimal):
        is_whole = cell == cell.to_integral_value() and cell.is_finite()
        return int(cell) if is_whole else float(cell)
    if isinstance(cell, Real) and not isinstance(cell, bool):
        return cell
    return as_text(cell)


def as_text(cell: object) -> str:
    """Write a cell as `str` does, but a time that is a whole day without its clock.

    >>> as_text(pd.Timestamp("2024-03-01")), as_text(pd.Timedelta(days=2))
    ('2024-03-01', '2 days')
    """
    if isinstance(cell, dt.datetime) and cell.time() == dt.time():
        return str(cell.date())
    if isinstance(cell, dt.timedelta):
        return str(pd.Timedelta(cell)).removesuffix(" 00:00:00")
    return str(cell)


def is_zero_padded(cell: object) -> bool:
    """Say whether a cell is a code such as "01234", which only looks like a number."""
    return isinstance(cell, str) and bool(_ZERO_PADDED.match(cell))


def python_value(cell: Any) -> Any:
    """Unwrap the NumPy scalars that object columns and arrays of names can hold."""
    if not isinstance(cell, np.generic):
        return cell
    if isinstance(cell, np.datetime64 | np.timedelta64):
        return pd.array(np.array([cell]))[0]  # From a list, pandas 2 takes only years near ours.
    if is_narrow(cell.dtype):
        return widened(np.array([cell])).item()
    return cell.item()


def is_narrow(dtype: Any) -> bool:
    """Say whether a dtype holds floats of fewer than 64 bits."""
    return dtype.kind == "f" and getattr(dtype, "itemsize", 8) < 8


def precision_of(cells: Iterable[object]) -> float:
    """Return the relative rounding of the narrowest floats among some cells or columns, if any."""
    precision = 0.0
    for cell in cells:
        if isinstance(cell, (np.floating, pd.Series)) and is_narrow(cell.dtype):
            precision = max(precision, float(np.finfo(f"f{cell.dtype.itemsize}").eps))
    return precision


def floats(column: pd.Series) -> Floats:
    """Return a copy of a column that has a dtype of numbers, with NaN for a gap."""
    dtype = column.dtype
    if is_narrow(dtype):
        return widened(column.to_numpy(f"f{dtype.itemsize}", na_value=np.nan))
    if isinstance(dtype, np.dtype):  # Its gaps are NaN already, so pandas need not look for them.
        return column.to_numpy(float, copy=True)
    return column.to_numpy(float, copy=True, na_value=np.nan)


def factorize(column: pd.Series) -> tuple[NDArray[np.integer], list[Hashable]]:
    """Return each cell's position among the column's values, or `MISSING`, and those values."""
    cells = column.array
    if isinstance(cells, pd.Categorical):
        categories = cells.categories
        if is_narrow(categories.dtype):
            return cells.codes, floats(categories).tolist()
        return cells.codes, _listed(categories)
    if isinstance(cells, pd.arrays.ArrowStringArray) and len(cells) == 1:
        [text] = cells.__arrow_array__().to_pylist()  # Hashing took a third of one row's answer.
        return (np.array([MISSING]), []) if text is None else (np.array([0]), [text])
    if column.dtype.kind == "f":  # Arrow and masked floats can hold NaN beside their own marker.
        positions, numbers = pd.factorize(floats(column))
        return positions, numbers.tolist()
    if isinstance(cells, pd.arrays.NumpyExtensionArray):
        cells = np.asarray(cells)  # Text takes twice as long inside pandas's wrapper.
    try:
        positions, values = pd.factorize(cells)
    except (TypeError, NotImplementedError) as error:
        raise ValueError(
            f"Column {column.name!r} holds cells that cannot be states, such as lists or sets. "
            "Give each cell one value."
        ) from error
    if isinstance(values, np.ndarray) and values.dtype.kind in "iub":
        return positions, values.tolist()
    return positions, [python_value(value) for value in _listed(values)]


def _listed(values: Any) -> list[Any]:
    """List an index or array without gaps. Arrow lists a few texts six times as fast as pandas."""
    cells = getattr(values, "array", values)
    if isinstance(cells, pd.arrays.ArrowStringArray):
        return cells.__arrow_array__().to_pylist()
    return values.tolist()


def read_markers(missing_values: Collection[Hashable] | None) -> Markers:
    """Return the option ``missing_values`` as markers."""
    if missing_values is None:
        return frozenset()
    if isinstance(missing_values, str) or not isinstance(missing_values, Iterable):
        missing_values = [missing_values]
    # A mapping's keys are not markers, and an iterator would be empty at the second fit.
    if isinstance(missing_values, Mapping) or not isinstance(missing_values, Collection):
        raise TypeError("missing_values must be a list of markers, which hold for every column.")
    return frozenset(spelling(value) for value in missing_values if pd.isna(value) is not True)


def is_gap(cell: object, markers: Markers) -> bool:
    """Say whether one cell is missing."""
    return pd.isna(cell) is True or (bool(markers) and spelling(cell) in markers)


def find_gaps(column: pd.Series, markers: Markers) -> Bools:
    """Say which cells of a column are missing."""
    if column.dtype.kind == "f":
        # A marker is rounded as the cells were when they were stored.
        width = f"f{getattr(column.dtype, 'itemsize', 8)}"
        numbers = column.to_numpy(width, na_value=np.nan)
        with np.errstate(over="ignore"):
            marks = np.array([marker for marker in markers if not isinstance(marker, str)], width)
        return np.isnan(numbers) | np.isin(numbers, marks)
    if not markers:
        return np.asarray(column.array.isna())
    try:
        positions, values = factorize(column)
    except ValueError:  # Lists cannot be hashed, so each cell is asked.
        return np.array([is_gap(cell, markers) for cell in column], dtype=bool)
    # The position of NaN is -1, which finds the extra last entry.
    return np.array([*(is_gap(value, markers) for value in values), True])[positions]


def in_dtype(cells: pd.Series, dtype: Any) -> pd.Series:
    """Return cells in a dtype if it can hold them, and otherwise in the one that pandas infers.

    >>> [in_dtype(pd.Series(cells), "int8").dtype.name for cells in ([1, 2], [1, 200])]
    ['int8', 'int64']
    """
    if cells.dtype is dtype:
        return cells
    try:
        if dtype is not None:
            # A loaded network has only the dtype's name, which may need a package that is not here.
            dtype = pd.api.types.pandas_dtype(dtype)
            if _can_hold(dtype, cells):
                return cells.astype(dtype)
    except (TypeError, ValueError, OverflowError, ImportError, NotImplementedError):
        pass
    try:
        return cells.infer_objects()
    except (TypeError, ValueError):  # pandas 2 finds no dtype for bins of dates.
        return cells


def _can_hold(dtype: Any, cells: pd.Series) -> bool:
    """Rule out the casts that would change a cell without an error."""
    if isinstance(dtype, pd.CategoricalDtype):
        return bool(cells.dropna().isin(dtype.categories).all())
    if dtype.kind in "iub":  # NumPy would cut a fraction off, and take a gap for False.
        is_exact = cells.dtype.kind != "f"
        return is_exact and cells.astype(dtype).astype(float).equals(cells.astype(float))
    return True


def as_series(cells: ExtensionArray, index: pd.Index | None = None) -> pd.Series:
    """Return cells as they are. pandas would otherwise infer a dtype for objects."""
    # Text has a dtype of its own, though its array may be of a subclass.
    is_object = type(cells) is pd.arrays.NumpyExtensionArray and cells.dtype.kind == "O"
    return pd.Series(cells, index, object if is_object else None, copy=False)


def spliced(others: pd.Series, cells: pd.Series, is_cell: Bools) -> pd.Series:
    """Return the `cells` where marked and the `others` elsewhere, in a dtype that holds both."""
    if others.isna().all():  # Gaps have no say in the dtype.
        return cells.set_axis(np.flatnonzero(is_cell)).reindex(range(len(is_cell)))
    rows = np.concatenate([np.flatnonzero(~is_cell), np.flatnonzero(is_cell)])
    return pd.concat([others, cells]).take(rows.argsort()).reset_index(drop=True)
