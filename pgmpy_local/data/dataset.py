"""The front door for discrete rows: a DataFrame to integer codes."""

from collections.abc import Collection, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pgmpy_local._typing import Bools, Floats, Ints, StateNames
from pgmpy_local.data.binning import Bins, with_bins
from pgmpy_local.data.frames import declared_states, missing_markers, select_weighted
from pgmpy_local.data.labels import first_positions, label_tuples, quoted
from pgmpy_local.data.options import check_choice
from pgmpy_local.data.states import GAP_STATE, MISSING, encode_column, has_order

Missing = Literal["em", "state", "drop"]


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows of discrete variables, as integers.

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
    gaps
        If any cells are missing, which. Their codes are mere placeholders until they are drawn.
    ordered
        The variables whose states have an order: numbers, bins and ordered categories.
    """

    names: list[Hashable]
    states: list[list[Hashable]]
    codes: NDArray[np.uint16]
    weights: Floats | None
    gaps: Bools | None = None
    ordered: frozenset[Hashable] = frozenset()

    @property
    def n_states(self) -> list[int]:
        """The number of states of each variable."""
        return [len(states) for states in self.states]

    @cached_property
    def sizes(self) -> Ints:
        """The same as an array."""
        return np.array(self.n_states, dtype=np.intp)

    @cached_property
    def is_ordered(self) -> Bools:
        """Whether each variable is among the `ordered`."""
        return np.array([name in self.ordered for name in self.names])

    @property
    def n_rows(self) -> float:
        """The number of rows, or their weight."""
        return self.codes.shape[1] if self.weights is None else self.weights.sum()

    @cached_property
    def row_weights(self) -> Floats:
        """The weights, even if all are 1."""
        return np.ones(self.codes.shape[1]) if self.weights is None else self.weights

    @property
    def state_names(self) -> dict[Hashable, list[Hashable]]:
        """The states by column label, as pgmpy takes them."""
        return dict(zip(self.names, self.states, strict=True))

    def constant_variables(self) -> Ints:
        """Return the variables that have the same state in every row."""
        return np.flatnonzero(self.codes.min(axis=1) == self.codes.max(axis=1))

    def distinct(self) -> Self:
        """Return each distinct complete row once, with the weight of all its copies."""
        labels = label_tuples(self.codes)
        weights = np.bincount(labels, self.weights).astype(float)
        return replace(self.take(first_positions(labels)), weights=weights)

    def select(self, variables: list[int]) -> Self:
        """Return some of the variables of complete rows."""
        names, states = [self.names[v] for v in variables], [self.states[v] for v in variables]
        return replace(self, names=names, states=states, codes=self.codes[variables])

    def take(self, rows: Ints) -> Self:
        """Return some of the rows."""
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            weights=None if self.weights is None else self.weights[rows],
            gaps=None if self.gaps is None else self.gaps.take(rows, axis=1),
        )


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
    >>> data.states, data.codes.tolist()
    ([['clear', 'rain'], [False, True]], [[1, 0], [1, 0]])
    """
    check_choice("missing", missing, get_args(Missing))
    selection = select_weighted(frame, columns, sample_weight)
    frame, weights, n_observations = selection.frame, selection.weights, selection.n_observations
    markers = missing_markers(missing_values)
    declared = with_bins(declared_states(state_names), bins, selection, markers)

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

    ordered = frozenset(compress(names, map(has_order, arrays, states)))
    data = Dataset(names, states, codes.view(np.uint16), weights, ordered=ordered)
    if codes.min() != MISSING:
        return data
    if empty := list(compress(names, codes.max(axis=1) == MISSING)):
        raise ValueError(f"There are no values in column {quoted(empty)}. Drop it.")
    filled = selection.filled_rows(codes.max(axis=0) != MISSING, markers)
    return _with_gaps(data.take(np.flatnonzero(filled)), missing)


def _with_gaps(data: Dataset, missing: Missing) -> Dataset:
    """Deal with the codes that are `MISSING`, in place."""
    codes = data.codes.view(np.int16)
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
        for variable in np.flatnonzero(gaps.any(axis=1)):
            if GAP_STATE not in (states := data.states[variable]):
                states.append(GAP_STATE)
            codes[variable, gaps[variable]] = states.index(GAP_STATE)
        return data
    np.copyto(codes, codes.max(axis=1, keepdims=True), where=gaps)  # Constants stay constant.
    return replace(data, gaps=gaps)
