"""Cutting continuous variables into ordered intervals.

Bins are a view of a number: the variable gets states and its cells get codes, but the numbers stay.
The outer intervals are open, so every later value has a state.
"""

from collections.abc import Collection, Container, Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Number
from typing import Any, Literal

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.data.frames import check_columns
from pgmpy_local.data.histogram import Histogram, tally
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.learned_cuts import learn_cuts
from pgmpy_local.data.limits import MAX_STATES
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.schema import Dataset
from pgmpy_local.data.variable import Variable

Cuts = Literal["auto"] | int | Sequence[Any]
"""Learned cut points, the number of equally filled bins, or given cut points."""

Bins = Literal["auto"] | int | Mapping[Hashable, Cuts | None]
"""The option: the cuts of every continuous column, or of those whose cuts are not learned."""


def check_bins(
    bins: Bins | None, columns: Container[Hashable], declared: Collection[Hashable]
) -> None:
    """Refuse bins that do not suit the columns, some of whose states are `declared`."""
    if isinstance(bins, Mapping):
        check_columns("bins", bins, columns)
        if twice := [name for name in bins if name in declared and bins[name] is not None]:
            raise ValueError(f"Both bins and state_names name {quoted(twice)}. Choose one.")
    elif not (bins is None or _is_auto(bins)):
        _check_count(bins)


def binned(data: Dataset, bins: Bins, target: Hashable | None = None) -> Dataset:
    """Return the rows with every continuous variable cut into intervals.

    Learned cuts always heed the `target`.
    """
    schema = data.schema
    named = bins if isinstance(bins, Mapping) else dict.fromkeys(schema.of_type("continuous"), bins)
    is_continuous = dict(zip(schema.names, schema.n_states == 0, strict=True))
    if others := [
        name for name, cuts in named.items() if is_continuous.get(name) == (cuts is None)
    ]:
        raise ValueError(
            f"bins names {quoted(others)}, but must cut the continuous columns and no others. See "
            "variable_types."
        )
    given = {
        variable: _given_cuts(
            schema.variables[variable], data.numbers[variable], data.weights, cuts
        )
        for variable in schema.continuous
        if not _is_auto(cuts := named.get(schema.names[variable], "auto"))
    }
    data = _cut(data, given)  # These go first, so that learned cuts can heed them.
    return _cut(data, learn_cuts(data, None if target is None else schema.position[target]))


def _cut(data: Dataset, cuts: Mapping[int, list[float]]) -> Dataset:
    if not cuts:
        return data
    codes, changed = data.codes.copy(), {}
    for place, points in cuts.items():
        variable, numbers = data.schema.variables[place], data.numbers[place]
        codes[place] = np.searchsorted(points, numbers)
        # The numbers of sets are means, which no row had.
        histogram = None if data.sets else Histogram.of(numbers, data.weights, variable.scale.step)
        changed[place] = replace(variable, states=variable.scale.bins(points), histogram=histogram)
    return replace(data, schema=data.schema.updated(changed), codes=codes)


def _given_cuts(
    variable: Variable, numbers: Floats, weights: Floats | None, cuts: Any
) -> list[float]:
    """Return the cut points that are not learned: as they are listed, or at quantiles.

    >>> _given_cuts(Variable("age"), np.array([18.2, 23.9, 31.4, 38.7, 45.1, 70.3]), None, 3)
    [30.0, 40.0]
    """
    if isinstance(cuts, Number):
        return _quantile_cuts(*tally(numbers, weights), _check_count(cuts), variable.scale)
    points = np.array(list(map(variable.scale.number, cuts if np.ndim(cuts) == 1 else [None])))
    if np.isnan(points).any() or not (points[1:] > points[:-1]).all():
        raise ValueError(
            f"bins[{variable.name!r}] must be 'auto', None, a number of bins, or cut points that "
            "increase."
        )
    points = points[np.isfinite(points)]
    _check_count(len(points) + 1)
    return points.tolist()


def _is_auto(cuts: object) -> bool:
    """Say whether cuts are to be learned. Others may be an array, which ``==`` would not answer."""
    return isinstance(cuts, str) and cuts == "auto"


def _check_count(count: object) -> int:
    if not isinstance(count, Integral) or not 2 <= int(count) <= MAX_STATES:
        raise ValueError(
            f"bins must be a whole number from 2 to {MAX_STATES:,}, 'auto' or None, or map columns "
            f"to one of those or to their cut points, not {count!r}."
        )
    return int(count)


def _quantile_cuts(values: Floats, totals: Floats, n_bins: int, scale: Scale) -> list[float]:
    """Cut into bins that are filled evenly. Equal values stay together, so there may be fewer."""
    shares = totals.cumsum()[:-1] / totals.sum()
    if not len(shares):
        return []
    halfway = (shares[:-1] + shares[1:]) / 2
    below = np.unique(halfway.searchsorted(np.arange(1, n_bins) / n_bins - 1e-12))
    return [scale.round_between(values.item(i), values.item(i + 1)) for i in below]
