"""Learning a possibilistic network from imprecise rows.

The search is that for Bayesian networks, but a family's table holds degrees in place of counts, and
two leaves merge by their maximum in place of their sum. See Borgelt and Kruse, "Local structure
learning in graphical models", and `fitting` for where the defaults depart from them.
"""

from collections.abc import Collection, Hashable, Iterable
from typing import ClassVar

import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local._options import OptionRules
from pgmpy_local._pgmpy import add_structure
from pgmpy_local._typing import StateNames, StateSets
from pgmpy_local.base import Findings, Learner, ReturnType
from pgmpy_local.data import Bins, Dataset, WeightType, read_table
from pgmpy_local.data.binning import NO_AIMS, Aims
from pgmpy_local.local import Merging
from pgmpy_local.measures import Measure
from pgmpy_local.model import DecisionGraph
from pgmpy_local.possibilistic.fitting import DEFAULT_MEASURE, FactorFitter, settled_weight_type
from pgmpy_local.possibilistic.network import PossibilisticNetwork
from pgmpy_local.possibilistic.projections import Projection
from pgmpy_local.possibilistic.records import Records
from pgmpy_local.structure import MaxCliqueCells
from pgmpy_local.structure.greedy import (
    GREEDY_RULES,
    GreedySettings,
    LocalStructure,
    search_greedily,
)


