"""Finding gaps that another column decides, as when a question is skipped.

Nobody asks those who never smoked whether they smoke now. EM would infer their answers from the
smokers', since no row says otherwise. But such a gap hides no value. It is the value.

So the gaps of a variable are a state where another variable, the *decider*, has states or numbers
under which the first is never seen. There must be more such gaps than chance would give, and the
variable must mostly be seen under each other state of the decider.
"""

import math
from collections.abc import Container, Hashable, Mapping, Sequence
from dataclasses import replace
from itertools import compress

import numpy as np
import pandas as pd
from scipy.special import xlogy

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local._warn import warn
from pgmpy_local.data.cells import MISSING
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.schema import Dataset
from pgmpy_local.data.steps import HEAD
from pgmpy_local.data.variable import GAP_STATE, Column, Skip, Variable

_CHANCE = 0.001
"""About how often a table with random gaps may show any skip."""

_MIN_ROWS_FOR_SHARE = 20
"""The share of gaps among fewer rows says little."""


def with_skips(
    data: Dataset, target: Hashable | None = None, among: Container[int] | None = None
) -> Dataset:
    """Return the rows with a state for the gaps that another variable decides.

    The `target` is unknown when it is predicted, so it decides nothing. Only the variables `among`
    some get such a state, by default those that have states.
    """
    if data.gaps is None:
        return data
    if among is None:
        among = set(np.flatnonzero(data.schema.n_states).tolist())
    # For each measured variable, the rows of its least and its greatest number.
    extremes = {
        variable: np.array([np.nanargmin(numbers), np.nanargmax(numbers)])
        for variable, numbers in data.numbers.items()
        if _has_ranges(data.schema.variables[variable]) and not np.isnan(numbers).all()
    }
    # The fullest go first, since a question that was skipped can decide the next.
    n_gaps = data.is_blank @ data.row_weights
    for variable in n_gaps.argsort(kind="stable").tolist():
        if not n_gaps[variable] or variable not in among:
            continue
        rows_of = {}
        for other in _candidates(data, variable, extremes):
            skip = _find_skip(data, variable, other)
            if skip and skip.name != target:
                rows_of[skip] = _skipping_rows(data, skip) & data.is_blank[variable]
        if rows_of:
            # The labels break a tie, so that the order of the columns does not.
            best = max(rows_of, key=lambda skip: (data.row_weights @ rows_of[skip], str(skip)))
            data = with_gap_states(data, {variable: rows_of[best]}, best)
    return with_likely_skips(data)


def with_likely_skips(data: Dataset) -> Dataset:
    """Take a blank for a skip where its decider is a gap, if most such blanks must be skips.

    An answer there shows that the question was asked. If a blank showed nothing in return, the
    decider's gaps would be inferred too often to be of those who are asked. But if hardly any such
    row has an answer, both cells were left out together, and the blank does show nothing.
    """
    settled = data
    for place, variable in enumerate(data.schema.variables):
        if not variable.skip or variable.skip.name not in data.schema.position:
            continue
        decider = data.schema.position[variable.skip.name]
        is_open = data.is_missing[decider]
        if sets := data.sets.get(decider):
            may_skip = sets.reach(data.schema.variables[decider], variable.skip.states)
            is_open = is_open & (may_skip | ~sets.has_set)
        is_doubtful = data.is_blank[place] & is_open
        is_skipped = ~data.is_missing[place] & (data.codes[place] == variable.gap_code)
        is_answered = ~data.is_blank[place] & ~is_skipped
        weights = data.row_weights
        # The answers in the open rows come with about as many skips each as those elsewhere.
        n_elsewhere = weights @ (is_answered & ~is_open)
        n_expected = weights @ (is_answered & is_open) * (weights @ is_skipped) / (n_elsewhere or 1)
        if 0 < weights @ is_doubtful < 2 * n_expected:
            settled = with_gap_states(settled, {place: is_doubtful}, variable.skip)
    return settled


def warn_of_skips(data: Dataset, among: Container[int], remedy: str) -> None:
    """Name the gaps of some variables that another decides, but that get no state."""
    findings = [
        f"Column {variable.name!r} is never seen where {skip.name!r} is {_worded(skip.states)}."
        for place, variable in enumerate(with_skips(data, among=among).schema.variables)
        if place in among and (skip := variable.skip)
    ]
    if findings:
        warn(
            f"{' '.join(findings)} Such gaps are inferred from the other rows, as if they hid a "
            f"value. {remedy}"
        )


def _worded(states: Sequence[Hashable]) -> str:
    is_range = isinstance(states[0], pd.Interval)
    return f"in {' or '.join(map(str, states))}" if is_range else quoted(states)


