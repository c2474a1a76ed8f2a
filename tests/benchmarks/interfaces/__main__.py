"""Runs the cases, and prints their table with the worst ratio first."""

import argparse
import gc
import json
import re
import sys
import warnings
from itertools import product
from pathlib import Path
from statistics import median

import matplotlib
import pgmpy
import pyagrum
from threadpoolctl import threadpool_limits

from tests.benchmarks.interfaces.cases import CASES, seconds_of


def measure(case, size):
    ours, rival = case.jobs(size)
    gc.freeze()  # Or else the collector would search the inputs of all earlier cases.
    return {
        "case": case.label,
        "size": size.name,
        "seconds": seconds_of(ours),
        "kind": rival.kind,
        "rival": rival.label,
        "rival_seconds": seconds_of(rival.job),
    }


def ratio(row):
    return row["seconds"] / row["rival_seconds"]


def rounded(number):
    return f"{number:,.0f}" if number >= 10 else f"{number:.2g}"


def print_table(rows, earlier_rows):
    earlier = {(row["case"], row["size"]): row for row in earlier_rows}
    header = ["Case", "Input", "Ours, ms", "Beside", "Which is a", "Its ms", "Ratio"]
    if earlier:
        header += ["Earlier ms", "Earlier ratio"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for row in sorted(rows, key=ratio, reverse=True):
        cells = [row["case"], row["size"], rounded(1e3 * row["seconds"]), row["rival"], row["kind"]]
        cells += [rounded(1e3 * row["rival_seconds"]), rounded(ratio(row))]
        if old := earlier.get((row["case"], row["size"])):
            cells += [rounded(1e3 * old["seconds"]), rounded(ratio(old))]
        print("|", " | ".join(cells), "|")


def print_summary(rows):
    print("| Beside a | Input | Cases | Ours is faster | Median ratio | Ratio over 10 |")
    print("|---" * 6 + "|")
    for kind, size in product(["peer", "floor"], ["small", "large"]):
        if ratios := [ratio(row) for row in rows if (row["kind"], row["size"]) == (kind, size)]:
            cells = [kind, size, len(ratios), sum(own < 1 for own in ratios)]
            cells += [rounded(median(ratios)), sum(own > 10 for own in ratios)]
            print("|", " | ".join(map(str, cells)), "|")


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmarks.interfaces")
    parser.add_argument("pattern", nargs="?", default="", help="a regex for 'case, input'")
    parser.add_argument("--save", type=Path, help="write the figures to this JSON file")
    parser.add_argument("--earlier", type=Path, help="show the figures of a saved run too")
    options = parser.parse_args()
    earlier_rows = json.loads(options.earlier.read_text()) if options.earlier else []

    warnings.simplefilter("ignore")
    matplotlib.use("agg")
    pgmpy.config.set_show_progress(False)
    pgmpy.logger.setLevel("ERROR")
    pyagrum.setNumberOfThreads(1)
    threadpool_limits(1)

    rows = []
    failures = []
    for case in CASES:
        for size in case.sizes:
            label = f"{case.label}, {size.name}"
            if not re.search(options.pattern, label):
                continue
            print(label, file=sys.stderr)
            try:
                rows.append(measure(case, size))
            except Exception as error:  # One broken case must not cost the figures of all others.
                failures.append(f"{label} failed: {error!r:.300}")
            if options.save:  # A run that is stopped keeps what it has.
                options.save.write_text(json.dumps(rows))

    print_table(rows, earlier_rows)
    print()
    print_summary(rows)
    sys.exit("\n".join(failures) or None)


if __name__ == "__main__":
    main()
