"""Rows as numbers: the first stage of every fit."""

from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any, Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pgmpy_local._options import Choice
from pgmpy_local._typing import Bools, Floats, Ints, StateNames
from pgmpy_local.data.binning import Bins, cuts_of_continuous
from pgmpy_local.data.frames import WeightedRows, declared_states, missing_markers, select_weighted
from pgmpy_local.data.labels import first_positions, label_tuples, quoted
from pgmpy_local.data.numeric import VariableTypes, find_types
from pgmpy_local.data.schema import Schema, Variable, as_floats
from pgmpy_local.data.states import GAP_STATE, MISSING

Missing = Literal["em", "state", "drop"]
MISSING_RULE = Choice(get_args(Missing))


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows under a schema.

    Attributes
    ----------
    values
        ``values[variable, row]`` is a cell's code. If variables may be continuous it is a float:
        a code or a number, and NaN if the cell is missing.
    weights
        A positive weight for each row, or None if every row counts once.
    gaps
        If any codes are missing, which. They are mere placeholders until they are drawn.
    """

    schema: Schema
    values: NDArray[Any]
    weights: Floats | None = None
    gaps: Bools | None = None

    @property
    def names(self) -> list[Hashable]:
        """Each variable's column label."""
        return self.schema.names

    @property
    def n_rows(self) -> float:
        """The number of rows, or their weight."""
        return self.values.shape[1] if self.weights is None else self.weights.sum()

    @cached_property
    def row_weights(self) -> Floats:
        """The weights, even if all are 1."""
        return np.ones(self.values.shape[1]) if self.weights is None else self.weights

    def constant_variables(self) -> Ints:
        """Return the variables that have the same value in every row, up to rounding."""
        lowest, highest = np.fmin.reduce(self.values, axis=1), np.fmax.reduce(self.values, axis=1)
        return np.flatnonzero(np.isclose(lowest, highest, rtol=1e-15, atol=0))

    def select(self, variables: Sequence[int]) -> Self:
        """Return some of the variables of rows without `gaps`."""
        return replace(self, schema=self.schema.select(variables), values=self.values[[*variables]])

    def take(self, rows: Ints) -> Self:
        """Return some of the rows."""
        return replace(
            self,
            values=self.values.take(rows, axis=1),
            weights=None if self.weights is None else self.weights[rows],
            gaps=None if self.gaps is None else self.gaps.take(rows, axis=1),
        )

    def sample(self, n_rows: int, rng: np.random.Generator) -> Self:
        """Draw rows that count once each: by their weights, or else without replacement."""
        chances = None if self.weights is None else self.weights / self.n_rows
        rows = rng.choice(self.values.shape[1], n_rows, replace=chances is not None, p=chances)
        return replace(self.take(rows), weights=None)

    def distinct(self) -> Self:
        """Return each distinct row of codes once, with the weight of all its copies."""
        labels = label_tuples(self.values)
        weights = np.bincount(labels, self.weights).astype(float)
        return replace(self.take(first_positions(labels)), weights=weights)

    def binned(self, bins: Bins | None) -> Self:
        """Return the rows with every continuous variable cut into intervals, given `bins`."""
        if bins is None:
            return self
        variables, values = self.schema.variables.copy(), self.values.copy()
        for name, cuts in cuts_of_continuous(bins, self.schema.of_type("continuous")).items():
            place = self.schema.position[name]
            variables[place], codes = Variable.binned(name, values[place], self.weights, cuts)
            values[place] = as_floats(codes)
        return replace(self, schema=replace(self.schema, variables=variables), values=values)

    def discrete(self) -> Self:
        """Return complete rows of nominal variables as integer codes."""
        return replace(self, values=self.values.astype(np.uint16))


def encode(
    frame: pd.DataFrame,
    *,
    columns: Collection[Hashable] | None = None,
    state_names: StateNames | None = None,
    sample_weight: ArrayLike | None = None,
    missing_values: Collection[Hashable] | None = None,
    missing: Missing = "em",
    bins: Bins | None = None,
) -> Dataset:
    """Encode the `columns` of `frame`, by default all, without rows that are empty or weigh 0.

    >>> data = encode(pd.DataFrame({"sky": ["rain", None, "clear"], "wet": [True, None, False]}))
    >>> data.schema.states, data.values.tolist()
    ([['clear', 'rain'], [False, True]], [[1, 0], [1, 0]])
    """
    selection = select_weighted(frame, columns, sample_weight)
    schema, codes = Schema.fit_transform(
        selection, state_names=state_names, missing_values=missing_values, bins=bins
    )
    data = Dataset(schema, codes.view(np.uint16), selection.weights)
    if codes.min() != MISSING:
        return data
    if empty := list(compress(schema.names, codes.max(axis=1) == MISSING)):
        raise ValueError(f"There are no values in column {quoted(empty)}. Drop it.")
    filled = selection.filled_rows(codes.max(axis=0) != MISSING, schema.markers)
    return _with_gaps(data.take(np.flatnonzero(filled)), missing)


def encode_mixed(
    frame: pd.DataFrame,
    *,
    variable_types: VariableTypes | None = None,
    state_names: StateNames | None = None,
    missing_values: Collection[Hashable] | None = None,
    weights: Floats | None = None,
) -> Dataset:
    """Encode every row of a frame that `select` has checked, and keep measurements continuous.

    >>> data = encode_mixed(pd.DataFrame({"rooms": [2, 3, 2], "area": [41.5, 70.0, None]}))
    >>> data.schema.types, data.values.tolist()
    ({'rooms': 'nominal', 'area': 'continuous'}, [[0.0, 1.0, 0.0], [41.5, 70.0, nan]])
    """
    declared, markers = declared_states(state_names), missing_markers(missing_values)
    schema, values = Schema.fit_transform(
        WeightedRows(frame, frame, weights),
        state_names=declared,
        missing_values=markers,
        types=find_types(frame, variable_types, declared, markers),
    )
    return Dataset(schema, values, weights)


def thinned(weights: Floats, share: float, rng: np.random.Generator) -> Floats:
    """Keep each copy of a row by that chance. A weight's fraction counts as one more copy."""
    n_copies = np.floor(np.minimum(weights, 2**53))
    is_rest_kept = rng.random(len(weights)) < share
    return rng.binomial(n_copies.astype(np.int64), share) + is_rest_kept * (weights - n_copies)


def _with_gaps(data: Dataset, missing: Missing) -> Dataset:
    """Deal with the codes that are `MISSING`, in place."""
    codes = data.values.view(np.int16)
    if not (gaps := codes == MISSING).any():
        return data
    if missing == "drop":
        if not len(complete := np.flatnonzero(~gaps.any(axis=0))):
            raise ValueError(
                "missing='drop' leaves no rows. Cells are most often missing in column "
                f"{data.names[gaps.sum(axis=1).argmax()]!r}. Drop it, or use missing='em'."
            )
        return data.take(complete)
    if missing == "state":
        variables = data.schema.variables.copy()
        for place in np.flatnonzero(gaps.any(axis=1)):
            states = list(dict.fromkeys([*variables[place].states, GAP_STATE]))
            variables[place] = variables[place]._replace(states=states)
            codes[place, gaps[place]] = states.index(GAP_STATE)
        return replace(data, schema=replace(data.schema, variables=variables))
    np.copyto(codes, codes.max(axis=1, keepdims=True), where=gaps)  # Constants stay constant.
    return replace(data, gaps=gaps)
