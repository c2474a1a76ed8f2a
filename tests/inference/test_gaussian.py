import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from pgmpy.factors.continuous import LinearGaussianCPD as CPD
from pgmpy.models import LinearGaussianBayesianNetwork
from scipy.stats import multivariate_normal, norm

from pgmpy_local import impute, influence, log_likelihood, predict_proba, sample
from pgmpy_local.inference import normal
from pgmpy_local.regression import GaussianNetwork
from tests.naive.gaussian import condition, random_network

KINDS = {
    "plain": {},
    "units": {"units": (2.0**-30, 1.0, 2.0**30)},
    "exact": {"noises": (0.0, 1.0)},
    "exact units": {"noises": (0.0, 1.0), "units": (2.0**-30, 2.0**30)},
    "nearly exact": {"noises": (2.0**-22, 1.0)},
}


@pytest.fixture
def chain():
    cpds = [CPD("a", [1], 1), CPD("b", [0, 2], 1, ["a"]), CPD("c", [-1, 1], 0.5, ["b"])]
    model = LinearGaussianBayesianNetwork([("a", "b"), ("b", "c")])
    model.add_cpds(*cpds)
    return model


def units_of(model, nodes):
    spreads = np.sqrt(condition(model, {}, nodes)[1].diagonal())
    return np.where(spreads > 0, spreads, abs(condition(model, {}, nodes)[0]) + 1e-30)


@pytest.mark.parametrize("seed", [*range(5), 59])  # The last has two gaps that are nearly equal.
@pytest.mark.parametrize("kind", KINDS)
def test_rows_with_gaps_agree_with_the_joint_covariance(kind, seed):
    model = random_network(rng := np.random.default_rng(seed), **KINDS[kind])
    data = sample(model, 10, random_state=rng).iloc[:, seed % 3 :]
    data = data.mask(rng.random(data.shape) < np.linspace(0, 1, 10)[:, None])
    totals, by_node = log_likelihood(model, data), log_likelihood(model, data, by_node=True)
    (means, stds), nodes = impute(model, data, return_std=True), list(model)
    assert list(by_node) == nodes
    if seed % 3:
        absent, _, covariances = model.predict_probability(data)
        predicted, errors = model.predict(data, return_std=True)
        means, stds = means.join(predicted), stds.join(errors)
    units = units_of(model, nodes)
    for i, row in data.iterrows():
        mean, covariance, terms = condition(model, row, nodes)
        assert totals[i] == pytest.approx(sum(terms.values()), abs=1e-6)
        assert by_node.loc[i].dropna().to_dict() == pytest.approx(terms, abs=1e-6)
        assert_allclose(means.loc[i, nodes] / units, mean / units, atol=1e-7)
        assert_allclose(stds.loc[i, nodes] / units, covariance.diagonal() ** 0.5 / units, atol=1e-7)
        if seed % 3:
            own = [nodes.index(node) for node in absent]
            scale = np.outer(units[own], units[own])
            assert_allclose(covariances[i] / scale, covariance[np.ix_(own, own)] / scale, atol=1e-7)


@pytest.mark.parametrize("kind", ["plain", "exact"])
def test_the_size_of_batches_changes_nothing(kind, monkeypatch):
    model = random_network(rng := np.random.default_rng(0), **KINDS[kind])
    data = sample(model, 200, random_state=rng).mask(rng.random((200, 7)) < 0.3)
    expected = impute(model, data).assign(log=log_likelihood(model, data))
    monkeypatch.setattr(normal, "BATCH_CELLS", 30)
    assert_allclose(
        impute(model, data).assign(log=log_likelihood(model, data)), expected, atol=1e-9
    )


def test_pgmpys_own_class_agrees_with_scipy(chain):
    data = sample(chain, 5, random_state=0)
    expected = multivariate_normal(*chain.to_joint_gaussian()).logpdf(data)
    assert_allclose(log_likelihood(chain, data), expected)


def test_markers_nullable_dtypes_and_other_columns(chain):
    plain = pd.DataFrame({"c": [1, None, 3], "a": [None, 2, 0], "b": [1.5, 4, None]}, [7, 7, 0])
    messy = plain.assign(
        c=pd.array([1, None, 3], "Int64"), a=["?", 2, 0], b=np.float32([1.5, 4, -99]), note="x"
    )
    before, options = messy.copy(), {"missing_values": ["?", -99]}
    found = log_likelihood(chain, messy, **options)
    pd.testing.assert_series_equal(found, log_likelihood(chain, plain))
    filled, stds = impute(chain, messy, return_std=True, **options)
    assert filled.dtypes.tolist() == ["Float64", "float64", "float32", messy["note"].dtype]
    assert_allclose(filled[list(plain)].astype(float), impute(chain, plain), rtol=1e-6)
    pd.testing.assert_frame_equal(stds > 0, plain.isna())
    pd.testing.assert_frame_equal(messy, before)


def test_labels_need_not_be_strings():
    names = [("a", 1), 0, ("b", 0)]
    cpds = [CPD(names[0], [1], 1), CPD(0, [0, 2], 1, names[:1]), CPD(names[2], [0, 1], 1, [0])]
    data = sample(model := GaussianNetwork.from_cpds(cpds), 3, {0: 2}, random_state=0)
    assert list(data) == list(log_likelihood(model, data, by_node=True)) == names
    assert influence(model, names[0]).index.tolist() == names[1:]
    data.iloc[:, 2] = np.nan
    assert_allclose(impute(model, data).iloc[:, 2], 2)
    assert model.do(names[2]).get_parents(names[2]) == []
    assert model.simulate(3, missing_prob={names[0]: 1})[names[0]].isna().all()
    assert model.fit(sample(model, 9, random_state=0)).check_model()


