"""Compiled sum-product elimination, one row at a time.

A row's observed cells are looked up, and only its *gaps* are eliminated. A gap that is not asked
about and has nothing observed below it sums to one, and is left out. Each other gap gets a *clique*
table over itself and the later gaps that it is tied to, and sends its sum to the first of those.
So the cliques form a forest, mostly of tiny trees. One pass up gives the row's likelihood, and
turns each table into the distribution of its gap given the rest of its clique. One pass down then
gives every posterior, or a joint draw. If the pass up takes maxima in place of sums, the pass down
gives the most probable completion. This is the junction tree algorithm of Lauritzen and
Spiegelhalter, "Local computations with probabilities on graphical structures" (1988), with a tree
that is cut to each row.

Variables are numbered in the order of elimination. In a clique table the gap's own state varies
fastest. Products are sums of logarithms, since a node can have thousands of children.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._typing import Bools, Floats, Ints

LIKELIHOOD, POSTERIOR, DRAW, MAXIMUM = range(4)
NONE = -1
TIE = 1e-12
"""Probabilities that differ by no more than this are equal but for rounding."""

MAX_WIDTH = 32
"""The variables listed for a clique. One with this many is past every limit."""

_CELLS_PER_CALL = 2**24  # Then Python gets its turn, for Ctrl-C.


class Network(NamedTuple):
    """A network in flat arrays.

    Attributes
    ----------
    columns
        Each variable's place in the caller's arrays.
    families
        Those of variable v are ``members[families[v] : families[v + 1]]``, and likewise `strides`.
    logs, origins
        All tables' logarithms, and where each table begins.
    upward
        The variables, children before parents.
    is_weighted
        Whether a variable's table holds soft evidence, and so does not sum to one.
    """

    columns: Ints
    n_states: Ints
    families: Ints
    members: Ints
    strides: Ints
    logs: Floats
    origins: Ints
    upward: Ints
    is_weighted: Bools


class Forest(NamedTuple):
    """The cliques of one row, by variable. The arrays are used again for the next row.

    Attributes
    ----------
    cliques, widths
        The members of each clique, and their number.
    above
        The clique that it sends its sum to, or `NONE`.
    starts
        Where its table begins in `cells`, or `NONE` if its tree is passed over.
    homes, offsets
        For each CPD, the clique that takes it or `NONE`, and its place once cut to the row.
    message, positions, steps
        Scratch space. Between uses, `steps` is all zeros.
    """

    cliques: Ints
    widths: Ints
    above: Ints
    starts: Ints
    homes: Ints
    offsets: Ints
    cells: Floats
    message: Floats
    positions: NDArray[np.int32]
    steps: Ints


class Results(NamedTuple):
    """What is found out about each row.

    Attributes
    ----------
    log_likelihoods, n_passed_over
        The likelihood leaves out the trees that were passed over.
    log_modes
        The summed log posteriors of the wanted gaps' most probable states.
    posteriors, places
        Some variables' posteriors side by side, and where each variable's begins, or `NONE`.
    """

    log_likelihoods: Floats
    n_passed_over: Ints
    log_modes: Floats
    posteriors: Floats
    places: Ints


@kernel
def propagate(
    network: Network,
    forest: Forest,
    codes: NDArray[np.int32],
    first_row: int,
    task: int,
    is_wanted: Bools,
    limits: tuple[int, int],
    results: Results,
    rng: np.random.Generator,
) -> int:
    """Work through some rows, and return the next.

    Parameters
    ----------
    codes
        By column and row, with -1 for a gap. Wanted gaps get their most probable state, or with
        `DRAW` a random one. With `MAXIMUM` those are the most probable together, provided that the
        wanted gaps are eliminated last.
    is_wanted
        By variable.
    limits
        The most cells of a tree without, and with a wanted gap. Larger trees are passed over.
    """
    n_variables, n_rows = codes.shape
    states, gaps = np.empty(n_variables, np.intp), np.empty(n_variables, np.intp)
    is_needed, n_cells = np.empty(n_variables, np.bool_), np.empty(n_variables)
    work, is_maximised = 0, is_wanted.copy()
    for v in range(n_variables):
        is_maximised[v] &= task == MAXIMUM
    for row in range(first_row, n_rows):
        for v in range(n_variables):
            states[v] = codes[network.columns[v], row] if network.n_states[v] > 1 else 0
            is_needed[v] = states[v] >= 0 or is_wanted[v] or network.is_weighted[v]
            if results.places[v] != NONE and states[v] >= 0:
                results.posteriors[row, results.places[v] + states[v]] = 1
        log_likelihood = _look_up(network, forest, states, is_needed)
        n_gaps = 0
        for v in range(n_variables):
            if states[v] < 0 and is_needed[v]:
                gaps[n_gaps], n_gaps = v, n_gaps + 1
        if n_gaps:
            _connect(network, forest, states, gaps[:n_gaps], n_cells)
            n_used, results.n_passed_over[row] = _place(
                network, forest, gaps[:n_gaps], is_wanted, limits, n_cells, is_needed
            )
            log_likelihood += _collect(network, forest, states, gaps[:n_gaps], is_maximised)
            work += n_used
        results.log_likelihoods[row] = log_likelihood

        for i in range(n_gaps - 1 if task != LIKELIHOOD else NONE, NONE, -1):
            v = gaps[i]
            if forest.starts[v] == NONE or (task == MAXIMUM and not is_wanted[v]):
                continue
            if task == POSTERIOR:
                states[v] = _distribute(network, forest, v)
            else:
                first = _locate_context(network, forest, states, v)
                chances = forest.cells[first : first + network.n_states[v]]
                states[v] = _draw(chances, rng.random()) if task == DRAW else _mode(chances)
            if is_wanted[v]:
                codes[network.columns[v], row] = states[v]
            if is_wanted[v] and task == POSTERIOR:
                results.log_modes[row] += math.log(forest.message[states[v]])
            for state in range(network.n_states[v] if results.places[v] != NONE else 0):
                results.posteriors[row, results.places[v] + state] = forest.message[state]
        work += n_variables
        if work > _CELLS_PER_CALL:
            return row + 1
    return n_rows


@inner_kernel
def _look_up(network: Network, forest: Forest, states: Ints, is_needed: Bools) -> float:
    """Cut each needed CPD down to the row, and return the sum of those that have no gap."""
    total = 0.0
    for v in network.upward:
        home, offset = len(states), network.origins[v]
        if is_needed[v]:
            for i in range(network.families[v], network.families[v + 1]):
                u = network.members[i]
                if states[u] >= 0:
                    offset += states[u] * network.strides[i]
                else:
                    home, is_needed[u] = min(home, u), True
            if home == len(states):
                total += network.logs[offset]
        forest.homes[v], forest.offsets[v] = home if home < len(states) else NONE, offset
    return total


@inner_kernel
def _connect(network: Network, forest: Forest, states: Ints, gaps: Ints, n_cells: Floats) -> None:
    """Find each gap's clique, the one above it, and the cells of the tree that ends in it."""
    cliques, widths = forest.cliques, forest.widths

    def join(v: int, u: int) -> None:
        for i in range(widths[v]):
            if cliques[v, i] == u:
                return
        if widths[v] == MAX_WIDTH:
            n_cells[u] = math.inf  # It belongs to this tree, and is to fail with it.
        else:
            cliques[v, widths[v]] = u
            widths[v] += 1

    for v in gaps:
        cliques[v, 0], widths[v], n_cells[v] = v, 1, 0.0
    for child, home in enumerate(forest.homes):
        if home != NONE:
            for i in range(network.families[child], network.families[child + 1]):
                if states[network.members[i]] < 0:
                    join(home, network.members[i])
    for v in gaps:
        above, size = len(states), float(network.n_states[v])
        for i in range(1, widths[v]):
            above, size = min(above, cliques[v, i]), size * network.n_states[cliques[v, i]]
        n_cells[v] += size
        forest.above[v] = above if widths[v] > 1 else NONE
        for i in range(1, widths[v]):
            join(above, cliques[v, i])
        if widths[v] > 1:
            n_cells[above] += n_cells[v]


