"""What refits share with the fit to all rows, and what they take for an answer."""

import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination

from pgmpy_local import (
    DecisionGraphSearch,
    GrangerSearch,
    HybridSearch,
    K2Search,
    PossibilisticSearch,
    RegressionSearch,
    confidence_interval,
    edge_confidence,
    refit,
)
from pgmpy_local.bootstrap.refitting import Bootstrap, Run
from pgmpy_local.model import kept_schema
from tests.examples import assert_same_network


@pytest.fixture(scope="module")
def visits():
    """It has numbers, a state that a third of the samples lack, and a column with one value."""
    rng = np.random.default_rng(0)
    age = rng.normal(50, 10, 200)
    ward = np.where(age + rng.normal(0, 5, 200) > 50, "old", "young")
    ward[70] = "rare"
    data = pd.DataFrame({"age": age, "ward": ward, "cost": age + rng.normal(0, 5, 200)})
    return data.assign(note=pd.Series({5: "late"}))


@pytest.fixture(scope="module")
def refits(asia):
    return refit(K2Search(), asia[:500], 40)


def bootstrap_of(learner, data, block_length=None):
    return Bootstrap.fit(learner, data, None, None, block_length, Run(1, 0, None, False))[0]


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize(
    "learner",
    [
        DecisionGraphSearch(),
        DecisionGraphSearch(missing="state", n_estimators=2),
        DecisionGraphSearch(latent_classes="auto"),
        K2Search(bins="auto"),
        PossibilisticSearch(bins=3),
        HybridSearch(),
        RegressionSearch(),
        RegressionSearch(bins="auto"),
        GrangerSearch(bins=3),
        GrangerSearch(),
    ],
    ids=repr,
)
def test_every_refit_has_the_same_states_and_bins(visits, learner):
    data = visits.drop(columns="note") if isinstance(learner, GrangerSearch) else visits
    found = refit(learner, data, 6)
    expected = kept_schema(found.model).state_names
    if isinstance(learner, PossibilisticSearch):
        expected = found.model._network().schema.state_names
        assert [model._network().schema.state_names for model in found.models] == [expected] * 6
    else:
        assert [kept_schema(model).state_names for model in found.models] == [expected] * 6
    assert len(expected) >= 3
    assert len(pickle.loads(pickle.dumps(found)).models) == 6
    assert len({pickle.dumps(model) for model in found.models}) == 6


@pytest.mark.parametrize("learner", [DecisionGraphSearch, K2Search])
def test_a_refit_is_a_fit_to_the_rows_that_were_drawn(asia, learner):
    bootstrap = bootstrap_of(learner(), asia)
    sample = bootstrap.resampling.draw(np.random.default_rng(0))
    assert len(sample.positions) == len(asia)
    assert len(set(sample.positions)) == pytest.approx(0.632 * len(asia), rel=0.05)
    expected = learner().fit(asia.iloc[sample.positions]).model_
    assert_same_network(bootstrap.fitted._settled()._refit(sample).model_, expected)


@pytest.mark.parametrize(("repeats", "share"), [(True, 1), (False, 0.75)])
def test_blocks_hang_together_and_cover_rows_evenly(repeats, share):
    data = pd.DataFrame({"x": np.arange(25) % 2})
    resampling = replace(bootstrap_of(K2Search(), data, 6).resampling, repeats=repeats)
    rng = np.random.default_rng(0)
    counts = [np.bincount(resampling.draw(rng).positions, minlength=25) for _ in range(2_000)]
    assert all((np.diff(np.flatnonzero(np.diff(own))) % 6 == 0).all() for own in counts)
    np.testing.assert_allclose(np.mean(counts, axis=0), share, rtol=0.1)


def test_classes_of_equal_size_keep_their_numbers():
    rng = np.random.default_rng(0)
    is_second = np.arange(400) % 2 == 1
    data = pd.DataFrame(is_second[:, None] ^ (rng.random((400, 6)) < 0.1)).add_prefix("q")

    def classes(model):
        return VariableElimination(model).query(["latent_class"], {"q0": True, "q1": True})

    found = confidence_interval(DecisionGraphSearch(latent_classes=2), data, classes, 0.8, 12)
    assert found["lower"].max() > 0.95


def test_one_set_of_refits_gives_what_each_function_would(asia, refits):
    def question(model):
        return model.predict_probability(asia[:3].drop(columns="lung"))

    expected = confidence_interval(K2Search(), asia[:500], question, 0.9, 40, n_jobs=2)
    copy = pickle.loads(pickle.dumps(refits))
    pd.testing.assert_frame_equal(copy.confidence_interval(question, 0.9), expected)
    pd.testing.assert_series_equal(
        expected["estimate"], question(refits.model).stack(future_stack=True), check_names=False
    )
    arcs = edge_confidence(K2Search(), asia[:500], n_replicates=40)
    pd.testing.assert_frame_equal(refits.edge_confidence().table, arcs.table)


def test_arcs_are_counted_in_the_same_networks(asia):
    found = refit(DecisionGraphSearch(), asia[:300], 10)
    pairs = found.edge_confidence(repeats=True).pairs
    for tail, head, strength, *_ in pairs.itertuples(index=False):
        are_joined = [m.has_edge(tail, head) or m.has_edge(head, tail) for m in found.models]
        assert strength == pytest.approx(np.mean(are_joined))


