"""The covariances of rows with gaps, by EM, and how many rows they are worth to a test.

A step fills each row's gaps with their expectations under a normal distribution, and adds their
remaining covariance to that of the filled rows. That is unbiased if the chance of a gap depends on
observed cells alone. See Little and Rubin, "Statistical analysis with missing data", chapter 11.

Gaps that are filled from all other columns take on their noise, and gaps that are filled from a
sparse network only confirm its arcs. So the steps of a search take a blend of both distributions,
and the network's own parameters then come from steps under the network alone.
"""

from collections.abc import Sequence

import numpy as np

from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local.data import TooLargeError
from pgmpy_local.data.limits import MAX_NETWORK_CELLS
from pgmpy_local.inference.normal import batches
from pgmpy_local.regression.design import Design
from pgmpy_local.regression.gram import Gram

_NETWORK_SHARE = 0.3  # Of the blend.
_MAX_STEPS = 50
_TOLERANCE = 0.05  # Of a step's largest change, in standard errors.
_RIDGE = 1e-8  # It gives collinear columns a precision matrix that keeps half its digits.
_MAX_WORK = 2**36  # The cubes of the gaps, over all patterns: some seconds for each step.


class NormalEM:
    """The moments of a design's columns. Without gaps they are known at once.

    Attributes
    ----------
    is_seen
        By variable and row, whether the cell is observed.
    means, covariance
        The current estimates.
    """

    def __init__(self, design: Design) -> None:
        self.design, data = design, design.data
        self.is_seen = ~np.isnan(data.values)
        is_complete = self.is_seen.all(axis=0)
        self.has_gaps = not is_complete.all()
        self._known = design.moments(np.flatnonzero(is_complete))
        self.means, self.covariance = self._known
        self._owner = np.arange(len(design.widths)).repeat(design.widths)
        self._n_scored = data.n_rows
        if not self.has_gaps:
            return
        self._rows = np.flatnonzero(~is_complete)
        self._check_size(
            len(self._owner) * len(self._rows) / max(MAX_NETWORK_CELLS, data.values.size)
        )
        self._filled = design.columns(self._rows)
        self._gaps = np.isnan(self._filled)
        self._batches = list(batches(self._gaps))
        work = sum(batch.patterns.size * batch.patterns.shape[1] ** 2 for batch in self._batches)
        self._check_size(work / _MAX_WORK)
        shares = data.row_weights / data.n_rows
        self._shares, self._seen_together = (
            shares[self._rows],
            self.is_seen * shares @ self.is_seen.T,
        )
        self._n_scored *= self._seen_together.diagonal().mean()
        self.means, self.covariance = np.zeros(len(self._owner)), np.eye(len(self._owner))

    def gram(self, parents: Sequence[Parents] | None = None) -> Gram:
        """Return the regressions for a search, given any parents that the last one found."""
        if parents is None:  # As if there were one more row for each column, and no dependence.
            share = len(self._owner) / (len(self._owner) + self.design.data.n_rows)
            self.settle([()] * len(self.is_seen), share)
        else:
            self.settle(parents, _NETWORK_SHARE)
        return Gram(self.covariance, self.design.widths, self._n_scored)

    def settle(self, parents: Sequence[Parents], network_share: float = 1.0) -> None:
        """Take steps until the covariance stands still."""
        for _ in range(_MAX_STEPS * self.has_gaps):
            before = self.covariance
            blend = before + network_share * (self._under_network(parents) - before)
            scales, axes = np.linalg.eigh(blend)
            whitening = axes / np.sqrt(scales.clip(0) + _RIDGE)
            self._step(whitening @ whitening.T)
            change = whitening.T @ (self.covariance - before) @ whitening
            if np.abs(change).max() < _TOLERANCE / np.sqrt(min(self.design.data.n_rows, 1e6)):
                break

    def n_rows(self, child: int, parents: Parents, candidates: Ints) -> Floats | None:
        """Return the rows that each candidate's test is worth, if there are gaps.

        Those are the rows that observe it and the child, or fewer if parents are missing there. A
        test multiplies two residuals, and its variance grows with the share of each that gaps hide.
        If a column is seen by chance p and nothing predicts it, that growth is 1 / p.
        """
        if not self.has_gaps:
            return None
        tested, seen = np.append(candidates, child), self._seen_together.diagonal()
        own, given = self._columns(tested), self._columns(parents)
        slopes = self._slopes(own, given)

        def variances(matrix: Floats) -> Floats:
            cross = matrix[np.ix_(given, given)] @ slopes - 2 * matrix[np.ix_(given, own)]
            by_column = matrix[own, own] + (slopes * cross).sum(axis=0)
            return np.bincount(self._owner[own], by_column, len(seen))[tested]

        growth = 1 + variances(self._hidden).clip(0) / variances(self.covariance).clip(_RIDGE)
        # However well they are predicted, gaps hide no more than the rows that have them.
        growth = np.minimum(growth, 1 / (seen[tested] * seen[list(parents)].prod()))
        together = self._seen_together[child, candidates]
        inflation = seen[child] * growth[-1] * seen[candidates] * growth[:-1]
        return self.design.data.n_rows * together / np.maximum(1, inflation)

    def _step(self, precision: Floats) -> None:
        centred = np.where(self._gaps, 0, self._filled - self.means[:, None])
        size = len(precision)
        hidden = np.zeros(size**2)
        for batch in self._batches:
            centred[batch.cells], covariances = batch.solve(precision, centred)
            covariances *= np.bincount(batch.pattern_of, self._shares[batch.rows])[:, None, None]
            cells = batch.patterns[:, :, None] * size + batch.patterns[:, None]
            np.add.at(hidden, cells.ravel(), covariances.ravel())
        np.add(centred, self.means[:, None], out=self._filled, where=self._gaps)
        weighted = self._filled * np.sqrt(self._shares)
        self.means = self._known[0] + self._filled @ self._shares
        products = self._known[1] + weighted @ weighted.T + hidden.reshape(size, size)
        self.covariance = products - np.outer(self.means, self.means)
        roots = np.sqrt(self._seen_together.diagonal()[self._owner])
        self._hidden = hidden.reshape(size, size) / np.outer(roots, roots)

    def _under_network(self, parents: Sequence[Parents]) -> Floats:
        """Return the covariance of the nearest network that has these parents."""
        system, noise = np.eye(len(self._owner)), np.zeros(self.covariance.shape)
        for child, family in enumerate(parents):
            own, given = self._columns([child]), self._columns(family)
            system[own[:, None], given] = -self._slopes(own, given).T
            noise[own[:, None], own] = system[own] @ self.covariance[:, own]
        loadings = np.linalg.inv(system)
        return loadings @ noise @ loadings.T

    def _slopes(self, own: Ints, given: Ints) -> Floats:
        among = self.covariance[given[:, None], given] + _RIDGE * np.eye(len(given))
        return np.asarray(np.linalg.solve(among, self.covariance[given[:, None], own]), float)

    def _columns(self, variables: Sequence[int] | Ints) -> Ints:
        is_wanted = np.zeros(len(self.is_seen), dtype=bool)
        is_wanted[list(variables)] = True
        return np.flatnonzero(is_wanted[self._owner])

    def _check_size(self, share_of_limit: float) -> None:
        if share_of_limit > 1:
            by_variable = (~self.is_seen).sum(axis=1) * self.design.widths
            raise TooLargeError(
                f"There are too many gaps to infer, in {len(self._rows):,} rows of "
                f"{len(self._owner):,} regression columns. Most are in "
                f"{self.design.data.names[by_variable.argmax()]!r}. Use fewer variables or states, "
                "or pass missing='drop'."
            )
