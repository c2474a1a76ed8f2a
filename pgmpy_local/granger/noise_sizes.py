"""How large a series' noise will be in each run, if that is not what it was on average.

A large state's output moves by more dollars than a small one's, and by more than it did decades
ago. An interval from the average of all rows would be wrong for each of them.
"""

from typing import NamedTuple, Self

import numpy as np
from scipy.special import fdtrc

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.granger.equations import Equation
from pgmpy_local.granger.limits import CLEAR_LEVEL

# The steps that count as recent, as a share of all.
_RECENT = 1 / 3


class NoiseSizes(NamedTuple):
    """One series' noise in each fitted run, and then in any other.

    Attributes
    ----------
    ratios
        Its variance, over that of all rows.
    df
        The degrees of freedom that each rests on.
    """

    ratios: Floats
    df: Floats

    @classmethod
    def of(cls, equation: Equation, residuals: Floats) -> Self:
        """Give runs their own noise if they clearly differ, and allow for a clear rise in it."""
        series = equation.rows.series
        rows = series.windows(equation.rows.n_lags)[0]
        runs = series.runs[rows]
        ratios = np.ones(len(series.run_labels) + 1)
        df = np.full(len(ratios), float(equation.df))
        if not residuals.any():
            return cls(ratios, df)

        squares = residuals**2 / np.mean(residuals**2)
        if _differ(squares, runs):
            n_rows = np.bincount(runs, minlength=len(ratios))
            sums = np.bincount(runs, squares, minlength=len(ratios))
            has_own = (n_rows > 1) & (sums > 0)
            ratios[has_own] = sums[has_own] / n_rows[has_own]
            df[has_own] = np.maximum(n_rows[has_own] * equation.df / len(rows), 1)
            squares = squares / ratios[runs]

        # A calm spell narrows nothing, since the noise that there was can return.
        ticks = series.ticks[rows]
        is_recent = ticks >= np.quantile(ticks, 1 - _RECENT)
        rise = squares[is_recent].mean()
        if rise > 1 and _differ(squares, is_recent.astype(np.intp)):
            ratios *= rise
        return cls(ratios, df)


def _differ(squares: Floats, groups: Ints) -> bool:
    """Say whether the noise of some groups of rows clearly differs, by Levene's test."""
    counts = np.bincount(groups)
    n_groups = np.count_nonzero(counts)
    df = n_groups - 1, len(groups) - n_groups
    if not all(df):
        return False
    sizes = np.sqrt(squares)
    means = np.bincount(groups, sizes)[groups] / counts[groups]
    between = ((means - sizes.mean()) ** 2).sum()
    within = ((sizes - means) ** 2).sum()
    return bool(within and fdtrc(*df, between / within * df[1] / df[0]) < CLEAR_LEVEL)
