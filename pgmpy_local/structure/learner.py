"""What every learner shares: the conventions of pgmpy's causal discovery and of scikit-learn."""

import math
import numbers
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import cache
from typing import Any, NamedTuple, Self, TypeVar

import networkx as nx
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG
from pgmpy.metrics import get_metrics
from pgmpy.models import DiscreteBayesianNetwork
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from pgmpy_local._typing import Parents
from pgmpy_local.data.binning import bin_medians
from pgmpy_local.data.frames import missing_markers, select_weighted
from pgmpy_local.data.options import check_choice
from pgmpy_local.structure.greedy import without

G = TypeVar("G", bound=DAG)


class Findings(NamedTuple):
    """A learned graph, and the learner's score for any family of its nodes, by their positions."""

    graph: DAG
    score: Callable[[int, Parents], float]

    def parents(self) -> list[Parents]:
        """Return each node's parents."""
        position = {name: i for i, name in enumerate(self.graph)}
        return [tuple(map(position.__getitem__, self.graph.pred[name])) for name in self.graph]

    def losses(self) -> dict[tuple[Hashable, Hashable], float]:
        """Return what the score would lose without each arc."""
        names, score = list(self.graph), cache(self.score)
        return {
            (names[parent], names[child]): score(child, parents)
            - score(child, without(parents, parent))
            for child, parents in enumerate(self.parents())
            for parent in parents
        }


