"""Networks whose answers are known by other means."""

import numpy as np
import pandas as pd
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

from pgmpy_local.model.hybrid import Split
from tests.hybrid.builders import continuous, network, nominal, plain, regression

STATES = ["p", "q", "r"]
PRIOR = np.array([0.5, 0.3, 0.2])
NAMES = ["a", "b", "c", "d"]
# By state, each number's intercept, slopes on the earlier numbers, and noise.
INTERCEPTS = np.array([[0, 1, 0, 2], [1.5, 0, 1, 2], [-1, 0, -1, 1]])
SLOPES = np.array(
    [
        [[0, 0, 0, 0], [0.8, 0, 0, 0], [0.3, -0.6, 0, 0], [0, 0.5, 1.0, 0]],
        [[0, 0, 0, 0], [-0.5, 0, 0, 0], [0.3, 0.4, 0, 0], [0, 0.5, 0.7, 0]],
        [[0, 0, 0, 0], [1.2, 0, 0, 0], [0.0, -0.6, 0, 0], [0, 1.0, 1.0, 0]],
    ]
)
STDS = np.array([[1, 0.6, 0.7, 0.5], [0.7, 1, 0.7, 0.4], [1.2, 0.5, 1, 0.8]])


def conditional_gaussian():
    """Four numbers, which are jointly normal given the state of "kind"."""
    cpds = [plain(nominal("kind", STATES), PRIOR)]
    splits = [Split(0, (0,), ~0, 1), Split(0, (1,), ~1, ~2)]
    for v, name in enumerate(NAMES):
        leaves = [(INTERCEPTS[k, v], [[0] * 3, *SLOPES[k, v, :v]], STDS[k, v]) for k in range(3)]
        cpds.append(regression(continuous(name), cpds.copy(), leaves, splits))
    return network(*cpds)


def closed_form(row):
    """Return a row's log density, its chances of the kinds, and its numbers' means and stds."""
    x = row[NAMES].to_numpy(dtype=float)
    seen = ~np.isnan(x)
    logs, means, variances = np.log(PRIOR), [], []
    for k, state in enumerate(STATES):
        total = np.linalg.inv(np.eye(4) - SLOPES[k])
        mean, covariance = total @ INTERCEPTS[k], total * STDS[k] ** 2 @ total.T
        own = covariance[np.ix_(seen, seen)]
        gain = covariance[:, seen] @ np.linalg.inv(own)
        means.append(mean + gain @ (x - mean)[seen])
        variances.append(np.diag(covariance - gain @ covariance[seen]))
        if seen.any():
            logs[k] += multivariate_normal(mean[seen], own).logpdf(x[seen])
        if not pd.isna(row["kind"]) and row["kind"] != state:
            logs[k] = -np.inf
    chances = np.exp(logs - logsumexp(logs))
    mean = chances @ means
    variance = chances @ (variances + (means - mean) ** 2)
    return logsumexp(logs), chances, mean, np.sqrt(variance.clip(0))


def punched(table, share, seed=0):
    """Return the table with that share of its cells missing."""
    return table.mask(np.random.default_rng(seed).random(table.shape) < share)
