"""Time and memory of PossibilisticSearch, each job in a process of its own, on Linux.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.possibilistic_speed
"""

import multiprocessing
import re
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd

from pgmpy_local import K2Search, PossibilisticSearch
from tests.examples import BASES, example_network, public_table, sample

JOBS = [
    ("house_votes_84", {"missing_values": ["?"]}),
    ("soybean_large", {"missing_values": ["?"]}),
    ("splice", {"state_sets": {f"attribute_{i + 1}": BASES for i in range(60)}}),
    ((5_000, 0.05), {}),
    ((5_000, 0.05), {"projection": "exact"}),
    ((5_000, 0.5), {}),
    ((5_000, 0.5), {"projection": "exact"}),
    ((100_000, 0.05), {}),
    ((100_000, 0.05), {"projection": "exact"}),
]


def load(source):
    if isinstance(source, str):
        return source, public_table(source)
    n_rows, rate = source
    alarm = sample(example_network("alarm"), n_rows, seed=0)
    gaps = np.random.default_rng(0).random(alarm.shape) < rate
    return f"Alarm, {n_rows:,} rows, {rate:.0%} missing", alarm.mask(gaps)


def timed(job, *arguments):
    start = time.perf_counter()
    try:
        job(*arguments)
    except ValueError as error:
        if "projection='upper'" not in str(error):
            raise
        return time.perf_counter() - start, " to refuse"
    return time.perf_counter() - start, ""


def run(name, data, options):
    warnings.simplefilter("ignore")
    small = pd.DataFrame([(0, 0), (0, None), (1, 1), (None, 1)] * 9)
    PossibilisticSearch(projection="exact", show_progress=False).fit(small)  # Load the kernels.
    search = PossibilisticSearch(show_progress=False, **options)
    seconds, outcome = timed(search.fit, data)
    status = Path("/proc/self/status").read_text()  # getrusage would include the parent's peak.
    megabytes = int(re.search(r"VmHWM:\s*(\d+)", status)[1]) * 1024 / 1e6

    # No library offers a peer, so the yardstick is a Bayesian network with the gaps as a state.
    peer, filled = K2Search(show_progress=False), data.astype(object).fillna("?")
    yardstick = min(timed(peer.fit, filled)[0] for _ in range(2))
    shown = [f'`{k}="{v}"`' for k, v in options.items() if isinstance(v, str)]
    print(
        f"| {', '.join([name, *shown])} | {seconds:.2f} s{outcome} | {seconds / yardstick:.0f} "
        f"| {megabytes:.0f} MB |"
    )


if __name__ == "__main__":
    print("| Data | Time | Ratio to K2Search | Peak memory |\n|---|---|---|---|", flush=True)
    for source, options in JOBS:
        job = (*load(source), options)
        process = multiprocessing.get_context("spawn").Process(target=run, args=job)
        process.start()
        process.join()
