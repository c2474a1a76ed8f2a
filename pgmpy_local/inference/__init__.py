"""Answers from discrete, Gaussian and hybrid networks, for one question or many rows at once.

Start at `queries`, which has the public functions. From there:

- A discrete network goes to `discrete`, which encodes the rows. `propagation` has `planning` choose
  an order of elimination, and runs the package `kernels` on each row. `chain_rule`, `sampling`,
  `ranking` and `single_row` ask it their own questions. `reports` turns sets into evidence for it.
- A Gaussian network goes to `gaussian`, which encodes the rows. `linear` sets up the equations, and
  `conditioning` runs `cholesky` on each pattern of gaps.
- A hybrid network goes to the package `hybrid`.
"""

from pgmpy_local.inference.profiles import class_profiles
from pgmpy_local.inference.propagation import Propagator
from pgmpy_local.inference.queries import (
    impute,
    influence,
    log_likelihood,
    predict_mean,
    predict_proba,
    predict_quantiles,
    sample,
)

__all__ = [
    "Propagator",
    "class_profiles",
    "impute",
    "influence",
    "log_likelihood",
    "predict_mean",
    "predict_proba",
    "predict_quantiles",
    "sample",
]
