"""Estimating a node's leaves under Dirichlet priors that the data chooses.

No one prior suits every node. Nearly deterministic ones want a weak prior, and those with faint
dependence want to be pulled toward what is known from more rows. So the estimate is an average over
priors of several strengths and centres, each weighted by how well it predicts the node's counts.
"""

import numpy as np
from scipy.special import gammaln, softmax

from pgmpy_local._typing import Floats

_STRENGTHS = 2.0 ** np.arange(-4, 8)
_SPREAD = 1.5  # Of the log strength, around half a row for each state.


def posterior_means(counts: Floats, backgrounds: Floats | None = None) -> Floats:
    """Return each leaf's distribution.

    The centres are the uniform distribution, the child's marginal one, and each leaf's
    `backgrounds`, if given.

    >>> posterior_means(np.array([[40.0, 0], [0, 30], [3, 0]]))[2].round(2)
    array([0.98, 0.02])
    >>> posterior_means(np.array([[20.0, 20], [16, 14], [3, 0]]))[2].round(2)
    array([0.72, 0.28])
    """
    n_states, totals = counts.shape[1], counts.sum(axis=1, keepdims=True)
    centres = [np.full(n_states, 1 / n_states)]
    if len(counts) > 1:
        centres.append((counts.sum(axis=0) + 1) / (totals.sum() + n_states))
        centres += [] if backgrounds is None else [backgrounds]
    means = np.array([np.broadcast_to(centre, counts.shape) for centre in centres])
    strengths = _STRENGTHS[:, None, None, None]

    seen = counts > 0  # The other cells add nothing.
    pseudo_counts = _STRENGTHS[:, None, None] * means[:, seen]
    evidence = (gammaln(pseudo_counts + counts[seen]) - gammaln(pseudo_counts)).sum(axis=2)
    evidence += (gammaln(strengths) - gammaln(strengths + totals)).sum(axis=(2, 3))
    evidence -= (np.log(2 * _STRENGTHS / n_states) / _SPREAD)[:, None] ** 2 / 2
    shares = softmax(evidence)[:, :, None, None] / (strengths + totals)
    return shares.sum(axis=(0, 1)) * counts + ((shares * strengths).sum(axis=0) * means).sum(axis=0)
