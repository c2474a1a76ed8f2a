import numpy as np
import pandas as pd
import pytest

from tests.hybrid.relations.tables import Found, buildings, sales, unrelated, with_gaps

CLOSED = {"closed": (0, {"built": 1, "life": 1})}
TOTAL = {"total": (1, {"price": 1, "quantity": 1})}


@pytest.fixture(params=range(3))
def rng(request):
    return np.random.default_rng(request.param)


def test_a_sum_and_a_product_with_zeros_are_found_among_other_columns(rng):
    found = Found(pd.concat([buildings(rng), unrelated(rng, 400, 12), sales(rng)], axis=1))
    assert found.formulas == CLOSED | TOTAL
    assert found.products == {"total"}


@pytest.mark.parametrize(
    ("n_rows", "n_others", "gaps"), [(400, 6, 0.3), (600, 60, 0.2), (90, 120, 0)]
)
def test_a_table_needs_no_complete_rows_and_may_be_wider_than_long(rng, n_rows, n_others, gaps):
    parts = [unrelated(rng, n_rows, n_others), buildings(rng, n_rows), sales(rng, n_rows)]
    assert Found(with_gaps(pd.concat(parts, axis=1), rng, gaps)).formulas == CLOSED | TOTAL


def test_a_copy_and_other_units(rng):
    celsius = rng.integers(-10, 35, 300)
    table = {
        "c": celsius,
        "f": (1.8 * celsius + 32).round(),
        "k": celsius + 273.15,
        "copy": celsius,
    }
    assert Found(table).formulas == {
        "f": (32, {"c": 1.8}),
        "k": (273.15, {"c": 1}),
        "copy": (0, {"c": 1}),
    }


def test_rounded_sums(rng):
    a, b, c = rng.integers(30, 100, (3, 500))
    grade = (0.3 * a + 0.25 * b + 0.45 * c).round()
    table = {"a": a, "b": b, "c": c, "grade": grade, "mean": ((a + b + c) / 3).round(1)}
    assert Found(table).formulas == {
        "grade": (0, {"a": 0.3, "b": 0.25, "c": 0.45}),
        "mean": (0, dict.fromkeys("abc", 1 / 3)),
    }


@pytest.mark.parametrize("decimals", [0, 1, 12])
def test_a_ratio_whose_divisor_stays_positive(rng, decimals):
    kg = rng.uniform(45, 120, 400).round(1)
    cm = rng.integers(150, 200, 400)
    found = Found({"bmi": (kg / (cm / 100) ** 2).round(decimals), "kg": kg, "cm": cm})
    assert found.formulas == {"bmi": (10_000, {"kg": 1, "cm": -2})}


def test_a_divisor_gets_a_floor_above_zero(rng):
    cost, area = rng.exponential(50, (2, 400)).round(3)
    [(child, side, floor, _)] = Found(
        {"cost": cost, "area": area, "rate": (cost / area).round(2)}
    ).bounds()
    assert (child, side) == ("area", ">=")
    assert 0 < floor < area.min()


def test_a_product_of_either_sign(rng):
    a, b = rng.integers(-20, 20, (2, 300))
    assert Found({"a": a, "loss": -a * b, "b": b}).formulas == {"loss": (-1, {"a": 1, "b": 1})}


def test_formulas_build_on_each_other(rng):
    table = sales(rng)
    table["discount"] = (table.total * rng.uniform(0, 0.3, 400)).round(2)
    table["net"] = table.total - table.discount
    table["tax"] = (0.0825 * table.net).round(2)
    found = Found(table)
    assert found.formulas == TOTAL | {
        "net": (0, {"total": 1, "discount": -1}),
        "tax": (0, {"net": 0.0825}),
    }
    assert ("discount", "<=", 0, {"total": 1}) in found.bounds()


