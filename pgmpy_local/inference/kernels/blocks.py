"""Multiplying the factors of one clique, without ever holding all its cells.

The clique is taken in *blocks* that fit the processor's cache. Its last members vary within a
block. The others are *wheels*, which turn from block to block like those of an odometer. A block on
which a factor is zero is skipped.

Blocks come in *rounds*, in which only one wheel turns. Factors without that member are *steady*.
They are read once before a round, and written once after it. The others *move*.
"""

from pgmpy_local._kernel import inner_kernel
from pgmpy_local._typing import Floats
from pgmpy_local.inference.kernels.arrays import NONE, Blocks

# Going from one block to the next costs about as much as this many cells.
_STEP_CELLS = 16


@inner_kernel
def sweep(
    blocks: Blocks, values: Floats, cells: Floats, width: int, n_tables: int, n_factors: int
) -> None:
    """Multiply the factors that are read, and add the products to those that are written.

    The first `n_tables` factors lie in `values`, and the others in `cells`.
    """
    size, n_wheels = _lay_out(blocks, width, n_factors)
    n_turns = _choose_round(blocks, n_factors, size, n_wheels)
    steady = blocks.buffers[0, :size]
    moving = blocks.buffers[1, :size]
    sums = blocks.buffers[2, :size] if n_turns else steady
    while True:
        # The steady factors have a turn before the round, and one after it. It is all one loop,
        # since each call of an inner kernel is compiled on its own.
        for turn in range(-1, n_turns + 1):
            moves = 0 <= turn < n_turns
            block = moving if moves else steady if turn < 0 else sums
            if turn < n_turns:
                common = _common(blocks, values, cells, n_tables, n_factors, size, moves, turn)
                if common == 0:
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
                _multiply(blocks, values, cells, n_tables, n_factors, block, moves, turn)
            if moves:
                for cell in range(size):
                    sums[cell] += block[cell]
            if turn >= 0:
                _collect(blocks, cells, n_factors, block, moves, turn)
        if not _advance(blocks, n_factors, n_wheels):
            return


@inner_kernel
def _lay_out(blocks: Blocks, width: int, n_factors: int) -> tuple[int, int]:
    """Choose the members that vary within a block. Return its size, and the number of wheels.

    The members of the factor whose zeros save the most stay outside, so that those skip blocks.
    """
    n_cells = 1
    for axis in range(width):
        n_cells *= blocks.shape[axis]

    sparse = NONE
    least_cost = 1.0
    for f in range(n_factors):
        factor = blocks.factors[f]
        factor["shift"] = 0
        factor["step"] = 0
        factor["run"] = 1
        factor["span"] = 1
        blocks.positions[f, 0] = 0
        if factor["density"] < least_cost and n_cells > 2 * _STEP_CELLS:
            n_blocks = 1
            for axis in range(width):
                if blocks.steps[f, axis]:
                    n_blocks *= blocks.shape[axis]
            cost = factor["density"] + _STEP_CELLS * n_blocks / n_cells
            if cost < least_cost:
                sparse = f
                least_cost = cost

    size = 1
    n_wheels = 0
    for axis in range(width - 1, -1, -1):
        n_states = blocks.shape[axis]
        larger = size * n_states
        # Finding the positions in a block takes as long as using them, so it should serve often.
        is_full = larger > blocks.positions.shape[1] or larger * larger > 8 * _STEP_CELLS * n_cells
        if (sparse != NONE and blocks.steps[sparse, axis]) or (is_full and size > 1):
            wheel = blocks.wheels[n_wheels]
            wheel["axis"] = axis
            wheel["n_states"] = n_states
            wheel["state"] = 0
            n_wheels += 1
            continue
        for f in range(n_factors):
            factor = blocks.factors[f]
            step = blocks.steps[f, axis]
            positions = blocks.positions[f]
            for cell in range(size, larger):
                positions[cell] = positions[cell - size] + step
            if factor["run"] == size and step == 0:
                factor["run"] = larger
            if factor["span"] == size and step == size:
                factor["span"] = larger
        size = larger
    return size, n_wheels


