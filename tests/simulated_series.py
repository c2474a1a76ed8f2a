"""Time series that tests and benchmarks share."""

import numpy as np
import pandas as pd

# Ways in which unrelated series can seem linked.
TRAPS = {
    "random walks": lambda noise, time: noise.cumsum(axis=0),
    "a shared trend": lambda noise, time: noise + time / 40,
    "a shared season": lambda noise, time: noise + 2 * np.sin(time * np.pi / 6),
    "shared volatility": lambda noise, time: noise * np.exp(1.5 * np.sin(time / 20)),
}


def trap(name, n_rows, n_series, seed):
    noise = np.random.default_rng(seed).normal(size=(n_rows, n_series))
    months = pd.period_range("1980-01", periods=n_rows, freq="M")
    return pd.DataFrame(TRAPS[name](noise, np.arange(n_rows)[:, None]), months)


def simulate_system(n_series, n_rows, seed, *, integrated=False, n_lags=3):
    """Draw a sparse, stable autoregression; return it with its links.

    Each series has its own last value and on average 1.5 causes, each at one lag. If `integrated`,
    the result is summed up over time, which keeps the links and adds a lag.
    """
    rng = np.random.default_rng(seed)
    while True:
        slopes = np.zeros((n_lags, n_series, n_series))
        np.fill_diagonal(slopes[0], rng.uniform(0.2, 0.6, n_series))
        others = np.argwhere(~np.eye(n_series, dtype=bool))
        links = rng.permutation(others)[: 3 * n_series // 2]
        sizes = rng.uniform(0.2, 0.5, len(links)) * rng.choice([-1, 1], len(links))
        slopes[rng.integers(n_lags, size=len(links)), *links.T] = sizes
        companion = np.eye(n_lags * n_series, k=-n_series)
        companion[:n_series] = np.hstack(slopes)
        if np.abs(np.linalg.eigvals(companion)).max() < 0.95:
            break
    values = rng.normal(size=(n_rows + 100, n_series))
    for t in range(n_lags, len(values)):
        values[t] += companion[:n_series] @ values[t - n_lags : t][::-1].ravel()
    frame = pd.DataFrame(values[100:]).add_prefix("s")
    truth = {(f"s{cause}", f"s{effect}") for effect, cause in links}
    return (frame.cumsum() if integrated else frame), truth


def f1(found, truth):
    return 2 * len(set(found) & truth) / (len(found) + len(truth))
