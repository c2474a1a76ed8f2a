"""The answers of a Gaussian network, from DataFrames and to DataFrames.

They are exact, except in rows that have ranges. Those are answered again, `as_hybrid`.
"""

from collections.abc import Container, Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.special import ndtri

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import Dataset, Schema, Variable, label_index, quoted
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.variable import Unseen
from pgmpy_local.inference.as_hybrid import RangedRows
from pgmpy_local.inference.conditioning import log_terms, marginal, posteriors, split
from pgmpy_local.inference.hybrid import likelihood
from pgmpy_local.inference.hybrid.filling import best_guesses
from pgmpy_local.inference.hybrid.posterior import ANSWERING, marginals
from pgmpy_local.inference.hybrid.sampling import drawn_given, drawn_once
from pgmpy_local.inference.linear import FARTHEST, LinearSystem, without_floors
from pgmpy_local.model import LinearNetwork
from pgmpy_local.model.hybrid import Axis
from pgmpy_local.model.hybrid.allowed import Allowed
from pgmpy_local.model.network import Evidence

_N_DRAWS = 2**15  # The spread of a cell within its range is then good to 1%.
_TINY = float(np.finfo(float).tiny)


class _Rows(NamedTuple):
    """Rows, and the equations of their variables."""

    system: LinearSystem
    data: Dataset
    values: Floats
    """Of shape (n_variables, n_rows), with NaN for a gap, also if it has a set."""

    @classmethod
    def of(cls, system: LinearSystem, data: Dataset) -> "_Rows":
        """Take the system's variables from some rows."""
        data = data.select(data.schema.positions(system.schema.names))
        return cls(system, data, data.blanked().values)

    def only(self, is_kept: Bools) -> "_Rows":
        """Integrate the other variables out."""
        return self if is_kept.all() else self.of(marginal(self.system, is_kept), self.data)

    def ranged(self) -> RangedRows | None:
        """Return the rows that have imprecise cells, if any do."""
        return RangedRows.of(self.system, self.data) if self.data.sets else None

    @property
    def centred(self) -> Floats:
        return self.values - self.system.means[:, None]

    def filled(self, data: pd.DataFrame, centred: Floats) -> pd.DataFrame:
        """Return the table that these rows were read from, with some centred values in its gaps."""
        gaps = np.isnan(self.values)
        values = np.where(gaps, centred + self.system.means[:, None], self.values)
        numbers = dict(enumerate(_at_steps(self, values, gaps)))
        return self.system.schema.fill(data, gaps, np.zeros(gaps.shape, np.int8), numbers)


