import pickle

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.inference import VariableElimination
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from pgmpy_local import DecisionGraphCPD, RegressionSearch
from tests.examples import (
    cpdag_edges,
    example_network,
    gaussian_network,
    gaussian_sample,
    sample,
)

PAPER = {"selection": "forward", "significance_level": None, "coding": "ordinal"}


def arcs(data, sample_weight=None, **options):
    return set(
        RegressionSearch(**options).fit(data, sample_weight=sample_weight).causal_graph_.edges
    )


@pytest.fixture(scope="module")
def genes():
    return gaussian_sample(gaussian_network("ecoli70"), 400, seed=0).iloc[:, :14]


@pytest.fixture(scope="module")
def child():
    return sample(example_network("child"), 1_500, seed=0).iloc[:, :10]


@pytest.fixture(scope="module")
def mixed():
    rng = np.random.default_rng(0)
    soil, rain = rng.choice(["clay", "loam", "sand"], 900), rng.normal(50, 10, 900)
    crop = rain / 10 + 2 * (soil == "loam") + rng.normal(size=900)
    return pd.DataFrame(
        {"soil": soil, "rain": rain, "crop": crop, "dice": rng.integers(6, size=900)}
    )


def naive_forward(data, child, level, min_improvement=0):
    """The paper's algorithm, with one statsmodels fit for each candidate."""

    def fit(parents):
        return sm.OLS(data[child], data[parents].assign(const=1.0)).fit()

    parents, candidates = [], list(data)[: data.columns.get_loc(child)]
    while rest := [c for c in candidates if c not in parents]:
        best = max(rest, key=lambda c: fit([*parents, c]).rsquared_adj)
        less, more = fit(parents), fit([*parents, best])
        gain = more.rsquared_adj - less.rsquared_adj
        if gain <= min_improvement or (level and more.compare_f_test(less)[1] > level):
            break
        parents.append(best)
    return parents


@pytest.mark.parametrize(("level", "minimum"), [(None, 0), (None, 0.01), (0.05, 0)])
@pytest.mark.parametrize("name", ["genes", "child"])
def test_the_papers_rules_equal_naive(name, level, minimum, request):
    data = request.getfixturevalue(name).iloc[:, :8]
    options = PAPER | {"significance_level": level, "correction": None, "min_improvement": minimum}
    graph = RegressionSearch(order=list(data), **options).fit(data).causal_graph_
    numbers = data.apply(lambda column: column.cat.codes) if name == "child" else data
    for node in data:
        assert graph.get_parents(node) == naive_forward(numbers, node, level, minimum)


def test_stepwise_drops_a_parent_that_later_ones_explain():
    a, b, blur, noise = np.random.default_rng(0).normal(size=(4, 2_000))
    data = pd.DataFrame({"a": a, "b": b, "proxy": a + b + blur / 2, "y": a + b + noise})
    assert ("proxy", "y") in arcs(data, order=list(data), selection="forward")
    assert {arc for arc in arcs(data, order=list(data)) if "y" in arc} == {("a", "y"), ("b", "y")}


def test_tests_and_regressions_are_statsmodels(genes):
    search = RegressionSearch().fit(genes)
    assert set(zip(search.tests_["cause"], search.tests_["effect"], strict=True)) == set(
        search.model_.edges
    )
    for test in search.tests_.itertuples():
        result = search.regressions_[test.effect]
        others = [p for p in search.model_.get_parents(test.effect) if p != test.cause]
        less = sm.OLS(genes[test.effect], genes[others].assign(const=1.0)).fit()
        assert (test.statistic, test.p_value, test.df1, test.df2) == pytest.approx(
            (*result.compare_f_test(less), result.df_resid), rel=1e-6, abs=0
        )
        assert test.adjusted_r2_gain == pytest.approx(result.rsquared_adj - less.rsquared_adj)
        np.testing.assert_allclose(search.model_.get_cpds(test.effect).beta, result.params)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")  # statsmodels' own, on perfect fits.
@pytest.mark.parametrize("name", ["genes", "child", "mixed", "asia"])
def test_every_regression_has_a_summary(name, request):
    data = request.getfixturevalue(name)
    search = pickle.loads(pickle.dumps(clone(RegressionSearch()).fit(data)))
    assert list(search.regressions_) == list(data)
    for node, result in search.regressions_.items():
        text = str(result.summary())
        assert all(parent in text for parent in search.causal_graph_.get_parents(node))


def test_regressions_are_right_in_any_units(mixed):
    results = [
        RegressionSearch(order=list(mixed)).fit(data).regressions_["crop"]
        for data in (mixed, mixed.assign(rain=mixed["rain"] * 1e14))
    ]
    assert results[1].params.index[-1] == "rain (z-score)"
    np.testing.assert_allclose(results[0].pvalues[1:], results[1].pvalues[1:], rtol=1e-6)


