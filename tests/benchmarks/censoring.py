"""The bias of hybrid networks that learn from censored numbers, beside the usual workarounds.

    python -m tests.benchmarks.censoring

The logarithm of y is 1 + 0.8 ln x, plus normal noise with a spread of 0.6. One of the two columns
loses its numbers below a limit, or above one. Each figure is the mean error over the seeds, in the
regression of ln y on ln x in rows that the network draws.
"""

import time

import numpy as np
import pandas as pd

import pgmpy_local as pl

TRUTH = np.array([1, 0.8, 0.6])
N_ROWS = 2_000
N_SEEDS = 10


def censored(numbers, lows, highs, is_censored):
    """Return a column with a range in place of some numbers."""
    rows = np.broadcast(numbers, lows, highs, is_censored)
    cells = [pd.Interval(float(low), float(high)) if hides else x for x, low, high, hides in rows]
    return pd.Series(cells, dtype=object)


def line_of(model, scale=np.asarray):
    """Return the intercept, the slope and the spread of y given x, in rows that a network draws."""
    rows = pl.sample(model, 50_000, random_state=0)
    with np.errstate(divide="ignore", invalid="ignore"):
        x, y = scale(rows[["x", "y"]].to_numpy(float).T)
    is_kept = np.isfinite(x + y)  # On a raw scale, an amount can be drawn as 0.
    slope, intercept = np.polyfit(x[is_kept], y[is_kept], 1)
    return np.array([intercept, slope, (y - intercept - slope * x)[is_kept].std()])


def versions(name, is_above, rng):
    """Return a table in which 40% of a column is censored, as each method would write it."""
    x = rng.normal(size=N_ROWS)
    table = np.exp(pd.DataFrame({"x": x, "y": 1 + 0.8 * x + 0.6 * rng.normal(size=N_ROWS)}))
    column = table[name]
    if is_above:  # Each row has a limit of its own, as in a follow-up.
        limits = np.exp(rng.normal(1.36, 1, N_ROWS))
        hides = column > limits
        columns = {"ranges": censored(column, limits, np.inf, hides)}
    else:
        limits = column.quantile(0.4)
        hides = column < limits
        columns = {"ranges": censored(column, 0, limits, hides)}
        columns["half the limit"] = column.mask(hides, limits / 2)
    columns |= {"the limit": column.mask(hides, limits), "blank": column.mask(hides)}
    return {method: table.assign(**{name: own}) for method, own in columns.items()}


def main():
    found = []
    for case in ("y", False), ("x", False), ("y", True):
        label = f"{case[0]} {'above' if case[1] else 'below'}"
        for seed in range(N_SEEDS):
            for method, table in versions(*case, np.random.default_rng(seed)).items():
                start = time.perf_counter()
                model = pl.HybridSearch(missing="em", show_progress=False).fit(table).model_
                seconds = time.perf_counter() - start
                found.append([label, method, *(line_of(model, np.log) - TRUTH), seconds])
    columns = ["censored", "written as", "intercept", "slope", "spread", "seconds"]
    means = pd.DataFrame(found, columns=columns).groupby(columns[:2], sort=False).mean()
    print(means.round(2).to_string())


if __name__ == "__main__":
    main()
