"""The time of a first run, and time and memory on large jobs.

uv run python -m tests.benchmarks.footprint [first_use] [many_fits] [large_jobs]
"""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from functools import partial
from itertools import pairwise

import numpy as np
from pgmpy.base import DAG
from sklearn.datasets import load_iris, load_wine
from statsmodels.datasets import fair

from pgmpy_local import DecisionGraphEstimator, DecisionGraphScore, K2Search
from tests.examples import blank, example_network, sample, wide_family

# A user's first session: it fits a table, reads the rules, asks pgmpy, and draws rows.
SESSION = """
import sys, time, pandas
from pgmpy.inference import VariableElimination
from pgmpy_local import DecisionGraphSearch, sample
table, (_, _, target, seen, evidence) = pandas.read_pickle(sys.argv[1]), sys.argv
start = time.process_time()
model = DecisionGraphSearch(show_progress=False).fit(table).model_
model.get_cpds(target).rules(table)
VariableElimination(model).query([target], {seen: model.states[seen][-1]}, show_progress=False)
sample(model, 1_000, evidence={evidence: table[evidence].dropna().iloc[0]})
print(time.process_time() - start)
"""

# A long session: it fits one table again and again, as a bootstrap would.
MANY_FITS = """
import sys, time, pandas
from pgmpy_local import DecisionGraphSearch
table = pandas.read_pickle(sys.argv[1])
for _ in range(int(sys.argv[2])):
    start = time.process_time()
    DecisionGraphSearch(show_progress=False).fit(table)
    print(time.process_time() - start)
"""


def first_tables():
    """Yield each case, its table, and the columns to query, to observe, and to draw rows by."""
    yield "The README's example", fair.load_pandas().data, ["rate_marriage", "religious", "age"]
    iris = load_iris(as_frame=True).frame
    yield "Iris", iris, ["target", *iris.columns[:2]]
    yield "Iris, with 10% gaps", blank(iris, 0.1, 0), ["target", *iris.columns[:2]]
    yield "Wine", load_wine(as_frame=True).frame, ["target", "alcohol", "ash"]
    alarm = sample(example_network("alarm"), 100_000, seed=0)
    yield "Alarm", alarm.head(300), ["HR", "BP", "CVP"]
    yield "Alarm", alarm, ["HR", "BP", "CVP"]


def first_use():
    """Print the processor seconds of a session after its imports, each in a fresh process.

    The first run has an empty cache, and the second has what the first compiled. The last has every
    kernel in its cache.
    """
    print("| Table | Rows | First run | Second run | All compiled |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "table.pickle")

        def session(columns, cache, always_compile=""):
            environment = os.environ | {
                "NUMBA_CACHE_DIR": os.path.join(folder, cache),
                "PGMPY_LOCAL_ALWAYS_COMPILE": always_compile,
            }
            command = [sys.executable, "-W", "ignore", "-c", SESSION, path, *columns]
            return float(subprocess.check_output(command, env=environment))

        for number, (case, table, columns) in enumerate(first_tables()):
            table.to_pickle(path)
            seconds = [session(columns, str(number)) for _ in range(2)]
            session(columns, "full", always_compile="1")
            seconds.append(session(columns, "full"))
            cells = [case, f"{len(table):,}", *(f"{one:.1f} s" for one in seconds)]
            print("|", " | ".join(cells), "|", flush=True)


def many_fits():
    """Print how a fit gets quicker as a process with an empty cache compiles what it uses most."""
    with tempfile.TemporaryDirectory() as folder:
        path = os.path.join(folder, "table.pickle")
        sample(example_network("alarm"), 1_000, seed=0).to_pickle(path)
        environment = os.environ | {"NUMBA_CACHE_DIR": folder, "PGMPY_LOCAL_ALWAYS_COMPILE": ""}
        command = [sys.executable, "-c", MANY_FITS, path, "1000"]
        seconds = np.array(subprocess.check_output(command, env=environment).split(), dtype=float)
    print("| Fits | Median fit | All, with compiling |\n|---|---|---|")
    for first, stop in pairwise([0, 10, 100, 300, 1_000]):
        own = seconds[first:stop]
        print(f"| {first + 1} to {stop:,} | {1e3 * np.median(own):.0f} ms | {own.sum():.1f} s |")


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


def large_jobs():
    print("| Job | Time | Peak memory |\n|---|---|---|")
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
    parts = {"first_use": first_use, "many_fits": many_fits, "large_jobs": large_jobs}
    for name in sys.argv[1:] or parts:
        parts[name]()
        print()
