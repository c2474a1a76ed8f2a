"""Variable elimination on sets of variables."""

import math


def largest_clique(families, n_states, order=None):
    """Return the cells of the largest clique along an order, or else taking the smallest first."""
    factors = [{v for v in family if n_states[v] > 1} for family in families]

    def clique(variable):
        return {variable}.union(*(factor for factor in factors if variable in factor))

    def n_cells(variable):
        return math.prod(n_states[v] for v in clique(variable))

    left, largest = list(order or range(len(n_states))), 0
    while left:
        variable = left[0] if order else min(left, key=n_cells)
        largest = max(largest, n_cells(variable))
        factors = [clique(variable) - {variable}, *(f for f in factors if variable not in f)]
        left.remove(variable)
    return largest


def fits(families, n_states, max_cells):
    """Say whether any order keeps every clique within a bound, by trying all that might."""
    failed = set()

    def finishes(factors, left):
        if left in failed:
            return False
        for variable in left:
            clique = {variable}.union(*(factor for factor in factors if variable in factor))
            if math.prod(n_states[v] for v in clique) <= max_cells:
                others = [factor for factor in factors if variable not in factor]
                if finishes([clique - {variable}, *others], left - {variable}):
                    return True
        failed.add(left)
        return not left

    return finishes(list(map(set, families)), frozenset(range(len(n_states))))


def network_fits(model, max_cells):
    """Say whether a network can be queried within a bound."""
    number = {node: i for i, node in enumerate(model)}
    families = [[number[v] for v in (node, *model.predecessors(node))] for node in model]
    return fits(families, [len(model.states[node]) for node in model], max_cells)
