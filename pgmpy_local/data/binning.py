"""Cutting continuous variables into ordered intervals.

Bins are a view of a number: the variable gets states and its cells get codes, but the numbers stay.
The outer intervals are open, so every later value has a state.
"""

import math
from collections.abc import Callable, Collection, Container, Hashable, Mapping, Sequence
from dataclasses import replace
from numbers import Integral, Number
from typing import Any, Literal, NamedTuple

import networkx as nx
import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.frames import check_columns
from pgmpy_local.data.labels import quoted
from pgmpy_local.data.learned_cuts import FINE_BINS, learn_cuts
from pgmpy_local.data.limits import BATCH_CELLS, MAX_STATES
from pgmpy_local.data.ranges import histogram_of, tally_with
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.schema import Dataset, Schema
from pgmpy_local.data.set_views import with_stand_ins
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.sorted_column import SortedColumn
from pgmpy_local.data.variable import Variable

Cuts = Literal["auto"] | int | Sequence[Any]
"""Learned cut points, the number of equally filled bins, or given cut points."""

Bins = Literal["auto"] | int | Mapping[Hashable, Cuts | None]
"""The option: the cuts of every continuous column, or of those whose cuts are not learned."""

# The largest clique that a parent's finer bins may lead to. They multiply, and so would the rules.
# A child's bins carry the effects of all its parents, so they may fill a whole batch.
_ROOM_FOR_PARENTS = 2**12


class Aims(NamedTuple):
    """What learned bins are to carry, besides what the columns say about each other.

    Attributes
    ----------
    target
        A column of classes, which bins are to keep apart.
    find_classes
        Finds such classes in the rows, from 0 on, if no column holds them. It may find none.
    arcs
        Arcs that the user gave. Their ends get enough bins to carry an effect.
    max_cells
        The largest table that those bins may lead to.
    """

    target: Hashable | None = None
    find_classes: Callable[[Dataset], Ints | None] | None = None
    arcs: Sequence[tuple[Hashable, Hashable]] = ()
    max_cells: float = math.inf


NO_AIMS = Aims()


def check_bins(
    bins: Bins | None, columns: Container[Hashable], declared: Collection[Hashable]
) -> None:
    """Refuse bins that do not suit the columns, some of whose states are `declared`."""
    if isinstance(bins, Mapping):
        check_columns("bins", bins, columns)
        twice = [name for name in bins if name in declared and bins[name] is not None]
        if twice:
            raise ValueError(f"Both bins and state_names name {quoted(twice)}. Choose one.")
    elif not (bins is None or _is_auto(bins)):
        _check_count(bins)


def binned(data: Dataset, bins: Bins, aims: Aims = NO_AIMS) -> Dataset:
    """Return the rows with every continuous variable cut into intervals."""
    schema = data.schema
    if not isinstance(bins, Mapping):
        bins = dict.fromkeys(schema.of_type("continuous"), bins)
    is_continuous = dict(zip(schema.names, schema.n_states == 0, strict=True))
    misplaced = [name for name, cuts in bins.items() if is_continuous.get(name) == (cuts is None)]
    if misplaced:
        raise ValueError(
            f"bins names {quoted(misplaced)}, but must cut the continuous columns and no others. "
            "See variable_types."
        )

    given = {}
    for place in schema.continuous:
        variable = schema.variables[place]
        cuts = bins.get(variable.name, "auto")
        if not _is_auto(cuts):
            numbers = data.numbers[place]
            given[place] = _given_cuts(variable, numbers, data.sets.get(place), data.weights, cuts)
    data = _cut(data, given)  # These go first, so that learned cuts can heed them.
    if not data.schema.continuous:
        return data
    return _cut(data, _learned_cuts(with_stand_ins(data), aims))


