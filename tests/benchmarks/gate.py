"""Today's fit and size beside those of the releases. It fails if a limit is passed.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.gate [GROUP ...] [--cases] [--record RELEASE]
"""

import argparse
import json
import sys
import time
import warnings
from pathlib import Path
from statistics import geometric_mean

import numpy as np
from pgmpy.models import DiscreteBayesianNetwork
from sklearn.model_selection import train_test_split

from pgmpy_local import DecisionGraphEstimator, DecisionGraphSearch
from tests.examples import (
    blank,
    density_data,
    example_network,
    mean_log_likelihood,
    n_parameters,
    public_table,
    sample,
    shuffled,
)

RECORDS = Path(__file__).with_suffix(".json")
NETWORKS = ["child", "alarm", "hailfinder", "hepar2", "win95pts"]
DENSITY_SETS = "nltcs kdd plants jester accidents tretail dna book cwebkb ad".split()  # noqa: SIM905
TABLES = (  # noqa: SIM905
    "adult auto bfi college college_plans concrete diamonds house_prices house_votes_84 mushroom "
    "nhefs penguins soybean_large telco"
).split()


def timed(job, *arguments):
    """Return the job's result and its processor seconds, which a busy machine changes little."""
    start = time.process_time()
    return job(*arguments), time.process_time() - start


def search(rows):
    return DecisionGraphSearch(show_progress=False).fit(rows)


def on_known_networks(learn, sizes, seeds):
    """Yield each case with the mean of its excess loss, parameters and seconds."""
    for name in NETWORKS:
        truth = example_network(name)
        test = sample(truth, 20_000, seed=1_000)
        best = mean_log_likelihood(truth, test)
        for n_rows in sizes:
            runs = []
            for seed in seeds:
                model, seconds = timed(learn, truth, shuffled(truth, n_rows, seed), seed)
                runs.append((best - mean_log_likelihood(model, test), n_parameters(model), seconds))
            yield f"{name}, {n_rows:,} rows", np.mean(runs, axis=0)


def known():
    def learn(truth, rows, seed):
        return search(rows).model_

    return on_known_networks(learn, [1_000, 10_000], range(10, 15))


def gaps():
    def learn(truth, rows, seed):
        return search(blank(rows, 0.2, seed)).model_

    return on_known_networks(learn, [2_000], range(10, 13))


def estimator():
    def learn(truth, rows, seed):
        graph = DiscreteBayesianNetwork(truth.edges)
        graph.add_nodes_from(truth)
        return graph.fit(rows, DecisionGraphEstimator())

    return on_known_networks(learn, [1_000, 10_000], range(10, 13))


def held_out(train, test):
    fitted, seconds = timed(search, train)
    return -fitted.score(test), n_parameters(fitted.model_), seconds


def density():
    for name in DENSITY_SETS:
        yield name, held_out(density_data(name, "train"), density_data(name, "test"))


def tables():
    for name in TABLES:
        rows = public_table(name, na_values=[" ", "?"])
        rows = rows.drop(columns=["customerID", "seqn"], errors="ignore")
        rows = rows.sample(min(len(rows), 10_000), random_state=0)
        splits = (train_test_split(rows, random_state=seed) for seed in range(3))
        yield name, np.mean([held_out(*split) for split in splits], axis=0)


# Each group's cases, and how far its loss and its parameters may rise, as geometric means.
GROUPS = {
    "known": (known, 0.05, 0.1),
    "gaps": (gaps, 0.05, 0.1),
    # Keeping every effect of a given graph takes more leaves.
    "estimator": (estimator, 0.05, 0.26),
    "density": (density, 0.003, 0.1),
    "tables": (tables, 0.003, 0.1),
}


def changes(now, then):
    """Return by how much the loss and the parameters rose, over the cases in `now`."""
    ratios = [np.divide(figures[:2], then[case]) for case, figures in now.items()]
    return [geometric_mean(column) - 1 for column in np.transpose(ratios)]


def show_row(label, now, releases, limits):
    """Print some cases beside each release, and say whether they are within the limits."""
    loss, size, seconds = np.transpose(list(now.values()))
    rises = [changes(now, then) for then in releases]
    passes = bool(np.all(np.less_equal(rises, limits)))
    cells = [label, f"{loss.mean():.4f}", f"{size.mean():,.0f}"]
    cells += [f"{more_loss:+.2%}, {more_size:+.1%}" for more_loss, more_size in rises]
    cells += [f"{seconds.sum():.2f}", "yes" if passes else "no"]
    print("|", " | ".join(cells), "|", flush=True)
    return passes


def compare(groups, records, show_cases):
    header = ["Cases", "Mean loss", "Mean parameters"]
    header += [f"Loss and parameters since {release}" for release in records]
    header += ["Seconds", "Within the limits"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    verdicts = []
    for group in groups:
        cases, *limits = GROUPS[group]
        now = dict(cases())
        releases = [record[group] for record in records.values()]
        for case in now if show_cases else ():
            show_row(case, {case: now[case]}, releases, limits)
        verdicts.append(show_row(group, now, releases, limits))
    return all(verdicts)


def record(groups):
    return {
        group: {case: [round(loss, 5), round(size, 1)] for case, (loss, size, _) in cases()}
        for group, (cases, *_) in GROUPS.items()
        if group in groups
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", nargs="*", default=list(GROUPS), help=", ".join(GROUPS))
    parser.add_argument("--cases", action="store_true", help="also show each case")
    parser.add_argument("--record", metavar="RELEASE", help="store today's figures by this name")
    options = parser.parse_args()
    records = json.loads(RECORDS.read_text())

    warnings.simplefilter("ignore")
    # Load the kernels.
    search(blank(sample(example_network("child"), 20_000, seed=0), 0.1, 0))
    search(sample(example_network("alarm"), 1_000, seed=0))
    if options.record:
        records[options.record] = record(options.groups)
        RECORDS.write_text(json.dumps(records, indent=1) + "\n")
    elif not compare(options.groups, records, options.cases):
        sys.exit("The fit or the size is past a limit.")


if __name__ == "__main__":
    main()
