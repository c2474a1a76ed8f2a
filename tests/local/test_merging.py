import math
import tracemalloc
from functools import partial
from itertools import product

import numpy as np
import pytest

from pgmpy_local import measures
from pgmpy_local.data import Counts, TooLargeError
from pgmpy_local.local import merge_kernels
from pgmpy_local.local.cost_classes import Merger, merger_for
from pgmpy_local.local.merging import _levels, _merge, merge_leaves
from pgmpy_local.local.partition import is_idle, leaf_of_every_configuration
from tests.naive import measures as naive_measures
from tests.naive import merging as naive
from tests.naive import possibility as naive_possibility

ORDERS = ["unrestricted", "levelwise"]


class Opaque(measures.Measure):
    """Hides a measure's structure, so that merging must evaluate whole tables."""

    def __init__(self, name):
        self.inner = measures.get(name)
        self.kind = self.inner.kind

    def value(self, counts, sizes, family):
        return self.inner.value(counts, sizes, family)


def random_counts(seed):
    """Draw a family's counts: sparse ones are full of ties, and some are huge or fractional."""
    rng = np.random.default_rng(seed)
    shape = [(7,), (3, 4), (2, 3, 2), (2, 2, 2, 2)][seed % 4]
    distributions = rng.dirichlet(np.full(rng.integers(2, 5), 0.7), size=3)
    n_rows, scale = [(1.2, 1), (3, 1), (25, 1), (4, 0.3), (5000, 1)][seed % 5]
    counts = {
        configuration: (rng.multinomial(rng.poisson(n_rows), rng.choice(distributions)) * scale)
        for configuration in product(*map(range, shape))
    }
    return shape, {c: leaf.tolist() for c, leaf in counts.items() if leaf.any()}


def as_counts(counts):
    return Counts(np.array(list(counts)), np.array(list(counts.values()), dtype=float))


def merge(observed, measure, merging="unrestricted", n_configurations=None, by=merge_leaves):
    measure, n_observed = measures.get(measure), len(observed.table)
    marginal = measure.pool.reduce(observed.table)
    family = measures.Family(marginal, n_configurations or n_observed, n_observed)
    return by(observed, measure, family, merging)


def in_numpy(observed, measure, family, merging, merger=merger_for):
    """Merge without the kernel, as a table too large for it would be."""
    levels = _levels(observed.configurations, merging, n_apart=0)
    return merger(measure, observed.table, np.ones(len(observed.table)), family).merge(levels)


def in_kernel(observed, measure, family, merging):
    """Merge a small table from one start, as `in_numpy` does."""
    levels = _levels(observed.configurations, merging, n_apart=0)
    return _merge(observed.table, np.ones(len(observed.table)), levels, measure, family)


def check_against_naive(measure, name, merging, seeds, by=merge_leaves):
    for seed in seeds:
        shape, counts = random_counts(seed)
        q = math.prod(shape)
        alpha = naive_measures.merging_alpha(name, list(counts.values()))

        def evaluate(table, sizes, q=q, alpha=alpha):
            return naive_measures.evaluate(
                name, table, leaf_sizes=sizes, n_configurations=q, alpha=alpha
            )

        expected = naive.merge(counts, evaluate, merging)
        leaves = merge(as_counts(counts), measure, merging, q, by)
        found = [
            [c for c, leaf_of in zip(counts, leaves.leaf_of, strict=True) if leaf_of == leaf]
            for leaf in range(len(leaves.counts))
        ]
        assert found == expected, f"seed {seed}"
        assert leaves.sizes.tolist() == list(map(len, expected))
        np.testing.assert_allclose(leaves.counts, [naive.pooled(leaf, counts) for leaf in expected])


@pytest.mark.parametrize("merging", ORDERS)
@pytest.mark.parametrize("name", measures.names("probabilistic"))
def test_equals_naive(name, merging):
    check_against_naive(name, name, merging, range(20))


