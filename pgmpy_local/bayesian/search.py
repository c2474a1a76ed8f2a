"""The recommended learner, which needs no order and has nothing to tune."""

from collections.abc import Collection, Hashable

import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.causal_discovery import ExpertKnowledge
from sklearn.utils.validation import check_is_fitted

from pgmpy_local._typing import StateNames
from pgmpy_local.bayesian.completion import complete
from pgmpy_local.bayesian.learner import BayesianLearner
from pgmpy_local.bayesian.local_search import Node
from pgmpy_local.bayesian.network_search import NetworkSearch
from pgmpy_local.bayesian.summary import Summary
from pgmpy_local.data import Bins, Missing
from pgmpy_local.structure import DEFAULT_MAX_CLIQUE_CELLS, Constraints, Findings, report_removed

_EM_SHARE_OF_TIME = 0.4


class DecisionGraphSearch(BayesianLearner):
    """Learns a compact Bayesian network from discrete columns in any order.

    It searches for an order of the variables. Each node then gets the best of a merged table, a
    pooled table and a grown graph over its predecessors, with a prior chosen from its own counts.

    Parameters
    ----------
    n_estimators
        With more than 1, each node averages that many graphs, grown on subsamples. That predicts
        better, above all on densely dependent data, but leaves no few rules to read. Try 30.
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
        The arcs that `max_clique_cells` cost.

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
        max_clique_cells: int | None = DEFAULT_MAX_CLIQUE_CELLS,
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
        """Return the network's size, and what the clique bound cost."""
        check_is_fitted(self, "model_")
        return Summary.of(self.model_, len(self.removed_edges_), self._bound_cost)

    def _learn(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> Findings:
        data = self._encode(frame, sample_weight)
        constraints = Constraints(
            data.names, expert_knowledge=self.expert_knowledge, max_indegree=self.max_indegree
        )
        constraints.isolate(data.constant_variables())
        search = NetworkSearch(
            constraints,
            max_indegree=self.max_indegree,
            time_limit=self.time_limit,
            random_state=self.random_state,
            n_jobs=self.n_jobs,
        )
        data = complete(
            data,
            search.conditionals,
            random_state=self.random_state,
            is_late=lambda: search.is_late(_EM_SHARE_OF_TIME),
            show_progress=self.show_progress,
        )
        nodes = search.run(data, int(self.n_restarts), self.show_progress)
        self.order_ = [data.names[variable] for variable in search.order]

        kept = search.within_bound(nodes, self.max_clique_cells)
        wanted, cost = [node.parents for node in nodes], _score_of(nodes) - _score_of(kept)
        if averages := self.n_estimators > 1:
            nodes, kept = search.averaged(
                kept, int(self.n_estimators), self.max_clique_cells, self.show_progress
            )
            wanted = [
                tuple(dict.fromkeys(a + b.parents)) for a, b in zip(wanted, nodes, strict=True)
            ]
            cost += _score_of(nodes) - _score_of(kept)
        self.removed_edges_ = report_removed(
            wanted, [node.parents for node in kept], data.names, self.max_clique_cells
        )
        self._bound_cost = cost / data.n_rows

        conditionals = search.estimated(kept, averages and self.show_progress)
        self.model_ = search.local.families.network(conditionals)
        return Findings(self.model_, lambda *family: search.relearned(*family).score)

    def _check_options(self) -> None:
        super()._check_options()
        self._check_number("n_estimators", least=1, whole=True, optional=False)
        self._check_number("n_restarts", least=0, whole=True, optional=False)
        self._check_number("time_limit", least=0, whole=False, optional=True)


def _score_of(nodes: list[Node]) -> float:
    return sum(node.score for node in nodes)
