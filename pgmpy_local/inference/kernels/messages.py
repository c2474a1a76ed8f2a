"""The passes over cliques that keep only their messages.

A clique's cells are the products of its *factors*, which are CPDs, messages and soft evidence. Each
pass makes them anew, and adds them up in the factors that it *writes*. The products are not taken
in logarithms, so the kernel gives up on a row in which one could underflow.
"""

import math

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Floats
from pgmpy_local.inference.kernels.answers import write_answers
from pgmpy_local.inference.kernels.arrays import (
    NONE,
    POSTERIOR,
    Blocks,
    FlatNetwork,
    Record,
    RowCodes,
    Task,
    Workspace,
)
from pgmpy_local.inference.kernels.blocks import sweep
from pgmpy_local.inference.kernels.forest import connect, look_up, make_room, mark, python_time

# The least product to trust. It leaves a hundred decimal places for small posteriors.
_TINY = 1e-200


def _microseconds(
    network: FlatNetwork, task: Task, space: Workspace, codes: RowCodes, first_row: int
) -> float:
    return python_time(150, 2, network, task, space, codes, first_row)


@deferred_kernel(_microseconds)
def propagate_messages(
    network: FlatNetwork,
    task: Task,
    space: Workspace,
    blocks: Blocks,
    codes: RowCodes,
    results: Floats,
    first_row: int,
    max_work: int,
) -> tuple[int, bool, bool]:
    """Find likelihoods or posteriors in rows of `codes`, until about `max_work` cells are done.

    Return the next row, whether this kernel can go on with it, and whether all was well.
    """
    nodes = space.nodes
    mark(task, nodes)
    is_well = True
    row = first_row
    work = 0
    while row < codes.shape[1] and work < max_work:
        log_likelihood, n_gaps = look_up(network, task, nodes, codes, row)
        connect(network, space, n_gaps)
        n_cells, is_whole = make_room(task, space, n_gaps, False)

        # Both passes are one loop, since each call of an inner kernel is compiled on its own.
        for step in range(2 * n_gaps if task.kind == POSTERIOR else n_gaps):
            is_up = step < n_gaps
            v = nodes[step if is_up else 2 * n_gaps - 1 - step]["gap"]
            node = nodes[v]
            if node["start"] == NONE or not (is_up or node["has_wanted"]):
                continue
            n_tables, n_factors, floor = _list_factors(network, task, space, blocks, v)
            if floor < _TINY:
                return row, False, is_well
            if is_up:
                _list_factor(blocks, n_factors, node["width"], NONE, 1.0)
                _set_steps(space, blocks, n_factors, v)
                _write_to(space, blocks, n_factors, node["start"], node["n_contexts"])
                n_factors += 1
            else:
                n_factors = _prepare_down(space, blocks, v, n_tables, n_factors)
            sweep(blocks, network.values, space.cells, node["width"], n_tables, n_factors)
            if is_up:
                log_likelihood += _rescale(node, space.cells)

        is_well &= write_answers(task, space, codes, results, row, log_likelihood, is_whole)
        work += len(nodes) + n_cells
        row += 1
    return row, True, is_well


@inner_kernel
def _list_factors(
    network: FlatNetwork, task: Task, space: Workspace, blocks: Blocks, v: int
) -> tuple[int, int, float]:
    """List a clique's CPDs, then its messages, then its soft evidence.

    Return the number of the CPDs, that of all, and a bound below which no product is but zero.
    """
    nodes = space.nodes
    node = nodes[v]
    for axis in range(node["width"]):
        member = nodes[space.cliques[v, axis]]
        member["axis"] = axis
        blocks.shape[axis] = member["n_states"]

    f = 0
    floor = 1.0
    child = node["first_table"]
    while child != NONE:
        table = nodes[child]
        _list_factor(blocks, f, node["width"], table["offset"], table["table_density"])
        for i in range(table["family"], table["family_end"]):
            member = nodes[network.members[i, 0]]
            if member["state"] < 0:
                blocks.steps[f, member["axis"]] = network.members[i, 1]
        floor *= table["table_floor"]
        f += 1
        child = table["next_table"]
    n_tables = f

    below = node["first_below"]
    while below != NONE:
        sender = nodes[below]
        _list_factor(blocks, f, node["width"], sender["start"], sender["density"])
        _set_steps(space, blocks, f, below)
        floor *= sender["floor"]
        f += 1
        below = sender["next_below"]

    if node["is_weighted"]:
        first = node["answer"] + node["n_states"]
        widest = 0.0
        for state in range(node["n_states"]):
            log_weight = task.log_weights[node["first_state"] + state]
            if widest < abs(log_weight) < math.inf:
                widest = abs(log_weight)
            if log_weight <= 1 - math.log(_TINY):
                space.cells[first + state] = math.exp(log_weight)
        # The pass down can multiply the greatest weight by the inverse of the least.
        floor *= math.exp(-2 * widest)
        _list_factor(blocks, f, node["width"], first, 1.0)
        blocks.steps[f, 0] = 1
        f += 1
    return n_tables, f, floor


