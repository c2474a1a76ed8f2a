"""The recommended learner, which needs no order and has nothing to tune."""

import math
from collections.abc import Collection, Hashable

import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.causal_discovery import ExpertKnowledge
from sklearn.utils.validation import check_is_fitted

from pgmpy_local._typing import StateNames
from pgmpy_local.bayesian.completion import complete
from pgmpy_local.bayesian.learner import BayesianLearner
from pgmpy_local.bayesian.local_search import Limits
from pgmpy_local.bayesian.network_search import NetworkSearch
from pgmpy_local.bayesian.summary import Summary
from pgmpy_local.data import Bins, Missing
from pgmpy_local.structure import Constraints, Findings, MaxCliqueCells, refused_arcs

_EM_SHARE_OF_TIME = 0.4


class DecisionGraphSearch(BayesianLearner):
    """Learns a compact Bayesian network from discrete columns in any order.

    It searches for an order of the variables. Each node then gets the better of a table and a
    binary tree over its predecessors, with merged leaves and a prior chosen from its own counts.

    Parameters
    ----------
    n_estimators
        With more than 1, each node averages that many graphs, grown on subsamples. That predicts
        better, above all on densely dependent data, but leaves no few rules to read. Try 30.
    expert_knowledge
        pgmpy's required and forbidden edges, search space and temporal order.
    max_indegree
        The most parents that a node may have.
    max_leaves
        The most leaves that a node may have before they are merged. That keeps its rules few.
    min_samples_leaf
        The fewest rows, or the least weight, that a leaf may have.
    max_clique_cells
        The largest table that variable elimination may need. The arcs that gain most claim that
        room first. "auto" keeps pgmpy's queries quick, and None lifts the bound.
    n_restarts
        How many more searches to run from random orders. The best result is kept.
    time_limit
        The seconds after which to finish with the best network so far. Finishing takes a little
        longer, and the result then depends on the machine.
    missing
        What to do with missing cells: "em" infers them, "state" makes them a state of their own,
        and "drop" leaves out their rows.
    bins
        The number of equally filled bins for every continuous column; or, for the columns that it
        names, that number or their cut points.
    state_names
        For some variables, all their states in order. By default, those in the data.
    missing_values
        Values that mark a missing cell, besides NaN, None and ``pd.NA``.
    random_state
        The seed of the search, and of the draws that stand in for missing cells.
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
        The arcs that `max_clique_cells` refused.

    Examples
    --------
    >>> import numpy as np
    >>> rain, hose, luck = np.random.default_rng(0).random((3, 1_000)) < [[0.3], [0.3], [0.05]]
    >>> garden = pd.DataFrame({"wet": rain | hose | luck, "rain": rain, "hose": hose})
    >>> DecisionGraphSearch(show_progress=False).fit(garden).summary()
    3 nodes, 2 arcs, 4 leaves
    4 parameters, where full tables would have 6
    """

    def __init__(
        self,
        *,
        n_estimators: int = 1,
        expert_knowledge: ExpertKnowledge | None = None,
        max_indegree: int | None = None,
        max_leaves: int | None = None,
        min_samples_leaf: float | None = None,
        max_clique_cells: MaxCliqueCells = "auto",
        n_restarts: int = 0,
        time_limit: float | None = None,
        missing: Missing = "em",
        bins: Bins | None = None,
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        random_state: int | None = 0,
        n_jobs: int | None = 1,
        show_progress: bool = True,
    ) -> None:
        self.n_estimators = n_estimators
        self.expert_knowledge = expert_knowledge
        self.max_indegree = max_indegree
        self.max_leaves = max_leaves
        self.min_samples_leaf = min_samples_leaf
        self.max_clique_cells = max_clique_cells
        self.n_restarts = n_restarts
        self.time_limit = time_limit
        self.state_names = state_names
        self.missing_values = missing_values
        self.missing = missing
        self.bins = bins
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.show_progress = show_progress

    def summary(self) -> Summary:
        """Return the network's size, and what the clique budget refused."""
        check_is_fitted(self, "model_")
        return Summary.of(self.model_, len(self.removed_edges_), self._bound_cost)

    def _learn(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> Findings:
        data = self._encode(frame, sample_weight)
        constraints = Constraints(
            data.names, expert_knowledge=self.expert_knowledge, max_indegree=self.max_indegree
        )
        constraints.isolate(data.constant_variables())
        limits = Limits(
            math.inf if self.max_indegree is None else self.max_indegree,
            self.max_leaves or math.inf,
            self.min_samples_leaf or 0,
        )
        search = NetworkSearch(
            constraints,
            limits,
            max_clique_cells=self.max_clique_cells,
            time_limit=self.time_limit,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )
        data = complete(
            data,
            lambda rows: search.run(rows).conditionals,
            random_state=self.random_state,
            is_late=lambda: search.is_late(_EM_SHARE_OF_TIME),
            show_progress=self.show_progress,
        )
        conditionals, wanted, cost = search.run(
            data, int(self.n_restarts), int(self.n_estimators), self.show_progress
        )
        self.order_ = [data.names[variable] for variable in search.order]
        self.removed_edges_ = refused_arcs(data.names, wanted, conditionals)
        self._bound_cost = cost / data.n_rows
        self.model_ = search.local.families.network(conditionals)
        return Findings(self.model_, search.score)

    def _check_options(self) -> None:
        super()._check_options()
        self._check_number("n_estimators", least=1, whole=True, optional=False)
        self._check_number("max_leaves", least=1, whole=True, optional=True)
        self._check_number("min_samples_leaf", least=0, whole=False, optional=True)
        self._check_number("n_restarts", least=0, whole=True, optional=False)
        self._check_number("time_limit", least=0, whole=False, optional=True)
