"""How much of a test's evidence is left when its covariances come from rows with gaps.

An F test on EM's covariances would count every row as complete. It is given only the rows that
observe both of its variables, and fewer if parents are missing there. Where gaps depend on another
column, a variable can also vary less in those rows, and F shrinks in proportion.
"""

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.bayesian.normal_em import NormalEM
from pgmpy_local.linear.limits import NEGLIGIBLE


class Coverage:
    """Which cells are observed together, and what the gaps hide at EM's current step."""

    def __init__(self, em: NormalEM) -> None:
        self._em = em
        data = em.design.data
        seen_shares = em.is_seen * (data.row_weights / data.n_rows)
        # The share of the rows that observe each pair of variables.
        self._together = seen_shares @ em.is_seen.T
        self._spreads = np.array([self._spread(v, seen_shares) for v in range(len(data.names))])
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
        design = self._em.design
        seen = self._together.diagonal()
        tested = np.append(candidates, child)
        own = design.places(tested)
        given = design.places(parents)
        slopes = self._em.slopes(own, given)

        def residual_variances(covariance: Floats) -> Floats:
            cross = covariance[np.ix_(given, given)] @ slopes - 2 * covariance[np.ix_(given, own)]
            by_column = covariance[own, own] + (slopes * cross).sum(axis=0)
            return np.bincount(design.owners[own], by_column, len(seen))[tested]

        hidden = residual_variances(self._hidden).clip(0)
        growth = 1 + hidden / residual_variances(self._em.covariance).clip(NEGLIGIBLE)
        # Gaps hide no more than the rows that have them.
        growth = np.minimum(growth, 1 / (seen[tested] * seen[list(parents)].prod()))

        inflation = seen[child] * growth[-1] * seen[candidates] * growth[:-1]
        return design.data.n_rows * self._together[child, candidates] / np.maximum(1, inflation)

    def _spread(self, variable: int, seen_shares: Floats) -> Floats:
        """Return the share of a variable's variance in the rows that observe each other one."""
        rows = np.flatnonzero(self._em.is_seen[variable])
        block = self._em.design.columns(rows, [variable])
        shares = seen_shares[:, rows].T / self._together[variable].clip(NEGLIGIBLE)
        variances = (block**2 @ shares - (block @ shares) ** 2).sum(axis=0)
        return (variances / max(variances[variable], NEGLIGIBLE)).clip(0, 1)
