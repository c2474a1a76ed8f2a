"""Stepwise selection of one node's parents by significance tests.

A forward step adds the best candidate that is significant, given the parents so far. A backward
step removes a parent that later ones have made needless. The two alternate until neither changes
anything. See Efroymson, "Multiple regression analysis" (1960).
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import Counter, Dataset
from pgmpy_local.local.scoring import without
from pgmpy_local.regression.g_test import GTest, g_test
from pgmpy_local.regression.gram import Gram


class Tester(Protocol):
    """All that selection knows about the data."""

    def __call__(
        self, child: int, parents: Parents, candidates: Ints, level: float
    ) -> tuple[Floats, Floats]:
        """Return each candidate's gain as one more parent, and its p-value.

        A p-value need be exact only if it is at most `level`.
        """


class ArcTests:
    """A `Tester`: the partial F test, and between nominal variables a G test that confirms it.

    Alone, the F test rejects far too often when states are rare. It also takes an interaction among
    the parents for the effect of any candidate that reflects it.
    """

    def __init__(self, data: Dataset, gram: Gram, *, confirm: bool) -> None:
        self._names, self._gram = data.names, gram
        nominal = [v for v, states in enumerate(data.schema.states) if confirm and states]
        self._counted = {variable: position for position, variable in enumerate(nominal)}
        if nominal:
            self._counter = Counter(data.select(nominal).discrete())

    def __call__(
        self, child: int, parents: Parents, candidates: Ints, level: float
    ) -> tuple[Floats, Floats]:
        """Return each candidate's gain in adjusted R², and the greater of its p-values."""
        gains, p_values = self._gram.gains_and_p_values(child, parents, candidates, level)
        if child in self._counted:
            for i in np.flatnonzero(p_values <= level):
                if confirmation := self._confirm(child, parents, candidates[i]):
                    p_values[i] = max(p_values[i], confirmation.p_value)
        return gains, p_values

    def report(self, parents: Sequence[Parents]) -> pd.DataFrame:
        """Test each arc, given the child's other parents."""
        rows = []
        for child, family in enumerate(parents):
            for parent in family:
                others = without(family, parent)
                f_test = np.ravel(self._gram.f_tests(child, others, np.array([parent])))
                confirmation = self._confirm(child, others, parent) or [np.nan] * 3
                rows.append([self._names[parent], self._names[child], *f_test, *confirmation])
        numbers = ["statistic", "df1", "df2", "p_value", "adjusted_r2_gain"]
        numbers += ["g_statistic", "g_df", "g_p_value"]
        table = pd.DataFrame(rows, columns=["cause", "effect", *numbers])
        table = table.astype(dict.fromkeys(numbers, float))
        return table if self._counted else table.iloc[:, :-3]

    def _confirm(self, child: int, parents: Parents, candidate: int) -> GTest | None:
        position = self._counted
        if child not in position or candidate not in position:
            return None
        strata = tuple(position[parent] for parent in parents if parent in position)
        return g_test(self._counter, position[child], strata, (position[candidate],))


@dataclass(frozen=True)
class Selection:
    """Adds the candidate with the greatest gain among the significant, until there is none.

    Attributes
    ----------
    backward
        Whether parents that the others have made needless are removed again.
    max_indegree, min_improvement
        The most parents, and the least gain for which one is added.
    """

    tester: Tester
    backward: bool = True
    max_indegree: int | None = None
    min_improvement: float = 0.0

    def parents(
        self,
        child: int,
        candidates: Ints,
        level: float,
        *,
        required: Parents = (),
        start: Parents = (),
    ) -> Parents:
        """Return the required parents and the chosen, beginning from those in `start`."""
        parents, visited = (*required, *(p for p in start if p not in required)), set()
        while frozenset(parents) not in visited:
            visited.add(frozenset(parents))
            grown = self._grow(child, parents, candidates, level)
            parents = self._prune(child, grown, level, keep=required) if self.backward else grown
            if parents == grown:
                break
        return parents

    def _prune(self, child: int, parents: Parents, level: float, keep: Parents) -> Parents:
        """Remove the least significant parent outside `keep`, until all are significant."""
        while optional := [parent for parent in parents if parent not in keep]:
            tests = [self.tester(child, without(parents, p), np.array([p]), 1.0) for p in optional]
            gains, p_values = np.array(tests)[:, :, 0].T
            is_needless = ~self._admits(gains, p_values, level)
            if not is_needless.any():
                break
            weakest = _best(np.where(is_needless, p_values, -math.inf))[-1]
            parents = without(parents, optional[weakest])
        return parents

    def _grow(self, child: int, parents: Parents, candidates: Ints, level: float) -> Parents:
        for parent in parents:
            candidates = candidates[candidates != parent]
        limit = math.inf if self.max_indegree is None else self.max_indegree
        while len(candidates) and len(parents) < limit:
            gains, p_values = self.tester(child, parents, candidates, level)
            if not (is_admitted := self._admits(gains, p_values, level)).any():
                break
            chosen = candidates[_best(np.where(is_admitted, gains, -math.inf))[0]]
            parents, candidates = (*parents, int(chosen)), candidates[candidates != chosen]
        return parents

    def _admits(self, gains: Floats, p_values: Floats, level: float) -> Bools:
        return (p_values <= level) & (gains > 0) & (gains >= self.min_improvement)


def _best(values: Floats) -> Ints:
    """Return the positions of the greatest value, up to rounding."""
    return np.flatnonzero(values >= values.max() * (1 - 1e-9))
