"""A number is a number: in any width, between states, and on its way back out."""

import json
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import (
    DecisionGraphSearch,
    JunctionTreeInference,
    PossibilisticInference,
    PossibilisticSearch,
    RegressionSearch,
    impute,
    log_likelihood,
    predict_proba,
    sample,
    save,
)
from pgmpy_local.data.steps import Step, widened


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(("width", "n_digits"), [(np.float32, 6), (np.float16, 3)])
def test_narrow_floats_are_the_decimals_that_they_print_as(rng, width, n_digits):
    reach = 12 if width is np.float32 else 3
    numbers = rng.normal(size=20_000) * 10.0 ** rng.integers(-reach, reach, 20_000)
    decimals = [float(f"{x:.{n_digits}g}") for x in numbers if abs(x) > np.finfo(width).tiny]
    assert widened(np.array(decimals, width)).tolist() == decimals
    odd = np.array([0, np.nan, np.inf, np.finfo(width).max, 1 / 3], width)
    np.testing.assert_array_equal(widened(odd).astype(width), odd)


@pytest.mark.parametrize("dtype", ["float16", "float32", "Float32", "float32[pyarrow]", "category"])
@pytest.mark.parametrize("cut", [0.1, 0.3, 0.7, 12.6])
def test_a_number_on_a_cut_lies_below_it(rng, dtype, cut):
    x = rng.uniform(0, 2 * cut, 500)
    model = DecisionGraphSearch(bins={"x": [cut]}).fit(pd.DataFrame({"x": x, "y": x > cut})).model_
    column = pd.Series([cut], dtype="float32" if dtype == "category" else dtype).astype(dtype)
    assert predict_proba(model, pd.DataFrame({"x": column}), "y")[False].item() > 0.99
    assert JunctionTreeInference(model).map_query(["y"], {"x": np.float32(cut)}) == {"y": False}


@pytest.mark.parametrize("decimals", [2, 12])
def test_an_exact_sum_holds_in_narrow_floats(rng, decimals):
    parts = pd.DataFrame(rng.normal(1_000, 10, (500, 2)).round(decimals), columns=["a", "b"])
    data = parts.eval("total = a + b")
    model = RegressionSearch().fit(data).model_
    assert np.isfinite(log_likelihood(model, data.astype("float32"))).all()
    wrong = data.assign(total=data["total"] + 0.01).astype("float32")
    assert np.isneginf(log_likelihood(model, wrong)).all()


@pytest.fixture
def prices(rng):
    price = rng.choice([10, 20, 50, 100], 1_000)
    return pd.DataFrame({"price": price, "sold": rng.random(1_000) < 9 / price})


@pytest.mark.parametrize(
    ("new", "nearest"), [(15, 10), (15.01, 20), ("49", 50), (3, 10), (150, 100)]
)
def test_a_new_number_gets_the_answer_of_the_nearest_state(prices, new, nearest):
    search, possibilistic = DecisionGraphSearch().fit(prices), PossibilisticSearch().fit(prices)
    model, degrees = search.model_, PossibilisticInference(possibilistic.model_)

    def answers(price):
        rows = pd.DataFrame({"price": [price], "sold": [True]})
        return [
            predict_proba(model, rows, "sold")[True].item(),
            log_likelihood(model, rows).item(),
            search.score(rows),
            impute(model, rows.assign(sold=None))["sold"].item(),
            JunctionTreeInference(model).posteriors(do={"price": price}).tolist(),
            sample(model, 9, {"price": price}, random_state=0)["sold"].tolist(),
            [rule.support for rule in model.get_cpds("sold").rules(rows)],
            possibilistic.score(rows),
            degrees.query(["sold"], {"price": {price}}).values.tolist(),
        ]

    assert answers(new) == answers(nearest)


def test_a_far_number_still_scores_below_all_that_were_seen(prices):
    scores = DecisionGraphSearch().fit(prices).score_samples(prices[:2].assign(price=[100, 9_999]))
    assert scores[1] < scores[0] - 3


def test_numbers_that_are_labels_have_no_nearest(prices):
    by_hand = DiscreteBayesianNetwork()
    by_hand.add_node("price")
    by_hand.add_cpds(TabularCPD("price", 2, [[0.5], [0.5]]))
    learned = DecisionGraphSearch().fit(prices.astype("category")).model_
    for model in by_hand, learned:
        with pytest.raises(ValueError, match="'price' holds 15"):
            log_likelihood(model, pd.DataFrame({"price": [15]}))


def test_a_possibilistic_score_counts_a_new_label_as_wrong():
    data = pd.DataFrame({"sky": ["rain", "sun"] * 5, "grass": ["wet", "dry"] * 5})
    search = PossibilisticSearch(weight_type="frequency").fit(data, sample_weight=[2, 1] * 5)
    assert search.score(pd.DataFrame({"sky": ["rain", "fog"], "grass": "wet"})) == 3 / 4


NOISES = {
    "none": lambda x: x,
    "arithmetic": lambda x: x * 0.1 * 10 + 0.3 - 0.3,
    "once float32": lambda x: x.astype("float32").astype(float),
}


@pytest.mark.parametrize("learner", [DecisionGraphSearch, RegressionSearch])
@pytest.mark.parametrize("noise", NOISES)
@pytest.mark.parametrize(("cents", "offset"), [(1, 0), (25, 0), (100, 99), (100_000, 0)])
def test_samples_and_filled_cells_keep_the_step(rng, learner, noise, cents, offset):
    size = rng.normal(size=400)
    amount = ((500 + 60 * size + rng.normal(0, 40, 400)).round() * cents + offset) / 100
    data = pd.DataFrame({"size": size, "amount": NOISES[noise](amount)})
    model = learner().fit(data).model_
    for rows in sample(model, 400, random_state=0), impute(model, data.assign(amount=np.nan)):
        assert rows["amount"].equals(rows["amount"].round(2))
        assert set((100 * rows["amount"]).round() % cents) == {offset}
        assert rows["amount"].mean() == pytest.approx(amount.mean(), rel=0.03)