def test_nominal_data_gives_decision_graphs_that_pgmpy_queries(asia):
    search = RegressionSearch(order=list(asia)).fit(asia)
    truth = set(example_network("asia").edges)
    assert truth - {("asia", "tub")} <= set(search.model_.edges) <= truth
    assert (search.tests_[["p_value", "g_p_value"]] < 0.02).all(axis=None)
    for node in "lung", "bronc", "xray":
        cpd = search.model_.get_cpds(node)
        [parent] = search.model_.get_parents(node)
        shares = pd.crosstab(asia[node], asia[parent], normalize="columns")
        expected = shares.loc[cpd.state_names[node], cpd.state_names[parent]]
        np.testing.assert_allclose(cpd.values, expected, atol=0.01)
    assert isinstance(search.model_.get_cpds("either"), DecisionGraphCPD)
    answer = VariableElimination(search.model_).query(["either"], {"lung": "yes"})
    assert answer.get_value(either="yes") > 0.99


def test_rare_states_make_few_false_arcs():
    found = [
        arcs(pd.DataFrame(np.random.default_rng(seed).random((500, 12)) < 0.02), order=range(12))
        for seed in range(20)
    ]
    assert np.mean([len(a) for a in found]) < 11 * 0.02


def test_finds_an_order_for_shuffled_columns():
    rng, truth = (
        np.random.default_rng(0),
        nx.DiGraph([("a", "c"), ("b", "c"), ("c", "d"), ("d", "e")]),
    )
    data = pd.DataFrame(rng.normal(size=(2_000, 5)), columns=list("abcde"))
    for parent, node in sorted(truth.edges):
        data[node] += data[parent]
    search = RegressionSearch().fit(data[list("edcba")])
    assert cpdag_edges(search.causal_graph_) == cpdag_edges(truth)
    assert search.order_[2:] == list("cde")


@pytest.mark.parametrize("has_order", [True, False])
def test_units_state_names_and_threads_change_no_arc(genes, child, mixed, has_order):
    rng = np.random.default_rng(0)

    def disguised(column):
        if column.dtype == float:
            return (column + 7) * 10.0 ** rng.choice([-9, 9])
        states = column.unique()
        return column.astype(object).map(
            dict(zip(states, rng.permutation(len(states)).astype(str), strict=True))
        )

    for data in genes, child, mixed:
        order = list(data) if has_order else None
        assert arcs(data.apply(disguised), order=order, n_jobs=2) == arcs(data, order=order)


def test_mixed_data_takes_given_bins(mixed):
    search = RegressionSearch(bins=3).fit(mixed)
    assert set(search.model_.edges) == {("soil", "crop"), ("rain", "crop")}
    assert list(search.variable_types_.values()) == [
        "nominal",
        "continuous",
        "continuous",
        "nominal",
    ]
    dry, _, wet = search.model_.states["rain"]
    assert (dry.left, wet.right) == (-np.inf, np.inf)
    best = search.intervals_["crop"][-1]
    inference = VariableElimination(search.model_)
    chances = [inference.query(["crop"], {"rain": r}).get_value(crop=best) for r in (dry, wet)]
    assert chances[0] + 0.3 < chances[1]
    assert search.score(mixed.assign(rain=1e6)) < search.score(mixed) < 0


@pytest.mark.parametrize("name", ["genes", "child"])
def test_weights_are_copies(name, request):
    data = request.getfixturevalue(name)
    weights = np.random.default_rng(0).integers(4, size=len(data))
    weighted = RegressionSearch(order=list(data), weight_type="frequency").fit(
        data, sample_weight=weights
    )
    copied = RegressionSearch(order=list(data)).fit(data.loc[data.index.repeat(weights)])
    pd.testing.assert_frame_equal(weighted.tests_, copied.tests_)
    assert weighted.score(data) == pytest.approx(copied.score(data))
    node = data.columns[-1]
    np.testing.assert_allclose(weighted.regressions_[node].bse, copied.regressions_[node].bse)


def test_fractional_weights_keep_their_degrees_of_freedom(genes):
    search = RegressionSearch().fit(genes, sample_weight=np.full(len(genes), 0.75))
    test = search.tests_.iloc[0]
    result = search.regressions_[test["effect"]]
    assert result.tvalues[test["cause"]] ** 2 == pytest.approx(test["statistic"])
    assert result.df_resid == test["df2"]


def test_incomplete_rows_are_left_out_once_and_counted(genes):
    holes = genes.reindex(range(len(genes) + 5))  # Blank rows go unmentioned.
    holes.iloc[:30, 2], holes.iloc[25:35, 4] = np.nan, -999
    with pytest.warns(UserWarning, match=f"35 of 400 rows .* in '{genes.columns[2]}'") as caught:
        search = RegressionSearch(missing="drop", missing_values=[-999]).fit(holes)
    assert (search.n_dropped_rows_, caught[0].filename) == (35, __file__)
    pd.testing.assert_frame_equal(search.tests_, RegressionSearch().fit(genes[35:]).tests_)


