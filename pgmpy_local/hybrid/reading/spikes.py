"""The numbers on which a regression piles rows up, and the distribution of the other rows."""

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.model.hybrid import Regression
from pgmpy_local.model.hybrid.laws import Responses

# A learned warp has pieces of unlike slope anyway. A spike stands out from both its neighbours.
_TIMES_AS_WIDE = 5

# A rule tells of the middle two thirds of the rows. A smaller spike at a bound lies outside those,
# and the many small ones at round numbers would bury the equation.
LEAST_SHARE = 1 / 6


def spikes_of(responses: Responses) -> dict[float, float]:
    """Return the rising spikes that matter in the first row, and the chance of each there."""
    law = responses.law
    limits = [limit for limit in np.concatenate(responses.limits) if np.isfinite(limit)]
    spikes = {}
    for number in np.union1d(_stretched(law), limits).tolist():
        chance = np.exp(responses.log_chances(np.full(len(responses.means), number))[0])
        if chance >= LEAST_SHARE:
            spikes[number] = float(chance)
    return spikes


def quantiles_between(responses: Responses, spikes: list[float], shares: Floats) -> Floats:
    """Return quantiles of the rows that lie on none of some rising spikes, before any rounding.

    They have the shape (n_shares, n_rows).
    """
    law = responses.law
    n_rows = len(responses.means)
    spans = [law.noise.cdf(np.array(responses.residuals(np.full(n_rows, s)))) for s in spikes]
    rest = np.ones(n_rows) - sum(end - start for start, end in spans)
    among_all = np.outer(shares, rest)
    for start, end in spans:
        among_all += np.where(among_all >= start, end - start, 0)
    # Where a spike takes all to a float's precision, a share would have no finite quantile.
    among_all = among_all.clip(np.finfo(float).tiny, np.nextafter(1, 0))
    return law.numbers(responses.means + responses.spreads * law.noise.quantiles(among_all))


def _stretched(law: Regression) -> Floats:
    """Return the numbers whose cells take far more responses than the next cells do."""
    axis = law.axis
    knots = np.concatenate([axis.curve.heights[1:-1], law.warp.knots[1:-1]])
    bends = axis.numbers(knots)
    # A knot lies on the edge of the cell that it stretches, and may be rounded out of it.
    beside = np.add.outer(bends, np.array([-0.25, 0.25]) * axis.resolution)
    numbers = np.union1d(axis.rounded(beside.ravel()), axis.spikes)
    edges = np.add.outer(np.array([-1.5, -0.5, 0.5, 1.5]) * axis.resolution, numbers)
    with np.errstate(invalid="ignore"):  # Below its first number a logarithm has none.
        below, own, above = np.diff(law.responses(edges), axis=0)
    return numbers[own > _TIMES_AS_WIDE * np.fmax(below, above)]
