"""Handing over what the passes have found out about a row."""

import math

from pgmpy_local._kernel import inner_kernel
from pgmpy_local._typing import Floats
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.inference.kernels.arrays import NONE, POSTERIOR, Record, RowCodes, Task, Workspace

# The columns of the results: a row's log-likelihood, which is NaN if a tree was passed over, any
# problem, the summed log posteriors of its wanted gaps' best states, and the first posterior.
LOG_LIKELIHOOD, PROBLEM, LOG_MODES, POSTERIORS = range(4)
# The problems, of which the graver is the greater.
TOO_MANY_GAPS, IMPOSSIBLE = 1, 2


@inner_kernel
def write_answers(
    task: Task,
    space: Workspace,
    codes: RowCodes,
    results: Floats,
    row: int,
    log_likelihood: float,
    is_whole: bool,
) -> bool:
    """Write the targets' states, and their posteriors if asked. Say whether all is well."""
    nodes = space.nodes
    cells = space.cells
    has_room = results.shape[1] > POSTERIORS
    problem = 0
    column = POSTERIORS
    for target in task.targets:
        node = nodes[nodes[target]["turn"]]
        state = node["state"]
        if state >= 0:
            if has_room:
                results[row, column + state] = 1
        elif node["start"] == NONE:
            problem = TOO_MANY_GAPS
        elif task.kind == POSTERIOR:
            first = node["answer"]
            state = mode(node, cells)
            if has_room:
                total = 0.0  # Rounding could leave a chance over 1, which metrics refuse.
                for i in range(node["n_states"]):
                    total += cells[first + i]
                for i in range(node["n_states"] if total > 0 else 0):
                    results[row, column + i] = cells[first + i] / total
            elif cells[first + state] > 0:
                results[row, LOG_MODES] += math.log(cells[first + state])
        codes[target, row] = state
        column += node["n_states"]

    if log_likelihood == -math.inf:
        problem = IMPOSSIBLE
    elif not is_whole:
        log_likelihood = math.nan
    results[row, LOG_LIKELIHOOD] = log_likelihood
    results[row, PROBLEM] = problem
    return problem == 0


@inner_kernel
def mode(node: Record, cells: Floats) -> int:
    """Return the first state that is the most probable in a gap's answer, up to rounding."""
    first = node["answer"]
    best = first
    for cell in range(first + 1, first + node["n_states"]):
        if cells[cell] > cells[best] + ROUNDING:
            best = cell
    return int(best - first)
