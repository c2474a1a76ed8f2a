"""How each node chooses its parents under any order of the variables.

A node *grows* by adding the best of its predecessors for as long as the score rises. It then
*shrinks* by dropping any parent that it no longer needs. A search tries thousands of orders, so the
choices are kept in a tree of *steps* for each node: Andrews et al.'s grow-shrink tree.

A step is a set of parents. Its branches add the candidates that would improve on it, the best
first. Under any order, a node takes the first branch whose variable comes before it, until there is
none. A step is *expanded*, which finds its branches, only when some order reaches it.

Kernels keep the trees. They cannot call a scorer, so they write their questions down for it.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import Schema
from pgmpy_local.local.answerer import Answerer
from pgmpy_local.local.questions import (
    CHILD,
    FIRST_CANDIDATE,
    FIRST_PARENT,
    STOP_CANDIDATE,
    STOP_PARENT,
)
from pgmpy_local.local.scoring import FamilyScorer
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
_CHILD, _FIRST_PARENT, _STOP_PARENT, _FIRST_CANDIDATE, _STOP_CANDIDATE = range(4, 9)
UNKNOWN = -1


class GrowShrinkTrees:
    """The trees of all nodes. `OrderSearch` explains the parameters.

    Attributes
    ----------
    steps
        Of shape (n_steps, 9). A step has the parent that it adds, the step above it, and the range
        of its branches, which begins at `UNKNOWN` until it is expanded. The other columns are its
        child, and where its parents and its candidates are listed.
        Step i is the root of variable i. A root has its own variable in place of a parent, and
        `UNKNOWN` above it.
    scores
        Each step's score, which is that after shrinking once it is expanded.
    """

    def __init__(
        self,
        scorer: FamilyScorer,
        constraints: Constraints,
        max_parents: float,
        schema: Schema | None,
        n_jobs: int | None,
    ) -> None:
        required = constraints.required
        n_variables = len(required)
        self._answerer = Answerer(scorer, n_jobs)
        self._n_states = np.ones(n_variables, np.intp) if schema is None else schema.n_states
        self._max_parents = int(min(max_parents, n_variables))

        lists = [np.array(parents, dtype=np.intp) for parents in required]
        lists += map(constraints.candidates, range(n_variables))
        self._lists = np.concatenate(lists)
        starts = np.cumsum([0, *map(len, lists)])
        ranges = np.column_stack([starts[:-1], starts[1:]])
        self.steps = np.full((n_variables, _STOP_CANDIDATE + 1), UNKNOWN)
        self.steps[:, PARENT] = self.steps[:, _CHILD] = np.arange(n_variables)
        self.steps[:, _FIRST_PARENT:] = np.hstack(np.split(ranges, 2))
        self.scores = np.array([scorer.score(*family) for family in enumerate(required)])
        self._n_steps = n_variables
        self._n_listed = len(self._lists)
        self.expand(np.arange(n_variables))

        branches = self.steps[n_variables : self._n_steps]
        gains = self.scores[n_variables : self._n_steps] - self.scores[branches[:, ABOVE]]
        # They are rounded, so that rounding errors break no ties.
        self.importances = np.bincount(branches[:, PARENT], gains, n_variables).round(6)
        """What each variable would gain all the others, as their only optional parent."""

    def candidates(self, child: int) -> Ints:
        """Return the optional parents that a child may choose from."""
        first, stop = self.steps[child, _FIRST_CANDIDATE:].tolist()
        return self._lists[first:stop]

    def parents(self, step: int) -> Parents:
        """Return all the parents of the child that stops at a step."""
        if self.steps[step, FIRST_BRANCH] == UNKNOWN:
            # A rough round has stopped it at a depth at which no step has shrunk yet.
            parents = [*self.parents(self.steps.item(step, ABOVE)), self.steps.item(step, PARENT)]
        else:
            first, stop = self.steps[step, _FIRST_PARENT : _STOP_PARENT + 1].tolist()
            parents = self._lists[first:stop].tolist()
        return tuple(sorted(parents))

    def expand(self, unknown: Ints) -> None:
        """Find the branches and the final scores of some steps."""
        self._make_room(len(unknown))
        steps, scores, lists = self.steps, self.scores, self._lists
        asked, questions, self._n_listed = _ask_to_grow(
            steps, scores, lists, self._n_listed, unknown, self._n_states, self._max_parents
        )
        answers = self._answerer.with_each(questions, lists)
        n_asked, self._n_steps, self._n_listed = _grow(
            steps, scores, lists, self._n_steps, self._n_listed, asked, questions, answers
        )
        while n_asked:
            answers = self._answerer.without_each(questions[:n_asked], lists)
            n_asked = _shrink(steps, scores, lists, asked[:n_asked], questions, answers)

    def _make_room(self, n_expansions: int) -> None:
        """Enlarge the arrays if they must be. They then double, so that copies are rare."""
        n_steps = self._n_steps + n_expansions * _MAX_CANDIDATES
        if n_steps > len(self.steps):
            self.steps = _enlarged(self.steps[: self._n_steps], 2 * n_steps)
            self.scores = _enlarged(self.scores[: self._n_steps], 2 * n_steps)
        # An expansion lists its parents and its ranked candidates, and one more while ranking.
        n_listed = self._n_listed + n_expansions * (_MAX_CANDIDATES + len(self._n_states))
        if n_listed > len(self._lists):
            self._lists = _enlarged(self._lists[: self._n_listed], 2 * n_listed)


def _enlarged(array: NDArray[Any], length: int) -> NDArray[Any]:
    larger = np.empty((length, *array.shape[1:]), array.dtype)
    larger[: len(array)] = array
    return larger


@deferred_kernel(lambda unknown: 3 + 6 * len(unknown))
def _ask_to_grow(
    steps: Ints,
    scores: Floats,
    lists: Ints,
    n_listed: int,
    unknown: Ints,
    n_states: Ints,
    max_parents: int,
) -> tuple[Ints, Ints, int]:
    """List each step's parents, and ask what each of its candidates would add to them.

    Returns the steps without repeats, a question for each, and the new length of `lists`.
    """
    growing = np.empty(len(unknown), np.intp)
    questions = np.empty((len(unknown), STOP_CANDIDATE + 1), np.intp)
    n_growing = 0
    for step in unknown:
        own = steps[step]
        if own[FIRST_BRANCH] != UNKNOWN:
            continue
        own[FIRST_BRANCH] = 0  # So that a repeat is skipped.
        if own[ABOVE] != UNKNOWN:
            n_listed = _list_parents(steps, lists, n_listed, step)
            n_cells = float(n_states[own[_CHILD]])
            for place in range(own[_FIRST_PARENT], own[_STOP_PARENT]):
                n_cells *= n_states[lists[place]]
            n_affordable = max(1, int(_CELLS_PER_STEP / n_cells))
            own[_STOP_CANDIDATE] = min(own[_STOP_CANDIDATE], own[_FIRST_CANDIDATE] + n_affordable)

        has_room = own[_STOP_PARENT] - own[_FIRST_PARENT] < max_parents
        stop = own[_STOP_CANDIDATE if has_room and scores[step] > -np.inf else _FIRST_CANDIDATE]
        _ask(questions[n_growing], own, own[_FIRST_CANDIDATE], stop)
        growing[n_growing] = step
        n_growing += 1
    return growing[:n_growing], questions[:n_growing], int(n_listed)


@inner_kernel
def _list_parents(steps: Ints, lists: Ints, n_listed: int, step: int) -> int:
    """List the required parents and then those added on the way to a step. Return the end."""
    root = steps[steps[step, _CHILD]]
    steps[step, _FIRST_PARENT] = n_listed
    for place in range(root[_FIRST_PARENT], root[_STOP_PARENT]):
        lists[n_listed] = lists[place]
        n_listed += 1

    n_added = 0
    above = step
    while steps[above, ABOVE] != UNKNOWN:
        n_added += 1
        above = steps[above, ABOVE]
    above = step
    for place in range(n_listed + n_added - 1, n_listed - 1, -1):
        lists[place] = steps[above, PARENT]
        above = steps[above, ABOVE]
    steps[step, _STOP_PARENT] = n_listed + n_added
    return n_listed + n_added


@deferred_kernel(lambda answers: 5 + len(answers) * 6, makes_arrays=False)
def _grow(
    steps: Ints,
    scores: Floats,
    lists: Ints,
    n_steps: int,
    n_listed: int,
    growing: Ints,
    questions: Ints,
    answers: Floats,
) -> tuple[int, int, int]:
    """Rank each step's candidates by the answers, and add branches for those that pay.

    The steps that may shrink, and the questions for that, replace the first ones. Returns their
    number, and the new lengths of `steps` and `lists`.
    """
    n_shrinking = 0
    for i in range(len(growing)):
        step = growing[i]
        own = steps[step]
        tolerance = TOLERANCE * max(1.0, abs(scores[step]))
        candidates = lists[questions[i, FIRST_CANDIDATE] : questions[i, STOP_CANDIDATE]]
        n_ranked = _rank(candidates, answers, tolerance, lists[n_listed:])
        if len(candidates):
            own[_FIRST_CANDIDATE] = n_listed
            own[_STOP_CANDIDATE] = n_listed + n_ranked

        own[FIRST_BRANCH] = n_steps
        for rank in range(n_ranked):
            if answers[rank] <= scores[step] + tolerance:
                break
            scores[n_steps] = answers[rank]
            branch = steps[n_steps]
            branch[PARENT] = lists[n_listed + rank]
            branch[ABOVE] = step
            branch[FIRST_BRANCH] = UNKNOWN
            branch[_CHILD] = own[_CHILD]
            # Had a better candidate come before the child, this branch would not have been taken.
            branch[_FIRST_CANDIDATE] = n_listed + rank + 1
            branch[_STOP_CANDIDATE] = n_listed + n_ranked
            n_steps += 1
        own[STOP_BRANCH] = n_steps

        n_listed += n_ranked
        answers = answers[len(candidates) :]

        # Growing has already done better than without either of the last two parents.
        first_doubtful = _first_optional(steps, step)
        if first_doubtful < own[_STOP_PARENT] - 2:
            growing[n_shrinking] = step
            _ask(questions[n_shrinking], own, first_doubtful, own[_STOP_PARENT] - 2)
            n_shrinking += 1
    return n_shrinking, n_steps, n_listed


@inner_kernel
def _rank(candidates: Ints, scores: Floats, tolerance: float, ranked: Ints) -> int:
    """Fill `ranked` with the best candidates that are not ruled out, and sort `scores` alike.

    They come as the step above has ranked them, so an insertion sort has little to do.
    """
    n_ranked = 0
    for i in range(len(candidates)):
        score = scores[i]
        if score == -np.inf:
            continue
        rank = n_ranked
        while rank > 0 and score > scores[rank - 1] + tolerance:  # Of two equals, the first wins.
            scores[rank] = scores[rank - 1]
            ranked[rank] = ranked[rank - 1]
            rank -= 1
        scores[rank] = score
        ranked[rank] = candidates[i]
        n_ranked = min(n_ranked + 1, _MAX_CANDIDATES)
    return n_ranked


@deferred_kernel(lambda shrinking: 2 + 8 * len(shrinking))
def _shrink(
    steps: Ints, scores: Floats, lists: Ints, shrinking: Ints, questions: Ints, answers: Floats
) -> int:
    """Drop each step's least useful parent, if that improves it.

    The steps that may go on, and their next questions, replace the first. Returns their number.
    """
    n_shrinking = 0
    for i in range(len(shrinking)):
        step = shrinking[i]
        first_doubtful = questions[i, FIRST_CANDIDATE]
        n_doubtful = questions[i, STOP_CANDIDATE] - first_doubtful
        best = 0
        for place in range(n_doubtful):
            if answers[place] > answers[best]:
                best = place
        best_score = answers[best]
        answers = answers[n_doubtful:]
        if best_score <= scores[step] + TOLERANCE * abs(scores[step]):
            continue

        scores[step] = best_score
        steps[step, _STOP_PARENT] -= 1
        for place in range(first_doubtful + best, steps[step, _STOP_PARENT]):
            lists[place] = lists[place + 1]
        # A last optional parent stays, since the score is above that of the root.
        if steps[step, _STOP_PARENT] > first_doubtful + 1:
            shrinking[n_shrinking] = step
            _ask(questions[n_shrinking], steps[step], first_doubtful, steps[step, _STOP_PARENT])
            n_shrinking += 1
    return n_shrinking


@inner_kernel
def _ask(question: Ints, step: Ints, first_candidate: int, stop_candidate: int) -> None:
    """Write a question about a step's family."""
    question[CHILD] = step[_CHILD]
    question[FIRST_PARENT] = step[_FIRST_PARENT]
    question[STOP_PARENT] = step[_STOP_PARENT]
    question[FIRST_CANDIDATE] = first_candidate
    question[STOP_CANDIDATE] = stop_candidate


@inner_kernel
def _first_optional(steps: Ints, step: int) -> int:
    """Return where a step's list of parents goes on after the required ones."""
    root = steps[step, _CHILD]
    return steps[step, _FIRST_PARENT] + steps[root, _STOP_PARENT] - steps[root, _FIRST_PARENT]
