"""Files that users have saved. Never change or regenerate them: add a folder for a new version."""

import pandas as pd
import pytest

from pgmpy_local import DecisionGraphNetwork, impute, load, sample
from pgmpy_local.data.histogram import Histogram
from pgmpy_local.data.steps import Step
from tests.storage.cases import VERSION_1, VERSION_2, contents


def test_columns():
    model = load(VERSION_2 / "columns.json")
    assert model.histograms["hours"] == ((0, 39, 40, 100), (39, 101, 60), Step(0))
    assert model.histograms["pay"].step == Step()
    assert model.medians["hours"] == [20, 40, 70]
    size = pd.CategoricalDtype(["S", "L"], ordered=True)
    assert sample(model, 3, random_state=0).dtypes.tolist() == ["int16", "float64", size, "string"]


@pytest.mark.parametrize("file", sorted(VERSION_1.iterdir()), ids=lambda file: file.name)
def test_it_holds_all_that_version_1_did(file):
    assert contents(load(VERSION_2 / file.name)) == contents(load(file))


@pytest.mark.parametrize("file", sorted(VERSION_2.iterdir()), ids=lambda file: file.name)
def test_it_is_saved_again_whole(file, reloaded):
    model, again = load(file), reloaded(load(file))
    assert contents(again) == contents(model)


def test_answers_are_those_of_the_release_that_wrote_it():
    model = load(VERSION_2 / "columns.json")
    rows = pd.DataFrame({"hours": [40, None, 7], "pay": [None, 12.5, None]})
    assert impute(model, rows).round(6).to_numpy().tolist() == [
        [40.0, 10.287537],
        [40.0, 12.5],
        [7.0, 7.265346],
    ]
    assert sample(model, 3, random_state=0).round(6).to_numpy().tolist() == [
        [49, 13.857954, "S", "Ulm"],
        [40, 4.03324, "L", "Ulm"],
        [40, 6.886779, "L", "Ulm"],
    ]


def test_a_network_that_was_pickled_with_it_keeps_its_columns():
    model = load(VERSION_2 / "columns.json")
    state = {name: value for name, value in vars(model).items() if name != "schema"}
    histograms = {n: Histogram(e, c, step.decimals) for n, (e, c, step) in model.histograms.items()}
    state |= {"dtypes": model.dtypes, "histograms": histograms}
    state["cpds"] = [cpd.copy() for cpd in model.cpds]
    for cpd in state["cpds"]:
        del cpd.schema
    unpickled = DecisionGraphNetwork.__new__(DecisionGraphNetwork)
    unpickled.__setstate__(state)
    assert sample(unpickled, 9, random_state=0).equals(sample(model, 9, random_state=0))
