"""The time and memory of HybridSearch: beside its peers, on long and wide tables, and at first.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.hybrid_speed [beside_peers] [growth]
    [first_use] [ranges] [one_row]
"""

import os
import subprocess
import sys
import tempfile
import tracemalloc
from statistics import geometric_mean, median

import numpy as np
import pandas as pd

from pgmpy_local import HybridSearch
from pgmpy_local.data.mixed import fit_mixed
from tests.benchmarks import peers
from tests.benchmarks.censoring import censored
from tests.benchmarks.hybrid import header, show
from tests.benchmarks.mixed_tables import TARGETS, complete_rows, split
from tests.benchmarks.timing import timed

SHAPES = [(1_000, 10), (10_000, 10), (100_000, 10), (1_000_000, 10), (5_000, 50), (5_000, 200)]

# A user's first session: it fits a table, reads the rules, predicts with intervals, and draws rows.
SESSION = """
import sys, time, pandas
from pgmpy_local import HybridSearch, predict_quantiles, sample
table, target = pandas.read_pickle(sys.argv[1]), sys.argv[2]
start = time.process_time()
model = HybridSearch(show_progress=False).fit(table).model_
str(model.get_cpds(target).rules())
predict_quantiles(model, table.head(100), target)
sample(model, 1_000)
print(time.process_time() - start)
"""


def fit(rows):
    return HybridSearch(show_progress=False).fit(rows).model_


def beside_peers():
    """Time each learner on the training rows of one shuffle. pgmpy is slow, so it runs once."""
    has_bnlearn = peers.has_bnlearn()
    if not has_bnlearn:
        print("bnlearn is left out, since no Rscript on the PATH has it.\n")
    header("Data", "Rows", "Columns", "Hybrid", "bnlearn", "pgmpy", "pgmpy's time over ours")
    ratios = []
    for name in TARGETS:
        train, test = split(complete_rows(name), 0)
        schema = fit(train).schema  # This also loads the kernels.
        continuous = schema.select(schema.continuous).names
        ours = median(timed(fit, train)[1] for _ in range(3))

        bnlearn = ""
        if has_bnlearn:
            bnlearn = f"{peers.bnlearn_densities(train, test, continuous)[1]:.2f} s"
        types = dict.fromkeys(train, "category") | dict.fromkeys(continuous, float)
        _, pgmpy = timed(peers.pgmpy_mixed_arcs, train.astype(types))
        ratios.append(pgmpy / ours)
        shape = (f"{size:,}" for size in train.shape)
        show(name, *shape, f"{ours:.2f} s", bnlearn, f"{pgmpy:.1f} s", f"{ratios[-1]:.1f}")
    show("Geometric mean", *[""] * 5, f"{geometric_mean(ratios):.1f}")


def simulated(n_rows, n_columns, seed=0):
    """Draw measurements, amounts, counts, flags and labels, each from up to three earlier columns.

    Two of those add up, and the third switches the slope of the first. The same seed gives the same
    network for any number of rows.
    """
    design = np.random.default_rng(seed)
    rng = np.random.default_rng(seed + 1)
    kinds = [
        lambda score: (50 + 10 * score).round(2),
        lambda score: np.exp(4 + score).round(2),
        lambda score: np.floor(np.exp(1.5 + 0.7 * score)).astype(int),
        lambda score: score > 0.5,
        lambda score: pd.Categorical.from_codes(np.digitize(score, [-0.7, 0, 0.7]), list("cadb")),
    ]
    scores = []
    for _ in range(n_columns):
        score = rng.normal(size=n_rows)
        if scores:
            first, second, switch = (scores[i] for i in design.integers(len(scores), size=3))
            slopes = design.choice([-1, 1], 2) * design.uniform(0.5, 1, 2)
            score += slopes[0] * first * (switch > 0) + slopes[1] * second
        scores.append(score / score.std())
    return pd.DataFrame({f"v{i}": kinds[i % len(kinds)](score) for i, score in enumerate(scores)})


def peak_bytes(job, *arguments):
    tracemalloc.start()
    job(*arguments)
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak


def growth():
    """Time each fit, and then trace its allocations in a second run, since tracing slows it."""
    header("Rows", "Columns", "Time", "Peak memory", "Arcs", "Leaves")
    fit(simulated(1_000, 10))  # Load the kernels.
    for shape in SHAPES:
        rows = simulated(*shape)
        model, seconds = timed(fit, rows)
        megabytes = peak_bytes(fit, rows) / 1e6
        sizes = len(model.edges), sum(cpd.n_leaves for cpd in model.cpds)
        cells = [f"{seconds:.1f} s", f"{megabytes:,.0f} MB", *map(str, sizes)]
        show(*(f"{size:,}" for size in shape), *cells)


def first_use():
    """Print the processor seconds of a session after its imports, each in a fresh process.

    The first run has an empty cache, and the second has what the first compiled.
    """
    header("Data", "Rows", "First run", "Second run")
    for name in "penguins", "concrete", "telco":
        rows = complete_rows(name)
        with tempfile.TemporaryDirectory() as folder:
            rows.to_pickle(path := os.path.join(folder, "table.pickle"))
            environment = os.environ | {"NUMBA_CACHE_DIR": folder, "PGMPY_LOCAL_ALWAYS_COMPILE": ""}
            command = [sys.executable, "-W", "ignore", "-c", SESSION, path, TARGETS[name]]
            seconds = [float(subprocess.check_output(command, env=environment)) for _ in range(2)]
        show(name, f"{len(rows):,}", *(f"{one:.1f} s" for one in seconds))


def quickest(job, *arguments, n_runs=3):
    return min(timed(job, *arguments)[1] for _ in range(n_runs))


def ranges():
    """Time reading and learning with censored numbers, beside the same numbers in precise cells."""
    rng = np.random.default_rng(0)
    times, ends = rng.lognormal(size=(2, 100_000))
    amounts = pd.DataFrame(np.exp(rng.normal(size=(5_000, 8)).cumsum(axis=1) / 2))
    limited = amounts.copy()
    for name, limit in amounts.quantile(0.3).round(2).iloc[1:6].items():
        limited[name] = censored(amounts[name], 0, limit, amounts[name] < limit)

    def read(column):
        return fit_mixed(pd.DataFrame({"time": column}), None)

    header("Job", "Precise", "Censored")
    for title, job, *tables in (
        (
            "Read 100,000 times, each with its own limit",
            read,
            times,
            censored(times, ends, np.inf, times > ends),
        ),
        (
            "Read 100,000 amounts with one detection limit",
            read,
            times,
            censored(times, 0, 0.7, times < 0.7),
        ),
        ("Fit 5,000 rows of 8 amounts, 5 with a limit", fit, amounts, limited),
    ):
        show(title, *(f"{quickest(job, table):.3f} s" for table in tables))


def one_row():
    """Time a prediction of the target and an update, with one new row and with all."""
    header("Data", "New rows", "Predict one", "Predict all", "Update by one", "Update by all")
    for name in "penguins", "college", "diamonds":
        train, test = split(complete_rows(name), 0)
        model = fit(train)
        known = test.drop(columns=TARGETS[name])
        seconds = [quickest(model.predict, rows) for rows in (known[:1], known)]
        for rows in test[:1], test:
            seconds.append(min(timed(model.copy().fit_update, rows)[1] for _ in range(3)))
        show(name, f"{len(test):,}", *(f"{1_000 * own:,.0f} ms" for own in seconds))


if __name__ == "__main__":
    sections = {own.__name__: own for own in (beside_peers, growth, first_use, ranges, one_row)}
    for name in sys.argv[1:] or sections:
        sections[name]()
        print()
