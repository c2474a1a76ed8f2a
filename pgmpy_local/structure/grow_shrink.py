"""How each node chooses its parents under any order of the variables.

A node *grows* by adding the best of its predecessors for as long as the score rises. It then
*shrinks* by dropping any parent that it no longer needs. A search tries thousands of orders, so the
choices are kept in a tree of *steps* for each node: Andrews et al.'s grow-shrink tree.

A step is a set of parents. Its branches add the candidates that would improve on it, the best
first. Under any order, a node takes the first branch whose variable comes before it, until there is
none. A step's branches are found only when some order reaches it.
"""

from typing import NamedTuple

import numpy as np

from pgmpy_local._kernel import deferred_kernel
from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Schema
from pgmpy_local.local.scoring import FamilyScorer
from pgmpy_local.model.node import without
from pgmpy_local.structure.constraints import Constraints

# A node keeps the candidates that do best as its only parent. That bounds the work on wide tables.
_MAX_CANDIDATES = 100
# Counting takes time in proportion to a table's cells, so beside a large family only the best few
# candidates are scored: as many as have this many cells in all. That halves the time of a search.
_CELLS_PER_STEP = 2_000

TOLERANCE = 1e-9
"""The relative difference below which two scores count as equal."""

# The columns of `GrowShrinkTrees.steps`.
PARENT, ABOVE, FIRST_BRANCH, STOP_BRANCH = range(4)
UNKNOWN = -1


class _Expansion(NamedTuple):
    """What is known about a step whose branches have been found.

    Attributes
    ----------
    added, kept
        The optional parents after growing, and after shrinking.
    ranked
        The candidates for one more parent, the best first. The first few have the branches.
    """

    child: int
    added: Parents
    kept: Parents
    ranked: Ints


