"""The schema, which reads and writes every table, and the rows that it has read.

Users have labels, text, categories, measurements, dates and gaps. Everything below this layer has
*variables*, known by their positions, and *codes*, the positions of cells among their variable's
states. A schema is fitted once, to the rows that a network is learned from, and the network keeps
it. It then reads any later rows in the same way, and writes answers as the table had them.
"""

from collections.abc import Collection, Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from pgmpy_local._typing import Bools, Floats, Ints, StateNames, StateSets
from pgmpy_local.data.cells import MISSING, Markers, precision_of
from pgmpy_local.data.columns import Wanted, fit_columns
from pgmpy_local.data.filling import filled
from pgmpy_local.data.frames import columns_among, select_rows, to_pandas
from pgmpy_local.data.imprecise import may_be_imprecise, read_cell, split
from pgmpy_local.data.labels import first_positions, label_index, label_tuples, quoted
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.state_sets import CodeBooks
from pgmpy_local.data.variable import GAP_STATE, Codes, Column, Unseen, Variable
from pgmpy_local.data.variable_list import VariableList
from pgmpy_local.data.weights import WeightType

_REMEDY = (
    "make the column categorical before you split and fit, or pass state_names, so that every "
    "state is known. The prediction functions also take unseen='missing'"
)

_Read = tuple[Column, Sets | None]


