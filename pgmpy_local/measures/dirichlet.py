"""Bayesian measures: the log probability of the child's states under a Dirichlet prior.

A leaf with counts n_y, total n and r states adds, in nats,

    D(alpha) = lnΓ(r alpha) - lnΓ(n + r alpha) + Σ_y [lnΓ(n_y + alpha) - lnΓ(alpha)].

The same alpha is the pseudo-count, which is added to each count to estimate a leaf's distribution.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
from scipy.special import gammaln

from pgmpy_local._typing import Floats
from pgmpy_local.data.evidence import dirichlet_evidence
from pgmpy_local.measures.base import AdditiveMeasure, Family, SummedMeasure


class Dirichlet(AdditiveMeasure):
    """Σ D(alpha), where alpha is the measure's `pseudo_count`."""

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        return dirichlet_evidence(counts, self.pseudo_count(family))


@dataclass(frozen=True)
class K2(Dirichlet):
    """Cooper and Herskovits's metric, Σ D(1).

    Its name is ``"k2"``.
    """


@dataclass(frozen=True)
class BDeu(Dirichlet):
    """Σ D(equivalent_sample_size / (q r)), for q parent configurations before merging.

    Its name is ``"bdeu"``.
    """

    equivalent_sample_size: float = 10.0

    def __post_init__(self) -> None:
        _check_positive("equivalent_sample_size", self.equivalent_sample_size)

    def pseudo_count(self, family: Family) -> float:
        return self.equivalent_sample_size / (family.n_configurations * family.n_states)


@dataclass(frozen=True)
class FlatDirichlet(Dirichlet):
    """Σ D(alpha), with the same alpha for every table."""

    alpha: float = 0.25

    def __post_init__(self) -> None:
        _check_positive("alpha", self.alpha)

    def pseudo_count(self, family: Family) -> float:
        return self.alpha


@dataclass(frozen=True)
class PenalizedDirichlet(FlatDirichlet):
    """Σ D(alpha), with prior costs for the parents and for the partition.

    The best of many parents, or of very many partitions, fits noise, so each choice has a price.
    A parent costs ln(variables). A partition of m observed configurations has the log probability
    that the Chinese restaurant process gives it, Σ_leaves lnΓ(size) - lnΓ(m + 1). That is a sum
    over the leaves too, so merging stays cheap.

    Its name is ``"penalized_dirichlet"``.
    """

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        return super().leaf_term(counts, sizes, family) + gammaln(sizes)

    def constant(self, family: Family) -> float:
        return -family.n_parents * math.log(family.n_variables) - math.lgamma(family.n_merged + 1)


@dataclass(frozen=True)
class AdaptiveDirichlet(SummedMeasure):
    """The default measure: `PenalizedDirichlet`, averaged over four values of alpha.

    No one prior suits every node. A fixed alpha outweighs the rows of a child with many states, and
    charges a deterministic child for states that it never takes. Here a leaf's pseudo-counts add up
    to between 1/8 and r/2, and the value that explains the counts best dominates the average.

    The measure is the logarithm of the mean of exp Σ D(alpha), over values in equal ratios from
    1/(8r) to 1/2, with the costs of `PenalizedDirichlet`. Merging uses the best of the values
    alone. The prior under which leaves are estimated is chosen from the counts too.

    Its name is ``"adaptive_dirichlet"``.
    """

    @staticmethod
    @cache
    def alphas(n_states: int) -> Floats:
        """Return the values of alpha for a child with that many states."""
        alphas = np.geomspace(1 / (8 * n_states), 1 / 2, 4)
        alphas.flags.writeable = False
        return alphas

    def leaf_terms(self, counts: Floats, sizes: Floats, family: Family) -> Sequence[Floats]:
        measures = map(PenalizedDirichlet, self.alphas(family.n_states))
        return [measure.leaf_term(counts, sizes, family) for measure in measures]

    def combine(self, sums: Floats, family: Family) -> Floats:
        mean = np.logaddexp.reduce(sums) - math.log(len(sums))
        return mean + PenalizedDirichlet().constant(family)


@dataclass(frozen=True)
class GrownDirichlet(AdditiveMeasure):
    """What stands in for a `PenalizedDirichlet` when leaves are grown by splits.

    That one charges for every configuration, so no first split of a large table would pay. Here a
    further leaf costs what it takes to name its test: 1 + ln(1 + parents).
    """

    penalized: PenalizedDirichlet

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        terms = self.penalized.leaf_term(counts, np.ones(len(counts)), family)
        return terms - self._leaf_price(family)

    def constant(self, family: Family) -> float:
        return self._leaf_price(family) + self.penalized.constant(family._replace(n_merged=0))

    def pseudo_count(self, family: Family) -> float:
        return self.penalized.pseudo_count(family)

    def _leaf_price(self, family: Family) -> float:
        return 1 + math.log1p(family.n_parents)


def _check_positive(name: str, value: float) -> None:
    if not 0 < value < math.inf:
        raise ValueError(f"{name} must be positive and finite, not {value!r}.")
