import pickle

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pgmpy.factors.continuous import LinearGaussianCPD
from pgmpy.models import LinearGaussianBayesianNetwork
from pgmpy.parameter_estimator import LinearGaussianMLE

from pgmpy_local import RegressionSearch, log_likelihood
from pgmpy_local.regression import GaussianNetwork
from tests.naive.gaussian import condition, random_network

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


@pytest.mark.parametrize("inplace", [False, True])
@pytest.mark.parametrize("columns", ["abc", "bac", "cba"])
def test_setting_an_effect_leaves_its_cause(chain, columns, inplace):
    model = RegressionSearch(order=list("abc")).fit(chain[list(columns)]).model_
    before = model.copy()
    after = model.do("b", inplace=inplace)
    assert after is model if inplace else model == before
    assert after.check_model()
    found = after.predict(pd.DataFrame({"b": [5.0]})).loc[0]
    assert found["a"] == pytest.approx(chain["a"].mean())
    assert found["c"] == pytest.approx(before.get_cpds("c").beta @ [1, 5])
    assert after.get_cpds("b").beta == pytest.approx([chain["b"].mean()])
    assert after.get_cpds("b").std == pytest.approx(chain["b"].std(), rel=0.01)


def test_a_constant_can_be_set():
    cpds = [LinearGaussianCPD("a", [1], 0), LinearGaussianCPD("b", [0, 2], 1, ["a"])]
    model = GaussianNetwork.from_cpds(cpds).do(["a"])
    assert model.predict(pd.DataFrame({"a": [4]})).loc[0, "b"] == pytest.approx(8)


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("noises", [(1.0, 0.5), (1.0, 0.0)])
def test_removing_nodes_keeps_the_distribution_of_the_rest(seed, noises):
    model = random_network(np.random.default_rng(seed), noises=noises)
    first, second, third, *rest = model
    expected = condition(model, {}, rest)[:2]
    model.remove_node(first)
    model.remove_nodes_from(iter([second, third, "no node"]))
    assert list(model) == [cpd.variable for cpd in model.cpds] == rest
    assert model.check_model()
    for found, right in zip(condition(model, {}, rest)[:2], expected, strict=True):
        np.testing.assert_allclose(found, right, atol=1e-10)


def test_removal_adds_only_the_arcs_that_it_needs():
    model = GaussianNetwork(zip("abcd", "bcde", strict=True))
    bare = model.copy()
    model.get_random_cpds(inplace=True, seed=0)
    for network in model, bare:
        network.remove_nodes_from("bd")
    assert list(model.edges) == [("a", "c"), ("c", "e")]
    assert not bare.edges
    model.clear()
    assert model.cpds == []


@pytest.mark.parametrize(
    "edit",
    [
        lambda model: model.remove_edge("b", "c"),
        lambda model: model.add_edge("a", "c"),
        lambda model: model.remove_cpds("c"),
        lambda model: model.add_cpds(LinearGaussianCPD("c", [0], 1, ["b"])),
    ],
)
def test_cpds_that_do_not_fit_are_refused_until_a_new_fit(chain, edit):
    edit(model := fit(chain))
    for query in (
        model.check_model,
        model.to_joint_gaussian,
        model.simulate,
        lambda: model.do("b"),
        lambda: model.predict(chain[["a"]]),
        lambda: model.log_likelihood(chain),
    ):
        with pytest.raises(ValueError, match=r"(Node|CPD of) 'c'"):
            query()
    assert model.fit(chain).check_model()


def test_cycles_are_refused(chain):
    model = fit(chain)
    for arc in ("c", "a"), ("a", "a"):
        with pytest.raises(ValueError, match="cycle"):
            model.add_edges_from([arc])
    assert model == fit(chain)


def test_copies_are_independent_and_subgraphs_can_be_fitted(chain):
    model = fit(chain).with_role("latents", ["a"])
    copy = model.copy()
    assert copy.latents == {"a"}
    copy.get_cpds("b").beta[1] = 0
    assert copy != model
    part = model.subgraph(["b", "c"]).copy()
    with pytest.raises(ValueError, match="has no CPD"):
        part.simulate()
    assert part.fit(chain) == fit(chain[["b", "c"]])
    part.remove_node("b")


def test_small_networks_can_differ(chain):
    assert fit(chain * 1e-9) != fit(chain * 2e-9)
    assert GaussianNetwork(fit(chain).edges) != fit(chain)


@pytest.mark.parametrize("units", UNITS)
@pytest.mark.parametrize("kind", ["unbiased", "mle"])
def test_fits_in_any_units(chain, units, kind):
    arcs, estimator = [("a", "c"), ("b", "c")], LinearGaussianMLE(kind)
    expected = LinearGaussianBayesianNetwork(arcs).fit(chain, estimator).get_cpds("c")
    found = GaussianNetwork(arcs).fit(chain * units, estimator).get_cpds("c")
    np.testing.assert_allclose(found.beta * [1, *units[:2]] / units[2], expected.beta)
    assert found.std / units[2] == pytest.approx(expected.std)


def test_a_needless_parent_of_an_exact_sum_is_not_read_from_rounding(chain):
    data = chain.assign(a=chain["a"] + 1.7e9, end=chain["a"] + 1.7e9 + chain["b"])
    model = GaussianNetwork([(parent, "end") for parent in "abc"]).fit(data)
    assert model.get_cpds("end").std == 0
    np.testing.assert_allclose(model.predict(data.drop(columns="c")), data["c"].mean())


def test_gaps(chain):
    model, data = fit(chain), chain.assign(b=chain["b"].mask(chain.index < 5))
    expected = log_likelihood(model, chain[:5][["a", "c"]]).sum() + model.log_likelihood(chain[5:])
    assert model.log_likelihood(data) == pytest.approx(expected)
    assert model.copy().fit(data).get_cpds("c").beta == pytest.approx([-1, 2], abs=0.3)


def test_predict_refuses_a_misspelt_column(chain):
    with pytest.raises(ValueError, match="calls it 'a'"):
        fit(chain).predict(pd.DataFrame({"A": [3.0]}))


def test_simulates_interventions_with_evidence(chain):
    model = fit(chain)
    rows = model.simulate(5_000, do={"b": 0}, evidence={"c": 9}, seed=0)
    assert rows["a"].mean() == pytest.approx(chain["a"].mean(), abs=0.07)
    soft = LinearGaussianCPD("c", [1, -1], 0, ["a"])
    rows = model.simulate(9, do={"a": 4}, virtual_intervention=[soft], missing_prob={"b": 1})
    np.testing.assert_array_equal(rows, [[4, np.nan, -3]] * 9)
    assert model == fit(chain)
    model.latents = {"a"}
    assert list(model.simulate(1)) == ["b", "c"]
    assert list(model.simulate(1, include_latents=True)) == ["a", "b", "c"]
    for options in {"do": {"z": 1}}, {"missing_prob": {"z": 1}}, {"evidence": {"z": 1}}:
        with pytest.raises(ValueError, match="'z'"):
            model.simulate(1, **options)
