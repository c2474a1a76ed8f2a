"""Tables as `read_csv` gives them: learned bins, the classifier, and synthetic rows.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.tables [bins] [classes] [synthetic]
"""

import sys
from statistics import median

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from pgmpy_local import DecisionGraphClassifier, DecisionGraphSearch, sample
from tests.benchmarks.timing import timed
from tests.examples import public_table

TARGETS = {"adult": "income", "telco": "Churn", "bfi": "gender"}
FOLDS = StratifiedKFold(5, shuffle=True, random_state=0)


def table(name, **options):
    return public_table(name, **options).drop(columns="customerID", errors="ignore")


def fit(rows, bins="auto"):
    return DecisionGraphSearch(bins=bins, missing_values=[" "], show_progress=False).fit(rows)


def bins():
    print("| Data | Time | Ratio to `bins=5` | Held-out loss | With `bins=5` | Most bins |")
    print("|---" * 6 + "|")
    for name in *TARGETS, "penguins":
        rows = table(name)
        times = [[timed(fit, rows, bins)[1] for bins in ("auto", 5)] for _ in range(7)]
        ours, even = map(median, zip(*times, strict=True))
        splits = [train_test_split(rows, random_state=seed) for seed in range(5)]
        losses = [-np.mean([fit(a, bins).score(b) for a, b in splits]) for bins in ("auto", 5)]
        model = fit(rows).model_
        most = max(len(model.states[node]) for node in model.histograms)
        print(
            f"| {name} | {ours:.2f} s | {ours / even:.2f} | {losses[0]:.2f} | {losses[1]:.2f} | "
            f"{most} |",
            flush=True,
        )
    print()


def with_categories(rows):
    return rows.astype(dict.fromkeys(rows.select_dtypes(exclude="number"), "category"))


def chances(classifier, X, y):
    return cross_val_predict(classifier, X, y, cv=FOLDS, method="predict_proba")[:, 1]


def classes():
    numbers = make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    boosting = HistGradientBoostingClassifier(random_state=0)
    logistic = make_pipeline(columns, LogisticRegression(max_iter=1_000))
    print("| Data | Ours | Boosting | Logistic regression | Our loss over boosting's |")
    print("|---" * 5 + "|")
    for name, target in TARGETS.items():
        rows = table(name, na_values=" ")
        X, y = rows.drop(columns=target), pd.factorize(rows[target])[0]
        found = [chances(DecisionGraphClassifier(), X, y)]
        found += [chances(peer, with_categories(X), y) for peer in (boosting, logistic)]
        cells = " | ".join(f"{roc_auc_score(y, p):.3f}, {log_loss(y, p):.3f}" for p in found)
        ratio = log_loss(y, found[0]) / log_loss(y, found[1])
        print(f"| {name} | {cells} | {ratio:.3f} |", flush=True)
    print()


def synthetic():
    print("| Data | `sample` | With `bins=5` | Independent columns |\n" + "|---" * 4 + "|")
    for name in "adult", "telco":
        train, real = train_test_split(table(name, na_values=" "), test_size=0.5, random_state=0)
        rng, n_rows = np.random.default_rng(0), len(real)
        fakes = [sample(fit(train, bins).model_, n_rows, random_state=0) for bins in ("auto", 5)]
        fakes += [pd.DataFrame({label: rng.choice(own, n_rows) for label, own in train.items()})]
        is_fake, boosting = (
            np.arange(2 * n_rows) >= n_rows,
            HistGradientBoostingClassifier(random_state=0),
        )
        both = (with_categories(pd.concat([real, fake], ignore_index=True)) for fake in fakes)
        aucs = (roc_auc_score(is_fake, chances(boosting, rows, is_fake)) for rows in both)
        print(f"| {name} | {' | '.join(f'{auc:.3f}' for auc in aucs)} |", flush=True)
    print()


if __name__ == "__main__":
    fit(table("penguins"))  # Load the kernels.
    parts = {"bins": bins, "classes": classes, "synthetic": synthetic}
    for part in sys.argv[1:] or parts:
        parts[part]()
