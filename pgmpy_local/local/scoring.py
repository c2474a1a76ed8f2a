"""Scoring a family's plain table, and those with each of many candidates as one more parent.

A search scores thousands of small tables, on which NumPy's overhead would be most of the time. So
all candidates are counted in one pass, and the Dirichlet measures are evaluated in one kernel.
"""

import math
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Protocol

import numpy as np
from numpy.typing import NDArray
from scipy.special import gammaln

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._typing import Floats, Ints, Parents, Words
from pgmpy_local.data import Counter, Counts, Schema, naming
from pgmpy_local.data.counting import cross_bitsets
from pgmpy_local.local.arithmetic import log_rising
from pgmpy_local.measures import K2, AdaptiveDirichlet, Family, Measure, PenalizedDirichlet
from pgmpy_local.measures.base import finite_value, has_formula

MAX_SEARCH_CELLS = 2**20
"""A search adds no parent that would take a node's table past this many cells."""

_N_LOOKUPS = 2**14
_STATE, _LEAF = range(2)

Four = tuple[float, float, float, float]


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
        self._tabulator, self._schema, self._measure = tabulator, tabulator.schema, measure
        self._max_cells = min(max_cells, MAX_SEARCH_CELLS)
        self._most_states = int(self._schema.n_states.max())
        self._is_compiled = has_formula(measure, AdaptiveDirichlet, PenalizedDirichlet, K2)
        self._counter = tabulator if self._is_compiled and isinstance(tabulator, Counter) else None
        self._alpha = None  # If there is only one.
        if self._is_compiled and not isinstance(measure, AdaptiveDirichlet):
            self._alpha = measure.pseudo_count(Family(np.ones(1), 1))
        is_penalized = isinstance(measure, AdaptiveDirichlet | PenalizedDirichlet)
        self._parent_price = math.log(len(self._schema.names)) * is_penalized

    def score(self, child: int, parents: Parents) -> float:
        """Score one family."""
        if parents and self._counter and self._counter.fits_bitsets((child, *parents[:-1]), 1):
            return self._score_additions(child, parents[:-1], np.array(parents[-1:])).item()
        with naming(self._schema.names[child]):
            table = self._tabulator.tabulate(child, parents).table
        if self._is_compiled:
            return self._evidences(table, np.array([0, len(table)]), len(parents)).item()
        return self._value(table, parents)

    def score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        """Score the family with each candidate as one more parent."""
        max_cells = self._max_cells if parents else MAX_SEARCH_CELLS
        room = max_cells // self._schema.n_configurations((child, *parents))
        if self._most_states <= room:
            return self._score_additions(child, parents, candidates)
        scores = np.full(len(candidates), -np.inf)
        if (fits := self._schema.n_states[candidates] <= room).any():
            scores[fits] = self._score_additions(child, parents, candidates[fits])
        return scores

    def ranking(self, child: int, parents: Parents, candidates: Ints) -> Ints:
        """Return the positions of the candidates that may be one more parent, the best first."""
        scores = self.score_additions(child, parents, candidates)
        return (-scores).argsort(kind="stable")[: np.count_nonzero(scores > -np.inf)]

    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        if self._counter and self._counter.fits_bitsets(
            family := (*parents, child), len(candidates)
        ):
            priors = _priors(self._schema.n_states.item(child), self._alpha)
            price = len(family) * self._parent_price
            return _count_and_score(
                *self._counter.packed, np.array(family), candidates, price, *priors
            )
        scores = []
        for batch, tables, starts in self._tabulator.tabulate_additions(child, parents, candidates):
            if self._is_compiled:
                scores.append(self._evidences(tables, starts, len(parents) + 1))
            else:
                pairs = zip(batch.tolist(), np.split(tables, starts[1:-1]), strict=True)
                scores.append(np.array([self._value(own, (*parents, c)) for c, own in pairs]))
        return scores[0] if len(scores) == 1 else np.concatenate(scores)

    def _value(self, table: Floats, parents: Parents) -> float:
        table = table[table.any(axis=1)]
        family = family_of(table, parents, self._schema, self._measure)
        return finite_value(self._measure, table, np.ones(len(table)), family)

    def _evidences(self, tables: Floats, starts: Ints, n_parents: int) -> Floats:
        bases, lookups = _priors(tables.shape[1], self._alpha)
        return _evidences(tables, starts, n_parents * self._parent_price, bases, lookups)[0]


