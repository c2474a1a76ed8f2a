"""How well a node's outputs explain its rows, and which way they should move.

Outputs have the shape (n_rows, n_channels, n_states). A regression has two *channels*, the mean and
the log spread, and nothing to tell by state. A logistic node has one channel, of log odds.

While a regression is learned, its noise is logistic. That is nearly as efficient as normal noise if
the truth is normal, no outlier can pull its mean far, and an interval's chance has a closed form.
"""

import math
from typing import NamedTuple, Protocol, Self

import numpy as np

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Floats, Ints

FAR = 1e30
"""Stands in for the infinite end of a cell, whose product with 0 would be no number."""


class Derivatives(NamedTuple):
    """Each row's log-likelihood, and its derivatives by the row's outputs.

    Attributes
    ----------
    log_chances : (n_rows,)
    gradients : (n_rows, n_channels, n_states)
    curvatures : (n_rows, 2 * n_channels - 1, n_states)
        Minus the second derivatives, at the sum of the two channels' positions. Those between
        states are left out.
    """

    log_chances: Floats
    gradients: Floats
    curvatures: Floats

    def for_tests(self) -> "Derivatives":
        """Return the derivatives with curvatures that also say how much the gradients vary.

        Where the model is right, a squared gradient has the curvature for its mean. But one outlier
        or one rare state has a large gradient and hardly any curvature, and would pass any test.
        """
        gradients = self.gradients
        products = np.empty(self.curvatures.shape)
        np.multiply(gradients, gradients, out=products[:, ::2])
        products[:, 1::2] = gradients[:, :-1] * gradients[:, 1:]
        products += self.curvatures
        products /= 2
        return self._replace(curvatures=products)


class Likelihood(Protocol):
    """A node's own column."""

    @property
    def weights(self) -> Floats:
        """The weight of each row."""

    def start(self) -> Floats:
        """Return outputs that fit all rows roughly, of shape (n_channels, n_states)."""

    def derivatives(self, outputs: Floats) -> Derivatives:
        """Return the log-likelihood and its derivatives."""

    def take(self, rows: Ints) -> Self:
        """Return some of the rows."""


class Intervals(NamedTuple):
    """The least and the greatest response that leads to each row's number."""

    starts: Floats
    ends: Floats
    weights: Floats

    @classmethod
    def of(cls, starts: Floats, ends: Floats, weights: Floats) -> Self:
        """Take intervals whose ends may be infinite."""
        return cls(starts.clip(-FAR, FAR), ends.clip(-FAR, FAR), weights)

    def start(self) -> Floats:
        # Scores have a spread of 1, and so has logistic noise of about half that scale.
        return np.array([[0.0], [math.log(0.5)]])

    def derivatives(self, outputs: Floats) -> Derivatives:
        n_rows = len(outputs)
        at = Derivatives(np.empty(n_rows), np.empty((n_rows, 2, 1)), np.empty((n_rows, 3, 1)))
        _derive_intervals(self.starts, self.ends, outputs, *at)
        return at

    def take(self, rows: Ints) -> Self:
        return type(self)(*(own[rows] for own in self))


class States(NamedTuple):
    """The code of each row's state. Of two states, only the second has an output."""

    codes: Ints
    n_states: int
    weights: Floats

    def start(self) -> Floats:
        logs = np.log(np.bincount(self.codes, self.weights, self.n_states) + 0.5)
        return np.diff(logs)[None] if self.n_states == 2 else logs[None] - logs.mean()

    def derivatives(self, outputs: Floats) -> Derivatives:
        at = Derivatives(np.empty(len(outputs)), np.empty(outputs.shape), np.empty(outputs.shape))
        _derive_states(self.codes, outputs, *at)
        return at

    def take(self, rows: Ints) -> Self:
        return self._replace(codes=self.codes[rows], weights=self.weights[rows])


@inner_kernel
def logistic_interval(low: float, high: float) -> tuple[float, float, float, float]:
    """Return an interval's log chance, the chances below and above it, and a ratio r.

    That ratio is 1 / (exp(high - low) - 1). The derivative of the log chance by `low` is minus the
    sum of r and the chance below. That by `high` is the sum of r and the chance above.
    """
    small_low = math.exp(-abs(low))
    small_high = math.exp(-abs(high))
    below = (small_low if low < 0 else 1.0) / (1 + small_low)
    above = (small_high if high > 0 else 1.0) / (1 + small_high)
    inside = max(-math.expm1(min(low - high, 0.0)), 1 / FAR)
    log_chance = math.log(inside / ((1 + small_low) * (1 + small_high)))
    return log_chance - max(low, 0.0) + min(high, 0.0), below, above, (1 - inside) / inside


@deferred_kernel(lambda outputs: 8 * len(outputs))
def _derive_intervals(
    starts: Floats,
    ends: Floats,
    outputs: Floats,
    log_chances: Floats,
    gradients: Floats,
    curvatures: Floats,
) -> None:
    """Fill the log chances, and their derivatives by the mean and the log spread."""
    for row in range(len(outputs)):
        # A wild step must not overflow, since it is only tried.
        scale = math.exp(min(-outputs[row, 1, 0], 100.0))
        low = (starts[row] - outputs[row, 0, 0]) * scale
        high = (ends[row] - outputs[row, 0, 0]) * scale
        log_chances[row], below, above, ratio = logistic_interval(low, high)

        width = high - low
        at_low = below * (1 - below)
        at_high = above * (1 - above)
        widening = low * below - high * above - width * ratio
        gradients[row, 0, 0] = (below - above) * scale
        gradients[row, 1, 0] = widening
        curvatures[row, 0, 0] = (at_low + at_high) * scale * scale
        curvatures[row, 1, 0] = (low * at_low + high * at_high) * scale
        # The exact curvature adds the gradient also where that is negative, and can be so itself.
        of_ends = low * (low * at_low) + high * (high * at_high)
        curvatures[row, 2, 0] = of_ends + width * ratio * width * (1 + ratio) + max(widening, 0.0)


@deferred_kernel(lambda outputs: 2 * (len(outputs) + outputs.size))
def _derive_states(
    codes: Ints, outputs: Floats, log_chances: Floats, gradients: Floats, curvatures: Floats
) -> None:
    """Fill the log chances, and their derivatives by each state's log odds."""
    n_outputs = outputs.shape[2]
    n_implied = int(n_outputs == 1)  # The first of two states has the output 0.
    for row in range(len(codes)):
        largest = 0.0 if n_implied else outputs[row, 0, 0]
        for state in range(n_outputs):
            largest = max(largest, outputs[row, 0, state])
        odds = math.exp(-largest) if n_implied else 0.0
        for state in range(n_outputs):
            gradients[row, 0, state] = math.exp(outputs[row, 0, state] - largest)
            odds += gradients[row, 0, state]

        for state in range(n_outputs):
            chance = gradients[row, 0, state] / odds
            gradients[row, 0, state] = -chance
            curvatures[row, 0, state] = chance * (1 - chance)
        log_chances[row] = -largest - math.log(odds)
        own = codes[row] - n_implied
        if own >= 0:
            gradients[row, 0, own] += 1
            log_chances[row] += outputs[row, 0, own]
