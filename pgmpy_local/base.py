"""What every learner shares: the conventions of pgmpy's causal discovery and of scikit-learn."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterator
from contextlib import contextmanager
from copy import copy
from functools import cache
from typing import Any, ClassVar, Literal, NamedTuple, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge
from scipy.sparse import issparse
from sklearn.base import BaseEstimator
from sklearn.utils import Tags, check_array
from sklearn.utils.validation import check_is_fitted

from pgmpy_local._options import Choice, OptionRules, check_options
from pgmpy_local._pgmpy import Arc, add_structure, find_metric, parent_positions
from pgmpy_local._typing import Parents, StateSets
from pgmpy_local.data import Dataset, Schema, WeightType, to_pandas
from pgmpy_local.data.binning import with_own_histograms
from pgmpy_local.data.frames import is_table
from pgmpy_local.model.directions import KnownDirections
from pgmpy_local.model.keeping import LearnedDAG
from pgmpy_local.model.node import without
from pgmpy_local.structure import Constraints
from pgmpy_local.structure.equivalence import as_pdag
from pgmpy_local.structure.metrics import evaluate_metric

ReturnType = Literal["dag", "pdag", "cpdag"]

_SHARED_RULES: OptionRules = {"return_type": Choice(get_args(ReturnType))}


class Findings(NamedTuple):
    """A learned graph, and the learner's score for any family, by positions among the `names`.

    A learner that knew more of directions than its `_known_directions` puts it all in `known`.
    """

    graph: DAG
    names: list[Hashable]
    score: Callable[[int, Parents], float]
    known: KnownDirections | None = None

    def losses(self) -> dict[Arc, float]:
        """Return what the score would lose without each arc."""
        score = cache(self.score)
        losses = {}
        for child, parents in enumerate(parent_positions(self.graph, self.names)):
            for parent in parents:
                arc = self.names[parent], self.names[child]
                losses[arc] = score(child, parents) - score(child, without(parents, parent))
        return losses


class Fit(NamedTuple):
    """The rows that a learner has read, and what it found in them."""

    data: Dataset
    findings: Findings


@contextmanager
def fitting(estimator: object, rules: OptionRules) -> Iterator[None]:
    """Check an estimator's options, and leave it unfitted unless the whole block succeeds."""
    _forget(estimator)
    check_options(estimator, rules)
    try:
        yield
    except BaseException:
        _forget(estimator)
        raise


def _forget(estimator: object) -> None:
    for name in [name for name in vars(estimator) if name.endswith("_") and name[0] != "_"]:
        delattr(estimator, name)


def takes_any_cells(tags: Tags) -> Tags:
    """Tell scikit-learn that an estimator takes text, categories and gaps."""
    tags.input_tags.allow_nan = tags.input_tags.string = tags.input_tags.categorical = True
    return tags


