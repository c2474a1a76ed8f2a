"""Learning links between time series.

One series *Granger-causes* another if its past improves the prediction of the other, given the rest
of the past. So each series is regressed on lags, and the lags of one cause are tested together. See
Granger, "Investigating causal relations by econometric models and cross-spectral methods" (1969).

A fit settles the `specification`, tests each pair by `linear_tests` or `nominal_tests`, decides on
the `links`, and estimates an `autoregression` or a `markov_chain` with those.
"""

from collections.abc import Callable, Collection, Hashable
from dataclasses import replace
from functools import cache, partial
from itertools import compress
from typing import ClassVar, Literal, Self, get_args

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG
from pgmpy.causal_discovery import ExpertKnowledge
from sklearn.utils.validation import check_is_fitted

from pgmpy_local import _options as options
from pgmpy_local._pgmpy import add_structure
from pgmpy_local._threads import map_nodes
from pgmpy_local._typing import StateNames
from pgmpy_local._warn import warn
from pgmpy_local.base import Findings, Learner, as_frame
from pgmpy_local.data import Bins, Dataset, encode_mixed, quoted
from pgmpy_local.data.binning import binned
from pgmpy_local.data.frames import select
from pgmpy_local.data.numeric import VariableTypes
from pgmpy_local.granger.autoregression import Autoregression
from pgmpy_local.granger.lag_order import Criterion
from pgmpy_local.granger.linear_tests import LinearTests
from pgmpy_local.granger.links import (
    Correction,
    Method,
    Pairs,
    lag_parents,
    node_names,
    summary_graph,
)
from pgmpy_local.granger.markov_chain import MarkovChain
from pgmpy_local.granger.nominal_tests import NominalTests
from pgmpy_local.granger.specification import Request, specify
from pgmpy_local.granger.terms import TRENDS
from pgmpy_local.regression.g_test import GTester
from pgmpy_local.regression.gram import Gram
from pgmpy_local.series.lagging import Groups, Series, split_runs
from pgmpy_local.structure import Constraints, MaxCliqueCells

_MIN_ROWS = 8
_HORIZON = options.Number(1, 10_000, whole=True, closed="both")


