"""The recommended learner, which needs no order and has nothing to tune."""

import math
import time
from collections.abc import Collection, Hashable
from dataclasses import dataclass
from typing import ClassVar, Self

import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.causal_discovery import ExpertKnowledge
from pgmpy.models import DiscreteBayesianNetwork
from sklearn.utils.validation import check_is_fitted

from pgmpy_local import _options as options
from pgmpy_local._typing import StateNames
from pgmpy_local.base import Findings
from pgmpy_local.bayesian.base import BayesianLearner
from pgmpy_local.bayesian.em import Completed, Round, complete
from pgmpy_local.bayesian.latent import ClassSearch, LatentClasses
from pgmpy_local.bayesian.network import build_network
from pgmpy_local.bayesian.segments import LATENT, class_schema
from pgmpy_local.bayesian.stages import Grown, Settings, average, estimate_all, find_order, grow
from pgmpy_local.data import Bins, Counter, Dataset, Missing, WeightType
from pgmpy_local.data.arrangement import by_content, by_label
from pgmpy_local.data.limits import MAX_STATES
from pgmpy_local.data.reading import MISSING_RULE
from pgmpy_local.local import Limits
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import Constraints, MaxCliqueCells
from pgmpy_local.structure.budget import check_required

_EM_SHARE_OF_TIME = _PLAIN_SHARE_OF_TIME = 0.4


@dataclass(frozen=True, repr=False)
class Summary:
    """The size of a network of decision graphs.

    Attributes
    ----------
    n_parameters, n_table_parameters
        The free parameters, and those that full tables over the same parents would have.
    n_removed_arcs, bound_cost
        The arcs that the budget refused, and what the nodes' scores lost by it, in nats a row.
    """

    n_nodes: int
    n_arcs: int
    n_leaves: int
    n_parameters: int
    n_table_parameters: int
    n_removed_arcs: int
    bound_cost: float

    @classmethod
    def of(cls, model: DiscreteBayesianNetwork, n_removed_arcs: int, bound_cost: float) -> Self:
        """Count the leaves of a network."""
        n_leaves = [cpd.n_leaves for cpd in model.cpds]
        n_free = [int(cpd.variable_card) - 1 for cpd in model.cpds]
        return cls(
            n_nodes=len(model),
            n_arcs=len(model.edges),
            n_leaves=sum(n_leaves),
            n_parameters=sum(a * b for a, b in zip(n_leaves, n_free, strict=True)),
            n_table_parameters=sum(cpd.get_values()[1:].size for cpd in model.cpds),
            n_removed_arcs=n_removed_arcs,
            bound_cost=float(bound_cost),
        )

    def __repr__(self) -> str:
        sizes = {"node": self.n_nodes, "arc": self.n_arcs, "leaf": self.n_leaves}
        lines = [
            ", ".join(_counted(count, thing) for thing, count in sizes.items()),
            f"{_counted(self.n_parameters, 'parameter')}, where full tables would have "
            f"{self.n_table_parameters:,}",
        ]
        if self.n_removed_arcs:
            lines.append(
                f"max_clique_cells refused {_counted(self.n_removed_arcs, 'arc')}, which cost "
                f"{self.bound_cost:.3g} nats a row"
            )
        return "\n".join(lines)


