"""Borgelt and Kruse's learner: greedy parents along an order, and merged leaves."""

from collections.abc import Collection, Hashable, Iterable
from typing import ClassVar

from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local import measures
from pgmpy_local._options import RANDOM_STATE, OptionRules
from pgmpy_local._typing import StateNames, StateSets
from pgmpy_local.base import Findings, ReturnType
from pgmpy_local.bayesian.base import BayesianLearner
from pgmpy_local.bayesian.em import Round, complete
from pgmpy_local.bayesian.network import build_network
from pgmpy_local.bayesian.scoring_method import ScoringMethod, measure_of
from pgmpy_local.data import Bins, Counter, Dataset, Missing, WeightType
from pgmpy_local.data.arrangement import by_label
from pgmpy_local.data.reading import MISSING_RULE
from pgmpy_local.local import Fitter, Limits, Merging
from pgmpy_local.local.effects import keep_effects
from pgmpy_local.local.updating import by_configuration
from pgmpy_local.measures import AdaptiveDirichlet, Measure
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import Constraints, MaxCliqueCells
from pgmpy_local.structure.budget import check_required
from pgmpy_local.structure.greedy import (
    GREEDY_RULES,
    GreedySettings,
    LocalStructure,
    search_greedily,
)


class K2Search(BayesianLearner):
    """Learns a Bayesian network with decision-graph CPDs, given an order of the variables.

    Each node takes the best parent among its predecessors for as long as that improves the measure,
    and its leaves are merged. A parent that the leaves then do not depend on is dropped.

    Parameters
    ----------
    order
        Every column, causes before their effects. By default the columns' own order, sorted by the
        tiers of `expert_knowledge` if it has any.
    measure
        One of `measures.names("probabilistic")`, or a `measures.Measure`.
    scoring_method
        In place of `measure`, pgmpy's "k2", "bdeu", "bic-d" or "aic-d", or an instance of one,
        whose own data is ignored.
    merging
        "unrestricted", "levelwise", "annealing", or None for plain tables.
    local_structure
        "after" chooses parents on plain tables and then merges. "joint" scores each candidate
        parent after merging.
    max_indegree
        The most parents that a node may have.
    min_improvement
        The least gain in the measure for which a parent is added.
    expert_knowledge
        pgmpy's required and forbidden edges, search space and temporal order.
    root_nodes
        The columns that have no causes among the others, and so get no parents.
    start_dag
        A graph or an earlier `model_`, whose arcs give the order in place of `order`. It may lack
        columns and have latent nodes.
    return_type
        With "pdag" or "cpdag", `causal_graph_` is a pgmpy `PDAG`. The order directs all its arcs.
    max_clique_cells
        The largest table that variable elimination may need. If not all arcs fit, those that gain
        most are kept. "auto" keeps pgmpy's queries quick, and None lifts the bound.
    missing
        What to do with missing cells: "em" infers them, "state" makes them a state of their own,
        and "drop" leaves out their rows. "auto" infers them, except for those that another column
        decides, as with a skipped question. Those are a state.
    bins
        "auto" learns the cut points of every continuous column, a number makes that many equally
        filled bins, and None leaves whole numbers as states. A dict gives some columns one of
        those or their cut points, and the others get "auto".
    state_names
        For some variables, all their states in order. By default, those in the data.
    missing_values
        Values that mark a missing cell, besides NaN, None and ``pd.NA``.
    state_sets
        Codes for imprecise cells, as in ``{"R": {"A", "G"}, "<5": pd.Interval(0, 5)}``, or a dict
        of such codes by column. A cell may also be a set or an interval itself. EM infers them.
    weight_type
        Whether `sample_weight` holds a "frequency" for each row, or a "relative" weight, as in a
        survey. "auto" takes weights as relative, but asks if they add up to clearly more than the
        rows.
    random_state
        The seed of the draws that stand in for missing cells.
    n_jobs
        The number of threads; -1 uses every core. The result does not depend on it.
    show_progress
        Whether to show a progress bar.

    Attributes
    ----------
    model_ : DecisionGraphNetwork
        The network with its CPDs.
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
    >>> import pandas as pd
    >>> data = pd.DataFrame({"day": ["Fri", "Sat", "Sun"] * 9, "open": [True, False, False] * 9})
    >>> search = K2Search(show_progress=False).fit(data)
    >>> list(search.model_.edges), search.model_.get_cpds("open").n_leaves
    ([('day', 'open')], 2)
    """

    _rules: ClassVar[OptionRules] = {
        **GREEDY_RULES,
        "missing": MISSING_RULE,
        "random_state": RANDOM_STATE,
    }

    def __init__(
        self,
        *,
        order: Iterable[Hashable] | None = None,
        measure: str | Measure = "adaptive_dirichlet",
        scoring_method: ScoringMethod | None = None,
        merging: Merging | None = "unrestricted",
        local_structure: LocalStructure = "after",
        max_indegree: int | None = None,
        min_improvement: float = 0.0,
        expert_knowledge: ExpertKnowledge | None = None,
        root_nodes: Collection[Hashable] | None = None,
        start_dag: DAG | None = None,
        return_type: ReturnType = "dag",
        max_clique_cells: MaxCliqueCells = "auto",
        missing: Missing = "auto",
        bins: Bins | None = None,
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        state_sets: StateSets | None = None,
        weight_type: WeightType = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = 1,
        show_progress: bool = True,
    ) -> None:
        self.order = order
        self.measure = measure
        self.scoring_method = scoring_method
        self.merging = merging
        self.local_structure = local_structure
        self.max_indegree = max_indegree
        self.min_improvement = min_improvement
        self.expert_knowledge = expert_knowledge
        self.root_nodes = root_nodes
        self.start_dag = start_dag
        self.return_type = return_type
        self.max_clique_cells = max_clique_cells
        self.state_names = state_names
        self.missing_values = missing_values
        self.state_sets = state_sets
        self.weight_type = weight_type
        self.missing = missing
        self.bins = bins
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.show_progress = show_progress

    def _measure(self) -> Measure:
        measure = measures.get(self.measure, "probabilistic")
        if self.scoring_method is None:
            return measure
        if measure != AdaptiveDirichlet():
            raise ValueError("Pass either measure or scoring_method, which is pgmpy's word for it.")
        return measure_of(self.scoring_method)

    def _learn(self, data: Dataset) -> Findings:
        data = data.discrete()
        measure = self._measure()
        columns = data.names
        if self.order is not None:  # EM draws the variables by position.
            data = by_label(data, first=Constraints(columns).along(self.order).order)
        along = self._constraints(data).along(self.order)
        if data.gaps is not None:  # EM would take long before the search refused them.
            check_required(data.schema, along.required, self.max_clique_cells)
        settings = GreedySettings.of(self)

        def learn(this: Round) -> list[DecisionGraph]:
            fitter = Fitter(Counter(this.rows), measure, self.merging)
            graphs, _, _ = search_greedily(fitter, along, settings._replace(show_progress=False))
            return graphs

        completed = complete(
            data, learn, self.random_state, given=along.required, show_progress=self.show_progress
        )
        counter = Counter(completed.expected)
        fitter = Fitter(counter, measure, self.merging)
        graphs, self.removed_edges_, scorer = search_greedily(fitter, along, settings)
        # The papers' measures are left as they were published.
        if isinstance(measure, AdaptiveDirichlet):
            graphs = [keep_effects(g, counter, along.required[g.child], Limits()) for g in graphs]
        if not self.merging:
            graphs = list(map(by_configuration, graphs))
        self.order_ = along.order
        self.model_ = build_network(data.schema, graphs, nodes=columns)
        known = self._known_directions().along(self.order_)
        return Findings(self.model_, data.names, scorer.score, known)
