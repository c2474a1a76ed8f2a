"""Reading one column whose cells may say "one of these states"."""

import re
from collections.abc import Collection, Hashable, Iterable, Mapping, Set
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from pgmpy_local._typing import Bools, StateSets
from pgmpy_local.data.labels import quoted, sorted_labels
from pgmpy_local.data.limits import check_table_size, naming
from pgmpy_local.data.states import encode_column, factorize_binned, listed_states

_SETS = (Set, list, range, np.ndarray, ExtensionArray, pd.Index, pd.Series)
_ITEMS = r"""((['"\d\s-]|True|False|np\.).*)?"""
# Sets, lists, arrays and tuples as to_csv writes them, but no label such as "(0, 5]" or "[none]".
_SET_AS_TEXT = re.compile(rf"\{{.*\}}|(frozen)?set\(.*\)|\[{_ITEMS}\]|\({_ITEMS}\)", re.DOTALL)

_Members = frozenset[Hashable]


class SetColumn(NamedTuple):
    """A column's states, and the fields of `ImpreciseDataset` for it."""

    states: list[Hashable]
    sets: Bools
    codes: NDArray[np.int32]
    has_value: Bools


def unknown_column(states: list[Hashable], n_rows: int) -> SetColumn:
    """Return a column in which every cell is missing."""
    sets, (anything,) = _number_sets([None], states)
    return SetColumn(states, sets, np.full(n_rows, anything), np.zeros(n_rows, dtype=bool))


class SetReader:
    """Reads columns under the options ``missing_values`` and ``state_sets``.

    Attributes
    ----------
    by_column
        The codes that `state_sets` gives for single columns.
    """

    def __init__(self, markers: frozenset[Hashable], state_sets: StateSets | None) -> None:
        if not isinstance(state_sets, Mapping | None):
            raise TypeError("state_sets must map codes to sets of states, or columns to such maps.")
        entries: Mapping[Hashable, Any] = state_sets or {}
        self._markers = markers
        self._shared = _checked_codes({k: v for k, v in entries.items() if not _is_map(v)})
        if own := [code for code, members in self._shared.items() if code in members]:
            raise ValueError(
                f"state_sets lists {own[0]!r} under itself. Name the columns for that."
            )
        self.by_column = {k: _checked_codes(v) for k, v in entries.items() if _is_map(v)}

    def read(
        self, column: pd.Series, declared: Iterable[Hashable] | None, most_values: float
    ) -> SetColumn:
        """Find the column's states, unless they are `declared`, and each cell's set of them."""
        name, cells = column.name, _with_frozen_sets(column)
        known = [] if declared is None else listed_states(name, declared)
        codes, values = factorize_binned(name, cells, known, self._markers)
        is_used = np.bincount(codes + 1, minlength=len(values) + 1)[1:] > 0
        meanings = self._codes_of(name, values, declared)
        members = [self._members(meanings.get(value, value)) for value in values]
        if any(isinstance(state, pd.Interval) for state in known):
            members = [m and self._binned(name, m, known) for m in members]
        for code in np.flatnonzero(is_used).tolist():
            if problem := self._problem(members[code]):
                row = column.index[[np.argmax(codes == code)]].tolist()[0]
                raise ValueError(f"The cell in row {row!r} of column {name!r} is {problem}.")

        # The states follow from the members by the same rules as from precise cells.
        used = [m for m, keep in zip(members, is_used, strict=True) if keep and m is not None]
        found = pd.Series(list(dict.fromkeys(chain(*map(sorted_labels, used)))), dtype=object)
        if isinstance(cells, pd.Categorical):
            plain = [v for v in values if v not in meanings and not isinstance(v, frozenset)]
            others = sorted_labels(set(found).difference(plain))
            found = found.astype(
                pd.CategoricalDtype(pd.Series([*plain, *others], dtype=object).unique())
            )
        elif declared is None:
            _check_no_disguised_sets(name, found)
        states: list[Hashable] = []
        if len(found) or declared is not None:
            _, states = encode_column(
                name,
                found.array if len(found) else pd.Categorical([]),
                declared=None if declared is None else known,
                missing_values=self._markers,
                most_values=most_values,
            )
        if not states or (declared is None and not used):
            raise ValueError(f"There are no values in column {name!r}. Drop it.")

        # The extra last entry is where the code of a missing cell, -1, points.
        by_value = [*(m if keep else None for m, keep in zip(members, is_used, strict=True)), None]
        with naming(name):
            sets, set_of_value = _number_sets(by_value, states)
        has_value = np.array([m is not None for m in by_value])
        return SetColumn(states, sets, set_of_value[codes], has_value[codes])

    def _codes_of(
        self, name: Hashable, values: list[Hashable], declared: Iterable[Hashable] | None
    ) -> dict[Hashable, _Members]:
        """Return the codes that hold in a column."""
        states = set(declared) if isinstance(declared, Collection) else set()
        own = self.by_column.get(name, {})
        shared = {code: m for code, m in self._shared.items() if code not in states}
        codes = [value for value in values if value in shared and value not in own]
        others = {v for v in chain(values, states) if self._members(v)}.difference(shared, own)
        # A code can be an ordinary state elsewhere, as N is for "any base" and for "neither".
        if codes and others and others.isdisjoint(chain(*self._shared.values())):
            raise ValueError(
                f"Column {name!r} holds {quoted(codes)}, but none of the states in state_sets. "
                "Say which columns the codes are for: state_sets=dict.fromkeys(columns, codes)."
            )
        return shared | own

    def _members(self, value: Hashable) -> _Members | None:
        """Return the states that a value allows, or None if it is missing."""
        if isinstance(value, frozenset):
            return value
        return None if self._is_missing(value) else frozenset([value])

    def _binned(self, name: Hashable, members: _Members, states: list[Hashable]) -> _Members:
        """Replace numbers by their intervals."""
        if members.issubset(states) or self._problem(members):
            return members
        cells = pd.Series(list(members), dtype=object).array
        codes, values = factorize_binned(name, cells, states, self._markers)
        return frozenset(values[code] for code in codes)

    def _is_missing(self, value: Hashable) -> bool:
        return pd.isna(value) is True or value in self._markers

    def _problem(self, members: _Members | None) -> str | None:
        if members is None:
            return None
        if not members:
            return "an empty set, which allows no state. Leave it missing if it could be any"
        if any(isinstance(member, frozenset) or self._is_missing(member) for member in members):
            return "a set with a member that is missing, or is a set itself. List only states"
        return None


