"""A node's posterior as a few bars and, if it is a number, its mean.

The bars are chosen once, from one network's posterior. The posteriors of its refits are then summed
into the same bars. *Figures* are the share of each bar, and last the mean, or NaN if none is shown.
"""

import math
from collections.abc import Hashable
from typing import Any

import numpy as np
import pandas as pd

from pgmpy_local._typing import Floats
from pgmpy_local.data import Variable, sorted_labels
from pgmpy_local.data.cells import as_text
from pgmpy_local.data.imprecise import SET_TYPES
from pgmpy_local.data.scales import is_open_end
from pgmpy_local.graphs.spreads import ENDS, shows_mean, spreads_of
from pgmpy_local.graphs.text import write_label, write_labels
from pgmpy_local.plotting.marginals import Marginal

MAX_BARS = 8
"""The most bars of one node. A taller box would stretch its whole layer."""

_N_BINS = 6


class StateSummary:
    """A bar for each state. Of too many, neighbours are joined, or else the unlikeliest.

    Attributes
    ----------
    labels
        The text of each bar.
    spread
        The mean and the range of the posterior, if it shows a mean.
    """

    def __init__(self, posterior: Marginal) -> None:
        variable, chances, _, are_degrees = posterior
        self.variable = variable
        states = variable.states
        texts = _texts_of(states)
        is_crowded = len(states) > MAX_BARS
        if is_crowded and variable.is_ordered:
            self._runs = _runs_of_neighbours(variable)
            self.labels = [_run_text(states, texts, run) for run in self._runs]
        elif is_crowded:
            likeliest_first = (-chances).argsort(kind="stable").tolist()
            shown = sorted(likeliest_first[: MAX_BARS - 1])
            others = likeliest_first[MAX_BARS - 1 :]
            self._runs = [[code] for code in shown] + [others]
            self.labels = [texts[code] for code in shown] + [f"{len(others)} others"]
        else:
            self._runs = [[code] for code in range(len(states))]
            self.labels = texts
        # A few numbers are often codes, and their bars say all.
        self._has_mean = not are_degrees and (
            shows_mean(variable) if variable.bins else is_crowded and variable.is_numeric
        )
        self.spread = self._spread(posterior)

    def figures(self, posterior: Marginal) -> Floats:
        """Return the figures of any posterior of the node."""
        pool = np.max if posterior.are_degrees else np.sum
        shares = [pool(posterior.values[run]) for run in self._runs]
        return np.append(shares, self._spread(posterior)[0])

    def _spread(self, posterior: Marginal) -> Floats:
        if not self._has_mean:
            return np.full(3, np.nan)
        variable, chances, sets, _ = posterior
        return spreads_of(variable, chances[None], sets)[0]


class NumberSummary:
    """A histogram of a continuous node. It has the attributes of a `StateSummary`."""

    def __init__(self, posterior: Marginal) -> None:
        variable, numbers, *_ = posterior
        self.variable = variable
        values = np.unique(numbers)
        if len(values) <= _N_BINS:  # A few values are their own bins.
            self._cuts = (values[:-1] / 2 + values[1:] / 2).tolist()
            self.labels = _texts_of(variable.scale.write(values).tolist())
        else:
            self._cuts = _round_cuts(variable, numbers, values)
            self.labels = _texts_of(variable.scale.bins(self._cuts))
        self.spread = np.append(numbers.mean(), np.quantile(numbers, ENDS))

    def figures(self, posterior: Marginal) -> Floats:
        """Return the figures of any posterior of the node."""
        numbers = posterior.values
        counts = np.bincount(np.searchsorted(self._cuts, numbers), minlength=len(self.labels))
        return np.append(counts / len(numbers), numbers.mean())


Summary = StateSummary | NumberSummary


def summary_of(posterior: Marginal) -> Summary:
    """Choose the bars for a posterior."""
    kind = StateSummary if posterior.variable.states else NumberSummary
    return kind(posterior)


def evidence_text(cell: Any, *, in_list: bool) -> str:
    """Write what follows a node's name, if the cell is known of it.

    >>> [evidence_text(cell, in_list=False) for cell in (7, {2, 1}, pd.Interval(60, np.inf))]
    ['= 7', '= 1 or 2', '> 60']
    """
    members = sorted_labels(set(cell)) if isinstance(cell, SET_TYPES) else [cell]
    text = " or ".join(_range_text(own) or write_label(own, in_list=in_list) for own in members)
    is_comparison = isinstance(members[0], pd.Interval) and text[0] in "<≤≥>"
    return text if is_comparison else f"= {text}"


def _runs_of_neighbours(variable: Variable) -> list[list[int]]:
    """Cut ordered states into runs, and leave that of gaps alone.

    Only the last run may be shorter. Runs of several lengths would give the bars a false shape.
    """
    gaps = [] if variable.gap_code is None else [[variable.gap_code]]
    known = [code for code in range(len(variable.states)) if code != variable.gap_code]
    length = math.ceil(len(known) / (MAX_BARS - len(gaps)))
    return [known[start : start + length] for start in range(0, len(known), length)] + gaps


def _round_cuts(variable: Variable, numbers: Floats, values: Floats) -> list[float]:
    """Return round cuts at about equal distances. The outer bins take about a twentieth each.

    The `values` are the distinct numbers, in order.
    """
    low, high = np.quantile(numbers, [0.05, 0.95])
    if low == high:  # Nearly all are one number.
        low, high = values[[0, -2]]
    aims, width = np.linspace(low, high, _N_BINS - 1, retstep=True)
    cuts = [variable.scale.round_between(aim - width / 4, aim + width / 4) for aim in aims.tolist()]
    # A first cut may fall below a bound, and so leave a bin that cannot be.
    return [cut for cut in cuts if cut >= values[0]]


def _texts_of(states: list[Hashable]) -> list[str]:
    texts = write_labels(states, in_list=False)
    return [_range_text(state) or text for state, text in zip(states, texts, strict=True)]


def _run_text(states: list[Any], texts: list[str], run: list[int]) -> str:
    """Write neighbouring states as one range."""
    first = states[run[0]]
    last = states[run[-1]]
    if len(run) == 1:
        return texts[run[0]]
    if isinstance(first, pd.Interval):
        return _texts_of([pd.Interval(first.left, last.right, first.closed)])[0]
    return f"{texts[run[0]]} to {texts[run[-1]]}"


def _range_text(state: Hashable) -> str | None:
    """Write a state as people do, if it is an interval with a bound.

    >>> [_range_text(bin) for bin in pd.IntervalIndex.from_breaks([-np.inf, 8, 20.5, np.inf])]
    ['≤ 8', '8 to 20.5', '> 20.5']
    """
    if not isinstance(state, pd.Interval) or (is_open_end(state.left) and is_open_end(state.right)):
        return None
    low = as_text(state.left).removesuffix(".0")
    high = as_text(state.right).removesuffix(".0")
    if is_open_end(state.left):
        return f"{'≤' if state.closed_right else '<'} {high}"
    if is_open_end(state.right):
        return f"{'≥' if state.closed_left else '>'} {low}"
    return f"{low} to {high}"
