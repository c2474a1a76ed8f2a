"""The bounds that several stages of `GrangerSearch` share."""

CLEAR_LEVEL = 1e-3
"""The level at which data *clearly* shows what nobody asked about, such as a trend or a season."""

MAX_OPTIONAL_CELLS = 2**25
"""The most rows times columns for regressors that nobody asked for: far lags, or a week's dummies.

That is a week's dummies for about 500 days of quarter hours.
"""
