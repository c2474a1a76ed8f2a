"""Reading cells that say "one of these": a set, a range of numbers, or a code for either.

Such a column is taken apart into the *members* of its cells. Those that are single values are read
as any precise column is, and the cells are then put together again as `Sets`.
"""

import math
import re
from collections.abc import Callable, Collection, Container, Hashable, Iterable, Sequence, Set
from itertools import chain, pairwise
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from pgmpy_local.data.cells import MISSING, Markers, factorize, is_gap, spelling
from pgmpy_local.data.labels import sorted_labels
from pgmpy_local.data.ranges import stand_ins_of_empty
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.state_sets import CodeBook
from pgmpy_local.data.variable import Codes, Column, Unseen, Variable, least_and_greatest

SET_TYPES = (Set, list, range, np.ndarray, ExtensionArray, pd.Index, pd.Series)
_MIXED = ("mixed", "mixed-integer", "unknown-array")  # What pandas infers for a column with sets.
_IN_BRACKETS = re.compile(r"(?:frozenset\()?([\[({]|set\()(.*?)[\])}]+", re.DOTALL)


class _Member(NamedTuple):
    """One member of a set, as `Sets` describes it."""

    low: float
    high: float
    code: int


class Cells(NamedTuple):
    """A column that has imprecise cells.

    Attributes
    ----------
    members
        Those of each distinct cell. A missing cell has none.
    positions
        For each row, the position of its cell among the distinct ones.
    ranges
        The members that are intervals, and no states.
    categories
        If the column is categorical, its dtype without the sets and codes.
    """

    name: Hashable
    members: list[list[Hashable]]
    positions: Codes
    ranges: set[Hashable]
    categories: pd.CategoricalDtype | None

    @property
    def values(self) -> list[Hashable]:
        """The other members, each once."""
        return [m for m in dict.fromkeys(chain(*self.members)) if m not in self.ranges]

    def plain(self, n_stand_ins: int, states: Sequence[Hashable] = ()) -> pd.Series:
        """Return a precise column of the `values`, from which to find the variable.

        A range that holds none of them and none of the `states`, as "over 90" may, gets up to so
        many numbers to stand in for it.
        """
        values = self.values
        if n_stand_ins and self.ranges:
            values += stand_ins_of_empty(
                sorted_labels(self.ranges), [*values, *states], n_stand_ins
            )
        column = pd.Series(values, dtype=object, name=self.name).infer_objects()
        if self.categories is None:
            return column
        known = self.categories.categories.tolist()
        new = sorted_labels(set(values).difference(known))
        labels = pd.Index([*known, *new], tupleize_cols=False)
        return column.astype(pd.CategoricalDtype(labels, self.categories.ordered and not new))

    def read(
        self, variable: Variable, unseen: Unseen | Literal["state"], remedy: str
    ) -> tuple[Column, Sets | None]:
        """Encode the cells as `Variable.read` does, with a gap for each that has a set."""

        def read_values(values: list[Hashable]) -> Column:
            column = pd.Series(values, dtype=object, name=self.name).infer_objects()
            return variable.read(column, unseen, remedy)

        return self.encoded(variable, read_values)

    def encoded(
        self, variable: Variable, encode: Callable[[list[Hashable]], Column]
    ) -> tuple[Column, Sets | None]:
        """Put the cells together again, given what encodes their single values."""
        member_of = _read_ranges(self.ranges, variable)
        values = [m for m in dict.fromkeys(chain(*self.members)) if m not in member_of]
        encoded = encode(values)
        in_sets = set(chain(*(cell for cell in self.members if len(cell) > 1)))
        member_of |= _as_members(values, encoded, variable, in_sets)

        # The position -1 finds an extra last entry, which is that of a gap.
        place_of = {value: place for place, value in enumerate(values)}
        places = np.full(len(self.members) + 1, MISSING)
        joined = {}
        for position, cell in enumerate(self.members):
            if len(cell) == 1 and cell[0] in place_of:
                places[position] = place_of[cell[0]]
            # A member that counts as missing leaves the cell open to every state.
            elif cell and all(member in member_of for member in cell):
                joined[position] = _without_overlaps(member_of[member] for member in cell)

        places = places[self.positions]
        codes = np.append(encoded.codes, MISSING)[places]
        numbers = None if encoded.numbers is None else np.append(encoded.numbers, np.nan)[places]
        return Column(codes, numbers), self._sets(joined)

    def _sets(self, joined: dict[int, tuple[_Member, ...]]) -> Sets | None:
        """Return the sets of some distinct cells, in an order that does not depend on the rows."""
        if not joined:
            return None
        distinct = sorted(set(joined.values()))
        number_of = {members: number for number, members in enumerate(distinct)}
        of_cell = np.full(len(self.members) + 1, MISSING)
        of_cell[list(joined)] = [number_of[members] for members in joined.values()]
        owners = np.arange(len(distinct)).repeat(list(map(len, distinct)))
        lows, highs, codes = np.array(list(chain(*distinct)), dtype=float).T
        is_label = lows > highs
        lows[is_label] = highs[is_label] = np.nan
        return Sets(of_cell[self.positions], owners, codes.astype(np.intp), lows, highs)


