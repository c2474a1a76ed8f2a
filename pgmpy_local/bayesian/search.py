"""The recommended learner, which needs no order and has nothing to tune."""

import math
import time
from collections.abc import Collection, Hashable
from functools import partial
from typing import ClassVar, Self

from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge
from sklearn.utils.validation import check_is_fitted

from pgmpy_local import _options as options
from pgmpy_local._typing import StateNames, StateSets
from pgmpy_local.base import Findings, ReturnType
from pgmpy_local.bayesian.averaging import average
from pgmpy_local.bayesian.base import BayesianLearner
from pgmpy_local.bayesian.latent import LatentClasses, add_classes, are_segments, matched_classes
from pgmpy_local.bayesian.network import DecisionGraphNetwork, build_network
from pgmpy_local.bayesian.rough_classes import rough_classes
from pgmpy_local.bayesian.scoring_method import ScoringMethod, measure_of
from pgmpy_local.bayesian.segments import LATENT, MOST_SEGMENTS, class_schema
from pgmpy_local.bayesian.stages import (
    Estimated,
    Grown,
    Settings,
    estimate_all,
    grow_completed,
)
from pgmpy_local.bayesian.summary import Summary
from pgmpy_local.data import Bins, Dataset, Missing, WeightType
from pgmpy_local.data.arrangement import by_content, by_label
from pgmpy_local.data.binning import Aims
from pgmpy_local.data.limits import MAX_STATES
from pgmpy_local.data.reading import MISSING_RULE
from pgmpy_local.local import Limits
from pgmpy_local.measures import Measure
from pgmpy_local.structure import Constraints, MaxCliqueCells


