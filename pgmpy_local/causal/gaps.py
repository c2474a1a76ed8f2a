"""Multiple imputation, for cells that are missing at random.

Each feature is regressed on those before it, causes first, which makes one joint distribution.
Nothing is pruned from it, since a link that the imputation lacks would shrink the effect. A chain
then takes turns: it draws the regressions given the completed rows, and the gaps given those.
"""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.causal.estimators import Estimates
from pgmpy_local.causal.regression import Regression, batches
from pgmpy_local.causal.sample import Feature, Sample
from pgmpy_local.causal.terms import Expansion, Terms, n_informative
from pgmpy_local.linear.pooling import pool

_N_COMPLETIONS = 20

_N_WARM_UP = 20
"""So many turns are discarded, in which the chain forgets its first, independent draws."""

_TURNS_APART = 2
"""Completions of successive turns are alike, which would make intervals too narrow."""

_N_PROPOSALS = 4

_SHARE_NEAR = 0.1
"""Noise comes from this share of the rows on either side. Fewer lack the tails, and more miss a
bound. Either can double the bias that the gaps of a skewed or capped confounder leave."""

_N_MARKS = 1024
"""A row's place among the donors is looked up among so many of them, which is close enough."""

_MAX_COPIES = 100_000
"""Rows with frequencies are split into no more copies than this, which each get their own draws."""


class _Donors:
    """Rows that lend their noise, in the order of their fitted means, and the column's extremes."""

    def __init__(self, means: Floats, values: Floats, bounds: Floats) -> None:
        self._means = means
        self._values = values
        self._bounds = bounds
        self._stride = 1 + len(means) // _N_MARKS
        self._marks = means[:: self._stride].copy()
        self.variance = float(np.var(values - means))

    def draw(self, means: Floats, rng: np.random.Generator) -> Floats:
        """Add to each mean the residual of a row with about that mean, or copy a row at a bound.

        Draws then keep to a column's floor or ceiling. Values that only draws have would tell the
        later regressions which rows have gaps, and the chain would drift towards them.
        """
        n_donors = len(self._means)
        reach = int(_SHARE_NEAR * n_donors) + 1
        order = means.argsort()  # Searching in order is several times as fast.
        first, end = np.empty((2, len(means)), dtype=np.intp)
        first[order] = self._stride * self._marks.searchsorted(means[order], "left") - reach
        end[order] = self._stride * self._marks.searchsorted(means[order], "right") + reach
        donors = rng.integers(first.clip(0), end.clip(max=n_donors))
        values = self._values[donors]
        low, high = self._bounds
        is_at_bound = (values == low) | (values == high)
        return np.where(is_at_bound, values, values + means - self._means[donors])


class _Law(NamedTuple):
    """A regression, and for a number also where its noise comes from."""

    regression: Regression
    donors: _Donors | None = None


