import pickle

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import ExpertKnowledge
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

from pgmpy_local import (
    DecisionGraphScore,
    K2Search,
    PossibilisticInference,
    PossibilisticNetwork,
    PossibilisticSearch,
    measures,
)
from tests.examples import BASES, blank, blur, public_table
from tests.naive import merging as naive_merging
from tests.naive import possibility as naive
from tests.naive import search as naive_search
from tests.possibilistic.cases import random_case


@pytest.fixture(scope="module")
def blurred(asia):
    return blur(asia.head(1_000), 0.2, seed=0)


def assert_same_network(first, second):
    assert list(first.edges) == list(second.edges)
    for a, b in zip(first.get_factors(), second.get_factors(), strict=True):
        assert (a.variables, a.state_names) == (b.variables, b.state_names)
        np.testing.assert_allclose(a.values, b.values, rtol=1e-12)


def naive_node(joint, child, measure, merging, local_structure):
    """Return a node's parents and the degrees of each of their configurations."""

    def fit(parents, merging):
        degrees = {}
        for (*configuration, _), degree in sorted(naive.project(joint, [*parents, child]).items()):
            degrees.setdefault(tuple(configuration), []).append(degree)
        possible = {c: row for c, row in degrees.items() if any(row)}
        leaves = [[c] for c in possible]
        if merging:
            leaves = naive_merging.merge(
                possible, lambda table, _: naive.evaluate(measure, table), merging, pool=max
            )
        table = [naive_merging.pooled(leaf, possible, max) for leaf in leaves]
        merged = {c: row for leaf, row in zip(leaves, table, strict=True) for c in leaf}
        return naive.evaluate(measure, table), degrees | merged

    parents = naive_search.greedy_parents(
        lambda parents: fit(parents, local_structure == "joint" and merging)[0], range(child), 2
    )
    while merging:
        degrees = fit(parents, merging)[1]
        idle = [
            axis
            for axis in range(len(parents))
            if all(row == degrees[*c[:axis], 0, *c[axis + 1 :]] for c, row in degrees.items())
        ]
        if not idle:
            break
        parents = parents[: idle[-1]] + parents[idle[-1] + 1 :]
    return parents, fit(parents, merging)[1]


@pytest.mark.parametrize("measure", measures.names("possibilistic"))
@pytest.mark.parametrize(
    ("merging", "local_structure"),
    [(None, "after"), ("unrestricted", "after"), ("unrestricted", "joint"), ("levelwise", "joint")],
)
def test_equals_naive(measure, merging, local_structure):
    for seed in range(6):
        case = random_case(seed, n_rows=40, n_states=[3, 2, 3, 2])
        joint = naive.data_distribution(case.rows, case.weights, case.state_names.values())
        search = PossibilisticSearch(
            measure=measure,
            merging=merging,
            projection="exact",
            local_structure=local_structure,
            state_names=case.state_names,
        ).fit(case.frame, sample_weight=case.weights)
        for child, factor in enumerate(search.model_.get_factors()):
            parents, degrees = naive_node(joint, child, measure, merging, local_structure)
            assert factor.variables[1:] == [f"v{parent}" for parent in parents]
            np.testing.assert_allclose(factor.get_values().T, list(degrees.values()))


class MoreParents(measures.Measure):
    kind = "possibilistic"

    def value(self, counts, sizes, family):
        return family.n_parents


def test_a_parent_that_only_rules_configurations_out_is_kept():
    data = pd.DataFrame({"a": [0, 0, 1], "copy": [0, 0, 1], "y": [0, 0, 1]})
    model = PossibilisticSearch(measure=MoreParents(), merging="unrestricted").fit(data).model_
    assert model.get_parents("y") == ["a", "copy"]


def test_weights_are_copies(blurred):
    weights = np.random.default_rng(0).integers(4, size=len(blurred))
    expected = PossibilisticSearch().fit(blurred.loc[blurred.index.repeat(weights)]).model_
    search = PossibilisticSearch(weight_type="frequency")
    assert_same_network(search.fit(blurred, sample_weight=weights).model_, expected)


@pytest.mark.parametrize(
    ("measure", "weight"),
    [("adaptive_dirichlet", 1e-9), ("adaptive_dirichlet", 0.37), ("specificity_gain", 1e3)],
)
def test_the_scale_of_weights_matters_only_as_a_count_of_rows(blurred, measure, weight):
    search = PossibilisticSearch(measure=measure)
    expected = search.fit(blurred).model_
    assert_same_network(search.fit(blurred, sample_weight=[weight] * len(blurred)).model_, expected)


