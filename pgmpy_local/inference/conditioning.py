"""The density of each row of a Gaussian network, and the distribution of its gaps.

Values are centred and lie by variable and row, with NaN for a gap. The quick way is the precision
matrix of `normal`. But there is none if a node has no noise, and it loses digits if a node has very
little. Then a square-root Kalman filter walks through the nodes, with the gaps so far as its state.
The filter also gives the terms of the chain rule: each cell's density given the earlier cells.

A cell that earlier cells determine has no density. It adds 0 if it is right, and -inf if not.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.inference.linear import NEGLIGIBLE, LinearSystem
from pgmpy_local.inference.normal import Batch, batches

_LOG_ROOT_TAU = math.log(math.tau) / 2
_MOST_INFLATION = 1e7  # With this variance inflation factor, a precision matrix keeps nine digits.


class Posterior(NamedTuple):
    """The means of a batch's gaps by row, and the log density of each row's other cells.

    Attributes
    ----------
    loadings
        By pattern, a square root of the gaps' covariance. Unlike the covariance itself, it keeps
        the digits of a difference between gaps that are nearly equal.
    """

    batch: Batch
    means: Floats
    loadings: Floats
    log_densities: Floats


class _Filtered(NamedTuple):
    """What the filter finds.

    Attributes
    ----------
    errors
        By variable and row, the cell less its mean given the earlier cells.
    stds, tolerances
        By variable and pattern, the errors' standard deviation, and their bound if that is 0.
    means, loadings
        The gaps given all cells: by gap and row, and by gap, standard normal noise and pattern.
    """

    errors: Floats
    stds: Floats
    tolerances: Floats
    means: Floats
    loadings: Floats

    def terms(self, batch: Batch) -> Floats:
        """Return each cell's log density given the earlier cells, and 0 for a gap."""
        of = batch.pattern_of
        terms = log_normal(self.errors, self.stds[:, of], self.tolerances[:, of])
        terms[batch.patterns[of], np.arange(len(of))[:, None]] = 0
        return terms


def posteriors(system: LinearSystem, centred: Floats) -> Iterator[Posterior]:
    """Yield the distribution of the gaps, for the rows that have any."""
    if not (gaps := np.isnan(centred)).any():
        return
    precision = _standard_precision(system)
    for batch in batches(gaps):
        rows = np.nan_to_num(centred[:, batch.rows], copy=False)
        if precision is None:
            found = _filter(system, batch, rows)
            loadings = found.loadings.transpose(2, 0, 1)
            yield Posterior(batch, found.means.T, loadings, found.terms(batch).sum(axis=0))
            continue
        local = batch._replace(rows=np.arange(len(batch.rows)))
        units = system.spreads[batch.patterns]
        means, covariances = local.solve(precision, rows / system.spreads[:, None])
        rows[local.cells] = means = means * units[batch.pattern_of]
        loadings = np.linalg.cholesky(covariances) * units[:, :, None]
        # The density of the cells is that of the filled row, over that of the gaps at their mean.
        widths = (np.log(loadings.diagonal(axis1=1, axis2=2)) + _LOG_ROOT_TAU).sum(axis=1)
        logs = _complete_terms(system, rows).sum(axis=0) + widths[batch.pattern_of]
        yield Posterior(batch, means, loadings, logs)


def log_densities(system: LinearSystem, centred: Floats) -> Floats:
    """Return the log density of each row's observed cells."""
    logs = _complete_terms(system, centred).sum(axis=0)
    for posterior in posteriors(system, centred):
        logs[posterior.batch.rows] = posterior.log_densities
    logs[np.isnan(centred).all(axis=0)] = 0
    return logs


def log_terms(system: LinearSystem, centred: Floats) -> Floats:
    """Return each cell's log density given the observed cells before it, and NaN for a gap."""
    terms, gaps = _complete_terms(system, centred), np.isnan(centred)
    for batch in batches(gaps):
        rows = np.nan_to_num(centred[:, batch.rows], copy=False)
        terms[:, batch.rows] = _filter(system, batch, rows).terms(batch)
    terms[gaps] = np.nan
    return terms