class Learner(BaseEstimator, ABC):
    """Learns a network, with its parameters, from a DataFrame."""

    _rules: ClassVar[OptionRules]
    _schema: Schema
    weight_type: WeightType = "frequency"  # An option, in learners to which the scale matters.
    expert_knowledge: ExpertKnowledge | None = None
    root_nodes: Collection[Hashable] | None = None
    start_dag: DAG | None = None
    max_indegree: int | None = None
    scoring_method: Any = None
    state_sets: StateSets | None = None
    return_type: ReturnType = "dag"

    def __sklearn_tags__(self) -> Tags:
        return takes_any_cells(super().__sklearn_tags__())

    @abstractmethod
    def _read(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> Dataset:
        """Return the rows to learn from, and set `_schema` and whatever else every refit shares."""

    @abstractmethod
    def _learn(self, data: Dataset) -> Findings:
        """Set `model_` and whatever else is found in those rows, or in a sample of them."""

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
            One weight for each row, read as `weight_type` says. A Series is matched by its index.
        """
        self._fit(as_frame(X, sample_weight), sample_weight)
        return self

    def _fit(self, frame: pd.DataFrame, sample_weight: ArrayLike | None, **more: Any) -> Fit:
        """Read the table, and learn from all of it."""
        with fitting(self, {**self._rules, **_SHARED_RULES}):
            self._columns = frame.columns
            data = self._read(frame, sample_weight, **more)
            findings = self._learn(data)
            self._report(findings)
        return Fit(data, findings)

    def _roots(self) -> list[Hashable]:
        """Return the option `root_nodes` as a list."""
        roots = () if self.root_nodes is None else self.root_nodes
        if isinstance(roots, str) or not isinstance(roots, Collection):
            raise TypeError(f"root_nodes must be a list of columns, not {roots!r:.60}.")
        return list(roots)

    def _constraints(self, data: Dataset, latent_class: Hashable = None) -> Constraints:
        """Return what the options say of the arcs among the columns, and any class after them."""
        if self.start_dag is not None and getattr(self, "order", None) is not None:
            raise ValueError("Pass either order or start_dag, since start_dag suggests an order.")
        has_class = latent_class is not None
        return Constraints(
            [*data.names, latent_class] if has_class else data.names,
            self.expert_knowledge,
            self.max_indegree,
            isolated=data.constant_variables(),
            ends_in_class=has_class,
            root_nodes=self._roots(),
            start_dag=self.start_dag,
        )

    def _known_directions(self) -> KnownDirections:
        """Return what the user has said of the arcs' directions. A `start_dag` is only a guess."""
        return KnownDirections.of(self.expert_knowledge).with_roots(self._roots())

    def _settled(self) -> Self:
        """Return a silent, unfitted copy that keeps what this fit has made of the table."""
        settled = copy(self).set_params(show_progress=False)
        settled.return_type = "dag"  # The votes for arcs are read from a DAG.
        _forget(settled)
        return settled

    def _refit(self, sample: Dataset) -> Self:
        """Return a copy of a `_settled` learner, fitted to a sample of the rows that it read."""
        refitted = copy(self)
        refitted._report(refitted._learn(with_own_histograms(sample)))
        return refitted

    def _report(self, findings: Findings) -> None:
        """Set the attributes that every learner has."""
        names = list(findings.graph.nodes())
        features = self._columns.tolist()
        parents = parent_positions(findings.graph, names)
        self._dag = add_structure(LearnedDAG(), names, parents)
        self._dag.latents = findings.graph.latents
        self._remember_directions(findings)
        self.causal_graph_ = self._dag if self.return_type == "dag" else as_pdag(self._dag)

        position = {name: place for place, name in enumerate(names)}
        adjacency = np.zeros((len(names), len(names)), dtype=int)
        for tail, head in self.causal_graph_.edges:
            adjacency[position[tail], position[head]] = 1
        labels = self._columns if names == features else pd.Index(names)
        self.adjacency_matrix_ = pd.DataFrame(adjacency, labels, labels, copy=False)
        self.n_features_in_ = len(features)
        self.feature_names_in_ = np.fromiter(features, dtype=object)

    def _remember_directions(self, findings: Findings) -> None:
        known = findings.known or self._known_directions()
        known = known.with_roots(findings.graph.latents)  # A latent class is given no parents.
        self._dag.known_directions = known
        if "model_" in vars(self):  # One that is made on first use must not be made here.
            vars(self)["model_"].known_directions = known

    def score(
        self,
        X: pd.DataFrame | None = None,
        y: DAG | None = None,
        sample_weight: ArrayLike | None = None,
        *,
        true_graph: DAG | None = None,
        metric: Any = None,
    ) -> Any:
        """Return how well the network predicts `X`, or a metric of its graph.

        For a probabilistic network that is the mean log-likelihood per row, in nats. For a
        possibilistic one it is the share of precise cells that the rest of their row predicts. A
        value that was never seen scores as a state that is rarer than any known one.

        Parameters
        ----------
        X, sample_weight
            As in `fit`.
        y
            Ignored, unless it is a graph, as in pgmpy's ``score(X, true_graph, metric)``.
        true_graph
            Compare `causal_graph_` with this graph, by default by structural Hamming distance.
        metric
            A metric from `pgmpy.metrics`, or its name. It is given `true_graph` or `X`, whichever
            it needs. "structure_score" is the BIC of full tables over the learner's states, on the
            complete rows. No other metric takes `sample_weight`.
        """
        check_is_fitted(self, "causal_graph_")
        # pgmpy's positional arguments are X, true_graph and metric.
        if isinstance(y, DAG):
            true_graph = y
        if isinstance(sample_weight, str) or hasattr(sample_weight, "get_tag"):
            metric, sample_weight = sample_weight, None
        if metric is None and true_graph is None:
            if X is None:
                raise ValueError("score needs X or true_graph.")
            return self._score_rows(self._new_rows(X, sample_weight), sample_weight)

        if metric is None or isinstance(metric, str):
            metric = find_metric(metric or "SHD")
        compares_graphs = metric.get_tag("requires_true_graph")
        if (true_graph if compares_graphs else X) is None:
            needed = "true_graph" if compares_graphs else "X"
            raise ValueError(f"{type(metric).__name__} needs {needed}.")
        graph = self.causal_graph_
        if not isinstance(graph, metric.get_tag("supported_graph_types")):
            graph = self._dag
        if compares_graphs:
            return metric.evaluate(true_graph, graph)
        frame = self._new_rows(X, sample_weight)
        return evaluate_metric(metric, graph, self._schema, frame, sample_weight, self.weight_type)

    def _new_rows(self, X: Any, sample_weight: ArrayLike | None = None) -> pd.DataFrame:
        """Return rows for the fitted network. Only its width can show that a matrix is wrong."""
        check_is_fitted(self, "causal_graph_")
        frame = as_frame(X, sample_weight)
        if not is_table(X) and frame.shape[1] != self.n_features_in_:
            raise ValueError(
                f"X has {frame.shape[1]} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input."
            )
        return frame


def as_frame(X: Any, sample_weight: ArrayLike | None = None) -> pd.DataFrame:
    """Return any table as a DataFrame. A matrix gets names, and its rows those of their weights."""
    is_matrix = issparse(X) or hasattr(X, "__array__")
    if not is_matrix or is_table(X) or isinstance(X, pd.Series):
        return to_pandas(X)
    checked = check_array(X if issparse(X) else np.asarray(X), dtype=None, ensure_all_finite=False)
    if not isinstance(X, np.ndarray):  # A masked array must keep its mask, which marks gaps.
        X = checked
    frame = pd.DataFrame(X, columns=[f"x{i}" for i in range(X.shape[1])])
    if isinstance(sample_weight, pd.Series) and len(sample_weight) == len(X):
        frame.index = sample_weight.index
    return frame
