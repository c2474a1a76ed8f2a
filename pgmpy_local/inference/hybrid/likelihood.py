"""The log density of rows, whose numbers have the shape (n_variables, n_rows) and NaN for a gap.

Real tables have *stray* cells, such as typing errors, which have nothing to do with their parents.
One of those would outweigh all other rows in a learner's score. So a score lets any cell be a stray
at some *cost*, which is infinite in a true likelihood.

An imprecise cell counts by the probability of its set.
"""

import math

import numpy as np
from scipy.special import logsumexp

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.inference.hybrid.draws import BREACH
from pgmpy_local.inference.hybrid.forward import lenient_log_chances, values_of
from pgmpy_local.inference.hybrid.groups import Groups, needed_cells, row_batches
from pgmpy_local.inference.hybrid.posterior import ANSWERING, posteriors
from pgmpy_local.inference.hybrid.truncation import Truncated
from pgmpy_local.model.hybrid import Axis, Formula, MixedNetwork, Values
from pgmpy_local.model.hybrid.allowed import PRECISE, Allowed, Spans
from pgmpy_local.model.hybrid.axis import LARGEST


def log_likelihoods(
    network: MixedNetwork, numbers: Floats, cost: float = math.inf, allowed: Allowed = PRECISE
) -> Floats:
    """Return the log density of each row's observed cells."""
    terms = _complete_families(network, numbers, cost, allowed)
    if allowed:  # A set that has to be inferred counts in its group.
        terms[needed_cells(network, np.isnan(numbers), None, allowed)[0]] = np.nan
    logs = np.nansum(terms, axis=0)
    for rows in row_batches(numbers):
        if np.isnan(numbers[:, rows]).any():
            logs[rows] += _other_families(
                network, numbers[:, rows], np.isnan(terms[:, rows]), cost, allowed.take(rows)
            )
    return logs


def log_terms(network: MixedNetwork, numbers: Floats, allowed: Allowed = PRECISE) -> Floats:
    """Return each cell's log density given the observed cells before it, and NaN for a gap."""
    terms = _complete_families(network, numbers, math.inf, allowed)
    is_observed = ~np.isnan(numbers) | allowed.among(np.isnan(numbers))
    order = network.order
    for place, variable in enumerate(order):
        rows = np.flatnonzero(np.isnan(terms[variable]) & is_observed[variable])
        if len(rows):
            up_to = numbers[:, rows]
            up_to[order[place + 1 :]] = np.nan
            before = np.nansum(terms[:, rows][order[:place]], axis=0)
            sets_up_to = allowed.only(order[: place + 1]).take(rows)
            with np.errstate(invalid="ignore"):
                added = log_likelihoods(network, up_to, allowed=sets_up_to) - before
            terms[variable, rows] = np.where(before > -np.inf, added, -np.inf)
    return terms


def _complete_families(
    network: MixedNetwork, numbers: Floats, cost: float, allowed: Allowed
) -> Floats:
    """Return the log density of each cell given its parents, or NaN if any of those is a gap."""
    is_gap = np.isnan(numbers)
    values = values_of(network, numbers)
    terms = np.full(numbers.shape, np.nan)
    for variable, (family, law) in enumerate(network.nodes):
        has_gap = is_gap[list(family)].any(axis=0)
        rows = np.flatnonzero(~has_gap) if has_gap.any() else slice(None)
        own, *parents = (Values(values[v].numbers[rows], values[v].scores[rows]) for v in family)
        logs, is_breach = lenient_log_chances(law.given(parents, len(own.numbers)), own.numbers)
        logs[is_breach] = -np.inf
        if not isinstance(law, Formula):
            logs += law.axis.log_units(own.numbers)
        if cost < math.inf:
            logs = _or_stray(logs, _log_strays(law.axis, own.numbers) - cost, cost)
        terms[variable, rows] = logs

    for variable in allowed.of_rows:
        (_, *given), law = network.nodes[variable]
        rows = np.flatnonzero(allowed.has_set(variable) & ~is_gap[given].any(axis=0))
        parents = [Values(values[v].numbers[rows], values[v].scores[rows]) for v in given]
        spans = allowed.at(variable, rows)
        logs = Truncated(law.given(parents, len(rows)), spans).log_chances
        if cost < math.inf:
            logs = _or_stray(logs, _log_stray_sets(law.axis, spans) - cost, cost)
        terms[variable, rows] = logs
    return terms


