import math

import numpy as np
import pandas as pd
import pytest
from pgmpy.causal_discovery import HillClimbSearch
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import DecisionGraphEstimator, DecisionGraphScore, measures
from pgmpy_local.data import Counts, strides
from pgmpy_local.local.chickering import replay, split_leaves
from tests.examples import wide_family
from tests.local.test_merging import Opaque, as_counts, random_counts
from tests.naive import measures as naive_measures
from tests.naive import splitting as naive


@pytest.mark.parametrize("merges", [True, False])
@pytest.mark.parametrize("name", measures.names("probabilistic"))
def test_equals_naive(name, merges):
    for seed in range(10):
        shape, counts = random_counts(seed)
        observed, q = as_counts(counts), math.prod(shape)

        def evaluate(table, sizes, q=q):
            return naive_measures.evaluate(name, table, leaf_sizes=sizes, n_configurations=q)

        family = measures.Family(observed.table.sum(axis=0), q, len(counts))
        measure = Opaque(name) if seed % 3 == 0 else measures.get(name)
        leaves, operations = split_leaves(observed, shape, measure, family, merges=merges)
        found = pd.Series(list(counts)).groupby(leaves.leaf_of).agg(list).tolist()
        assert found == naive.split(counts, evaluate, merges), f"seed {seed}"
        replayed = replay(operations, shape)
        assert set(replayed) == set(seen := replayed[observed.configurations @ strides(shape)])
        assert pd.factorize(seen)[0].tolist() == leaves.leaf_of.tolist()


@pytest.fixture(scope="module")
def sparse():
    """A child that depends on the last of four parents, with about one row a configuration."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.integers(4, size=(300, 4)), columns=list("abcd"))
    return frame.assign(y=frame["d"] == 2)


def estimate(data, **options):
    model = DiscreteBayesianNetwork([(parent, "y") for parent in "abcd"])
    return DecisionGraphEstimator(measure="k2", **options).fit(model, data)


def test_unseen_configurations_follow_the_tests(sparse):
    estimator = estimate(sparse, splitting=True, merging=None)
    cpd = next(cpd for cpd in estimator.parameters_ if cpd.variable == "y")
    assert [rule.conditions for rule in cpd.rules()] == [{"d": (0, 1, 3)}, {"d": (2,)}]
    assert (estimate(sparse).n_passes_, estimator.n_passes_) == (5, 5 + 2)


def test_drops_into_hill_climbing(sparse):
    score = DecisionGraphScore(sparse, splitting=True)
    graph = HillClimbSearch(score, return_type="dag").fit(sparse).causal_graph_
    assert set(map(frozenset, graph.edges)) == {frozenset("dy")}


def test_the_default_measure_finds_a_parent_in_a_sparse_table():
    data = wide_family(3, 500)
    model = DiscreteBayesianNetwork([(parent, "y") for parent in list(data)[:-1]])
    rules = model.fit(data, DecisionGraphEstimator(splitting=True)).get_cpds("y").rules()
    assert all("p0" in rule.conditions for rule in rules)


def test_makes_no_split_past_the_limit():
    """Each of 300 states of the parent has a state of the child to itself."""
    observed = Counts(np.arange(300)[:, None], 50 * np.eye(300))
    family = measures.Family(np.full(300, 50.0), 300, 300, 1, 2)
    leaves, _ = split_leaves(
        observed, [300], measures.get("gini"), family, merges=False, max_leaves=4
    )
    assert len(leaves.counts) == 4
