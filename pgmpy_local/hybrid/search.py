"""The learner for tables of measurements, which needs no bins and has nothing to tune."""

import math
from collections.abc import Collection, Hashable
from typing import ClassVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge
from sklearn.utils.validation import check_is_fitted

from pgmpy_local import _options as options
from pgmpy_local._typing import Floats, Parents, StateNames, StateSets
from pgmpy_local.base import Findings, Learner, ReturnType
from pgmpy_local.data import Dataset, Missing, WeightType
from pgmpy_local.data.arrangement import by_content, by_label
from pgmpy_local.data.frames import select_rows
from pgmpy_local.data.mixed import VariableTypes
from pgmpy_local.hybrid.learning.node import learn_node
from pgmpy_local.hybrid.learning.reading import read_rows
from pgmpy_local.hybrid.learning.stages import Settings, learn
from pgmpy_local.hybrid.network import HybridNetwork
from pgmpy_local.hybrid.reading.regressions import HybridRegressions
from pgmpy_local.hybrid.reading.size import HybridSummary
from pgmpy_local.inference.densities import log_densities
from pgmpy_local.local import Limits
from pgmpy_local.model.hybrid import Formula


class HybridSearch(Learner):
    """Learns a network of numbers, dates and categories, with regressions in its leaves.

    It chooses a scale for each column, and an order of the columns. Each node then gets the slopes
    and the splits on earlier columns that pay, and leaves that agree are merged.

    Parameters
    ----------
    expert_knowledge
        pgmpy's required and forbidden edges, search space and temporal order. A required arc keeps
        its whole effect, however weak.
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
        The most leaves that a node may have before they are merged. With 1, every node is one
        regression. By default a node has at most 64.
    min_samples_leaf
        The fewest rows, or the least weight, that a leaf may have. It is never under 5. Past 32,768
        rows, splits are chosen on a sample, so the limit then holds only roughly.
    missing
        What to do with missing cells: "em" infers them, and "drop" leaves out their rows. "state"
        makes them a state of their own in columns that have states, and infers the others. "auto"
        does so only for those that another column decides, as with a skipped question.
    variable_types
        "continuous" or "nominal", for all columns or by column. By default, text and unordered
        categories are nominal, a few distinct numbers are ordered states, and other numbers and
        dates are continuous. Say "nominal" for numbers that are the codes of categories.
    state_names
        For some variables, all their states in order. By default, those in the data.
    missing_values
        Values that mark a missing cell, besides NaN, None and ``pd.NA``.
    state_sets
        Codes that stand for a set or a range, such as ``{"<0.5": pd.Interval(0, 0.5)}``; or such a
        mapping for each of some columns. A cell may also be a set or a `pandas.Interval` itself.
        Such cells are inferred, whatever `missing` says.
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
    model_ : HybridNetwork
        The network.
    causal_graph_ : pgmpy.base.DAG
        Its structure alone.
    adjacency_matrix_ : pandas.DataFrame
        1 where the row's variable is a parent of the column's.
    regressions_ : Mapping
        By node, a statsmodels result with the node's leaves and slopes, fitted on demand to the
        rows that observe it and its parents. It predicts from a table by column name. A number has
        `OLS`, or `WLS` if its spread varies on a straight scale. States have `Logit`, `MNLogit` or
        `OrderedModel`, whose continuous parents are z-scores. The labels are like ``ln(carat)``,
        ``[smoker = yes]`` and ``age:[smoker = yes]``. It has none of the node's learned curves,
        and no p-value allows for the search. Weights count as in `RegressionSearch`.
    order_ : list
        The order that the arcs follow.

    Examples
    --------
    >>> rng = np.random.default_rng(0)
    >>> people = pd.DataFrame({"age": rng.integers(20, 70, 500), "smokes": rng.random(500) < 0.3})
    >>> people["cost"] = 20 * people.age + 900 * people.smokes + rng.normal(0, 100, 500)
    >>> model = HybridSearch(show_progress=False).fit(people).model_
    >>> sorted(model.edges)
    [('age', 'cost'), ('smokes', 'cost')]
    """

    _rules: ClassVar[options.OptionRules] = {
        "max_indegree": options.COUNT_OR_NONE,
        "max_leaves": options.POSITIVE_COUNT_OR_NONE,
        "min_samples_leaf": options.Number(0, others=[None]),
        "random_state": options.RANDOM_STATE,
        "n_jobs": options.N_JOBS,
    }

    def __init__(
        self,
        *,
        expert_knowledge: ExpertKnowledge | None = None,
        root_nodes: Collection[Hashable] | None = None,
        start_dag: DAG | None = None,
        return_type: ReturnType = "dag",
        max_indegree: int | None = None,
        max_leaves: int | None = None,
        min_samples_leaf: float | None = None,
        missing: Missing = "auto",
        variable_types: VariableTypes | None = None,
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        state_sets: StateSets | None = None,
        weight_type: WeightType = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = 1,
        show_progress: bool = True,
    ) -> None:
        self.expert_knowledge = expert_knowledge
        self.root_nodes = root_nodes
        self.start_dag = start_dag
        self.return_type = return_type
        self.max_indegree = max_indegree
        self.max_leaves = max_leaves
        self.min_samples_leaf = min_samples_leaf
        self.missing = missing
        self.variable_types = variable_types
        self.state_names = state_names
        self.missing_values = missing_values
        self.state_sets = state_sets
        self.weight_type = weight_type
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.show_progress = show_progress

    def score_samples(self, X: pd.DataFrame) -> Floats:
        """Return each row's log-likelihood, in nats, with gaps integrated out.

        A number counts by its density, as in `DecisionGraphSearch`, so the two can be compared.
        Unlike `log_likelihood`, this gives every cell a chance of half a row in the training rows
        to be a stray from a broad distribution. So a typing error scores low, but not absurdly so.
        """
        check_is_fitted(self, "model_")
        return log_densities(self.model_, self._new_rows(X), self._n_rows)

    def summary(self) -> HybridSummary:
        """Return the network's size, and how many nodes it has of each kind."""
        check_is_fitted(self, "model_")
        return HybridSummary.of([cpd.law for cpd in self.model_.cpds], len(self.model_.edges))

    def _score_rows(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> float:
        rows = select_rows(frame, self._schema.names, self._schema.markers, sample_weight)
        return float(np.average(self.score_samples(rows.frame), weights=rows.weights))

    def _read(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> Dataset:
        data = read_rows(
            frame,
            sample_weight,
            weight_type=self.weight_type,
            missing=self.missing,
            variable_types=self.variable_types,
            state_names=self.state_names,
            missing_values=self.missing_values,
            state_sets=self.state_sets,
        )
        self._schema = data.schema
        self._n_rows = data.n_rows
        self._index = frame.index
        return data

    def _learn(self, data: Dataset) -> Findings:
        as_given = data
        data = by_content(by_label(data))
        constraints = self._constraints(data)
        limits = Limits(
            constraints.max_indegree, self.max_leaves or math.inf, self.min_samples_leaf or 0
        )
        settings = Settings(limits, self.random_state, self.n_jobs, self.show_progress)

        network, columns, plan = learn(data, constraints, settings)
        self.model_ = HybridNetwork.of(network, nodes=self._schema.names)
        self.regressions_ = HybridRegressions(as_given, network, self._index[as_given.positions])
        self.order_ = [data.names[variable] for variable in plan.order]

        def score(child: int, parents: Parents) -> float:
            variables, law = network.nodes[child]
            if isinstance(law, Formula) and len(parents) == len(variables[1:]):
                return 0.0  # Each row's cell is certain.
            bounds = [
                bound
                for bound in plan.families[child].bounds
                if all(variable in parents for variable, _ in bound.terms)
            ]
            family = plan.families[child]._replace(required=parents, candidates=(), bounds=bounds)
            return learn_node(columns, family, limits, plan.parent_price).log_likelihood

        return Findings(self.model_, data.names, score)
