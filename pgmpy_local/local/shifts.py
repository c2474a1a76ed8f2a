"""Shifting distributions until they agree with their rows on a few means.

A distribution over r states has r - 1 parameters, so a prior that tames them all also flattens the
one that users ask about: the mean. A *shift* moves the mean alone. It multiplies the probability of
each state by exp(θ z), where z is the state's score, and so costs one parameter however many states
there are. Fitting shifts is multinomial logistic regression, with the given distributions as
offsets. See Agresti, "Analysis of ordinal categorical data" (2010), on association models.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy.special import ndtri

from pgmpy_local._kernel import deferred_kernel
from pgmpy_local._typing import Floats, Ints

_MAX_SWEEPS = 50  # A few usually do. Nearly collinear parents would creep on for no gain in fit.
SETTLED = 0.01  # In nats: a step that gains less moves a mean by a tenth of its standard error.


class Scores(NamedTuple):
    """A sparse design matrix: each item has a value in one column, and 0 in the others.

    Attributes
    ----------
    columns, values
        Of shape (n_items,).
    n_free
        The numbers that it takes to state one effect of, or on, what is scored.
    """

    columns: Ints
    values: Floats
    n_columns: int
    n_free: int = 1

    @classmethod
    def nominal(cls, labels: Ints, n_labels: int) -> Self:
        """Give each label a column of its own."""
        return cls(labels, np.ones(len(labels)), n_labels)

    @classmethod
    def of_states(cls, totals: Floats, is_ordered: bool) -> Self:
        """Score the states of a variable, which have so many rows each.

        Ordered states share one column of normal scores, which no outlier can dominate.

        >>> Scores.of_states(np.array([24.0, 49, 24]), is_ordered=True).values.round(2)
        array([-1.15,  0.  ,  1.15])
        """
        n_states = len(totals)
        if not is_ordered and n_states > 2:
            return cls(np.arange(n_states), np.ones(n_states), n_states, n_states - 1)
        smoothed = totals + 1
        below = smoothed.cumsum()
        middles = (below - smoothed / 2) / below[-1]
        return cls(np.zeros(n_states, dtype=np.intp), ndtri(middles), 1)

    def take(self, items: Ints) -> Self:
        """Return the scores of some items."""
        return type(self)(self.columns[items], self.values[items], self.n_columns, self.n_free)

    def log_factors(self, shifts: Floats, child: "Scores") -> Floats:
        """Return what shifts add to the log probabilities, of shape (n_items, n_child_states)."""
        return np.outer(self.values, child.values) * shifts[self.columns][:, child.columns]


def fit_shifts(
    distributions: Floats, counts: Floats, child: Scores, predictors: Sequence[Scores]
) -> list[Floats]:
    """Shift some distributions in place, until the predictors tell no more about their counts.

    The shifts of one effect share a normal prior of variance 1. That keeps them finite where all
    rows have one state, and leaves an effect of very many numbers as it was smoothed.

    Parameters
    ----------
    distributions, counts
        Of shape (n_groups, n_states), for any groups of rows.
    child
        The scores of those states.
    predictors
        Scores of the groups.

    Returns
    -------
    list
        For each predictor, its shifts of shape (its n_columns, the child's n_columns).
    """
    shifts = [np.zeros((predictor.n_columns, child.n_columns)) for predictor in predictors]
    for _ in range(_MAX_SWEEPS):
        gain = 0.0
        for predictor, own in zip(predictors, shifts, strict=True):
            gain += _newton_step(
                distributions,
                counts,
                child.columns,
                child.values,
                predictor.columns,
                predictor.values,
                float(predictor.n_free * child.n_free),
                own,
            )
        if gain < SETTLED:
            break
    return shifts


@deferred_kernel(lambda counts: 5 * counts.size)
def _newton_step(
    distributions: Floats,
    counts: Floats,
    state_columns: Ints,
    state_scores: Floats,
    group_columns: Ints,
    group_scores: Floats,
    precision: float,
    shifts: Floats,
) -> float:
    """Improve one predictor's shifts and the distributions in place, and return about the gain."""
    n_groups, n_states = counts.shape
    n_rows, n_columns = shifts.shape
    slopes = np.zeros((n_rows, n_columns))
    curvatures = np.zeros((n_rows, n_columns))
    for group in range(n_groups):
        size = 0.0
        mean = 0.0
        for state in range(n_states):
            size += counts[group, state]
            mean += distributions[group, state] * state_scores[state]
        # Nominal states all move at once. Leaving their scores uncentred keeps that step short.
        centre = mean if n_columns == 1 else 0.0
        for state in range(n_states):
            place = group_columns[group], state_columns[state]
            expected = size * distributions[group, state]
            score = group_scores[group] * (state_scores[state] - centre)
            slopes[place] += score * (counts[group, state] - expected)
            curvatures[place] += score * score * expected

    gain = 0.0
    steps = np.zeros((n_rows, n_columns))
    for row in range(n_rows):
        for column in range(n_columns):
            slope = slopes[row, column] - precision * shifts[row, column]
            # Far from the best fit, Newton's method would overshoot.
            step = max(-1.0, min(1.0, slope / (curvatures[row, column] + precision)))
            steps[row, column] = step
            shifts[row, column] += step
            gain += slope * step / 2

    for group in range(n_groups):
        total = 0.0
        for state in range(n_states):
            step = steps[group_columns[group], state_columns[state]]
            log_factor = step * group_scores[group] * state_scores[state]
            distributions[group, state] *= math.exp(log_factor)
            total += distributions[group, state]
        for state in range(n_states):
            distributions[group, state] /= total
    return gain