class GaussianQueries(NamedTuple):
    """The `Queries` of a Gaussian network. It has no states, so `unseen` has no effect."""

    network: LinearNetwork

    def log_likelihoods(self, data: pd.DataFrame, unseen: Unseen) -> Floats:
        rows = self._present(data)
        terms = log_terms(rows.system, rows.centred)
        terms[np.isnan(rows.values)] = 0
        logs = terms.sum(axis=0)
        if ranged := rows.ranged():
            network, positions, numbers, allowed = ranged
            logs[positions] = likelihood.log_likelihoods(network, numbers, allowed=allowed)
        return logs

    def log_terms(self, data: pd.DataFrame, unseen: Unseen) -> Floats:
        rows = self._present(data)
        schema = self.network.schema
        terms = np.full((len(schema.names), len(data)), np.nan)
        present = log_terms(rows.system, rows.centred)
        if ranged := rows.ranged():
            network, positions, numbers, allowed = ranged
            present[:, positions] = likelihood.log_terms(network, numbers, allowed)
        terms[schema.positions(rows.system.schema.names)] = present
        return terms.T

    def quantiles(
        self, data: pd.DataFrame, target: int, shares: Floats, unseen: Unseen
    ) -> list[pd.Series]:
        [variable] = unrounded(self.network.schema.select([target])).variables
        rows, is_present = self._without(data, [variable.name])
        means, variances = _normal_prediction(rows, is_present, [variable.name], joint=False)
        numbers = means + np.sqrt(variances) * ndtri(shares)
        if ranged := _ranged_with(rows, is_present, [variable.name]):
            network, positions, known, allowed = ranged
            is_asked = _has_column(network.schema, [variable.name])
            for own in marginals(network, known, is_asked, ANSWERING, allowed):
                numbers[positions[own.rows]] = own.quantiles(shares)
        return [variable.decode(np.zeros(len(data), np.int8), own) for own in numbers.T]

    def means(self, data: pd.DataFrame, target: int, unseen: Unseen) -> Floats:
        means, _ = self.predict(data, [self.network.schema.names[target]], joint=False)
        return means[:, 0]

    def impute(
        self, data: pd.DataFrame, unseen: Unseen, return_std: bool
    ) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
        rows = self._present(data)
        system = rows.system
        centred = rows.centred
        stds = np.zeros(centred.shape)
        for posterior in posteriors(system, rows.centred):
            batch = posterior.batch
            centred[batch.cells] = posterior.means
            if return_std:
                stds[batch.cells] = np.linalg.norm(posterior.loadings(), axis=2)[batch.pattern_of]
        if ranged := rows.ranged():
            network, positions, numbers, allowed = ranged
            is_asked = np.ones(len(numbers), dtype=bool)
            guesses, stds[:, positions] = best_guesses(
                network, numbers, is_asked, ANSWERING, allowed
            )
            centred[:, positions] = guesses - system.means[:, None]

        filled = rows.filled(data, centred)
        if not return_std:
            return filled
        columns = data.columns[[name in system.schema.position for name in data.columns]]
        return filled, pd.DataFrame(stds[system.positions(columns)].T, data.index, columns)

    def draw(self, data: pd.DataFrame, unseen: Unseen, rng: np.random.Generator) -> pd.DataFrame:
        rows = self._present(data)
        centred = rows.centred
        for posterior in posteriors(rows.system, rows.centred):
            centred[posterior.batch.cells] = posterior.draws(rng)
        if ranged := rows.ranged():
            network, positions, numbers, allowed = ranged
            drawn = drawn_once(network, numbers, rng, allowed)
            centred[:, positions] = drawn - rows.system.means[:, None]
        return rows.filled(data, centred)

    def sample(
        self, n: int, evidence: Evidence, rng: np.random.Generator, *, as_table: bool = True
    ) -> pd.DataFrame:
        """Draw rows. Unless they are to look like the table, they are floats with every digit."""
        row = self._evidence(evidence)
        system = row.system
        is_open = row.data.is_blank[:, 0]
        given = split(system, ~is_open)
        known = _drawn_evidence(row, n, rng)
        means = system.means[is_open, None] + given.slopes @ (known - system.means[~is_open, None])
        noise = rng.standard_normal((n, len(means))).T
        values = np.empty((len(is_open), n))
        values[~is_open] = known
        values[is_open] = means + given.posterior.loadings()[0] @ noise

        schema = self.network.schema
        if as_table:
            values = _at_steps(row, values, np.isnan(row.values))
        else:
            schema = unrounded(schema)
        return decode_numbers(schema, values[system.positions(schema.names)])

    def influence(self, target: Hashable, evidence: Evidence) -> pd.DataFrame:
        row = self._evidence(evidence)
        system = row.system
        is_open = np.isnan(row.values[:, 0])
        if not is_open[system.positions([target])].all():
            raise ValueError(f"The target {target!r} is in the evidence. Take it out.")
        unknown = system.schema.select(np.flatnonzero(is_open))
        others = [n for n in self.network.schema.names if n != target and n in unknown.position]
        all_loadings, is_floor = _loadings(row)
        loadings = all_loadings[unknown.positions([target, *others])]

        # Regress the target, in the first row, on each of the others.
        real = without_floors(loadings, is_floor)
        spread = np.linalg.norm(real[0])
        spreads = np.linalg.norm(real[1:], axis=1)
        slopes = real[1:] @ real[0] / np.where(spreads > 0, spreads, 1) ** 2
        # From the residuals, since a correlation near 1 has no digits left for what it leaves over.
        residuals = loadings[0] - slopes[:, None] * loadings[1:]
        stds = np.linalg.norm(without_floors(residuals, is_floor), axis=1)
        information = np.zeros(len(others))
        if spread:
            with np.errstate(divide="ignore"):
                information = np.log(spread / stds).clip(0)
        columns = {
            "mutual_information": information,
            "correlation": (slopes * spreads / (spread or 1)).clip(-1, 1),
            "slope": slopes,
            "std": stds,
        }
        return pd.DataFrame(columns, label_index(others, "variable"))

    def predict(
        self, data: pd.DataFrame, absent: list[Hashable], *, joint: bool
    ) -> tuple[Floats, Floats]:
        """Return the means of all `absent` nodes, and their variances or `joint` covariance.

        The first axis is the row, but the covariance has none if the rows are complete.
        """
        rows, is_present = self._without(data, absent)
        if joint and rows.data.sets:
            raise ValueError(
                f"Column {quoted(rows.system.schema.select(list(rows.data.sets)).names)} holds a "
                "set or a range, given which the other nodes are not normal. Use predict with "
                "return_std, or pgmpy_local.predict_quantiles or sample."
            )
        means, variances = _normal_prediction(rows, is_present, absent, joint=joint)
        if ranged := _ranged_with(rows, is_present, absent):
            network, positions, numbers, allowed = ranged
            is_asked = _has_column(network.schema, absent)
            guesses, stds = best_guesses(network, numbers, is_asked, ANSWERING, allowed)
            means[positions] = guesses[network.schema.positions(absent)].T
            variances[positions] = stds[network.schema.positions(absent)].T ** 2
        return means, variances

    def _without(self, data: pd.DataFrame, absent: list[Hashable]) -> tuple[_Rows, Bools]:
        """Read a table but for some nodes' columns, and say which variables it then has."""
        rows = self._rows(self.network.schema.encode(data, hidden=absent))
        schema = rows.system.schema
        return rows, _has_column(schema, data) & ~_has_column(schema, set(absent))

    def _rows(self, encoded: Dataset) -> _Rows:
        return _Rows.of(LinearSystem.of(self.network, encoded.precision), encoded)

    def _present(self, data: pd.DataFrame) -> _Rows:
        """Read a table, and integrate the variables without a column out."""
        rows = self._rows(self.network.schema.encode(data))
        return rows.only(_has_column(rows.system.schema, data))

    def _evidence(self, evidence: Evidence) -> _Rows:
        """Read one row. Evidence that contradicts itself is an error."""
        row = self._rows(self.network.schema.encode_row(evidence))
        is_given = ~row.data.is_blank[:, 0]
        if row.system.is_exact[is_given].any():
            schema = row.system.schema
            terms = log_terms(row.system, row.centred)
            if row.data.sets and (ranged := row.only(is_given).ranged()):
                terms[is_given] = likelihood.log_terms(
                    ranged.network, ranged.numbers, ranged.allowed
                )
            if wrong := schema.select(np.flatnonzero(terms[:, 0] == -np.inf)).names:
                raise ValueError(
                    f"The evidence is impossible: {quoted(wrong)} has no noise, and must have "
                    "another value. Correct it, or leave it out."
                )
        return row


