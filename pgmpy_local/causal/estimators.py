"""Doubly robust estimates from complete rows, whose last features are the treatment and outcome.

Each estimate rests on two regressions, one of the treatment and one of the outcome, and its bias is
the product of their errors. Each is also a weighted sum of the outcomes, which gives its variance.
"""

from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc

from pgmpy_local._typing import Floats
from pgmpy_local.causal.adjustment import NotEstimableError
from pgmpy_local.causal.regression import Regression
from pgmpy_local.causal.sample import Sample
from pgmpy_local.causal.terms import Expansion, Terms, n_informative
from pgmpy_local.data import quoted
from pgmpy_local.linear.qr import QR


class Estimates(NamedTuple):
    """The effect of each state against the first, or the one slope, in standardised units.

    Attributes
    ----------
    dfs
        The degrees of freedom of the `variances`.
    overlap
        The share of the rows that could have had every state. For a number, the share of its
        variance that the adjustment leaves.
    straightness
        The p-value of the test that the outcome is linear in a numeric treatment.
    """

    effects: Floats
    variances: Floats
    dfs: Floats
    overlap: float
    straightness: float = 1.0


def estimate(sample: Sample) -> Estimates:
    """Adjust for all features before the treatment."""
    terms = Terms.of(sample.head(-1), n_informative(sample, -2))
    if 2 * terms.n_main > sample.n_rows:
        raise NotEstimableError(
            f"There are {sample.n_rows:,.0f} rows, too few for the {terms.n_main:,} coefficients "
            f"of {quoted(sample.names[:-1])}. Merge rare states, or use more rows."
        )
    rows = Expansion(sample.values.copy())
    of_treatment = Regression.fit(sample.head(-1), Terms(terms.blocks[:-1]), rows)
    of_outcome = Regression.fit(sample, terms, rows, are_states_numbers=True)
    if sample.features[-2].states:
        return _weight_and_regress(sample, rows, of_treatment, of_outcome.terms)
    return _partial_out(sample, rows, of_treatment, of_outcome.terms)


def unadjusted(sample: Sample) -> Floats:
    """Return the plain differences of the means, or the plain slope."""
    treatment, outcome = sample.values[-2:]
    if sample.features[-2].states:
        codes = treatment.astype(np.intp)
        means = np.bincount(codes, sample.weights * outcome) / sample.counts(-2)
        return means[1:] - means[0]
    weights = sample.weights * (treatment - np.average(treatment, weights=sample.weights))
    return np.array([weights @ outcome / (weights @ treatment)])


def _weight_and_regress(
    sample: Sample, rows: Expansion, of_treatment: Regression, terms: Terms
) -> Estimates:
    """Estimate by augmented inverse probability weighting. This changes the `rows`."""
    treatment, outcome = sample.values[-2:]
    shares = sample.weights / sample.weights.sum()
    roots = np.sqrt(sample.weights)
    columns = terms.columns(rows)
    qr = QR(columns * roots)
    _check_free(sample, qr, range(terms.n_main - terms.blocks[-1].width, terms.n_main))
    slopes = qr.slopes(outcome * roots)

    chances = np.exp(of_treatment.log_chances(rows))
    # No row may count for more than the root of its state's rows, or it would decide alone.
    counts = sample.counts(-2)
    floors = (np.sqrt(counts) / counts.sum())[:, None]
    overlap = shares @ (chances >= np.minimum(floors, counts[:, None] / counts.sum() / 10)).all(0)
    chances = np.maximum(chances, floors)

    predictions = np.empty(chances.shape)
    loadings = np.empty(chances.shape)
    for state, own in enumerate(chances):
        rows.put(-2, slice(None), np.full(len(own), float(state)))
        if_treated = terms.columns(rows)
        predictions[state] = slopes @ if_treated
        weights = (treatment == state) * shares / own
        weights /= weights.sum()
        # The regression makes up for what the weighted rows still differ in from all rows.
        imbalance = if_treated @ shares - columns @ weights
        loadings[state] = weights + roots * (imbalance @ qr.inverse @ qr.basis)

    loadings = loadings[1:] - loadings[0]
    differences = predictions[1:] - predictions[0]
    # Effects differ between rows, so it also matters which rows were sampled.
    variety = shares * (differences - (differences @ shares)[:, None])
    variances, dfs = _variances(sample, qr, loadings, variety)
    return Estimates(loadings @ outcome, variances, dfs, float(overlap))


