"""Importance sampling for a group of several gaps, in rounds that each improve the `Guide`.

A round draws the gaps with parents first. Each comes from its own law, shifted and narrowed by its
message. A draw weighs its probability under the network, over that of proposing it. Both are
probabilities of the cell that was drawn, so steps, spikes and bounds need no further care.

A gap with a set is drawn within that set, so its weight has the set's probability as a factor.
"""

from collections.abc import Iterator
from functools import cache
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr
from scipy.stats import qmc

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.inference.hybrid.draws import BREACH, Draws, log_weights_of, log_weights_within
from pgmpy_local.inference.hybrid.groups import Groups
from pgmpy_local.inference.hybrid.guide import Guide, Trace
from pgmpy_local.inference.hybrid.pins import Pin, fellow_terms, pins_of
from pgmpy_local.inference.hybrid.truncation import Given, Truncated, residuals_between, truncated
from pgmpy_local.model.hybrid import Axis, Noise
from pgmpy_local.model.hybrid.allowed import Spans
from pgmpy_local.model.hybrid.laws import Chances, Responses, Results

N_PILOT_DRAWS = 16
"""The draws of the first round, which has no guide."""

# The most that a gap draws from its own law alone. That bounds the harm of a wrong message.
_UNGUIDED_SHARE = 0.1
# The draws that go to a pin, by whether it is certain.
_PINNED_SHARES = {True: 0.95, False: 0.25}
_SOBOL_DIMENSIONS = 32
_TINY = 2.0**-53
_USUAL_SHARES = ndtr(np.array([-1.0, 1.0]))


def sampled(
    groups: Groups,
    chosen: Ints,
    counts: list[int],
    enough: float,
    rng: np.random.Generator | None = None,
    guide: Guide | None = None,
) -> Iterator[Draws]:
    """Yield each group's draws from the first round in which they are worth `enough`, or the last.

    The rounds have those `counts` of draws. A group's result does not depend on the other groups,
    and without `rng` it is always the same.
    """
    n_draws, *later = counts
    position = np.empty(len(groups.rows), dtype=np.intp)
    position[chosen] = np.arange(len(chosen))
    for batch in groups.batches(chosen, n_draws):
        draws = Draws(groups, batch, n_draws)
        shares = even_shares(draws.numbers.shape[1], n_draws)
        if rng is not None:
            # Turned round a circle, each share is uniform, and together they are still even.
            turns = rng.random((*draws.numbers.shape[:2], 1))
            shares = ((shares + turns) % 1).clip(_TINY)
        traces = draw(draws, shares, guide and guide.take(position[batch]), is_traced=bool(later))
        is_done = (draws.effective_sizes() >= enough) | (not later)
        if is_done.any():
            yield draws.take(np.flatnonzero(is_done))
        if not is_done.all():
            rest = np.flatnonzero(~is_done)
            better = Guide.of(draws, traces).take(rest)
            yield from sampled(groups, batch[rest], later, enough, rng, better)


