"""One column of a schema: its states, and how its cells become codes and come back."""

import math
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pandas.api.extensions import ExtensionArray

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local._warn import warn
from pgmpy_local.data.cells import (
    MISSING,
    Markers,
    as_series,
    factorize,
    find_gaps,
    in_dtype,
    is_gap,
    is_zero_padded,
    spelling,
    spliced,
)
from pgmpy_local.data.histogram import Histogram, number_in
from pgmpy_local.data.labels import label_index, quoted, sorted_labels
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.state_sets import CodeBook
from pgmpy_local.data.steps import LARGEST_EXACT

GAP_STATE = "_missing_"
"""The state of missing cells, where they have one. No ordinary column is likely to hold it."""

Unseen = Literal["error", "missing", "warn"]
"""What becomes of a value that is no state: an error, a gap, or a gap with a warning."""

UNSEEN = -2
"""The code of a value that is no state, until it is settled what becomes of it."""

Codes = NDArray[np.integer]
"""The positions of cells among their variable's states, in integers of any width."""

VariableType = Literal["continuous", "nominal"]

_PLAIN = Scale()


class Column(NamedTuple):
    """Encoded cells. A gap has the code `MISSING`. The numbers are as in `Dataset`."""

    codes: Codes
    numbers: Floats | None = None


class Skip(NamedTuple):
    """A question is not asked where the variable `name` has one of these `states`.

    If that variable is binned, they are ranges of its numbers, which need not be its bins.
    """

    name: Hashable
    states: tuple[Hashable, ...]


class _Ranges(NamedTuple):
    """In rising order, the states that stand for numbers, and the least and greatest of each."""

    codes: Ints
    lows: Floats
    highs: Floats


