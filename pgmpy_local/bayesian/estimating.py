"""Fitting a learned network with any estimator, so that it reads its columns as before.

An estimator knows nothing of the network's bins and markers. So it is given a table of states, and
the CPDs that it returns are given back what the network knew of their columns.
"""

from collections.abc import Collection, Hashable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.parameter_estimator import DiscreteMLE, DiscreteParameterEstimator

from pgmpy_local._pgmpy import copy_graph, set_cpds
from pgmpy_local.bayesian.cpd import DecisionGraphCPD
from pgmpy_local.data import Schema, Variable
from pgmpy_local.data.cells import find_gaps, spelling
from pgmpy_local.data.imprecise import split
from pgmpy_local.data.new_states import with_new_states
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.state_tables import state_column
from pgmpy_local.data.variable import GAP_STATE, Codes
from pgmpy_local.model import kept_schema
from pgmpy_local.model.keeping import known_schema, own_states


class _SortsLast(str):
    """Text that can be sorted among bins or numbers, since pgmpy sorts every column's values."""

    def __lt__(self, other: object) -> bool:
        return False

    def __gt__(self, other: object) -> bool:
        return True


def has_graphs(model: DiscreteBayesianNetwork) -> bool:
    """Say whether any CPD is a decision graph."""
    return any(isinstance(cpd, DecisionGraphCPD) for cpd in model.cpds)


def estimated(
    model: DiscreteBayesianNetwork,
    data: pd.DataFrame,
    estimator: Any,
    sample_weight: ArrayLike | None,
) -> tuple[Schema, list[TabularCPD]]:
    """Return how the columns are read from now on, and the CPDs that an estimator finds."""
    estimator = DiscreteMLE() if estimator is None else estimator
    if not isinstance(estimator, DiscreteParameterEstimator):
        raise TypeError(
            "Estimator should be an instance of a discrete parameter estimator, such as "
            f"DecisionGraphEstimator(), not {estimator!r}."
        )
    known = _learned_columns(model, data, estimator)
    kept = _kept_states(known, estimator)
    if "state_sets" not in estimator.get_params():
        _check_precise(model, known, data)
    rows = _as_states(known, data, kept)

    graph = copy_graph(model)  # Without CPDs, or DiscreteEM would have its latent nodes summed out.
    given = estimator.state_names
    try:
        # pgmpy's estimators would drop the states that no row has, and sort the others.
        if kept:
            estimator.state_names = {**kept, **(given or {})}
        estimator.fit(graph, rows, sample_weight=sample_weight)
    finally:
        estimator.state_names = given
    cpds = estimator.parameters_

    old = {v.name: v for v in known.variables}
    variables = []
    for new in _as_estimated(set_cpds(graph, cpds), data):
        if new.name in kept:
            # The estimator may have made a state of some gaps, or of all.
            is_every_gap = getattr(estimator, "missing", None) == "state"
            skip = None if is_every_gap else old[new.name].skip or new.skip
            variables.append(replace(old[new.name], states=new.states, skip=skip))
        elif new.name in old:
            markers = old[new.name].markers | new.markers
            book = old[new.name].state_sets
            dtype = data[new.name].dtype
            variables.append(replace(new, dtype=dtype, markers=markers, state_sets=book))
        else:
            variables.append(new)
    return Schema(variables), cpds


def rows_as_states(
    model: DiscreteBayesianNetwork, data: pd.DataFrame, *, blanks_sets: bool = False
) -> pd.DataFrame:
    """Return the rows with unordered states in the columns that the network has learned to read."""
    known = _learned_columns(model, data)
    rows = data.copy(deep=False)
    if known.variables:
        encoded = known.encode(data)
        evidence = (encoded.blanked() if blanks_sets else encoded).evidence()
        for variable, codes in zip(known.variables, evidence, strict=True):
            rows[variable.name] = _sortable_states(variable, codes).as_unordered()
    return rows


