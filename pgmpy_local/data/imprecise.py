"""Reading cells that say "one of these": a set, a range of numbers, or a code for either.

Such a column is taken apart into the *members* of its cells. Those that are single values are read
as any precise column is, and the cells are then put together again as `Sets`.
"""

import math
import re
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence, Set
from itertools import compress, pairwise
from typing import Any, Literal, NamedTuple, Self

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from pgmpy_local._typing import Bools, Ints
from pgmpy_local.data.cells import MISSING, Markers, factorize, is_gap, spelling
from pgmpy_local.data.joining import Members, sets_of
from pgmpy_local.data.labels import sorted_labels
from pgmpy_local.data.ranges import ends_of, stand_ins_of_empty
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.state_sets import CodeBook
from pgmpy_local.data.variable import Codes, Column, Unseen, Variable

SET_TYPES = (Set, list, range, np.ndarray, ExtensionArray, pd.Index, pd.Series)
_MIXED = ("mixed", "mixed-integer", "unknown-array")  # What pandas infers for a column with sets.
_IN_BRACKETS = re.compile(r"(?:frozenset\()?([\[({]|set\()(.*?)[\])}]+", re.DOTALL)


class Cells(NamedTuple):
    """A column that has imprecise cells.

    Attributes
    ----------
    values, ranges
        The members, each once. The ranges are those that are intervals, and no states.
    places, owners
        For the members of all the distinct cells in turn, the place among the values and then the
        ranges, and the cell. A missing cell has none.
    positions
        For each row, the position of its cell among the distinct ones.
    categories
        If the column is categorical, its dtype without the sets and codes.
    """

    name: Hashable
    values: list[Hashable]
    ranges: list[pd.Interval]
    places: Ints
    owners: Ints
    positions: Codes
    categories: pd.CategoricalDtype | None = None

    @classmethod
    def of(
        cls,
        name: Hashable,
        members: list[Any],
        owners: Ints,
        positions: Codes,
        states: Collection[Hashable],
    ) -> Self:
        """Part the members into values and ranges. An interval among the `states` is a value."""
        is_range = np.array([isinstance(member, pd.Interval) for member in members], bool)
        if states:
            is_range[is_range] = [own not in states for own in compress(members, is_range)]
        # A column of intervals can hold a number only as an interval from itself to itself.
        members = members.copy()
        for place in np.flatnonzero(is_range).tolist():
            if _is_point(members[place]):
                members[place] = members[place].left
                is_range[place] = False

        places = np.empty(len(members), dtype=np.intp)
        values, places[~is_range] = _distinct(compress(members, (~is_range).tolist()))
        ranges, places[is_range] = _distinct(compress(members, is_range.tolist()))
        return cls(name, values, ranges, places + is_range * len(values), owners, positions)

    @property
    def is_single(self) -> Bools:
        """Whether each member is the only one of its cell."""
        return np.bincount(self.owners)[self.owners] == 1

    def by_row(self, chosen: Bools, entries: np.ndarray, default: object) -> np.ndarray:
        """Give each row the entry for its cell's `chosen` member, or else the default."""
        # The position -1 finds an extra last entry, which is that of a gap.
        by_cell = np.full(int(self.positions.max(initial=0)) + 2, default, entries.dtype)
        by_cell[self.owners[chosen]] = entries[chosen]
        return by_cell[self.positions]

    def plain(self, n_stand_ins: int, states: Sequence[Hashable] = ()) -> pd.Series:
        """Return a precise column of the `values`, from which to find the variable.

        A range that holds none of them and none of the `states`, as "over 90" may, gets up to so
        many numbers to stand in for it.
        """
        values = list(self.values)
        if n_stand_ins and self.ranges:
            values += stand_ins_of_empty(self.ranges, [*values, *states], n_stand_ins)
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
        of_ranges = _read_ranges(self.ranges, variable)
        # A range that is not on the variable's scale is a value that it lacks.
        is_value = np.append(np.ones(len(self.values), bool), np.isnan(of_ranges.lows))
        n_values = np.count_nonzero(is_value)
        places = np.argsort(~is_value, kind="stable").argsort(kind="stable")[self.places]
        encoded = encode(list(compress([*self.values, *self.ranges], is_value.tolist())))

        is_precise = self.is_single & (places < n_values)
        of_rows = self.by_row(is_precise, places, MISSING)
        codes = np.append(encoded.codes, MISSING)[of_rows]
        numbers = None if encoded.numbers is None else np.append(encoded.numbers, np.nan)[of_rows]

        # A member that counts as missing leaves the cell open to every state.
        is_missing = np.isin(places, np.flatnonzero(encoded.codes == MISSING))
        is_in_set = ~is_precise & ~np.isin(self.owners, self.owners[is_missing])
        if not is_in_set.any():
            return Column(codes, numbers), None
        members = _as_members(encoded, variable).followed_by(
            of_ranges.take(~np.isnan(of_ranges.lows))
        )
        sets = sets_of(members.take(places[is_in_set]), self.owners[is_in_set], self.positions)
        return Column(codes, numbers), sets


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
    owners = np.zeros(len(members), np.intp)
    cells = Cells.of(variable.name, members, owners, owners[:1], variable.states)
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
    is_set = np.array([isinstance(own, frozenset) and own not in known for own in meanings], bool)

    # A categorical lists values that no row has. They must not become members.
    is_used = np.bincount(positions + 1, minlength=len(distinct) + 1)[1:] > 0
    if markers:
        is_used &= np.array([not is_gap(cell, markers) for cell in meanings], bool)
    singles = np.flatnonzero(is_used & ~is_set)
    members = [meanings[position] for position in singles.tolist()]
    owners = singles.tolist()
    for position in np.flatnonzero(is_used & is_set).tolist():
        cell: Any = meanings[position]
        if problem := _problem(cell, markers):
            row = column.index[positions == position].tolist()[0]
            raise ValueError(f"The cell in row {row!r} of column {column.name!r} is {problem}.")
        members += sorted_labels(cell)
        owners += [position] * len(cell)

    categories = None
    if isinstance(column.dtype, pd.CategoricalDtype):
        plain = [cell for cell, is_own in zip(distinct, is_set, strict=True) if not is_own]
        categories = pd.CategoricalDtype(pd.Index(plain, tupleize_cols=False), column.dtype.ordered)
        if states is None:
            known = set(plain)
    has_ranges = any(isinstance(own, pd.Interval) and own not in known for own in members)
    if has_ranges and states is None and _are_bins(members):
        known = set(members)
        has_ranges = False
    if not has_ranges and not is_set.any():
        return None
    order = np.argsort(owners, kind="stable")
    members = [members[place] for place in order.tolist()]
    cells = Cells.of(column.name, members, np.array(owners, np.intp)[order], positions, known)
    return cells._replace(categories=categories)