def unrounded(schema: Schema) -> Schema:
    """Return the schema that writes numbers as floats with every digit, and times as times."""
    return Schema(
        [
            Variable(variable.name, scale=variable.scale if variable.scale.is_time else Scale())
            for variable in schema.variables
        ]
    )


def decode_numbers(schema: Schema, values: Floats, index: pd.Index | None = None) -> pd.DataFrame:
    """Return the table of values that have the shape (n_variables, n_rows)."""
    return schema.decode(np.zeros(values.shape, np.int8), dict(enumerate(values)), index)


def _has_column(schema: Schema, columns: Container[Hashable]) -> Bools:
    return np.array([name in columns for name in schema.names])


def _ranged_with(rows: _Rows, is_present: Bools, absent: list[Hashable]) -> RangedRows | None:
    """Return any rows that have imprecise cells, with only the present and those `absent` nodes."""
    if not rows.data.sets:
        return None
    return rows.only(is_present | _has_column(rows.system.schema, absent)).ranged()


def _drawn_evidence(row: _Rows, n_rows: int, rng: np.random.Generator) -> Floats:
    """Return the cells that evidence has: drawn for so many rows, or once if all are precise."""
    is_given = ~row.data.is_blank[:, 0]
    if row.data.sets and (ranged := row.only(is_given).ranged()):
        return drawn_given(ranged.network, ranged.numbers, n_rows, rng, ranged.allowed)
    return row.values[is_given]


