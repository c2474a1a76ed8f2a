"""Sum-product elimination, one row at a time.

A row's observed cells are looked up, and only its *gaps* are eliminated. A gap that is not asked
about and has nothing observed below it sums to one, and is left out. Each other gap gets a *clique*
of itself and the later gaps that it is tied to, and sends its sum as a *message* to the first of
those. So the cliques form a forest, mostly of tiny trees. One pass up gives the row's likelihood.
One pass down then gives every posterior, or a joint draw. If the pass up takes maxima in place of
sums, the pass down gives the most probable completion. This is the junction tree algorithm of
Lauritzen and Spiegelhalter, "Local computations with probabilities on graphical structures" (1988),
with a tree that is cut to each row.

Variables are numbered in the order of elimination, and a clique lists its members in that order.
A *context* is a configuration of all but the first. Only messages are stored. A clique's cells are
the products of its *factors*, which are CPDs, messages and soft evidence, and each pass makes them
anew, in blocks that fit the processor's cache. A block on which a factor is zero is skipped.

A product of thousands of factors would underflow. Where that could happen, the row is done again
in logarithms.

A `node` or a `factor` is a record, whose fields `arrays` describes.
"""

import math

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Floats
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.inference.arrays import FlatNetwork, Record, Records, Task, Workspace

# The kinds of `Task`.
LIKELIHOOD, POSTERIOR, DRAW, MAXIMUM, CONDITIONAL = range(5)
# The columns of the results: a row's log-likelihood, which is NaN if a tree was passed over, the
# summed log posteriors of its wanted gaps' best states, and the first of any posteriors.
LOG_LIKELIHOOD, LOG_MODES, POSTERIORS = range(3)
NONE = -1  # In place of a clique, a row or a position, where there is none.

# The least product to trust. It leaves a hundred decimal places for small posteriors.
_TINY = 1e-200
# Going from one block to the next costs about as much as this many cells.
_STEP_CELLS = 16


def _microseconds(
    network: FlatNetwork, task: Task, space: Workspace, codes: NDArray[np.int32], first_row: int
) -> float:
    """Estimate how long the remaining rows take as plain Python, and charge a fifth of that.

    This kernel takes far longer to compile than most, so it is worth waiting longer.
    """
    rows = range(first_row, codes.shape[1])
    total = 2.5 * len(rows) * len(network.members)
    _mark(task, space.nodes)
    # One row can need millions of cells, and only its cliques show that. They are quick to find.
    for row in rows:
        if total > 2e6:  # Compiling is quicker, however much more there is.
            return math.inf
        _, n_gaps = _look_up(network, task, space.nodes, codes, row)
        _connect(network, space, n_gaps)
        for node in space.nodes[space.nodes["gap"][:n_gaps]]:
            total += 80
            if node["above"] == NONE:
                total += 3 * min(node["tree_cells"], task.max_cells)
    return total / 5