@inner_kernel
def _place(
    network: Network,
    forest: Forest,
    gaps: Ints,
    is_wanted: Bools,
    limits: tuple[int, int],
    n_cells: Floats,
    has_wanted: Bools,
) -> tuple[int, int]:
    """Give room to the trees that fit. Return their cells, and the number of others."""
    for v in gaps:
        has_wanted[v] = is_wanted[v]
    for v in gaps:
        if forest.above[v] != NONE:
            has_wanted[forest.above[v]] |= has_wanted[v]
    n_promised, n_used, n_passed_over = 0.0, 0, 0
    for v in gaps[::-1]:
        if forest.above[v] != NONE:
            fits = forest.starts[forest.above[v]] != NONE
        else:
            fits = n_cells[v] <= min(limits[int(has_wanted[v])], len(forest.cells) - n_promised)
            n_promised += n_cells[v] if fits else 0
            n_passed_over += not fits
        forest.starts[v] = n_used if fits else NONE
        if fits:
            size = 1
            for i in range(forest.widths[v]):
                size *= network.n_states[forest.cliques[v, i]]
            n_used += size
    for cell in range(n_used):
        forest.cells[cell] = 0.0
    return n_used, n_passed_over


@inner_kernel
def _collect(
    network: Network, forest: Forest, states: Ints, gaps: Ints, is_maximised: Bools
) -> float:
    """Pass up, and return the log of the sum over all gaps, or of the maximum over some."""
    cells, message, positions = forest.cells, forest.message, forest.positions
    for child, home in enumerate(forest.homes):
        if home != NONE and forest.starts[home] != NONE:
            start = forest.starts[home]
            for i in range(network.families[child], network.families[child + 1]):
                if states[network.members[i]] < 0:
                    forest.steps[network.members[i]] = network.strides[i]
            for cell in range(_locate(network, forest, home)):
                cells[start + cell] += network.logs[forest.offsets[child] + positions[cell]]

    total = 0.0
    for v in gaps:
        n_states, start, above = network.n_states[v], forest.starts[v], forest.above[v]
        if start == NONE:
            continue
        for context in range(_step_contexts(network, forest, v)):
            first, top, mass = start + context * n_states, -math.inf, 0.0
            for cell in range(first, first + n_states):
                top = max(top, cells[cell])
            for cell in range(first, first + n_states):
                cells[cell] = math.exp(cells[cell] - top) if top > -math.inf else 1.0
                mass += cells[cell]
            for cell in range(first, first + n_states):
                cells[cell] /= mass
            message[context] = top if is_maximised[v] else top + math.log(mass)
        if above == NONE:
            total += message[0]
        else:
            for cell in range(_locate(network, forest, above)):
                cells[forest.starts[above] + cell] += message[positions[cell]]
    return total


