"""Chickering's greedy algorithm, evaluating the whole table for every operation."""

from itertools import combinations

from tests.naive.merging import pooled


def split(counts, evaluate, merges):
    """Return the leaves, each a sorted list of configurations. See `merging.merge`."""

    def value(leaves):
        return evaluate([pooled(leaf, counts) for leaf in leaves], [len(leaf) for leaf in leaves])

    leaves = [sorted(counts)]
    while True:
        trials = [
            [other for other in leaves if other is not leaf] + parts
            for leaf in leaves
            for parts in _splits(leaf)
        ]
        for a, b in combinations(leaves, 2) if merges else ():
            trials.append([leaf for leaf in leaves if leaf not in (a, b)] + [sorted(a + b)])
        now, best = value(leaves), max(map(value, trials), default=-float("inf"))
        tolerance = 1e-11 * max(1, abs(now))
        if best <= now + tolerance:
            return sorted(leaves)
        leaves = next(trial for trial in trials if value(trial) >= best - tolerance)


def _splits(leaf):
    for axis in range(len(leaf[0])):
        states = sorted({configuration[axis] for configuration in leaf})
        if len(states) > 1:
            yield [[c for c in leaf if c[axis] == state] for state in states]
        for state in states if len(states) > 2 else ():
            yield [[c for c in leaf if c[axis] != state], [c for c in leaf if c[axis] == state]]
