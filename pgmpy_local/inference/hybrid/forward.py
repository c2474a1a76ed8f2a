"""What needs only one pass over the nodes: scoring complete rows, and drawing from parents."""

from collections.abc import Callable

import numpy as np

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.inference.hybrid.truncation import Given, truncated
from pgmpy_local.model.hybrid import MixedNetwork, Values
from pgmpy_local.model.hybrid.allowed import PRECISE, Allowed
from pgmpy_local.model.hybrid.laws import Responses


def values_of(network: MixedNetwork, numbers: Floats) -> list[Values]:
    """Return numbers of shape (n_variables, n_rows) as children read them."""
    return [axis.values(own) for axis, own in zip(network.axes, numbers, strict=True)]


def random_shares(rng: np.random.Generator, shape: int | tuple[int, ...]) -> Floats:
    """Return uniform draws that are neither 0 nor 1, whose quantiles would be infinite."""
    return (rng.integers(2**52, size=shape) + 0.5) / 2**52


def drawn_forward(
    network: MixedNetwork, numbers: Floats, rng: np.random.Generator, allowed: Allowed = PRECISE
) -> Floats:
    """Fill each gap with a draw given its parents. That is exact if no child of one is known."""
    drawn = at_shares(network, numbers, lambda n_gaps: random_shares(rng, n_gaps), allowed)
    # An earlier draw from a pin may have passed the end of its set by half a cell.
    return allowed.nearest(drawn)


def at_shares(
    network: MixedNetwork,
    numbers: Floats,
    shares: Callable[[int], Floats],
    allowed: Allowed = PRECISE,
) -> Floats:
    """Fill each gap with a quantile given its parents. Each node asks for that many `shares`."""
    numbers = numbers.copy()
    for variable in network.order:
        node = network.nodes[variable]
        rows = np.flatnonzero(np.isnan(numbers[variable]))
        if len(rows):
            parents = [network.axes[v].values(numbers[v, rows]) for v in node.variables[1:]]
            given = node.law.given(parents, len(rows))
            spans = allowed.at(variable, rows) if variable in allowed.of_rows else None
            numbers[variable, rows] = truncated(given, spans).quantiles(shares(len(rows)))
    return numbers


def lenient_log_chances(given: Given, numbers: Floats) -> tuple[Floats, Bools]:
    """Return each number's log chance, which is finite, and whether the node rules the number out.

    A number beyond a bound gets the chance of the bound, so that it still says something of its
    parents. Any other number that is ruled out gets 0.
    """
    is_beyond = np.False_
    if isinstance(given, Responses) and given.law.bounds:
        within = numbers.clip(*given.limits)
        is_beyond = np.abs(within - numbers) > given.law.axis.tolerance
        numbers = within
    logs = given.log_chances(numbers)
    is_possible = logs > -np.inf
    return np.where(is_possible, logs, 0.0), is_beyond | ~is_possible
