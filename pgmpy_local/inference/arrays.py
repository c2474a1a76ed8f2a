"""The arrays that `kernels.propagate` reads and writes. Its module explains the terms."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.model import Table, ancestral_order


class FlatNetwork(NamedTuple):
    """A network in flat arrays.

    Attributes
    ----------
    columns
        Each variable's place in the caller's arrays.
    families, members, strides
        The family of variable v is ``members[families[v] : families[v + 1]]``. The same part of
        `strides` says how far one state of each member moves in v's table.
    logs, origins
        All tables' logarithms, and where each table begins.
    upward
        The variables, children before parents.
    """

    columns: Ints
    n_states: Ints
    families: Ints
    members: Ints
    strides: Ints
    logs: Floats
    origins: Ints
    upward: Ints

    @classmethod
    def of(cls, tables: Sequence[Table], order: Ints) -> Self:
        """Flatten tables, with each variable known by its turn in an `order` of elimination."""
        rank = np.argsort(order)
        upward = rank[ancestral_order(tables)[::-1]]
        tables = [tables[variable] for variable in order.tolist()]
        with np.errstate(divide="ignore"):
            logs = np.concatenate([table.values for table in tables], axis=None, dtype=np.float64)
            np.log(logs, out=logs)
        shapes = [table.values.shape for table in tables]
        return cls(
            columns=order,
            n_states=np.array([shape[0] for shape in shapes]),
            families=np.cumsum([0, *map(len, shapes)]),
            members=rank[[variable for table in tables for variable in table.variables]],
            strides=np.array([math.prod(s[axis + 1 :]) for s in shapes for axis in range(len(s))]),
            logs=logs,
            origins=np.cumsum([0, *map(math.prod, shapes)]),
            upward=upward,
        )


class Task(NamedTuple):
    """What to find out about each row.

    Attributes
    ----------
    kind
        `LIKELIHOOD` fills no gap. `POSTERIOR` gives each wanted gap its most probable state, and
        `DRAW` a random one. `MAXIMUM` gives those that are most probable together, provided that
        the wanted gaps are eliminated last.
    is_wanted, is_kept
        The variables to answer for, and those whose tables count even if nothing below is observed.
    max_cells, max_other_cells
        The limits for a tree with a wanted gap, and for one without. Larger trees are passed over.
    chances
        For `DRAW`, a random number from 0 to 1 for each gap of all rows.
    """

    kind: int
    is_wanted: Bools
    is_kept: Bools
    max_cells: int
    max_other_cells: int
    chances: Floats


class Workspace(NamedTuple):
    """The cliques of one row. The arrays are used again for the next row.

    Attributes
    ----------
    states, is_needed, gaps
        The row's cells, whether each variable bears on the answer, and the gaps that do.
    homes, offsets
        For each CPD, the clique that takes it or `NONE`, and where it begins once cut to the row.
    cliques, widths
        The members of each gap's clique, and their number.
    above
        The clique that it sends its sum to, or `NONE`.
    tree_cells, has_wanted
        The size of the tree that ends in it, and whether that tree has a wanted gap.
    starts, sizes
        Where its table begins in `cells`, or `NONE` if its tree is passed over, and its length.
    message, positions, steps
        Scratch space. Between uses, `steps` is all zeros.
    """

    states: Ints
    gaps: Ints
    homes: Ints
    offsets: Ints
    widths: Ints
    above: Ints
    starts: Ints
    sizes: Ints
    steps: Ints
    is_needed: Bools
    has_wanted: Bools
    cliques: Ints
    tree_cells: Floats
    cells: Floats
    message: Floats
    positions: NDArray[np.int32]

    @classmethod
    def empty(cls, n_variables: int, n_cells: int) -> Self:
        """Return room for one row. Pages that no row needs are never touched, and cost nothing."""
        max_width = MAX_TABLE_CELLS.bit_length()  # A clique this wide is past the limit.
        return cls(
            states=np.zeros(n_variables, np.intp),
            gaps=np.zeros(n_variables, np.intp),
            homes=np.zeros(n_variables, np.intp),
            offsets=np.zeros(n_variables, np.intp),
            widths=np.zeros(n_variables, np.intp),
            above=np.zeros(n_variables, np.intp),
            starts=np.zeros(n_variables, np.intp),
            sizes=np.zeros(n_variables, np.intp),
            steps=np.zeros(n_variables, np.intp),
            is_needed=np.zeros(n_variables, bool),
            has_wanted=np.zeros(n_variables, bool),
            cliques=np.empty((n_variables, max_width), np.intp),
            tree_cells=np.zeros(n_variables),
            cells=np.empty(n_cells),
            message=np.empty(n_cells),
            positions=np.empty(n_cells, np.int32),
        )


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
