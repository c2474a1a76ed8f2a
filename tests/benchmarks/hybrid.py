"""HybridSearch beside its peers on real tables: predictions, densities and synthetic rows.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.hybrid [numbers] [density] [items]
    [synthetic] [rules] [classes] [discrete] [unrelated]
"""

import math
import sys
from functools import cache

import numpy as np
import pandas as pd
from pgmpy.inference import VariableElimination
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.linear_model import RidgeCV
from sklearn.metrics import log_loss, r2_score, roc_auc_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import pgmpy_local
from pgmpy_local import DecisionGraphSearch, HybridSearch, predict_quantiles, sample
from pgmpy_local.data.steps import Step
from tests.benchmarks import peers, tables
from tests.benchmarks.mixed_tables import TARGETS, complete_rows, split
from tests.examples import public_table

SEEDS = range(3)
N_DRAWS = 200_000
N_UNRELATED_TABLES = 100


def show(*cells):
    print("|", " | ".join(cells), "|", flush=True)


def header(*labels):
    show(*labels)
    print("|---" * len(labels) + "|")


def report(measure, formats, names=TARGETS):
    """Print each table's figures as means over the shuffles, and then the means of those."""

    def show_row(label, figures):
        show(label, *map(format, figures, formats.values()))

    header("Data", *formats)
    rows = []
    for name in names:
        rows.append(np.mean([measure(name, seed) for seed in SEEDS], axis=0))
        show_row(name, rows[-1])
    show_row("Mean", np.mean(rows, axis=0))


@cache
def parts(name, seed):
    return split(complete_rows(name), seed)


@cache
def fitted(learner, name, seed):
    train, _ = parts(name, seed)
    return learner(show_progress=False).fit(train)


def ridge():
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return make_pipeline(columns, RidgeCV())


def numbers():
    def measure(name, seed):
        target = TARGETS[name]
        train, test = parts(name, seed)
        hybrid = fitted(HybridSearch, name, seed).model_
        binned = fitted(DecisionGraphSearch, name, seed).model_

        guesses = [hybrid.predict(test.drop(columns=target))[target]]
        features = tables.with_categories(pd.concat([train, test]).drop(columns=target))
        for peer in HistGradientBoostingRegressor(random_state=0), ridge():
            peer.fit(features.loc[train.index], train[target])
            guesses.append(peer.predict(features.loc[test.index]))
        guesses.append(predict_quantiles(binned, test, target, [0.5])[0.5])

        ends = predict_quantiles(hybrid, test, target, [0.05, 0.95])
        cover = test[target].between(ends[0.05], ends[0.95]).mean()
        return [*(r2_score(test[target], guess) for guess in guesses), cover]

    formats = dict.fromkeys(["Hybrid", "Boosting", "Ridge", "Binned"], ".3f")
    report(measure, formats | {"Cover of 90% intervals": ".1%"})


def bnlearn_scores(name, seed):
    """Return bnlearn's log-likelihood of each test row, in the units of `score_samples`.

    Both have a probability for states and a density per unit for measurements. But ours know a
    column's step, so if all prices are multiples of 50, a price has the density of all 50 numbers
    that round to it. bnlearn's density is multiplied likewise.
    """
    train, test = parts(name, seed)
    schema = fitted(HybridSearch, name, seed).model_.schema
    continuous = schema.select(schema.continuous).names
    densities, _ = peers.bnlearn_densities(train, test, continuous)
    steps = [Step.of(train[label].to_numpy(float)) for label in continuous]
    return densities + sum(math.log(step.size) for step in steps)


def density():
    def scores(name, seed):
        _, test = parts(name, seed)
        learners = HybridSearch, DecisionGraphSearch
        return [fitted(learner, name, seed).score_samples(test) for learner in learners]

    def ours(name, seed):
        return -np.mean(scores(name, seed), axis=1)

    def beside_bnlearn(name, seed):
        hybrid, binned = scores(name, seed)
        peer = bnlearn_scores(name, seed)
        is_scored = np.isfinite(peer)
        losses = -np.mean([hybrid, binned], axis=1)
        return [*losses, is_scored.mean(), -hybrid[is_scored].mean(), -peer[is_scored].mean()]

    formats = {"Hybrid": ".2f", "Binned": ".2f"}
    if not peers.has_bnlearn():
        print("bnlearn is left out, since no Rscript on the PATH has it.\n")
        report(ours, formats)
        return
    formats |= {"Rows that bnlearn scores": ".1%", "Hybrid on those": ".2f", "bnlearn": ".2f"}
    report(beside_bnlearn, formats)