def forward_gains(
    score: Callable[[int, Parents], float], child: int, required: Parents, parents: Parents
) -> dict[int, float]:
    """Return what each optional parent gains, if the best of those left is always added next."""
    gains: dict[int, float] = {}
    before = score(child, required)
    while left := [parent for parent in parents if parent not in (*required, *gains)]:
        scores = [score(child, (*required, *gains, parent)) for parent in left]
        gains[left[scores.index(max(scores))]], before = max(scores) - before, max(scores)
    return gains


def without(parents: Parents, parent: int) -> Parents:
    """Return the other parents."""
    return tuple(other for other in parents if other != parent)


def family_of(
    table: Floats, parents: Parents, schema: Schema, measure: Measure, n_merged: int = 0
) -> Family:
    """Return what a measure may know about the family with this table."""
    marginal, n_configurations = measure.pool.reduce(table), schema.n_configurations(parents)
    return Family(marginal, n_configurations, n_merged, len(parents), len(schema.names))


def best_alpha(table: Floats) -> float:
    """Return the value of alpha, among `AdaptiveDirichlet`'s, that explains a table best."""
    bases, lookups = _priors(table.shape[1], None)
    _, by_prior = _evidences(table, np.array([0, len(table)]), 0.0, bases, lookups)
    return bases.item(_STATE, by_prior.argmax())


@lru_cache(maxsize=32)
def _priors(n_states: int, alpha: float | None) -> tuple[Floats, Floats]:
    """Return the pseudo-counts c of a state and of a leaf, and lnΓ(n + c) - lnΓ(c) for small n.

    There are four priors: the adaptive measure's, or four with the same `alpha`.
    """
    alphas = AdaptiveDirichlet.alphas(n_states) if alpha is None else np.full(4, float(alpha))
    bases = alphas * np.array([[1], [n_states]])
    log_gammas = gammaln(np.arange(_N_LOOKUPS)[:, None] + bases[:, None])
    return bases, log_gammas - log_gammas[:, :1]


@kernel
def _count_and_score(
    codes: NDArray[np.uint16],
    n_states: Ints,
    bitsets: Words,
    first_bitset: Ints,
    family: Ints,
    candidates: Ints,
    price: float,
    bases: Floats,
    lookups: Floats,
) -> Floats:
    """Do both in one call. For a small family, the way back to Python takes as long as either."""
    counts, starts = cross_bitsets(codes, n_states, bitsets, first_bitset, family, candidates)
    n_columns = n_states[family[-1]]
    for i in range(len(starts)):
        starts[i] *= counts.shape[1] // n_columns
    return _evidences(counts.reshape(-1, n_columns), starts, price, bases, lookups)[0]


@kernel
def _evidences(
    tables: Floats, starts: Ints, price: float, bases: Floats, lookups: Floats
) -> tuple[Floats, Floats]:
    """Return the log evidence of each table ``tables[starts[i] : starts[i + 1]]``, less a price.

    It is the mean over the priors. The last table's log evidence under each is returned too.
    """
    results, sums = np.empty(len(starts) - 1), (0.0, 0.0, 0.0, 0.0)
    for i in range(len(results)):
        sums = (0.0, 0.0, 0.0, 0.0)
        for row in range(starts[i], starts[i + 1]):
            total = 0.0
            for state in range(tables.shape[1]):
                total += tables[row, state]
            if total == 0:
                continue
            for state in range(tables.shape[1]):
                sums = _add(sums, 1.0, tables[row, state], _STATE, bases, lookups)
            sums = _add(sums, -1.0, total, _LEAF, bases, lookups)
        best, mean = max(sums), 0.0
        for one in sums:
            mean += math.exp(one - best) / len(sums)
        results[i] = best + math.log(mean) - price
    return results, np.array(sums)


@inner_kernel
def _add(sums: Four, sign: float, count: float, kind: int, bases: Floats, lookups: Floats) -> Four:
    """Add a count's term under each prior. In a tuple, the sums stay in registers."""
    if count < _N_LOOKUPS and int(count) == count:
        row = lookups[kind, np.uintp(int(count))]
        a, b, c, d = row[0], row[1], row[2], row[3]
    else:
        row = bases[kind]
        a, b = log_rising(row[0], count), log_rising(row[1], count)
        c, d = log_rising(row[2], count), log_rising(row[3], count)
    return sums[0] + sign * a, sums[1] + sign * b, sums[2] + sign * c, sums[3] + sign * d
