"""Reading an index as time: which step each row is, so that gaps show."""

from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Any, Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype

from pgmpy_local._typing import Bools, Floats, Ints

Unit = Literal["row", "number", "second", "day", "business day", "month"]

_YEAR = 365.25  # In days.

# A time may be off by this share of a step, as those of a logger are.
_JITTER = 0.05

MAX_STEPS_IN_A_SEASON = 60
"""The longest season that gets a dummy for each step by default, and that the lags look across.

That covers the weeks of a year and the half hours of a day.
"""

_CYCLES: dict[Unit, list[float]] = {
    "second": [timedelta(days).total_seconds() for days in (1, 7, _YEAR)],
    "day": [7, _YEAR],
    "business day": [5, _YEAR * 5 / 7],
    "month": [12],
}

# Dates that name their month, and months as statistical offices write them: "2014M12".
_DATE_LAYOUTS = ["%b %Y", "%Y %b", "%d %b %Y", "%b %d %Y", "%Y %b %d", "%YM%m"]


def time_index(index: pd.Index) -> pd.Index:
    """Return the labels as times or numbers. Refuse any that do not tell the order of the rows.

    >>> time_index(pd.Index(["Nov 2014", "Dec 2014"])).month.tolist()
    [11, 12]
    >>> time_index(pd.Index(["week 9", "week 10"])).tolist()
    [9, 10]
    """
    if isinstance(index, pd.CategoricalIndex):
        index = pd.Index(index.to_numpy(), name=index.name)
    index = index.infer_objects()
    kind = infer_dtype(index)
    known = index.dropna()
    if kind == "date":
        return pd.DatetimeIndex(index)
    if _holds_unclear_dates(known, kind):
        raise ValueError(
            f"The index holds dates such as {known[0]}, but not as dates. Convert it with "
            "pandas.to_datetime and its format, or use reset_index(drop=True)."
        )
    if known.empty or index.dtype.kind in "biufmM" or isinstance(index, pd.PeriodIndex):
        return index
    times = _read_text(index) if kind == "string" else None
    if times is None:
        raise ValueError(
            f"The index holds labels such as {known[0]!r}, which do not tell the order in time. "
            "Convert it to dates or numbers, or use reset_index(drop=True) if the rows are "
            "consecutive and the oldest comes first."
        )
    return times


def _read_text(index: pd.Index) -> pd.Index | None:
    """Return the times or numbers that text stands for, if it can be read in only one way."""
    text = index.str.strip()
    known = text.dropna()
    if known.str.fullmatch(r"\d{4}[- ]?Q[1-4]|Q[1-4][- ]?\d{4}").all():
        year_first = text.str.replace(r"(Q\d)[- ]?(\d{4})", r"\2\1", regex=True)
        return pd.PeriodIndex(year_first.str.replace(r"[- ]", "", regex=True), freq="Q")
    if known.str.match(r"\d{4}[-/]\d\d?([-/]\d|$)").all():
        has_offsets = known.str.contains(r":\d\d ?[-+]\d").any()
        return pd.to_datetime(text, utc=has_offsets)

    words = text.str.replace(r"[-/., ]+", " ", regex=True)
    words = words.str.replace(r"([A-Za-z]{3})[a-z]+", r"\1", regex=True)  # "Sept" is "Sep".
    for layout in _DATE_LAYOUTS:
        dates = pd.to_datetime(words, format=layout, errors="coerce")
        if dates.notna().sum() == len(known):
            return dates

    # Labels such as "week 9" differ in nothing but one number, which counts the steps.
    parts = text.str.extract(r"^(?P<before>\D*)(?P<count>\d{1,15})(?P<after>\D*)$")
    if parts["count"].count() == len(known) and (parts[["before", "after"]].nunique() == 1).all():
        return time_index(pd.Index(pd.to_numeric(parts["count"]).to_numpy(), name=index.name))
    return None