def items():
    answers = public_table("bfi").iloc[:, :25].dropna()
    header("Shuffle", "Hybrid", "Binned")
    losses = []
    for seed in SEEDS:
        train, test = split(answers, seed)
        searches = HybridSearch(show_progress=False), DecisionGraphSearch(show_progress=False)
        losses.append([-search.fit(train).score(test) for search in searches])
        show(str(seed), *(f"{loss:.2f}" for loss in losses[-1]))
    show("Mean", *(f"{loss:.2f}" for loss in np.mean(losses, axis=0)))


def synthetic():
    def auc(learner, name, seed):
        _, real = parts(name, seed)
        fake = sample(fitted(learner, name, seed).model_, len(real), random_state=seed)
        both = tables.with_categories(pd.concat([real, fake], ignore_index=True))
        is_fake = both.index >= len(real)
        boosting = HistGradientBoostingClassifier(random_state=0)
        return roc_auc_score(is_fake, tables.chances(boosting, both, is_fake))

    def measure(name, seed):
        return [auc(learner, name, seed) for learner in (HybridSearch, DecisionGraphSearch)]

    report(measure, {"Hybrid": ".3f", "Binned": ".3f"})


def rules():
    def measure(name, seed):
        of_target = []
        of_all = []
        for learner in HybridSearch, DecisionGraphSearch:
            model = fitted(learner, name, seed).model_
            n_rules = {cpd.variable: len(cpd.rules()) for cpd in model.cpds}
            of_target.append(n_rules[TARGETS[name]])
            of_all.append(sum(n_rules.values()))
        return of_target + of_all

    labels = "Target, hybrid", "Target, binned", "All nodes, hybrid", "All nodes, binned"
    report(measure, dict.fromkeys(labels, ".0f"))


def classes():
    def measure(name, seed):
        target = tables.TARGETS[name]
        train, test = split(tables.with_categories(tables.table(name, na_values=" ")), seed)
        losses = []
        for classifier in (
            pgmpy_local.HybridClassifier(),
            HistGradientBoostingClassifier(random_state=0),
            pgmpy_local.DecisionGraphClassifier(),
        ):
            classifier.fit(train.drop(columns=target), train[target])
            chances = classifier.predict_proba(test.drop(columns=target))
            losses.append(log_loss(test[target], chances))
        return losses

    labels = "`HybridClassifier`", "Boosting", "`DecisionGraphClassifier`"
    report(measure, dict.fromkeys(labels, ".3f"), tables.TARGETS)


def shares(column, states):
    """Return the share of a column's cells that each state or bin has."""
    if isinstance(states[0], pd.Interval):
        column = pd.cut(column, pd.IntervalIndex(states))
    return column.value_counts(normalize=True).reindex(states, fill_value=0).to_numpy()


def discrete():
    def largest_error(name, seed):
        hybrid = fitted(HybridSearch, name, seed).model_
        draws = sample(hybrid, N_DRAWS, random_state=1_000 + seed)
        engine = VariableElimination(hybrid.to_discrete())
        errors = []
        for node in hybrid:
            marginal = engine.query([node], show_progress=False)
            errors.extend(marginal.values - shares(draws[node], marginal.state_names[node]))
        return np.abs(errors).max()

    header("Data", "Largest error")
    for name in TARGETS:
        show(name, f"{max(largest_error(name, seed) for seed in SEEDS):.3f}")


def skewed_columns(n_rows, seed):
    """Draw ten unrelated columns, each of another shape."""
    rng = np.random.default_rng(seed)
    columns = {
        "lognormal": rng.lognormal(size=n_rows),
        "cents": rng.lognormal(3, 2, n_rows).round(2),
        "exponential": rng.exponential(size=n_rows),
        "gamma": rng.gamma(0.5, size=n_rows),
        "pareto": rng.pareto(2, n_rows),
        "beta": rng.beta(5, 0.7, n_rows),
        "counts": rng.negative_binomial(1, 0.1, n_rows),
        "few counts": rng.poisson(0.5, n_rows),
        "mostly zero": rng.exponential(100, n_rows).round() * (rng.random(n_rows) < 0.3),
        "rare": rng.random(n_rows) < 0.05,
    }
    return pd.DataFrame(columns)


def unrelated():
    header("Rows", "Tables without arcs", "Mean arcs")
    search = HybridSearch(show_progress=False)
    for n_rows in 200, 1_000, 5_000:
        frames = (skewed_columns(n_rows, seed) for seed in range(N_UNRELATED_TABLES))
        n_arcs = np.array([len(search.fit(frame).model_.edges) for frame in frames])
        show(f"{n_rows:,}", f"{np.mean(n_arcs == 0):.0%}", f"{n_arcs.mean():.2f}")


if __name__ == "__main__":
    sections = numbers, density, items, synthetic, rules, classes, discrete, unrelated
    by_name = {section.__name__: section for section in sections}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
        print()
