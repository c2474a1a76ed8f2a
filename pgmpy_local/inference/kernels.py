"""Sum-product elimination, one row at a time.

A row's observed cells are looked up, and only its *gaps* are eliminated. A gap that is not asked
about and has nothing observed below it sums to one, and is left out. Each other gap gets a *clique*
table over itself and the later gaps that it is tied to, and sends its sum to the first of those.
So the cliques form a forest, mostly of tiny trees. One pass up gives the row's likelihood, and
turns each table into the distribution of its gap given the rest of its clique. One pass down then
gives every posterior, or a joint draw. If the pass up takes maxima in place of sums, the pass down
gives the most probable completion. This is the junction tree algorithm of Lauritzen and
Spiegelhalter, "Local computations with probabilities on graphical structures" (1988), with a tree
that is cut to each row.

Variables are numbered in the order of elimination. In a clique's table the gap's own state varies
fastest, and a *context* is a configuration of the clique's other members. Products are sums of
logarithms, since a node can have thousands of children.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.inference.arrays import FlatNetwork, Results, Task, Workspace

# The kinds of `Task`.
LIKELIHOOD, POSTERIOR, DRAW, MAXIMUM = range(4)
NONE = -1  # In place of a clique or a position, where there is none.


def _microseconds(
    network: FlatNetwork, task: Task, space: Workspace, codes: NDArray[np.int32], first_row: int
) -> float:
    """Estimate how long the remaining rows take as plain Python."""
    rows = range(first_row, codes.shape[1])
    total = 1.5 * len(rows) * len(network.members)
    # One row can need millions of cells, and only its cliques show that. They are quick to find.
    for row in rows:
        if total > 1e6:  # Compiling is quicker, however much more there is.
            break
        _, n_gaps = _look_up(network, task, space, codes, row)
        _connect(network, space, n_gaps)
        for v in space.gaps[:n_gaps]:
            if space.above[v] == NONE:
                total += 20 + 6 * min(space.tree_cells[v], task.max_cells)
    return total


@deferred_kernel(_microseconds)
def propagate(
    network: FlatNetwork,
    task: Task,
    space: Workspace,
    codes: NDArray[np.int32],
    results: Results,
    first_row: int,
    n_drawn: int,
    max_work: int,
) -> tuple[int, int]:
    """Work through rows of `codes` until about `max_work` cells are done, and fill wanted gaps.

    Return the next row, and how many of the task's chances are used up by then.
    """
    states = space.states
    n_variables, n_rows = codes.shape
    row = first_row
    work = 0
    while row < n_rows and work < max_work:
        log_likelihood, n_gaps = _look_up(network, task, space, codes, row)
        for v in range(n_variables):
            if results.places[v] != NONE and states[v] >= 0:
                results.posteriors[row, results.places[v] + states[v]] = 1
        work += n_variables
        if n_gaps:
            _connect(network, space, n_gaps)
            n_cells, results.n_passed_over[row] = _place(task, space, n_gaps)
            log_likelihood += _pass_up(network, task, space, n_gaps)
            work += n_cells
        results.log_likelihoods[row] = log_likelihood

        # The pass down meets each clique after the one above it.
        while n_gaps and task.kind != LIKELIHOOD:
            n_gaps -= 1
            v = space.gaps[n_gaps]
            if space.starts[v] == NONE or (task.kind == MAXIMUM and not task.is_wanted[v]):
                continue
            if task.kind == POSTERIOR:
                _marginalise(network, space, v)
            else:
                _condition(network, space, v)
            if task.kind == DRAW:
                states[v] = _draw(space.message, network.n_states[v], task.chances[n_drawn])
                n_drawn += 1
            else:
                states[v] = _mode(space.message, network.n_states[v])
            if task.is_wanted[v]:
                codes[network.columns[v], row] = states[v]
                if task.kind == POSTERIOR:
                    results.log_modes[row] += math.log(space.message[states[v]])
            if results.places[v] != NONE:
                for state in range(network.n_states[v]):
                    results.posteriors[row, results.places[v] + state] = space.message[state]
        row += 1
    return row, n_drawn


@inner_kernel
def _look_up(
    network: FlatNetwork, task: Task, space: Workspace, codes: NDArray[np.int32], row: int
) -> tuple[float, int]:
    """Cut each needed CPD down to the row. Return the sum of those without a gap, and the gaps."""
    states = space.states
    for v in range(len(states)):
        states[v] = codes[network.columns[v], row] if network.n_states[v] > 1 else 0
        space.is_needed[v] = states[v] >= 0 or task.is_kept[v]
    total = 0.0
    for turn in range(len(states)):
        v = network.upward[turn]
        home = NONE
        offset = network.origins[v]
        if space.is_needed[v]:
            for i in range(network.families[v], network.families[v + 1]):
                member = network.members[i]
                if states[member] >= 0:
                    offset += states[member] * network.strides[i]
                else:
                    space.is_needed[member] = True
                    if home == NONE or member < home:
                        home = member
            if home == NONE:
                total += network.logs[offset]
        space.homes[v] = home
        space.offsets[v] = offset
    n_gaps = 0
    for v in range(len(states)):
        if states[v] < 0 and space.is_needed[v]:
            space.gaps[n_gaps] = v
            n_gaps += 1
            space.cliques[v, 0] = v
            space.widths[v] = 1
            space.tree_cells[v] = 0.0
            space.has_wanted[v] = False
    return total, n_gaps


@inner_kernel
def _connect(network: FlatNetwork, space: Workspace, n_gaps: int) -> None:
    """Find each gap's clique, the one above it, and the cells of the tree that ends in it."""
    cliques, widths, tree_cells = space.cliques, space.widths, space.tree_cells
    for child in range(len(space.homes)):
        if space.homes[child] != NONE:
            for i in range(network.families[child], network.families[child + 1]):
                if space.states[network.members[i]] < 0:
                    _join(cliques, widths, tree_cells, space.homes[child], network.members[i])
    for gap in range(n_gaps):
        v = space.gaps[gap]
        above = NONE
        size = float(network.n_states[v])  # An integer could overflow.
        for i in range(1, widths[v]):
            size *= network.n_states[cliques[v, i]]
            if above == NONE or cliques[v, i] < above:
                above = cliques[v, i]
        tree_cells[v] += size
        space.sizes[v] = int(size) if size <= len(space.cells) else NONE
        space.above[v] = above
        if above != NONE:
            tree_cells[above] += tree_cells[v]
            for i in range(1, widths[v]):
                _join(cliques, widths, tree_cells, above, cliques[v, i])