class GrangerSearch(Learner):
    """Finds which time series help to predict which others, and fits a network that forecasts.

    A link says that the cause's past improves the prediction of the effect, beyond what the other
    series' past gives. It is no proof of cause: anything unrecorded that drives both makes one too.

    Parameters
    ----------
    lags
        How many past steps may matter. By default `criterion` chooses.
    max_lag
        The most lags to choose. By default 6, or fewer for short series.
    criterion
        "ebic" takes the deepest lag that pays for itself in any one equation. "aic", "bic" and
        "hqic" judge the full autoregression, and need continuous series.
    significance_level
        The greatest adjusted p-value of a link. At 1 the model is the full autoregression.
    correction
        For the many tests: "fdr_bh" or "fdr_by" control the share of false links, "holm" or
        "bonferroni" the chance of any. None leaves p-values as they are.
    method
        "conditional" tests a cause given all other series, "stepwise" given those chosen for the
        effect, and "pairwise" given the effect alone, as the paper does. "auto" is conditional for
        continuous series with enough rows, and otherwise stepwise.
    test
        For continuous series. "robust" holds under unit roots and changing variance. "classical" is
        the textbook F test, and makes every "auto" below mean no such term.
    trend
        "c" for a constant, "ct" for a linear and "ctt" for a quadratic trend too. "auto" adds what
        some series clearly needs.
    period
        The steps in a season, or None. "auto" takes the daily, weekly and yearly cycles of a time
        index, where they are needed.
    run_levels
        Whether each run has its own constant. "auto" gives them one if they differ.
    groups
        The column or index level that tells runs apart. No lag crosses from one to another.
    variable_types, bins, state_names, missing_values
        As in `RegressionSearch`. The series must be all continuous, or with `bins` all nominal.
    expert_knowledge
        pgmpy's required and forbidden edges, search space and temporal order, between series.
    max_clique_cells
        For nominal series, the largest table that variable elimination may need.
    n_jobs
        The number of threads; -1 uses every core. The result does not depend on it.
    show_progress
        Whether to show a progress bar.

    Attributes
    ----------
    tests_ : pandas.DataFrame
        A row for each pair of series.
    summary_graph_ : networkx.DiGraph
        The links between the series, each with its ``lags`` and ``p_value``. It may have cycles.
    causal_graph_ : pgmpy.base.DAG
        The links and each series' own past, unrolled: from nodes such as "x_lag1" to "y".
    adjacency_matrix_ : pandas.DataFrame
        That graph as a matrix, with parents in the rows.
    model_ : LinearGaussianBayesianNetwork or DecisionGraphNetwork
        ``unroll(1)``. It also has arcs within the step and among the lags, which are no findings.
    lags_, method_, trend_, period_, cycles_, run_levels_
        What was used.
    integrated_ : list
        The series that may have a unit root, and so got an untested extra lag.
    variable_types_, intervals_, removed_edges_
        As in `RegressionSearch`.

    Examples
    --------
    >>> ads, noise = np.random.default_rng(0).normal(size=(2, 300))
    >>> data = pd.DataFrame({"ads": ads, "sales": np.roll(ads, 2) + noise})
    >>> search = GrangerSearch(show_progress=False).fit(data)
    >>> list(search.summary_graph_.edges), search.lags_
    ([('ads', 'sales')], 2)
    """

    _rules: ClassVar[options.Rules] = {
        "lags": options.POSITIVE_COUNT_OR_NONE,
        "max_lag": options.POSITIVE_COUNT_OR_NONE,
        "criterion": options.Choice(get_args(Criterion)),
        "significance_level": options.LEVEL,
        "correction": options.Choice([*get_args(Correction), None]),
        "method": options.Choice(["auto", *get_args(Method)]),
        "test": options.Choice(["robust", "classical"]),
        "trend": options.Choice(["auto", *TRENDS]),
        "period": options.Number(2, whole=True, others=["auto", None]),
        "run_levels": options.Choice(["auto", True, False]),
        "max_clique_cells": options.MAX_CLIQUE_CELLS,
        "n_jobs": options.N_JOBS,
    }

    def __init__(
        self,
        *,
        lags: int | None = None,
        max_lag: int | None = None,
        criterion: Criterion = "ebic",
        significance_level: float = 0.05,
        correction: Correction | None = "fdr_bh",
        method: Method | Literal["auto"] = "auto",
        test: Literal["robust", "classical"] = "robust",
        trend: Literal["auto", "c", "ct", "ctt"] = "auto",
        period: int | Literal["auto"] | None = "auto",
        run_levels: bool | Literal["auto"] = "auto",
        groups: Hashable = None,
        variable_types: VariableTypes | None = None,
        bins: Bins | None = None,
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        expert_knowledge: ExpertKnowledge | None = None,
        max_clique_cells: MaxCliqueCells = "auto",
        n_jobs: int | None = 1,
        show_progress: bool = True,
    ) -> None:
        self.lags = lags
        self.max_lag = max_lag
        self.criterion = criterion
        self.significance_level = significance_level
        self.correction = correction
        self.method = method
        self.test = test
        self.trend = trend
        self.period = period
        self.run_levels = run_levels
        self.groups = groups
        self.variable_types = variable_types
        self.bins = bins
        self.state_names = state_names
        self.missing_values = missing_values
        self.expert_knowledge = expert_knowledge
        self.max_clique_cells = max_clique_cells
        self.n_jobs = n_jobs
        self.show_progress = show_progress

    def fit(
        self,
        X: pd.DataFrame,
        y: None = None,
        sample_weight: ArrayLike | None = None,
        *,
        groups: Groups = None,
    ) -> Self:
        """Find the links and fit the network.

        Parameters
        ----------
        X
            A column for each series, and a row for each step. An index of times or numbers is
            checked for order and duplicates, and what it skips is a gap.
        y, sample_weight
            Ignored and refused: the steps of a series cannot be repeated.
        groups
            In place of the constructor's: a column, an index level, or each row's run.
        """
        self._fit(as_frame(X), sample_weight, groups=groups)
        return self

    def unroll(self, horizon: int, data: pd.DataFrame | None = None) -> DAG:
        """Return the network of the `horizon` steps after the data's last, and their lags.

        A series "x" has the nodes "x_lag1" for the last step seen, "x" for the next, and "x_lead1"
        for the one after. `data`, by default that of `fit`, matters only to trends and seasons.
        """
        options.check("horizon", horizon, _HORIZON)
        series = self._history(data)
        return self._process.unroll(int(horizon), series.next_moment())

    def evidence(self, data: pd.DataFrame | None = None) -> dict[str, Hashable]:
        """Return the last steps of `data`, by default that of `fit`, as values of the lag nodes."""
        series = self._history(data)
        values = series.last(self.lags_).ravel().tolist()
        nodes = node_names(series.data.names, self.lags_, 1)[: len(values)]
        return {
            node: known[int(value)] if known else value
            for node, value, known in zip(
                nodes, values, self._schema.states * self.lags_, strict=True
            )
        }

    def forecast(
        self, horizon: int, data: pd.DataFrame | None = None, *, coverage: float = 0.95
    ) -> pd.DataFrame:
        """Predict the steps after the last complete row of `data`, by default that of `fit`.

        Returns
        -------
        pandas.DataFrame
            A row for each step. For continuous series, "mean", "std", "lower" and "upper" each hold
            a column for each series; the intervals have that `coverage` if the fitted model is
            right. For nominal series, each holds a column with the probability of each state.
        """
        options.check("coverage", coverage, options.Number(0, 1, closed="neither"))
        options.check("horizon", horizon, _HORIZON)
        horizon, series = int(horizon), self._history(data)
        past = series.last(self.lags_)
        result = self._process.forecast(horizon, series.next_moment(), past, coverage)
        return result.set_axis(series.clock.following(series.index, horizon))

    def _learn(
        self, frame: pd.DataFrame, sample_weight: ArrayLike | None, groups: Groups = None
    ) -> Findings:
        _refuse_weights(sample_weight)
        self._series = series = self._read(frame, self.groups if groups is None else groups)
        names = series.data.names
        constraints = Constraints(names, self.expert_knowledge)
        pairs, is_nominal = Pairs.of(constraints), bool(self._schema.of_type("nominal"))
        varying = np.delete(np.arange(len(names)), series.data.constant_variables()).tolist()
        if not varying:
            raise ValueError("Every series is constant, so there is nothing to predict.")

        tested = replace(series, data=series.data.select(varying))
        spec = specify(tested, Request(*(getattr(self, option) for option in Request._fields)))
        self.lags_, self.method_ = spec.n_lags, spec.method
        self.trend_, self.run_levels_ = TRENDS[spec.terms.degree], spec.terms.by_run
        self.period_ = spec.terms.period if spec.terms.period > 1 else None
        self.cycles_ = list(spec.terms.cycles)
        self.integrated_ = list(compress(tested.data.names, spec.has_extra_lag))
        nodes = node_names(names, spec.n_lags, 1)

        level, among = self.significance_level, pairs.among(varying)
        map_effects = partial(map_nodes, n_jobs=self.n_jobs, show_progress=self.show_progress)
        tests = NominalTests(tested, spec.n_lags) if is_nominal else LinearTests(tested, spec)
        results = tests.run(spec.method, among, level, map_effects)
        has_term = np.zeros((len(names), len(names), spec.n_lags), dtype=bool)
        self.tests_, has_term[np.ix_(varying, varying)] = results.decide(
            tested.data.names, among, level, self.correction
        )
        if series.n_missing:
            warn(
                f"{series.n_missing:,} time steps are absent or have missing cells. No lag crosses "
                f"such a gap, which leaves {results.n_rows:,} rows for the tests."
            )

        self._process: Autoregression | MarkovChain
        if is_nominal:
            chain = MarkovChain(series, has_term, pairs.required, level, self.max_clique_cells)
            self._process, has_term = chain, chain.has_term
            self.removed_edges_ = chain.removed_edges
        else:
            self._process = Autoregression(series, has_term, spec.terms, level)
            self.removed_edges_ = []
        self.model_ = self._process.unroll(1, series.next_moment())
        self.summary_graph_ = summary_graph(names, has_term, self.tests_)
        scorer: Callable[[], Gram | GTester] = cache(lambda: self._process.scorer(series))
        graph = add_structure(DAG(), nodes, lag_parents(has_term))
        return Findings(graph, lambda *family: scorer().score(*family))

    def _score_rows(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> float:
        _refuse_weights(sample_weight)
        series = self._history(frame)
        series.require_rows(self.lags_, 1)
        return float(self._process.log_likelihoods(series).mean())

    def _read(self, frame: pd.DataFrame, groups: Groups) -> Series:
        """Encode the data to fit, and set what later data is read by."""
        frame, runs = split_runs(frame, groups)
        self._group_label = groups if isinstance(groups, Hashable) else None
        data = encode_mixed(
            frame,
            variable_types=self.variable_types,
            state_names=self.state_names,
            missing_values=self.missing_values,
        )
        self.variable_types_ = data.schema.types
        data = binned(data, self.bins)
        self._schema, self.intervals_ = data.schema, data.schema.intervals
        nominal, continuous = data.schema.of_type("nominal"), data.schema.of_type("continuous")
        if nominal and continuous:
            raise ValueError(
                f"The series are mixed: {quoted(nominal)} nominal, and "
                f"{quoted(continuous)} continuous. If a column tells runs apart, "
                "name it in groups. Otherwise drop it, pass bins, or, for numbers, "
                "variable_types='continuous'."
            )
        series = Series.of(data, frame.index, runs)
        series.require_rows(int(self.lags or self.max_lag or 1), _MIN_ROWS)
        return series

    def _history(self, frame: pd.DataFrame | None) -> Series:
        """Return the fitted data, or other data read in the same way."""
        check_is_fitted(self, "model_")
        if frame is None:
            return self._series
        frame, fitted, label = select(as_frame(frame), None), self._series, self._group_label
        has_runs = label in frame.columns or label in frame.index.names
        frame, runs = split_runs(frame, label if has_runs else None)
        data = Dataset(self._schema, self._schema.transform_mixed(frame))
        series = Series.of(data, frame.index, runs, fitted)
        if not series.is_placed and (self.trend_ != "c" or self.period_ or self.cycles_):
            raise ValueError(
                "The model has a trend or a season, but this data's index does not say when its "
                "rows are. Give both it and the data to fit an index of times."
            )
        return series


def _refuse_weights(sample_weight: ArrayLike | None) -> None:
    if sample_weight is not None:
        raise ValueError("GrangerSearch takes no sample_weight: a time step cannot be repeated.")
