"""The variables that decide where others are skipped."""

from collections.abc import Container, Hashable, Iterable, Sequence

from pgmpy_local.data.variable import Variable
from pgmpy_local.data.variable_list import VariableList


def deciders(
    variables: Sequence[Variable], names: Iterable[Hashable], present: Container[Hashable]
) -> list[Variable]:
    """Return `VariableList.deciders`."""
    return VariableList(list(variables)).deciders(names, present)
