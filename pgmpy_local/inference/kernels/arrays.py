"""The arrays that the kernels read and write. The package explains the terms.

They are few, and most hold records. Each further array would slow every call, and the compiler.
"""

import math
from collections.abc import Iterable, Sequence
from itertools import accumulate
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.model import Table, ancestral_order

Record = Any
Records = NDArray[np.void]

RowCodes = NDArray[np.int32]
"""States of shape (n_variables, n_rows), with `MISSING` for a gap."""

# The kinds of `Task`.
LIKELIHOOD, POSTERIOR, DRAW, MAXIMUM = range(4)
NONE = -1  # In place of a clique or a position, where there is none.

_MAX_WIDTH = MAX_TABLE_CELLS.bit_length()  # A clique this wide is past the limit.
_BLOCK_CELLS = 512  # A block and its positions in a few factors then fit the fastest cache.


def _record(**fields: type) -> np.dtype[np.void]:
    return np.dtype(list(fields.items()), align=True)


# All that is known of one variable, whose number is its turn in the order of elimination.
_NODE = _record(
    # Three lists that are only kept here, since they have as many entries.
    turn=int,  # For each variable of the caller's arrays, its turn.
    upward=int,  # The variables, children before parents.
    gap=int,  # The row's gaps that bear on the answer.
    # The variable and its CPD.
    n_states=int,
    first_state=int,  # Where its states begin, if those of all variables are side by side.
    family=int,  # Where its family begins among the network's members, and where it ends.
    family_end=int,
    origin=int,  # Where its CPD begins among the network's values.
    table_floor=float,  # The CPD's least value that is not zero, and the share of such values.
    table_density=float,
    # The task and the row.
    state=int,
    offset=int,  # Where its CPD begins at the row's observed states.
    is_wanted=bool,
    is_weighted=bool,  # Whether it has soft evidence.
    is_needed=bool,  # Whether it bears on the answer.
    # Its clique, if it is a gap.
    has_wanted=bool,  # Whether the tree that ends in it has a wanted gap.
    padding=np.int32,  # A copy would leave unnamed bytes undefined.
    tree_cells=float,  # The size of that tree.
    width=int,  # The number of its members.
    n_contexts=int,
    above=int,  # The clique that it sends to.
    first_table=int,  # The CPDs that it takes, and the cliques that send to it, as linked lists.
    next_table=int,
    first_below=int,
    next_below=int,
    start=int,  # Where its room begins, unless it is passed over.
    answer=int,  # Where its own distribution lies.
    # For `tables` alone.
    stride=int,  # How far one of its states moves in the CPD or the message at hand, or else 0.
    # For `messages` alone.
    top=float,  # What its message was divided by, and then its floor and density as for a CPD.
    floor=float,
    density=float,
    axis=int,  # Its place among the members of the clique at hand.
)

# A table over some members of the clique at hand.
_FACTOR = _record(
    read=int,  # Where it begins if it is part of the product, and if it takes sums of the product.
    write=int,
    density=float,
    shift=int,  # How much further the block at hand lies.
    step=int,  # How far it moves at each turn of a round.
    run=int,  # How many of a block's first cells lie in the same place, and how many side by side.
    span=int,
)

# A member of the clique at hand that does not vary within a block.
_WHEEL = _record(axis=int, n_states=int, state=int)


class FlatNetwork(NamedTuple):
    """A network in flat arrays.

    Attributes
    ----------
    members : (n_members, 2)
        The families one after another: each member, and how far one of its states moves in the CPD.
    values, logs
        All CPDs one after another, and their logarithms.
    """

    members: Ints
    values: Floats
    logs: Floats


