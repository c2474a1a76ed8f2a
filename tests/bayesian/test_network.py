import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import BeliefPropagation, VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import DecisionGraphNetwork, DecisionGraphSearch, load, save
from tests.examples import assert_same_network, blank, example_network, random_network, sample
from tests.inference.test_queries import tangle
from tests.naive.inference import joint, matching


def ours(model):
    network = DecisionGraphNetwork()
    network.add_nodes_from(model)
    network.add_edges_from(model.edges)
    network.add_cpds(*model.cpds)
    return network


@pytest.fixture(scope="module")
def people():
    rng = np.random.default_rng(0)
    age = rng.uniform(0, 80, 500)
    return pd.DataFrame(
        {"age": age, "works": (age > 20) & (age < 60), "pet": rng.choice(["cat", "dog"], 500)}
    )


@pytest.fixture(scope="module")
def model(people):
    return DecisionGraphSearch(bins={"age": [20, 60]}).fit(people).model_


@pytest.mark.filterwarnings("ignore:invalid value:RuntimeWarning:pgmpy")  # It takes 0/0 for 0.
@pytest.mark.parametrize("seed", range(16))
def test_belief_propagation_matches_enumeration(seed):
    model = ours(random_network(np.random.default_rng(seed), 7, seed / 20, zeros=0.2 * (seed % 2)))
    tree = model.to_junction_tree()
    assert tree.check_model()
    assert nx.is_tree(tree)
    for node in model:
        assert nx.is_connected(
            nx.Graph(tree.edges).subgraph(c for c in tree if node in c) or nx.path_graph(1)
        )

    (rows, chances), engine = joint(model), BeliefPropagation(model)
    evidence = sample(model, 1, seed).iloc[0][["v0", "v6"]]
    chances = matching(rows, chances, evidence)
    for node in "v1", "v3", "v5":  # The engine builds its tree again after each query.
        expected = chances.groupby(rows[node]).sum() / chances.sum()
        np.testing.assert_allclose(
            engine.query([node], evidence.to_dict()).values, expected, atol=1e-9
        )


@pytest.mark.parametrize(("name", "n_cells"), [("alarm", 144), ("hailfinder", 3_267)])
def test_the_largest_clique_is_no_larger_than_by_min_fill(name, n_cells):
    factors = ours(example_network(name)).to_junction_tree().get_factors()
    assert max(factor.values.size for factor in factors) <= n_cells


def test_a_junction_tree_that_no_memory_holds_is_refused():
    with pytest.raises(ValueError, match="Use JunctionTreeInference"):
        ours(tangle(30)[0]).to_junction_tree()


@pytest.mark.parametrize("seed", range(6))
def test_predictions_are_pgmpys(seed):
    theirs = random_network(np.random.default_rng(seed), 6, density=0.5)
    complete = sample(theirs, 12, seed).drop(columns=["v1", "v4"]).astype(str).iloc[::-1]
    found, expected = (m.predict_probability(complete) for m in (ours(theirs), theirs))
    pd.testing.assert_frame_equal(found, expected, check_like=True)
    for rows in complete, blank(complete, 0.2, seed):
        found, expected = (m.predict(rows) for m in (ours(theirs), theirs))
        assert list(found.index) == list(expected.index)
        assert list(found) == [*rows, "v1", "v4"]
        assert found.to_dict() == expected.to_dict()


def test_stochastic_predictions_follow_the_posterior():
    model = ours(example_network("asia"))
    rows = pd.DataFrame({"xray": ["yes"] * 20_000})
    drawn = model.predict(rows, stochastic=True, seed=0)
    expected = VariableElimination(model).query(["lung", "tub"], {"xray": "yes"})
    found = pd.crosstab(drawn["lung"], drawn["tub"], normalize=True).loc[
        ["yes", "no"], ["yes", "no"]
    ]
    np.testing.assert_allclose(found, expected.values, atol=0.01)
    assert drawn.equals(model.predict(rows, stochastic=True, seed=0))


def test_predictions_take_numbers_and_gaps(model, people):
    rows = pd.DataFrame({"age": [30.5, 70, None], "pet": ["cat", None, "dog"]})
    chances = model.predict_probability(rows)
    assert list(chances) == ["works_False", "works_True"]
    np.testing.assert_allclose(chances["works_True"], [1, 0, people["works"].mean()], atol=0.01)
    filled = model.predict(rows.assign(works=[None, None, True]))
    middle = people["age"][people["works"]].quantile(interpolation="lower")
    assert filled[["age", "works"]].to_numpy().tolist() == [
        [30.5, True],
        [70, False],
        [pytest.approx(middle, abs=0.5), True],
    ]


@pytest.mark.parametrize("method", ["predict", "predict_probability"])
def test_predictions_refuse_what_pgmpys_do(model, people, method):
    with pytest.raises(ValueError, match="nothing to predict"):
        getattr(model, method)(people)
    with pytest.raises(ValueError, match="'town', which is not in the model"):
        getattr(model, method)(people[["age"]].assign(town=1))


def test_its_class_and_its_bins_survive(model, tmp_path):
    model = model.with_role("outcomes", "works")
    save(model, tmp_path / "model.json")
    for other in model.copy(), pickle.loads(pickle.dumps(model)), load(tmp_path / "model.json"):
        assert_same_network(other, model)
        assert type(other) is type(other.do("works")) is DecisionGraphNetwork
        assert other.medians == other.do("works").medians == model.medians != {}
        assert other.outcomes == {"works"}
    assert isinstance(model, DiscreteBayesianNetwork)
    assert not model.nodes["age"]


def test_a_copy_is_independent(model):
    before, copy = pickle.dumps(model), model.copy()
    copy.medians["age"].clear()
    copy.with_role("exposures", "pet", inplace=True)
    copy.get_cpds("pet").values[:] = 0
    copy.remove_node("works")
    assert pickle.dumps(model) == before
