import math
import time
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import DecisionGraphEstimator, DecisionGraphSearch, K2Search, PossibilisticSearch
from pgmpy_local.data import Schema
from pgmpy_local.structure import Budget
from tests.examples import assert_same_network, blank, random_frame
from tests.naive.cliques import fits, network_fits

BAYESIAN = [DecisionGraphSearch, K2Search]


class Wish(NamedTuple):
    parents: tuple


class Favourites(NamedTuple):
    """Lets each child want its best few parents, from a mapping of their gains."""

    by_child: list
    n_wanted: int
    required: list

    def candidates(self, child):
        return np.array(list(self.by_child[child]), dtype=np.intp)

    def learn(self, child, some):
        best = sorted(some.tolist(), key=self.by_child[child].get, reverse=True)[: self.n_wanted]
        return Wish((*self.required[child], *best))

    def gains(self, child, node):
        return {p: gain for p, gain in self.by_child[child].items() if p in node.parents}


def share(gains, n_states, max_cells, n_wanted, required=None, **limit):
    learner = Favourites(gains, n_wanted, required or [()] * len(gains))
    budget = Budget(
        Schema.of(dict(enumerate(map(range, n_states)))), learner.required, max_cells, **limit
    )
    wishes = [learner.learn(child, learner.candidates(child)) for child in range(len(gains))]
    return [node.parents for node in budget.share(wishes, learner)]


@pytest.mark.parametrize("seed", range(20))
def test_any_claims_end_within_the_bound(seed):
    rng = np.random.default_rng(seed)
    n_states, required = rng.integers(2, 5, size=10).tolist(), [()] * 9 + [(0,)]
    gains = [{p: rng.random() for p in range(1, child)} for child in range(10)]
    parents = share(gains, n_states, 64, 3, required)
    assert fits([(child, *own) for child, own in enumerate(parents)], n_states, 64)
    assert 0 in parents[9]


@pytest.mark.parametrize("weakest", range(3))
def test_the_strongest_claims_of_the_whole_network_win(weakest):
    arcs, gains = [(0, 1), (0, 2), (1, 2)], [{}, {}, {}]
    for i, (parent, child) in enumerate(arcs):
        gains[child][parent] = 1.0 if i == weakest else 10.0 + i
    parents = share(gains, [2, 2, 2], 4, 2)
    granted = {(parent, child) for child, own in enumerate(parents) for parent in own}
    # Two parents of one child are a clique of three in any case.
    assert granted == [{(0, 1), (1, 2)}, {(0, 1), (1, 2)}, {(0, 1), (0, 2)}][weakest]


def test_a_refused_node_takes_its_next_best():
    assert share([{}, {}, {}, {0: 9.0, 1: 5.0, 2: 1.0}], [9, 2, 2, 2], 9, 1)[3] == (1,)


def test_auto_allows_fifteen_binary_variables_unless_more_are_required():
    gains = [{}] * 20 + [dict.fromkeys(range(20), 1.0)]
    assert len(share(gains, [2] * 21, "auto", 20)[20]) == 14
    required = [()] * 20 + [tuple(range(18))]
    assert share([{}] * 21, [2] * 21, "auto", 0, required) == required


@pytest.fixture(scope="module")
def tangled():
    return random_frame(np.random.default_rng(0), [3] * 12, 3_000)


@pytest.mark.filterwarnings("ignore:.*flat")
@pytest.mark.parametrize("max_cells", [3, 9, 27])
@pytest.mark.parametrize("learner", [*BAYESIAN, PossibilisticSearch])
def test_the_bound_holds_and_its_refusals_are_listed(learner, max_cells, tangled):
    free, bounded = (learner(max_clique_cells=n).fit(tangled) for n in (None, max_cells))
    assert network_fits(bounded.model_, max_cells)
    assert set(bounded.removed_edges_) == set(free.model_.edges) - set(bounded.model_.edges)
    assert bool(bounded.removed_edges_) != network_fits(free.model_, max_cells)


@pytest.mark.parametrize("options", [{}, {"n_estimators": 5}, {"time_limit": 0}, {"n_jobs": 2}])
def test_the_bound_holds_with_gaps_and_weights(options, tangled):
    frame, weights = blank(tangled[:600], 0.05, seed=0), np.random.default_rng(0).random(600) * 3
    search = DecisionGraphSearch(max_clique_cells=9, **options)
    search.fit(frame.assign(flat=1), sample_weight=weights)
    assert search.model_.check_model()
    assert network_fits(search.model_, 9)
    assert search.summary().bound_cost >= 0