@deferred_kernel(_microseconds)
def propagate(
    network: FlatNetwork,
    task: Task,
    space: Workspace,
    codes: NDArray[np.int32],
    results: Floats,
    first_row: int,
    n_drawn: int,
    max_work: int,
) -> tuple[int, int, int, int]:
    """Work through rows of `codes` until about `max_work` cells are done, and fill wanted gaps.

    Return the next row, how many of the task's chances are used up by then, the first row that is
    impossible, and the first with a wanted gap that was passed over.
    """
    nodes = space.nodes
    _mark(task, nodes)
    impossible = NONE
    unanswered = NONE
    row = first_row
    work = 0
    while row < codes.shape[1] and work < max_work:
        log_likelihood, n_gaps = _look_up(network, task, nodes, codes, row)
        _connect(network, space, n_gaps)
        n_cells, is_whole, is_answered = _place(task, space, n_gaps)
        work += len(nodes) + n_cells

        # Both passes are one loop, since each call of an inner kernel is compiled on its own.
        in_logs = False
        log_sum = 0.0
        step = 0
        while step < (n_gaps if task.kind == LIKELIHOOD else 2 * n_gaps):
            is_up = step < n_gaps
            v = nodes[step if is_up else 2 * n_gaps - 1 - step]["gap"]
            step += 1
            node = nodes[v]
            if node["start"] == NONE:
                continue
            is_root = node["above"] == NONE
            is_chosen = task.kind == DRAW or (task.kind == MAXIMUM and node["is_wanted"])
            is_maximised = is_up and is_chosen and task.kind == MAXIMUM
            # A gap's distribution in one context is weighed, and a whole clique is swept.
            is_weighed = is_root if is_up else (is_chosen and not is_root)
            is_swept = not is_root if is_up else _passes_on(task, node)
            if is_weighed or is_swept:
                n_tables, n_factors, floor = _list_factors(network, task, space, v, in_logs)
                if is_up and floor < _TINY and not in_logs:
                    in_logs = True
                    log_sum = 0.0
                    step = 0
                    continue
                if is_weighed:
                    log_total = _weigh(
                        network, space, v, n_tables, n_factors, is_maximised, in_logs
                    )
                    log_sum += log_total if is_up else 0.0
                else:
                    if is_up:
                        n_factors = _prepare_up(space, v, n_factors, in_logs)
                    else:
                        n_factors = _prepare_down(task, space, v, n_tables, n_factors, in_logs)
                    _sweep(network, space, v, n_tables, n_factors, is_up, is_maximised, in_logs)
                    if is_up and not in_logs:
                        log_sum += _rescale(node, space.cells)
            if is_chosen and not is_up:
                chances = space.cells[node["answer"] : node["answer"] + node["n_states"]]
                if task.kind == DRAW:
                    node["state"] = _draw(chances, task.chances[n_drawn])
                    n_drawn += 1
                else:
                    node["state"] = _mode(chances)

        log_likelihood += log_sum
        if log_likelihood == -math.inf:
            impossible = row if impossible == NONE else impossible
        elif not is_whole:
            log_likelihood = math.nan
        if not is_answered and unanswered == NONE:
            unanswered = row
        results[row, LOG_LIKELIHOOD] = log_likelihood
        _write(task, space, codes, results, row)
        row += 1
    return row, n_drawn, impossible, unanswered


# ---- A row's tree


@inner_kernel
def _mark(task: Task, nodes: Records) -> None:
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
def _look_up(
    network: FlatNetwork, task: Task, nodes: Records, codes: NDArray[np.int32], row: int
) -> tuple[float, int]:
    """Give each needed CPD to its first gap. Return the sum of the others' logs, and the gaps."""
    for column in range(len(nodes)):
        node = nodes[nodes[column]["turn"]]
        node["state"] = codes[column, row] if node["n_states"] > 1 else 0
        node["is_needed"] = codes[column, row] >= 0 or node["is_wanted"] or node["is_weighted"]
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
            total += network.tables[1, offset]
        else:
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
def _connect(network: FlatNetwork, space: Workspace, n_gaps: int) -> None:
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
def _place(task: Task, space: Workspace, n_gaps: int) -> tuple[int, bool, bool]:
    """Give room to the trees that fit. Return their cells, and whether all, and all wanted, do."""
    nodes = space.nodes
    n_used = (
        4 * space.positions.shape[1]
    )  # The first cells are for three blocks, and soft evidence.
    room = (len(space.cells) - n_used) // 2
    n_cells = 0
    is_whole = True
    is_answered = True
    for gap in range(n_gaps - 1, -1, -1):
        node = nodes[nodes[gap]["gap"]]
        if node["above"] != NONE:
            fits = nodes[node["above"]]["start"] != NONE
        else:
            limit = task.max_cells if node["has_wanted"] else task.max_other_cells
            fits = node["tree_cells"] <= limit and node["tree_cells"] <= room - n_cells
            if fits:
                n_cells += int(node["tree_cells"])
            else:
                is_whole = False
                is_answered &= not node["has_wanted"]
        node["start"] = NONE
        if fits:
            node["start"] = n_used
            node["answer"] = n_used + 2 * node["n_contexts"]
            n_answers = node["n_contexts"] if task.kind == CONDITIONAL else 1
            n_used = node["answer"] + n_answers * node["n_states"]
    return n_cells, is_whole, is_answered


@inner_kernel
def _write(
    task: Task, space: Workspace, codes: NDArray[np.int32], results: Floats, row: int
) -> None:
    """Hand over the targets' states and, if there is room for them, their posteriors."""
    has_room = results.shape[1] > POSTERIORS
    place = POSTERIORS
    for target in task.targets:
        node = space.nodes[space.nodes[target]["turn"]]
        state = node["state"]
        if state >= 0 and has_room:
            results[row, place + state] = 1
        elif state < 0 and task.kind == POSTERIOR and node["start"] != NONE:
            chances = space.cells[node["answer"] : node["answer"] + node["n_states"]]
            _normalise(chances)  # Rounding could leave one over 1, which metrics refuse.
            state = _mode(chances)
            if has_room:
                for i in range(len(chances)):
                    results[row, place + i] = chances[i]
            else:
                results[row, LOG_MODES] += math.log(chances[state])
        codes[target, row] = state
        place += node["n_states"]


