"""Learning with gaps, the speed of prediction, imputation and classification.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.prediction [PART ...]

The parts are gaps, floor, rates, speed, cells and classes.
"""

import sys
import warnings
from functools import cache
from statistics import geometric_mean, median

import numpy as np
import pandas as pd
from pgmpy.estimators import TreeSearch
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import log_loss
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import CategoricalNB

from pgmpy_local import (
    DecisionGraphClassifier,
    DecisionGraphEstimator,
    DecisionGraphSearch,
    impute,
    log_likelihood,
    predict_proba,
)
from tests.benchmarks import gate
from tests.benchmarks.timing import timed
from tests.examples import blank, example_network, public_table, sample, shuffled

TABLES = ["house_votes_84", "soybean_large", "mushroom"]
ALARM = example_network("alarm")
NETWORKS = ["sachs", "child", "insurance", "water", "alarm", "hailfinder", "hepar2", "win95pts"]
N_SAMPLES = {1_000: 2, 10_000: 2, 50_000: 1}  # By the number of rows.


def fit(data, **options):
    return DecisionGraphSearch(show_progress=False, **options).fit(data).model_


@cache
def unseen_rows(truth):
    rows = sample(truth, 100_000, seed=1_000)
    return rows, log_likelihood(truth, rows).mean()


def excess_loss(model, truth):
    rows, best = unseen_rows(truth)
    return best - log_likelihood(model, rows).mean()


def on_true_graph(truth, data, sample_weight=None):
    graph = DiscreteBayesianNetwork(truth.edges)
    graph.add_nodes_from(truth)
    estimator = DecisionGraphEstimator(weight_type="frequency")
    return graph.fit(data, estimator, sample_weight=sample_weight)


def by_long_em(truth, data, n_completions=32):
    """Go on from the estimator, by a step of EM that has next to no noise."""
    model = on_true_graph(truth, data)
    if not data.isna().any(axis=None):
        return model
    copies = pd.concat([data] * n_completions, ignore_index=True)
    completed = impute(model, copies, method="draw", random_state=0)
    return on_true_graph(truth, completed, np.full(len(copies), 1 / n_completions))


def cost_of_gaps(learn, truth, n_rows):
    """Return the mean excess loss and processor seconds, complete and with a fifth missing."""
    runs = []
    for seed in range(20, 20 + N_SAMPLES[n_rows]):
        complete = shuffled(truth, n_rows, seed)
        for data in complete, blank(complete, 0.2, seed + 100):
            model, seconds = gate.timed(learn, truth, data)
            runs.append((excess_loss(model, truth), seconds))
    return np.mean(runs[::2], axis=0), np.mean(runs[1::2], axis=0)


def show_costs(learn):
    header = ["Rows", *NETWORKS, "Geometric mean", "Range", "Seconds, complete", "Seconds, gaps"]
    print("|", " | ".join(header), "|\n" + "|---" * len(header) + "|")
    for n_rows in N_SAMPLES:
        costs = np.array([cost_of_gaps(learn, example_network(name), n_rows) for name in NETWORKS])
        losses, seconds = costs.T  # Each of shape (2, n_networks).
        ratios = losses[1] / losses[0]
        cells = [f"{ratio:.2f}" for ratio in (*ratios, geometric_mean(ratios))]
        cells += [f"{ratios.min():.2f} to {ratios.max():.2f}"]
        cells += [f"{mean:.2f}" for mean in seconds.mean(axis=1)]
        print(f"| {n_rows:,} | {' | '.join(cells)} |", flush=True)
    print()


def gaps():
    show_costs(lambda truth, data: fit(data))


def floor():
    show_costs(by_long_em)


def rates():
    print(
        "| Cells missing | Excess loss | Ratio to complete data | Excess loss on the true graph "
        "| Ratio to the true graph | False arcs | Time |\n" + "|---" * 7 + "|"
    )
    pairs = ALARM.to_undirected()
    whole = None

    def measure(data):
        model, seconds = gate.timed(fit, data)
        losses = (excess_loss(network, ALARM) for network in (model, on_true_graph(ALARM, data)))
        return *losses, sum(not pairs.has_edge(*arc) for arc in model.edges), seconds

    for rate in 0, 0.05, 0.2, 0.5:
        runs = [measure(blank(shuffled(ALARM, 5_000, seed), rate, seed + 100)) for seed in range(5)]
        loss, least, n_false, seconds = np.mean(runs, axis=0)
        whole = whole or loss
        ratios = f"{loss / whole:.2f} | {least:.4f} | {loss / least:.2f}"
        print(
            f"| {rate:.0%} | {loss:.4f} | {ratios} | {n_false:.1f} | {seconds:.1f} s |", flush=True
        )
    print()


