"""A Gaussian network as a hybrid one, for the rows that have ranges.

Given a range, the posterior is no longer normal, and has no closed form. Variables that a question
does not involve should be integrated out first, since that is exact and leaves less to sample.
"""

from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset
from pgmpy_local.inference.linear import FARTHEST, LinearSystem
from pgmpy_local.model.hybrid import (
    Axis,
    Formula,
    HybridNode,
    Leaves,
    MixedNetwork,
    Regression,
    Warp,
)
from pgmpy_local.model.hybrid.allowed import Allowed
from pgmpy_local.model.hybrid.axis import FINEST


class RangedRows(NamedTuple):
    """The rows of a table that have imprecise cells, at those `positions`, for hybrid inference."""

    network: MixedNetwork
    positions: Ints
    numbers: Floats
    allowed: Allowed

    @classmethod
    def of(cls, system: LinearSystem, data: Dataset) -> Self:
        """Take them from rows that have the system's variables."""
        axes = [_axis(system, variable) for variable in range(len(system.means))]
        network = MixedNetwork(system.schema, [_node(system, v, axes) for v in range(len(axes))])
        positions = np.flatnonzero(np.any([sets.has_set for sets in data.sets.values()], axis=0))
        rows = data.take(positions)
        return cls(network, positions, rows.blanked().values, Allowed.of(rows, axes))


def _axis(system: LinearSystem, variable: int) -> Axis:
    mean = system.means.item(variable)
    spread = system.spreads.item(variable)
    noise = system.noises.item(variable)
    # The cell of a variable without noise has to hold its rounding, on either side.
    width = max(FINEST * spread, 2 * FARTHEST * noise) if system.is_exact[variable] else 0.0
    resolution = max(width, FINEST * noise, 8 * float(np.spacing(abs(mean))))
    return Axis(resolution=resolution, curve=Warp.straight(mean, spread or resolution))


def _node(system: LinearSystem, child: int, axes: list[Axis]) -> HybridNode:
    axis = axes[child]
    # Integrating variables out leaves slopes that are only rounding errors.
    moves = system.slopes[child] * system.spreads
    parents = np.flatnonzero(np.abs(moves) > axis.resolution / FARTHEST)
    family = (child, *parents.tolist())
    if system.is_exact[child]:
        slopes = system.slopes[child, parents]
        constant = system.means[child] - slopes @ system.means[parents]
        return HybridNode(family, Formula(axis, float(constant), tuple(slopes.tolist())))

    spread = system.spreads[child]
    intercepts = np.array([[0, np.log(system.noises[child] / spread)]])
    by_place = {
        place: np.array([[[move / spread, 0]]]) for place, move in enumerate(moves[parents])
    }
    leaves = Leaves([], intercepts, by_place, np.ones(1), system.means[None, parents])
    return HybridNode(family, Regression(axis, leaves))
