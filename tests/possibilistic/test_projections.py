import json
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from pgmpy_local.possibilistic import closure, projections
from pgmpy_local.possibilistic.boxes import distinct_rows
from pgmpy_local.possibilistic.projections import Projector
from tests.examples import read_imprecise
from tests.naive import possibility as naive
from tests.possibilistic.cases import Case, random_case


def encoded(case):
    return read_imprecise(case.frame, state_names=case.state_names, sample_weight=case.weights)


def check_projections(case, projector, seed):
    joint = naive.data_distribution(case.rows, case.weights, case.state_names.values())
    for size in range(1, len(case.state_names) + 1):
        child, *parents = np.random.default_rng(seed).permutation(len(case.state_names))[:size]
        expected = naive.project(joint, [child, *parents])
        found = projector.table(child, tuple(parents)).ravel()
        np.testing.assert_allclose(found, [expected[c] for c in sorted(expected)], rtol=1e-12)


@pytest.mark.parametrize("seed", range(27))
def test_closure_equals_naive(seed, monkeypatch):
    monkeypatch.setattr(closure, "BATCH_CELLS", 7)
    case = random_case(seed, n_rows=12)
    boxes = closure.close(*distinct_rows(encoded(case)), 10**4)
    bits = np.unpackbits(boxes.bits.view(np.uint8), axis=1, bitorder="little")
    found = [
        tuple(frozenset(np.flatnonzero(part)) for part in np.split(box, boxes.first_state[1:])[:-1])
        for box in bits
    ]
    assert len(found) == len(set(found))
    assert set(found) == naive.closure(case.rows)
    for box, weight in zip(found, boxes.weights, strict=True):
        contains = [all(map(frozenset.issubset, box, row)) for row in case.rows]
        assert weight == pytest.approx(case.weights @ contains)


@pytest.mark.parametrize("seed", range(27))
def test_exact_projections_equal_enumeration(seed):
    case = random_case(seed, n_rows=[1, 25, 150][seed // 9])
    check_projections(case, Projector(encoded(case), "exact"), seed)


@pytest.mark.parametrize("seed", range(3))
def test_states_may_span_several_words(seed):
    case = random_case(seed, n_rows=14, n_states=[3, 70, 2, 9])
    check_projections(case, Projector(encoded(case), "exact"), seed)


def one_cell_known(n_states, seed):
    """Let each row allow some of one variable's states but its first: their closure explodes."""
    anything = [frozenset(range(n)) for n in n_states]
    rows = [
        (*anything[:variable], frozenset(some), *anything[variable + 1 :])
        for variable, n in enumerate(n_states)
        for size in range(1, n)
        for some in combinations(range(1, n), size)
    ]
    frame, weights = pd.DataFrame(rows), np.random.default_rng(seed).random(len(rows)) + 0.1
    return Case(frame, rows, weights, dict(enumerate(map(sorted, anything))))


@pytest.mark.parametrize("seed", range(9))
def test_a_small_domain_is_enumerated_when_the_closure_is_larger(seed):
    n_states = np.random.default_rng(seed).permutation([1, 2, 3, 4, 4])
    case = one_cell_known(n_states, seed)
    assert closure.close(*distinct_rows(encoded(case)), int(n_states.prod())) is None
    check_projections(case, Projector(encoded(case), "exact"), seed)


@pytest.mark.parametrize("limit", ["MAX_BOXES", "MAX_TABLE_CELLS", "MAX_PAIRS", "MAX_OVERLAPS"])
def test_the_closure_stops_at_each_limit(limit, monkeypatch):
    rows = distinct_rows(encoded(random_case(2, n_states=[3] * 5)))
    assert closure.close(*rows, max_added=10**5) is not None
    assert closure.close(*rows, max_added=3) is None
    monkeypatch.setattr(closure, limit, 3)
    assert closure.close(*rows, max_added=10**5) is None


def test_refuses_a_large_closure_in_a_large_domain():
    data = encoded(one_cell_known([2] * 21, seed=0))
    with pytest.raises(ValueError, match=r"closure.*projection='upper'"):
        Projector(data, "exact")
    assert Projector(data, "upper").table(0, ()).all()


@pytest.mark.parametrize("seed", range(18))
def test_upper_is_the_share_of_rows_that_allow_a_cell_and_bounds_the_exact(seed):
    case = random_case(seed, n_rows=[25, 150][seed // 9])
    data, family = encoded(case), (3, 0, 4)
    rows = [tuple(row[variable] for variable in family) for row in case.rows]
    shares = naive.data_distribution(rows, case.weights, [data.schema.states[v] for v in family])
    upper = Projector(data, "upper").table(3, (0, 4))
    np.testing.assert_allclose(upper.ravel(), list(shares.values()), rtol=1e-12)
    assert (Projector(data, "exact").table(3, (0, 4)) <= upper + 1e-12).all()


@pytest.mark.parametrize("projection", ["exact", "upper"])
@pytest.mark.parametrize("batch_cells", [1, 2**20])
def test_additions_are_the_tables_of_the_larger_families(projection, batch_cells, monkeypatch):
    monkeypatch.setattr(projections, "BATCH_CELLS", batch_cells)
    projector = Projector(encoded(random_case(3, n_states=[2, 3, 4, 1, 3])), projection)
    tables = {
        candidate: table[table.any(axis=1)]
        for batch, stack, starts in projector.tabulate_additions(1, (4,), np.array([2, 3, 0]))
        for candidate, table in zip(batch, np.split(stack, starts[1:-1]), strict=True)
    }
    assert list(tables) == [2, 3, 0]
    for candidate, table in tables.items():
        assert table.tolist() == projector.tabulate(1, (candidate, 4)).table.tolist()


def test_counting_compatible_rows_is_not_the_projection():
    data = read_imprecise(pd.DataFrame({"a": ["x", "x"], "b": [0, 1]}))
    assert Projector(data, "exact").table(0, ()).item() == 0.5
    assert Projector(data, "upper").table(0, ()).item() == 1


def test_votes_match_the_reference(votes):
    # Computed elsewhere, by enumeration of all 2^17 complete rows.
    reference = json.loads(Path(__file__).with_name("votes_projections.json").read_text())
    data = read_imprecise(votes)
    projector = Projector(data, "exact")
    for case in reference["projections"]:
        child, *parents = family = [data.names.index(name) for name in case["columns"]]
        cells = map("|".join, product(*(data.schema.states[variable] for variable in family)))
        rows_covering = projector.table(child, tuple(parents)).ravel() * reference["rows"]
        assert dict(zip(cells, rows_covering, strict=True)) == pytest.approx(case["rows_covering"])
