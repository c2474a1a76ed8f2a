"""Forecasts and impulse responses: a small chart for each series, with its band."""

import math
from collections.abc import Collection, Hashable, Mapping
from typing import Any, NamedTuple

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter
from matplotlib.ticker import MaxNLocator

from pgmpy_local.data import quoted
from pgmpy_local.data.cells import Markers, find_gaps, read_markers
from pgmpy_local.plotting.lettering import wrap
from pgmpy_local.plotting.style import (
    INK,
    LINE_WIDTH,
    NAME_SIZE,
    NODE_EDGE,
    NOTE_SIZE,
    PALETTE,
    PANEL_EDGE,
)
from pgmpy_local.series.clock import time_index

_MAX_CHARTS = 150

# In inches. A forecast has dates to show, and often a history.
_RESPONSE_SIZE = 2.3, 1.5
_FORECAST_SIZE = 3.6, 1.9

_AS_TYPED: dict[str, Any] = {"parse_math": False, "usetex": False}


class _Chart(NamedTuple):
    """One series, after one impulse or in one run. Its `table` has a row for each step."""

    group: Hashable
    series: Hashable
    table: pd.DataFrame


def draw_paths(
    table: pd.DataFrame,
    series: Hashable,
    history: pd.DataFrame | None,
    missing_values: Collection[Hashable] | None,
    labels: Mapping[Hashable, str],
    ax: Axes | None,
) -> Axes:
    """Draw what `forecast` or `impulse_response` returned, and return the first chart's axes."""
    is_response = list(table.index.names) == ["impulse", "step"]
    if is_response and history is not None:
        raise ValueError("data gives a forecast its history, and responses have none. Omit it.")
    rows = _charts(table, series)
    charts = [chart for row in rows for chart in row]
    if len(charts) > (_MAX_CHARTS if ax is None else 1):
        room = "ax has room for one" if ax else f"a figure has room for {_MAX_CHARTS}"
        raise ValueError(
            f"That would take {len(charts):,} charts, and {room}. Name one series, as in "
            "plot(table, series), or select an impulse or a run, as in table.loc[[label]]."
        )

    is_grid = len(rows) > 1 and len(rows[0]) > 1
    n_columns = len(rows[0]) if is_grid else math.isqrt(len(charts))
    all_axes = [ax] if ax else _new_axes(len(charts), n_columns, is_response)
    group_level = table.index.names[0] if table.index.nlevels > 1 else None
    markers = read_markers(missing_values) | read_markers(table.attrs.get("missing_values"))
    for axes, chart in zip(all_axes, charts, strict=True):
        title = str(labels.get(chart.series, chart.series))
        if is_response:
            title = f"{labels.get(chart.group, chart.group)} → {title}"
            axes.axhline(0, color=PANEL_EDGE, linewidth=LINE_WIDTH)
        elif table.index.nlevels > 1:
            title = f"{chart.group}: {title}"
        if history is not None and _has_bands(table):
            past = _history_of(chart, history, group_level, markers)
            axes.plot(_times(past.index), past.to_numpy(), color=INK, linewidth=LINE_WIDTH)
        (_draw_band if _has_bands(table) else _draw_states)(axes, chart.table)
        _finish(axes, wrap(title, 28), chart.table.index)

    for axes in all_axes[-n_columns:]:
        label = "steps after the shock" if is_response else table.index.names[-1]
        axes.set_xlabel("" if label is None else str(label), fontsize=NOTE_SIZE, **_AS_TYPED)
    return all_axes[0]


def _has_bands(table: pd.DataFrame) -> bool:
    return {"mean", "lower", "upper"} <= set(table.columns.get_level_values(0))


def _charts(table: pd.DataFrame, series: Hashable) -> list[list[_Chart]]:
    """Return a row of charts for each series, with a chart for each impulse or run."""
    is_ours = table.columns.nlevels == 2 and table.index.nlevels <= 2 and not table.empty
    if not (is_ours and (_has_bands(table) or _holds_probabilities(table))):
        raise TypeError(
            "A DataFrame can be drawn only if forecast or impulse_response returned it. To draw "
            "one of its series, pass the whole table and that name."
        )
    level = int(_has_bands(table))
    names = table.columns.unique(level).tolist()
    if series is not None and series not in names:
        raise ValueError(f"node must be one of the series {quoted(names)}, not {series!r}.")

    groups = {None: table}
    if table.index.nlevels > 1:
        groups = {label: table.xs(label, level=0) for label in table.index.unique(0)}
    return [
        [_Chart(group, name, own.xs(name, axis=1, level=level)) for group, own in groups.items()]
        for name in (names if series is None else [series])
    ]


