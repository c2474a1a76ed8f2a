"""Telling measurements from states, and reading them as numbers."""

from typing import Literal

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from pgmpy_local._typing import Floats
from pgmpy_local.data.labels import quoted

VariableType = Literal["continuous", "nominal"]

MAX_NOMINAL_INTEGERS = 10


def holds_numbers(column: pd.Series) -> bool:
    """Say whether all cells are real numbers, whatever the column's dtype."""
    return infer_dtype(column) in ("floating", "integer", "mixed-integer-float", "decimal")


def infer_type(column: pd.Series) -> VariableType | None:
    """Return the type of a column without gaps, or None for a constant number."""
    if holds_numbers(column):
        distinct = pd.unique(as_numbers(column))
        if len(distinct) == 1:
            return None
        is_nominal = len(distinct) <= MAX_NOMINAL_INTEGERS and not (distinct % 1).any()
        return "nominal" if is_nominal else "continuous"
    if infer_dtype(column) in ("string", "mixed", "mixed-integer"):
        _check_not_numbers_as_text(column)
    return "nominal"


def as_numbers(column: pd.Series) -> Floats:
    """Return the cells of a column without gaps, which must be finite."""
    try:
        if column.dtype.kind in "mMc":
            raise TypeError
        numbers = column.to_numpy(dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError(
            f"Column {column.name!r} is to be continuous, but holds more than real numbers. "
            "Convert it with pandas.to_numeric, or list its markers in missing_values."
        ) from error
    if not np.isfinite(numbers).all():
        raise ValueError(
            f"Column {column.name!r} holds {numbers[~np.isfinite(numbers)][0]}. Replace that, or "
            "list it in missing_values."
        )
    return numbers


def _check_not_numbers_as_text(column: pd.Series) -> None:
    texts = column.astype(str).drop_duplicates()
    is_number = texts.str.fullmatch(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")
    if is_number.sum() > max(MAX_NOMINAL_INTEGERS, len(texts) / 2):
        others = texts[~is_number].tolist()
        raise ValueError(
            f"Column {column.name!r} holds numbers as text, such as {texts[is_number].iloc[0]!r}"
            f"{f', beside {quoted(others)}' if others else ''}. Convert it with "
            "pandas.to_numeric, or use astype('category') if each value is a state."
        )
