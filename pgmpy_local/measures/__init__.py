"""Measures of how well a table of leaves explains a child.

Wherever the package takes a ``measure``, pass one of `names()` or an instance of a class here.

>>> table = [[30, 10], [10, 30]]  # One row a leaf, one column a state of the child.
>>> get("chi_square").evaluate(table)
20.0
>>> round(BDeu(equivalent_sample_size=5).evaluate(table), 2)
-48.42

To add a measure, subclass `AdditiveMeasure`, `SummedMeasure` or `Measure`.
"""

from pgmpy_local.measures.association import (
    ChiSquare,
    Gini,
    ModifiedGini,
    Relevance,
    Relief,
    SymmetricGini,
)
from pgmpy_local.measures.base import AdditiveMeasure, Family, Measure, SummedMeasure
from pgmpy_local.measures.description_length import MDLAbsolute, MDLRelative, StochasticComplexity
from pgmpy_local.measures.dirichlet import K2, BDeu, PenalizedDirichlet
from pgmpy_local.measures.information import (
    InformationGain,
    InformationGainRatio,
    SymmetricInformationGainRatio,
)

__all__ = [
    "K2",
    "AdditiveMeasure",
    "BDeu",
    "ChiSquare",
    "Family",
    "Gini",
    "InformationGain",
    "InformationGainRatio",
    "MDLAbsolute",
    "MDLRelative",
    "Measure",
    "ModifiedGini",
    "PenalizedDirichlet",
    "Relevance",
    "Relief",
    "StochasticComplexity",
    "SummedMeasure",
    "SymmetricGini",
    "SymmetricInformationGainRatio",
    "get",
    "names",
]

_BY_NAME: dict[str, Measure] = {
    "penalized_dirichlet": PenalizedDirichlet(),
    "information_gain": InformationGain(),
    "information_gain_ratio": InformationGainRatio(),
    "symmetric_information_gain_ratio": SymmetricInformationGainRatio(),
    "gini": Gini(),
    "symmetric_gini": SymmetricGini(),
    "modified_gini": ModifiedGini(),
    "relief": Relief(),
    "relevance": Relevance(),
    "chi_square": ChiSquare(),
    "k2": K2(),
    "bdeu": BDeu(),
    "mdl_relative": MDLRelative(),
    "mdl_absolute": MDLAbsolute(),
    "stochastic_complexity": StochasticComplexity(),
}


def names() -> list[str]:
    """Return the names of the built-in measures."""
    return list(_BY_NAME)


def get(measure: str | Measure) -> Measure:
    """Return the measure of that name. An instance is returned as it is."""
    if isinstance(measure, Measure):
        return measure
    if not isinstance(measure, str):
        raise TypeError(f"measure must be a name or an instance of Measure, not {measure!r}.")
    if measure not in _BY_NAME:
        raise ValueError(f"There is no measure {measure!r}. Choose from {', '.join(_BY_NAME)}.")
    return _BY_NAME[measure]
