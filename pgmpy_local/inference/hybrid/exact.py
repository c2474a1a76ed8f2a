"""The posterior of a group that needs no sampling: a few states, or a single number.

States are enumerated. A number's line is cut into intervals. Each weighs its exact probability
under the number's own law, times the chances of the observed children at its centre. The first cuts
are at quantiles of that law, and wherever those chances jump. An interval is then cut again while
it may hold much of the posterior, until it is a single step. If the number has a set, the
line is also cut at the ends of that, and what lies outside is dropped.

The children's log chances fall steadily from their peak, however narrow that is. So they lead to
it, also from a first interval that is a million times too wide.

A number without a set or an observed child follows its own law. The same few quantiles then serve
nearly all rows, at a small part of that cost.
"""

from functools import reduce

import numpy as np
from scipy.special import ndtr, softmax

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.inference.hybrid.draws import Draws
from pgmpy_local.inference.hybrid.groups import Groups
from pgmpy_local.inference.hybrid.pins import pins_of
from pgmpy_local.inference.hybrid.truncation import Truncated
from pgmpy_local.model.hybrid import Axis, Formula, Regression
from pgmpy_local.model.hybrid.allowed import Spans
from pgmpy_local.model.hybrid.axis import LARGEST
from pgmpy_local.model.hybrid.bounds import Limits
from pgmpy_local.model.hybrid.laws import Responses

_FIRST_SHARES = ndtr(np.array([-7.0, -5, -3.5, -2, -1, 0, 1, 2, 3.5, 5, 7]))
# Children may pull a number far into a tail of its own law. These residuals cover that.
_FARTHEST = 1_000.0
_FAR_RESIDUALS = np.array([-_FARTHEST, -30, 30, _FARTHEST])

_LEAP = 0.1  # Where numbers are common, a response rises by about 1 for each spread of theirs.

_N_PARTS = 4
_MOST_ROUNDS = 26  # By then an interval is as narrow as floats allow.
# An interval is cut while its share of the posterior, times its roughness, is above this.
_TOLERANCE = 0.02
# A group cuts no more intervals than this in a round, whatever its children's chances look like.
_MOST_CUT = 48

_NORMAL_SCORES = np.linspace(-6, 6, 97)
# Both in standard deviations. Even quantiles serve if each third of them gives about the same
# mean, and if the number's step is so fine that rounding hardly adds to its spread.
_MOST_DOUBT = 0.004
_COARSEST_STEP = 0.15


def enumerated(groups: Groups, chosen: Ints, n_draws: int) -> Draws:
    """Return every configuration of groups that have only states, in at most `n_draws` ways."""
    draws = Draws(groups, chosen, n_draws)
    digits = np.tile(np.arange(n_draws), (len(chosen), 1))
    for variable in groups.order:
        members, _ = draws.lacking(variable)
        if len(members):
            points = groups.network.axes[variable].points
            digits[members], codes = np.divmod(digits[members], len(points))
            draws.put(variable, members, points[codes])
    draws.is_exact = True
    draws.log_weights = draws.log_chances(groups.order)
    draws.log_weights[digits > 0] = -np.inf  # These repeat earlier configurations.
    return draws


def at_even_quantiles(groups: Groups, chosen: Ints, variable: int) -> tuple[Draws, Bools]:
    """Return a quadrature for gaps that follow their own regression, and where it is accurate."""
    own = Draws(groups, chosen, 1).given(variable, np.arange(len(chosen)))
    assert isinstance(own, Responses)
    law = own.law
    residuals = law.noise.quantiles(ndtr(_NORMAL_SCORES))
    numbers = law.numbers(own.means + own.spreads * residuals).clip(*own.limits)
    numbers = numbers.clip(-LARGEST, LARGEST)
    weights = softmax(-(_NORMAL_SCORES**2) / 2)

    deviations = numbers - (numbers * weights).sum(axis=1, keepdims=True)
    stds = np.sqrt((deviations**2 * weights).sum(axis=1))
    thinned = [(deviations * weights)[:, start::3].sum(axis=1) * 3 for start in range(3)]
    doubts = np.abs(thinned).max(axis=0)
    draws = Draws(groups, chosen, len(weights))
    draws.is_exact = True
    draws.numbers[:, 0] = numbers
    draws.log_weights += np.log(weights)
    return draws, (doubts < _MOST_DOUBT * stds) & (law.axis.step.width < _COARSEST_STEP * stds)


