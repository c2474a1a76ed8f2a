"""However the rows are cut into batches, elimination equals enumeration."""

from itertools import product
from statistics import fmean

import pytest

from pgmpy_local.possibilistic.degrees import MAX_MIN, mean_degrees
from pgmpy_local.possibilistic.elimination import Batching, marginals
from tests.naive import possibility as naive
from tests.possibilistic.cases import random_case, random_network

BATCHINGS = {
    "by component": Batching(step_cells=0),
    "all at once": Batching(step_cells=10**9),
    "in small batches": Batching(max_cells=20, step_cells=0),
    "a few levels at a time": Batching(max_cells=200, step_cells=0),
}


@pytest.mark.parametrize("batching", BATCHINGS.values(), ids=BATCHINGS)
@pytest.mark.parametrize("seed", range(18))
def test_any_batching_equals_enumeration(seed, batching):
    case = random_case(seed)
    model = random_network(seed, case.state_names)
    joint, distribution = naive.network_distribution(model), model._distribution()
    tables, rows = distribution.tables, distribution.schema.encode(case.frame)
    completions = [[joint[cell] for cell in product(*row)] for row in case.rows]

    greatest = marginals(tables, rows, MAX_MIN, batching=batching)
    assert greatest.tolist() == list(map(max, completions))
    means = mean_degrees(tables, rows, greatest, batching)
    assert means == pytest.approx(list(map(fmean, completions)), rel=1e-12)
    by_state = marginals(tables, rows, MAX_MIN, keep=[2], batching=batching)
    assert by_state.T.tolist() == [list(naive.project(joint, [2], r).values()) for r in case.rows]
