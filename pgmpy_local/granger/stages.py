"""The stages of `GrangerSearch`, between reading the series and answering with the process.

1. `specify` settles the terms, with any breaks and factors, the lags and the unit roots.
2. `find_links` tests each pair, and decides which are linked.
3. `fit_process` keeps the lags that matter, and estimates an `Autoregression` or a `MarkovChain`.

The stages work on *variables*, of which a nominal series among continuous ones has several.
"""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.granger.autoregression import Autoregression
from pgmpy_local.granger.equations import Lagged, fit_equations, lagged_by_effect
from pgmpy_local.granger.linear_tests import linear_tests
from pgmpy_local.granger.links import (
    Correction,
    MapEffects,
    Method,
    Pairs,
    PairTable,
    pooled,
)
from pgmpy_local.granger.markov_chain import MarkovChain
from pgmpy_local.granger.nominal_tests import nominal_tests
from pgmpy_local.granger.pruning import prune
from pgmpy_local.granger.specification import Specification
from pgmpy_local.granger.walks import forecasting_process
from pgmpy_local.series.lagging import Series
from pgmpy_local.series.reading import SeriesReader
from pgmpy_local.structure import MaxCliqueCells


class Links(NamedTuple):
    """The decisions about the pairs of series.

    Attributes
    ----------
    table
        The tests.
    method
        How they were made.
    has_lag : array of shape (n_variables, n_variables, n_lags)
        The lags that the links may have.
    """

    table: PairTable
    method: Method
    has_lag: Bools


class FittedProcess(NamedTuple):
    """A process that has the links.

    Attributes
    ----------
    make_process
        Returns what forecasts. Effects of time are unknown in the future, so it has none. Random
        walks are in it as such.
    as_tested
        The process in levels, with any effects of time.
    has_lag
        The lags that both have.
    effect_sizes : array of shape (n_effects, n_causes)
        The share of the effect's variance that each link explains.
    ranks
        Each series' place within a step.
    """

    make_process: Callable[[], Autoregression | MarkovChain]
    as_tested: Autoregression | MarkovChain
    has_lag: Bools
    effect_sizes: Floats
    ranks: Ints


def find_links(
    reader: SeriesReader,
    spec: Specification,
    pairs: Pairs,
    level: float,
    correction: Correction | None,
    map_effects: MapEffects,
) -> Links:
    """Test the allowed pairs among the variables that vary."""
    names = reader.schema.names
    varying = reader.varying
    series = reader.fitted.select(varying)
    owners = reader.owners[varying]
    variable_pairs = pairs.among(owners)

    method: Method = "stepwise" if spec.method == "auto" else spec.method
    if series.is_nominal:
        tests, lags = nominal_tests(series, spec, method, variable_pairs, level, map_effects)
    else:
        tests, methods = linear_tests(series, spec, variable_pairs, level, map_effects)
        lags = _lags_in_steps(series, spec.lags)
        method = next(iter(methods), method)

    by_series = pooled(np.dstack([tests.n_rows, tests.figures]), owners, len(names))
    table = PairTable.of(
        by_series, pairs.allowed, ["n_rows", "statistic", "df1", "df2"], correction
    )
    columns = table.columns
    columns["link"] = (columns["adjusted_p_value"] <= level) | pairs.required[table.pairs]
    columns["n_rows"] = columns.pop("n_rows").astype(int)

    is_linked = np.eye(len(names), dtype=bool)  # A series always has its own past.
    is_linked[table.pairs] = columns["link"]
    has_lag = np.zeros((len(reader.owners), len(reader.owners), spec.n_lags), dtype=bool)
    has_lag[np.ix_(varying, varying)] = lags & is_linked[np.ix_(owners, owners)][:, :, None]
    return Links(table, method, has_lag)


