"""Conditions on the parents' states, in words."""

import math
from collections.abc import Collection, Hashable, Mapping, Sequence

import pandas as pd

Conditions = dict[Hashable, tuple[Hashable, ...]]
"""For some parents, the states that they may have. The others may have any."""


def describe(conditions: Conditions, state_names: Mapping[Hashable, Sequence[Hashable]]) -> str:
    """Write conditions out, each by the states that it allows or, if far fewer, excludes.

    >>> seasons = {"season": ["spring", "summer", "autumn", "winter"]}
    >>> describe({"season": ("spring", "autumn")}, seasons)
    'season in {spring, autumn}'
    >>> describe({"season": ("spring", "summer", "autumn")}, seasons)
    'season != winter'
    >>> ages = pd.IntervalIndex.from_breaks([-math.inf, 18, 40, 65, math.inf]).tolist()
    >>> describe({"age": tuple(ages[:2])}, {"age": ages})
    'age <= 40.0'
    """
    clauses = []
    for parent, allowed in conditions.items():
        negated, states = shorter_side(allowed, state_names[parent])
        listed = ", ".join(texts(states, among=state_names[parent]))
        if len(states) == 1 and not negated and isinstance(states[0], pd.Interval):
            clauses.append(_comparison(text(parent), states[0]))
        elif len(states) == 1:
            clauses.append(f"{text(parent)} {'!=' if negated else '='} {listed}")
        else:
            clauses.append(f"{text(parent)} {'not in' if negated else 'in'} {{{listed}}}")
    return " and ".join(clauses) or "always"


def shorter_side(
    allowed: Sequence[Hashable], states: Sequence[Hashable]
) -> tuple[bool, Sequence[Hashable]]:
    """Return (False, allowed), or (True, the other states) if those are under half as many.

    Intervals are never negated, but those that touch are joined.
    """
    if all(isinstance(state, pd.Interval) for state in allowed):
        return False, _joined(allowed)
    if len(allowed) <= 2 * (len(states) - len(allowed)):
        return False, allowed
    kept = set(allowed)
    return True, [state for state in states if state not in kept]


def _joined(intervals: Sequence[pd.Interval]) -> list[pd.Interval]:
    runs: list[pd.Interval] = []
    for one in intervals:
        is_half_open = one.closed in ("left", "right")
        if runs and is_half_open and (runs[-1].right, runs[-1].closed) == (one.left, one.closed):
            one = pd.Interval(runs.pop().left, one.right, one.closed)
        runs.append(one)
    return runs


def _comparison(name: str, interval: pd.Interval) -> str:
    below = f"{name} {'<=' if interval.closed_right else '<'} {interval.right}"
    if interval.left == -math.inf:
        return below
    if interval.right == math.inf:
        return f"{name} {'>=' if interval.closed_left else '>'} {interval.left}"
    return f"{interval.left} {'<=' if interval.closed_left else '<'} {below}"


def text(label: Hashable, *, in_list: bool = True) -> str:
    """Write a name or a state, quoted if it would be invisible, ambiguous or not on one line."""
    plain = str(label)
    is_visible = plain and plain == plain.strip() and plain.isprintable()
    looks_like_list = in_list and isinstance(label, str) and "," in plain
    return plain if is_visible and not looks_like_list else repr(plain)


def texts(
    labels: Collection[Hashable], *, among: Collection[Hashable] = (), in_list: bool = True
) -> list[str]:
    """Write labels, and quote a string that looks like another of them, or like one `among`.

    >>> print(*texts([1, "1", "2"]))
    1 '1' 2
    """
    taken = {str(label) for label in among or labels if not isinstance(label, str)}
    return [
        repr(str(label))
        if isinstance(label, str) and label in taken
        else text(label, in_list=in_list)
        for label in labels
    ]
