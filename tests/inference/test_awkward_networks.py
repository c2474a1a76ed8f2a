"""The engine and the functions on rows, with each kernel, against enumeration in logarithms."""

import math
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import DiscreteFactor, TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from scipy.special import logsumexp

from pgmpy_local import JunctionTreeInference, log_likelihood, predict_proba
from pgmpy_local.inference import propagation

N_CORE = 7


@pytest.fixture(autouse=True, params=[0, math.inf], ids=["messages", "tables"])
def _either_kernel(request, monkeypatch):
    monkeypatch.setattr(propagation, "_MANY_CELLS", request.param)


def awkward(rng, n_leaves=0, zeros=0.0):
    """Return a network with single states, separate parts, tiny chances and rounded columns."""
    n_states = [*rng.integers(1, 5, N_CORE).tolist(), *[2] * n_leaves]
    model = DiscreteBayesianNetwork()
    model.add_nodes_from(range(len(n_states)))
    for v, size in enumerate(n_states):
        parents = rng.permutation(min(v, N_CORE))[: rng.integers(4)].tolist()
        shape = [n_states[parent] for parent in parents]
        values = rng.random((size, math.prod(shape))) ** rng.choice([1, 30])
        values *= (rng.random(values.shape) >= zeros) | (values == values.max(axis=0))
        values *= rng.uniform(0.995, 1.005, values.shape[1]) / values.sum(axis=0)
        model.add_edges_from((parent, v) for parent in parents)
        model.add_cpds(TabularCPD(v, size, values, parents, shape))
    return model, n_states


def log_joint(model, n_states, evidence, weights):
    """Return the log probability of the evidence with each configuration of the core."""
    states = dict(enumerate(np.indices(n_states[:N_CORE])))
    total = np.zeros(n_states[:N_CORE])
    with np.errstate(divide="ignore"):
        for v, cell in evidence.items():
            if v < N_CORE:
                total += np.log(np.isin(states[v], list(cell) if isinstance(cell, set) else cell))
            else:
                states[v] = cell
        for v in states:
            cpd = model.get_cpds(v)
            logs = np.log(cpd.values / cpd.values.sum(axis=0))
            total += logs[*map(states.get, cpd.variables)]
        for v, own in weights.items():
            total += np.log(own)[states[v]]
    return total


def margin(logs, v):
    return np.einsum(np.exp(logs - logsumexp(logs)), range(N_CORE), [v])


def random_evidence(rng, n_states):
    seen, within, *_ = rng.permutation(N_CORE).tolist()
    evidence = {v: int(rng.integers(n_states[v])) for v in [seen, *range(N_CORE, len(n_states))]}
    return evidence | {within: set(rng.integers(n_states[within], size=3).tolist())}


@pytest.mark.parametrize("seed", range(30))
def test_the_engine_matches_enumeration(seed):
    rng = np.random.default_rng(seed)
    model, n_states = awkward(rng, *[(0, 0.5), (3, 0.3), (300, 0)][seed % 3])
    engine = JunctionTreeInference(model)
    for spread in 0, 1, 90, 199:
        evidence = random_evidence(rng, n_states)
        soft = rng.permutation(N_CORE)[:2].tolist()
        weights = {v: 10.0 ** (spread * rng.integers(-1, 2, n_states[v])) for v in soft}
        virtual = [DiscreteFactor([v], [len(own)], own) for v, own in weights.items()]
        logs = log_joint(model, n_states, evidence, weights)

        found = engine.evidence_probability(evidence, virtual, log=True)
        assert found == pytest.approx(logsumexp(logs), abs=1e-9)
        if logs.max() == -math.inf:
            with pytest.raises(ValueError, match="is impossible"):
                engine.posteriors(evidence, virtual)
            continue
        posteriors = engine.posteriors(evidence, virtual)
        for v in range(N_CORE):
            np.testing.assert_allclose(posteriors[v], margin(logs, v), rtol=1e-9, atol=1e-90)
        best = {v: min(cell) if isinstance(cell, set) else cell for v, cell in evidence.items()}
        best |= engine.map_query(None, evidence, virtual)  # A set of one state counts as known.
        assert logs[*map(best.get, range(N_CORE))] == pytest.approx(logs.max(), abs=1e-6)


@pytest.mark.parametrize("seed", range(12))
def test_rows_match_enumeration_and_the_engine(seed):
    rng = np.random.default_rng(seed)
    model, n_states = awkward(rng, n_leaves=[3, 300][seed % 2])
    target = int(np.argmax(n_states[:N_CORE]))
    rows = []
    for share in 0.01, 0, 1, 0.02, 0.1, 0:  # A row that could underflow lies among the others.
        cells = random_evidence(rng, n_states).items()
        rows.append({v: c for v, c in cells if v != target and rng.random() < share + (v < N_CORE)})
    data = pd.DataFrame(rows, columns=list(model), dtype=object)
    joints = [log_joint(model, n_states, row, {}) for row in rows]

    expected = [logsumexp(logs) for logs in joints]
    np.testing.assert_allclose(log_likelihood(model, data), expected, rtol=0, atol=1e-9)
    found = predict_proba(model, data, target)
    np.testing.assert_allclose(found, [margin(logs, target) for logs in joints], 1e-9, 1e-90)
    engine = JunctionTreeInference(model)
    np.testing.assert_allclose(found, [engine.posteriors(row)[target] for row in rows], 1e-9, 1e-90)


def test_threads_get_the_answers_of_the_model_as_it_was():
    rng = np.random.default_rng(0)
    model, n_states = awkward(rng, n_leaves=20)
    questions = [random_evidence(rng, n_states) for _ in range(60)]
    expected = [margin(log_joint(model, n_states, own, {}), 0) for own in questions]
    pair = np.einsum(np.exp(log_joint(model, n_states, {}, {})), range(N_CORE), [0, 1])
    engine = JunctionTreeInference(model)
    for cpd in model.cpds:
        cpd.values[:] = 1 / len(cpd.values)
    model.remove_node(N_CORE)

    def ask(evidence):
        # A joint is planned anew, and so reads the tables again.
        np.testing.assert_allclose(engine.query([0, 1]).values, pair)
        return engine.posteriors(evidence)[0]

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_allclose(list(pool.map(ask, questions)), expected, 1e-9, 1e-90)