def even_shares(n_slots: int, n_draws: int) -> Floats:
    """Return shares of shape (1, n_slots, n_draws), which are spread more evenly than by chance."""
    blocks = [_sobol(block, n_draws) for block in range(1 + n_slots // _SOBOL_DIMENSIONS)]
    return np.vstack(blocks)[None, :n_slots]


@cache
def _sobol(block: int, n_draws: int) -> Floats:
    rng = np.random.default_rng([block, n_draws])
    points = rng.permutation(qmc.Sobol(_SOBOL_DIMENSIONS, seed=rng).random(n_draws))
    return (np.floor(points.T * n_draws) + 0.5) / n_draws


def draw(
    draws: Draws,
    shares: Floats,
    guide: Guide | None,
    kept: Floats | None = None,
    is_traced: bool = True,
) -> list[Trace]:
    """Fill and weigh empty draws, and return the nodes' traces.

    Parameters
    ----------
    shares
        Uniform numbers, which broadcast to the shape of the draws' numbers.
    kept : (n_variables, n_rows)
        Complete rows, which take the place of the first draw, and are weighed like any other.
    is_traced
        Only draws that a guide may be fitted to need traces.
    """
    groups = draws.groups
    shares = np.broadcast_to(shares, draws.numbers.shape)
    traces = []
    is_touched = [groups.is_touched[variable, draws.chosen].any() for variable in groups.order]
    for variable in compress(groups.order, is_touched):
        for members, spans in _gaps_by_precision(draws, variable):
            slots = groups.slots[variable, draws.chosen[members]].astype(np.intp)
            given = draws.given(variable, members)
            trace = _trace_of_gap(variable, members, given)
            within = None if spans is None else Truncated(given, spans)
            proposal = _proposal(draws, (members, slots), given, within, trace, guide)
            numbers = proposal.quantiles(shares[members, slots])
            if kept is not None:
                numbers[:, 0] = kept[variable, groups.rows[draws.chosen[members]]]
            draws.put(variable, members, numbers)
            draws.log_weights[members] += proposal.log_ratios(numbers)
            if not is_traced:
                continue
            if within is None or isinstance(given, Results):
                traces.append(trace)
            else:
                terms = fellow_terms(groups.network, variable)
                both = _trace_within(trace, within), _trace_of_set(variable, members, within)
                traces += (own._replace(terms=terms) for own in both)

        for members, spans in draws.by_precision(variable, draws.observing(variable)):
            given = draws.given(variable, members)
            if spans is None:
                numbers = draws.observed(variable, members)
                logs = log_weights_of(given, numbers)
                if is_traced:
                    misfit = _misfit(given, numbers, numbers, logs)
                    traces.append(Trace(variable, members, *misfit, is_observed=True))
            else:
                within = Truncated(given, spans)
                logs = log_weights_within(within)
                if is_traced and not isinstance(given, Results):  # Its wide pin has left the trace.
                    traces.append(_trace_of_set(variable, members, within))
            draws.log_weights[members] += logs
    draws.log_weights -= np.log(draws.n_draws)
    return traces


def _gaps_by_precision(draws: Draws, variable: int) -> Iterator[tuple[Ints, Spans | None]]:
    """Yield the members whose gap is free, and those where its set or a wide pin confines it."""
    members, _ = draws.lacking(variable)
    axis = draws.groups.network.axes[variable]
    pins = []
    if len(members) and draws.groups.allowed and axis.is_continuous:
        pins = [pin for pin in pins_of(draws, variable, members) if pin.is_wide]
    is_confined = draws.has_set(variable, members)
    for pin in pins:
        is_confined |= ~np.isnan(pin.lows).all(axis=1)

    if not is_confined.all():
        yield members[~is_confined], None
    if is_confined.any():
        spans = draws.spans(variable, members[is_confined])
        for pin in pins:
            with np.errstate(invalid="ignore"):
                spans = spans.between(*axis.inward(pin.lows[is_confined], pin.highs[is_confined]))
        yield members[is_confined], spans


class _Plain(NamedTuple):
    """Proposes from a gap's own law, or from other chances of its states."""

    own: Given
    proposed: Given
    spans: Spans | None

    def quantiles(self, shares: Floats) -> Floats:
        numbers = self.proposed.quantiles(shares)
        return numbers if self.spans is None else self.spans.nearest(numbers)

    def log_ratios(self, numbers: Floats) -> Floats:
        logs = log_weights_of(self.own, numbers)
        is_possible = logs > -BREACH
        logs = np.where(is_possible, logs - log_weights_of(self.proposed, numbers), logs)
        if self.spans is not None:
            logs += self.spans.log_shares_at(numbers, 0).clip(-2 * BREACH)
        return logs


class _Mixture(NamedTuple):
    """Proposes from each pin in turn, then from a regression's own law, or else from a guided one.

    Each of the `parts` is the share that one of those takes of what the earlier ones leave. If
    the gap is confined, `within` is its own law in some spans, to which all keep.
    """

    own: Responses
    guided: Responses
    pins: list[Pin]
    parts: list[Floats]
    within: Truncated | None

    def quantiles(self, shares: Floats) -> Floats:
        is_open: Bools = np.ones(shares.shape, dtype=bool)
        takers = []
        for part in self.parts:
            is_taken = is_open & (shares < part)
            takers.append(is_taken)
            # What is left of a share is uniform again.
            rescaled = np.where(is_taken, shares, shares - part) / np.where(
                is_taken, part, 1 - part
            )
            shares = np.where(is_open, rescaled, shares).clip(_TINY, 1 - _TINY)
            is_open &= ~is_taken
        mixed: Given | Truncated = self.within or self.own
        if self.guided is not self.own:
            means = np.where(is_open, self.guided.means, self.own.means)
            spreads = np.where(is_open, self.guided.spreads, self.own.spreads)
            spans = self.within.spans if self.within else None
            mixed = truncated(self.own._replace(means=means, spreads=spreads), spans)
        numbers = mixed.quantiles(shares)
        for (lows, highs, *_), is_taken in zip(self.pins, takers, strict=False):
            within = lows[is_taken] + shares[is_taken] * (highs[is_taken] - lows[is_taken])
            numbers[is_taken] = self.own.law.axis.rounded(within)
        return numbers

    def log_ratios(self, numbers: Floats) -> Floats:
        own = self.own
        law = own.law
        starts, ends = own.residuals(numbers)
        log_own = law.noise.log_between(starts, ends)
        with np.errstate(all="ignore"):
            gains = self._log_gains(starts, ends, log_own)
            log_set: Floats | float = 0.0
            if self.within:
                log_set = self.within.log_chances
                log_own += self.within.spans.log_shares_at(numbers, law.axis.tolerance)
            # The chance of proposing each number, over its own.
            ratios = self.parts[-1] + (1 - self.parts[-1]) * np.exp(gains.clip(max=700))
            logs = np.log(ratios) - log_set
            for (lows, highs, *_), part in zip(self.pins[::-1], self.parts[-2::-1], strict=True):
                chances = np.minimum(law.axis.resolution / (highs - lows), 1)
                is_within = (part > 0) & (lows <= numbers) & (numbers <= highs)
                from_pin = np.where(is_within, np.log(part * chances) - log_own, -np.inf)
                logs = np.logaddexp(from_pin, np.log1p(-part) + logs)
        # Only a pin, a kept row or a set can hold a number that its own law rules out.
        is_possible = log_own > -np.inf
        ruled_out: Floats | float = -2 * BREACH
        if self.within and not is_possible.all():  # A set beyond a bound still tells of parents.
            ruled_out = log_weights_within(self.within).clip(max=-BREACH) - BREACH
        return np.where(is_possible, (-logs).clip(-2 * BREACH, BREACH / 1e6), ruled_out)

    def _log_gains(self, starts: Floats, ends: Floats, log_own: Floats) -> Floats:
        """Return the log of how much likelier the guide makes some intervals of own residuals."""
        own = self.own
        if self.guided is own:
            return np.zeros(log_own.shape)
        shifts = (self.guided.means - own.means) / own.spreads
        scales = self.guided.spreads / own.spreads
        gains = own.law.noise.log_between((starts - shifts) / scales, (ends - shifts) / scales)
        gains -= log_own
        if self.within:
            gains += self.within.log_chances - Truncated(self.guided, self.within.spans).log_chances
        return gains


def _proposal(
    draws: Draws,
    cells: tuple[Ints, Ints],
    own: Given,
    within: Truncated | None,
    trace: Trace,
    guide: Guide | None,
) -> _Plain | _Mixture:
    members, _ = cells
    spans = within.spans if within else None
    if isinstance(own, Results):
        return _Plain(own, own, spans)
    if isinstance(own, Chances):
        table = within.table if within else own.table
        if guide:
            table = table * guide.tilts[trace.variable][members, None]
            table /= table.sum(axis=2, keepdims=True)
        return _Plain(own, own._replace(table=table), spans)

    found = pins_of(draws, trace.variable, members) if own.law.axis.is_continuous else []
    pins = sorted((pin for pin in found if not pin.is_wide), key=lambda pin: not pin.is_certain)
    if spans is not None:
        pins = [_pin_within(pin, spans, own.law.axis) for pin in pins]
    parts: list[Floats] = [
        np.where(np.isfinite(lows + highs) & (highs > lows), _PINNED_SHARES[is_certain], 0.0)
        for lows, highs, is_certain, *_ in pins
    ]
    if not guide:
        return _Mixture(own, own, pins, [*parts, np.zeros(1)], within)

    centres, variances = guide.narrowed(draws, cells, trace.centres, trace.variances)
    # Children stay level beyond the reach, so they pull no further.
    least, greatest = own.law.axis.reach
    centres = centres.clip(np.minimum(trace.centres, least), np.maximum(trace.centres, greatest))
    stds = np.sqrt(variances)
    low_noise, high_noise = _usual_range(own.law.noise)
    responses = own.law.warp(centres - stds), own.law.warp(centres + stds)
    # A spike spans far more responses than the noise can reach.
    lows, highs = _near(own.means, *responses, own.spreads * (high_noise - low_noise))
    spreads = np.maximum((highs - lows) / (high_noise - low_noise), _TINY * own.spreads)
    guided = own._replace(means=lows - spreads * low_noise, spreads=spreads)
    # The less a message changes, the less can be wrong with it.
    shifts = (guided.means - own.means) / (own.spreads * (high_noise - low_noise))
    changes = np.abs(1 - (spreads / own.spreads) ** 2) + shifts**2
    return _Mixture(own, guided, pins, [*parts, _UNGUIDED_SHARE * np.minimum(changes, 1)], within)


def _pin_within(pin: Pin, spans: Spans, axis: Axis) -> Pin:
    """Return the pin where it begins and ends in the spans, and NaN where it lies outside."""
    half = axis.resolution / 2
    is_met = ((pin.lows < spans.highs + half) & (pin.highs > spans.lows - half)).any(axis=0)
    lows = np.maximum(pin.lows, spans.lows[0] - half)
    highs = np.minimum(pin.highs, spans.highs[-1] + half)
    return pin._replace(lows=np.where(is_met, lows, np.nan), highs=highs)


def _usual_range(noise: Noise) -> Floats:
    """Return the residuals that would be -1 and 1 if the noise were normal."""
    return noise.quantiles(_USUAL_SHARES)


def _near(centres: Floats, lows: Floats, highs: Floats, reach: Floats) -> tuple[Floats, Floats]:
    """Return the part of each interval that is within reach of its point nearest to the centre."""
    nearest = np.clip(centres, lows, highs)
    nearest = np.where(np.isfinite(nearest), nearest, centres)
    return lows.clip(nearest - reach, nearest), highs.clip(nearest, nearest + reach)


def _trace_of_gap(variable: int, members: Ints, given: Given) -> Trace:
    if isinstance(given, Responses):
        law = given.law
        lows, highs = (
            law.warp.inverse(given.means + given.spreads * residual)
            for residual in _usual_range(law.noise)
        )
        return Trace(variable, members, (lows + highs) / 2, ((highs - lows) / 2) ** 2)
    if isinstance(given, Results):
        scores = np.nan_to_num(given.axis.values(given.results).scores, posinf=0, neginf=0)
        return Trace(variable, members, scores, np.zeros(1))
    scores = given.axis.values(given.axis.points).scores
    means = given.table @ scores
    variances = np.maximum(given.table @ scores**2 - means**2, 0)
    return Trace(variable, members, means, variances, given.table)


def _trace_within(trace: Trace, within: Truncated) -> Trace:
    """Return the trace that a gap leaves given its set."""
    given = within.given
    if isinstance(given, Chances):
        return _trace_of_gap(trace.variable, trace.members, given._replace(table=within.table))
    assert isinstance(given, Responses)
    axis = given.law.axis
    lows, highs = (
        axis.values(within.quantiles(np.full(given.means.shape, share))).scores
        for share in _USUAL_SHARES
    )
    return trace._replace(centres=(lows + highs) / 2, variances=((highs - lows) / 2) ** 2)


def _trace_of_set(variable: int, members: Ints, within: Truncated) -> Trace:
    """Return the trace of a set as an observed cell, which reaches from end to end."""
    lows, highs, _ = within.spans
    misfit = _misfit(within.given, lows[0], highs[-1], within.log_chances)
    return Trace(variable, members, *misfit, is_observed=True)


def _misfit(
    given: Given, lows: Floats, highs: Floats, log_chances: Floats
) -> tuple[Floats, Floats]:
    """Return how far an observed cell is from what its parents make it, and its variance.

    The cell reaches from one number to another. If it is precise, those are the same array.
    """
    if isinstance(given, Results):
        return np.zeros(log_chances.shape), np.zeros(1)
    if isinstance(given, Chances):  # The deviance residual.
        return np.sqrt(-2 * log_chances.clip(-50, 0)), np.ones(1)
    low_noise, high_noise = _usual_range(given.law.noise)
    middle = (low_noise + high_noise) / 2
    std = (high_noise - low_noise) / 2
    if lows is highs:
        starts, ends = given.residuals(lows.clip(*given.limits))
    else:
        starts, ends = residuals_between(given, lows.clip(*given.limits), highs.clip(*given.limits))
    # Of a wide cell, such as an outer state's, only the part near the noise counts.
    starts, ends = _near(middle, starts, ends, 3 * std)
    errors = given.spreads * ((starts + ends) / 2 - middle)
    return errors, given.spreads**2 * (std**2 + (ends - starts) ** 2 / 12)
