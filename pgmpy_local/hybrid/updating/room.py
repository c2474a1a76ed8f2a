"""Making room in a network for wider numbers, and refusing what it cannot hold."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.data import quoted
from pgmpy_local.graphs.text import counted
from pgmpy_local.hybrid.learning.profiles import MARGIN
from pgmpy_local.inference.hybrid.forward import values_of
from pgmpy_local.model.hybrid import (
    Axis,
    Bound,
    Formula,
    HybridNode,
    MixedNetwork,
)
from pgmpy_local.model.hybrid.allowed import Allowed
from pgmpy_local.model.hybrid.axis import LARGEST

# A bound that moves loses its spike. With a smaller share of the rows, that was mostly a common
# number that happened to be the extreme of a small table.
_LARGE_SPIKE = 0.1
LEAST_SIZE = 1e-100  # However few rows a leaf stands for, a file needs a size above 0.
REMEDY = "Correct or drop those rows, or fit a new network to all rows."


def with_reach(network: MixedNetwork, numbers: Floats) -> MixedNetwork:
    """Let every scale reach as far as a fit would have let it, had it seen these numbers too."""
    nodes = [with_axes(node, lambda v, axis: reaching(axis, numbers[v])) for node in network.nodes]
    return MixedNetwork(network.schema, nodes, network.latents)


def reaching(axis: Axis, numbers: Floats) -> Axis:
    """Return the axis with a reach that also covers some numbers."""
    scores = axis.scores(numbers)
    scores = scores[np.isfinite(scores)]
    if axis.is_nominal or not len(scores):
        return axis
    low = min(axis.reach[0], float(scores.min()) - MARGIN)
    high = max(axis.reach[1], float(scores.max()) + MARGIN)
    return replace(axis, reach=(low, high))


def with_bounds(
    network: MixedNetwork, numbers: Floats, allowed: Allowed, stand_ins: Floats
) -> MixedNetwork:
    """Move each bound out to the farthest row that breaks it, unless it holds a large spike."""
    ends = allowed.ends(numbers)

    def moved(bound: Bound, node: HybridNode) -> Bound:
        child, *parents = node.variables
        terms = [(parents[place], factor) for place, factor in bound.terms]
        outward = 1 if bound.is_upper else -1

        def excess(lows: Floats, highs: Floats) -> Floats:
            """Return how far the rows pass the bound at least, wherever in their sets they lie."""
            own = (lows if bound.is_upper else highs)[child]
            parts = (factor * (highs if outward * factor > 0 else lows)[v] for v, factor in terms)
            return outward * (own - (bound.constant + sum(parts)))

        tolerance = node.law.axis.tolerance
        beyond = excess(*ends)
        if not (beyond > tolerance).any():
            return bound
        if np.mean(excess(stand_ins, stand_ins) >= -tolerance) > _LARGE_SPIKE:
            side = "above its upper" if bound.is_upper else "below its lower"
            members = [child, *(parent for parent, _ in terms)]
            problem = f"lies {side} bound, which many earlier rows lie on"
            _refuse(network, beyond > tolerance, members, problem)
        return bound._replace(constant=bound.constant + outward * float(np.nanmax(beyond)))

    nodes = []
    for node in network.nodes:
        law = node.law
        if not isinstance(law, Formula):
            law = law._replace(bounds=[moved(bound, node) for bound in law.bounds])
        nodes.append(node._replace(law=law))
    return MixedNetwork(network.schema, nodes, network.latents)


def check_rows(network: MixedNetwork, numbers: Floats) -> None:
    """Refuse rows that no coefficients could explain."""
    for variable, (axis, own) in enumerate(zip(network.axes, numbers, strict=True)):
        _refuse(network, np.abs(own) > LARGEST, [variable], f"lies beyond {LARGEST:g}")
        if axis.log_shift is not None and axis.is_continuous:
            problem = "is negative, but has a logarithmic scale"
            _refuse(network, own < -axis.log_shift, [variable], problem)

    for node in network.nodes:
        if isinstance(node.law, Formula):
            family = numbers[list(node.variables)]
            rows = numbers[:, ~np.isnan(family).any(axis=0)]
            given = node.given(values_of(network, rows), rows.shape[1])
            is_broken = given.log_chances(rows[node.variables[0]]) < 0
            _refuse(network, is_broken, node.variables, "breaks its exact formula")


def _refuse(network: MixedNetwork, is_broken: Bools, members: Sequence[int], problem: str) -> None:
    """Raise an error if any row breaks a rule of the first of some variables."""
    if n_rows := int(is_broken.sum()):
        child, *others = network.schema.select(members).names
        given = f" given {quoted(others)}" if others else ""
        raise ValueError(
            f"In {counted(n_rows, 'row', 'rows')}, {child!r}{given} {problem}. An update cannot "
            f"change that. {REMEDY}"
        )


def with_axes(node: HybridNode, changed: Callable[[int, Axis], Axis]) -> HybridNode:
    """Change a node's own axis, and those on which it reads its parents, given their variables."""
    (child, *parents), law = node
    law = law._replace(axis=changed(child, law.axis))
    if not isinstance(law, Formula):
        scales = {place: changed(parents[place], axis) for place, axis in law.leaves.scales.items()}
        law = law._replace(leaves=law.leaves._replace(scales=scales))
    return node._replace(law=law)
