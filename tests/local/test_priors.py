import math

import numpy as np
import pytest
from scipy.special import softmax
from scipy.stats import dirichlet_multinomial

from pgmpy_local import measures
from pgmpy_local.data import Counter, read_table
from pgmpy_local.local.dirichlet import best_alpha
from pgmpy_local.local.estimation import estimate
from pgmpy_local.local.priors import log_evidence, posterior_means
from pgmpy_local.local.scoring import Scorer
from pgmpy_local.measures.dirichlet import FlatDirichlet
from pgmpy_local.model import DecisionGraph
from tests.examples import random_frame


@pytest.mark.parametrize("scale", [1, 0.37, 5_000])
@pytest.mark.parametrize("n_states", [1, 2, 7])
@pytest.mark.parametrize("name", ["adaptive_dirichlet", "penalized_dirichlet", "k2", "bdeu"])
def test_scores_are_the_measures(name, n_states, scale):
    frame = random_frame(np.random.default_rng(n_states), [n_states, 3, 4, 2], 40)
    counter = Counter(read_table(frame, sample_weight=np.full(40, scale)))
    scorer, measure = Scorer(counter, measures.get(name)), measures.get(name)
    for candidate, found in zip(
        (2, 3), scorer.score_additions(0, (1,), np.array([2, 3])), strict=True
    ):
        table, n_columns = counter.tabulate(0, (1, candidate)).table, 3 * (4, 2)[candidate - 2]
        expected = measure.evaluate(table, n_configurations=n_columns, n_parents=2, n_variables=4)
        assert found == pytest.approx(expected, abs=1e-8)
        assert scorer.score(0, (1, candidate)) == pytest.approx(expected, abs=1e-8)


def test_the_best_alpha_suits_the_table():
    assert best_alpha(50 * np.eye(4)) == pytest.approx(1 / 32)
    assert best_alpha(np.full((4, 4), 50.0)) == pytest.approx(1 / 2)


@pytest.mark.parametrize(
    "counts", [[[9, 0, 2], [1, 4, 0]], [[300, 20], [0, 0], [1, 1], [14, 90]], [[5, 0, 1, 30]]]
)
def test_posterior_means_average_over_the_priors(counts):
    counts = np.array(counts, dtype=float)
    r, n_rows, seen = counts.shape[1], counts.sum(), counts[counts.any(axis=1)]
    centres = [np.full(r, 1 / r), (counts.sum(axis=0) + 1) / (n_rows + r)][: len(counts)]
    strengths = 2.0 ** np.arange(-4, int(math.log2(r)) + 8)
    strengths[-1] += 64 * n_rows
    priors = [strength * centre + 0.1 / r for strength in strengths for centre in centres]
    fits = [dirichlet_multinomial.logpmf(seen, alpha, seen.sum(axis=1)).sum() for alpha in priors]
    means = [(counts + alpha) / (counts + alpha).sum(axis=1, keepdims=True) for alpha in priors]
    expected = np.average(means, axis=0, weights=softmax(fits))
    np.testing.assert_allclose(posterior_means(counts), expected)


@pytest.mark.parametrize("n_rows", [1, 6, 40])
def test_evidence_of_all_columns_is_within_a_factor_of_two_of_one(n_rows):
    """It is no exact probability: half the priors have seen the rows, and pay for that."""
    total = sum(
        math.comb(n_rows, k) * math.exp(log_evidence(np.array([[k, n_rows - k]], dtype=float)))
        for k in range(n_rows + 1)
    )
    assert 0.5 < total < 2


def test_evidence_sees_faint_dependence_that_a_fixed_prior_misses():
    table = np.array([[450.0, 50], [470, 30], [435, 65], [462, 38]])
    pooled, fixed = table.sum(axis=0, keepdims=True), FlatDirichlet(0.3)
    assert fixed.evaluate(table) < fixed.evaluate(pooled)
    assert log_evidence(table) > log_evidence(pooled)


def test_a_deterministic_child_pays_little_more_than_naming_its_states():
    assert log_evidence(20 * np.eye(50)) > -50 * (math.log(50) + 1)
    assert posterior_means(20 * np.eye(50)).diagonal().min() > 0.99


def test_leaves_without_exceptions_are_pooled_whatever_their_size():
    counts = np.array([[5_000.0, 0], [40, 0], [0, 3_000], [0, 35], [2_000, 10]])
    assert estimate(
        DecisionGraph(1, (0,), np.arange(5), counts), is_ordered=False
    ).leaf_of.tolist() == [
        0,
        0,
        1,
        1,
        2,
    ]


def test_huge_counts_give_their_frequencies():
    counts = np.array([[3.0, 1], [1, 1]])
    np.testing.assert_allclose(posterior_means(1e18 * counts), [[0.75, 0.25], [0.5, 0.5]])
