"""A first value for each imprecise cell, from which its column's scale and bounds are found.

The precise cells of a censored column end at its limit, and would give it a bound there. Typical
numbers in the ranges would give it a spike. So each range is drawn from a censored regression on
the other columns. That is Tobin's model, from "Estimation of relationships for limited dependent
variables" (1958), on the raw or the logarithmic scale, whichever fits better. No row shows what a
column looks like beyond its limit, so that scale is what the network assumes there.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.bayesian.em import drawn_within_sets
from pgmpy_local.data import Dataset, naming
from pgmpy_local.data.set_views import with_stand_ins
from pgmpy_local.hybrid.learning.columns import Columns
from pgmpy_local.hybrid.learning.gaps import drawn_linearly
from pgmpy_local.hybrid.learning.linear import as_linear, likeliest_parents
from pgmpy_local.hybrid.learning.node import Family, learn_node
from pgmpy_local.hybrid.learning.profiles import Profile, as_drawn, profile_of
from pgmpy_local.hybrid.learning.scales import choose_axes
from pgmpy_local.hybrid.learning.warps import knot_price
from pgmpy_local.hybrid.reading.size import n_parameters
from pgmpy_local.inference.hybrid.forward import random_shares
from pgmpy_local.inference.hybrid.truncation import Truncated
from pgmpy_local.linear.gram import Gram
from pgmpy_local.local import Limits
from pgmpy_local.model.hybrid import Bound, HybridNode, Regression, Warp
from pgmpy_local.model.hybrid.allowed import Allowed, Spans
from pgmpy_local.model.hybrid.network import numbers_of

# In spreads of the typical numbers. If nine rows in ten are censored, a normal tail needs 25.
_FURTHER_REACH = 30.0
# A regression sees so many precise cells: if its draws are soon replaced, and otherwise.
_ROUGH_ROWS = 500
_ENOUGH_ROWS = 5_000


class FirstDraws(NamedTuple):
    """Rows whose imprecise cells have values and are still marked, and the scales of the ranges."""

    rows: Dataset
    is_logarithmic: dict[int, bool]

    def narrowed(self, profiles: list[Profile]) -> list[Profile]:
        """Return the profiles without the plain scale that a column's ranges speak against."""
        profiles = list(profiles)
        for variable, is_logarithmic in self.is_logarithmic.items():
            axes = profiles[variable].axes
            if len(axes) == 3:
                profiles[variable] = profiles[variable]._replace(
                    axes=[axes[is_logarithmic], axes[2]]
                )
        return profiles


def first_draws(data: Dataset, random_state: int | None) -> FirstDraws:
    """Draw each imprecise cell. A set of states is drawn from its own column's distribution."""
    if not data.sets:
        return FirstDraws(data, {})
    rng = np.random.default_rng(random_state)
    of_states = {v: sets for v, sets in data.sets.items() if data.schema.states[v]}
    codes = drawn_within_sets(replace(data, sets=of_states), rng).codes
    data = replace(data, codes=codes, numbers=_typical_numbers(data))
    if len(of_states) == len(data.sets):
        return FirstDraws(data, {})

    profiles = [profile_of(data, variable) for variable in range(len(data.names))]
    axes = choose_axes(as_drawn(data), profiles)
    numbers = numbers_of(as_drawn(data), axes)
    if np.isnan(numbers).any():
        numbers = drawn_linearly(numbers, axes, data.row_weights, rng)
    allowed = Allowed.of(data, axes)

    ranged = [v for v in sorted(data.sets.keys() - of_states) if len(profiles[v].cuts)]
    is_logarithmic = {}
    ranged.sort(key=lambda v: data.row_weights @ data.is_missing[v])
    # Typical numbers would mislead. So the first columns do without the later ones, and go again.
    for turn, child in enumerate(ranged * min(len(ranged), 2)):
        columns = Columns.of(profiles, axes, numbers, data.row_weights, allowed)
        others = np.delete(np.arange(len(axes)), [child, *ranged[turn:]])
        goes_again = len(ranged) > max(turn, 1)
        some = _enough_rows(data, child, _ROUGH_ROWS if goes_again else _ENOUGH_ROWS, rng)
        with naming(data.names[child]):
            node = _censored_regression(columns.take(some), child, others)
        rows = np.flatnonzero(allowed.has_set(child))
        given = node.law.given(columns.take(rows).values(node.variables[1:]), len(rows))
        within = Truncated(given, allowed.at(child, rows))
        numbers[child, rows] = within.quantiles(random_shares(rng, len(rows)))
        axes[child] = node.law.axis
        if axes[child].log_shift == 0:
            numbers[child] = numbers[child].clip(_above_zero(data, child))
        is_logarithmic[child] = axes[child].log_shift is not None

    drawn = {v: np.where(data.is_blank[v], np.nan, numbers[v]) for v in ranged}
    return FirstDraws(replace(data, numbers={**data.numbers, **drawn}), is_logarithmic)


