import itertools
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.inference import Inference, VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import JunctionTreeInference, K2Search, influence
from tests.examples import example_network, random_network, sample
from tests.inference.test_queries import tangle
from tests.naive.inference import joint, matching

ASIA = example_network("asia")


def random_question(seed):
    """Return a network, what is known about it, and every complete row with its weight."""
    rng = np.random.default_rng(seed)
    model = random_network(rng, 6, density=rng.choice([0.2, 0.6]), zeros=0.3 * (seed % 2))
    nodes, states = rng.permutation(list(model)).tolist(), model.states
    row = sample(model, 1, seed).iloc[0]
    do = {nodes[0]: rng.choice(states[nodes[0]])} if seed % 3 == 0 else {}
    evidence = row[nodes[1 : 1 + seed % 3]].to_dict()
    soft = {node: rng.random(len(states[node])) for node in nodes[2 : 2 + seed % 4]}

    rows, chances = joint(model, without=do)
    chances = matching(rows, chances, pd.Series(evidence | do, dtype=object))
    for node, likelihoods in soft.items():
        chances *= likelihoods[rows[node].map(states[node].index)]
    virtual = [
        DiscreteFactor([n], [len(v)], v[::-1], {n: states[n][::-1]}) for n, v in soft.items()
    ]
    known = {"evidence": evidence, "virtual_evidence": virtual, "do": do}
    return model, known, [node for node in nodes if node not in evidence | do], rows, chances


@pytest.mark.parametrize("seed", range(48))
def test_answers_match_enumeration(seed):
    model, known, unknown, rows, chances = random_question(seed)
    engine, states = JunctionTreeInference(model), model.states
    assert engine.evidence_probability(**known) == pytest.approx(chances.sum(), rel=1e-12)
    if not chances.any():
        for question in (
            engine.posteriors,
            engine.map_query,
            lambda **k: engine.query(unknown[:2], **k),
        ):
            with pytest.raises(ValueError, match="is impossible"):
                question(**known)
        return

    def distribution(nodes):
        totals = chances.groupby([rows[node] for node in nodes]).sum() / chances.sum()
        return totals.to_numpy().reshape([len(states[node]) for node in nodes])

    posteriors, apart = engine.posteriors(**known), engine.query(unknown, joint=False, **known)
    assert list(posteriors.index) == [(node, state) for node in model for state in states[node]]
    for node in model:
        np.testing.assert_allclose(posteriors[node], distribution([node]), atol=1e-12)
    for node in unknown:
        np.testing.assert_allclose(apart[node].values, distribution([node]), atol=1e-12)
    for nodes in unknown[:1], unknown[:2], unknown[:-4:-1], unknown:
        factor, expected = engine.query(nodes, **known), distribution(nodes)
        assert (factor.variables, factor.state_names) == (nodes, {n: states[n] for n in nodes})
        np.testing.assert_allclose(factor.values, expected, atol=1e-12)
        best = engine.map_query(nodes, **known)
        assert expected[*(states[n].index(best[n]) for n in nodes)] == pytest.approx(expected.max())
    assert engine.map_query(**known) == best


@pytest.mark.parametrize("name", ["alarm", "hailfinder", "hepar2", "win95pts"])
def test_posteriors_match_pgmpy(name):
    model = example_network(name)
    evidence = sample(model, 1, seed=0).iloc[0].sample(5, random_state=0).to_dict()
    rescaled = model.copy()
    for cpd in rescaled.cpds:
        cpd.normalize()
    posteriors = JunctionTreeInference(model).posteriors(evidence)
    theirs = VariableElimination(rescaled)
    for node in sorted(set(model) - set(evidence)):
        np.testing.assert_allclose(
            posteriors[node], theirs.query([node], evidence).values, rtol=0, atol=1e-12
        )


def test_virtual_evidence_means_what_it_does_in_pgmpy():
    virtual = [TabularCPD("xray", 2, [[0.9], [0.2]], state_names={"xray": ASIA.states["xray"]})]
    expected = VariableElimination(ASIA).query(["lung"], virtual_evidence=virtual).values
    for given in virtual, [TabularCPD("xray", 2, [[0.9], [0.2]])]:
        np.testing.assert_allclose(
            JunctionTreeInference(ASIA).query(["lung"], None, given).values, expected
        )


def test_it_serves_as_pgmpys_engine():
    rows = sample(ASIA, 20, seed=0).drop(columns=["lung", "bronc"]).astype(str)
    assert issubclass(JunctionTreeInference, Inference)
    pd.testing.assert_frame_equal(
        ASIA.predict(rows, algo=JunctionTreeInference), ASIA.predict(rows)
    )


def test_evidence_may_be_a_number_or_missing():
    people = pd.DataFrame({"age": np.arange(100) + 0.5, "adult": np.arange(100) >= 18, "alive": 1})
    model = K2Search(bins={"age": [18]}).fit(people).model_
    engine, young = JunctionTreeInference(model), model.states["age"][0]
    for age in 18, np.float32(3), -1e9:
        assert engine.posteriors({"age": age}).equals(engine.posteriors({"age": young}))
    assert engine.posteriors({"age": np.nan, "adult": None}).equals(engine.posteriors())
    assert engine.map_query(do={"age": 18.5}) == {"adult": True, "alive": 1}
    assert engine.query(["alive", "adult"]).values.shape == (1, 2)


