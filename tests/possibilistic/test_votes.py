"""Counts of votes, and the predictions of learned networks, which go by them."""

import math
from itertools import product

import numpy as np
import pandas as pd
import pytest

from pgmpy_local import (
    PossibilisticInference,
    PossibilisticNetwork,
    PossibilisticSearch,
    load,
    save,
)
from pgmpy_local.possibilistic.votes import VoteCounter, conditional_shares
from tests.examples import read_imprecise
from tests.possibilistic.cases import random_case, random_structure


def naive_votes(case, family, *, with_blanks):
    shape = [len(case.state_names[f"v{variable}"]) for variable in family]
    table = np.zeros(shape)
    for row, weight in zip(case.rows, case.weights, strict=True):
        cells = [row[variable] for variable in family]
        if with_blanks or not any(1 < len(c) == n for c, n in zip(cells, shape, strict=True)):
            for entry in product(*cells):
                table[entry] += weight / math.prod(map(len, cells))
    return table


@pytest.mark.parametrize("seed", range(9))
def test_every_record_has_one_vote(seed):
    case = random_case(seed, n_rows=80)
    data = read_imprecise(case.frame, state_names=case.state_names, sample_weight=case.weights)
    counter = VoteCounter(data)
    for count, with_blanks in (counter.table, True), (counter.votes, False):
        expected = naive_votes(case, [3, 0, 4], with_blanks=with_blanks)
        np.testing.assert_allclose(count(3, (0, 4)).ravel(), expected.ravel())

    [(_, tables, starts)] = counter.tabulate_additions(3, (0,), np.array([4, 1]))
    for candidate, table in zip([4, 1], np.split(tables, starts[1:-1]), strict=True):
        expected = naive_votes(case, [candidate, 0, 3], with_blanks=True)
        np.testing.assert_allclose(table.ravel(), expected.ravel())


@pytest.mark.parametrize("seed", range(9))
def test_prediction_equals_enumeration(seed):
    case = random_case(seed, n_states=[3, 2, 3, 2, 3])
    model = random_structure(seed, case.frame)
    counts = {"sample_weight": case.weights, "weight_type": "frequency"}
    model.fit(case.frame, state_names=case.state_names, **counts)
    families = [[int(name[1]) for name in factor.variables] for factor in model.get_factors()]
    shares = [conditional_shares(naive_votes(case, own, with_blanks=False)) for own in families]

    predicted = PossibilisticInference(model).predict(case.frame, "v2")
    for row, answer in zip(case.rows, predicted, strict=True):
        support = np.zeros(3)
        for cells in product(*row[:2], range(3), *row[3:]):
            entries = [tuple(cells[variable] for variable in own) for own in families]
            support[cells[2]] += math.prod(map(np.ndarray.item, shares, entries))
        assert support[answer] == pytest.approx(support.max())


def graded_scores(rng, n_rows):
    is_bad = rng.random(n_rows) < 0.35
    low = rng.geometric(0.75, (n_rows, 9)).clip(1, 10)
    scores = np.where(is_bad[:, None], rng.integers(2, 11, (n_rows, 9)), low)
    return pd.DataFrame(scores).add_prefix("s").assign(y=np.where(is_bad, "sick", "well"))


def one_sign(rng, n_rows):
    data = pd.DataFrame(rng.integers(6, size=(n_rows, 9))).add_prefix("s")
    is_sick = (data["s8"] % 2 == 1) ^ (rng.random(n_rows) < 0.05)
    return data.assign(y=np.where(is_sick, "sick", "well"))


def accuracy(train, test):
    model = PossibilisticSearch().fit(train).model_
    return (PossibilisticInference(model).predict(test, "y") == test["y"]).mean()


@pytest.mark.parametrize("seed", range(3))
def test_rows_that_are_ruled_out_are_still_predicted(seed):
    rng = np.random.default_rng(seed)
    model = PossibilisticNetwork((f"s{i}", "y") for i in range(3)).fit(graded_scores(rng, 450))
    test = graded_scores(rng, 500)
    test = test[model.possibility(test.drop(columns="y")) == 0]
    assert len(test) > 100
    assert (PossibilisticInference(model).predict(test, "y") == test["y"]).mean() > 0.9


@pytest.mark.parametrize("draw", [graded_scores, one_sign])
@pytest.mark.parametrize("step", [1, -1], ids=["class last", "class first"])
@pytest.mark.parametrize(("label", "n_blank"), [("rare", 20), ("rare", 500), ("sick", 2_000)])
@pytest.mark.parametrize("also_known", [[], ["s0"]])
def test_nearly_blank_records_do_not_outvote_precise_ones(draw, step, label, n_blank, also_known):
    rng = np.random.default_rng(n_blank)
    nearly_blank = draw(rng, n_blank)[also_known].assign(y=label)
    train = pd.concat([draw(rng, 1_000), nearly_blank], ignore_index=True)
    assert accuracy(train.iloc[:, ::step], draw(rng, 500)) > 0.85


def test_a_sign_that_is_never_precise_still_predicts():
    rng = np.random.default_rng(0)
    train = one_sign(rng, 1_000)
    train["s8"] = [{sign, (sign + 2) % 6} for sign in train["s8"]]
    assert accuracy(train, one_sign(rng, 500)) > 0.9


def test_an_edited_factor_outranks_the_votes():
    data = pd.DataFrame({"sky": ["sun", "rain"] * 5, "road": ["dry", "wet"] * 5})
    model = PossibilisticNetwork([("sky", "road")]).fit(data)
    edited = model.copy()
    edited.get_factors("road").values[:] = [[1, 0], [0, 1]]
    assert PossibilisticInference(model.copy()).predict(data[:2], "road").tolist() == ["dry", "wet"]
    assert PossibilisticInference(edited).predict(data[:2], "road").tolist() == ["wet", "dry"]


@pytest.mark.parametrize("merging", [None, "unrestricted"])
def test_a_file_keeps_the_votes_unless_it_is_to_have_no_counts(merging, tmp_path):
    data = one_sign(np.random.default_rng(0), 300)
    train = pd.concat([data, pd.DataFrame({"y": ["rare"] * 100})], ignore_index=True)
    model = PossibilisticSearch(merging=merging).fit(train).model_
    by_votes = PossibilisticInference(model).predict(data, "y").tolist()
    for counts, expected in (True, by_votes), (False, ["rare"] * 300):
        save(model, tmp_path / "model.json", counts=counts)
        loaded = load(tmp_path / "model.json")
        assert PossibilisticInference(loaded).predict(data, "y").tolist() == expected
        assert loaded.possibility(data).equals(model.possibility(data))
