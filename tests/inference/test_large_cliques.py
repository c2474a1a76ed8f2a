"""Networks whose cliques take many blocks, checked against their whole joint distribution."""

import itertools
import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import JunctionTreeInference, influence, predict_proba
from pgmpy_local import sample as draw
from pgmpy_local.data import Schema, Variable
from pgmpy_local.inference import propagation
from pgmpy_local.inference.evidence import StateReader
from pgmpy_local.inference.planning import best_plan, plan_elimination
from pgmpy_local.inference.ranking import joints_with
from pgmpy_local.model import DiscreteNetwork
from tests.examples import example_network, sample


@pytest.fixture(params=[0, math.inf], ids=["messages", "tables"])
def either_kernel(request, monkeypatch):
    monkeypatch.setattr(propagation, "_MANY_CELLS", request.param)


def with_parents(rng, n_states, parents, zeros):
    """Draw the CPDs of the nodes 0, 1 and so on."""
    model = DiscreteBayesianNetwork([(p, v) for v, own in enumerate(parents) for p in own])
    model.add_nodes_from(range(len(n_states)))
    for v, own in enumerate(parents):
        shape = [n_states[p] for p in own]
        values = rng.random((n_states[v], math.prod(shape)))
        values *= (rng.random(values.shape) >= zeros) | (values == values.max(axis=0))
        model.add_cpds(TabularCPD(v, n_states[v], values / values.sum(axis=0), own, shape))
    return model


def tangled(rng, n_states, zeros):
    parents = [rng.permutation(v)[:3].tolist() for v in range(len(n_states))]
    return with_parents(rng, n_states, parents, zeros)


def whole_joint(model, likelihoods):
    operands = [(cpd.values, cpd.variables) for cpd in model.cpds]
    operands += [(values, [v]) for v, values in likelihoods.items()]
    return np.einsum(*itertools.chain(*operands), range(len(model)), optimize=True)


def margin(joint, *nodes):
    return np.einsum(joint, range(joint.ndim), nodes) / joint.sum()


# Soft evidence on these scales makes the kernel of blocks give up.
@pytest.mark.usefixtures("either_kernel")
@pytest.mark.parametrize("scale", [1, 1e-250, 1e250])
@pytest.mark.parametrize("seed", range(24))
def test_answers_match_the_whole_joint(seed, scale):
    rng = np.random.default_rng(seed)
    n_states = [[2] * 17, [3, 4] * 5, [5, 7, 6, 4, 8, 5, 6], [2, 600, 3, 4, 5, 2]][seed % 4]
    model = tangled(rng, n_states, zeros=[0, 0.5, 0.9][seed % 3])
    seen, within, soft, *others = rng.permutation(len(n_states)).tolist()
    evidence = {seen: rng.integers(n_states[seen]), within: {0, n_states[within] - 1}}
    likelihoods = {
        v: np.isin(range(n_states[v]), list(cell) if v == within else cell)
        for v, cell in evidence.items()
    }
    likelihoods[soft] = rng.random(n_states[soft])
    virtual = [DiscreteFactor([soft], [n_states[soft]], scale * likelihoods[soft])]
    joint = whole_joint(model, likelihoods)

    engine = JunctionTreeInference(model)
    found = engine.evidence_probability(evidence, virtual)
    assert found / scale == pytest.approx(joint.sum(), rel=1e-11, abs=0)
    if not joint.any():
        with pytest.raises(ValueError, match="with the virtual evidence is impossible"):
            engine.posteriors(evidence, virtual)
        return
    posteriors = engine.posteriors(evidence, virtual)
    for v in model:
        np.testing.assert_allclose(posteriors[v], margin(joint, v), rtol=1e-11)
    factor = engine.query(others[:3], evidence, virtual)
    np.testing.assert_allclose(factor.values, margin(joint, *others[:3]), rtol=1e-11)
    for nodes in others[:2], [within, soft, *others]:
        best, expected = engine.map_query(nodes, evidence, virtual), margin(joint, *nodes)
        assert expected[*map(best.get, nodes)] == pytest.approx(expected.max(), rel=1e-9)


def test_draws_given_evidence_follow_the_posterior():
    model = tangled(np.random.default_rng(0), [3, 4] * 4, zeros=0.5)
    joint = whole_joint(model, {7: np.eye(4)[1]})
    rows = draw(model, 20_000, {7: 1}, random_state=0)[list(range(8))].to_numpy()
    assert joint[*rows.T].all()
    shares = pd.crosstab(rows[:, 1], rows[:, 2], normalize=True)
    expected = margin(joint, 1, 2)[np.ix_(shares.index, shares.columns)]
    np.testing.assert_allclose(shares, expected, atol=0.015)


