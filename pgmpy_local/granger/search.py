"""Learning links between time series.

One series *Granger-causes* another if its past improves the prediction of the other, given the rest
of the past. So each series is regressed on lags, and the lags of one cause are tested together. See
Granger, "Investigating causal relations by econometric models and cross-spectral methods" (1969).

A `SeriesReader` turns the table into series, `stages` takes them from there to a fitted process,
and a `Forecaster` answers with that.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any, ClassVar, Literal, Self, get_args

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
from pgmpy_local.base import Findings, Learner, ReturnType, as_frame
from pgmpy_local.data import Bins, Dataset
from pgmpy_local.data.groups import Groups
from pgmpy_local.data.mixed import VariableTypes
from pgmpy_local.granger.autoregression import Autoregression
from pgmpy_local.granger.diagnostics import warn_of_problems
from pgmpy_local.granger.forecasting import Forecaster
from pgmpy_local.granger.lag_order import Criterion
from pgmpy_local.granger.links import Correction, Method, Pairs, lag_parents, unrolled_names
from pgmpy_local.granger.responses import WholeSystem
from pgmpy_local.granger.results import Equations
from pgmpy_local.granger.specification import Request, Specification, specify
from pgmpy_local.granger.stages import (
    find_links,
    fit_process,
    same_step_table,
    summary_graph,
    tests_table,
)
from pgmpy_local.granger.step_order import StepOrder
from pgmpy_local.granger.terms import TRENDS
from pgmpy_local.model.directions import KnownDirections
from pgmpy_local.series.exog import Exog, joined
from pgmpy_local.series.reading import SeriesReader
from pgmpy_local.structure import Constraints, MaxCliqueCells

_HORIZON = options.Number(1, 10_000, whole=True, closed="both")
_COVERAGE = options.Number(0, 1, closed="neither")


class GrangerSearch(Learner):
    """Finds which time series help to predict which others, and fits a network that forecasts.

    A link says that the cause's past improves the prediction of the effect, beyond what the other
    series' past gives. It is no proof of cause: anything unrecorded that drives both makes one too.

    Parameters
    ----------
    lags
        How many past steps may matter, or a list of those that may. By default `criterion` chooses.
    max_lag
        The most lags to choose. By default as many as the series afford, up to 60.
    criterion
        "ebic" takes the lags that pay for themselves in any one equation. "aic", "bic" and "hqic"
        judge the full autoregression, and need continuous series.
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
    time_effects
        Whether the tests allow for shocks that all runs feel at once. "auto" does if there are any.
        Shocks that runs feel to different degrees then get factors. The future's are unknown, so
        the forecasts, the network and `var_process_` are fitted without them, and can have other
        slopes than `regressions_`.
    breaks
        "auto" finds the dates on which several series shift their level or have an outlier, and
        gives those terms in the tests and the equations. None does not. A panel has `time_effects`.
    groups
        The column or index level that tells runs apart. No lag crosses from one to another.
    exog
        The columns that are known in advance, such as holidays. They are in every equation, and are
        neither tested nor predicted.
    variable_types, bins, state_names, missing_values
        As in `RegressionSearch`. Among continuous series, a nominal one counts by its indicators.
    expert_knowledge
        pgmpy's required and forbidden edges, search space and temporal order, between series.
        A series that may drive another, but not the reverse, also comes first within a step.
    same_step_order
        The series that come first within a step, in their order. Each can then move the later ones
        at once. It changes no link, but interventions and orthogonal responses depend on it.
    root_nodes
        The series that no other series drives. Their own past still may.
    return_type
        With "pdag" or "cpdag", `causal_graph_` is a pgmpy `PDAG`. Time directs all its arcs.
    max_clique_cells
        For nominal series, the largest table that variable elimination may need.
    n_jobs
        The number of threads; -1 uses every core. The result does not depend on it.
    show_progress
        Whether to show a progress bar.

    Attributes
    ----------
    tests_ : pandas.DataFrame
        A row for each pair of series: ``cause``, ``effect``, ``statistic``, ``df1``, ``df2``,
        ``p_value``, ``adjusted_p_value``, the decision ``link``, ``n_rows``, and for a link its
        ``effect_size``. The statistic is F, and the effect size is the link's partial R². For
        nominal series they are G and 1 - exp(-G / rows). In a robust test, ``df2`` is about the
        number of rows, runs or dates that decide it.
    same_step_ : pandas.DataFrame
        A test for each pair of whether they depend on each other within a step: ``first``,
        ``second``, the ``correlation`` of their residuals, ``p_value``, ``adjusted_p_value`` and
        the decision ``dependent``. Nominal series have a G test and no correlation.
    summary_graph_ : networkx.DiGraph
        The links between the series, each with its ``lags``, ``p_value`` and ``effect_size``. It
        may have cycles.
    causal_graph_ : pgmpy.base.DAG
        The links and each series' own past, unrolled: from nodes such as "x_lag1" to "y".
    adjacency_matrix_ : pandas.DataFrame
        That graph as a matrix, with parents in the rows.
    model_ : LinearGaussianBayesianNetwork or DecisionGraphNetwork
        ``unroll(1)``. It also has arcs within the step and among the lags, which are no findings.
    regressions_ : Mapping
        By series, statsmodels' `OLS` result for its equation. It predicts from a table of the
        series, or of its regressors in their own units. One whose size would cost statsmodels its
        digits is ``x_lag1 (centred)`` or ``x_lag1 (z-score)``. There are none if all series are
        nominal.
    var_process_ : statsmodels.tsa.vector_ar.var_model.VARProcess
        The system that forecasts, with the constant of the next step. Unlike `regressions_`, it has
        random walks by their changes, and no root above 1. In short runs that can take a lag more
        than `lags_`.
    lags_, tested_lags_, method_, trend_, period_, cycles_, run_levels_, time_effects_
        What was used.
    breaks_ : dict
        Each date that several series break on, with its kind: "shift" or "outlier".
    n_factors_ : int
        The number of shocks that the runs of a panel feel to different degrees.
    integrated_ : list
        The series that may have a unit root, and so got untested extra lags.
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

    _rules: ClassVar[options.OptionRules] = {
        "lags": options.LAGS,
        "max_lag": options.POSITIVE_COUNT_OR_NONE,
        "criterion": options.Choice(get_args(Criterion)),
        "significance_level": options.LEVEL,
        "correction": options.Choice([*get_args(Correction), None]),
        "method": options.Choice(["auto", *get_args(Method)]),
        "test": options.Choice(["robust", "classical"]),
        "trend": options.Choice(["auto", *TRENDS]),
        "period": options.Number(2, whole=True, others=["auto", None]),
        "run_levels": options.Choice(["auto", True, False]),
        "time_effects": options.Choice(["auto", True, False]),
        "breaks": options.Choice(["auto", None]),
        "max_clique_cells": options.MAX_CLIQUE_CELLS,
        "n_jobs": options.N_JOBS,
    }

    def __init__(
        self,
        *,
        lags: int | Sequence[int] | None = None,
        max_lag: int | None = None,
        criterion: Criterion = "ebic",
        significance_level: float = 0.05,
        correction: Correction | None = "fdr_bh",
        method: Method | Literal["auto"] = "auto",
        test: Literal["robust", "classical"] = "robust",
        trend: Literal["auto", "c", "ct", "ctt"] = "auto",
        period: int | Literal["auto"] | None = "auto",
        run_levels: bool | Literal["auto"] = "auto",
        time_effects: bool | Literal["auto"] = "auto",
        breaks: Literal["auto"] | None = "auto",
        groups: Hashable = None,
        exog: Hashable | Collection[Hashable] = None,
        variable_types: VariableTypes | None = None,
        bins: Bins | None = None,
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        expert_knowledge: ExpertKnowledge | None = None,
        same_step_order: Sequence[Hashable] | None = None,
        root_nodes: Collection[Hashable] | None = None,
        return_type: ReturnType = "dag",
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
        self.time_effects = time_effects
        self.breaks = breaks
        self.groups = groups
        self.exog = exog
        self.variable_types = variable_types
        self.bins = bins
        self.state_names = state_names
        self.missing_values = missing_values
        self.expert_knowledge = expert_knowledge
        self.same_step_order = same_step_order
        self.root_nodes = root_nodes
        self.return_type = return_type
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
        exog: Exog = None,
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
        exog
            In place of the constructor's: some columns, or a table that is matched by its index.
        """
        self._fit(as_frame(X), sample_weight, groups=groups, exog=exog)
        return self

    def unroll(
        self, horizon: int, data: pd.DataFrame | None = None, *, exog: pd.DataFrame | None = None
    ) -> DAG:
        """Return the network of the `horizon` steps after the data's last, and their lags.

        A series "x" has the nodes "x_lag1" for the last step seen, "x" for the next, and "x_lead1"
        for the one after. `data`, by default that of `fit`, matters only to the terms: its index
        places it in time. Of several runs, the last is continued. Without `exog`, the known inputs
        are at their means. For nominal series, a horizon is refused if inference would need a
        table past `max_clique_cells`.

        The network's `do` and `simulate` refuse an intervention whose answer depends on an order
        within the step that neither `same_step_order` nor `expert_knowledge` gives.
        """
        options.check("horizon", horizon, _HORIZON)
        return self._fitted().unroll(int(horizon), _optional(data), exog)

    def evidence(self, data: pd.DataFrame | None = None) -> dict[str, Hashable]:
        """Return the last steps of `data`, by default that of `fit`, as values of the lag nodes.

        Of several runs, those are the last run's.
        """
        return self._fitted().evidence(_optional(data))

    def forecast(
        self,
        horizon: int,
        data: pd.DataFrame | None = None,
        *,
        exog: pd.DataFrame | None = None,
        coverage: float = 0.95,
    ) -> pd.DataFrame:
        """Predict the steps after the last complete row of each run of `data`.

        Parameters
        ----------
        horizon
            The number of steps.
        data
            By default, that of `fit`. Its index places it in time, for any trend, season or break.
        exog
            The known inputs at those steps: a row for each, labelled by its time or numbered. If
            they differ among runs, it also needs their `groups`.
        coverage
            That of the intervals. They allow for the noise and for the error of the coefficients.
            Runs whose noise clearly differs each get their own, and so does noise that has risen.

        Returns
        -------
        pandas.DataFrame
            A row for each step, and if there are several runs for each of those. "mean", "std",
            "lower" and "upper" each hold a column for each series. If all series are nominal, each
            series has a column with the probability of each state instead. Those come from
            simulated paths, with a standard error of at most 0.002; `unroll` gives exact ones.
        """
        options.check("coverage", coverage, _COVERAGE)
        options.check("horizon", horizon, _HORIZON)
        forecast = self._fitted().forecast(int(horizon), _optional(data), exog, coverage)
        if markers := self._schema.variables[0].markers:  # `plot` leaves them out of the history.
            forecast.attrs["missing_values"] = sorted(markers, key=str)
        return forecast

    def impulse_response(
        self, horizon: int, *, orthogonal: bool = False, coverage: float = 0.95
    ) -> pd.DataFrame:
        """Return how each continuous series responds to a shock to each, with bands.

        The responses come from the whole system: each equation has the lags of every series that
        may drive it, whether or not the link was significant. `plot` draws the result.

        Parameters
        ----------
        horizon
            The number of steps after the shock.
        orthogonal
            By default a series is raised by 1, while all others stay as they were at that step.
            An orthogonal shock has the size of one standard deviation, and moves the later series
            of its step at once. That needs `same_step_order`.
        coverage
            That of the band at each step.

        Returns
        -------
        pandas.DataFrame
            A row for each ``impulse`` and ``step``, from the shock's own step 0. "mean", "std",
            "lower" and "upper" each hold a column for each series that responds.
        """
        options.check("horizon", horizon, _HORIZON)
        options.check("orthogonal", orthogonal, options.Choice([True, False]))
        options.check("coverage", coverage, _COVERAGE)
        check_is_fitted(self, "tests_")
        return self._system.responses(int(horizon), orthogonal, coverage)

    def predict(self, X: pd.DataFrame, *, exog: pd.DataFrame | None = None) -> pd.DataFrame:
        """Predict each row of `X` from the steps before it.

        Where `X` directly continues the fitted data, that gives the first rows their lags. A row
        that lacks its lags, or a cell, gets NaN. The columns are the means of `forecast`, or its
        probabilities. `exog` is needed only if `X` lacks those columns.
        """
        frame, _ = joined(self._new_rows(X), exog)
        return self._fitted().predict(frame)

    @cached_property
    def model_(self) -> DAG:
        """The network of the next step, which is built when it is first asked for."""
        return self._fitted().unroll(1)

    @property
    def var_process_(self) -> Any:
        """The fitted system as statsmodels' `VARProcess`."""
        forecaster = self._fitted()
        if not isinstance(forecaster.process, Autoregression):
            raise AttributeError("Only a fit to continuous series has a var_process_.")
        return forecaster.process.var_process(forecaster.next_steps(forecaster.reader.fitted, 1))

    def _read(
        self,
        frame: pd.DataFrame,
        sample_weight: ArrayLike | None,
        groups: Groups = None,
        exog: Exog = None,
    ) -> Dataset:
        _refuse_weights(sample_weight)
        reader = SeriesReader.fit(
            frame,
            self.groups if groups is None else groups,
            self.exog if exog is None else exog,
            variable_types=self.variable_types,
            state_names=self.state_names,
            missing_values=self.missing_values,
            bins=self.bins,
        )
        self._reader = reader
        self._schema = reader.schema
        known = Constraints(reader.schema.names, self.expert_knowledge, root_nodes=self._roots())
        self._pairs = Pairs.of(known)
        self._order = StepOrder.of(reader.schema.names, self._pairs, self.same_step_order)
        # The lags and terms say what the nodes are, so every refit has those of all rows.
        request = Request(*(getattr(self, option) for option in Request._fields))
        self._spec = specify(reader.fitted.select(reader.varying), request)
        return replace(reader.fitted.data, positions=reader.fitted.positions)

    def _learn(self, data: Dataset) -> Findings:
        reader = self._reader.explaining(data)
        pairs = self._pairs
        spec = self._spec
        level = self.significance_level
        map_effects = partial(map_nodes, n_jobs=self.n_jobs, show_progress=self.show_progress)

        nodes = unrolled_names(reader.fitted.data.names, spec.n_lags, 1)
        links = find_links(reader, spec, pairs, level, self.correction, map_effects)
        may_deepen = self.lags is None and self.max_lag is None
        fitted = fit_process(
            reader, links, spec, pairs, self._order.ranks, level, self.max_clique_cells, may_deepen
        )
        if reader.fitted.counts is None:  # A sample's residuals have no order in time.
            warn_of_problems(reader.fitted, spec, fitted.as_tested)

        self._forecaster = Forecaster(reader, fitted.make_process, spec.terms, self._order)
        is_guarded = spec.is_robust and level < 1
        self._system = WholeSystem(reader, spec, pairs, self._order, is_guarded, may_deepen)
        self._describe(reader, spec)
        self.method_ = links.method
        self.tests_ = tests_table(reader, links, fitted)
        self.summary_graph_ = summary_graph(reader, links, fitted)
        self.same_step_ = same_step_table(reader, fitted, level, self.correction)
        self.removed_edges_ = fitted.as_tested.removed_edges
        if not reader.fitted.is_nominal:
            self.regressions_ = Equations(self._forecaster, fitted.has_lag)

        graph = add_structure(DAG(), nodes, lag_parents(fitted.has_lag))
        # Few fits are asked for a family's score, so the scorer is made on demand.
        scorer: Callable[[], Any] = cache(fitted.as_tested.scorer)
        n_series = len(reader.fitted.data.names)
        steps = KnownDirections({node: place // n_series for place, node in enumerate(nodes)})
        return Findings(graph, list(nodes), lambda *family: scorer().score(*family), steps)

    def _describe(self, reader: SeriesReader, spec: Specification) -> None:
        """Set the attributes that say what was used."""
        self.variable_types_ = reader.types
        self.intervals_ = reader.schema.intervals
        self.lags_ = spec.n_lags
        self.tested_lags_ = (np.flatnonzero(spec.lags.any(axis=0)) + 1).tolist()

        terms = spec.terms
        self.trend_ = TRENDS[terms.degree]
        self.period_ = terms.period if terms.period > 1 else None
        self.cycles_ = [length for length, _ in terms.waves]
        self.run_levels_ = terms.by_run
        self.time_effects_ = terms.by_time
        self.breaks_ = {date: kind for _, date, kind in terms.breaks}
        self.n_factors_ = len(terms.loadings)
        integrated = np.unique(reader.owners[reader.varying][spec.n_roots > 0])
        self.integrated_ = [reader.schema.names[series] for series in integrated]

    def _score_rows(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> float:
        _refuse_weights(sample_weight)
        return self._forecaster.score(frame)

    def _fitted(self) -> Forecaster:
        check_is_fitted(self, "tests_")
        return self._forecaster


def _optional(data: pd.DataFrame | None) -> pd.DataFrame | None:
    return None if data is None else as_frame(data)


def _refuse_weights(sample_weight: ArrayLike | None) -> None:
    if sample_weight is not None:
        raise ValueError("GrangerSearch takes no sample_weight: a time step cannot be repeated.")