@dataclass(frozen=True, eq=False)
class Variable:
    """All that is known of one column.

    Attributes
    ----------
    states
        In the order of their codes. A continuous variable has none, and a binned one has intervals.
    dtype
        That of the column that it was found in, if any.
    markers, scale
        Which cells are missing, and what numbers the others stand for.
    histogram
        If it was binned, where its numbers lie.
    skip
        If only some of its gaps are the `GAP_STATE`, which.
    state_sets
        The cells that are codes for a set or a range.

    Examples
    --------
    >>> price = Variable("price", [10, 20, 50], dtype=int, markers=frozenset([-999]))
    >>> price.encode(pd.Series(["20", "45.5", "-999"])).codes.tolist()
    [1, 2, -1]
    """

    name: Hashable
    states: list[Hashable] = field(default_factory=list)
    dtype: Any = None
    markers: Markers = frozenset()
    scale: Scale = _PLAIN
    histogram: Histogram | None = None
    skip: Skip | None = None
    state_sets: CodeBook = field(default_factory=dict)

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update({"state_sets": {}} | state)  # A pickle of release 0.4.0 has no codes.

    @cached_property
    def bins(self) -> dict[int, pd.Interval]:
        """By code, the states that are intervals, with numbers for their ends."""
        bins = {}
        for code, state in enumerate(self.states):
            if isinstance(state, pd.Interval):
                interval = self.scale.in_numbers(state)
                if interval is not None:
                    bins[code] = interval
        return bins

    @property
    def rising_bins(self) -> list[int]:
        """The codes of the bins, from the lowest to the highest."""
        return sorted(self.bins, key=self.bins.__getitem__)

    @cached_property
    def gap_code(self) -> int | None:
        """The code of the `GAP_STATE`, if it has that."""
        return self._codes.get(GAP_STATE)

    @property
    def is_measured(self) -> bool:
        """Whether its cells are numbers, of which any states are only a view."""
        return not self.states or bool(self.bins)

    @cached_property
    def is_ordered(self) -> bool:
        """Whether the order of its states means something, as for numbers, dates and bins.

        Without a column, numbers may be mere labels. pgmpy numbers any states that have no names.
        """
        known = self._known_states()
        if all(isinstance(state, pd.Interval) for state in known):
            return known == sorted_labels(known)
        if isinstance(self.dtype, pd.CategoricalDtype):
            return bool(self.dtype.ordered)
        if self.dtype is None or math.isnan(self.scale.number(known[0])):
            return False
        is_rising = (np.diff(self.scale.numbers(known)) >= 0).all()
        return bool(is_rising) and not any(map(is_zero_padded, known))

    @cached_property
    def categories(self) -> pd.CategoricalDtype:
        """The dtype whose categories are its states."""
        return pd.CategoricalDtype(label_index(self.states), self.is_ordered)

    @property
    def is_numeric(self) -> bool:
        """Whether it has a mean: it is continuous, binned, or has numbers or dates for states."""
        return not self.states or self._ranges is not None

    @cached_property
    def state_moments(self) -> tuple[Floats, Floats]:
        """The mean and the variance of each state's numbers, or NaN if it stands for none.

        Without a histogram, a bin counts as its middle, or as its finite end.
        """
        means = np.full(len(self.states), np.nan)
        variances = means.copy()
        for code in self._ranges.codes if self._ranges else ():
            if code not in self.bins:
                moments = self.scale.number(self.states[code]), 0.0
            elif self.histogram:
                moments = self.histogram.within(self.bins[code]).moments()
            else:
                moments = number_in(self.bins[code]), 0.0
            means[code], variances[code] = moments
        return means, variances

    def read(self, column: pd.Series, unseen: Unseen | Literal["state"], remedy: str) -> Column:
        """Encode a column. Refuse the values that are no states, or make them gaps or a "state".

        The `remedy` ends the message of a refusal.
        """
        encoded = self.encode(column)
        if encoded.codes.min(initial=0) != UNSEEN:
            return encoded
        self._report_unseen(column, encoded.codes, unseen, remedy)
        code = len(self.states) if unseen == "state" else MISSING
        return encoded._replace(codes=np.where(encoded.codes == UNSEEN, code, encoded.codes))

    def encode(self, column: pd.Series) -> Column:
        """Encode a column. A value that is no state gets the code `UNSEEN`."""
        # Measurements are too many to look up, unless a number could be a state itself.
        is_plain = self.is_measured and all(isinstance(s, pd.Interval | str) for s in self.states)
        numbers = self.scale.read(column) if is_plain else None
        if numbers is None:
            return self.encode_values(*factorize(column))
        if self.markers:
            numbers[find_gaps(column, self.markers)] = np.nan
        codes = self._locate(numbers)
        codes[np.isnan(numbers)] = MISSING
        return Column(codes, numbers)

    def encode_values(self, positions: Codes, values: list[Hashable]) -> Column:
        """Encode a column that is given as its distinct values, and each cell's position there."""
        if values == self.states and not self.markers and not self.is_measured:
            return Column(positions)
        # The position of a gap is -1, which finds the extra last entry.
        listed = [*map(self._look_up, values), MISSING]
        codes = np.array(listed, dtype=np.int32)
        may_hold_numbers = self.is_measured or (UNSEEN in listed and self._ranges)
        if not may_hold_numbers:
            return Column(codes.take(positions))

        others = np.flatnonzero(codes == UNSEEN)
        numbers = np.full(len(codes), np.nan)
        numbers[others] = self.scale.numbers([values[place] for place in others])
        codes[others] = self._locate(numbers[others])
        return Column(codes.take(positions), numbers.take(positions))

    def encode_cell(self, cell: object) -> Column:
        """Encode one piece of evidence. A value that is no state is an error."""
        code = self._look_up(cell) if isinstance(cell, Hashable) else UNSEEN
        if code != UNSEEN:
            return Column(np.array([code]))
        numbers = self.scale.numbers([cell])
        codes = self._locate(numbers)
        if codes.item() != UNSEEN:
            return Column(codes, numbers)
        if not self.states:
            raise ValueError(f"Node {self.name!r} takes a finite number, not {cell!r}.")
        raise ValueError(
            f"Node {self.name!r} has no state {cell!r}. Its states are {quoted(self.states)}."
        )

    def is_among(self, states: Sequence[Hashable], cells: Column) -> Bools:
        """Say which cells have one of some states, or a number in one of some ranges."""
        named = [code for code, state in enumerate(self.states) if state in states]
        is_among = np.isin(cells.codes, named)
        if cells.numbers is not None:
            ranges = Variable(self.name, list(states), scale=self.scale)
            if ranges.bins:
                is_among |= ranges._locate(cells.numbers) != UNSEEN
        return is_among

    def quantiles(self, codes: Codes, shares: ArrayLike) -> Floats | None:
        """Return for each code that quantile of its bin's numbers, if there is a histogram."""
        if not (self.histogram and self.bins):
            return None
        shares = np.broadcast_to(shares, codes.shape)
        numbers = np.full(len(codes), np.nan)
        for interval, rows in self.rows_by_bin(codes):
            numbers[rows] = self.histogram.within(interval).quantiles(shares[rows])
        return numbers

    def rows_by_bin(self, codes: Codes) -> list[tuple[pd.Interval, Ints]]:
        """Return each bin that some of the codes stand for, and their positions."""
        groups = pd.Series(codes).groupby(codes).indices
        return [(self.bins[code], rows) for code, rows in groups.items() if code in self.bins]

    def decode(self, codes: Codes, numbers: Floats | None = None) -> pd.Series:
        """Return the cells, in its dtype if they fit: the numbers, and elsewhere the states."""
        if numbers is not None:
            has_number = ~np.isnan(numbers)
            if has_number.all():
                return in_dtype(self.scale.write(numbers), self.dtype)
            if has_number.any():
                cells = self.decode(codes[has_number], numbers[has_number])
                return spliced(self.decode(codes[~has_number]), cells, has_number)
        if self.gap_code is not None:
            codes = np.where(codes == self.gap_code, MISSING, codes)
        # A gap widens the dtype, if it must, only when a cell has one.
        return as_series(self._typed_states.take(codes, allow_fill=True))

    @cached_property
    def _typed_states(self) -> ExtensionArray:
        """The states as cells. Another stands in for the one of gaps, which no dtype holds."""
        known = self._known_states() or [None]
        states = [known[0] if code == self.gap_code else s for code, s in enumerate(self.states)]
        return in_dtype(pd.Series(states, dtype=object), self.dtype).array

    def _known_states(self) -> list[Any]:
        gap_code = self.gap_code
        return [state for code, state in enumerate(self.states) if code != gap_code]

    @cached_property
    def _codes(self) -> dict[Hashable, int]:
        return {state: code for code, state in enumerate(self.states)}

    @cached_property
    def _codes_by_spelling(self) -> dict[Hashable, int]:
        return self._codes | {spelling(state): code for code, state in enumerate(self.states)}

    def _look_up(self, cell: Hashable) -> int:
        if is_gap(cell, self.markers):
            return MISSING
        if cell in self._codes:
            return self._codes[cell]
        return self._codes_by_spelling.get(spelling(cell), UNSEEN)

    def _report_unseen(
        self, column: pd.Series, codes: Codes, unseen: Unseen | Literal["state"], remedy: str
    ) -> None:
        """Raise the error or give the warning that the `UNSEEN` cells call for, if any."""
        is_unseen = codes == UNSEEN
        values = quoted(column[is_unseen].unique().tolist())
        if not self.states:
            raise ValueError(
                f"Column {self.name!r} holds {values}, but is continuous and takes only finite "
                "real numbers. Correct the value, or list it in missing_values if it marks a gap."
            )
        problem = f"holds {values}, which is not among its states ({quoted(self.states)})"
        if unseen == "error":
            raise ValueError(
                f"Column {self.name!r} {problem}. Correct the value, list it in missing_values if "
                f"it marks a gap, or {remedy}."
            )
        if codes.max() < 0 and is_unseen.sum() > 1:
            warn(
                f"Nothing in column {self.name!r} matches the network: it {problem}. Read or "
                "convert the column as it was for fitting."
            )
        elif unseen == "warn":
            warn(
                f"Column {self.name!r} {problem}, so {is_unseen.sum():,} of its {len(codes):,} "
                "cells count as missing. Correct the value, or list it in missing_values."
            )

    def _locate(self, numbers: Floats) -> Codes:
        """Return the code of the state whose range holds each number, or `UNSEEN`."""
        if not self.states:  # Any finite number has the code 0.
            return ~np.isfinite(numbers) * np.int16(UNSEEN)
        if not self._ranges:
            return np.full(len(numbers), UNSEEN)
        codes, lows, highs = self._ranges
        places = lows.searchsorted(numbers, side="right") - 1
        is_inside = (places >= 0) & (numbers <= highs[places])
        return np.where(is_inside, codes[places], UNSEEN)

    @cached_property
    def _ranges(self) -> _Ranges | None:
        """The numbers that each state takes, or None if states are labels."""
        if self.bins:
            codes = self.rising_bins
            lows, highs = np.transpose([least_and_greatest(self.bins[code]) for code in codes])
            return _Ranges(np.array(codes), lows, highs)
        known = self._known_states()
        if not known or not self.is_ordered or isinstance(known[0], bool):
            return None
        points = self.scale.numbers(known)
        if not (np.abs(points) < LARGEST_EXACT).all():  # Larger ones are 64-bit codes.
            return None
        # A state takes all numbers that are nearer to it than to another. A tie goes to the lower.
        rising = points.argsort()
        middles = points[rising[:-1]] / 2 + points[rising[1:]] / 2
        lows = np.append(-np.inf, np.nextafter(middles, np.inf))
        highs = np.append(middles, np.inf)
        codes = [self._codes[known[place]] for place in rising]
        return _Ranges(np.array(codes), lows, highs)


def least_and_greatest(interval: pd.Interval) -> tuple[float, float]:
    """Return the least and the greatest float that an interval holds."""
    low, high = interval.left, interval.right
    if interval.open_left and low != -math.inf:
        low = math.nextafter(low, math.inf)
    if interval.open_right and high != math.inf:
        high = math.nextafter(high, -math.inf)
    return low, high
