"""Estimates and intervals, against statsmodels, counting and the truth."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge
from scipy import stats
from scipy.special import expit
from statsmodels.stats.proportion import confint_proportions_2indep

from pgmpy_local import HybridSearch, causal_effect, pool_results
from pgmpy_local.causal.regression import Regression
from pgmpy_local.causal.sample import Feature, Sample
from pgmpy_local.causal.terms import Expansion, Terms
from tests.examples import public_table
from tests.simulated_studies import BACKGROUND, Design, simulate, tiers, true_graph, with_gaps

TRIAL = DAG([("treatment", "outcome")])
STRATA = DAG([("region", "treatment"), ("region", "outcome"), ("treatment", "outcome")])


def effect_in(data, graph=None, **options):
    graph = graph or true_graph()
    return causal_effect(graph, data, "treatment", "outcome", expert_knowledge=tiers(), **options)


def test_a_trial_gets_welchs_interval():
    data, _ = simulate(Design(), 400, 0)
    control, treated = (own for _, own in data.groupby("treatment")["outcome"])
    expected = stats.ttest_ind(treated, control, equal_var=False).confidence_interval(0.9)
    effect = effect_in(data, TRIAL, level=0.9)
    assert effect.estimate == pytest.approx(treated.mean() - control.mean())
    assert effect.unadjusted == pytest.approx(effect.estimate)
    assert (effect.lower, effect.upper) == pytest.approx(expected, abs=0.002)


@pytest.mark.parametrize("design", [Design("nominal"), Design("nominal", outcome="binary")])
def test_states_get_the_standardised_means(design):
    data, _ = simulate(design, 3_000, 1)
    means = data.groupby(["region", "treatment"])["outcome"].mean().unstack()
    expected = data["region"].value_counts(normalize=True) @ means
    effect = effect_in(data, STRATA)
    assert effect.baseline == "a"
    assert effect.estimate.to_dict() == pytest.approx(dict(expected[1:] - expected["a"]), abs=1e-4)


@pytest.mark.parametrize("is_weighted", [False, True])
def test_a_number_gets_the_robust_slope_of_statsmodels(is_weighted):
    data, _ = simulate(Design("numeric"), 600, 2)
    weights = np.exp(data["distance"] * is_weighted / 2)
    expected = smf.wls("outcome ~ treatment + region", data, weights=weights).fit(cov_type="HC3")
    effect = effect_in(data, STRATA, sample_weight=weights)
    assert effect.estimate == pytest.approx(expected.params["treatment"])
    assert effect.standard_error == pytest.approx(expected.bse["treatment"], rel=0.002)


def test_clusters_get_the_error_of_the_jackknife():
    data, _ = simulate(Design("numeric", has_clusters=True), 600, 3)

    def slope(rows):
        return smf.ols("outcome ~ treatment + region", rows).fit().params["treatment"]

    changes = [slope(data.drop(index=cluster)) - slope(data) for cluster in range(40)]
    effect = effect_in(data, STRATA, groups="cluster")
    assert effect.standard_error == pytest.approx(np.linalg.norm(changes), rel=0.01)
    for frame, groups in (data.reset_index(), "cluster"), (data, data.index.astype(str)):
        pd.testing.assert_frame_equal(effect_in(frame, STRATA, groups=groups).table, effect.table)


@pytest.mark.parametrize("treatment", ["binary", "nominal", "numeric"])
def test_frequencies_count_as_repeated_rows(treatment):
    data, _ = simulate(Design(treatment, is_curved=True), 900, 4)
    counts = np.random.default_rng(0).integers(4, size=900)
    expected = effect_in(data.loc[data.index.repeat(counts)])
    found = effect_in(data, sample_weight=counts, weight_type="frequency")
    pd.testing.assert_frame_equal(found.table, expected.table)


def test_the_scale_of_relative_weights_means_nothing():
    data, _ = simulate(Design(), 500, 5)
    found = effect_in(data, sample_weight=np.full(500, 300), weight_type="relative")
    pd.testing.assert_frame_equal(found.table, effect_in(data).table)


def test_changed_rows_have_the_columns_of_fresh_ones():
    rng = np.random.default_rng(0)
    values = np.array([rng.normal(size=500), rng.integers(3, size=500)])
    sample = Sample([Feature("age"), Feature("region", list("abc"))], values, np.ones(500))
    fine, coarse = (Terms.of(sample, n_informative).crossing(0, 1) for n_informative in (500, 20))
    original = Expansion(values.copy())
    before = fine.columns(original)
    coarse.columns(original)

    rows = original.take(np.array([7, 7, 9]))
    rows.put(0, np.array([1]), np.array([4.0]))
    rows.put(1, slice(None), np.array([2.0, 0.0, 1.0]))
    fresh = np.array([[values[0, 7], 4, values[0, 9]], [2, 0, 1]])
    for terms in fine, coarse:
        expected = terms.columns(Expansion(fresh))
        slopes = rng.normal(size=(2, len(expected)))
        np.testing.assert_array_equal(terms.columns(rows), expected)
        np.testing.assert_allclose(terms.times(slopes, rows), slopes @ expected)
    np.testing.assert_array_equal(fine.columns(original), before)


def test_chances_match_statsmodels():
    data, _ = simulate(Design(), 3_000, 6)
    values = data[["age", "sex", "treatment"]].to_numpy(float).T
    features = [Feature("age"), Feature("sex", [0, 1]), Feature("treatment", [0, 1])]
    sample = Sample(features, values, np.ones(3_000))
    rows = Expansion(values)
    fit = Regression.fit(sample, Terms.of(sample.head(2), n_informative=1), rows)
    chances = np.exp(fit.log_chances(rows)[1])
    expected = smf.logit("I(1 * treatment) ~ age + sex", data).fit(disp=False).predict()
    np.testing.assert_allclose(chances, expected, atol=0.002)


@pytest.mark.parametrize(
    "design",
    [
        Design("binary", is_curved=True),
        Design("nominal", is_curved=True),
        Design("numeric", is_curved=True),
        Design("binary", is_curved=True, outcome="binary"),
    ],
)
def test_curved_confounding_is_removed(design):
    data, truth = simulate(design, 20_000, 7)
    effect = effect_in(data)
    last = effect.table.iloc[-1]
    assert effect.adjustment_set == BACKGROUND
    assert abs(last["estimate"] - truth) < 3 * last["standard_error"]
    assert abs(last["unadjusted"] - truth) > 10 * last["standard_error"]


def test_intervals_cover():
    effects = [effect_in(simulate(Design(), 400, seed)[0]) for seed in range(100)]
    assert 90 <= sum(effect.lower < 1 < effect.upper for effect in effects) <= 99
    spread = np.std([effect.estimate for effect in effects])
    assert np.mean([effect.standard_error for effect in effects]) == pytest.approx(spread, rel=0.2)


@pytest.mark.parametrize("kind", ["outcome", "confounders", "everywhere"])
def test_gaps_at_random_leave_the_estimate_where_it_was(kind):
    data, _ = simulate(Design(is_curved=True), 4_000, 8)
    full = effect_in(data)
    gappy = with_gaps(data, kind, 8)
    effect = effect_in(gappy)
    assert effect.estimate == pytest.approx(full.estimate, abs=2 * full.standard_error)
    assert effect.standard_error > full.standard_error
    assert "missing at random" in effect.notes[0]
    if kind != "everywhere":
        assert effect_in(gappy.dropna()).upper < full.estimate


def test_a_rating_whose_gaps_depend_on_its_own_effect():
    rng = np.random.default_rng(0)
    age, noise = rng.normal(size=(2, 4_000))
    treatment = rng.random(4_000) < 0.5
    rating = np.round(4.6 - 0.4 * treatment + 0.2 * age + 1.2 * noise).clip(1, 5)
    complains = rng.random(4_000) < 0.85 - 0.15 * rating
    data = pd.DataFrame(
        {"age": age, "treatment": treatment, "outcome": rating, "collider": complains}
    )
    is_gap = rng.random(4_000) < np.where(treatment & complains, 0.8, 0.1)
    graph = DAG([("age", "outcome"), ("treatment", "outcome"), ("outcome", "collider")])
    effect = effect_in(data.assign(outcome=data["outcome"].mask(is_gap)), graph)
    assert effect.estimate == pytest.approx(effect_in(data, graph).estimate, abs=0.04)


def test_gaps_in_a_confounder_with_a_ceiling():
    rng = np.random.default_rng(0)
    age, luck, noise = rng.normal(size=(3, 8_000))
    income = np.minimum(0.5 * age + luck, 0.5)
    treatment = rng.random(8_000) < expit(income)
    outcome = treatment + 1.2 * income + 0.5 * age + noise
    data = pd.DataFrame({"age": age, "income": income, "treatment": treatment, "outcome": outcome})
    is_gap = rng.random(8_000) < np.where(treatment, expit(outcome - 1.5), 0.1)
    graph = DAG(combinations(data, 2))
    effect = effect_in(data.assign(income=data["income"].mask(is_gap)), graph)
    assert effect.estimate == pytest.approx(effect_in(data, graph).estimate, abs=0.04)


def test_gaps_keep_the_differences_between_clusters():
    rng = np.random.default_rng(0)
    cluster = np.arange(800) // 20
    treatment = cluster % 2 == 0
    outcome = treatment + rng.normal(size=40)[cluster] + rng.normal(0, 0.5, 800)
    data = pd.DataFrame({"treatment": treatment, "outcome": outcome})
    gappy = data.assign(outcome=data["outcome"].mask(rng.random(800) < 0.4))
    means = data["outcome"].groupby(cluster).mean()
    expected = np.hypot(means[::2].sem(), means[1::2].sem())
    found = effect_in(gappy, TRIAL, groups=cluster)
    assert found.standard_error == pytest.approx(expected, rel=0.1)


def test_a_slope_is_that_of_all_rows_however_much_their_doses_vary():
    rng = np.random.default_rng(0)
    sex = rng.random(4_000) < 0.5
    dose = rng.normal(size=4_000) * np.where(sex, 1, 3)
    outcome = 2 * sex * dose + rng.normal(size=4_000)
    data = pd.DataFrame({"sex": sex, "treatment": dose, "outcome": outcome})
    effect = effect_in(data, DAG(combinations(data, 2)))
    assert effect.estimate == pytest.approx(2 * sex.mean(), abs=0.03)
    # Each sex has its slope's error, and the share of the sexes has one too.
    assert effect.standard_error == pytest.approx(np.sqrt((1 / 2 + 1 / 18 + 1) / 4_000), rel=0.1)
    assert effect.notes == []


def test_an_arm_without_events_gets_the_interval_of_agresti_and_caffo():
    counts = [40, 446, 14]
    data = pd.DataFrame(np.repeat([[1, 0], [0, 0], [0, 1]], counts, 0), columns=list(TRIAL))
    expected = confint_proportions_2indep(0, 40, 14, 460, method="agresti-caffo")
    effect = effect_in(data, TRIAL)
    assert effect.estimate == pytest.approx(-14 / 460)
    assert (effect.lower, effect.upper) == pytest.approx(expected, abs=0.002)


def test_pooling_keeps_subgroups_and_few_degrees_of_freedom():
    data, _ = simulate(Design(), 600, 0)
    effect = effect_in(data, TRIAL, by="sex", groups=np.arange(600) % 6)
    pooled = pool_results([effect] * 20)
    pd.testing.assert_series_equal(pooled["estimate"], effect.table["estimate"])
    assert (pooled["lower"] <= effect.table["lower"]).all()


def test_only_imputations_depend_on_the_seed():
    data, _ = simulate(Design(), 300, 9)
    gappy = with_gaps(data, "outcome", 9)
    assert effect_in(data, random_state=1).estimate == effect_in(data).estimate
    assert effect_in(gappy).estimate == effect_in(gappy).estimate
    assert effect_in(gappy, random_state=1).estimate != effect_in(gappy).estimate


def test_a_table_of_counts_with_gaps_is_as_good_as_its_rows():
    data, _ = simulate(Design(outcome="binary"), 3_000, 10)
    rows = with_gaps(data, "everywhere", 10)[list(STRATA)]
    counts = rows.value_counts(dropna=False).reset_index()
    expected = effect_in(rows, STRATA)
    found = effect_in(counts, STRATA, sample_weight=counts["count"], weight_type="frequency")
    assert found.estimate == pytest.approx(expected.estimate, abs=expected.standard_error / 2)
    assert found.standard_error == pytest.approx(expected.standard_error, rel=0.2)


def test_subgroups_get_the_effects_of_their_own_rows():
    data, _ = simulate(Design(), 2_000, 11)
    effect = effect_in(data, by="sex")
    assert effect.table.index.tolist() == [(False, True), (True, True)]
    assert effect.estimate == effect_in(data).estimate
    for sex, rows in data.groupby("sex"):
        np.testing.assert_allclose(effect.table.loc[(sex, True)], effect_in(rows).table.iloc[0])


def test_imputation_keeps_subgroups_apart():
    data, _ = simulate(Design(), 1_500, 12)
    data["outcome"] = data["outcome"].mask(data.index % 2 == 0)
    expected = effect_in(data.dropna(), by="sex").table["estimate"].diff().iloc[1]
    found = effect_in(data.drop(columns=["collider"]), by="sex").table["estimate"].diff().iloc[1]
    assert found == pytest.approx(expected, abs=0.15)


def test_quitting_smoking_adds_the_weight_of_the_textbook():
    data = public_table("nhefs").iloc[:, :11]
    order = ExpertKnowledge(temporal_order=[list(data)[:9], ["qsmk"], ["wt82_71"]])
    model = HybridSearch(expert_knowledge=order).fit(data).model_
    effect = causal_effect(model, data, "qsmk", "wt82_71")
    assert 3.2 < effect.estimate < 3.6
    assert (effect.lower, effect.upper) == pytest.approx((2.4, 4.3), abs=0.2)
    assert effect.undirected_arcs == []
