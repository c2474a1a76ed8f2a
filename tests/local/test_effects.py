"""Effects are held against regressions by statsmodels on the same rows."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pgmpy.causal_discovery import ExpertKnowledge
from scipy.special import expit

from pgmpy_local import (
    DecisionGraphEstimator,
    DecisionGraphNetwork,
    DecisionGraphSearch,
    JunctionTreeInference,
    K2Search,
    RegressionSearch,
    sample,
)
from pgmpy_local.local.estimation import smooth
from pgmpy_local.local.shifts import Scores, fit_shifts

ARCS = [("age", "t"), ("age", "y"), ("t", "y")]


def requiring(learner, arcs=ARCS, **options):
    knowledge = ExpertKnowledge(required_edges=arcs)
    return lambda data: learner(expert_knowledge=knowledge, **options).fit(data).model_


def estimating(**options):
    estimator = DecisionGraphEstimator(bins="auto", **options)
    return lambda data: DecisionGraphNetwork(ARCS).fit(data, estimator)


LEARNERS = {
    "search": requiring(DecisionGraphSearch),
    "averaging": requiring(DecisionGraphSearch, n_estimators=5),
    "k2": requiring(K2Search, bins="auto"),
    "regression": requiring(RegressionSearch, bins="auto"),
    "estimator": estimating(),
    "levelwise": estimating(merging="levelwise"),
    "tables": estimating(merging=None),
}


def study(seed, outcome, n_rows=2_000):
    """Older people are treated more often, and age bears on the outcome far more than t does."""
    rng = np.random.default_rng(seed)
    age = rng.normal(50, 12, n_rows)
    t = rng.random(n_rows) < expit((age - 50) / 25)
    if outcome == "binary":
        y = rng.random(n_rows) < expit(-1.5 + 0.1 * (age - 50) + 0.5 * t)
    elif outcome == "skewed":
        y = np.exp(0.02 * age + 0.2 * t + 0.7 * rng.normal(size=n_rows))
    else:
        y = 2 * t - 0.3 * age + 7.5 * rng.normal(size=n_rows)
    return pd.DataFrame({"age": age, "t": t, "y": y})


def adjusted_effect(data):
    """Standardise over the rows' ages, with the regression that suits the outcome."""
    family = sm.families.Gaussian()
    if data["y"].dtype == bool:
        family = sm.families.Binomial()
    elif data["y"].min() > 0:
        family = sm.families.Poisson()
    design = data[["age", "t"]].astype(float).assign(constant=1)
    fitted = sm.GLM(data["y"].astype(float), design, family).fit()
    return (fitted.predict(design.assign(t=1)) - fitted.predict(design.assign(t=0))).mean()


def effect(model):
    untreated, treated = (
        sample(model.do(["t"]), 20_000, {"t": t}, random_state=0)["y"].astype(float).mean()
        for t in (False, True)
    )
    return treated - untreated


@pytest.mark.parametrize("outcome", ["binary", "normal", "skewed"])
@pytest.mark.parametrize("learner", LEARNERS)
def test_a_given_arc_keeps_its_effect(learner, outcome):
    studies = [study(seed, outcome) for seed in range(3)]
    found = sum(effect(LEARNERS[learner](data)) for data in studies)
    assert found == pytest.approx(sum(map(adjusted_effect, studies)), rel=0.15)


@pytest.mark.parametrize("learner", ["search", "k2", "estimator"])
def test_drawn_cells_do_not_dilute_it(learner):
    found = expected = 0
    for seed in range(4):
        data = study(seed, "normal")
        data["y"] = data["y"].mask(np.random.default_rng(seed + 100).random(len(data)) < 0.4)
        found += effect(LEARNERS[learner](data))
        expected += adjusted_effect(data.dropna())
    assert found == pytest.approx(expected, rel=0.15)


def test_a_required_arc_keeps_even_an_effect_within_its_standard_error():
    counts = {(False, False): 500, (False, True): 500, (True, False): 488, (True, True): 512}
    data = pd.DataFrame([row for row, n in counts.items() for _ in range(n)], columns=["t", "y"])
    model = requiring(DecisionGraphSearch, [("t", "y")])(data)
    np.testing.assert_allclose(model.get_cpds("y").values[1], [0.5, 0.512], atol=0.002)


def test_nominal_arms_and_outcomes_keep_their_shares():
    rng = np.random.default_rng(0)
    arm = rng.integers(3, size=1_500)
    chances = np.array([[0.4, 0.3, 0.3], [0.33, 0.37, 0.3], [0.34, 0.3, 0.36]])
    outcome = (rng.random((1_500, 1)) > chances.cumsum(axis=1)[arm]).sum(axis=1)
    data = pd.DataFrame({"t": np.array(list("abc"))[arm], "y": np.array(list("xyz"))[outcome]})
    model = requiring(DecisionGraphSearch, [("t", "y")])(data)
    shares = pd.crosstab(data["y"], data["t"], normalize="columns")
    np.testing.assert_allclose(model.get_cpds("y").values, shares, atol=0.004)


def test_a_numeric_parent_gets_enough_bins_to_carry_its_slope():
    rng = np.random.default_rng(0)
    dose = rng.normal(size=3_000)
    data = pd.DataFrame({"dose": dose, "y": 0.1 * dose + rng.normal(size=3_000)})
    drawn = sample(requiring(DecisionGraphSearch, [("dose", "y")])(data), 200_000, random_state=0)
    slopes = [np.polyfit(rows["dose"], rows["y"], 1)[0] for rows in (drawn, data)]
    assert slopes[0] == pytest.approx(slopes[1], rel=0.12)