def _is_map(entry: object) -> bool:
    return isinstance(entry, Mapping)


def _checked_codes(codes: Mapping[Hashable, Any]) -> dict[Hashable, _Members]:
    for code, members in codes.items():
        if isinstance(members, str) or not isinstance(members, Collection) or not len(members):
            raise ValueError(
                f"state_sets must give {code!r} a set or list of states, not {members!r}."
            )
    sets = {code: frozenset(members) for code, members in codes.items()}
    for code, members in sets.items():
        if nested := sorted_labels(members.intersection(sets).difference([code])):
            raise ValueError(
                f"state_sets lists {nested[0]!r} under {code!r}, but {nested[0]!r} is a code too. "
                "List the states that it stands for."
            )
    return sets


def _with_frozen_sets(column: pd.Series) -> ExtensionArray:
    """Return the cells, with every kind of set in the one form that can be hashed."""
    if pd.api.types.infer_dtype(column) not in ("mixed", "mixed-integer", "unknown-array"):
        return column.array
    try:
        cells = [frozenset(cell) if isinstance(cell, _SETS) else cell for cell in column.tolist()]
        hash(tuple(cells))
    except TypeError as error:
        raise ValueError(
            f"Column {column.name!r} holds a nested list or a mapping. A cell must be a state, or "
            "a set or list of states."
        ) from error
    return pd.Series(cells, dtype=object).array


def _check_no_disguised_sets(name: Hashable, states: Iterable[Hashable]) -> None:
    for state in states:
        if isinstance(state, tuple) or (isinstance(state, str) and _SET_AS_TEXT.fullmatch(state)):
            raise ValueError(
                f"Column {name!r} holds {state!r}, which is not a set or a list. If it means one "
                "of several states, convert it or put it in state_sets. If it is one state, use "
                "astype('category')."
            )


def _number_sets(
    members: list[_Members | None], states: list[Hashable]
) -> tuple[Bools, NDArray[np.int32]]:
    """Return the distinct sets, with the single states first, and the number of each given one."""
    number_of = {frozenset([state]): number for number, state in enumerate(states)}
    anything = frozenset(states)
    numbers = [number_of.setdefault(m or anything, len(number_of)) for m in members]
    check_table_size(len(number_of) * len(states))
    sets = np.zeros((len(number_of), len(states)), dtype=bool)
    position = {state: i for i, state in enumerate(states)}
    for allowed, some in zip(sets, number_of, strict=True):
        allowed[[position[state] for state in some]] = True
    return sets, np.array(numbers, dtype=np.int32)
