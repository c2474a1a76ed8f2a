from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import PossibilisticFactor, PossibilisticInference, PossibilisticNetwork
from tests.naive import possibility as naive
from tests.possibilistic.cases import random_case, random_network

SEEDS = range(12)


def problems(seed):
    """Yield an inference, its joint distribution, and possible evidence as a dict and as a row."""
    case = random_case(seed + seed // 2, n_rows=8)
    model = random_network(seed, case.state_names)
    inference, joint = PossibilisticInference(model), naive.network_distribution(model)
    for cells, row in zip(case.frame.to_dict("records"), case.rows, strict=True):
        if naive.project(joint, [], row)[()]:
            yield inference, joint, {k: v for k, v in cells.items() if v is not None}, row


@pytest.mark.parametrize("seed", SEEDS)
def test_query_equals_enumeration(seed):
    rng = np.random.default_rng(seed)
    for inference, joint, evidence, row in problems(seed):
        variables = rng.permutation(5)[: rng.integers(1, 4)].tolist()
        names, expected = [f"v{v}" for v in variables], naive.project(joint, variables, row)
        result = inference.query(names, evidence)
        assert result.variables == names
        assert {cell: result.values[cell] for cell in expected} == expected
        normalised = inference.query(names, evidence, normalize=True).values
        np.testing.assert_allclose(normalised * max(expected.values()), result.values)
        for name, marginal in inference.query(names, evidence, joint=False).items():
            assert marginal.values.tolist() == list(
                naive.project(joint, [int(name[1])], row).values()
            )


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("variables", [None, ["v3"], ["v4", "v1"]])
def test_explanation_is_most_possible(seed, variables):
    for inference, joint, evidence, row in problems(seed):
        explanation = inference.map_query(variables, evidence)
        undecided = [f"v{v}" for v in range(5) if len(row[v]) > 1 or f"v{v}" not in evidence]
        assert list(explanation) == (variables or undecided)
        degrees = naive.project(joint, [int(name[1]) for name in explanation], row)
        assert degrees[tuple(explanation.values())] == max(degrees.values())


@pytest.mark.parametrize("seed", SEEDS)
def test_necessity_equals_enumeration(seed):
    for inference, joint, evidence, row in problems(seed):
        best = inference.map_query(["v0", "v2"], evidence)
        event = {"v0": {0, best["v0"]}, "v2": best["v2"]}
        degrees = naive.project(joint, [0, 2], row)
        against = [d for (a, b), d in degrees.items() if a not in event["v0"] or b != event["v2"]]
        expected = 1 - max(against, default=0) / max(degrees.values())
        assert inference.necessity(event, evidence) == pytest.approx(expected)


@pytest.mark.parametrize("seed", SEEDS)
def test_batch_prediction_equals_enumeration_and_single_queries(seed):
    case = random_case(seed, n_rows=15)
    model = random_network(seed, case.state_names)
    inference, joint = PossibilisticInference(model), naive.network_distribution(model)
    degrees = inference.predict_possibility(case.frame, "v2")
    predicted = inference.predict(case.frame, "v2")
    for i, row in enumerate(case.rows):
        hidden = (*row[:2], set(case.state_names["v2"]), *row[3:])
        expected = list(naive.project(joint, [2], hidden).values())
        assert degrees.loc[i].tolist() == expected
        assert expected[int(predicted[i])] == max(expected)
        if not any(expected):
            continue
        evidence = case.frame.loc[i].drop("v2").to_dict()
        assert inference.map_query(["v2"], evidence) == {"v2": predicted[i]}


@pytest.fixture
def inference():
    states = {"sky": ["clear", "rain"], "road": ["dry", "wet"], "owl": [False, True]}
    model = PossibilisticNetwork([("sky", "road")])
    model.add_node("owl")
    model.add_factors(
        PossibilisticFactor("sky", 2, [[1], [1]], state_names=states),
        PossibilisticFactor("road", 2, [[1, 0], [0.2, 0.8]], ["sky"], [2], states),
        PossibilisticFactor("owl", 2, [[0], [0.1]], state_names=states),
    )
    return PossibilisticInference(model)


def test_an_unrelated_low_degree_levels_the_answer_but_not_the_choice(inference):
    assert inference.query(["sky"], {"road": "wet"}).values.tolist() == [0.1, 0.1]
    assert inference.map_query(["sky"], {"road": "wet"}) == {"sky": "rain"}
    assert inference.map_query(evidence={"road": "wet"}) == {"sky": "rain", "owl": True}


def test_a_levelled_explanation_still_suits_its_factors():
    model = PossibilisticNetwork([("a", "b"), ("b", "c"), ("c", "z")])
    model.add_factors(
        PossibilisticFactor("a", 2, [[1], [1]]),
        PossibilisticFactor("b", 2, [[0.2, 0.2], [1, 1]], ["a"], [2]),
        PossibilisticFactor("c", 2, [[0.2, 0.2], [0.2, 1]], ["b"], [2]),
        PossibilisticFactor("z", 2, [[1, 1], [0.1, 0.1]], ["c"], [2]),
    )
    assert PossibilisticInference(model).map_query(["b", "c"], {"z": 1}) == {"b": 1, "c": 1}


def test_results_carry_names_types_and_the_index(inference):
    assert inference.query(["road", "owl"]).get_value(road="wet", owl=True) == 0.1
    data = pd.DataFrame({"road": ["wet", "dry"], "sky": ["junk", 3.5]}, index=["b", "b"])
    expected = pd.Series(["rain", "clear"], data.index, name="sky")
    pd.testing.assert_series_equal(inference.predict(data, "sky"), expected)
    degrees = inference.predict_possibility(data, "sky", normalize=True)
    assert degrees.to_dict("list") == {"clear": [1, 1], "rain": [1, 0]}
    assert inference.predict(data[["road"]], "owl").dtype == bool


@pytest.mark.parametrize("evidence", [{"sky": "rain", "road": "dry"}, {"owl": False}])
def test_impossible_evidence_is_an_error(inference, evidence):
    for ask, about in [
        (inference.query, ["sky"]),
        (inference.map_query, None),
        (inference.necessity, {"sky": "rain"}),
    ]:
        with pytest.raises(ValueError, match="has degree 0"):
            ask(about, evidence)


def test_a_row_of_degree_0_gets_the_least_contradicted_state(inference):
    data = pd.DataFrame({"owl": False, "road": ["wet", "dry"]})
    assert inference.predict(data, "sky").tolist() == ["rain", "clear"]
    for normalize in False, True:
        degrees = inference.predict_possibility(data, "sky", normalize=normalize)
        assert degrees.to_numpy().tolist() == [[0, 0], [0, 0]]


def test_a_value_that_is_no_state_is_refused_or_counts_as_missing(inference):
    data = pd.DataFrame({"road": ["icy", None]})
    for predict in inference.predict, inference.predict_possibility:
        with pytest.raises(ValueError, match="'road' holds 'icy'"):
            predict(data, "sky")
        icy, missing = predict(data, "sky", errors="coerce").to_numpy().tolist()
        assert icy == missing


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        (("sky",), TypeError, r"\['sky'\]"),
        (([],), ValueError, "one or more"),
        ((["sky", "sky"],), ValueError, "each once"),
        ((["wind"],), ValueError, "no node 'wind'"),
        ((["sky"], {"wind": 1}), ValueError, "no node 'wind'"),
        ((["sky"], {"road": "icy"}), ValueError, "'road' has no state 'icy'"),
        ((["sky"], {"road": set()}), ValueError, "'road' is an empty set"),
        ((["sky"], [("road", "wet")]), TypeError, "must be a dict"),
    ],
)
def test_refuses_bad_queries(inference, arguments, error, message):
    with pytest.raises(error, match=message):
        inference.query(*arguments)


def test_refuses_a_bayesian_network():
    with pytest.raises(TypeError, match="must be a PossibilisticNetwork"):
        PossibilisticInference(DiscreteBayesianNetwork([("a", "b")]))


def test_an_oversized_elimination_is_refused_unless_evidence_cuts_it():
    """Small factors that tie every two of eight variables of 20 states together."""
    roots, model = list(range(8)), PossibilisticNetwork()
    for pair in combinations(roots, 2):
        model.add_edges_from((root, pair) for root in pair)
        model.add_factors(PossibilisticFactor(pair, 2, np.ones((2, 400)), pair, [20, 20]))
    model.add_factors(*(PossibilisticFactor(root, 20, np.ones((20, 1))) for root in roots))
    inference = PossibilisticInference(model)
    for variables in [0], roots:
        with pytest.raises(ValueError, match="table of 25,600,000,000 cells"):
            inference.query(variables)
    assert inference.query([0], dict.fromkeys(roots[3:], 0)).values.tolist() == [1] * 20
