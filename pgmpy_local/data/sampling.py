"""Subsampling rows that may have weights."""

import numpy as np

from pgmpy_local._typing import Floats


def thinned(weights: Floats, share: float, rng: np.random.Generator) -> Floats:
    """Keep each copy of a row by that chance. A weight's fraction counts as one more copy."""
    n_copies = np.floor(np.minimum(weights, 2**53))
    is_rest_kept = rng.random(len(weights)) < share
    return rng.binomial(n_copies.astype(np.int64), share) + is_rest_kept * (weights - n_copies)
