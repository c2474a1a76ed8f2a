"""The step of a column of numbers, such as cents or thousands, and the noise that hides it.

People write decimals, and floats only come near them: 0.1 + 0.2 is not 0.3, and neither is the
float32 that prints as 0.3. A cut at 0.3 would part such twins. So numbers are taken back to the
decimals that they stand for as they are read.
"""

from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._typing import Bools, Floats

MAX_DECIMALS = 6
LARGEST_EXACT = 2**53
"""Past this, floats cannot tell whole numbers apart."""

HEAD = 64
"""The first rows of a column. They settle most questions about it, which spares the others."""

_NOISE = 1e-6  # Of the last decimal place. Sums and differences leave far less.
_TENS = np.array([float(10**power) for power in range(64)])
_CHUNK = 2**13  # So that the many passes stay in the cache.


class Step(NamedTuple):
    """The evenly spaced numbers ``(offset + k * size) / 10**decimals``, or all without `decimals`.

    >>> prices = Step.of(np.array([4.99, 0.1 + 0.89, 12.99]))
    >>> prices
    Step(decimals=2, size=400, offset=99)
    >>> prices.up(np.array([5.0])).tolist(), prices.below(np.array([4.99])).tolist()
    ([8.99], [0.99])
    """

    decimals: int | None = None
    size: int = 1
    offset: int = 0

    @classmethod
    def of(cls, numbers: Floats) -> Self:
        """Return the widest step that all the finite numbers keep."""
        if not (is_finite := np.isfinite(numbers)).all():
            numbers = numbers[is_finite]
        if not len(numbers):
            return cls()
        head, units = numbers[:HEAD], _TENS[: MAX_DECIMALS + 1, None]
        is_likely = _is_rounding(head, _rounded(head, units), units).all(axis=1)
        for decimals in np.flatnonzero(is_likely).tolist():
            rounded = _rounded(numbers, 10.0**decimals)
            if (rounded == numbers).all():
                return cls._widest(rounded, decimals)
            # If rounding leaves one number, what it took was all that the column had to say.
            if _is_rounding(numbers, rounded, 10.0**decimals).all() and np.ptp(rounded):
                return cls._widest(rounded, decimals)
        return cls()

    @classmethod
    def _widest(cls, numbers: Floats, decimals: int) -> Self:
        if np.abs(numbers).max() >= LARGEST_EXACT / 10**decimals:
            return cls(decimals)
        whole = np.rint(numbers * 10**decimals).astype(np.int64)
        distances = whole - whole[0]
        if np.gcd.reduce(distances[:HEAD]) == 1:
            return cls(decimals)
        size = int(np.gcd.reduce(distances)) or 1
        return cls(decimals, size, int(whole[0]) % size)

    @property
    def width(self) -> float:
        """The distance between neighbours, or 0 if there is no step."""
        return 0.0 if self.decimals is None else self.size / 10**self.decimals

    def cleaned(self, numbers: Floats) -> Floats:
        """Return the numbers without their rounding noise. Those that really are finer stay."""
        if self.decimals is None or (np.rint(numbers) == numbers).all():
            return numbers
        rounded = _rounded(numbers, 10.0**self.decimals)
        if (rounded == numbers).all():
            return numbers
        return np.where(_is_rounding(numbers, rounded, 10.0**self.decimals), rounded, numbers)

    def nearest(self, numbers: Floats) -> Floats:
        """Return the nearest numbers that keep the step."""
        if self.decimals is None:
            return numbers + 0  # That turns -0.0 into 0.0.
        return _rounded(numbers, 10.0**self.decimals, self.size, self.offset)

    def up(self, numbers: Floats) -> Floats:
        """Return the least numbers that keep the step and are not below these."""
        nearest = self.nearest(numbers)
        return np.where(nearest >= numbers, nearest, self.nearest(nearest + self.width))

    def down(self, numbers: Floats) -> Floats:
        """Return the greatest numbers that keep the step and are not above these."""
        nearest = self.nearest(numbers)
        if self.decimals is None:
            return nearest
        return np.where(nearest <= numbers, nearest, self.nearest(nearest - self.width))

    def below(self, numbers: Floats) -> Floats:
        """Return the greatest numbers that keep the step and are less than these."""
        return self.down(np.nextafter(numbers, -np.inf))


def widened(narrow: NDArray[np.floating[Any]]) -> Floats:
    """Return 16-bit or 32-bit floats as the short decimals that they were made from, if any.

    >>> widened(np.array([0.3, 1234.56], dtype=np.float32)).tolist()
    [0.3, 1234.56]
    """
    numbers, sure_digits = narrow.astype(float), np.finfo(narrow.dtype).precision
    for first in range(0, len(narrow), _CHUNK):
        part = slice(first, first + _CHUNK)
        stored, exact = narrow[part], numbers[part].copy()
        with np.errstate(all="ignore"):
            magnitudes = np.floor(np.log10(np.abs(exact))).astype(np.intp)
            for n_digits in sure_digits + 1, sure_digits:  # One more digit mostly survives too.
                # A negative power of ten is no float, so large numbers are divided instead.
                shifts = n_digits - 1 - magnitudes
                up, down = _TENS.take(shifts, mode="clip"), _TENS.take(-shifts, mode="clip")
                short = np.rint(exact * up / down) * down / up
                np.copyto(numbers[part], short, where=short.astype(narrow.dtype) == stored)
    return numbers


def _rounded(numbers: Floats, units: float | Floats, size: int = 1, offset: int = 0) -> Floats:
    # Rounding multiplies, which could overflow or lose digits where there are no fractions anyway.
    with np.errstate(over="ignore"):
        whole = numbers * units
    nearest = np.rint(whole) + 0 if size == 1 else np.rint((whole - offset) / size) * size + offset
    return np.where(np.abs(whole) < LARGEST_EXACT, nearest / units, numbers)


def _is_rounding(numbers: Floats, rounded: Floats, units: float | Floats) -> Bools:
    """Say which numbers are the rounded ones, after arithmetic or after a time as float32."""
    with np.errstate(over="ignore", invalid="ignore"):
        is_near = np.abs(numbers - rounded) <= _NOISE / units
        return is_near | (rounded.astype(np.float32) == numbers)
