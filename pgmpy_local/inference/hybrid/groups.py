"""A row's gaps, in groups that are independent given its observed cells.

Two gaps are in one group if a family has both, or if a chain of such families links them. So every
family with a gap belongs to one group, which *touches* its node. A group's posterior is the product
of the chances of the nodes that it touches. In a wide table most groups are a single gap.

A gap with no observed descendant is *barren*. It sums out to 1, so it is in no group unless it is
asked about. If it has a set, it sums out to the set's probability. So it then counts as an observed
cell that is very wide.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.inference.hybrid.forward import values_of
from pgmpy_local.model.hybrid import MixedNetwork, Values
from pgmpy_local.model.hybrid.allowed import PRECISE, Allowed

NO_SLOT = -1


class Groups(NamedTuple):
    """The groups of some rows.

    Attributes
    ----------
    order
        The variables, with parents before their children.
    known
        Each variable in all the rows, with NaN for a gap.
    rows, sizes : (n_groups,)
        Each group's row, and the number of its gaps.
    slots : (n_variables, n_groups)
        The position of each of a group's gaps among them, in that order, and elsewhere `NO_SLOT`.
    is_touched : (n_variables, n_groups)
        Whether a node is one of those gaps, or an observed child of one.
    allowed
        The sets in all the rows. They hold only where a cell is NaN.
    """

    network: MixedNetwork
    order: list[int]
    known: Sequence[Values]
    rows: Ints
    sizes: Ints
    slots: Ints
    is_touched: Bools
    allowed: Allowed

    @classmethod
    def of(
        cls,
        network: MixedNetwork,
        numbers: Floats,
        is_asked: Bools | None = None,
        allowed: Allowed = PRECISE,
    ) -> Self:
        """Group the gaps of numbers, which have the shape (n_variables, n_rows).

        If some of the gaps are asked about, only the groups that have one of those are kept.
        """
        order = network.order
        is_gap, is_needed = needed_cells(network, np.isnan(numbers), is_asked, allowed)
        labels = _label_families(network, is_gap, is_needed)
        kept = np.unique(labels[is_gap if is_asked is None else is_gap & is_asked])
        variables, rows = np.nonzero(np.isin(labels, kept))
        groups = kept.searchsorted(labels[variables, rows])
        row_of = np.empty(len(kept), dtype=np.intp)
        row_of[groups] = rows
        is_touched = np.zeros((len(order), len(kept)), dtype=bool)
        is_touched[variables, groups] = True

        is_own = is_touched & is_gap[:, row_of]
        counts = np.empty(is_own.shape, dtype=np.int16)
        counts[order] = is_own[order].cumsum(axis=0, dtype=np.int16)
        slots = np.where(is_own, counts - 1, NO_SLOT)
        known = values_of(network, numbers)
        return cls(network, order, known, row_of, is_own.sum(axis=0), slots, is_touched, allowed)

    def n_configurations(self) -> Floats:
        """Return in how many ways each group can be filled: infinitely many if it has a number."""
        counts = np.ones(len(self.rows))
        with np.errstate(over="ignore"):
            for axis, slots in zip(self.network.axes, self.slots, strict=True):
                counts[slots != NO_SLOT] *= len(axis.points) or np.inf
        return counts

    def batches(self, chosen: Ints, n_draws: int) -> Iterator[Ints]:
        """Yield some groups in batches of like sizes, for which so many draws fit in memory."""
        chosen = chosen[np.argsort(-self.sizes[chosen], kind="stable")]
        while len(chosen):
            size = int(self.sizes[chosen[0]])
            step = max(1, BATCH_CELLS // (size * max(size, n_draws)))
            yield chosen[:step]
            chosen = chosen[step:]


def needed_cells(
    network: MixedNetwork, gaps: Bools, is_asked: Bools | None, allowed: Allowed
) -> tuple[Bools, Bools]:
    """Return the gaps that have to be inferred, and those together with the observed cells."""
    is_observed = ~gaps | allowed.among(gaps)
    is_wanted = np.zeros(gaps.shape, dtype=bool) | (False if is_asked is None else is_asked)
    for child in reversed(network.order):
        is_wanted[list(network.nodes[child].variables[1:])] |= is_wanted[child] | is_observed[child]
    return gaps & is_wanted, is_wanted | is_observed


def row_batches(numbers: Floats) -> list[slice]:
    """Return ranges of rows that are few enough to be grouped at once."""
    n_variables, n_rows = numbers.shape
    step = max(1, BATCH_CELLS // (4 * n_variables))  # A row has several groups.
    return [slice(start, start + step) for start in range(0, n_rows, step)]


def _label_families(network: MixedNetwork, is_gap: Bools, is_needed: Bools) -> Ints:
    """Label the cells, alike for a gap and the children that it has among the needed cells."""
    cells = np.arange(is_gap.size).reshape(is_gap.shape)
    arcs = [(parent, node.variables[0]) for node in network.nodes for parent in node.variables[1:]]
    parents, children = np.array(arcs, dtype=np.intp).reshape(-1, 2).T
    linked, rows = np.nonzero(is_gap[parents] & is_needed[children])
    tails = cells[parents[linked], rows]
    heads = cells[children[linked], rows]
    graph = coo_array((np.ones(len(tails)), (tails, heads)), shape=(cells.size, cells.size))
    return connected_components(graph, directed=False)[1].reshape(cells.shape)
