"""The answers of a discrete network, from DataFrames and to DataFrames."""

from collections.abc import Hashable
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data import MISSING, Dataset, Schema, Variable
from pgmpy_local.data.filling import takes_numbers
from pgmpy_local.data.imprecise import may_be_imprecise
from pgmpy_local.data.summaries import moments, numbers_within, quantile_states
from pgmpy_local.data.variable import Unseen
from pgmpy_local.inference.chain_rule import chain_rule_terms
from pgmpy_local.inference.propagation import Propagator, RowCodes, answer_rows, rescaled
from pgmpy_local.inference.ranking import mutual_informations
from pgmpy_local.inference.reports import with_reports
from pgmpy_local.inference.sampling import draw_gaps, draw_rows
from pgmpy_local.model import DiscreteNetwork, Table
from pgmpy_local.model.network import Evidence


class DiscreteQueries(NamedTuple):
    """The `Queries` of a discrete network, and those that only it can answer."""

    network: DiscreteNetwork

    def log_likelihoods(self, data: pd.DataFrame, unseen: Unseen) -> Floats:
        rows = self.network.schema.encode(data, unseen=unseen)
        tables, codes = self._with_reports(rows)
        return answer_rows(Propagator.log_likelihoods, tables, codes, data.index, targets=[])

    def log_terms(self, data: pd.DataFrame, unseen: Unseen) -> Floats:
        rows = self.network.schema.encode(data, unseen=unseen)
        tables, codes = self._with_reports(rows)
        return answer_rows(partial(chain_rule_terms, tables), tables, codes, data.index)

    def posteriors(self, data: pd.DataFrame, targets: list[int], unseen: Unseen) -> Floats:
        """Return each row's distributions of the targets, side by side, without their own cells."""
        schema = self.network.schema
        hidden = [schema.names[target] for target in targets]
        rows = schema.encode(data, hidden=hidden, unseen=unseen)
        tables, codes = self._with_reports(rows)
        question = partial(Propagator.posteriors, targets=np.array(targets))
        return answer_rows(question, tables, codes, data.index, targets=targets)

    def quantiles(
        self, data: pd.DataFrame, target: int, shares: Floats, unseen: Unseen
    ) -> list[pd.Series]:
        variable = self.network.schema.variables[target]
        posteriors = self.posteriors(data, [target], unseen)
        found = (_quantiles(variable, posteriors, share) for share in shares)
        return [variable.decode(codes, variable.quantiles(codes, below)) for codes, below in found]

    def complete(self, data: Dataset, index: pd.Index, rng: np.random.Generator | None) -> RowCodes:
        """Fill each row with the states that are most probable together, or with a joint draw."""
        tables, codes = self._with_reports(data)
        variables = np.arange(len(self.network.nodes))
        if rng is not None:
            return draw_gaps(tables, codes, variables, index, rng)[variables]

        def question(propagator: Propagator, rows: RowCodes) -> RowCodes:
            return propagator.maximum(rows, variables).T

        return answer_rows(question, tables, codes, index).T[variables]

    def means(self, data: pd.DataFrame, target: int, unseen: Unseen) -> Floats:
        variable = self.network.schema.variables[target]
        return means_of(variable, self.posteriors(data, [target], unseen))

    def impute(
        self, data: pd.DataFrame, unseen: Unseen, return_std: bool
    ) -> pd.DataFrame | tuple[pd.DataFrame, pd.DataFrame]:
        schema = self.network.schema
        rows = schema.encode(data, unseen=unseen)
        tables, codes = self._to_fill(data, rows)
        gaps, numeric = open_cells(data, rows, codes)
        wanted = [v for v in _columns(schema, data) if gaps[v].any()]
        is_nominal = np.isin(range(len(tables)), [v for v in wanted if v not in numeric])

        def modes(propagator: Propagator, rows: RowCodes) -> RowCodes:
            return propagator.most_probable(rows, is_nominal).T

        best = answer_rows(modes, tables, codes, data.index, targets=wanted).T
        posteriors = {}
        if numeric:
            question = partial(Propagator.posteriors, targets=np.array(numeric))
            side_by_side = answer_rows(question, tables, codes, data.index, targets=numeric)
            each = np.hsplit(side_by_side, schema.n_states[numeric].cumsum()[:-1])
            posteriors = {v: own[gaps[v]] for v, own in zip(numeric, each, strict=True)}
        shares = {}
        for v, own in posteriors.items():
            best[v, gaps[v]], shares[v] = _quantiles(schema.variables[v], own, 0.5)
        filled = schema.fill(data, gaps, best, shares=shares)
        if not return_std:
            return filled

        stds = np.where(gaps, np.nan, 0.0)
        for v, own in posteriors.items():
            sets = rows.sets[v].take(np.flatnonzero(gaps[v])) if v in rows.sets else None
            _, stds[v, gaps[v]] = moments(schema.variables[v], own, sets)
        columns = data.columns[[name in schema.position for name in data.columns]]
        return filled, pd.DataFrame(stds[schema.positions(columns)].T, data.index, columns)

    def draw(self, data: pd.DataFrame, unseen: Unseen, rng: np.random.Generator) -> pd.DataFrame:
        schema = self.network.schema
        rows = schema.encode(data, unseen=unseen)
        tables, codes = self._to_fill(data, rows)
        gaps, _ = open_cells(data, rows, codes)
        drawn = draw_gaps(tables, codes, list(_columns(schema, data)), data.index, rng)
        return schema.fill(data, gaps, drawn, shares=_shares_within_bins(schema, gaps, rng))

    def sample(self, n: int, evidence: Evidence, rng: np.random.Generator) -> pd.DataFrame:
        schema = self.network.schema
        given = schema.encode_row(evidence)
        codes = draw_rows(*self._with_reports(given), n, rng)
        numbers = {}
        for v, variable in enumerate(schema.variables):
            if variable.bins or v in given.sets:
                shares = 1 - rng.random(n)
                numbers[v] = numbers_within(variable, codes[v], shares, given.sets.get(v))
            if v in given.numbers and not given.is_missing[v]:
                numbers[v] = given.numbers[v].repeat(n)
        return schema.decode(codes, numbers)

    def influence(self, target: Hashable, evidence: Evidence) -> pd.DataFrame:
        return mutual_informations(self.network, target, evidence)

    def _with_reports(self, rows: Dataset) -> tuple[list[Table], RowCodes]:
        return with_reports(rescaled(self.network.nodes), rows)

    def _to_fill(self, data: pd.DataFrame, rows: Dataset) -> tuple[list[Table], RowCodes]:
        """Return the tables and the codes for filling the gaps of some data, read as `rows`."""
        schema = self.network.schema
        column_of = _columns(schema, data)
        tables, codes = self._with_reports(rows)
        for v, variable in enumerate(schema.variables):
            # Where gaps are a state, the question is what the cell would be if it were not missing.
            # A question that was skipped has no such answer.
            if variable.gap_code is not None and not variable.skip:
                codes[v, codes[v] == variable.gap_code] = MISSING
                if v in column_of:
                    tables[v] = _without_state(tables[v], variable.gap_code)
        return tables, codes


