"""The one function that draws, and what it finds to draw in each kind of object."""

from collections.abc import Collection, Hashable, Mapping
from importlib.util import find_spec
from itertools import chain
from typing import TYPE_CHECKING, Any

import networkx as nx
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pgmpy_local._pgmpy import as_digraph
from pgmpy_local.bayesian import DecisionGraphCPD
from pgmpy_local.bootstrap import EdgeConfidence
from pgmpy_local.data import naming, quoted, to_pandas
from pgmpy_local.inference import class_profiles, predict_proba
from pgmpy_local.possibilistic import PossibilisticFactor, PossibilisticNetwork

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(
    model: Any,
    node: Hashable = None,
    *,
    evidence: Mapping[Hashable, object] | None = None,
    target: Hashable = None,
    markov_blanket: bool = False,
    data: pd.DataFrame | None = None,
    sample_weight: ArrayLike | None = None,
    missing_values: Collection[Hashable] | None = None,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a network, one node's decision graph, latent classes, or the links between time series.

    Parameters
    ----------
    model
        A pgmpy network or any other networkx `DiGraph`, a fitted learner, a `TabularCPD` or a
        `PossibilisticFactor`. A `GrangerSearch` shows its summary graph, and an `EdgeConfidence`
        what most replicates found. Arcs show their attributes "lags", "strength" (0 to 1) and
        "direction" (no arrowhead below 0.6). Latent nodes have a dashed outline.
    node
        Draw this node's decision graph, with each leaf's distribution, in place of the network.
        A latent node without parents shows its 12 largest classes, as `class_profiles` lists them.
    evidence
        Draw each node of a discrete network with its posterior, given these states or numbers. With
        ``{}``, those are the marginals.
    target
        A node to mark.
    markov_blanket
        Whether to show only the target, its parents, its children and their other parents.
    data
        If given, each leaf of a CPD also shows its rows: the support of its rules together, as
        `DecisionGraphCPD.rules` counts it. A latent node without a column takes each row's most
        probable state.
    sample_weight
        One weight for each row of `data`.
    missing_values
        Values that mark a missing cell in `data`, besides those that it was learned with.
    ax
        Where to draw; the text shrinks with the drawing to fit. By default a new figure, as large
        as the drawing needs.

    Returns
    -------
    matplotlib.axes.Axes
        Save the picture with ``ax.figure.savefig``.
    """
    if not (find_spec("matplotlib") and find_spec("pygraphviz")):
        raise ImportError("plot needs matplotlib and pygraphviz: pip install 'pgmpy-local[plot]'.")
    from pgmpy_local.plotting.diagram import draw_diagram
    from pgmpy_local.plotting.network import draw_network, draw_posteriors, name_cards
    from pgmpy_local.plotting.profiles import draw_profiles

    if isinstance(node, pd.DataFrame):
        raise TypeError("node must be a node's name, not a DataFrame. Pass the rows as data=.")
    if data is None and not (sample_weight is None and missing_values is None):
        raise ValueError("sample_weight and missing_values describe data, so pass data= as well.")
    if isinstance(model, EdgeConfidence):
        model = model.consensus() if model.links is None else _likely_links(model.links)
    latents = getattr(getattr(model, "model_", model), "latents", ())
    if isinstance(model, BaseEstimator):
        model = _learned(model, with_tables=node is not None or evidence is not None)
    is_network = isinstance(model, nx.DiGraph | DAG)
    if is_network and node is None:
        if data is not None:
            raise ValueError(
                "data gives the rows of one node's leaves, and a network's picture has no leaves. "
                "Name the node, as in plot(model, node, data=...), or leave data out."
            )
        graph = _part(as_digraph(model), target, markov_blanket)
        if evidence is None:
            return draw_network(graph, name_cards(graph, target, latents)).show(ax)
        return draw_posteriors(model, graph, target, evidence).show(ax)
    if evidence is not None or target is not None or markov_blanket:
        raise ValueError(
            "evidence, target and markov_blanket are for the picture of a network. Pass the "
            "network, and leave node out."
        )
    if is_network:
        network, model = model, _table(model, node)
        if isinstance(network, DiscreteBayesianNetwork):
            hidden = [name for name in model.variables if name in latents]
            if hidden == [node] == model.variables and len(rows := class_profiles(network, node)):
                if data is not None:
                    raise ValueError(
                        f"The picture of the classes of {node!r} shows the network's own "
                        "probabilities, and has no leaves to give rows. Leave data out."
                    )
                return draw_profiles(rows).show(ax)
            if data is not None:
                data = _with_memberships(network, data, hidden, missing_values)
    if isinstance(model, TabularCPD):
        model = DecisionGraphCPD.from_tabular(model)
    if not isinstance(model, DecisionGraphCPD | PossibilisticFactor):
        raise TypeError(
            "plot takes a directed network, a fitted learner, an EdgeConfidence, a TabularCPD or a "
            f"PossibilisticFactor, not {type(model).__name__}."
        )
    if node is not None and node != model.variable:
        raise ValueError(
            f"This is the table of {model.variable!r}, not of {node!r}. Leave node out, and pass "
            "any axes as ax=."
        )
    support = None
    if data is not None:
        if isinstance(model, PossibilisticFactor):
            raise ValueError(
                f"The leaves of the possibilistic factor of {model.variable!r} cannot show rows, "
                "since an imprecise row may meet several rules. Leave data out, or read "
                "rules(data)."
            )
        support = model._support(data, sample_weight, missing_values)
    with naming(model.variable):
        return draw_diagram(model._graph(), support).show(ax)


def _learned(learner: BaseEstimator, *, with_tables: bool) -> Any:
    """Return a learner's network, or without tables the graph of its findings."""
    check_is_fitted(learner)
    results = ["model_"] * with_tables + ["summary_graph_", "causal_graph_", "model_"]
    return next((getattr(learner, name) for name in results if hasattr(learner, name)), learner)


def _with_memberships(
    network: DiscreteBayesianNetwork,
    data: pd.DataFrame,
    latents: list[Hashable],
    missing_values: Collection[Hashable] | None,
) -> pd.DataFrame:
    """Add each row's most probable state of the latent nodes that have no column."""
    filled = (data := to_pandas(data)).copy(deep=False)
    for node in latents:
        if node not in data.columns:
            chances = predict_proba(network, data, node, missing_values=missing_values)
            filled[node] = chances.idxmax(axis=1)
    return filled


def _part(graph: nx.DiGraph, target: Hashable, markov_blanket: bool) -> nx.DiGraph:
    """Return the nodes to draw, with the arcs among them."""
    if (target is not None or markov_blanket) and target not in graph:
        raise ValueError(f"target must be one of the nodes {quoted(graph)}, not {target!r}.")
    if not markov_blanket:
        return graph
    family = [target, *graph.succ[target]]
    return nx.DiGraph(graph).subgraph(chain(family, *(graph.pred[child] for child in family)))


def _likely_links(links: nx.DiGraph) -> nx.DiGraph:
    return nx.subgraph_view(links, filter_edge=lambda *link: links.edges[link]["strength"] > 0.5)


def _table(network: nx.DiGraph, node: Hashable) -> TabularCPD | PossibilisticFactor:
    if node not in network:
        raise ValueError(f"The network has no node {node!r}. Its nodes are {quoted(network)}.")
    if isinstance(network, PossibilisticNetwork):
        return network.get_factors(node)
    for cpd in getattr(network, "cpds", []):
        if cpd.variable == node and isinstance(cpd, TabularCPD):
            return cpd
    raise ValueError(
        f"Node {node!r} has no table, and so no decision graph. Fit a discrete network first, or "
        "leave node out to draw the arcs."
    )
