"""The Dirichlet measures of plain tables, as kernels score them.

Each is the log of the mean evidence under four priors, less a price for each parent. A measure with
only one prior has the same four times.
"""

import math
from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy.special import gammaln

from pgmpy_local._kernel import deferred_kernel, inner_kernel, steering, steering_kernel
from pgmpy_local._kernel.arithmetic import log_gamma
from pgmpy_local._typing import Bools, Floats, Ints, Positions
from pgmpy_local.data.counting import (
    Rows,
    batch_size,
    cross,
    group,
    group_with_child,
    n_configurations,
    tabulate,
)
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.local.questions import (
    CHILD,
    FIRST_CANDIDATE,
    FIRST_PARENT,
    STOP_CANDIDATE,
    STOP_PARENT,
    count_answers,
)
from pgmpy_local.measures import K2, AdaptiveDirichlet, Family, Measure, PenalizedDirichlet
from pgmpy_local.measures.base import has_formula

MAX_SEARCH_CELLS = BATCH_CELLS
"""A search adds no parent that would take a node's table past what is counted in one batch."""

# The terms of whole counts below this are looked up, which halves the time of a fit.
_N_LOOKUPS = 2**14

# A count is that of one state in a leaf, or that of the whole leaf.
_STATE, _LEAF = range(2)

_ByPrior = tuple[float, float, float, float]


class Scoring(NamedTuple):
    """Some rows, and a measure for them.

    Attributes
    ----------
    kind_of
        Each variable's place in the next two. Variables with as many states are of one kind.
    pseudo_counts, lookups
        What `_priors` returns, for each kind.
    parent_price
        What each parent takes off a score.
    max_cells
        No parent but the first may take a table past this.
    """

    rows: Rows
    kind_of: Ints
    pseudo_counts: Floats
    lookups: Floats
    parent_price: float
    max_cells: float

    @classmethod
    def of(cls, rows: Rows, measure: Measure, max_cells: float) -> Self | None:
        """Return None for a measure that is not one of these."""
        if not has_formula(measure, AdaptiveDirichlet, PenalizedDirichlet, K2):
            return None
        fixed_alpha = None
        if not isinstance(measure, AdaptiveDirichlet):
            fixed_alpha = measure.pseudo_count(Family(np.ones(1), 1))
        is_priced = isinstance(measure, AdaptiveDirichlet | PenalizedDirichlet)
        price = math.log(len(rows.n_states)) if is_priced else 0.0
        kinds = tuple(sorted(set(rows.n_states.tolist())))
        kind_of = np.searchsorted(kinds, rows.n_states)
        return cls(rows, kind_of, *_priors_by_kind(kinds, fixed_alpha), price, max_cells)


@steering_kernel(lambda questions: 20 * len(questions))
def with_each(scoring: Scoring, questions: Ints, lists: Ints) -> Floats:
    """Answer some `questions` by adding each candidate; -inf rules one out."""
    rows, kind_of, pseudo_counts, lookups, parent_price, max_cells = scoring
    n_answers = count_answers(questions)
    answers = np.full(n_answers, -np.inf)
    places = np.empty(n_answers, np.intp)
    fitting = np.empty(n_answers, np.intp)

    unanswered = answers
    for question in questions:
        child = int(question[CHILD])
        parents = lists[question[FIRST_PARENT] : question[STOP_PARENT]]
        candidates = lists[question[FIRST_CANDIDATE] : question[STOP_CANDIDATE]]
        most_states = room(rows.n_states, child, parents, max_cells)
        n_fitting = _find_fitting(rows.n_states, candidates, most_states, places, fitting)
        if n_fitting > 0:
            groups = group_with_child(rows, child, parents)
            size = batch_size(rows, groups)
            for first in range(0, n_fitting, size):
                counts, starts = cross(rows, groups, fitting[first : min(first + size, n_fitting)])
                _evidences(
                    counts,
                    starts,
                    int(rows.n_states[child]),
                    pseudo_counts[kind_of[child]],
                    lookups[kind_of[child]],
                    (len(parents) + 1) * parent_price,
                    places[first:],
                    unanswered,
                )
        unanswered = unanswered[len(candidates) :]
    return answers


