"""Learning a network by multiple regressions.

Given an order of the variables, each is regressed on its predecessors, and those with a significant
effect become its parents. That needs only covariances, where a table of counts would grow with
every parent. See Santana, Francês and Costa, "Algorithm for graphical Bayesian modeling based on
multiple regressions".

A fit finds the order, by a search or by `orientation`; chooses parents by `selection`; and then
estimates a `gaussian` or a `discrete` network.
"""

from collections.abc import Collection, Hashable, Iterable
from dataclasses import replace
from typing import Any, ClassVar, Literal, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local import _options as options
from pgmpy_local._pgmpy import Arc, add_structure
from pgmpy_local._threads import map_nodes
from pgmpy_local._typing import Floats, Ints, Parents, StateNames
from pgmpy_local._warn import warn
from pgmpy_local.base import Findings, Learner
from pgmpy_local.bayesian.network import build_network
from pgmpy_local.data import Bins, Dataset, WeightType, encode_mixed, quoted
from pgmpy_local.data.binning import binned
from pgmpy_local.data.frames import missing_cells, select_weighted
from pgmpy_local.data.numeric import VariableTypes
from pgmpy_local.inference import densities
from pgmpy_local.regression.discrete import fit_discrete
from pgmpy_local.regression.gaussian import fit_gaussian, log_densities
from pgmpy_local.regression.gram import Coding, Gram
from pgmpy_local.regression.orientation import Directions, granger_tests, orient, warn_if_persistent
from pgmpy_local.regression.results import Regressions
from pgmpy_local.regression.selection import ArcTests, Selection
from pgmpy_local.series.lagging import Series
from pgmpy_local.structure import Constraints, MaxCliqueCells, OrderSearch

_MIN_ROWS = 3
_ROWS_PER_VARIABLE = 10


