"""Finding pairs of parents that say nothing alone, as in an exclusive or.

A search that adds one parent at a time passes them by. They show in the third moment of the three
variables' standardised indicators, which bitsets give in a few nanoseconds for each pair.
"""

import math

import numpy as np

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._kernel.arithmetic import popcount
from pgmpy_local._typing import Bools, Floats, Ints, Parents, Words
from pgmpy_local.data import Dataset
from pgmpy_local.data.bitsets import pack

# These two bound the counting, which every node pays for.
_N_ROWS = 1024
_MAX_INDICATORS = 128
# A parent hides another only if its own states are fairly even. And the moments of rarer states
# are so far from normal that one chance meeting would outshine a true pair.
_LEAST_SHARE = 0.1
# In standard errors. Among some thousands of pairs, chance seldom reaches this.
_STRIKING = 4.5


class Interactions:
    """The indicators of a sample of the rows. Threads may share it.

    As a child, a variable has the indicator of its commonest state. As a parent, it has those of
    its other common states.
    """

    def __init__(self, data: Dataset, rng: np.random.Generator) -> None:
        codes = data.codes
        if data.n_rows > _N_ROWS:
            codes = data.sample(_N_ROWS, rng).codes
        elif data.weights is not None:  # Bitsets need whole copies of the rows.
            n_copies = np.diff(np.ceil(data.weights.cumsum()), prepend=0)
            codes = codes.repeat(n_copies.astype(np.intp), axis=1)
        self._n_rows = codes.shape[1]

        # Here the states of all variables are numbered in one run.
        n_states = data.schema.n_states
        variable_of = np.arange(len(n_states)).repeat(n_states)
        first_states = n_states.cumsum() - n_states
        counts = np.bincount((codes + first_states[:, None]).ravel(), minlength=len(variable_of))
        shares = counts / self._n_rows

        commonest = np.lexsort([-shares, variable_of])[first_states]
        is_other = shares >= _LEAST_SHARE
        is_other[commonest] = False
        others = np.flatnonzero(is_other)
        # So each variable's indicator as a child is in its own place, and the parents' follow.
        states = np.concatenate([commonest, others[(-shares[others]).argsort(kind="stable")]])
        self._variable_of = variable_of[states]
        self._shares = shares[states]
        self._bitsets = pack(codes, self._variable_of, states - first_states[self._variable_of])
        self._n_variables = len(n_states)

    def best_pair(self, child: int, candidates: Ints) -> Parents:
        """Return the two candidates that most clearly matter only together, or none."""
        is_candidate = np.zeros(self._n_variables, dtype=bool)
        is_candidate[candidates] = True
        first, second = _best_pair(
            self._bitsets, self._shares, self._variable_of, self._n_rows, child, is_candidate
        )
        return () if first == second else (first, second)


def _microseconds(bitsets: Words, variable_of: Ints, is_candidate: Bools) -> float:
    """Estimate how long `_best_pair` takes as Python."""
    n_indicators = is_candidate[variable_of[len(is_candidate) :]].sum()
    return (n_indicators + min(n_indicators, _MAX_INDICATORS) ** 2 / 2) * bitsets.shape[1] / 2


@deferred_kernel(_microseconds)
def _best_pair(
    bitsets: Words, shares: Floats, variable_of: Ints, n_rows: int, child: int, is_candidate: Bools
) -> tuple[int, int]:
    """Return the variables of the most striking pair of indicators, or the child twice."""
    # A moment with the child times this, over the others' deviations, is in standard errors.
    scale = math.sqrt(n_rows) / _deviation(shares[child])
    tried = np.empty(_MAX_INDICATORS, np.intp)
    covariances = np.empty(_MAX_INDICATORS)
    deviations = np.empty(_MAX_INDICATORS)
    n_tried = 0
    for one in range(len(is_candidate), len(variable_of)):
        if is_candidate[variable_of[one]] and n_tried < _MAX_INDICATORS:
            _, n_both = _count_together(bitsets, one, one, child)
            tried[n_tried] = one
            covariances[n_tried] = n_both / n_rows - shares[one] * shares[child]
            deviations[n_tried] = _deviation(shares[one])
            is_silent = abs(covariances[n_tried]) * scale < _STRIKING * deviations[n_tried]
            n_tried += int(is_silent)

    best = child, child
    to_beat = _STRIKING
    for i in range(n_tried):
        for j in range(i):
            a, b = tried[i], tried[j]
            if variable_of[a] == variable_of[b]:
                continue
            n_pair, n_all = _count_together(bitsets, a, b, child)
            moment = (n_all - shares[child] * n_pair) / n_rows
            moment -= shares[a] * covariances[j] + shares[b] * covariances[i]
            if abs(moment) * scale > to_beat * deviations[i] * deviations[j]:
                best = int(variable_of[a]), int(variable_of[b])
                to_beat = abs(moment) * scale / (deviations[i] * deviations[j]) + 1e-9
    return min(best), max(best)


@inner_kernel
def _deviation(share: float) -> float:
    """Return an indicator's standard deviation, or a little where it is all but constant."""
    return math.sqrt(max(share * (1 - share), 1e-3))


@inner_kernel
def _count_together(bitsets: Words, a: int, b: int, child: int) -> tuple[int, int]:
    """Count the rows that are in two bitsets, and those of them that are in the child's too."""
    n_pair = 0
    n_all = 0
    for i in range(bitsets.shape[1]):
        pair = bitsets[a, i] & bitsets[b, i]
        n_pair += popcount(pair)
        n_all += popcount(pair & bitsets[child, i])
    return n_pair, n_all