def completions(
    sample: Sample, crossed: Sequence[Hashable], rng: np.random.Generator
) -> Iterator[Sample]:
    """Yield the rows with their gaps drawn anew. Two `crossed` features always may interact."""
    names = sample.names
    sample = _with_cluster_means(_with_copies_apart(sample))
    gaps = np.isnan(sample.values)
    incomplete = np.flatnonzero(gaps.any(axis=0))
    values = sample.values.copy()
    for own, is_gap in zip(values, gaps, strict=True):
        own[is_gap] = rng.choice(own[~is_gap], is_gap.sum())
    sample = replace(sample, values=values)
    bounds = np.transpose([values.min(axis=1), values.max(axis=1)])

    # The features before the first gap are only ever given.
    modelled = range(gaps.any(axis=1).argmax(), len(values))
    for turn in range(1, _N_WARM_UP + _N_COMPLETIONS * _TURNS_APART + 1):
        # The first draws blur all products, so those are sought again as the draws get better.
        if turn in (1, _N_WARM_UP // 2, _N_WARM_UP):
            rows = Expansion(values)
            regressions = {f: _fit(sample.head(f + 1), rows, crossed) for f in modelled}

        # Random weights for the units stand in for a draw of the coefficients.
        factors = rng.gamma(sample.unit_copies) / sample.unit_copies
        weighted = replace(sample, weights=sample.weights * factors[sample.unit_of])
        shares = weighted.weights / weighted.weights.sum()
        n_lent = rng.multinomial(len(shares), shares)
        laws = {
            f: _draw_law(regressions[f], weighted.head(f + 1), rows, n_lent, bounds[f])
            for f in modelled
        }
        for batch in batches(len(incomplete)):
            own = incomplete[batch]
            _redraw(rows, own, gaps.take(own, axis=1), laws, rng)
        if turn > _N_WARM_UP and turn % _TURNS_APART == 0:
            yield sample.select(names)


def pooled(each: Sequence[Estimates]) -> Estimates:
    """Combine the estimates from several completions by Rubin's rules."""
    if len(each) == 1:
        return each[0]
    effects, variances, dfs, overlaps, straightness = map(np.array, zip(*each, strict=True))
    effects, variances, dfs, _ = pool(effects, variances, dfs.mean(axis=0))
    return Estimates(effects, variances, dfs, overlaps.mean(), np.median(straightness))


def _with_copies_apart(sample: Sample) -> Sample:
    """Split the rows that have gaps and were seen several times, since their gaps may differ."""
    if not sample.are_frequencies:
        return sample
    weights = np.where(sample.is_complete, 0, sample.weights)
    n_copies = np.ceil(weights * min(1, _MAX_COPIES / weights.sum())).clip(1).astype(np.intp)
    shared = replace(sample, weights=sample.weights / n_copies)
    return shared.take(np.arange(len(weights)).repeat(n_copies))


def _with_cluster_means(sample: Sample) -> Sample:
    """Put first, for each number or flag with gaps, its mean in the rest of the row's cluster.

    Draws would otherwise make the clusters alike, and the interval too narrow.
    """
    if sample.clusters is None:
        return sample
    is_seen = ~np.isnan(sample.values)
    has_mean = np.array([len(feature.states) <= 2 for feature in sample.features])
    is_wanted = has_mean & ~is_seen.all(axis=1)
    values = sample.values[is_wanted]
    centred = np.nan_to_num(values - np.nanmean(values, axis=1, keepdims=True))

    def in_other_rows(terms: Floats) -> Floats:
        return sample.unit_sums(terms)[:, sample.unit_of] - terms

    # One more row, at the mean of all, tempers the mean of a few.
    means = in_other_rows(centred) / (in_other_rows(is_seen[is_wanted].astype(float)) + 1)
    features = [*(Feature(object()) for _ in means), *sample.features]
    return replace(sample, features=features, values=np.vstack([means, sample.values]))


def _fit(sample: Sample, rows: Expansion, crossed: Sequence[Hashable]) -> Regression:
    given = sample.head(-1)
    terms = Terms.of(given, n_informative(sample, -1))
    places = [place for place, name in enumerate(given.names) if name in crossed]
    if len(places) == 2:
        terms = terms.crossing(*places)
    return Regression.fit(sample, terms, rows)


def _draw_law(
    regression: Regression, sample: Sample, rows: Expansion, n_lent: Ints, bounds: Floats
) -> _Law:
    """Refit to a sample with random weights, in which each row is so many times a donor."""
    regression = regression.refit(sample, rows)
    if regression.states is not None:
        return _Law(regression)
    means = regression.means(rows)
    order = means.argsort()
    donors = order.repeat(n_lent[order])
    return _Law(regression, _Donors(means[donors], sample.values[-1].take(donors), bounds))


def _redraw(
    present: Expansion, rows: Ints, gaps: Bools, laws: dict[int, _Law], rng: np.random.Generator
) -> None:
    """Draw each row's gaps a few times, and choose a draw by how likely it makes the known cells.

    The present values compete too. That makes the chain exact however few the proposals are.
    """
    n_rows = len(rows)
    drawn = present.take(np.tile(rows, 1 + _N_PROPOSALS))
    is_known = ~np.tile(gaps, 1 + _N_PROPOSALS)
    places = np.arange(is_known.shape[1])
    log_likelihoods = np.zeros(len(places))

    for feature, (regression, donors) in laws.items():
        own = drawn.values[feature]
        proposed = n_rows + np.flatnonzero(~is_known[feature, n_rows:])
        if donors is None:
            log_chances = regression.log_chances(drawn)
            drawn.put(feature, proposed, _choose(log_chances.take(proposed, axis=1), rng))
            fits = log_chances[own.astype(np.intp), places]
        else:
            means = regression.means(drawn)
            drawn.put(feature, proposed, donors.draw(means[proposed], rng))
            fits = (own - means) ** 2 * (-0.5 / (donors.variance or 1))
        log_likelihoods += np.where(is_known[feature], fits, 0)

    chosen = _choose(log_likelihoods.reshape(-1, n_rows), rng)
    for feature in laws:
        moved = np.flatnonzero(gaps[feature] & (chosen > 0))
        present.put(feature, rows[moved], drawn.values[feature, chosen[moved] * n_rows + moved])


def _choose(log_weights: Floats, rng: np.random.Generator) -> np.ndarray:
    """Draw a position along the first axis for each column."""
    up_to = np.exp(log_weights - log_weights.max(axis=0)).cumsum(axis=0)
    return (up_to[:-1] <= rng.random(up_to.shape[1]) * up_to[-1]).sum(axis=0)
