import numpy as np
import pandas as pd
import pytest

from tests.hybrid.relations.tables import Found, sales, stages, unrelated, with_gaps


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def test_a_bound_is_on_whichever_comes_later(rng):
    found = Found(stages(rng)[["first", "second"]])
    assert found.bounds(["first", "second"]) == [("second", ">=", 0, {"first": 1})]
    assert found.bounds(["second", "first"]) == [("first", "<=", 0, {"second": 1})]
    assert not found.relations.precedences


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_an_implied_order_is_a_bound_only_where_it_leaves_room(rng, gaps):
    found = Found(with_gaps(stages(rng), rng, gaps))
    assert found.bounds(["first", "second", "third"]) == [
        ("second", ">=", 0, {"first": 1}),
        ("third", ">=", 0, {"second": 1}),
    ]
    assert found.bounds(["first", "third", "second"]) == [
        ("third", ">=", 0, {"first": 1}),
        ("second", "<=", 0, {"third": 1}),
        ("second", ">=", 0, {"first": 1}),
    ]


def test_a_least_distance_that_many_rows_have_is_kept(rng):
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 300), "D")
    end = start + pd.to_timedelta(rng.geometric(0.2, 300), "D")
    assert Found({"start": start, "end": end}).bounds() == [("end", ">=", 86_400, {"start": 1})]


def test_a_ceiling_passes_to_the_lesser_column(rng):
    greater = rng.uniform(0, 120, 400).clip(max=100)
    found = Found({"lesser": greater * rng.random(400), "greater": greater})
    assert found.bounds() == [("lesser", "<=", 100, {}), ("greater", ">=", 0, {"lesser": 1})]


def test_a_formula_comes_before_the_column_that_it_bounds(rng):
    table = sales(rng)
    table.insert(0, "paid", (table.total * rng.random(400)).round(2))
    assert ("paid", "<=", 0, {"total": 1}) in Found(table).bounds()


def test_one_row_among_many_refutes_an_order(rng):
    table = stages(rng, 20_000)[["first", "second"]].copy()
    table.loc[12_345, "second"] = table["first"][12_345] - 0.01
    assert not Found(table).bounds()


def test_a_correlation_that_stays_clear_of_a_tie_is_no_order(rng):
    depth = rng.normal(50, 10, 500)
    length = depth + rng.normal(8, 1, 500)
    assert (depth < length).all()
    assert not Found({"depth": depth, "length": length}).bounds()


def test_bounds_keep_to_the_constraints(rng):
    table = stages(rng)
    order = ["first", "third", "second"]
    assert [len(bound[3]) for bound in Found(table, max_indegree=1).bounds(order)] == [1, 1]
    assert Found(table, forbidden_edges=[("first", "second")]).bounds(order) == [
        ("third", ">=", 0, {"first": 1}),
        ("second", "<=", 0, {"third": 1}),
    ]


def test_weights_count_as_rows():
    table = pd.DataFrame([(a, b) for a in range(4) for b in range(a, 4)], columns=["a", "b"])
    assert not Found(table).bounds()
    assert Found(table, np.full(10, 30.0)).bounds() == [("b", ">=", 0, {"a": 1})]


@pytest.mark.parametrize(
    ("n_rows", "n_columns", "gaps"),
    [(1, 6, 0), (4, 12, 0), (12, 40, 0), (40, 60, 0), (100, 12, 0.3), (3000, 12, 0)],
)
def test_unrelated_columns_have_no_relations(rng, n_rows, n_columns, gaps):
    tables = [with_gaps(unrelated(rng, n_rows, n_columns), rng, gaps) for _ in range(20)]
    assert sum(bool(found.formulas or found.bounds()) for found in map(Found, tables)) <= 1


def test_correlated_amounts_on_different_scales_are_seldom_in_order(rng):
    n_bounds = 0
    for _ in range(20):
        logs = rng.normal(0, 0.6, (300, 1)) + rng.normal(0, 0.3, (300, 8)) + rng.normal(0, 1.5, 8)
        n_bounds += len(Found(rng.poisson(20 * np.exp(logs))).bounds())
    assert n_bounds <= 2


def test_one_tie_of_large_counts_shows_a_law(rng):
    accepted = rng.lognormal(7, 1, 500).round()
    enrolled = (accepted * rng.lognormal(-1, 0.25, 500)).round()
    assert not Found({"accepted": accepted, "enrolled": enrolled}).bounds()
    enrolled[0] = accepted[0]
    found = Found({"accepted": accepted, "enrolled": enrolled})
    assert found.bounds() == [("enrolled", "<=", 0, {"accepted": 1})]
