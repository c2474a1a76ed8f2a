"""How an autoregression passes values on from step to step.

`slopes` have the shape (n_series, n_lag_nodes), with the nodes step by step from the oldest lag.
"""

import numpy as np

from pgmpy_local._typing import Floats


def by_lag(slopes: Floats) -> Floats:
    """Return the slopes as statsmodels has them: of shape (n_lags, n_effects, n_causes)."""
    n_series = len(slopes)
    return slopes.reshape(n_series, -1, n_series).swapaxes(0, 1)[::-1]


def by_lag_node(coefficients: Floats) -> Floats:
    """Undo `by_lag`."""
    return np.hstack(list(coefficients[::-1]))


def follow(slopes: Floats, past: Floats, inputs: Floats) -> Floats:
    """Return the values that follow the `past`, if each step adds its `inputs` to the equations.

    All three have the steps first and the series last. An axis between them holds several paths.

    >>> follow(np.array([[0.5]]), past=np.array([[8.0]]), inputs=np.ones((3, 1))).ravel()
    array([5.  , 3.5 , 2.75])
    """
    n_lags = len(past)
    path = np.concatenate([past, inputs])
    for step in range(len(inputs)):
        path[n_lags + step] += lag_nodes(path[step : step + n_lags]) @ slopes.T
    return path[n_lags:]


def from_rest(slopes: Floats, inputs: Floats) -> Floats:
    """Return what the `inputs` alone bring about."""
    n_lags = slopes.shape[1] // len(slopes)
    return follow(slopes, np.zeros((n_lags, *inputs.shape[1:])), inputs)


def lag_nodes(steps: Floats) -> Floats:
    """Put some steps of a path side by side, along the last axis."""
    return np.moveaxis(steps, 0, -2).reshape(*steps.shape[1:-1], -1)


def growth(slopes: Floats) -> float:
    """Return the factor by which a shock can grow at each step, in the long run."""
    n_series, n_nodes = slopes.shape
    companion = np.vstack([np.eye(n_nodes - n_series, n_nodes, n_series), slopes])
    return float(np.abs(np.linalg.eigvals(companion)).max())