def marginal(system: LinearSystem, is_kept: Bools) -> LinearSystem:
    """Return the equations of some variables, with the others integrated out."""
    if is_kept.all():
        return system
    kept, rows = np.flatnonzero(is_kept), np.arange(is_kept.sum())
    # Errors are linear in the cells, so those of the unit rows are the new equations.
    batch = Batch(rows, np.zeros_like(rows), np.flatnonzero(~is_kept)[None])
    found = _filter(system, batch, np.eye(len(is_kept))[:, kept])
    slopes, stds = np.eye(len(kept)) - found.errors[kept], found.stds[kept, 0]
    tolerances = np.where(stds == 0, found.tolerances[kept, 0], 0)
    names = [system.names[variable] for variable in kept]
    return LinearSystem(names, system.means[kept], slopes, stds, tolerances)


def _standard_precision(system: LinearSystem) -> Floats | None:
    """Return the precision matrix of the standardised variables, if it is safe to use."""
    if not system.stds.all():
        return None
    root = system.residuals(np.diag(system.spreads)) / system.stds[:, None]
    precision = root.T @ root
    return precision if precision.diagonal().max() < _MOST_INFLATION else None


def _filter(system: LinearSystem, batch: Batch, rows: Floats) -> _Filtered:
    """Take in a batch's `rows`, whose gaps hold 0, one variable at a time.

    Patterns and rows are the last axis throughout, so that NumPy's inner loops are long.
    """
    gaps, of = np.ascontiguousarray(batch.patterns.T), batch.pattern_of
    errors, (stds, tolerances) = system.residuals(rows), np.zeros((2, len(rows), gaps.shape[1]))
    all_means, all_loadings = np.zeros((len(gaps), len(of))), np.zeros((len(gaps), *gaps.shape))
    all_slack = np.zeros(gaps.shape)  # The rounding that a gap's mean has from exact variables.
    n_reached = gaps.min(axis=1).searchsorted(np.arange(len(rows)), side="right")
    for variable, (noise, n) in enumerate(zip(system.stds, n_reached, strict=True)):
        means, loadings, slack = all_means[:n], all_loadings[:n, :n], all_slack[:n]
        slopes, is_gap = system.slopes[variable, gaps[:n]], gaps[:n] == variable

        # Predict the variable from its parents, of which the missing ones are uncertain.
        errors[variable] -= np.einsum("gr,gr->r", slopes[:, of], means)
        inherited = np.einsum("gp,gnp->np", slopes, loadings)
        tolerances[variable] = system.tolerances[variable] + (np.abs(slopes) * slack).sum(axis=0)
        if not noise:
            inherited *= np.linalg.norm(inherited, axis=0) > NEGLIGIBLE * tolerances[variable]
        stds[variable] = std = np.hypot(np.linalg.norm(inherited, axis=0), noise)

        # Where it is missing, that prediction joins the state.
        gap, pattern = np.nonzero(is_gap)
        loadings[gap, :, pattern], loadings[gap, gap, pattern] = inherited[:, pattern].T, noise
        slack[gap, pattern] = tolerances[variable, pattern]
        np.copyto(means, -errors[variable], where=is_gap[:, of])

        # Where it is observed, it corrects the state. This is Potter's update.
        inherited[:, pattern] = 0
        if inherited.any():
            std = np.where(std > 0, std, 1)
            gains = np.einsum("gnp,np->gp", loadings, inherited / std**2)
            means += gains[:, of] * errors[variable]
            loadings -= gains[:, None] * (inherited * (std / (std + noise)))
            slack += np.abs(gains) * system.tolerances[variable]
    return _Filtered(errors, stds, tolerances, all_means, all_loadings)


def _complete_terms(system: LinearSystem, centred: Floats) -> Floats:
    return log_normal(system.residuals(centred), system.stds[:, None], system.tolerances[:, None])


def log_normal(errors: Floats, stds: Floats, tolerances: Floats) -> Floats:
    """Return log densities. Without noise they are 0 within the tolerance, and -inf beyond it."""
    units = np.where(stds > 0, stds, 1)
    logs = -0.5 * (errors / units) ** 2 - (np.log(units) + _LOG_ROOT_TAU)
    if stds.all():
        return logs
    return np.where(stds > 0, logs, np.where(np.abs(errors) <= tolerances, 0.0, -np.inf))