@pytest.mark.parametrize("merging", ORDERS)
@pytest.mark.parametrize("name", measures.names("possibilistic"))
def test_degrees_merge_by_maximum_as_naive(name, merging):
    for seed in range(20):
        counts = random_counts(seed)[1]
        total = sum(map(sum, counts.values()))
        degrees = {c: [count / total for count in leaf] for c, leaf in counts.items()}
        expected = naive.merge(
            degrees, lambda table, _: naive_possibility.evaluate(name, table), merging, pool=max
        )
        leaf_of = {c: number for number, leaf in enumerate(expected) for c in leaf}
        for measure in [name, Opaque(name)] if seed < 5 else [name]:
            leaves = merge(as_counts(degrees), measure, merging)
            assert leaves.leaf_of.tolist() == [leaf_of[c] for c in degrees], f"seed {seed}"
            assert leaves.counts.tolist() == [naive.pooled(leaf, degrees, max) for leaf in expected]


@pytest.mark.parametrize("merging", ORDERS)
@pytest.mark.parametrize("name", ["penalized_dirichlet", "k2", "bdeu"])
def test_equals_naive_without_the_kernel(name, merging):
    check_against_naive(name, name, merging, range(20, 40), by=in_numpy)


@pytest.mark.parametrize("merging", ORDERS)
@pytest.mark.parametrize("name", ["penalized_dirichlet", "information_gain_ratio", "gini"])
def test_equals_naive_by_whole_tables_in_small_blocks(name, merging):
    in_blocks = partial(in_numpy, merger=partial(Merger, block_cells=16))
    check_against_naive(Opaque(name), name, merging, range(40, 50), by=in_blocks)


@pytest.mark.parametrize("merging", ORDERS)
@pytest.mark.parametrize("n_rows", [1, 4, 40])
def test_kernel_and_numpy_agree_on_large_tables(n_rows, merging):
    rng = np.random.default_rng(n_rows)
    table = rng.multinomial(1 + rng.poisson(n_rows, 343), rng.dirichlet([1, 1, 1], 343))
    observed = Counts(np.array(list(product(range(7), repeat=3))), table.astype(float))
    compiled = merge(observed, "penalized_dirichlet", merging, by=in_kernel)
    plain = merge(observed, "penalized_dirichlet", merging, by=in_numpy)
    assert plain.leaf_of.tolist() == compiled.leaf_of.tolist()


@pytest.mark.parametrize("merging", ORDERS)
def test_the_kernel_merges_alike_as_plain_python(merging, monkeypatch):
    tables = [as_counts(random_counts(seed)[1]) for seed in range(20)]
    compiled = [merge(observed, "penalized_dirichlet", merging) for observed in tables]
    monkeypatch.setattr(merge_kernels, "_merge", merge_kernels._merge.function)
    for observed, expected in zip(tables, compiled, strict=True):
        np.testing.assert_equal(merge(observed, "penalized_dirichlet", merging), expected)


def one_parent(table):
    return Counts(np.arange(len(table))[:, None], np.array(table, dtype=float))


@pytest.mark.parametrize("name", ["information_gain", "gini", "chi_square"])
def test_equal_distributions_merge_at_no_gain(name):
    observed = one_parent([[1, 3], [5, 5], [2, 6], [2, 7], [1, 1]])
    assert merge(observed, name).leaf_of.tolist() == [0, 1, 0, 2, 1]


@pytest.mark.parametrize("by", [in_numpy, merge_leaves])
@pytest.mark.parametrize("table", [[[3], [1], [8]], [[1, 3], [1e-20, 3e-20]]])
def test_equal_distributions_merge_under_a_dirichlet_prior(table, by):
    assert len(merge(one_parent(table), "k2", by=by).counts) == 1


