"""Conditions on the parents' states, in words."""

from collections.abc import Collection, Hashable, Mapping, Sequence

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
        listed = ", ".join(texts(states, among=state_names[parent]))
        if len(states) == 1:
            clauses.append(f"{text(parent)} {'!=' if negated else '='} {listed}")
        else:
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