@pytest.mark.parametrize("learner", BAYESIAN)
def test_a_bounded_network_keeps_its_marginals(learner, tangled):
    model = learner(max_clique_cells=27).fit(tangled).model_
    marginal = VariableElimination(model).query(["v11"]).values
    np.testing.assert_allclose(marginal, np.bincount(tangled["v11"]) / len(tangled), atol=0.05)


@pytest.mark.parametrize("learner", BAYESIAN)
def test_a_loose_bound_changes_nothing(learner, tangled):
    search = learner().fit(tangled)
    assert search.removed_edges_ == []
    assert_same_network(search.model_, learner(max_clique_cells=None).fit(tangled).model_)


@pytest.mark.parametrize("max_cells", ["auto", None])
def test_all_tables_together_are_bounded(max_cells):
    """Five roots take 15 cells, and each first parent 6 more, so the three best claims fit."""
    gains = [{}, *({0: float(child)} for child in range(1, 5))]
    parents = share(gains, [3] * 5, max_cells, 1, max_network_cells=38)
    assert parents == [(), (), (0,), (0,), (0,)]


@pytest.mark.parametrize("seed", range(10))
def test_the_cost_is_never_negative(seed):
    frame = random_frame(np.random.default_rng(seed), [2, 3, 4] * 3, 300)
    summary = (
        DecisionGraphSearch(max_clique_cells=12, n_estimators=1 + seed % 2).fit(frame).summary()
    )
    assert 0 <= summary.bound_cost < math.inf
    assert summary.n_removed_arcs


@pytest.fixture
def strong_and_weak():
    rng = np.random.default_rng(0)
    strong, weak = rng.integers(2, size=(2, 5_000))
    y = rng.random(5_000) < 0.1 + 0.6 * strong + 0.15 * weak
    return pd.DataFrame({"strong": strong, "weak": weak, "y": y})


@pytest.mark.parametrize("learner", BAYESIAN)
@pytest.mark.parametrize(("required", "removed"), [([], "weak"), ([("weak", "y")], "strong")])
def test_the_weakest_optional_arc_is_refused(learner, required, removed, strong_and_weak):
    knowledge = ExpertKnowledge(required_edges=required, temporal_order=[["strong", "weak"], ["y"]])
    search = learner(max_clique_cells=4, expert_knowledge=knowledge)
    assert search.fit(strong_and_weak).removed_edges_ == [(removed, "y")]


@pytest.mark.parametrize("learner", BAYESIAN)
def test_a_coarse_copy_stands_in_for_a_parent_that_is_too_large(learner):
    rng = np.random.default_rng(0)
    fine = rng.integers(8, size=5_000)
    frame = pd.DataFrame({"fine": fine, "coarse": fine // 4, "y": rng.random(5_000) < fine / 7})
    knowledge = ExpertKnowledge(temporal_order=[["fine", "coarse"], ["y"]])
    search = learner(max_clique_cells=8, expert_knowledge=knowledge).fit(frame)
    assert list(search.model_.edges) == [("coarse", "y")]
    assert ("fine", "y") in search.removed_edges_


@pytest.mark.parametrize("learner", [*BAYESIAN, PossibilisticSearch])
def test_required_arcs_past_the_bound_are_an_error(learner, strong_and_weak):
    knowledge = ExpertKnowledge(required_edges=[("weak", "y"), ("strong", "y")])
    with pytest.raises(ValueError, match=r"Node 'y'.*8 cells.*max_clique_cells=4"):
        learner(max_clique_cells=4, expert_knowledge=knowledge).fit(strong_and_weak)


@pytest.mark.parametrize("learner", [*BAYESIAN, DecisionGraphEstimator])
def test_tables_that_are_too_large_together_are_refused_at_once(learner):
    parents, children = list("abcde"), list("vwxyz")
    codes = np.random.default_rng(0).integers(20, size=(500, 10))
    frame = pd.DataFrame(codes, columns=parents + children)
    arcs = [(parent, child) for parent in parents for child in children]

    def fit():
        if learner is DecisionGraphEstimator:
            return DiscreteBayesianNetwork(arcs).fit(frame, estimator=learner())
        knowledge = ExpertKnowledge(required_edges=arcs)
        return learner(expert_knowledge=knowledge, max_clique_cells=None, bins=None).fit(frame)

    started = time.process_time()
    with pytest.raises(ValueError, match=r"320,000,100 cells together.*'v', 'w', 'x'"):
        fit()
    assert time.process_time() - started < 2
