"""Conditions on the parents' states, in words."""

import datetime as dt
from collections.abc import Collection, Hashable, Mapping, Sequence
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple

import pandas as pd

from pgmpy_local.data import GAP_STATE
from pgmpy_local.data.cells import as_text
from pgmpy_local.data.scales import is_open_end

Conditions = dict[Hashable, tuple[Hashable, ...]]
"""For some parents, the states that they may have. The others may have any."""

_ORDERED = Real, dt.date, dt.timedelta, pd.Period


class _Bounds(NamedTuple):
    """A run's ends, each as "<" or "<=" and a value. An end that excludes no state is None."""

    low: tuple[str, object] | None
    high: tuple[str, object] | None


class Wording:
    """Writes sets of one parent's states briefly.

    A set is listed by the states that it allows or, if far fewer, excludes. Neighbouring numbers
    become a comparison or a run where that is shorter, and neighbouring intervals always do.

    >>> import math
    >>> season = Wording("season", ["spring", "summer", "autumn", "winter"])
    >>> season.clause(["spring", "autumn"]), season.clause(["spring", "summer", "autumn"])
    ('season in {spring, autumn}', 'season != winter')
    >>> age = Wording("age", range(17, 91))
    >>> age.clause(range(25, 41)), age.clause([*range(17, 31), 45])
    ('25 <= age <= 40', 'age in {17 to 30, 45}')
    >>> bins = [*pd.IntervalIndex.from_breaks([-math.inf, 18, 40, 65, math.inf]), "_missing_"]
    >>> Wording("age", bins).clause([*bins[:2], "_missing_"])
    '(age <= 40.0 or age = _missing_)'
    """

    def __init__(self, parent: Hashable, states: Sequence[Hashable]) -> None:
        self._name, self._states = text(parent), list[Any](states)
        self._texts = texts(self._states)
        self._codes = {state: code for code, state in enumerate(self._states)}
        self._gap = self._codes.get(GAP_STATE)
        known = [state for code, state in enumerate(self._states) if code != self._gap]
        self._are_numbers = _are_rising(known)
        self._ends = known[:1] + known[-1:]

    def clause(self, allowed: Sequence[Hashable]) -> str:
        """Write the condition that the parent has one of the `allowed` states."""
        name, codes = self._name, [self._codes[state] for state in allowed]
        forms = [
            f"{name} {'!=' if negated else '='} {listed}"
            if len(some) == 1
            else f"{name} {'not in' if negated else 'in'} {{{listed}}}"
            for negated, some, listed in self._lists(codes)
        ]
        if run := self._only_run(codes):
            comparison = _comparison(name, run)
            if self._gap in codes:
                comparison = f"({comparison} or {name} = {GAP_STATE})"
            forms = [*forms, comparison] if self._are_numbers else [comparison]
        return min(forms, key=len)

    def _lists(self, codes: Sequence[int]) -> list[tuple[bool, Sequence[int], str]]:
        """Return the ways to list states: whether by the others, which those are, and the text."""
        n_others = len(self._states) - len(codes)
        if len(codes) > 1 and n_others == 1 and self._gap not in (None, *codes):
            sides = [True]
        elif any(isinstance(self._states[code], pd.Interval) for code in codes):
            sides = [False]
        elif self._are_numbers and len(codes) > 2 and n_others > 1:
            sides = [False, True]
        else:
            sides = [len(codes) > 2 * n_others]
        others = sorted(set(range(len(self._states))).difference(codes)) if any(sides) else []
        chosen = [others if negated else codes for negated in sides]
        return list(zip(sides, chosen, map(self._listed, chosen), strict=True))

    def _listed(self, codes: Sequence[int]) -> str:
        items = []
        for run in self._runs(codes):
            first, last = self._states[run[0]], self._states[run[-1]]
            if isinstance(first, pd.Interval):
                items.append(_plain(pd.Interval(first.left, last.right, first.closed)))
            elif len(run) > 2:
                items.append(f"{self._texts[run[0]]} to {self._texts[run[-1]]}")
            else:
                items += [self._texts[code] for code in run]
        return ", ".join(items)

    def _runs(self, codes: Sequence[int]) -> list[list[int]]:
        """Group the states into runs of neighbours. One that has no order stands alone."""
        runs = [[codes[0]]]
        for before, code in pairwise(codes):
            if self._are_numbers:
                is_next = code == before + 1 and self._gap not in (before, code)
            else:
                is_next = _touch(self._states[before], self._states[code])
            if is_next:
                runs[-1].append(code)
            else:
                runs.append([code])
        return runs

    def _only_run(self, codes: Sequence[int]) -> _Bounds | None:
        """Return the bounds of the states, the gap aside, if a comparison can say what they are."""
        known = [code for code in codes if code != self._gap]
        is_all_known = self._gap is not None and len(known) == len(self._states) - 1
        if not known or is_all_known or len(self._runs(known)) > 1:
            return None
        first, last = self._states[known[0]], self._states[known[-1]]
        if isinstance(first, pd.Interval):
            low = ("<=" if first.closed_left else "<", first.left)
            high = ("<=" if last.closed_right else "<", last.right)
            is_lowest, is_highest = is_open_end(first.left), is_open_end(last.right)
        elif self._are_numbers and len(known) > 1:
            low, high = ("<=", first), ("<=", last)
            is_lowest, is_highest = first == self._ends[0], last == self._ends[1]
        else:
            return None
        if is_lowest and is_highest:
            return None
        return _Bounds(None if is_lowest else low, None if is_highest else high)


