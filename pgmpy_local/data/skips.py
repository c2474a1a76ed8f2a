"""Finding gaps that another column decides, as when a question is skipped.

Nobody asks those who never smoked whether they smoke now. EM would infer their answers from the
smokers', since no row says otherwise. But such a gap hides no value. It is the value.
"""

import math
from collections.abc import Hashable, Mapping
from dataclasses import replace

import numpy as np
from scipy.special import xlogy

from pgmpy_local._typing import Bools
from pgmpy_local.data.schema import Dataset
from pgmpy_local.data.variable import GAP_STATE, Skip

# Where gaps merely grow commoner along another column, its last few states are empty too.
_LEAST_SHARE = 0.75  # Of a column's gaps.
_CHANCE = 0.001  # That a table with random gaps shows any skip.


def with_skips(data: Dataset, target: Hashable | None = None) -> Dataset:
    """Return the rows with a state for the gaps that another variable decides.

    The `target` is unknown when it is predicted, so it decides nothing.
    """
    if data.gaps is None:
        return data
    totals = data.gaps @ data.row_weights
    may_decide = (totals == 0) & [name != target for name in data.names]
    # The fullest go first, since a question that was skipped can decide the next.
    for variable in totals.argsort(kind="stable")[np.count_nonzero(totals == 0) :].tolist():
        if skip := _find_skip(data, variable, may_decide):
            decider = data.schema.position[skip.name]
            is_skipped = data.schema.variables[decider].is_among(skip.states, data.codes[decider])
            data = with_gap_states(data, {variable: is_skipped & ~data.is_missing[decider]}, skip)
        may_decide[variable] = True
    return data


def with_gap_states(data: Dataset, rows: Mapping[int, Bools], skip: Skip | None = None) -> Dataset:
    """Return the rows with some gaps of some variables as a state of their own."""
    codes, gaps, changed = data.codes.copy(), data.is_missing.copy(), {}
    for place, is_meant in rows.items():
        variable = data.schema.variables[place]
        states = list(dict.fromkeys([*variable.states, GAP_STATE]))
        changed[place] = replace(variable, states=states, skip=skip)
        codes[place, is_meant] = states.index(GAP_STATE)
        gaps[place, is_meant] = False
    schema = data.schema.updated(changed)
    return replace(data, schema=schema, codes=codes, gaps=gaps if gaps.any() else None)


def _find_skip(data: Dataset, variable: int, is_candidate: Bools) -> Skip | None:
    """Return the states of another variable in which this one is never seen, if any stand out.

    They must hold most of its gaps, and more than chance would put there.
    """
    assert data.gaps is not None
    is_gap, weights = data.gaps[variable], data.row_weights
    # Each state that a row with a value has is ruled out, and a few such rows mostly do that.
    most_states = int(data.schema.n_states.max())
    some_seen = np.flatnonzero(~is_gap)[: 10 * most_states]
    is_answered = np.zeros((len(data.names), most_states + 1), dtype=bool)
    seen_codes = np.where(data.gaps[:, some_seen], most_states, data.codes[:, some_seen])
    np.put_along_axis(is_answered, seen_codes.astype(np.intp), True, axis=1)
    is_open = is_candidate & (is_answered[:, :-1].sum(axis=1) < data.schema.n_states)

    best, most = None, 0.0
    for other in np.flatnonzero(is_open).tolist():
        states = data.schema.states[other]
        cells = 2 * data.codes[other].astype(np.intp) + is_gap
        counts = np.bincount(cells, weights * ~data.gaps[other], 2 * len(states))
        n_seen, n_gaps = counts.reshape(-1, 2).T
        skips = (n_seen == 0) & (n_gaps > 0)
        n_skipped = n_gaps[skips].sum()
        if n_skipped <= max(most, _LEAST_SHARE * n_gaps.sum()):
            continue
        gain = _fit(n_seen.sum(), n_gaps[~skips].sum()) - _fit(n_seen.sum(), n_gaps.sum())
        n_ways = len(data.names) ** 2 * math.comb(len(states), int(skips.sum()))
        if gain > math.log(n_ways) - math.log(_CHANCE):
            best = Skip(data.names[other], tuple(states[code] for code in np.flatnonzero(skips)))
            most = n_skipped
    return best


def _fit(n_seen: float, n_gaps: float) -> float:
    """Return the log-likelihood of that many gaps, if all rows have the same chance of one."""
    counts = np.array([n_seen, n_gaps])
    return float(xlogy(counts, counts / (counts.sum() or 1)).sum())
