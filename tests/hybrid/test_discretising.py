"""`to_discrete`, as pgmpy's engines see it."""

import numpy as np
import pandas as pd
import pytest
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
from scipy.stats import norm

from pgmpy_local import JunctionTreeInference, RegressionSearch
from tests.hybrid.builders import continuous, network, nominal, ordered, plain, regression
from tests.hybrid.tables import draw, effect, fit, insurance


def marginal(model, node, evidence=None):
    return VariableElimination(model).query([node], evidence, show_progress=False).values


def test_bins_have_the_probabilities_of_the_closed_form():
    flag = plain(nominal("flag", [False, True]), [0.7, 0.3])
    x = regression(continuous("x"), [flag], [(0, [2], 1)])
    model = network(flag, x).to_discrete({"x": [0, 1, 2]})
    assert isinstance(model, DiscreteBayesianNetwork)
    assert model.check_model()
    by_flag = np.diff(norm.cdf([0, 1, 2], [[0], [2]]), prepend=0, append=1)
    np.testing.assert_allclose(marginal(model, "x"), [0.7, 0.3] @ by_flag, atol=0.005)
    np.testing.assert_allclose(marginal(model, "x", {"flag": True}), by_flag[1], atol=0.005)


@pytest.mark.parametrize("max_clique_cells", ["auto", 300])
def test_marginals_stay_whatever_arcs_the_budget_refuses(max_clique_cells):
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(np.exp(rng.normal(size=(1_500, 7)) @ rng.normal(0, 0.3, (7, 7))))
    hybrid = fit(rows.add_prefix("x"))
    model = hybrid.to_discrete(max_clique_cells=max_clique_cells)
    drawn = draw(hybrid)
    assert list(model) == list(hybrid)
    assert set(model.edges) <= set(hybrid.edges)
    if max_clique_cells == 300:
        assert max(cpd.values.size for cpd in model.cpds) <= 300
    for node in model:
        shares = pd.cut(drawn[node], pd.IntervalIndex(model.states[node])).value_counts(sort=False)
        np.testing.assert_allclose(marginal(model, node), shares / len(drawn), atol=0.02)


def test_bins_may_be_counted_and_may_cut_a_few_numbers():
    grade = regression(ordered("grade", [1, 2, 3, 4]), leaves=[(2.5, [], 1)])
    hybrid = network(grade, regression(continuous("x"), [grade], [(0, [1], 1)]))
    model = hybrid.to_discrete(4)
    assert model.states["grade"] == [1, 2, 3, 4]
    np.testing.assert_allclose(marginal(model, "x"), 0.25, atol=0.03)
    np.testing.assert_allclose(
        marginal(hybrid.to_discrete({"grade": [2]}), "grade"), 0.5, atol=0.01
    )


def test_raw_evidence_gives_about_the_hybrids_answer():
    hybrid = fit(insurance())
    engine = JunctionTreeInference(hybrid.to_discrete())
    assert engine.posteriors({"charges": 50_000})["smoker", "yes"] > 0.98
    assert engine.posteriors({"charges": 12_000})["smoker", "no"] > 0.98


def test_regression_search_offers_its_graph_as_a_hybrid_network():
    rng = np.random.default_rng(0)
    z, noise = rng.normal(size=(2, 4_000))
    t = rng.random(4_000) < 0.5
    rows = pd.DataFrame({"z": z, "t": t, "y": 2 * z + 0.5 * t + noise})
    search = RegressionSearch(order=list(rows)).fit(rows[:2_000])
    hybrid = search.hybrid_model_
    assert set(hybrid.edges) == set(search.model_.edges) == {("z", "y"), ("t", "y")}
    assert effect(hybrid, "t", "y") == pytest.approx(search.regressions_["y"].params.iloc[-1], 0.1)
    truth = (norm.logpdf(z) + norm.logpdf(noise))[2_000:].mean() - np.log(2)
    assert search.score(rows[2_000:]) == pytest.approx(truth, abs=0.02)
    assert isinstance(search.model_, DiscreteBayesianNetwork)
    intervals = {name: list(own) for name, own in search.intervals_.items()}
    assert intervals == {name: search.model_.states[name] for name in "zy"}

    # Nothing of the first fit is left, and a Gaussian network has a hybrid twin too.
    search.set_params(order=None).fit(rows[["z", "y"]])
    assert (list(search.hybrid_model_), search.intervals_) == (["z", "y"], {})
