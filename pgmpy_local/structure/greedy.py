"""Cooper and Herskovits's greedy choice of one node's parents."""

import math
from collections.abc import Callable
from typing import Protocol

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.measures.base import rounding_error


class FamilyScorer(Protocol):
    """All that a search knows about the data. Greater scores are better."""

    def score(self, child: int, parents: Parents) -> float:
        """Score one family; -inf says that it is too large to score."""

    def score_additions(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        """Score the family with each candidate as one more parent; -inf rules a candidate out."""


def greedy_parents(
    scorer: FamilyScorer,
    child: int,
    *,
    required: Parents,
    candidates: Ints,
    max_indegree: int | None,
    min_improvement: float,
) -> Parents:
    """Start from the required parents, and add the best candidate while it improves the score.

    Of candidates that are equally good up to rounding, the first wins.
    """
    parents, score = required, None
    while len(candidates) and len(parents) < (math.inf if max_indegree is None else max_indegree):
        if score is None:
            score = scorer.score(child, parents)
            if score == -math.inf:
                break
        scores = scorer.score_additions(child, parents, candidates)
        best, tolerance = scores[scores.argmax()], rounding_error(score)
        if best <= score + tolerance or best < score + min_improvement - tolerance:
            break
        chosen = int(candidates[(scores >= best - tolerance).argmax()])
        parents, score, candidates = (*parents, chosen), best, candidates[candidates != chosen]
    return parents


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