def _loadings(row: _Rows) -> tuple[Floats, Bools]:
    """Return the gaps' loadings on independent noises, and which of those are floors."""
    is_open = row.data.is_blank[:, 0]
    given = split(row.system, ~is_open)
    [loadings], [is_floor] = given.posterior.noise_loadings()
    if not row.data.sets:
        return loadings, is_floor

    # The other variables are linear in the imprecise cells, so they take on their covariance.
    is_gap = np.isnan(row.values[:, 0])
    is_ranged = is_gap[~is_open]
    drawn = _drawn_evidence(row, _N_DRAWS, np.random.default_rng(0))[is_ranged]
    root = np.linalg.qr(drawn.T - drawn.mean(axis=1)).R.T / np.sqrt(_N_DRAWS)
    both = np.zeros((len(is_gap), len(is_floor) + len(root)))
    both[is_open] = np.hstack([loadings, given.slopes[:, is_ranged] @ root])
    both[is_gap & ~is_open, len(is_floor) :] = root
    return both[is_gap], np.pad(is_floor, (0, len(root)))


def _normal_prediction(
    rows: _Rows, is_present: Bools, absent: list[Hashable], *, joint: bool
) -> tuple[Floats, Floats]:
    """Return what `predict` does, as if any imprecise cells were missing."""
    system = rows.system
    given = split(system, is_present)
    targets = system.schema.select(np.flatnonzero(~is_present)).positions(absent)
    slopes = given.slopes[targets]
    left = given.posterior.loadings()[0, targets]
    variances = left @ left.T if joint else (left**2).sum(axis=1)
    centred = rows.values[is_present]
    centred -= system.means[is_present, None]
    if not joint or np.isnan(centred).any():
        variances = np.repeat(variances[None], centred.shape[1], axis=0)

    # The prediction is linear in the gaps, so it takes on their mean and adds their variance.
    for posterior in posteriors(given.marginal, centred):
        batch = posterior.batch
        centred[batch.cells] = posterior.means
        added = _passed_on(slopes, batch.patterns, posterior.loadings(), joint=joint)
        variances[batch.rows] += added[batch.pattern_of]
    return system.means[system.positions(absent)] + centred.T @ slopes.T, variances


def _passed_on(slopes: Floats, patterns: Ints, loadings: Floats, *, joint: bool) -> Floats:
    """Return the variances, or `joint` covariance, that each pattern's gaps add to predictions."""
    if joint:
        added = slopes[:, patterns].transpose(1, 0, 2) @ loadings
        return added @ added.transpose(0, 2, 1)
    variances = np.empty((len(patterns), len(slopes)))
    for target, own in enumerate(slopes):  # One at a time, to bound the memory.
        added = np.einsum("pg,pgn->pn", own[patterns], loadings)
        variances[:, target] = (added**2).sum(axis=1)
    return variances


def _at_steps(rows: _Rows, values: Floats, is_drawn: Bools) -> Floats:
    """Round the values that were drawn to their columns' steps, where that is lost in the noise.

    A step that moves any node by more than its noise, as that of a flag does, would bias it. A
    value that was drawn for an imprecise cell stays in its set.
    """
    system = rows.system
    anywhere = Allowed.of(rows.data, [Axis(resolution=_TINY)] * len(values))
    values = anywhere.nearest(values)
    steps = [variable.scale.step for variable in system.schema.variables]
    widths = np.array([step.width for step in steps])
    if not widths.any():
        return values
    on_steps = Allowed.of(rows.data, [Axis(step=s, resolution=s.width or _TINY) for s in steps])
    is_exact = system.is_exact
    is_fine = (np.abs(system.equations[~is_exact]) * widths <= 1).all(axis=0)
    is_drawn = np.broadcast_to(is_drawn, values.shape)
    rounded = values.copy()
    for v, step in enumerate(steps):
        if is_exact[v]:  # It follows its parents, and keeps a step only if they give it one.
            followed = values[v] + system.slopes[v] @ (rounded - values)
            np.copyto(rounded[v], step.cleaned(followed), where=is_drawn[v])
        elif is_fine[v]:
            nearest = step.nearest(values[v])
            if v in on_steps.of_rows:
                nearest = on_steps.at(v).nearest(nearest)
            np.copyto(rounded[v], nearest, where=is_drawn[v])
    if not is_exact.any():
        return rounded
    # Rounded terms may no longer add up to a total that was given. Such a row keeps its digits.
    errors = np.abs(system.residuals(rounded - values))[is_exact]
    is_broken = (errors > FARTHEST * system.noises[is_exact, None]).any(axis=0)
    is_broken |= (anywhere.nearest(rounded) != rounded)[is_exact].any(axis=0)
    return np.where(is_broken, values, rounded)
