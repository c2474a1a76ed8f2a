"""Measures that are minus the length, in nats, of a code for the child's states.

For a leaf with counts n_y, total n and r states, L = Σ_y n_y ln(n_y / n). The pseudo-count is 1,
unless a measure says otherwise.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln, xlogy

from pgmpy_local._typing import Floats
from pgmpy_local.measures.base import AdditiveMeasure, Family
from pgmpy_local.measures.dirichlet import Dirichlet


def log_likelihoods(counts: Floats) -> Floats:
    """Return each leaf's L."""
    return xlogy(counts, counts / counts.sum(axis=1, keepdims=True)).sum(axis=1)


@dataclass(frozen=True)
class MDLRelative(AdditiveMeasure):
    """Coding by relative frequencies: Σ [L - ln C(n + r - 1, r - 1)].

    Its name is ``"mdl_relative"``.
    """

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        n = counts.sum(axis=1)
        r = family.n_states
        return log_likelihoods(counts) - (gammaln(n + r) - gammaln(n + 1) - gammaln(r))


@dataclass(frozen=True)
class MDLAbsolute(Dirichlet):
    """Coding by absolute frequencies: -Σ [ln(n! / Π n_y!) + ln C(n + r - 1, r - 1)].

    This is the K2 metric, reached by another argument.

    Its name is ``"mdl_absolute"``.
    """


@dataclass(frozen=True)
class StochasticComplexity(AdditiveMeasure):
    """Rissanen's stochastic complexity: Σ [L - (r - 1)/2 ln(n / 2) - ln(π^(r/2) / Γ(r/2))].

    Its pseudo-count is 1/2. Its name is ``"stochastic_complexity"``.
    """

    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        n = counts.sum(axis=1)
        r = family.n_states
        log_volume = r / 2 * math.log(math.pi) - math.lgamma(r / 2)
        return log_likelihoods(counts) - (r - 1) / 2 * np.log(n / 2) - log_volume

    def pseudo_count(self, family: Family) -> float:
        """Return Krichevsky and Trofimov's 1/2, whose code this measure approximates."""
        return 0.5
