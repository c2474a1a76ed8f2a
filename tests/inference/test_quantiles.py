"""`predict_quantiles` on discrete and Gaussian networks. Hybrid ones have their own tests."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.models import LinearGaussianBayesianNetwork
from scipy.stats import norm

from pgmpy_local import DecisionGraphSearch, predict_quantiles

SHARES = [0.1, 0.5, 0.9]


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    group = rng.choice(["a", "b", "c"], 6_000)
    pay = rng.uniform(0, 10, 6_000) + 10 * (group == "b")
    grade = np.where(group == "b", 3, rng.choice([1, 2, 3], 6_000, p=[0.3, 0.4, 0.3]))
    return pd.DataFrame({"group": group, "pay": pay, "grade": grade})


@pytest.fixture(scope="module")
def model(people):
    return DecisionGraphSearch(bins={"pay": [10]}).fit(people).model_


def test_bins_and_ordered_states(model):
    rows = pd.DataFrame({"group": ["a", "b"]}, index=["first", "second"])
    found = predict_quantiles(model, rows, "pay", SHARES)
    assert (list(found.index), list(found)) == (["first", "second"], SHARES)
    np.testing.assert_allclose(found, [[1, 5, 9], [11, 15, 19]], atol=0.2)
    assert predict_quantiles(model, rows, "grade", SHARES).values.tolist() == [[1, 2, 3], [3, 3, 3]]


def test_a_gaussian_network_ignores_the_targets_own_column():
    model = LinearGaussianBayesianNetwork([("x", "y")])
    model.add_cpds(LinearGaussianCPD("x", [0], 1), LinearGaussianCPD("y", [1, 2], 1, ["x"]))
    found = predict_quantiles(model, pd.DataFrame({"x": [1, np.nan], "y": 99}), "y", SHARES)
    np.testing.assert_allclose(found, norm.ppf(SHARES, [[3], [1]], [[1], [np.sqrt(5)]]))


@pytest.mark.parametrize(
    ("target", "shares", "message"),
    [("group", SHARES, "have no order"), ("pay", [0, 0.5], "above 0"), ("pay", [], "above 0")],
)
def test_mistakes_are_named(model, people, target, shares, message):
    with pytest.raises(ValueError, match=message):
        predict_quantiles(model, people, target, shares)
