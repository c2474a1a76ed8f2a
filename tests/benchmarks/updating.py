"""How close ten updates of a hybrid network come to one fit to all rows under the same leaves.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.updating [simulated] [public]
"""

import sys
import warnings
from itertools import product

import numpy as np
import pandas as pd
from scipy.special import softmax

from pgmpy_local import HybridNetwork, HybridSearch
from pgmpy_local.inference.densities import log_densities
from tests.examples import public_table

N_ROWS = 500  # In the first fit, and in each update.
KINDS = "normal noise", "growing spread", "heavy tails", "two states", "four states"
# Each table, and the column by which it is sorted to make its world change.
TABLES = {"nhefs": "age", "telco": "tenure", "adult": "age", "diamonds": "carat"}


def table(kind, n_rows, rng, change=0.0):
    """Return y and its parents. A `change` moves the intercept, and a slope by half as much."""
    a = rng.normal(size=n_rows)
    b = 0.6 * a + 0.8 * rng.normal(size=n_rows)
    mean = change + (1 + change / 2) * a - 0.5 * b
    if kind == "normal noise":
        y = mean + rng.normal(size=n_rows)
    elif kind == "growing spread":
        y = mean + np.exp(a / 4) * rng.normal(size=n_rows)
    elif kind == "heavy tails":
        y = mean + rng.standard_t(3, n_rows)
    else:
        factors = [0, 1] if kind == "two states" else [0, 1, -1, 0.5]
        up_to = softmax(np.outer(mean, factors), axis=1).cumsum(axis=1)
        y = np.array(list("pqrs"))[(up_to < rng.random((n_rows, 1))).sum(axis=1)]
    return pd.DataFrame({"a": a, "b": b, "y": y})


def both_ways(model, first, batches):
    """Return the model after each batch in turn, and one that has seen all rows at once."""
    in_turn = model.copy()
    for batch in batches:
        in_turn.fit_update(batch)
    at_once = in_turn.copy()
    at_once.fit_update(pd.concat([first, *batches]), n_prev_samples=1e-12)
    return in_turn, at_once


def simulated(kind, change, seed):
    """Return the distance in standard errors, and the held-out loss that the updates add."""
    rng = np.random.default_rng(seed)
    changes = [0] * 6 + [change] * 5
    first, *batches = (table(kind, N_ROWS, rng, own) for own in changes)
    model = HybridNetwork([("a", "b"), ("a", "y"), ("b", "y")]).fit(first, max_leaves=1)
    cpds = [own.get_cpds("y") for own in both_ways(model, first, batches)]

    def extra_losses(rows):
        return cpds[1].log_likelihood(rows) - cpds[0].log_likelihood(rows)

    # A step of d standard errors changes the log-likelihoods of all rows by squares that add to d².
    distance = np.linalg.norm(extra_losses(pd.concat([first, *batches])))
    held_out = pd.concat([table(kind, 4 * N_ROWS, rng, own) for own in changes])
    return distance / cpds[0].n_parameters ** 0.5, extra_losses(held_out).mean()


def public(name, sorted_by):
    """Return the held-out loss of the first fit, the updates, one fit, and a new search."""
    rows = public_table(name, na_values=" ").drop(columns="customerID", errors="ignore")
    rows = rows.dropna().sample(frac=1, random_state=0)[:6_000]
    held_out, rows = rows[: len(rows) // 4], rows[len(rows) // 4 :]
    first, later = rows[: len(rows) // 4], rows[len(rows) // 4 :]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        model = HybridSearch(show_progress=False).fit(first).model_
        searched = HybridSearch(show_progress=False).fit(rows).model_
    later = later.sort_values(sorted_by) if sorted_by else later
    batches = [later.iloc[own] for own in np.array_split(np.arange(len(later)), 10)]
    models = model, *both_ways(model, first, batches), searched
    return [-log_densities(own, held_out, len(rows)).mean() for own in models]


def main(parts):
    if "simulated" in parts:
        print("Standard errors for each parameter, and extra loss: means of 5 seeds")
        for kind, change in product(KINDS, [0, 1]):
            distance, loss = np.mean([simulated(kind, change, seed) for seed in range(5)], axis=0)
            print(f"{kind:14} change {change}: {distance:7.2g} {loss:8.5f}", flush=True)
    if "public" in parts:
        print("Held-out loss: first fit, ten updates, one fit, new search")
        for name, column in TABLES.items():
            for sorted_by in None, column:
                print(name, sorted_by, np.round(public(name, sorted_by), 3), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or ["simulated", "public"])