@pytest.mark.parametrize(
    ("question", "message"),
    [
        ({"variables": ["Lung"]}, "no node 'Lung'. Its nodes are"),
        ({"variables": "lung"}, r"such as \['lung'\]"),
        ({"variables": ["lung", "lung"]}, "each once"),
        ({"evidence": {"age": 3}}, "no node 'age'"),
        (
            {"evidence": {"smoke": "pipe"}},
            "'smoke' has no state 'pipe'. Its states are 'yes', 'no'",
        ),
        ({"evidence": {"smoke": {"yes": 1}}}, "'smoke' has no state"),
        ({"evidence": [("smoke", "yes")]}, "evidence must be a dict"),
        ({"evidence": {"bronc": "no"}}, "'bronc' is asked about"),
        ({"evidence": {"tub": "no"}, "do": {"tub": "yes"}}, "Both evidence and do name 'tub'"),
        ({"evidence": {"lung": "yes", "either": "no"}}, "'either': 'no'} is impossible"),
        ({"virtual_evidence": [TabularCPD("tub", 3, [[1], [0], [0]])]}, "'tub' has the states"),
        ({"do": {"tub": None}}, "do gives 'tub' no value"),
        ({"virtual_evidence": ASIA.get_cpds("asia")}, "must be a list"),
        ({"virtual_evidence": [ASIA.get_cpds("tub")]}, "over one node each"),
    ],
)
def test_faults_are_named(question, message):
    with pytest.raises((TypeError, ValueError), match=message):
        JunctionTreeInference(ASIA).query(**{"variables": ["bronc"]} | question)


def test_only_a_question_that_needs_a_huge_clique_is_refused_and_at_once():
    model, effects = tangle(30)
    engine, evidence = JunctionTreeInference(model), effects.iloc[0].to_dict()
    expected = 0.9 / (0.9 + 0.3 + 0.3 + 0.8)
    assert engine.query(["c0", "c1"], {"c0c1": 0}).values[0, 0] == pytest.approx(expected)
    tracemalloc.start()
    with pytest.raises(ValueError, match=r"more than 67,108,864 cells, among 'c\d+'"):
        engine.posteriors(evidence)
    with pytest.raises(ValueError, match="joint distribution has 1,073,741,824 cells"):
        engine.query([f"c{i}" for i in range(30)])
    assert tracemalloc.get_traced_memory()[1] < 10**7
    tracemalloc.stop()


@pytest.mark.parametrize("seed", range(8))
def test_influence_matches_enumeration(seed):
    model = random_network(np.random.default_rng(seed), 5, density=0.5, zeros=0.3 * (seed % 2))
    evidence = sample(model, 1, seed).iloc[0][["v4"]]
    rows, chances = joint(model)
    chances = matching(rows, chances, evidence)
    found = influence(model, "v1", evidence.to_dict())
    assert sorted(found.index) == ["v0", "v2", "v3"]
    assert found["mutual_information"].is_monotonic_decreasing
    for node, row in found.iterrows():
        table = pd.crosstab(rows[node], rows["v1"], chances, aggfunc="sum", normalize=True)
        table = table[table.any(axis=1)]
        information = sum(
            p * np.log(p / table.loc[x].sum() / table[y].sum())
            for x, y in itertools.product(table.index, table.columns)
            if (p := table.loc[x, y])
        )
        posteriors = table.div(table.sum(axis=1), axis=0)
        moved = posteriors[row["state"]]
        expected = [information, np.ptp(posteriors, axis=0).max(), moved.min(), moved.max()]
        assert row.drop("state").tolist() == pytest.approx(expected, abs=1e-12)


def unrelated(**states):
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(states)
    for node, own in states.items():
        values = np.arange(1.0, len(own) + 1)[:, None]
        model.add_cpds(TabularCPD(node, len(own), values / values.sum(), state_names={node: own}))
    return JunctionTreeInference(model)


def test_booleans_beside_numbers():
    engine = unrelated(flag=[True, False], count=[0, 1, 2], code=[1, 0])
    posteriors = engine.posteriors(virtual_evidence=[TabularCPD("flag", 2, [[1], [0]])])
    assert (posteriors["flag", True], posteriors["flag"][False]) == (1, 0)
    assert repr(posteriors["count"].index.tolist()) == "[0, 1, 2]"
    with pytest.raises(ValueError, match="by position or by state"):
        engine.posteriors(virtual_evidence=[TabularCPD("code", 2, [[1], [0]])])


def test_a_rounded_table_does_not_move_its_parents():
    model = ASIA.copy()
    model.get_cpds("tub").values[:, 0] *= 0.995
    engine, expected = JunctionTreeInference(model), ASIA.get_cpds("asia").values
    np.testing.assert_allclose(engine.posteriors()["asia"], expected)
    np.testing.assert_allclose(engine.query(["tub", "asia"], joint=False)["asia"].values, expected)
