"""What a file keeps of a hybrid CPD's law.

A law knows its parents by their places, and a file by their names. Every number of every array is
written out, so a file cannot ask for much more memory than it takes itself.
"""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.model.hybrid import (
    Axis,
    Bound,
    Formula,
    Law,
    Leaves,
    Logistic,
    Noise,
    NormalNoise,
    Regression,
    ShapedNoise,
    Split,
)
from pgmpy_local.model.hybrid.laws import has_sufficient_moments
from pgmpy_local.model.hybrid.leaves import LeafMoments
from pgmpy_local.storage.axes import (
    read_range,
    read_scale,
    read_warp,
    write_range,
    write_scale,
    write_warp,
)
from pgmpy_local.storage.moments import read_moments, write_moments
from pgmpy_local.storage.parts import Part
from pgmpy_local.storage.text import excerpt

Fields = dict[str, Any]

_FAMILY_FIELDS = "variable", "parents", "law"
_LEAF_FIELDS = "splits", "intercepts", "slopes", "sizes", "centres", "scales"
_REGRESSION_FIELDS = "warp", "noise", "log_spreads", "bounds", *_LEAF_FIELDS
LAW_FIELDS = *_FAMILY_FIELDS, "constant", "factors", *_REGRESSION_FIELDS
"""The fields that any of the laws has, without counts."""

_SIDES = {"lower": False, "upper": True}


def write_law(law: Law, parents: Sequence[Any], counts: bool) -> Fields:
    """Return all fields but the axis. The `parents` are their names as the file has them."""
    if isinstance(law, Formula):
        return {
            "law": "product" if law.is_product else "sum",
            "constant": float(law.constant),
            "factors": list(map(float, law.factors)),
        }
    fields: Fields = {"law": "logistic"}
    if isinstance(law, Regression):
        fields = {
            "law": "regression",
            "warp": write_warp(law.warp),
            "noise": _write_noise(law.noise),
            "log_spreads": write_range(law.log_spreads),
        }
    fields["bounds"] = [_write_bound(bound, parents) for bound in law.bounds]
    fields |= _write_leaves(law.leaves, parents)
    if counts and law.leaves.moments is not None:
        pairs = zip(*law.leaves.moments, strict=True)
        fields["moments"] = [write_moments(means, root) for means, root in pairs]
    return fields


def _write_noise(noise: Noise) -> Fields:
    if isinstance(noise, ShapedNoise):
        return write_warp(noise.warp)
    return {"normal_up_to": None if math.isinf(noise.edge) else float(noise.edge)}


def _write_bound(bound: Bound, parents: Sequence[Any]) -> Fields:
    return {
        "side": "upper" if bound.is_upper else "lower",
        "constant": float(bound.constant),
        "terms": [[parents[place], float(factor)] for place, factor in bound.terms],
    }


def _write_leaves(leaves: Leaves, parents: Sequence[Any]) -> Fields:
    return {
        "splits": [_write_split(split, parents) for split in leaves.splits],
        "intercepts": leaves.intercepts.tolist(),
        # Their order is that of a sum, and so decides its last digit.
        "slopes": [[parents[place], own.tolist()] for place, own in leaves.slopes.items()],
        "sizes": leaves.sizes.tolist(),
        "centres": leaves.centres.tolist(),
        "scales": [[parents[place], write_scale(axis)] for place, axis in leaves.scales.items()],
    }


def _write_split(split: Split, parents: Sequence[Any]) -> Fields:
    fields = {"parent": parents[split.place]}
    if isinstance(split.test, tuple):
        fields["among"] = list(map(int, split.test))
    else:
        fields["at_most"] = float(split.test)
    for key, target in ("passed", split.passed), ("failed", split.failed):
        fields[key] = ["leaf", int(~target)] if target < 0 else ["split", int(target)]
    return fields


class NamedParents(NamedTuple):
    """The parents that a law may name: the place of each, and the axes by place."""

    places: Mapping[Hashable, int]
    axes: Sequence[Axis]

    def place(self, name: Part) -> int:
        """Return the place of the parent that has a name."""
        label = name.label()
        name.expect(label in self.places, "one of the parents")
        return self.places[label]

    def by_place(self, pairs: Part) -> dict[int, Part]:
        """Return what a list of pairs gives some parents."""
        found = {}
        for pair in pairs.items():
            name, value = pair.items(2)
            place = self.place(name)
            if place in found:
                name.fail(f"repeats {excerpt(name.form)}")
            found[place] = value
        return found


def read_law(entry: Part, axis: Axis, parents: NamedParents) -> Law:
    """Return the law of an entry of "cpds"."""
    readers: dict[str, Callable[[Part, Axis, NamedParents], Law]] = {
        "regression": _regression,
        "logistic": _logistic,
        "sum": _formula,
        "product": _formula,
    }
    return entry.field("law").choice(readers)(entry, axis, parents)