def can_be_integrated(groups: Groups, chosen: Ints, variable: int) -> Bools:
    """Say in which of some groups the only gap's own law leaves room for its set, if it has one."""
    blank = Draws(groups, chosen, 1)
    has_room = np.ones(len(chosen), dtype=bool)
    for members, spans in blank.by_precision(variable, np.arange(len(chosen))):
        if spans is not None:
            logs = Truncated(blank.given(variable, members), spans).log_chances
            has_room[members] = logs[:, 0] > -np.inf
    return has_room


def integrated(groups: Groups, chosen: Ints, variable: int) -> Draws:
    """Return a quadrature for groups whose only gap is a continuous regression."""
    blank = Draws(groups, chosen, 1)
    own = blank.given(variable, np.arange(len(chosen)))
    assert isinstance(own, Responses)
    has_set = blank.has_set(variable, np.arange(len(chosen)))
    spans = blank.spans(variable, np.arange(len(chosen))) if has_set.any() else None
    edges = _first_edges(blank, variable, own, spans)
    is_kept = edges[:, 1:] > edges[:, :-1]
    if spans is not None:
        middles = edges[:, :-1] / 2 + edges[:, 1:] / 2
        is_kept &= spans.log_shares_at(middles, own.law.axis.tolerance) > -np.inf
    owners, places = np.nonzero(is_kept)
    lows = edges[owners, places]
    highs = edges[owners, places + 1]

    finished = []
    log_totals = np.full(len(chosen), -np.inf)
    for rounds_left in reversed(range(_MOST_ROUNDS)):
        edges, centres, log_masses = _parts(_of_members(own, owners), lows, highs)
        if spans is not None:
            centres = spans.take(owners).nearest(centres)
            log_masses += spans.log_shares[0, owners]  # Those of a number's spans are all equal.
        log_chances = _log_chances_of_children(groups, chosen[owners], variable, centres)
        logs = log_masses + log_chances
        so_far = np.logaddexp(log_totals, _log_sums(logs, owners, len(chosen)))
        needs = _needs(logs, log_chances, so_far[owners, None])
        can_be_cut = (np.diff(edges) > 1.5 * own.law.axis.resolution) & bool(rounds_left)
        is_rough = _neediest(np.where(can_be_cut, needs, -np.inf), owners)

        is_done = ~is_rough & (logs > -np.inf)
        parts = np.array([edges[:, :-1], edges[:, 1:], centres, logs])
        finished.append((owners[is_done.nonzero()[0]], parts[:, is_done]))
        done = np.where(is_done, logs, -np.inf)
        log_totals = np.logaddexp(log_totals, _log_sums(done, owners, len(chosen)))
        owners = owners[is_rough.nonzero()[0]]
        lows, highs = parts[:2, is_rough]
        if not len(owners):
            break
    all_owners, all_parts = zip(*finished, strict=True)
    return _as_draws(groups, chosen, np.hstack(all_owners), np.hstack(all_parts))


