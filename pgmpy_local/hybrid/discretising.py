"""From a hybrid network to a discrete one, which pgmpy's engines can query.

A node with many numeric parents has no table that memory would hold, and a bin's probability
depends on where the parents lie within theirs. So the discrete network is learned from rows that
the hybrid one draws. It has no arcs but the hybrid's, so what is independent there stays so, and
an intervention cuts the same arcs.

Bins, and arcs that the budget refuses, change how a node's parents vary together. That can move the
node's marginal, which a last pass puts back.
"""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from scipy.stats import qmc

from pgmpy_local._pgmpy import Arc
from pgmpy_local._typing import Floats
from pgmpy_local.bayesian.network import DecisionGraphNetwork, build_network
from pgmpy_local.data import Bins, Counter, Dataset, Schema
from pgmpy_local.data.binning import Aims, binned, binned_like, check_bins
from pgmpy_local.data.reading import wanted_type
from pgmpy_local.inference.hybrid.forward import at_shares
from pgmpy_local.local.distilled import Distilled
from pgmpy_local.local.effects import fit_given
from pgmpy_local.local.grower import MAX_TREE_CELLS
from pgmpy_local.local.node_search import table_scorer
from pgmpy_local.model import DecisionGraph, ancestral_order
from pgmpy_local.model.hybrid import MixedNetwork
from pgmpy_local.model.hybrid.network import split_numbers
from pgmpy_local.structure.budget import MaxCliqueCells, most_cells
from pgmpy_local.structure.given import within_budget

# The share of a state among so many random rows has a standard error of at most 0.003.
_N_ROWS = 2**15
# A marginal that seems to be off by less may be right, and mending it would blur exact relations.
_MOST_DRIFT = 0.01
_MAX_SCALINGS = 100


def _synthetic_rows(network: MixedNetwork, rng: np.random.Generator) -> Dataset:
    """Draw rows from Sobol points, which fill the space more evenly than random ones."""
    sobol = qmc.Sobol(len(network.nodes), seed=rng)
    shares = sobol.random(_N_ROWS).T + 0.5 / sobol.maxn  # A share of 0 has no finite quantile.
    by_node = iter(shares)
    numbers = at_shares(network, np.full(shares.shape, np.nan), lambda _: next(by_node))
    codes, measured = split_numbers(numbers, network.axes)
    return Dataset(network.schema, codes.astype(np.uint16), numbers=measured)


def discretised(
    network: MixedNetwork,
    bins: Bins | None,
    max_clique_cells: MaxCliqueCells,
    random_state: int | None,
    required: Collection[Arc] = (),
    like: Schema | None = None,
) -> DecisionGraphNetwork:
    """Return the discrete network, which keeps the `required` arcs at any cost.

    With `like`, it has the bins of that schema.
    """
    check_bins(bins, network.schema.position, declared=())
    if bins is None:
        raise ValueError(
            "A discrete network needs bins: 'auto', their number, or a dict by column."
        )
    columns = network.schema.names
    network = network.in_order()
    names = network.schema.names
    parents = [node.variables[1:] for node in network.nodes]
    fixed = [
        tuple(parent for parent in own if (names[parent], child) in required)
        for child, own in zip(names, parents, strict=True)
    ]
    rng = np.random.default_rng(random_state)

    data = _retyped(_synthetic_rows(network, rng), bins)
    if like is not None:
        data = binned_like(data, like)
    elif data.schema.continuous:
        arcs = [(names[p], names[child]) for child, own in enumerate(parents) for p in own]
        room = min(most_cells(max_clique_cells), MAX_TREE_CELLS)
        data = binned(data, bins, Aims(arcs=arcs, max_cells=room))

    counter = Counter(data.discrete())
    score = table_scorer(counter).score
    kept = within_budget(data.schema, parents, fixed, score, max_clique_cells)
    graphs = [fit_given(counter, child, own) for child, own in enumerate(kept)]
    graphs = _with_marginals(graphs, counter, rng)
    return build_network(data.schema, _weighed(graphs, network.sizes), nodes=columns)


def _weighed(graphs: Sequence[DecisionGraph], sizes: Sequence[float | None]) -> list[Distilled]:
    """Let each node stand for the rows that the hybrid one was learned from, not for the draws."""
    most = max(size or 0 for size in sizes)  # For a formula, which keeps no size.
    weighed = []
    for graph, size in zip(graphs, sizes, strict=True):
        assert graph.leaf_counts is not None
        shares = graph.leaf_counts.sum(axis=1) / _N_ROWS
        weighed.append(Distilled.of(graph, (size or most) * shares))
    return weighed


def _retyped(data: Dataset, bins: Bins) -> Dataset:
    """Read columns again if `bins` cuts their few numbers, or makes states of their many."""
    schema = data.schema
    types = {name: wanted_type(name, bins) for name in schema.names}
    places = [
        place
        for place, variable in enumerate(schema.variables)
        if types[variable.name] == ("continuous" if variable.states else "whole")
    ]
    if not places:
        return data
    chosen = data.select(places)
    frame = chosen.schema.decode(chosen.codes, chosen.numbers)
    again = Schema.fit(frame, types=types, markers=schema.markers)

    codes = data.codes.copy()
    codes[places] = again.codes
    numbers = {place: own for place, own in data.numbers.items() if place not in places}
    numbers |= {places[position]: own for position, own in again.numbers.items()}
    schema = schema.updated(
        {
            place: replace(variable, state_sets=schema.variables[place].state_sets)
            for place, variable in zip(places, again.schema.variables, strict=True)
        }
    )
    return replace(data, schema=schema, codes=codes, numbers=numbers)


def _with_marginals(
    graphs: Sequence[DecisionGraph], counter: Counter, rng: np.random.Generator
) -> list[DecisionGraph]:
    """Give each node the marginal of the counted rows, where the network's own draws miss that."""
    graphs = list(graphs)
    codes = np.zeros((len(graphs), 2 * _N_ROWS), dtype=np.uint16)
    for child in ancestral_order(graphs):
        graph = graphs[child]
        counts = counter.tabulate(child, ()).table[0] + 0.5  # No state may become impossible.
        leaf_shares = np.bincount(graph.leaves(codes), minlength=len(graph.values)) / codes.shape[1]
        values = _scaled(graph.values, leaf_shares, counts / counts.sum())
        graphs[child] = graph._replace(values=values)
        codes[child] = graphs[child].draw(codes, rng)
    return graphs


def _scaled(distributions: Floats, leaf_shares: Floats, marginal: Floats) -> Floats:
    """Scale each state alike in all leaves, until they mix to the marginal. Odds ratios stay."""
    if np.abs(leaf_shares @ distributions - marginal).max() < _MOST_DRIFT:
        return distributions
    factors = np.ones(len(marginal))
    for _ in range(_MAX_SCALINGS):
        mixed = factors * ((leaf_shares / (distributions @ factors)) @ distributions)
        if np.abs(mixed - marginal).max() < _MOST_DRIFT / 10:
            break
        factors *= marginal / mixed
    return distributions * factors / (distributions @ factors)[:, None]
