"""Measures of association between the leaf x and the child y, from relative frequencies p.

The formulas use a = Σ p(x, y)², s_x = Σ p(x)², s_y = Σ p(y)², w_y = Σ p(x, y)² / p(x) and
w_x = Σ p(x, y)² / p(y). The pseudo-count of each measure is 1. None charges for parents or leaves,
so give a search `max_indegree` or `min_improvement`.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pgmpy_local._typing import Floats
from pgmpy_local.measures.base import AdditiveMeasure, Family, SummedMeasure, ratio


def _squares(counts: Floats, family: Family) -> tuple[Floats, Floats]:
    """Return each leaf's share of a and of s_x."""
    joint = counts / family.n_rows
    return (joint**2).sum(axis=1), joint.sum(axis=1) ** 2


def _s_y(family: Family) -> float:
    return (family.frequencies**2).sum()


def _w_y(counts: Floats, family: Family) -> Floats:
    """Return each leaf's share of w_y."""
    return (counts**2).sum(axis=1) / counts.sum(axis=1) / family.n_rows


def _given_state(counts: Floats, family: Family) -> Floats:
    """Return p(x | y), which is 0 for a state that never occurs."""
    return counts / np.where(family.state_counts > 0, family.state_counts, 1.0)


@dataclass(frozen=True)
class Gini(AdditiveMeasure):
    """The Gini index, w_y - s_y.

    Its name is ``"gini"``.
    """

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        return _w_y(counts, family)

    def constant(self, family: Family) -> float:
        return -_s_y(family)


@dataclass(frozen=True)
class SymmetricGini(SummedMeasure):
    """Zhou and Dillon's symmetric Gini index, (w_x + w_y - s_x - s_y) / (2 - s_x - s_y).

    Its name is ``"symmetric_gini"``.
    """

    def leaf_terms(self, counts: Floats, sizes: Floats, family: Family) -> Sequence[Floats]:
        w_x = (counts * _given_state(counts, family)).sum(axis=1) / family.n_rows
        s_x = (counts.sum(axis=1) / family.n_rows) ** 2
        return w_x + _w_y(counts, family), s_x

    def combine(self, sums: Floats, family: Family) -> Floats:
        w, s_x = sums
        s = s_x + _s_y(family)
        return ratio(w - s, 2 - s)


@dataclass(frozen=True)
class ModifiedGini(SummedMeasure):
    """Kononenko's modified Gini index, a / s_x - s_y.

    Its name is ``"modified_gini"``.
    """

    def leaf_terms(self, counts: Floats, sizes: Floats, family: Family) -> Sequence[Floats]:
        return _squares(counts, family)

    def combine(self, sums: Floats, family: Family) -> Floats:
        a, s_x = sums
        return a / s_x - _s_y(family)


@dataclass(frozen=True)
class Relief(AdditiveMeasure):
    """Kira and Rendell's relief measure, a / s_y - (s_x - a) / (1 - s_y).

    Its name is ``"relief"``.
    """

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        a, s_x = _squares(counts, family)
        s_y = _s_y(family)
        return a / s_y - ratio(s_x - a, 1 - s_y)


@dataclass(frozen=True)
class Relevance(AdditiveMeasure):
    """Baim's relevance, 1 - Σ_x [Σ_y p(x | y) - max_y p(x | y)] / (r - 1), for r states.

    Its name is ``"relevance"``.
    """

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        given_state = _given_state(counts, family)
        return ratio(given_state.max(axis=1) - given_state.sum(axis=1), family.n_states - 1)

    def constant(self, family: Family) -> float:
        return 1.0


@dataclass(frozen=True)
class ChiSquare(AdditiveMeasure):
    """Pearson's statistic, Σ (observed - expected)² / expected.

    Its name is ``"chi_square"``.
    """

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        expected = counts.sum(axis=1, keepdims=True) * family.frequencies
        return ((counts - expected) ** 2 / np.where(expected > 0, expected, 1.0)).sum(axis=1)
