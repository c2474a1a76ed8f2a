"""Reading an index as time: which step each row is, so that gaps show."""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_numeric_dtype

from pgmpy_local._typing import Bools, Floats, Ints

Unit = Literal["row", "number", "second", "day", "business day", "month"]

_DAY = 86_400
_JITTER = 0.05  # Of a step.
_MAX_STEPS_IN_A_SEASON = 60
_SEASONS: dict[Unit, float] = {"second": _DAY, "day": 7, "business day": 5, "month": 12}


@dataclass(frozen=True)
class Clock:
    """Turns the labels of an index into ticks, which grow by 1 from one step to the next.

    Attributes
    ----------
    unit
        What labels are measured in. With "row" they say nothing, and rows are counted.
    origin, step
        The reading at tick 0, and the length of a step, in that unit.
    """

    unit: Unit
    origin: float = 0.0
    step: float = 1.0

    @classmethod
    def of(cls, index: pd.Index, runs: Ints) -> Self:
        """Find the clock of an index in which each run's rows are together.

        >>> days = pd.to_datetime(["2024-01-31", "2024-02-29", "2024-04-30"])
        >>> Clock.of(days, np.zeros(3, int)).ticks(days, np.zeros(3, int)).tolist()
        [0, 1, 3]
        """
        follows = np.diff(runs) == 0
        unit = _unit(_as_times(index), follows)
        if unit == "row":
            return cls(unit)
        readings = _readings(index, unit)
        lengths = np.diff(readings)[follows]
        if not len(lengths := lengths[lengths > 0]):
            return cls(unit, readings.min())
        return cls(unit, readings.min(), float(np.median(lengths[lengths < 1.5 * lengths.min()])))

    @property
    def period(self) -> int | None:
        """The steps in the calendar's natural cycle, if it has a short one."""
        if (self.unit, self.step) == ("day", 7):
            return 52
        steps = _SEASONS.get(self.unit, 0) / self.step
        return int(steps) if steps.is_integer() and 1 < steps <= _MAX_STEPS_IN_A_SEASON else None

    def ticks(self, index: pd.Index, runs: Ints) -> Ints:
        """Return each row's tick, or say what is wrong with the index."""
        starts = np.flatnonzero(np.diff(runs, prepend=-1))
        first_of_run = starts.repeat(np.diff(starts, append=len(runs)))
        if (repeats := pd.MultiIndex.from_arrays([runs, index]).duplicated()).any():
            raise ValueError(
                f"The index holds {index[repeats][0]} more than once. If the rows are several "
                "runs, pass groups. Otherwise drop the copies, or use reset_index(drop=True)."
            )
        if self.unit == "row":
            return np.arange(len(runs)) - first_of_run

        times = (_readings(index, self.unit) - self.origin) / self.step
        lengths = np.diff(times, prepend=times[0])
        lengths[starts] = 1
        for is_wrong, problem in [
            (lengths < 0, "is out of order. Use sort_index()"),
            (
                (np.abs(lengths - lengths.round()) > _JITTER) | (lengths.round() == 0),
                "is not a whole number of steps. Round or resample the times",
            ),
        ]:
            if is_wrong.any():
                row = is_wrong.argmax()
                raise ValueError(
                    f"The index goes from {index[row - 1]} to {index[row]}, which {problem}, or "
                    "use reset_index(drop=True) if the rows are consecutive as they stand."
                )
        elapsed = lengths.round().cumsum()
        return (times.round()[first_of_run] + elapsed - elapsed[first_of_run]).astype(np.intp)

    def following(self, index: pd.Index, n_steps: int) -> pd.Index:
        """Return the labels of the steps after the last of `index`."""
        steps = np.arange(1, n_steps + 1)
        if self.unit == "row":
            return pd.Index(steps, name="step")
        if self.unit == "number":
            step = int(self.step) if index.dtype.kind in "iu" else self.step
            return pd.Index(index[-1] + steps * step, name=index.name)
        times = _as_times(index)
        if self.unit == "second":
            offset = pd.Timedelta(seconds=self.step)
        elif self.unit == "business day":
            offset = pd.offsets.BDay()
        elif self.unit == "month" and times.is_month_end.all():
            offset = pd.offsets.MonthEnd(int(self.step))
        else:
            offset = pd.DateOffset(**{f"{self.unit}s": int(self.step)})
        labels = pd.Index([times[-1] + offset * int(step) for step in steps], name=index.name)
        return labels.to_period(index.freq) if isinstance(index, pd.PeriodIndex) else labels


def _as_times(index: pd.Index) -> pd.Index:
    """Return periods, date objects and dates in ISO text as time stamps."""
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    kind = infer_dtype(index)
    if kind in ("date", "datetime", "datetime64") or (
        kind == "string" and index.str.match(r"\d{4}-\d\d(-\d\d|$)").all()
    ):
        return pd.DatetimeIndex(index)
    return index


def _unit(index: pd.Index, follows: Bools) -> Unit:
    if not isinstance(index, pd.DatetimeIndex | pd.TimedeltaIndex):
        return "number" if is_numeric_dtype(index) else "row"
    if isinstance(index, pd.TimedeltaIndex):
        return "second"
    local = index.tz_localize(None)
    if (local - local.normalize()).nunique() > 1:
        return "second"
    days = np.abs(np.diff(_readings(index, "day"))[follows])
    shortest = days[days > 0].min(initial=np.inf)
    if shortest >= 28 and (days % shortest).any():
        return "month"
    spans_a_weekend = (local.max() - local.min()).days >= 7
    return (
        "business day" if shortest == 1 and spans_a_weekend and local.dayofweek.max() < 5 else "day"
    )


def _readings(index: pd.Index, unit: Unit) -> Floats:
    times = _as_times(index)
    is_time = isinstance(times, pd.DatetimeIndex | pd.TimedeltaIndex)
    if not (is_numeric_dtype(times) if unit == "number" else is_time):
        raise ValueError("The index is of another kind than that of the data that was fitted.")
    if unit == "number":
        return times.to_numpy(np.float64)
    if unit == "second":
        return times.asi8 * (pd.Timedelta(1, times.unit).value / 1e9)
    if unit == "month":
        return np.asarray(times.year * 12 + times.month, np.float64)
    days = times.tz_localize(None).to_numpy().astype("datetime64[D]")
    counted = np.busday_count(np.datetime64(0, "D"), days) if unit == "business day" else days
    return counted.astype(np.int64).astype(np.float64)
