"""The coefficients of given terms, by Newton's method.

Each term has a normal prior about 0, whose variance the rows decide too. So a weak term is shrunk,
a strong one hardly at all, and a rare state keeps near the others. See MacKay, "Bayesian
interpolation" (1992).
"""

from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.hybrid.learning.columns import Regressors
from pgmpy_local.hybrid.learning.likelihoods import Derivatives, Likelihood
from pgmpy_local.hybrid.learning.regions import Regions
from pgmpy_local.hybrid.learning.terms import WEAKEST, Design, Terms

_RIDGE = 1e-11  # As a share of each curvature. Dummies and their intercept are collinear.
_MAX_STEPS = 30
SETTLED = 0.5
"""In nats. After a step of Newton's that gains less, the next would gain next to nothing."""
MUCH = 10.0
"""In nats. After a stage that gains less, the other stages would find nothing new."""


class Fit(NamedTuple):
    """Terms and their coefficients.

    Attributes
    ----------
    coefficients : (n_states, n_slots)
    precisions : (n_terms,)
        That of each term's prior.
    n_given
        The first terms are the intercepts and the required slopes. Nothing shrinks or drops them.
    outputs, at
        The outputs in each row, and the derivatives there.
    """

    likelihood: Likelihood
    regions: Regions
    design: Design
    coefficients: Floats
    precisions: Floats
    n_given: int
    outputs: Floats
    at: Derivatives

    @classmethod
    def of(cls, likelihood: Likelihood, regressors: Regressors, terms: Terms) -> Self:
        """Fit the given terms, which begin with the intercept of each channel."""
        regions = Regions.whole(len(likelihood.weights))
        design = Design.of(regressors, regions, terms)
        intercepts = likelihood.start()
        n_channels, n_states = intercepts.shape
        coefficients = np.zeros((n_states, design.firsts[-1]))
        coefficients[:, :n_channels] = intercepts.T
        outputs = design.outputs(coefficients, n_channels)
        precisions = np.full(len(design.widths), WEAKEST.min())
        at = likelihood.derivatives(outputs)
        return cls(
            likelihood, regions, design, coefficients, precisions, len(precisions), outputs, at
        ).settled()

    @property
    def terms(self) -> Terms:
        """The terms."""
        return self.design.terms

    @property
    def log_likelihood(self) -> float:
        """That of all rows."""
        return float(self.likelihood.weights @ self.at.log_chances)

    @property
    def slot_precisions(self) -> Floats:
        """The precision of each slot's prior."""
        return self.precisions.repeat(self.design.widths)

    def under(self, likelihood: Likelihood) -> Self:
        """Return the fit of the same terms to other responses."""
        return self._replace(
            likelihood=likelihood, at=likelihood.derivatives(self.outputs)
        ).settled()

    def on(self, likelihood: Likelihood, regressors: Regressors) -> Self:
        """Return the fit of the same terms to other rows."""
        regions = self.regions.on(regressors)
        design = Design.of(regressors, regions, self.terms)
        fit = self._replace(likelihood=likelihood, regions=regions, design=design)
        return fit._moved_to(self.coefficients).settled()

    def with_terms(self, terms: Terms, precisions: Floats, regions: Regions) -> Self:
        """Return the fit with more terms, in a tree that may have more splits."""
        design = Design.of(self.design.regressors, regions, self.terms.joined(terms))
        coefficients = np.zeros((len(self.coefficients), design.firsts[-1]))
        coefficients[:, : self.coefficients.shape[1]] = self.coefficients
        precisions = np.concatenate([self.precisions, precisions])
        return self._replace(
            regions=regions, design=design, coefficients=coefficients, precisions=precisions
        ).settled()

    def with_scores(self, column: int, scores: Floats) -> Self:
        """Return the fit in which one column has other scores."""
        values = self.design.regressors.values.copy()
        values[:, column] = scores
        design = self.design._replace(regressors=self.design.regressors._replace(values=values))
        return self._replace(design=design)._moved_to(self.coefficients).settled()

    def with_only(self, is_kept: Bools, coefficients: Floats) -> Self:
        """Return the fit of some of the terms, starting from these coefficients of all."""
        design = Design.of(self.design.regressors, self.regions, self.terms.take(is_kept))
        fewer = self._replace(design=design, precisions=self.precisions[is_kept])
        return fewer._moved_to(coefficients[:, is_kept.repeat(self.design.widths)]).settled()

    def posterior(self) -> tuple[Floats, Floats]:
        """Return the gradient of the log posterior, and for each state its covariance matrix."""
        gradient, curvature = self.design.derivatives(self.at, self.likelihood.weights)
        precisions = self.slot_precisions
        return gradient - precisions * self.coefficients, covariances(curvature, precisions)

    def settled(self) -> Self:
        """Take steps until they gain little."""
        fit = self
        for _ in range(_MAX_STEPS):
            gradient, covariance = fit.posterior()
            step = (covariance @ gradient[..., None])[..., 0]
            promised = float(np.vdot(gradient, step))
            moved = fit._along(step, promised)
            is_stuck = moved is fit
            fit = moved._with_priors_learned(covariance)
            if is_stuck or promised < 2 * SETTLED:
                break
        return fit

    def _along(self, step: Floats, slope: float) -> Self:
        """Go as far along a step as pays, where the log posterior begins to rise at that slope."""
        precisions = self.slot_precisions
        before = self._log_posterior(precisions)
        length = 1.0
        while length * slope > SETTLED / 100:
            moved = self._moved_to(self.coefficients + length * step)
            gain = moved._log_posterior(precisions) - before
            if gain > length * slope / 4:
                return moved
            # Go to the top of the parabola through what is known, unless that is absurdly near.
            length *= max(0.1, length * slope / 2 / (length * slope - gain))
        return self

    def _moved_to(self, coefficients: Floats) -> Self:
        outputs = self.design.outputs(coefficients, self.outputs.shape[1])
        at = self.likelihood.derivatives(outputs)
        return self._replace(coefficients=coefficients, outputs=outputs, at=at)

    def _log_posterior(self, precisions: Floats) -> float:
        squares = np.vdot(self.coefficients * precisions, self.coefficients)
        return self.log_likelihood - float(squares) / 2

    def _with_priors_learned(self, covariance: Floats) -> Self:
        """Give each prior the mean square of its coefficients, as far as the rows decide those."""
        if self.n_given == len(self.precisions):
            return self
        firsts = self.design.firsts[:-1]
        decided = 1 - self.slot_precisions * covariance.diagonal(axis1=1, axis2=2)
        n_decided = np.add.reduceat(decided.sum(axis=0), firsts)
        squares = np.add.reduceat((self.coefficients**2).sum(axis=0), firsts)
        # A term that has not moved yet, or has shrunk to nothing, stays as it is.
        is_free = (squares > 0) & (n_decided > WEAKEST.min())
        is_free[: self.n_given] = False
        precisions = self.precisions.copy()
        learned = n_decided[is_free] / squares[is_free]
        precisions[is_free] = np.maximum(learned, self.terms.weakest[is_free])
        return self._replace(precisions=precisions)


def covariances(curvature: Floats, precisions: Floats) -> Floats:
    """Invert each state's curvature matrix, after adding the priors' precisions to it in place."""
    diagonal = np.einsum("sii->si", curvature)
    diagonal *= 1 + _RIDGE
    diagonal += precisions
    return np.asarray(np.linalg.inv(curvature))
