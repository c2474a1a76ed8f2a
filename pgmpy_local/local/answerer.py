"""Answering the `questions` of kernels."""

from collections.abc import Callable
from itertools import pairwise

import numpy as np

from pgmpy_local._threads import Crew
from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.local import dirichlet
from pgmpy_local.local.dirichlet import Scoring
from pgmpy_local.local.questions import read
from pgmpy_local.local.scoring import FamilyScorer, Scorer
from pgmpy_local.model.node import without

# Questions that see fewer rows in all are answered sooner than another thread wakes up.
_LEAST_ROWS = 2**17
_MOST_CELLS = 2**27  # To read and count more in one call would keep Ctrl-C waiting.


class Answerer:
    """Gives any scorer's answers to `questions`. Those of kernels may be shared among threads."""

    def __init__(self, scorer: FamilyScorer, n_jobs: int | None = 1) -> None:
        self._scorer = scorer
        self._compiled = scorer.compiled if isinstance(scorer, Scorer) else None
        self._crew = Crew(n_jobs)
        # Shrinking asks for the same families again and again.
        self._known: dict[tuple[int, frozenset[int]], float] = {}

    def with_each(self, questions: Ints, lists: Ints) -> Floats:
        """Return the scores with each candidate as one more parent."""
        if self._compiled is not None:
            return self._share(dirichlet.with_each, self._compiled, questions, lists)
        answers = [
            self._scorer.score_additions(child, parents, candidates)
            for child, parents, candidates in read(questions, lists)
        ]
        return np.concatenate([*answers, np.empty(0)])

    def without_each(self, questions: Ints, lists: Ints) -> Floats:
        """Return the scores without each candidate, all of which are parents."""
        if self._compiled is not None:
            return self._share(dirichlet.without_each, self._compiled, questions, lists)
        answers = [
            self._score(child, without(parents, candidate))
            for child, parents, candidates in read(questions, lists)
            for candidate in candidates.tolist()
        ]
        return np.array(answers, dtype=float)

    def _share(
        self,
        answer: Callable[[Scoring, Ints, Ints], Floats],
        scoring: Scoring,
        questions: Ints,
        lists: Ints,
    ) -> Floats:
        """Answer in parts: one for each thread, or more if they would be long."""
        rows = scoring.rows
        n_rows = len(questions) * len(rows.counted)
        most_cells = len(rows.n_states) * (n_rows + len(questions) * rows.most_states**2)
        n_threads = min(self._crew.size, 1 + n_rows // _LEAST_ROWS)
        n_parts = min(len(questions), n_threads * (1 + most_cells // (n_threads * _MOST_CELLS)))
        if n_parts < 2:
            return answer(scoring, questions, lists)
        ends = [len(questions) * part // n_parts for part in range(n_parts + 1)]
        parts = [questions[first:stop] for first, stop in pairwise(ends)]
        return np.concatenate(self._crew.map(lambda part: answer(scoring, part, lists), parts))

    def _score(self, child: int, parents: Parents) -> float:
        key = child, frozenset(parents)
        if key not in self._known:
            self._known[key] = self._scorer.score(child, parents)
        return self._known[key]
