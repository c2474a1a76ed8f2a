"""The answers of the query functions for a Gaussian network, from DataFrames and to DataFrames."""

from collections.abc import Collection, Hashable, Mapping
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd
from pgmpy.models import LinearGaussianBayesianNetwork

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import label_index, quoted
from pgmpy_local.data.frames import check_frame, missing_markers, select
from pgmpy_local.data.numeric import read_numbers
from pgmpy_local.inference.conditioning import log_densities, log_terms, marginal, posteriors
from pgmpy_local.inference.linear import LinearSystem, read_system

Markers = Collection[Hashable] | None


def log_likelihood(
    model: LinearGaussianBayesianNetwork, data: pd.DataFrame, missing_values: Markers, by_node: bool
) -> pd.Series | pd.DataFrame:
    """Return the log density of each row's observed cells, or its terms."""
    system, centred = _read_table(model, data, missing_values)
    if not by_node:
        return pd.Series(log_densities(system, centred), data.index, name="log_likelihood")
    nodes = {node: i for i, node in enumerate(model.nodes())}
    terms = np.full((len(nodes), len(data)), np.nan)
    terms[[nodes[name] for name in system.names]] = log_terms(system, centred)
    return pd.DataFrame(terms.T, data.index, label_index(nodes))


def impute(
    model: LinearGaussianBayesianNetwork, data: pd.DataFrame, missing_values: Markers
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Return the data with each gap at its mean, and the standard deviation of each cell."""
    system, centred = _read_table(model, data, missing_values)
    gaps, means, stds = np.isnan(centred), np.zeros(centred.shape), np.zeros(centred.shape)
    for batch, found, loadings, _ in posteriors(system, centred):
        means[batch.cells] = found
        stds[batch.cells] = np.linalg.norm(loadings, axis=2)[batch.pattern_of]

    filled, markers = data.copy(), missing_markers(missing_values)
    position = system.schema.position
    variables = {i: position[name] for i, name in enumerate(data.columns) if name in position}
    for i, v in variables.items():
        if gaps[v].any():
            column = data.iloc[:, i]
            numbers = np.where(gaps[v], system.means[v] + means[v], read_numbers(column, markers))
            filled.isetitem(i, pd.array(numbers, dtype=_float_dtype(column.dtype)))
    columns = data.columns[list(variables)]
    return filled, pd.DataFrame(stds[list(variables.values())].T, data.index, columns)


def predict(
    system: LinearSystem, data: pd.DataFrame, targets: Ints, *, joint: bool
) -> tuple[Floats, Floats]:
    """Return the means of variables without a column, and their variances or `joint` covariance.

    The first axis is the row, but the covariance has none if the rows are complete.
    """
    is_given, centred = read_cells(system, data)
    weights, left = system.regress(targets, is_given)
    shared = left @ left.T if joint else (left**2).sum(axis=1)
    if joint and not np.isnan(centred).any():
        return system.means[targets] + centred.T @ weights.T, shared
    # The prediction is linear in the gaps, so it takes on their mean and adds their variance.
    filled, variances = centred.copy(), np.repeat(shared[None], len(data), axis=0)
    found = posteriors(marginal(system, is_given), centred) if np.isnan(centred).any() else ()
    for batch, means, loadings, _ in found:
        filled[batch.cells] = means
        if joint:
            added = weights[:, batch.patterns].transpose(1, 0, 2) @ loadings
            variances[batch.rows] += (added @ added.transpose(0, 2, 1))[batch.pattern_of]
            continue
        for target, own in enumerate(weights):  # One at a time, to bound the memory.
            added = np.einsum("pg,pgn->pn", own[batch.patterns], loadings)
            variances[batch.rows, target] += (added**2).sum(axis=1)[batch.pattern_of]
    return system.means[targets] + filled.T @ weights.T, variances


def sample(
    model: LinearGaussianBayesianNetwork,
    n: int,
    evidence: Mapping[Hashable, object],
    rng: np.random.Generator,
) -> pd.DataFrame:
    """Return rows that are drawn given the evidence, with the columns in the order of the nodes."""
    row = _read_evidence(system := read_system(model), evidence)
    is_given, values = ~np.isnan(row), row[:, None].repeat(n, axis=1)
    weights, left = system.regress(np.flatnonzero(~is_given), is_given)
    means = system.means[~is_given] + weights @ (row - system.means)[is_given]
    values[~is_given] = means[:, None] + left @ rng.standard_normal((n, len(row))).T
    return pd.DataFrame(
        values[system.positions(model.nodes())].T, columns=label_index(model.nodes())
    )


def influence(
    model: LinearGaussianBayesianNetwork, target: Hashable, evidence: Mapping[Hashable, object]
) -> pd.DataFrame:
    """Return the regression of the target on each other variable, given the evidence."""
    is_given = ~np.isnan(_read_evidence(system := read_system(model), evidence))
    if is_given[own := system.positions([target])].any():
        raise ValueError(f"The target {target!r} is in the evidence. Take it out.")
    others = [n for n in model.nodes() if n != target and not is_given[system.schema.position[n]]]
    _, left = system.regress(system.positions([target, *others]), is_given)
    spread, spreads = np.linalg.norm(left[0]), np.linalg.norm(left[1:], axis=1)
    slopes = left[1:] @ left[0] / np.where(spreads > 0, spreads, 1) ** 2
    # From the residuals, since a correlation near 1 has no digits left for what it leaves over.
    stds = np.linalg.norm(left[0] - slopes[:, None] * left[1:], axis=1)
    stds[system.is_rounding(stds, own)] = 0
    with np.errstate(divide="ignore"):
        information = np.log(spread / stds).clip(0) if spread else np.zeros(len(others))
    columns = {
        "mutual_information": information,
        "correlation": (slopes * spreads / (spread or 1)).clip(-1, 1),
        "slope": slopes,
        "std": stds,
    }
    return pd.DataFrame(columns, label_index(others, "variable"))


def read_cells(
    system: LinearSystem, data: pd.DataFrame, missing_values: Markers = None
) -> tuple[Bools, Floats]:
    """Say which variables have a column, and return their centred cells, with NaN for a gap."""
    present, markers = set(data.columns), missing_markers(missing_values)
    is_present = np.array([name in present for name in system.names])
    names = [name for name in system.names if name in present]
    if not (names and len(data)):
        return is_present, np.zeros((len(names), len(data)))
    columns = dict(select(data, names).items())
    numbers = np.array([read_numbers(columns[name], markers) for name in names])
    return is_present, numbers - system.means[is_present, None]


def _read_table(
    model: LinearGaussianBayesianNetwork, data: pd.DataFrame, missing_values: Markers
) -> tuple[LinearSystem, Floats]:
    """Return the equations of the nodes that have a column, and their centred cells."""
    system = read_system(model)
    check_frame(data)
    if not data.empty:
        system.schema.columns(data)  # It refuses misspelt labels.
    is_present, centred = read_cells(system, data, missing_values)
    return marginal(system, is_present), centred


def _read_evidence(system: LinearSystem, evidence: Mapping[Hashable, Any]) -> Floats:
    """Return each variable's given value, or NaN. Evidence that contradicts itself is an error."""
    row = np.full(len(system.names), np.nan)
    for variable, (name, value) in zip(system.positions(evidence), evidence.items(), strict=True):
        if pd.isna(value) is not True:
            if not isinstance(value, Real | np.bool_) or np.isinf(float(value)):
                raise ValueError(f"Node {name!r} takes a finite number, not {value!r}.")
            row[variable] = value
    if not system.stds[~np.isnan(row)].all():
        terms = log_terms(system, (row - system.means)[:, None])
        if wrong := [system.names[v] for v in np.flatnonzero(terms == -np.inf)]:
            raise ValueError(
                f"The evidence is impossible: {quoted(wrong)} has no noise, and must have another "
                "value. Correct it, or leave it out."
            )
    return row


def _float_dtype(dtype: Any) -> Any:
    """Return the dtype itself if it holds fractions, or else floats that are as nullable as it."""
    if dtype.kind == "f":
        return dtype
    return float if isinstance(dtype, np.dtype) or dtype.kind not in "iub" else "Float64"
