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

        ends = series.last_rows()
        is_ready = series.depths[ends] >= self.n_lags - 1
        labels = series.run_labels[series.runs[ends]]
        if not is_ready.any():
            series.last(self.n_lags)  # This says what is lacking.
        if not is_ready.all():
            warn(
                f"The runs {quoted(labels[~is_ready])} do not end with {self.n_lags} complete "
                "steps, and are left out."
            )

        ends = ends[is_ready]
        pasts = series.at(ends + np.arange(1 - self.n_lags, 1)[:, None]).swapaxes(0, 1)
        found = self.process.forecast(self.next_steps(series, horizon, exog, ends), pasts, coverage)
        first, *others = (
            series.clock.following(series.index[rows], horizon) for rows in series.runs_to(ends)
        )
        if len(labels) == 1:
            return found.set_axis(first)

        time_codes, times = first.append(others).factorize(sort=True)
        index = pd.MultiIndex(
            levels=[labels[is_ready].tolist(), times],
            codes=[np.arange(len(ends)).repeat(horizon), time_codes],
            names=[labels.name or self.reader.group_label, first.name],
        )
        return found.set_axis(index)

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

    def next_steps(
        self, series: Series, horizon: int, exog: Any = None, ends: Ints | None = None
    ) -> Steps:
        """Return the steps after each of some runs' last rows, or after the very last row."""
        if ends is None:
            ends = series.last_rows()[-1:]
        n_lags = self.terms.n_exog_lags
        inputs = self.reader.future_inputs(series, ends, n_lags, horizon, exog)
        windows = n_lags + np.arange(horizon) - np.arange(n_lags + 1)[:, None]
        exog = np.concatenate([own[:, windows] for own in inputs], axis=-1)

        runs = series.run_labels[series.runs[ends]].repeat(horizon)
        origin = series.ticks[ends].repeat(horizon)
        ticks = origin + np.tile(np.arange(1, horizon + 1), len(ends))
        return Steps(ticks, series.clock, runs, exog, origin)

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
