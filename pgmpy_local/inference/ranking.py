"""How far knowing each variable of a discrete network would move a target."""

from collections.abc import Hashable
from contextlib import suppress
from functools import cache

import numpy as np
import pandas as pd
from scipy.special import rel_entr

from pgmpy_local._typing import Floats
from pgmpy_local.data import MISSING, TooLargeError, label_index
from pgmpy_local.data.limits import ROUNDING, check_table_size
from pgmpy_local.data.summaries import as_cells, moments
from pgmpy_local.inference.single_row import Given, SingleRowEngine
from pgmpy_local.model import DiscreteNetwork, Table
from pgmpy_local.model.network import Evidence

RANKING_COLUMNS = ["mutual_information", "range", "state", "lowest", "highest"]

# From so many states of the target on, matrix products beat a pass for each state.
_MANY_STATES = 32


def mutual_informations(
    network: DiscreteNetwork, target: Hashable, evidence: Evidence
) -> pd.DataFrame:
    """Return the rows that `influence` describes, in the order of the nodes."""
    schema = network.schema
    _, joints = joints_with(network, target, evidence)
    variable = schema.variables[schema.position[target]]
    rows = {schema.names[v]: summary_of(joint, variable.states) for v, joint in joints.items()}
    ranking = pd.DataFrame(list(rows.values()), label_index(rows, "variable"), RANKING_COLUMNS)
    if variable.bins:
        sets = schema.encode_row(evidence).sets.get(schema.position[target])
        means = [moments(variable, joint, sets)[0] for joint in joints.values()]
        # A state that the evidence rules out gives NaN, which these pass over.
        for column, extreme in ("lowest_mean", np.fmin), ("highest_mean", np.fmax):
            numbers = np.array([extreme.reduce(own) for own in means])
            ranking[column] = as_cells(variable, numbers).array
    return ranking


def summary_of(joint: Floats, states: list[Hashable]) -> tuple[object, ...]:
    """Return the `RANKING_COLUMNS` of a joint that has a column for each of the target's states."""
    possible = joint[joint.any(axis=1)]
    chances = possible.sum(axis=1)
    posteriors = possible / chances[:, None]
    information = max(0.0, chances @ rel_entr(posteriors, possible.sum(axis=0)).sum(axis=1))
    ranges = np.ptp(posteriors, axis=0)
    # Both of two states move equally far, and the second is mostly the one of interest.
    state = np.flatnonzero(ranges >= ranges.max() - ROUNDING)[-1]
    lowest, highest = posteriors[:, state].min(), posteriors[:, state].max()
    return information, ranges[state], states[state], lowest, highest


def joints_with(
    network: DiscreteNetwork, target: Hashable, evidence: Evidence
) -> tuple[Floats, dict[int, Floats]]:
    """Return the target's distribution, and its joint with each other unknown variable.

    A joint has a row for each of the variable's states, and a column for each of the target's.
    """
    schema = network.schema
    engine = SingleRowEngine(network)
    given = engine.read(evidence)
    [own] = engine.targets([target], given)
    prior = engine.marginals(np.array([own]), given)

    states = schema.states[own]
    may_be_skipped = any(schema.variables[v].skip for v in schema.positions(evidence))
    if len(states) >= _MANY_STATES and not may_be_skipped:
        with suppress(TooLargeError):
            return prior, _joints_by_products(engine, given, own, prior)

    everything = np.arange(len(network.nodes))
    stacked = np.zeros((schema.n_states.sum(), len(states)))
    for code in np.flatnonzero(prior):
        # The target's state is read as evidence is, since it may show that questions were skipped.
        given = engine.read({**evidence, target: states[code]})
        stacked[:, code] = prior[code] * engine.marginals(everything, given)
    is_unknown = engine.read({**evidence, target: states[0]}).codes[:, 0] == MISSING
    joints = np.split(stacked, schema.n_states.cumsum()[:-1])
    return prior, {v: joint for v, joint in enumerate(joints) if is_unknown[v]}


def _joints_by_products(
    engine: SingleRowEngine, given: Given, target: int, prior: Floats
) -> dict[int, Floats]:
    """Return the same joints for all the target's states at once, by the chain rule from it."""
    gaps = np.flatnonzero(given.codes == MISSING).tolist()
    tables = {table.variables[0]: table for table in engine.conditionals(gaps, given, target)}
    n_contexts = sum(table.values[0].size for table in tables.values())
    check_table_size(n_contexts * len(prior))

    # For each variable, the joint of its parents in that chain with the target.
    contexts: dict[int, Table] = {}

    @cache
    def joint_of(v: int, members: tuple[int, ...]) -> Table:
        """Return the joint with the target of some members of a variable's family."""
        return _contracted(tables[v], contexts[v], tuple(dict.fromkeys((*members, target))))

    for v, table in tables.items():
        if parents := table.variables[1:]:
            contexts[v] = joint_of(parents[0], parents)  # The first has the others in its family.
        else:
            contexts[v] = Table((target,), np.ones(len(prior)) if v == target else prior)
    # A variable with a single state has no table.
    return {
        v: joint_of(v, (v,)).values if v in tables else prior[None] for v in gaps if v != target
    }


def _contracted(first: Table, second: Table, kept: tuple[int, ...]) -> Table:
    """Return the product of two tables, summed over all but some variables."""
    variables = list(dict.fromkeys((*first.variables, *second.variables)))
    a, b, result = (list(map(variables.index, own)) for own in (first[0], second[0], kept))
    return Table(kept, np.einsum(first.values, a, second.values, b, result, optimize=True))