def test_steps_neither_break_a_sum_nor_bias_a_flag(rng):
    data = pd.DataFrame(rng.normal(50, 10, (2_000, 3)).round(2), columns=["a", "b", "c"])
    data = data.assign(total=data.sum(axis=1), flag=1 * (rng.random(2_000) < 0.05))
    model = RegressionSearch(order=list(data), variable_types="continuous").fit(data).model_
    free, given = (sample(model, 20_000, evidence, 0) for evidence in ({}, {"total": 150}))
    for rows in free, given, impute(model, data.assign(a=np.nan, b=np.nan, c=np.nan)):
        assert np.isfinite(log_likelihood(model, rows)).all()
    assert free["total"].equals(free["total"].round(2))
    assert free["flag"].mean() == pytest.approx(data["flag"].mean(), abs=0.005)


@pytest.mark.parametrize("scale", [1e-9, 1e-15])
def test_tiny_numbers_are_no_noise(rng, scale):
    assert (
        Step.of(rng.normal(size=100) * scale) == Step.of(5 + rng.normal(size=100) * 1e-8) == Step()
    )


def test_noise_does_not_make_a_few_grades_a_measurement(rng):
    grades = rng.integers(1, 6, 500) + rng.normal(0, 1e-12, 500)
    model = DecisionGraphSearch().fit(pd.DataFrame({"grade": grades})).model_
    assert model.states["grade"] == [1, 2, 3, 4, 5]


def numbers_in(form):
    if isinstance(form, dict | list):
        return [
            x
            for part in (form.values() if isinstance(form, dict) else form)
            for x in numbers_in(part)
        ]
    return [form] if isinstance(form, float) else []


@pytest.mark.parametrize("decimals", [2, 15])
@pytest.mark.parametrize("weighted", [False, True])
@pytest.mark.parametrize("seed", range(3))
def test_a_file_holds_no_single_rows_value_but_the_extremes(decimals, weighted, seed, tmp_path):
    rng = np.random.default_rng(seed)
    is_rich = rng.random(2_000) < 0.1
    income = (rng.lognormal(10, 1, 2_000) + 2e6 * is_rich).round(decimals)
    weights = rng.lognormal(0, 1.5, 2_000) if weighted else None
    data = pd.DataFrame({"income": income, "rich": is_rich})
    save(DecisionGraphSearch().fit(data, sample_weight=weights).model_, tmp_path / "model.json")
    held = np.array(numbers_in(json.loads((tmp_path / "model.json").read_text())))
    distances = np.abs(np.sort(income)[1:-1, None] - held)
    assert len(held) > 20
    assert distances.min() > 0.005
    assert (distances < 0.015).sum() <= 1  # Nor does it hold the cent below.


@pytest.mark.parametrize("weighted", [False, True])
def test_copies_of_a_row_do_not_make_its_value_public(rng, weighted):
    data = pd.DataFrame({"pay": rng.lognormal(10, 1, 300).round(2)})
    counts, search = rng.integers(3, 11, 300), DecisionGraphSearch(weight_type="frequency")
    if weighted:
        search.fit(data, sample_weight=counts)
    else:
        search.fit(data.loc[data.index.repeat(counts)])
    assert set(search.model_.histograms["pay"].edges).isdisjoint(sorted(data["pay"])[1:-1])


def test_list_prices_come_back_as_they_are(rng):
    data = pd.DataFrame({"price": rng.choice(rng.lognormal(3, 1, 15).round(2), 3_000)})
    drawn = sample(DecisionGraphSearch().fit(data).model_, 500, random_state=0)["price"]
    assert set(drawn) == set(data["price"])


@pytest.mark.parametrize("learner", [DecisionGraphSearch, RegressionSearch])
@pytest.mark.parametrize("kind", ["sparse", "decimal"])
def test_filled_cells_have_the_columns_type(rng, learner, kind):
    cents = pd.Series(rng.normal(50, 5, 200).round(2)).mask(lambda own: own.index < 9)
    column = cents.astype(pd.SparseDtype(float))
    if kind == "decimal":
        column = cents.map(lambda x: Decimal(str(x)), na_action="ignore")
    data = pd.DataFrame({"x": column, "y": rng.normal(size=200)})
    filled = impute(learner().fit(data).model_, data)["x"]
    assert (filled.dtype, filled.hasnans) == (column.dtype, False)
    assert isinstance(filled[0], type(filled[9]))


def test_other_libraries_keep_64_bit_codes_beside_a_null():
    codes = [2**60, 2**60 + 1, None]
    model = DecisionGraphSearch().fit(pa.table({"id": codes * 9, "y": [1] * 27})).model_
    assert model.states["id"] == codes[:2]


def test_a_regression_reads_other_libraries_by_name(rng):
    data = pd.DataFrame({"a": rng.normal(size=99)}).eval("z = 10 + 2 * a")
    result = RegressionSearch(order=["a", "z"]).fit(data).regressions_["z"]
    assert result.predict(pa.table({"a": [1.0], "z": [0.0]})).item() == pytest.approx(12)


def test_an_intervention_needs_a_value(rng):
    model = (
        RegressionSearch(missing_values=[-9]).fit(pd.DataFrame({"a": rng.normal(size=99)})).model_
    )
    with pytest.raises(ValueError, match="do gives 'a' no value"):
        model.simulate(1, do={"a": -9})
