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
from pgmpy_local.model.node import without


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
        """Return the required parents and the chosen, beginning from those in `start`."""
        start = tuple(parent for parent in start if parent not in required)
        if len(start) > 1:
            # One must be significant by itself, or an outlier could make them vouch for each other.
            gains, p_values = self.tester(child, required, np.array(start), level)
            if not self._admits(gains, p_values, level).any():
                start = ()

        parents = (*required, *start)
        visited = set()  # The two steps can go round in a circle.
        while frozenset(parents) not in visited:
            visited.add(frozenset(parents))
            grown = self._forward(child, parents, candidates, level)
            if not self.backward:
                return grown
            # The parent that was added last has just been tested beside all the others.
            newest = grown[-1:] if grown != parents else ()
            parents = self._backward(child, grown, level, required, newest)
            if parents == grown:
                break
        return parents

    def _forward(self, child: int, parents: Parents, candidates: Ints, level: float) -> Parents:
        """Add the best of the significant candidates, until there is none."""
        for parent in parents:
            candidates = candidates[candidates != parent]
        limit = math.inf if self.max_indegree is None else self.max_indegree
        while len(candidates) and len(parents) < limit:
            gains, p_values = self.tester(child, parents, candidates, level)
            is_admitted = self._admits(gains, p_values, level)
            if not is_admitted.any():
                break
            best = candidates.item(_greatest(gains, is_admitted)[0])
            parents = (*parents, best)
            candidates = candidates[candidates != best]
        return parents

    def _backward(
        self, child: int, parents: Parents, level: float, required: Parents, passed: Parents
    ) -> Parents:
        """Remove the least significant parent that is not required, until all are significant.

        The `passed` are known to be significant, until another is removed.
        """
        while optional := [parent for parent in parents if parent not in (*required, *passed)]:
            # At a level of 1, every p-value is exact.
            tests = [self.tester(child, without(parents, p), np.array([p]), 1.0) for p in optional]
            gains, p_values = np.concatenate(tests, axis=1)
            is_needless = ~self._admits(gains, p_values, level)
            if not is_needless.any():
                break
            weakest = optional[_greatest(p_values, is_needless)[-1]]
            parents = without(parents, weakest)
            passed = ()
        return parents

    def _admits(self, gains: Floats, p_values: Floats, level: float) -> Bools:
        return (p_values <= level) & (gains > 0) & (gains >= self.min_improvement)


def _greatest(values: Floats, is_eligible: Bools) -> Ints:
    """Return the positions of the greatest eligible value, up to rounding."""
    greatest = values[is_eligible].max()
    [positions] = (is_eligible & (values >= greatest * (1 - 1e-9))).nonzero()
    return positions
