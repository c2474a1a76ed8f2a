"""Scoring a family's plain table, and those with each of many candidates as one more parent.

A search scores thousands of small tables, on which NumPy's overhead would be most of the time. So
all candidates are counted in one pass, and the Dirichlet measures are evaluated in one kernel.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Protocol

import numpy as np
from scipy.special import gammaln

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._kernel.arithmetic import log_rising
from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Counts, Schema, naming
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.measures import K2, AdaptiveDirichlet, Family, Measure, PenalizedDirichlet
from pgmpy_local.measures.base import finite_value, has_formula

MAX_SEARCH_CELLS = BATCH_CELLS
"""A search adds no parent that would take a node's table past what is counted in one batch."""

# The terms of whole counts below this are looked up, which halves the time of a fit.
_N_LOOKUPS = 2**14

# A count is that of one state in a leaf, or that of the whole leaf.
_STATE, _LEAF = range(2)

_ByPrior = tuple[float, float, float, float]


class Tabulator(Protocol):
    """Where tables come from: counts or degrees. `Counter` documents the layout of the results."""

    schema: Schema

    def tabulate(self, child: int, parents: Parents) -> Counts:
        """Return one family's table."""

    def tabulate_additions(
        self, child: int, parents: Parents, candidates: Ints
    ) -> Iterator[tuple[Ints, Floats, Ints]]:
        """Yield the tables with each candidate as one more parent, in batches."""


class FamilyScorer(Protocol):
    """All that a search knows about the data. Greater scores are better."""

    def score(self, child: int, parents: Parents) -> float:
        """Score one family; -inf says that it is too large to score."""

    def score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        """Score the family with each candidate as one more parent; -inf rules a candidate out."""


class Scorer:
    """A `FamilyScorer` of plain tables. Threads may share it.

    It rules out any parent but the first that would take a table past `max_cells`.
    """

    def __init__(
        self, tabulator: Tabulator, measure: Measure, max_cells: float = MAX_SEARCH_CELLS
    ) -> None:
        self._tabulator = tabulator
        self._schema = tabulator.schema
        self._measure = measure
        self._max_cells = min(max_cells, MAX_SEARCH_CELLS)
        self._most_states = int(self._schema.n_states.max())

        # What the kernel needs to know about the measures that it can evaluate.
        self._is_compiled = has_formula(measure, AdaptiveDirichlet, PenalizedDirichlet, K2)
        self._fixed_alpha = None
        if self._is_compiled and not isinstance(measure, AdaptiveDirichlet):
            self._fixed_alpha = measure.pseudo_count(Family(np.ones(1), 1))
        self._parent_price = 0.0
        if isinstance(measure, AdaptiveDirichlet | PenalizedDirichlet):
            self._parent_price = math.log(len(self._schema.names))

    def score(self, child: int, parents: Parents) -> float:
        """Score one family."""
        if parents and self._schema.n_configurations((child, *parents)) <= MAX_SEARCH_CELLS:
            # This is the quicker way, since it need not list the configurations that occur.
            return self._score_additions(child, parents[:-1], np.array(parents[-1:])).item()
        with naming(self._schema.names[child]):
            table = self._tabulator.tabulate(child, parents).table
        if self._is_compiled:
            return self._evaluate_all(table, np.array([0, len(table)]), len(parents)).item()
        return self._evaluate(table, parents)

    def score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        """Score the family with each candidate as one more parent."""
        max_cells = self._max_cells if parents else MAX_SEARCH_CELLS
        max_states = max_cells // self._schema.n_configurations((child, *parents))
        if self._most_states <= max_states and len(candidates):
            return self._score_additions(child, parents, candidates)
        scores = np.full(len(candidates), -np.inf)
        fits = self._schema.n_states[candidates] <= max_states
        if fits.any():
            scores[fits] = self._score_additions(child, parents, candidates[fits])
        return scores

    def ranking(self, child: int, parents: Parents, candidates: Ints) -> Ints:
        """Return the positions of the candidates that may be one more parent, the best first."""
        scores = self.score_additions(child, parents, candidates)
        best_first = (-scores).argsort(kind="stable")
        return best_first[: np.count_nonzero(scores > -np.inf)]

    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        """Score some candidates, all of which fit."""
        scores = []
        for batch, tables, starts in self._tabulator.tabulate_additions(child, parents, candidates):
            if self._is_compiled:
                scores.append(self._evaluate_all(tables, starts, len(parents) + 1))
                continue
            one_by_one = np.split(tables, starts[1:-1])
            for candidate, table in zip(batch.tolist(), one_by_one, strict=True):
                scores.append(np.array([self._evaluate(table, (*parents, candidate))]))
        if len(scores) == 1:
            return scores[0]
        return np.concatenate(scores)

    def _evaluate(self, table: Floats, parents: Parents) -> float:
        """Return any measure's value for one table."""
        table = table[table.any(axis=1)]
        family = family_of(table, parents, self._schema, self._measure)
        return finite_value(self._measure, table, np.ones(len(table)), family)

    def _evaluate_all(self, tables: Floats, starts: Ints, n_parents: int) -> Floats:
        """Return a compiled measure's values for tables that lie one below the other."""
        pseudo_counts, lookups = _priors(tables.shape[1], self._fixed_alpha)
        values = np.empty(len(starts) - 1)
        _evidences(tables, starts, pseudo_counts, lookups, n_parents * self._parent_price, values)
        return values


