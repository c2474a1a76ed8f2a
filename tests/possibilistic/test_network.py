import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.base import DAG
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import ApproxInference, BeliefPropagation, CausalInference, VariableElimination
from pgmpy.metrics import SHD, StructureScore
from pgmpy.models import DiscreteBayesianNetwork, DiscreteMarkovNetwork
from pgmpy.sampling import BayesianModelSampling

from pgmpy_local import PossibilisticFactor, PossibilisticNetwork, measures
from tests.naive import possibility as naive
from tests.possibilistic.cases import random_case, random_network, random_structure

STATES = {"sky": ["clear", "fog", "rain"], "road": ["dry", "wet"]}


@pytest.fixture
def weather():
    model = PossibilisticNetwork([("sky", "road")])
    model.add_factors(
        PossibilisticFactor("sky", 3, [[1], [0.4], [0.7]], state_names=STATES),
        PossibilisticFactor("road", 2, [[1, 1, 0], [0.2, 0.2, 1]], ["sky"], [3], STATES),
    )
    return model


def fit(case, seed, **options):
    model = random_structure(seed, case.frame)
    counts = {"sample_weight": case.weights, "weight_type": "frequency"}
    return model.fit(case.frame, state_names=case.state_names, **counts, **options)


@pytest.mark.parametrize("seed", range(18))
def test_degrees_of_rows_equal_enumeration(seed):
    case = random_case(seed)
    model = random_network(seed, case.state_names)
    joint = naive.network_distribution(model)
    greatest = [naive.project(joint, [], row)[()] for row in case.rows]
    assert model.possibility(case.frame).tolist() == greatest
    expected = naive.degree_sums(joint, case.rows, case.weights)
    assert model.degree_sums(case.frame, case.weights) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize("seed", range(9))
def test_unmerged_factors_are_the_projections(seed):
    case = random_case(seed)
    joint = naive.data_distribution(case.rows, case.weights, case.state_names.values())
    for factor in fit(case, seed, projection="exact").get_factors():
        family = [case.frame.columns.get_loc(name) for name in factor.variables]
        for cell, degree in naive.project(joint, family).items():
            assert factor.values[cell] == pytest.approx(degree)


@pytest.mark.parametrize("seed", range(9))
def test_by_default_a_degree_is_the_share_of_rows_that_allow_it(seed):
    case = random_case(seed)
    for factor in fit(case, seed).get_factors():
        family = [case.frame.columns.get_loc(name) for name in factor.variables]
        rows = [[row[variable] for variable in family] for row in case.rows]
        shares = naive.data_distribution(rows, case.weights, factor.state_names.values())
        np.testing.assert_allclose(factor.values.ravel(), list(shares.values()))


@pytest.mark.parametrize("projection", ["exact", "upper"])
@pytest.mark.parametrize("merging", [None, "unrestricted", "levelwise"])
@pytest.mark.parametrize("measure", [*measures.names("possibilistic"), "adaptive_dirichlet"])
def test_a_network_never_falls_below_the_data(measure, merging, projection):
    for seed in range(6):
        case = random_case(seed)
        joint = naive.data_distribution(case.rows, case.weights, case.state_names.values())
        model = fit(case, seed, measure=measure, merging=merging, projection=projection)
        degrees = naive.network_distribution(model)
        assert all(degrees[cell] >= degree - 1e-12 for cell, degree in joint.items())


@pytest.mark.parametrize("measure", ["specificity_gain_ratio", "adaptive_dirichlet"])
@pytest.mark.parametrize("seed", range(9))
def test_merging_only_raises_degrees_and_keeps_impossible_configurations(seed, measure):
    case = random_case(seed, n_rows=12)
    plain, merged = fit(case, seed), fit(case, seed, measure=measure, merging="unrestricted")
    for before, after in zip(plain.get_factors(), merged.get_factors(), strict=True):
        assert (after.values >= before.values).all()
        assert (after.values.any(axis=0) == before.values.any(axis=0)).all()
        assert after.n_leaves <= before.n_leaves


def test_quality_on_the_votes_without_arcs(votes):
    model = PossibilisticNetwork()
    model.add_nodes_from(votes)
    expected = {"avg": 15.967, "min": 15.724, "max": 16.324}
    model.fit(votes, projection="exact")
    assert model.degree_sums(votes) == pytest.approx(expected, abs=5e-4)


def test_quality_of_the_votes_own_distribution(votes):
    model = PossibilisticNetwork([(vote, "Class") for vote in votes.columns[:-1]])
    expected = {"avg": 6.372, "min": 5.600, "max": 7.701}
    model.fit(votes, projection="exact")
    assert model.degree_sums(votes) == pytest.approx(expected, abs=5e-4)


def test_sums_need_no_enumeration():
    """A chain in which neighbours are fully possible only if equal, with 2^199 completions."""
    model = PossibilisticNetwork([(i, i + 1) for i in range(199)])
    model.add_factors(PossibilisticFactor(0, 2, [[1], [1]]))
    for i in range(199):
        model.add_factors(PossibilisticFactor(i + 1, 2, [[1, 0], [0, 1]], [i], [2]))
    sums = model.degree_sums(pd.DataFrame([[0] + [None] * 199]))
    assert sums == pytest.approx({"avg": 2.0**-199, "min": 0, "max": 1}, abs=0)


