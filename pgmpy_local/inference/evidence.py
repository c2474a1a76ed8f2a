"""Reading evidence in the forms in which pgmpy's methods and engines take it."""

from collections.abc import Iterable
from functools import partial

import numpy as np
from pgmpy.factors.discrete import DiscreteFactor

from pgmpy_local._pgmpy import Finders, states_of, values_of
from pgmpy_local.data import MISSING, Schema, Variable, quoted, sorted_labels
from pgmpy_local.model import Table


def finders_of(schema: Schema) -> Finders:
    """Say how to read a cell of each variable that has bins, or was learned from a column."""
    return {v.name: partial(_code_of, v) for v in schema.variables if v.bins or v.dtype is not None}


def _code_of(variable: Variable, cell: object) -> int:
    row = Schema([variable]).encode_row({variable.name: cell})
    if row.sets:
        raise ValueError(
            f"The evidence {cell!r} for {variable.name!r} is a set or a range, which pgmpy's "
            "engines cannot take. Use JunctionTreeInference."
        )
    code = row.evidence().item()
    if code == MISSING:
        raise ValueError(
            f"The evidence {cell!r} for {variable.name!r} is a gap, which pgmpy's engines cannot "
            "take. Leave the node out, or use JunctionTreeInference."
        )
    return code


def read_factors(
    schema: Schema, factors: Iterable[DiscreteFactor] | None, option: str
) -> list[Table]:
    """Read the factors of an `option` such as virtual_evidence, which are over one node each."""
    if isinstance(factors, DiscreteFactor):
        raise TypeError(f"{option} must be a list, also of a single factor.")
    return [_read_factor(schema, factor, option) for factor in factors or ()]


def _read_factor(schema: Schema, factor: DiscreteFactor, option: str) -> Table:
    """Read one factor. If it names the states, they may be in any order."""
    if not isinstance(factor, DiscreteFactor):
        raise TypeError(f"{option} must list TabularCPDs or factors, not {factor!r:.60}.")
    if len(factor.variables) != 1:
        raise ValueError(
            f"{option} must list factors over one node each, not over {quoted(factor.variables)}."
        )
    [name] = factor.variables
    [variable] = schema.positions([name])
    states = schema.states[variable]
    given = states_of(factor)[name]
    values = values_of(factor)
    subject = f"The {option.replace('_', ' ')} for {name!r}"
    # States are compared as text, in which False and True are names and not the positions 0, 1.
    is_unnamed = repr(given) == repr(list(range(len(states))))
    if is_unnamed and repr(sorted_labels(states)) == repr(given) and states != given:
        raise ValueError(
            f"{subject} could be by position or by state. Give it the state_names {states!r}, in "
            "that order."
        )
    if not is_unnamed and set(given) == set(states):
        values = values[[given.index(state) for state in states]]
    elif not is_unnamed:
        raise ValueError(
            f"{subject} has the states {quoted(given)}, but the node has {quoted(states)}."
        )
    if not (np.isfinite(values) & (values >= 0)).all():
        raise ValueError(f"{subject} must be finite and not negative.")
    return Table((variable,), values)
