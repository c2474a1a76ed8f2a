import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy.optimize import minimize
from scipy.signal import lfilter
from scipy.stats import binom, multivariate_normal

from pgmpy_local import RegressionSearch, impute, log_likelihood
from pgmpy_local.bayesian.normal_em import NormalEM
from pgmpy_local.linear.design import Design
from pgmpy_local.regression.coverage import Coverage
from tests.examples import blank, example_network, read_mixed, sample


def chain(n_rows, n_columns, seed=0):
    noise = np.random.default_rng(seed).normal(size=(n_rows, n_columns))
    return pd.DataFrame(lfilter([1], [1, -0.7], noise, axis=1))


def fit(data, sample_weight=None, **options):
    return RegressionSearch(show_progress=False, **options).fit(data, sample_weight=sample_weight)


def pairs(search):
    return {frozenset(arc) for arc in search.causal_graph_.edges}


def test_parameters_maximise_the_likelihood_of_the_observed_cells():
    data = blank(chain(300, 3) * [1, 10, 0.1] + 5, 0.3, seed=1).dropna(how="all")
    model = fit(data, order=range(3)).model_
    assert list(model.edges) == [(0, 1), (1, 2)]
    patterns = [
        (list(seen), rows) for seen, rows in data.groupby(data.notna().apply(tuple, axis=1))
    ]

    def loss(p):
        loadings = np.linalg.inv(np.eye(3) - np.diag(p[3:5], -1)) * np.exp(p[5:])
        return -sum(
            multivariate_normal(p[:3][seen], loadings[seen] @ loadings[seen].T)
            .logpdf(rows.loc[:, seen])
            .sum()
            for seen, rows in patterns
        )

    best = minimize(loss, [5, 5, 5, 7, 0.007, 0, 2.3, -2.3]).x
    np.testing.assert_allclose(model.to_joint_gaussian()[0], best[:3], rtol=0.01)
    np.testing.assert_allclose([cpd.beta[1] for cpd in model.cpds[1:]], best[3:5], rtol=0.01)
    np.testing.assert_allclose([cpd.std for cpd in model.cpds], np.exp(best[5:]), rtol=0.01)


def test_a_chain_is_found_and_filled():
    full = chain(600, 15)
    search = fit(holed := blank(full, 0.2, seed=1))
    assert pairs(search) == {frozenset([i, i + 1]) for i in range(14)}
    assert search.n_dropped_rows_ == 0
    # Between two known neighbours the error is 0.82, and without any it is 1.4.
    errors = (impute(search.model_, holed) - full).to_numpy()[holed.isna()]
    assert 0.8 < errors.std() < 0.95
    assert search.score(holed) == pytest.approx(log_likelihood(search.model_, holed).mean())


def test_gaps_that_depend_on_another_column_leave_the_mean_right():
    data = chain(4_000, 2)
    model = fit(data.assign(y=data.pop(1).mask(data[0] > 0))).model_
    np.testing.assert_allclose(model.to_joint_gaussian()[0], 0, atol=0.1)


def test_degrees_of_freedom_are_those_of_the_observed_rows():
    data = chain(1_000, 2).set_axis(["x", "y"], axis=1)
    data.loc[200:, "y"] = np.nan
    [test] = fit(data, order=["x", "y"]).tests_.itertuples()
    result = sm.OLS(data["y"], sm.add_constant(data["x"]), missing="drop").fit()
    assert test.df2 == pytest.approx(result.df_resid, rel=0.05)
    assert test.statistic == pytest.approx(result.fvalue, rel=0.15)


@pytest.mark.parametrize("pattern", ["scattered", "together", "apart", "parent"])
def test_a_test_is_worth_the_rows_that_the_variance_of_its_estimate_shows(pattern):
    estimates, claimed = [], []
    for seed in range(150):
        rng = np.random.default_rng(seed)
        values, (u, v) = rng.normal(size=(3, 300)), rng.random((2, 300))
        values[1:] += values[0] * (pattern == "parent")
        gaps = {
            "scattered": [u < 0, u < 0.4, v < 0.4],
            "together": [u < 0, u < 0.6, u < 0.6],
            "apart": [u < 0, u < 0.35, u > 0.65],
            "parent": [u < 0.5, u < 0, u < 0],
        }
        em = NormalEM(
            Design(read_mixed(pd.DataFrame(values.T).mask(np.transpose(gaps[pattern]))), "dummy")
        )
        em.settle([(), (0,), (0, 1)])
        precision = np.linalg.inv(em.covariance)
        estimates.append(precision[1, 2] / np.sqrt(precision[1, 1] * precision[2, 2]))
        claimed.append(Coverage(em).n_rows(2, (0,), np.array([1])))
    assert np.mean(claimed) * np.var(estimates) == pytest.approx(1, abs=0.3)