class GrowShrinkTrees:
    """The trees of all nodes. `OrderSearch` explains the parameters.

    Attributes
    ----------
    steps
        Of shape (n_steps, 4): the parent that a step adds, the step above it, and the range of its
        branches, which begins at `UNKNOWN` until they are found. Step i is the root of variable i.
        A root has its own variable in place of a parent, and `UNKNOWN` above it.
    scores
        Each step's score, which is that after shrinking once its branches are found.
    """

    def __init__(
        self,
        scorer: FamilyScorer,
        constraints: Constraints,
        max_parents: float,
        schema: Schema | None,
    ) -> None:
        self._scorer = scorer
        self._schema = schema
        self._required = constraints.required
        self._max_parents = min(constraints.max_indegree, max_parents)
        self._expansions: dict[int, _Expansion] = {}
        self._known_scores: dict[tuple[int, frozenset[int]], float] = {}

        n_variables = len(self._required)
        self._n_steps = n_variables
        self.steps = np.full((n_variables, 4), UNKNOWN)
        self.steps[:, PARENT] = range(n_variables)
        self.scores = np.array([scorer.score(*family) for family in enumerate(self._required)])
        for child in range(n_variables):
            self._expand(child, child, (), constraints.candidates(child))

    def candidates(self, child: int) -> Ints:
        """Return the optional parents that a child may choose from."""
        return self._expansions[child].ranked

    def importances(self) -> Floats:
        """Return what each variable would gain all the others, as their only optional parent."""
        importances = np.zeros(len(self._required))
        for child in range(len(importances)):
            branches = slice(*self.steps[child, FIRST_BRANCH:])
            gains = self.scores[branches] - self.scores[child]
            importances[self.steps[branches, PARENT]] += gains
        return importances.round(6)  # So that rounding errors break no ties.

    def parents(self, step: int) -> Parents:
        """Return all the parents of the child that stops at a step."""
        if step in self._expansions:
            child, _, optional, _ = self._expansions[step]
        else:  # The limit on the depth stopped it here, so it has not shrunk.
            above = self._expansions[self.steps.item(step, ABOVE)]
            child = above.child
            optional = (*above.added, self.steps.item(step, PARENT))
        return tuple(sorted(self._required[child] + optional))

    def expand(self, steps: Ints) -> None:
        """Find the branches and the final scores of some steps."""
        for step in dict.fromkeys(steps.tolist()):
            above = self.steps.item(step, ABOVE)
            child, added, _, ranked = self._expansions[above]
            rank = step - self.steps.item(above, FIRST_BRANCH)
            added = (*added, ranked.item(rank))
            # Had a better candidate come before the child, this branch would not have been taken.
            candidates = ranked[rank + 1 :]
            if self._schema is not None:
                n_cells = self._schema.n_configurations((child, *self._required[child], *added))
                candidates = candidates[: max(1, _CELLS_PER_STEP // n_cells)]
            self._expand(step, child, added, candidates)

    def _expand(self, step: int, child: int, added: Parents, candidates: Ints) -> None:
        parents = self._required[child] + added
        score = self.scores.item(step)
        self.steps[step, FIRST_BRANCH] = self._n_steps
        ranked = candidates
        if len(parents) < self._max_parents and len(candidates) and score > -np.inf:
            while self._n_steps + len(candidates) > len(self.scores):  # Double the room.
                self.steps = np.concatenate([self.steps, self.steps])
                self.scores = np.concatenate([self.scores, self.scores])
            larger = self._scorer.score_additions(child, parents, candidates)
            ranked = np.empty(min(len(candidates), _MAX_CANDIDATES), dtype=np.intp)
            n_branches, n_ranked = _add_branches(
                self.steps, self.scores, step, candidates, larger, ranked
            )
            self._n_steps += n_branches
            ranked = ranked[:n_ranked]
        self.steps[step, STOP_BRANCH] = self._n_steps
        self.scores[step], kept = self._shrink(child, added, score)
        self._expansions[step] = _Expansion(child, added, kept, ranked)

    def _shrink(self, child: int, parents: Parents, score: float) -> tuple[float, Parents]:
        """Drop the least useful optional parent, for as long as that improves the score."""
        self._known_scores[child, frozenset(parents)] = score
        doubtful = parents[:-2]  # Growing has already done better than without either of the last.
        while doubtful:
            rivals = [without(parents, parent) for parent in doubtful]
            best_score, best = max([(self._score(child, rival), rival) for rival in rivals])
            if best_score <= score + TOLERANCE * abs(score):
                break
            score = best_score
            parents = best
            doubtful = best
        return score, parents

    def _score(self, child: int, optional: Parents) -> float:
        key = child, frozenset(optional)
        if key not in self._known_scores:
            self._known_scores[key] = self._scorer.score(child, self._required[child] + optional)
        return self._known_scores[key]


@deferred_kernel(lambda larger, ranked: 3 + len(ranked) * (1 + len(larger) / 5))
def _add_branches(
    steps: Ints, scores: Floats, step: int, candidates: Ints, larger: Floats, ranked: Ints
) -> tuple[int, int]:
    """Write a step's branches, and fill `ranked` with the best candidates that are not ruled out.

    `larger` has the score with each candidate as one more parent, and is overwritten. Returns the
    numbers of branches and of ranked candidates.
    """
    tolerance = TOLERANCE * max(1.0, abs(scores[step]))
    n_branches = 0
    for rank in range(len(ranked)):
        best = 0
        to_beat = larger[0] + tolerance  # Of two equal columns, the first always wins.
        for other in range(1, len(larger)):
            if larger[other] > to_beat:
                best = other
                to_beat = larger[other] + tolerance
        if larger[best] == -np.inf:
            return n_branches, rank
        if larger[best] > scores[step] + tolerance:
            branch = steps[step, FIRST_BRANCH] + n_branches
            steps[branch, PARENT] = candidates[best]
            steps[branch, ABOVE] = step
            steps[branch, FIRST_BRANCH] = UNKNOWN
            scores[branch] = larger[best]
            n_branches += 1
        ranked[rank] = candidates[best]
        larger[best] = -np.inf
    return n_branches, len(ranked)
