import math
from itertools import combinations

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.inference import VariableElimination

from pgmpy_local import K2Search
from pgmpy_local.structure.cliques import stuck_core
from tests.examples import assert_same_network, random_frame


def largest_clique(parents, n_states):
    """Eliminate on the moral graph, smallest clique first."""
    dag = nx.DiGraph(dict(enumerate(parents))).reverse()
    graph, largest = nx.moral_graph(dag), 0
    while graph:
        cells, node = min((math.prod(n_states[u] for u in [v, *graph[v]]), v) for v in graph)
        graph.add_edges_from(combinations(list(graph[node]), 2))
        graph.remove_node(node)
        largest = max(largest, cells)
    return largest


@pytest.mark.parametrize("seed", range(20))
def test_elimination_gets_stuck_just_below_the_largest_clique(seed):
    rng = np.random.default_rng(seed)
    n_states = rng.integers(1, 5, size=20).tolist()
    parents = [tuple(rng.permutation(child)[: rng.integers(4)].tolist()) for child in range(20)]
    cells = largest_clique(parents, n_states)
    assert not stuck_core(parents, n_states, cells)
    assert stuck_core(parents, n_states, cells - 1)


@pytest.fixture(scope="module")
def tangled():
    return random_frame(np.random.default_rng(0), [3] * 40, 3_000)


def test_the_bound_holds_and_reports_its_cost(tangled):
    free = K2Search(max_clique_cells=None).fit(tangled)
    with pytest.warns(
        UserWarning, match=f"removed \\d+ of {len(free.model_.edges)} arcs"
    ) as caught:
        bounded = K2Search(max_clique_cells=81).fit(tangled)
    assert caught[0].filename == __file__
    assert set(bounded.model_.edges) == set(free.model_.edges) - set(bounded.removed_edges_)
    parents = [np.flatnonzero(bounded.adjacency_matrix_[node]).tolist() for node in tangled]
    assert largest_clique(parents, tangled.nunique().tolist()) <= 81
    marginal = VariableElimination(bounded.model_).query(["v39"]).values
    np.testing.assert_allclose(marginal, np.bincount(tangled["v39"]) / len(tangled), atol=0.05)


def test_a_loose_bound_changes_nothing(tangled):
    search = K2Search().fit(tangled)
    assert search.removed_edges_ == []
    assert_same_network(search.model_, K2Search(max_clique_cells=None).fit(tangled).model_)


@pytest.fixture
def strong_and_weak():
    rng = np.random.default_rng(0)
    strong, weak = rng.integers(2, size=(2, 5_000))
    y = rng.random(5_000) < 0.1 + 0.6 * strong + 0.15 * weak
    return pd.DataFrame({"strong": strong, "weak": weak, "y": y})


@pytest.mark.parametrize(("required", "removed"), [([], "weak"), ([("weak", "y")], "strong")])
def test_the_weakest_optional_arc_goes(required, removed, strong_and_weak):
    search = K2Search(max_clique_cells=4, expert_knowledge=ExpertKnowledge(required_edges=required))
    with pytest.warns(UserWarning, match="removed 1 of 2"):
        assert search.fit(strong_and_weak).removed_edges_ == [(removed, "y")]


def test_required_arcs_past_the_bound_are_an_error(strong_and_weak):
    knowledge = ExpertKnowledge(required_edges=[("weak", "y"), ("strong", "y")])
    with pytest.raises(ValueError, match=r"Node 'y'.*8 cells.*max_clique_cells=4"):
        K2Search(max_clique_cells=4, expert_knowledge=knowledge).fit(strong_and_weak)
