"""How time grows with the number of states, on 10,000 rows of 20 columns.

uv run python -m tests.benchmarks.states
"""

from statistics import median

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import DecisionGraphEstimator, DecisionGraphSearch
from tests.benchmarks.timing import timed


def chain(n_states):
    """Draw columns that each copy the one before in 70% of the rows."""
    rng = np.random.default_rng(0)
    columns = rng.integers(n_states, size=(20, 10_000))
    for i in range(1, 20):
        columns[i] = np.where(rng.random(10_000) < 0.7, columns[i - 1], columns[i])
    return pd.DataFrame(columns.T).astype("category")


def estimator(n_parents):
    arcs = [(c - back, c) for c in range(20) for back in range(1, min(c, n_parents) + 1)]
    return lambda data: DiscreteBayesianNetwork(arcs).fit(data, DecisionGraphEstimator())


JOBS = {
    "`DecisionGraphSearch`": DecisionGraphSearch(show_progress=False).fit,
    "Estimator, one parent each": estimator(1),
    "Estimator, two parents each": estimator(2),
}

if __name__ == "__main__":
    print("| Job | 10 states | 100 states | Ratio |\n" + "|---" * 4 + "|")
    for name, job in JOBS.items():
        few, many = (
            median(timed(job, data)[1] for _ in range(5)) for data in map(chain, (10, 100))
        )
        print(f"| {name} | {few:.3f} s | {many:.3f} s | {many / few:.1f} |", flush=True)
