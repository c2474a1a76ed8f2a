"""The form in which a kernel asks for the scores of many families at once.

A *question* asks for a family's score with each of some candidates as one more parent, or else
without each of some of its parents. It is a row of integers: the child, and where the parents and
the candidates begin and end in an array of *lists*. The *answers* to all questions come in one
array, one for each candidate.
"""

from collections.abc import Iterator

import numpy as np

from pgmpy_local._kernel import steering
from pgmpy_local._typing import Ints, Parents

CHILD, FIRST_PARENT, STOP_PARENT, FIRST_CANDIDATE, STOP_CANDIDATE = range(5)


def read(questions: Ints, lists: Ints) -> Iterator[tuple[int, Parents, Ints]]:
    """Yield the child, the parents and the candidates of each question that has any."""
    for child, first_parent, stop_parent, first, stop in questions.tolist():
        if first < stop:
            yield child, tuple(lists[first_parent:stop_parent].tolist()), lists[first:stop]


@steering
def one_question(child: int, parents: Ints, candidates: Ints) -> tuple[Ints, Ints]:
    """Return a single question, and its lists."""
    lists = np.concatenate((parents, candidates))
    return np.array([[child, 0, len(parents), len(parents), len(lists)]], np.intp), lists


@steering
def count_answers(questions: Ints) -> int:
    """Return how many answers some questions have."""
    n_answers = 0
    for question in questions:
        n_answers += question[STOP_CANDIDATE] - question[FIRST_CANDIDATE]
    return int(n_answers)
