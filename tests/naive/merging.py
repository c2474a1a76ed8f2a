"""Leaf merging that evaluates the whole table for every pair at every step."""

from itertools import combinations
from math import isclose


def pooled(leaf, counts, pool=sum):
    return [pool(column) for column in zip(*(counts[c] for c in leaf), strict=True)]


def merge(counts, evaluate, merging, pool=sum):
    """Return the leaves, each a sorted list of configurations.

    `counts` maps configurations to counts, and `evaluate` takes a table and its leaves' sizes.
    With ``pool=max`` the counts are degrees.
    """

    def value(leaves):
        return evaluate(
            [pooled(leaf, counts, pool) for leaf in leaves], [len(leaf) for leaf in leaves]
        )

    def are_equal(first, second):
        a, b = pooled(first, counts, pool), pooled(second, counts, pool)
        if pool is max:
            return all(map(isclose, a, b))
        return all(isclose(x / sum(a), y / sum(b)) for x, y in zip(a, b, strict=True))

    leaves = [[configuration] for configuration in sorted(counts)]
    tolerance = 1e-11 * max(1, abs(value(leaves)))
    n_parents = len(leaves[0][0])
    for shared in reversed(range(n_parents)) if merging == "levelwise" else [0]:
        while True:
            now, options = value(leaves), []
            for first, second in combinations(leaves, 2):
                if first[0][:shared] != second[0][:shared]:
                    continue
                rest = [leaf for leaf in leaves if leaf not in (first, second)]
                trial = sorted([*rest, sorted(first + second)])
                gain = value(trial) - now
                if gain > tolerance:
                    options.append((gain, trial))
                elif gain >= -tolerance and are_equal(first, second):
                    options.append((0, trial))
            if not options:
                break
            best = max(gain for gain, _ in options)
            leaves = next(trial for gain, trial in options if gain >= best - tolerance)
    return leaves


def nearest_observed(configuration, counts):
    """Return the observed configuration with the longest shared prefix, then the most rows."""

    def closeness(observed):
        shared = max(k for k in range(len(observed) + 1) if observed[:k] == configuration[:k])
        return shared, sum(counts[observed])

    return max(sorted(counts), key=closeness)