# ---- A clique's factors


@inner_kernel
def _passes_on(task: Task, node: Record) -> bool:
    """Say whether the pass down needs a clique. The pass up has left a root's own posterior."""
    if task.kind == CONDITIONAL:
        return bool(node["is_wanted"] and node["above"] != NONE)
    is_alone = node["above"] == NONE and node["first_below"] == NONE
    return bool(task.kind == POSTERIOR and node["has_wanted"] and not is_alone)


@inner_kernel
def _list_factors(
    network: FlatNetwork, task: Task, space: Workspace, v: int, in_logs: bool
) -> tuple[int, int, float]:
    """List a clique's CPDs, then its messages, then its soft evidence, at the known states.

    Return the number of the CPDs, that of all, and a bound below which no product is but zero.
    """
    nodes = space.nodes
    node = nodes[v]
    for axis in range(node["width"]):
        nodes[space.cliques[v, axis]]["axis"] = axis
    f = 0
    floor = 1.0
    child = node["first_table"]
    while child != NONE:
        table = nodes[child]
        _start_factor(space, f, node["width"], table["origin"], table["table_density"])
        for i in range(table["family"], table["family_end"]):
            _add_member(space, f, nodes[network.members[i, 0]], network.members[i, 1])
        floor *= table["table_floor"]
        f += 1
        child = table["next_table"]
    n_tables = f

    below = node["first_below"]
    while below != NONE:
        sender = nodes[below]
        _start_factor(space, f, node["width"], sender["start"], 1 if in_logs else sender["density"])
        _add_members(space, f, below, 1)
        floor *= sender["floor"]
        f += 1
        below = sender["next_below"]

    if node["is_weighted"]:
        first = 3 * space.positions.shape[1]
        widest = 0.0
        for state in range(node["n_states"]):
            log_weight = task.log_weights[node["first_state"] + state]
            if widest < abs(log_weight) < math.inf:
                widest = abs(log_weight)
            is_plain = not in_logs and log_weight <= 1 - math.log(_TINY)
            space.cells[first + state] = math.exp(log_weight) if is_plain else log_weight
        floor *= math.exp(-widest)  # A huge weight is as dangerous as a tiny one.
        _start_factor(space, f, node["width"], first, 1.0)
        _add_member(space, f, node, 1)
        f += 1
    return n_tables, f, floor


@inner_kernel
def _start_factor(space: Workspace, f: int, width: int, read: int, density: float) -> None:
    """List a factor that has no members yet."""
    factor = space.factors[f]
    factor["read"] = read
    factor["write"] = NONE
    factor["density"] = density
    axis = 0
    while axis < width:
        space.steps[f, axis] = 0
        axis += 1


@inner_kernel
def _add_member(space: Workspace, f: int, member: Record, stride: int) -> None:
    if member["state"] >= 0:
        space.factors[f]["read"] += member["state"] * stride
    else:
        space.steps[f, member["axis"]] = stride


@inner_kernel
def _add_members(space: Workspace, f: int, v: int, first_axis: int) -> None:
    """Give a factor the members of a clique from some axis on. The last varies fastest."""
    stride = 1
    for axis in range(space.nodes[v]["width"] - 1, first_axis - 1, -1):
        member = space.nodes[space.cliques[v, axis]]
        _add_member(space, f, member, stride)
        stride *= member["n_states"]


@inner_kernel
def _prepare_up(space: Workspace, v: int, f: int, in_logs: bool) -> int:
    """Add the message that a clique sends to its `f` factors. Return their new number."""
    node = space.nodes[v]
    _start_factor(space, f, node["width"], NONE, 1.0)
    _add_members(space, f, v, 1)
    _write_to(space, f, node["start"], node["n_contexts"], -math.inf if in_logs else 0.0)
    return f + 1