def may_be_imprecise(column: pd.Series, variable: Variable) -> bool:
    """Say, without looking at its cells, whether a column could hold sets, intervals or codes."""
    return column.dtype.kind == "O" or bool(variable.state_sets)


def read_cell(cell: Any, variable: Variable) -> tuple[Column, Sets | None]:
    """Encode one piece of evidence, as `Variable.encode_cell` does a precise one."""
    if variable.state_sets:
        cell = variable.state_sets.get(spelling(cell), cell)
    if not isinstance(cell, (*SET_TYPES, pd.Interval)):
        return variable.encode_cell(cell), None
    [cell] = _frozen(variable.name, [cell])
    if cell in variable.states:
        return variable.encode_cell(cell), None
    if problem := isinstance(cell, frozenset) and _problem(cell, variable.markers):
        raise ValueError(f"The evidence for {variable.name!r} is {problem}.")

    def encode_values(values: list[Hashable]) -> Column:
        each = [variable.encode_cell(value) for value in values]
        numbers = [np.nan if own.numbers is None else own.numbers.item() for own in each]
        return Column(np.array([own.codes.item() for own in each], np.intp), np.array(numbers))

    members = sorted_labels(cell) if isinstance(cell, frozenset) else [cell]
    ranges = {m for m in members if isinstance(m, pd.Interval) and m not in variable.states}
    cells = _with_points(Cells(variable.name, [members], np.zeros(1, np.intp), ranges, None))
    column, sets = cells.encoded(variable, encode_values)
    # As with a precise cell, there is a number only where it says more than the code.
    has_number = column.numbers is not None and not np.isnan(column.numbers).all()
    return (column if has_number else Column(column.codes)), sets


def split(
    column: pd.Series, book: CodeBook, markers: Markers, states: Collection[Hashable] | None
) -> Cells | None:
    """Take a column apart, unless it is precise. Its `states` are None until they are found."""
    if not book and not _may_have_sets(column):
        return None
    column = with_frozen_sets(column)
    positions, distinct = factorize(column)
    known = set(states or ())
    meanings = [book.get(spelling(cell), cell) for cell in distinct] if book else distinct
    is_set = [isinstance(cell, frozenset) and cell not in known for cell in meanings]

    # A categorical lists values that no row has. They must not become members.
    is_used = np.bincount(positions + 1, minlength=len(distinct) + 1)[1:] > 0
    members: list[list[Hashable]] = []
    for position, cell in enumerate(meanings):
        if not is_used[position] or (markers and is_gap(cell, markers)):
            members.append([])
        elif not (is_set[position] and isinstance(cell, frozenset)):
            members.append([cell])
        elif problem := _problem(cell, markers):
            row = column.index[positions == position].tolist()[0]
            raise ValueError(f"The cell in row {row!r} of column {column.name!r} is {problem}.")
        else:
            members.append(sorted_labels(cell))

    categories = None
    if isinstance(column.dtype, pd.CategoricalDtype):
        plain = [cell for cell, is_own in zip(distinct, is_set, strict=True) if not is_own]
        categories = pd.CategoricalDtype(pd.Index(plain, tupleize_cols=False), column.dtype.ordered)
        if states is None:
            known = set(plain)
    everything = set(chain(*members))
    ranges: set[Hashable] = {m for m in everything - known if isinstance(m, pd.Interval)}
    if states is None and ranges and _are_bins(everything):
        ranges = set()
    if not ranges and not any(is_set):
        return None
    return _with_points(Cells(column.name, members, positions, ranges, categories))


def with_frozen_sets(column: pd.Series) -> pd.Series:
    """Return the column with every kind of set in the one form that can be hashed."""
    if pd.api.types.infer_dtype(column) not in _MIXED:
        return column
    return pd.Series(_frozen(column.name, column.tolist()), column.index, object, column.name)


def _frozen(name: Hashable, cells: list[Any]) -> list[Hashable]:
    try:
        frozen = [frozenset(cell) if isinstance(cell, SET_TYPES) else cell for cell in cells]
        hash(tuple(frozen))
    except TypeError as error:
        raise ValueError(
            f"Column {name!r} holds a nested list or a mapping. A cell must be a state, or a set "
            "or list of states."
        ) from error
    return frozen


def _with_points(cells: Cells) -> Cells:
    """Take an interval from a number to itself for that number, as a column of intervals must."""
    points = {m: m.left for m in cells.ranges if isinstance(m, pd.Interval) and _is_point(m)}
    if not points:
        return cells
    members = [[points.get(member, member) for member in cell] for cell in cells.members]
    return cells._replace(members=members, ranges=cells.ranges.difference(points))


