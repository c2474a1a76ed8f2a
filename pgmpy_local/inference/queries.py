"""Likelihoods, class probabilities and imputation for a DataFrame."""

from collections.abc import Callable, Collection, Hashable
from functools import partial
from typing import Any, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

from pgmpy_local._options import Choice, check
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import (
    MISSING,
    Variable,
    first_positions,
    label_index,
    label_tuples,
    to_pandas,
)
from pgmpy_local.data.filling import takes_numbers
from pgmpy_local.data.variable import Unseen
from pgmpy_local.inference import gaussian
from pgmpy_local.inference.propagation import Codes, Propagator, RowError
from pgmpy_local.model.network import Table, ancestral_order, read_network

_UNSEEN_RULE = Choice(get_args(Unseen))


def log_likelihood(
    model: DiscreteBayesianNetwork | LinearGaussianBayesianNetwork,
    data: pd.DataFrame,
    *,
    missing_values: Collection[Hashable] | None = None,
    unseen: Unseen = "error",
    by_node: bool = False,
) -> pd.Series | pd.DataFrame:
    """Return the log probability of each row, in nats. An impossible row gets minus infinity.

    Parameters
    ----------
    model
        Any discrete or linear Gaussian network with its CPDs. A Gaussian one gives log densities.
    data
        Missing cells, and nodes without a column, are summed out exactly. Other columns are
        ignored. Where a node's states are intervals, its cells may be numbers.
    missing_values
        Values that mark a missing cell, besides NaN, None, ``pd.NA`` and those that the network was
        learned with.
    unseen
        Whether a value that is no state of its node is an "error", counts as "missing", or does
        so with a warning, under "warn". It has no effect on a Gaussian network. In an ordered
        column of numbers or dates, a new value always counts as the nearest state.
    by_node
        Whether to return a column for each node, to show which cells make a row odd. It holds the
        log probability of the cell given its parents, or NaN if the cell is missing. If a parent is
        missing, that is given the observed cells of earlier nodes, so the row's terms still add up.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> garden = pd.DataFrame({"sky": ["rain", "sun"] * 50, "grass": ["wet", "dry"] * 50})
    >>> model = DecisionGraphSearch(show_progress=False).fit(garden).model_
    >>> np.exp(log_likelihood(model, pd.DataFrame({"sky": ["sun", None]}))).round(2).tolist()
    [0.5, 1.0]
    """
    check("unseen", unseen, _UNSEEN_RULE)
    data = to_pandas(data)
    if isinstance(model, LinearGaussianBayesianNetwork):
        return gaussian.log_likelihood(model, data, missing_values, by_node)
    schema, tables = read_network(model, missing_values)
    codes = schema.encode(data, unseen=unseen).evidence()
    if by_node:
        nodes = label_index(schema.names)
        return pd.DataFrame(
            answer(partial(_terms, tables), tables, codes, data.index), data.index, nodes
        )
    values = answer(Propagator.log_likelihoods, tables, codes, data.index)
    return pd.Series(values, data.index, name="log_likelihood")


def predict_proba(
    model: DiscreteBayesianNetwork,
    data: pd.DataFrame,
    target: Hashable | list[Hashable],
    *,
    missing_values: Collection[Hashable] | None = None,
    unseen: Unseen = "error",
) -> pd.DataFrame:
    """Return each row's distribution of the node `target`, with a column for each of its states.

    For a list of targets, the columns are labelled by variable and state. The targets' own columns
    are ignored. An impossible row is an error. The other parameters are those of `log_likelihood`.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> garden = pd.DataFrame({"sky": ["rain", "sun"] * 50, "grass": ["wet", "dry"] * 50})
    >>> model = DecisionGraphSearch(show_progress=False).fit(garden).model_
    >>> predict_proba(model, pd.DataFrame({"sky": ["sun", None]}), "grass").round(1)
    grass  dry  wet
    0      1.0  0.0
    1      0.5  0.5
    """
    schema, tables = read_network(model, missing_values)
    names = target if isinstance(target, list) else [target]
    if not names or len(set(targets := schema.positions(names))) < len(names):
        raise ValueError(f"target must be a node, or list one or more nodes once, not {target!r}.")
    check("unseen", unseen, _UNSEEN_RULE)
    codes = schema.encode(data := to_pandas(data), hidden=names, unseen=unseen).evidence()
    values = answer(
        lambda on, rows: on.posteriors(rows, np.array(targets)), tables, codes, data.index
    )
    if isinstance(target, list):
        columns = schema.index(targets)
    else:
        columns = label_index(schema.states[targets[0]], target)
    return pd.DataFrame(values, data.index, columns)