@inner_kernel
def _join(cliques: Ints, widths: Ints, tree_cells: Floats, v: int, member: int) -> None:
    """Add a member to a gap's clique, unless it is there already."""
    i = 0
    while i < widths[v] and cliques[v, i] != member:
        i += 1
    if i == cliques.shape[1]:
        # The clique is past every limit. The member belongs to its tree, and is to fail with it.
        tree_cells[member] = math.inf
    elif i == widths[v]:
        cliques[v, i] = member
        widths[v] += 1


@inner_kernel
def _place(task: Task, space: Workspace, n_gaps: int) -> tuple[int, int]:
    """Give room to the trees that fit. Return their cells, and the number of other trees."""
    for gap in range(n_gaps):
        v = space.gaps[gap]
        if task.is_wanted[v] or space.has_wanted[v]:
            space.has_wanted[v] = True
            if space.above[v] != NONE:
                space.has_wanted[space.above[v]] = True
    room = float(len(space.cells))
    n_used = 0
    n_passed_over = 0
    for gap in range(n_gaps - 1, -1, -1):
        v = space.gaps[gap]
        if space.above[v] != NONE:
            fits = space.starts[space.above[v]] != NONE
        else:
            limit = task.max_cells if space.has_wanted[v] else task.max_other_cells
            fits = space.tree_cells[v] <= limit and space.tree_cells[v] <= room
            if fits:
                room -= space.tree_cells[v]
            else:
                n_passed_over += 1
        space.starts[v] = NONE
        if fits:
            space.starts[v] = n_used
            n_used += space.sizes[v]
    for cell in range(n_used):
        space.cells[cell] = 0.0
    return n_used, n_passed_over


