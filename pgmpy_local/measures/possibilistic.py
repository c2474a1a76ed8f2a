"""Measures for tables of degrees of possibility π(x, y), where X is the leaf and Y is the child.

Marginals are maxima. If X and Y did not interact, every cell would hold u = min(π(x), π(y)), and
all five measures would be 0. With degrees sorted downward and a final 0, their nonspecificity is
nsp = Σ_i (π_i - π_(i+1)) log₂ i.

Borgelt and Kruse only name the last two measures. Their formulas here are our reading, and may
differ from the authors' program. They hardly ever gain from a merger.
"""

import math
from abc import abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy.special import rel_entr

from pgmpy_local._typing import Floats
from pgmpy_local.measures.base import AdditiveMeasure, Family, Measure, ratio


def nonspecificity(degrees: Floats) -> float:
    """Return nsp: log₂ of the number of cells that reach a level, integrated over the levels.

    >>> nonspecificity(np.array([1.0, 0.0])), nonspecificity(np.array([1.0, 1.0]))
    (0.0, 1.0)
    """
    # Each cell stands for the bits that it adds to those with greater degrees.
    descending = np.sort(degrees, axis=None)[::-1]
    ranks = np.arange(1, degrees.size)
    return float(descending[1:] @ np.log2(1 + 1 / ranks))


class SpecificityMeasure(Measure):
    """A function of the specificity gain S = nsp(X) + nsp(Y) - nsp(X, Y) and its parts."""

    kind = "possibilistic"

    @abstractmethod
    def combine(self, gain: Floats, leaf: Floats, joint: Floats) -> Floats:
        """Return the measure from S, nsp(X) and nsp(X, Y), which have an entry for each table."""

    def value(self, counts: Floats, sizes: Floats, family: Family) -> float:
        leaf = np.array(nonspecificity(counts.max(axis=1)))
        child = nonspecificity(family.state_counts)
        joint = np.array(nonspecificity(counts))
        return float(self.combine(leaf + child - joint, leaf, joint))


@dataclass(frozen=True)
class SpecificityGain(SpecificityMeasure):
    """Gebhardt and Kruse's S = nsp(X) + nsp(Y) - nsp(X, Y).

    Its name is ``"specificity_gain"``.
    """

    def combine(self, gain: Floats, leaf: Floats, joint: Floats) -> Floats:
        return gain


@dataclass(frozen=True)
class SpecificityGainRatio(SpecificityMeasure):
    """S / nsp(X).

    Its name is ``"specificity_gain_ratio"``.
    """

    def combine(self, gain: Floats, leaf: Floats, joint: Floats) -> Floats:
        return ratio(gain, leaf)


@dataclass(frozen=True)
class SymmetricSpecificityGainRatio(SpecificityMeasure):
    """S / nsp(X, Y).

    Its name is ``"symmetric_specificity_gain_ratio"``.
    """

    def combine(self, gain: Floats, leaf: Floats, joint: Floats) -> Floats:
        return ratio(gain, joint)


def _without_interaction(degrees: Floats, family: Family) -> Floats:
    """Return u."""
    return np.minimum(degrees.max(axis=1, keepdims=True), family.state_counts)


@dataclass(frozen=True)
class PossibilisticChiSquare(AdditiveMeasure):
    """Σ (u - π)² / u, the pointwise analogue of Pearson's statistic.

    Its name is ``"possibilistic_chi_square"``.
    """

    kind = "possibilistic"

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        expected = _without_interaction(counts, family)
        return ((expected - counts) ** 2 / np.where(expected > 0, expected, 1)).sum(axis=1)


@dataclass(frozen=True)
class MutualSpecificity(AdditiveMeasure):
    """-Σ π log₂(π / u), the pointwise analogue of mutual information.

    Its name is ``"mutual_specificity"``.
    """

    kind = "possibilistic"

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        return -rel_entr(counts, _without_interaction(counts, family)).sum(axis=1) / math.log(2)
