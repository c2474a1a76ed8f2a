"""Stepwise selection of one node's parents by significance tests.

A forward step adds the best candidate that is significant, given the parents so far. A backward
step removes a parent that later ones have made needless. The two alternate until neither changes
anything. See Efroymson, "Multiple regression analysis" (1960).
"""

import math
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.local.scoring import without


class Tester(Protocol):
    """All that selection knows about the data."""

    def __call__(
        self, child: int, parents: Parents, candidates: Ints, level: float
    ) -> tuple[Floats, Floats]:
        """Return each candidate's gain as one more parent, and its p-value.

        Only the best candidate whose p-value is at most `level` need have it exact.
        """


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
        """Return the required parents and the chosen, beginning from those in `start`.

        One of those must be significant by itself. An outlier can make them vouch for each other.
        """
        start = tuple(parent for parent in start if parent not in required)
        if (
            len(start) > 1
            and not self._admits(*self.tester(child, required, np.array(start), level), level).any()
        ):
            start = ()
        parents, visited = (*required, *start), set()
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