@inner_kernel
def _choose_round(blocks: Blocks, n_factors: int, size: int, n_wheels: int) -> int:
    """Take out the wheel that leaves the most work steady. Return its states, or 0 if none does."""
    best = NONE
    most_saved = 0.5  # In readings of a scattered block, that is what a round costs.
    for place in range(n_wheels):
        wheel = blocks.wheels[place]
        saved = 0.0
        for f in range(n_factors):
            factor = blocks.factors[f]
            if blocks.steps[f, wheel["axis"]] == 0 and factor["run"] < size:
                n_uses = 2 if factor["read"] != NONE and factor["write"] != NONE else 1
                saved += n_uses * (0.3 if factor["span"] == size else 1.0)
        saved *= 1 - 1 / wheel["n_states"]
        if saved > most_saved:
            best = place
            most_saved = saved
    if best == NONE:
        return 0
    wheel = blocks.wheels[best]
    for f in range(n_factors):
        blocks.factors[f]["step"] = blocks.steps[f, wheel["axis"]]
    n_turns = wheel["n_states"]
    wheel["n_states"] = 1
    return int(n_turns)


@inner_kernel
def _advance(blocks: Blocks, n_factors: int, n_wheels: int) -> bool:
    """Shift every factor to the next block. Say whether there is one."""
    for place in range(n_wheels - 1, -1, -1):
        wheel = blocks.wheels[place]
        is_last = wheel["state"] + 1 == wheel["n_states"]
        move = -wheel["state"] if is_last else 1
        wheel["state"] += move
        for f in range(n_factors):
            blocks.factors[f]["shift"] += move * blocks.steps[f, wheel["axis"]]
        if not is_last:
            return True
    return False


@inner_kernel
def _common(
    blocks: Blocks,
    values: Floats,
    cells: Floats,
    n_tables: int,
    n_factors: int,
    size: int,
    moves: bool,
    turn: int,
) -> float:
    """Return the product of the moving, or the steady, factors that are constant in a block."""
    common = 1.0
    for f in range(n_factors):
        factor = blocks.factors[f]
        if factor["read"] != NONE and factor["run"] == size and (factor["step"] > 0) == moves:
            place = factor["read"] + factor["shift"] + turn * factor["step"]
            common *= values[place] if f < n_tables else cells[place]
    return common


@inner_kernel
def _multiply(
    blocks: Blocks,
    values: Floats,
    cells: Floats,
    n_tables: int,
    n_factors: int,
    block: Floats,
    moves: bool,
    turn: int,
) -> None:
    """Multiply a block by the moving, or the steady, factors that vary within it."""
    size = len(block)
    for f in range(n_factors):
        factor = blocks.factors[f]
        if factor["read"] == NONE or factor["run"] == size or (factor["step"] > 0) != moves:
            continue
        source = values if f < n_tables else cells
        part = source[factor["read"] + factor["shift"] + turn * factor["step"] :]
        if factor["span"] == size:  # The processor then takes several cells at once.
            for cell in range(size):
                block[cell] *= part[cell]
        else:
            for cell in range(size):
                block[cell] *= part[blocks.positions[f, cell]]


@inner_kernel
def _collect(
    blocks: Blocks, cells: Floats, n_factors: int, block: Floats, moves: bool, turn: int
) -> None:
    """Add a block to the moving, or the steady, factors that are written."""
    size = len(block)
    for f in range(n_factors):
        factor = blocks.factors[f]
        if factor["write"] == NONE or (factor["step"] > 0) != moves:
            continue
        part = cells[factor["write"] + factor["shift"] + turn * factor["step"] :]
        positions = blocks.positions[f]
        if factor["span"] == size:
            for cell in range(size):
                part[cell] += block[cell]
        elif factor["run"] < _STEP_CELLS:
            for cell in range(size):
                part[positions[cell]] += block[cell]
        else:
            for first in range(0, size, factor["run"]):
                part[positions[first]] += _sum(block[first : first + factor["run"]])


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
