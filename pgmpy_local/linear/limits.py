"""The bounds that all regressions share."""

NEGLIGIBLE = 1e-14
"""A difference is rounding if it is less than this share of the numbers that cancelled in it.

That is about 50 times the rounding of one operation. A sweep subtracts variances, so it tells two
columns apart if they differ by 1e-7 of their spread: by a second, among times that span a year.
"""

DIAGNOSTIC_LEVEL = 0.01
"""The level of the tests that ask what kind of series the data holds, and not which are linked."""

ROWS_PER_REGRESSOR = 4
"""With fewer rows for each regressor, a fit is mostly noise and its tests have little power."""
