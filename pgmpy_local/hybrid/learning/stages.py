"""The stages of a hybrid fit, each a function from plain data to plain data."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local._pgmpy import Arc
from pgmpy_local._threads import map_nodes
from pgmpy_local._typing import Bools, Ints, Parents
from pgmpy_local.data import Dataset, Schema, naming
from pgmpy_local.data.arrangement import by_content, by_label
from pgmpy_local.hybrid.learning.columns import Columns
from pgmpy_local.hybrid.learning.first_draws import first_draws
from pgmpy_local.hybrid.learning.gaps import HybridChain
from pgmpy_local.hybrid.learning.hurdles import Pairs, arcs_to_turn, fits_as_well
from pgmpy_local.hybrid.learning.limits import straight_at_limits, with_limits_joined
from pgmpy_local.hybrid.learning.linear import as_linear, likeliest_parents
from pgmpy_local.hybrid.learning.node import Family, learn_node
from pgmpy_local.hybrid.learning.profiles import Profile, as_drawn, profile_of
from pgmpy_local.hybrid.learning.scales import choose_axes
from pgmpy_local.hybrid.learning.strays import without_strays
from pgmpy_local.hybrid.relations import Relations, find_relations
from pgmpy_local.linear.gram import Gram
from pgmpy_local.local import Limits
from pgmpy_local.model.hybrid import Axis, Formula, HybridNode, MixedNetwork
from pgmpy_local.model.hybrid.allowed import Allowed
from pgmpy_local.model.hybrid.network import numbers_of
from pgmpy_local.structure import Constraints, OrderSearch


@dataclass(frozen=True)
class Settings:
    """The options of `HybridSearch` that the stages need."""

    limits: Limits = Limits()  # noqa: RUF009
    random_state: int | None = 0
    n_jobs: int | None = 1
    show_progress: bool = False


class Described(NamedTuple):
    """The rows to learn from, and what their observed cells say before any node is learned."""

    data: Dataset
    profiles: list[Profile]
    axes: list[Axis]
    relations: Relations


class Plan(NamedTuple):
    """An order, what each node is learned from, and the price of a parent."""

    order: list[int]
    families: list[Family]
    parent_price: float


class Grown(NamedTuple):
    """A network, and the rows and the plan that it was learned from."""

    network: MixedNetwork
    columns: Columns
    plan: Plan


def learn(data: Dataset, constraints: Constraints, settings: Settings) -> Grown:
    """Run all stages."""
    described = describe(data, constraints, settings.random_state)
    grown = _learn_with(described, constraints, settings, turned=())
    ordered = constraints.with_precedences(described.relations.precedences)
    if turned := arcs_to_turn(grown.network, described.data, described.profiles, ordered):
        rival = _learn_with(described, constraints, settings, turned)
        if fits_as_well(rival.network, grown.network, described.data):
            return rival
    return grown


def _learn_with(
    described: Described, constraints: Constraints, settings: Settings, turned: Pairs
) -> Grown:
    """Complete the rows, and find an order that also keeps some pairs, and the nodes."""
    data, profiles, axes, relations = described
    order = None

    def learn_from(rows: Dataset, settings: Settings) -> Grown:
        nonlocal order
        numbers = numbers_of(replace(rows, gaps=None), axes)
        columns = Columns.of(profiles, axes, numbers, rows.row_weights, Allowed.of(rows, axes))
        plan = find_plan(columns, rows.gaps, relations, constraints, settings, order, turned)
        order = plan.order
        return Grown(grow(data.schema, columns, relations, plan, settings), columns, plan)

    if data.gaps is not None:
        quiet = replace(settings, show_progress=False)
        data = HybridChain(data, axes, settings.random_state).completed(
            lambda this: learn_from(this.rows, quiet).network, settings.show_progress
        )
    return learn_from(data, settings)


def learn_given(data: Dataset, arcs: Iterable[Arc], settings: Settings) -> MixedNetwork:
    """Learn the nodes of a graph. They have no other parents, and every arc keeps its effect."""
    data = by_content(by_label(data))
    knowledge = ExpertKnowledge(required_edges=list(arcs))
    return learn(data, Constraints(data.names, knowledge).among([]), settings).network


def describe(data: Dataset, constraints: Constraints, random_state: int | None) -> Described:
    """Find each column's scale and bounds, and the relations that every row keeps."""
    data = with_limits_joined(data)
    drawn = first_draws(without_strays(data), random_state)
    usual = drawn.rows
    profiles = [profile_of(usual, variable) for variable in range(len(data.names))]
    axes = choose_axes(as_drawn(usual), drawn.narrowed(profiles))
    lows, highs = Allowed.of(usual, axes).ends(numbers_of(usual.blanked(), axes))
    for v in drawn.is_logarithmic:
        profiles[v] = straight_at_limits(profiles[v], lows[v], highs[v], usual.row_weights)
    # A huge order still adds up, so relations are found before it is clipped.
    numbers = numbers_of(data.blanked(), axes)
    relations = find_relations(
        numbers, data.weights, axes, data.schema, constraints, Allowed.of(data, axes)
    )
    return Described(usual, profiles, axes, relations)