def flatten(tables: Sequence[Table], order: Ints) -> tuple[FlatNetwork, Records]:
    """Return the network for an `order` of elimination, and the nodes that a workspace copies."""
    nodes = np.zeros(len(tables), _NODE)
    nodes["turn"] = turns = np.argsort(order)
    nodes["upward"] = turns[ancestral_order(tables)[::-1]]

    tables = [tables[variable] for variable in order.tolist()]
    shapes = [table.values.shape for table in tables]
    nodes["n_states"] = n_states = [shape[0] for shape in shapes]
    nodes["first_state"] = _starts(n_states)[:-1]
    families = _starts(map(len, shapes))
    nodes["family"] = families[:-1]
    nodes["family_end"] = families[1:]
    members = np.empty((families[-1], 2), np.intp)
    members[:, 0] = turns[[variable for table in tables for variable in table.variables]]
    members[:, 1] = [math.prod(s[axis + 1 :]) for s in shapes for axis in range(len(s))]

    origins = _starts(map(math.prod, shapes))
    nodes["origin"] = origins[:-1]
    values, logs = np.empty((2, origins[-1]))
    np.concatenate([table.values for table in tables], axis=None, out=values)
    is_zero = values == 0
    np.add(values, is_zero, out=logs)  # Until the logarithms come, those cells serve as scratch.
    nodes["table_floor"] = np.minimum.reduceat(logs, origins[:-1])
    n_zeros = np.add.reduceat(is_zero, origins[:-1], dtype=np.int32)
    nodes["table_density"] = 1 - n_zeros / (origins[1:] - origins[:-1])
    np.log(logs, out=logs)
    logs[is_zero] = -math.inf
    return FlatNetwork(members, values, logs), nodes


def _starts(sizes: Iterable[int]) -> Ints:
    """Return where each of some parts begins, and then where the last ends."""
    return np.array([0, *accumulate(sizes)])


class Task(NamedTuple):
    """What to find out about each row.

    Attributes
    ----------
    kind
        `LIKELIHOOD` fills no gap. `POSTERIOR` gives each wanted gap its most probable state, and
        `DRAW` a random one. `MAXIMUM` gives those that are most probable together, provided that
        the wanted gaps are eliminated last.
    targets
        The variables that are wanted, by their places in the caller's arrays.
    log_weights
        The soft evidence for each state of each variable, or nothing.
    max_cells, max_other_cells
        The limits for a tree with a wanted gap, and for one without. Larger trees are passed over.
    chances
        For `DRAW`, a random number from 0 to 1 for each gap of all rows.
    """

    kind: int
    targets: Ints
    log_weights: Floats
    max_cells: int
    max_other_cells: int
    chances: Floats


class Workspace(NamedTuple):
    """The cliques of one row. The arrays are used again for the next row.

    Attributes
    ----------
    nodes
        The records that are described above.
    cliques : (n_variables, max_width)
        The members of each gap's clique.
    cells
        The room of each clique, as `forest.make_room` deals it out.
    positions : (n_cells,)
        Where the cells of a clique's table lie in a CPD or a message.
    """

    nodes: Records
    cliques: Ints
    cells: Floats
    positions: NDArray[np.int32]

    @classmethod
    def empty(cls, nodes: Records, n_cells: int) -> Self:
        """Return room for one row. Pages that no row needs are never touched, and cost nothing."""
        return cls(
            nodes=nodes.copy(),
            cliques=np.empty((len(nodes), _MAX_WIDTH), np.intp),
            cells=np.empty(2 * (n_cells + len(nodes))),
            positions=np.empty(n_cells, np.int32),
        )


class Blocks(NamedTuple):
    """The clique at hand, as `blocks` needs it.

    Attributes
    ----------
    factors, wheels
        The records that are described above.
    shape : (max_width,)
        The number of states of each member.
    steps : (n_factors, max_width)
        How far one state of each member moves in each factor.
    positions : (n_factors, n_block_cells)
        Where the cells of a block lie in each factor.
    buffers : (3, n_block_cells)
        The product of the steady factors, that of all, and its sum over a round.
    """

    factors: Records
    wheels: Records
    shape: Ints
    steps: Ints
    positions: NDArray[np.uint32]
    buffers: Floats

    @classmethod
    def empty(cls, nodes: Records) -> Self:
        """Return room for any clique of these nodes."""
        n_factors = 2 * len(nodes) + 2
        n_block_cells = max(_BLOCK_CELLS, nodes["n_states"].max())
        return cls(
            factors=np.zeros(n_factors, _FACTOR),
            wheels=np.zeros(_MAX_WIDTH, _WHEEL),
            shape=np.empty(_MAX_WIDTH, np.intp),
            steps=np.empty((n_factors, _MAX_WIDTH), np.intp),
            positions=np.empty((n_factors, n_block_cells), np.uint32),
            buffers=np.empty((3, n_block_cells)),
        )
