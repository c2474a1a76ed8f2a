"""Putting numbers of any size on one scale."""

import numpy as np

from pgmpy_local._typing import Floats


def standardised(values: Floats, weights: Floats | None = None) -> Floats:
    """Centre each row and give it variance 1, without overflow. A constant row becomes 0."""
    largest = np.abs(values).max(axis=-1, keepdims=True)
    scaled = np.ldexp(values, -np.frexp(largest)[1])  # By a power of two, which loses no digit.
    scaled -= scaled[..., :1].copy()
    scaled -= np.average(scaled, axis=-1, weights=weights, keepdims=True)
    spread = np.sqrt(np.average(scaled**2, axis=-1, weights=weights, keepdims=True))
    return scaled / np.where(spread > 1e-15, spread, np.inf)