@steering_kernel(lambda questions: 30 * len(questions))
def without_each(scoring: Scoring, questions: Ints, lists: Ints) -> Floats:
    """Answer some `questions` by dropping each candidate. Their lists lie within the parents'."""
    rows = scoring.rows
    answers = np.empty(count_answers(questions))
    n_answered = 0
    for question in questions:
        child = int(question[CHILD])
        parents = lists[question[FIRST_PARENT] : question[STOP_PARENT]]
        configurations, table = tabulate(rows, child, group(rows, parents))
        for place in range(question[FIRST_CANDIDATE], question[STOP_CANDIDATE]):
            dropped = place - question[FIRST_PARENT]
            smaller = _sum_out(configurations, table, rows.n_states, parents, dropped)
            answers[n_answered] = score_table(scoring, child, smaller, len(parents) - 1)
            n_answered += 1
    return answers


@steering
def score_table(scoring: Scoring, child: int, table: Floats, n_parents: int) -> float:
    """Score a family that has been counted."""
    kind = scoring.kind_of[child]
    evidence, _ = evaluate(table, scoring.pseudo_counts[kind], scoring.lookups[kind])
    return evidence - n_parents * scoring.parent_price


@steering
def room(n_states: Ints, child: int, parents: Ints, max_cells: float) -> float:
    """Return the most states that one more parent may have."""
    limit = max_cells if len(parents) else MAX_SEARCH_CELLS
    return limit / (int(n_states[child]) * n_configurations(n_states, parents))


def adaptive_value(counts: Floats, sizes: Floats, family: Family) -> float:
    """Return the value of `AdaptiveDirichlet` for some leaves, from the kernel."""
    of_sizes = sum(map(math.lgamma, sizes.tolist()))
    return adaptive_evidence(counts) + of_sizes + PenalizedDirichlet().constant(family)


def adaptive_evidence(table: Floats) -> float:
    """Return a table's log evidence under the priors of `AdaptiveDirichlet`."""
    return evaluate(table, *_priors(table.shape[1], None))[0]


def best_alpha(table: Floats) -> float:
    """Return the value of alpha, among `AdaptiveDirichlet`'s, that explains a table best."""
    return evaluate(table, *_priors(table.shape[1], None))[1]


@steering
def evaluate(table: Floats, pseudo_counts: Floats, lookups: Floats) -> tuple[float, float]:
    """Return a table's log evidence, and the pseudo-count of the prior that explains it best."""
    evidence = np.empty(1)
    starts = np.array([0, len(table)], np.intp)
    places = starts[:1]
    best = _evidences(table, starts, table.shape[1], pseudo_counts, lookups, 0.0, places, evidence)
    return float(evidence[0]), float(pseudo_counts[_STATE, best])


@lru_cache(maxsize=4)
def _priors_by_kind(kinds: tuple[int, ...], fixed_alpha: float | None) -> tuple[Floats, Floats]:
    """Return the priors for several numbers of states. The more they are, the fewer lookups."""
    n_lookups = BATCH_CELLS // (8 * len(kinds))
    pseudo_counts = np.array([_priors(n_states, fixed_alpha)[0] for n_states in kinds])
    lookups = [_priors(n_states, fixed_alpha)[1][:, :n_lookups].copy() for n_states in kinds]
    return pseudo_counts, np.array(lookups)


@lru_cache(maxsize=32)
def _priors(n_states: int, fixed_alpha: float | None) -> tuple[Floats, Floats]:
    """Return four priors: those of the adaptive measure, or the same one four times.

    Returns
    -------
    pseudo_counts
        Of shape (2, 4): those of a state, and those of a leaf.
    lookups
        Of shape (2, _N_LOOKUPS, 4): `log_rising` of each of them and each whole count.
    """
    if fixed_alpha is None:
        alphas = AdaptiveDirichlet.alphas(n_states)
    else:
        alphas = np.full(4, float(fixed_alpha))
    pseudo_counts = np.array([alphas, alphas * n_states])
    log_gammas = gammaln(np.arange(_N_LOOKUPS)[:, None] + pseudo_counts[:, None])
    return pseudo_counts, log_gammas - log_gammas[:, :1]


@deferred_kernel(lambda configurations, table: 3 + 0.4 * (configurations.size + table.size))
def _sum_out(
    configurations: Ints, table: Floats, n_states: Ints, parents: Ints, dropped: int
) -> Floats:
    """Return a family's table without one of its parents, over the configurations that occur."""
    n_positions = 1
    for axis in range(len(parents)):
        if axis != dropped:
            n_positions *= n_states[parents[axis]]
    stop_at = np.zeros(n_positions, np.intp)  # One more than the row of each configuration.
    smaller = np.zeros(table.shape)
    n_rows = 0
    for row in range(len(table)):
        position = 0
        for axis in range(len(parents)):
            if axis != dropped:
                position = position * n_states[parents[axis]] + configurations[row, axis]
        if stop_at[position] == 0:
            n_rows += 1
            stop_at[position] = n_rows
        for state in range(table.shape[1]):
            smaller[stop_at[position] - 1, state] += table[row, state]
    return smaller[:n_rows]


