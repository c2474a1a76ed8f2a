"""How much of a test's evidence is left when its covariances come from rows with gaps.

An F test on EM's covariances would count every row as complete. It is given only the rows that
observe both of its variables, and fewer if parents are missing there. Where gaps depend on another
column, a variable can also vary less in those rows, and F shrinks in proportion.
"""

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.regression.gaps import RIDGE, NormalEM


class Coverage:
    """Which cells are observed together, and what the gaps hide at EM's current step."""

    def __init__(self, em: NormalEM) -> None:
        self._em, data = em, em.design.data
        seen = em.is_seen * (data.row_weights / data.n_rows)
        self._together = seen @ em.is_seen.T
        self._spreads = np.array([self._spread(variable, seen) for variable in range(len(seen))])
        roots = np.sqrt(self._together.diagonal()[em.design.owners])
        self._hidden = em.hidden / np.outer(roots, roots)

    def narrowing(self, child: int, candidates: Ints) -> Floats:
        """Return the share of each candidate's F that is left."""
        return self._spreads[child, candidates] * self._spreads[candidates, child]

    def n_rows(self, child: int, parents: Parents, candidates: Ints) -> Floats:
        """Return the rows that each candidate's test is worth.

        A test multiplies two residuals, and its variance grows with the share of each that gaps
        hide. If a column is seen by chance p and nothing predicts it, that growth is 1 / p.
        """
        em, seen, tested = self._em, self._together.diagonal(), np.append(candidates, child)
        own, given = em.design.places(tested), em.design.places(parents)
        slopes = em.slopes(own, given)

        def variances(matrix: Floats) -> Floats:
            cross = matrix[np.ix_(given, given)] @ slopes - 2 * matrix[np.ix_(given, own)]
            by_column = matrix[own, own] + (slopes * cross).sum(axis=0)
            return np.bincount(em.design.owners[own], by_column, len(seen))[tested]

        growth = 1 + variances(self._hidden).clip(0) / variances(em.covariance).clip(RIDGE)
        # Gaps hide no more than the rows that have them.
        growth = np.minimum(growth, 1 / (seen[tested] * seen[list(parents)].prod()))
        inflation = seen[child] * growth[-1] * seen[candidates] * growth[:-1]
        return em.design.data.n_rows * self._together[child, candidates] / np.maximum(1, inflation)

    def _spread(self, variable: int, seen: Floats) -> Floats:
        """Return the share of a variable's variance in the rows that observe each other one."""
        rows = np.flatnonzero(self._em.is_seen[variable])
        block = self._em.design.columns(rows, [variable])
        shares = seen[:, rows].T / self._together[variable].clip(1e-300)
        variances = (block**2 @ shares - (block @ shares) ** 2).sum(axis=0)
        return (variances / max(variances[variable], RIDGE)).clip(0, 1)
