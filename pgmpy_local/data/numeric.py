"""Telling measurements from states, and reading them as numbers."""

from collections.abc import Collection, Hashable, Mapping
from typing import Literal, get_args

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from pgmpy_local._typing import Floats
from pgmpy_local.data.frames import check_columns, is_missing, missing_cells
from pgmpy_local.data.labels import quoted

VariableType = Literal["continuous", "nominal"]
VariableTypes = VariableType | Mapping[Hashable, VariableType]

MAX_NOMINAL_INTEGERS = 10


def find_types(
    frame: pd.DataFrame,
    chosen: VariableTypes | None,
    declared: Collection[Hashable],
    markers: frozenset[Hashable],
) -> dict[Hashable, VariableType]:
    """Return each column's type: as `chosen`, nominal if its states are `declared`, or inferred."""
    if not isinstance(chosen, Mapping):
        chosen = {} if chosen is None else dict.fromkeys(frame.columns.tolist(), chosen)
    check_columns("variable_types", chosen, frame)
    if invalid := [kind for kind in chosen.values() if kind not in get_args(VariableType)]:
        raise ValueError(
            "variable_types must be 'continuous' or 'nominal', or map columns to those, not "
            f"{invalid[0]!r}."
        )
    given: dict[Hashable, VariableType] = {**dict.fromkeys(declared, "nominal"), **chosen}
    types = {
        name: given.get(name) or infer_type(column[~gaps] if gaps.any() else column)
        for (name, column), gaps in zip(frame.items(), missing_cells(frame, markers).T, strict=True)
    }
    # A constant number takes the type of the rest, so that it does not make the data mixed.
    rest: VariableType = "continuous" if "continuous" in types.values() else "nominal"
    return {name: kind or rest for name, kind in types.items()}


def read_numbers(column: pd.Series, markers: frozenset[Hashable]) -> Floats:
    """Return a column's finite numbers, with NaN where a cell is missing."""
    numbers, is_known = np.full(len(column), np.nan), ~is_missing(column, markers)
    numbers[is_known] = _as_numbers(column if is_known.all() else column[is_known])
    return numbers


def standardised(values: Floats, weights: Floats | None = None) -> Floats:
    """Centre each row and give it variance 1, without overflow. A constant row becomes 0."""
    largest = np.abs(values).max(axis=-1, keepdims=True)
    scaled = np.ldexp(values, -np.frexp(largest)[1])  # By a power of two, which loses no digit.
    scaled -= scaled[..., :1].copy()
    scaled -= np.average(scaled, axis=-1, weights=weights, keepdims=True)
    spread = np.sqrt(np.average(scaled**2, axis=-1, weights=weights, keepdims=True))
    return scaled / np.where(spread > 1e-15, spread, np.inf)


def holds_numbers(column: pd.Series) -> bool:
    """Say whether all cells are real numbers, whatever the column's dtype."""
    return infer_dtype(column) in ("floating", "integer", "mixed-integer-float", "decimal")


def infer_type(column: pd.Series) -> VariableType | None:
    """Return the type of a column without gaps, or None for a constant number."""
    if holds_numbers(column):
        distinct = pd.unique(_as_numbers(column))
        if len(distinct) == 1:
            return None
        is_nominal = len(distinct) <= MAX_NOMINAL_INTEGERS and not (distinct % 1).any()
        return "nominal" if is_nominal else "continuous"
    if infer_dtype(column) in ("string", "mixed", "mixed-integer"):
        _check_not_numbers_as_text(column)
    return "nominal"


def _as_numbers(column: pd.Series) -> Floats:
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
