"""Ranges in Gaussian networks, against the truncated normal and against rejection sampling."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.continuous import LinearGaussianCPD
from scipy.stats import kstest, norm, truncnorm

import pgmpy_local as pl
from pgmpy_local.regression.gaussian import GaussianNetwork
from tests.inference.hybrid.test_ranges import over, row_of, under


def body(total_std=0.0):
    cpds = [
        LinearGaussianCPD("age", [50], 10),
        LinearGaussianCPD("fat", [5, 0.3], 4, ["age"]),
        LinearGaussianCPD("lean", [60, -0.1], 5, ["age"]),
        LinearGaussianCPD("total", [0, 1, 1], total_std, ["fat", "lean"]),
    ]
    return GaussianNetwork.from_cpds(cpds)


@pytest.mark.parametrize("low", [45, 60, 110])
def test_one_range_has_the_moments_of_a_truncated_normal(low):
    age = truncnorm((low - 50) / 10, np.inf, 50, 10)
    rows = pd.DataFrame({"age": [over(low), 30.0]})
    expected = [norm.logsf(low, 50, 10), norm.logpdf(30, 50, 10)]
    np.testing.assert_allclose(pl.log_likelihood(body(), rows), expected, 1e-6)
    np.testing.assert_allclose(pl.log_likelihood(body(), rows, by_node=True)["age"], expected, 1e-6)

    means, stds = body().predict(rows, return_std=True)
    np.testing.assert_allclose(means["fat"], [5 + 0.3 * age.mean(), 14], atol=0.05)
    np.testing.assert_allclose(stds["fat"], [np.hypot(4, 0.3 * age.std()), 4], rtol=0.02)
    np.testing.assert_allclose(
        pl.predict_mean(body(), rows, "total"), [65 + 0.2 * age.mean(), 71], atol=0.1
    )
    filled, stds = pl.impute(body(), rows, return_std=True)
    np.testing.assert_allclose(filled["age"], [age.mean(), 30], atol=0.01 * age.std())
    np.testing.assert_allclose(stds["age"], [age.std(), 0], rtol=0.02)

    assert kstest(pl.sample(body(), 2_000, {"age": over(low)}, 0)["age"], age.cdf).pvalue > 0.001
    ranking = pl.influence(body(), "fat", {"age": over(low)})
    np.testing.assert_allclose(ranking.loc["age", ["slope", "std"]], [0.3, 4])
    correlation = 0.3 * age.std() / np.hypot(4, 0.3 * age.std())
    assert ranking.loc["age", "correlation"] == pytest.approx(correlation, rel=0.03)


@pytest.mark.parametrize("total_std", [0.0, 1.0])
def test_several_ranges_agree_with_rejection(total_std):
    model = body(total_std)
    evidence = {"total": over(85), "lean": under(60)}
    rows = pl.sample(model, 500_000, random_state=0)
    kept = rows[(rows["total"] > 85) & (rows["lean"] < 60)]
    row = row_of(evidence)
    assert pl.log_likelihood(model, row).item() == pytest.approx(
        np.log(len(kept) / len(rows)), abs=0.06
    )
    quantiles = pl.predict_quantiles(model, row, "age", [0.1, 0.5, 0.9]).iloc[0]
    np.testing.assert_allclose(quantiles, kept["age"].quantile([0.1, 0.5, 0.9]), atol=1.5)

    blanks = row_of(evidence, 1_000).reindex(columns=rows.columns)
    for drawn in (
        model.simulate(1_000, evidence=evidence, seed=0)[rows.columns],
        pl.impute(model, blanks, method="draw", random_state=0),
    ):
        assert ((drawn["total"] > 85) & (drawn["lean"] < 60)).all()
        assert (np.abs(drawn.mean() - kept.mean()) < 0.12 * kept.std()).all()
        noise = drawn["total"] - drawn["fat"] - drawn["lean"]
        assert noise.std() == pytest.approx(
            kept.eval("total - fat - lean").std(), rel=0.1, abs=1e-5
        )


def test_a_range_that_a_sum_rules_out():
    evidence = {"fat": 20.0, "lean": 50.0, "total": over(80)}
    assert pl.log_likelihood(body(), row_of(evidence)).item() == -np.inf
    with pytest.raises(ValueError, match="impossible: 'total'"):
        pl.sample(body(), 1, evidence)
    assert (pl.sample(body(), 5, evidence | {"total": under(80)})["total"] == 70).all()


def test_whole_numbers_keep_their_step_and_their_range():
    table = pl.sample(body(1.0), 500, random_state=0).round({"age": 0}).astype({"age": int})
    model = body(1.0).fit(table)
    ages = pl.sample(model, 2_000, {"age": over(60)}, random_state=0)["age"]
    assert ages.min() == 61
    assert ages.dtype.kind == "i"
    filled = pl.impute(model, pd.DataFrame({"age": [{20, 70}] * 2, "fat": [5.0, 30.0]}))
    assert filled["age"].tolist() == [20, 70]


def test_what_cannot_heed_a_range_refuses_it():
    model = body(1.0)
    table = pl.sample(model, 100, random_state=0).astype({"age": object})
    table.loc[0, "age"] = over(60)
    for call in (
        lambda: model.copy().fit(table),
        lambda: model.copy().fit_update(table, 100),
        lambda: model.predict_probability(table[["age"]]),
        lambda: model.simulate(do={"age": over(60)}),
    ):
        with pytest.raises(ValueError, match=r"'age'.* a set or a range"):
            call()
    assert model.log_likelihood(table) == pytest.approx(pl.log_likelihood(model, table).sum())
