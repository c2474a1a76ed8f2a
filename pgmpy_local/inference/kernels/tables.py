"""The passes over cliques that each keep a table.

In a table the gap's own state varies fastest, and then the other members in their order. Products
are sums of logarithms, since a node can have thousands of children. The pass up turns each table
into the distribution of its gap in each context.
"""

import math

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Floats
from pgmpy_local.inference.kernels.answers import mode, write_answers
from pgmpy_local.inference.kernels.arrays import (
    DRAW,
    LIKELIHOOD,
    MAXIMUM,
    NONE,
    POSTERIOR,
    FlatNetwork,
    Record,
    RowCodes,
    Task,
    Workspace,
)
from pgmpy_local.inference.kernels.forest import connect, look_up, make_room, mark, python_time


def _microseconds(
    network: FlatNetwork, task: Task, space: Workspace, codes: RowCodes, first_row: int
) -> float:
    return python_time(40, 5, network, task, space, codes, first_row)


@deferred_kernel(_microseconds)
def propagate_tables(
    network: FlatNetwork,
    task: Task,
    space: Workspace,
    codes: RowCodes,
    results: Floats,
    first_row: int,
    n_drawn: int,
    max_work: int,
) -> tuple[int, int, bool]:
    """Work through rows of `codes` until about `max_work` cells are done, and fill wanted gaps.

    Return the next row, how many of the task's chances are used up, and whether all was well.
    """
    nodes = space.nodes
    mark(task, nodes)
    is_well = True
    row = first_row
    work = 0
    while row < codes.shape[1] and work < max_work:
        log_likelihood, n_gaps = look_up(network, task, nodes, codes, row)
        connect(network, space, n_gaps)
        n_cells, is_whole = make_room(task, space, n_gaps, True)

        for gap in range(n_gaps):
            v = nodes[gap]["gap"]
            node = nodes[v]
            if node["start"] != NONE:
                _multiply(network, task, space, v)
                _send(node, space.cells, task.kind == MAXIMUM and node["is_wanted"])
                if node["above"] == NONE:
                    log_likelihood += space.cells[node["start"]]

        # The pass down meets each clique after the one above it.
        while n_gaps and task.kind != LIKELIHOOD:
            n_gaps -= 1
            v = nodes[n_gaps]["gap"]
            node = nodes[v]
            if node["start"] == NONE:
                continue
            if task.kind == POSTERIOR:
                if node["has_wanted"]:
                    _marginalise(space, v)
            elif task.kind == DRAW or node["is_wanted"]:
                _condition(space, v)
                if task.kind == DRAW:
                    node["state"] = _draw(node, space.cells, task.chances[n_drawn])
                    n_drawn += 1
                else:
                    node["state"] = mode(node, space.cells)

        is_well &= write_answers(task, space, codes, results, row, log_likelihood, is_whole)
        work += len(nodes) + n_cells
        row += 1
    return row, n_drawn, is_well


@inner_kernel
def _multiply(network: FlatNetwork, task: Task, space: Workspace, v: int) -> None:
    """Make a clique's table the product of its soft evidence, its CPDs and its messages."""
    nodes = space.nodes
    cells = space.cells
    node = nodes[v]
    table = node["start"] + node["n_contexts"]
    size = node["answer"] - table
    for cell in range(size):
        cells[table + cell] = 0.0
    if node["is_weighted"]:
        for cell in range(size):
            cells[table + cell] = task.log_weights[node["first_state"] + cell % node["n_states"]]

    child = node["first_table"]
    below = node["first_below"]
    while child != NONE or below != NONE:
        if child != NONE:
            for i in range(nodes[child]["family"], nodes[child]["family_end"]):
                member = nodes[network.members[i, 0]]
                if member["state"] < 0:
                    member["stride"] = network.members[i, 1]
            source = network.logs
            first = nodes[child]["offset"]
            child = nodes[child]["next_table"]
        else:
            _set_strides(space, below)
            source = cells
            first = nodes[below]["start"]
            below = nodes[below]["next_below"]
        _locate(space, v)
        for cell in range(size):
            cells[table + cell] += source[first + space.positions[cell]]


@inner_kernel
def _send(node: Record, cells: Floats, is_maximised: bool) -> None:
    """Make a clique's message the log of each context's sum or maximum, and normalise the table."""
    n_states = node["n_states"]
    first = node["start"] + node["n_contexts"]
    for context in range(node["start"], first):
        top = -math.inf
        for cell in range(first, first + n_states):
            if cells[cell] > top:
                top = cells[cell]
        mass = 0.0
        for cell in range(first, first + n_states):
            cells[cell] = math.exp(cells[cell] - top) if top > -math.inf else 1.0
            mass += cells[cell]
        for cell in range(first, first + n_states):
            cells[cell] /= mass
        cells[context] = top if is_maximised else top + math.log(mass)
        first += n_states


@inner_kernel
def _marginalise(space: Workspace, v: int) -> None:
    """Make a clique's table its posterior, and its answer that of its gap."""
    cells = space.cells
    node = space.nodes[v]
    start = node["start"]
    answer = node["answer"]
    n_contexts = node["n_contexts"]
    n_states = node["n_states"]

    # The posterior of the contexts takes the place of the message.
    if node["above"] == NONE:
        cells[start] = 1.0
    else:
        for context in range(n_contexts):
            cells[start + context] = 0.0
        _set_strides(space, v)
        _locate(space, node["above"])
        above = space.nodes[node["above"]]
        table = above["start"] + above["n_contexts"]
        for cell in range(above["answer"] - table):
            cells[start + space.positions[cell]] += cells[table + cell]

    for state in range(n_states):
        chance = 0.0
        cell = start + n_contexts + state
        for context in range(n_contexts):
            cells[cell] *= cells[start + context]
            chance += cells[cell]
            cell += n_states
        cells[answer + state] = chance


@inner_kernel
def _condition(space: Workspace, v: int) -> None:
    """Make a gap's answer its distribution, given the states of the rest of its clique."""
    node = space.nodes[v]
    first = node["start"] + node["n_contexts"]
    stride = node["n_states"]
    for axis in range(1, node["width"]):
        member = space.nodes[space.cliques[v, axis]]
        first += stride * member["state"]
        stride *= member["n_states"]
    for state in range(node["n_states"]):
        space.cells[node["answer"] + state] = space.cells[first + state]


@inner_kernel
def _draw(node: Record, cells: Floats, chance: float) -> int:
    """Return the state at which the sum of a gap's answer passes a random chance."""
    first = node["answer"]
    state = 0
    while state < node["n_states"] - 1 and chance >= cells[first + state]:
        chance -= cells[first + state]
        state += 1
    return state


@inner_kernel
def _set_strides(space: Workspace, v: int) -> None:
    """Give the members of a clique's message their strides in it."""
    stride = 1
    for axis in range(1, space.nodes[v]["width"]):
        member = space.nodes[space.cliques[v, axis]]
        member["stride"] = stride
        stride *= member["n_states"]


@inner_kernel
def _locate(space: Workspace, v: int) -> None:
    """Find the positions of a clique's cells in a table with its members' strides. Clear those."""
    positions = space.positions
    positions[0] = 0
    size = 1
    for axis in range(space.nodes[v]["width"]):
        member = space.nodes[space.cliques[v, axis]]
        stride = member["stride"]
        member["stride"] = 0
        for cell in range(size, size * member["n_states"]):
            positions[cell] = positions[cell - size] + stride
        size *= member["n_states"]
