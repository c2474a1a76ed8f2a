"""The front door for imprecise rows, whose cells are sets of states.

A missing cell is the set of all states, so a row is a *box*: every complete row that it allows.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pgmpy_local._typing import Bools, Floats, Ints, StateNames, StateSets
from pgmpy_local.data.binning import Bins, with_bins
from pgmpy_local.data.evidence import check_evidence_columns
from pgmpy_local.data.frames import declared_states, missing_markers, select, select_weighted
from pgmpy_local.data.labels import first_positions, label_tuples, quoted
from pgmpy_local.data.set_cells import SetColumn, SetReader, unknown_column


@dataclass(frozen=True, eq=False)
class ImpreciseDataset:
    """Rows of sets of states, as integers.

    Attributes
    ----------
    names, states
        As in `Dataset`.
    sets
        ``sets[variable][code, state]`` says whether a cell with that code allows that state. The
        first sets are the single states, so a precise cell's code is its state.
    codes
        ``codes[variable, row]`` is the position of that cell among the variable's sets.
    weights
        A positive weight for each row.
    """

    names: list[Hashable]
    states: list[list[Hashable]]
    sets: list[Bools]
    codes: NDArray[np.int32]
    weights: Floats

    @property
    def n_states(self) -> list[int]:
        """The number of states of each variable."""
        return [len(states) for states in self.states]

    @property
    def state_names(self) -> dict[Hashable, list[Hashable]]:
        """The states by column label."""
        return dict(zip(self.names, self.states, strict=True))

    def is_imprecise(self, variables: Sequence[int]) -> Bools:
        """Say, by variable and row, whether a cell allows several states."""
        n_states = np.array([len(self.states[variable]) for variable in variables])
        return self.codes[list(variables)] >= n_states[:, None]

    def imprecise_rows(self) -> Bools:
        """Say which rows have any such cell."""
        return np.logical_or.reduce(self.is_imprecise(range(len(self.names))))

    def distinct(self) -> Self:
        """Return each distinct row once, with the weight of all its copies."""
        labels = label_tuples(self.codes)
        codes = self.codes.take(first_positions(labels), axis=1)
        return replace(self, codes=codes, weights=np.bincount(labels, self.weights).astype(float))

    def constant_variables(self) -> Ints:
        """Return the variables that have the same cell in every row."""
        return np.flatnonzero(self.codes.min(axis=1) == self.codes.max(axis=1))

    def hide(self, variable: int) -> Self:
        """Return the same rows with nothing known about one variable."""
        unknown = unknown_column(self.states[variable], len(self.weights))
        sets, codes = self.sets.copy(), self.codes.copy()
        sets[variable], codes[variable] = unknown.sets, unknown.codes
        return replace(self, sets=sets, codes=codes)

    def take(self, rows: Ints) -> Self:
        """Return some of the rows."""
        return replace(self, codes=self.codes.take(rows, axis=1), weights=self.weights[rows])


def encode_imprecise(
    frame: pd.DataFrame,
    *,
    columns: Collection[Hashable] | None = None,
    state_names: StateNames | None = None,
    sample_weight: ArrayLike | None = None,
    missing_values: Collection[Hashable] | None = None,
    state_sets: StateSets | None = None,
    bins: Bins | None = None,
) -> ImpreciseDataset:
    """Encode the `columns` of `frame`, by default all, without rows that are empty or weigh 0.

    The variables are in the order of `columns`.

    >>> data = encode_imprecise(pd.DataFrame({"sky": ["rain", {"fog", "rain"}, "sun"]}))
    >>> data.states, data.sets[0][data.codes[0]].astype(int).tolist()
    ([['fog', 'rain', 'sun']], [[0, 1, 0], [1, 1, 0], [0, 0, 1]])
    """
    selection = select_weighted(frame, columns, sample_weight)
    markers = missing_markers(missing_values)
    declared = with_bins(declared_states(state_names), bins, selection, markers)
    reader, series = SetReader(markers, state_sets), dict(selection.frame.items())
    finds_states = not declared.keys() >= series.keys()  # Else a code left unread is an error.
    if finds_states and (unknown := [name for name in reader.by_column if name not in frame]):
        raise ValueError(f"state_sets names {quoted(unknown)}, but the data has no such column.")
    names = selection.frame.columns.tolist() if columns is None else list(columns)
    read = [reader.read(series[n], declared.get(n), selection.n_observations) for n in names]
    filled = selection.filled_rows(np.any([column.has_value for column in read], axis=0), markers)
    if not filled.any():
        raise ValueError("The data is empty: every cell is missing.")
    return _assemble(names, read, selection.row_weights).take(np.flatnonzero(filled))


def encode_evidence(
    evidence: pd.DataFrame | Mapping[Hashable, object],
    state_names: StateNames,
    *,
    hidden: Collection[Hashable] = (),
    missing_values: Collection[Hashable] | None = None,
    state_sets: StateSets | None = None,
) -> ImpreciseDataset:
    """Encode all rows of a frame, or one given by variable. Absent and `hidden` are missing."""
    if isinstance(evidence, Mapping):
        if unknown := [name for name in evidence if name not in state_names]:
            raise ValueError(f"The network has no node {quoted(unknown)}.")
        n_rows = 1
        series = {n: pd.Series([cell], ["evidence"], object, n) for n, cell in evidence.items()}
    else:
        check_evidence_columns(select(evidence, None).columns.tolist(), state_names)
        n_rows, series = len(evidence), dict(evidence.items())
    reader = SetReader(missing_markers(missing_values), state_sets)
    read = [
        reader.read(series[name], states, n_rows)
        if name in series and name not in hidden
        else unknown_column(list(states), n_rows)
        for name, states in state_names.items()
    ]
    return _assemble(list(state_names), read, np.ones(n_rows))


def _assemble(names: list[Hashable], columns: list[SetColumn], weights: Floats) -> ImpreciseDataset:
    return ImpreciseDataset(
        names,
        states=[column.states for column in columns],
        sets=[column.sets for column in columns],
        codes=np.stack([column.codes for column in columns]),
        weights=weights,
    )