@inner_kernel
def _prepare_down(
    task: Task, space: Workspace, v: int, n_tables: int, f: int, in_logs: bool
) -> int:
    """Add what a clique has received, and what it has to find out. Return the factors' number.

    It has received the posterior of its contexts, and gives the cliques below it that of theirs.
    """
    node = space.nodes[v]
    is_posterior = task.kind == POSTERIOR
    first = node["start"] + node["n_contexts"]
    sent = space.cells[node["start"] : first]
    received = space.cells[first : node["answer"]]
    has_received = is_posterior and node["above"] != NONE
    n_positive = 0
    for context in range(len(sent)):
        # What it sent is part of that posterior, and must not count twice.
        chance = received[context] if has_received else 1.0
        n_positive += 1 if chance > 0 else 0
        if in_logs:
            is_possible = sent[context] > -math.inf
            received[context] = _log(chance) - sent[context] if is_possible else -math.inf
        else:
            divisor = sent[context] * node["top"]
            received[context] = chance / divisor if divisor > 0 else 0.0
    _start_factor(space, f, node["width"], first, n_positive / len(sent))
    _add_members(space, f, v, 1)
    f += 1

    below = node["first_below"]
    message = n_tables
    while below != NONE and is_posterior:
        sender = space.nodes[below]
        if sender["has_wanted"]:
            size = sender["n_contexts"]
            _write_to(space, message, sender["start"] + size, size, 0.0)
        below = sender["next_below"]
        message += 1

    if node["is_wanted"] and node["above"] != NONE:
        _start_factor(space, f, node["width"], NONE, 1.0)
        if is_posterior:
            _add_member(space, f, node, 1)
        else:
            _add_members(space, f, v, 0)
        _write_to(space, f, node["answer"], space.steps[f, 0] * node["n_states"], 0.0)
        f += 1
    return f


@inner_kernel
def _write_to(space: Workspace, f: int, first: int, size: int, nothing: float) -> None:
    """Let a factor collect its sums in some cells, which begin as `nothing`."""
    space.factors[f]["write"] = first
    cells = space.cells[first : first + size]
    for cell in range(len(cells)):
        cells[cell] = nothing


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
    return _log(top)


# ---- A clique's cells


@inner_kernel
def _weigh(
    network: FlatNetwork,
    space: Workspace,
    v: int,
    n_tables: int,
    n_factors: int,
    is_maximised: bool,
    in_logs: bool,
) -> float:
    """Make a gap's answer its distribution in the known context. Return the log of the total."""
    node = space.nodes[v]
    chances = space.cells[node["answer"] : node["answer"] + node["n_states"]]
    tables = network.tables[1 if in_logs else 0]
    for state in range(len(chances)):
        chances[state] = 0.0 if in_logs else 1.0
    for f in range(n_factors):
        source = tables if f < n_tables else space.cells
        place = space.factors[f]["read"]
        for state in range(len(chances)):
            value = source[place]
            chances[state] = chances[state] + value if in_logs else chances[state] * value
            place += space.steps[f, 0]
    top = -math.inf
    for state in range(len(chances)):
        top = chances[state] if chances[state] > top else top
    if in_logs:
        for state in range(len(chances)):
            chances[state] = math.exp(chances[state] - top) if top > -math.inf else 1.0
    total = _normalise(chances)
    if is_maximised:
        return top if in_logs else _log(top)
    log_total = _log(total) + (top if in_logs else 0.0)
    if node["above"] == NONE:  # That is what a root sends.
        space.cells[node["start"]] = log_total if in_logs else total
        node["top"] = 1.0
    return log_total


@inner_kernel
def _sweep(
    network: FlatNetwork,
    space: Workspace,
    v: int,
    n_tables: int,
    n_factors: int,
    is_up: bool,
    is_maximised: bool,
    in_logs: bool,
) -> None:
    """Multiply the factors that are read, and add the products to those that are written.

    Blocks come in rounds, in which only one member changes. Factors without that member are
    *steady*. They are read once before a round, and written once after it.
    """
    size, n_wheels = _lay_out(space, v, n_factors)
    n_turns = 0 if is_maximised or in_logs else _choose_round(space, n_factors, size, n_wheels)
    room = space.positions.shape[1]
    steady = space.cells[:size]
    moving = space.cells[room : room + size]
    sums = space.cells[2 * room : 2 * room + size] if n_turns else steady
    tables = network.tables[1 if in_logs else 0]
    while True:
        # The steady factors have a turn before the round, and one after it.
        for turn in range(-1, n_turns + 1):
            moves = 0 <= turn < n_turns
            block = moving if moves else steady if turn < 0 else sums
            if turn < n_turns:
                common = _common(space, tables, n_tables, n_factors, size, moves, turn, in_logs)
                if common == (-math.inf if in_logs else 0.0):
                    if moves:
                        continue
                    break
                if moves:
                    for cell in range(size):
                        block[cell] = common * steady[cell]
                else:
                    for cell in range(size):
                        sums[cell] = 0.0
                        block[cell] = common
                _multiply(space, tables, n_tables, n_factors, block, moves, turn, in_logs)
            if moves:
                for cell in range(size):
                    sums[cell] += block[cell]
            if turn >= 0:
                if in_logs and not is_up:  # Posteriors are safe without logarithms.
                    for cell in range(size):
                        block[cell] = math.exp(block[cell])
                _collect(space, n_factors, block, moves, turn, is_maximised, in_logs and is_up)
        if not _advance(space, n_factors, n_wheels):
            return