@pytest.mark.usefixtures("either_kernel")
def test_evidence_that_all_but_excludes_a_state_can_be_outweighed():
    model = DiscreteBayesianNetwork([("a", "b"), *(("ab"[i % 2], i) for i in range(400))])
    model.add_cpds(TabularCPD("a", 2, [[0.25], [0.75]]), TabularCPD("b", 2, np.eye(2), ["a"], [2]))
    noise = [[0.999, 0.001], [0.001, 0.999]]
    model.add_cpds(*(TabularCPD(i, 2, noise, ["ab"[i % 2]], [2]) for i in range(400)))
    posteriors = JunctionTreeInference(model).posteriors({i: i % 2 for i in range(400)})
    np.testing.assert_allclose([posteriors["a"], posteriors["b"]], [[0.25, 0.75]] * 2)


def test_posteriors_that_do_not_fit_together_are_found_in_parts():
    parents = [[]] * 9 + [list(pair) for pair in itertools.combinations(range(9), 2)]
    model = with_parents(np.random.default_rng(0), [10] * 9 + [2] * 36, parents, zeros=0)
    posteriors = JunctionTreeInference(model).posteriors()
    for v, own in enumerate(parents[9:], 9):
        child, a, b = (model.get_cpds(node).values for node in (v, *own))
        np.testing.assert_allclose(posteriors[v], child @ b @ a)


def test_a_plan_that_ties_fewer_variables_is_taken_if_it_is_smaller():
    network = DiscreteNetwork.of(example_network("insurance"))
    scopes = [table.variables for table in network.nodes]
    n_states = network.schema.n_states.tolist()
    plan = best_plan(scopes, n_states, last={0})
    assert sorted(plan.order) == list(range(len(scopes)))
    assert plan.order[-1] == 0
    assert plan.n_cells < plan_elimination(scopes, n_states, math.inf, last={0}).n_cells


@pytest.mark.parametrize("seed", range(12))
def test_joints_with_a_target_of_many_states(seed):
    rng = np.random.default_rng(seed)
    n_states = rng.permutation([40, 1, 2, 3, 4, 5, 3]).tolist()
    parents = [rng.permutation(v)[: rng.integers(3)].tolist() for v in range(7)]
    model = with_parents(rng, n_states, parents, zeros=0.5 * (seed % 2))
    target, seen, within = map(n_states.index, (40, 2, 5))
    row = sample(model, 1, seed).iloc[0]
    evidence = {seen: row[seen], within: {row[within], (row[within] + 1) % 5}}
    is_within = np.isin(range(5), list(evidence[within]))
    joint = whole_joint(model, {seen: np.eye(2)[row[seen]], within: is_within})

    prior, joints = joints_with(DiscreteNetwork.of(model), target, evidence)
    np.testing.assert_allclose(prior, margin(joint, target), atol=1e-14)
    found = {list(model)[v]: own for v, own in joints.items()}
    assert (
        set(found) == set(influence(model, target, evidence).index) == set(model) - {target, seen}
    )
    for v, own in found.items():
        np.testing.assert_allclose(own, margin(joint, v, target), atol=1e-14)


def test_threads_may_share_an_engine_and_a_pickle_leaves_out_its_workspace():
    model = example_network("insurance")
    engine = JunctionTreeInference(model)
    n_bytes = len(pickle.dumps(engine._engine._planned))
    questions = [row.iloc[-3:].to_dict() for _, row in sample(model, 100, seed=0).iterrows()]
    with ThreadPoolExecutor(4) as pool:
        together = list(pool.map(engine.posteriors, questions))
    assert len(pickle.dumps(engine._engine._planned)) == n_bytes
    twin = pickle.loads(pickle.dumps(engine))
    np.testing.assert_array_equal(together, [twin.posteriors(own) for own in questions])


@pytest.mark.parametrize(
    "cell",
    ["?", "ab", None, pd.NA, {"a"}, {"a", "b"}, ["a", "?"], ["a", ["b"]], set(), "z", {"a": 1}],
)
def test_only_plain_states_are_read_without_the_schema(cell):
    states = ["a", "b", "?", "ab", frozenset("ab")]
    codes = {"ab": frozenset("ab")}
    reader = StateReader(Schema([Variable("x", states, None, frozenset("?"), state_sets=codes)]))
    assert reader.read({"x": cell}) is None
    assert reader.read({"x": "b"})[0].tolist() == [[1]]


@pytest.mark.parametrize("n_states", [1, 2])
def test_blank_columns_without_bearing_do_not_spoil_the_plan(n_states):
    # Together the pairs' children would tie all the roots, which lie on a chain.
    pairs = [list(pair) for pair in itertools.combinations(range(10), 2)]
    parents = [[], *([v] for v in range(9)), *pairs]
    model = with_parents(np.random.default_rng(0), [10] * 10 + [n_states] * 45, parents, zeros=0)
    expected = np.linalg.multi_dot([model.get_cpds(v).values for v in range(9, 0, -1)])
    found = predict_proba(model, pd.DataFrame({0: range(10)}), 9)
    np.testing.assert_allclose(found, expected.T)
