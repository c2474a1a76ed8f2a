"""Sets as evidence and as cells, against enumeration."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import DiscreteFactor
from scipy.special import rel_entr

from pgmpy_local import JunctionTreeInference, impute, influence, log_likelihood, predict_proba
from pgmpy_local import sample as draw
from pgmpy_local.bayesian.network import DecisionGraphNetwork
from pgmpy_local.model import DiscreteNetwork, ancestral_order
from tests.examples import example_network, random_network, sample
from tests.naive.inference import joint

ASIA = example_network("asia")


def widened(model, n_rows, seed):
    """Draw rows, of which some cells are blank and some are sets that hold the true state."""
    rng = np.random.default_rng(seed)

    def cell(node, state):
        others = [other for other in model.states[node] if rng.random() < 0.4]
        return [None, state, {state, *others}, [state, *others]][rng.integers(4)]

    rows = sample(model, n_rows, seed)
    return pd.DataFrame({n: pd.Series([cell(n, s) for s in rows[n]], dtype=object) for n in rows})


def allowed(rows, cells):
    """Say which complete rows agree with some cells."""
    is_allowed = pd.Series(True, rows.index)
    for node, cell in dict(cells).items():
        if pd.isna(cell) is not True:
            is_allowed &= rows[node].isin(cell if isinstance(cell, set | list) else [cell])
    return is_allowed


def shares(rows, chances, nodes):
    return chances.groupby([rows[node] for node in nodes]).sum() / chances.sum()


def network(seed):
    return random_network(np.random.default_rng(seed), 5, 0.6, 4, zeros=0.3 * (seed % 2))


@pytest.mark.parametrize("seed", range(18))
def test_the_junction_tree_matches_enumeration(seed):
    model = network(seed)
    engine = JunctionTreeInference(model)
    evidence = widened(model, 1, seed).iloc[0].to_dict()
    first, second, *_ = evidence
    do = {first: sample(model, 1, seed)[first][0]} if seed % 3 == 0 else {}
    evidence = {node: cell for node, cell in evidence.items() if node not in do}
    rows, chances = joint(model, without=do)
    chances *= allowed(rows, evidence | do)
    soft = []
    if seed % 3 == 1:
        states = model.states[second]
        soft = [DiscreteFactor([second], [len(states)], range(1, len(states) + 1))]
        chances *= rows[second].map(states.index) + 1
    known = {"evidence": evidence, "virtual_evidence": soft, "do": do}

    assert engine.evidence_probability(**known) == pytest.approx(chances.sum())
    posteriors = engine.posteriors(**known)
    for node in model:
        np.testing.assert_allclose(posteriors[node], shares(rows, chances, [node]), atol=1e-12)
    unknown = [node for node, cell in evidence.items() if cell is None or len(set(cell)) > 1]
    assert sorted(engine.map_query(**known)) == sorted(unknown)
    for nodes in filter(None, [unknown[:1], unknown[:2], unknown]):
        expected = shares(rows, chances, nodes)
        np.testing.assert_allclose(
            engine.query(nodes, **known).values.ravel(), expected, atol=1e-12
        )
        best = engine.map_query(nodes, **known)
        assert chances[allowed(rows, best)].sum() / chances.sum() == pytest.approx(expected.max())


def test_a_set_leaves_no_trace_in_the_next_question():
    engine = JunctionTreeInference(network(0))
    before = engine.posteriors()
    node = max(engine.variables, key=lambda node: len(before[node]))
    assert engine.posteriors({node: {"a", "b"}})[node, "c"] == 0
    pd.testing.assert_series_equal(engine.posteriors(), before)


@pytest.mark.parametrize("seed", range(6))
def test_rows_match_enumeration(seed):
    model = network(seed)
    data = widened(model, 12, seed)
    rows, chances = joint(model)
    totals = log_likelihood(model, data)
    terms = log_likelihood(model, data, by_node=True)
    nodes = list(model)
    order = [nodes[v] for v in ancestral_order(DiscreteNetwork.of(model).nodes)]
    posteriors = predict_proba(model, data, nodes[0])
    for i, cells in data.iterrows():
        assert np.exp(totals[i]) == pytest.approx(chances[allowed(rows, cells)].sum())
        others = chances * allowed(rows, cells.drop(nodes[0]))
        np.testing.assert_allclose(posteriors.loc[i], shares(rows, others, nodes[:1]), atol=1e-12)

        so_far = [chances[allowed(rows, cells[order[:n]])].sum() for n in range(len(order) + 1)]
        expected = np.where(cells[order].isna(), np.nan, np.diff(np.log(so_far)))
        np.testing.assert_allclose(terms.loc[i, order], expected, atol=1e-12)


def own_network(seed):
    plain = network(seed)
    model = DecisionGraphNetwork()
    model.add_nodes_from(plain)
    model.add_edges_from(plain.edges)
    model.add_cpds(*plain.cpds)
    return model


@pytest.mark.parametrize("seed", [0, 2, 4])
def test_best_guesses_match_enumeration(seed):
    model = own_network(seed)
    data = widened(model, 12, seed)
    rows, chances = joint(model)
    apart = impute(model, data)
    together = model.predict(data)
    for i, cells in data.iterrows():
        own = chances * allowed(rows, cells)
        assert apart.loc[i].to_dict() == {n: shares(rows, own, [n]).idxmax() for n in model}
        assert together.loc[i].to_dict() == rows.loc[own.idxmax()].to_dict()
        assert model.get_state_probability(cells) == pytest.approx(own.sum())


DRAWS = {
    "sample": lambda model, row, n: draw(model, n, row.iloc[0], 0),
    "simulate": lambda model, row, n: model.simulate(n, evidence=row.iloc[0], seed=0),
    "impute": lambda model, row, n: impute(model, row.iloc[[0] * n], method="draw", random_state=0),
    "predict": lambda model, row, n: model.predict(row.iloc[[0] * n], stochastic=True, seed=0),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("function", DRAWS)
def test_draws_match_enumeration(function, seed):
    model = own_network(seed)
    truth = sample(model, 1, seed)
    row = pd.DataFrame({n: [{*truth[n], model.states[n][-1], "a"}] for n in model})
    rows, chances = joint(model)
    expected = shares(rows, chances * allowed(rows, row.iloc[0]), list(model))
    n = 5_000
    drawn = DRAWS[function](model, row, n)[list(model)].astype(str)
    found = drawn.value_counts(normalize=True).reindex(expected.index, fill_value=0)
    assert found[expected == 0].sum() == 0
    assert (abs(found - expected) <= 4 * np.sqrt(expected / n) + 1 / n).all()


def test_simulate_takes_a_set_beside_other_settings():
    model = own_network(0)
    first, second, *_ = sorted(model, key=lambda node: -len(model.states[node]))
    partial = pd.DataFrame({second: ["a", "b"] * 100})
    rows = model.simulate(200, evidence={first: {"a", "c"}}, partial_samples=partial, seed=0)
    assert set(rows[first]) == {"a", "c"}
    assert rows[second].tolist() == partial[second].tolist()
    with pytest.raises(ValueError, match="a set or a range"):
        model.simulate(do={first: {"a", "c"}})
    with pytest.raises(ValueError, match="Choose one"):
        model.simulate(200, evidence={second: {"a", "b"}}, partial_samples=partial)


@pytest.mark.parametrize("seed", range(4))
def test_influence_matches_enumeration(seed):
    model = network(seed)
    target, other, *_ = sorted(model, key=lambda node: -len(model.states[node]))
    evidence = {target: {"a", "b"}, other: ["a", model.states[other][-1]]}
    rows, chances = joint(model)
    chances *= allowed(rows, evidence)
    found = influence(model, target, evidence)["mutual_information"]
    assert set(found.index) == set(model) - {target}
    for node, information in found.items():
        both = shares(rows, chances, [node, target]).unstack().to_numpy()
        expected = rel_entr(both, np.outer(both.sum(axis=1), both.sum(axis=0))).sum()
        assert information == pytest.approx(expected, abs=1e-12)


def test_terms_of_a_root_that_is_a_set_in_every_row():
    data = sample(ASIA, 20, 0).astype(object)
    terms = log_likelihood(ASIA, data.assign(smoke=[{"yes", "no"}] * 20), by_node=True)
    blank = log_likelihood(ASIA, data.drop(columns="smoke"), by_node=True)
    np.testing.assert_allclose(terms, blank.fillna(0), atol=1e-12)


def test_an_intervention_takes_no_set():
    with pytest.raises(ValueError, match=r"do gives 'tub' a set or a range.*as evidence"):
        JunctionTreeInference(ASIA).posteriors(do={"tub": {"yes", "no"}})