def test_columns_that_are_never_seen_together_get_no_arc():
    data = chain(400, 2)
    data.iloc[:200, 0] = data.iloc[200:, 1] = np.nan
    assert not pairs(fit(data))


def test_exact_relations_and_constants_stay_exact():
    full = chain(400, 3).add_prefix("x").assign(total=lambda d: d["x0"] + 1e3 * d["x2"], flat=0.1)
    search = fit(holed := blank(full, 0.15, seed=2), order=list(full))
    total = search.model_.get_cpds("total")
    assert (set(total.evidence), total.std) == ({"x0", "x2"}, 0)
    assert search.model_.get_cpds("flat").std == 0
    assert np.isfinite(search.score(holed))


def test_units_markers_and_weights():
    data = blank(chain(300, 4), 0.2, seed=1)
    expected = fit(data).tests_
    scaled = fit((data * [1e-9, 1e9, 1, 1] + [0, 0, 1.7e9, 0]).fillna(-1), missing_values=[-1])
    pd.testing.assert_frame_equal(scaled.tests_, expected, rtol=1e-3)
    weights = np.random.default_rng(0).integers(3, size=300)
    copies = data.loc[data.index.repeat(weights)]
    pd.testing.assert_frame_equal(
        fit(data, weights, weight_type="frequency").tests_, fit(copies).tests_
    )


def test_nominal_and_mixed_columns():
    rng = np.random.default_rng(0)
    soil, rain = rng.choice(["clay", "loam", "sand"], 900), rng.normal(size=900)
    crop = rain + 2 * (soil == "loam") + rng.normal(size=900)
    mixed = pd.DataFrame({"soil": soil, "rain": rain, "crop": crop})
    search = fit(blank(mixed, 0.25, seed=0), order=list(mixed))
    assert set(search.model_.edges) == {("soil", "crop"), ("rain", "crop")}
    shares = mixed["soil"].value_counts(normalize=True).sort_index()
    np.testing.assert_allclose(search.model_.get_cpds("soil").values, shares, atol=0.03)

    network = example_network("earthquake")
    rows = sample(network, 10_000, seed=0)
    found = fit(blank(rows, 0.2, seed=1), order=list(rows)).model_
    assert set(found.edges) == set(network.edges)


def test_too_many_gaps_are_refused_quickly():
    data = blank(pd.DataFrame(np.random.default_rng(0).normal(size=(600, 1_000))), 0.6, seed=1)
    with pytest.raises(ValueError, match="too many gaps to infer"):
        fit(data)


@pytest.mark.parametrize("case", ["skewed", "top", "rare"])
def test_em_converges_where_gaps_hide_nearly_everything(case):
    rng = np.random.default_rng(0)
    x = rng.lognormal(size=5_000) if case == "skewed" else rng.normal(size=5_000)
    is_seen = {"skewed": x < 1, "top": x < -1.3, "rare": rng.random(5_000) < 0.01}[case]
    data = pd.DataFrame({"x": x, "y": np.where(is_seen, 2 * x + rng.normal(size=5_000) / 2, None)})
    search = fit(data := data.astype(float), order=["x", "y"])
    right = sm.OLS(data["y"], sm.add_constant(data["x"]), missing="drop").fit()
    for model in search.model_, search.model_.copy().fit(data):
        np.testing.assert_allclose(model.get_cpds("y").beta, right.params, atol=right.bse["x"] / 2)
        assert model.get_cpds("y").std == pytest.approx(right.scale**0.5, rel=0.02)
    assert search.tests_["statistic"].item() == pytest.approx(right.fvalue, rel=0.25)


@pytest.mark.parametrize("distribution", ["normal", "lognormal"])
def test_gaps_that_depend_on_another_column_keep_the_level(distribution):
    n_false = 0
    for seed in range(60):
        x, y = getattr(np.random.default_rng(seed), distribution)(size=(2, 500))
        n_false += len(
            pairs(fit(pd.DataFrame({"x": x, "y": np.where(x < np.median(x), y, np.nan)})))
        )
    assert n_false <= binom.ppf(0.99, 60, 0.02)


def test_many_skewed_parents_are_found_though_few_rows_have_them_all():
    data = pd.DataFrame(np.random.default_rng(1).lognormal(size=(1_000, 16)))
    data[15] = data.sum(axis=1)
    assert fit(blank(data, 0.2, seed=2), order=range(16)).model_.in_degree(15) == 15


def test_a_column_that_is_constant_in_the_complete_rows_keeps_its_noise():
    z, noise = np.random.default_rng(0).normal(size=(2, 500))
    data = pd.DataFrame({"z": z, "y": (z + noise > 1.5) / 2})
    model = fit(data, order=["z", "y"]).model_.fit(data.assign(z=data["z"].where(data["y"] == 0)))
    assert model.get_cpds("y").std > data["y"].std() / 2