def describe(conditions: Conditions, wordings: Mapping[Hashable, Wording]) -> str:
    """Write conditions out."""
    clauses = [wordings[parent].clause(allowed) for parent, allowed in conditions.items()]
    return " and ".join(clauses) or "always"


def _are_rising(states: list[Any]) -> bool:
    """Tell whether states are numbers, dates or durations, in their order."""
    if not all(isinstance(s, _ORDERED) and not isinstance(s, bool) for s in states):
        return False
    try:
        return all(low < high for low, high in pairwise(states))
    except TypeError:
        return False


def _plain(label: object) -> str:
    """Write a label as `str` does, but times without needless digits, and open ends as infinite."""
    if not (isinstance(label, pd.Interval) and isinstance(label.left, dt.date | dt.timedelta)):
        return as_text(label)
    low = "-inf" if is_open_end(label.left) else as_text(label.left)
    high = "inf" if is_open_end(label.right) else as_text(label.right)
    return f"{'[' if label.closed_left else '('}{low}, {high}{']' if label.closed_right else ')'}"


def _touch(one: object, other: object) -> bool:
    """Tell whether two states are intervals that form one."""
    return (
        isinstance(one, pd.Interval)
        and isinstance(other, pd.Interval)
        and one.closed in ("left", "right")
        and (one.right, one.closed) == (other.left, other.closed)
    )


def _comparison(name: str, bounds: _Bounds) -> str:
    low, high = bounds
    if low and not high:
        return f"{name} {low[0].replace('<', '>')} {as_text(low[1])}"
    return " ".join(map(as_text, [*reversed(low or ()), name, *(high or ())]))


def text(label: Hashable, *, in_list: bool = True) -> str:
    """Write a name or a state, quoted if it would be invisible, ambiguous or not on one line."""
    plain = _plain(label)
    is_visible = plain and plain == plain.strip() and plain.isprintable()
    looks_like_list = in_list and isinstance(label, str) and "," in plain
    return plain if is_visible and not looks_like_list else repr(plain)


def texts(labels: Collection[Hashable], *, in_list: bool = True) -> list[str]:
    """Write labels, and quote a string that looks like another of them.

    >>> print(*texts([1, "1", "2"]))
    1 '1' 2
    """
    taken = {str(label) for label in labels if not isinstance(label, str)}
    return [
        repr(str(label))
        if isinstance(label, str) and label in taken
        else text(label, in_list=in_list)
        for label in labels
    ]