def fit_process(
    reader: SeriesReader,
    links: Links,
    spec: Specification,
    pairs: Pairs,
    ranks: Ints,
    level: float,
    max_clique_cells: MaxCliqueCells,
    may_deepen: bool,
) -> FittedProcess:
    """Estimate the process that has the links. `may_deepen` says that no lags were asked for."""
    series = reader.fitted
    owners = reader.owners
    has_lag = links.has_lag.copy()
    order = np.argsort(ranks[owners], kind="stable")
    sizes = np.zeros(pairs.allowed.shape)
    if series.is_nominal:
        # For normal series, this function of the likelihood ratio would be the partial R².
        per_row = links.table.columns["statistic"] / links.table.columns["n_rows"]
        sizes[links.table.pairs] = -np.expm1(-per_row)
        chain = MarkovChain(
            series, spec.terms, has_lag, pairs.required, order, level, max_clique_cells
        )
        return FittedProcess(partial(copy, chain), chain, chain.has_lag, sizes, ranks)

    whole = Lagged(series, spec.n_lags, spec.terms)
    by_effect = lagged_by_effect(series, whole)
    has_rows = series.is_seen[:, series.windows(spec.n_lags)[0]].any(axis=1)
    for effect in np.flatnonzero(has_rows & has_lag.any(axis=(1, 2))).tolist():
        has_lag[effect], shares = prune(
            by_effect[effect], effect, has_lag[effect], owners, spec.n_near, level
        )
        sizes[owners[effect]] = np.maximum(sizes[owners[effect]], shares)

    as_tested = Autoregression(whole, fit_equations(by_effect, has_lag), order, level)
    make_process = partial(forecasting_process, as_tested, spec, order, level, may_deepen)
    return FittedProcess(make_process, as_tested, has_lag, sizes, ranks)


def tests_table(reader: SeriesReader, links: Links, fitted: FittedProcess) -> pd.DataFrame:
    """Return the table of tests, with the effect size of each link."""
    table = links.table
    sizes = np.where(table.columns["link"], fitted.effect_sizes[table.pairs], np.nan)
    table = table._replace(columns=table.columns | {"effect_size": sizes})
    return table.frame(reader.schema.names, "cause", "effect")


def summary_graph(reader: SeriesReader, links: Links, fitted: FittedProcess) -> nx.DiGraph:
    """Return the links between different series, with their lags, p-values and sizes."""
    names = reader.schema.names
    owners = reader.owners
    graph = nx.DiGraph()
    graph.add_nodes_from(names)
    table = links.table
    # The variables of a series are next to each other.
    firsts = np.flatnonzero(np.diff(owners, prepend=-1))
    by_series = np.logical_or.reduceat(np.logical_or.reduceat(fitted.has_lag, firsts), firsts, 1)
    for row in np.flatnonzero(table.columns["link"]):
        cause = table.causes.item(row)
        effect = table.effects.item(row)
        lags = [lag for lag, has in enumerate(by_series[effect, cause].tolist(), start=1) if has]
        if not lags:  # The clique budget has refused them all.
            continue
        p_value = table.columns["adjusted_p_value"].item(row)
        size = fitted.effect_sizes.item(effect, cause)
        graph.add_edge(names[cause], names[effect], lags=lags, p_value=p_value, effect_size=size)
    return graph


def same_step_table(
    reader: SeriesReader, fitted: FittedProcess, level: float, correction: Correction | None
) -> pd.DataFrame:
    """Return the tests of dependence within a step, with each pair in the network's order."""
    names = reader.schema.names
    tests = pooled(fitted.as_tested.same_step, reader.owners, len(names))
    is_later = fitted.ranks[:, None] > fitted.ranks
    table = PairTable.of(tests, is_later, ["correlation"], correction)
    table.columns["dependent"] = table.columns["adjusted_p_value"] <= level
    return table.frame(names, "first", "second")


def _lags_in_steps(series: Series, tested: Bools) -> Bools:
    """Return the lags that an equation may have, which count steps and not observations."""
    # Those of a series that is seldom seen twice in a row would only repeat its last value.
    n_in_a_row = (series.is_seen[:, 1:] & series.is_seen[:, :-1]).sum(axis=1)
    is_stale = 2 * n_in_a_row < series.is_seen.sum(axis=1)
    return np.where(is_stale[:, None], np.arange(tested.shape[1]) == 0, tested)
