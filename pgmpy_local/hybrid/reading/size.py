"""The size of a hybrid node, and of a network."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from pgmpy_local.graphs.text import counted
from pgmpy_local.model.hybrid import Formula, Law, Logistic, ShapedNoise


def n_leaves(law: Law) -> int:
    """Return the number of a law's leaves. A formula is one."""
    return 1 if isinstance(law, Formula) else len(law.leaves.sizes)


def n_parameters(law: Law) -> int:
    """Return the free parameters of a law, as `HybridCPD.n_parameters` explains them."""
    if isinstance(law, Formula):
        return 0
    intercepts = law.leaves.intercepts  # (n_leaves, n_outputs)
    slopes = list(law.leaves.slopes.values())  # Each (n_leaves, width, n_outputs).
    if isinstance(law, Logistic) and len(law.axis.points) != 2:
        # Only the differences between the states' outputs matter.
        intercepts = np.diff(intercepts, axis=-1)
        slopes = [np.diff(own, axis=-1) for own in slopes]

    count = sum(len(np.unique(output)) for output in intercepts.T)
    for own in slopes:
        for output in np.moveaxis(own, -1, 0):
            for shared in np.unique(output, axis=0):
                # Of a nominal parent's offsets, the intercept takes one.
                count += len(np.unique(shared)) - 1 if len(shared) > 1 else bool(shared.any())
    if isinstance(law, Logistic):
        return count

    warps = [law.warp]
    if law.axis.is_continuous:
        warps.append(law.axis.curve)
    if isinstance(law.noise, ShapedNoise):
        warps.append(law.noise.warp)
    return count + sum(len(warp.knots) - 2 for warp in warps)


@dataclass(frozen=True, repr=False)
class HybridSummary:
    """The size of a hybrid network.

    Attributes
    ----------
    n_regressions, n_logistic, n_formulas
        The nodes that are numbers or ordered states with noise, those that give each state its own
        probability, and those that are exact sums, products or constants.
    """

    n_nodes: int
    n_arcs: int
    n_leaves: int
    n_parameters: int
    n_regressions: int
    n_logistic: int
    n_formulas: int

    @classmethod
    def of(cls, laws: Sequence[Law], n_arcs: int) -> Self:
        """Count the leaves and parameters of a network's laws."""
        n_logistic = sum(isinstance(law, Logistic) for law in laws)
        n_formulas = sum(isinstance(law, Formula) for law in laws)
        return cls(
            n_nodes=len(laws),
            n_arcs=n_arcs,
            n_leaves=sum(map(n_leaves, laws)),
            n_parameters=sum(map(n_parameters, laws)),
            n_regressions=len(laws) - n_logistic - n_formulas,
            n_logistic=n_logistic,
            n_formulas=n_formulas,
        )

    def __repr__(self) -> str:
        sizes = [
            counted(self.n_nodes, "node", "nodes"),
            counted(self.n_arcs, "arc", "arcs"),
            counted(self.n_leaves, "leaf", "leaves"),
            counted(self.n_parameters, "parameter", "parameters"),
        ]
        kinds = [
            (self.n_regressions, "linear or ordinal node", "linear or ordinal nodes"),
            (self.n_logistic, "categorical node", "categorical nodes"),
            (self.n_formulas, "exact formula", "exact formulas"),
        ]
        return f"{', '.join(sizes)}\n{', '.join(counted(*kind) for kind in kinds if kind[0])}"
