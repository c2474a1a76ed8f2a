"""Conditional Gaussian networks, and nearly collinear Gaussian ones."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.continuous import LinearGaussianCPD
from scipy.stats import kstest, norm

import pgmpy_local as pl
from pgmpy_local.inference.hybrid import drawn_again
from pgmpy_local.model.hybrid import MixedNetwork
from pgmpy_local.regression.gaussian import GaussianNetwork
from tests.hybrid.builders import continuous, network, regression
from tests.inference.hybrid.networks import NAMES, closed_form, conditional_gaussian, punched

MODEL = conditional_gaussian()
COMPLETE = pl.sample(MODEL, 150, random_state=0)
ROWS = punched(COMPLETE, 0.4)


def truth(rows):
    return map(np.array, zip(*(closed_form(row) for _, row in rows.iterrows()), strict=True))


def test_complete_rows_are_exact():
    logs, *_ = truth(COMPLETE)
    np.testing.assert_allclose(pl.log_likelihood(MODEL, COMPLETE), logs, atol=1e-4)


def test_one_unknown_state_is_exact():
    _, chances, _, _ = truth(COMPLETE.assign(kind=None))
    np.testing.assert_allclose(pl.predict_proba(MODEL, COMPLETE, "kind"), chances, atol=1e-5)


@pytest.mark.parametrize("name", NAMES)
def test_one_unknown_number_is_exact(name):
    logs, _, means, stds = truth(COMPLETE.assign(**{name: np.nan}))
    mean, std = means[:, NAMES.index(name)], stds[:, NAMES.index(name)]
    others = COMPLETE.drop(columns=name)
    found, found_std = MODEL.predict(others, return_std=True)
    np.testing.assert_allclose((found[name] - mean) / std, 0, atol=1e-3)
    np.testing.assert_allclose(found_std[name], std, rtol=2e-3)
    np.testing.assert_allclose(pl.log_likelihood(MODEL, others), logs, atol=2e-3)
    shares = [0.01, 0.3, 0.5, 0.95]
    quantiles = pl.predict_quantiles(MODEL, COMPLETE, name, shares).to_numpy()
    np.testing.assert_allclose(norm.cdf(quantiles.T, mean, std).T - shares, 0, atol=1e-3)


def test_several_gaps_are_within_the_stated_errors():
    logs, _, means, stds = truth(ROWS)
    assert np.sqrt(np.mean((pl.log_likelihood(MODEL, ROWS) - logs) ** 2)) < 250**-0.5
    filled, found_stds = pl.impute(MODEL, ROWS, return_std=True)
    gaps = ROWS[NAMES].isna().to_numpy()
    errors = (filled[NAMES].to_numpy() - means)[gaps] / stds[gaps]
    assert np.sqrt(np.mean(errors**2)) < 25**-0.5
    assert np.mean(found_stds[NAMES].to_numpy()[gaps] / stds[gaps]) == pytest.approx(1, abs=0.03)

    _, chances, _, _ = truth(ROWS.assign(kind=None))
    found = pl.predict_proba(MODEL, ROWS, "kind").to_numpy()
    assert np.sqrt(np.mean((found - chances) ** 2)) < 0.5 * 250**-0.5
    assert (found > 0).all()


def test_terms_add_up_and_follow_the_chain_rule():
    terms = pl.log_likelihood(MODEL, ROWS, by_node=True)
    assert terms.isna().equals(ROWS.isna())
    np.testing.assert_allclose(terms.sum(axis=1), pl.log_likelihood(MODEL, ROWS), atol=1e-6)
    logs, *_ = truth(ROWS.assign(c=np.nan, d=np.nan))
    np.testing.assert_allclose(terms[["kind", "a", "b"]].sum(axis=1), logs, atol=0.1)


def test_an_answer_depends_on_its_row_alone():
    some = ROWS.iloc[::-7]
    pd.testing.assert_frame_equal(pl.impute(MODEL, some), pl.impute(MODEL, ROWS).iloc[::-7])


@pytest.mark.parametrize("evidence", [{"d": 5.0}, {"kind": "q", "b": 2.0}, {"a": 0.0, "c": -3.0}])
def test_samples_follow_the_posterior(evidence):
    _, chances, means, stds = closed_form(pd.Series(evidence).reindex(["kind", *NAMES]))
    rows = pl.sample(MODEL, 5_000, evidence, random_state=0)
    np.testing.assert_allclose(rows[NAMES].mean(), means, atol=0.06)
    np.testing.assert_allclose(rows[NAMES].std(), stds, atol=0.06)
    np.testing.assert_allclose([(rows["kind"] == s).mean() for s in "pqr"], chances, atol=0.025)
    assert rows.duplicated().mean() < 0.06


def test_a_move_keeps_the_posterior_and_forgets_its_start():
    mixed = MixedNetwork.of(MODEL)
    _, chances, means, stds = closed_form(pd.Series({"d": 5.0}).reindex(["kind", *NAMES]))
    numbers = np.tile([[0.0], [-3], [3], [0], [5]], 3_000)
    gaps = np.tile([[True]] * 4 + [[False]], 3_000)
    rng = np.random.default_rng(0)
    for _ in range(40):
        numbers = drawn_again(mixed, numbers, gaps, rng)
    np.testing.assert_allclose(np.bincount(numbers[0].astype(int)) / 3_000, chances, atol=0.03)
    np.testing.assert_allclose(numbers[1:].mean(axis=1), means, atol=0.07)
    np.testing.assert_allclose(numbers[1:].std(axis=1), stds, atol=0.07)


def twins(noise):
    """Return one nearly collinear network twice: as a hybrid one, and as a Gaussian one."""
    equations = {
        "a": ({}, 1),
        "b": ({"a": 0.5}, 1),
        "c": ({"a": 1, "b": -2}, noise),
        "d": ({"c": 1}, noise),
        "e": ({"d": 3, "b": 1}, noise),
    }
    ours, theirs = {}, []
    for name, (slopes, std) in equations.items():
        column = continuous(name, resolution=1e-11)
        ours[name] = regression(column, [ours[p] for p in slopes], [(1, [*slopes.values()], std)])
        theirs.append(LinearGaussianCPD(name, [1, *slopes.values()], std, list(slopes)))
    return network(*ours.values()), GaussianNetwork.from_cpds(theirs)


@pytest.mark.parametrize("noise", [0.3, 1e-3, 1e-6])
def test_nearly_collinear_columns(noise):
    hybrid, gaussian = twins(noise)
    rows = punched(pl.sample(gaussian, 200, random_state=0), 0.45)
    logs = pl.log_likelihood(gaussian, rows)
    np.testing.assert_allclose(pl.log_likelihood(hybrid, rows), logs, atol=0.05)
    means, stds = pl.impute(gaussian, rows, return_std=True)
    errors = ((pl.impute(hybrid, rows) - means) / stds).to_numpy()[rows.isna()]
    assert np.abs(errors).max() < 0.25


def test_samples_of_nearly_collinear_columns():
    hybrid, gaussian = twins(1e-5)
    rows = pl.sample(hybrid, 2_000, {"e": 4.0}, random_state=0)
    means, stds = gaussian.predict(pd.DataFrame({"e": [4.0]}), return_std=True)
    for name in "abcd":
        assert kstest(rows[name], norm(means[name][0], stds[name][0]).cdf).pvalue > 0.001
    assert (rows["e"] - 1 - 3 * rows["d"] - rows["b"]).std() == pytest.approx(1e-5, rel=0.1)


def test_children_pull_a_number_far_from_its_own_law():
    hybrid, gaussian = twins(1e-3)
    rows = pd.DataFrame({"b": [0.0, 0.0], "c": [40.0, -200.0]})
    np.testing.assert_allclose(hybrid.predict(rows)["a"], gaussian.predict(rows)["a"], atol=1e-4)


def test_influence_is_that_of_the_gaussian_network():
    hybrid, gaussian = twins(0.1)
    ours, theirs = (pl.influence(model, "c", {"d": 1.0}) for model in (hybrid, gaussian))
    column = "mutual_information"
    np.testing.assert_allclose(ours[column], theirs[column][ours.index], atol=0.02)
    ours, theirs = (pl.influence(model, "c")[column] for model in (hybrid, gaussian))
    np.testing.assert_allclose(ours, theirs, atol=0.05)
    assert pl.influence(hybrid, "a", {"b": 0, "c": 0})[column].tolist() == [0, 0]
