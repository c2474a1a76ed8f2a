"""Sets as evidence and as cells, against enumeration."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import DiscreteFactor

from pgmpy_local import JunctionTreeInference, log_likelihood, predict_proba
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


def test_terms_of_a_root_that_is_a_set_in_every_row():
    data = sample(ASIA, 20, 0).astype(object)
    terms = log_likelihood(ASIA, data.assign(smoke=[{"yes", "no"}] * 20), by_node=True)
    blank = log_likelihood(ASIA, data.drop(columns="smoke"), by_node=True)
    np.testing.assert_allclose(terms, blank.fillna(0), atol=1e-12)


def test_an_intervention_takes_no_set():
    with pytest.raises(ValueError, match=r"do gives 'tub' a set or a range.*as evidence"):
        JunctionTreeInference(ASIA).posteriors(do={"tub": {"yes", "no"}})
