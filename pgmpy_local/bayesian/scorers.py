"""The `FamilyScorer` for counts: after merging, on plain tables, and compiled."""

import math
from abc import ABC, abstractmethod

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.bayesian.families import Families
from pgmpy_local.data import TooLargeError, naming
from pgmpy_local.leaves import dirichlet_kernels as kernels
from pgmpy_local.measures.base import finite_value
from pgmpy_local.measures.dirichlet import Dirichlet
from pgmpy_local.search import FamilyScorer

MAX_SEARCH_CELLS = 2**20
"""A search adds no parent that would take a node's table past this many cells."""


def scorer_for(families: Families, *, merged: bool) -> FamilyScorer:
    """Return the quickest scorer of these families' merged leaves, or of their plain tables."""
    if merged and families.merging:
        return _MergedScorer(families)
    if type(families.measure) in kernels.FIXED_PRIOR:
        return _FixedPriorScorer(families)
    return _TableScorer(families)


class _CountScorer(ABC):
    """Rules out the candidates whose table would be too large."""

    def __init__(self, families: Families) -> None:
        self._families = families
        self._measure = families.measure
        self._counter = families.counter
        self._n_states = families.data.n_states
        self._always_fits = MAX_SEARCH_CELLS // max(self._n_states)

    def score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        n_cells = self._families.n_configurations((child, *parents))
        if n_cells <= self._always_fits:
            return self._score_additions(child, parents, candidates)
        scores = np.full(len(candidates), -np.inf)
        if (fits := np.take(self._n_states, candidates) <= MAX_SEARCH_CELLS // n_cells).any():
            scores[fits] = self._score_additions(child, parents, candidates[fits])
        return scores

    @abstractmethod
    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats: ...


class _MergedScorer(_CountScorer):
    """Merges the leaves of every candidate."""

    def score(self, child: int, parents: Parents) -> float:
        try:
            return self._families.score(child, parents)
        except TooLargeError:  # A candidate that cannot be merged is passed over.
            return -math.inf

    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        return np.array([self.score(child, (*parents, c)) for c in candidates.tolist()])


class _TableScorer(_CountScorer):
    """Counts all candidates in one pass, and evaluates their tables one by one."""

    def score(self, child: int, parents: Parents) -> float:
        if not parents:
            return self._value(child, parents, self._counter.state_counts[child][None])
        with naming(self._families.data.names[child]):
            return self._value(child, parents, self._counter.count(child, parents).table)

    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        scores = [
            self._value(child, (*parents, candidate), table)
            for batch, tables, starts in self._counter.count_additions(child, parents, candidates)
            for candidate, table in zip(batch, np.split(tables, starts[1:-1]), strict=True)
        ]
        return np.array(scores)

    def _value(self, child: int, parents: Parents, table: Floats) -> float:
        n_configurations = self._families.n_configurations(parents)
        family = self._families.family(child, len(parents), n_configurations)
        table = table[table.any(axis=1)]
        return finite_value(self._measure, table, np.ones(len(table)), family)


class _FixedPriorScorer(_TableScorer):
    """Evaluates all candidates in one kernel call, under a prior that ignores a table's size."""

    _measure: Dirichlet

    def __init__(self, families: Families) -> None:
        super().__init__(families)
        self._arguments: dict[tuple[int, int], tuple[float, float, Floats]] = {}

    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        scores = [
            self._values(child, len(parents) + 1, tables, starts)
            for _, tables, starts in self._counter.count_additions(child, parents, candidates)
        ]
        return scores[0] if len(scores) == 1 else np.concatenate(scores)

    def _value(self, child: int, parents: Parents, table: Floats) -> float:
        return self._values(child, len(parents), table, np.array([0, len(table)])).item()

    def _values(self, child: int, n_parents: int, tables: Floats, starts: Ints) -> Floats:
        key = (self._n_states[child], n_parents)  # All that these measures ask of a family.
        if key not in self._arguments:
            family = self._families.family(child, n_parents, n_configurations=0)
            prior = kernels.prior_of(self._measure, family)
            self._arguments[key] = self._measure.constant(family), prior.alpha, prior.log_gammas
        return kernels.sum_leaf_terms(tables, starts, *self._arguments[key])
