"""The variables of a table in their order, and what can be looked up without reading a row."""

import math
from collections.abc import Collection, Container, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from pgmpy_local._typing import Bools, Ints, StateNames, StateSets
from pgmpy_local.data.cells import Markers, read_markers
from pgmpy_local.data.labels import label_index, quoted, state_index
from pgmpy_local.data.state_sets import CodeBooks
from pgmpy_local.data.variable import Variable, VariableType


@dataclass(frozen=True, eq=False)
class VariableList:
    """The part of a `Schema` that describes the variables. Its methods take their positions."""

    variables: list[Variable]

    @cached_property
    def names(self) -> list[Hashable]:
        """Each variable's column label."""
        return [variable.name for variable in self.variables]

    @cached_property
    def position(self) -> dict[Hashable, int]:
        """The position of the variable that has each label."""
        return {name: position for position, name in enumerate(self.names)}

    @cached_property
    def states(self) -> list[list[Hashable]]:
        """Each variable's states."""
        return [variable.states for variable in self.variables]

    @cached_property
    def n_states(self) -> Ints:
        """Each variable's number of states."""
        return np.array([len(states) for states in self.states], dtype=np.intp)

    @property
    def continuous(self) -> list[int]:
        """The positions of the variables that have no states."""
        return np.flatnonzero(self.n_states == 0).tolist()

    @cached_property
    def is_ordered(self) -> Bools:
        """Whether each variable's states have an order."""
        return np.array([variable.is_ordered for variable in self.variables])

    @property
    def markers(self) -> Markers:
        """The values that mark a missing cell in any variable."""
        return frozenset().union(*(variable.markers for variable in self.variables))

    @property
    def state_names(self) -> dict[Hashable, list[Hashable]]:
        """The states by label, as pgmpy takes them."""
        return dict(zip(self.names, self.states, strict=True))

    @property
    def types(self) -> dict[Hashable, VariableType]:
        """The types by label."""
        return {v.name: "nominal" if v.states else "continuous" for v in self.variables}

    @property
    def intervals(self) -> dict[Hashable, pd.IntervalIndex]:
        """The bins by label, of the variables that were binned."""
        return {v.name: label_index(v.states) for v in self.variables if v.histogram}

    def of_type(self, kind: VariableType) -> list[Hashable]:
        """Return the labels of the continuous, or of the nominal variables."""
        return [name for name, found in self.types.items() if found == kind]

    def positions(self, names: Iterable[Hashable]) -> list[int]:
        """Return the positions of the variables that have these labels."""
        if isinstance(names, str) or not isinstance(names, Iterable):
            raise TypeError(f"Nodes must be given as a list, such as [{names!r}].")
        names = list(names)
        unknown = [n for n in names if not isinstance(n, Hashable) or n not in self.position]
        if unknown:
            raise ValueError(
                f"The network has no node {quoted(unknown)}. Its nodes are {quoted(self.names)}."
            )
        return [self.position[name] for name in names]

    def index(self, variables: Iterable[int]) -> pd.MultiIndex:
        """Return a label for each state of some variables: the variable's name, and the state."""
        selected = self.select(variables)
        return state_index(selected.names, selected.states)

    def shape(self, variables: Iterable[int]) -> list[int]:
        """Return the numbers of states of some variables."""
        return list(map(self.n_states.item, variables))

    def n_configurations(self, variables: Iterable[int]) -> int:
        """Return the number of ways to give each of some variables a state."""
        return math.prod(map(self.n_states.item, variables))

    def deciders(self, names: Iterable[Hashable], present: Container[Hashable]) -> list[Variable]:
        """Return the other `present` variables that decide where those of some names are skipped.

        Without their columns, a skipped question could not be told from a gap.
        """
        others = {variable.name: variable for variable in self.variables}
        needed = [others.pop(name) for name in names if name in others]
        n_asked = len(needed)
        for variable in needed:  # The list grows, since a decider can be skipped itself.
            if variable.skip and variable.skip.name in others and variable.skip.name in present:
                needed.append(others.pop(variable.skip.name))
        return needed[n_asked:]

    def with_variables(self, variables: list[Variable]) -> Self:
        """Return one that has these variables. If nothing changes, what it has cached is kept."""
        return self if variables == self.variables else replace(self, variables=variables)

    def select(self, variables: Iterable[int]) -> Self:
        """Return a copy that has only some variables, in the given order."""
        return replace(self, variables=[self.variables[position] for position in variables])

    def updated(self, changed: Mapping[int, Variable]) -> Self:
        """Return a copy that has other variables in some positions."""
        variables = [changed.get(position, old) for position, old in enumerate(self.variables)]
        return replace(self, variables=variables)

    def repeated(self, names: Sequence[Hashable]) -> Self:
        """Return the variables over and over under new names, one set for each time step."""
        n_steps = len(names) // len(self.variables)
        copies = zip(self.variables * n_steps, names, strict=True)
        return replace(self, variables=[replace(variable, name=name) for variable, name in copies])

    def with_state_sets(self, state_sets: StateSets | None) -> Self:
        """Return the variables with these codes for sets, and no others."""
        books = CodeBooks(state_sets)
        changed = {}
        for position, variable in enumerate(self.variables):
            book = books.of_column(variable.name, states=variable.states)
            if book != variable.state_sets:
                changed[position] = replace(variable, state_sets=book)
        return self.updated(changed)

    def restated(
        self, state_names: StateNames, missing_values: Collection[Hashable] | None = None
    ) -> Self:
        """Return the variables of `state_names` with those states, and with any further markers.

        A variable that is known here keeps all else, such as its dtype and its histogram.
        """
        markers = read_markers(missing_values)
        variables = []
        for name, listed in state_names.items():
            states = list(listed)
            if name in self.position:
                variable = self.variables[self.position[name]]
            else:
                variable = Variable(name, states)
            # A variable that does not change is kept, along with what it has cached.
            if variable.states != states or not markers <= variable.markers:
                variable = replace(variable, states=states, markers=variable.markers | markers)
            variables.append(variable)
        return self.with_variables(variables)
