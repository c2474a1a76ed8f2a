"""The form in which a kernel asks for the scores of many families at once.

A *question* asks for a family's score with each of some candidates as one more parent. It is a row
of integers: the child, and where the parents and the candidates begin and end in an array of
*lists*. The *answers* to all questions come in one array, one for each candidate.
"""

import numpy as np

from pgmpy_local._kernel import steering
from pgmpy_local._typing import Ints

CHILD, FIRST_PARENT, STOP_PARENT, FIRST_CANDIDATE, STOP_CANDIDATE = range(5)


@steering
def one_question(child: int, parents: Ints, candidates: Ints) -> tuple[Ints, Ints]:
    """Return a single question, and its lists."""
    lists = np.concatenate((parents, candidates))
    return np.array([[child, 0, len(parents), len(parents), len(lists)]], np.intp), lists
