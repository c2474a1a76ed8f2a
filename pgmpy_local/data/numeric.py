"""Telling measurements from states, and reading them as numbers."""

from collections.abc import Collection, Hashable, Mapping
from typing import Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.types import infer_dtype

from pgmpy_local._typing import Floats
from pgmpy_local.data.frames import check_columns, is_missing, missing_cells
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.states import MAX_STATES, factorize, is_bin

VariableType = Literal["continuous", "nominal"]
VariableTypes = VariableType | Mapping[Hashable, VariableType]

MAX_NOMINAL_INTEGERS = 10
LARGEST_EXACT = 2**53
"""Past this, floats cannot tell whole numbers apart."""

_TEXT = "string", "mixed", "mixed-integer"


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
    missing_cells(frame, markers)  # It refuses empty columns.
    types = {name: given.get(name) or infer_type(column, markers) for name, column in frame.items()}
    # A constant number takes the type of the rest, so that it does not make the data mixed.
    rest: VariableType = "continuous" if "continuous" in types.values() else "nominal"
    return {name: kind or rest for name, kind in types.items()}


def read_numbers(column: pd.Series, markers: frozenset[Hashable]) -> Floats:
    """Return a column's finite numbers, with NaN where a cell is missing."""
    if column.dtype == float and not markers and not np.isinf(numbers := column.to_numpy()).any():
        return numbers
    numbers, is_known = np.full(len(column), np.nan), ~is_missing(column, markers)
    numbers[is_known] = _as_numbers(column if is_known.all() else column[is_known])
    return numbers


def raw_numbers(
    column: pd.Series, codes: NDArray[np.integer], states: list[Hashable]
) -> Floats | None:
    """Return the numbers that the `codes` of bins were found from, with NaN elsewhere, if any."""
    are_bins = np.array([*map(is_bin, states), False])  # The code of a gap points at the last.
    if not are_bins.any():
        return None
    cells = column if column.dtype.kind in "iuf" else column.astype(object)
    numbers = pd.to_numeric(cells, errors="coerce").to_numpy(float, na_value=np.nan)
    numbers = np.where(are_bins[codes], numbers, np.nan)
    return numbers if np.isfinite(numbers).any() else None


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


def infer_type(column: pd.Series, markers: frozenset[Hashable]) -> VariableType | None:
    """Return the type of a column, or None for a constant number."""
    values = _distinct_numbers(column, markers)
    if values is not None and len(values) == 1:
        return None
    return "nominal" if values is None or _are_states(values, column) else "continuous"


def is_measurement(column: pd.Series, markers: frozenset[Hashable]) -> bool:
    """Say whether a column holds fractions, or many different whole numbers."""
    values = _distinct_numbers(column, markers)
    return values is not None and not _are_states(values, column)


def counts_rows(column: pd.Series, markers: frozenset[Hashable], most_values: float) -> bool:
    """Say whether many whole numbers never repeat, though they lie so close that others would."""
    numbers = read_numbers(column, markers)
    numbers = numbers[~np.isnan(numbers)]
    is_dense = len(numbers) > max(most_values, np.ptp(numbers / 2))
    return is_dense and not (numbers % 1).any() and len(np.unique(numbers)) == len(numbers)


def _are_states(values: Floats, column: pd.Series) -> bool:
    """Say whether a column has few whole numbers, or 64-bit codes, which are huge and repeat."""
    are_codes = column.dtype.kind != "f" and np.abs(values).max() >= LARGEST_EXACT
    most = max(MAX_NOMINAL_INTEGERS, len(column) / 2 * are_codes)
    return len(values) <= most and not (values % 1).any()


def _distinct_numbers(column: pd.Series, markers: frozenset[Hashable]) -> Floats | None:
    """Return the different numbers, or enough to show a measurement. None if there are none."""
    if column.dtype.kind == "f":
        numbers = read_numbers(column, markers)
        if len(fractions := np.unique(numbers[:32][numbers[:32] % 1 > 0])) > 1:
            return fractions
        numbers = pd.unique(numbers)
        return None if np.isnan(numbers).all() else numbers[~np.isnan(numbers)]
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iu" and not markers:
        return pd.unique(column.to_numpy()).astype(float)
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind not in "iuOU":
        return None
    distinct = pd.Series(factorize(column.name, column.array)[1], dtype=object, name=column.name)
    distinct = distinct[~is_missing(distinct, markers)]
    if len(distinct) and (holds_numbers(distinct) or _are_numbers_as_text(distinct, markers)):
        return _as_numbers(distinct)
    return None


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


def _are_numbers_as_text(distinct: pd.Series, markers: frozenset[Hashable]) -> bool:
    """Say whether text spells many numbers. With leading zeros, they are codes."""
    if len(distinct) <= MAX_NOMINAL_INTEGERS or infer_dtype(distinct) not in _TEXT:
        return False
    texts = distinct.astype(str)
    is_number = texts.str.fullmatch(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")
    if (
        is_number.sum() <= max(MAX_NOMINAL_INTEGERS, len(texts) / 2)
        or texts.str.match(r"0\d").any()
    ):
        return False
    numbers = pd.to_numeric(texts, errors="coerce")
    is_odd = numbers.isna() | numbers.astype(object).isin(markers)
    # "3.1" and "3.10" are versions rather than numbers. Many measurements may just be untidy.
    if others := texts[
        is_odd | (numbers.duplicated(keep=False) & (len(texts) <= MAX_STATES))
    ].tolist():
        raise ValueError(
            f"Column {distinct.name!r} holds numbers as text, such as "
            f"{texts[is_number].iloc[0]!r}, beside {quoted(others)}. List text that marks a gap in "
            "missing_values, convert the column with pandas.to_numeric, or use "
            "astype('category') if each value is a state."
        )
    return True
