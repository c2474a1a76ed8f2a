import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pgmpy.models import LinearGaussianBayesianNetwork

from pgmpy_local import RegressionSearch

UNITS = [[1, 1, 1], [1e-6, 1e-6, 1e-6], [1e9, 1, 1e-9], [1e-9, 1e9, 1e-9]]


@pytest.fixture(scope="module")
def chain():
    a, b, c = np.random.default_rng(0).normal(size=(3, 500))
    return pd.DataFrame({"a": 3 + a, "b": a + b, "c": 2 * (a + b) + c - 1})


def fit(data):
    return RegressionSearch(order=list(data)).fit(data).model_


def test_agrees_with_pgmpys_own_class(chain):
    ours = fit(chain)
    theirs = LinearGaussianBayesianNetwork([("a", "b"), ("b", "c")]).fit(chain)
    assert isinstance(ours, LinearGaussianBayesianNetwork)
    assert ours.check_model()
    assert ours == theirs == pickle.loads(pickle.dumps(ours.copy()))
    assert ours.get_cpds("c").std == pytest.approx(smf.ols("c ~ b", chain).fit().scale ** 0.5)
    assert ours.log_likelihood(chain) == pytest.approx(theirs.log_likelihood(chain))
    for found, expected in zip(ours.to_joint_gaussian(), theirs.to_joint_gaussian(), strict=True):
        np.testing.assert_allclose(found, expected, atol=1e-7)
    found, expected = (model.predict_probability(chain[["c"]]) for model in (ours, theirs))
    assert found[0] == expected[0]
    np.testing.assert_allclose(found[1], expected[1], atol=1e-6)
    np.testing.assert_allclose(found[2], expected[2], atol=1e-6)


@pytest.mark.parametrize("units", UNITS)
def test_predicts_in_any_units(chain, units):
    expected = fit(chain).predict(chain[["a", "c"]])
    found = fit(chain * units).copy().predict((chain * units)[["a", "c"]])
    np.testing.assert_allclose(found / units[1], expected, rtol=1e-8)


@pytest.mark.parametrize("units", UNITS)
def test_simulates_in_any_units(chain, units):
    model = fit(chain * units)
    sample = model.simulate(20_000, seed=0)[list(chain)] / units
    np.testing.assert_allclose(sample.cov(), chain.cov(), rtol=0.1)
    for how in "do", "evidence":
        fixed = model.simulate(5_000, seed=0, **{how: {"b": 2.3 * units[1]}})
        assert (fixed["b"] == 2.3 * units[1]).all()
        assert fixed["c"].mean() / units[2] == pytest.approx(3.6, abs=0.2)


def test_constant_and_collinear_columns_can_be_given(chain):
    data = chain.assign(total=chain["a"] + chain["b"], level=0.1)[["a", "b", "total", "level", "c"]]
    search = RegressionSearch(order=list(data)).fit(data)
    model = search.model_
    assert model.get_cpds("total").std == model.get_cpds("level").std == 0
    expected = fit(chain).predict(chain[["a", "b"]])
    np.testing.assert_allclose(model.predict(data.drop(columns="c")), expected)
    assert search.score(data) == pytest.approx(fit(chain).log_likelihood(chain) / len(chain))
    assert search.score(data.assign(level=0.2)) == -np.inf