def _learned_cuts(data: Dataset, aims: Aims) -> dict[int, list[float]]:
    """Return the cut points of every continuous variable."""
    schema = data.schema
    classes = aims.find_classes(data) if aims.find_classes else None
    if classes is not None:
        nameless = Variable(object(), list(range(classes.max() + 1)))
        learned = learn_cuts(data.with_variable(nameless, classes), label=len(schema.names))
    elif aims.target is not None:
        learned = learn_cuts(data, label=schema.position[aims.target])
    else:
        learned = learn_cuts(data, label=None)
    for place, n_bins in _bins_for_arcs(data.schema, learned, aims).items():
        column = SortedColumn(data.numbers[place], data.row_weights, schema.variables[place].scale)
        learned[place] = column.refined(learned[place], n_bins)
    return learned


def binned_like(data: Dataset, schema: Schema) -> Dataset:
    """Return the rows with every continuous variable cut where another schema cuts it."""
    cuts = {}
    for place in data.schema.continuous:
        variable = schema.variables[schema.position[data.names[place]]]
        cuts[place] = [variable.bins[code].right for code in variable.rising_bins[:-1]]
    return _cut(data, cuts)


def with_own_histograms(data: Dataset) -> Dataset:
    """Return some rows of a binned table, with the histograms of these rows alone."""
    changed = {}
    for place, numbers in data.numbers.items():
        variable = data.schema.variables[place]
        if variable.histogram:
            histogram = histogram_of(variable, numbers, data.sets.get(place), data.weights)
            changed[place] = replace(variable, histogram=histogram)
    return replace(data, schema=data.schema.updated(changed)) if changed else data


def _bins_for_arcs(schema: Schema, cuts: Mapping[int, list[float]], aims: Aims) -> dict[int, int]:
    """Return how many bins the ends of the given arcs should have, where that is more.

    Numbers lie alike within a bin whatever the parents are. So four bins carry only about 85% of a
    shift in a normal child, and likewise of a normal parent's effect.
    """
    position = schema.position
    arcs = nx.DiGraph(
        (position[tail], position[head])
        for tail, head in aims.arcs
        if tail in position and head in position and tail != head
    )
    n_states = schema.n_states.tolist()
    for place, points in cuts.items():
        n_states[place] = len(points) + 1
    # Children come first. Names break ties, so that the order of the columns changes nothing.
    ends = sorted(cuts.keys() & set(arcs), key=lambda end: str(schema.names[end]))
    ends.sort(key=arcs.in_degree, reverse=True)
    if not ends:
        return {}

    _, cliques = nx.approximation.treewidth_min_degree(nx.moral_graph(arcs))
    wanted = {}
    for end in ends:
        room: float = BATCH_CELLS if arcs.in_degree(end) else _ROOM_FOR_PARENTS
        room = min(room, aims.max_cells)
        largest = max(math.prod(n_states[v] for v in clique) for clique in cliques if end in clique)
        n_bins = min(FINE_BINS, int(room * n_states[end] // largest))
        if n_bins > n_states[end]:
            n_states[end] = wanted[end] = n_bins
    return wanted


def _cut(data: Dataset, cuts: Mapping[int, list[float]]) -> Dataset:
    if not cuts:
        return data
    codes = data.codes.copy()
    changed = {}
    for place, points in cuts.items():
        variable = data.schema.variables[place]
        numbers = data.numbers[place]
        codes[place] = np.searchsorted(points, numbers)
        histogram = histogram_of(variable, numbers, data.sets.get(place), data.weights)
        changed[place] = replace(variable, states=variable.scale.bins(points), histogram=histogram)
    return replace(data, schema=data.schema.updated(changed), codes=codes)


def _given_cuts(
    variable: Variable, numbers: Floats, sets: Sets | None, weights: Floats | None, cuts: Any
) -> list[float]:
    """Return the cut points that are not learned: as they are listed, or at quantiles.

    >>> _given_cuts(Variable("age"), np.array([18.2, 23.9, 31.4, 38.7, 45.1, 70.3]), None, None, 3)
    [30.0, 40.0]
    """
    if isinstance(cuts, Number):
        values, totals = tally_with(sets, numbers, weights, variable.scale.step)
        return _quantile_cuts(values, totals, _check_count(cuts), variable.scale)
    is_list = np.ndim(cuts) == 1
    points = np.array([variable.scale.number(cut) for cut in cuts] if is_list else [])
    if not is_list or np.isnan(points).any() or not (points[1:] > points[:-1]).all():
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
