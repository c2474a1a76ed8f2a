"""The one function that draws, and what it finds to draw in each kind of object."""

from collections.abc import Collection, Hashable, Iterable, Mapping
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

import networkx as nx
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pgmpy_local._pgmpy import as_digraph
from pgmpy_local.bootstrap import EdgeConfidence, Refits
from pgmpy_local.data import quoted, to_pandas
from pgmpy_local.plotting.signs import arc_signs

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot(
    model: Any,
    node: Hashable = None,
    *,
    evidence: Mapping[Hashable, object] | None = None,
    level: float = 0.95,
    target: Hashable = None,
    markov_blanket: bool = False,
    labels: Mapping[Hashable, str] | None = None,
    groups: Mapping[Hashable, Iterable[Hashable]] | None = None,
    data: pd.DataFrame | None = None,
    sample_weight: ArrayLike | None = None,
    missing_values: Collection[Hashable] | None = None,
    probabilities: bool = False,
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw a network, one node's decision graph, latent classes, a forecast or impulse responses.

    Parameters
    ----------
    model
        A pgmpy network or any other networkx `DiGraph`, a fitted learner, a `TabularCPD`, a
        `HybridCPD` or a `PossibilisticFactor`. A `GrangerSearch` shows its summary graph, and an
        `EdgeConfidence` what most replicates found. Arcs show their attributes "lags", "strength"
        (0 to 1) and "direction" (no arrowhead below 0.6). Latent nodes have a dashed outline.
        In a hybrid or a Gaussian network, an arc is blue if the parent raises the child, red and
        dashed if it lowers it, and grey if it does both or either has over two unordered states.
        Of two states, such as "no" and "yes", the second is the higher.

        `Refits` show their edge confidence. With `evidence`, they show the network from all rows,
        and an interval for each probability and mean. With a `node`, they show that network's.

        The table from a `GrangerSearch`'s `forecast` or `impulse_response` shows a chart for each
        series and each run or impulse. It takes `node` for a single series, `labels`, `ax` if
        there is one chart, and `data` and `missing_values` for a forecast's history.
    node
        Draw this node's decision graph, with each leaf's distribution or regression, in place of
        the network. A latent node without parents shows its 12 largest classes, as
        `class_profiles` lists them.
    evidence
        Draw each node with its posterior, given these states or numbers. With ``{}``, those are
        the marginals. A number that is continuous or has over three bins also shows its mean. Of
        more than eight states, neighbours are joined, or the seven likeliest are shown if they have
        no order. A node that is given a set or a range shows that, and its posterior within it. A
        hybrid network shows the shares of 10,000 seeded draws, as does a Gaussian one with a range.
        A possibilistic network shows normalised degrees, and no means.
    level
        That of the intervals, for `Refits` with `evidence`.
    target
        A node to mark.
    markov_blanket
        Whether to show only the target, its parents, its children and their other parents.
    labels
        For some nodes, the text to show in place of the name. All other options take names.
    groups
        Up to eight names, each with a list of nodes. Those share a colour, which a legend names.
        A table without its network skips the nodes of `labels` and `groups` that it does not have.
    data
        If given, each leaf of a CPD also shows its rows: the support of its rules together, as
        `DecisionGraphCPD.rules` counts it. A latent node without a column takes each row's most
        probable state. Networks, latent classes and possibilistic factors take no data.
    sample_weight
        One weight for each row of `data`.
    missing_values
        Values that mark a missing cell in `data`, besides those that it was learned with.
    probabilities
        Whether the leaves of a binned number show a bar for every bin. Otherwise they show its
        mean and range, as `DecisionGraphCPD.rules` does.
    ax
        Where to draw; the text shrinks with the drawing to fit. By default a new figure, as large
        as the drawing needs.

    Returns
    -------
    matplotlib.axes.Axes
        Save the picture with ``ax.figure.savefig``. Of several charts, it is the first.

    Notes
    -----
    Text is set in matplotlib's ``font.family``, and is never read as mathtext or TeX.

    A picture that is too large is refused with a ValueError, since Ctrl-C takes effect only when
    Graphviz has finished. A network may have 2,500 nodes and arcs together. A decision graph may
    have 100 leaves, 2,500 bars and about 700 branches. In both, the arcs may pass 15,000 layers.
    """
    if not (find_spec("matplotlib") and find_spec("pygraphviz")):
        raise ImportError("plot needs matplotlib and pygraphviz: pip install 'pgmpy-local[plot]'.")
    if isinstance(node, pd.DataFrame):
        raise TypeError("node must be a node's name, not a DataFrame. Pass the rows as data=.")
    if data is None and not (sample_weight is None and missing_values is None):
        raise ValueError("sample_weight and missing_values describe data, so pass data= as well.")

    # The modules that draw import the extra packages, so they are imported only now.
    from pgmpy_local.plotting.appearance import Appearance
    from pgmpy_local.plotting.network import draw_network, name_cards
    from pgmpy_local.plotting.one_node import NodePicture
    from pgmpy_local.plotting.posteriors import Intervals, draw_posteriors
    from pgmpy_local.plotting.time_series import draw_paths

    appearance = Appearance(labels, groups)
    if isinstance(model, pd.DataFrame):
        unused = evidence, target, groups, sample_weight
        if markov_blanket or probabilities or any(option is not None for option in unused):
            raise ValueError(
                "A forecast or a response takes only node, labels, data, missing_values and ax."
            )
        history = None if data is None else to_pandas(data)
        return draw_paths(model, node, history, missing_values, appearance.labels, ax)

    intervals = Intervals(model, level) if isinstance(model, Refits) else None
    model, network = _unpacked(model, with_tables=node is not None or evidence is not None)
    is_network = isinstance(model, nx.DiGraph | DAG)
    if is_network:
        others = network if isinstance(network, nx.Graph) else []
        appearance.check_nodes(dict.fromkeys([*model, *others]))

    if is_network and node is None:
        if data is not None:
            raise ValueError(
                "data gives the rows of one node's leaves, and a network's picture has no leaves. "
                "Name the node, as in plot(model, node, data=...), or leave data out."
            )
        graph = _arcs(model, network, target, markov_blanket)
        latents = getattr(network, "latents", ())
        cards = name_cards(graph, target, latents, appearance, with_bars=evidence is not None)
        if evidence is None:
            drawing = draw_network(graph, cards)
        else:
            drawing = draw_posteriors(model, graph, cards, evidence, appearance.labels, intervals)
    elif evidence is not None or target is not None or markov_blanket:
        raise ValueError(
            "evidence, target and markov_blanket are for the picture of a network. Pass the "
            "network, and leave node out."
        )
    else:
        picture = NodePicture(appearance, probabilities, data, sample_weight, missing_values)
        drawing = picture.of_node(model, node) if is_network else picture.of_table(model, node)
    appearance.add_legend(drawing)
    return drawing.show(ax)


def _unpacked(model: Any, *, with_tables: bool) -> tuple[Any, Any]:
    """Return what is to be drawn, and the network that it stands for.

    A graph of findings need not know its latent nodes or its signs, but its network does.
    """
    if isinstance(model, Refits):
        return model.model if with_tables else _found_by_most(model.edge_confidence()), model.model
    if isinstance(model, BaseEstimator):
        return _learned(model, with_tables=with_tables), getattr(model, "model_", None)
    if isinstance(model, EdgeConfidence):
        model = _found_by_most(model)
    return model, model


def _found_by_most(confidence: EdgeConfidence) -> nx.DiGraph:
    """Return the arcs that most replicates found, or for time series the links."""
    links = confidence.links
    if links is None:
        return confidence.consensus()
    return nx.subgraph_view(links, filter_edge=lambda *link: links.edges[link]["strength"] > 0.5)


def _learned(learner: BaseEstimator, *, with_tables: bool) -> Any:
    """Return a learner's network if tables are needed, and otherwise the graph of its findings."""
    check_is_fitted(learner)
    results = ["summary_graph_", "causal_graph_", "model_"]
    if with_tables:
        results.insert(0, "model_")
    for name in results:
        if hasattr(learner, name):
            return getattr(learner, name)
    return learner  # It is none of ours, and is refused by its type.


def _arcs(model: DAG, network: object, target: Hashable, markov_blanket: bool) -> nx.DiGraph:
    """Return a graph, or the Markov blanket of its target, with the signs of the `network`."""
    from pgmpy_local.plotting.network import SIGN

    graph = nx.DiGraph(as_digraph(model))
    nx.set_edge_attributes(graph, arc_signs(network), SIGN)
    if (target is not None or markov_blanket) and target not in graph:
        raise ValueError(f"target must be one of the nodes {quoted(graph)}, not {target!r}.")
    if markov_blanket:
        children = list(graph.succ[target])
        parents = [parent for child in [target, *children] for parent in graph.pred[child]]
        graph = graph.subgraph([target, *children, *parents])
    return graph