class Learner(BaseEstimator, ABC):
    """Learns a network, with its parameters, from a DataFrame."""

    @abstractmethod
    def _learn(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> Findings:
        """Set `model_` and whatever else the learner finds, and return the graph to report."""

    @abstractmethod
    def _score_rows(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> float:
        """Return how well `model_` predicts the rows. Greater is better."""

    def fit(self, X: pd.DataFrame, y: None = None, sample_weight: ArrayLike | None = None) -> Self:
        """Learn the network.

        Parameters
        ----------
        X
            One column for each variable. An array's columns are named x0, x1 and so on.
        y
            Ignored.
        sample_weight
            One weight for each row. Weight k counts as k copies of the row.
        """
        self._fit(as_frame(X), sample_weight)
        return self

    def _fit(self, frame: pd.DataFrame, sample_weight: ArrayLike | None, **more: Any) -> Findings:
        """Learn, and set the attributes that every learner has."""
        for result in "model_", "causal_graph_":  # A failure is not to leave two fits mixed.
            self.__dict__.pop(result, None)
        self._check_options()
        findings = self._learn(frame, sample_weight, **more)
        self._note_medians(frame, sample_weight)
        names, parents, columns = list(findings.graph), findings.parents(), frame.columns
        adjacency = np.zeros((len(names), len(names)), dtype=int)
        for child, family in enumerate(parents):
            for parent in family:
                adjacency[parent, child] = 1
        self.causal_graph_ = add_structure(DAG(), names, parents)
        features = columns.tolist()
        labels = columns if names == features else pd.Index(names)
        self.adjacency_matrix_ = pd.DataFrame(adjacency, labels, labels, copy=False)
        self.n_features_in_ = len(features)
        self.feature_names_in_ = np.fromiter(features, dtype=object)
        return findings

    def _note_medians(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> None:
        """Give binned nodes a typical number for each bin, for `impute`."""
        model = vars(self).get("model_")
        if getattr(self, "bins", None) is None or not isinstance(model, DiscreteBayesianNetwork):
            return
        frame, _, weights = select_weighted(frame, None, sample_weight)
        markers, states = missing_markers(self.missing_values), model.states
        for name, column in frame.items():
            is_binned = name in states and isinstance(states[name][0], pd.Interval)
            if is_binned and (medians := bin_medians(column, weights, states[name], markers)):
                model.nodes[name]["medians"] = medians

    def score(
        self,
        X: pd.DataFrame | None = None,
        y: None = None,
        sample_weight: ArrayLike | None = None,
        *,
        true_graph: DAG | None = None,
        metric: Any = None,
    ) -> Any:
        """Return how well the network predicts `X`, or a metric of its graph.

        For a probabilistic network that is the mean log-likelihood per row, in nats. For a
        possibilistic one it is the share of precise cells that the rest of their row predicts.

        Parameters
        ----------
        X, y, sample_weight
            As in `fit`.
        true_graph
            Compare `causal_graph_` with this graph, by default by structural Hamming distance.
        metric
            A metric from `pgmpy.metrics`, or its name. It is given `true_graph` or `X`, whichever
            it needs.
        """
        check_is_fitted(self, "causal_graph_")
        if metric is None and true_graph is None:
            if X is None:
                raise ValueError("score needs X or true_graph.")
            return self._score_rows(as_frame(X), sample_weight)

        if metric is None or isinstance(metric, str):
            wanted = (
                {"name": metric} if metric else {"requires_true_graph": True, "is_default": True}
            )
            if not (matches := get_metrics(**wanted)):
                raise ValueError(f"pgmpy has no metric named {metric!r}.")
            metric = matches[0]()
        compares_graphs = metric.get_tag("requires_true_graph")
        if (reference := true_graph if compares_graphs else as_frame(X)) is None:
            raise ValueError(
                f"{type(metric).__name__} needs {'true_graph' if compares_graphs else 'X'}."
            )
        return metric.evaluate(reference, self.causal_graph_)

    def _check_options(self) -> None:
        """Refuse invalid options. These have one rule in every learner that takes them."""
        if isinstance(getattr(self, "order", None), Iterator):  # It would be used up.
            raise TypeError("order must be a list of the columns, not an iterator.")
        if hasattr(self, "max_indegree"):
            self._check_number("max_indegree", least=0, whole=True, optional=True)
        if hasattr(self, "min_improvement"):
            self._check_number("min_improvement", least=0, whole=False, optional=False)
        if isinstance(getattr(self, "max_clique_cells", None), str):
            self._check_choice("max_clique_cells", ["auto", None])
        elif hasattr(self, "max_clique_cells"):
            self._check_number("max_clique_cells", least=1, whole=True, optional=True)

    def _check_choice(self, option: str, choices: Sequence[str | None]) -> None:
        check_choice(option, getattr(self, option), choices)

    def _check_level(self, *, optional: bool) -> None:
        level = self.significance_level
        if level is None and optional:
            return
        if not (isinstance(level, numbers.Real) and 0 < float(level) <= 1):
            expected = f"above 0 and at most 1{', or None' * optional}"
            raise ValueError(f"significance_level must be {expected}, not {level!r}.")

    def _check_number(self, option: str, *, least: float, whole: bool, optional: bool) -> None:
        value = getattr(self, option)
        if value is None and optional:
            return
        if not (isinstance(value, numbers.Real) and least <= float(value) < math.inf) or (
            whole and value % 1
        ):
            expected = f"a {'whole ' * whole}number from {least} up{', or None' * optional}"
            raise ValueError(f"{option} must be {expected}, not {value!r}.")


def add_structure(graph: G, names: Sequence[Hashable], parents: Sequence[Parents]) -> G:
    """Fill an empty pgmpy graph with nodes and arcs that are known to form no cycle."""
    # networkx's own methods skip the search for a cycle that pgmpy would run for each arc.
    nx.DiGraph.add_nodes_from(graph, names)
    arcs = ((names[p], names[child]) for child, family in enumerate(parents) for p in family)
    nx.DiGraph.add_edges_from(graph, arcs, weight=None)
    return graph


def as_frame(X: Any) -> pd.DataFrame:
    """Name the columns of a matrix. Anything else is left for the encoder to check."""
    if isinstance(X, np.ndarray) and X.ndim == 2:
        return pd.DataFrame(X, columns=[f"x{i}" for i in range(X.shape[1])])
    return X
