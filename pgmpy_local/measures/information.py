"""Measures from Shannon entropy H, in bits. X is the leaf and Y is the child.

The pseudo-count of each measure is 1. None charges for parents or leaves, so give a search
`max_indegree` or `min_improvement`.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from scipy.special import entr

from pgmpy_local._typing import Floats
from pgmpy_local.measures.base import AdditiveMeasure, Family, SummedMeasure, ratio


def _bits(probabilities: Floats) -> Floats:
    return entr(probabilities) / math.log(2)


def _child_entropy(family: Family) -> float:
    return _bits(family.frequencies).sum()


def _entropy_terms(counts: Floats, family: Family) -> tuple[Floats, Floats]:
    """Return each leaf's share of H(X) and of H(X, Y)."""
    joint = counts / family.n_rows
    return _bits(joint.sum(axis=1)), _bits(joint).sum(axis=1)


@dataclass(frozen=True)
class InformationGain(AdditiveMeasure):
    """The mutual information I = H(X) + H(Y) - H(X, Y).

    Its name is ``"information_gain"``.
    """

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        leaf_entropy, joint_entropy = _entropy_terms(counts, family)
        return leaf_entropy - joint_entropy

    def constant(self, family: Family) -> float:
        return _child_entropy(family)


@dataclass(frozen=True)
class InformationGainRatio(SummedMeasure):
    """Quinlan's gain ratio, I / H(X).

    Its name is ``"information_gain_ratio"``.
    """

    def leaf_terms(self, counts: Floats, sizes: Floats, family: Family) -> Sequence[Floats]:
        return _entropy_terms(counts, family)

    def combine(self, sums: Floats, family: Family) -> Floats:
        leaf_entropy, joint_entropy = sums
        return ratio(leaf_entropy + _child_entropy(family) - joint_entropy, leaf_entropy)


@dataclass(frozen=True)
class SymmetricInformationGainRatio(SummedMeasure):
    """López de Mántaras's symmetric gain ratio, I / H(X, Y).

    Its name is ``"symmetric_information_gain_ratio"``.
    """

    def leaf_terms(self, counts: Floats, sizes: Floats, family: Family) -> Sequence[Floats]:
        return _entropy_terms(counts, family)

    def combine(self, sums: Floats, family: Family) -> Floats:
        leaf_entropy, joint_entropy = sums
        return ratio(leaf_entropy + _child_entropy(family) - joint_entropy, joint_entropy)
