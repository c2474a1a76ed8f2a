"""The graphs of the links, and the names of a series' nodes once it is unrolled."""

from collections.abc import Hashable, Sequence

import networkx as nx
import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Parents
from pgmpy_local.data import quoted


def node_names(series: Sequence[Hashable], n_lags: int, horizon: int) -> list[str]:
    """Return the nodes step by step, from the oldest lag to the last step ahead.

    >>> node_names(["x"], n_lags=2, horizon=2)
    ['x_lag2', 'x_lag1', 'x', 'x_lead1']
    """
    suffixes = [f"_lag{lag}" for lag in range(n_lags, 0, -1)]
    suffixes += ["", *(f"_lead{lead}" for lead in range(1, horizon))]
    nodes = pd.Index([f"{name}{suffix}" for suffix in suffixes for name in series])
    if nodes.has_duplicates:
        raise ValueError(
            f"Two nodes would be named {quoted(nodes[nodes.duplicated()])}, since lags and leads "
            "are named after their series. Rename that column."
        )
    return nodes.tolist()


def by_node(has_term: Bools) -> Bools:
    """Turn marks by effect, cause and lag less one into marks by effect and lag node."""
    return has_term[:, :, ::-1].swapaxes(1, 2).reshape(len(has_term), -1)


def lag_parents(has_term: Bools) -> list[Parents]:
    """Return the parents that these marks give each node of one step and its lags."""
    terms = by_node(has_term)
    return [()] * terms.shape[1] + [tuple(np.flatnonzero(row).tolist()) for row in terms]


def summary_graph(names: list[Hashable], has_term: Bools, tests: pd.DataFrame) -> nx.DiGraph:
    """Return the links between different series, with their lags and adjusted p-values."""
    graph, position = nx.DiGraph(), {name: series for series, name in enumerate(names)}
    graph.add_nodes_from(names)
    links = tests.loc[tests["link"], ["cause", "effect", "adjusted_p_value"]]
    for cause, effect, p_value in links.itertuples(index=False):
        if lags := (np.flatnonzero(has_term[position[effect], position[cause]]) + 1).tolist():
            graph.add_edge(cause, effect, lags=lags, p_value=p_value)
    return graph
