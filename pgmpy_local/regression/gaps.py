"""The covariances of rows with gaps, by EM.

A step fills each row's gaps with their expectations under a normal distribution, and adds their
remaining covariance to that of the filled rows. That is unbiased if the chance of a gap depends on
observed cells alone. See Little and Rubin, "Statistical analysis with missing data", chapter 11.

Gaps that are filled from all other columns take on their noise, and gaps that are filled from a
sparse network only confirm its arcs. So the steps of a search take a blend of both distributions,
and the network's own parameters then come from steps under the network alone.

Where gaps hide most of the information, each step is a tiny part of the way. So pairs of steps are
extrapolated, as in Varadhan and Roland, "Simple and globally convergent methods for accelerating
the convergence of any EM algorithm" (2008).
"""

from collections.abc import Sequence

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import TooLargeError
from pgmpy_local.data.limits import MAX_NETWORK_CELLS
from pgmpy_local.inference.normal import batches
from pgmpy_local.regression.design import Design
from pgmpy_local.regression.gram import Gram

_NETWORK_SHARE = 0.3  # Of the blend.
_MAX_LEAPS, _SEARCH_LEAPS = 200, 15
_TOLERANCE = 0.1  # Of the way that is left, in standard errors of complete rows.
RIDGE = 1e-8  # It gives collinear columns a precision matrix that keeps half its digits.
_MAX_WORK = 2**36  # The cubes of the gaps, over all patterns: some seconds for each step.


class NormalEM:
    """The moments of a design's columns. Without gaps they are known at once.

    Attributes
    ----------
    is_seen
        By variable and row, whether the cell is observed.
    means, covariance
        The current estimates.
    hidden
        After a step, the part of that covariance which the gaps have beyond their expectations.
    """

    def __init__(self, design: Design) -> None:
        self.design, data = design, design.data
        self.is_seen: Bools = ~data.is_missing
        is_complete = self.is_seen.all(axis=0)
        self.has_gaps = not is_complete.all()
        self._known = design.moments(np.flatnonzero(is_complete))
        self.means, self.covariance = self._known
        self._n_columns = n_columns = len(design.owners)
        self._n_scored = (self.is_seen @ data.row_weights).mean() if self.has_gaps else data.n_rows
        if not self.has_gaps:
            return
        self._rows = np.flatnonzero(~is_complete)
        self._check_size(n_columns * len(self._rows) / max(MAX_NETWORK_CELLS, data.codes.size))
        self._filled = design.columns(self._rows)
        self._gaps = np.isnan(self._filled)
        self._batches = list(batches(self._gaps))
        work = sum(batch.patterns.size * batch.patterns.shape[1] ** 2 for batch in self._batches)
        self._check_size(work / _MAX_WORK)
        self._shares = data.row_weights[self._rows] / data.n_rows
        self.means, self.covariance = np.zeros(n_columns), np.eye(n_columns)

    def gram(self, parents: Sequence[Parents] | None = None) -> Gram:
        """Return the regressions for a search, given any parents that the last one found."""
        if parents is None:  # As if there were one more row for each column, and no dependence.
            share = self._n_columns / (self._n_columns + self.design.data.n_rows)
            self.settle([()] * len(self.is_seen), share)
        else:
            self.settle(parents, _NETWORK_SHARE)
        return Gram(self.covariance, self.design.widths, self._n_scored)

    def settle(self, parents: Sequence[Parents], network_share: float = 1.0) -> bool:
        """Take steps until the moments stand still, and say whether they came to."""
        reach, tolerance = 4.0, _TOLERANCE / np.sqrt(min(self.design.data.n_rows, 1e6))
        for _ in range((_MAX_LEAPS if network_share == 1 else _SEARCH_LEAPS) * self.has_gaps):
            start = np.vstack([self.means, self.covariance])
            whitening, first = self._step(parents, network_share)
            _, second = self._step(parents, network_share)
            change, bend = first - start, second - 2 * first + start
            sizes = [
                np.vstack([part[:1], whitening.T @ part[1:]]) @ whitening for part in (change, bend)
            ]
            length = max(1.0, float(np.linalg.norm(sizes[0]) / (np.linalg.norm(sizes[1]) + 1e-12)))
            if length * np.abs(sizes[0]).max() < tolerance:
                return True
            length, reach = (length, reach) if length < reach else (reach, 4 * reach)
            while length > 1.1:
                leap = start + 2 * length * change + length**2 * bend
                # No variance may all but vanish in one leap, since EM could not bring it back.
                if np.linalg.eigvalsh(leap[1:] - second[1:] / 4).min() > -RIDGE:
                    self.means, self.covariance = leap[0], leap[1:]
                    break
                length = (length + 1) / 2
            self._step(parents, network_share)
        return not self.has_gaps

    def columns(self, rows: Ints, variables: Sequence[int]) -> Floats:
        """Return the columns of some ascending variables, with each gap at its expectation."""
        columns = self.design.columns(rows, variables)
        if self.has_gaps:
            own = self.design.places(variables)
            gaps, places = np.nonzero(np.isnan(columns))
            columns[gaps, places] = self._filled[own[gaps], self._rows.searchsorted(rows[places])]
        return columns

    def slopes(self, own: Ints, given: Ints) -> Floats:
        """Return the coefficients of some columns on others, by given column and own."""
        among = self.covariance[given[:, None], given] + RIDGE * np.eye(len(given))
        return np.asarray(np.linalg.solve(among, self.covariance[given[:, None], own]), float)

    def _step(self, parents: Sequence[Parents], network_share: float) -> tuple[Floats, Floats]:
        """Return a root of the precision that it used, and the means above the covariance."""
        blend = self.covariance + network_share * (self._under_network(parents) - self.covariance)
        scales, axes = np.linalg.eigh(blend)
        whitening = axes / np.sqrt(scales.clip(0) + RIDGE)
        precision = whitening @ whitening.T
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
        self.hidden = hidden.reshape(size, size)
        products = self._known[1] + weighted @ weighted.T + self.hidden
        self.covariance = products - np.outer(self.means, self.means)
        return whitening, np.vstack([self.means, self.covariance])

    def _under_network(self, parents: Sequence[Parents]) -> Floats:
        """Return the covariance of the nearest network that has these parents."""
        system, noise = np.eye(self._n_columns), np.zeros(self.covariance.shape)
        for child, family in enumerate(parents):
            own, given = self.design.places([child]), self.design.places(family)
            system[own[:, None], given] = -self.slopes(own, given).T
            noise[own[:, None], own] = system[own] @ self.covariance[:, own]
        loadings = np.linalg.inv(system)
        return loadings @ noise @ loadings.T

    def _check_size(self, share_of_limit: float) -> None:
        if share_of_limit > 1:
            by_variable = (~self.is_seen).sum(axis=1) * self.design.widths
            raise TooLargeError(
                f"There are too many gaps to infer, in {len(self._rows):,} rows of "
                f"{self._n_columns:,} regression columns. Most are in "
                f"{self.design.data.names[by_variable.argmax()]!r}. Use fewer variables or states, "
                "or pass missing='drop'."
            )
