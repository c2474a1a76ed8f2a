"""Find the pairs of columns of which one is never less than the other."""

import numpy as np
from scipy.special import ndtr

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.steps import HEAD
from pgmpy_local.hybrid.relations.rows import Rows, complete, varies

_LEAST_BREACHES = 3
"""Where so many rows are expected to break an order, none do in only 1 of 20 tables."""


def find_orders(rows: Rows, variables: Ints) -> Bools:
    """Return whether each pair of all variables is in order, indexed [lesser, greater]."""
    is_order = np.zeros((len(rows.numbers),) * 2, dtype=bool)
    for lesser, greater in _kept_by_sample(rows.sample, variables):
        # An order through a third variable needs no evidence, and no check unless that has gaps.
        is_between = is_order[lesser] & is_order[:, greater]
        if is_between.any() and not rows.has_gaps[is_between].all():
            is_order[lesser, greater] = True
        elif is_between.any() or _is_real(rows, *complete(rows.sample, [lesser, greater])):
            is_order[lesser, greater] = not (rows.numbers[lesser] > rows.numbers[greater]).any()
    return is_order


def _kept_by_sample(sample: Floats, variables: Ints) -> list[tuple[int, int]]:
    """Return the orders among variables whose ranges overlap, those of the nearest means first."""
    own = sample[variables]
    lows = np.fmin.reduce(own, axis=1, initial=np.inf)
    highs = np.fmax.reduce(own, axis=1, initial=-np.inf)
    pairs = []
    for lesser, numbers in enumerate(own):
        may_be_greater = (lows < highs[lesser]) & ~(numbers[:HEAD] > own[:, :HEAD]).any(axis=1)
        may_be_greater[lesser] = False
        for greater in np.flatnonzero(may_be_greater):
            if not (numbers > own[greater]).any():
                distance = np.nanmean(own[greater]) - np.nanmean(numbers)
                pairs.append((distance, int(variables[lesser]), int(variables[greater])))
    return [(lesser, greater) for _, lesser, greater in sorted(pairs)]


def _is_real(rows: Rows, lesser: Floats, greater: Floats) -> bool:
    """Say whether an order is explained neither by chance nor by a correlation."""
    n_rows = len(lesser)
    if n_rows < 2:
        return False
    # A row cannot break the order if it is paired with itself, so that pairing is not counted.
    n_crossed = np.sort(greater).searchsorted(lesser).sum()
    if n_crossed / (n_rows - 1) < rows.least_evidence(2):
        return False

    # A stone's depth is less than its length without any law. Their difference and their ratio
    # both stay well clear of a tie, so a regression keeps that order without a bound.
    if _expected_breaches(greater - lesser) >= _LEAST_BREACHES:
        return True
    log_ratios = np.log(greater[lesser > 0] / lesser[lesser > 0])
    return _expected_breaches(log_ratios) >= _LEAST_BREACHES


def _expected_breaches(differences: Floats) -> float:
    """Return how many differences would be negative if they had a normal distribution."""
    if not varies(differences):
        return 0.0
    return len(differences) * float(ndtr(-differences.mean() / differences.std()))
