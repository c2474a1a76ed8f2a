"""`AdaptiveDirichlet`'s evidence, compiled, for searches that score thousands of tables."""

import math
from functools import lru_cache

import numpy as np
from scipy.special import gammaln

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._typing import Floats, Ints
from pgmpy_local.measures import AdaptiveDirichlet

_N_LOOKUPS = 2**14
_STATE, _LEAF = range(2)

Four = tuple[float, float, float, float]


def evidences(tables: Floats, starts: Ints, price: float) -> Floats:
    """Return the log evidence of each table ``tables[starts[i] : starts[i + 1]]``, less a price."""
    return _evidences(tables, starts, price, *_priors(tables.shape[1]))[0]


def best_alpha(table: Floats) -> float:
    """Return the measure's value of alpha that explains a table best."""
    bases, lookups = _priors(table.shape[1])
    _, by_prior = _evidences(table, np.array([0, len(table)]), 0.0, bases, lookups)
    return bases.item(_STATE, by_prior.argmax())


@lru_cache(maxsize=32)
def _priors(n_states: int) -> tuple[Floats, Floats]:
    """Return the pseudo-counts c of a state and of a leaf, and lnΓ(n + c) - lnΓ(c) for small n."""
    bases = AdaptiveDirichlet.alphas(n_states) * np.array([[1], [n_states]])
    log_gammas = gammaln(np.arange(_N_LOOKUPS)[:, None] + bases[:, None])
    return bases, log_gammas - log_gammas[:, :1]


@kernel
def _evidences(
    tables: Floats, starts: Ints, price: float, bases: Floats, lookups: Floats
) -> tuple[Floats, Floats]:
    """Return what `evidences` does, and the last table's evidence under each prior."""
    results, sums = np.empty(len(starts) - 1), (0.0, 0.0, 0.0, 0.0)
    for i in range(len(results)):
        sums = (0.0, 0.0, 0.0, 0.0)
        for row in range(starts[i], starts[i + 1]):
            total = 0.0
            for state in range(tables.shape[1]):
                total += tables[row, state]
                sums = _add(sums, 1.0, tables[row, state], _STATE, bases, lookups)
            sums = _add(sums, -1.0, total, _LEAF, bases, lookups)
        best, mean = max(sums), 0.0
        for one in sums:
            mean += math.exp(one - best) / len(sums)
        results[i] = best + math.log(mean) - price
    return results, np.array(sums)


@inner_kernel
def _add(sums: Four, sign: float, count: float, kind: int, bases: Floats, lookups: Floats) -> Four:
    """Add a count's term under each prior. In a tuple, the sums stay in registers."""
    if count < _N_LOOKUPS and int(count) == count:
        row = lookups[kind, np.uintp(int(count))]
        a, b, c, d = row[0], row[1], row[2], row[3]
    else:
        row = bases[kind]
        a, b = _log_rising(row[0], count), _log_rising(row[1], count)
        c, d = _log_rising(row[2], count), _log_rising(row[3], count)
    return sums[0] + sign * a, sums[1] + sign * b, sums[2] + sign * c, sums[3] + sign * d


@kernel
def _log_rising(base: float, count: float) -> float:
    return math.lgamma(base + count) - math.lgamma(base)