def check_no_disguised_sets(name: Hashable, states: Collection[Hashable]) -> None:
    """Refuse states that list other states, as sets do that have been through a CSV file.

    >>> check_no_disguised_sets("age", ["[0, 5]", "(5, 10]", "[unknown]"])
    >>> check_no_disguised_sets("base", ["A", "['A', 'G']"])  # doctest: +ELLIPSIS
    Traceback (most recent call last):
    ValueError: Column 'base' holds "['A', 'G']", which is not a set or a list...
    """
    items_of = {state: items for state in states if (items := _items(state)) is not None}
    if not items_of:
        return
    singles = {spelling(state) for state in states if state not in items_of}
    # In a column of lists, a precise cell comes back from a file as a list of one.
    singles.update(*(own for s, own in items_of.items() if isinstance(s, str) and len(own) == 1))
    for state, items in items_of.items():
        if len(items) != 1 and (not items or not singles.isdisjoint(items)):
            raise ValueError(
                f"Column {name!r} holds {state!r}, which is not a set or a list. If it means one "
                "of several states, convert it or put it in state_sets. If it is one state, use "
                "astype('category')."
            )


def _items(state: Hashable) -> list[Hashable] | None:
    """Return the spellings of what a tuple lists, or text in brackets. Other states list none."""
    if isinstance(state, tuple):
        return list(map(spelling, state))
    match = _IN_BRACKETS.fullmatch(state) if isinstance(state, str) else None
    if not match or match[1] + match[0][-1] in ("(]", "[)"):  # Those are bins.
        return None
    quoted_or_bare = re.findall(r"""'([^']*)'|"([^"]*)"|([^\s,]+)""", match[2])
    return [spelling("".join(parts)) for parts in quoted_or_bare]


def _may_have_sets(column: pd.Series) -> bool:
    """Rule out most columns by their dtype, or by one quick pass over their objects."""
    if column.dtype.kind != "O":
        return False
    cells = column.array
    values = cells.categories if isinstance(cells, pd.Categorical) else column
    return pd.api.types.infer_dtype(values) in (*_MIXED, "interval")


def _is_point(interval: pd.Interval) -> bool:
    return bool(interval.left == interval.right and interval.closed == "both")


def _are_bins(members: Collection[Hashable]) -> bool:
    """Say whether a column's intervals are its states: they lie apart, and it has no numbers."""
    intervals = [member for member in members if isinstance(member, pd.Interval)]
    scale = Scale.of(intervals)
    if any(map(_is_point, intervals)) or not all(map(math.isnan, map(scale.number, members))):
        return False
    ends = sorted((scale.number(own.left), scale.number(own.right)) for own in intervals)
    return not any(low < high for (_, high), (low, _) in pairwise(ends))


def _problem(members: frozenset[Hashable], markers: Markers) -> str | None:
    """Return what is wrong with a set, if anything."""
    if not members:
        return "an empty set, which allows no state. Leave it missing if it could be any"
    if any(isinstance(member, frozenset) or is_gap(member, markers) for member in members):
        return "a set with a member that is missing, or is a set itself. List only states"
    return None


def _read_ranges(ranges: Iterable[Hashable], variable: Variable) -> dict[Hashable, _Member]:
    """Return the ranges that are on a variable's scale. The others are values that it lacks."""
    if not variable.is_measured and np.isnan(variable.scale.numbers(variable.states)).all():
        return {}
    members: dict[Hashable, _Member] = {}
    for cell in ranges:
        interval = variable.scale.in_numbers(cell)
        if interval is None:
            continue
        if interval.is_empty:
            raise ValueError(
                f"Column {variable.name!r} holds the interval {cell}, which is empty. For a single "
                "number, give that number, or an interval that is closed on both sides."
            )
        members[cell] = _Member(*least_and_greatest(interval), MISSING)
    return members


def _as_members(
    values: list[Hashable], encoded: Column, variable: Variable, wanted: Container[Hashable]
) -> dict[Hashable, _Member]:
    """Return the `wanted` values as members, unless they count as missing."""
    members = {}
    numbers = np.full(len(values), np.nan) if encoded.numbers is None else encoded.numbers
    points = np.append(variable.scale.numbers(variable.states), np.nan)
    for value, code, number in zip(values, encoded.codes.tolist(), numbers.tolist(), strict=True):
        if value not in wanted or code == MISSING:
            continue
        if variable.is_measured and math.isfinite(number) and code < max(len(variable.states), 1):
            members[value] = _Member(number, number, MISSING)
        elif math.isnan(point := points.item(code)):
            members[value] = _Member(math.inf, -math.inf, code)  # Unlike NaN, these can be sorted.
        else:
            members[value] = _Member(point, point, code)
    return members


def _without_overlaps(members: Iterable[_Member]) -> tuple[_Member, ...]:
    """Return members in order, with ranges that overlap joined, so that none counts twice."""
    joined: list[_Member] = []
    for member in sorted(set(members)):
        if joined and member.code == joined[-1].code == MISSING and member.low <= joined[-1].high:
            joined[-1] = joined[-1]._replace(high=max(member.high, joined[-1].high))
        else:
            joined.append(member)
    return tuple(joined)
