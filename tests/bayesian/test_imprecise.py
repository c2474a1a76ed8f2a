"""Learning discrete networks from sets, ranges and codes."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.parameter_estimator import DiscreteMLE
from scipy.optimize import minimize
from scipy.special import softmax
from sklearn.metrics import adjusted_rand_score

from pgmpy_local import (
    DecisionGraphClassifier,
    DecisionGraphEstimator,
    DecisionGraphNetwork,
    DecisionGraphScore,
    DecisionGraphSearch,
    GrangerSearch,
    JunctionTreeInference,
    K2Search,
    RegressionSearch,
    causal_effect,
    confidence_interval,
    impute,
    load,
    predict_mean,
    predict_proba,
    save,
)
from tests.examples import assert_same_network, widened

KINDS = list("abcd")
ARCS = [("kind", "sign")]
CODES = {"b/c": {"b", "c"}}
OVER_90 = pd.Interval(90, np.inf)


def sightings(seed, n_rows=4_000, vague=frozenset("bc")):
    """Seven in ten of the b's and c's are noted only as "b or c"."""
    rng = np.random.default_rng(seed)
    kind = rng.choice(KINDS, n_rows, p=[0.4, 0.3, 0.2, 0.1])
    sign = rng.random(n_rows) < np.where(kind == "b", 0.8, 0.2)
    cells = [vague if k in "bc" and rng.random() < 0.7 else k for k in kind.tolist()]
    return pd.DataFrame({"kind": cells, "sign": sign})


def most_likely(rows):
    """Maximise the likelihood of the cells over all joint distributions, without EM."""
    counts = rows.value_counts()
    allowed = np.array(
        [np.outer([k in kind for k in KINDS], [not sign, sign]) for kind, sign in counts.index]
    ).reshape(-1, 8)
    found = minimize(lambda logs: -counts.to_numpy() @ np.log(allowed @ softmax(logs)), np.zeros(8))
    return softmax(found.x).reshape(4, 2)


def joint(model):
    return JunctionTreeInference(model).query(["kind", "sign"]).values


def estimated(rows, **options):
    return DecisionGraphNetwork(ARCS).fit(rows, DecisionGraphEstimator(**options))


def from_other_rows():
    return estimated(
        pd.DataFrame({"kind": KINDS * 2, "sign": [False] * 4 + [True] * 4}), merging=None
    )


def updated(rows):
    model = from_other_rows()
    model.fit_update(rows)
    return model


LEARNERS = {
    "search": lambda rows: DecisionGraphSearch().fit(rows).model_,
    "k2": lambda rows: K2Search().fit(rows).model_,
    "estimator": estimated,
    "prior": lambda rows: estimated(
        rows, prior_network=from_other_rows(), equivalent_sample_size=8, merging=None
    ),
    "refit": lambda rows: from_other_rows().fit(rows),
    "refit by estimator": lambda rows: from_other_rows().fit(rows, DecisionGraphEstimator()),
    "update": updated,
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("name", LEARNERS)
def test_sets_give_the_most_likely_distribution(name, seed):
    rows = sightings(seed)
    # Blanking the sets would be off by 0.1. Merged leaves account for what is left.
    assert joint(LEARNERS[name](rows)) == pytest.approx(most_likely(rows), abs=0.015)


def test_blanks_beside_sets_favour_no_state():
    rows = sightings(0)
    rows.loc[:1_999, "kind"] = None
    expected = most_likely(rows.assign(kind=rows["kind"].fillna("abcd")))
    assert joint(estimated(rows, merging=None)) == pytest.approx(expected, abs=0.01)


def test_thousands_of_different_ranges_beside_blanks():
    rng = np.random.default_rng(0)
    times, ends = rng.exponential([[1], [2]], (2, 9_000))
    cells = [
        t if t <= end else pd.Interval(end, np.inf) for t, end in zip(times, ends, strict=True)
    ]
    rows = pd.DataFrame({"time": [*cells, *[None] * 1_000], "other": 0})
    model = DecisionGraphSearch(bins={"time": [0.5, 1, 2]}).fit(rows).model_
    survival = np.exp(-np.array([0, 0.5, 1, 2, np.inf]))
    assert model.get_cpds("time").values == pytest.approx(-np.diff(survival), abs=0.015)


def test_codes_lists_weights_and_order_change_nothing():
    rows = sightings(0, 600)
    expected = DecisionGraphSearch().fit(rows).model_
    lists = sightings(0, 600, ["c", "b"])[::-1]
    assert_same_network(DecisionGraphSearch().fit(lists).model_, expected)
    coded = sightings(0, 600, "b/c")
    assert_same_network(DecisionGraphSearch(state_sets=CODES).fit(coded).model_, expected)

    counts = coded.value_counts().reset_index()
    # Weighted rows meet other draws, whose noise is near 0.01 in a single fit.
    differences = []
    for seed in range(6):
        search = DecisionGraphSearch(state_sets=CODES, weight_type="frequency", random_state=seed)
        of_rows = joint(search.fit(coded).model_)
        search.fit(counts[["kind", "sign"]], sample_weight=counts["count"])
        differences.append(joint(search.model_) - of_rows)
    assert np.mean(differences, axis=0) == pytest.approx(0, abs=0.02)


@pytest.mark.parametrize("counts", [False, True])
def test_a_network_remembers_its_codes_in_files_and_later_fits(counts, tmp_path):
    coded = sightings(0, vague="b/c")
    save(estimated(coded, state_sets=CODES), tmp_path / "model.json", counts=counts)
    model = load(tmp_path / "model.json")
    for estimator in None, DecisionGraphEstimator(), None:
        assert joint(model.fit(coded, estimator)) == pytest.approx(
            most_likely(sightings(0)), abs=0.015
        )
    with pytest.raises(ValueError, match="'kind' holds a set or a range"):
        model.fit(coded, DiscreteMLE())


def test_a_set_brings_a_new_state_to_an_update():
    model = from_other_rows()
    model.fit_update(pd.DataFrame({"kind": [{"a", "e"}], "sign": [True]}))
    assert model.states["kind"] == [*KINDS, "e"]


def test_a_range_beyond_every_state_brings_one_to_an_update():
    model = DecisionGraphSearch().fit(pd.DataFrame({"kids": [0, 1, 2] * 20})).model_
    model.fit_update(pd.DataFrame({"kids": [pd.Interval(2, np.inf), pd.Interval(0, 2)]}))
    assert model.states["kids"] == [0, 1, 2, 3]


def test_a_new_network_names_the_estimator_that_takes_sets():
    with pytest.raises(ValueError, match=r"'kind' holds a set.*DecisionGraphEstimator"):
        DecisionGraphNetwork(ARCS).fit(sightings(0, 50))


@pytest.mark.parametrize("method", ["best", "draw"])
def test_a_number_that_is_a_code_is_filled_in(method):
    age = np.arange(2_000.0) % 100
    rows = pd.DataFrame({"age": np.where(age > 90, 999, age), "frail": age > 90})
    model = DecisionGraphSearch(state_sets={"age": {999: OVER_90}}).fit(rows).model_
    assert impute(model, rows, method=method)["age"].tolist() == age.clip(max=91).tolist()


@pytest.mark.parametrize("vague", [None, {"yes", "former"}])
def test_a_blank_follow_up_tells_of_a_vague_answer(vague):
    rng = np.random.default_rng(0)
    smokes = rng.choice(["yes", "former", "never"], 4_000, p=[0.4, 0.3, 0.3])
    is_vague = (rng.random(4_000) < 0.4) & ((smokes != "never") | (vague is None))
    daily = np.where(smokes == "yes", rng.integers(1, 6, 4_000), np.nan)
    rows = pd.DataFrame({"smokes": np.where(is_vague, vague, smokes), "daily": daily})
    rows["wave"] = 1  # Or a row with both cells missing would be dropped as blank.
    model = DecisionGraphSearch().fit(rows).model_
    for _ in range(2):
        share = JunctionTreeInference(model).posteriors()["smokes", "yes"]
        assert share == pytest.approx((smokes == "yes").mean(), abs=0.01)
        model.fit_update(rows, forget=0.9)


def test_a_follow_up_that_is_missing_along_with_its_question_tells_nothing():
    rng = np.random.default_rng(0)
    smokes = rng.random(4_000) < 0.4
    rows = pd.DataFrame(
        {"smokes": smokes, "daily": np.where(smokes, 1 + np.arange(4_000) % 5, None)}
    )
    rows = rows.astype(object).mask(pd.Series(rng.random(4_000) < 0.3), axis=0).assign(wave=1)
    model = DecisionGraphSearch().fit(rows).model_
    assert JunctionTreeInference(model).query(["smokes"]).values[1] == pytest.approx(0.4, abs=0.02)


def test_sets_in_every_row_still_show_an_arc():
    rng = np.random.default_rng(0)
    hot = rng.random(1_000) < 0.5
    cells = [{"a", "b"} if is_hot else {"c", "d"} for is_hot in hot]
    model = DecisionGraphSearch().fit(pd.DataFrame({"hot": hot, "kind": cells})).model_
    chances = predict_proba(model, pd.DataFrame({"hot": [True]}), "kind")
    assert chances[["a", "b"]].sum(axis=1).item() > 0.99


@pytest.mark.parametrize("seed", range(3))
def test_ages_over_a_limit_keep_their_share_and_their_effect(seed):
    rng = np.random.default_rng(seed)
    age = rng.integers(50, 110, 4_000)
    frail = rng.random(4_000) < np.where(age > 90, 0.8, 0.2)
    rows = pd.DataFrame({"age": [OVER_90 if a > 90 else a for a in age.tolist()], "frail": frail})
    model = DecisionGraphSearch().fit(rows).model_
    posteriors = JunctionTreeInference(model).posteriors()
    assert posteriors["age"][OVER_90] == pytest.approx((age > 90).mean(), abs=0.005)
    chances = predict_proba(model, pd.DataFrame({"age": [90, 100]}), "frail")[True]
    assert chances.tolist() == pytest.approx([0.2, 0.8], abs=0.04)


@pytest.mark.parametrize("seed", range(3))
def test_ages_in_bands_that_cut_through_bins(seed):
    rng = np.random.default_rng(seed)
    age = rng.integers(100, size=6_000)
    grey = rng.random(6_000) < np.where(age > 49, 0.9, 0.1)
    # Most of those from 40 to 79 give only that band, so the precise rows lack them.
    band = pd.Interval(40, 79, "both")
    cells = [band if a in band and rng.random() < 0.8 else a for a in age.tolist()]
    rows = pd.DataFrame({"age": cells, "grey": grey})
    model = DecisionGraphSearch(bins={"age": [49]}).fit(rows).model_
    means = predict_mean(model, pd.DataFrame({"grey": [False, True]}), "age")
    assert means.tolist() == pytest.approx([age[~grey].mean(), age[grey].mean()], abs=1.5)


def three_classes(rng):
    truth = rng.integers(3, size=1_200)
    usual = (truth[:, None] + np.arange(8)) % 4
    others = rng.integers(4, size=usual.shape)
    return truth, pd.DataFrame(np.where(rng.random(usual.shape) < 0.75, usual, others))


@pytest.mark.parametrize("n_classes", [3, "auto"])
def test_segments_are_found_in_widened_cells(n_classes):
    truth, rows = three_classes(np.random.default_rng(0))
    pairs, _ = widened(rows, dict.fromkeys(rows, range(4)), 0.5, seed=0)
    model = DecisionGraphSearch(latent_classes=n_classes).fit(pairs).model_
    found = predict_proba(model, rows, "latent_class").idxmax(axis=1)
    assert adjusted_rand_score(truth, found) > 0.95


@pytest.mark.parametrize("options", [{}, {"latent_classes": 16}, {"n_estimators": 3}])
def test_pairs_are_worth_more_than_blanks(options):
    rng = np.random.default_rng(0)
    (_, rows), (_, held_out) = three_classes(rng), three_classes(rng)
    pairs, is_widened = widened(rows, dict.fromkeys(rows, range(4)), 0.5, seed=0)
    search = DecisionGraphSearch(**options)
    assert search.fit(pairs).score(held_out) > search.fit(rows.mask(is_widened)).score(held_out)


def test_the_classifier_learns_from_codes_and_predicts_from_them():
    rows = sightings(0, vague="b/c")
    classifier = DecisionGraphClassifier(state_sets=CODES).fit(rows[["kind"]], rows["sign"])
    chances = classifier.predict_proba(pd.DataFrame({"kind": ["b", "b/c", "c"]}))[:, 1]
    assert chances == pytest.approx([0.8, (0.3 * 0.8 + 0.2 * 0.2) / 0.5, 0.2], abs=0.06)


def test_an_interval_is_wider_for_what_the_sets_hide():
    def share_of_b(model):
        return JunctionTreeInference(model).posteriors()["kind", "b"]

    rows = sightings(0, 1_000)
    found = confidence_interval(DecisionGraphSearch(), rows, share_of_b, n_resamples=60).iloc[0]
    assert found.lower < most_likely(rows)[1].sum() < found.upper
    assert found.upper - found.lower > 2 * 1.96 * (0.3 * 0.7 / 1_000) ** 0.5


@pytest.mark.parametrize(
    "learn",
    [
        RegressionSearch().fit,
        GrangerSearch().fit,
        DecisionGraphScore,
        lambda rows: causal_effect(DecisionGraphNetwork([("x", "y")]), rows, "x", "y"),
    ],
)
@pytest.mark.parametrize("kind", ["range", "set"])
def test_what_cannot_heed_such_cells_names_their_column(learn, kind):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(200, 2)) if kind == "range" else rng.integers(2, size=(200, 2))
    rows = pd.DataFrame(values, columns=["x", "y"]).astype({"x": object})
    rows.at[7, "x"] = pd.Interval(0, 1) if kind == "range" else {0, 1}
    if learn is DecisionGraphScore:
        learn = lambda rows: DecisionGraphScore(rows, bins=3)  # noqa: E731
    with pytest.raises(ValueError, match=r"'x' holds a set or a range|imprecise in column 'x'"):
        learn(rows)
