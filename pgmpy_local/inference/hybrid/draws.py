"""Many ways to fill each of some groups, and the weight of each. Every method here makes these."""

from collections.abc import Iterable, Iterator
from functools import cached_property

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.inference.hybrid.forward import lenient_log_chances
from pgmpy_local.inference.hybrid.groups import NO_SLOT, Groups
from pgmpy_local.inference.hybrid.truncation import Given, Truncated
from pgmpy_local.model.hybrid import Values
from pgmpy_local.model.hybrid.allowed import Spans
from pgmpy_local.model.hybrid.bounds import Limits
from pgmpy_local.model.hybrid.laws import Chances, Responses, Results

BREACH = 1e9
"""What a draw's log weight loses for each cell that the network rules out.

Any possible draw outweighs it. But if a row is impossible however it is filled, the loss is common
to all draws, and what is left of their weights still has seven digits.
"""


class Draws:
    """The draws of some groups, whose positions among the `chosen` are called *members*.

    Attributes
    ----------
    numbers, scores : (n_chosen, n_slots, n_draws)
        The gaps' values. A number is NaN until it is drawn.
    log_weights : (n_chosen, n_draws)
        The weights add up to the probability of the observed cells that a group touches.
    is_exact
        Whether they are no sample, but cover all the ways.
    ends : (2, n_chosen, n_draws)
        After a quadrature, the interval of the only gap that each draw stands for. They rise.
    """

    def __init__(self, groups: Groups, chosen: Ints, n_draws: int) -> None:
        self.groups = groups
        self.chosen = chosen
        self.n_draws = n_draws
        shape = len(chosen), groups.sizes[chosen].max(initial=1), n_draws
        self.numbers = np.full(shape, np.nan)
        self.scores = np.zeros(shape)
        self.log_weights = np.zeros((len(chosen), n_draws))
        self.is_exact = False
        self.ends: Floats | None = None

    def take(self, members: Ints) -> "Draws":
        """Return the draws of some members."""
        taken = Draws(self.groups, self.chosen[members], self.n_draws)
        n_slots = taken.numbers.shape[1]
        taken.numbers = self.numbers[members, :n_slots]
        taken.scores = self.scores[members, :n_slots]
        taken.log_weights = self.log_weights[members]
        taken.is_exact = self.is_exact
        if self.ends is not None:
            taken.ends = self.ends[:, members]
        return taken

    def lacking(self, variable: int) -> tuple[Ints, Ints]:
        """Return the members in which a variable is a gap, and its slot in each."""
        slots = self.groups.slots[variable, self.chosen]
        members = np.flatnonzero(slots != NO_SLOT)
        return members, slots[members].astype(np.intp)

    def observing(self, variable: int) -> Ints:
        """Return the members in which a variable is an observed child of a gap."""
        is_touched = self.groups.is_touched[variable, self.chosen]
        return np.flatnonzero(is_touched & (self.groups.slots[variable, self.chosen] == NO_SLOT))

    def observed(self, variable: int, members: Ints) -> Floats:
        """Return a variable's observed numbers, of shape (n_members, 1)."""
        return self.groups.known[variable].numbers[self.groups.rows[self.chosen[members]], None]

    def has_set(self, variable: int, members: Ints) -> Bools:
        """Say in which members a variable's cell is imprecise."""
        allowed = self.groups.allowed
        if variable not in allowed.of_rows:
            return np.zeros(len(members), dtype=bool)
        has_set = allowed.has_set(variable, self.groups.rows[self.chosen[members]])
        return has_set & np.isnan(self.observed(variable, members)[:, 0])

    def spans(self, variable: int, members: Ints) -> Spans:
        """Return what a variable's gaps allow, in the shape (n_spans, n_members, 1)."""
        if variable in self.groups.allowed.of_rows:
            return self.groups.allowed.at(variable, self.groups.rows[self.chosen[members], None])
        return Spans(*(np.full((1, len(members), 1), own) for own in (-np.inf, np.inf, 0.0)))

    def by_precision(self, variable: int, members: Ints) -> Iterator[tuple[Ints, Spans | None]]:
        """Yield any members in which a variable has no set, and then any others with their sets."""
        if not len(members):
            return
        has_set = self.has_set(variable, members)
        if not has_set.all():
            yield members[~has_set], None
        if has_set.any():
            yield members[has_set], self.spans(variable, members[has_set])

    def put(self, variable: int, members: Ints, numbers: Floats) -> None:
        """Fill a variable's gaps with numbers of shape (n_members, n_draws)."""
        cells = members, self.groups.slots[variable, self.chosen[members]]
        self.numbers[cells], self.scores[cells] = self.groups.network.axes[variable].values(numbers)

    def values(self, variable: int, members: Ints) -> Values:
        """Return a variable in each draw of each member in turn, whether observed or drawn."""
        chosen = self.chosen[members]
        slots = self.groups.slots[variable, chosen]
        drawn = np.flatnonzero(slots != NO_SLOT)
        cells = members[drawn], slots[drawn]
        if len(drawn) == len(members):
            return Values(self.numbers[cells].ravel(), self.scores[cells].ravel())
        rows = self.groups.rows[chosen]
        values = Values(*(own[rows].repeat(self.n_draws) for own in self.groups.known[variable]))
        if len(drawn):
            values.numbers.reshape(-1, self.n_draws)[drawn] = self.numbers[cells]
            values.scores.reshape(-1, self.n_draws)[drawn] = self.scores[cells]
        return values

    def given(self, variable: int, members: Ints) -> Given:
        """Return a node's distribution in each draw, with the axes (n_members, n_draws)."""
        node = self.groups.network.nodes[variable]
        parents = [self.values(parent, members) for parent in node.variables[1:]]
        shape = len(members), self.n_draws
        match given := node.law.given(parents, len(members) * self.n_draws):
            case Responses(law, leaves, means, spreads, limits):
                limits = Limits(*(end.reshape(shape) if end.size > 1 else end for end in limits))
                return Responses(law, leaves, means.reshape(shape), spreads.reshape(shape), limits)
            case Chances():
                return given._replace(table=given.table.reshape(*shape, -1))
            case _:
                return given._replace(results=given.results.reshape(shape))

    def log_chances(self, variables: Iterable[int]) -> Floats:
        """Return the sum of some nodes' log weights in each draw, where its group touches them."""
        logs = np.zeros(self.log_weights.shape)
        for variable in variables:
            for members, spans in self.by_precision(variable, self.observing(variable)):
                given = self.given(variable, members)
                if spans is None:
                    logs[members] += log_weights_of(given, self.observed(variable, members))
                else:
                    logs[members] += log_weights_within(Truncated(given, spans))
            for members, spans in self.by_precision(variable, self.lacking(variable)[0]):
                numbers = self.numbers[members, self.groups.slots[variable, self.chosen[members]]]
                logs[members] += log_weights_of(self.given(variable, members), numbers)
                if spans is not None:
                    logs[members] += spans.log_shares_at(numbers, 0)
        return logs

    @cached_property
    def weights(self) -> Floats:
        """The finished weights, scaled so that each member's add up to 1."""
        weights = np.exp(self.log_weights - self.log_weights.max(axis=1, keepdims=True))
        return weights / weights.sum(axis=1, keepdims=True)

    def effective_sizes(self) -> Floats:
        """Return how many draws of equal weight each member's are worth."""
        return 1 / (self.weights**2).sum(axis=1)


def log_weights_of(given: Given, numbers: Floats) -> Floats:
    """Return the log chances of a node's numbers, with a `BREACH` for minus infinity."""
    logs, is_breach = lenient_log_chances(given, numbers)
    if not is_breach.any():
        return logs
    if isinstance(given, Results):
        # Where a formula cannot hold, the draws that come nearest should win. The third power is
        # the least under which the miss has a mean.
        misses = np.nan_to_num(np.abs(given.results - numbers) / given.axis.tolerance, nan=np.inf)
        logs = np.where(is_breach, -3 * np.log1p(misses.clip(max=1e30)), logs)
    return logs - BREACH * is_breach


def log_weights_within(within: Truncated) -> Floats:
    """Return the log chances of sets. One that is ruled out weighs as its nearest number does."""
    logs = within.log_chances
    if (logs > -np.inf).all():
        return logs
    nearest = within.quantiles(np.full(logs.shape, 0.5))
    return np.where(logs > -np.inf, logs, log_weights_of(within.given, nearest).clip(max=-BREACH))
