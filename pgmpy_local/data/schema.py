"""The schema: what a table's columns are, and how to read them as numbers.

Users have labels, text, categories, measurements and gaps. Everything below this layer has
*variables*, known by their positions, and *codes*, the positions of cells among their variable's
states. A schema is fitted once, to the rows that a network is learned from, or taken from a
network. It then reads any later rows in the same way, as a scikit-learn transformer does.
"""

import math
from collections.abc import Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain
from numbers import Real
from typing import Any, Literal, NamedTuple, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pgmpy_local._options import Choice, check
from pgmpy_local._typing import Bools, Floats, Ints, StateNames
from pgmpy_local.data.binning import Bins, Cuts, bin_medians, check_bins, cut, wanted_cuts
from pgmpy_local.data.frames import (
    WeightedRows,
    check_frame,
    declared_states,
    missing_markers,
    select,
)
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.numeric import VariableType, read_numbers
from pgmpy_local.data.states import (
    GAP_STATE,
    MISSING,
    encode_column,
    has_order,
    match_states,
    unknown_states,
)

Unseen = Literal["error", "missing"]

_REMEDY = (
    "make the column categorical before you split and fit, or pass state_names, so that every "
    "state is known. The prediction functions also take unseen='missing'"
)


class Variable(NamedTuple):
    """One column.

    Attributes
    ----------
    states
        In the order of their codes. A continuous variable has none, and a binned one has intervals.
    is_ordered
        Whether that order means something, as it does for numbers, bins and ordered categories.
    medians
        If it was binned, a typical number for each bin that had any.
    """

    name: Hashable
    states: list[Hashable]
    is_ordered: bool = False
    medians: Sequence[float] = ()

    @classmethod
    def binned(
        cls, name: Hashable, numbers: Floats, weights: Floats | None, cuts: Cuts
    ) -> tuple[Self, Ints]:
        """Cut numbers into intervals, and return the variable and the codes."""
        intervals, codes, medians = cut(name, numbers, weights, cuts)
        return cls(name, intervals, True, medians), codes

    def code(self, cell: object) -> int:
        """Return the position of a state, or of the interval that holds a number."""
        if cell is None or pd.isna(cell) is True:
            return self.states.index(GAP_STATE) if GAP_STATE in self.states else MISSING
        codes: dict[object, int] = {state: code for code, state in enumerate(self.states)}
        if isinstance(cell, Hashable) and cell in codes:
            return codes[cell]
        for code, state in enumerate(self.states if isinstance(cell, Real) else ()):
            if isinstance(state, pd.Interval) and isinstance(state.left, Real) and cell in state:
                return code
        raise ValueError(
            f"Node {self.name!r} has no state {cell!r}. Its states are {quoted(self.states)}."
        )


