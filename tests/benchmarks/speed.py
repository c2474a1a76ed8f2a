"""Time from a DataFrame to a fitted model, against pyAgrum and pgmpy.

uv run --group benchmarks python -m tests.benchmarks.speed [k2] [climbing]
"""

import statistics
import sys
import time
from functools import partial

import pyagrum
from pgmpy.causal_discovery import HillClimbSearch

from pgmpy_local import DecisionGraphScore, K2Search
from tests.examples import example_network, sample


def race(*jobs, repeats, rounds=3):
    """Return each job's median seconds. They take turns, so that all meet the same machine."""
    seconds = {job: [] for job in jobs}
    for _ in range(rounds):
        for job, times in seconds.items():
            for _ in range(repeats):
                start = time.perf_counter()
                job()
                times.append(time.perf_counter() - start)
    return map(statistics.median, seconds.values())


def report(case, ours, peer):
    print(f"| {case} | {ours * 1e3:,.1f} ms | {peer * 1e3:,.0f} ms | {peer / ours:.1f} |")


def our_k2(data):
    return K2Search(show_progress=False).fit(data).model_


def pyagrum_k2(data):
    learner = pyagrum.BNLearner(data)
    learner.useK2(list(range(data.shape[1])))
    learner.useScoreK2()
    return learner.learnBN()


def k2():
    alarm = example_network("alarm")
    our_k2(sample(alarm, 100, seed=0))  # Compile the kernels.

    print("| Rows and column type | K2Search | pyAgrum's K2 | Speed-up |\n|---|---|---|---|")
    for n_rows in 10_000, 100_000:
        data = sample(alarm, n_rows, seed=0)
        for kind, frame in ("categorical", data), ("text", data.astype(str)):
            times = race(partial(our_k2, frame), partial(pyagrum_k2, frame), repeats=5)
            report(f"{n_rows:,}, {kind}", *times)
    print()


def hill_climb(data, score):
    return HillClimbSearch(score, return_type="dag", show_progress=False).fit(data).causal_graph_


def with_our_score(data):
    return hill_climb(data, DecisionGraphScore(data))


def climbing():
    """The floor is the same search with a score that has met every family: pgmpy's own work."""
    print(
        "| Network | Rows | Our default score | Floor | pgmpy's BIC | Ratio | Ratio at the floor |"
    )
    print("|---" * 7 + "|")
    for name in "child", "alarm":
        for n_rows in 1_000, 10_000, 100_000:
            data = sample(example_network(name), n_rows, seed=0)
            looked_up = DecisionGraphScore(data)
            hill_climb(data, looked_up)
            ours, floor, peer = race(
                partial(with_our_score, data),
                partial(hill_climb, data, looked_up),
                partial(hill_climb, data, "bic-d"),
                repeats=1,
            )
            times = f"{ours:.2f} s | {floor:.2f} s | {peer:.2f} s"
            ratios = f"{peer / ours:.1f} | {peer / floor:.1f}"
            print(f"| {name} | {n_rows:,} | {times} | {ratios} |", flush=True)


if __name__ == "__main__":
    parts = {"k2": k2, "climbing": climbing}
    for part in sys.argv[1:] or parts:
        parts[part]()
