import itertools
import pickle

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.inference import VariableElimination
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

from pgmpy_local import DecisionGraphCPD, DecisionGraphSearch, K2Search
from pgmpy_local.bayesian.network import build_network
from pgmpy_local.bayesian.stages import Settings, estimate_all, find_order, grow
from pgmpy_local.data import Counter, read_table
from pgmpy_local.structure import Constraints
from tests.examples import (
    assert_same_network,
    example_network,
    independent_columns,
    n_parameters,
    public_table,
    random_frame,
    sample,
)
from tests.naive import search as naive
from tests.naive.cliques import network_fits


def shuffled(name, n_rows, seed=0):
    return sample(example_network(name), n_rows, seed).sample(frac=1, axis=1, random_state=seed)


def skeleton(graph):
    return set(map(frozenset, graph.edges))


@pytest.fixture(scope="module")
def child():
    return shuffled("child", 2_000)


def test_recovers_a_network_from_shuffled_columns(child):
    search = DecisionGraphSearch().fit(child)
    model, test = search.model_, sample(example_network("child"), 5_000, seed=1)
    assert model.check_model()
    assert list(model) == list(child)
    assert all(type(cpd) is DecisionGraphCPD and cpd.values.min() > 0 for cpd in model.cpds)
    assert len(skeleton(model) ^ skeleton(example_network("child"))) <= 1
    assert all(search.order_.index(a) < search.order_.index(b) for a, b in model.edges)
    plain = K2Search(measure="k2", merging=None).fit(child)
    assert search.score(test) > plain.score(test)
    assert n_parameters(model) < n_parameters(plain.model_)


def test_pgmpy_queries_it_as_enumeration_does(asia):
    model = DecisionGraphSearch().fit(asia).model_
    answer = VariableElimination(model).query(["lung"], {"dysp": "yes", "smoke": "no"})
    expected = naive.query(model, "lung", {"dysp": "yes", "smoke": "no"})
    np.testing.assert_allclose(answer.values, expected)


def test_each_node_gets_the_kind_of_graph_that_suits_it():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.random((4_000, 10)) < 0.3).add_prefix("x")
    # The first that is true decides: nine leaves, where a table has 256 columns.
    frame["list"] = frame.iloc[:, :8].assign(none=True).to_numpy().argmax(axis=1) % 2
    frame["a"], frame["b"] = rng.choice(5, (2, 4_000), p=[0.6, 0.1, 0.1, 0.1, 0.1])
    frame["equal"] = frame["a"] == frame["b"]
    tiers = [[column for column in frame if column not in ("list", "equal")], ["list", "equal"]]
    model = (
        DecisionGraphSearch(expert_knowledge=ExpertKnowledge(temporal_order=tiers))
        .fit(frame)
        .model_
    )
    assert set(model.get_parents("list")) == {f"x{i}" for i in range(8)}
    assert (model.get_cpds("list").n_leaves, len(model.get_cpds("list").rules())) == (2, 9)
    assert model.get_cpds("equal").n_leaves == 2


@pytest.mark.parametrize("rate", [0.5, 0.05])
def test_finds_next_to_nothing_in_noise(rate):
    frames = (independent_columns(rate, seed) for seed in range(10))
    assert np.mean([len(DecisionGraphSearch().fit(f).model_.edges) for f in frames]) <= 0.2


@pytest.mark.parametrize(("n_states", "n_rows"), [(5, 200), (8, 1_000), (10, 500), (50, 2_000)])
def test_finds_next_to_nothing_in_noise_with_many_states(n_states, n_rows):
    frame = pd.DataFrame(np.random.default_rng(0).integers(n_states, size=(n_rows, 20)))
    assert not DecisionGraphSearch().fit(frame).model_.edges


@pytest.mark.skipif(np.lib.NumpyVersion(np.__version__) < "2.2.0", reason="NumPy refuses this seed")
def test_scikit_learns_random_state(asia):
    searches = [DecisionGraphSearch(random_state=np.random.RandomState(0)) for _ in range(2)]
    assert_same_network(*(search.fit(asia[:300]).model_ for search in searches))


def test_huge_weights(asia):
    search = DecisionGraphSearch(random_state=0, weight_type="frequency")
    model = search.fit(asia[:300], sample_weight=np.full(300, 1e11)).model_
    for cpd in model.cpds:
        np.testing.assert_allclose(cpd.values.sum(axis=0), 1)


def test_weights_are_copies(asia):
    weights = asia.value_counts()
    weighted = DecisionGraphSearch(weight_type="frequency").fit(
        weights.index.to_frame(index=False), sample_weight=weights
    )
    assert_same_network(weighted.model_, DecisionGraphSearch().fit(asia).model_)


def test_threads_change_nothing_on_many_rows():
    rows = sample(example_network("child"), 70_000, seed=0)
    alone, together = (DecisionGraphSearch(n_jobs=n).fit(rows) for n in (1, 2))
    assert alone.order_ == together.order_
    assert_same_network(alone.model_, together.model_)


