"""Each shortcut through pgmpy's internals gives what its documented interface does."""

import ast
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from pgmpy import config, metrics
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteEM, DiscreteMLE

from pgmpy_local import DecisionGraphSearch, K2Search, _pgmpy

NAMES, PARENTS = ["c", "a", "b"], [(2, 1), (), (1,)]
STATES = {"y": ["no", "yes"], "x": [3, 1, 2]}
VALUES = np.array([[0.1, 0.2, 0.3], [0.9, 0.8, 0.7]])


class NoDiGraph:
    """A graph with only the methods that pgmpy documents."""

    def __init__(self):
        self._parents = {}

    def add_node(self, node):
        self._parents[node] = []

    def add_edge(self, tail, head):
        self._parents[head].append(tail)

    def nodes(self):
        return list(self._parents)

    def get_parents(self, node):
        return self._parents[node]


@pytest.mark.parametrize("kind", [DAG, DiscreteBayesianNetwork, NoDiGraph])
def test_a_structure_is_what_add_edge_gives(kind):
    ours, theirs = _pgmpy.add_structure(kind(), NAMES, PARENTS), DAG()
    theirs.add_nodes_from(NAMES)
    theirs.add_edges_from([("b", "c"), ("a", "c"), ("a", "b")])
    assert _pgmpy.parent_positions(ours, NAMES) == PARENTS
    assert isinstance(digraph := _pgmpy.as_digraph(ours), nx.DiGraph)
    assert (list(digraph), list(digraph.edges)) == (NAMES, list(theirs.edges))
    assert kind is NoDiGraph or list(ours.edges(data=True)) == list(theirs.edges(data=True))


def test_a_made_cpd_is_what_the_constructor_gives():
    ours = vars(_pgmpy.CPDFactory(STATES).make(TabularCPD, ["y", "x"], VALUES))
    theirs = vars(TabularCPD("y", 2, VALUES, ["x"], [3], STATES))
    np.testing.assert_equal(ours, theirs)


def test_set_cpds_is_what_add_cpds_gives():
    cpds = [TabularCPD("x", 3, [[0.5], [0.25], [0.25]]), TabularCPD("y", 2, VALUES, ["x"], [3])]
    ours, theirs = (DiscreteBayesianNetwork([("x", "y")]) for _ in range(2))
    theirs.add_cpds(*cpds)
    assert _pgmpy.set_cpds(ours, iter(cpds)).check_model()
    assert ours.get_cpds() == theirs.get_cpds()


def test_reading_a_cpd():
    cpd = TabularCPD("y", 2, VALUES, ["x"], [3], {"y": STATES["y"]})
    assert _pgmpy.states_of(cpd) == {"y": ["no", "yes"], "x": [0, 1, 2]}
    np.testing.assert_array_equal(_pgmpy.values_of(cpd), cpd.get_values())


def test_progress_follows_the_config():
    for shown in True, False:
        config.set_show_progress(shown)
        assert _pgmpy.shows_progress() is shown


def test_knowledge_can_be_read_twice():
    knowledge = ExpertKnowledge([("a", "b")], [("b", "c")], iter([["a"], ["b", "c"]]), [("b", "c")])
    expected = {("b", "c")}, {("a", "b")}, {("b", "c")}, {"a": 0, "b": 1, "c": 1}, ()
    assert _pgmpy.read_knowledge(knowledge) == _pgmpy.read_knowledge(knowledge) == expected


@pytest.mark.parametrize("learner", [DecisionGraphSearch, K2Search])
def test_the_knowledge_of_the_next_pgmpy(learner, asia):
    knowledge = ExpertKnowledge()
    vars(knowledge).update(root_nodes={"either"}, temporal_order=None, temporal_ordering=None)
    model = learner(expert_knowledge=knowledge).fit(asia).model_
    assert model.get_parents("either") == []
    assert model.get_children("either")

    knowledge.required_edges = {("lung", "either")}
    with pytest.raises(ValueError, match=r"'lung', 'either'.*root_nodes"):
        learner(expert_knowledge=knowledge).fit(asia)
    knowledge.search_space = "marginally_dependent"
    with pytest.raises(ValueError, match="search_space must list edges"):
        learner(expert_knowledge=knowledge).fit(asia)


def test_every_metric_is_found_by_its_name():
    for kind in metrics.get_metrics():
        assert type(_pgmpy.find_metric(kind.get_class_tag("name"))) is kind


def test_an_m_step_finds_its_em_and_the_latent_variables():
    found = []

    class Spy(DiscreteMLE):
        def fit(self, model, data, sample_weight=None):
            found.append(_pgmpy.latents_of_e_step(data, sample_weight, self.state_names))
            return super().fit(model, data, sample_weight)

    data = pd.DataFrame(np.random.default_rng(0).integers(2, size=(50, 2)), columns=["a", "b"])
    model = DiscreteBayesianNetwork([("g", "a"), ("h", "a"), ("h", "b")], latents={"g", "h"})
    model.fit(data, DiscreteEM(m_step_estimator=Spy(), max_iter=1, seed=0, show_progress=False))
    # The first call fits the nodes that no latent one touches, to the rows as they are.
    assert found == [None, {"g", "h"}]


def test_tables_that_only_look_like_an_e_step_have_no_latents():
    rng = np.random.default_rng(0)
    waves = [pd.DataFrame(rng.integers(3, size=(4, 2)), columns=["a", "b"]) for _ in range(5)]
    stacked = pd.concat(waves)
    states = {"a": [0, 1, 2], "b": [0, 1, 2]}
    for rows in stacked, stacked.reset_index(drop=True), pd.concat([waves[0]] * 5):
        for weights in np.ones(20), rng.random(20):
            assert _pgmpy.latents_of_e_step(rows, weights, states) is None


def test_no_other_module_imports_pgmpys_internals():
    internals = ("pgmpy.utils", "pgmpy.metrics", "pgmpy.global_vars", "pgmpy.estimators")
    for path in set(Path(_pgmpy.__file__).parent.rglob("*.py")) - {Path(_pgmpy.__file__)}:
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            module = node.module if isinstance(node, ast.ImportFrom) else ""
            assert module != "pgmpy", path
            assert not module.startswith(internals), path
