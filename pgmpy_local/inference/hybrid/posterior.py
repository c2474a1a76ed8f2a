"""Choosing the method for each group, and reading single gaps' distributions from its draws.

Numbers have the shape (n_variables, n_rows), with NaN for a gap.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy.special import softmax

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.inference.hybrid.draws import Draws
from pgmpy_local.inference.hybrid.exact import (
    at_even_quantiles,
    can_be_integrated,
    enumerated,
    integrated,
)
from pgmpy_local.inference.hybrid.groups import Groups, row_batches
from pgmpy_local.inference.hybrid.importance import N_PILOT_DRAWS, sampled
from pgmpy_local.model.hybrid import Formula, MixedNetwork
from pgmpy_local.model.hybrid.allowed import PRECISE, Allowed

# A quadrature ends with about this many intervals, or fewer.
_N_INTERVALS = 256
# Enumeration is then no slower than sampling.
_MOST_CONFIGURATIONS = 512


class Effort(NamedTuple):
    """The draws of each round of sampling, and the effective number that ends it.

    Where only quantiles are wanted, a gap that follows its own law needs no draws at all.
    """

    counts: list[int]
    enough: float
    is_for_quantiles: bool = False


FILLING = Effort([N_PILOT_DRAWS, 64, 256, 1024, 4096], 25)
"""For filling gaps. Its error adds at most 2% to that of the best possible guess."""

ANSWERING = Effort([N_PILOT_DRAWS, 64, 512, 4096], 250)
"""For predictions and likelihoods."""


def posteriors(
    groups: Groups, effort: Effort, rng: np.random.Generator | None = None
) -> Iterator[Draws]:
    """Yield draws for all the groups: exact where that is cheap, and random only with `rng`."""
    n_configurations = groups.n_configurations()
    is_listed = n_configurations <= _MOST_CONFIGURATIONS
    powers = np.ceil(np.log2(n_configurations))
    for power in np.unique(powers[is_listed]):
        n_draws = 2 ** int(power)
        for batch in groups.batches(np.flatnonzero(powers == power), n_draws):
            yield enumerated(groups, batch, n_draws)

    is_single = ~is_listed & (groups.sizes == 1)
    for variable, node in enumerate(groups.network.nodes):
        chosen = np.flatnonzero(is_single & (groups.slots[variable] == 0))
        if not len(chosen):
            continue
        if isinstance(node.law, Formula):
            yield from sampled(groups, chosen, [1], 1)
        elif node.law.axis.is_continuous:
            yield from _single_numbers(groups, chosen, variable, effort.is_for_quantiles)
        else:
            for batch in groups.batches(chosen, n_states := len(node.law.axis.points)):
                yield enumerated(groups, batch, n_states)
    others = np.flatnonzero(~is_listed & ~is_single)
    yield from sampled(groups, others, effort.counts, effort.enough, rng)


def _single_numbers(
    groups: Groups, chosen: Ints, variable: int, is_for_quantiles: bool
) -> Iterator[Draws]:
    """Yield draws for groups whose only gap is a continuous regression."""
    is_free = _follows_own_law(Draws(groups, chosen, 1), variable)
    left = [chosen[~is_free]]
    for batch in groups.batches(chosen[is_free], _N_INTERVALS):
        if is_for_quantiles:
            yield Draws(groups, batch, 1)
            continue
        draws, is_accurate = at_even_quantiles(groups, batch, variable)
        yield draws.take(np.flatnonzero(is_accurate))
        left.append(batch[~is_accurate])

    chosen = np.concatenate(left)
    if variable in groups.allowed.of_rows:
        has_room = can_be_integrated(groups, chosen, variable)
        yield from sampled(groups, chosen[~has_room], [1], 1)
        chosen = chosen[has_room]
    for batch in groups.batches(chosen, _N_INTERVALS):
        yield integrated(groups, batch, variable)


def _follows_own_law(draws: Draws, variable: int) -> Bools:
    """Say in which members a gap is alone in its group, with no set and no observed child."""
    is_alone = draws.groups.is_touched[:, draws.chosen].sum(axis=0) == 1
    return is_alone & ~draws.has_set(variable, np.arange(len(draws.chosen)))


class Marginal(NamedTuple):
    """One variable's gaps in some members of some draws, which are in those `rows` of the table."""

    draws: Draws
    variable: int
    members: Ints
    rows: Ints

    @property
    def numbers(self) -> Floats:
        """The draws of the variable, of shape (n_members, n_draws)."""
        slots = self.draws.groups.slots[self.variable, self.draws.chosen[self.members]]
        return self.draws.numbers[self.members, slots]

    @property
    def weights(self) -> Floats:
        """Their weights, which add up to 1."""
        return self.draws.weights[self.members]

    def moments(self) -> tuple[Floats, Floats]:
        """Return the means and the standard deviations."""
        weights = self.weights
        # Around the heaviest draw, so that a number which is certain keeps all its digits.
        origins = np.take_along_axis(self.numbers, weights.argmax(axis=1)[:, None], axis=1)
        deviations = np.where(weights > 0, self.numbers - origins, 0)
        shifts = (weights * deviations).sum(axis=1, keepdims=True)
        return (origins + shifts)[:, 0], np.sqrt((weights * (deviations - shifts) ** 2).sum(axis=1))

    def frequencies(self) -> Floats:
        """Return the weight of the draws that have each state, of shape (n_members, n_states)."""
        axis = self.draws.groups.network.axes[self.variable]
        n_states = len(axis.points)
        cells = axis.codes(self.numbers) + n_states * np.arange(len(self.members))[:, None]
        sums = np.bincount(cells.ravel(), self.weights.ravel(), len(cells) * n_states)
        return sums.reshape(-1, n_states).astype(float)

    def chances(self) -> Floats:
        """Return the probabilities of the states, of shape (n_members, n_states).

        Sampled ones are the mean of the chances given each draw's other gaps. So a rare state does
        not get 0 merely because it was never drawn.
        """
        network = self.draws.groups.network
        points = network.axes[self.variable].points
        if self.draws.is_exact:
            return self.frequencies()
        draws = self.draws.take(self.members)
        logs = np.empty((*draws.log_weights.shape, len(points)))
        for code, point in enumerate(points):
            draws.put(self.variable, np.arange(len(logs)), np.full(logs.shape[:2], point))
            logs[:, :, code] = draws.log_chances([self.variable, *network.children[self.variable]])
        return (self.weights[:, None] @ softmax(logs, axis=2))[:, 0]

    def quantiles(self, shares: Floats) -> Floats:
        """Return the least number with each share at or below it: (n_members, n_shares).

        The members may have shares of their own.
        """
        draws = self.draws
        shares = np.broadcast_to(shares, (len(self.members), shares.shape[-1]))
        if _follows_own_law(draws, self.variable)[self.members].all():
            own = Draws(draws.groups, draws.chosen[self.members], shares.shape[1])
            given = own.given(self.variable, np.arange(len(self.members)))
            return given.quantiles(shares)

        order = self.numbers.argsort(axis=1, kind="stable")
        members = np.arange(len(order))[:, None]
        weights = self.weights[members, order]
        places = picked(weights, shares)
        found = order[members, places]
        numbers = self.numbers[members, found]
        if draws.ends is None:
            return numbers
        # Within an interval, numbers are spread evenly. One cell keeps its own number.
        axis = draws.groups.network.axes[self.variable]
        lows, highs = draws.ends[:, self.members[:, None], found]
        above = (weights.cumsum(axis=1)[members, places] - shares) / weights[members, places]
        within = axis.rounded(highs - (highs - lows) * above.clip(1e-6, 1 - 1e-6))
        if draws.has_set(self.variable, self.members).any():
            within = draws.spans(self.variable, self.members).nearest(within)
        return np.where(highs - lows > 1.5 * axis.resolution, within, numbers)


def marginals(
    network: MixedNetwork,
    numbers: Floats,
    is_asked: Bools,
    effort: Effort,
    allowed: Allowed = PRECISE,
) -> Iterator[Marginal]:
    """Yield the distribution of every gap of the variables that are asked about."""
    for rows in row_batches(numbers):
        groups = Groups.of(network, numbers[:, rows], is_asked[:, None], allowed.take(rows))
        for draws in posteriors(groups, effort):
            for variable in np.flatnonzero(is_asked).tolist():
                members, _ = draws.lacking(variable)
                if len(members):
                    own_rows = rows.start + groups.rows[draws.chosen[members]]
                    yield Marginal(draws, variable, members, own_rows)


def picked(weights: Floats, shares: Floats) -> Ints:
    """Return the first draw that has each share of the weight at or before it.

    The weights have the shape (n_members, n_draws). The shares broadcast to (n_members, n_shares).
    """
    up_to = weights.cumsum(axis=1)
    up_to /= up_to[:, -1:]
    # Each member gets a range of its own, so that one search serves all.
    members = np.arange(len(weights))[:, None]
    found = (up_to + 2 * members).ravel().searchsorted(np.maximum(shares, 1e-9) + 2 * members)
    return found - members * weights.shape[1]