@dataclass(frozen=True, eq=False)
class Schema:
    """A table's variables, and the values that mark a missing cell besides NaN and None.

    >>> schema = Schema.of({"sky": ["rain", "sun"], "wet": [False, True]}, missing_values=["?"])
    >>> schema.transform(pd.DataFrame({"sky": ["sun", "?", "rain"]})).tolist()
    [[1, -1, 0], [-1, -1, -1]]
    """

    variables: list[Variable]
    markers: frozenset[Hashable] = frozenset()

    @classmethod
    def of(
        cls, state_names: StateNames, missing_values: Collection[Hashable] | None = None
    ) -> Self:
        """Return the schema of a network that has these states."""
        variables = [Variable(name, list(states)) for name, states in state_names.items()]
        return cls(variables, missing_markers(missing_values))

    @classmethod
    def fit_transform(
        cls,
        selection: WeightedRows,
        *,
        state_names: StateNames | None,
        missing_values: Collection[Hashable] | None,
        bins: Bins | None = None,
        types: Mapping[Hashable, VariableType] | None = None,
    ) -> tuple[Self, NDArray[Any]]:
        """Find the schema of some rows, and return it with their values by variable and row.

        Those are codes, with `MISSING` for a gap. With `types`, they are floats, with NaN.
        """
        (frame, whole, weights), markers = selection, missing_markers(missing_values)
        declared, n_observations = declared_states(state_names, selection), selection.n_observations
        check_bins(bins, whole, declared)
        variables, values = [], np.empty(frame.shape[::-1], np.float64 if types else np.int16)
        for row, (name, column) in zip(values, frame.items(), strict=True):
            if types and types[name] == "continuous":
                variable, row[:] = Variable(name, []), read_numbers(column, markers)
            elif name not in declared and (cuts := wanted_cuts(bins, column, markers)) is not None:
                variable, row[:] = Variable.binned(
                    name, read_numbers(column, markers), weights, cuts
                )
            else:
                codes, states = encode_column(
                    name,
                    column.array,
                    declared=declared.get(name),
                    missing_values=markers,
                    n_observations=n_observations,
                    allows_fractions=bool(types),
                )
                has_own_bins = (
                    bins is not None and name in declared and isinstance(states[0], pd.Interval)
                )
                medians = bin_medians(column, codes, weights) if has_own_bins else []
                variable = Variable(name, states, has_order(column.array, states), medians)
                row[:] = as_floats(codes) if types else codes
            variables.append(variable)
        return cls(variables, markers), values

    def transform(
        self, frame: pd.DataFrame, *, hidden: Collection[Hashable] = (), unseen: Unseen = "error"
    ) -> NDArray[np.int32]:
        """Return the codes by variable and row. Absent and `hidden` columns are `MISSING`."""
        check("unseen", unseen, Choice(get_args(Unseen)))
        check_frame(frame)
        codes = np.full((len(self.variables), len(frame)), MISSING, dtype=np.int32)
        if frame.empty:
            return codes
        columns = self.columns(frame)
        for row, (name, states, *_) in zip(codes, self.variables, strict=True):
            if name in columns and name not in hidden:
                row[:], unknown = match_states(name, columns[name].array, states, self.markers)
                if unknown and unseen == "error":
                    raise unknown_states(name, unknown, states, _REMEDY)
                _check_not_retyped(name, unknown, states)
                if GAP_STATE in states:
                    row[row == MISSING] = states.index(GAP_STATE)
        return codes

    def transform_row(self, cells: Mapping[Hashable, object]) -> NDArray[np.int32]:
        """Return what `transform` does for one row, which is given by variable, but far sooner."""
        codes = np.full((len(self.variables), 1), MISSING, dtype=np.int32)
        for variable, cell in zip(self.positions(cells), cells.values(), strict=True):
            codes[variable] = self.variables[variable].code(cell)
        return codes

    def positions(self, names: Iterable[Hashable]) -> list[int]:
        """Return the variables that have these labels."""
        if isinstance(names, str) or not isinstance(names, Iterable):
            raise TypeError(f"Nodes must be given as a list, such as [{names!r}].")
        names = list(names)
        if unknown := [n for n in names if not (isinstance(n, Hashable) and n in self.position)]:
            raise ValueError(
                f"The network has no node {quoted(unknown)}. Its nodes are {quoted(self.names)}."
            )
        return [self.position[name] for name in names]

    def transform_mixed(self, frame: pd.DataFrame) -> Floats:
        """Return the codes and the continuous variables' numbers, with NaN for a gap."""
        frame, continuous = select(frame, self.names), self.of_type("continuous")
        values = as_floats(self.transform(frame, hidden=continuous))
        for name in continuous:
            values[self.position[name]] = read_numbers(frame[name], self.markers)
        return values

    def columns(self, frame: pd.DataFrame) -> dict[Hashable, pd.Series]:
        """Return the columns that are variables. One that is surely misnamed is an error."""
        labels, known = frame.columns.tolist(), self.position
        present = set(labels)
        absent = {str(name).strip().casefold(): name for name in known if name not in present}
        for label in labels:
            if label not in known and (spelling := str(label).strip().casefold()) in absent:
                raise ValueError(
                    f"The data has a column {label!r}, but the network calls it "
                    f"{absent[spelling]!r}. Rename it."
                )
        if present.isdisjoint(known):
            raise ValueError(f"The data has none of the network's columns: {quoted(known)}.")
        return dict(select(frame, [label for label in labels if label in known]).items())

    @cached_property
    def names(self) -> list[Hashable]:
        """Each variable's column label."""
        return [variable.name for variable in self.variables]

    @cached_property
    def position(self) -> dict[Hashable, int]:
        """The variable that has each label."""
        return {name: variable for variable, name in enumerate(self.names)}

    @cached_property
    def states(self) -> list[list[Hashable]]:
        """Each variable's states."""
        return [variable.states for variable in self.variables]

    @cached_property
    def n_states(self) -> Ints:
        """Each variable's number of states."""
        return np.array(list(map(len, self.states)), dtype=np.intp)

    @cached_property
    def is_ordered(self) -> Bools:
        """Whether each variable's states have an order."""
        return np.array([variable.is_ordered for variable in self.variables])

    def index(self, variables: Iterable[int]) -> pd.MultiIndex:
        """Return a label for each state of some variables: the variable's name, and the state.

        An index takes True for 1. If both are states, it shows 1, which misleads less.
        """
        names, states = zip(*(self.variables[variable][:2] for variable in variables), strict=True)
        codes, distinct = pd.factorize(np.fromiter(chain(*states), dtype=object))
        numbers = {state: state for state in chain(*states) if not isinstance(state, bool)}
        distinct = [numbers.get(state, state) for state in distinct]
        levels = [
            pd.Index(labels, dtype=object, tupleize_cols=False) for labels in (names, distinct)
        ]
        owners = np.arange(len(names)).repeat(list(map(len, states)))
        return pd.MultiIndex(levels, [owners, codes], names=["variable", "state"])

    @property
    def state_names(self) -> dict[Hashable, list[Hashable]]:
        """The states by label, as pgmpy takes them."""
        return dict(zip(self.names, self.states, strict=True))

    @property
    def types(self) -> dict[Hashable, VariableType]:
        """The types by label."""
        return {name: "nominal" if states else "continuous" for name, states, *_ in self.variables}

    @property
    def intervals(self) -> dict[Hashable, pd.IntervalIndex]:
        """The bins by label, of the variables that were binned."""
        return {v.name: pd.IntervalIndex(v.states) for v in self.variables if v.medians}

    def of_type(self, kind: VariableType) -> list[Hashable]:
        """Return the labels of the continuous, or of the nominal variables."""
        return [name for name, found in self.types.items() if found == kind]

    def shape(self, variables: Iterable[int]) -> list[int]:
        """Return the numbers of states of some variables."""
        return list(map(self.n_states.item, variables))

    def n_configurations(self, variables: Iterable[int]) -> int:
        """Return the number of ways to give each of some variables a state."""
        return math.prod(map(self.n_states.item, variables))

    def select(self, variables: Iterable[int]) -> Self:
        """Return the schema of some variables."""
        return replace(self, variables=[self.variables[variable] for variable in variables])

    def repeated(self, names: Sequence[Hashable]) -> Self:
        """Return the variables over and over under new names, one set for each time step."""
        copies = zip(self.variables * (len(names) // len(self.variables)), names, strict=True)
        return replace(self, variables=[variable._replace(name=name) for variable, name in copies])


def as_floats(codes: NDArray[np.integer]) -> Floats:
    """Return codes as they stand beside numbers: with NaN for a gap."""
    return np.where(codes == MISSING, np.nan, codes)


def _check_not_retyped(name: Hashable, unknown: list[Hashable], states: list[Hashable]) -> None:
    """Refuse to take for a gap what is surely a state, such as "1" for 1."""
    by_text = {_as_text(state): state for state in states} if unknown else {}
    for value in unknown:
        if (text := _as_text(value)) in by_text:
            raise ValueError(
                f"Column {name!r} holds {value!r}, but the network has that state as "
                f"{by_text[text]!r}. Read or convert the column as it was for fitting."
            )


def _as_text(value: Hashable) -> str:
    return str(value).strip().removesuffix(".0")
