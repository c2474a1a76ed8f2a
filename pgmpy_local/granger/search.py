"""Learning links between time series.

One series *Granger-causes* another if its past improves the prediction of the other, given the rest
of the past. So each series is regressed on lags, and the lags of one cause are tested together. See
Granger, "Investigating causal relations by econometric models and cross-spectral methods" (1969).

A `Reader` turns the table into series, and `stages` takes them from there to a fitted process.
"""

from collections.abc import Callable, Collection, Hashable, Sequence
from functools import cache, partial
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
from pgmpy_local._typing import Ints, StateNames
from pgmpy_local._warn import warn
from pgmpy_local.base import Findings, Learner, as_frame
from pgmpy_local.data import Bins, quoted
from pgmpy_local.data.numeric import VariableTypes
from pgmpy_local.granger.autoregression import Autoregression
from pgmpy_local.granger.diagnostics import Equations, warn_of_patterns
from pgmpy_local.granger.lag_order import Criterion
from pgmpy_local.granger.links import Correction, Method, Pairs, lag_parents, node_names
from pgmpy_local.granger.specification import Request, Specification, specify
from pgmpy_local.granger.stages import find_links, fit_process, same_step_table, summary_graph
from pgmpy_local.granger.terms import TRENDS, Steps
from pgmpy_local.series.lagging import Groups, Series
from pgmpy_local.series.reading import Exog, Reader, joined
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
    groups
        The column or index level that tells runs apart. No lag crosses from one to another.
    exog
        The columns that are known in advance, such as holidays. They are in every equation, and are
        neither tested nor predicted.
    variable_types, bins, state_names, missing_values
        As in `RegressionSearch`. Among continuous series, a nominal one counts by its indicators.
    expert_knowledge
        pgmpy's required and forbidden edges, search space and temporal order, between series.
        They also say which series comes first within a step.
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
    same_step_ : pandas.DataFrame
        A test for each pair of whether they depend on each other within a step.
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
        By series, statsmodels' result for its equation. Nominal series alone have none.
    var_process_ : statsmodels.tsa.vector_ar.var_model.VARProcess
        The same equations as one system, with the constant of the next step.
    lags_, tested_lags_, method_, trend_, period_, cycles_, run_levels_, time_effects_
        What was used.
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

    _rules: ClassVar[options.Rules] = {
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
        groups: Hashable = None,
        exog: Hashable | Collection[Hashable] = None,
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
        self.time_effects = time_effects
        self.groups = groups
        self.exog = exog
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
        for the one after. `data`, by default that of `fit`, matters only to the terms. Without
        `exog`, the known inputs are at their means.
        """
        options.check("horizon", horizon, _HORIZON)
        series = self._history(data)
        return self._process.unroll(self._next_steps(series, int(horizon), exog))

    def evidence(self, data: pd.DataFrame | None = None) -> dict[str, Hashable]:
        """Return the last steps of `data`, by default that of `fit`, as values of the lag nodes."""
        last = self._history(data).last(self.lags_).data
        nodes, values = node_names(last.names, self.lags_, 0), last.values.T.ravel().tolist()
        return {
            node: known[int(value)] if known else value
            for node, value, known in zip(
                nodes, values, last.schema.states * self.lags_, strict=False
            )
        }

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
            By default, that of `fit`.
        exog
            The known inputs at those steps: a row for each, labelled by its time or numbered. If
            they differ among runs, it also needs their `groups`.
        coverage
            That of the intervals, if the fitted model is right.

        Returns
        -------
        pandas.DataFrame
            A row for each step, and if there are several runs for each of those. "mean", "std",
            "lower" and "upper" each hold a column for each series. If all series are nominal, each
            holds a column with the probability of each state instead.
        """
        options.check("coverage", coverage, options.Number(0, 1, closed="neither"))
        options.check("horizon", horizon, _HORIZON)
        series, horizon = self._history(data), int(horizon)
        if exog is None and len(series.exog):
            raise ValueError(
                f"Pass exog, with the future values of {quoted(self._reader.exog_schema.names)}."
            )

        def continued(run: Series) -> pd.DataFrame:
            past = run.last(self.lags_).data.values.T
            found = self._process.forecast(self._next_steps(run, horizon, exog), past, coverage)
            return found.set_axis(run.clock.following(run.index, horizon))

        runs = {series.run_labels[run.runs[0]]: run for run in series.by_run()}
        ready = {label: run for label, run in runs.items() if run.depths[-1] >= self.lags_ - 1}
        if len(runs) == 1 or not ready:
            return continued(series)
        if others := [label for label in runs if label not in ready]:
            warn(
                f"The runs {quoted(others)} do not end with {self.lags_} complete steps, and "
                "are left out."
            )
        names = [series.run_labels.name or self._reader.group_label]
        return pd.concat({label: continued(run) for label, run in ready.items()}, names=names)

    def predict(self, X: pd.DataFrame, *, exog: pd.DataFrame | None = None) -> pd.DataFrame:
        """Predict each row of `X` from the steps before it.

        Where `X` directly continues the fitted data, that gives the first rows their lags. A row
        that lacks its lags, or a cell, gets NaN. The columns are the means of `forecast`, or its
        probabilities. `exog` is needed only if `X` lacks those columns.
        """
        frame, _ = joined(as_frame(X), exog)
        series = self._history(frame).after(self._reader.fitted)
        series.require_rows(self.lags_, 1)
        positions = series.positions[series.windows(self.lags_)[0]]
        found = self._process.predict(series).set_axis(positions)[positions >= 0]
        return found.reindex(range(len(frame))).set_axis(frame.index)

    @property
    def var_process_(self) -> Any:
        """The fitted system as statsmodels' `VARProcess`."""
        if not hasattr(self, "model_") or not isinstance(self._process, Autoregression):
            raise AttributeError("Only a fit to continuous series has a var_process_.")
        return self._process.var_process(self._next_steps(self._reader.fitted, 1, None))

    def _learn(
        self,
        frame: pd.DataFrame,
        sample_weight: ArrayLike | None,
        groups: Groups = None,
        exog: Exog = None,
    ) -> Findings:
        _refuse_weights(sample_weight)
        listed = [*self.lags] if isinstance(self.lags, list | tuple | range | np.ndarray) else []
        for lag in listed or [self.lags]:
            options.check(
                "lags", lag, options.POSITIVE_COUNT if listed else options.POSITIVE_COUNT_OR_NONE
            )
        self._reader = reader = Reader.fit(
            frame,
            self.groups if groups is None else groups,
            self.exog if exog is None else exog,
            variable_types=self.variable_types,
            state_names=self.state_names,
            missing_values=self.missing_values,
            bins=self.bins,
        )
        series, pairs = (
            reader.fitted,
            Pairs.of(Constraints(reader.schema.names, self.expert_knowledge)),
        )
        series.require_rows(1, _MIN_ROWS)
        varying = np.delete(np.arange(len(reader.owners)), series.data.constant_variables())
        if not len(varying):
            raise ValueError("Every series is constant, so there is nothing to predict.")

        request = Request(*(getattr(self, option) for option in Request._fields))
        spec = specify(series.select(varying.tolist()), request)
        nodes, level = node_names(series.data.names, spec.lags.shape[1], 1), self.significance_level
        map_effects = partial(map_nodes, n_jobs=self.n_jobs, show_progress=self.show_progress)
        links = find_links(reader, varying, spec, pairs, level, self.correction, map_effects)
        fitted = fit_process(reader, links, spec, pairs, level, self.max_clique_cells)

        self._process = process = fitted.process
        self._describe(spec, reader.owners[varying])
        self.method_, self.summary_graph_ = links.method, summary_graph(reader, links, fitted)
        sizes = pd.Series(fitted.shares.T.flat[links.table.index], links.table.index)
        self.tests_ = links.table.assign(effect_size=sizes[links.table["link"]]).reset_index(
            drop=True
        )
        self.same_step_ = same_step_table(reader, fitted, pairs, level, self.correction)
        self.model_ = process.unroll(self._next_steps(series, 1, None))
        self.removed_edges_ = [] if isinstance(process, Autoregression) else process.removed_edges
        if series.n_missing:
            warn(
                f"{series.n_missing:,} time steps are absent or have missing cells. No lag crosses "
                f"such a gap, which leaves {series.windows(self.lags_).shape[1]:,} rows."
            )
        if isinstance(fitted.as_tested, Autoregression):
            self.regressions_ = Equations(series, fitted.has_term, spec.terms, reader.exog_names)
            if spec.is_robust:
                warn_of_patterns(series, fitted.as_tested.errors(series), self.lags_, spec.terms)
        scorer: Callable[[], Any] = cache(fitted.as_tested.scorer)
        graph = add_structure(DAG(), nodes, lag_parents(fitted.has_term))
        return Findings(graph, lambda *family: scorer().score(*family))

    def _describe(self, spec: Specification, owners: Ints) -> None:
        """Set the attributes that say what was used."""
        schema, terms = self._reader.schema, spec.terms
        self._schema, self._n_exog_lags = schema, terms.n_exog_lags
        self.variable_types_, self.intervals_ = self._reader.types, schema.intervals
        self.lags_ = spec.lags.shape[1]
        self.tested_lags_ = (np.flatnonzero(spec.lags.any(axis=0)) + 1).tolist()
        self.trend_, self.period_ = TRENDS[terms.degree], terms.period if terms.period > 1 else None
        self.cycles_ = [length for length, _ in terms.waves]
        self.run_levels_, self.time_effects_ = terms.by_run, terms.by_time
        self.integrated_ = [schema.names[s] for s in np.unique(owners[spec.n_roots > 0])]

    def _score_rows(self, frame: pd.DataFrame, sample_weight: ArrayLike | None) -> float:
        _refuse_weights(sample_weight)
        series = self._history(frame)
        series.require_rows(self.lags_, 1)
        return float(self._process.log_likelihoods(series).mean())

    def _history(self, frame: pd.DataFrame | None) -> Series:
        """Return the fitted data, or other data read in the same way."""
        check_is_fitted(self, "model_")
        series = self._reader.read(None if frame is None else as_frame(frame))
        if not series.is_placed and (self.trend_ != "c" or self.period_ or self.cycles_):
            raise ValueError(
                "The model has a trend or a season, but this data's index does not say when its "
                "rows are. Give both it and the data to fit an index of times."
            )
        series.require_rows(0, 1)
        return series

    def _next_steps(self, series: Series, horizon: int, exog: pd.DataFrame | None) -> Steps:
        """Return the steps after the last row."""
        n_lags, last = self._n_exog_lags, int(series.ticks[-1])
        inputs = self._reader.future_inputs(series, n_lags, horizon, exog)
        windows = n_lags + np.arange(horizon) - np.arange(n_lags + 1)[:, None]
        runs = series.run_labels[series.runs[-1:]].repeat(horizon)
        return Steps(last + 1 + np.arange(horizon), series.clock, runs, inputs[:, windows], last)


def _refuse_weights(sample_weight: ArrayLike | None) -> None:
    if sample_weight is not None:
        raise ValueError("GrangerSearch takes no sample_weight: a time step cannot be repeated.")