def impute(
    model: DiscreteBayesianNetwork | LinearGaussianBayesianNetwork,
    data: pd.DataFrame,
    *,
    missing_values: Collection[Hashable] | None = None,
    unseen: Unseen = "error",
    return_std: bool = False,
) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
    """Return a copy of `data` with each missing cell at its most probable state, given its row.

    Cells whose states would all but exclude one another are chosen in turn. Where a column holds
    numbers and its states are bins, a cell gets its posterior median. Within a bin, numbers lie as
    in the table that a search learned from, or else as in this column. No column is added. An
    impossible row is an error. The other parameters are those of `log_likelihood`.

    A Gaussian network fills in conditional means, also in an impossible row. With `return_std`, it
    returns a second frame too, with the standard deviation of each cell in the nodes' columns.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> garden = pd.DataFrame({"sky": ["rain", "sun"] * 50, "grass": ["wet", "dry"] * 50})
    >>> model = DecisionGraphSearch(show_progress=False).fit(garden).model_
    >>> impute(model, pd.DataFrame({"sky": ["sun", None], "grass": [None, "wet"]}))
        sky grass
    0   sun   dry
    1  rain   wet
    """
    check("unseen", unseen, _UNSEEN_RULE)
    data = to_pandas(data)
    if isinstance(model, LinearGaussianBayesianNetwork):
        means, stds = gaussian.impute(model, data, missing_values)
        return (means, stds) if return_std else means
    schema, tables = read_network(model, missing_values)
    if return_std:
        raise ValueError("return_std needs a Gaussian network. For this one, use predict_proba.")
    codes = schema.encode(data, unseen=unseen).evidence()
    columns = {schema.position[name]: own for name, own in data.items() if name in schema.position}
    for v, variable in enumerate(schema.variables):
        # The question is what such a cell would be if it were not missing. A skipped one has none.
        if variable.gap_code is not None and not variable.skip:
            codes[v, codes[v] == variable.gap_code] = MISSING
            if v in columns:
                tables[v] = tables[v]._replace(values=tables[v].values.copy())
                tables[v].values[variable.gap_code] = 0
    gaps = codes == MISSING
    wanted = [v for v in columns if gaps[v].any()]
    numeric = [v for v in wanted if takes_numbers(columns[v], schema.variables[v])]

    ask = partial(answer, tables=tables, codes=codes, index=data.index)
    is_nominal = np.isin(range(len(tables)), [v for v in wanted if v not in numeric])
    best, shares = ask(lambda on, rows: on.most_probable(rows, is_nominal).T).T, {}
    if numeric:
        found = ask(lambda on, rows: on.posteriors(rows.copy(), np.array(numeric)))
        parts = np.hsplit(found, schema.n_states[numeric].cumsum()[:-1])
        for v, posteriors in zip(numeric, parts, strict=True):
            best[v, gaps[v]], shares[v] = _medians(posteriors[gaps[v]], schema.variables[v])
    return schema.fill(data, gaps, best, shares=shares)


