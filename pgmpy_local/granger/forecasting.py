"""Putting a fitted process to a user's data: its history, its runs and its known inputs."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from pgmpy.base import DAG

from pgmpy_local._typing import Ints
from pgmpy_local._warn import warn
from pgmpy_local.data import quoted
from pgmpy_local.granger.autoregression import Autoregression
from pgmpy_local.granger.links import unrolled_names
from pgmpy_local.granger.markov_chain import MarkovChain
from pgmpy_local.granger.step_order import StepOrder
from pgmpy_local.granger.terms import Steps, Terms
from pgmpy_local.series.lagging import Series
from pgmpy_local.series.reading import SeriesReader


@dataclass(frozen=True, eq=False)
class Forecaster:
    """Answers for `GrangerSearch`, which documents the questions. No frame means the fitted one."""

    reader: SeriesReader
    make_process: Callable[[], Autoregression | MarkovChain]
    terms: Terms
    order: StepOrder

    @cached_property
    def process(self) -> Autoregression | MarkovChain:
        """What forecasts. It is made when first needed, since many fits are only for the links."""
        return self.make_process()

    @property
    def n_lags(self) -> int:
        """The steps that a prediction starts from."""
        return self.process.n_lags

    def unroll(self, horizon: int, frame: pd.DataFrame | None = None, exog: Any = None) -> DAG:
        """Return the network of the next steps."""
        network = self.process.unroll(self.next_steps(self._history(frame), horizon, exog))
        nodes = unrolled_names(self.reader.fitted.data.names, self.n_lags, horizon)
        network.known_directions = self.order.among(self.reader.owners).directions(network, nodes)
        return network

    def evidence(self, frame: pd.DataFrame | None) -> dict[str, Hashable]:
        """Return the last steps as values of the lag nodes."""
        last = self._history(frame).last(self.n_lags).data
        nodes = unrolled_names(last.names, self.n_lags, horizon=1)[: -len(last.names)]
        values = last.values.T.ravel().tolist()
        by_node = zip(nodes, values, last.schema.states * self.n_lags, strict=True)
        return {node: states[int(value)] if states else value for node, value, states in by_node}

    def forecast(
        self, horizon: int, frame: pd.DataFrame | None, exog: Any, coverage: float
    ) -> pd.DataFrame:
        """Continue each run that ends with enough complete steps."""
        series = self._history(frame)
        if exog is None and len(series.exog):
            inputs = quoted(self.reader.exog_schema.names)
            raise ValueError(f"Pass exog, with the future values of {inputs}.")

        def of_run(run: Series) -> pd.DataFrame:
            past = run.last(self.n_lags).data.values.T
            found = self.process.forecast(self.next_steps(run, horizon, exog), past, coverage)
            return found.set_axis(run.clock.following(run.index, horizon))

        runs = {series.run_labels[run.runs[0]]: run for run in series.by_run()}
        ready = {label: run for label, run in runs.items() if run.depths[-1] >= self.n_lags - 1}
        if len(runs) == 1 or not ready:
            return of_run(series)
        if len(ready) < len(runs):
            others = [label for label in runs if label not in ready]
            warn(
                f"The runs {quoted(others)} do not end with {self.n_lags} complete steps, and are "
                "left out."
            )
        names = [series.run_labels.name or self.reader.group_label]
        return pd.concat({label: of_run(run) for label, run in ready.items()}, names=names)

    def predict(self, frame: pd.DataFrame) -> pd.DataFrame:
        """Predict each row from those before it, which may be the last of the fitted data."""
        series = self.continued(frame)
        series.require_rows(self.n_lags, 1)
        positions = series.positions[series.windows(self.n_lags)[0]]
        return in_rows_of(frame, self.process.predict(series), positions)

    def continued(self, frame: pd.DataFrame) -> Series:
        """Read rows, and put before them the fitted ones that they directly continue."""
        return self._history(frame).after(self.reader.fitted)

    def score(self, frame: pd.DataFrame) -> float:
        """Return the mean log-likelihood of the rows that have their lags."""
        series = self._history(frame)
        series.require_rows(self.n_lags, 1)
        return float(self.process.log_likelihoods(series).mean())

    def next_steps(self, series: Series, horizon: int, exog: Any = None) -> Steps:
        """Return the steps after the last row."""
        n_lags = self.terms.n_exog_lags
        inputs = self.reader.future_inputs(series, n_lags, horizon, exog)
        windows = n_lags + np.arange(horizon) - np.arange(n_lags + 1)[:, None]
        runs = series.run_labels[series.runs[-1:]].repeat(horizon)
        last = int(series.ticks[-1])
        return Steps(last + 1 + np.arange(horizon), series.clock, runs, inputs[:, windows], last)

    def _history(self, frame: pd.DataFrame | None) -> Series:
        series = self.reader.read(frame)
        terms = self.terms
        if not series.is_placed and terms.is_dated:
            raise ValueError(
                "The model has a trend, a season or a break, but this data's index does not say "
                "when its rows are. Give both it and the data to fit an index of times."
            )
        series.require_rows(0, 1)
        return series


def in_rows_of(frame: pd.DataFrame, found: pd.DataFrame, positions: Ints) -> pd.DataFrame:
    """Put results at their positions in a frame, whose other rows get NaN."""
    # The fitted rows that were put in front have the position -1.
    own = found.set_axis(positions)[positions >= 0]
    return own.reindex(range(len(frame))).set_axis(frame.index)
