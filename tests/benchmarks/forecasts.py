"""Forecasts of GrangerSearch beside a drift forecast and statsmodels' VAR, and the bands' cover.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.forecasts [part ...]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from scipy.signal import lfilter
from scipy.stats import gmean
from statsmodels.datasets import macrodata
from statsmodels.tsa.api import VAR
from statsmodels.tsa.vector_ar.var_model import ma_rep

from pgmpy_local import GrangerSearch
from tests.examples import public_table


def fit(values, **options):
    """Take values of shape (n_runs, n_steps, n_series)."""
    index = pd.MultiIndex.from_product(map(range, values.shape[:2]), names=["run", "step"])
    table = pd.DataFrame(values.reshape(len(index), -1), index)
    return GrangerSearch(groups="run", show_progress=False, **options).fit(table)


def judge(forecast, past, future):
    """Return the squared errors, those of a drift forecast, and whether the intervals cover."""
    mean, lower, upper = (
        forecast[part].to_numpy().reshape(future.shape) for part in ("mean", "lower", "upper")
    )
    drift = (past[:, -1:] - past[:, :1]) / (past.shape[1] - 1)
    line = past[:, -1:] + drift * np.arange(1, future.shape[1] + 1)[:, None]
    return (mean - future) ** 2, (line - future) ** 2, (lower <= future) & (future <= upper)


def report(name, results):
    """Print the errors' ratio and the cover, over all steps and at the last."""
    cells = []
    results = np.array(results, dtype=float)  # By origin, figure, run, step and series.
    for steps in slice(None), slice(-1, None):
        own, drift, covered = results[:, :, :, steps].mean(axis=(0, 2, 3))
        cells += [f"{gmean(own / drift) ** 0.5:.2f}", f"{covered.mean():.0%}"]
    print(f"| {name} | {' | '.join(cells)} | {covered.min():.0%} |", flush=True)


def header(first):
    print(
        f"\n| {first} | Error over drift's | Cover | Error, last step | Cover, last step ", end=""
    )
    print("| Least of a series |\n" + "|---" * 6 + "|")


def rolling():
    header("Data")
    raw = macrodata.load_pandas().data.drop(columns=["year", "quarter"])
    raw.index = pd.period_range("1959Q1", periods=len(raw), freq="Q")
    rates = ["tbilrate", "unemp", "infl", "realint"]
    logs = np.log(raw.drop(columns=rates)).join(raw[rates])
    accounts = ["realgdp", "realcons", "realinv"]
    for name, table in {
        "macrodata, as published": raw,
        "macrodata, logarithms": logs,
        "macrodata, three logarithms": logs[accounts],
        "macrodata, their changes": logs[accounts].diff().dropna(),
    }.items():
        values = table.to_numpy()[None]
        results = []
        for end in range(80, len(table) - 7, 4):
            forecast = GrangerSearch(show_progress=False).fit(table[:end]).forecast(8)
            results.append(judge(forecast, values[:, :end], values[:, end : end + 8]))
        report(name, results)

    states = public_table("produc", "series", index_col=["state", "year"]).drop(columns="region")
    for name, table in {"as published": states, "logarithms": np.log(states)}.items():
        values = table.to_numpy().reshape(48, 17, -1)
        results = [
            judge(fit(values[:, :end]).forecast(3), values[:, :end], values[:, end : end + 3])
            for end in range(9, 15)
        ]
        report(f"Produc, {name}", results)


def memory(noise, root):
    """Give noise an autoregressive root along its steps, and drop the first 50."""
    return lfilter([1], [1, -root], noise, axis=1)[:, 50:]


