"""The Cholesky factor of the precision of a row's gaps, built up one equation at a time.

Divided by its noise, each node of a Gaussian network is an equation whose error is standard normal.
With a row's observed cells put in, these are equations in its gaps alone. Parents come first, so
the gaps' own equations form a lower triangle, which is the factor before anything is observed.

The equation of each observed cell is then folded into the factor by Givens rotations. What remains
of its error is that of predicting the cell from the earlier ones, which gives its term of the chain
rule. The precision itself is never formed, so equations may differ in scale by many powers of ten.
That lets a node without noise take part like any other, with a tiny *floor* for its noise.
"""

import math

import numpy as np

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Bools, Floats, Ints


def _microseconds(patterns: Ints, errors: Floats) -> float:
    """Estimate how long `factorise` takes as plain Python, if every gap meets every equation."""
    n_gaps = patterns.shape[1]
    return (1 + n_gaps) * (errors.size + len(errors) * patterns.size / 2) / 2


@deferred_kernel(_microseconds)
def factorise(
    systems: Floats,
    is_exact: Bools,
    patterns: Ints,
    starts: Ints,
    errors: Floats,
    factors: Floats,
    stds: Floats,
    floor_shares: Floats,
) -> None:
    """Condition the gaps of some rows on their observed cells. The last four arrays are written.

    Parameters
    ----------
    systems : (1 or n_patterns, n_variables, n_variables)
        The coefficients of each variable's equation, over its noise, for all patterns or for each.
        Only the columns of gaps are read.
    is_exact : (n_variables,)
        Whether that noise is only a floor.
    patterns : (n_patterns, n_gaps)
        The missing variables, in rising order.
    starts : (n_patterns + 1,)
        The first row that has each pattern.
    errors : (n_variables, n_rows)
        The equations' errors while the gaps are 0. A gap's becomes its mean, and an observed cell's
        becomes its z-score given the earlier cells.
    factors : (n_patterns, n_gaps, n_gaps)
        Zeros, which become a lower triangle L for which ``L.T @ L`` is the gaps' precision.
    stds : (n_patterns, n_variables)
        Each variable's noise. An observed cell's becomes its deviation given the earlier cells.
    floor_shares : (n_patterns, n_variables)
        1 for an exact variable and 0 for another. They become the share that floors have in the
        variance of an observed cell's error, or of the error of a gap's row of the factor.
    """
    n_gaps = patterns.shape[1]
    equation = np.empty(n_gaps)
    cosines = np.empty(n_gaps)
    sines = np.empty(n_gaps)
    for pattern in range(len(patterns)):
        equations = systems[pattern % len(systems)]
        gaps = patterns[pattern]
        factor = factors[pattern]
        shares = floor_shares[pattern]
        first, last = starts[pattern], starts[pattern + 1]
        n_earlier = 0  # The gaps before the variable at hand.
        for variable in range(len(equations)):
            if n_earlier < n_gaps and gaps[n_earlier] == variable:
                for gap in range(n_earlier + 1):
                    factor[n_earlier, gap] = equations[variable, gaps[gap]]
                n_earlier += 1
                continue

            # A cell that earlier cells determine says nothing new. If it contradicts them, it would
            # pull on the gaps with the whole weight of its floor. So an exact cell is tried first.
            own = equations[variable]
            is_news = True
            if is_exact[variable]:
                _fold(own, gaps, n_earlier, factor, False, equation, cosines, sines)
                share = 1.0
                for gap in range(n_earlier - 1, -1, -1):
                    share = _mixed(share, shares[gaps[gap]], cosines[gap], sines[gap])
                is_news = share <= 0.5
            if is_news:
                _fold(own, gaps, n_earlier, factor, True, equation, cosines, sines)

            # The same rotations act on the errors of every row, and on their variances.
            for gap in range(n_earlier - 1, -1, -1):
                cosine, sine = cosines[gap], sines[gap]
                if sine == 0:
                    continue
                missing = gaps[gap]
                stds[pattern, variable] /= cosine
                for row in range(first, last):
                    error = errors[variable, row]
                    errors[variable, row] = cosine * error - sine * errors[missing, row]
                    if is_news:
                        errors[missing, row] = cosine * errors[missing, row] + sine * error
                share = shares[variable]
                shares[variable] = _mixed(share, shares[missing], cosine, sine)
                if is_news:
                    shares[missing] = _mixed(shares[missing], share, cosine, sine)

        # The gaps' means are the values at which the factor's equations have no error.
        for gap in range(n_gaps):
            for earlier in range(gap):
                if factor[gap, earlier] != 0:
                    for row in range(first, last):
                        errors[gaps[gap], row] += factor[gap, earlier] * errors[gaps[earlier], row]
            for row in range(first, last):
                errors[gaps[gap], row] /= -factor[gap, gap]


@deferred_kernel(lambda factors: factors.size * (1 + factors.shape[1] / 10))
def invert(factors: Floats, inverses: Floats) -> None:
    """Write the inverses of lower triangles, of shape (n_patterns, n_gaps, n_gaps), over zeros."""
    for pattern in range(len(factors)):
        factor = factors[pattern]
        inverse = inverses[pattern]
        for gap in range(len(factor)):
            inverse[gap, gap] = 1 / factor[gap, gap]
            for earlier in range(gap):
                weight = factor[gap, earlier] * inverse[gap, gap]
                if weight != 0:
                    for column in range(earlier + 1):
                        inverse[gap, column] -= weight * inverse[earlier, column]


@inner_kernel
def _fold(
    coefficients: Floats,
    gaps: Ints,
    n_earlier: int,
    factor: Floats,
    updates_factor: bool,
    equation: Floats,
    cosines: Floats,
    sines: Floats,
) -> None:
    """Rotate an equation against the factor's rows until it is 0, and note the rotations."""
    for gap in range(n_earlier):
        equation[gap] = coefficients[gaps[gap]]
    for gap in range(n_earlier - 1, -1, -1):
        cosine, sine = 1.0, 0.0
        if equation[gap] != 0:
            pivot = factor[gap, gap]
            length = math.sqrt(pivot * pivot + equation[gap] * equation[gap])
            cosine, sine = pivot / length, equation[gap] / length
            for column in range(gap + 1):
                kept, folded = factor[gap, column], equation[column]
                equation[column] = cosine * folded - sine * kept
                if updates_factor:
                    factor[gap, column] = cosine * kept + sine * folded
        cosines[gap] = cosine
        sines[gap] = sine


@inner_kernel
def _mixed(own: float, other: float, cosine: float, sine: float) -> float:
    """Return the variance of one of two independent errors after they are rotated."""
    return cosine * cosine * own + sine * sine * other