def _enough_rows(data: Dataset, child: int, n_precise: int, rng: np.random.Generator) -> Ints:
    """Return a sample of the rows that say something of a column, with so many precise ones."""
    rows = np.flatnonzero(~data.is_blank[child])
    if np.count_nonzero(~data.is_missing[child]) <= n_precise:
        return rows
    rows = rng.permutation(rows)
    return np.sort(rows[(~data.is_missing[child, rows]).cumsum() <= n_precise])


def _typical_numbers(data: Dataset) -> dict[int, Floats]:
    """Return the numbers with a typical one in each range. That is not 0 if it can be more."""
    typical = dict(with_stand_ins(data).numbers)
    for variable in data.sets.keys() & data.schema.continuous:
        sets = data.sets[variable]
        least = _above_zero(data, variable)
        has_room = np.isin(sets.of_row, sets.owners[(sets.lows <= least) & (least <= sets.highs)])
        if data.schema.variables[variable].scale.step.width:
            typical[variable] = np.where(
                has_room & (typical[variable] == 0), least, typical[variable]
            )
    return typical


def _above_zero(data: Dataset, variable: int) -> float:
    """Return what stands for an amount that is rounded to 0, which would shift the logarithm."""
    return data.schema.variables[variable].scale.step.up(np.array([np.finfo(float).tiny])).item()


def _censored_regression(columns: Columns, child: int, others: Ints) -> HybridNode:
    """Return a node whose warp is not learned, on the better of the plain scales."""
    gram = Gram.of(as_linear(columns.scores, columns.axes, columns.weights))
    family = Family(child, (), likeliest_parents(gram, child, (), others))
    price = knot_price(columns.weights)

    # A parent's first draws know nothing of this child, and a split at its limit would keep that.
    profiles = list(columns.profiles)
    for variable in columns.ranged:
        profiles[variable] = profiles[variable]._replace(cuts=np.empty(0))

    rivals = []
    for profile in _plain_profiles(columns.profiles[child], columns.allowed.spans[child]):
        profiles[child] = profile
        axes = [*columns.axes[:child], *profile.axes, *columns.axes[child + 1 :]]
        own = Columns.of(profiles, axes, columns.numbers, columns.weights, columns.allowed)
        node, log_likelihood = learn_node(own, family, Limits(), price)
        # Splits, a shaped noise and a spread with slopes can make up for a wrong scale, at a price.
        assert isinstance(node.law, Regression)
        fitted = node.law._replace(warp=Warp.straight())  # Its bends beyond a limit are given.
        rivals.append((log_likelihood - price * n_parameters(fitted), node))
    return max(rivals, key=lambda rival: rival[0])[1]


def _plain_profiles(profile: Profile, spans: Spans) -> list[Profile]:
    """Return the column on its raw and its logarithmic scale, free to go beyond its limit."""
    lows, highs, _ = spans

    def leaves_room(bound: Bound) -> bool:
        return bool((lows < bound.constant if bound.is_upper else highs > bound.constant).all())

    # That the precise numbers are positive says nothing of the others.
    bounds = [bound for bound in profile.spike_bounds if leaves_room(bound)]
    floor = Bound(is_upper=False, constant=0.0)
    profiles = []
    for axis in profile.axes:
        if axis.curve.is_straight and (axis.log_shift is None or leaves_room(floor)):
            low, high = axis.reach
            wider = replace(axis, reach=(low - _FURTHER_REACH, high + _FURTHER_REACH))
            own = [*bounds, floor] if axis.log_shift else bounds
            profiles.append(Profile([wider], profile.knots[:0], profile.cuts, own))
    return profiles