def test_restarts_do_not_depend_on_threads(child):
    alone, together = (DecisionGraphSearch(n_restarts=2, n_jobs=n).fit(child) for n in (1, 2))
    assert_same_network(alone.model_, together.model_)


@pytest.mark.parametrize("weight", [None, 0.9])
def test_an_order_from_a_sample_still_finds_the_network(child, weight):
    data = read_table(child, sample_weight=weight and np.full(len(child), weight))
    counter, constraints, settings = (
        Counter(data),
        Constraints(data.names),
        Settings(sample_rows=700),
    )
    grown = grow(counter, constraints, find_order(counter, constraints, settings), settings)
    model = build_network(data.schema, estimate_all(grown, settings.limits))
    assert len(skeleton(model) ^ skeleton(example_network("child"))) <= 1


def test_returns_a_valid_network_whenever_time_runs_out(child, monkeypatch):
    scores = []
    for limit in 0, 30, 300, 10**9:
        monkeypatch.setattr("time.time", itertools.count().__next__)
        search = DecisionGraphSearch(time_limit=limit, n_restarts=1).fit(child)
        assert search.model_.check_model()
        scores.append(search.score(child))
    assert DecisionGraphSearch(max_indegree=0).fit(child).score(child) < scores[0] < scores[-1]


def test_expert_knowledge_and_max_indegree(child):
    required, pair = [("Age", "LVH"), ("LVH", "CO2")], ("Disease", "DuctFlow")
    knowledge = ExpertKnowledge(
        required_edges=required,
        forbidden_edges=[pair, pair[::-1]],
        temporal_order=[["Sick"], ["Disease"]],
    )
    search = DecisionGraphSearch(expert_knowledge=knowledge, max_indegree=2).fit(child)
    assert set(required) <= set(search.model_.edges)
    assert frozenset(pair) not in skeleton(search.model_)
    assert search.order_.index("Sick") < search.order_.index("Disease")
    assert search.adjacency_matrix_.sum().max() == 2


def test_the_clique_bound_spares_required_arcs_and_reports_its_cost():
    frame = random_frame(np.random.default_rng(0), [3] * 14, 2_000)
    knowledge = ExpertKnowledge(required_edges=[("v0", "v13")])
    free = DecisionGraphSearch(expert_knowledge=knowledge, max_clique_cells=None).fit(frame)
    assert_same_network(
        DecisionGraphSearch(expert_knowledge=knowledge).fit(frame).model_, free.model_
    )
    search = clone(free).set_params(max_clique_cells=27).fit(frame)
    assert set(search.removed_edges_) == set(free.model_.edges) - set(search.model_.edges)
    assert search.model_.has_edge("v0", "v13")
    assert network_fits(search.model_, 27)
    summary = search.summary()
    assert summary.bound_cost == pytest.approx(free.score(frame) - search.score(frame), rel=0.2)
    assert f"refused {len(search.removed_edges_)} arcs" in repr(summary)


def test_scores_and_summary(asia):
    search = pickle.loads(pickle.dumps(DecisionGraphSearch().fit(asia)))
    rows = asia.head(20).reindex([0, 99, *range(1, 20)])
    expected = [
        np.log(naive.probability(search.model_, row)) for _, row in asia.head(20).iterrows()
    ]
    np.testing.assert_allclose(search.score_samples(rows), np.insert(expected, 1, 0))
    assert search.score(rows) == pytest.approx(np.mean(expected))
    assert cross_val_score(DecisionGraphSearch(), asia, cv=2).mean() == pytest.approx(
        search.score(asia), abs=0.03
    )
    summary = search.summary()
    assert (summary.n_arcs, summary.n_parameters) == (
        len(search.model_.edges),
        n_parameters(search.model_),
    )
    assert summary.n_table_parameters == sum(2**d for _, d in search.model_.in_degree)


@pytest.mark.parametrize(
    "frame",
    [
        pd.DataFrame({"only": ["a", "b", "a"]}),
        pd.DataFrame({"a": [1], "b": [2]}),
        pd.DataFrame({0: [True, False] * 20, "copy": [True, False] * 20, ("flat", 1): "x"}),
    ],
)
def test_degenerate_tables(frame):
    model = DecisionGraphSearch().fit(frame).model_
    assert model.check_model()
    assert len(model.edges) == (len(frame) == 40)


@pytest.mark.parametrize("name", ["titanic", "mushroom", "soybean_large"])
def test_public_tables_can_be_queried(name):
    table = public_table(name)
    inference = VariableElimination(DecisionGraphSearch().fit(table).model_)
    for node in table.columns[-3:]:
        assert inference.query([node]).values.sum() == pytest.approx(1)


@pytest.mark.parametrize("option", ["n_restarts", "time_limit", "max_indegree", "max_clique_cells"])
def test_refuses_bad_options(asia, option):
    with pytest.raises(ValueError, match=f"{option} must be"):
        DecisionGraphSearch(**{option: -1}).fit(asia)