def _holds_unclear_dates(labels: pd.Index, kind: str) -> bool:
    """Say whether labels are like "01/02/2024", or like 202401 and 20240131."""
    if kind == "string":
        return labels.str.match(r"\d\d?[-/.]\d\d?[-/.]\d\d").all()
    # Such numbers jump at the end of a year or a month, so they span more than they count.
    if kind != "integer" or len(labels) < 2 or np.ptp(labels) <= 2 * len(labels):
        return False
    return labels.astype(str).str.fullmatch(r"(1[89]|20)\d\d(0[1-9]|1[0-2])([0-3]\d)?").all()


@dataclass(frozen=True)
class Clock:
    """Turns the labels of a `time_index` into ticks, which grow by 1 from one step to the next.

    Attributes
    ----------
    unit
        What labels are measured in. With "row" they only number the rows of several runs.
    origin, step
        The label at tick 0, and the length of a step in that unit.
    calendar
        The index's own frequency, if it has one. It says which days are business days.
    """

    unit: Unit
    origin: Any = None
    step: float = 1.0
    calendar: pd.DateOffset | None = None

    @classmethod
    def of(cls, index: pd.Index, runs: Ints, calendar: pd.DateOffset | None = None) -> Self:
        """Find the clock of an index in which each run's rows are together.

        >>> days = pd.to_datetime(["2024-01-31", "2024-02-29", "2024-04-30"])
        >>> Clock.of(days, np.zeros(3, int)).ticks(days, np.zeros(3, int)).tolist()
        [0, 1, 3]
        """
        times = _stamps(index)
        follows = np.diff(runs) == 0
        unit = _unit(times, follows)
        clock = cls(unit, times.min(), calendar=calendar)
        lengths = np.diff(clock._readings(index))[follows]
        lengths = lengths[lengths > 0]
        if not len(lengths):
            return clock
        # The step is the shortest interval, without its jitter and its rounding.
        step = np.median(lengths[lengths < 1.5 * lengths.min()])
        return replace(clock, step=float(f"{step:.12g}"))

    @property
    def cycles(self) -> list[float]:
        """The lengths of the calendar's natural cycles, in steps."""
        return [length / self.step for length in _CYCLES.get(self.unit, []) if length > self.step]

    @property
    def period(self) -> int | None:
        """The shortest of those, if it is a few whole steps."""
        steps = self.cycles[0] if self.cycles else np.inf
        return int(steps) if steps <= MAX_STEPS_IN_A_SEASON and steps.is_integer() else None

    @property
    def week(self) -> int | None:
        """The steps in a week, if they are shorter than a day and fill it."""
        if self.unit != "second":
            return None
        steps = timedelta(weeks=1).total_seconds() / self.step
        return int(steps) if steps > 7 and steps.is_integer() else None

    def ticks(self, index: pd.Index, runs: Ints) -> Ints:
        """Return each row's tick, or say what is wrong with the index."""
        starts = np.flatnonzero(np.diff(runs, prepend=-1))
        first_of_run = starts.repeat(np.diff(starts, append=len(runs)))
        labels = pd.MultiIndex.from_arrays([runs, index]) if len(starts) > 1 else index
        repeats = labels.duplicated()
        if repeats.any():
            raise ValueError(
                f"The index holds {index[repeats][0]} more than once. If the rows are several "
                "runs, pass groups. Otherwise drop the copies, or use reset_index(drop=True)."
            )
        if self.unit == "row":
            return np.arange(len(runs)) - first_of_run

        times = self._readings(index) / self.step
        lengths = np.diff(times, prepend=times[0])
        lengths[starts] = 1
        is_uneven = (np.abs(lengths - lengths.round()) > _JITTER) | (lengths.round() == 0)
        for is_wrong, problem in [
            (lengths < 0, "is out of order. Put the oldest row first, as sort_index() does"),
            (is_uneven, "is not a whole number of steps. Round or resample the times"),
        ]:
            if is_wrong.any():
                row = is_wrong.argmax()
                raise ValueError(
                    f"The index goes from {index[row - 1]} to {index[row]}, which {problem}, or "
                    "use reset_index(drop=True) if the rows are consecutive as they stand."
                )
        # Each interval is rounded by itself, so that jitter cannot add up.
        elapsed = lengths.round().cumsum()
        return (times.round()[first_of_run] + elapsed - elapsed[first_of_run]).astype(np.intp)

    def local(self, ticks: Ints) -> Ints:
        """Return ticks of seconds as the clock on the wall counts them."""
        if getattr(self.origin, "tz", None) is None:
            return ticks
        times = self.origin + pd.to_timedelta(ticks * self.step, "s")
        seconds = (times.tz_localize(None) - self.origin.tz_localize(None)).total_seconds()
        return np.round(seconds.to_numpy() / self.step).astype(np.intp)

    def following(self, index: pd.Index, n_steps: int) -> pd.Index:
        """Return the labels of the steps after the last of `index`."""
        steps = np.arange(1, n_steps + 1)
        if self.unit == "row":
            return pd.Index(steps, name="step")
        if self.unit == "number":
            step = int(self.step) if index.dtype.kind in "iu" else self.step
            return pd.Index(index[-1] + steps * step, name=index.name)

        times = _stamps(index)
        offset = self._offset(times)
        labels = pd.Index([times[-1] + offset * int(step) for step in steps], name=index.name)
        return labels.to_period(index.freq) if isinstance(index, pd.PeriodIndex) else labels

    def _offset(self, times: pd.Index) -> pd.DateOffset | pd.Timedelta:
        """Return what leads from one of these times to the next."""
        if self.calendar is not None:
            return self.calendar
        if self.unit == "second":
            return pd.Timedelta(round(self.step * 1e9), "ns")
        if self.unit == "business day":
            return pd.offsets.BDay()
        if self.unit == "month" and times.is_month_end.all():
            return pd.offsets.MonthEnd(int(self.step))
        return pd.DateOffset(**{f"{self.unit}s": int(self.step)})

    def _readings(self, index: pd.Index) -> Floats:
        """Return the units since the origin."""
        times = _stamps(index)
        origin = self.origin
        is_time = isinstance(times, pd.DatetimeIndex | pd.TimedeltaIndex)
        if not (is_numeric_dtype(times) if self.unit == "number" else is_time):
            raise ValueError("The index is of another kind than that of the data that was fitted.")
        if self.unit == "number":
            return times.to_numpy(np.float64) - float(origin)
        if self.unit == "second":
            return np.asarray((times - origin) / pd.Timedelta(seconds=1))
        if self.unit == "month":
            return np.asarray((times.year - origin.year) * 12 + times.month - origin.month, float)

        days = _days(times)
        first = np.datetime64(origin.date())
        if self.unit == "day":
            return (days - first).astype(float)
        holidays = getattr(self.calendar, "holidays", None) or ()
        return np.busday_count(first, days, holidays=holidays).astype(float)


def _stamps(index: pd.Index) -> pd.Index:
    return index.to_timestamp() if isinstance(index, pd.PeriodIndex) else index


def _days(times: pd.DatetimeIndex) -> Any:
    return times.tz_localize(None).to_numpy().astype("datetime64[D]")


def _unit(times: pd.Index, follows: Bools) -> Unit:
    """Return the unit of some times. `follows` marks the intervals that lie within a run."""
    if isinstance(times, pd.TimedeltaIndex):
        return "second"
    if not isinstance(times, pd.DatetimeIndex):
        return "number"

    local = times.tz_localize(None)
    hours = (local - local.normalize()) / pd.Timedelta(hours=1)
    is_new = follows & (times[1:] != times[:-1])
    days = np.abs(np.diff(_days(times)).astype(float)[is_new])
    if not days.all() or hours.max() - hours.min() > 1:  # An hour is a change of the clocks.
        return "second"

    # Months differ in length, and a month's first or last business day moves by a weekend.
    shortest = days.min(initial=np.inf)
    if shortest >= 26 and (days % shortest).any():
        return "month"
    skips_weekends = (local.max() - local.min()).days >= 7 and local.day_of_week.max() < 5
    return "business day" if shortest == 1 and skips_weekends else "day"