@inner_kernel
def _choose_round(space: Workspace, n_factors: int, size: int, n_wheels: int) -> int:
    """Take out the wheel that leaves the most work steady. Return its states, or 0 if none does."""
    best = NONE
    most_saved = 0.5  # In readings of a scattered block, that is what a round costs.
    for place in range(n_wheels):
        wheel = space.wheels[place]
        saved = 0.0
        for f in range(n_factors):
            factor = space.factors[f]
            if space.steps[f, wheel["axis"]] == 0 and factor["run"] < size:
                n_uses = 2 if factor["read"] != NONE and factor["write"] != NONE else 1
                saved += n_uses * (0.3 if factor["span"] == size else 1.0)
        saved *= 1 - 1 / wheel["n_states"]
        if saved > most_saved:
            best = place
            most_saved = saved
    if best == NONE:
        return 0
    wheel = space.wheels[best]
    for f in range(n_factors):
        space.factors[f]["step"] = space.steps[f, wheel["axis"]]
    n_turns = wheel["n_states"]
    wheel["n_states"] = 1
    return int(n_turns)


@inner_kernel
def _lay_out(space: Workspace, v: int, n_factors: int) -> tuple[int, int]:
    """Choose the members that vary within a block. Return its size, and the number of the others.

    The members of the factor whose zeros save the most stay outside, so that those skip blocks.
    """
    node = space.nodes[v]
    n_cells = node["n_contexts"] * node["n_states"]
    sparse = NONE
    least_cost = 1.0
    for f in range(n_factors):
        factor = space.factors[f]
        factor["shift"] = 0
        factor["step"] = 0
        factor["run"] = 1
        factor["span"] = 1
        space.positions[f, 0] = 0
        if factor["density"] < least_cost and n_cells > 2 * _STEP_CELLS:
            n_blocks = 1
            for axis in range(node["width"]):
                if space.steps[f, axis]:
                    n_blocks *= space.nodes[space.cliques[v, axis]]["n_states"]
            cost = factor["density"] + _STEP_CELLS * n_blocks / n_cells
            if cost < least_cost:
                sparse = f
                least_cost = cost

    size = 1
    n_wheels = 0
    for axis in range(node["width"] - 1, -1, -1):
        n_states = space.nodes[space.cliques[v, axis]]["n_states"]
        larger = size * n_states
        # Finding the positions in a block takes as long as using them, so it should serve often.
        is_full = larger > space.positions.shape[1] or larger * larger > 8 * _STEP_CELLS * n_cells
        if (sparse != NONE and space.steps[sparse, axis]) or (is_full and size > 1):
            wheel = space.wheels[n_wheels]
            wheel["axis"] = axis
            wheel["n_states"] = n_states
            wheel["state"] = 0
            n_wheels += 1
            continue
        for f in range(n_factors):
            factor = space.factors[f]
            step = space.steps[f, axis]
            positions = space.positions[f]
            for cell in range(size, larger):
                positions[cell] = positions[cell - size] + step
            if factor["run"] == size and step == 0:
                factor["run"] = larger
            if factor["span"] == size and step == size:
                factor["span"] = larger
        size = larger
    return size, n_wheels


@inner_kernel
def _advance(space: Workspace, n_factors: int, n_wheels: int) -> bool:
    """Shift every factor to the next block, as an odometer would. Say whether there is one."""
    for place in range(n_wheels - 1, -1, -1):
        wheel = space.wheels[place]
        is_last = wheel["state"] + 1 == wheel["n_states"]
        move = -wheel["state"] if is_last else 1
        wheel["state"] += move
        for f in range(n_factors):
            space.factors[f]["shift"] += move * space.steps[f, wheel["axis"]]
        if not is_last:
            return True
    return False