class RegressionSearch(Learner):
    """Learns a network over continuous, nominal or mixed columns by multiple regressions.

    Each node is regressed on its predecessors. The one that raises the adjusted R² most becomes a
    parent if its partial F test is significant, and parents that others make needless are dropped.

    Parameters
    ----------
    order
        Every column, causes before their effects. By default the best order is searched for.
    significance_level
        The level of the tests. With None, any gain in adjusted R² counts, as in the paper.
    correction
        "bonferroni" divides the level among a node's candidates. None gives each all of it.
    selection
        "stepwise" adds and removes parents. "forward" only adds, as in the paper.
    coding
        "dummy" gives a nominal variable a column for each state but one, and confirms arcs between
        nominal variables by a G test. "ordinal" uses the states' positions, as in the paper.
    orientation
        "order" directs arcs along the order. "granger" directs them by Granger's test, for rows in
        time order.
    lags
        The lags of that test.
    max_indegree
        The most parents that a node may have.
    min_improvement
        The least gain in adjusted R² for which a node has a parent.
    variable_types
        "continuous" or "nominal", for all columns or by column. By default numbers are continuous,
        unless they are whole and have at most 10 values.
    bins
        Makes `model_` discrete: "auto" or the number of equally filled bins for every continuous
        column, or for some of them that or their cut points. The search still uses the raw values.
    expert_knowledge
        pgmpy's required and forbidden edges, search space and temporal order.
    max_clique_cells
        For a discrete network, the largest table that variable elimination may need. The strongest
        arcs are kept first, and a warning counts the rest. None lifts the bound.
    state_names
        For some nominal variables, all their states in order. By default, those in the data.
    missing_values
        Values that mark a missing cell, besides NaN, None and ``pd.NA``. Its row is left out.
    weight_type
        Whether `sample_weight` holds a "frequency" for each row, or a "relative" weight, as in a
        survey. "auto" takes whole numbers for the former and fractions for the latter, and asks if
        it cannot tell.
    random_state
        The seed of the search for an order.
    n_jobs
        The number of threads; -1 uses every core. The result does not depend on it.
    show_progress
        Whether to show a progress bar.

    Attributes
    ----------
    model_ : LinearGaussianBayesianNetwork or DecisionGraphNetwork
        The fitted network. Mixed columns have one only with `bins`.
    causal_graph_ : pgmpy.base.DAG
        Its structure alone.
    adjacency_matrix_ : pandas.DataFrame
        1 where the row's variable is a parent of the column's.
    tests_ : pandas.DataFrame
        Each arc's test, given the other parents of its effect.
    regressions_ : Mapping
        By node, the statsmodels result of regressing it on its parents.
    order_ : list
        The order that the arcs follow.
    variable_types_ : dict
        "continuous" or "nominal", by column.
    intervals_ : dict
        The bins of each continuous column, if any.
    n_dropped_rows_ : int
        The rows left out for their missing cells.
    removed_edges_ : list of tuple
        The arcs that `max_clique_cells` refused.

    Examples
    --------
    >>> a, b, noise = np.random.default_rng(0).normal(size=(3, 500))
    >>> data = pd.DataFrame({"sum": a + b + noise, "a": a, "b": b})
    >>> sorted(RegressionSearch(show_progress=False).fit(data).model_.edges)
    [('a', 'sum'), ('b', 'sum')]
    """

    _rules: ClassVar[options.Rules] = {
        "significance_level": options.LEVEL._replace(others=[None]),
        "correction": options.Choice(["bonferroni", None]),
        "selection": options.Choice(["stepwise", "forward"]),
        "coding": options.Choice(get_args(Coding)),
        "orientation": options.Choice(["order", "granger"]),
        "lags": options.POSITIVE_COUNT,
        "max_indegree": options.COUNT_OR_NONE,
        "min_improvement": options.Number(0),
        "max_clique_cells": options.MAX_CLIQUE_CELLS,
        "random_state": options.RANDOM_STATE,
        "n_jobs": options.N_JOBS,
    }

    def __init__(
        self,
        *,
        order: Iterable[Hashable] | None = None,
        significance_level: float | None = 0.02,
        correction: Literal["bonferroni"] | None = "bonferroni",
        selection: Literal["stepwise", "forward"] = "stepwise",
        coding: Coding = "dummy",
        orientation: Literal["order", "granger"] = "order",
        lags: int = 1,
        max_indegree: int | None = None,
        min_improvement: float = 0.0,
        variable_types: VariableTypes | None = None,
        bins: Bins | None = None,
        expert_knowledge: ExpertKnowledge | None = None,
        max_clique_cells: MaxCliqueCells = "auto",
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        weight_type: WeightType = "auto",
        random_state: int | None = 0,
        n_jobs: int | None = 1,
        show_progress: bool = True,
    ) -> None:
        self.order = order
        self.significance_level = significance_level
        self.correction = correction
        self.selection = selection
        self.coding = coding
        self.orientation = orientation
        self.lags = lags
        self.max_indegree = max_indegree
        self.min_improvement = min_improvement
        self.variable_types = variable_types
        self.bins = bins
        self.expert_knowledge = expert_knowledge
        self.max_clique_cells = max_clique_cells
        self.state_names = state_names
        self.missing_values = missing_values
        self.weight_type = weight_type
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.show_progress = show_progress

    def __getattr__(self, name: str) -> Any:
        if name == "model_" and "causal_graph_" in vars(self):
            continuous = [n for n, kind in self.variable_types_.items() if kind == "continuous"]
            raise AttributeError(
                "There is no model_, since pgmpy has no network for mixed columns, and only "
                f"{quoted(continuous)} are continuous. Use causal_graph_, pass bins to get a "
                "discrete network, or set variable_types."
            )
        raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")

    def _learn(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> Findings:
        if self.orientation == "granger" and not (self.order is None and sample_weight is None):
            raise ValueError("orientation='granger' takes neither order nor sample_weight.")
        complete, weights, rows, self.n_dropped_rows_ = self._complete_rows(
            frame, sample_weight, self.weight_type
        )
        data = encode_mixed(
            complete,
            variable_types=self.variable_types,
            state_names=self.state_names,
            missing_values=self.missing_values,
            weights=weights,
        )
        if data.n_rows < _MIN_ROWS:
            raise ValueError(
                f"A regression needs at least {_MIN_ROWS} complete rows, or that much weight, but "
                f"the data has {data.n_rows:g}."
            )
        has_times = isinstance(frame.index, pd.DatetimeIndex | pd.PeriodIndex)
        if has_times or self.orientation == "granger":
            warn_if_persistent(data)
        discrete = binned(data, self.bins)
        self._schema, self._n_rows = discrete.schema, data.n_rows
        self.variable_types_, self.intervals_ = data.schema.types, discrete.schema.intervals

        constant = data.constant_variables()
        constraints = Constraints(data.names, self.expert_knowledge, self.max_indegree, constant)
        gram = Gram.of(data, self.coding)
        tests = ArcTests(
            data, gram, confirm=self.coding == "dummy" and self.significance_level is not None
        )
        directions = None
        if self.orientation == "granger":
            values = np.full((len(data.names), len(frame)), np.nan)  # Rows left out are gaps.
            values[:, rows] = data.values
            series = Series.of(replace(data, values=values), frame.index)
            directions = granger_tests(series, int(self.lags), self.coding)
        parents, along = self._search(data.names, gram, tests, constraints, directions)

        self.order_ = along.order
        parents = self._fit_model(discrete, parents, gram, along)
        self.tests_ = tests.report(parents)
        if directions:
            arcs = np.array([(p, c) for c, family in enumerate(parents) for p in family], np.intp)
            causes, effects = arcs.reshape(-1, 2).T
            self.tests_["granger_p_value"] = directions.p_values[causes, effects]
            self.tests_["reverse_p_value"] = directions.p_values[effects, causes]
        self.regressions_ = Regressions(data, parents, self.coding)
        return Findings(add_structure(DAG(), data.names, parents), gram.score)

    def _search(
        self,
        names: list[Hashable],
        gram: Gram,
        tests: ArcTests,
        constraints: Constraints,
        directions: Directions | None,
    ) -> tuple[list[Parents], Constraints]:
        """Return each variable's parents, and the constraints of the order that they follow."""
        variables, is_stepwise = range(len(names)), self.selection == "stepwise"
        selection = Selection(tests, is_stepwise, self.max_indegree, self.min_improvement)
        start: list[Parents] = [()] * len(names)
        order = self.order
        if directions:
            unbounded = replace(selection, max_indegree=None)
            everyone, level = np.arange(len(names)), self._level(len(names) - 1)
            related = [unbounded.parents(v, np.delete(everyone, v), level) for v in variables]
            pairs = sorted({(min(a, b), max(a, b)) for a in variables for b in related[a]})
            order = [names[variable] for variable in orient(pairs, directions, constraints)]
            constraints = constraints.among(pairs)
        elif order is None:
            rng = np.random.default_rng(self.random_state)
            search = OrderSearch(gram, constraints, rng)
            found = search.run(n_perturbations=max(30, len(names) // 2))
            order = [names[variable] for variable in found.order]
            # With few rows, its parents are picked from so many that they would pass any test.
            if is_stepwise and gram.n_rows >= _ROWS_PER_VARIABLE * len(names):
                start = found.parents
        along = constraints.along(order)

        def choose_parents(child: int) -> Parents:
            candidates, required = along.candidates(child), along.required[child]
            # Pairs that were picked out of all variables have been tested that many times.
            level = self._level(len(names) - 1 if directions else len(candidates))
            return selection.parents(
                child, candidates, level, required=required, start=start[child]
            )

        return map_nodes(choose_parents, len(names), self.n_jobs, self.show_progress), along

    def _level(self, n_tests: int) -> float:
        if self.significance_level is None:
            return 1.0
        return self.significance_level / (max(1, n_tests) if self.correction else 1)

    def _fit_model(
        self, data: Dataset, parents: list[Parents], gram: Gram, along: Constraints
    ) -> list[Parents]:
        """Set `model_` if there can be one, and return the parents that its bound leaves."""
        self.removed_edges_: list[Arc] = []
        if not data.schema.of_type("nominal"):
            self.model_ = fit_gaussian(data, parents)
        elif not data.schema.of_type("continuous"):
            graphs, self.removed_edges_ = fit_discrete(
                data.discrete(), parents, along.required, gram.score, self.max_clique_cells
            )
            self.model_ = build_network(data.schema, graphs)
            return [graph.parents for graph in graphs]
        return parents

    def _score_rows(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> float:
        model, schema = self.model_, self._schema
        frame, weights, _, _ = self._complete_rows(frame, sample_weight, "frequency", schema.names)
        if schema.of_type("nominal"):
            by_row = densities.log_densities(model, frame, self._n_rows)
        else:
            columns = zip(schema.names, schema.transform_mixed(frame), strict=True)
            by_row = log_densities(model.cpds, dict(columns))
        return float(np.average(by_row, weights=weights))

    def _complete_rows(
        self,
        frame: pd.DataFrame,
        sample_weight: ArrayLike | None,
        weight_type: WeightType,
        columns: Collection[Hashable] | None = None,
    ) -> tuple[pd.DataFrame, Floats | None, Ints, int]:
        """Return the complete rows, their weights and positions, and how many others had values."""
        frame, _, weights = select_weighted(frame, columns, sample_weight, weight_type)
        missing = missing_cells(frame, self.missing_values)
        rows = np.flatnonzero(~missing.any(axis=1))
        if n_dropped := int(np.count_nonzero(~missing.all(axis=1))) - len(rows):
            worst = frame.columns.tolist()[missing.sum(axis=0).argmax()]
            problem = f"{n_dropped:,} of {n_dropped + len(rows):,} rows have missing cells"
            if not len(rows):
                raise ValueError(f"{problem}, most often in column {worst!r}. Drop or fill it.")
            warn(f"{problem}, most often in {worst!r}, and are left out.")
        complete = frame if len(rows) == len(frame) else frame.iloc[rows]
        return complete, None if weights is None else weights[rows], rows, n_dropped
