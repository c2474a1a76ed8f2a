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
"""Numbers with more decimals were computed, and not written down. They have no step."""

LARGEST_EXACT = 2**53
"""Past this, floats cannot tell whole numbers apart."""

HEAD = 64
"""The first rows of a column. They settle most questions about it, which spares the others."""

_NOISE = 1e-6
"""The error, as a share of the last decimal place, that counts as noise. Sums leave far less."""

_TENS = np.array([float(10**power) for power in range(64)])
"""Powers of ten past the range of float32. NumPy's own power may be off in the last digit."""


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
        is_finite = np.isfinite(numbers)
        if not is_finite.all():
            numbers = numbers[is_finite]
        if not len(numbers):
            return cls()

        # The first rows rule out most numbers of decimals, which makes this ten times as fast.
        head = numbers[:HEAD]
        units = _TENS[: MAX_DECIMALS + 1, None]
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
        """Return the step of numbers with so many decimals: the divisor of all their distances."""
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
    numbers = narrow.astype(float)
    sure_digits = np.finfo(narrow.dtype).precision
    short, survives = _shortened(narrow, sure_digits)
    np.copyto(numbers, short, where=survives)
    # One more digit mostly survives too.
    rest = np.flatnonzero(~survives)
    short, survives = _shortened(narrow[rest], sure_digits + 1)
    numbers[rest[survives]] = short[survives]
    return numbers


def _shortened(narrow: NDArray[np.floating[Any]], n_digits: int) -> tuple[Floats, Bools]:
    """Round to significant digits. Also say which of the results are stored as these floats."""
    short = narrow.astype(float)
    with np.errstate(all="ignore"):
        shifts = n_digits - 1 - np.floor(np.log10(np.abs(short))).astype(np.intp)
        # A negative power of ten is no float, so large numbers are divided instead.
        up = _TENS.take(shifts, mode="clip")
        down = _TENS.take(-shifts, mode="clip")
        short = np.rint(short * up / down) * down / up
        return short, short.astype(narrow.dtype) == narrow


def _rounded(numbers: Floats, units: float | Floats, size: int = 1, offset: int = 0) -> Floats:
    """Return the nearest numbers of the form ``(offset + k * size) / units``."""
    with np.errstate(over="ignore"):
        scaled = numbers * units
    if size == 1:
        nearest = np.rint(scaled) + 0  # Adding 0 turns -0.0 into 0.0.
    else:
        nearest = np.rint((scaled - offset) / size) * size + offset
    # Huge numbers have no fractions, and scaling them may have overflowed or lost digits.
    return np.where(np.abs(scaled) < LARGEST_EXACT, nearest / units, numbers)


def _is_rounding(numbers: Floats, rounded: Floats, units: float | Floats) -> Bools:
    """Say which numbers are the rounded ones, after arithmetic or after a time as float32."""
    with np.errstate(over="ignore", invalid="ignore"):
        is_near = np.abs(numbers - rounded) <= _NOISE / units
        return is_near | (rounded.astype(np.float32) == numbers)