def _medians(posteriors: Floats, variable: Variable) -> tuple[Ints, Floats]:
    """Return the bin that holds each row's median, and the share of that bin which is below it."""
    rising = np.array(variable.rising_bins)
    chances, rows = posteriors[:, rising], np.arange(len(posteriors))
    excess = chances.cumsum(axis=1) - chances.sum(axis=1, keepdims=True) / 2
    places = (excess >= 0).argmax(axis=1)
    codes = rising[places]
    if variable.skip:  # A question that was probably skipped stays blank.
        codes[posteriors[:, variable.gap_code] > 0.5] = variable.gap_code
    return codes, 1 - excess[rows, places] / chances[rows, places]


def _terms(tables: list[Table], propagator: Propagator, codes: Codes) -> Floats:
    """Split each row's log-likelihood by the chain rule, with parents before their children."""
    terms, earlier = np.full(codes.shape, np.nan), np.full_like(codes, MISSING)
    so_far, gaps = np.zeros(codes.shape[1]), codes == MISSING
    # A latent class is a parent of most nodes, and each of them would sum it out anew.
    is_done = np.zeros(codes.shape[1], dtype=bool)
    for root in np.flatnonzero(gaps.all(axis=1)).tolist():
        if len(tables[root].variables) == 1 and (is_done := gaps.sum(axis=0) == 1).any():
            terms[:, is_done] = _mixture_terms(tables, root, codes[:, is_done])
    for child in ancestral_order(tables):
        (family, values), earlier[child] = tables[child], codes[child]
        is_known = ~gaps[list(family)] & ~is_done
        direct = np.flatnonzero(is_known.all(axis=0))
        with np.errstate(divide="ignore"):
            terms[child, direct] = np.log(values[tuple(codes[v, direct] for v in family)])
        if len(rows := np.flatnonzero(is_known[0] & ~is_known.all(axis=0))):
            try:
                totals = propagator.log_likelihoods(earlier.take(rows, axis=1))
            except RowError as error:
                raise RowError(rows[error.row], str(error)) from None
            terms[child, rows] = totals - np.where(totals == -np.inf, 0, so_far[rows])
        so_far += np.where(is_known[0], terms[child], 0)
    return terms.T


def _mixture_terms(tables: list[Table], root: int, codes: Codes) -> Floats:
    """Return the terms of rows that lack only a root, by keeping the log joint of its states."""
    terms, before = np.full(codes.shape, np.nan), np.zeros(codes.shape[1])
    with np.errstate(divide="ignore"):
        joint = np.tile(np.log(tables[root].values), (codes.shape[1], 1))
        for child in ancestral_order(tables):
            family, logs = tables[child].variables, np.log(tables[child].values)
            cells = tuple(codes[v] for v in family if v != root)
            if root not in family:
                terms[child] = logs[cells]
            elif child != root:
                joint += np.moveaxis(logs, family.index(root), -1)[cells]
                # SciPy's logsumexp takes several times as long.
                top = np.nan_to_num(joint.max(axis=1))
                total = top + np.log(np.exp(joint - top[:, None]).sum(axis=1))
                terms[child], before = total - np.where(total == -np.inf, 0, before), total
    return terms


def answer(
    question: Callable[[Propagator, Codes], NDArray[Any]],
    tables: list[Table],
    codes: Codes,
    index: pd.Index,
    *,
    is_random: bool = False,
) -> NDArray[Any]:
    """Return the answers by row. Where rows need more than lookups, equal ones are asked once."""
    has_gaps = (codes == MISSING).any(axis=1)
    asked = copy_of = np.arange(len(index))
    if has_gaps.sum() > 1 and not is_random:
        asked = first_positions(copy_of := label_tuples(codes + 1))
        codes = codes.take(asked, axis=1)
    try:
        return question(Propagator(tables, has_gaps), codes).take(copy_of, axis=0)
    except RowError as error:
        raise ValueError(f"Row {index[[asked[error.row]]].tolist()[0]!r} {error}.") from None