def with_frozen_sets(column: pd.Series) -> pd.Series:
    """Return the column with every kind of set in the one form that can be hashed."""
    if pd.api.types.infer_dtype(column) not in _MIXED:
        return column
    return pd.Series(_frozen(column.name, column.tolist()), column.index, object, column.name)


def _frozen(name: Hashable, cells: list[Any]) -> list[Hashable]:
    try:
        kinds = {kind for kind in set(map(type, cells)) if issubclass(kind, SET_TYPES)}
        frozen = [frozenset(cell) if type(cell) in kinds else cell for cell in cells]
        hash(tuple(frozen))
    except TypeError as error:
        raise ValueError(
            f"Column {name!r} holds a nested list or a mapping. A cell must be a state, or a set "
            "or list of states."
        ) from error
    return frozen


def _distinct(members: Iterable[Any]) -> tuple[list[Any], list[int]]:
    """Return each member once, and the place of each among those."""
    place_of: dict[Hashable, int] = {}
    places = [place_of.setdefault(member, len(place_of)) for member in members]
    return list(place_of), places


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
    return bool(interval.closed == "both" and interval.left == interval.right)


def _are_bins(members: Collection[Hashable]) -> bool:
    """Say whether a column's intervals are its states: they lie apart, and it has no numbers."""
    scale = Scale.of(member for member in members if isinstance(member, pd.Interval))
    if not all(map(math.isnan, map(scale.number, members))):
        return False
    intervals = {member for member in members if isinstance(member, pd.Interval)}
    if any(map(_is_point, intervals)):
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


def _read_ranges(ranges: list[pd.Interval], variable: Variable) -> Members:
    """Return ranges as members, whose ends are NaN if they are not on the variable's scale."""
    codes = np.full(len(ranges), MISSING)
    if not variable.is_measured and np.isnan(variable.scale.numbers(variable.states)).all():
        return Members(codes * np.nan, codes * np.nan, codes)
    lows, highs = ends_of(ranges, variable.scale)
    if empty := sorted_labels(list(compress(ranges, lows > highs))):
        raise ValueError(
            f"Column {variable.name!r} holds the interval {empty[0]}, which is empty. For a single "
            "number, give that number, or an interval that is closed on both sides."
        )
    return Members(lows, highs, codes)


def _as_members(encoded: Column, variable: Variable) -> Members:
    """Return single values as members. Those that count as missing mean nothing."""
    codes = encoded.codes.astype(np.intp)
    numbers = np.full(len(codes), np.nan) if encoded.numbers is None else encoded.numbers
    is_number = variable.is_measured & np.isfinite(numbers) & (codes < max(len(variable.states), 1))
    points = np.append(variable.scale.numbers(variable.states), np.nan)
    points = np.where(is_number, numbers, points.take(codes, mode="clip"))
    return Members(points, points, np.where(is_number, MISSING, codes))