def _holds_probabilities(table: pd.DataFrame) -> bool:
    if not all(dtype.kind == "f" for dtype in table.dtypes):
        return False
    return np.allclose(table.T.groupby(level=0, sort=False).sum(), 1, atol=0.05)


def _history_of(
    chart: _Chart, history: pd.DataFrame, group_level: Hashable, markers: Markers
) -> pd.Series:
    """Return a series' values in the chart's run. One that is no column of numbers has none."""
    if group_level is not None:
        if group_level in history.columns:
            history = history[history[group_level] == chart.group]
        elif group_level in history.index.names:
            history = history[history.index.get_level_values(group_level) == chart.group]
            if history.index.nlevels > 1:
                history = history.droplevel(group_level)
        else:
            raise ValueError(f"data needs the column or index level {group_level!r} of the runs.")
    if history.index.nlevels > 1:  # The level that varies is the time.
        levels = [history.index.get_level_values(n) for n in range(history.index.nlevels)]
        history = history.set_axis(max(levels, key=lambda level: level.nunique()))
    if history.index.has_duplicates:
        raise ValueError(
            "data has several rows for one time, as if it held several runs. Pass the rows of the "
            "run that is drawn, or keep its label in the forecast, as in forecast.loc[[label]]."
        )
    is_dated = [_times(rows.index).dtype.kind == "M" for rows in (history, chart.table)]
    if is_dated[0] != is_dated[1]:
        raise ValueError(
            "Only one of data and the forecast has dates in its index, so they fit on no one "
            "axis. Give data the kind of index that it had in fit."
        )
    if chart.series not in history.columns:
        if "=" not in str(chart.series):  # A dummy variable has no column of its own.
            raise ValueError(f"data has no column for the series {chart.series!r}.")
        return pd.Series(np.nan, history.index)
    column = history[chart.series]
    return pd.to_numeric(column, errors="coerce").astype(float).mask(find_gaps(column, markers))


def _times(index: pd.Index) -> pd.Index:
    """Return what matplotlib can put on an axis."""
    index = time_index(index)
    if isinstance(index, pd.PeriodIndex):
        return index.to_timestamp()
    return index.total_seconds() if isinstance(index, pd.TimedeltaIndex) else index


def _draw_band(ax: Axes, table: pd.DataFrame) -> None:
    times = _times(table.index)
    mean, lower, upper = table[["mean", "lower", "upper"]].to_numpy().T
    if len(table) == 1:  # A band would have no width.
        ax.vlines(times, lower, upper, color=PALETTE[0], linewidth=4)
    else:
        ax.fill_between(times, lower, upper, color=PALETTE[0], alpha=0.4, linewidth=0)
    ax.plot(times, mean, color=NODE_EDGE, marker="o" if len(table) == 1 else "")


def _draw_states(ax: Axes, table: pd.DataFrame) -> None:
    lines = ax.plot(_times(table.index), table.to_numpy(), marker=".")
    states = [wrap(str(state)) for state in table.columns]
    legend = ax.legend(
        lines,
        states,
        fontsize=NOTE_SIZE,
        frameon=False,
        loc="upper left",
        bbox_to_anchor=(1, 1),
        handlelength=1,
    )
    for text in legend.get_texts():
        text.set(**_AS_TYPED)
    ax.set_ylim(0, 1)
    ax.set_ylabel("probability", fontsize=NOTE_SIZE)


def _finish(ax: Axes, title: str, index: pd.Index) -> None:
    ax.set_title(title, fontsize=NAME_SIZE, **_AS_TYPED)
    ax.spines[["top", "right"]].set_visible(False)
    ax.tick_params(labelsize=NOTE_SIZE)
    for axis in ax.xaxis, ax.yaxis:
        axis.get_offset_text().set_fontsize(NOTE_SIZE)
    times = _times(index)
    if isinstance(times, pd.DatetimeIndex):
        # Three to seven dates fit below a chart.
        locator = AutoDateLocator(times.tz, 3, 7)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_locator(locator)
        formatter = ConciseDateFormatter(locator, times.tz)  # type: ignore[no-untyped-call]
        ax.xaxis.set_major_formatter(formatter)
    else:
        ax.xaxis.set_major_locator(MaxNLocator(5, integer=times.dtype.kind in "iu"))


def _new_axes(n_charts: int, n_columns: int, is_response: bool) -> list[Axes]:
    n_rows = math.ceil(n_charts / n_columns)
    width, height = _RESPONSE_SIZE if is_response else _FORECAST_SIZE
    # A chart or two get more room than those of a grid.
    size = max(n_columns, 1.5) * width, max(n_rows, 1.5) * height
    figure = plt.figure(figsize=size, layout="constrained")
    return [figure.add_subplot(n_rows, n_columns, place + 1) for place in range(n_charts)]
