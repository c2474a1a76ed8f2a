"""The covariances of rows with gaps, by EM.

A step fills each row's gaps with their expectations under a normal distribution, and adds their
remaining covariance to that of the filled rows. That is unbiased if the chance of a gap depends on
observed cells alone. See Little and Rubin, "Statistical analysis with missing data", chapter 11.

Gaps that are filled from all other columns take on their noise, and gaps that are filled from a
sparse network only confirm its arcs. So the steps of a search take a blend of both distributions,
and the network's own parameters then come from steps under the network alone.

Where gaps hide most of the information, each step is a tiny part of the way. So a *leap* goes on
along the curve of two steps, as in Varadhan and Roland, "Simple and globally convergent methods for
accelerating the convergence of any EM algorithm" (2008).
"""

import math
from collections.abc import Sequence

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.data import TooLargeError
from pgmpy_local.data.limits import MAX_NETWORK_CELLS
from pgmpy_local.inference.normal import gap_batches
from pgmpy_local.linear.design import Design
from pgmpy_local.linear.gram import Gram
from pgmpy_local.linear.limits import NEGLIGIBLE

# Only where gaps hide nearly all of some relation does EM need more than a dozen.
_MAX_LEAPS = 200

# EM stops when it is this near its goal, in the standard errors that complete rows would have.
_TOLERANCE = 0.1

# This much noise in each column lets collinear ones be inverted, with digits left to converge in.
_RIDGE = 1e-12

# A pattern of gaps costs the cube of their number. At this sum, a step takes some seconds.
_MAX_WORK = 2**36


