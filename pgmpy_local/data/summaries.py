"""From the chances of a variable's states to the mean and the quantiles of its numbers.

Chances have the shape (n_distributions, n_states). A state that stands for no number, such as that
of gaps, is left out, so the answers hold given that the cell has a number. Times are in seconds,
until `as_cells` writes them. With `sets`, which have one row or one for each distribution, a state
stands for those of its numbers that the row's set allows.

>>> price = Variable("price", [10, 20, 50], dtype=int)
>>> chances = np.array([[0.5, 0.5, 0], [0, 0, 1]])
>>> means, stds = moments(price, chances)
>>> means.tolist(), stds.tolist()
([15.0, 50.0], [5.0, 0.0])
>>> quantiles(price, chances, [0.1, 0.9]).tolist()
[[10.0, 20.0], [50.0, 50.0]]
"""

from collections.abc import Iterable

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.pieces import Pieces
from pgmpy_local.data.sets import Sets
from pgmpy_local.data.variable import Codes, Variable


def moments(variable: Variable, chances: Floats, sets: Sets | None = None) -> tuple[Floats, Floats]:
    """Return each distribution's mean and standard deviation, or NaN if it allows no number."""
    state_means, state_variances = variable.state_moments
    has_number = ~np.isnan(state_means)
    if sets is not None:
        own_means, own_variances = Pieces.of(variable, sets).moments(sets.of_row)
        state_means = np.where(np.isnan(own_means), state_means, own_means)
        state_variances = np.where(np.isnan(own_means), state_variances, own_variances)
    state_means = state_means[..., has_number]
    chances = chances[:, has_number]
    with np.errstate(invalid="ignore"):
        chances = chances / chances.sum(axis=1, keepdims=True)
    means = chances @ state_means if sets is None else (chances * state_means).sum(axis=1)
    squares = state_variances[..., has_number] + (state_means - means[:, None]) ** 2
    return means, np.sqrt((chances * squares).sum(axis=1))


def quantiles(
    variable: Variable, chances: Floats, shares: Iterable[float], sets: Sets | None = None
) -> Floats:
    """Return numbers of shape (n_distributions, n_shares), or NaN where none is allowed."""
    state_means, _ = variable.state_moments
    allows_number = chances @ ~np.isnan(state_means) > 0
    columns = []
    for share in shares:
        codes, below = quantile_states(variable, chances, share)
        within = numbers_within(variable, codes, below, sets)
        if within is None:
            within = state_means[codes]
        columns.append(np.where(np.isnan(within), state_means[codes], within))
    return np.where(allows_number[:, None], np.transpose(columns), np.nan)


def numbers_within(
    variable: Variable, codes: Codes, shares: ArrayLike, sets: Sets | None
) -> Floats | None:
    """Return for each code that quantile of its numbers, or NaN or None if the state says all."""
    numbers = variable.quantiles(codes, shares)
    if sets is None or not variable.is_numeric:
        return numbers
    own = Pieces.of(variable, sets).quantiles(sets.of_row, codes, shares)
    return own if numbers is None else np.where(np.isnan(own), numbers, own)


def quantile_states(variable: Variable, chances: Floats, share: float) -> tuple[Ints, Floats]:
    """Return the state that holds each quantile, and the share of that state which is below it.

    The states need only have an order.
    """
    known = [code for code in range(len(variable.states)) if code != variable.gap_code]
    rising = np.array(variable.rising_bins or known)
    chances = chances[:, rising]
    past = chances.cumsum(axis=1) - chances.sum(axis=1, keepdims=True) * share
    places = (past >= 0).argmax(axis=1)
    rows = np.arange(len(chances))
    found = chances[rows, places]
    return rising[places], 1 - past[rows, places] / np.where(found > 0, found, 1)


def as_cells(variable: Variable, numbers: Floats) -> pd.Series:
    """Write numbers as floats with every digit, or as the variable's times. NaN is a gap."""
    cells = pd.Series(numbers)
    if not variable.scale.is_time:
        return cells
    known = cells.dropna()
    return variable.scale.write(known.to_numpy()).set_axis(known.index).reindex(cells.index)


def check_numeric(variable: Variable, remedy: str) -> None:
    """Refuse a variable that has no mean."""
    if not variable.is_numeric:
        raise ValueError(
            f"The states of {variable.name!r} are labels, so it has no mean. {remedy}, or learn "
            "the network from a column of numbers or dates."
        )


def read_shares(quantiles: ArrayLike) -> Floats:
    """Check the option `quantiles`, and return it as an array."""
    shares = np.atleast_1d(quantiles)
    is_list = shares.ndim == 1 and shares.size and shares.dtype.kind in "iuf"
    if not (is_list and ((shares > 0) & (shares < 1)).all()):
        raise ValueError(f"quantiles must list numbers above 0 and below 1, not {quantiles!r}.")
    return shares.astype(float)
