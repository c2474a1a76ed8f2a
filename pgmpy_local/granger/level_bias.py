"""Removing the bias that the runs' own levels give to slopes.

A run's mean holds its later noise, so a lag less that mean is correlated with the noise. However
many runs there are, that bias shrinks only with their length (Nickell 1981). The system itself says
how large the correlation is, so it can be taken out. See Breitung, Kripfganz and Hayakawa,
"Bias-corrected method of moments estimators for dynamic panel data models" (2022).
"""

from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.granger.dynamics import from_rest
from pgmpy_local.granger.equations import Equation, Lagged
from pgmpy_local.granger.walks import damped

# Each round starts from the slopes of the last. They are damped, or could run away.
_N_ROUNDS = 5


def without_bias(whole: Lagged, equations: list[Equation]) -> list[Equation]:
    """Correct the equations that have a level for each run, and all of the `whole` rows."""
    biased = [e for e in equations if e.rows.terms.by_run and e.rows.series.effect is None]
    inverses = [equation.rows.factorised(equation.regressors).inverse for equation in biased]
    residuals = whole.present - np.array([e.slopes for e in equations]) @ whole.past
    noise = residuals @ residuals.T / whole.df

    corrected = equations
    for _ in range(_N_ROUNDS):
        products = _expected_products(whole, np.array([e.slopes for e in corrected]), noise)
        corrected = equations.copy()
        for equation, inverse in zip(biased, inverses, strict=True):
            regressors = equation.regressors
            bias = inverse @ (inverse.T @ regressors.columns(products[:, equation.effect]))
            slopes = equation.slopes - regressors.by_node(bias, len(products))
            corrected[equation.effect] = replace(equation, slopes=slopes)
        corrected = damped(corrected)
    return corrected


def _expected_products(whole: Lagged, slopes: Floats, noise: Floats) -> Floats:
    """Return the expected product of each lag node, less its run's mean, with each noise."""
    lengths = np.bincount(whole.series.runs[whole.series.windows(whole.n_lags)[0]])
    lengths, n_runs = np.unique(lengths[lengths > 0], return_counts=True)

    # How the noise of one step covaries with the series, so many steps later.
    inputs = np.zeros((lengths.max(), len(slopes), len(slopes)))
    inputs[0] = noise
    covariances = from_rest(slopes, inputs)

    products = []
    for lag in range(whole.n_lags, 0, -1):
        n_pairs = np.maximum(lengths - lag - np.arange(len(inputs))[:, None], 0)
        products.append(-np.tensordot(n_pairs @ (n_runs / lengths), covariances, axes=1))
    return np.vstack(products)
