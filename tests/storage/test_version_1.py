"""Files that users have saved. Never change or regenerate them: add a folder for a new version."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import LinearGaussianBayesianNetwork

from pgmpy_local import DecisionGraphCPD, DecisionGraphNetwork, PossibilisticNetwork, load, sample
from pgmpy_local.regression.gaussian import GaussianNetwork
from tests.storage.cases import LABELS, VERSION_1, contents, typed


def test_discrete():
    model = load(VERSION_1 / "discrete.json")
    assert (type(model), model.name) == (DecisionGraphNetwork, "garden")
    assert list(model) == ["rain", "heat", "Rasen", 7]
    assert list(model.edges) == [("rain", "Rasen"), ("heat", "Rasen"), (7, "heat")]
    assert model.medians["heat"] == [18.5, 34.0]
    assert model.get_parents("Rasen") == ["rain", "heat"]
    assert model.get_role_dict() == {"latents": [7], "outcomes": ["Rasen"]}
    lawn, rain, heat = model.cpds
    assert list(map(type, model.cpds)) == [DecisionGraphCPD, TabularCPD, TabularCPD]
    bins = [pd.Interval(-np.inf, 30.0), pd.Interval(30.0, np.inf), "missing"]
    states = {"Rasen": ["dürr", "grün"], "heat": bins, "rain": [False, True]}
    assert lawn.variables == ["Rasen", "heat", "rain"]
    assert typed(lawn.state_names) == typed(states)
    assert lawn.get_values().tolist() == [
        [0.25, 0.1, 0.9, 0.1, 0.25, 0.1],
        [0.75, 0.9, 0.1, 0.9, 0.75, 0.9],
    ]
    assert rain.values.tolist() == [2 / 3, 1 / 3]
    assert heat.state_names == {"heat": bins, 7: [0, 1]}
    assert heat.values.tolist() == [[0.333, 1.0], [0.333, 0.0], [0.333, 5e-324]]


def test_possibilistic():
    model = load(VERSION_1 / "possibilistic.json")
    assert (type(model), list(model.edges)) == (PossibilisticNetwork, [("sky", "road")])
    assert typed(model.missing_values) == typed(["?", np.nan, pd.NA, pd.NaT])
    assert model.state_sets == {"sky": {"grey": {"fog", "rain"}}, "any": [0, 1]}
    assert typed(model.states) == typed({"sky": ["clear", "fog", "rain"], "road": [0, 1]})
    assert model.get_factors("sky").values.tolist() == [0.5, 0.25, 1.0]
    assert model.get_factors("road").values.tolist() == [[0.5, 0.0, 0.0], [0.125, 1.0, 1.0]]


@pytest.mark.parametrize(
    ("name", "kind"),
    [("gaussian", GaussianNetwork), ("linear_gaussian", LinearGaussianBayesianNetwork)],
)
def test_gaussian(name, kind):
    model = load(VERSION_1 / f"{name}.json")
    assert (type(model), list(model.edges)) == (kind, [("ads", "sales"), ("price", "sales")])
    assert [(c.variable, c.evidence, c.beta.tolist(), c.std) for c in model.cpds] == [
        ("ads", [], [1e-300], 1.0),
        ("price", [], [9.99], 0.0),
        ("sales", ["price", "ads"], [20.0, -0.30000000000000004, 2.0], 1.5),
    ]


def test_labels():
    assert typed(load(VERSION_1 / "labels.json").states) == typed({"x": LABELS})


@pytest.mark.parametrize("file", sorted(VERSION_1.iterdir()), ids=lambda file: file.name)
def test_it_is_saved_again_whole(file, reloaded):
    assert contents(reloaded(load(file))) == contents(load(file))


def test_medians_are_all_that_it_knows_of_the_numbers():
    model = load(VERSION_1 / "discrete.json")
    model.add_cpds(TabularCPD(7, 2, [[1], [0]]))
    rows = sample(model, 50, random_state=0)
    assert set(rows["heat"]) == {18.5, 34.0, "missing"}
