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

    All three have the shape (n_steps, n_series, ...). Any further axes hold several paths.

    >>> follow(np.array([[0.5]]), past=np.array([[8.0]]), inputs=np.ones((3, 1))).ravel()
    array([5.  , 3.5 , 2.75])
    """
    n_series, n_nodes = slopes.shape
    n_lags = n_nodes // n_series
    path = np.empty((len(past) + len(inputs), *inputs.shape[1:]))
    np.concatenate([past, inputs], out=path)
    nodes = path.reshape(len(path) * n_series, -1)
    for step in range(max(len(past), 1), len(path)):
        lags = nodes[max(step - n_lags, 0) * n_series : step * n_series]
        path[step] += (slopes[:, -len(lags) :] @ lags).reshape(path.shape[1:])
    return path[len(past) :]


def from_rest(slopes: Floats, inputs: Floats) -> Floats:
    """Return what the `inputs` alone bring about."""
    return follow(slopes, inputs[:0], inputs)


def spread(slopes: Floats, inputs: Floats) -> Floats:
    """Return the variances that independent `inputs` bring about, which go along the last axis."""
    parts = from_rest(slopes, inputs)
    return np.vecdot(parts, parts)


def lag_nodes(past: Floats, path: Floats) -> Floats:
    """Return the lags of each step of some paths, of shape (n_steps, n_lag_nodes, n_paths)."""
    whole = np.concatenate([past, path])
    windows = np.add.outer(np.arange(len(path)), np.arange(len(past)))
    return whole[windows].reshape(len(path), -1, path.shape[2])


def as_paths(values: Floats, n_paths: int) -> Floats:
    """Turn each variable's steps of one path after another into (n_steps, n_variables, n_paths)."""
    return values.reshape(len(values), n_paths, -1).transpose(2, 0, 1)


def as_rows(paths: Floats) -> Floats:
    """Return a row for each step of one path after another."""
    return paths.transpose(2, 0, 1).reshape(-1, paths.shape[1])


def growth(slopes: Floats) -> float:
    """Return the factor by which a shock can grow at each step, in the long run."""
    n_series, n_nodes = slopes.shape
    companion = np.vstack([np.eye(n_nodes - n_series, n_nodes, n_series), slopes])
    return float(np.abs(np.linalg.eigvals(companion)).max())