def test_possibility_keeps_the_index_and_every_row(weather):
    data = pd.DataFrame({"road": ["wet", None, "dry"], "note": [0.5, None, 1.5]}, list("cab"))
    expected = pd.Series([0.7, 1, 1], list("cab"), name="possibility")
    pd.testing.assert_series_equal(weather.possibility(data), expected)


def test_blank_rows_add_nothing_to_the_sums(weather):
    data = pd.DataFrame({"sky": ["fog", None], "road": [None, None]})
    assert weather.degree_sums(data) == pytest.approx({"avg": 0.3, "min": 0.2, "max": 0.4})


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ({"road": ["icy"]}, "'road' holds 'icy'"),
        ({"road": [{"wet", "icy"}]}, "'road' holds 'icy'"),
        ({"sky": ["fog"], " Road": ["wet"]}, "' Road', but the network calls it 'road'"),
        ({"wind": ["calm"]}, "none of the network's columns"),
    ],
)
def test_possibility_refuses_data_that_it_would_misread(weather, data, message):
    with pytest.raises(ValueError, match=message):
        weather.possibility(pd.DataFrame(data))


def test_reads_data_as_it_was_fitted():
    data = pd.DataFrame({"base": ["A", "G", "R", "?", "C"], "n": [0, 0, 0, 1, 1]})
    options = {"missing_values": ["?"], "state_sets": {"base": {"R": {"A", "G"}}}}
    model = PossibilisticNetwork([("base", "n")]).fit(data, merging=None, **options)
    options["state_sets"]["base"]["R"].clear()
    refitted = model.copy().fit(data, merging=None)
    for network in model, refitted, pickle.loads(pickle.dumps(model)):
        assert network.possibility(data).tolist() == [0.4] * 5


def test_a_copy_is_independent(weather):
    weather.latents = {"sky"}
    copy = weather.copy()
    copy.get_factors("sky").values[0] = 0
    assert (type(copy), copy.latents) == (PossibilisticNetwork, {"sky"})
    assert copy == weather
    assert weather.get_factors("sky").values[0] == 1


def test_pgmpys_graph_tools_and_metrics_accept_it(asia):
    arcs = [("smoke", "lung"), ("lung", "either"), ("tub", "either")]
    model = PossibilisticNetwork(arcs).fit(asia)
    assert not model.is_dconnected("smoke", "tub")
    assert set(model.get_markov_blanket("lung")) == {"smoke", "either", "tub"}
    assert model.get_independencies() == DAG(arcs).get_independencies()
    assert set(model.get_ancestral_graph(["lung"])) == {"smoke", "lung"}
    assert model.moralize().has_edge("lung", "tub")
    assert set(model.to_pdag().directed_edges) == set(arcs[1:])
    assert list(nx.topological_sort(model))[-1] == "either"
    assert SHD()(DAG([("lung", "smoke"), *arcs[1:]]), model) == 1
    score = StructureScore(scoring_method="k2")
    assert score(asia, model) == pytest.approx(score(asia, DAG(arcs)))
    assert set(DiscreteBayesianNetwork(model).edges) == set(arcs)


@pytest.mark.parametrize("inference", [VariableElimination, BeliefPropagation])
def test_exact_probabilistic_inference_is_told_the_remedy(weather, inference):
    with pytest.raises(TypeError, match="PossibilisticInference"):
        inference(weather)


def test_no_other_probabilistic_tool_takes_degrees(weather):
    with pytest.raises(ValueError, match="Bayesian Network"):
        ApproxInference(weather)
    with pytest.raises(TypeError, match="DiscreteBayesianNetwork"):
        BayesianModelSampling(weather)
    with pytest.raises(TypeError, match="PossibilisticInference"):
        CausalInference(weather).query(["road"], show_progress=False)
    with pytest.raises(ValueError, match="TabularCPD"):
        DiscreteBayesianNetwork(weather).add_cpds(*weather.get_factors())
    markov = DiscreteMarkovNetwork([("sky", "road")])
    markov.add_factors(*weather.get_factors())
    with pytest.raises(AttributeError):
        VariableElimination(markov).query(["road"])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda m: m.add_node("wind"), "'wind' has no factor"),
        (lambda m: m.remove_edge("sky", "road"), "'road' has the parents"),
        (lambda m: m.remove_node("sky"), "'road' has the parents"),
        (lambda m: m.add_edge("road", "sky"), "form a cycle"),
        (lambda m: m.add_factors(PossibilisticFactor("sky", 3, [[1]] * 3)), "other states for"),
        (lambda m: m.get_factors("sky").values.fill(2), "from 0 to 1"),
        (lambda m: setattr(m, "missing_values", ["fog"]), "'fog' of 'sky' marks a missing"),
    ],
)
def test_an_inconsistent_network_answers_nothing(weather, change, message):
    change(weather)
    with pytest.raises(ValueError, match=message):
        weather.possibility(pd.DataFrame({"road": ["wet"]}))


def test_add_factors_takes_only_factors_of_its_nodes(weather):
    with pytest.raises(TypeError, match="not TabularCPD"):
        weather.add_factors(TabularCPD("sky", 2, [[0.5], [0.5]]))
    with pytest.raises(ValueError, match="no node 'wind'"):
        weather.add_factors(PossibilisticFactor("wind", 1, [[1]]))


def test_fit_refuses_an_oversized_family_by_name():
    data = pd.DataFrame(np.random.default_rng(0).integers(20, size=(200, 9)))
    with pytest.raises(ValueError, match="Node 8 is too large"):
        PossibilisticNetwork([(parent, 8) for parent in range(8)]).fit(data)
