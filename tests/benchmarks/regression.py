"""RegressionSearch in a true order: Santana et al.'s tables again, and Alarm.

uv run python -m tests.benchmarks.regression
"""

import time
import warnings
from statistics import median

import numpy as np
import pandas as pd

from pgmpy_local import K2Search, RegressionSearch
from pgmpy_local.linear.gram import Gram
from pgmpy_local.linear.selection import Selection
from tests.examples import example_network, read_mixed, sample

PAPER = {"selection": "forward", "significance_level": None, "coding": "ordinal"}


def k2():
    return K2Search(measure="k2", merging=None, show_progress=False)


def learners(order):
    return {
        "the paper's rule": RegressionSearch(order=order, show_progress=False, **PAPER),
        "default": RegressionSearch(order=order, show_progress=False),
        "K2": k2(),
    }


def recovery(name, sizes, n_samples, methods):
    network = example_network(name)
    truth, order = set(network.edges), list(sample(network, 1, seed=0))
    print(f"\n{name}, {n_samples} samples\n")
    print(
        "| Rows | Learner | Correct arcs | Extra arcs | Missing arcs | Exact graphs |\n"
        + "|---" * 6
        + "|"
    )
    for n_rows in sizes:
        samples = [sample(network, n_rows, seed) for seed in range(n_samples)]
        for method in methods:
            found = [set(learners(order)[method].fit(s).causal_graph_.edges) for s in samples]
            counts = [(len(f & truth), len(f - truth), len(truth - f), f == truth) for f in found]
            *arcs, exact = np.mean(counts, axis=0)
            means = " | ".join(f"{mean:.2f}" for mean in arcs)
            print(f"| {n_rows:,} | {method} | {means} | {exact:.0%} |", flush=True)


def asia_with(n_states, n_rows):
    """Draw Asia's graph with that many states: a node is its parents' mean, or else random."""
    rng, network, columns = np.random.default_rng(0), example_network("asia"), {}
    for node in sample(network, 1, seed=0):
        values = rng.integers(n_states, size=n_rows)
        if parents := [columns[parent] for parent in network.get_parents(node)]:
            mean = np.floor(np.mean(parents, axis=0) + rng.random(n_rows)).astype(int)
            values = np.where(rng.random(n_rows) < 0.7, mean, values)
        columns[node] = values
    return pd.DataFrame(columns).astype("category")


def structure_search(data):
    """The paper's search alone: from encoded rows to parents, without CPDs."""
    selection = Selection(Gram.of(data, "ordinal").gains_and_p_values, backward=False)
    return [selection.parents(child, np.arange(child), 1.0) for child in range(len(data.names))]


def milliseconds(job, argument):
    times = []
    for _ in range(15):
        start = time.perf_counter()
        job(argument)
        times.append(1000 * (time.perf_counter() - start))
    return median(times)


def timing():
    print(
        "\n| Rows | States | Ordinal search | K2's fit | Ratio | Default fit |\n" + "|---" * 6 + "|"
    )
    for n_rows in 1_000, 5_000, 10_000:
        for n_states in 2, 4, 6, 8, 10:
            frame = asia_with(n_states, n_rows)
            search = milliseconds(structure_search, read_mixed(frame))
            peer = milliseconds(k2().fit, frame)
            default = milliseconds(learners(list(frame))["default"].fit, frame)
            print(
                f"| {n_rows:,} | {n_states} | {search:.1f} ms | {peer:.1f} ms "
                f"| {peer / search:.1f} | {default:.0f} ms |"
            )


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "To keep inference within")
    recovery("asia", [100, 500, 1_000, 5_000, 10_000], 200, ["the paper's rule", "default", "K2"])
    recovery("alarm", [5_000], 20, ["default", "K2"])
    timing()
