"""The stages of `GrangerSearch`, between reading the series and answering with the process.

1. `specify` settles the terms, the lags and the unit roots.
2. `find_links` tests each pair, and decides which are linked.
3. `fit_process` keeps the lags that matter, and estimates an `Autoregression` or a `MarkovChain`.

The stages work on *variables*, of which a nominal series among continuous ones has several.
"""

from dataclasses import replace
from typing import NamedTuple

import networkx as nx
import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.granger.autoregression import Autoregression, Lagged, lagged_by_effect
from pgmpy_local.granger.linear_tests import linear_tests
from pgmpy_local.granger.links import (
    Correction,
    Map,
    Method,
    Pairs,
    least_p_values,
    pooled,
    tabulate,
)
from pgmpy_local.granger.markov_chain import MarkovChain
from pgmpy_local.granger.nominal_tests import nominal_tests
from pgmpy_local.granger.pruning import prune
from pgmpy_local.granger.specification import Specification
from pgmpy_local.series.reading import Reader
from pgmpy_local.structure import MaxCliqueCells


class Links(NamedTuple):
    """The table of tests, how they were made, and the lags that the links may have.

    The table's index is ``cause * n_series + effect``. `has_term` is by effect, cause and lag less
    one, for all variables.
    """

    table: pd.DataFrame
    method: Method
    has_term: Bools


class Fitted(NamedTuple):
    """A process, the lags that it has, and by effect and cause the share that a link explains.

    Effects of time are unknown in the future, so `process` has none. `as_tested` does. `rank` is
    each series' place within a step.
    """

    process: Autoregression | MarkovChain
    as_tested: Autoregression | MarkovChain
    has_term: Bools
    shares: Floats
    rank: Ints


def find_links(
    reader: Reader,
    spec: Specification,
    pairs: Pairs,
    level: float,
    correction: Correction | None,
    map_effects: Map,
) -> Links:
    """Test the allowed pairs among the variables that vary."""
    varying, names = reader.varying, reader.schema.names
    series, owners = reader.fitted.select(varying), reader.owners[varying]
    n_lags, among = spec.n_lags, pairs.among(owners)
    method: Method = "stepwise" if spec.method == "auto" else spec.method
    if series.is_nominal:
        tests, lags = nominal_tests(series, n_lags, method, among, level, map_effects)
    else:
        (tests, methods), lags = linear_tests(series, spec, among, level, map_effects), spec.lags
        method = next(iter(methods), method)
    if spec.is_robust:
        tests[..., -1] = np.maximum(tests[..., -1], least_p_values(series, spec.n_tried))

    labels = ["cause", "effect", "statistic", "df1", "df2", "n_rows"]
    table = tabulate(pooled(tests, owners, len(names)), pairs.allowed, names, labels, correction)
    table["link"] = (table["adjusted_p_value"] <= level) | pairs.required.T.flat[table.index]
    table["n_rows"] = table.pop("n_rows").astype(int)
    is_linked = np.eye(len(names), dtype=bool)
    is_linked.T.flat[table.index] = table["link"]
    has_term = np.zeros((len(reader.owners), len(reader.owners), n_lags), dtype=bool)
    has_term[np.ix_(varying, varying)] = lags & is_linked[np.ix_(owners, owners)][:, :, None]
    return Links(table, method, has_term)


def fit_process(
    reader: Reader,
    links: Links,
    spec: Specification,
    pairs: Pairs,
    level: float,
    max_clique_cells: MaxCliqueCells,
) -> Fitted:
    """Estimate the process that has the links."""
    series, owners, has_term = reader.fitted, reader.owners, links.has_term.copy()
    rank = pairs.order(reader.schema.names).argsort()
    order = np.argsort(rank[owners], kind="stable")
    shares = np.zeros(pairs.allowed.shape)
    if series.is_nominal:
        shares.T.flat[links.table.index] = -np.expm1(
            -links.table["statistic"] / links.table["n_rows"]
        )
        chain = MarkovChain(series, has_term, pairs.required, order, level, max_clique_cells)
        return Fitted(chain, chain, chain.has_term, shares, rank)

    whole = Lagged(series, n_lags := has_term.shape[2], spec.terms)
    rows_of = lagged_by_effect(series, whole)
    has_rows = series.is_seen[:, series.windows(n_lags)[0]].any(axis=1)
    for v in np.flatnonzero(has_rows & has_term.any(axis=(1, 2))).tolist():
        has_term[v], own = prune(rows_of[v], v, has_term[v], owners, spec.n_near, level)
        shares[owners[v]] = np.maximum(shares[owners[v]], own)
    process = as_tested = Autoregression(series, whole, rows_of, has_term, order, level)
    if spec.terms.by_time:
        whole = Lagged(series, n_lags, replace(spec.terms, by_time=False))
        rows_of = lagged_by_effect(series, whole)
        process = Autoregression(series, whole, rows_of, has_term, order, level)
    return Fitted(process, as_tested, has_term, shares, rank)


def tests_table(links: Links, fitted: Fitted) -> pd.DataFrame:
    """Return the table of tests, with the effect size of each link."""
    sizes = np.where(links.table["link"], fitted.shares.T.flat[links.table.index], np.nan)
    return links.table.assign(effect_size=sizes).reset_index(drop=True)


def summary_graph(reader: Reader, links: Links, fitted: Fitted) -> nx.DiGraph:
    """Return the links between different series, with their lags, p-values and sizes."""
    graph, names, owners = nx.DiGraph(), reader.schema.names, reader.owners
    graph.add_nodes_from(names)
    for pair, p_value in links.table["adjusted_p_value"][links.table["link"]].items():
        cause, effect = divmod(pair, len(names))
        has_lag = fitted.has_term[owners == effect][:, owners == cause].any(axis=(0, 1))
        if lags := (np.flatnonzero(has_lag) + 1).tolist():
            size = fitted.shares[effect, cause].item()
            graph.add_edge(
                names[cause], names[effect], lags=lags, p_value=p_value, effect_size=size
            )
    return graph


def same_step_table(
    reader: Reader, fitted: Fitted, level: float, correction: Correction | None
) -> pd.DataFrame:
    """Return the tests of dependence within a step, with each pair in the network's order."""
    names, rank = reader.schema.names, fitted.rank
    tests = pooled(fitted.as_tested.same_step, reader.owners, len(names))
    table = tabulate(
        tests, rank[:, None] > rank, names, ["first", "second", "correlation"], correction
    )
    return table.assign(dependent=table["adjusted_p_value"] <= level).reset_index(drop=True)
