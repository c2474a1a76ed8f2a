"""The option ``state_sets``, which says what codes such as "R" or "<0.5" stand for."""

from collections.abc import Collection, Hashable, Mapping
from itertools import chain
from typing import Any

import pandas as pd

from pgmpy_local._typing import StateSets
from pgmpy_local.data.cells import Markers, is_gap, spelling
from pgmpy_local.data.labels import quoted, sorted_labels

CodeBook = Mapping[Hashable, frozenset[Hashable]]
"""By the spelling of each code in a column, the states and ranges that it stands for."""


class CodeBooks:
    """The checked option.

    >>> books = CodeBooks({"R": {"A", "G"}, "lead": {"<5": pd.Interval(0, 5)}})
    >>> list(books.of_column("site", ["A", "R"])), list(books.of_column("lead", [7, "<5"]))
    (['R'], ['<5'])

    Attributes
    ----------
    by_column
        The codes that are given for single columns.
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
            if not isinstance(code, str) and any(isinstance(m, pd.Interval) for m in members):
                raise ValueError(
                    f"state_sets makes {code!r} a range in every column, but it could be a real "
                    "number in some. Name the columns: state_sets=dict.fromkeys(columns, codes)."
                )
            if code in map(spelling, members):
                raise ValueError(
                    f"state_sets lists {code!r} under itself. Name the columns for that."
                )

    def __bool__(self) -> bool:
        return bool(self.by_column or self._shared)

    def of_column(
        self,
        name: Hashable,
        values: Collection[Hashable] = (),
        states: Collection[Hashable] = (),
        markers: Markers = frozenset(),
    ) -> CodeBook:
        """Return the codes that hold in a column with these `values` and known `states`."""
        own = self.by_column.get(name, {})
        if not self._shared:
            return own
        known = set(map(spelling, states))
        shared = {code: members for code, members in self._shared.items() if code not in known}
        seen = {spelling(value) for value in values if not is_gap(value, markers)}
        others = (seen | known).difference(shared, own)
        members = list(chain(*self._shared.values()))
        has_ranges = any(isinstance(member, pd.Interval) for member in members)
        if has_ranges or not others or not others.isdisjoint(map(spelling, members)):
            return shared | own

        # A code can be an ordinary state elsewhere, as N is for "any base" and for "neither".
        if doubtful := sorted_labels(seen.intersection(shared).difference(own)):
            raise ValueError(
                f"Column {name!r} holds {quoted(doubtful)}, but none of the states in state_sets. "
                "Say which columns the codes are for: state_sets=dict.fromkeys(columns, codes)."
            )
        return own


def _checked(codes: Mapping[Hashable, Any]) -> dict[Hashable, frozenset[Hashable]]:
    """Return part of the option as a code book, unless a set is empty or holds a code."""
    sets = {}
    for code, meaning in codes.items():
        members = [meaning] if isinstance(meaning, pd.Interval) else meaning
        if isinstance(members, str) or not isinstance(members, Collection) or not len(members):
            raise ValueError(
                f"state_sets must give {code!r} a set or list of states, or a pandas.Interval, "
                f"not {members!r}."
            )
        sets[code] = frozenset(members)
    for code, members in sets.items():
        nested = sorted_labels(members.intersection(sets).difference([code]))
        if nested:
            raise ValueError(
                f"state_sets lists {nested[0]!r} under {code!r}, but {nested[0]!r} is a code too. "
                "List the states that it stands for."
            )
    return {spelling(code): members for code, members in sets.items()}