@pytest.mark.parametrize("has_order", [True, False])
def test_degenerate_columns(has_order):
    a, b, noise = np.random.default_rng(0).normal(size=(3, 300))
    data = pd.DataFrame({"a": a, "b": b, "copy": a, "flat": 0.1, "y": a + noise})
    found = arcs(data, order=list(data) if has_order else None)
    assert len(found) == 2
    assert {frozenset(arc) for arc in found} > {frozenset(["a", "copy"])}
    assert {node for arc in found for node in arc} == {"a", "copy", "y"}


def test_more_columns_than_rows_is_no_perfect_fit():
    data = pd.DataFrame(np.random.default_rng(0).normal(size=(15, 40)))
    assert len(arcs(data, order=range(40))) <= 3
    assert len(arcs(data)) <= 3


def test_expert_knowledge_and_limits(genes):
    first, second = min(arcs(genes))
    required = [(genes.columns[-1], genes.columns[0])]
    knowledge = ExpertKnowledge(
        required_edges=required, forbidden_edges=[(first, second), (second, first)]
    )
    graph = nx.DiGraph(arcs(genes, expert_knowledge=knowledge, max_indegree=1))
    assert graph.has_edge(*required[0])
    assert not graph.to_undirected().has_edge(first, second)
    assert max(degree for _, degree in graph.in_degree) == 1


def test_the_clique_bound_reports_its_cost(asia):
    with pytest.warns(UserWarning, match="max_clique_cells=4") as caught:
        search = RegressionSearch(order=list(asia), max_clique_cells=4).fit(asia)
    assert caught[0].filename == __file__
    assert set(search.model_.edges) | set(search.removed_edges_) == arcs(asia, order=list(asia))
    assert len(search.tests_) == len(search.model_.edges)


def test_cross_validates(genes):
    with_arcs, without = (
        cross_val_score(RegressionSearch(max_indegree=k), genes, cv=2).mean() for k in (None, 0)
    )
    assert with_arcs > without


def persistent(slopes, n_rows=1_500):
    """Draw series that each follow the last values by `slopes`."""
    values = np.random.default_rng(0).normal(size=(n_rows, len(slopes)))
    for t in range(1, n_rows):
        values[t] += slopes @ values[t - 1]
    return pd.DataFrame(values)


@pytest.mark.filterwarnings("ignore:The columns .* change slowly")
def test_granger_directs_arcs_against_the_columns():
    data = persistent(np.array([[0.5, 0.4, 0], [0, 0.7, 0.4], [0, 0, 0.9]]))
    search = RegressionSearch(orientation="granger", lags=2).fit(data)
    assert {(2, 1), (1, 0)} <= set(search.model_.edges)
    assert search.order_ == [2, 1, 0]
    test = search.tests_.set_index(["cause", "effect"]).loc[2, 1]
    lagged = pd.concat([data[c].shift(k) for c in (1, 2) for k in (1, 2)], axis=1).to_numpy()[2:]
    expected = sm.OLS(data[1][2:].to_numpy(), sm.add_constant(lagged)).fit().f_test(np.eye(5)[3:])
    assert test["granger_p_value"] == pytest.approx(expected.pvalue, rel=1e-6, abs=0)
    assert test["reverse_p_value"] > 0.01


@pytest.mark.filterwarnings("ignore:The columns .* change slowly")
def test_granger_breaks_a_feedback_loop():
    data = persistent(0.6 * np.eye(3) + 0.35 * np.roll(np.eye(3), 1, axis=0))
    graph = RegressionSearch(orientation="granger").fit(data).model_
    assert len(graph.edges) == 3
    assert nx.is_directed_acyclic_graph(graph)


@pytest.mark.parametrize("name", ["genes", "asia"])
def test_granger_objects_to_independent_rows(name, request):
    with pytest.raises(ValueError, match="no serial dependence"):
        RegressionSearch(orientation="granger").fit(request.getfixturevalue(name))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"significance_level": 0}, "significance_level must"),
        ({"selection": "backward"}, "selection must"),
        ({"missing": "state"}, "missing must"),
        ({"coding": "effect"}, "coding must"),
        ({"orientation": "granger", "order": ["soil"]}, "neither order"),
        ({"order": ["soil"]}, "leaves out 'rain'"),
    ],
)
def test_refuses_bad_options(mixed, options, message):
    with pytest.raises(ValueError, match=message):
        RegressionSearch(**options).fit(mixed)


def test_refuses_too_few_rows(genes):
    with pytest.raises(ValueError, match="at least 3 rows"):
        RegressionSearch().fit(genes[:2])
    with pytest.raises(ValueError, match="or that much weight"):
        RegressionSearch(weight_type="frequency").fit(genes, sample_weight=np.full(400, 1 / 400))
    with pytest.raises(ValueError, match="2 of 2 rows have missing cells"):
        RegressionSearch(missing="drop").fit(pd.DataFrame({"a": [0.5, None], "b": [None, 0.5]}))
