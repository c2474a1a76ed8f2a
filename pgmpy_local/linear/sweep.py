"""The sweep operator, which regresses columns on each other from their covariances alone.

To *sweep* a column is to make it one more regressor of the others. The state is a list of the
columns that are ``swept``, and ``slopes[i, column]``, the slope of a column on the i-th of those.

One rule handles collinear columns. A residual is a difference of columns, so it carries their
``rounding``, each in proportion to its squared slope. If the residual's variance is no more than
that, the regressors explain the column, and it is not swept.
"""

import math

import numpy as np

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._typing import Floats, Ints


@kernel
def regress(
    gram: Floats,
    rounding: Floats,
    first_column: Ints,
    child: int,
    parents: Ints,
    candidates: Ints,
    n_rows: float,
    wants_pillai: bool,
) -> Floats:
    """Regress the child on its parents alone, and then on those and each candidate in turn.

    A variable's columns run from its `first_column` to that of the next variable.

    Returns
    -------
    fits : array of shape (5, 1 + n_candidates)
        The rows hold the score that `Gram` describes; the number of independent regressors; the
        variance that they leave of the child's columns; the number of those columns that they do
        not explain; and if it is wanted Pillai's trace, the sum of the squared partial canonical
        correlations between candidate and child.
    """
    child_start = first_column[child]
    child_stop = first_column[child + 1]
    most_swept = 0
    for candidate in candidates:
        most_swept = max(most_swept, first_column[candidate + 1] - first_column[candidate])
    for parent in parents:
        most_swept += first_column[parent + 1] - first_column[parent]
    most_swept += child_stop - child_start

    swept = np.empty(most_swept, dtype=np.intp)
    slopes = np.empty((most_swept, len(gram)))
    n_given = 0
    for parent in parents:
        for column in range(first_column[parent], first_column[parent + 1]):
            n_given = _sweep(gram, rounding, slopes, swept, n_given, column)

    # Pillai's trace multiplies the child's slopes on a candidate by the candidate's on the child.
    # The latter go into the rows below the parents', where nothing overwrites them.
    trial = np.empty((most_swept, len(gram)))
    outputs = np.empty(most_swept, dtype=np.intp)
    n_with_outputs = n_given
    if wants_pillai:
        _copy(slopes, trial, n_given, 0, len(gram))
        for row in range(n_given):
            outputs[row] = swept[row]
        for column in range(child_start, child_stop):
            n_with_outputs = _sweep(gram, rounding, trial, outputs, n_with_outputs, column)
        for row in range(n_given, n_with_outputs):
            for column in range(len(gram)):
                slopes[row, column] = trial[row, column]

    fits = np.empty((5, 1 + len(candidates)))
    price = (child_stop - child_start) * math.log(n_rows)
    for fit in range(1 + len(candidates)):
        start = stop = 0
        if fit:
            start = first_column[candidates[fit - 1]]
            stop = first_column[candidates[fit - 1] + 1]

        # Sweep the candidate on a copy, and only for the columns that this fit needs.
        _copy(slopes, trial, n_given, start, stop)
        _copy(slopes, trial, n_given, child_start, child_stop)
        n_swept = n_given
        for column in range(start, stop):
            variance, noise = _residual(gram, rounding, trial, swept, n_swept, column)
            if variance > noise:
                swept[n_swept] = column
                _update(gram, trial, swept, n_swept, variance, column + 1, stop)
                _update(gram, trial, swept, n_swept, variance, child_start, child_stop)
                n_swept += 1
        n_regressors = n_swept

        pillai = 0.0
        for row in range(n_given, n_regressors):
            for output in range(n_given, n_with_outputs):
                pillai += trial[row, outputs[output]] * slopes[output, swept[row]]

        unexplained = 0.0
        for column in range(child_start, child_stop):
            variance, noise = _residual(gram, rounding, trial, swept, n_swept, column)
            if variance > noise:
                unexplained += variance

        # Sweeping the child's own columns factorises the covariance of its residuals. The rounding
        # stands in for a variance of 0, so an exact sum scores alike whichever term is its child.
        log_determinant = 0.0
        for column in range(child_start, child_stop):
            variance, noise = _residual(gram, rounding, trial, swept, n_swept, column)
            log_determinant += math.log(max(variance, noise))
            if variance > noise:
                swept[n_swept] = column
                _update(gram, trial, swept, n_swept, variance, column + 1, child_stop)
                n_swept += 1

        score = -n_rows / 2 * log_determinant - price * n_regressors
        if n_regressors > max(n_given, n_rows / 2):
            score = -math.inf  # With nearly as many regressors as rows, any fit is perfect.
        fits[0, fit] = score
        fits[1, fit] = n_regressors
        fits[2, fit] = unexplained
        fits[3, fit] = n_swept - n_regressors
        fits[4, fit] = pillai
    return fits


