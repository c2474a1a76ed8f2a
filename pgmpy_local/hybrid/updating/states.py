"""Giving a network the states that new rows bring.

In a logistic node a new state gets coefficients of its own, and in an ordinal regression its own
range of responses. Children give a nominal state its own offsets and leaves, and follow an ordered
one along their slopes. Two labels without an order become nominal when a third joins them.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset, Schema, Variable, quoted
from pgmpy_local.data.new_states import old_codes
from pgmpy_local.hybrid.updating.branches import with_own_leaves
from pgmpy_local.hybrid.updating.parents import (
    as_nominal,
    widened,
    with_parent_states,
)
from pgmpy_local.hybrid.updating.room import LEAST_SIZE, REMEDY, reaching, with_axes
from pgmpy_local.inference.hybrid.forward import values_of
from pgmpy_local.model.hybrid import (
    Axis,
    Formula,
    HybridNode,
    Leaves,
    Logistic,
    MixedNetwork,
    Regression,
    Warp,
)
from pgmpy_local.model.hybrid.laws import Responses

_GRID = np.linspace(0, 1, 257)
_LEAST_ROWS = 0.01  # What a state that has never occurred counts for, so that it stays possible.


def with_logistic_states(network: MixedNetwork, schema: Schema) -> MixedNetwork:
    """Give the logistic nodes the states that they have in a schema."""
    axes = _new_axes(network, schema, is_logistic=True)
    codes = {v: old_codes(network.schema.states[v], schema.states[v]) for v in axes}
    nodes = []
    for variables, law in network.nodes:
        if not isinstance(law, Formula):
            leaves = law.leaves
            # One row of a new state must not make its odds sure. But a mean may lie anywhere.
            size = 1.0 if isinstance(law, Logistic) else LEAST_SIZE
            for place, parent in enumerate(variables[1:]):
                if parent in axes and axes[parent].is_nominal:
                    leaves = as_nominal(leaves, place, network.axes[parent])
                    leaves = with_parent_states(leaves, place, codes[parent])
                    for code in np.flatnonzero(codes[parent] < 0).tolist():
                        leaves = with_own_leaves(leaves, place, code, size)
            if variables[0] in codes:
                leaves = _with_own_states(leaves, codes[variables[0]])
            law = law._replace(leaves=leaves)
        nodes.append(_on_axes(HybridNode(variables, law), axes))
    changed = {variable: schema.variables[variable] for variable in axes}
    return MixedNetwork(network.schema.updated(changed), nodes, network.latents)


def with_ordinal_states(network: MixedNetwork, rows: Dataset, stand_ins: Floats) -> MixedNetwork:
    """Give the other nodes the states that they have in the rows' schema."""
    axes = _new_axes(network, rows.schema, is_logistic=False)
    nodes = [_on_axes(node, axes) for node in network.nodes]
    for child in axes:
        variables, law = nodes[child]
        given = network.nodes[child].given(values_of(network, stand_ins), stand_ins.shape[1])
        if isinstance(law, Regression) and isinstance(given, Responses):
            codes = old_codes(network.schema.states[child], rows.schema.states[child])
            seen = rows.take(np.flatnonzero(~rows.is_missing[child]))
            counts = np.bincount(seen.codes[child], seen.row_weights, len(codes)).astype(float)
            nodes[child] = HybridNode(variables, _with_thresholds(law, given, codes, counts))
    return MixedNetwork(rows.schema, nodes, network.latents)


def _new_axes(network: MixedNetwork, schema: Schema, *, is_logistic: bool) -> dict[int, Axis]:
    """Return the axis of each node of one kind that has more states in the schema."""
    return {
        variable: _new_axis(network, variable, new)
        for variable, new in enumerate(schema.variables)
        if len(new.states) > len(network.schema.states[variable])
        and isinstance(network.nodes[variable].law, Logistic) == is_logistic
    }


def _on_axes(node: HybridNode, axes: Mapping[int, Axis]) -> HybridNode:
    def changed(variable: int, axis: Axis) -> Axis:
        new = axes.get(variable, axis)
        if variable not in axes or new.is_nominal:
            return new
        return reaching(replace(axis, points=new.points), new.points)

    return with_axes(node, changed)


