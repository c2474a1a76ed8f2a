"""Find the groups of dummies of which no row has two set."""

import math

import numpy as np
from scipy.special import gammaln

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.hybrid.relations.rows import Rows

_STRAYS = 0.05
"""The number of unrelated dummies that a group may be expected to take in."""


def find_groups(rows: Rows) -> list[Parents]:
    """Return groups of variables that are 0 or 1, and add up to at most 1. None is in two."""
    is_dummy = [rows.axes[variable].points.tolist() == [0, 1] for variable in rows.variables]
    dummies = rows.variables[np.flatnonzero(is_dummy)]
    if len(dummies) < 2:
        return []
    is_set = (rows.sample[dummies] == 1).astype(float)
    is_known = np.isfinite(rows.sample[dummies]).astype(float)
    is_apart = _never_together(rows.numbers, dummies, is_set @ is_set.T == 0)

    # In how many rows each pair would both be set, if the two were independent.
    scale = rows.size / rows.sample.shape[1]
    n_set = is_set @ is_known.T  # Of the first, where the second is known.
    overlaps = scale * n_set * n_set.T / np.maximum(is_known @ is_known.T, 1)
    np.fill_diagonal(overlaps, 0)
    counts = scale * n_set.diagonal()
    # The share of the first one's rows that the second would take.
    shares = overlaps / counts[:, None]

    groups = []
    is_free = np.count_nonzero(is_apart, axis=1) > 0
    for seed in np.argsort(-counts, kind="stable"):
        if not is_free[seed]:
            continue
        group = _grown(seed, is_apart, is_free, counts)
        # A rare column can miss a whole group by luck, and any of the others could have.
        evidence = _evidence(counts[group], shares[np.ix_(group, group)], rows.size)
        group = group[evidence >= math.log1p((is_free.sum() - len(group)) / _STRAYS)]
        # For the group as a whole, each member only has to miss those before it.
        evidence = _evidence(counts[group], np.tril(shares[np.ix_(group, group)]), rows.size)
        if len(group) > 1 and evidence.sum() >= rows.least_evidence(len(group)):
            groups.append(tuple(sorted(dummies[group].tolist())))
            is_free[group] = False
    return groups


def _never_together(numbers: Floats, dummies: Ints, is_apart: Bools) -> Bools:
    """Keep those of the pairs that are apart in the sample which are so in all rows."""
    bits = {
        place: np.packbits(numbers[dummies[place]] == 1)
        for place in np.flatnonzero(is_apart.any(axis=1)).tolist()
    }
    for first, second in np.argwhere(np.triu(is_apart)).tolist():
        is_apart[first, second] = is_apart[second, first] = not (bits[first] & bits[second]).any()
    return is_apart


def _grown(seed: int, is_apart: Bools, is_free: Bools, counts: Floats) -> Ints:
    """Grow a group, each time by the dummy that leaves it the most rows to cover."""
    group = [seed]
    candidates = np.flatnonzero(is_apart[seed] & is_free)
    while len(candidates):
        prospects = (
            counts[candidates] + is_apart[np.ix_(candidates, candidates)] @ counts[candidates]
        )
        group.append(candidates[prospects.argmax()])
        candidates = candidates[is_apart[group[-1], candidates]]
    return np.array(group)


def _evidence(counts: Floats, shares: Floats, n_rows: float) -> Floats:
    """Return how unlikely it is, in nats, that each dummy misses some shares of rows by chance."""
    n_left = np.maximum(n_rows * (1 - shares.sum(axis=1)), counts)
    all_ways = gammaln(n_rows + 1) - gammaln(np.maximum(n_rows - counts, 0) + 1)
    return np.asarray(all_ways - gammaln(n_left + 1) + gammaln(n_left - counts + 1))