def _partial_out(
    sample: Sample, rows: Expansion, of_treatment: Regression, of_outcome: Terms
) -> Estimates:
    """Estimate the slope of the outcome on what the other features leave of the treatment."""
    treatment, outcome = sample.values[-2:]
    roots = np.sqrt(sample.weights)
    n_factors = len(of_treatment.terms.owners)
    of_treatment = of_treatment.with_products(p for p in of_outcome.products if max(p) < n_factors)
    terms = of_treatment.terms
    centred = treatment - np.average(treatment, weights=sample.weights)
    left = treatment - of_treatment.refit(sample.head(-1), rows).means(rows)
    overlap = (sample.weights @ left**2) / (sample.weights @ centred**2)

    # One slope for all would favour the rows whose treatment varies most. So it may differ by the
    # features that bear on it. Those are centred, which makes the treatment's own slope the mean.
    places = [first for first, second in of_outcome.products if first < n_factors == second]
    modifiers = terms.straight(rows)[places]
    columns = np.vstack([terms.columns(rows), centred, modifiers * left])
    columns *= roots
    qr = QR(columns)
    own = terms.n_columns
    _check_free(sample, qr, range(own, own + 1))
    loadings = roots * (qr.inverse[[own]] @ qr.basis)
    differences = qr.slopes(outcome * roots)[own + 1 :] @ modifiers
    variety = differences * sample.weights / sample.weights.sum()
    variances, dfs = _variances(sample, qr, loadings, variety)
    bends = rows.of(len(terms.blocks), of_outcome.blocks[-1])[1:]
    straightness = _test_bends(sample, qr, bends)
    return Estimates(loadings @ outcome, variances, dfs, overlap, straightness)


def _check_free(sample: Sample, qr: QR, treatment_columns: range) -> None:
    if not np.isin(treatment_columns, qr.kept).all():
        raise NotEstimableError(
            f"The treatment {sample.names[-2]!r} follows from {quoted(sample.names[:-2])}, so rows "
            "that are alike in those do not overlap in it, and its effect cannot be told from "
            "theirs. If one of them only restates the treatment, take it out of the graph."
        )


def _variances(
    sample: Sample, qr: QR, loadings: Floats, variety: Floats | float = 0.0
) -> tuple[Floats, Floats]:
    """Return the sandwich variances of ``loadings @ outcome``, and their degrees of freedom."""
    roots = np.sqrt(sample.weights)
    residuals = qr.residuals(sample.values[-1] * roots)
    loadings = loadings / roots
    copies = sample.unit_copies
    influences = sample.unit_sums(loadings * residuals + variety)  # (n_contrasts, n_units)

    # A unit pulls the fit towards itself, which hides part of its error. This puts that part back.
    if sample.clusters is None:
        influences += loadings * residuals * qr.leverage / copies
    else:
        pulls = sample.unit_sums(qr.basis * residuals)
        for own, loading in zip(influences, loadings, strict=True):
            own += (sample.unit_sums(qr.basis * loading) * pulls).sum(axis=0)

    # By Satterthwaite's rule, a variance is the less sure the fewer units it rests on.
    parts = sample.unit_sums(
        (loadings * roots) ** 2 / (sample.weights if sample.are_frequencies else 1)
    )
    dfs = parts.sum(axis=1) ** 2 / (parts**2 / copies).sum(axis=1)
    return (influences**2 / copies).sum(axis=1), np.maximum(dfs - 1, 1)


def _test_bends(sample: Sample, qr: QR, bends: Floats) -> float:
    """Return the p-value of a robust score test for further columns."""
    if not len(bends):
        return 1.0
    roots = np.sqrt(sample.weights)
    scores = qr.residuals(bends * roots) * qr.residuals(sample.values[-1] * roots)
    copies = np.sqrt(sample.unit_copies)
    explained = QR(sample.unit_sums(scores) / copies).basis @ copies
    return float(chdtrc(len(bends), explained @ explained))
