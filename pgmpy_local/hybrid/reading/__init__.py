"""How people read a hybrid network.

A law works on scores, and people think in their columns' units. So its coefficients are never
converted. Instead `lines` asks each leaf what it predicts around its typical row, which is exact
where the scales are straight. `equations` writes that down, `sentences` says it for each kind of
node, and `graph` joins it to the conditions that lead to the leaf.
"""
