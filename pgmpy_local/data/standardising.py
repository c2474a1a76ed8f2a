"""Putting numbers of any size on one scale."""

import numpy as np

from pgmpy_local._typing import Floats


def standardised(values: Floats, weights: Floats | None = None) -> Floats:
    """Give numbers the mean 0 and the variance 1 along their last axis. A constant becomes 0."""
    # Squares could overflow, so first divide by a power of two, which loses no digit.
    _, exponents = np.frexp(np.abs(values).max(axis=-1, keepdims=True))
    scaled = np.ldexp(values, -exponents)
    # A mean is rounded as coarsely as the numbers are large, so take a large offset off first.
    scaled -= scaled[..., :1].copy()
    scaled -= np.average(scaled, axis=-1, weights=weights, keepdims=True)
    spread = np.sqrt(np.average(scaled**2, axis=-1, weights=weights, keepdims=True))
    is_constant = spread <= 1e-15  # The numbers differ in their last digit at most.
    return scaled / np.where(is_constant, np.inf, spread)
