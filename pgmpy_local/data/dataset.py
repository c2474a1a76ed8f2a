"""The front door: every DataFrame that the package reads passes through `encode`."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pgmpy_local._typing import Floats, Ints, StateNames
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.states import MISSING, encode_column


@dataclass(frozen=True, eq=False)
class Dataset:
    """Complete rows of discrete variables, as integers.

    Attributes
    ----------
    names
        The column labels. Below this layer a variable is its position in this list.
    states
        Each variable's states.
    codes
        ``codes[variable, row]`` is the position of that cell among the variable's states.
    weights
        A positive weight for each row, or None if every row counts once.
    """

    names: list[Hashable]
    states: list[list[Hashable]]
    codes: NDArray[np.uint16]
    weights: Floats | None

    @property
    def n_states(self) -> list[int]:
        """The number of states of each variable."""
        return [len(states) for states in self.states]

    @property
    def state_names(self) -> dict[Hashable, list[Hashable]]:
        """The states by column label, as pgmpy takes them."""
        return dict(zip(self.names, self.states, strict=True))

    def constant_variables(self) -> Ints:
        """Return the variables that have the same state in every row."""
        return np.flatnonzero(self.codes.min(axis=1) == self.codes.max(axis=1))


def encode(
    frame: pd.DataFrame,
    *,
    columns: Collection[Hashable] | None = None,
    state_names: StateNames | None = None,
    sample_weight: ArrayLike | None = None,
    missing_values: Collection[Hashable] | None = None,
) -> Dataset:
    """Encode the `columns` of `frame`, by default all, without rows that are empty or weigh 0.

    >>> data = encode(pd.DataFrame({"sky": ["rain", None, "clear"], "wet": [True, None, False]}))
    >>> data.states, data.codes.tolist()
    ([['clear', 'rain'], [False, True]], [[1, 0], [1, 0]])
    """
    whole, frame = frame, _select(frame, columns)
    if state_names is not None and not isinstance(state_names, Mapping):
        raise TypeError("state_names must map column labels to lists of states.")
    markers = _markers(missing_values)

    weights = None if sample_weight is None else _checked_weights(sample_weight, len(frame))
    if weights is not None and not weights.all():
        whole, weights = whole[weights > 0], weights[weights > 0]
        frame = _select(whole, columns)
    n_observations = len(frame) if weights is None else max(len(frame), weights.sum())

    names, states = frame.columns.tolist(), []
    codes = np.empty((len(names), len(frame)), dtype=np.int16)
    arrays = [column.array for _, column in frame.items()]
    for variable, (name, cells) in enumerate(zip(names, arrays, strict=True)):
        codes[variable], column_states = encode_column(
            name,
            cells,
            declared=state_names.get(name) if state_names else None,
            missing_values=markers,
            n_observations=n_observations,
        )
        states.append(column_states)

    if codes.min() == MISSING:
        filled = codes.max(axis=0) != MISSING
        if columns is not None:  # A row with a value in any other column is not empty.
            blank = whole[~filled]
            filled[~filled] = ~(blank.isna() | blank.isin(markers)).all(axis=1).to_numpy()
        codes = np.compress(filled, codes, axis=1)
        weights = None if weights is None else weights[filled]
        _check_complete(names, codes, markers)
    return Dataset(names, states, codes.view(np.uint16), weights)


def _select(frame: pd.DataFrame, columns: Collection[Hashable] | None) -> pd.DataFrame:
    if not isinstance(frame, pd.DataFrame):
        raise TypeError(f"The data must be a pandas DataFrame, not {type(frame).__name__}.")
    if columns is not None:
        wanted, labels = dict.fromkeys(columns), frame.columns.tolist()
        present = set(labels)
        if absent := [name for name in wanted if name not in present]:
            raise ValueError(f"The data has no column for {quoted(absent)}.")
        frame = frame.iloc[:, [i for i, label in enumerate(labels) if label in wanted]]
    if not frame.columns.is_unique:
        repeated = frame.columns[frame.columns.duplicated()].unique().tolist()
        raise ValueError(
            f"Several columns are named {quoted(repeated)}. Rename or drop the copies."
        )
    if frame.columns.to_flat_index().hasnans:
        raise ValueError("A column's label is missing. Give every column a name.")
    if frame.empty:
        raise ValueError(f"The data is empty: {len(frame)} rows of {frame.shape[1]} columns.")
    return frame


def _markers(missing_values: Collection[Hashable] | None) -> frozenset[Hashable]:
    if missing_values is None:
        return frozenset()
    if isinstance(missing_values, str) or not isinstance(missing_values, Iterable):
        return frozenset([missing_values])
    # A mapping's keys are not markers, and an iterator would be empty at the second fit.
    if isinstance(missing_values, Mapping) or not isinstance(missing_values, Collection):
        raise TypeError("missing_values must be a list of markers, which hold for every column.")
    return frozenset(missing_values)


def _checked_weights(sample_weight: ArrayLike, n_rows: int) -> Floats:
    try:
        weights = np.array(sample_weight, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise ValueError("sample_weight must hold one number for each row.") from error
    if weights.shape != (n_rows,):
        raise ValueError(
            f"sample_weight has shape {weights.shape}, but the data has {n_rows} rows."
        )
    invalid = np.flatnonzero(~np.isfinite(weights) | (weights < 0))
    if len(invalid):
        raise ValueError(
            f"sample_weight must be finite and not negative, but is {weights[invalid[0]]} "
            f"at position {invalid[0]}."
        )
    if not weights.any():
        raise ValueError("sample_weight is zero for every row.")
    return weights


def _check_complete(
    names: list[Hashable], codes: NDArray[np.int16], markers: frozenset[Hashable]
) -> None:
    gaps = {
        name: np.count_nonzero(column == MISSING) for name, column in zip(names, codes, strict=True)
    }
    if empty := [name for name in names if gaps[name] == codes.shape[1]]:
        raise ValueError(f"There are no values in column {quoted(empty)}. Drop it.")
    if incomplete := [name for name in names if gaps[name]]:
        remedy = "Drop those rows with dropna(), or make the gaps a state with fillna('unknown')."
        if markers:
            remedy += " To pandas, missing_values are gaps only once you replace them with None."
        raise ValueError(f"Cells are missing in column {quoted(incomplete)}. {remedy}")