@kernel
def select_forward(
    gram: Floats,
    rounding: Floats,
    child: int,
    required: Ints,
    candidates: Ints,
    n_rows: float,
    least_f: float,
    swept: Ints,
) -> int:
    """Sweep the required columns, and then the best candidate while its partial F is large enough.

    The columns are written into `swept`, which bounds their number. That number is returned.
    """
    slopes = np.empty((len(swept), len(gram)))
    # These are given the swept columns.
    variances = np.empty(len(gram))
    covariances = np.empty(len(gram))
    for column in range(len(gram)):
        variances[column] = gram[column, column]
        covariances[column] = gram[child, column]

    n_swept = n_tried = 0
    while n_swept < len(swept):
        if n_tried < len(required):
            best = required[n_tried]
        else:
            best = child
            explained = 0.0
            for column in candidates:
                if variances[column] > rounding[column]:
                    gain = covariances[column] * covariances[column] / variances[column]
                    if gain > explained * (1 + 1e-9):  # Of columns that tie, the first wins.
                        best = column
                        explained = gain
            variance, noise = _residual(gram, rounding, slopes, swept, n_swept, child)
            left = max(variance - explained, 0.0)
            if variance <= noise or explained * (n_rows - 2 - n_swept) <= least_f * left:
                break
        n_tried += 1

        if _sweep(gram, rounding, slopes, swept, n_swept, best) > n_swept:
            variance = variances[best]
            covariance = covariances[best]
            for column in range(len(gram)):
                slope = slopes[n_swept, column]
                variances[column] -= slope * slope * variance
                covariances[column] -= slope * covariance
            n_swept += 1
        variances[best] = 0.0
    return n_swept


@inner_kernel
def _sweep(
    gram: Floats, rounding: Floats, slopes: Floats, swept: Ints, n_swept: int, column: int
) -> int:
    """Make a column a regressor of all others, unless it is collinear. Return the new `n_swept`."""
    variance, noise = _residual(gram, rounding, slopes, swept, n_swept, column)
    if variance <= noise:
        return n_swept
    swept[n_swept] = column
    _update(gram, slopes, swept, n_swept, variance, 0, len(gram))
    return n_swept + 1


@inner_kernel
def _residual(
    gram: Floats, rounding: Floats, slopes: Floats, swept: Ints, n_swept: int, column: int
) -> tuple[float, float]:
    """Return the variance of a column's residual, and how much of that may be rounding."""
    variance = gram[column, column]
    noise = rounding[column]
    for row in range(n_swept):
        slope = slopes[row, column]
        variance -= slope * gram[swept[row], column]
        noise += slope * slope * rounding[swept[row]]
    return variance, noise


@inner_kernel
def _update(
    gram: Floats, slopes: Floats, swept: Ints, new: int, variance: float, start: int, stop: int
) -> None:
    """Give the columns from `start` to `stop` the regressor ``swept[new]``.

    `variance` is that of its residual on the earlier regressors.
    """
    pivot = swept[new]
    # Unsigned positions need no check for negative ones, so the loops run on vectors.
    columns = range(np.uintp(start), np.uintp(stop))
    for column in columns:
        slopes[new, column] = gram[pivot, column]
    for row in range(new):
        slope = slopes[row, pivot]
        regressor = swept[row]
        for column in columns:
            slopes[new, column] -= slope * gram[regressor, column]
    for column in columns:
        slopes[new, column] /= variance

    # The earlier regressors give up what they had explained through the new one.
    for row in range(new):
        slope = slopes[row, pivot]
        for column in columns:
            slopes[row, column] -= slope * slopes[new, column]


@inner_kernel
def _copy(source: Floats, target: Floats, n_rows: int, start: int, stop: int) -> None:
    for row in range(n_rows):
        for column in range(start, stop):
            target[row, column] = source[row, column]
