"""Linear regressions, for the learners that choose arcs by them.

`design` turns variables into columns. A search tries thousands of regressions among those, so
`gram` answers each from one matrix of covariances, by the `sweep` operator, and `selection` chooses
among them. The few that are kept are fitted on the rows themselves by `qr`, tested by `wald`, and
handed to the user by `regressions`, with the columns that `terms` makes and `results` lays out.
"""
