"""Arcs as chains of items, one in each layer that they touch."""

from collections import Counter
from typing import Literal

import numpy as np

from pgmpy_local._typing import Ints
from pgmpy_local.data import TooLargeError
from pgmpy_local.plotting.layering import Arc

Trunks = Literal["from", "into"] | None

MAX_PASSAGES = 15_000

_LEAST_IN_TRUNK = 4


def make_chains(
    arcs: list[Arc], layers: Ints, has_labels: bool, trunks: Trunks
) -> tuple[list[list[int]], Ints]:
    """Return each arc's items from top to bottom, and each item's layer. The boxes come first."""
    ends = [sorted(arc, key=layers.__getitem__) for arc in arcs]
    hubs = [upper if trunks == "from" else lower for upper, lower in ends]
    n_long = Counter(
        hub
        for hub, (a, b) in zip(hubs, ends, strict=True)
        if layers[b] - layers[a] > 1 + has_labels
    )
    chains, points = [], dict[tuple[bool, int, int], int]()
    for arc, ((upper, lower), hub) in enumerate(zip(ends, hubs, strict=True)):
        between = []
        for layer in range(layers[upper] + 1, layers[lower]):
            is_label = has_labels and layer == layers[upper] + 1
            is_shared = bool(trunks) and n_long[hub] >= _LEAST_IN_TRUNK and not is_label
            key = (is_shared, hub if is_shared else arc, layer)
            between.append(points.setdefault(key, len(layers) + len(points)))
        chains.append([upper, *between, lower])
    if len(points) > MAX_PASSAGES:
        raise TooLargeError(
            f"its arcs pass {len(points):,} layers in all, past the limit of {MAX_PASSAGES:,}"
        )
    return chains, np.array([*layers, *(layer for *_, layer in points)])
