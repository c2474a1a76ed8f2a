"""Judging and estimating a node's leaves under Dirichlet priors that the data chooses.

No one prior suits every node. Nearly deterministic ones want a weak prior, and those with faint
dependence want to be pulled toward what is known from more rows. So results are averages over
priors, each weighted by how well it predicts the node's counts. A prior's centre is the uniform
distribution or the child's marginal one. Its strength, in rows, is a power of two, or so
great that the leaves do not differ.

Counts have the shape (n_leaves, n_states).
"""

import math

import numpy as np

from pgmpy_local._kernel import deferred_kernel, steering
from pgmpy_local._kernel.arithmetic import sum_of, sum_of_log_rising
from pgmpy_local._typing import Floats

# Every prior also spreads so many rows evenly over the states. Without that, a rare state would be
# all but impossible in every leaf that happens not to have seen it.
_EVEN_ROWS = 0.1

# The two centres.
_UNIFORM, _MARGINAL = range(2)


@steering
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


@deferred_kernel(lambda counts: 150 + 25 * counts.shape[1] + 35 * np.count_nonzero(counts))
def _fit_priors(counts: Floats) -> tuple[Floats, Floats]:
    """Return the priors, and how well each explains the counts.

    Returns
    -------
    pseudo_counts
        Of shape (n_strengths, 2, n_states), for the two centres.
    fits
        Of shape (n_strengths, 2): the log of the prior's own probability times its evidence.
    """
    n_leaves, n_states = counts.shape
    totals = np.zeros(n_leaves)
    marginal = np.zeros(n_states)
    # Sparse tables are mostly zeros, which add nothing to the evidence, and ones, which add alike.
    n_ones = np.zeros(n_states)
    others = np.empty((n_states, n_leaves))
    n_others = np.zeros(n_states, np.intp)
    for leaf in range(n_leaves):
        for state in range(n_states):
            count = counts[leaf, state]
            totals[leaf] += count
            marginal[state] += count
            if count == 1:
                n_ones[state] += 1
            elif count != 0:
                others[state, n_others[state]] = count
                n_others[state] += 1
    n_rows = sum_of(totals)

    # The strengths double from 1/16 of a row to some dozens of rows for each state.
    n_strengths = int(math.log2(n_states)) + 12
    pseudo_counts = np.empty((n_strengths, 2, n_states))
    fits = np.empty((n_strengths, 2))
    for i in range(n_strengths):
        strength = (1 << i) / 16
        if i == n_strengths - 1:
            # The last outweighs the rows, however many they are. It says that the leaves do not
            # differ, which keeps false arcs out from between columns of even noise.
            strength += 64 * n_rows
        for state in range(n_states):
            share = (marginal[state] + 1) / (n_rows + n_states)
            pseudo_counts[i, _UNIFORM, state] = (strength + _EVEN_ROWS) / n_states
            pseudo_counts[i, _MARGINAL, state] = strength * share + _EVEN_ROWS / n_states

        of_totals = sum_of_log_rising(strength + _EVEN_ROWS, totals)
        for centre in range(2):
            prior = pseudo_counts[i, centre]
            of_states = 0.0
            for state in range(n_states):
                if n_ones[state] > 0:
                    of_states += n_ones[state] * math.log(prior[state])
                of_states += sum_of_log_rising(prior[state], others[state, : n_others[state]])
            fits[i, centre] = of_states - of_totals - math.log(fits.size)
    return pseudo_counts, fits


@deferred_kernel(lambda counts: 30 + 8 * len(counts) + 2 * counts.size)
def _log_evidence(counts: Floats, pseudo_counts: Floats, fits: Floats) -> float:
    """Return the log of the sum of the priors' fits."""
    n_leaves, n_states = counts.shape
    totals = np.zeros(n_leaves)
    for leaf in range(n_leaves):
        totals[leaf] = sum_of(counts[leaf])

    evidence = -math.inf
    for i in range(len(fits)):
        # The marginal comes from the same rows, so it pays for its parameters as in BIC. A leaf
        # says no more about the centre than the prior's strength, however many rows it has.
        strength = pseudo_counts[i, _UNIFORM, 0] * n_states
        n_informing = 0.0
        for total in totals:
            n_informing += strength * total / (total + strength)
        price = (n_states - 1) / 2 * math.log1p(2 * n_informing / n_states)
        for fit in fits[i, _UNIFORM], fits[i, _MARGINAL] - price:
            # This is log(exp(evidence) + exp(fit)), without the underflow.
            evidence = max(evidence, fit) + math.log1p(math.exp(-abs(evidence - fit)))
    return evidence


@deferred_kernel(lambda counts: 20 + 20 * len(counts) + 10 * counts.size)
def _posterior_means(counts: Floats, pseudo_counts: Floats, fits: Floats) -> Floats:
    """Return the mean of the posteriors under all priors, each weighted by its fit."""
    n_leaves, n_states = counts.shape
    n_centres = 2 if n_leaves > 1 else 1  # A single leaf is its own marginal.
    best_fit = -math.inf
    for i in range(len(fits)):
        for centre in range(n_centres):
            best_fit = max(best_fit, fits[i, centre])
    weights = np.zeros(fits.shape)
    for i in range(len(fits)):
        for centre in range(n_centres):
            weights[i, centre] = math.exp(fits[i, centre] - best_fit)

    means = np.zeros((n_leaves, n_states))
    for leaf in range(n_leaves):
        own_counts = counts[leaf]
        mean = means[leaf]
        total = sum_of(own_counts)
        for i in range(len(fits)):
            strength = pseudo_counts[i, _UNIFORM, 0] * n_states
            for centre in range(n_centres):
                if weights[i, centre] < 1e-13:  # On many rows, few priors have any weight.
                    continue
                share = weights[i, centre] / (total + strength)
                for state in range(n_states):
                    mean[state] += share * (own_counts[state] + pseudo_counts[i, centre, state])
        total_weight = sum_of(mean)
        for state in range(n_states):
            mean[state] /= total_weight
    return means
