import math
import re
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from pgmpy_local.graphs.conditions import Wording

GAP = "_missing_"
AGES = list(range(17, 91))
BINS = [*pd.IntervalIndex.from_breaks([-math.inf, 18, 40, 65, math.inf]), GAP]


@pytest.mark.parametrize(
    ("states", "allowed", "clause"),
    [
        (AGES, range(17, 31), "x <= 30"),
        (AGES, range(31, 91), "x >= 31"),
        (AGES, range(25, 41), "25 <= x <= 40"),
        (AGES, [17], "x = 17"),
        (AGES, range(18, 91), "x != 17"),
        (AGES, [*range(17, 31), 45], "x in {17 to 30, 45}"),
        (AGES, [*range(17, 25), *range(41, 91)], "x not in {25 to 40}"),
        ([*AGES, GAP], AGES, "x != _missing_"),
        ([*AGES, GAP], range(31, 91), "x >= 31"),
        (np.array([0.5, 1.5, 2.5, 9.0]), [0.5, 1.5], "x <= 1.5"),
        ([3, 1, 2, 4], [1, 2], "x in {1, 2}"),
        (["1", "2", "3", "4"], ["1", "2"], "x in {1, 2}"),
        ([False, True, 2, 3], [False, True], "x in {False, True}"),
        (BINS, BINS[:2], "x <= 40.0"),
        (BINS, BINS[1:3], "18.0 < x <= 65.0"),
        (BINS, BINS[2:], "(x > 40.0 or x = _missing_)"),
        (BINS, BINS[:4], "x != _missing_"),
        (BINS, [GAP], "x = _missing_"),
    ],
)
def test_wording(states, allowed, clause):
    assert Wording("x", states).clause(allowed) == clause


def holds(clause, x):
    """Evaluate a clause as Python. A gap meets no comparison."""
    code = re.sub(r"(-?\d+) to (-?\d+)", r"*range(\1, \2 + 1)", clause).replace(" = ", " == ")
    return eval(code, {"x": math.inf if x == GAP else x, GAP: math.inf}) and (
        x != GAP or GAP in clause or ">" not in clause
    )


@pytest.mark.parametrize("states", [[-3, -1, 0, 1, 5, 6, 10], [1, 2, 3, 4, 5, 6, GAP]])
def test_every_clause_means_its_states(states):
    wording = Wording("x", states)
    for size in range(1, len(states)):
        for allowed in combinations(states, size):
            clause = wording.clause(allowed)
            assert tuple(x for x in states if holds(clause, x)) == allowed, clause
