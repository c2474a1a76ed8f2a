"""Skewed, mixed and whole-numbered columns, as tables really have them."""

import warnings

import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.models import LinearGaussianBayesianNetwork
from scipy.stats import binom, norm, pearsonr, rankdata
from sklearn.datasets import load_diabetes, load_wine

from pgmpy_local import DecisionGraphNetwork, RegressionSearch, impute, influence, sample
from tests.benchmarks.regression_gaps import DISTRIBUTIONS
from tests.examples import blank, public_table


def fit(data, **options):
    return RegressionSearch(show_progress=False, **options).fit(data)


@pytest.mark.parametrize("rate", [0, 0.2])
@pytest.mark.parametrize("name", DISTRIBUTIONS)
def test_independent_columns_get_false_parents_at_the_stated_level(name, rate):
    n_false = 0
    for seed in range(8):
        data = pd.DataFrame(DISTRIBUTIONS[name](np.random.default_rng(seed), (300, 25)))
        search = fit(blank(data, rate, seed + 100), order=range(25))
        n_false += search.adjacency_matrix_.any().sum()
    assert n_false <= binom.ppf(0.99, 8 * 24, 0.02)


@pytest.mark.parametrize("shape", [(300, 2), (500, 10), (10_000, 2)])
def test_outliers_in_one_row_are_no_arc(shape):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=shape))
    data.iloc[7] = 999
    assert not fit(data).model_.edges


def test_a_total_is_the_child_of_its_terms():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 6)), columns=list("abcdef"))
    assert set(fit(data.assign(t=data.sum(axis=1))).model_.edges) == {(term, "t") for term in data}


def test_the_rank_test_is_van_der_waerdens():
    x, noise = np.random.default_rng(0).lognormal(size=(2, 200))
    data = pd.DataFrame({"x": x, "y": noise + x / 4})
    scores = norm.ppf((rankdata(data, axis=0) - 0.5) / 200)
    found = fit(data).tests_["rank_p_value"].item()
    assert found == pytest.approx(pearsonr(*scores.T).pvalue, rel=1e-6, abs=0)


def test_a_small_term_of_a_skewed_sum_is_found():
    data = pd.DataFrame(np.random.default_rng(0).lognormal(0, 2, (200, 3)), columns=list("abc"))
    model = fit(data.assign(total=data @ [1, 1, 1e-3]), order=[*data, "total"]).model_
    assert set(model.edges) == {(term, "total") for term in data}


@pytest.fixture(scope="module")
def cars():
    rng = np.random.default_rng(0)
    gears, weight = rng.choice([3, 4, 8], 400), rng.normal(size=400)
    return pd.DataFrame(
        {"gears": gears, "weight": weight, "fuel": weight - gears + rng.normal(size=400)}
    )


def test_whole_numbers_beside_measurements_are_quantities(cars):
    with pytest.warns(UserWarning, match="'gears' are taken for quantities") as caught:
        search = fit(blank(cars, 0.1, seed=1))
    assert caught[0].filename == __file__
    assert set(search.variable_types_.values()) == {"continuous"}
    assert search.model_ == fit(blank(cars, 0.1, seed=1), variable_types="continuous").model_
    assert search.regressions_["fuel"].params["gears"] == pytest.approx(-1, abs=0.1)


def test_whole_numbers_are_states_if_declared_or_in_the_majority(cars):
    for data, options in [
        (cars, {"variable_types": {"gears": "nominal"}}),
        (cars, {"state_names": {"gears": [3, 4, 8]}}),
        (cars, {"bins": 3}),
        (cars.astype({"gears": "category"}), {}),
        (cars.assign(make=["a", "b"] * 200), {}),
    ]:
        assert fit(data, **options).model_.states["gears"] == [3, 4, 8]
    with pytest.warns(UserWarning, match="taken for states"):
        search = fit(
            cars.assign(weight=cars["weight"].round().astype(int)).assign(fuel=cars["fuel"])
        )
    assert isinstance(search.model_, DecisionGraphNetwork)


def test_the_default_bins_cost_no_finding(cars):
    data = cars.astype({"gears": str})
    search = fit(data, order=list(data), max_clique_cells=60)
    with pytest.warns(UserWarning, match="removed 1 of 2"):
        model = search.model_
    arcs = {("gears", "fuel"), ("weight", "fuel")}
    assert set(search.causal_graph_.edges) == arcs == {*model.edges, *search.removed_edges_}
    assert set(search.hybrid_model_.edges) == arcs
    assert "weight" in search.regressions_["fuel"].params


@pytest.mark.parametrize(
    ("read", "target", "is_gaussian"),
    [
        (lambda: public_table("penguins"), "body_mass_g", False),
        (lambda: public_table("sachs_continuous"), None, True),
        (lambda: load_wine(as_frame=True).frame, "proline", True),
        (lambda: load_diabetes(as_frame=True).frame, "target", True),
    ],
    ids=["penguins", "sachs", "wine", "diabetes"],
)
def test_from_a_raw_table_to_a_query_and_a_summary(read, target, is_gaussian):
    data = read()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The few whole numbers")
        search = fit(data)
    model, target = search.model_, target or search.order_[-1]
    assert isinstance(model, LinearGaussianBayesianNetwork) == is_gaussian
    if not is_gaussian:
        assert VariableElimination(model).query([target]).values.sum() == pytest.approx(1)
    errors = impute(model, data.assign(**{target: np.nan}))[target] - data[target]
    assert errors.std() < 0.8 * data[target].std()
    assert influence(model, target)["mutual_information"].iloc[0] > 0.1
    assert list(sample(model, 5, random_state=0)) == list(data)
    for node, result in search.regressions_.items():
        assert all(parent in str(result.summary()) for parent in model.get_parents(node))
