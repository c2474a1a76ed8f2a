"""The `FamilyScorer` of tables: after merging, on plain tables, and compiled."""

import math
from abc import ABC, abstractmethod

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import TooLargeError, naming
from pgmpy_local.families.fitting import Families
from pgmpy_local.local import dirichlet_kernels as kernels
from pgmpy_local.local.evidence import evidences
from pgmpy_local.measures.base import Family, finite_value
from pgmpy_local.measures.dirichlet import AdaptiveDirichlet, Dirichlet
from pgmpy_local.structure import FamilyScorer

MAX_SEARCH_CELLS = 2**20
"""A search adds no parent that would take a node's table past this many cells."""


def scorer_for(families: Families, *, merged: bool, max_cells: float = math.inf) -> FamilyScorer:
    """Return the quickest scorer of these families' merged leaves, or of their plain tables.

    It rules out any parent but the first that would take a table past `max_cells`.
    """
    if merged and families.merging:
        return _MergedScorer(families, max_cells)
    if isinstance(families.measure, AdaptiveDirichlet):
        return _AdaptiveScorer(families, max_cells)
    if type(families.measure) in kernels.FIXED_PRIOR:
        return _FixedPriorScorer(families, max_cells)
    return _TableScorer(families, max_cells)


class _BoundedScorer(ABC):
    """Rules out the candidates whose table would be too large."""

    def __init__(self, families: Families, max_cells: float) -> None:
        self._families = families
        self._measure = families.measure
        self._tabulator = families.tabulator
        self._n_states = families.n_states
        self._max_cells, self._most_states = min(max_cells, MAX_SEARCH_CELLS), max(self._n_states)

    def score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        max_cells = self._max_cells if parents else MAX_SEARCH_CELLS
        room = max_cells // self._families.n_configurations((child, *parents))
        if self._most_states <= room:
            return self._score_additions(child, parents, candidates)
        scores = np.full(len(candidates), -np.inf)
        if (fits := np.take(self._n_states, candidates) <= room).any():
            scores[fits] = self._score_additions(child, parents, candidates[fits])
        return scores

    @abstractmethod
    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats: ...


class _MergedScorer(_BoundedScorer):
    """Merges the leaves of every candidate."""

    def score(self, child: int, parents: Parents) -> float:
        try:
            return self._families.score(child, parents)
        except TooLargeError:  # A candidate that cannot be merged is passed over.
            return -math.inf

    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        return np.array([self.score(child, (*parents, c)) for c in candidates.tolist()])


class _TableScorer(_BoundedScorer):
    """Tabulates all candidates in one pass, and evaluates their tables one by one."""

    def score(self, child: int, parents: Parents) -> float:
        with naming(self._families.names[child]):
            return self._value(self._tabulator.tabulate(child, parents).table, parents)

    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        batches = self._tabulator.tabulate_additions(child, parents, candidates)
        scores = [
            self._value(table, (*parents, candidate))
            for batch, tables, starts in batches
            for candidate, table in zip(batch, np.split(tables, starts[1:-1]), strict=True)
        ]
        return np.array(scores)

    def _value(self, table: Floats, parents: Parents) -> float:
        table = table[table.any(axis=1)]
        family = self._families.family(table, parents)
        return finite_value(self._measure, table, np.ones(len(table)), family)


class _FixedPriorScorer(_TableScorer):
    """Evaluates all candidates in one kernel call, under a prior that ignores a table's size."""

    _measure: Dirichlet

    def __init__(self, families: Families, max_cells: float) -> None:
        super().__init__(families, max_cells)
        self._arguments: dict[tuple[int, int], tuple[float, float, Floats]] = {}

    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        scores = [
            self._values(tables, starts, len(parents) + 1)
            for _, tables, starts in self._tabulator.tabulate_additions(child, parents, candidates)
        ]
        return scores[0] if len(scores) == 1 else np.concatenate(scores)

    def _value(self, table: Floats, parents: Parents) -> float:
        return self._values(table, np.array([0, len(table)]), len(parents)).item()

    def _values(self, tables: Floats, starts: Ints, n_parents: int) -> Floats:
        key = (tables.shape[1], n_parents)  # All that these measures ask of a family.
        if key not in self._arguments:
            family = Family(tables[0], 0, n_parents=n_parents, n_variables=len(self._n_states))
            prior = kernels.prior_of(self._measure, family)
            self._arguments[key] = self._measure.constant(family), prior.alpha, prior.log_gammas
        return kernels.sum_leaf_terms(tables, starts, *self._arguments[key])


class _AdaptiveScorer(_TableScorer):
    """Evaluates all candidates in one kernel call, under the default measure."""

    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        price = (len(parents) + 1) * math.log(len(self._n_states))
        scores = [
            evidences(tables, starts, price)
            for _, tables, starts in self._tabulator.tabulate_additions(child, parents, candidates)
        ]
        return scores[0] if len(scores) == 1 else np.concatenate(scores)

    def _value(self, table: Floats, parents: Parents) -> float:
        price = len(parents) * math.log(len(self._n_states))
        return evidences(table, np.array([0, len(table)]), price).item()