class NormalEM:
    """The moments of a design's columns. Without gaps they are known at once.

    Attributes
    ----------
    is_seen : array of shape (n_variables, n_rows)
        Whether each cell is observed.
    means, covariance
        The current estimates.
    hidden
        After a step, the part of that covariance which the gaps have beyond their expectations.
    """

    def __init__(self, design: Design) -> None:
        data = design.data
        self.design = design
        self.is_seen: Bools = ~data.is_missing
        self._n_columns = len(design.owners)

        is_complete = self.is_seen.all(axis=0)
        self.has_gaps = not is_complete.all()
        self._complete_means, self._complete_products = design.moments(np.flatnonzero(is_complete))
        self.means = self._complete_means
        self.covariance = self._complete_products
        if self.has_gaps:
            self._start(np.flatnonzero(~is_complete))

    def gram(self, parents: Sequence[Parents]) -> Gram:
        """Return the regressions for a search, given the parents that the last one found."""
        design = self.design
        n_rows = design.data.n_rows
        # Independence counts as one more row for each column. A network with arcs deserves more:
        # the root of that share is about the sampling error of the covariances that it replaces.
        share = self._n_columns / (self._n_columns + n_rows)
        self.settle(parents, network_share=math.sqrt(share) if any(parents) else share)
        if self.has_gaps:
            n_rows = (self.is_seen @ design.data.row_weights).mean()
        return Gram(self.covariance, design.widths, n_rows, design.rounding)

    def settle(
        self, parents: Sequence[Parents], network_share: float = 1.0, max_leaps: int = _MAX_LEAPS
    ) -> bool:
        """Take steps until the moments stand still, and say whether they came to."""
        if not self.has_gaps:
            return True
        # Past a million rows, nobody needs the further digits.
        tolerance = _TOLERANCE / np.sqrt(min(self.design.data.n_rows, 1e6))
        longest = 4.0
        for _ in range(max_leaps):
            start = self._moments()
            whitening = self._step(parents, network_share)
            change = self._moments() - start
            self._step(parents, network_share)
            bend = self._moments() - start - 2 * change

            # If the steps shrink at a steady rate, the goal is `length` of the first away.
            distances = _whitened(change, whitening)
            bend_size = np.linalg.norm(_whitened(bend, whitening)) + NEGLIGIBLE
            length = max(1.0, float(np.linalg.norm(distances) / bend_size))
            if length * np.abs(distances).max() < tolerance:
                return True

            # Early steps say little about that rate, so leaps get longer by degrees.
            if length >= longest:
                length = longest
                longest *= 4
            self._leap(start, change, bend, length)
            self._step(parents, network_share)
        return False

    def columns(self, rows: Ints, variables: Sequence[int]) -> Floats:
        """Return the columns of some ascending variables, with each gap at its expectation."""
        columns = self.design.columns(rows, variables)
        if self.has_gaps:
            gap_columns, gap_rows = np.nonzero(np.isnan(columns))
            places = self.design.places(variables)[gap_columns]
            incomplete = self._rows.searchsorted(rows[gap_rows])
            columns[gap_columns, gap_rows] = self._filled[places, incomplete]
        return columns

    def noise(self, rng: np.random.Generator) -> Floats:
        """Draw how far each gap is from its expectation, of shape (n_columns, n_rows)."""
        noise = np.zeros((self._n_columns, self.is_seen.shape[1]))
        for batch in self._batches:
            block = batch.patterns[:, :, None], batch.patterns[:, None]
            roots = np.linalg.inv(np.linalg.cholesky(self._precision[block]))
            columns, rows = batch.cells
            normal = rng.standard_normal(columns.shape)
            by_row = roots if len(roots) == 1 else roots[batch.pattern_of]
            noise[columns, self._rows[rows]] = (normal[:, None] @ by_row)[:, 0]
        return noise

    def slopes(self, own: Ints, given: Ints) -> Floats:
        """Return the slopes of some columns on others, of shape (n_given, n_own)."""
        among = self.covariance[given[:, None], given] + _RIDGE * np.eye(len(given))
        return np.asarray(np.linalg.solve(among, self.covariance[given[:, None], own]), float)

    def _start(self, rows: Ints) -> None:
        """Prepare the incomplete rows, and start from independent columns."""
        data = self.design.data
        self._rows = rows
        if self._n_columns * len(rows) > max(MAX_NETWORK_CELLS, data.codes.size):
            raise self._too_many_gaps()
        self._shares = data.row_weights[rows] / data.n_rows
        self._filled = self.design.columns(rows)
        gaps = np.isnan(self._filled)
        self._filled[gaps] = 0

        self._batches = list(gap_batches(gaps))
        shapes = (batch.patterns.shape for batch in self._batches)
        if sum(n_patterns * n_gaps**3 for n_patterns, n_gaps in shapes) > _MAX_WORK:
            raise self._too_many_gaps()
        self.means = np.zeros(self._n_columns)
        self.covariance = np.eye(self._n_columns)

    def _moments(self) -> Floats:
        """Return the means above the covariance, so that a leap can move both."""
        return np.vstack([self.means, self.covariance])

    def _leap(self, start: Floats, change: Floats, bend: Floats, length: float) -> None:
        """Go that far along the curve of the last two steps, or as far as is safe."""
        while length > 1.1:  # A length of 1 leads to where the steps have led.
            target = start + 2 * length * change + length**2 * bend
            # No variance may all but vanish in one leap, since EM could not bring it back.
            if np.linalg.eigvalsh(target[1:] - self.covariance / 4).min() > -_RIDGE:
                self.means = target[0]
                self.covariance = target[1:]
                return
            length = (length + 1) / 2

    def _step(self, parents: Sequence[Parents], network_share: float) -> Floats:
        """Take one step, and return a root of the precision matrix that it filled the gaps by."""
        blend = self.covariance + network_share * (self._under_network(parents) - self.covariance)
        variances, axes = np.linalg.eigh(blend)
        whitening = axes / np.sqrt(variances.clip(0) + _RIDGE)
        self._precision = whitening @ whitening.T
        self._fill(self._precision)

        weighted = self._filled * np.sqrt(self._shares)
        products = self._complete_products + weighted @ weighted.T + self.hidden
        self.means = self._complete_means + self._filled @ self._shares
        self.covariance = products - np.outer(self.means, self.means)
        return whitening

    def _fill(self, precision: Floats) -> None:
        """Put each gap at its expectation, and add up the covariance that stays `hidden`."""
        # The gaps move on from their last values, to where the row's density is greatest. From 0
        # they would have far to go to meet an exact sum, and that move's rounding would be noise.
        gradients = precision @ (self._filled - self.means[:, None])
        size = self._n_columns
        hidden = np.zeros(size**2)
        for batch in self._batches:
            block = batch.patterns[:, :, None], batch.patterns[:, None]
            covariances = _inverses(precision[block])
            by_row = covariances if len(covariances) == 1 else covariances[batch.pattern_of]
            self._filled[batch.cells] -= (by_row @ gradients[batch.cells][:, :, None])[:, :, 0]

            covariances *= np.bincount(batch.pattern_of, self._shares[batch.rows])[:, None, None]
            np.add.at(hidden, (block[0] * size + block[1]).ravel(), covariances.ravel())
        self.hidden = hidden.reshape(size, size)

    def _under_network(self, parents: Sequence[Parents]) -> Floats:
        """Return the covariance of the nearest network that has these parents."""
        # The product of `system` and the columns is their noise, which no two nodes share.
        system = np.eye(self._n_columns)
        noise = np.zeros(self.covariance.shape)
        for child, own_parents in enumerate(parents):
            own = self.design.places([child])
            given = self.design.places(own_parents)
            system[own[:, None], given] = -self.slopes(own, given).T
            noise[own[:, None], own] = system[own] @ self.covariance[:, own]
        loadings = np.linalg.inv(system)
        return loadings @ noise @ loadings.T

    def _too_many_gaps(self) -> TooLargeError:
        n_gaps = (~self.is_seen).sum(axis=1) * self.design.widths
        return TooLargeError(
            f"There are too many gaps to infer, in {len(self._rows):,} rows of "
            f"{self._n_columns:,} regression columns. Most are in "
            f"{self.design.data.names[n_gaps.argmax()]!r}. Use fewer variables or states, "
            "or pass missing='drop'."
        )


def _inverses(matrices: Floats) -> Floats:
    """Invert a stack of positive definite matrices, so that rounding leaves them so."""
    roots = np.linalg.inv(np.linalg.cholesky(matrices))
    return roots.swapaxes(1, 2) @ roots


def _whitened(change: Floats, whitening: Floats) -> Floats:
    """Restate a change of the moments for uncorrelated columns of variance 1."""
    return np.vstack([change[:1], whitening.T @ change[1:]]) @ whitening