@pytest.mark.parametrize(("limit", "value"), [("max_leaves", 3), ("min_samples_leaf", 300)])
def test_the_limits_on_leaves_come_first(limit, value):
    model = requiring(DecisionGraphSearch, **{limit: value})(study(0, "binary"))
    sizes = model.get_cpds("y").leaf_counts.sum(axis=1)
    assert sizes.sum() == 2_000
    assert len(sizes) <= value if limit == "max_leaves" else sizes.min() >= value


def test_finer_bins_stay_within_the_clique_budget():
    model = requiring(DecisionGraphSearch, max_clique_cells=100)(study(0, "normal"))
    assert model.get_cpds("y").values.size <= 100
    assert JunctionTreeInference(model).query(["t"]).values.sum() == pytest.approx(1)


def test_a_rule_that_is_already_right_is_not_split():
    rain, hose = np.random.default_rng(0).random((2, 4_000)) < 0.4
    data = pd.DataFrame({"rain": rain, "hose": hose, "wet": rain | hose})
    model = requiring(DecisionGraphSearch, [("rain", "wet"), ("hose", "wet")])(data)
    assert model.get_cpds("wet").n_leaves == 2


def test_leaves_of_an_ordered_child_keep_their_means():
    """Twelve states hide a shift among eleven parameters, which smoothing alone would halve."""
    rng = np.random.default_rng(0)
    means = rng.normal(0, 0.3, size=(30, 1))
    states = np.digitize(means + rng.normal(size=(30, 200)), np.linspace(-2, 2, 11))
    counts = np.array([np.bincount(leaf, minlength=12) for leaf in states], dtype=float)

    def share_kept(is_ordered):
        return np.polyfit(states.mean(axis=1), smooth(counts, is_ordered) @ np.arange(12), 1)[0]

    # That is the variance of the leaves' true means, over that of their rows' means.
    assert share_kept(True) == pytest.approx(means.var() / (means.var() + 1 / 200), abs=0.03)
    assert share_kept(False) < 0.8


def test_shifts_are_a_logistic_regression_with_offsets():
    rng = np.random.default_rng(0)
    x = rng.normal(size=40)
    offsets = rng.normal(size=40)
    ones = rng.binomial(5_000, expit(offsets + 0.3 + 0.7 * x))
    counts = np.column_stack([5_000 - ones, ones]).astype(float)
    fitted = np.column_stack([expit(-offsets), expit(offsets)])

    first = np.zeros(40, dtype=np.intp)
    child = Scores.of_states(counts.sum(axis=0), is_ordered=False)
    fit_shifts(fitted, counts, child, [Scores.nominal(first, 1), Scores(first, x, 1)])
    model = sm.GLM(counts[:, ::-1], sm.add_constant(x), sm.families.Binomial(), offset=offsets)
    np.testing.assert_allclose(fitted[:, 1], model.fit().fittedvalues, atol=3e-4)


def test_fine_bins_do_not_hide_a_confounder_that_was_not_required():
    knowledge = ExpertKnowledge(required_edges=[("t", "y")], temporal_order=[["age"], ["t"], ["y"]])
    for seed in range(20):
        data = study(seed, "normal", n_rows=300)
        model = DecisionGraphSearch(expert_knowledge=knowledge).fit(data).model_
        assert set(model.get_parents("y")) == {"age", "t"}


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("is_required", [False, True])
def test_an_ordered_parent_keeps_the_shape_of_a_u(is_required, seed):
    rng = np.random.default_rng(seed)
    t, z = rng.integers(5, size=2_000), rng.integers(3, size=2_000)
    data = pd.DataFrame({"t": t, "z": z, "y": rng.normal(size=2_000) + 0.1 * (t - 2) ** 2 + z})
    arcs = [("t", "y"), ("z", "y")]
    if is_required:
        model = requiring(DecisionGraphSearch, arcs)(data)
    else:
        model = DecisionGraphNetwork(arcs).fit(data, DecisionGraphEstimator(bins="auto"))
    drawn = sample(model, 200_000, random_state=0)
    found, expected = ((rows["y"] - rows["z"]).groupby(rows["t"]).mean() for rows in (drawn, data))
    np.testing.assert_allclose(found, expected, atol=0.04)


def test_fourteen_required_parents_all_keep_their_effects():
    rng = np.random.default_rng(0)
    parents = pd.DataFrame(rng.integers(2, size=(2_000, 14))).add_prefix("p")
    data = parents.assign(y=rng.random(2_000) < expit(0.5 * (parents.sum(axis=1) - 7)))
    model = requiring(DecisionGraphSearch, [(name, "y") for name in parents])(data)
    drawn = sample(model, 200_000, random_state=0)
    found, expected = (
        sm.OLS(rows["y"].astype(float), sm.add_constant(rows[list(parents)])).fit().params
        for rows in (drawn, data)
    )
    np.testing.assert_allclose(found[1:], expected[1:], atol=0.02)


def test_a_state_without_rows_does_not_block_the_split_of_the_others():
    counts = {(0, False): 768, (0, True): 232, (1, False): 732, (1, True): 268}
    data = pd.DataFrame([row for row, n in counts.items() for _ in range(n)], columns=["t", "y"])
    data["t"] = pd.Categorical(data["t"], [0, 1, 2])
    cpd = requiring(DecisionGraphSearch, [("t", "y")], min_samples_leaf=1)(data).get_cpds("y")
    np.testing.assert_allclose(cpd.values[1, :2], [0.232, 0.268], atol=0.003)
    assert cpd.n_leaves == 2


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_finer_bins_at_any_scale(scale):
    data = study(0, "normal")
    assert (
        requiring(DecisionGraphSearch)(data.assign(y=data["y"] * scale)).get_cardinality("y") == 12
    )
