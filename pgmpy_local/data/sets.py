"""Cells that say "one of these states".

Such a column is taken apart into its *members*, which are read as any precise column is. Their
codes are then put together again. Each distinct set gets a code after those of the single states,
so the rows stay a matrix of integers.
"""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Set
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.extensions import ExtensionArray

from pgmpy_local._typing import Bools, Ints, StateSets
from pgmpy_local.data.cells import MISSING, Markers, factorize, is_gap
from pgmpy_local.data.labels import quoted, sorted_labels
from pgmpy_local.data.limits import check_table_size, naming
from pgmpy_local.data.variable import Codes, Column, Variable

_SETS = (Set, list, range, np.ndarray, ExtensionArray, pd.Index, pd.Series)
_ITEMS = r"""((['"\d\s-]|True|False|np\.).*)?"""
# Sets, lists, arrays and tuples as to_csv writes them, but no label such as "(0, 5]" or "[none]".
_SET_AS_TEXT = re.compile(rf"\{{.*\}}|(frozen)?set\(.*\)|\[{_ITEMS}\]|\({_ITEMS}\)", re.DOTALL)

_CodeBook = dict[Hashable, frozenset[Hashable]]
"""The set of states that each of the user's codes stands for, as "R" for "A" or "G"."""


class Members(NamedTuple):
    """A column taken apart. A precise one is its own `members`, and has no other fields.

    Attributes
    ----------
    members
        Each value that some cell allows, once.
    cells
        For each distinct cell, the positions of its members among those. A gap has none.
    positions
        For each row, the position of its cell among the distinct ones.
    """

    members: pd.Series
    cells: list[list[int]] | None = None
    positions: Codes | None = None

    def joined(self, variable: Variable, encoded: Column) -> Column:
        """Return the encoded column, given its encoded members. A set's number is their mean."""
        if self.cells is None or self.positions is None:
            return encoded
        numbers = None
        if encoded.numbers is not None:
            means = [encoded.numbers[cell].mean() if cell else np.nan for cell in self.cells]
            numbers = np.append(means, np.nan)[self.positions]
        if not variable.states:
            assert numbers is not None
            return Column(np.where(np.isnan(numbers), MISSING, 0), numbers)

        n_states = len(variable.states)
        member_codes = encoded.codes.tolist()
        # The single states keep their codes, and the set of all states comes next.
        code_of = {frozenset([state]): state for state in range(n_states)}
        code_of.setdefault(frozenset(range(n_states)), n_states)
        codes = []
        for cell in self.cells:
            allowed = frozenset(member_codes[member] for member in cell)
            if not allowed or MISSING in allowed:
                codes.append(MISSING)
            else:
                codes.append(code_of.setdefault(allowed, len(code_of)))

        with naming(variable.name):
            check_table_size(len(code_of) * n_states)
        # The extra column takes a member that is no state.
        sets = np.zeros((len(code_of), n_states + 1), dtype=bool)
        for row, allowed in zip(sets, code_of, strict=True):
            row[list(allowed)] = True
        return Column(np.array([*codes, MISSING])[self.positions], numbers, sets[:, :n_states])


