"""Narrowing each variable's candidate parents, so that a search over orders scales to wide data."""

import numpy as np

from pgmpy_local.structure.constraints import Constraints
from pgmpy_local.structure.greedy import FamilyScorer


def promising_parents(
    scorer: FamilyScorer, child: int, constraints: Constraints, n_kept: int
) -> list[int]:
    """Return the candidates that do best alone, and those that do best beside the very best.

    The second half holds parents that say little until another is known.
    """
    parents, candidates = constraints.required[child], constraints.candidates(child)
    kept: list[int] = []
    for _ in range(2):
        if not len(candidates):
            break
        ranked = candidates[
            np.argsort(-scorer.score_additions(child, parents, candidates), kind="stable")
        ]
        kept += ranked[: n_kept // 2].tolist()
        parents, candidates = (*parents, kept[0]), ranked[n_kept // 2 :]
    return kept
