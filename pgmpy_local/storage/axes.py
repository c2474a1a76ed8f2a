"""What a file keeps of a hybrid network's axes and warps."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.model.hybrid import Axis, Warp
from pgmpy_local.storage.columns import read_step
from pgmpy_local.storage.parts import Part

_SCALE_FIELDS = "log_shift", "curve", "reach"


def write_axis(axis: Axis) -> dict[str, Any]:
    """Return the fields that the axis has."""
    fields: dict[str, Any] = {}
    if axis.is_continuous:
        fields["resolution"] = float(axis.resolution)
    elif axis.is_nominal:
        fields["nominal"] = True
    else:
        fields["points"] = axis.points.tolist()
    if axis.step.decimals is not None:
        fields["step"] = axis.step._asdict()
    if len(axis.spikes):
        fields["spikes"] = axis.spikes.tolist()
    return fields if axis.is_nominal else fields | write_scale(axis)


def write_scale(axis: Axis) -> dict[str, Any]:
    """Return the fields that take an axis's numbers to scores."""
    fields: dict[str, Any] = {}
    if axis.log_shift is not None:
        fields["log_shift"] = float(axis.log_shift)
    fields["curve"] = write_warp(axis.curve)
    fields["reach"] = write_range(axis.reach)
    return fields


def read_axis(part: Part, n_states: int) -> Axis:
    """Return the axis of a node that has so many states."""
    if not n_states:
        return _continuous(part)
    if not part.has("nominal"):
        part.allow("points", *_SCALE_FIELDS)
        return Axis(_rising(part.field("points"), n_states), **_scale(part))
    part.allow("nominal")
    nominal = part.field("nominal")
    nominal.expect(nominal.form is True, "true")
    if n_states < 3:
        part.fail("is nominal, which takes three or more states")
    return Axis(np.arange(n_states, dtype=float), is_nominal=True)


def read_scale(part: Part, axis: Axis) -> Axis:
    """Return an axis with another scale."""
    if axis.is_nominal:
        part.fail("is the scale of a nominal parent")
    part.allow(*_SCALE_FIELDS)
    return replace(axis, **_scale(part))


def write_range(ends: tuple[float, float]) -> list[float | None]:
    """Return the two ends, with None for an infinite one."""
    return [None if math.isinf(end) else float(end) for end in ends]


def read_range(part: Part) -> tuple[float, float]:
    """Undo `write_range`."""
    first, last = part.items(2)
    low = -math.inf if first.form is None else first.number()
    high = math.inf if last.form is None else last.number()
    part.expect(low <= high, "two numbers that do not fall")
    return low, high


def write_warp(warp: Warp) -> dict[str, Any]:
    """Return the knots and the heights."""
    return {"knots": warp.knots.tolist(), "heights": warp.heights.tolist()}


def read_warp(part: Part) -> Warp:
    """Return a warp that can be undone."""
    part.allow("knots", "heights")
    knots = _rising(part.field("knots"))
    part.field("knots").expect(len(knots) > 1, "two or more numbers")
    return Warp(knots, _rising(part.field("heights"), len(knots)))


def _continuous(part: Part) -> Axis:
    # A step leaves no number between its own for a spike to be told from.
    part.allow("resolution", "step" if part.has("step") else "spikes", *_SCALE_FIELDS)
    resolution = part.field("resolution")
    resolution.expect(resolution.number() > 0, "above 0")
    fields = _scale(part)
    if part.has("step"):
        step = read_step(part.field("step"))
        # Cells of another width would overlap, or leave probability between them.
        resolution.expect(resolution.number() == step.width, f"the step's width, {step.width}")
        fields["step"] = step
    if part.has("spikes"):
        fields["spikes"] = _rising(part.field("spikes"))
    return Axis(resolution=resolution.number(), **fields)


def _scale(part: Part) -> dict[str, Any]:
    """Return the fields of an axis that take its numbers to scores."""
    return {
        "log_shift": part.field("log_shift").number() if part.has("log_shift") else None,
        "curve": read_warp(part.field("curve")),
        "reach": read_range(part.field("reach")),
    }


def _rising(part: Part, length: int | None = None) -> Floats:
    numbers = np.array(part.numbers(length))
    part.expect((numbers[:-1] < numbers[1:]).all(), "rising numbers")
    return numbers