@dataclass(frozen=True, eq=False)
class Schema(VariableList):
    """Reads and writes tables of some variables.

    >>> table = pd.DataFrame({"sky": ["sun", "?", "rain"], "wet": [False, True, True]})
    >>> schema = Schema.fit(table, markers=frozenset("?")).schema
    >>> rows = schema.encode(pd.DataFrame({"sky": ["rain", "?"]}))
    >>> rows.evidence().tolist()
    [[0, -1], [-1, -1]]
    >>> schema.decode(np.array([[1], [0]]))
       sky    wet
    0  sun  False
    """

    @classmethod
    def fit(
        cls,
        frame: pd.DataFrame,
        weights: Floats | None = None,
        *,
        types: Mapping[Hashable, Wanted] | None = None,
        declared: StateNames | None = None,
        markers: Markers = frozenset(),
        state_sets: StateSets | None = None,
        may_be_blank: bool = False,
    ) -> "Dataset":
        """Find the schema of a frame that `select` has checked, and return the rows under it.

        Measurements are continuous, unless `types` says otherwise or their states are `declared`.
        A column without values is an error, unless it is declared and `may_be_blank`.
        """
        declared = declared or {}
        found = fit_columns(frame, weights, types or {}, declared, markers, CodeBooks(state_sets))
        blank = [v.name for v, cells, sets in found if not sets and _is_blank(cells.codes)]
        if refused := [name for name in blank if not (may_be_blank and name in declared)]:
            raise ValueError(f"There are no values in column {quoted(refused)}. Drop it.")
        schema = cls([variable for variable, _, _ in found])
        read = {position: (cells, sets) for position, (_, cells, sets) in enumerate(found)}
        return replace(schema._assemble(read, len(frame)), weights=weights)

    @classmethod
    def of(cls, state_names: StateNames) -> Self:
        """Return the schema of which nothing is known but the states."""
        return cls([Variable(name, list(states)) for name, states in state_names.items()])

    def encode(
        self,
        frame: pd.DataFrame,
        *,
        hidden: Collection[Hashable] = (),
        unseen: Unseen | Literal["state"] = "error",
        remedy: str = _REMEDY,
    ) -> "Dataset":
        """Read every row. Absent and `hidden` columns are gaps, and other columns are ignored.

        With ``unseen="state"``, a value that is no state gets the code after the last state's.
        If it is an error, the `remedy` ends the message.
        """
        frame = to_pandas(frame)
        columns = {} if frame.empty else columns_among(frame, self.position)
        read = {
            self.position[name]: self._read(column, unseen, remedy)
            for name, column in columns.items()
            if name not in hidden
        }
        return self._assemble(read, len(frame), precision_of(columns.values()))

    def encode_sample(
        self,
        frame: pd.DataFrame,
        sample_weight: ArrayLike | None,
        weight_type: WeightType = "frequency",
        unseen: Literal["error", "state"] = "error",
    ) -> "Dataset":
        """Read rows as for learning: with every variable, and none that is blank or weighs 0."""
        rows = select_rows(frame, self.names, self.markers, sample_weight, weight_type)
        return replace(self.encode(rows.frame, unseen=unseen), weights=rows.weights)

    def encode_row(self, cells: Mapping[Hashable, Any]) -> "Dataset":
        """Read one row that is given by label, as evidence is. A frame would take far longer."""
        read = {
            position: read_cell(cell, self.variables[position])
            for position, cell in zip(self.positions(cells), cells.values(), strict=True)
        }
        return self._assemble(read, 1, precision_of(cells.values()))

    def decode(
        self, codes: Codes, numbers: Mapping[int, Floats | None] | None = None, index: Any = None
    ) -> pd.DataFrame:
        """Return the table that has these codes, of shape (n_variables, n_rows), or numbers."""
        numbers = numbers or {}
        columns = {
            position: _unindexed(variable.decode(codes[position], numbers.get(position)))
            for position, variable in enumerate(self.variables)
        }
        frame = pd.DataFrame(columns, pd.RangeIndex(codes.shape[1]))
        frame.columns = label_index(self.names)
        return frame if index is None else frame.set_axis(index)

    def fill(
        self,
        frame: pd.DataFrame,
        gaps: Bools,
        codes: Codes,
        numbers: Mapping[int, Floats] | None = None,
        shares: Mapping[int, Floats] | None = None,
    ) -> pd.DataFrame:
        """Return a copy of a frame, in whose `gaps` these codes or numbers are decoded.

        Among numbers, a bin is written as its median, or as its quantiles at the gaps' `shares`.
        Where a gap is a range, those are of the part of the bin that lies within it.
        """
        numbers = numbers or {}
        shares = shares or {}
        result = frame.copy()
        for place, (name, column) in enumerate(frame.items()):
            v = self.position.get(name)
            if v is None:
                continue
            # A set of one, or a code for it, is written out even if it is no gap.
            if gaps[v].any() or may_be_imprecise(column, self.variables[v]):
                share = shares.get(v, 0.5)
                cells = filled(column, self.variables[v], gaps[v], codes[v], numbers.get(v), share)
                result.isetitem(place, cells)
        return result

    def _read(self, column: pd.Series, unseen: Unseen | Literal["state"], remedy: str) -> _Read:
        variable = self.variables[self.position[column.name]]
        if cells := split(column, variable.state_sets, variable.markers, variable.states):
            return cells.read(variable, unseen, remedy)
        return variable.read(column, unseen, remedy), None

    def _assemble(
        self, read: Mapping[int, _Read], n_rows: int, precision: float = 0.0
    ) -> "Dataset":
        """Put the columns that have been read together. The other variables are all gaps."""
        codes = np.full((len(self.variables), n_rows), MISSING, self._code_type)
        numbers = {}
        sets = {}
        for position, (column, own) in read.items():
            codes[position] = column.codes
            if column.numbers is not None:
                numbers[position] = column.numbers
            if own is not None:
                sets[position] = own

        gaps = None
        if codes.min(initial=0) == MISSING:
            self._give_gaps_their_states(codes, read)
            is_gap = codes == MISSING
            gaps = is_gap if is_gap.any() else None
            np.maximum(codes, 0, out=codes)
        return Dataset(self, codes.view(f"u{codes.itemsize}"), None, gaps, numbers, sets, precision)

    def _give_gaps_their_states(self, codes: Codes, read: Mapping[int, _Read]) -> None:
        """Write the code of the `GAP_STATE` wherever that is meant, in place.

        A variable whose column was not `read` is unknown, rather than missing.
        """
        waiting = {v for v in read if self.variables[v].gap_code is not None}

        def settle(position: int) -> None:
            waiting.remove(position)
            variable = self.variables[position]
            is_meant = codes[position] == MISSING
            if sets := read[position][1]:
                is_meant &= ~sets.has_set
            if variable.skip:
                decider = self.position.get(variable.skip.name)
                if decider is None or decider not in read:
                    return
                if decider in waiting:  # That question may have been skipped itself.
                    settle(decider)
                answers = Column(codes[decider], read[decider][0].numbers)
                is_skipped = self.variables[decider].is_among(variable.skip.states, answers)
                if sets := read[decider][1]:
                    is_skipped |= sets.lie_among(self.variables[decider], variable.skip.states)
                is_meant &= is_skipped
            codes[position, is_meant] = variable.states.index(GAP_STATE)

        while waiting:
            settle(min(waiting))

    @cached_property
    def _code_type(self) -> type[np.signedinteger]:
        """Learners count 16-bit codes. Networks from elsewhere can need more."""
        is_small = self.n_states.max(initial=0) < np.iinfo(np.int16).max
        return np.int16 if is_small else np.int32


def _unindexed(cells: pd.Series) -> Any:
    """Return a column as a frame takes it fastest. Aligning indexes took most of the time."""
    if not isinstance(cells.dtype, np.dtype):
        return cells.array
    return cells if cells.dtype == object else cells.to_numpy()  # Objects would get another dtype.