def find_plan(
    columns: Columns,
    gaps: Bools | None,
    relations: Relations,
    constraints: Constraints,
    settings: Settings,
    start: list[int] | None = None,
    precedences: Pairs = (),
) -> Plan:
    """Order the variables as a linear network of their scores would, and list the candidates."""
    gram = Gram.of(as_linear(columns.scores, columns.axes, columns.weights))
    ordered = constraints.with_precedences([*relations.precedences, *precedences])
    search = OrderSearch(gram, ordered, np.random.default_rng(settings.random_state))
    found = search.run(0, start or _first_order(columns, gaps), rough=False)
    along = constraints.along_positions(found.order)

    families = []
    n_pairs = 0
    for child, parents in enumerate(found.parents):
        candidates = along.candidates(child)
        n_pairs += len(candidates)
        likeliest = likeliest_parents(gram, child, parents, candidates)
        bounds = relations.bounds(child, along)
        required = along.required[child]
        families.append(Family(child, required, likeliest, bounds))
    if gaps is not None:
        rows = _telling_rows(gaps & ~columns.allowed.among(gaps), found.order, found.parents)
        families = [own._replace(rows=rows[own.child]) for own in families]
    # The odds against an arc. Where nothing is related, a chance pair then has to be striking.
    n_arcs = sum(map(len, found.parents))
    return Plan(found.order, families, math.log(2 + n_pairs / (n_arcs + 1)))


def _first_order(columns: Columns, gaps: Bools | None) -> list[int]:
    """Return the order that wins among the many that fit a linear network alike.

    Contexts come before numbers. Far emptier columns come last, where their gaps do no harm. So do
    numbers with ranges, since a regression says more of what lies beyond a limit than a marginal.
    """
    pairs = zip(columns.profiles, columns.axes, strict=True)
    keys = [np.array([0 if axis.is_nominal else len(profile.cuts) for profile, axis in pairs])]
    if gaps is not None:
        keys.append(np.isin(np.arange(len(gaps)), columns.ranged))
        keys.append(np.floor(3 * np.average(gaps, axis=1, weights=columns.weights)))
    return np.lexsort(keys).tolist()


def _telling_rows(gaps: Bools, order: list[int], parents: Sequence[Parents]) -> list[Ints]:
    """Return the rows that observe each variable, or a descendant of it.

    In the others its cell was drawn from its last law alone, and would only confirm that.
    """
    is_telling = ~gaps
    for child in reversed(order):
        is_telling[list(parents[child])] |= is_telling[child]
    return [np.flatnonzero(own) for own in is_telling]


def grow(
    schema: Schema, columns: Columns, relations: Relations, plan: Plan, settings: Settings
) -> MixedNetwork:
    """Learn every node."""

    def node_of(child: int) -> HybridNode:
        if child in relations.formulas:
            parents, formula = relations.formulas[child]
            return HybridNode((child, *parents), formula)
        with naming(schema.names[child]):
            return learn_node(
                columns, plan.families[child], settings.limits, plan.parent_price
            ).node

    nodes = map_nodes(node_of, len(plan.order), settings.n_jobs, settings.show_progress)
    axes = [node.law.axis for node in nodes]
    return MixedNetwork(schema, [_with_only_other_scales(node, axes) for node in nodes])


def _with_only_other_scales(node: HybridNode, axes: Sequence[Axis]) -> HybridNode:
    """Drop the scales on which the parents' own nodes have ended up too."""
    (_, *parents), law = node
    if isinstance(law, Formula):
        return node
    scales = {p: axis for p, axis in law.leaves.scales.items() if axis is not axes[parents[p]]}
    return node._replace(law=law._replace(leaves=law.leaves._replace(scales=scales)))