def test_dates_and_durations(rng):
    start = pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 300), "D")
    nights = rng.geometric(0.2, 300)
    stay = pd.to_timedelta(nights, "D")
    for length, factor in (nights, 86_400), (stay, 1):
        found = Found({"end": start + stay, "start": start, "length": length})
        assert found.formulas == {"end": (0, {"start": 1, "length": factor})}


def test_the_child_is_one_that_needs_no_rounding(rng):
    cash = rng.uniform(0, 20, 300).round(2)
    bill = rng.integers(20, 90, 300)
    [child] = Found({"cash": cash, "card": bill - cash, "bill": bill}).formulas
    assert child != "bill"


def test_shares_leave_room_for_the_last(rng):
    table = pd.DataFrame(rng.dirichlet([1, 1, 1, 6], 300) * 100, columns=list("abcd"))
    found = Found(table, forbidden_edges=[("d", "a"), ("d", "b"), ("d", "c")])
    assert found.formulas == {"d": (100, dict.fromkeys("abc", -1))}
    assert found.bounds(list("cabd")) == [
        ("c", "<=", 100, {}),
        ("a", "<=", 100, {"c": -1}),
        ("b", "<=", 100, {"a": -1, "c": -1}),
    ]


def test_no_room_is_asked_of_rows_that_lack_a_share(rng):
    table = pd.DataFrame(rng.dirichlet([1, 1, 1, 1], 300) * 100, columns=list("abcd"))
    table.loc[0] = [120, np.nan, np.nan, np.nan]
    found = Found(table, temporal_order=[["a", "b", "c"], ["d"]])
    assert [bound[0] for bound in found.bounds()] == ["b", "c"]


@pytest.mark.parametrize("make", [buildings, sales])
def test_one_row_among_many_refutes_a_formula(rng, make):
    table = make(rng, 20_000)
    table.iloc[rng.integers(20_000), 0] += 1
    assert not Found(table).formulas


def test_a_little_noise_is_no_rounding(rng):
    a, b = rng.normal(0, 50, (2, 500)).round(1)
    assert not Found({"a": a, "b": b, "c": (a + b + rng.normal(0, 0.2, 500)).round()}).formulas


def test_the_properties_of_a_few_shops_are_no_formulas(rng):
    shops = rng.normal(size=(5, 8)).round(2)
    assert not Found(shops[rng.integers(5, size=1000)]).formulas


def test_tiers_choose_the_child_and_its_floor_becomes_an_order(rng):
    found = Found(buildings(rng), temporal_order=[["built", "closed"], ["life"]])
    assert found.formulas == {"life": (0, {"closed": 1, "built": -1})}
    [(_, side, _, terms)] = found.bounds(["built", "closed", "life"])[-1:]
    assert (side, terms) == (">=", {"built": 1})


@pytest.mark.parametrize(
    "knowledge",
    [
        {"forbidden_edges": [("life", "closed")]},
        {"required_edges": [("other", "closed")]},
        {"required_edges": [("closed", "other"), ("other", "built")]},
    ],
)
def test_another_member_is_the_child_if_the_best_may_not_be(rng, knowledge):
    found = Found(buildings(rng).assign(other=rng.normal(size=400)), **knowledge)
    assert found.formulas.keys() in ({"built"}, {"life"})
    assert len(found.order()) == 4


def test_a_formula_that_no_member_may_have_is_left_out(rng):
    assert not Found(buildings(rng), max_indegree=1).formulas
    assert not Found(buildings(rng), search_space=[("built", "closed")]).formulas


def test_rounding_down_is_a_constant(rng):
    days = rng.integers(0, 700, 500)
    [(constant, factors)] = Found({"days": days, "weeks": days // 7}).formulas.values()
    assert (np.rint(constant + factors["days"] * days) == days // 7).all()
    [(constant, factors)] = Found({"days": days, "tens": days // 10}).formulas.values()
    assert (np.rint(constant + factors["days"] * days) == days // 10).all()
