"""Judging and estimating a node's leaves under Dirichlet priors that the data chooses.

No one prior suits every node. Nearly deterministic ones want a weak prior, and those with faint
dependence want to be pulled toward what is known from more rows. So results are averages over
priors of several strengths and centres, each weighted by how well it predicts the node's counts.
"""

import math

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats

_STRENGTHS = 2.0 ** np.arange(-4, 8)
_SPREAD = 1.5  # Of the log strength, around half a row for each state.


def log_evidence(counts: Floats) -> float:
    """Return the log probability of the child's column, given the leaf of each row."""
    n_states, totals = counts.shape[1], counts.sum(axis=1)
    evidences = _log_evidences(counts, _centres(counts))
    # The marginal comes from the same rows, so it pays for its parameters as in BIC.
    n_informing = _STRENGTHS * (totals / (totals + _STRENGTHS[:, None])).sum(axis=1)
    evidences[:, 1] -= (n_states - 1) / 2 * np.log1p(2 * n_informing / n_states)
    return float(np.logaddexp.reduce(evidences, axis=None))


def posterior_means(counts: Floats, backgrounds: Floats | None = None) -> Floats:
    """Return each leaf's distribution.

    The centres are the uniform distribution, the child's marginal one, and each leaf's
    `backgrounds`, if given. Three rows say much about a crisp node, and little about a vague one:

    >>> crisp, vague = np.array([[[40.0, 0], [0, 30], [3, 0]], [[20, 20], [16, 14], [3, 0]]])
    >>> print(posterior_means(crisp)[2].round(1), posterior_means(vague)[2].round(1))
    [1. 0.] [0.7 0.3]
    """
    centres = _centres(counts)[: min(2, len(counts))]
    if backgrounds is not None and len(counts) > 1:
        centres = np.concatenate([centres, backgrounds[None]])
    evidences, strengths = _log_evidences(counts, centres), _STRENGTHS[:, None, None, None]
    weights = np.exp(evidences - evidences.max())
    weights /= weights.sum()
    shares = weights[:, :, None, None] / (strengths + counts.sum(axis=1, keepdims=True))
    return shares.sum(axis=(0, 1)) * counts + ((shares * strengths).sum(0) * centres).sum(0)


def _centres(counts: Floats) -> Floats:
    """Return the uniform and the marginal distribution, for every leaf."""
    centres, marginal = np.full((2, *counts.shape), 1 / counts.shape[1]), counts.sum(axis=0) + 1
    centres[1] = marginal / marginal.sum()
    return centres


@kernel
def _log_evidences(counts: Floats, centres: Floats) -> Floats:
    """Return the log joint probability of each strength, each centre and the counts."""
    n_leaves, n_states = counts.shape
    evidences, total_weight = np.empty((len(_STRENGTHS), len(centres))), 0.0
    for i, strength in enumerate(_STRENGTHS):
        shared = -((math.log(2 * strength / n_states) / _SPREAD) ** 2) / 2
        total_weight += len(centres) * math.exp(shared)
        for leaf in range(n_leaves):
            shared += math.lgamma(strength) - math.lgamma(strength + counts[leaf].sum())
        for centre in range(len(centres)):
            evidence = shared
            for leaf in range(n_leaves):
                for state in range(n_states):
                    if counts[leaf, state] > 0:
                        alpha = strength * centres[centre, leaf, state]
                        evidence += math.lgamma(alpha + counts[leaf, state]) - math.lgamma(alpha)
            evidences[i, centre] = evidence
    return evidences - math.log(total_weight)
