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
from pgmpy_local._warn import warn
from pgmpy_local.data.frames import (
    WeightedRows,
    check_frame,
    check_split,
    missing_markers,
    select,
)
from pgmpy_local.data.histogram import Histogram
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.numeric import VariableType, raw_numbers, read_numbers
from pgmpy_local.data.states import (
    GAP_STATE,
    MISSING,
    UNSEEN,
    encode_column,
    has_order,
    is_bin,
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
    histogram
        If it was binned, where its numbers lie.
    dtype
        That of the column that it was found in, if any.
    """

    name: Hashable
    states: list[Hashable]
    is_ordered: bool = False
    histogram: Histogram | None = None
    dtype: Any = None

    def code(self, cell: object) -> int:
        """Return the position of a state, or of the interval that holds a number."""
        if cell is None or pd.isna(cell) is True:
            return self.states.index(GAP_STATE) if GAP_STATE in self.states else MISSING
        codes: dict[object, int] = {state: code for code, state in enumerate(self.states)}
        if isinstance(cell, Hashable) and cell in codes:
            return codes[cell]
        for code, state in enumerate(self.states if isinstance(cell, Real) else ()):
            if is_bin(state) and cell in state:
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
        declared: StateNames,
        markers: frozenset[Hashable],
        continuous: Collection[Hashable] = (),
        *,
        allows_fractions: bool = False,
    ) -> tuple[Self, NDArray[np.int16]]:
        """Find the schema of some rows, and return it with their codes by variable and row.

        A gap is `MISSING`, and so is every cell of a `continuous` variable.
        """
        (frame, _, weights), most_values = selection, selection.most_values
        variables, values = [], np.full(frame.shape[::-1], MISSING, np.int16)
        for codes, (name, column) in zip(values, frame.items(), strict=True):
            if name in continuous:
                variables.append(Variable(name, [], dtype=column.dtype))
                continue
            codes[:], states = encode_column(
                name,
                column.array,
                declared=declared.get(name),
                missing_values=markers,
                most_values=most_values,
                allows_fractions=allows_fractions,
            )
            numbers = raw_numbers(column, codes, states) if name in declared else None
            histogram = None if numbers is None else Histogram.of(numbers, weights)
            is_ordered = has_order(column.array, states)
            variables.append(Variable(name, states, is_ordered, histogram, column.dtype))
        return cls(variables, markers), values

    def transform(
        self, frame: pd.DataFrame, *, hidden: Collection[Hashable] = (), unseen: Unseen = "error"
    ) -> NDArray[np.int32]:
        """Return the codes by variable and row. Absent and `hidden` columns are `MISSING`."""
        check("unseen", unseen, Choice(get_args(Unseen)))
        return self.match(frame, hidden, unseen)

    def match(
        self, frame: pd.DataFrame, hidden: Collection[Hashable] = (), unseen: Unseen | None = None
    ) -> NDArray[np.int32]:
        """Do as `transform`, but by default give a value that is no state the code `UNSEEN`."""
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
                if unknown:
                    _check_unseen(name, row, unknown, states)
                    row[row == UNSEEN] = MISSING if unseen else UNSEEN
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
        frame = select(frame, self.names)
        return self.with_numbers(self.transform(frame, hidden=self.of_type("continuous")), frame)

    def with_numbers(self, codes: NDArray[np.integer], frame: pd.DataFrame) -> Floats:
        """Return the codes of a frame as floats, with its numbers for the continuous variables."""
        values = as_floats(codes)
        for name in self.of_type("continuous"):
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
            check_split(frame)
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
        return {v.name: pd.IntervalIndex(v.states) for v in self.variables if v.histogram}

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


def _check_unseen(
    name: Hashable, codes: NDArray[np.int32], unknown: list[Hashable], states: list[Hashable]
) -> None:
    """Refuse what is surely a state, such as "1" for 1, and warn if nothing at all is one."""
    by_text = {_as_text(state): state for state in states}
    for value in unknown:
        if (text := _as_text(value)) in by_text:
            raise ValueError(
                f"Column {name!r} holds {value!r}, but the network has that state as "
                f"{by_text[text]!r}. Read or convert the column as it was for fitting."
            )
    if codes.max() < 0 and np.count_nonzero(codes == UNSEEN) > 1:
        warn(
            f"Nothing in column {name!r} matches the network: it holds {quoted(unknown)}, but its "
            f"states are {quoted(states)}. Read or convert the column as it was for fitting."
        )


def _as_text(value: Hashable) -> str:
    return str(value).strip().removesuffix(".0")
