"""A Gaussian approximation of each group, with which a draw looks ahead to observed descendants.

Every node that a group touches gives an *equation*: something that is linear in the scores of its
gaps has normal noise. Each is found by regression on the group's earlier draws, so it holds near
the posterior, and in the leaves that this row reaches. What a line cannot follow, such as a split,
counts as more noise. With one leaf a node, straight warps and normal noise, they are exact.

`cholesky` then conditions the gaps on the observed cells. A row of its factor is a gap's
distribution given the earlier gaps. Divided by the gap's own equation, that leaves its *message*:
what the observed descendants say of it. This follows Richard and Zhang, "Efficient
high-dimensional importance sampling" (2007), in fitting the proposal by least squares.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.inference.conditioning import condition_each
from pgmpy_local.inference.hybrid.draws import Draws
from pgmpy_local.inference.hybrid.groups import NO_SLOT
from pgmpy_local.model.hybrid import Formula

# The best draws get equal weights, so that one alone never decides a regression. They are this
# many, or this share of all if that is more.
_FEWEST_BEST = 8
_SHARE_BEST = 1 / 8
# The least noise of an equation, in scores, and the least spread of a regressor beside the others.
_FLOOR = 1e-12


class Trace(NamedTuple):
    """A node in the draws of some members. The arrays have the axes (n_members, n_draws).

    Attributes
    ----------
    centres, variances
        For a gap, those of its score given its parents. For an observed cell, of something that
        should be 0.
    chances
        For a gap of a logistic node, those of its states given its parents, along a further axis.
    is_observed
        Whether it is that of an observed cell. A gap with a set leaves one of each kind: of its
        distribution within the set, and of the set as an observed cell.
    terms
        The variables that it depends on besides the node's parents, through a wide pin.
    """

    variable: int
    members: Ints
    centres: Floats
    variances: Floats
    chances: Floats | None = None
    is_observed: bool = False
    terms: tuple[int, ...] = ()


class Guide(NamedTuple):
    """The messages of some groups' gaps.

    A message is exp(pull * u - precision * u**2 / 2), where u is the score less its `origins`.

    Attributes
    ----------
    origins, precisions, pulls : (n_chosen, n_slots)
    slopes : (n_chosen, n_slots, n_slots)
        What each earlier gap's u adds to the pull.
    tilts
        By logistic node, a factor for each state that takes the place of the message. They have
        the shape (n_chosen, n_states).
    """

    origins: Floats
    precisions: Floats
    pulls: Floats
    slopes: Floats
    tilts: dict[int, Floats]

    @classmethod
    def of(cls, draws: Draws, traces: Sequence[Trace]) -> Self:
        """Fit the guide to some draws, and to the traces that the nodes left in them."""
        weights = _flattened(draws.log_weights)
        origins = (draws.scores @ weights[:, :, None])[:, :, 0]
        equations, errors = _equations(draws, traces, weights, origins)
        factors, means = condition_each(equations, errors)

        n_slots = origins.shape[1]
        own = equations[:, :n_slots]
        pivots = factors.diagonal(axis1=1, axis2=2)
        own_pivots = own.diagonal(axis1=1, axis2=2)
        pulls = pivots * (factors @ means[:, :, None])[:, :, 0] + own_pivots * errors[:, :n_slots]
        slopes = np.tril(own_pivots[:, :, None] * own - pivots[:, :, None] * factors, -1)
        precisions = np.maximum(pivots**2 - own_pivots**2, 0)
        tilts: dict[int, Floats] = {}
        for trace in traces:
            if trace.chances is not None:
                ones = np.ones((len(origins), trace.chances.shape[2]))
                tilts.setdefault(trace.variable, ones)[trace.members] = _tilts(draws, trace)
        return cls(origins, precisions, pulls, slopes, tilts)

    def take(self, members: Ints) -> Self:
        """Return the guide of some members."""
        tilts = {variable: own[members] for variable, own in self.tilts.items()}
        arrays = self.origins, self.precisions, self.pulls, self.slopes
        origins, precisions, pulls, slopes = (array[members] for array in arrays)
        return type(self)(origins, precisions, pulls, slopes, tilts)

    def narrowed(
        self, draws: Draws, cells: tuple[Ints, Ints], centres: Floats, variances: Floats
    ) -> tuple[Floats, Floats]:
        """Return the means and variances of normal scores, once multiplied by their messages."""
        members, slots = cells
        n_earlier = slots.max()
        earlier = draws.scores[members, :n_earlier] - self.origins[members, :n_earlier, None]
        pulls = (self.slopes[members, slots, None, :n_earlier] @ earlier)[:, 0]
        pulls += self.pulls[cells][:, None]
        precisions = self.precisions[cells][:, None]
        variances = variances / (1 + precisions * variances)
        pulls -= precisions * (centres - self.origins[cells][:, None])
        return centres + variances * pulls, variances


def _flattened(log_weights: Floats) -> Floats:
    """Return weights that add up to 1, and of which the greatest are equal."""
    n_draws = log_weights.shape[1]
    n_best = max(_FEWEST_BEST, int(n_draws * _SHARE_BEST))
    caps = np.partition(log_weights, -n_best, axis=1)[:, -n_best, None]
    weights = np.exp(np.minimum(log_weights - caps, 0))
    return weights / weights.sum(axis=1, keepdims=True)


def _equations(
    draws: Draws, traces: Sequence[Trace], weights: Floats, origins: Floats
) -> tuple[Floats, Floats]:
    """Return what `condition_each` takes. A slot that a member lacks gets a plain equation."""
    groups = draws.groups
    n_chosen, n_slots = origins.shape
    n_observed = np.zeros(n_chosen, dtype=np.intp)
    for trace in traces:
        n_observed[trace.members] += trace.is_observed
    # A last column takes the slopes of `NO_SLOT`.
    equations = np.zeros((n_chosen, n_slots + n_observed.max(), n_slots + 1))
    equations[:, range(n_slots), range(n_slots)] = 1
    errors = np.zeros(equations.shape[:2])
    next_places = np.full(n_chosen, n_slots)
    deviations = draws.scores - origins[:, :, None]

    for variable, members, centres, variances, _, is_observed, terms in traces:
        node = groups.network.nodes[variable]
        family = np.array(list(dict.fromkeys([*node.variables, *terms])))
        slots = groups.slots[np.ix_(family, draws.chosen[members])].astype(np.intp)
        own = places = slots[0]
        if terms:  # A term that is a formula may come later.
            slots[slots > own] = NO_SLOT
        regressors = -np.sort(-slots[1:].T, axis=1)
        if is_observed:
            own = np.full(len(members), NO_SLOT)
            places = next_places[members]
            next_places[members] += 1
            if isinstance(node.law, Formula):
                # Its result is the same in all draws that count. So it is solved for the last gap.
                own = regressors[:, 0]
                regressors = regressors[:, 1:]
                centres = draws.scores[members, own]
        regressors = regressors[:, (regressors != NO_SLOT).any(axis=0)]
        design = deviations[members[:, None], regressors] * (regressors != NO_SLOT)[:, :, None]
        means, slopes, unexplained = _regressed(centres, design, weights[members])
        noises = np.sqrt((weights[members] * variances).sum(axis=1) + unexplained) + _FLOOR

        equations[members[:, None], places[:, None], regressors] = -slopes / noises[:, None]
        equations[members, places, own] = 1 / noises
        own_origins = np.where(own == NO_SLOT, 0, origins[members, own])
        errors[members, places] = (own_origins - means) / noises
    return equations[:, :, :-1], errors


def _regressed(targets: Floats, design: Floats, weights: Floats) -> tuple[Floats, Floats, Floats]:
    """Return each member's mean, slopes and residual variance, by weighted least squares.

    The design is centred, and has the shape (n_members, n_regressors, n_draws).
    """
    means = (weights * targets).sum(axis=1)
    residuals = targets - means[:, None]
    weighted = design * weights[:, None]
    grams = weighted @ design.transpose(0, 2, 1)
    diagonal = np.arange(design.shape[1])
    grams[:, diagonal, diagonal] *= 1 + _FLOOR
    # This is for a regressor that is constant but for rounding.
    grams[:, diagonal, diagonal] += _FLOOR**1.5
    slopes = np.linalg.solve(grams, weighted @ residuals[:, :, None])[:, :, 0]
    residuals -= (slopes[:, None] @ design)[:, 0]
    return means, slopes, (weights * residuals**2).sum(axis=1)


def _tilts(draws: Draws, trace: Trace) -> Floats:
    """Return how much likelier each state is in the posterior than its parents make it."""
    assert trace.chances is not None
    axis = draws.groups.network.axes[trace.variable]
    members = trace.members
    slots = draws.groups.slots[trace.variable, draws.chosen[members]]
    # Flattened weights would hide a state that is seldom proposed, however heavy its draws are.
    weights = draws.weights[members, None]
    priors = (weights @ trace.chances)[:, 0]
    posteriors = (weights @ (draws.numbers[members, slots, :, None] == axis.points))[:, 0]
    # A state that no good draw has may yet be right, also if its prior is small.
    doubts = np.sqrt(priors)
    doubts *= 2 * (weights**2).sum(axis=2) / doubts.sum(axis=1, keepdims=True)
    return (posteriors + doubts) / np.maximum(priors, _FLOOR)
