"""Finding a row's cliques, and giving them room."""

import math

from pgmpy_local._kernel import inner_kernel
from pgmpy_local.inference.kernels.arrays import (
    NONE,
    FlatNetwork,
    Records,
    RowCodes,
    Task,
    Workspace,
)

# The kernels take several times as long to compile as most, so it is worth waiting longer.
_PATIENCE = 3


@inner_kernel
def mark(task: Task, nodes: Records) -> None:
    """Note which variables are wanted, and which have soft evidence."""
    for v in range(len(nodes)):
        node = nodes[v]
        node["is_wanted"] = False
        node["is_weighted"] = False
        for state in range(node["n_states"] if len(task.log_weights) else 0):
            if task.log_weights[node["first_state"] + state] != 0:
                node["is_weighted"] = True
    for target in task.targets:
        nodes[nodes[target]["turn"]]["is_wanted"] = True


@inner_kernel
def look_up(
    network: FlatNetwork, task: Task, nodes: Records, codes: RowCodes, row: int
) -> tuple[float, int]:
    """Give each needed CPD to its first gap. Return the sum of the others' logs, and the gaps."""
    for column in range(len(nodes)):
        node = nodes[nodes[column]["turn"]]
        code = codes[column, row]
        node["state"] = code if node["n_states"] > 1 else 0
        node["is_needed"] = code >= 0 or node["is_wanted"] or node["is_weighted"]
        node["first_table"] = NONE

    total = 0.0
    for place in range(len(nodes)):
        v = nodes[place]["upward"]
        node = nodes[v]
        if not node["is_needed"]:
            continue
        home = NONE
        offset = node["origin"]
        for i in range(node["family"], node["family_end"]):
            member = network.members[i, 0]
            state = nodes[member]["state"]
            if state >= 0:
                offset += state * network.members[i, 1]
            else:
                nodes[member]["is_needed"] = True
                if home == NONE or member < home:
                    home = member
        if home == NONE:
            total += network.logs[offset]
        else:
            node["offset"] = offset
            node["next_table"] = nodes[home]["first_table"]
            nodes[home]["first_table"] = v
        if node["is_weighted"] and node["state"] >= 0:
            total += task.log_weights[node["first_state"] + node["state"]]

    n_gaps = 0
    for v in range(len(nodes)):
        node = nodes[v]
        if node["state"] < 0 and node["is_needed"]:
            nodes[n_gaps]["gap"] = v
            n_gaps += 1
            node["width"] = 1
            node["first_below"] = NONE
            node["tree_cells"] = 0.0
            node["has_wanted"] = node["is_wanted"]
    return total, n_gaps


@inner_kernel
def connect(network: FlatNetwork, space: Workspace, n_gaps: int) -> None:
    """Find each gap's clique, the one above it, and the cells of the tree that ends in it."""
    nodes = space.nodes
    for gap in range(n_gaps):
        v = nodes[gap]["gap"]
        node = nodes[v]
        space.cliques[v, 0] = v
        child = node["first_table"]
        while child != NONE:
            for i in range(nodes[child]["family"], nodes[child]["family_end"]):
                member = network.members[i, 0]
                if member != v and nodes[member]["state"] < 0:
                    _join(space, v, member)
            child = nodes[child]["next_table"]

        n_contexts = 1.0  # An integer could overflow.
        for axis in range(1, node["width"]):
            n_contexts *= nodes[space.cliques[v, axis]]["n_states"]
        node["n_contexts"] = int(n_contexts) if n_contexts < len(space.cells) else NONE
        node["tree_cells"] += n_contexts * node["n_states"]

        above = space.cliques[v, 1] if node["width"] > 1 else NONE
        node["above"] = above
        if above != NONE:
            node["next_below"] = nodes[above]["first_below"]
            nodes[above]["first_below"] = v
            nodes[above]["tree_cells"] += node["tree_cells"]
            nodes[above]["has_wanted"] |= node["has_wanted"]
            for axis in range(2, node["width"]):
                _join(space, above, space.cliques[v, axis])


@inner_kernel
def _join(space: Workspace, v: int, member: int) -> None:
    """Add a later member to a gap's clique, unless it is there already."""
    cliques = space.cliques
    width = space.nodes[v]["width"]
    axis = 1
    while axis < width and cliques[v, axis] < member:
        axis += 1
    if axis < width and cliques[v, axis] == member:
        return
    if width == cliques.shape[1]:
        # The clique is past every limit. The member belongs to its tree, and is to fail with it.
        space.nodes[member]["tree_cells"] = math.inf
        return
    while axis <= width:
        member, cliques[v, axis] = cliques[v, axis], member
        axis += 1
    space.nodes[v]["width"] += 1


@inner_kernel
def make_room(task: Task, space: Workspace, n_gaps: int, keeps_tables: bool) -> tuple[int, bool]:
    """Give room to the trees that fit. Return their cells, and whether they are all.

    A clique's room begins with its message. Then come either its table and its answer, or else the
    posterior of its contexts, its answer and its soft evidence.
    """
    nodes = space.nodes
    n_cells = 0
    n_used = 0
    is_whole = True
    for gap in range(n_gaps - 1, -1, -1):
        node = nodes[nodes[gap]["gap"]]
        node["start"] = NONE
        if node["above"] == NONE:
            limit = task.max_cells if node["has_wanted"] else task.max_other_cells
            if node["tree_cells"] > limit or node["tree_cells"] > len(space.positions) - n_cells:
                is_whole = False
                continue
            n_cells += int(node["tree_cells"])
        elif nodes[node["above"]]["start"] == NONE:
            continue
        node["start"] = n_used
        n_used += node["n_contexts"] * (1 + node["n_states"] if keeps_tables else 2)
        node["answer"] = n_used
        n_used += node["n_states"] * (1 if keeps_tables else 2)
    return n_cells, is_whole


def python_time(
    gap_microseconds: float,
    cell_microseconds: float,
    network: FlatNetwork,
    task: Task,
    space: Workspace,
    codes: RowCodes,
    first_row: int,
) -> float:
    """Return what to charge a deferred kernel for doing the remaining rows as plain Python."""
    rows = range(first_row, codes.shape[1])
    total = 2.5 * len(rows) * len(network.members)
    mark(task, space.nodes)
    # One row can need millions of cells, and only its cliques show that. They are quick to find.
    for row in rows:
        if total > 4e5 * _PATIENCE:  # Compiling is quicker, however much more there is.
            return math.inf
        _, n_gaps = look_up(network, task, space.nodes, codes, row)
        connect(network, space, n_gaps)
        total += gap_microseconds * n_gaps
        for v in space.nodes["gap"][:n_gaps].tolist():
            node = space.nodes[v]
            if node["above"] == NONE:
                total += cell_microseconds * min(float(node["tree_cells"]), task.max_cells)
    return total / _PATIENCE