def speed():
    def queries(rows):
        inference = VariableElimination(ALARM)
        return [inference.query(["HR"], row.dropna().to_dict()) for _, row in rows.iterrows()]

    print(
        "| Evidence | Rows | Our time per row | pgmpy's time per row | Speed-up |\n"
        + "|---" * 5
        + "|"
    )
    complete = sample(ALARM, 100_000, seed=0).drop(columns="HR")
    for name, data, peer in (
        ("All other columns", complete, ALARM.predict_probability),
        ("The same as text", complete.astype(str), ALARM.predict_probability),
        ("20% of cells missing", blank(complete, 0.2, seed=0), queries),
    ):
        theirs = median(timed(peer, data[:500])[1] for _ in range(3)) / 500
        for n_rows in 1_000, 10_000, 100_000:
            ours = median(timed(predict_proba, ALARM, data[:n_rows], "HR")[1] for _ in range(5))
            times = f"{ours / n_rows * 1e6:.2f} µs | {theirs * 1e6:,.0f} µs"
            print(f"| {name} | {n_rows:,} | {times} | {theirs * n_rows / ours:,.0f} |", flush=True)
    print()


def cells():
    print("| Data | Column mode | `impute` | Time to learn |\n" + "|---" * 4 + "|")
    for name in TABLES:
        whole = public_table(name, na_values="?")
        data = blank(whole, 0.2, seed=0)
        hidden, (model, seconds) = (data.isna() & whole.notna()).to_numpy(), timed(fit, data)
        guesses = data.fillna(data.mode().iloc[0]), impute(model, data)
        shares = " | ".join(
            f"{(guess == whole).to_numpy()[hidden].mean():.1%}" for guess in guesses
        )
        print(f"| {name} | {shares} | {seconds:.1f} s |", flush=True)
    print()


def ours(X, y, train, test):
    return DecisionGraphClassifier().fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])


def coded(X):
    """The peers take no gaps, so for them a gap is a state."""
    return X.apply(lambda column: pd.factorize(column, use_na_sentinel=False)[0])


def naive_bayes(X, y, train, test):
    X = coded(X)
    peer = CategoricalNB(min_categories=X.max() + 1)
    return peer.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])


def tan(X, y, train, test):
    """pgmpy's structure, with the tables that Laplace's rule gives."""
    data = coded(X).assign(y=y).astype("category")
    varying = data.iloc[train].loc[:, lambda rows: rows.nunique() > 1]
    search = TreeSearch(varying, root_node=varying.columns[0], n_jobs=1)
    model = DiscreteBayesianNetwork(search.estimate("tan", "y", show_progress=False).edges)
    model.fit(varying, DecisionGraphEstimator(measure="k2", merging=None))
    return predict_proba(model, data.iloc[test], "y").to_numpy()


def forest(X, y, train, test):
    X = pd.get_dummies(coded(X).astype("category"))
    peer = RandomForestClassifier(300, random_state=0)
    return peer.fit(X.iloc[train], y[train]).predict_proba(X.iloc[test])


def classes():
    print("| Data | Ours | CategoricalNB | TAN | Random forest |\n" + "|---" * 5 + "|")
    for name in [*TABLES, "splice"]:
        data = public_table(name, na_values="?")
        X, y, results = data.iloc[:, :-1], pd.factorize(data.iloc[:, -1])[0], []
        folds = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))
        truth = np.concatenate([y[test] for _, test in folds])
        for learner in ours, naive_bayes, tan, forest:
            chances = np.vstack([learner(X, y, *fold) for fold in folds])
            accuracy = np.mean(chances.argmax(axis=1) == truth)
            results.append(f"{accuracy:.1%}, {log_loss(truth, chances):.3f}")
        print(f"| {name} | {' | '.join(results)} |", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "To keep inference within")
    fit(blank(sample(example_network("child"), 500, seed=0), 0.1, seed=0))  # Load the kernels.
    parts = {part.__name__: part for part in (gaps, floor, rates, speed, cells, classes)}
    for part in sys.argv[1:] or parts:
        parts[part]()