@pytest.mark.parametrize("seed", range(5))
def test_the_default_measure_keeps_a_signal_among_many_small_leaves(seed):
    rng = np.random.default_rng(seed)
    truth = np.arange(400) % 2
    table = rng.multinomial(1 + rng.poisson(2, 400), np.array([[0.9, 0.1], [0.1, 0.9]])[truth])
    leaves = merge(one_parent(table), "penalized_dirichlet")
    evaluate = measures.PenalizedDirichlet().evaluate
    true_leaves = [table[truth == leaf].sum(axis=0) for leaf in (0, 1)]
    found = evaluate(leaves.counts, leaf_sizes=leaves.sizes)
    assert found >= evaluate(true_leaves, leaf_sizes=[200, 200])
    assert (leaves.counts.argmax(axis=1)[leaves.leaf_of] == truth).mean() > 0.85
    pooled = [table[leaves.leaf_of == leaf].sum(axis=0) for leaf in range(len(leaves.counts))]
    np.testing.assert_array_equal(leaves.counts, pooled)


def test_a_subclass_is_not_mistaken_for_its_compiled_base():
    class NeverMerge(measures.K2):
        def leaf_term(self, counts, sizes, family):
            return -(sizes**2)

    assert len(merge(one_parent([[5, 5]] * 4), NeverMerge()).counts) == 4


def leaves_evaluated(base, n_leaves):
    """Count the leaves that a measure of this class is asked about while all merge into one."""
    asked = []

    def term(counts, sizes, family):
        asked.append(len(counts))
        return counts.sum(axis=1) ** 2

    methods = {
        measures.AdditiveMeasure: {"leaf_term": term},
        measures.SummedMeasure: {
            "leaf_terms": lambda *leaves: [term(*leaves)],
            "combine": lambda sums, family: sums[0],
        },
        measures.Measure: {"value": lambda *leaves: term(*leaves).sum()},
    }[base]
    measure = type("Counting", (base,), {k: staticmethod(f) for k, f in methods.items()})()
    assert len(merge(one_parent([[1, n] for n in range(n_leaves)]), measure).counts) == 1
    return sum(asked)


@pytest.mark.parametrize(
    ("base", "power"),
    [(measures.AdditiveMeasure, 2), (measures.SummedMeasure, 3), (measures.Measure, 4)],
)
def test_each_class_of_measure_has_its_own_cost(base, power):
    growth = leaves_evaluated(base, 40) / leaves_evaluated(base, 20)
    assert math.log2(growth) == pytest.approx(power, abs=0.25)


def peak_memory(n_leaves):
    observed = one_parent([[1 + n // 30, n % 30] for n in range(n_leaves)])
    tracemalloc.start()
    merge(observed, "k2")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


def test_memory_is_linear_in_the_configurations():
    peak_memory(1_100)  # Compiles, and fills caches. Smaller tables go to the kernel.
    assert peak_memory(3_300) < 1.3 * 3 * peak_memory(1_100)


@pytest.mark.parametrize(
    ("measure", "n_leaves"),
    [("k2", 25_000), ("information_gain_ratio", 1_000), (Opaque("k2"), 300), ("k2", 200_001)],
)
def test_refuses_too_many_leaves(measure, n_leaves):
    with pytest.raises(TooLargeError, match=f"{n_leaves:,} observed"):
        merge(one_parent([[1, n] for n in range(n_leaves)]), measure)


@pytest.mark.parametrize("name", ["k2", "information_gain_ratio", "specificity_gain"])
def test_twins_do_not_count_toward_the_limit(name):
    # As many leaves that all differ would be refused under the last two measures.
    table = np.tile([[3, 0], [0, 2]], (600, 1)) / (3_000 if "specificity" in name else 1)
    assert merge(one_parent(table), name).leaf_of.tolist() == [0, 1] * 600


@pytest.mark.parametrize("seed", range(0, 100, 5))
def test_unseen_configurations_join_the_nearest(seed):
    shape, counts = random_counts(seed)
    leaf_of = leaf_of_every_configuration(as_counts(counts), shape, np.arange(len(counts)))
    expected = [naive.nearest_observed(c, counts) for c in product(*map(range, shape))]
    assert [list(counts)[leaf] for leaf in leaf_of] == expected


def test_idle_parents_are_judged_on_observed_configurations():
    configurations, leaf_of = np.array([[0, 0], [0, 1], [1, 1], [2, 0]]), np.array([0, 0, 1, 1])
    idle = [is_idle(configurations, np.array([3, 2]), leaf_of, axis) for axis in range(2)]
    assert idle == [False, True]