def simulated():
    header("Two series")
    rng = np.random.default_rng(0)

    def draw(n_runs, n_steps, root):
        return memory(rng.normal(size=(n_runs, 50 + n_steps, 2)), root)

    def own(n_runs, spread):
        return rng.normal(0, spread, (n_runs, 1, 2))

    cases = {
        "Drifting walks, 40 steps": (lambda: (0.5 + draw(1, 52, 0)).cumsum(1), 12, 150),
        "Root 0.5, 40 steps": (lambda: draw(1, 52, 0.5), 12, 150),
        "Root 0.9, 100 steps": (lambda: draw(1, 112, 0.9), 12, 150),
        "50 runs of 12 steps: walks": (lambda: draw(50, 16, 1) + own(50, 5), 4, 15),
        "with their own drifts": (lambda: (draw(50, 16, 0) + own(50, 0.5)).cumsum(1), 4, 15),
        "with shared shocks": (lambda: draw(50, 16, 1) + draw(1, 16, 1), 4, 40),
        "with root 0.5": (lambda: draw(50, 16, 0.5) + own(50, 5), 4, 15),
        "with root 0.8": (lambda: draw(50, 16, 0.8) + own(50, 5), 4, 15),
    }
    for name, (make, horizon, n_samples) in cases.items():
        results = []
        for _ in range(n_samples):
            past, future = np.split(make(), [-horizon], axis=1)
            results.append(judge(fit(past).forecast(horizon), past, future))
        report(name, results)


def run_system(coefficients, noise):
    """Take noise of shape (n_runs, n_steps, n_series), and drop the first 50 steps."""
    values = noise.copy()
    for step in range(len(coefficients), values.shape[1]):
        for lag, matrix in enumerate(coefficients, 1):
            values[:, step] += values[:, step - lag] @ matrix.T
    return values[:, 50:]


def bands():
    print("\n| Three series | Step 1 | Step 4 | Step 8 | Mean | Orthogonal | statsmodels |")
    print("|---" * 7 + "|")
    rng = np.random.default_rng(0)
    links = np.array([[0, 0, 0], [0.3, 0, 0], [0.1, 0.2, 0]])  # One is too weak to be found.
    eye = np.eye(3)
    factor = np.linalg.cholesky(0.6 * eye + 0.4)
    plain = [0.5 * eye + links]
    walks = [1.3 * eye + links, -0.3 * eye - links]
    cases = {
        "Root 0.5, 200 steps": (plain, 1, 200),
        "Root 0.5, 60 steps": (plain, 1, 60),
        "Root 0.9, 200 steps": ([0.9 * eye + links / 3], 1, 200),
        "Changing variance, 200 steps": (plain, 1, 200),
        "Walks, 200 steps": (walks, 1, 200),
        "Root 0.5, 50 runs of 12 steps": (plain, 50, 12),
        "Walks, 50 runs of 12 steps": (walks, 50, 12),
        "Walks, 60 steps": (walks, 1, 60),
        "Root 0.97, 200 steps": ([0.97 * eye + links / 30], 1, 200),
        "Cointegrated walks, 200 steps": (
            [np.array([[1, 0, 0], [0.2, 0.8, 0], [0, 0, 1]])],
            1,
            200,
        ),
    }
    for name, (coefficients, n_runs, n_steps) in cases.items():
        truth = ma_rep(np.array(coefficients), 8)  # By step, response and impulse.
        covered = []
        for _ in range(100):
            noise = rng.normal(size=(n_runs, 50 + n_steps, 3)) @ factor.T
            if name.startswith("Changing"):
                noise[:, -50:] *= 3
                noise /= np.sqrt(3)
            values = run_system(coefficients, noise) + rng.normal(0, 5, (n_runs, 1, 3))
            search = fit(values, same_step_order=[0, 1, 2])
            own = covers(search.impulse_response(8), truth)
            orthogonal = covers(search.impulse_response(8, orthogonal=True), truth @ factor)
            peer = np.nan
            if n_runs == 1:
                irf = VAR(values[0]).fit(len(coefficients)).irf(8)
                peer = (np.abs(irf.irfs - truth) <= 1.96 * irf.stderr())[[1, 4, 8]].mean()
            covered.append([*own, own.mean(), orthogonal.mean(), peer])
        shares = " | ".join(f"{share:.0%}" for share in np.mean(covered, axis=0))
        print(f"| {name} | {shares.replace('nan%', '')} |", flush=True)


def covers(responses, truth):
    """Return the share of the bands that hold the truth, after 1, 4 and 8 steps."""
    lower, upper = (
        responses[part].to_numpy().reshape(3, -1, 3).transpose(1, 2, 0)
        for part in ("lower", "upper")
    )
    return ((lower <= truth) & (truth <= upper))[[1, 4, 8]].mean(axis=(1, 2))


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    for part in rolling, simulated, bands:
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
