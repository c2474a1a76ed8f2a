"""DecisionGraphSearch on ten of the "Twenty Datasets", on Linux.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.density
"""

import resource

import networkx as nx
import numpy as np
from pgmpy.models import DiscreteBayesianNetwork
from scipy.sparse.csgraph import minimum_spanning_tree

from pgmpy_local import DecisionGraphEstimator, DecisionGraphSearch, log_likelihood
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


def chow_liu_loss(train, test):
    """Return the test loss of the tree with the most mutual information, under Laplace's rule."""
    rows = train.to_numpy(float)
    sides = 1 - rows, rows
    joint = (np.array([[a.T @ b for b in sides] for a in sides]) + 1e-9) / len(rows)
    ratios = joint / (joint.sum(axis=0, keepdims=True) * joint.sum(axis=1, keepdims=True))
    information = (joint * np.log(ratios)).sum(axis=(0, 1))
    tree = minimum_spanning_tree(np.triu(-1 - information, 1))
    model = DiscreteBayesianNetwork(nx.bfs_edges(nx.from_scipy_sparse_array(tree), 0))
    model.fit(train, DecisionGraphEstimator(measure="k2", merging=None))
    return -log_likelihood(model, test).mean()


def losses(name):
    """Return the losses of a Chow-Liu tree, the default and no bound, and the default's time."""
    train, test = density_data(name, "train"), density_data(name, "test")
    default, seconds = timed(DecisionGraphSearch(show_progress=False).fit, train)
    free = DecisionGraphSearch(max_clique_cells=None, show_progress=False).fit(train)
    return [chow_liu_loss(train, test), -default.score(test), -free.score(test), seconds]


def show(name, row):
    cells = " | ".join(f"{loss:.2f}" for loss in row[:-1])
    print(f"| {name} | {cells} | {row[-1]:.1f} s |", flush=True)


if __name__ == "__main__":
    print(
        "| Data | WinMine | Chow-Liu | Default | No budget | Time, default |\n" + "|---" * 6 + "|"
    )
    rows = []
    for name, published in WINMINE.items():
        rows.append([published, *losses(name)])
        show(name, rows[-1])
    show("Mean loss, total time", [*np.mean(rows, axis=0)[:-1], np.sum(rows, axis=0)[-1]])
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")
