"""The front door for complete rows: a DataFrame to integer codes."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pgmpy_local._typing import Floats, Ints, StateNames
from pgmpy_local.data.frames import declared_states, missing_markers, select_weighted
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
    def n_rows(self) -> float:
        """The number of rows, or their weight."""
        return self.codes.shape[1] if self.weights is None else self.weights.sum()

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
    selection = select_weighted(frame, columns, sample_weight)
    frame, weights, n_observations = selection.frame, selection.weights, selection.n_observations
    declared, markers = declared_states(state_names), missing_markers(missing_values)

    names, states = frame.columns.tolist(), []
    codes = np.empty((len(names), len(frame)), dtype=np.int16)
    arrays = [column.array for _, column in frame.items()]
    for variable, (name, cells) in enumerate(zip(names, arrays, strict=True)):
        codes[variable], column_states = encode_column(
            name,
            cells,
            declared=declared.get(name),
            missing_values=markers,
            n_observations=n_observations,
        )
        states.append(column_states)

    if codes.min() == MISSING:
        filled = selection.filled_rows(codes.max(axis=0) != MISSING, markers)
        codes = np.compress(filled, codes, axis=1)
        weights = None if weights is None else weights[filled]
        _check_complete(names, codes, markers)
    return Dataset(names, states, codes.view(np.uint16), weights)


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
