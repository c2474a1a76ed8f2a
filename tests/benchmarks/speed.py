"""Time from a DataFrame of Alarm to a fitted model, against pyAgrum and pgmpy.

uv run --group benchmarks python -m tests.benchmarks.speed
"""

import statistics
import time
from functools import partial

import pyagrum
from pgmpy.causal_discovery import HillClimbSearch

from pgmpy_local import DecisionGraphScore, K2Search
from tests.examples import example_network, sample


def race(ours, peer, *, repeats, rounds=3):
    """Return each side's median seconds. They take turns, so that both meet the same machine."""
    seconds = {ours: [], peer: []}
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


def hill_climb(data, make_score):
    search = HillClimbSearch(make_score(data), return_type="dag", show_progress=False)
    return search.fit(data).causal_graph_


def main():
    alarm = example_network("alarm")
    our_k2(sample(alarm, 100, seed=0))  # Compile the kernels.

    print("| Rows and column type | K2Search | pyAgrum's K2 | Speed-up |\n|---|---|---|---|")
    for n_rows in 10_000, 100_000:
        data = sample(alarm, n_rows, seed=0)
        for kind, frame in ("categorical", data), ("text", data.astype(str)):
            times = race(partial(our_k2, frame), partial(pyagrum_k2, frame), repeats=5)
            report(f"{n_rows:,}, {kind}", *times)

    print("\n| HillClimbSearch | Our default score | pgmpy's BIC | Ratio |\n|---|---|---|---|")
    data = sample(alarm, 10_000, seed=0)
    ours = partial(hill_climb, data, DecisionGraphScore)
    report("10,000 rows", *race(ours, partial(hill_climb, data, lambda _: "bic-d"), repeats=1))


if __name__ == "__main__":
    main()