def forward_gains(
    score: Callable[[int, Parents], float], child: int, required: Parents, parents: Parents
) -> dict[int, float]:
    """Return what each optional parent gains, if the best of those left is always added next."""
    gains = {}
    added = required
    before = score(child, added)
    left = [parent for parent in parents if parent not in required]
    while left:
        scores = [score(child, (*added, parent)) for parent in left]
        after = max(scores)
        best = left.pop(scores.index(after))
        gains[best] = after - before
        added = (*added, best)
        before = after
    return gains


def family_of(
    table: Floats, parents: Parents, schema: Schema, measure: Measure, n_merged: int = 0
) -> Family:
    """Return what a measure may know about the family with this table."""
    marginal = measure.pool.reduce(table)
    n_configurations = schema.n_configurations(parents)
    return Family(marginal, n_configurations, n_merged, len(parents), len(schema.names))


def best_alpha(table: Floats) -> float:
    """Return the value of alpha, among `AdaptiveDirichlet`'s, that explains a table best."""
    pseudo_counts, lookups = _priors(table.shape[1], None)
    starts = np.array([0, len(table)])
    by_prior = _evidences(table, starts, pseudo_counts, lookups, 0.0, np.empty(1))
    return pseudo_counts.item(_STATE, by_prior.index(max(by_prior)))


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


@deferred_kernel(lambda tables: 5 + tables.size / 4 + 3.5 * np.count_nonzero(tables))
def _evidences(
    tables: Floats,
    starts: Ints,
    pseudo_counts: Floats,
    lookups: Floats,
    price: float,
    values: Floats,
) -> _ByPrior:
    """Fill `values` with the log evidence of each ``tables[starts[i] : starts[i + 1]]``.

    The evidence is the mean over the four priors, and the `price` is taken off its logarithm.
    Returns the last table's log evidence under each prior.
    """
    sums = (0.0, 0.0, 0.0, 0.0)
    for i in range(len(values)):
        sums = (0.0, 0.0, 0.0, 0.0)
        for row in range(starts[i], starts[i + 1]):
            total = 0.0
            for state in range(tables.shape[1]):
                total += tables[row, state]
            if total == 0:
                continue
            for state in range(tables.shape[1]):
                sums = _add_term(sums, 1.0, tables[row, state], _STATE, pseudo_counts, lookups)
            sums = _add_term(sums, -1.0, total, _LEAF, pseudo_counts, lookups)

        greatest = max(sums)
        mean = 0.0
        for one in sums:
            mean += math.exp(one - greatest) / len(sums)
        values[i] = greatest + math.log(mean) - price
    return sums


@inner_kernel
def _add_term(
    sums: _ByPrior, sign: float, count: float, kind: int, pseudo_counts: Floats, lookups: Floats
) -> _ByPrior:
    """Add a count's term under each prior. In a tuple, the sums stay in registers."""
    if count < _N_LOOKUPS and int(count) == count:
        terms = lookups[kind, np.uintp(int(count))]
        a, b, c, d = terms[0], terms[1], terms[2], terms[3]
    else:
        a = log_rising(pseudo_counts[kind, 0], count)
        b = log_rising(pseudo_counts[kind, 1], count)
        c = log_rising(pseudo_counts[kind, 2], count)
        d = log_rising(pseudo_counts[kind, 3], count)
    return sums[0] + sign * a, sums[1] + sign * b, sums[2] + sign * c, sums[3] + sign * d