def _regression(entry: Part, axis: Axis, parents: NamedParents) -> Regression:
    entry.allow(*_FAMILY_FIELDS, *_REGRESSION_FIELDS, "moments")
    if axis.is_nominal:
        entry.fail("is a regression, but its node is nominal")
    leaves = _leaves(entry, parents, n_outputs=2)
    warp = read_warp(entry.field("warp"))
    noise = _noise(entry.field("noise"))
    log_spreads = read_range(entry.field("log_spreads"))
    law = Regression(axis, leaves, warp, noise, _bounds(entry, parents), log_spreads)
    if not entry.has("moments"):
        return law
    if not has_sufficient_moments(law):
        entry.fail("has moments, which take a continuous node with normal noise and level spreads")
    return law._replace(leaves=leaves._replace(moments=_moments(entry.field("moments"), leaves)))


def _moments(part: Part, leaves: Leaves) -> LeafMoments:
    by_leaf = [read_moments(own, 1 + leaves.width) for own in part.items(len(leaves.sizes))]
    return LeafMoments(*map(np.array, zip(*by_leaf, strict=True)))


def _logistic(entry: Part, axis: Axis, parents: NamedParents) -> Logistic:
    entry.allow(*_FAMILY_FIELDS, "bounds", *_LEAF_FIELDS)
    if axis.is_continuous:
        entry.fail("is logistic, but its node has no states")
    n_states = len(axis.points)
    leaves = _leaves(entry, parents, n_outputs=1 if n_states == 2 else n_states)
    return Logistic(axis, leaves, _bounds(entry, parents))


def _formula(entry: Part, axis: Axis, parents: NamedParents) -> Formula:
    entry.allow(*_FAMILY_FIELDS, "constant", "factors")
    factors = tuple(entry.field("factors").numbers(len(parents.axes)))
    return Formula(axis, entry.field("constant").number(), factors, entry.form["law"] == "product")


def _noise(part: Part) -> Noise:
    if not part.has("normal_up_to"):
        return ShapedNoise(read_warp(part))
    part.allow("normal_up_to")
    edge = part.field("normal_up_to")
    edge.expect(edge.form is None or edge.number() > 0, "above 0, or null")
    return NormalNoise() if edge.form is None else NormalNoise(edge.number())


def _bounds(entry: Part, parents: NamedParents) -> list[Bound]:
    bounds = []
    for part in entry.field("bounds").items():
        part.allow("side", "constant", "terms")
        factors = parents.by_place(part.field("terms"))
        terms = tuple((place, factor.number()) for place, factor in factors.items())
        is_upper = part.field("side").choice(_SIDES)
        bounds.append(Bound(is_upper, part.field("constant").number(), terms))
    return bounds


def _leaves(entry: Part, parents: NamedParents, n_outputs: int) -> Leaves:
    sizes = entry.field("sizes")
    weights = np.array(sizes.numbers())
    n_leaves = len(weights)
    sizes.expect(n_leaves and weights.min() > 0, "one or more numbers above 0")
    slopes = {
        place: part.array(n_leaves, parents.axes[place].width, n_outputs)
        for place, part in parents.by_place(entry.field("slopes")).items()
    }
    scales = {
        place: read_scale(part, parents.axes[place])
        for place, part in parents.by_place(entry.field("scales")).items()
    }
    return Leaves(
        _splits(entry.field("splits"), parents, n_leaves),
        entry.field("intercepts").array(n_leaves, n_outputs),
        slopes,
        weights,
        _centres(entry.field("centres"), parents, n_leaves),
        scales,
    )


def _centres(part: Part, parents: NamedParents, n_leaves: int) -> Floats:
    centres = part.array(n_leaves, len(parents.axes))
    for place, axis in enumerate(parents.axes):
        if axis.is_nominal:
            for leaf, centre in enumerate(centres[:, place].tolist()):
                is_code = centre.is_integer() and 0 <= centre < axis.width
                part.item(leaf).item(place).expect(is_code, "the position of a state")
    return centres


def _splits(part: Part, parents: NamedParents, n_leaves: int) -> list[Split]:
    """Return splits that form a tree, and lead to every leaf.

    A cycle would never end, and splits that are shared could have exponentially many paths.
    """
    entries = part.items()
    reached = {0 if entries else ~0}

    def target(branch: Part, position: int) -> int:
        kind, number = branch.items(2)
        if kind.choice({"split": False, "leaf": True}):
            found = ~number.position(n_leaves)
        else:
            found = number.position(len(entries))
            branch.expect(found > position, "a later split")
            branch.expect(found not in reached, "a split that nothing else leads to")
        reached.add(found)
        return found

    splits = []
    for position, entry in enumerate(entries):
        if position not in reached:
            part.fail(f"never lead to split {position}")
        place = parents.place(entry.field("parent"))
        test = _test(entry, parents.axes[place])
        passed = target(entry.field("passed"), position)
        failed = target(entry.field("failed"), position)
        splits.append(Split(place, test, passed, failed))
    if unused := [leaf for leaf in range(n_leaves) if ~leaf not in reached]:
        part.fail(f"never lead to leaf {unused[0]}")
    return splits


def _test(entry: Part, axis: Axis) -> float | tuple[int, ...]:
    key = "among" if axis.is_nominal else "at_most"
    test = entry.field(key)
    entry.allow("parent", key, "passed", "failed")
    if not axis.is_nominal:
        return test.number()
    codes = tuple(code.position(axis.width) for code in test.items())
    test.expect(0 < len(codes) == len(set(codes)) < axis.width, "some of the states, each once")
    return codes
