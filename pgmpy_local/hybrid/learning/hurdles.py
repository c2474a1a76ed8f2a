"""Amounts whose being zero has other causes than their size, which makes zero a *hurdle*.

A regression has one hidden response for both, so whatever makes a zero likelier also has to move
the other numbers. It then misjudges what a large amount says of its parents. As a parent, an amount
has no such trouble, since a child can split at the zero and have slopes beyond it. So such an
amount is also tried before its parents. All this holds for any bound that many rows lie on.
"""

import math
from collections.abc import Iterator, Sequence

import networkx as nx
import numpy as np
from numpy.polynomial.hermite_e import hermevander
from scipy.special import ndtri

from pgmpy_local._typing import Floats
from pgmpy_local.data import Dataset
from pgmpy_local.hybrid.learning.fitting import MUCH
from pgmpy_local.hybrid.learning.profiles import Profile
from pgmpy_local.hybrid.reading.size import n_parameters
from pgmpy_local.inference.hybrid.likelihood import log_likelihoods
from pgmpy_local.linear.qr import QR
from pgmpy_local.model.hybrid import Bound, MixedNetwork
from pgmpy_local.model.hybrid.allowed import Allowed
from pgmpy_local.model.hybrid.laws import Responses
from pgmpy_local.model.hybrid.network import numbers_of
from pgmpy_local.structure import Constraints

Pairs = Sequence[tuple[int, int]]
"""Of an earlier and a later variable."""

_LEAST_SHARE = 0.1  # A bound with fewer of the rows hardly bends a regression.
_PRICE = 3.9  # In nats. One regression in twenty that is right shows such a misfit by chance.
_ENOUGH_ROWS = 5_000  # To compare two networks. A row with gaps is slow to score.


def arcs_to_turn(
    network: MixedNetwork, data: Dataset, profiles: Sequence[Profile], constraints: Constraints
) -> Pairs:
    """Return each amount with a hurdle, paired with each of its parents that it may come before."""
    pairs = [
        (child, parent)
        for child in _hurdles(network, data, profiles)
        for parent in network.nodes[child].variables[1:]
        if constraints.allows(child, parent)
    ]
    if not pairs:
        return []
    precedence = constraints.precedence()
    turned = []
    for child, parent in pairs:
        if not nx.has_path(precedence, parent, child):
            precedence.add_edge(child, parent)
            turned.append((child, parent))
    return turned


def fits_as_well(rival: MixedNetwork, first: MixedNetwork, data: Dataset) -> bool:
    """Say whether a rival is not clearly worse than the network that has shown a misfit.

    It need not be better, since two warps of one column differ by some nats through chance alone.
    """
    return _akaike_cost(rival, data) < _akaike_cost(first, data) + MUCH


def _akaike_cost(network: MixedNetwork, data: Dataset) -> float:
    """Return the number of parameters less the log-likelihood. The rows must be in no order."""
    some = data.take(np.arange(min(data.codes.shape[1], _ENOUGH_ROWS)))
    numbers = numbers_of(some.blanked(), network.axes)
    stray_cost = math.log(2 * (data.n_rows + 1))
    logs = log_likelihoods(network, numbers, stray_cost, Allowed.of(some, network.axes))
    log_likelihood = data.n_rows * float(np.average(logs, weights=some.weights))
    return sum(n_parameters(node.law) for node in network.nodes) - log_likelihood


def _hurdles(network: MixedNetwork, data: Dataset, profiles: Sequence[Profile]) -> Iterator[int]:
    """Yield the variables whose regressions misfit the rows that have their whole families."""
    table = numbers_of(data.blanked(), network.axes)
    for (variables, law), profile in zip(network.nodes, profiles, strict=True):
        child, *parents = variables
        if not (profile.spike_bounds and parents):
            continue
        family = table[list(variables)]
        is_seen = ~np.isnan(family).any(axis=0)
        numbers, *others = family[:, is_seen]
        weights = data.row_weights[is_seen]
        values = [network.axes[v].values(own) for v, own in zip(parents, others, strict=True)]
        given = law.given(values, len(numbers))
        if isinstance(given, Responses) and any(
            _misfit(given, bound, numbers, weights) > _PRICE
            for bound in profile.spike_bounds
            if weights @ (numbers == bound.constant) > _LEAST_SHARE * weights.sum()
        ):
            yield child


def _misfit(given: Responses, bound: Bound, numbers: Floats, weights: Floats) -> float:
    """Return the nats by which the chance of a bound explains where the rows off it lie.

    If the regression is right, their ranks among the numbers off the bound depend on nothing.
    """
    cdf = given.law.noise.cdf
    lows, highs = given.residuals(np.full(len(numbers), bound.constant))
    chances = cdf(highs) - cdf(lows)
    ranks = np.mean([cdf(end) for end in given.residuals(numbers)], axis=0)
    ranks_from_afar = ranks if bound.is_upper else 1 - ranks

    is_off = (numbers != bound.constant) & (chances < 1)
    if not is_off.any():
        return 0.0
    weights = weights[is_off]
    chances = chances[is_off]
    extreme = 1 / (weights.sum() + 2)
    scores = ndtri((ranks_from_afar[is_off] / (1 - chances)).clip(extreme, 1 - extreme))
    # Their level, spread and skew are tested, by Hermite polynomials with a variance of 1.
    moments = hermevander(scores, 3).T[1:] / np.sqrt([[1], [2], [6]])
    roots = np.sqrt(weights)
    slopes = (moments * roots) @ QR(np.array([roots, roots * chances])).basis[1:].T
    return float((slopes**2).sum() / 2)
