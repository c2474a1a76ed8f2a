"""How cells stand for numbers, be they numbers, text, dates or durations.

A time is a number of seconds: since 1970 if it is a date, and since nothing if it is a duration.
So nothing below this layer knows of times. Dates count by the local clock, on which midnights lie
whole days apart, also across a change to summer time. Times are read to the microsecond. Once a
column is known to hold dates, later cells may also spell them in ISO 8601.
"""

import datetime as dt
import math
from collections.abc import Hashable, Iterable, Iterator, Sequence
from decimal import Decimal
from itertools import pairwise
from numbers import Real
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats
from pgmpy_local.data.cells import NUMBER, floats, python_value
from pgmpy_local.data.steps import LARGEST_EXACT, Step

# Times have no infinity, so these stand for it at the ends of the outer bins, also in saved files.
_OPEN_DATES = dt.date(1, 1, 2), dt.date(9999, 12, 31)
_OPEN_DURATIONS = dt.timedelta(days=-100_000), dt.timedelta(days=100_000)
_EPOCH = dt.date(1970, 1, 1)
_REALS = int, float, Decimal, Real
_TIMES = dt.date, dt.timedelta


class Scale(NamedTuple):
    """Reads cells as numbers, and writes numbers as cells.

    Attributes
    ----------
    zero
        The cell that stands for 0. Other cells are written in its type and its time zone.
    step
        What the numbers are multiples of.

    Examples
    --------
    >>> days = Scale.of([dt.date(2024, 3, 1)])
    >>> days.number("1970-01-02"), days.write(np.array([86_400.0])).tolist()
    (86400.0, [datetime.date(1970, 1, 2)])
    """

    zero: Any = 0
    step: Step = Step()

    @classmethod
    def of(cls, cells: Iterable[object]) -> Self:
        """Return the scale of some cells or bins. It is that of text only if all are text."""
        cell = next((cell for cell in cells if not isinstance(cell, str)), "")
        if isinstance(cell, pd.Interval):
            cell = cell.left
        match cell:
            case str():
                return cls("0")
            case dt.datetime(tzinfo=zone):
                return cls(pd.Timestamp(_EPOCH, tz=zone))
            case pd.Period():
                return cls(pd.Timestamp(_EPOCH))
            case dt.date():
                return cls(_EPOCH)
            case Decimal():
                return cls(Decimal(0))
            case dt.timedelta():
                return cls(pd.Timedelta(0))
        return cls()

    @property
    def is_time(self) -> bool:
        """Whether the cells are dates or durations."""
        return isinstance(self.zero, _TIMES)

    @property
    def is_duration(self) -> bool:
        """Whether the cells are durations."""
        return isinstance(self.zero, dt.timedelta)

    @property
    def is_date(self) -> bool:
        """Whether the cells are points in time."""
        return self.is_time and not self.is_duration

    @property
    def _zone(self) -> dt.tzinfo | None:
        return getattr(self.zero, "tzinfo", None)

    def read(self, column: pd.Series) -> Floats | None:
        """Return a whole column's numbers if its dtype holds them, or else None."""
        kind = column.dtype.kind
        if not self.is_time:
            return self.step.cleaned(floats(column)) if kind in "iufb" else None
        if kind != ("m" if self.is_duration else "M"):
            return None
        times = pd.TimedeltaIndex(column) if self.is_duration else pd.DatetimeIndex(column)
        has_zone = getattr(times, "tz", None) is not None
        if has_zone != (self._zone is not None):
            return None
        if has_zone:
            times = times.tz_convert(self._zone).tz_localize(None)
        return np.where(times.isna(), np.nan, times.as_unit("us").asi8 / 1e6)

    def numbers(self, cells: Sequence[object]) -> Floats:
        """Return the number of each cell, or NaN for one that has none."""
        return self.step.cleaned(np.fromiter(map(self.number, cells), float, len(cells)))

    def number(self, cell: Any) -> float:
        """Return the number of one cell as it stands, or NaN if it has none."""
        cell = python_value(cell)
        is_number = NUMBER.fullmatch(cell) if isinstance(cell, str) else isinstance(cell, _REALS)
        try:
            if self.is_time:
                return math.nan if is_number else self._seconds(cell)
            return float(cell) if is_number else math.nan
        except (ValueError, OverflowError):
            return math.nan

    def write(self, numbers: Floats) -> pd.Series:
        """Return the cells that stand for some numbers."""
        if self.is_time:
            times = self._times(numbers)
            return pd.Series(times.date if type(self.zero) is dt.date else times)
        is_whole = self.step.decimals == 0 and (numbers == numbers.round()).all()
        if is_whole and (np.abs(numbers) < LARGEST_EXACT).all():
            cells = pd.Series(numbers.astype(np.int64))
        else:
            cells = pd.Series(numbers, copy=False)
        if isinstance(self.zero, Decimal):
            return cells.astype(str).map(Decimal)
        if isinstance(self.zero, str):
            return cells.astype(str)
        return cells

    def bins(self, cuts: Sequence[float]) -> list[Hashable]:
        """Return the intervals that some cut points make. The outer ones are open."""
        if not self.is_time:
            ends = np.array([-math.inf, *cuts, math.inf])
            return [pd.Interval(low, high) for low, high in pairwise(ends)]
        if self.is_duration:
            first, last = map(pd.Timedelta, _OPEN_DURATIONS)
        else:
            first, last = (pd.Timestamp(day, tz=self._zone) for day in _OPEN_DATES)
        times = [first, *self._times(np.array(cuts, dtype=float)), last]
        return [pd.Interval(low, high) for low, high in pairwise(times)]

    def in_numbers(self, state: pd.Interval) -> pd.Interval | None:
        """Return a bin as an interval of numbers, or None if its ends are not on this scale."""
        low = self.number(state.left)
        high = self.number(state.right)
        if math.isnan(low):
            return None
        if is_open_end(state.left):
            low = -math.inf
        if is_open_end(state.right):
            high = math.inf
        return pd.Interval(low, high, state.closed)

    def roundings(self, number: float) -> Iterator[float]:
        """Yield ever closer roundings of a number, as people would write them."""
        magnitude = math.floor(math.log10(abs(number))) if number else 0
        if self.is_time:
            yield from self._calendar_roundings(number)
            fewest_decimals = 0
        else:
            yield 0.0
            fewest_decimals = -magnitude
        for decimals in range(fewest_decimals, 16 - magnitude):  # A float has 16 digits.
            yield round(number, decimals)
            yield round(2 * number, decimals) / 2  # Multiples of 5 come before those of 1.

    def round_between(self, low: float, high: float) -> float:
        """Return a round number that is at least `low`, and less than `high`."""
        middle = low / 2 + high / 2
        return next((cut for cut in self.roundings(middle) if low <= cut < high), low)

    def _calendar_roundings(self, seconds: float) -> Iterator[float]:
        """Yield the starts of the year, month, day, hour and minute, and those of the next."""
        time = np.datetime64(math.floor(seconds), "s")
        units = "Dhm" if self.is_duration else "YMDhm"  # Years and months differ in length.
        for unit in units:
            starts = time.astype(f"M8[{unit}]") + np.arange(2)
            yield from starts.astype("M8[s]").astype(float).tolist()

    def _times(self, seconds: Floats) -> pd.Index:
        """Return the durations or the dates that some numbers stand for."""
        durations = np.rint(seconds * 1e6).astype("m8[us]")
        if self.is_duration:
            return pd.TimedeltaIndex(durations)
        is_summer = np.ones(len(seconds), dtype=bool)  # In the hour that a clock shows twice.
        local = pd.DatetimeIndex(durations.view("M8[us]"))
        return local.tz_localize(self._zone, is_summer, "shift_forward")

    def _seconds(self, cell: object) -> float:
        """Return the number of one cell, or NaN if it is no time of this scale's kind."""
        if self.is_duration:
            is_duration = isinstance(cell, str | dt.timedelta)
            return pd.Timedelta(cell).total_seconds() if is_duration else math.nan
        if isinstance(cell, str):  # Only ISO 8601 leaves no doubt which is the day.
            cell = dt.datetime.fromisoformat(cell.strip())
        if isinstance(cell, pd.Period):
            cell = cell.start_time
        if not isinstance(cell, dt.date) or cell is pd.NaT:
            return math.nan
        time = pd.Timestamp(cell)
        if time.tz is None:
            return time.timestamp()
        # A column without a zone does not say which clock it was read from.
        if self._zone is None:
            return math.nan
        return time.tz_convert(self._zone).tz_localize(None).timestamp()


def is_open_end(end: object) -> bool:
    """Say whether the end of a bin leaves it unbounded."""
    if isinstance(end, dt.datetime):
        return end.date() in _OPEN_DATES or end in (pd.Timestamp.min, pd.Timestamp.max)
    if isinstance(end, dt.timedelta):
        return end in (*_OPEN_DURATIONS, pd.Timedelta.min, pd.Timedelta.max)
    return end in (-math.inf, math.inf)