def test_row_order_blank_rows_and_threads_change_nothing(blurred):
    shuffled = blurred.reindex(np.random.default_rng(0).permutation(len(blurred) + 30))
    found = PossibilisticSearch(n_jobs=2).fit(shuffled).model_
    assert_same_network(found, PossibilisticSearch().fit(blurred).model_)


def test_follows_the_conventions_of_a_learner(blurred):
    before = blurred.map(repr)
    knowledge = ExpertKnowledge(
        required_edges=[("asia", "dysp")], forbidden_edges=[("smoke", "bronc")]
    )
    search = clone(PossibilisticSearch(expert_knowledge=knowledge)).fit(blurred)
    assert isinstance(search.model_, PossibilisticNetwork)
    assert search.adjacency_matrix_.loc["asia", "dysp"] == 1
    assert not search.causal_graph_.has_edge("smoke", "bronc")
    assert search.score(true_graph=search.model_) == 0
    assert_same_network(pickle.loads(pickle.dumps(search)).model_, search.model_)
    pd.testing.assert_frame_equal(blurred.map(repr), before)


def test_limits_bound_the_search(blurred):
    def most_parents(**options):
        search = PossibilisticSearch(measure="specificity_gain", projection="exact", **options)
        return search.fit(blurred).adjacency_matrix_.sum().max()

    assert [most_parents(max_indegree=k, merging=None) for k in (0, 1)] == [0, 1]
    assert most_parents(merging=None) == 2 < most_parents(max_indegree=None, merging=None)
    assert most_parents(min_improvement=1) == 0
    assert most_parents(max_clique_cells=4) == 1


def test_score_is_the_share_of_precise_cells_predicted(blurred):
    search, test = PossibilisticSearch().fit(blurred[:700]), blurred[700:].dropna(how="all")
    inference = PossibilisticInference(search.model_)
    predicted = pd.concat([inference.predict(test, c) for c in test], axis=1)
    is_precise = test.map(lambda cell: isinstance(cell, str)).to_numpy()
    right = predicted.to_numpy(dtype=object) == test.to_numpy()
    assert search.score(test) == pytest.approx(right[is_precise].mean())


def test_cross_validation_prefers_some_parents_to_none(blurred):
    grid = GridSearchCV(PossibilisticSearch(), {"max_indegree": [0, 2]}, cv=2).fit(blurred)
    assert grid.best_params_ == {"max_indegree": 2}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("n_states", "n_columns", "missing"), [(2, 20, 0), (20, 60, 0), (4, 30, 0.4)]
)
def test_a_strong_predictor_is_the_only_parent_among_many(n_states, n_columns, missing, seed):
    rng = np.random.default_rng(seed)
    data = pd.DataFrame(rng.random((600, n_columns)) < 0.25).add_prefix("c")
    data["sign"] = rng.integers(n_states, size=600)
    y = (data["sign"] % 2 == 1) ^ (rng.random(600) < 0.05)
    model = PossibilisticSearch().fit(blank(data, missing, seed).assign(y=y)).model_
    assert model.get_parents("y") == ["sign"]


def test_probabilistic_learners_refuse_a_possibilistic_measure(asia):
    with pytest.raises(ValueError, match="is possibilistic, but a probabilistic one"):
        K2Search(measure="specificity_gain").fit(asia)
    with pytest.raises(ValueError, match="is possibilistic"):
        DecisionGraphScore(asia, measure=measures.MutualSpecificity())


@pytest.mark.parametrize("option", ["projection", "merging", "local_structure", "max_indegree"])
def test_refuses_bad_options(asia, option):
    with pytest.raises(ValueError, match=f"{option} must be"):
        PossibilisticSearch(**{option: "other"}).fit(asia)


def test_votes_predict_the_party_better_than_the_majority(votes):
    model = PossibilisticSearch().fit(votes[:300]).model_
    predicted = PossibilisticInference(model).predict(votes[300:], "Class")
    parties = votes["Class"][300:]
    assert (predicted == parties).sum() > parties.value_counts().max()


def test_splice_runs_with_its_codes():
    splice = public_table("splice")
    with pytest.raises(ValueError, match="'Class' holds 'N'"):
        PossibilisticSearch(state_sets=BASES).fit(splice)
    search = PossibilisticSearch(state_sets=dict.fromkeys(splice.columns[:-1], BASES))
    model = search.fit(splice).model_
    assert {tuple(states) for states in model.states.values()} == {(*"ACGT",), ("EI", "IE", "N")}
    assert model.possibility(splice).min() >= 1 / len(splice)
