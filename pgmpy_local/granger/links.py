"""From a test for each pair of series to the links between them, and their graphs.

Many pairs are tested at once, so the p-values are adjusted, by default as in Benjamini and
Hochberg, "Controlling the false discovery rate" (1995). The *summary graph* has a node for each
series, and may have cycles. The *unrolled* graph has a node for each series and step, and has none.
"""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Literal

import networkx as nx
import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, Parents
from pgmpy_local.data import quoted
from pgmpy_local.structure import Constraints

Method = Literal["conditional", "pairwise", "stepwise"]
Map = Callable[[Callable[[int], tuple[Floats, Bools]], int], list[tuple[Floats, Bools]]]
"""Runs a job for each effect, as `map_nodes` does."""

Correction = Literal["fdr_bh", "fdr_by", "holm", "bonferroni"]


@dataclass(frozen=True, eq=False)
class Pairs:
    """Which series may drive which, and which must, as matrices by effect and cause."""

    allowed: Bools
    required: Bools

    @classmethod
    def of(cls, constraints: Constraints) -> "Pairs":
        """Read the constraints. Required pairs are allowed too."""
        allowed, required = np.zeros((2, *[len(constraints.required)] * 2), dtype=bool)
        for effect, causes in enumerate(constraints.required):
            required[effect, list(causes)] = allowed[effect, constraints.candidates(effect)] = True
        return cls(allowed | required, required)

    def among(self, series: Sequence[int]) -> "Pairs":
        """Return the pairs of some series."""
        return Pairs(self.allowed[series][:, series], self.required[series][:, series])


@dataclass(frozen=True, eq=False)
class PairTests:
    """A test for each pair.

    Attributes
    ----------
    results
        By effect and cause: the statistic, its two degrees of freedom, and the p-value.
    candidates
        By effect, cause and lag less one: the terms that a model may have if the pair is linked.
    n_rows
        The rows behind every test.
    """

    results: Floats
    candidates: Bools
    n_rows: int

    def decide(
        self, names: Sequence[Hashable], pairs: Pairs, level: float, correction: Correction | None
    ) -> tuple[pd.DataFrame, Bools]:
        """Return the table of tests, and the terms of the links and of each series' own past."""
        from statsmodels.stats.multitest import multipletests  # Slow to import.

        causes, effects = np.nonzero(pairs.allowed.T)
        statistic, df1, df2, p_values = self.results[effects, causes].T
        adjusted = p_values
        if correction and len(p_values):
            adjusted = multipletests(p_values, method=correction)[1]
        is_linked = np.eye(len(names), dtype=bool) | pairs.required
        is_linked[effects, causes] |= adjusted <= level
        labels = pd.Series(list(names))
        table = {
            "cause": labels.array[causes],
            "effect": labels.array[effects],
            "statistic": statistic,
            "df1": df1,
            "df2": df2,
            "p_value": p_values,
            "adjusted_p_value": adjusted,
            "link": is_linked[effects, causes],
            "n_rows": self.n_rows,
        }
        return pd.DataFrame(table), self.candidates & is_linked[:, :, None]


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
