"""Reading missing cells as a state: all of a variable's, or only those that were skipped."""

from collections.abc import Container, Hashable, Iterable, Mapping, Sequence

from pgmpy_local.data.cells import MISSING
from pgmpy_local.data.variable import GAP_STATE, Codes, Column, Variable


def give_gaps_their_states(
    variables: Sequence[Variable], codes: Codes, present: Mapping[int, Column]
) -> None:
    """Write the code of the state for gaps wherever that is meant, in place.

    A variable that is not `present` in the table is unknown, rather than missing.
    """
    waiting = {variables[v].name: v for v in present if variables[v].gap_code is not None}
    if not waiting:
        return
    position = {variables[v].name: v for v in present}

    def settle(name: Hashable) -> None:
        if (own := waiting.pop(name, None)) is None:
            return
        variable, is_meant = variables[own], codes[own] == MISSING
        if skip := variable.skip:
            if (decider := position.get(skip.name)) is None:
                return
            settle(skip.name)  # That question may have been skipped itself.
            cells = Column(codes[decider], present[decider].numbers)
            is_meant &= variables[decider].is_among(skip.states, cells)
        codes[own, is_meant] = variable.states.index(GAP_STATE)

    for name in list(waiting):
        settle(name)


def deciders(
    variables: Sequence[Variable], names: Iterable[Hashable], present: Container[Hashable]
) -> list[Variable]:
    """Return the other `present` variables that decide where some are skipped."""
    others = {variable.name: variable for variable in variables}
    needed = [others.pop(name) for name in names if name in others]
    n_asked = len(needed)
    for variable in needed:  # It grows, since a decider can be skipped itself.
        if variable.skip and variable.skip.name in others and variable.skip.name in present:
            needed.append(others.pop(variable.skip.name))
    return needed[n_asked:]
