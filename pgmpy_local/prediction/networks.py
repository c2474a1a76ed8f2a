"""Reading the tables of a pgmpy network, and checking that they fit together."""

from collections.abc import Hashable

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork
from pgmpy.utils import compat_fns

from pgmpy_local.data import quoted
from pgmpy_local.elimination import Table

_ROUNDING = 0.01  # What pgmpy allows in a column's sum.


def read_network(
    model: DiscreteBayesianNetwork,
) -> tuple[dict[Hashable, list[Hashable]], list[Table]]:
    """Return each node's states, and a copy of its table.

    It makes the checks of pgmpy's `check_model`, which would take quadratic time.
    """
    if not isinstance(model, DiscreteBayesianNetwork):
        hint = " Pass the learner's model_." if hasattr(model, "model_") else ""
        raise TypeError(
            f"model must be a DiscreteBayesianNetwork, not {type(model).__name__}.{hint}"
        )
    if not model:
        raise ValueError("The network has no nodes.")
    cpds = {cpd.variable: cpd for cpd in model.cpds}
    if lacking := [node for node in model if node not in cpds]:
        raise ValueError(f"Node {quoted(lacking)} has no CPD. Use fit or add_cpds.")
    states = {node: states_of(cpds[node])[node] for node in model}
    position = {node: variable for variable, node in enumerate(model)}

    tables = []
    for node in model:
        cpd, values = cpds[node], compat_fns.to_numpy(cpds[node].values)
        if set(cpd.variables[1:]) != set(model.pred[node]):
            raise ValueError(
                f"Node {node!r} has the parents [{quoted(model.pred[node])}], but its CPD has "
                f"[{quoted(cpd.variables[1:])}]. Fit again, or replace the CPD."
            )
        if unlike := [v for v, listed in states_of(cpd).items() if listed != states[v]]:
            raise ValueError(
                f"The CPD of {node!r} lists other states for {quoted(unlike)} than that node's own "
                "CPD, or lists them in another order."
            )
        if not (values.min() >= 0 and np.abs(values.sum(axis=0) - 1).max() <= _ROUNDING):
            raise ValueError(f"The CPD of {node!r} has a column that is no distribution.")
        tables.append(Table(tuple(position[v] for v in cpd.variables), values))
    return states, tables


def states_of(cpd: TabularCPD) -> dict[Hashable, list[Hashable]]:
    """Return every variable's states. pgmpy lets a CPD name only some; the rest have numbers."""
    shape = zip(cpd.variables, cpd.values.shape, strict=True)
    return {variable: list(cpd.state_names.get(variable, range(n))) for variable, n in shape}
