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


def hidden_by_class(X, y, columns, rng):
    """In each of the columns, let the second largest class hide cells to look like the rest."""
    X = X.copy()
    is_own = y == pd.Series(y).value_counts().index[1]
    for name in columns:
        own, others = (X[name][rows].value_counts(normalize=True) for rows in (is_own, ~is_own))
        ratios = others / own
        # A state that is all but absent from the class cannot be made common by hiding.
        kept = (ratios / ratios[own > 0.01].max()).fillna(1)
        chances = X[name].map(kept.to_dict()).astype(float)
        X[name] = X[name].mask(is_own & (rng.random(len(X)) > chances))
    return X


def variants(X, y):
    yield "none", X
    codes = X.apply(lambda column: column.cat.codes + 1)
    most_telling = X.columns[np.argsort(-mutual_info_classif(codes, y, discrete_features=True))]
    yield "3 columns", hidden(X, most_telling[:3], 0.5, np.random.default_rng(0))
    by_class = hidden_by_class(X, y, most_telling[:3], np.random.default_rng(0))
    if not by_class.equals(X):  # A class with a single state in each column has nothing to hide.
        yield "3 columns, by class", by_class
    yield "all columns", hidden(X, X.columns, 0.25, np.random.default_rng(0))


def fitted(classifier, X, y):
    start = time.perf_counter()
    return classifier.fit(X, y), time.perf_counter() - start


def compare(X, y, unhidden):
    """Return a row for each held-out row."""
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(X, y):
        bayesian, peer_seconds = fitted(DecisionGraphClassifier(), X.iloc[train], y[train])
        ours, seconds = fitted(PossibilisticClassifier(), X.iloc[train], y[train])
        sets = ours.predict_set(X.iloc[test])
        informed = PossibilisticClassifier().fit(unhidden.iloc[train], y[train])
        answers = informed.predict(unhidden.iloc[test])
        yield pd.DataFrame(
            {
                "bayesian": bayesian.predict(X.iloc[test]) == y[test],
                "ours": ours.predict(X.iloc[test]) == y[test],
                "held": list(map(set.__contains__, sets, y[test])),
                "overturned": ~np.array(list(map(set.__contains__, sets, answers))),
                "size": list(map(len, sets)),
                "time": seconds / peer_seconds,
            }
        )


if __name__ == "__main__":
    warnings.simplefilter("ignore", UserWarning)
    print(
        "| Table | Hidden in | Missing | Bayesian right | `predict` right | Set holds the class "
        "| Overturned | Mean size | Single classes | Of those right | Fit time |\n"
        + "|---" * 11
        + "|"
    )
    for name in TABLES:
        features, y = read(name)
        for variant, X in variants(features, y):
            rows = pd.concat(compare(X, y, features))
            is_single = rows["size"] == 1
            right_if_single = f"{rows['held'][is_single].mean():.1%}" if is_single.any() else ""
            print(
                f"| {name} | {variant} | {X.isna().mean(axis=None):.0%} "
                f"| {rows['bayesian'].mean():.1%} | {rows['ours'].mean():.1%} "
                f"| {rows['held'].mean():.1%} | {rows['overturned'].mean():.1%} "
                f"| {rows['size'].mean():.2f} of {len(set(y))} "
                f"| {is_single.mean():.0%} | {right_if_single} "
                f"| {rows['time'].median():.2f} |",
                flush=True,
            )