class PossibilisticSearch(Learner):
    """Learns a possibilistic network from rows whose cells may be missing or sets of states.

    As in `K2Search`, each node takes the best parent among its predecessors for as long as that
    improves the measure. Its factor holds, for each combination of its family's states, the share
    of the rows that allow it. For Borgelt and Kruse's method, pass ``projection="exact"``,
    ``merging="unrestricted"`` and one of their measures, such as "specificity_gain".

    A missing cell allows every state. A set, list, range or array allows its members, a
    `pandas.Interval` allows the numbers or bins that it touches, and a code in `state_sets` stands
    for either. An empty set is an error, and so is a set with a missing member. So is a tuple, or
    text such as ``"{'A', 'G'}"``, which may mean one state or several: convert it, list it in
    `state_sets`, or make the column categorical to keep it whole.

    There is no likelihood. `score` hides each precise cell in turn, and returns the share that
    `PossibilisticInference.predict` gets right from the rest of the row. A value that is no state
    counts as wrong.

    Parameters
    ----------
    order
        Every column. By default the columns' own order, sorted by the tiers of `expert_knowledge`
        if it has any.
    measure
        One of `measures.names()`, or a `measures.Measure`. A possibilistic one judges the degrees.
        Any other judges counts, in which an imprecise row is split evenly among what it allows.
    merging
        None keeps each degree as it is. "unrestricted", "levelwise" and "annealing" merge leaves,
        which gives fewer rules. A merged leaf keeps the greater degrees, and a configuration that
        no row allows keeps degree 0.
    local_structure
        "after" chooses parents on plain tables and then merges. "joint" scores each candidate
        parent after merging.
    max_indegree
        The most parents that a node may have. With more, more new rows have degree 0. The
        possibilistic measures charge nothing for a parent, so they need this limit.
    min_improvement
        The least gain in the measure for which a parent is added.
    projection
        "upper" stores the share of the rows that allow a combination. "exact" stores the greatest
        share that allows any one complete row with it, which is a tighter bound. But in a wide
        table few rows repeat, so those shares hardly differ. "exact" also intersects the rows, and
        is refused if very many imprecise ones overlap.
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
    bins
        "auto" learns the cut points of every continuous column, a number makes that many equally
        filled bins, and None leaves whole numbers as states. A dict gives some columns one of
        those or their cut points, and the others get "auto".
    state_names
        For some variables, all their states in order. By default, those that the data mentions.
    missing_values
        Values that mark a missing cell, besides NaN, None and ``pd.NA``.
    state_sets
        Codes that stand for sets of states, such as ``{"R": {"A", "G"}}``; or, if they hold only in
        some columns, such a mapping for each of those. A code for every column is an error in a
        column that has none of the states that the codes stand for, unless `state_names` lists it.
    weight_type
        What `sample_weight` means, as in `K2Search`. With a possibilistic measure, "auto" takes
        weights of any scale.
    n_jobs
        The number of threads; -1 uses every core. The result does not depend on it.
    show_progress
        Whether to show a progress bar.

    Attributes
    ----------
    model_ : PossibilisticNetwork
        The network with its factors.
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
    >>> data = pd.DataFrame({"sky": ["sun", "sun", None, "rain"], "wet": [0, 0, 1, {0, 1}]})
    >>> search = PossibilisticSearch(show_progress=False).fit(pd.concat([data] * 25))
    >>> search.model_.get_factors("wet").rules()
    Poss(wet, sky): 2 leaves for 2 parent configurations
        0      1  when
    0.250  0.500  sky = rain
    0.500  0.250  sky = sun
    """

    _rules: ClassVar[OptionRules] = GREEDY_RULES

    def __init__(
        self,
        *,
        order: Iterable[Hashable] | None = None,
        measure: str | Measure = DEFAULT_MEASURE,
        merging: Merging | None = None,
        local_structure: LocalStructure = "after",
        max_indegree: int | None = 2,
        min_improvement: float = 0.0,
        projection: Projection = "upper",
        expert_knowledge: ExpertKnowledge | None = None,
        root_nodes: Collection[Hashable] | None = None,
        start_dag: DAG | None = None,
        return_type: ReturnType = "dag",
        max_clique_cells: MaxCliqueCells = "auto",
        bins: Bins | None = None,
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        state_sets: StateSets | None = None,
        weight_type: WeightType = "auto",
        n_jobs: int | None = 1,
        show_progress: bool = True,
    ) -> None:
        self.order = order
        self.measure = measure
        self.merging = merging
        self.local_structure = local_structure
        self.max_indegree = max_indegree
        self.min_improvement = min_improvement
        self.projection = projection
        self.expert_knowledge = expert_knowledge
        self.root_nodes = root_nodes
        self.start_dag = start_dag
        self.return_type = return_type
        self.max_clique_cells = max_clique_cells
        self.bins = bins
        self.state_names = state_names
        self.missing_values = missing_values
        self.state_sets = state_sets
        self.weight_type = weight_type
        self.n_jobs = n_jobs
        self.show_progress = show_progress

    def _read(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> Dataset:
        data = read_table(
            frame,
            state_names=self.state_names,
            sample_weight=sample_weight,
            weight_type=settled_weight_type(self.weight_type, sample_weight, frame, self.measure),
            missing_values=self.missing_values,
            bins=self.bins,
            aims=self._aims(),
            state_sets=self.state_sets,
            may_be_blank=True,
        )
        self._schema = data.schema
        return data.discrete()

    def _aims(self) -> Aims:
        return NO_AIMS

    def _learn(self, data: Dataset) -> Findings:
        along = self._constraints(data).along(self.order)
        fitter = FactorFitter(data, self.measure, self.merging, self.projection)
        graphs, self.removed_edges_, scorer = search_greedily(
            fitter, along, GreedySettings.of(self)
        )
        self.order_ = along.order
        self.model_ = self._network(fitter, graphs)
        known = self._known_directions().along(self.order_)
        return Findings(self.model_, data.names, scorer.score, known)

    def _network(self, fitter: FactorFitter, graphs: list[DecisionGraph]) -> PossibilisticNetwork:
        parents = [graph.parents for graph in graphs]
        model = add_structure(PossibilisticNetwork(), fitter.schema.names, parents)
        model.add_factors(*map(fitter.factor, graphs))
        model._keep_reading(fitter.schema, self.missing_values, self.state_sets)
        return model

    def _score_rows(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> float:
        chooser = self.model_._chooser()
        rows = chooser.network.schema.encode_sample(frame, sample_weight, unseen="state")
        return chooser.share_predicted(Records.of(rows))