class SetReader:
    """Takes columns apart under the option ``state_sets``.

    Attributes
    ----------
    by_column
        The codes that `state_sets` gives for single columns.
    """

    def __init__(self, state_sets: StateSets | None) -> None:
        if not isinstance(state_sets, Mapping | None):
            raise TypeError("state_sets must map codes to sets of states, or columns to such maps.")
        entries: Mapping[Hashable, Any] = state_sets or {}
        self.by_column = {
            name: _checked(codes) for name, codes in entries.items() if isinstance(codes, Mapping)
        }
        self._shared = _checked({k: v for k, v in entries.items() if k not in self.by_column})
        for code, members in self._shared.items():
            if code in members:
                raise ValueError(
                    f"state_sets lists {code!r} under itself. Name the columns for that."
                )

    def split(
        self, column: pd.Series, markers: Markers, states: Collection[Hashable] = ()
    ) -> Members:
        """Return the members of a column, whose `states` may be known."""
        column = _with_frozen_sets(column)
        positions, values = factorize(column)
        codes = self._codes_in(column.name, values, states, markers)
        if not any(value in codes or isinstance(value, frozenset) for value in values):
            return Members(column)

        # A categorical lists values that no row has. They must not become states.
        is_used = np.bincount(positions + 1, minlength=len(values) + 1)[1:] > 0
        place_of: dict[Hashable, int] = {}
        cells = []
        for position, value in enumerate(values):
            cell: Any = codes.get(value, value)
            if not is_used[position] or is_gap(cell, markers):
                cell = ()
            elif not isinstance(cell, frozenset):
                cell = (cell,)
            elif problem := _problem(cell, markers):
                row = column.index[positions == position].tolist()[0]
                raise ValueError(f"The cell in row {row!r} of column {column.name!r} is {problem}.")
            cells.append([place_of.setdefault(m, len(place_of)) for m in sorted_labels(cell)])

        members = pd.Series(list(place_of), dtype=object, name=column.name).infer_objects()
        if isinstance(column.dtype, pd.CategoricalDtype):
            plain = [v for v in values if v not in codes and not isinstance(v, frozenset)]
            categories = [*plain, *sorted_labels(place_of.keys() - plain)]
            members = members.astype(pd.CategoricalDtype(pd.Index(categories, tupleize_cols=False)))
        return Members(members, cells, positions)

    def _codes_in(
        self, name: Hashable, values: list[Hashable], states: Collection[Hashable], markers: Markers
    ) -> _CodeBook:
        """Return the codes that hold in a column."""
        own = self.by_column.get(name, {})
        shared = {code: members for code, members in self._shared.items() if code not in states}
        codes = [value for value in values if value in shared and value not in own]
        if codes:
            others = {v for v in chain(values, states) if not is_gap(v, markers)} - {*shared, *own}
            # A code can be an ordinary state elsewhere, as N is for "any base" and for "neither".
            if others and others.isdisjoint(chain(*self._shared.values())):
                raise ValueError(
                    f"Column {name!r} holds {quoted(codes)}, but none of the states in state_sets. "
                    "Say which columns the codes are for: state_sets=dict.fromkeys(columns, codes)."
                )
        return shared | own


def with_gaps_as_sets(codes: Codes, n_states: Ints, columns: Mapping[int, Column]) -> list[Bools]:
    """Give each gap the code of the set of all states, in place. Return each variable's sets."""
    sets = []
    for variable, n in enumerate(n_states.tolist()):
        allowed = columns[variable].sets if variable in columns else None
        if allowed is None:
            # The single states, all of them, and none of them for a value that is no state.
            allowed = np.vstack([np.eye(n), np.ones(n), np.zeros(n)]).astype(bool)
            codes[variable, codes[variable] == n] = n + 1
        sets.append(allowed)
        # The set of all states follows the single ones, unless there is only one.
        codes[variable, codes[variable] == MISSING] = n if n > 1 else 0
    return sets


def check_no_disguised_sets(name: Hashable, states: Iterable[Hashable]) -> None:
    """Refuse states that may have been meant as sets."""
    for state in states:
        if isinstance(state, tuple) or (isinstance(state, str) and _SET_AS_TEXT.fullmatch(state)):
            raise ValueError(
                f"Column {name!r} holds {state!r}, which is not a set or a list. If it means one "
                "of several states, convert it or put it in state_sets. If it is one state, use "
                "astype('category')."
            )


def _problem(members: frozenset[Hashable], markers: Markers) -> str | None:
    """Return what is wrong with a set, if anything."""
    if not members:
        return "an empty set, which allows no state. Leave it missing if it could be any"
    if any(isinstance(member, frozenset) or is_gap(member, markers) for member in members):
        return "a set with a member that is missing, or is a set itself. List only states"
    return None


def _checked(codes: Mapping[Hashable, Any]) -> _CodeBook:
    """Return part of ``state_sets`` with frozen sets, unless a set is empty or holds a code."""
    for code, members in codes.items():
        if isinstance(members, str) or not isinstance(members, Collection) or not len(members):
            raise ValueError(
                f"state_sets must give {code!r} a set or list of states, not {members!r}."
            )
    sets = {code: frozenset(members) for code, members in codes.items()}
    for code, members in sets.items():
        nested = sorted_labels(members.intersection(sets).difference([code]))
        if nested:
            raise ValueError(
                f"state_sets lists {nested[0]!r} under {code!r}, but {nested[0]!r} is a code too. "
                "List the states that it stands for."
            )
    return sets


def _with_frozen_sets(column: pd.Series) -> pd.Series:
    """Return the column with every kind of set in the one form that can be hashed."""
    if pd.api.types.infer_dtype(column) not in ("mixed", "mixed-integer", "unknown-array"):
        return column
    try:
        cells = [frozenset(cell) if isinstance(cell, _SETS) else cell for cell in column.tolist()]
        hash(tuple(cells))
    except TypeError as error:
        raise ValueError(
            f"Column {column.name!r} holds a nested list or a mapping. A cell must be a state, or "
            "a set or list of states."
        ) from error
    return pd.Series(cells, column.index, object, column.name)