def _new_axis(network: MixedNetwork, variable: int, new: Variable) -> Axis:
    """Return a variable's axis with a point for each state, if its node can take more."""
    law = network.nodes[variable].law
    old = network.schema.variables[variable]
    has_order = new.is_ordered and new.gap_code is None
    if law.axis.is_nominal or (len(old.states) <= 2 and not has_order):
        if isinstance(law, Logistic) and not _is_tied(network, variable):
            return Axis(np.arange(len(new.states), dtype=float), is_nominal=True)
        problem = "an exact formula or a bound has no place for more states than"
    else:
        axis = replace(law.axis, points=_points(law.axis, old, new))
        # On a logarithmic scale, a negative number has no score.
        if (np.diff(axis.points) > 0).all() and np.isfinite(axis.scores(_edges(axis))).all():
            return axis
        problem = "its node's scale has no place for that beside"
    added = [state for state in new.states if state not in old.states]
    raise ValueError(
        f"Column {old.name!r} holds {quoted(added)}, but {problem} {quoted(old.states)}. {REMEDY}"
    )


def _is_tied(network: MixedNetwork, variable: int) -> bool:
    """Say whether a formula or a bound counts on the variable's numbers. Labels have none."""
    for (child, *parents), law in network.nodes:
        if isinstance(law, Formula):
            tied = [parent for parent, factor in zip(parents, law.factors, strict=True) if factor]
        else:
            tied = [parents[place] for bound in law.bounds for place, _ in bound.terms]
            tied += [child] if law.bounds else []
        if variable in tied:
            return True
    return False


def _points(axis: Axis, old: Variable, new: Variable) -> Floats:
    """Return the number of each ordered state. Old labels keep theirs, so all old rules hold."""
    if np.array_equal(axis.points, old.scale.numbers(old.states)):
        return new.scale.numbers(new.states)
    codes = old_codes(old.states, new.states)
    places = np.flatnonzero(codes >= 0)
    points = axis.points[codes[places]]
    # Labels beyond the old ones lie a step apart, or as far apart as a logarithm allows.
    room = np.inf if axis.log_shift is None else points[0] + axis.log_shift
    lowest = points[0] - min(places[0] + 1, room)
    highest = points[-1] + len(codes) - places[-1]
    return np.interp(np.arange(len(codes)), [-1, *places, len(codes)], [lowest, *points, highest])


def _with_own_states(leaves: Leaves, old_codes: Ints) -> Leaves:
    """Give a new state less than one of each leaf's old rows."""

    def with_states(outputs: Floats) -> Floats:
        if outputs.shape[-1] == 1:  # The log odds of the second of two states.
            outputs = outputs * [-0.5, 0.5]
        return widened(outputs, old_codes, axis=-1)

    intercepts = with_states(leaves.intercepts)
    intercepts[:, old_codes < 0] -= np.log1p(leaves.sizes)[:, None]
    slopes = {place: with_states(own) for place, own in leaves.slopes.items()}
    return leaves._replace(intercepts=intercepts, slopes=slopes)


def _with_thresholds(law: Regression, old: Responses, codes: Ints, counts: Floats) -> Regression:
    """Bend the warp so that each new state has its share of all rows.

    The old warp could give a rare number between two common ones a third of their rows.
    """
    noise = law.noise
    farthest = old.spreads.max() * noise.quantiles(np.array([1e-12, 1 - 1e-12]))
    thresholds = old.law.responses(_edges(old.law.axis))
    spaced = np.interp(_GRID, [0, 1], np.quantile(old.means, [0, 1]) + farthest)
    grid = np.unique(np.concatenate([thresholds, spaced, np.quantile(old.means, _GRID)]))
    below = noise.cdf((grid[:, None] - old.means) / old.spreads).mean(axis=1)

    old_shares = np.diff(np.interp(thresholds, grid, below), prepend=0, append=1)
    n_rows = law.leaves.sizes.sum() + counts[codes >= 0].sum()
    counts = np.where(codes < 0, counts, n_rows * old_shares[codes]).clip(_LEAST_ROWS)
    heights = np.interp(counts.cumsum()[:-1] / counts.sum(), below, grid)
    knots = law._replace(warp=Warp.straight()).responses(_edges(law.axis))
    return law._replace(warp=Warp(knots, heights))


def _edges(axis: Axis) -> Floats:
    """Return the numbers that lie halfway between the states."""
    return axis.cells(axis.points[:-1])[1]