@inner_kernel
def _common(
    space: Workspace,
    tables: Floats,
    n_tables: int,
    n_factors: int,
    size: int,
    moves: bool,
    turn: int,
    in_logs: bool,
) -> float:
    """Return the product of the moving, or the steady, factors that are constant in a block."""
    common = 0.0 if in_logs else 1.0
    for f in range(n_factors):
        factor = space.factors[f]
        if factor["read"] != NONE and factor["run"] == size and (factor["step"] > 0) == moves:
            place = factor["read"] + factor["shift"] + turn * factor["step"]
            value = tables[place] if f < n_tables else space.cells[place]
            common = common + value if in_logs else common * value
    return common


@inner_kernel
def _multiply(
    space: Workspace,
    tables: Floats,
    n_tables: int,
    n_factors: int,
    block: Floats,
    moves: bool,
    turn: int,
    in_logs: bool,
) -> None:
    """Multiply a block by the moving, or the steady, factors that vary within it."""
    size = len(block)
    for f in range(n_factors):
        factor = space.factors[f]
        if factor["read"] == NONE or factor["run"] == size or (factor["step"] > 0) != moves:
            continue
        source = tables if f < n_tables else space.cells
        part = source[factor["read"] + factor["shift"] + turn * factor["step"] :]
        if in_logs:
            for cell in range(size):
                block[cell] += part[space.positions[f, cell]]
        elif factor["span"] == size:  # The processor then takes several cells at once.
            for cell in range(size):
                block[cell] *= part[cell]
        else:
            for cell in range(size):
                block[cell] *= part[space.positions[f, cell]]


@inner_kernel
def _collect(
    space: Workspace,
    n_factors: int,
    block: Floats,
    moves: bool,
    turn: int,
    is_maximised: bool,
    in_logs: bool,
) -> None:
    """Add a block to the moving, or the steady, factors that are written, or keep the maxima."""
    size = len(block)
    for f in range(n_factors):
        factor = space.factors[f]
        if factor["write"] == NONE or (factor["step"] > 0) != moves:
            continue
        part = space.cells[factor["write"] + factor["shift"] + turn * factor["step"] :]
        positions = space.positions[f]
        if is_maximised or in_logs:
            for cell in range(size):
                part[positions[cell]] = _joined(part[positions[cell]], block[cell], is_maximised)
        elif factor["span"] == size:
            for cell in range(size):
                part[cell] += block[cell]
        elif factor["run"] < _STEP_CELLS:
            for cell in range(size):
                part[positions[cell]] += block[cell]
        else:
            for first in range(0, size, factor["run"]):
                part[positions[first]] += _sum(block[first : first + factor["run"]])


@inner_kernel
def _joined(a: float, b: float, is_maximised: bool) -> float:
    """Return the greater of two numbers, or else the log of the sum of two that are logs."""
    high = a if a > b else b
    if is_maximised or high == -math.inf:
        return high
    return high + math.log(1 + math.exp(-abs(a - b)))


@inner_kernel
def _sum(cells: Floats) -> float:
    """Return a sum. Each addition has to wait for the one before, so there are four at a time."""
    a = b = c = d = 0.0
    n_quarters = len(cells) // 4
    for quarter in range(n_quarters):
        a += cells[4 * quarter]
        b += cells[4 * quarter + 1]
        c += cells[4 * quarter + 2]
        d += cells[4 * quarter + 3]
    for cell in range(4 * n_quarters, len(cells)):
        a += cells[cell]
    return (a + b) + (c + d)


# ---- One distribution


@inner_kernel
def _log(value: float) -> float:
    return math.log(value) if value > 0 else -math.inf


@inner_kernel
def _normalise(chances: Floats) -> float:
    """Make chances sum to one, and equal if all are zero. Return their sum before."""
    total = 0.0
    for state in range(len(chances)):
        total += chances[state]
    for state in range(len(chances)):
        chances[state] = chances[state] / total if total > 0 else 1 / len(chances)
    return total


@inner_kernel
def _draw(chances: Floats, chance: float) -> int:
    """Return the state at which the sum of the chances passes a random one."""
    state = 0
    while state < len(chances) - 1 and chance >= chances[state]:
        chance -= chances[state]
        state += 1
    return state


@inner_kernel
def _mode(chances: Floats) -> int:
    """Return the first state that is the most probable, up to rounding."""
    best = 0
    for state in range(len(chances)):
        if chances[state] > chances[best] + ROUNDING:
            best = state
    return best
