"""Refusing an option in the same words, whoever takes it."""

from collections.abc import Sequence


def check_choice(option: str, value: object, choices: Sequence[str | None]) -> None:
    """Refuse a value that is none of the `choices`.

    >>> check_choice("correction", "holm", ["bonferroni", None])
    Traceback (most recent call last):
    ValueError: correction must be 'bonferroni' or None, not 'holm'.
    """
    if not isinstance(value, str | None) or value not in choices:
        *others, last = map(repr, choices)
        raise ValueError(f"{option} must be {', '.join(others)} or {last}, not {value!r}.")