@inner_kernel
def _prepare_down(space: Workspace, blocks: Blocks, v: int, n_tables: int, f: int) -> int:
    """Add what a clique has received, and what it has to find out. Return the factors' number.

    It has received the posterior of its contexts, and gives the cliques below it that of theirs.
    """
    node = space.nodes[v]
    first = node["start"] + node["n_contexts"]
    sent = space.cells[node["start"] : first]
    received = space.cells[first : node["answer"]]
    if node["above"] == NONE:
        received[0] = 1.0
    n_positive = 0
    for context in range(len(sent)):
        n_positive += 1 if received[context] > 0 else 0
        # What it sent is part of that posterior, and must not count twice.
        divisor = sent[context] * node["top"]
        received[context] = received[context] / divisor if divisor > 0 else 0.0
    _list_factor(blocks, f, node["width"], first, n_positive / len(sent))
    _set_steps(space, blocks, f, v)
    f += 1

    below = node["first_below"]
    message = n_tables
    while below != NONE:
        sender = space.nodes[below]
        if sender["has_wanted"]:
            size = sender["n_contexts"]
            _write_to(space, blocks, message, sender["start"] + size, size)
        below = sender["next_below"]
        message += 1

    if node["is_wanted"]:
        _list_factor(blocks, f, node["width"], NONE, 1.0)
        blocks.steps[f, 0] = 1
        _write_to(space, blocks, f, node["answer"], node["n_states"])
        f += 1
    return f


@inner_kernel
def _list_factor(blocks: Blocks, f: int, width: int, read: int, density: float) -> None:
    """List a factor that has no members yet."""
    factor = blocks.factors[f]
    factor["read"] = read
    factor["write"] = NONE
    factor["density"] = density
    axis = 0
    while axis < width:
        blocks.steps[f, axis] = 0
        axis += 1


@inner_kernel
def _set_steps(space: Workspace, blocks: Blocks, f: int, v: int) -> None:
    """Give a factor the members of a clique's message. The last varies fastest."""
    stride = 1
    for axis in range(space.nodes[v]["width"] - 1, 0, -1):
        member = space.nodes[space.cliques[v, axis]]
        blocks.steps[f, member["axis"]] = stride
        stride *= member["n_states"]


@inner_kernel
def _write_to(space: Workspace, blocks: Blocks, f: int, first: int, size: int) -> None:
    """Let a factor collect its sums in some cells, which are cleared."""
    blocks.factors[f]["write"] = first
    cells = space.cells[first : first + size]
    for cell in range(len(cells)):
        cells[cell] = 0.0


@inner_kernel
def _rescale(node: Record, cells: Floats) -> float:
    """Divide a message by its greatest cell, and return the log of that. Note how sparse it is."""
    message = cells[node["start"] : node["start"] + node["n_contexts"]]
    top = 0.0
    least = math.inf
    n_positive = 0
    for cell in range(len(message)):
        value = message[cell]
        top = value if value > top else top
        least = value if 0 < value < least else least
        n_positive += 1 if value > 0 else 0
    node["top"] = top
    node["density"] = n_positive / len(message)
    node["floor"] = least / top if top > 0 else 1.0
    scale = 1 / top if top > 0 else 0.0
    for cell in range(len(message)):
        message[cell] *= scale
    return math.log(top) if top > 0 else -math.inf