def _learned_columns(
    model: DiscreteBayesianNetwork, data: pd.DataFrame, estimator: Any = None
) -> Schema:
    """Return how the network reads these rows' columns, with any new states that they bring.

    A network of plain tables over plain labels keeps nothing, and so is fitted as in pgmpy.
    """
    known = known_schema(model)
    has_reading = any(
        v.bins or v.markers or v.state_sets or v.gap_code is not None for v in known.variables
    )
    latents = model.latents
    states = {v.name: v.states for v in known.variables if v.name in data and v.name not in latents}
    if not states or not (has_reading or has_graphs(model)):
        return Schema([])
    known = known.restated(states, getattr(estimator, "missing_values", None))
    if (state_sets := getattr(estimator, "state_sets", None)) is not None:
        known = known.with_state_sets(state_sets)
    return with_new_states(known, data)


def _kept_states(known: Schema, estimator: Any) -> dict[Hashable, list[Hashable]]:
    """Return the states of the variables that the estimator was not told to read otherwise."""
    prior = getattr(estimator, "prior_network", None)
    declared = {**getattr(prior, "states", {}), **(estimator.state_names or {})}
    bins = getattr(estimator, "bins", None)
    if not isinstance(bins, Mapping):
        bins = {v.name: bins for v in known.variables if v.is_measured and bins is not None}
    return {
        name: states
        for name, states in known.state_names.items()
        if name not in bins and list(declared.get(name, states)) == states
    }


def _check_precise(model: DiscreteBayesianNetwork, known: Schema, data: pd.DataFrame) -> None:
    """Refuse imprecise cells for an estimator that would take them for states, or fail on them."""
    read_as = {variable.name: variable for variable in known.variables}
    for name, column in data.items():
        variable = read_as.get(name, Variable(name))
        states = variable.states or None
        if name in model and split(column, variable.state_sets, variable.markers, states):
            raise ValueError(
                f"Column {name!r} holds a set or a range, which pgmpy's estimators cannot take. "
                "Pass estimator=DecisionGraphEstimator()."
            )


def _as_states(schema: Schema, data: pd.DataFrame, kept: Collection[Hashable]) -> pd.DataFrame:
    """Return the rows with states in the `kept` columns, and NaN for the markers in the others."""
    rows = data.copy(deep=False)
    if not schema.variables:
        return rows
    encoded = schema.encode(data)
    evidence = encoded.blanked().evidence()
    for place, (variable, codes) in enumerate(zip(schema.variables, evidence, strict=True)):
        name = variable.name
        if place in encoded.sets:
            rows[name] = _spelled_out(variable, data[name], codes)
        elif name in kept:
            rows[name] = _sortable_states(variable, codes)
        elif variable.markers:
            rows[name] = data[name].mask(find_gaps(data[name], variable.markers))
    return rows


def _sortable_states(variable: Variable, codes: Codes) -> pd.Categorical:
    states = [_SortsLast(state) if state == GAP_STATE else state for state in variable.states]
    return state_column(replace(variable, states=states), codes)


def _spelled_out(variable: Variable, column: pd.Series, codes: Codes) -> pd.Series:
    """Return an imprecise column without the markers and codes that only the network knows."""
    cells = column.astype(object).mask(find_gaps(column, variable.markers))
    if variable.gap_code is not None:
        cells = cells.mask(codes == variable.gap_code, GAP_STATE)
    return cells.map(lambda cell: variable.state_sets.get(spelling(cell), cell))


def _as_estimated(fitted: DiscreteBayesianNetwork, data: pd.DataFrame) -> list[Variable]:
    """Return each node as its estimator read it.

    Ours leave their schema with the CPDs. pgmpy's take each value for a state.
    """
    found = {v.name: v for v in kept_schema(fitted).variables}
    dtypes = dict(data.dtypes.items())
    return [
        found.get(name) or Variable(name, states, dtypes.get(name), scale=Scale.of(states))
        for name, states in own_states(fitted.cpds).items()
    ]
