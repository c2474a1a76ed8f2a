"""Answering the `questions` of kernels."""

from collections.abc import Callable

import numpy as np

from pgmpy_local._threads import Crew
from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.local import dirichlet
from pgmpy_local.local.dirichlet import Scoring
from pgmpy_local.local.questions import FIRST_CANDIDATE, STOP_CANDIDATE, read
from pgmpy_local.local.scoring import FamilyScorer, Scorer
from pgmpy_local.model.node import without

# Work is counted in rows and cells. Less than the first is done sooner than another thread wakes
# up, and more than the second would keep Ctrl-C waiting.
_LEAST_WORK = 2**18
_MOST_WORK = 2**27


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
        """Answer in parts of about equal work: one for each thread, or more if they are long."""
        rows = scoring.rows
        n_threads = self._crew.size
        work_of_one = len(rows.counted) + rows.most_states**2
        most_work = len(questions) * len(rows.n_states) * work_of_one
        if len(questions) == 1 or most_work < (_LEAST_WORK if n_threads > 1 else _MOST_WORK):
            return answer(scoring, questions, lists)

        n_candidates = questions[:, STOP_CANDIDATE] - questions[:, FIRST_CANDIDATE]
        ends = n_candidates.cumsum()
        work = ends.item(-1) * work_of_one
        n_parts = min(work // _LEAST_WORK, n_threads * (1 + work // (n_threads * _MOST_WORK)))
        if n_parts < 2:
            return answer(scoring, questions, lists)
        cuts = (ends - n_candidates / 2).searchsorted(np.arange(1, n_parts) * ends[-1] / n_parts)
        parts = np.split(questions, cuts)
        return np.concatenate(self._crew.map(lambda part: answer(scoring, part, lists), parts))

    def _score(self, child: int, parents: Parents) -> float:
        key = child, frozenset(parents)
        if key not in self._known:
            self._known[key] = self._scorer.score(child, parents)
        return self._known[key]
