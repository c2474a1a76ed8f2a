"""The package's query functions and pictures, on possibilistic networks."""

import numpy as np
import pandas as pd
import pytest

import pgmpy_local as local
from pgmpy_local import PossibilisticFactor, PossibilisticNetwork, PossibilisticSearch, impute, plot
from tests.examples import blur
from tests.plotting.pictures import Picture
from tests.possibilistic.cases import random_case, random_network


@pytest.fixture(scope="module")
def weather():
    data = pd.DataFrame({"sky": ["sun", "sun", "rain"] * 9, "road": ["dry", "dry", "wet"] * 9})
    return PossibilisticNetwork([("sky", "road")]).fit(data)


@pytest.mark.parametrize("seed", range(9))
def test_a_written_network_fills_each_row_with_a_most_possible_completion(seed):
    case = random_case(seed)
    model = random_network(seed, case.state_names)
    filled = impute(model, case.frame)
    for cells, row in zip(filled.to_numpy().tolist(), case.rows, strict=True):
        assert all(map(frozenset.__contains__, row, cells))
    assert model.possibility(filled).tolist() == model.possibility(case.frame).tolist()


def test_a_learned_network_fills_better_than_the_commonest_state(asia):
    truth = asia.head(2_000)
    blurred = blur(truth, 0.2, seed=0)
    filled = impute(PossibilisticSearch().fit(blurred).model_, blurred)
    is_open = ~blurred.map(lambda cell: isinstance(cell, str)).to_numpy()
    is_right = filled.to_numpy(object) == truth.to_numpy(object)
    is_commonest = truth.to_numpy(object) == truth.mode().to_numpy(object)
    assert is_right[~is_open].all()
    assert is_right[is_open].mean() > is_commonest[is_open].mean()


def test_the_cells_of_a_row_suit_one_another():
    """The commonest first state and the commonest second one never occur together."""
    pairs = [("a", "x")] * 20 + [("a", "y")] * 21 + [("b", "z")] * 30 + [("c", "z")] * 29
    model = PossibilisticNetwork([(0, 1)]).fit(pd.DataFrame(pairs))
    assert impute(model, pd.DataFrame([[None, None]])).to_numpy().tolist() == [["a", "y"]]


def test_options_index_and_other_columns_are_as_for_any_network(weather):
    data = pd.DataFrame({"road": ["?", "wet"], "note": [None, 1], "sky": ["rain", "fog"]}, [7, 7])
    filled = impute(weather, data, missing_values=["?"], unseen="missing")
    pd.testing.assert_frame_equal(filled, data.assign(road="wet", sky="rain"))


def test_a_range_gets_a_number_within_it():
    people = pd.DataFrame({"age": np.arange(1_000) % 100})
    people["adult"] = people["age"] >= 20
    model = PossibilisticSearch(bins={"age": [19]}).fit(people).model_
    data = pd.DataFrame({"age": [None, pd.Interval(10, 30), 50], "adult": [False, True, None]})
    filled = impute(model, data)
    assert filled["age"].tolist() == pytest.approx([9.5, 25, 50], abs=0.5)
    assert filled["adult"].tolist() == [False, True, True]


@pytest.mark.parametrize("option", [{"method": "draw"}, {"return_std": True}])
def test_there_are_no_draws_and_no_errors(weather, option):
    with pytest.raises(ValueError, match="needs probabilities"):
        impute(weather, pd.DataFrame({"sky": [None]}), **option)


def test_other_queries_are_refused_with_the_reason(weather):
    rows = pd.DataFrame({"sky": ["sun"]})
    for query, *arguments in [
        (local.log_likelihood, rows),
        (local.predict_proba, rows, "road"),
        (local.predict_mean, rows, "road"),
        (local.predict_quantiles, rows, "road"),
        (local.sample, 1),
        (local.influence, "road"),
        (local.JunctionTreeInference,),
    ]:
        with pytest.raises(TypeError, match=r"no probabilities.*PossibilisticInference"):
            query(weather, *arguments)


def test_bars_are_normalised_degrees_and_join_by_maximum():
    model = PossibilisticNetwork([("sign", "town")])
    degrees = np.column_stack([np.ones(10), np.arange(1, 11) / 20])
    states = {"town": list("abcdefghij")}
    model.add_factors(
        PossibilisticFactor("sign", 2, [[1], [1]]),
        PossibilisticFactor("town", 10, degrees, ["sign"], [2], states),
    )
    picture = Picture(plot(model, evidence={"sign": 1}))
    words = {own[0]: own[1:] for own in map(picture.words, picture.boxes)}
    assert words["town"][::2] == [*"defghij", "3 others"]
    assert words["town"][1::2] == [f"{percent}%" for percent in [*range(40, 101, 10), 30]]
    assert any("Degrees of possibility" in text for text, _ in picture.texts)