def _first_edges(blank: Draws, variable: int, own: Responses, spans: Spans | None) -> Floats:
    """Return each member's first cuts, in rising order."""
    law = own.law
    axis = law.axis
    residuals = np.append(law.noise.quantiles(_FIRST_SHARES), _FAR_RESIDUALS)
    ladder = law.numbers(own.means + own.spreads * residuals).clip(-LARGEST, LARGEST)
    # Rounding to steps must not lose the outermost numbers.
    cuts = [ladder, ladder[:, -4:-3] - axis.resolution, ladder[:, -1:] + axis.resolution]
    for atoms in (axis.spikes, *own.limits):
        cuts += axis.cells(atoms)
    for pin in pins_of(blank, variable, np.arange(len(ladder))):
        cuts += pin.lows, pin.highs
    if spans is not None:
        for end in (*spans.lows, *spans.highs):
            cuts += axis.cells(end)
    cuts += _splits_on(blank.groups, variable), _around_leaps(law)

    edges = np.hstack([np.broadcast_to(cut, (len(ladder), cut.shape[-1])) for cut in cuts])
    edges = _on_edges(axis, np.where(np.isfinite(edges), edges, ladder[:, :1]))
    edges = edges.clip(axis.cells(own.limits.lows)[0], axis.cells(own.limits.highs)[1])
    return np.sort(edges, axis=1)


def _splits_on(groups: Groups, variable: int) -> Floats:
    """Return the numbers at which a variable's children change their leaves."""
    cuts = [
        split.test
        for family, law in groups.network.nodes
        if not isinstance(law, Formula)
        for split in law.leaves.splits
        if family[1 + split.place] == variable
    ]
    step = groups.network.axes[variable].step
    return step.down(np.unique(np.array(cuts, dtype=float))) + step.width / 2


def _around_leaps(law: Regression) -> Floats:
    """Return the ends of the stretches that a number all but skips, as between two modes."""
    axis = law.axis
    bends = axis.numbers(np.union1d(law.warp.knots, axis.curve.heights)).clip(-LARGEST, LARGEST)
    spread = np.ptp(axis.numbers(np.array([-0.5, 0.5])))
    is_leap = np.diff(law.responses(bends)) * spread < _LEAP * np.diff(bends)
    return np.append(bends[:-1][is_leap], bends[1:][is_leap])


def _on_edges(axis: Axis, numbers: Floats) -> Floats:
    """Return the nearest edges between steps."""
    half = axis.step.width / 2
    return axis.step.nearest(numbers - half) + half


def _of_members(own: Responses, members: Ints) -> Responses:
    limits = Limits(*(end[members] if end.size > 1 else end for end in own.limits))
    return own._replace(means=own.means[members], spreads=own.spreads[members], limits=limits)


def _parts(own: Responses, lows: Floats, highs: Floats) -> tuple[Floats, Floats, Floats]:
    """Cut intervals evenly in their residuals. Return the edges, centres and log probabilities.

    These have a row for each interval. Where there are few steps, some parts are empty.
    """
    law = own.law
    axis = law.axis
    ends = np.column_stack([lows, highs])
    first, last = own.residuals_at(ends).clip(-_FARTHEST, _FARTHEST).T
    cuts = np.linspace(first, last, _N_PARTS + 1, axis=1)[:, 1:-1]
    cuts = law.numbers(own.means + own.spreads * cuts)
    # Where one step has nearly all the residuals, the cuts could otherwise all fall on an end.
    cuts = _on_edges(axis, cuts.clip(ends[:, :1] + axis.step.width, ends[:, 1:] - axis.step.width))
    edges = np.column_stack([lows, cuts.clip(ends[:, :1], ends[:, 1:]), highs])

    residuals = own.residuals_at(edges)
    finite = residuals.clip(-_FARTHEST, _FARTHEST)
    # All that lies beyond a limit is clipped to it. No cut may divide that.
    residuals[edges < own.limits.lows] = -np.inf
    residuals[edges > own.limits.highs] = np.inf
    log_masses = law.noise.log_between(residuals[:, :-1], residuals[:, 1:])

    # Where the log density rises by t across a part, its centre of mass is t / 12 past the middle.
    rises = np.diff(law.noise.log_density(finite))
    middles = finite[:, :-1] + np.diff(finite) * (0.5 + 0.5 * rises / np.hypot(6, rises))
    centres = law.numbers(own.means + own.spreads * middles)
    half = axis.step.width / 2
    if half:  # A centre may lie between steps, but not beyond those of its part.
        firsts = axis.step.nearest(edges + half)
        centres = centres.clip(firsts[:, :-1], axis.step.nearest(firsts[:, 1:] - 2 * half))
    else:
        centres = axis.rounded(centres.clip(edges[:, :-1], edges[:, 1:]))
        centres = np.where(
            residuals[:, :-1] == -np.inf, np.fmax(own.limits.lows, edges[:, :-1]), centres
        )
        centres = np.where(
            residuals[:, 1:] == np.inf, np.fmin(own.limits.highs, edges[:, 1:]), centres
        )
    return edges, centres.clip(*own.limits), log_masses


