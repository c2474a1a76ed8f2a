"""Conditions on the parents' states, in words."""

from collections.abc import Hashable, Mapping, Sequence

Conditions = dict[Hashable, tuple[Hashable, ...]]
"""For some parents, the states that they may have. The others may have any."""


def describe(conditions: Conditions, state_names: Mapping[Hashable, Sequence[Hashable]]) -> str:
    """Write conditions out, each by the states that it allows or, if far fewer, excludes.

    >>> seasons = {"season": ["spring", "summer", "autumn", "winter"]}
    >>> describe({"season": ("spring", "autumn")}, seasons)
    'season in {spring, autumn}'
    >>> describe({"season": ("spring", "summer", "autumn")}, seasons)
    'season != winter'
    """
    clauses = []
    for parent, allowed in conditions.items():
        negated, states = shorter_side(allowed, state_names[parent])
        if len(states) == 1:
            clauses.append(f"{text(parent)} {'!=' if negated else '='} {text(states[0])}")
        else:
            listed = ", ".join(map(text, states))
            clauses.append(f"{text(parent)} {'not in' if negated else 'in'} {{{listed}}}")
    return " and ".join(clauses) or "always"


def shorter_side(
    allowed: Sequence[Hashable], states: Sequence[Hashable]
) -> tuple[bool, Sequence[Hashable]]:
    """Return (False, allowed), or (True, the other states) if those are under half as many."""
    if len(allowed) <= 2 * (len(states) - len(allowed)):
        return False, allowed
    kept = set(allowed)
    return True, [state for state in states if state not in kept]


def text(label: Hashable) -> str:
    """Write a name or a state, quoted if it would be invisible, ambiguous or not on one line."""
    plain = str(label)
    is_visible = plain and plain == plain.strip() and plain.isprintable()
    looks_like_list = isinstance(label, str) and "," in plain
    return plain if is_visible and not looks_like_list else repr(plain)
