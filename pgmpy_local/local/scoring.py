"""Scoring a family's plain table, and those with each of many candidates as one more parent.

A search scores thousands of small tables, on which NumPy's overhead would be most of the time. So
all candidates are counted in one pass, and the measures of `dirichlet` are evaluated in a kernel.
"""

import math
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Counter, Counts, Schema, naming
from pgmpy_local.local import dirichlet
from pgmpy_local.local.dirichlet import MAX_SEARCH_CELLS, room
from pgmpy_local.local.questions import one_question
from pgmpy_local.measures import AdaptiveDirichlet, Family, Measure
from pgmpy_local.measures.base import finite_value, has_formula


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

    It rules out any parent but the first that would take a table past `max_cells`. Searches ask
    `compiled` if there is one, so a subclass with other scores must set that to None.
    """

    def __init__(
        self, tabulator: Tabulator, measure: Measure, max_cells: float = MAX_SEARCH_CELLS
    ) -> None:
        self._tabulator = tabulator
        self._schema = tabulator.schema
        self._measure = measure
        self._max_cells = float(min(max_cells, MAX_SEARCH_CELLS))

    @cached_property
    def compiled(self) -> dirichlet.Scoring | None:
        """All that kernels need to give the same scores, if they know the measure."""
        if not isinstance(self._tabulator, Counter):
            return None
        return dirichlet.Scoring.of(self._tabulator.rows, self._measure, self._max_cells)

    def score(self, child: int, parents: Parents) -> float:
        """Score one family."""
        with naming(self._schema.names[child]):
            table = self._tabulator.tabulate(child, parents).table
        if self.compiled is not None:
            return dirichlet.score_table(self.compiled, child, table, len(parents))
        return self._evaluate(table, parents)

    def score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        """Score the family with each candidate as one more parent."""
        variables = np.array(parents, dtype=np.intp)
        if self.compiled is not None:
            return dirichlet.with_each(self.compiled, *one_question(child, variables, candidates))
        n_states = self._schema.n_states
        fits = n_states[candidates] <= room(n_states, child, variables, self._max_cells)
        scores = np.full(len(candidates), -np.inf)
        if fits.any():
            scores[fits] = self._score_additions(child, parents, candidates[fits])
        return scores

    def _score_additions(self, child: int, parents: Parents, candidates: Ints) -> list[float]:
        """Score some candidates, all of which fit."""
        scores = []
        for batch, tables, starts in self._tabulator.tabulate_additions(child, parents, candidates):
            for candidate, ends in zip(batch.tolist(), pairwise(starts.tolist()), strict=True):
                scores.append(self._evaluate(tables[slice(*ends)], (*parents, candidate)))
        return scores

    def _evaluate(self, table: Floats, parents: Parents) -> float:
        """Return any measure's value for one table."""
        if has_formula(self._measure, AdaptiveDirichlet):
            price = len(parents) * math.log(len(self._schema.names))
            return dirichlet.adaptive_evidence(table) - price
        table = table[table.any(axis=1)]
        family = family_of(table, parents, self._schema, self._measure)
        return finite_value(self._measure, table, np.ones(len(table)), family)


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