@inner_kernel
def _pass_up(network: FlatNetwork, task: Task, space: Workspace, n_gaps: int) -> float:
    """Return the log of the sum over all gaps, or for `MAXIMUM` of the maximum over the wanted."""
    cells, message, positions = space.cells, space.message, space.positions
    for child in range(len(space.homes)):
        home = space.homes[child]
        if home != NONE and space.starts[home] != NONE:
            for i in range(network.families[child], network.families[child + 1]):
                if space.states[network.members[i]] < 0:
                    space.steps[network.members[i]] = network.strides[i]
            _locate(network.n_states, space.cliques, space.widths, space.steps, positions, home)
            start, offset = space.starts[home], space.offsets[child]
            for cell in range(space.sizes[home]):
                cells[start + cell] += network.logs[offset + positions[cell]]

    total = 0.0
    for gap in range(n_gaps):
        v = space.gaps[gap]
        if space.starts[v] == NONE:
            continue
        n_states = network.n_states[v]
        is_maximised = task.kind == MAXIMUM and task.is_wanted[v]
        for context in range(space.sizes[v] // n_states):
            first = space.starts[v] + context * n_states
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
            message[context] = top if is_maximised else top + math.log(mass)

        above = space.above[v]
        if above == NONE:
            total += message[0]
            continue
        _step_contexts(network.n_states, space.cliques, space.widths, space.steps, v)
        _locate(network.n_states, space.cliques, space.widths, space.steps, positions, above)
        start = space.starts[above]
        for cell in range(space.sizes[above]):
            cells[start + cell] += message[positions[cell]]
    return total


@inner_kernel
def _marginalise(network: FlatNetwork, space: Workspace, v: int) -> None:
    """Make a clique's table its posterior, and leave that of its gap in `message`."""
    cells, message, positions = space.cells, space.message, space.positions
    n_states = network.n_states[v]
    n_contexts = space.sizes[v] // n_states
    start = space.starts[v]
    above = space.above[v]
    if above != NONE:
        for context in range(n_contexts):
            message[context] = 0.0
        _step_contexts(network.n_states, space.cliques, space.widths, space.steps, v)
        _locate(network.n_states, space.cliques, space.widths, space.steps, positions, above)
        start_above = space.starts[above]
        for cell in range(space.sizes[above]):
            message[positions[cell]] += cells[start_above + cell]
        for context in range(n_contexts):
            for state in range(n_states):
                cells[start + context * n_states + state] *= message[context]
    total = 0.0
    for state in range(n_states):
        chance = 0.0
        for context in range(n_contexts):
            chance += cells[start + context * n_states + state]
        message[state] = chance
        total += chance
    for state in range(n_states):  # Rounding could leave one over 1, which metrics refuse.
        message[state] /= total


@inner_kernel
def _condition(network: FlatNetwork, space: Workspace, v: int) -> None:
    """Leave a gap's distribution in `message`, given the states of the rest of its clique."""
    first = space.starts[v]
    stride = network.n_states[v]
    for i in range(1, space.widths[v]):
        member = space.cliques[v, i]
        first += stride * space.states[member]
        stride *= network.n_states[member]
    for state in range(network.n_states[v]):
        space.message[state] = space.cells[first + state]


@inner_kernel
def _draw(chances: Floats, n_states: int, chance: float) -> int:
    """Return the state at which the sum of the chances passes a random one."""
    state = 0
    while state < n_states - 1 and chance >= chances[state]:
        chance -= chances[state]
        state += 1
    return state


@inner_kernel
def _mode(chances: Floats, n_states: int) -> int:
    """Return the first state that is the most probable, up to rounding."""
    best = 0
    for state in range(n_states):
        if chances[state] > chances[best] + ROUNDING:
            best = state
    return best


@inner_kernel
def _step_contexts(n_states: Ints, cliques: Ints, widths: Ints, steps: Ints, v: int) -> None:
    """Set `steps` to the strides of a clique's message."""
    stride = 1
    for i in range(1, widths[v]):
        steps[cliques[v, i]] = stride
        stride *= n_states[cliques[v, i]]


@inner_kernel
def _locate(
    n_states: Ints, cliques: Ints, widths: Ints, steps: Ints, positions: NDArray[np.int32], v: int
) -> None:
    """Find the `positions` of a clique's cells in a table with these `steps`, and clear those."""
    positions[0] = 0
    size = 1
    for i in range(widths[v]):
        member = cliques[v, i]
        step = steps[member]
        steps[member] = 0
        for cell in range(size, size * n_states[member]):
            positions[cell] = int(positions[cell - size]) + step
        size *= n_states[member]
