"""Nodes whose tables come from a richer model, such as a forest or a regression.

That model let each leaf borrow from the rows of the others. So the leaves are finer than the rows
could estimate alone, and a leaf knows more than its own rows say. An update that took it for no
more than those would let one new row overturn it.
"""

from typing import Self

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.model import DecisionGraph


class Distilled(DecisionGraph):
    """A graph whose `pseudo_counts` are the rows behind the richer model, as that expects them.

    Its `leaf_counts` are the rows that have come since.
    """

    __slots__ = ()

    @classmethod
    def of(cls, graph: DecisionGraph, sizes: Floats) -> Self:
        """Let a graph's distributions stand for so many rows in each leaf."""
        # A leaf without rows must keep its distribution too.
        expected = (sizes[:, None] + ROUNDING) * graph.values
        return cls(*graph._replace(leaf_counts=np.zeros_like(expected), pseudo_counts=expected))
