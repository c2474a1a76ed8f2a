"""The front door for columns that may be continuous as well as nominal."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Self, get_args

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats, Ints, StateNames
from pgmpy_local.data.binning import Bins, check_count, intervals_of
from pgmpy_local.data.dataset import Dataset
from pgmpy_local.data.frames import declared_states, missing_cells, missing_markers
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.numeric import VariableType, as_numbers, holds_numbers, infer_type
from pgmpy_local.data.states import MISSING, encode_column

VariableTypes = VariableType | Mapping[Hashable, VariableType]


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

    @property
    def row_weights(self) -> Floats:
        """The weights, even if all are 1."""
        return np.ones(self.values.shape[1]) if self.weights is None else self.weights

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

    def find_intervals(self, bins: Bins | None) -> dict[Hashable, pd.IntervalIndex]:
        """Return the intervals of each continuous variable, or none without `bins`."""
        if bins is None:
            return {}
        continuous = self.of_type("continuous")
        if not isinstance(bins, Mapping):
            bins = dict.fromkeys(continuous, check_count(bins))
        if others := [name for name in bins if name not in continuous]:
            raise ValueError(
                f"bins names {quoted(others)}, but the data has no such continuous column. See "
                "variable_types."
            )
        if absent := [name for name in continuous if name not in bins]:
            raise ValueError(f"bins leaves out the continuous column {quoted(absent)}.")
        return {
            name: intervals_of(name, values, self.weights, bins[name])
            for name, values in zip(self.names, self.values, strict=True)
            if name in bins
        }

    def binned(self, intervals: Mapping[Hashable, pd.IntervalIndex]) -> Self:
        """Return the data with those variables made nominal."""
        values, states = self.values.copy(), self.states.copy()
        for variable, name in enumerate(self.names):
            if name in intervals:
                breaks = [-np.inf, *intervals[name].right]
                values[variable] = pd.cut(values[variable], breaks, labels=False)
                states[variable] = intervals[name].tolist()
        return replace(self, values=values, states=states)

    def discrete(self) -> Dataset:
        """Return complete rows of nominal variables as a `Dataset`."""
        states = [states or [] for states in self.states]
        return Dataset(self.names, states, self.values.astype(np.uint16), self.weights)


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
    types = [chosen.get(n) or infer_type(column) for n, column in zip(names, cells, strict=True)]
    # A constant number takes the type of the rest, so that it does not make the data mixed.
    fallback = "continuous" if "continuous" in types else "nominal"

    values = np.full(is_known.shape, np.nan)
    states: list[list[Hashable] | None] = [None] * len(names)
    for variable, (name, column) in enumerate(zip(names, cells, strict=True)):
        if (types[variable] or fallback) == "continuous":
            values[variable, is_known[variable]] = as_numbers(column)
            continue
        is_chosen_number = holds_numbers(column) and (name in chosen or not types[variable])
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
