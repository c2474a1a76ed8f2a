"""EM under fixed graphs, against plain loops and statsmodels' log-linear model."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from scipy.special import logsumexp, softmax

from pgmpy_local.bayesian import mixture
from pgmpy_local.bayesian.mixture import Mixture
from pgmpy_local.data import read_table
from pgmpy_local.model import DecisionGraph
from tests.examples import random_frame


def chain_of_tables(data):
    sizes = data.schema.n_states
    return [DecisionGraph.root(0, np.zeros(sizes[0]))] + [
        DecisionGraph(v, (v - 1,), np.arange(sizes[v - 1]), np.zeros(sizes[v - 1 : v + 1]))
        for v in range(1, len(sizes))
    ]


def naive_joint(graphs, data):
    """Return the log probability of each row and class, from dense tables."""
    *nodes, root = graphs
    joint = np.tile(np.log(root.values), (data.codes.shape[1], 1))
    for row, (codes, gaps) in enumerate(zip(data.codes.T, data.gaps.T, strict=True)):
        for graph in nodes:
            if not gaps[graph.child]:
                joint[row] += np.log(
                    graph.table()[tuple(codes[v] for v in graph.variables if v < len(nodes))]
                )
    return joint


@pytest.mark.parametrize("seed", range(3))
def test_memberships_likelihood_and_gains_equal_naive(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    data = read_table(random_frame(rng, [2, 3, 4, 2], 120))
    data = replace(data, gaps=rng.random(data.codes.shape) < [[0], [0.2], [0.7], [0.1]])
    weights, everyone = rng.integers(3, size=120).astype(float), range(4)
    em = Mixture(data, chain_of_tables(data), everyone, weights)
    classes = em.fit(em.start(3, rng))
    joint = naive_joint(em.network([classes], everyone), data)
    np.testing.assert_allclose(classes.memberships, softmax(joint, axis=1), atol=1e-12)
    assert classes.log_likelihood == pytest.approx(weights @ logsumexp(joint, axis=1))

    monkeypatch.setattr(mixture, "_CLASS_ROWS", 1e12)  # Then no parameter has a price.
    monkeypatch.setattr(
        mixture, "estimate", lambda g, **_: g._replace(values=mixture.posterior_means(g.values))
    )
    for child, gain in enumerate(em.gains(classes)):
        fewer = naive_joint(em.network([classes], set(everyone) - {child}), data)
        assert gain == pytest.approx(
            classes.log_likelihood - weights @ logsumexp(fewer, axis=1), abs=1e-6
        )


def test_the_product_is_a_logistic_regression_on_leaf_and_class(monkeypatch):
    monkeypatch.setattr(mixture, "_PRODUCT_ROWS", 1e12)
    monkeypatch.setattr(mixture, "_N_STEPS", 60)
    rng = np.random.default_rng(0)
    rows = pd.DataFrame({"kind": rng.integers(3, size=20_000)})
    rows["x"] = (rng.random(20_000) < 0.2 + 0.3 * rows["kind"]).astype(int)
    rows["y"] = (rng.logistic(size=20_000) < rows["kind"] - 1.5 * rows["x"]).astype(int)
    # Copies of the class make the memberships certain.
    data = read_table(rows[["x", "y"]].assign(**{f"copy{i}": rows["kind"] for i in range(3)}))
    graphs = chain_of_tables(data)[:2] + [DecisionGraph.root(v, np.zeros(3)) for v in (2, 3, 4)]
    em = Mixture(data, graphs, range(5), data.row_weights)
    table = em.network([em.fit(np.eye(3)[rows["kind"]])], range(5))[1].table()
    expected = smf.logit("y ~ x + C(kind)", rows).fit(disp=False).predict(rows)
    np.testing.assert_allclose(table[1, rows["x"], rows["kind"]], expected, atol=0.003)
