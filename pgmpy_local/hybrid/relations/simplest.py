"""Guess the number that someone wrote in a formula, from an estimate of it."""

from collections.abc import Iterator
from fractions import Fraction

_MOST_DIGITS = 15

_MOST_PARTS = 12
"""People write thirds and twelfths. Finer fractions lie so close that one would always fit."""


def simplest(estimate: float, margin: float) -> float:
    """Return the number with the fewest digits within a margin of the estimate.

    It may be a decimal, one over a decimal, or a small fraction.

    >>> simplest(1.7996, 0.001), simplest(0.02, 0.05)
    (1.8, 0.0)
    >>> simplest(0.5557, 0.001) == 5 / 9, simplest(1.15741e-5, 1e-10) == 1 / 86_400
    (True, True)
    """
    if abs(estimate) <= margin:
        return 0.0
    for guess in _guesses(estimate):
        if abs(guess - estimate) <= margin:
            return guess
    return estimate


def _guesses(estimate: float) -> Iterator[float]:
    """Yield ever longer spellings. Dividing costs one digit."""
    yield float(f"{estimate:.1g}")
    for n_digits in range(2, _MOST_DIGITS):
        yield float(f"{estimate:.{n_digits}g}")
        yield 1 / float(f"{1 / estimate:.{n_digits - 1}g}")
        if n_digits == 2:
            yield float(Fraction(estimate).limit_denominator(_MOST_PARTS))