@pytest.mark.parametrize("learner", [DecisionGraphSearch, HybridSearch, K2Search, RegressionSearch])
def test_repeated_rows_make_no_consensus(learner):
    noise = pd.DataFrame(np.random.default_rng(0).choice(list("abcdefghij"), size=(300, 6)))
    assert not refit(learner(), noise, 20).edge_confidence().consensus().edges


def test_bounds_are_the_answers_of_a_rank(refits):
    def chance(model):
        return VariableElimination(model).query(["dysp"]).values[0]

    ordered = sorted(map(chance, refits.models))
    found = refits.confidence_interval(chance, 0.9)
    assert found.to_numpy().tolist() == [[chance(refits.model), ordered[1], ordered[-2]]]


def test_a_factor_is_matched_by_its_states(refits):
    def joint(model):
        return VariableElimination(model).query(["smoke", "dysp"])

    def one_cell(model):
        return joint(model).get_value(smoke="yes", dysp="no")

    found = refits.confidence_interval(joint)
    assert found.index.names == ["smoke", "dysp"]
    assert found.loc["yes", "no"].tolist() == refits.confidence_interval(one_cell).iloc[0].tolist()


@pytest.mark.parametrize(
    ("answer", "labels"),
    [
        (True, [0]),
        ([1, 1.0], [0, 1]),
        (np.ones((1, 2)), [(0, 0), (0, 1)]),
        ({"a": 1, "b": 1}, ["a", "b"]),
        ({"a": pd.Series({"x": 1}), "b": pd.Series({"y": 1})}, [("a", "x"), ("b", "y")]),
        (pd.Series([1, 1], ["a", "a"], dtype="Int64"), ["a", "a"]),
        (pd.DataFrame({"x": [1, 1], "y": [1.0, 1.0]}, [7, 7]), [(7, "x"), (7, "y")] * 2),
        (pd.DataFrame({("x", "y"): [1]}), [(0, "x", "y")]),
    ],
    ids=lambda value: type(value).__name__,
)
def test_answers_keep_their_labels(refits, answer, labels):
    found = refits.confidence_interval(lambda model: answer)
    assert found.index.tolist() == labels
    assert found.to_numpy().tolist() == [[1, 1, 1]] * len(labels)


def test_labels_may_come_in_any_order(refits):
    def question(model):
        return {"a": 1, "b": 2} if model is refits.model else {"c": 3, "b": 2, "a": 1}

    assert refits.confidence_interval(question)["upper"].to_dict() == {"a": 1, "b": 2}


def test_a_frames_columns_may_come_in_any_order(refits):
    def question(model):
        frame = pd.DataFrame({"low": [1.0, 2.0], "high": [8.0, 9.0]})
        return frame if model is refits.model else frame[["high", "low"]]

    table = refits.confidence_interval(question, level=0.5)
    assert table["lower"].tolist() == table["upper"].tolist() == [1, 8, 2, 9]


def test_no_bound_hides_a_refit_without_an_answer(refits):
    found = refits.confidence_interval(lambda m: [np.nan if m is refits.models[3] else 1, np.inf])
    np.testing.assert_array_equal(found, [[1, np.nan, np.nan], [np.inf] * 3])


@pytest.mark.parametrize(
    ("question", "level", "message"),
    [
        ("smoke", 0.95, "question must be a function"),
        (lambda model: "1", 0.95, "must return numbers"),
        (lambda model: None, 0.95, "must return numbers"),
        (lambda model: model, 0.95, "must return numbers"),
        (lambda model: [], 0.95, "is empty"),
        (lambda model: dict.fromkeys(map(str, model.edges), 1), 0.95, "answer lacks"),
        (len, 95, "level must be"),
        (len, 0.99, "Pass n_resamples=200 or more"),
    ],
)
def test_bad_questions_are_named(refits, question, level, message):
    with pytest.raises((TypeError, ValueError), match=message):
        refits.confidence_interval(question, level)


def test_too_few_clusters_give_no_interval(asia):
    with pytest.raises(ValueError, match="only 3 independent"):
        confidence_interval(K2Search(), asia, len, groups=np.arange(len(asia)) % 3)


def test_an_error_in_a_refit_says_so(asia):
    seen = iter([1])
    with pytest.raises(ZeroDivisionError) as error:
        confidence_interval(K2Search(), asia[:100], lambda model: 1 / next(seen, 0))
    assert "bootstrap sample" in error.value.__notes__[0]


@pytest.mark.parametrize("kind", [DecisionGraphSearch, HybridSearch, RegressionSearch])
def test_a_sample_may_miss_the_only_gap(kind):
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(100, 2)), columns=["x", "y"])
    data.loc[0, "x"] = np.nan
    assert len(refit(kind(), data, n_resamples=8).models) == 8


def test_twenty_refits_show_a_tenth_but_not_a_twentieth(visits):
    refits = refit(RegressionSearch(), visits.select_dtypes(float).iloc[:, :2], n_resamples=20)
    assert refits.confidence_interval(len, level=0.9)["lower"].item() == 2
    with pytest.raises(ValueError, match="n_resamples=40 or more"):
        refits.confidence_interval(len)