def _other_families(
    network: MixedNetwork, numbers: Floats, is_left: Bools, cost: float, allowed: Allowed
) -> Floats:
    """Return the log density of the observed cells that are left, since they are in groups."""
    logs = np.zeros(numbers.shape[1])
    groups = Groups.of(network, numbers, allowed=allowed)
    for draws in posteriors(groups, ANSWERING):
        np.add.at(logs, groups.rows[draws.chosen], logsumexp(draws.log_weights, axis=1))
    logs[logs < -BREACH / 2] = -np.inf
    for variable, has_density in enumerate(_has_density(network, np.isnan(numbers))):
        law = network.nodes[variable].law
        logs[has_density] += law.axis.log_units(numbers[variable, has_density])
        if isinstance(law, Formula) and law.axis.is_continuous and not law.axis.step.width:
            # Its result may miss the cell by half, on either side.
            logs[has_density] -= math.log(2)
    if cost == math.inf:
        return logs

    # Of the many ways in which some of these cells could be strays, only that of all is counted.
    strays = np.zeros(len(logs))
    is_gap = np.isnan(numbers)
    for variable, axis in enumerate(network.axes):
        rows = np.flatnonzero(is_left[variable] & ~is_gap[variable])
        strays[rows] += _log_strays(axis, numbers[variable, rows]) - cost
        if variable in allowed.of_rows:
            rows = np.flatnonzero(is_left[variable] & allowed.has_set(variable))
            strays[rows] += _log_stray_sets(axis, allowed.at(variable, rows)) - cost
    return np.where(strays == 0, logs, _or_stray(logs, strays, cost))


def _or_stray(logs: Floats, log_strays: Floats, cost: float) -> Floats:
    return np.logaddexp(logs + math.log1p(-math.exp(-cost)), log_strays)


def _log_strays(axis: Axis, numbers: Floats) -> Floats:
    """Return the log density of stray cells: even over states, or Cauchy's about the column."""
    if not axis.is_continuous:
        return np.full(len(numbers), -math.log(len(axis.points)))
    centre, spread = _centre_and_spread(axis)
    distances = np.hypot(spread, numbers - centre)
    log_densities = math.log(spread / math.pi) - 2 * np.log(distances)
    lows, highs = axis.cells(numbers)
    return log_densities + np.log(highs - lows) + axis.log_units(numbers)


def _log_stray_sets(axis: Axis, spans: Spans) -> Floats:
    """Return the log probability that a stray cell lies in each set."""
    if axis.is_continuous:
        centre, spread = _centre_and_spread(axis)
        starts = ((axis.cells(spans.lows)[0] - centre) / spread).clip(-LARGEST, LARGEST)
        ends = ((axis.cells(spans.highs)[1] - centre) / spread).clip(-LARGEST, LARGEST)
        # The difference of two arctangents, in the form that keeps its digits far out.
        chances = np.arctan2(ends - starts, 1 + starts * ends) / math.pi
    else:
        chances = (axis.codes(spans.highs) - axis.codes(spans.lows) + 1) / len(axis.points)
    return np.log((chances * np.exp(spans.log_shares)).sum(axis=0))


def _centre_and_spread(axis: Axis) -> tuple[float, float]:
    low, centre, high = axis.numbers(np.array([-1.0, 0.0, 1.0]))
    return centre, max((high - low) / 2, axis.resolution)


def _has_density(network: MixedNetwork, is_gap: Bools) -> Bools:
    """Say which of the observed children of gaps count per unit of their column.

    A formula's result does so only in the place of an unknown term, which then serves no other.
    """
    has_density = np.zeros(is_gap.shape, dtype=bool)
    is_free = is_gap & np.array([axis.is_continuous for axis in network.axes])[:, None]
    for (child, *parents), law in network.nodes:
        if not isinstance(law, Formula):
            has_density[child] = ~is_gap[child] & is_gap[parents].any(axis=0)
            continue
        for parent in parents:
            takes_it = is_free[parent] & ~is_gap[child] & ~has_density[child]
            has_density[child] |= takes_it
            is_free[parent] &= ~takes_it
    return has_density