def _counted(count: int, thing: str) -> str:
    return f"{count:,} {thing if count == 1 else 'leaves' if thing == 'leaf' else thing + 's'}"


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
    expert_knowledge
        pgmpy's required and forbidden edges, search space and temporal order.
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

    Examples
    --------
    >>> import numpy as np
    >>> rain, hose, luck = np.random.default_rng(0).random((3, 1_000)) < [[0.3], [0.3], [0.05]]
    >>> garden = pd.DataFrame({"wet": rain | hose | luck, "rain": rain, "hose": hose})
    >>> DecisionGraphSearch(show_progress=False).fit(garden).summary()
    3 nodes, 2 arcs, 4 leaves
    4 parameters, where full tables would have 6
    """

    _rules: ClassVar[options.Rules] = {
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

    def __init__(
        self,
        *,
        latent_classes: LatentClasses = None,
        n_estimators: int = 1,
        expert_knowledge: ExpertKnowledge | None = None,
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
        weight_type: WeightType = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = 1,
        show_progress: bool = True,
    ) -> None:
        self.latent_classes = latent_classes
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

    def _learn(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> Findings:
        data = self._arranged(self._encode(frame, sample_weight))
        names = [*data.names, LATENT] if (has_class := bool(self.latent_classes)) else data.names
        if names.count(LATENT) > 1:
            raise ValueError(f"The class is called {LATENT!r}, and so is a column. Rename that.")
        constant = data.constant_variables()
        constraints = Constraints(
            names, self.expert_knowledge, self.max_indegree, constant, has_class
        )
        schema, settings = data.schema, self._settings(constraints)

        if self.latent_classes:
            hurried = settings._replace(time_limit=settings.time_limit * _PLAIN_SHARE_OF_TIME)
            completed, _, plain = self._grow(data, constraints.without_last(), hurried)
            rows = data.distinct() if data.gaps is None else completed.last
            search = ClassSearch(rows, plain, constraints, settings, int(self.n_estimators))
            graphs, grown = search.run(self.latent_classes)
            schema, cost = class_schema(schema, graphs[-1].values.size), grown.cost
            self.order_ = list(dict.fromkeys([LATENT, *grown.along.order]))
        else:
            _, counter, grown = self._grow(data, constraints, settings)
            graphs, cost = self._estimate(counter, grown, settings)
            self.order_ = grown.along.order

        self._bound_cost = cost / data.n_rows
        self.removed_edges_ = grown.budget.refused_arcs(graphs[: len(data.names)])
        latents = names[len(data.names) :]
        self.model_ = build_network(schema, graphs, nodes=[*self._schema.names, *latents])
        self.model_.latents = set(latents)
        return Findings(self.model_, names, grown.score)

    def _arranged(self, data: Dataset) -> Dataset:
        return by_content(by_label(data))

    def _grow(
        self, data: Dataset, constraints: Constraints, settings: Settings
    ) -> tuple[Completed, Counter, Grown]:
        """Complete the rows, find an order, and grow the nodes along it."""
        if data.gaps is not None:  # EM would take long before the search refused them.
            check_required(data.schema, constraints.required, self.max_clique_cells)
        order = None  # Each search starts from the last one's order.

        def learn(this: Round) -> list[DecisionGraph]:
            nonlocal order
            # Each round tries other perturbations.
            brief = settings._replace(n_restarts=0, show_progress=False, random_state=this.number)
            found = find_order(Counter(this.sample), constraints, brief, start=order)
            order = found.order
            grown = grow(Counter(this.rows), constraints, found, brief)
            return [node.graph for node in grown.nodes]

        completed = complete(
            data,
            learn,
            self.random_state,
            anneal=True,
            deadline=settings.deadline(_EM_SHARE_OF_TIME),
            show_progress=self.show_progress,
        )
        counter = Counter(completed.expected)
        found = find_order(counter, constraints, settings, start=order)
        return completed, counter, grow(counter, constraints, found, settings)

    def _estimate(
        self, counter: Counter, grown: Grown, settings: Settings
    ) -> tuple[list[DecisionGraph], float]:
        """Return each node's graph of probabilities, and what the budget cost."""
        if self.n_estimators == 1:
            return estimate_all(grown), grown.cost
        return average(counter, grown, int(self.n_estimators), settings)

    def _settings(self, constraints: Constraints) -> Settings:
        return Settings(
            Limits(
                constraints.max_indegree, self.max_leaves or math.inf, self.min_samples_leaf or 0
            ),
            self.max_clique_cells,
            int(self.n_restarts),
            self.random_state,
            self.n_jobs,
            self.show_progress,
            started=time.time(),
            time_limit=math.inf if self.time_limit is None else self.time_limit,
        )
