"""What imprecise cells allow, as numbers on their variables' axes.

Such a cell is a gap, and so NaN among the numbers. Its set is a few *spans*: runs of neighbouring
numbers or states. So ranges, sets of numbers and sets of states are one case here.
"""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import MISSING, Dataset, Variable
from pgmpy_local.data.sets import Sets
from pgmpy_local.model.hybrid.axis import Axis


class Spans(NamedTuple):
    """The sets of some cells, in arrays whose first axis is the span. A cell's spans rise.

    Attributes
    ----------
    lows, highs
        The least and the greatest number in each. Those that are finite keep the axis's step.
    log_shares
        How much of a span's probability counts. That is all, except in a bin that a range cuts
        through. A cell with fewer spans than others repeats its last, of which nothing counts.
    """

    lows: Floats
    highs: Floats
    log_shares: Floats

    def take(self, cells: Ints | Bools) -> Self:
        """Return the sets of some of the cells."""
        return type(self)(*(own[:, cells] for own in self))

    def log_shares_at(self, numbers: Floats, slack: float) -> Floats:
        """Return the log share of the span that holds each number, or else minus infinity."""
        is_within = (self.lows - slack <= numbers) & (numbers <= self.highs + slack)
        return np.where(is_within, self.log_shares, -np.inf).max(axis=0)

    def nearest(self, numbers: Floats) -> Floats:
        """Return the nearest number that each cell allows."""
        within = np.clip(numbers, self.lows, self.highs)
        with np.errstate(invalid="ignore"):
            best = np.abs(within - numbers).argmin(axis=0)
        return np.take_along_axis(within, best[None], axis=0)[0]

    def between(self, lows: Floats, highs: Floats) -> Self:
        """Return the part of each set that lies between two numbers. NaN sets no limit."""
        is_outside = (lows > self.highs) | (highs < self.lows) | (lows > highs)
        firsts = np.minimum(np.fmax(self.lows, lows), self.highs)
        lasts = np.maximum(np.fmin(self.highs, highs), firsts)
        return type(self)(firsts, lasts, np.where(is_outside, -np.inf, self.log_shares))


@dataclass(frozen=True)
class Allowed:
    """The imprecise cells of some rows. It is false if no variable has any.

    Attributes
    ----------
    of_rows
        By variable, the number of each row's set, or `MISSING` if it has none.
    spans
        By variable, its sets, and after those the one that allows everything.
    """

    of_rows: Mapping[int, Ints] = field(default_factory=dict)
    spans: Mapping[int, Spans] = field(default_factory=dict)

    @classmethod
    def of(cls, data: Dataset, axes: Sequence[Axis]) -> Self:
        """Put the rows' sets on the axes."""
        of_rows = {}
        spans = {}
        for variable, sets in data.sets.items():
            axis = axes[variable]
            if axis.is_continuous:
                members = _of_numbers(sets, axis)
            else:
                members = _of_states(sets, data.schema.variables[variable], axis)
            # A set of nothing but unseen values says no more than one such value.
            of_rows[variable] = np.where(np.isin(sets.of_row, members[0]), sets.of_row, MISSING)
            spans[variable] = _padded(*members, sets.n_sets)
        return cls(of_rows, spans)

    def __bool__(self) -> bool:
        return bool(self.of_rows)

    def take(self, rows: Ints | Bools | slice) -> Self:
        """Return those of some of the rows."""
        return type(self)({v: own[rows] for v, own in self.of_rows.items()}, self.spans)

    def only(self, variables: Collection[int]) -> Self:
        """Return those of some of the variables."""
        return type(self)({v: own for v, own in self.of_rows.items() if v in variables}, self.spans)

    def among(self, gaps: Bools) -> Bools:
        """Say which of some gaps, of shape (n_variables, n_rows), have a set."""
        has_set = np.zeros(gaps.shape, dtype=bool)
        for variable in self.of_rows:
            has_set[variable] = gaps[variable] & self.has_set(variable)
        return has_set

    def has_set(self, variable: int, rows: Ints | slice = slice(None)) -> Bools:
        """Say which rows have a set for a variable that has any."""
        return self.of_rows[variable][rows] != MISSING

    def at(self, variable: int, rows: Ints | slice = slice(None)) -> Spans:
        """Return the spans of such a variable, which have the further axes of the `rows`."""
        spans = self.spans[variable]
        sets = self.of_rows[variable][rows]
        n_spans = (spans.log_shares > -np.inf).sum(axis=0)[sets].max(initial=1)
        return Spans(*(own[:n_spans, sets] for own in spans))

    def ends(self, numbers: Floats) -> tuple[Floats, Floats]:
        """Return the rows twice: with the least number of each set, and with the greatest."""
        if not self:
            return numbers, numbers
        lows = numbers.copy()
        highs = numbers.copy()
        for variable in self.of_rows:
            rows = np.flatnonzero(self.has_set(variable))
            spans = self.at(variable, rows)
            lows[variable, rows] = spans.lows[0]
            highs[variable, rows] = spans.highs[-1]
        return lows, highs

    def nearest(self, numbers: Floats) -> Floats:
        """Return numbers of shape (n_variables, n_rows), each moved into its cell's set."""
        numbers = numbers.copy() if self else numbers
        for variable in self.of_rows:
            numbers[variable] = self.at(variable).nearest(numbers[variable])
        return numbers