@deferred_kernel(lambda candidates: 0.4 * len(candidates))
def _find_fitting(
    n_states: Ints, candidates: Ints, most_states: float, places: Ints, fitting: Ints
) -> int:
    """List the candidates that have few enough states, and their places. Return their number."""
    n_fitting = 0
    for place in range(len(candidates)):
        if n_states[candidates[place]] <= most_states:
            places[n_fitting] = place
            fitting[n_fitting] = candidates[place]
            n_fitting += 1
    return n_fitting


@deferred_kernel(lambda counts: 10 + counts.size / 4 + 3.5 * np.count_nonzero(counts))
def _evidences(
    counts: Floats,
    starts: Ints,
    n_states: int,
    pseudo_counts: Floats,
    lookups: Floats,
    price: float,
    places: Ints,
    values: Floats,
) -> int:
    """Put the log evidence of ``counts[starts[i] : starts[i + 1]]`` in ``values[places[i]]``.

    Each row has one or more leaves side by side, of `n_states` columns each. The `price` is taken
    off. Returns the prior that explains the last table best.
    """
    # Most columns of a large table are empty, and they are the same in all the tables.
    columns = np.empty(counts.shape[1], np.uint32)
    ends_leaf = np.empty(counts.shape[1], np.bool_)
    n_columns = _find_filled(counts[: starts[1]], n_states, columns, ends_leaf)
    of_priors = _log_gammas(pseudo_counts, _STATE, 0.0), _log_gammas(pseudo_counts, _LEAF, 0.0)

    sums = (0.0, 0.0, 0.0, 0.0)
    for i in range(len(starts) - 1):
        sums = (0.0, 0.0, 0.0, 0.0)
        for row in range(starts[i], starts[i + 1]):
            total = 0.0
            for place in range(n_columns):
                count = counts[np.uintp(row), columns[place]]
                total += count
                a, b, c, d = _terms(count, _STATE, pseudo_counts, of_priors[_STATE], lookups)
                sums = sums[0] + a, sums[1] + b, sums[2] + c, sums[3] + d
                if ends_leaf[place]:
                    a, b, c, d = _terms(total, _LEAF, pseudo_counts, of_priors[_LEAF], lookups)
                    sums = sums[0] - a, sums[1] - b, sums[2] - c, sums[3] - d
                    total = 0.0

        greatest = max(sums)
        mean = 0.0
        for one in sums:
            mean += math.exp(one - greatest) / len(sums)
        values[places[i]] = greatest + math.log(mean) - price

    best = 0
    while sums[best] < max(sums):
        best += 1
    return best


@inner_kernel
def _find_filled(table: Floats, n_states: int, columns: Positions, ends_leaf: Bools) -> int:
    """List the columns that have any count, and mark each leaf's last. Return their number."""
    n_filled = 0
    for first in range(0, table.shape[1], n_states):
        n_before = n_filled
        for column in range(first, first + n_states):
            total = 0.0
            for row in range(len(table)):
                total += table[row, column]
            columns[n_filled] = column
            ends_leaf[n_filled] = False
            n_filled += int(total > 0)
        if n_filled > n_before:
            ends_leaf[n_filled - 1] = True
    return n_filled


@inner_kernel
def _terms(
    count: float, kind: int, pseudo_counts: Floats, of_priors: _ByPrior, lookups: Floats
) -> _ByPrior:
    """Return a count's term under each prior. In a tuple, they stay in registers."""
    if count < lookups.shape[1] and int(count) == count:
        terms = lookups[kind, np.uintp(int(count))]
        return terms[0], terms[1], terms[2], terms[3]
    a, b, c, d = _log_gammas(pseudo_counts, kind, count)
    return a - of_priors[0], b - of_priors[1], c - of_priors[2], d - of_priors[3]


@inner_kernel
def _log_gammas(pseudo_counts: Floats, kind: int, count: float) -> _ByPrior:
    """Return lnΓ of a count plus each prior's pseudo-count."""
    return (
        log_gamma(pseudo_counts[kind, 0] + count),
        log_gamma(pseudo_counts[kind, 1] + count),
        log_gamma(pseudo_counts[kind, 2] + count),
        log_gamma(pseudo_counts[kind, 3] + count),
    )
