"""Context-specific independence: where a parent makes no difference to its child."""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field

import numpy as np

from pgmpy_local._typing import Bools, Ints
from pgmpy_local.graphs.conditions import Conditions
from pgmpy_local.graphs.from_table import Box, reduce_table, with_states


@dataclass(frozen=True, repr=False)
class Independence:
    """In `context`, and given any other parents, `variable` is independent of `parents`.

    Attributes
    ----------
    variable
        The child.
    parents
        The parents that make no difference.
    context
        For some other parents, the states for which that holds. If empty, it always holds.
    """

    variable: Hashable
    parents: tuple[Hashable, ...]
    context: Conditions
    _sentence: str = field(default="", compare=False)

    def __repr__(self) -> str:
        return self._sentence


def idle_contexts(leaf_of: Ints, axis: int) -> Iterator[Box]:
    """Cover the configurations in which the parent on `axis` does not change the leaf.

    Each box leaves that parent free, and cannot take one more state of any other.
    """
    idle = (leaf_of == leaf_of.take([0], axis=axis)).all(axis=axis, keepdims=True)
    covered = np.zeros_like(idle)
    for box, is_idle in reduce_table(idle.astype(np.intp)).paths():
        if is_idle and not covered[np.ix_(*box)].all():
            widest = _widen(box, idle)
            covered[np.ix_(*widest)] = True
            yield with_states(widest, axis, tuple(range(leaf_of.shape[axis])))


def _widen(box: Box, allowed: Bools) -> Box:
    for axis, n_states in enumerate(allowed.shape):
        if len(box[axis]) < n_states:
            slab = allowed[np.ix_(*with_states(box, axis, tuple(range(n_states))))]
            fits = np.moveaxis(slab, axis, 0).reshape(n_states, -1).all(axis=1)
            box = with_states(box, axis, tuple(np.flatnonzero(fits).tolist()))
    return box
