"""Possibility by enumeration. A row is a tuple of sets, and a distribution a dict of degrees."""

from itertools import pairwise, product
from math import log2
from statistics import fmean


def data_distribution(rows, weights, states):
    return {
        cell: sum(w for row, w in zip(rows, weights, strict=True) if allows(row, cell))
        / sum(weights)
        for cell in product(*states)
    }


def allows(row, cell):
    return all(state in allowed for allowed, state in zip(row, cell, strict=True))


def project(distribution, variables, row=None):
    """Return the greatest degree of each combination of the variables' states, within `row`."""
    projection = {}
    for cell, degree in distribution.items():
        key = tuple(cell[variable] for variable in variables)
        projection[key] = max(projection.get(key, 0), degree * (not row or allows(row, cell)))
    return projection


def closure(rows):
    boxes = set(rows)
    while True:
        pairs = (tuple(map(frozenset.intersection, a, b)) for a, b in product(boxes, repeat=2))
        if not (new := set(filter(all, pairs)) - boxes):
            return boxes
        boxes |= new


def network_distribution(model):
    def degree(assignment):
        return min(
            f.values[tuple(f.state_names[v].index(assignment[v]) for v in f.variables)]
            for f in model.get_factors()
        )

    cells = product(*(model.states[node] for node in model))
    return {cell: degree(dict(zip(model, cell, strict=True))) for cell in cells}


def degree_sums(distribution, rows, weights):
    completions = [[distribution[cell] for cell in product(*row)] for row in rows]
    return {
        name: sum(w * summary(degrees) for w, degrees in zip(weights, completions, strict=True))
        for name, summary in {"avg": fmean, "min": min, "max": max}.items()
    }


def evaluate(name, table):
    """Return a possibilistic measure, from its definition."""
    leaves, states = [max(leaf) for leaf in table], [max(c) for c in zip(*table, strict=True)]
    cells = [(d, min(leaves[x], states[y])) for x, r in enumerate(table) for y, d in enumerate(r)]
    leaf, joint = _nonspecificity(leaves), _nonspecificity([degree for degree, _ in cells])
    gain = leaf + _nonspecificity(states) - joint
    return {
        "specificity_gain": gain,
        "specificity_gain_ratio": gain / leaf if leaf else 0,
        "symmetric_specificity_gain_ratio": gain / joint if joint else 0,
        "possibilistic_chi_square": sum((u - d) ** 2 / u for d, u in cells if u),
        "mutual_specificity": -sum(d * log2(d / u) for d, u in cells if d),
    }[name]


def _nonspecificity(degrees):
    steps = pairwise([*sorted(degrees, reverse=True), 0])
    return sum((high - low) * log2(i) for i, (high, low) in enumerate(steps, start=1))
