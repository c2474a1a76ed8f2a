"""Judging and estimating a node's leaves under Dirichlet priors that the data chooses.

No one prior suits every node. Nearly deterministic ones want a weak prior, and those with faint
dependence want to be pulled toward what is known from more rows. So results are averages over
priors, each weighted by how well it predicts the node's counts. A prior's centre is the uniform
distribution or the child's marginal one. Its strength is a power of two from 1/16 of a row on, or
so great that the leaves do not differ.

Every prior also spreads a fraction of a row evenly over the states. Without that, a rare state
would be all but impossible in every leaf that happens not to have seen it.
"""

import math

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats
from pgmpy_local.local.arithmetic import log_rising, sum_of

_FLOOR = 0.1  # In rows.
_UNIFORM, _MARGINAL = range(2)


def log_evidence(counts: Floats) -> float:
    """Return the log probability of the child's column, given the leaf of each row."""
    return _log_evidence(counts, *_fit_priors(counts))


def posterior_means(counts: Floats) -> Floats:
    """Return each leaf's distribution.

    Three rows say much about a crisp node, and little about a vague one:

    >>> crisp, vague = np.array([[[40.0, 0], [0, 30], [3, 0]], [[20, 20], [16, 14], [3, 0]]])
    >>> print(posterior_means(crisp)[2].round(1), posterior_means(vague)[2].round(1))
    [1. 0.] [0.6 0.4]
    """
    return _posterior_means(counts, *_fit_priors(counts))


@kernel
def _fit_priors(counts: Floats) -> tuple[Floats, Floats]:
    """Return by strength and centre: the pseudo-counts, and the log of prior times likelihood."""
    n_leaves, n_states = counts.shape
    totals, marginal, n_rows = np.zeros(n_leaves), np.zeros(n_states), 0.0
    # Sparse tables are mostly zeros, which add nothing, and ones, which add alike.
    n_ones, larger, n_larger = np.zeros(n_states), np.empty((counts.size, 2), np.intp), 0
    for leaf in range(n_leaves):
        for state in range(n_states):
            count = counts[leaf, state]
            totals[leaf] += count
            marginal[state] += count
            n_ones[state] += count == 1
            larger[n_larger, 0], larger[n_larger, 1] = leaf, state
            n_larger += count != 0 and count != 1
        n_rows += totals[leaf]

    n_strengths = int(math.log2(n_states)) + 12
    alphas, fits = np.empty((n_strengths, 2, n_states)), np.empty((n_strengths, 2))
    for i in range(n_strengths):
        strength = 2.0 ** (i - 4) + (64 * n_rows if i == n_strengths - 1 else 0.0)
        shared = -math.log(fits.size)
        for leaf in range(n_leaves):
            shared -= log_rising(strength + _FLOOR, totals[leaf])
        for state in range(n_states):
            share = (marginal[state] + 1) / (n_rows + n_states)
            alphas[i, _UNIFORM, state] = (strength + _FLOOR) / n_states
            alphas[i, _MARGINAL, state] = strength * share + _FLOOR / n_states
        for centre in range(2):
            alpha, fit = alphas[i, centre], shared
            for state in range(n_states):
                fit += n_ones[state] * math.log(alpha[state]) if n_ones[state] else 0.0
            for cell in range(n_larger):
                leaf, state = larger[cell, 0], larger[cell, 1]
                fit += log_rising(alpha[state], counts[leaf, state])
            fits[i, centre] = fit
    return alphas, fits


@kernel
def _log_evidence(counts: Floats, alphas: Floats, fits: Floats) -> float:
    n_states, evidence = counts.shape[1], -math.inf
    for i in range(len(fits)):
        # The marginal comes from the same rows, so it pays for its parameters as in BIC.
        strength, n_informing = alphas[i, _UNIFORM, 0] * n_states, 0.0
        for leaf in range(len(counts)):
            total = sum_of(counts[leaf])
            n_informing += strength * total / (total + strength)
        price = (n_states - 1) / 2 * math.log1p(2 * n_informing / n_states)
        for fit in fits[i, _UNIFORM], fits[i, _MARGINAL] - price:
            evidence = max(evidence, fit) + math.log1p(math.exp(-abs(evidence - fit)))
    return evidence


@kernel
def _posterior_means(counts: Floats, alphas: Floats, fits: Floats) -> Floats:
    n_leaves, n_states = counts.shape
    n_centres, best = min(2, n_leaves), -math.inf  # A single leaf is its own marginal.
    for i in range(len(fits)):
        for centre in range(n_centres):
            best = max(best, fits[i, centre])
    means = np.zeros((n_leaves, n_states))
    for leaf in range(n_leaves):
        total = sum_of(counts[leaf])
        for i in range(len(fits)):
            for centre in range(n_centres):
                share = math.exp(fits[i, centre] - best) / (
                    total + alphas[i, _UNIFORM, 0] * n_states
                )
                for state in range(n_states if fits[i, centre] >= best - 30 else 0):
                    means[leaf, state] += share * (counts[leaf, state] + alphas[i, centre, state])
        total = sum_of(means[leaf])
        for state in range(n_states):
            means[leaf, state] /= total
    return means