def with_gap_states(data: Dataset, rows: Mapping[int, Bools], skip: Skip | None = None) -> Dataset:
    """Return the rows with some gaps of some variables as a state of their own."""
    codes = data.codes.copy()
    gaps = data.is_missing.copy()
    changed = {}
    for place, is_meant in rows.items():
        variable = data.schema.variables[place]
        states = list(dict.fromkeys([*variable.states, GAP_STATE]))
        changed[place] = replace(variable, states=states, skip=skip)
        codes[place, is_meant] = states.index(GAP_STATE)
        gaps[place, is_meant] = False
    schema = data.schema.updated(changed)
    return replace(data, schema=schema, codes=codes, gaps=gaps if gaps.any() else None)


def _has_ranges(variable: Variable) -> bool:
    return variable.histogram is not None or not variable.states


def _candidates(data: Dataset, variable: int, extremes: Mapping[int, Ints]) -> list[int]:
    """Return the other variables that may have a state in which this one is never seen.

    Its first few values mostly rule out all their states, which spares counting them. For numbers,
    so do values in the rows of their `extremes`.
    """
    n_states = data.schema.n_states
    rows = np.flatnonzero(~data.is_blank[variable])[: HEAD * max(n_states.max(), 1)]
    # Of shape (n_variables, n_states + 1). The code of a gap is -1, so it marks the last column.
    is_answered = np.zeros((len(n_states), n_states.max() + 1), dtype=bool)
    np.put_along_axis(is_answered, data.blanked().take(rows).evidence(), True, axis=1)
    is_open = is_answered[:, :-1].sum(axis=1) < n_states
    for other, ends in extremes.items():
        is_open[other] = data.is_blank[variable, ends].any()
    is_open[variable] = False
    return np.flatnonzero(is_open).tolist()


def _find_skip(data: Dataset, variable: int, other: int) -> Skip | None:
    """Return the states of the other variable in which this one is never seen, if notable."""
    decider = data.schema.variables[other]
    rows = np.flatnonzero(~data.is_missing[other])
    is_gap = data.is_blank[variable][rows]
    if _has_ranges(decider):
        states, codes = _ranges(decider.scale, data.numbers[other][rows], is_gap)
    else:
        states = decider.states
        codes = data.codes[other, rows].astype(np.intp)
    counts = np.bincount(2 * codes + is_gap, data.row_weights[rows], 2 * len(states))
    n_seen, n_gaps = counts.reshape(-1, 2).T

    is_skipped = (n_seen == 0) & (n_gaps > 0)
    # Where gaps merely grow commoner along a column, its last states are empty too.
    is_mostly_gaps = n_gaps > n_seen + _MIN_ROWS_FOR_SHARE / 2
    if not is_skipped.any() or is_mostly_gaps[~is_skipped].any():
        return None

    with_skip = _log_likelihood(n_seen.sum(), n_gaps[~is_skipped].sum())
    without_skip = _log_likelihood(n_seen.sum(), n_gaps.sum())
    # Any pair of variables, and any so many states, could have shown this by chance.
    n_ways = len(data.names) ** 2 * math.comb(len(states), int(is_skipped.sum()))
    if with_skip - without_skip <= math.log(n_ways) - math.log(_CHANCE):
        return None
    return Skip(decider.name, tuple(compress(states, is_skipped)))


def _ranges(scale: Scale, numbers: Floats, is_gap: Bools) -> tuple[list[Hashable], Ints]:
    """Cut numbers where the answers end, since a bin may straddle that. Return states and codes.

    The rows just inside are set apart too, to show whether the answers stop at once.
    """
    answered = np.sort(numbers[~is_gap & ~np.isnan(numbers)])
    cuts = set()
    if len(answered) > 2 * _MIN_ROWS_FOR_SHARE:
        cuts = {answered.item(_MIN_ROWS_FOR_SHARE), answered.item(-_MIN_ROWS_FOR_SHARE)}
    if len(answered):
        below = numbers[numbers < answered[0]]
        if len(below):
            cuts.add(scale.round_between(below.max().item(), answered.item(0)))
        above = numbers[numbers > answered[-1]]
        if len(above):
            cuts.add(scale.round_between(answered.item(-1), above.min().item()))
    codes = np.where(np.isnan(numbers), len(cuts) + 1, np.searchsorted(sorted(cuts), numbers))
    return [*scale.bins(sorted(cuts)), GAP_STATE], codes


def _skipping_rows(data: Dataset, skip: Skip) -> Bools:
    """Say in which rows the decider has one of the states that skip."""
    decider = data.schema.position[skip.name]
    codes = np.where(data.is_missing[decider], MISSING, data.codes[decider].astype(np.intp))
    cells = Column(codes, data.numbers.get(decider))
    return data.schema.variables[decider].is_among(skip.states, cells)


def _log_likelihood(n_seen: float, n_gaps: float) -> float:
    """Return the log-likelihood of that many gaps, if all rows have the same chance of one."""
    counts = np.array([n_seen, n_gaps])
    return float(xlogy(counts, counts / (counts.sum() or 1)).sum())
