"""However the rows are cut into batches, elimination equals enumeration."""

from itertools import product
from statistics import fmean

import pytest

from pgmpy_local.possibilistic import batching
from pgmpy_local.possibilistic.batching import marginals
from pgmpy_local.possibilistic.degrees import mean_degrees
from pgmpy_local.possibilistic.elimination import MAX_MIN
from pgmpy_local.possibilistic.records import Records
from tests.naive import possibility as naive
from tests.possibilistic.cases import random_case, random_network

BATCHINGS = {
    "by component": {"_ENTRIES_PER_STEP": 0},
    "all at once": {"_ENTRIES_PER_STEP": 10**9},
    "in small batches": {"_ENTRIES_PER_STEP": 0, "BATCH_CELLS": 20},
    "a few levels at a time": {"_ENTRIES_PER_STEP": 0, "BATCH_CELLS": 200},
}


@pytest.mark.parametrize("sizes", BATCHINGS.values(), ids=BATCHINGS)
@pytest.mark.parametrize("seed", range(18))
def test_any_batching_equals_enumeration(seed, sizes, monkeypatch):
    for name, size in sizes.items():
        monkeypatch.setattr(batching, name, size)
    case = random_case(seed)
    model = random_network(seed, case.state_names)
    joint = naive.network_distribution(model)
    network = model._network()
    tables = network.nodes
    rows = Records.of(network.schema.encode(case.frame))
    completions = [[joint[cell] for cell in product(*row)] for row in case.rows]

    greatest = marginals(tables, rows, MAX_MIN)
    assert greatest.tolist() == list(map(max, completions))
    means = mean_degrees(tables, rows, greatest)
    assert means == pytest.approx(list(map(fmean, completions)), rel=1e-12)
    by_state = marginals(tables, rows, MAX_MIN, keep=[2])
    assert by_state.T.tolist() == [list(naive.project(joint, [2], r).values()) for r in case.rows]