class DecisionGraphSearch(BayesianLearner):
    """Learns a compact Bayesian network from a table, with its columns in any order.

    It searches for an order of the variables. Each node then gets the better of a table and a
    binary tree over its predecessors, with merged leaves and a prior chosen from its own counts.

    Parameters
    ----------
    latent_classes
        Adds the hidden node "latent_class" with that many states, from the largest class down.
        "auto" finds few where there are few, many where many predict better, and else one.
    n_estimators
        With more than 1, each node averages that many graphs, grown on subsamples; try 30. With
        latent classes, that many runs stand side by side as more states; try 5. Both predict
        better, above all on densely dependent data, but their rules are too many to read.
    scoring_method
        pgmpy's "k2", "bdeu", "bic-d" or "aic-d", or an instance of one, whose own data is ignored.
        That score of plain tables then chooses the arcs. By default the leaves have a say in those,
        which fits better. It goes with neither `latent_classes` nor `n_estimators`.
    expert_knowledge
        pgmpy's required and forbidden edges, search space and temporal order.
    root_nodes
        The columns that have no causes among the others, and so get no parents.
    start_dag
        A graph or an earlier `model_` to begin from. Its arcs stay if the rows support them, and
        keep their directions where the rows cannot tell. It may lack columns and have latent nodes.
    return_type
        With "pdag" or "cpdag", `causal_graph_` is a pgmpy `PDAG`, in which an arc is undirected
        unless the rows or what you know direct it. `model_` is the same.
    max_indegree
        The most parents that a node may have.
    max_leaves
        The most leaves that a node may have before they are merged. That keeps its rules few. A
        tree never has more than 4,096.
    min_samples_leaf
        The fewest rows, or the least weight, that a leaf may have.
    max_clique_cells
        The largest table that variable elimination may need. If not all arcs fit, those that gain
        most are kept. "auto" keeps pgmpy's queries quick, and None lifts the bound.
    n_restarts
        How many more searches to run from random orders. The best result is kept.
    time_limit
        The seconds after which to finish with the best network so far. Finishing takes a little
        longer, and the result then depends on the machine.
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
        The seed of the search, and of the draws that stand in for missing cells.
    n_jobs
        The number of threads; -1 uses every core. The result does not depend on it.
    show_progress
        Whether to show progress bars.

    Attributes
    ----------
    model_ : DecisionGraphNetwork
        The network, with decision-graph CPDs.
    causal_graph_ : pgmpy.base.DAG
        Its structure alone.
    adjacency_matrix_ : pandas.DataFrame
        1 where the row's variable is a parent of the column's.
    order_ : list
        The order that the arcs follow.
    removed_edges_ : list of tuple
        The arcs that `max_clique_cells` refused.
    class_evidence_ : pandas.DataFrame
        Only with `latent_classes`. For each number of classes that was tried: "log_likelihood",
        "n_parameters", "bic" (less is better), "log_evidence" (which "auto" goes by; more is
        better), the share of the "smallest_class", the relative "entropy" (1 if every row's class
        is certain), and whether it was "chosen". If "auto" chose more than 12 classes, it went by
        "held_out", the log-likelihood of a fifth of the rows.

    Notes
    -----
    Up to 12 latent classes are *segments*, which are there to be read: the arcs are learned again
    given the class, so few remain. More classes, or several runs, model a density: the arcs are
    those of the network without classes, and each leaf has a distribution for each class. All runs
    together may have 1,000 states. "auto" takes 32 classes if they clearly predict held-out rows
    best, and else the likeliest number of segments. It prefers arcs where they explain as much, so
    it can find too few classes if one column alone tells them apart. A given number of segments
    is found even then, and in a small table the bins of numbers are cut to keep them apart.

    The other options count the class. `expert_knowledge` may require or forbid arcs from
    "latent_class", and a search space that does not name it leaves them open. It is one of a node's
    `max_indegree` parents. It lies in nearly every clique, so many states leave less room for other
    arcs. The network without classes may take half of the `time_limit`.

    `max_leaves` and `min_samples_leaf` limit a density's leaves before those are split by class.
    In averaging they limit each tree, and not the average.

    Examples
    --------
    >>> import numpy as np
    >>> import pandas as pd
    >>> rain, hose, luck = np.random.default_rng(0).random((3, 1_000)) < [[0.3], [0.3], [0.05]]
    >>> garden = pd.DataFrame({"wet": rain | hose | luck, "rain": rain, "hose": hose})
    >>> DecisionGraphSearch(show_progress=False).fit(garden).summary()
    3 nodes, 2 arcs, 4 leaves
    4 parameters, where full tables would have 6
    """

    _rules: ClassVar[options.OptionRules] = {
        "latent_classes": options.Number(1, MAX_STATES, True, "both", ["auto", None]),
        "n_estimators": options.POSITIVE_COUNT,
        "max_indegree": options.COUNT_OR_NONE,
        "max_leaves": options.POSITIVE_COUNT_OR_NONE,
        "min_samples_leaf": options.Number(0, others=[None]),
        "max_clique_cells": options.MAX_CLIQUE_CELLS,
        "n_restarts": options.COUNT,
        "time_limit": options.Number(0, others=[None]),
        "missing": MISSING_RULE,
        "random_state": options.RANDOM_STATE,
        "n_jobs": options.N_JOBS,
    }
    _original: DecisionGraphNetwork | None = None  # In a refit, the network from all rows.

    def __init__(
        self,
        *,
        latent_classes: LatentClasses = None,
        n_estimators: int = 1,
        scoring_method: ScoringMethod | None = None,
        expert_knowledge: ExpertKnowledge | None = None,
        root_nodes: Collection[Hashable] | None = None,
        start_dag: DAG | None = None,
        return_type: ReturnType = "dag",
        max_indegree: int | None = None,
        max_leaves: int | None = None,
        min_samples_leaf: float | None = None,
        max_clique_cells: MaxCliqueCells = "auto",
        n_restarts: int = 0,
        time_limit: float | None = None,
        missing: Missing = "auto",
        bins: Bins | None = "auto",
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        state_sets: StateSets | None = None,
        weight_type: WeightType = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = 1,
        show_progress: bool = True,
    ) -> None:
        self.latent_classes = latent_classes
        self.n_estimators = n_estimators
        self.scoring_method = scoring_method
        self.expert_knowledge = expert_knowledge
        self.root_nodes = root_nodes
        self.start_dag = start_dag
        self.return_type = return_type
        self.max_indegree = max_indegree
        self.max_leaves = max_leaves
        self.min_samples_leaf = min_samples_leaf
        self.max_clique_cells = max_clique_cells
        self.n_restarts = n_restarts
        self.time_limit = time_limit
        self.state_names = state_names
        self.missing_values = missing_values
        self.state_sets = state_sets
        self.weight_type = weight_type
        self.missing = missing
        self.bins = bins
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.show_progress = show_progress

    def summary(self) -> Summary:
        """Return the network's size, and what the clique budget refused."""
        check_is_fitted(self, "model_")
        return Summary.of(self.model_, len(self.removed_edges_), self._bound_cost)

    def _learn(self, data: Dataset) -> Findings:
        data = self._arranged(data.discrete())
        names = list(data.names)
        if self.latent_classes:
            if LATENT in names:
                raise ValueError(
                    f"The class is called {LATENT!r}, and so is a column. Rename that."
                )
            names.append(LATENT)
        constraints = self._constraints(data, LATENT if self.latent_classes else None)
        settings = self._settings(constraints)

        if self.latent_classes:
            graphs, grown = self._learn_with_classes(data, constraints, settings)
            schema = class_schema(data.schema, n_classes=graphs[-1].values.size)
            latents = [LATENT]
        else:
            graphs, grown = self._learn_without_classes(data, constraints, settings)
            schema = data.schema
            latents = []

        self.model_ = build_network(schema, graphs, nodes=[*self._schema.names, *latents])
        self.model_.latents = set(latents)
        self.order_ = latents + [name for name in grown.along.order if name not in latents]
        self.removed_edges_ = grown.budget.refused_arcs(graphs[: len(data.names)])
        self._bound_cost = grown.budget_cost / data.n_rows
        return Findings(self.model_, names, grown.score)

    def _learn_without_classes(
        self, data: Dataset, constraints: Constraints, settings: Settings
    ) -> Estimated:
        grown, _ = grow_completed(data, constraints, settings)
        return self._estimate(grown, settings)

    def _learn_with_classes(
        self, data: Dataset, constraints: Constraints, settings: Settings
    ) -> Estimated:
        assert self.latent_classes is not None
        hurried = settings.with_half_the_time()
        plain, last = grow_completed(data, constraints.without_last(), hurried)

        # Equal rows are fitted as one, unless they may differ in their drawn cells.
        rows = data.distinct() if data.gaps is None else last
        n_runs = int(self.n_estimators)
        estimated, self.class_evidence_ = add_classes(
            rows, plain, constraints, settings, self.latent_classes, n_runs
        )
        if self._original is None:
            return estimated
        return Estimated(matched_classes(estimated.graphs, self._original, rows), estimated.grown)

    def _settled(self) -> Self:
        settled = super()._settled()
        if self.latent_classes:
            # A question about a class must mean the same class in every refit.
            settled._original = self.model_
            if self.latent_classes == "auto":
                n_states = self.model_.get_cardinality(LATENT)
                is_density = n_states > MOST_SEGMENTS
                settled.n_estimators = self.n_estimators if is_density else 1
                settled.latent_classes = int(n_states // settled.n_estimators)
        return settled

    def _arranged(self, data: Dataset) -> Dataset:
        """Sort the rows and columns, so that their order changes nothing."""
        return by_content(by_label(data), self.n_jobs)

    def _aims(self) -> Aims:
        aims = super()._aims()
        if not are_segments(self.latent_classes, self.n_estimators):
            return aims
        guess = partial(rough_classes, n_classes=self.latent_classes, seed=self.random_state)
        return aims._replace(find_classes=guess)

    def _estimate(self, grown: Grown, settings: Settings) -> Estimated:
        """Turn the nodes' counts into distributions, and average if there are more estimators."""
        estimated = Estimated(estimate_all(grown, settings.limits), grown)
        if self.n_estimators == 1:
            return estimated
        return average(estimated, int(self.n_estimators), settings)

    def _settings(self, constraints: Constraints) -> Settings:
        limits = Limits(
            max_indegree=constraints.max_indegree,
            max_leaves=self.max_leaves or math.inf,
            min_samples_leaf=self.min_samples_leaf or 0,
        )
        time_limit = math.inf if self.time_limit is None else self.time_limit
        return Settings(
            limits=limits,
            max_clique_cells=self.max_clique_cells,
            n_restarts=int(self.n_restarts),
            random_state=self.random_state,
            n_jobs=self.n_jobs,
            show_progress=self.show_progress,
            deadline=time.time() + time_limit,
            measure=self._measure(),
        )

    def _measure(self) -> Measure | None:
        """Return the measure that is to choose the arcs, if the user has named one."""
        if self.scoring_method is None:
            return None
        if self.latent_classes or self.n_estimators > 1:
            raise ValueError(
                "latent_classes and n_estimators choose arcs in their own ways. Leave them out, or "
                "else scoring_method."
            )
        return measure_of(self.scoring_method)
