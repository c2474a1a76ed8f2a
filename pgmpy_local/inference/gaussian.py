"""The answers of the query functions for a Gaussian network, from DataFrames and to DataFrames."""

from collections.abc import Collection, Hashable, Mapping
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from pgmpy.models import LinearGaussianBayesianNetwork

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Schema, Variable, label_index, quoted
from pgmpy_local.data.scales import Scale
from pgmpy_local.inference.conditioning import log_densities, log_terms, marginal, posteriors
from pgmpy_local.inference.linear import LinearSystem, read_system
from pgmpy_local.model import kept_schema

Markers = Collection[Hashable] | None


class Reading(NamedTuple):
    """Some rows, the equations of their variables, and which of those have a column.

    The `values` are by variable and row, with NaN for a gap.
    """

    schema: Schema
    system: LinearSystem
    values: Floats
    is_present: Bools

    @classmethod
    def of(
        cls,
        model: LinearGaussianBayesianNetwork,
        data: pd.DataFrame | Mapping[Hashable, object],
        missing_values: Markers = None,
    ) -> Self:
        """Read a table, or one row of evidence."""
        system = read_system(model)
        schema = kept_schema(model).restated(system.schema.state_names, missing_values)
        rows = schema.encode_row(data) if isinstance(data, Mapping) else schema.encode(data)
        is_present = np.array([name in data for name in system.names])
        return cls(schema, system.allowing(rows.precision), rows.values, is_present)

    @property
    def centred(self) -> Floats:
        """The values less their means."""
        return self.values - self.system.means[:, None]

    def present(self) -> Self:
        """Integrate the variables without a column out."""
        kept = np.flatnonzero(self.is_present)
        system = marginal(self.system, self.is_present)
        return type(self)(
            self.schema.select(kept), system, self.values[kept], self.is_present[kept]
        )


def log_likelihood(
    model: LinearGaussianBayesianNetwork, data: pd.DataFrame, missing_values: Markers, by_node: bool
) -> pd.Series | pd.DataFrame:
    """Return the log density of each row's observed cells, or its terms."""
    rows = Reading.of(model, data, missing_values).present()
    system, centred = rows.system, rows.centred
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
    rows = Reading.of(model, data, missing_values).present()
    system, gaps = rows.system, np.isnan(rows.values)
    means, stds = np.zeros(gaps.shape), np.zeros(gaps.shape)
    for batch, found, loadings, _ in posteriors(system, rows.centred):
        means[batch.cells] = found
        stds[batch.cells] = np.linalg.norm(loadings, axis=2)[batch.pattern_of]

    values = _at_steps(rows, np.where(gaps, system.means[:, None] + means, rows.values), gaps)
    filled = rows.schema.fill(data, gaps, np.zeros(gaps.shape, np.int8), dict(enumerate(values)))
    columns = data.columns[[name in rows.schema.position for name in data.columns]]
    return filled, pd.DataFrame(stds[system.positions(columns)].T, data.index, columns)


def predict(rows: Reading, targets: Ints, *, joint: bool) -> tuple[Floats, Floats]:
    """Return the means of variables without a column, and their variances or `joint` covariance.

    The first axis is the row, but the covariance has none if the rows are complete.
    """
    system, is_given = rows.system, rows.is_present
    centred = rows.centred[is_given]
    weights, left = system.regress(targets, is_given)
    shared = left @ left.T if joint else (left**2).sum(axis=1)
    if joint and not np.isnan(centred).any():
        return system.means[targets] + centred.T @ weights.T, shared
    # The prediction is linear in the gaps, so it takes on their mean and adds their variance.
    filled, variances = centred.copy(), np.repeat(shared[None], centred.shape[1], axis=0)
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
    *,
    as_table: bool = True,
) -> pd.DataFrame:
    """Return rows that are drawn given the evidence, with the columns in the order of the nodes.

    Unless they are to look like the table, their numbers are floats with every digit.
    """
    given = _read_evidence(model, evidence)
    system, row = given.system, given.values[:, 0]
    is_given, values = ~np.isnan(row), given.values.repeat(n, axis=1)
    weights, left = system.regress(np.flatnonzero(~is_given), is_given)
    means = system.means[~is_given] + weights @ (row - system.means)[is_given]
    values[~is_given] = means[:, None] + left @ rng.standard_normal((n, len(row))).T
    if as_table:
        values = _at_steps(given, values, ~is_given[:, None])
    nodes = system.positions(model.nodes())
    return decoded(given.schema.select(nodes), values[nodes], as_table=as_table)


def decoded(
    schema: Schema, values: Floats, index: pd.Index | None = None, *, as_table: bool = False
) -> pd.DataFrame:
    """Return values in the table's dtypes, or else as floats. Times are times either way."""
    if not as_table:
        scales = (v.scale if v.scale.is_time else Scale() for v in schema.variables)
        schema = Schema([Variable(n, scale=s) for n, s in zip(schema.names, scales, strict=True)])
    return schema.decode(np.zeros(values.shape, np.int8), dict(enumerate(values)), index)


def _at_steps(rows: Reading, values: Floats, is_drawn: Bools) -> Floats:
    """Round the values that were drawn to their columns' steps, where that is lost in the noise.

    A step that moves any node by more than its noise, as that of a flag does, would bias it.
    """
    system, steps = rows.system, [variable.scale.step for variable in rows.schema.variables]
    if not any(step.width for step in steps):
        return values
    is_exact = system.stds == 0
    moves = np.abs(np.eye(len(steps)) - system.slopes) * [step.width for step in steps]
    is_fine = (moves <= system.stds[:, None])[~is_exact].all(axis=0)
    rounded, is_drawn = values.copy(), np.broadcast_to(is_drawn, values.shape)
    for v, step in enumerate(steps):
        if is_exact[v]:  # It follows its parents, and keeps a step only if they give it one.
            own = step.cleaned(values[v] + system.slopes[v] @ (rounded - values))
        else:
            own = step.nearest(values[v]) if is_fine[v] else values[v]
        rounded[v, is_drawn[v]] = own[is_drawn[v]]
    if not is_exact.any():
        return rounded
    # Rounded terms may no longer add up to a total that was given.
    errors = np.abs(system.residuals(rounded - values))
    return np.where((errors > system.tolerances[:, None])[is_exact].any(axis=0), values, rounded)


def influence(
    model: LinearGaussianBayesianNetwork, target: Hashable, evidence: Mapping[Hashable, object]
) -> pd.DataFrame:
    """Return the regression of the target on each other variable, given the evidence."""
    given = _read_evidence(model, evidence)
    system, is_given = given.system, ~np.isnan(given.values[:, 0])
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


def _read_evidence(
    model: LinearGaussianBayesianNetwork, evidence: Mapping[Hashable, object]
) -> Reading:
    """Read one row. Evidence that contradicts itself is an error."""
    given = Reading.of(model, evidence)
    if not (system := given.system).stds[~np.isnan(given.values[:, 0])].all():
        terms = log_terms(system, given.centred)
        if wrong := [system.names[v] for v in np.flatnonzero(terms == -np.inf)]:
            raise ValueError(
                f"The evidence is impossible: {quoted(wrong)} has no noise, and must have another "
                "value. Correct it, or leave it out."
            )
    return given
