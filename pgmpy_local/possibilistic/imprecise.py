"""Encoding imprecise rows, whose cells are sets of states.

A missing cell is the set of all states, so a row is a *box*: every complete row that it allows,
which are its *completions*. Each distinct set of a column gets a code, so the rows stay a matrix of
integers.
"""

from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._typing import Bools, Floats, StateNames, StateSets
from pgmpy_local.data import Bins, Dataset, Schema, quoted
from pgmpy_local.data.binning import (
    Cuts,
    check_bins,
    cut_points,
    given_cuts,
    intervals,
    is_auto,
    wanted_cuts,
)
from pgmpy_local.data.frames import (
    WeightedRows,
    check_columns,
    declared_states,
    missing_markers,
    select,
    select_weighted,
)
from pgmpy_local.data.numeric import read_numbers
from pgmpy_local.data.states import MAX_STATES
from pgmpy_local.possibilistic.set_cells import SetColumn, SetReader, unknown_column


@dataclass(frozen=True, eq=False, kw_only=True)
class ImpreciseDataset(Dataset):
    """Rows whose codes stand for sets of states.

    Attributes
    ----------
    sets
        ``sets[variable][code, state]`` says whether a cell with that code allows that state. The
        first sets are the single states, so a precise cell's code is its state.
    """

    sets: list[Bools]

    def is_imprecise(self, variables: Sequence[int]) -> Bools:
        """Say, by variable and row, whether a cell allows several states."""
        return self.values[list(variables)] >= self.schema.n_states[list(variables), None]

    def imprecise_rows(self) -> Bools:
        """Say which rows have any such cell."""
        return np.logical_or.reduce(self.is_imprecise(range(len(self.names))))

    def hide(self, variable: int) -> Self:
        """Return the same rows with nothing known about one variable."""
        unknown = unknown_column(self.schema.states[variable], len(self.row_weights))
        sets, codes = self.sets.copy(), self.values.copy()
        sets[variable], codes[variable] = unknown.sets, unknown.codes
        return replace(self, sets=sets, values=codes)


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
    >>> data.schema.states, data.sets[0][data.values[0]].astype(int).tolist()
    ([['fog', 'rain', 'sun']], [[0, 1, 0], [1, 1, 0], [0, 0, 1]])
    """
    selection = select_weighted(frame, columns, sample_weight)
    markers = missing_markers(missing_values)
    declared = declared_states(state_names, selection)
    check_bins(bins, frame, declared)
    reader, series = SetReader(markers, state_sets), dict(selection.frame.items())
    if not declared.keys() >= series.keys():  # Otherwise a code that is left unread is an error.
        check_columns("state_sets", reader.by_column, frame)

    def read_column(name: Hashable, states: Iterable[Hashable] | None) -> SetColumn:
        return reader.read(series[name], states, selection.most_values)

    free = [column for name, column in series.items() if name not in declared]
    wanted, numbers = _to_bin(free, bins, selection, markers)
    found = {name: read_column(name, declared.get(name)) for name in series if name not in wanted}
    # Cuts are learned from which set each other cell holds. Sets too rare to count are pooled.
    others = {name: column.codes.clip(max=MAX_STATES) for name, column in found.items()}
    for name, points in cut_points(wanted, numbers, others, selection.weights).items():
        found[name] = read_column(name, intervals(points))
    names = list(series if columns is None else columns)
    read = [found[name] for name in names]
    filled = selection.filled_rows(np.any([column.has_value for column in read], axis=0), markers)
    if not filled.any():
        raise ValueError("The data is empty: every cell is missing.")
    schema = Schema.of({name: own.states for name, own in zip(names, read, strict=True)}, markers)
    return _assemble(schema, read, selection.weights).take(np.flatnonzero(filled))


def transform_imprecise(
    evidence: pd.DataFrame | Mapping[Hashable, object],
    schema: Schema,
    state_sets: StateSets | None,
    hidden: Collection[Hashable] = (),
) -> ImpreciseDataset:
    """Encode all rows of a frame, or one given by variable. Absent and `hidden` are missing."""
    if isinstance(evidence, Mapping):
        if unknown := [name for name in evidence if name not in schema.position]:
            raise ValueError(f"The network has no node {quoted(unknown)}.")
        n_rows = 1
        series = {n: pd.Series([cell], ["evidence"], object, n) for n, cell in evidence.items()}
    else:
        n_rows, series = len(evidence), schema.columns(select(evidence, None))
    reader = SetReader(schema.markers, state_sets)
    read = [
        reader.read(series[name], states, n_rows)
        if name in series and name not in hidden
        else unknown_column(states, n_rows)
        for name, states, *_ in schema.variables
    ]
    return _assemble(schema, read, None)


def _to_bin(
    columns: list[pd.Series],
    bins: Bins | None,
    selection: WeightedRows,
    markers: frozenset[Hashable],
) -> tuple[dict[Hashable, Cuts], dict[Hashable, Floats]]:
    """Return the cuts of the columns that are to be binned, and the mean number of each cell.

    In filling bins equally, each member of a set counts as a value.
    """
    wanted, means = dict[Hashable, Cuts](), {}
    for column in () if bins is None else columns:
        name, members = column.name, column.reset_index(drop=True).explode()
        if (cuts := wanted_cuts(bins, members, markers, selection.most_values)) is not None:
            numbers = read_numbers(members, markers)
            amounts = selection.row_weights[members.index]
            wanted[name] = cuts if is_auto(cuts) else given_cuts(name, numbers, amounts, cuts)
            means[name] = pd.Series(numbers).groupby(members.index).mean().to_numpy()
    return wanted, means


def _assemble(schema: Schema, columns: list[SetColumn], weights: Floats | None) -> ImpreciseDataset:
    codes = np.stack([column.codes for column in columns])
    return ImpreciseDataset(schema, codes, weights, sets=[column.sets for column in columns])
