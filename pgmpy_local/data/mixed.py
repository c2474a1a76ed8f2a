"""The front door for columns that may be continuous as well as nominal."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype

from pgmpy_local._typing import Bools, Floats, Ints, StateNames
from pgmpy_local.data.dataset import Dataset
from pgmpy_local.data.frames import declared_states, missing_markers
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.states import MISSING, encode_column

VariableType = Literal["continuous", "nominal"]
VariableTypes = VariableType | Mapping[Hashable, VariableType]

MAX_NOMINAL_INTEGERS = 10
_NUMBERS = ("floating", "integer", "mixed-integer-float", "decimal")


@dataclass(frozen=True, eq=False)
class MixedDataset:
    """Rows of continuous and nominal variables, as numbers.

    Attributes
    ----------
    names, weights
        As in `Dataset`.
    states
        Each nominal variable's states, and None for a continuous one.
    values
        ``values[variable, row]`` is a number or the position of a state, and NaN if missing.
    """

    names: list[Hashable]
    states: list[list[Hashable] | None]
    values: Floats
    weights: Floats | None = None

    @property
    def types(self) -> dict[Hashable, VariableType]:
        """Each variable's type, by column label."""
        pairs = zip(self.names, self.states, strict=True)
        return {name: "continuous" if states is None else "nominal" for name, states in pairs}

    @property
    def n_rows(self) -> float:
        """The number of rows, or their weight."""
        return self.values.shape[1] if self.weights is None else self.weights.sum()

    def of_type(self, kind: VariableType) -> list[Hashable]:
        """Return the labels of the continuous, or of the nominal variables."""
        return [name for name, found in self.types.items() if found == kind]

    def constant_variables(self) -> Ints:
        """Return the variables that have one value, up to rounding."""
        lowest, highest = np.nanmin(self.values, axis=1), np.nanmax(self.values, axis=1)
        return np.flatnonzero(np.isclose(lowest, highest, rtol=1e-15, atol=0))

    def take(self, rows: Ints) -> Self:
        """Return some of the rows."""
        weights = None if self.weights is None else self.weights[rows]
        return replace(self, values=self.values.take(rows, axis=1), weights=weights)

    def select(self, variables: Sequence[int]) -> Self:
        """Return some of the variables."""
        names, states = [self.names[v] for v in variables], [self.states[v] for v in variables]
        return replace(self, names=names, states=states, values=self.values[list(variables)])

    def discrete(self) -> Dataset:
        """Return complete rows of nominal variables as a `Dataset`."""
        states = [states or [] for states in self.states]
        return Dataset(self.names, states, self.values.astype(np.uint16), self.weights)


def missing_cells(frame: pd.DataFrame, missing_values: Collection[Hashable] | None) -> Bools:
    """Say, by row and column, which cells are missing. A wholly empty column is an error."""
    missing, markers = frame.isna().to_numpy(copy=True), missing_markers(missing_values)
    for variable, dtype in enumerate(frame.dtypes):
        # Arrow and masked floats can hold NaN beside their own marker.
        if dtype.kind == "f" and not isinstance(dtype, np.dtype):
            missing[:, variable] = np.isnan(
                frame.iloc[:, variable].to_numpy(float, na_value=np.nan)
            )
        if markers:
            missing[:, variable] |= frame.iloc[:, variable].astype(object).isin(markers).to_numpy()
    if empty := frame.columns[missing.all(axis=0)].tolist():
        raise ValueError(f"There are no values in column {quoted(empty)}. Drop it.")
    return missing


def encode_mixed(
    frame: pd.DataFrame,
    *,
    variable_types: VariableTypes | None = None,
    state_names: StateNames | None = None,
    missing_values: Collection[Hashable] | None = None,
    weights: Floats | None = None,
) -> MixedDataset:
    """Encode every row of a frame that `select` has checked.

    >>> data = encode_mixed(pd.DataFrame({"rooms": [2, 3, 2], "area": [41.5, 70.0, None]}))
    >>> data.types, data.values.tolist()
    ({'rooms': 'nominal', 'area': 'continuous'}, [[0.0, 1.0, 0.0], [41.5, 70.0, nan]])
    """
    names, declared = frame.columns.tolist(), declared_states(state_names)
    is_known = ~missing_cells(frame, missing_values).T
    cells = [
        column if known.all() else column[known]
        for (_, column), known in zip(frame.items(), is_known, strict=True)
    ]
    chosen = dict.fromkeys(declared, "nominal") | _chosen_types(variable_types, names)
    types = [chosen.get(n) or _infer_type(column) for n, column in zip(names, cells, strict=True)]
    # A constant number takes the type of the rest, so that it does not make the data mixed.
    fallback = "continuous" if "continuous" in types else "nominal"

    values = np.full(is_known.shape, np.nan)
    states: list[list[Hashable] | None] = [None] * len(names)
    for variable, (name, column) in enumerate(zip(names, cells, strict=True)):
        if (types[variable] or fallback) == "continuous":
            values[variable, is_known[variable]] = _numbers(column)
            continue
        is_chosen_number = infer_dtype(column) in _NUMBERS and (
            name in chosen or not types[variable]
        )
        codes, states[variable] = encode_column(
            name,
            (column.astype("category") if is_chosen_number else column).array,
            declared=declared.get(name),
            missing_values=missing_markers(missing_values),
            n_observations=max(len(frame), 0 if weights is None else weights.sum()),
        )
        values[variable, is_known[variable]] = np.where(codes == MISSING, np.nan, codes)
    return MixedDataset(names, states, values, weights)


def _chosen_types(types: VariableTypes | None, names: list[Hashable]) -> dict[Hashable, str]:
    if not isinstance(types, Mapping):
        types = {} if types is None else dict.fromkeys(names, types)
    if unknown := [name for name in types if name not in names]:
        raise ValueError(
            f"variable_types names {quoted(unknown)}, but the data has no such column."
        )
    if invalid := [kind for kind in types.values() if kind not in get_args(VariableType)]:
        raise ValueError(
            "variable_types must be 'continuous' or 'nominal', or map columns to those, not "
            f"{invalid[0]!r}."
        )
    return dict(types)


def _infer_type(column: pd.Series) -> VariableType | None:
    """Return a column's type, or None for a constant number."""
    kind = infer_dtype(column)
    if kind in _NUMBERS:
        distinct = pd.unique(_numbers(column))
        if len(distinct) == 1:
            return None
        is_nominal = len(distinct) <= MAX_NOMINAL_INTEGERS and not (distinct % 1).any()
        return "nominal" if is_nominal else "continuous"
    if kind in ("string", "mixed", "mixed-integer"):
        _check_not_numbers_as_text(column)
    return "nominal"


def _check_not_numbers_as_text(column: pd.Series) -> None:
    texts = column.astype(str).drop_duplicates()
    is_number = texts.str.fullmatch(r"\s*[-+]?[\d.,]*\d([eE][-+]?\d+)?\s*")
    if is_number.sum() > max(MAX_NOMINAL_INTEGERS, len(texts) / 2):
        others = texts[~is_number].tolist()
        raise ValueError(
            f"Column {column.name!r} holds numbers as text, such as {texts[is_number].iloc[0]!r}"
            f"{f', beside {quoted(others)}' if others else ''}. Convert it with "
            "pandas.to_numeric, or give its type in variable_types."
        )


def _numbers(column: pd.Series) -> Floats:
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