PRECISE = Allowed()
"""For rows without imprecise cells."""

_Members = tuple[Ints, Floats, Floats, Floats]
"""The set that each span belongs to, and then the fields of `Spans`."""


def _of_states(sets: Sets, variable: Variable, axis: Axis) -> _Members:
    shares = sets.shares(variable)
    owners, codes = shares.nonzero()
    logs = np.log(shares[owners, codes])
    firsts, lasts = _runs(owners, (np.diff(codes) == 1) & (np.diff(logs) == 0))
    return owners[firsts], axis.points[codes[firsts]], axis.points[codes[lasts]], logs[firsts]


def _of_numbers(sets: Sets, axis: Axis) -> _Members:
    is_number = ~np.isnan(sets.lows)
    owners = sets.owners[is_number]
    lows = sets.lows[is_number]
    highs = sets.highs[is_number]
    step = axis.step
    logs = np.zeros(len(owners))
    if step.width:
        # A range between two steps allows the nearest, as one between two states does.
        is_between = step.up(lows) > step.down(highs)
        lows = np.where(is_between, step.nearest(lows), step.up(lows))
        highs = np.where(is_between, step.nearest(highs), step.down(highs))
    else:
        # An open end leaves out a spike or the floor of an amount, and so all of its cell.
        atoms = np.append(axis.spikes, 0.0)
        margins = np.minimum(axis.resolution, (highs - lows) / 2)
        lows = lows + margins * np.isin(lows, np.nextafter(atoms, np.inf))
        highs = highs - margins * np.isin(highs, np.nextafter(atoms, -np.inf))
        # Single numbers have no probability, so a set of those counts by their densities.
        has_mass = (lows < highs) | np.isin(lows, axis.spikes)
        logs[np.bincount(owners, has_mass)[owners] == 0] = -math.log(axis.resolution)
    firsts, lasts = _runs(owners, lows[1:] <= highs[:-1] + 1.5 * axis.resolution)
    return owners[firsts], lows[firsts], highs[lasts], logs[firsts]


def _runs(owners: Ints, is_joined: Bools) -> tuple[Bools, Bools]:
    """Say which members begin a span and which end one, given which are joined to the next."""
    is_edge = np.ones(len(owners) + 1, dtype=bool)
    is_edge[1:-1] = ~is_joined | (np.diff(owners) > 0)
    return is_edge[:-1], is_edge[1:]


def _padded(owners: Ints, lows: Floats, highs: Floats, logs: Floats, n_sets: int) -> Spans:
    """Return spans of shape (n_spans, n_sets + 1). A set that has none allows everything."""
    counts = np.bincount(owners, minlength=n_sets + 1)
    turns = np.arange(max(counts.max(), 1))[:, None]
    places = np.where(counts, counts.cumsum() - counts + np.minimum(turns, counts - 1), -1)
    return Spans(
        np.append(lows, -np.inf)[places],
        np.append(highs, np.inf)[places],
        np.where(turns < counts.clip(1), np.append(logs, 0)[places], -np.inf),
    )
