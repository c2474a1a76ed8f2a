"""Reading evidence in the forms in which pgmpy's methods and engines take it."""

from collections.abc import Hashable, Iterable
from functools import partial

import numpy as np
from pgmpy.factors.discrete import DiscreteFactor

from pgmpy_local._pgmpy import Finders, states_of, values_of
from pgmpy_local.data import MISSING, Schema, Variable, quoted, sorted_labels
from pgmpy_local.data.cells import is_gap, spelling
from pgmpy_local.inference.propagation import RowCodes
from pgmpy_local.model import Table
from pgmpy_local.model.network import Evidence


class StateReader:
    """Reads evidence that only names states, or sets of states.

    `Schema.encode_row` reads any evidence, but takes longer than a small network takes to answer.
    """

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._nothing = np.full((len(schema.variables), 1), MISSING, np.int32)
        self._codes_of: dict[int, dict[Hashable, int]] = {}

    def read(self, evidence: Evidence) -> tuple[RowCodes, list[Table]] | None:
        """Return the row and its sets' likelihoods, or None if the evidence is of another kind."""
        row = self._nothing.copy()
        likelihoods = []
        try:
            for name, cell in evidence.items():
                v = self._schema.position[name]
                codes = self._codes_of.get(v) or self._list_codes(v)
                if not isinstance(cell, (set, frozenset, list)):
                    row[v, 0] = codes[cell]
                    continue
                members = frozenset(cell)
                variable = self._schema.variables[v]
                if len(members) < 2 or members in codes or variable.bins or variable.state_sets:
                    return None
                is_allowed = np.zeros(len(variable.states))
                for member in members:
                    is_allowed[codes[member]] = 1
                likelihoods.append(Table((v,), is_allowed))
        except (KeyError, TypeError):
            return None
        return row, likelihoods

    def _list_codes(self, v: int) -> dict[Hashable, int]:
        """Return the codes of the states that stand for themselves, and for no gap or set."""
        variable = self._schema.variables[v]
        self._codes_of[v] = {
            state: code
            for code, state in enumerate(variable.states)
            if not is_gap(state, variable.markers) and spelling(state) not in variable.state_sets
        }
        return self._codes_of[v]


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
