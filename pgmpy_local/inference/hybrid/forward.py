"""What needs only one pass over the nodes: scoring complete rows, and drawing from parents."""

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.model import ancestral_order
from pgmpy_local.model.hybrid import MixedNetwork, Values


def values_of(network: MixedNetwork, numbers: Floats) -> list[Values]:
    """Return numbers of shape (n_variables, n_rows) as children read them."""
    return [axis.values(own) for axis, own in zip(network.axes, numbers, strict=True)]


def random_shares(rng: np.random.Generator, n_rows: int) -> Floats:
    """Return uniform draws that are neither 0 nor 1, whose quantiles would be infinite."""
    return (rng.integers(2**52, size=n_rows) + 0.5) / 2**52


def drawn_forward(network: MixedNetwork, numbers: Floats, rng: np.random.Generator) -> Floats:
    """Fill each gap with a draw given its parents. That is exact if no child of one is known."""
    numbers = numbers.copy()
    n_rows = numbers.shape[1]
    values: dict[int, Values] = {}
    for variable in ancestral_order(network.nodes):
        node = network.nodes[variable]
        is_gap = np.isnan(numbers[variable])
        if is_gap.any():
            given = node.law.given([values[parent] for parent in node.variables[1:]], n_rows)
            np.copyto(numbers[variable], given.quantiles(random_shares(rng, n_rows)), where=is_gap)
        values[variable] = node.law.axis.values(numbers[variable])
    return numbers