def test_tables_without_rows_or_columns(chain):
    data = sample(chain, 2, random_state=0)
    assert log_likelihood(chain, data[:0]).empty
    assert log_likelihood(chain, data[:0], by_node=True).shape == (0, 3)
    assert impute(chain, data[:0]).shape == (0, 3)
    assert log_likelihood(chain, data[[]]).tolist() == [0, 0]


def test_an_exact_sum_of_unix_times():
    start, seconds = CPD("start", [1.7e9], 1e6), CPD("seconds", [60], 10)
    end = CPD("end", [0, 1, 1], 0, ["start", "seconds"])
    minutes = CPD("minutes", [0, 1 / 60], 0, ["seconds"])
    model = GaussianNetwork.from_cpds([start, seconds, end, minutes])
    data = sample(model, 50, random_state=0)
    expected = norm.logpdf(data["start"], 1.7e9, 1e6) + norm.logpdf(data["seconds"], 60, 10)
    for table in data, data.assign(seconds=np.nan), data.drop(columns="seconds"):
        assert_allclose(log_likelihood(model, table), expected, atol=1e-6)
        assert (log_likelihood(model, table.assign(end=data["end"] + 1)) == -np.inf).all()
    assert_allclose(impute(model, data.assign(seconds=np.nan)), data, atol=1e-6, rtol=0)
    with pytest.raises(ValueError, match="impossible: 'minutes'"):
        sample(model, 1, {"seconds": 60, "minutes": 2})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("kind", KINDS)
def test_samples_and_influence_given_evidence(kind, seed):
    model = random_network(np.random.default_rng(seed), **KINDS[kind])
    evidence = sample(model, 1, random_state=seed).iloc[0, :2].to_dict()
    nodes = list(model)[2:]
    (mean, covariance, _), units = condition(model, evidence, nodes), units_of(model, nodes)
    rows = sample(model, 10_000, evidence, random_state=seed)
    assert list(rows) == list(model)
    assert (rows[list(evidence)] == pd.Series(evidence)).all(axis=None)
    assert np.isfinite(log_likelihood(model, rows)).all()
    stds = covariance.diagonal() ** 0.5 + 1e-9 * units
    assert_allclose((rows[nodes].mean() - mean) / stds, 0, atol=0.05)  # Five standard errors.
    assert_allclose((rows[nodes].cov() - covariance) / np.outer(stds, stds), 0, atol=0.07)

    ranking, variance = influence(model, nodes[0], evidence), covariance[0, 0]
    assert ranking["mutual_information"].is_monotonic_decreasing
    assert sorted(ranking.index) == sorted(nodes[1:])
    for i, node in enumerate(nodes[1:], 1):
        found, own = ranking.loc[node], covariance[i, i] or 1
        left = condition(model, evidence | {node: mean[i]}, nodes[:1])[1].item()
        information = np.log(variance / left) / 2 if left else np.inf if variance else 0
        correlation = covariance[0, i] / np.sqrt(own * (variance or 1))
        assert found["mutual_information"] == pytest.approx(information, abs=1e-6)
        assert found["correlation"] == pytest.approx(correlation, abs=1e-6)
        assert found["std"] == pytest.approx(left**0.5, abs=1e-9 * units[0])
        assert found["slope"] == pytest.approx(covariance[0, i] / own, abs=1e-6 * stds[0] / stds[i])


def test_totals_that_contradict_each_other_do_not_throw_the_gaps_off():
    total = CPD("total", [0, 1, 1], 0, ["a", "b"])
    third = CPD("third", [0, 1 / 3, 1 - 2 / 3], 0, ["a", "b"])
    model = GaussianNetwork.from_cpds([CPD("a", [0], 1), CPD("b", [0], 2), total, third])
    rows = pd.DataFrame({"a": np.nan, "b": np.nan, "total": 5.0, "third": [5 / 3, 1.67, 9]})
    assert_allclose(impute(model, rows)[["a", "b"]], [[1, 4]] * 3)
    assert_allclose(log_likelihood(model, rows), [norm.logpdf(5, 0, 5**0.5), -np.inf, -np.inf])


def test_a_cell_that_others_determine_has_no_deviation():
    total = CPD("total", [0, 1, 1, 1], 0, ["a", "b", "zero"])
    cpds = [CPD("a", [1e6], 1), CPD("b", [0], 2), CPD("zero", [0], 0), total]
    rows = pd.DataFrame({"a": [1e6], "b": np.nan, "zero": np.nan, "total": 1e6 + 3})
    means, stds = impute(GaussianNetwork.from_cpds(cpds), rows, return_std=True)
    assert_allclose(means[["b", "zero"]], [[3, 0]], atol=1e-9)
    assert not stds.any(axis=None)


def test_a_seed_repeats_a_sample(chain):
    assert sample(chain, 4, random_state=1).equals(sample(chain, 4, random_state=1))


def test_errors_say_what_to_do(chain):
    data = sample(chain, 2, random_state=0)
    with pytest.raises(TypeError, match="impute with return_std=True"):
        predict_proba(chain, data, "a")
    with pytest.raises(ValueError, match="network calls it 'a'"):
        log_likelihood(chain, data.rename(columns={"a": "A"}))
    for wrong in "text", np.inf:
        with pytest.raises(ValueError, match="'b'"):
            impute(chain, data.assign(b=wrong))
        with pytest.raises(ValueError, match="'b' takes a finite number"):
            sample(chain, 1, {"b": wrong})
    with pytest.raises(ValueError, match="no node 'z'"):
        influence(chain, "z")
    with pytest.raises(ValueError, match="'a' is in the evidence"):
        influence(chain, "a", {"a": 1})
    chain.add_edge("c", "a")
    with pytest.raises(ValueError, match="form a cycle"):
        log_likelihood(chain, data)
