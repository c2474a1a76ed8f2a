"""The Dirichlet evidence, against predicting one row after another."""

import math

import numpy as np
import pytest

from pgmpy_local.data.evidence import dirichlet_evidence


def one_row_at_a_time(counts, pseudo_counts):
    seen = list(pseudo_counts)
    total = 0.0
    for state, count in enumerate(counts):
        for _ in range(count):
            total += math.log(seen[state] / sum(seen))
            seen[state] += 1
    return total


@pytest.mark.parametrize("shape", [(), (3,), (5, 1), (5, 3), (2, 1, 1), (2, 5, 3)])
def test_the_evidence_is_the_product_of_the_predictions(shape):
    rng = np.random.default_rng(0)
    counts = rng.poisson(2, (5, 3))
    pseudo_counts = rng.uniform(0.01, 3, shape)

    evidence = dirichlet_evidence(counts, pseudo_counts)

    all_counts, all_priors = np.broadcast_arrays(counts, pseudo_counts)
    assert evidence.shape == all_counts.shape[:-1]
    for leaf in np.ndindex(evidence.shape):
        assert evidence[leaf] == pytest.approx(
            one_row_at_a_time(all_counts[leaf], all_priors[leaf])
        )
