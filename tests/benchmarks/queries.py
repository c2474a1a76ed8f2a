"""pgmpy's queries to DecisionGraphSearch's default networks, under a memory cap, on Linux.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.queries
"""

import resource
from pathlib import Path

import numpy as np
from pgmpy.inference import VariableElimination

from pgmpy_local import DecisionGraphSearch
from tests.benchmarks.timing import timed
from tests.examples import density_data, public_table

TABLES = ["college_plans", "house_votes_84", "mushroom", "sachs_discrete", "soybean_large"]
TABLES += ["splice", "titanic"]
CAP = 2 * 10**9


def cap_memory():
    """Let the process's address space grow by no more than `CAP`."""
    size = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (size + CAP, resource.RLIM_INFINITY))


def report(name, data):
    """Query each variable alone, and given five cells of a random row."""
    search, rng = DecisionGraphSearch(show_progress=False).fit(data), np.random.default_rng(0)
    cap_memory()
    inference, times = VariableElimination(search.model_), []
    for target in data:
        row = data.iloc[rng.integers(len(data))].drop(target)
        for evidence in {}, row.sample(min(5, len(row)), random_state=rng).to_dict():
            answer, seconds = timed(inference.query, [target], evidence)
            assert np.isclose(answer.values.sum(), 1)
            times.append(seconds)
    arcs = f"{len(search.model_.edges)} | {len(search.removed_edges_)}"
    print(f"| {name} | {arcs} | {np.median(times):.3f} s | {max(times):.3f} s |", flush=True)


if __name__ == "__main__":
    print("| Data | Arcs | Refused arcs | Median query | Slowest query |\n" + "|---" * 5 + "|")
    for name in TABLES:
        report(name, public_table(name))
    for name in "plants", "jester":
        report(name, density_data(name, "train"))
