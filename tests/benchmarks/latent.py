"""Latent classes: as density models, beside StepMix, and on real tables, on Linux.

PGMPY_LOCAL_DATA=... uv run --group benchmarks python -m tests.benchmarks.latent [part ...]
"""

import resource
import sys
import warnings
from itertools import product

import numpy as np
import pandas as pd
from pgmpy.inference import VariableElimination
from sklearn.model_selection import train_test_split

from pgmpy_local import DecisionGraphSearch, predict_proba
from tests.benchmarks.averaging import ID_SPN
from tests.benchmarks.timing import timed
from tests.examples import density_data, example_network, public_table, sample, shuffled
from tests.simulated_classes import accuracy, survey

N_SAMPLES, N_QUERIES = 10, 30
BEST = {"latent_classes": "auto", "n_estimators": 5}


def fit(data, options):
    return DecisionGraphSearch(show_progress=False, **options).fit(data)


def n_states(search):
    return len(search.model_.states["latent_class"])


def header(*names):
    print(f"\n| {' | '.join(names)} |\n" + "|---" * len(names) + "|")


def slowest_query(model, rows):
    """Ask pgmpy for random columns, given five cells of a random row, and once given all others."""
    inference, rng, times = VariableElimination(model), np.random.default_rng(0), []
    for target in rng.choice(rows.columns, N_QUERIES).tolist():
        row = rows.iloc[rng.integers(len(rows))].drop(target)
        times.append(timed(inference.query, [target], row.sample(5, random_state=rng).to_dict())[1])
    return max(times), timed(inference.query, [target], row.to_dict())[1]


def density():
    header(
        "Data", "ID-SPN's loss", "Our loss", "States", "Fit", "Query, 5 cells", "Query, whole row"
    )
    results = []
    for name, published in ID_SPN.items():
        test = density_data(name, "test")
        search, seconds = timed(fit, density_data(name, "train"), BEST)
        results.append([published, loss := -search.score(test), seconds])
        few, whole = slowest_query(search.model_, test)
        print(
            f"| {name} | {published:.2f} | {loss:.2f} | {n_states(search)} | {seconds:.0f} s "
            f"| {few:.2f} s | {whole:.2f} s |",
            flush=True,
        )
    (published, loss, _), total = np.mean(results, axis=0), np.sum(results, axis=0)[2]
    print(f"| Mean loss, total time | {published:.2f} | {loss:.2f} | | {total:.0f} s | | |")
    print(f"\nPeak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.1f} GB")


def ours(rows):
    return predict_proba(fit(rows, {"latent_classes": "auto"}).model_, rows, "latent_class")


def step_mix(rows):
    """Return the memberships under the least BIC of 1 to 8 classes, with StepMix's defaults."""
    from stepmix.stepmix import StepMix

    options = {"measurement": "categorical", "random_state": 0, "verbose": 0, "progress_bar": 0}
    models = [StepMix(k, **options).fit(rows) for k in range(1, 9)]
    return min(models, key=lambda model: model.bic(rows)).predict_proba(rows)


def segments():
    header(
        "Classes",
        "Arcs",
        "Right number",
        "StepMix's",
        "Rows in the right class",
        "StepMix's",
        "Time",
        "StepMix's over ours",
    )
    for n_arcs, n_classes in product([0, 6], range(3, 7)):
        results = []
        for seed in range(1_000 * n_classes, 1_000 * n_classes + N_SAMPLES):
            rows, classes, _ = survey(n_classes, 2_000, seed, n_arcs)
            both = timed(ours, rows), timed(step_mix, rows)
            results.append([(m.shape[1] == n_classes, accuracy(m, classes), t) for m, t in both])
        right, placed, seconds = np.mean(results, axis=0).T
        print(
            f"| {n_classes} | {n_arcs} | {right[0]:.0%} | {right[1]:.0%} | {placed[0]:.3f} "
            f"| {placed[1]:.3f} | {seconds[0]:.1f} s | {seconds[1] / seconds[0]:.1f} |",
            flush=True,
        )


def nulls():
    header("Data", "Rows", "Fits with classes", "Mean change in test log-likelihood")
    alarm = example_network("alarm")
    draws = {
        "Alarm": lambda n, seed: shuffled(alarm, n, seed),
        "Independent": lambda n, seed: pd.DataFrame(
            np.random.default_rng(seed).integers(3, size=(n, 20))
        ),
    }
    for (name, draw), n_rows in product(draws.items(), [1_000, 10_000]):
        test, results = draw(10_000, 1_000), []
        for seed in range(N_SAMPLES):
            plain = fit(rows := draw(n_rows, seed), {}).score(test)
            for options in {"latent_classes": "auto"}, BEST:
                search = fit(rows, options)
                results.append([n_states(search) > 1, search.score(test) - plain])
        found, change = np.sum(results, axis=0)[0], np.mean(results, axis=0)[1]
        print(
            f"| {name} | {n_rows:,} | {found:.0f} of {len(results)} | {change:+.4f} |", flush=True
        )


def tables():
    rivals = {
        "4 classes": {"latent_classes": 4},
        '`"auto"`': {"latent_classes": "auto"},
        '`"auto"`, 5 runs': BEST,
        "30 trees": {"n_estimators": 30},
    }
    header("Data", "Loss without classes", *rivals)
    for name, data in {
        "bfi": public_table("bfi"),
        "telco": public_table("telco", na_values=" ").iloc[:, 1:],
        "adult": public_table("adult", na_values="?").drop(columns="fnlwgt"),
    }.items():
        train, test = train_test_split(data, test_size=0.25, random_state=1)
        plain, cells = fit(train, {}).score(test), []
        for options in rivals.values():
            search, seconds = timed(fit, train, options)
            states = (
                f"{n_states(search)} state{'s' * (n_states(search) > 1)}, "
                if options.get("latent_classes") == "auto"
                else ""
            )
            cells.append(f"{search.score(test) - plain:+.3f} ({states}{seconds:.0f} s)")
        print(f"| {name} | {-plain:.3f} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    fit(sample(example_network("child"), 500, seed=0), BEST)  # Load the kernels.
    for part in density, segments, nulls, tables:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