def _is_blank(codes: Codes) -> bool:
    """Say whether every cell is missing. Mostly the first shows that they are not."""
    return bool(codes[0] == MISSING and codes.max() == MISSING)


@dataclass(frozen=True, eq=False)
class Dataset:
    """Rows under a schema.

    Attributes
    ----------
    codes
        Of shape (n_variables, n_rows): the position of each cell's state, or 0 if it is continuous.
    weights
        A positive weight for each row, or None if every row counts once.
    gaps
        Of the same shape: whether the cell is missing or imprecise; or None if none is. The code of
        a gap is valid but means nothing, until it is drawn.
    numbers
        By position, the numbers that are no states themselves, and NaN for other cells. A binned
        variable keeps them, and so does one whose new numbers were moved to the nearest state.
    sets
        By position, what the imprecise gaps allow. Any other gap allows everything. Code that does
        not heed them cannot take them for missing unawares, since `evidence` and `values` refuse.
    precision
        The relative rounding of the numbers, if any were stored in narrow floats.
    positions
        If it was read to learn from, where each row is in the table.
    """

    schema: Schema
    codes: NDArray[Any]
    weights: Floats | None = None
    gaps: Bools | None = None
    numbers: Mapping[int, Floats] = field(default_factory=dict)
    sets: Mapping[int, Sets] = field(default_factory=dict)
    precision: float = 0.0
    positions: Ints | None = None

    def __post_init__(self) -> None:
        if self.gaps is None and self.sets:  # Rows that have been completed have no sets left.
            object.__setattr__(self, "sets", {})

    @classmethod
    def of_values(cls, schema: Schema, values: Floats, weights: Floats | None = None) -> Self:
        """Return the rows that have these `values`."""
        gaps = np.isnan(values)
        is_nominal = schema.n_states > 0
        codes = np.zeros(values.shape, np.uint16)
        codes[is_nominal] = np.nan_to_num(values[is_nominal])
        numbers = {v: values[v] for v in schema.continuous}
        return cls(schema, codes, weights, gaps if gaps.any() else None, numbers)

    @property
    def names(self) -> list[Hashable]:
        """Each variable's column label."""
        return self.schema.names

    @property
    def n_rows(self) -> float:
        """The number of rows, or their weight."""
        return self.codes.shape[1] if self.weights is None else self.weights.sum()

    @cached_property
    def row_weights(self) -> Floats:
        """The weights, even if all are 1."""
        return np.ones(self.codes.shape[1]) if self.weights is None else self.weights

    @property
    def is_missing(self) -> Bools:
        """The gaps, even if there are none."""
        return np.zeros(self.codes.shape, dtype=bool) if self.gaps is None else self.gaps

    @cached_property
    def is_blank(self) -> Bools:
        """The gaps of which nothing at all is known."""
        is_blank = self.is_missing.copy() if self.sets else self.is_missing
        for variable, sets in self.sets.items():
            is_blank[variable] &= ~sets.has_set
        return is_blank

    @cached_property
    def values(self) -> Floats:
        """The rows as regressions take them: `values_of` each variable."""
        values = np.empty(self.codes.shape)
        for variable in range(len(values)):
            values[variable] = self.values_of(variable)
        return values

    def values_of(self, variable: int) -> Floats:
        """Return a continuous variable's numbers, or another's codes, with NaN for a gap."""
        if variable in self.sets:
            self.check_precise()
        if variable in self.numbers and not self.schema.states[variable]:
            return self.numbers[variable]
        codes = self.codes[variable].astype(float)
        return codes if self.gaps is None else np.where(self.gaps[variable], np.nan, codes)

    def evidence(self) -> NDArray[np.int32]:
        """Return the rows as inference takes them: the codes, with `MISSING` for a gap."""
        self.check_precise()
        if self.gaps is None:
            return self.codes.astype(np.int32)
        # `MISSING` has every bit set. That takes a single pass, where a mask would take three.
        return np.bitwise_or(self.codes, -self.gaps.view(np.int8), dtype=np.int32)

    def complete_rows(self) -> Ints:
        """Return the rows without gaps."""
        return np.flatnonzero(~self.is_missing.any(axis=0))

    def check_precise(self) -> None:
        """Refuse rows that have sets or ranges."""
        if names := [self.names[v] for v, sets in self.sets.items() if sets.has_set.any()]:
            raise ValueError(
                f"Column {quoted(names)} holds a set or a range, but here each cell must be one "
                "value or missing. DecisionGraphSearch, DecisionGraphEstimator and HybridSearch "
                "learn from such cells, and functions such as predict_proba and impute take them."
            )

    def blanked(self) -> Self:
        """Return the rows with their imprecise cells missing, for code that heeds them itself."""
        return replace(self, sets={}) if self.sets else self

    def constant_variables(self) -> Ints:
        """Return the variables that have the same value in every row, up to rounding."""
        lows = self.codes.min(axis=1).astype(float)
        highs = self.codes.max(axis=1).astype(float)
        # Codes mislead where there are numbers, and where a gap has an arbitrary code.
        misleading = set(self.numbers)
        if self.gaps is not None:
            misleading.update(np.flatnonzero(self.gaps.any(axis=1)).tolist())
        highs[list(self.sets)] = np.inf
        for variable in misleading.difference(self.sets):
            values = self.values_of(variable)
            lows[variable] = np.fmin.reduce(values)
            highs[variable] = np.fmax.reduce(values)
        return np.flatnonzero(np.isclose(lows, highs, rtol=1e-15, atol=0))

    def select(self, variables: Sequence[int]) -> Self:
        """Return some of the variables."""
        chosen = list(variables)
        return replace(
            self,
            schema=self.schema.select(chosen),
            codes=self.codes[chosen],
            gaps=None if self.gaps is None else self.gaps[chosen],
            numbers={new: self.numbers[v] for new, v in enumerate(chosen) if v in self.numbers},
            sets={new: self.sets[v] for new, v in enumerate(chosen) if v in self.sets},
        )

    def with_variable(self, variable: Variable, codes: Ints | int) -> Self:
        """Return the rows with one more variable at the end, which has no gaps."""
        schema = replace(self.schema, variables=[*self.schema.variables, variable])
        column = np.full(self.codes.shape[1], codes, self.codes.dtype)
        gaps = None if self.gaps is None else np.pad(self.gaps, ((0, 1), (0, 0)))
        return replace(self, schema=schema, codes=np.vstack([self.codes, column]), gaps=gaps)

    def take(self, rows: Ints) -> Self:
        """Return some of the rows."""
        return replace(
            self,
            codes=self.codes.take(rows, axis=1),
            weights=None if self.weights is None else self.weights[rows],
            gaps=None if self.gaps is None else self.gaps.take(rows, axis=1),
            numbers={variable: own[rows] for variable, own in self.numbers.items()},
            sets={variable: own.take(rows) for variable, own in self.sets.items()},
            positions=None if self.positions is None else self.positions[rows],
        )

    def followed_by(self, others: Sequence[Self]) -> Self:
        """Return these rows and then more, all of which were taken from the same rows."""
        parts = [self, *others]
        sets = {
            variable: own._replace(of_row=np.hstack([p.sets[variable].of_row for p in parts]))
            for variable, own in self.sets.items()
        }
        return replace(
            self,
            codes=np.hstack([part.codes for part in parts]),
            weights=np.hstack([part.row_weights for part in parts]),
            gaps=np.hstack([part.is_missing for part in parts]),
            numbers={v: np.hstack([part.numbers[v] for part in parts]) for v in self.numbers},
            sets=sets,
            positions=None,
        )

    def sample(self, n_rows: int, rng: np.random.Generator) -> Self:
        """Draw rows that count once each: by their weights, or else without replacement."""
        chances = None if self.weights is None else self.weights / self.n_rows
        rows = rng.choice(self.codes.shape[1], n_rows, replace=chances is not None, p=chances)
        return replace(self.take(rows), weights=None)

    def distinct(self) -> Self:
        """Return each distinct row of codes once, with the weight of all its copies."""
        labels = label_tuples(self.codes)
        weights = np.bincount(labels, self.weights).astype(float)
        return replace(self.take(first_positions(labels)), weights=weights)

    def discrete(self) -> Self:
        """Return the codes alone, for a stage that changes them or has no use for numbers.

        A range that lies within one bin is then no gap.
        """
        data = self._with_single_states() if self.sets else self
        has_gaps = data.gaps is not None and data.gaps.any()
        return replace(data, gaps=data.gaps if has_gaps else None, numbers={})

    def _with_single_states(self) -> Self:
        """Return the rows with a code, and no gap, for each set that allows only one state."""
        codes = self.codes.copy()
        gaps = self.is_missing.copy()
        wider = {}
        for variable, sets in self.sets.items():
            allowed = sets.shares(self.schema.variables[variable]) > 0
            is_single = sets.has_set & (allowed.sum(axis=1) == 1)[sets.of_row]
            codes[variable, is_single] = allowed.argmax(axis=1)[sets.of_row[is_single]]
            gaps[variable, is_single] = False
            wider[variable] = sets._replace(of_row=np.where(is_single, MISSING, sets.of_row))
        return replace(self, codes=codes, gaps=gaps, sets=wider)
