"""The time to read trees as rules and as independencies, and the rules of merged trees.

uv run python -m tests.benchmarks.reading
"""

from itertools import product
from statistics import median

import numpy as np

from pgmpy_local import DecisionGraphCPD
from tests.benchmarks.timing import timed
from tests.graphs.trees import merge_leaves, random_tree

SHAPES = {
    "12 binary": ((2,) * 12, ()),
    "7 of 2 to 6 states": ((2, 3, 4, 5, 6, 2, 3), (2, 4)),
    "4 ordered": ((12, 10, 8, 5), (0, 1, 2, 3)),
    "200, 30 and 3 states": ((200, 30, 3), (1,)),
}


def cpd_of(leaves):
    p = (leaves.ravel() + 1) / (leaves.max() + 2)
    return DecisionGraphCPD("y", 2, [p, 1 - p], list(range(leaves.ndim)), leaves.shape)


def chain(n_parents):
    """Each parent matters only if all those before it are 0."""
    cells = np.indices((2,) * n_parents)
    return np.where(cells.any(axis=0), cells.argmax(axis=0), n_parents)


def trees():
    yield "15 binary, in a chain", chain(15)
    yield "15 binary", random_tree((2,) * 15, 16, seed=0)
    yield "17 binary", merge_leaves(random_tree((2,) * 17, 64, seed=0), 48, seed=0)
    yield "17 binary", merge_leaves(random_tree((2,) * 17, 300, seed=0), 225, seed=0)
    yield "10 of 4 states", merge_leaves(random_tree((4,) * 10, 200, seed=0), 150, seed=0)
    yield "2 of 1,000 states", random_tree((1000, 1000), 100, seed=0, ordered=(0,))


if __name__ == "__main__":
    print(
        "| Parents | Leaves | Rules | Seconds for rules | Independencies "
        "| Seconds for independencies |"
    )
    for name, leaves in trees():
        cpd, cells = cpd_of(leaves), []
        for read in cpd.rules, cpd.independencies:
            results, seconds = zip(*(timed(read) for _ in range(3)), strict=True)
            cells.append(f"{len(results[0])} | {median(seconds):.3f}")
        print(f"| {name} | {cpd.n_leaves} | {' | '.join(cells)} |", flush=True)

    print("\n| Parents | Merged trees | Leaves before merging | Rules | Trees with more rules |")
    for name, (shape, ordered) in SHAPES.items():
        counts = []
        for seed, n_leaves, share in product(range(100, 200), [16, 48], [1 / 3, 3 / 4]):
            tree = random_tree(shape, n_leaves, seed, ordered=ordered)
            merged = merge_leaves(tree, round(share * n_leaves), seed)
            counts.append((n_leaves, len(cpd_of(merged).rules())))
        before, after = np.transpose(counts)
        totals = f"{before.sum():,} | {after.sum():,} | {(after > before).sum()}"
        print(f"| {name} | {len(counts)} | {totals} |", flush=True)
