"""How probable counts are under a Dirichlet prior: the score behind every Bayesian choice."""

import numpy as np
from scipy.special import gammaln

from pgmpy_local._typing import Floats


def dirichlet_evidence(counts: Floats, pseudo_counts: Floats | float) -> Floats:
    """Return the log probability, in nats, of a sequence of states that has these counts.

    The states are drawn from one unknown distribution, which has a Dirichlet prior and is
    integrated out. For counts n_y with the total n, and pseudo-counts a_y with the total a, that is

        lnΓ(a) - lnΓ(n + a) + Σ_y [lnΓ(n_y + a_y) - lnΓ(a_y)].

    Parameters
    ----------
    counts
        Of shape (..., n_states). They need not be whole.
    pseudo_counts
        Positive numbers that broadcast against `counts`. A single number stands for every state.

    Returns
    -------
    An array with the shape that the two broadcast to, less its last axis.

    Examples
    --------
    Under a uniform prior, a coin shows heads twice with the probability 1/2 * 2/3.

    >>> np.exp(dirichlet_evidence(np.array([[2, 0], [1, 1]]), 1.0)).round(3)
    array([0.333, 0.167])
    """
    # Only the axis of the states is spread out, so that a prior which all leaves share has its
    # own terms computed once.
    prior = pseudo_counts * np.ones(counts.shape[-1])
    prior_total = prior.sum(axis=-1)
    of_states = gammaln(counts + prior) - gammaln(prior)
    of_totals = gammaln(counts.sum(axis=-1) + prior_total) - gammaln(prior_total)
    return of_states.sum(axis=-1) - of_totals