@inner_kernel
def _distribute(network: Network, forest: Forest, v: int) -> int:
    """Make a clique's table its posterior. Leave its gap's in `message`, and return the mode."""
    cells, message, positions = forest.cells, forest.message, forest.positions
    n_states, start, above = network.n_states[v], forest.starts[v], forest.above[v]
    n_contexts = _step_contexts(network, forest, v)
    if above != NONE:
        for context in range(n_contexts):
            message[context] = 0.0
        for cell in range(_locate(network, forest, above)):
            message[positions[cell]] += cells[forest.starts[above] + cell]
        for context in range(n_contexts):
            for state in range(n_states):
                cells[start + context * n_states + state] *= message[context]
    total = 0.0
    for state in range(n_states):
        message[state] = 0.0
        for context in range(n_contexts):
            message[state] += cells[start + context * n_states + state]
        total += message[state]
    for state in range(n_states):  # Rounding could leave one over 1, which metrics refuse.
        message[state] /= total
    return _mode(message[:n_states])


@inner_kernel
def _locate_context(network: Network, forest: Forest, states: Ints, v: int) -> int:
    """Return where a gap's distribution begins, given the states of the rest of its clique."""
    first, stride = forest.starts[v], network.n_states[v]
    for i in range(1, forest.widths[v]):
        first += stride * states[forest.cliques[v, i]]
        stride *= network.n_states[forest.cliques[v, i]]
    return first


@inner_kernel
def _draw(chances: Floats, chance: float) -> int:
    """Return the state at which the sum of the chances passes a random one."""
    for state in range(len(chances) - 1):
        chance -= chances[state]
        if chance < 0:
            return state
    return len(chances) - 1


@inner_kernel
def _mode(chances: Floats) -> int:
    """Return the first state that is the most probable, up to rounding."""
    best = 0
    for state in range(len(chances)):
        best = state if chances[state] > chances[best] + TIE else best
    return best


@inner_kernel
def _step_contexts(network: Network, forest: Forest, v: int) -> int:
    """Set `steps` to those of a clique's message, and return its size."""
    size = 1
    for i in range(1, forest.widths[v]):
        forest.steps[forest.cliques[v, i]] = size
        size *= network.n_states[forest.cliques[v, i]]
    return size


@inner_kernel
def _locate(network: Network, forest: Forest, v: int) -> int:
    """Set the `positions` of a clique's cells in a table with these `steps`, and count them."""
    positions, steps, size = forest.positions, forest.steps, 1
    positions[0] = 0
    for i in range(forest.widths[v]):
        u = forest.cliques[v, i]
        for cell in range(size, size * network.n_states[u]):
            positions[cell] = positions[cell - size] + steps[u]
        size, steps[u] = size * network.n_states[u], 0
    return size