def open_cells(data: pd.DataFrame, rows: Dataset, codes: RowCodes) -> tuple[Bools, list[int]]:
    """Return the cells to fill, and the binned variables in which some are to get numbers.

    Besides the gaps among the `codes`, those are the bins that stand in a column of numbers.
    """
    gaps = codes[: len(rows.codes)] == MISSING
    numeric = []
    for v, column in _columns(rows.schema, data).items():
        variable = rows.schema.variables[v]
        if takes_numbers(column, variable, rows.sets.get(v)):
            if v in rows.numbers and may_be_imprecise(column, variable):
                gaps[v] |= np.isnan(rows.numbers[v]) & np.isin(codes[v], list(variable.bins))
            if gaps[v].any():
                numeric.append(v)
    return gaps, numeric


def _columns(schema: Schema, data: pd.DataFrame) -> dict[int, pd.Series]:
    """Return the nodes' columns by position."""
    position = schema.position
    return {position[name]: column for name, column in data.items() if name in position}


def _shares_within_bins(schema: Schema, gaps: Bools, rng: np.random.Generator) -> dict[int, Floats]:
    """Draw where in its bin each gap of each binned variable lies, as `Schema.fill` takes it."""
    binned = [v for v, variable in enumerate(schema.variables) if variable.bins]
    return {v: 1 - rng.random(gaps[v].sum()) for v in binned}


def means_of(variable: Variable, posteriors: Floats) -> Floats:
    """Return each row's mean, or NaN if the question was probably skipped."""
    means, _ = moments(variable, posteriors)
    return np.where(_is_skipped(variable, posteriors), np.nan, means)


def _without_state(table: Table, state: int) -> Table:
    values = table.values.copy()
    values[state] = 0
    return table._replace(values=values)


def _quantiles(variable: Variable, posteriors: Floats, share: float) -> tuple[Ints, Floats]:
    """Return `quantile_states`, except that a question that was probably skipped stays blank."""
    codes, below = quantile_states(variable, posteriors, share)
    if variable.gap_code is not None:
        codes[_is_skipped(variable, posteriors)] = variable.gap_code
    return codes, below


def _is_skipped(variable: Variable, posteriors: Floats) -> Bools:
    """Say in which rows a question was probably not asked."""
    if not variable.skip:
        return np.zeros(len(posteriors), dtype=bool)
    return posteriors[:, variable.gap_code] > 0.5
