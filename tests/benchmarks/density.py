"""DecisionGraphSearch on ten of the "Twenty Datasets", on Linux.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.density
"""

import resource
import warnings

import numpy as np

from pgmpy_local import DecisionGraphSearch, K2Search
from tests.benchmarks.timing import timed
from tests.examples import density_data

# From Rooshenas and Lowd (2014), Table 1.
WINMINE = {
    "nltcs": 6.02,
    "kdd": 2.16,
    "plants": 12.65,
    "jester": 53.85,
    "accidents": 26.32,
    "tretail": 10.87,
    "dna": 80.65,
    "book": 36.41,
    "cwebkb": 157.43,
    "ad": 18.35,
}


def losses(name):
    """Return the test losses without the bound, with it and of plain tables, and two times."""
    train, test = density_data(name, "train"), density_data(name, "test")
    free, seconds = timed(
        DecisionGraphSearch(max_clique_cells=None, show_progress=False).fit, train
    )
    bounded, bounded_seconds = timed(DecisionGraphSearch(show_progress=False).fit, train)
    tables = K2Search(order=free.order_, merging=None, max_clique_cells=None, show_progress=False)
    searches = free, bounded, tables.fit(train)
    return [*(-search.score(test) for search in searches), seconds, bounded_seconds]


def show(name, row):
    published, *found, seconds, bounded_seconds = row
    cells = " | ".join(f"{loss:.2f}" for loss in (published, *found))
    print(f"| {name} | {cells} | {seconds:.1f} s | {bounded_seconds:.1f} s |", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "To keep inference within")
    print("| Data | WinMine | No bound | Default | Plain tables | Time, no bound | Time, default |")
    print("|---" * 7 + "|")
    rows = []
    for name, published in WINMINE.items():
        rows.append([published, *losses(name)])
        show(name, rows[-1])
    show("Mean loss, total time", [*np.mean(rows, axis=0)[:4], *np.sum(rows, axis=0)[4:]])
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
