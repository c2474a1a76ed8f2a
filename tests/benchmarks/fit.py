"""Size and held-out fit on Alarm, and arcs found in pure noise.

uv run python -m tests.benchmarks.fit
"""

import numpy as np
import pandas as pd

from pgmpy_local import K2Search
from tests.examples import (
    example_network,
    independent_columns,
    mean_log_likelihood,
    n_parameters,
    sample,
)

METHODS = {
    '`measure="k2", merging=None`': {"measure": "k2", "merging": None},
    "defaults": {},
    '`merging="levelwise"`': {"merging": "levelwise"},
    '`local_structure="joint"`': {"local_structure": "joint"},
    '`measure="k2", local_structure="joint", max_indegree=4`': {
        "measure": "k2",
        "local_structure": "joint",
        "max_indegree": 4,
    },
}


def learn(data, options):
    return K2Search(show_progress=False, max_clique_cells=None, **options).fit(data)


def alarm():
    truth = example_network("alarm")
    test = sample(truth, 100_000, seed=1_000)
    best = mean_log_likelihood(truth, test)
    print("| Rows | K2Search | Arcs | Parameters | Excess loss |\n|---|---|---|---|---|")
    for n_rows in 1_000, 10_000:
        for name, options in METHODS.items():
            searches = (learn(sample(truth, n_rows, seed), options) for seed in range(10))
            arcs, parameters, loss = pd.DataFrame(
                (len(s.model_.edges), n_parameters(s.model_), best - s.score(test))
                for s in searches
            ).mean()
            print(f"| {n_rows:,} | {name} | {arcs:.1f} | {parameters:.0f} | {loss:.4f} |")


def noise():
    print(
        "\n| K2Search | Arcs, balanced columns | Arcs, columns true in 5% of rows |\n|---|---|---|"
    )
    for name, options in METHODS.items():
        balanced, rare = (
            np.mean(
                [len(learn(independent_columns(p, s), options).model_.edges) for s in range(20)]
            )
            for p in (0.5, 0.05)
        )
        print(f"| {name} | {balanced:.2f} | {rare:.2f} |")


if __name__ == "__main__":
    alarm()
    noise()
