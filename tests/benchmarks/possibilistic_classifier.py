"""PossibilisticClassifier beside DecisionGraphClassifier, also where cells hide for their value.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.possibilistic_classifier
"""

import time
import warnings

import numpy as np
import pandas as pd
from sklearn.feature_selection import mutual_info_classif
from sklearn.model_selection import StratifiedKFold

from pgmpy_local import DecisionGraphClassifier, PossibilisticClassifier
from tests.examples import public_table

TABLES = "house_votes_84", "soybean_large", "mushroom", "splice"


def read(name):
    table = public_table(name).replace("?", None).astype("category")
    [target] = [column for column in table if column.lower() == "class"]
    return table.drop(columns=target), table[target].to_numpy()


def hidden(X, columns, chance, rng):
    """In each of the columns, give the cells of one state that chance to be missing."""
    X = X.copy()
    for name in columns:
        state = rng.choice(X[name].dropna().to_numpy())
        X[name] = X[name].mask((X[name] == state) & (rng.random(len(X)) < chance))
    return X


def variants(X, y):
    yield "none", X
    codes = X.apply(lambda column: column.cat.codes + 1)
    most_telling = X.columns[np.argsort(-mutual_info_classif(codes, y, discrete_features=True))]
    yield "3 columns", hidden(X, most_telling[:3], 0.5, np.random.default_rng(0))
    yield "all columns", hidden(X, X.columns, 0.25, np.random.default_rng(0))


def fitted(classifier, X, y):
    start = time.perf_counter()
    return classifier.fit(X, y), time.perf_counter() - start


def compare(X, y):
    """Return a row for each held-out row."""
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        bayesian, peer_seconds = fitted(DecisionGraphClassifier(), X.iloc[train], y[train])
        ours, seconds = fitted(PossibilisticClassifier(), X.iloc[train], y[train])
        sets = ours.predict_set(X.iloc[test])
        yield pd.DataFrame(
            {
                "bayesian": bayesian.predict(X.iloc[test]) == y[test],
                "ours": ours.predict(X.iloc[test]) == y[test],
                "held": list(map(set.__contains__, sets, y[test])),
                "size": list(map(len, sets)),
                "time": seconds / peer_seconds,
            }
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    print(
        "| Table | Hidden in | Missing | Bayesian right | `predict` right | Set holds the class "
        "| Mean size | Single classes | Of those right | Fit time |\n" + "|---" * 10 + "|"
    )
    for name in TABLES:
        features, y = read(name)
        for variant, X in variants(features, y):
            rows = pd.concat(compare(X, y))
            is_single = rows["size"] == 1
            print(
                f"| {name} | {variant} | {X.isna().mean(axis=None):.0%} "
                f"| {rows['bayesian'].mean():.1%} | {rows['ours'].mean():.1%} "
                f"| {rows['held'].mean():.1%} | {rows['size'].mean():.2f} of {len(set(y))} "
                f"| {is_single.mean():.0%} | {rows['held'][is_single].mean():.1%} "
                f"| {rows['time'].median():.2f} |",
                flush=True,
            )
