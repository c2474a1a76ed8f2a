"""Compile time, and time and memory on large jobs.

uv run python -m tests.benchmarks.footprint
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial

import numpy as np
from pgmpy.base import DAG

from pgmpy_local import DecisionGraphEstimator, DecisionGraphScore, K2Search
from tests.examples import example_network, sample, wide_family

# Each job compiles the kernels that those before it did not need.
FIRST_USE = """
import time, numpy, pandas
from pgmpy_local import DecisionGraphSearch
data = pandas.DataFrame([(0, 0, 0), (0, 1, 1), (1, 0, 2), (1, 1, 2)] * 20)
for rows, n_estimators in (data, 1), (data.mask(numpy.eye(80, 3) > 0), 1), (data, 2):
    start = time.perf_counter()
    DecisionGraphSearch(n_estimators=n_estimators, show_progress=False).fit(rows)
    print(time.perf_counter() - start)
"""


def first_use():
    with tempfile.TemporaryDirectory() as cache:
        environment = os.environ | {"NUMBA_CACHE_DIR": cache}
        command = [sys.executable, "-c", FIRST_USE]
        cold, warm = (subprocess.check_output(command, env=environment).split() for _ in range(2))
    cases = "First `DecisionGraphSearch` after installing", "Then with gaps", "Then with averaging"
    for case, seconds in zip(cases, cold, strict=True):
        print(f"| {case} | {float(seconds):.1f} s | |")
    print(f"| All three in a later process | {sum(map(float, warm)):.1f} s | |")


def measure(case, job):
    """Trace the job's peak allocations, which also warms it up, and then time it untraced."""
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    start = time.perf_counter()
    job()
    print(f"| {case} | {time.perf_counter() - start:.3f} s | {peak / 1e6:,.1f} MB |")


def estimate(data):
    DecisionGraphEstimator().fit(DAG([(parent, "y") for parent in list(data)[:-1]]), data)


def refuse(data):
    try:
        estimate(data)
    except ValueError:
        return
    raise AssertionError("The family was not refused.")


def merge(data, weights=None):
    DecisionGraphScore(data, sample_weight=weights).local_score("y", list(data)[:-1])


def main():
    print("| Job | Time | Peak memory |\n|---|---|---|")
    first_use()
    search, alarm = K2Search(show_progress=False), sample(example_network("alarm"), 10**6, seed=0)
    for weights in None, [1] * 100:  # Load the kernels.
        search.fit(alarm.head(100), sample_weight=weights)
    measure("K2Search, a million rows of Alarm", partial(search.fit, alarm))
    for n_states in 2, 20:
        job = partial(estimate, wide_family(5, 5_000, n_states))
        measure(f"Estimator, 5 parents of 20 states, child of {n_states}, 5,000 rows", job)
    measure("Refusing 16 such parents", partial(refuse, wide_family(16, 5_000)))
    for n_rows in 5_000, 10_000, 20_000, 40_000:
        measure(f"Score, 5 such parents, {n_rows:,} rows", partial(merge, wide_family(5, n_rows)))
    weights = np.random.default_rng(0).uniform(0.5, 1.5, 5_000)
    job = partial(merge, wide_family(5, 5_000), weights)
    measure("Score, 5 such parents, 5,000 rows with fractional weights", job)


if __name__ == "__main__":
    main()