def _log_chances_of_children(
    groups: Groups, chosen: Ints, variable: int, numbers: Floats
) -> Floats:
    draws = Draws(groups, chosen, _N_PARTS)
    draws.put(variable, np.arange(len(chosen)), numbers)
    return draws.log_chances(groups.network.children[variable])


def _needs(logs: Floats, log_chances: Floats, log_totals: Floats) -> Floats:
    """Return the log of each part's possible error, by how far an interval's parts differ."""
    is_real = logs > -np.inf
    spans = _spans(log_chances, is_real)
    # A peak may hide within a part, and be higher than its centre by up to half the span.
    log_shares = logs + spans / 2 - log_totals
    # Under level chances a part's weight is exact, but its quantiles are not.
    roughness = spans**2 + 0.5 + 2 * np.minimum(_spans(logs, is_real), 4)
    return log_shares + np.log(roughness)


def _neediest(needs: Floats, owners: Ints) -> Bools:
    """Say which parts to cut. The `owners` of the intervals rise."""
    is_rough = needs > np.log(_TOLERANCE)
    intervals, places = is_rough.nonzero()
    order = np.lexsort([-needs[is_rough], owners[intervals]])
    ranks = np.arange(len(order)) - owners[intervals].searchsorted(owners[intervals])
    surplus = order[ranks >= _MOST_CUT]
    is_rough[intervals[surplus], places[surplus]] = False
    return is_rough


def _spans(logs: Floats, is_real: Bools) -> Floats:
    highest = _across(np.maximum, np.where(is_real, logs, -np.inf))
    lowest = _across(np.minimum, np.where(is_real, logs, np.inf))
    return (highest - lowest).clip(0, LARGEST)[:, None]


def _log_sums(logs: Floats, owners: Ints, n_owners: int) -> Floats:
    """Return the log of the sum of each owner's rows of exponentials."""
    peaks = np.full(n_owners, -np.finfo(float).max)
    np.maximum.at(peaks, owners, _across(np.maximum, logs))
    sums = np.bincount(owners, _across(np.add, np.exp(logs - peaks[owners, None])), n_owners)
    with np.errstate(divide="ignore"):
        return peaks + np.log(sums)


def _across(operation: np.ufunc, by_part: Floats) -> Floats:
    """Combine each interval's parts. NumPy's own reductions are slow along so short an axis."""
    return reduce(operation, by_part.T)


def _as_draws(groups: Groups, chosen: Ints, owners: Ints, parts: Floats) -> Draws:
    """Put each owner's parts in a row, in rising order. Draws without weight fill the rows up."""
    counts = np.bincount(owners, minlength=len(chosen))
    places = np.arange(counts.max())
    order = parts[0].argsort()
    # NumPy sorts narrow integers by counting. A batch has few enough owners for those.
    order = order[owners[order].astype(np.min_scalar_type(len(chosen))).argsort(kind="stable")]
    taken = order[(counts.cumsum() - counts)[:, None] + np.minimum(places, counts[:, None] - 1)]
    draws = Draws(groups, chosen, len(places))
    draws.is_exact = True
    draws.ends = parts[:2].take(taken, axis=1)
    draws.numbers[:, 0] = parts[2].take(taken)
    draws.log_weights = np.where(places < counts[:, None], parts[3].take(taken), -np.inf)
    return draws
