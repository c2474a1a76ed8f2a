"""The recommended learner, which needs no order and has nothing to tune."""

import math
import time
from collections.abc import Collection, Hashable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.models import DiscreteBayesianNetwork
from sklearn.utils.validation import check_is_fitted

from pgmpy_local._typing import Floats, Parents, StateNames
from pgmpy_local.bayesian.likelihood import mean_log_likelihood, row_log_likelihoods
from pgmpy_local.bayesian.local_search import LocalSearch, Node
from pgmpy_local.bayesian.order_search import find_order
from pgmpy_local.bayesian.summary import Summary
from pgmpy_local.data import encode
from pgmpy_local.search import (
    DEFAULT_MAX_CLIQUE_CELLS,
    Constraints,
    Learner,
    add_structure,
    bound_cliques,
    map_nodes,
    report_removed,
)
from pgmpy_local.search.learner import as_frame

_ORDERS_SHARE_OF_TIME = 0.6


class DecisionGraphSearch(Learner):
    """Learns a compact Bayesian network from discrete columns in any order.

    It searches for an order of the variables. Each node then gets the better of a merged table and
    a grown decision graph over its predecessors, with a prior chosen from its own counts.

    Parameters
    ----------
    expert_knowledge
        pgmpy's required and forbidden edges, search space and temporal order.
    max_indegree
        The most parents that a node may have.
    max_clique_cells
        The largest table that variable elimination may need. The weakest arcs are removed, with a
        warning, until the network fits, and their nodes are learned again. None lifts the bound.
    n_restarts
        How many more searches to run from random orders. The best result is kept.
    time_limit
        The seconds after which to finish with the best network so far. Finishing takes a little
        longer, and the result then depends on the machine.
    state_names
        For some variables, all their states in order. By default, those in the data.
    missing_values
        Values that mark a missing cell, besides NaN, None and ``pd.NA``.
    random_state
        The seed of the search.
    n_jobs
        The number of threads; -1 uses every core. The result does not depend on it.
    show_progress
        Whether to show progress bars.

    Attributes
    ----------
    model_ : pgmpy.models.DiscreteBayesianNetwork
        The network, with decision-graph CPDs.
    causal_graph_ : pgmpy.base.DAG
        Its structure alone.
    adjacency_matrix_ : pandas.DataFrame
        1 where the row's variable is a parent of the column's.
    order_ : list
        The order that the arcs follow.
    removed_edges_ : list of tuple
        The arcs that `max_clique_cells` cost.

    Examples
    --------
    >>> rain, hose, luck = np.random.default_rng(0).random((3, 1_000)) < [[0.3], [0.3], [0.05]]
    >>> garden = pd.DataFrame({"wet": rain | hose | luck, "rain": rain, "hose": hose})
    >>> DecisionGraphSearch(show_progress=False).fit(garden).summary()
    3 nodes, 2 arcs, 4 leaves
    4 parameters, where full tables would have 6
    """

    def __init__(
        self,
        *,
        expert_knowledge: ExpertKnowledge | None = None,
        max_indegree: int | None = None,
        max_clique_cells: int | None = DEFAULT_MAX_CLIQUE_CELLS,
        n_restarts: int = 0,
        time_limit: float | None = None,
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = 1,
        show_progress: bool = True,
    ) -> None:
        self.expert_knowledge = expert_knowledge
        self.max_indegree = max_indegree
        self.max_clique_cells = max_clique_cells
        self.n_restarts = n_restarts
        self.time_limit = time_limit
        self.state_names = state_names
        self.missing_values = missing_values
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.show_progress = show_progress

    def score_samples(self, X: pd.DataFrame) -> Floats:
        """Return each row's log-likelihood, in nats. A blank row gets 0."""
        check_is_fitted(self, "model_")
        return row_log_likelihoods(self.model_, as_frame(X), self.missing_values)

    def summary(self) -> Summary:
        """Return the network's size, and what the clique bound cost."""
        check_is_fitted(self, "model_")
        return Summary.of(self.model_, len(self.removed_edges_), self._bound_cost)

    def _learn(
        self, frame: pd.DataFrame, sample_weight: ArrayLike | None
    ) -> DiscreteBayesianNetwork:
        started = time.monotonic()
        self._check_options()
        limit = math.inf if self.time_limit is None else self.time_limit
        data = encode(
            frame,
            state_names=self.state_names,
            sample_weight=sample_weight,
            missing_values=self.missing_values,
        )
        constraints = Constraints(
            data.names, expert_knowledge=self.expert_knowledge, max_indegree=self.max_indegree
        )
        constraints.isolate(data.constant_variables())
        search = LocalSearch(data, self.max_indegree)
        for family in enumerate(constraints.required):
            search.families.check_size(*family)

        found = find_order(
            data,
            search.table_scorer,
            constraints,
            max_indegree=self.max_indegree,
            n_restarts=int(self.n_restarts),
            random_state=self.random_state,
            is_late=lambda: time.monotonic() - started > _ORDERS_SHARE_OF_TIME * limit,
            n_jobs=self.n_jobs,
            show_progress=self.show_progress,
        )
        self.order_ = constraints.follow([data.names[variable] for variable in found.order])

        def best_node(child: int) -> Node:
            is_late = time.monotonic() - started > limit
            candidates = constraints.candidates(child)[: 0 if is_late else None]
            return search.best(child, constraints.required[child], found.parents[child], candidates)

        nodes = map_nodes(
            best_node, range(len(data.names)), n_jobs=self.n_jobs, show_progress=self.show_progress
        )
        kept = self._within_bound(nodes, search, constraints.required, found.parents)
        before, after = ([node.parents for node in these] for these in (nodes, kept))
        self.removed_edges_ = report_removed(
            before, after, data.names, self.max_clique_cells, stacklevel=3
        )
        self._bound_cost = (
            sum(a.score - b.score for a, b in zip(nodes, kept, strict=True)) / data.n_rows
        )

        self.model_ = add_structure(DiscreteBayesianNetwork(), data.names, after)
        self.model_.cpds = [
            search.families.dense_cpd(n.child, n.parents, *n.estimate()) for n in kept
        ]
        return self.model_

    def _within_bound(
        self, nodes: list[Node], search: LocalSearch, required: list[Parents], starts: list[Parents]
    ) -> list[Node]:
        """Drop the arcs that make cliques too large, and learn their nodes again from the rest."""
        if self.max_clique_cells is None:
            return nodes
        kept = bound_cliques(
            [node.parents for node in nodes],
            required=required,
            score=lambda child, parents: sum(nodes[child].worth()[p] for p in parents),
            names=search.families.names,
            n_states=search.families.n_states,
            max_cells=self.max_clique_cells,
        )

        def relearned(child: int) -> Node:
            if kept[child] == nodes[child].parents:
                return nodes[child]
            optional = np.array([p for p in kept[child] if p not in required[child]], dtype=np.intp)
            start = tuple(parent for parent in starts[child] if parent in kept[child])
            return search.best(child, required[child], start, optional)

        return map_nodes(relearned, range(len(nodes)), n_jobs=self.n_jobs)

    def _score_rows(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> float:
        return mean_log_likelihood(
            self.model_, frame, sample_weight=sample_weight, missing_values=self.missing_values
        )

    def _check_options(self) -> None:
        self._check_number("max_indegree", least=0, whole=True, optional=True)
        self._check_number("max_clique_cells", least=1, whole=True, optional=True)
        self._check_number("n_restarts", least=0, whole=True, optional=False)
        self._check_number("time_limit", least=0, whole=False, optional=True)
