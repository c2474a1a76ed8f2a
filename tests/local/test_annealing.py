import numpy as np
import pytest

from pgmpy_local import measures
from pgmpy_local.local.merging import merge_leaves
from tests.local.test_merging import as_counts, random_counts


def partitions(n):
    """Yield every partition of n things, as labels in order of first appearance."""
    if n == 0:
        yield ()
        return
    for labels in partitions(n - 1):
        yield from ((*labels, label) for label in range(max(labels, default=-1) + 2))


def problem(seed, name):
    observed, measure = as_counts(random_counts(seed)[1]), measures.get(name)
    n_observed = len(observed.table)
    family = measures.Family(measure.pool.reduce(observed.table), n_observed, n_observed)

    def value(labels):
        labels = np.array(labels)
        counts = [measure.pool.reduce(observed.table[labels == k]) for k in range(labels.max() + 1)]
        return measure.value(np.array(counts), np.bincount(labels).astype(float), family)

    def merge(merging, n_apart=0):
        return merge_leaves(observed, measure, family, merging, n_apart).leaf_of

    return observed, value, merge


@pytest.mark.parametrize("name", ["k2", "penalized_dirichlet", "gini", "specificity_gain_ratio"])
def test_is_never_worse_than_greedy_and_repeats_itself(name):
    for seed in range(6):
        _, value, merge = problem(seed, name)
        annealed = merge("annealing")
        assert value(annealed) >= value(merge("unrestricted")) - 1e-9
        assert annealed.tolist() == merge("annealing").tolist()


def test_reaches_the_best_partition_more_often_than_greedy():
    hits = {"unrestricted": 0, "annealing": 0}
    for seed in range(0, 100, 4):  # These have at most seven configurations.
        observed, value, merge = problem(seed, "information_gain_ratio")
        best = max(map(value, partitions(len(observed.table))))
        for merging in hits:
            hits[merging] += value(merge(merging)) > best - 1e-9
    assert hits["unrestricted"] < hits["annealing"]


def test_keeps_groups_apart():
    observed, _, merge = problem(2, "k2")
    leaf_of = merge("annealing", n_apart=1)
    assert set(leaf_of[observed.configurations[:, 0] == 0]).isdisjoint(
        leaf_of[observed.configurations[:, 0] == 1]
    )
