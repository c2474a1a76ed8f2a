"""The second step of a layout: an order within each layer, so that few arcs cross.

Sorting each layer by the mean position of its neighbours untangles the whole. Sifting, which moves
one item at a time to its best place, then mends the details. Both get stuck, so small graphs start
several times.
"""

import numpy as np
from scipy.sparse import csr_array

from pgmpy_local._typing import Floats, Ints

_MAX_STARTS = 40
_ITEMS_IN_ALL_STARTS = 4_000
_SWEEPS = 4
_MAX_SIFTS = 8
_LINKS_OF_A_FORK = 4


def order_layers(links: list[Floats]) -> list[Ints]:
    """Return each layer's items from left to right.

    Parameters
    ----------
    links
        For each layer but the last, how many links join each of its items to each of the next.
    """
    sizes = [len(links[0]), *(between.shape[1] for between in links)]
    rng = np.random.default_rng(0)
    best = [np.arange(size) for size in sizes]
    fewest = _crossings(links, best)
    for start in range(np.clip(_ITEMS_IN_ALL_STARTS // sum(sizes), 1, _MAX_STARTS)):
        if not fewest:
            break
        orders = [rng.permutation(size) if start else np.arange(size) for size in sizes]
        for sweep in range(start % 2, _SWEEPS + start % 4):
            _sort_by_neighbours(links, orders, downward=sweep % 2 == 0)
        for _ in range(_MAX_SIFTS):
            before = _crossings(links, orders)
            for layer in [*range(len(sizes)), *reversed(range(1, len(sizes) - 1))]:
                orders[layer] = _sift(orders[layer], _neighbours(links, orders, layer))
            if (crossings := _crossings(links, orders)) >= 0.99 * before:
                break
        if crossings < fewest:
            best, fewest = orders, crossings
    for layer in [*range(1, len(links))] * _SWEEPS:
        best[layer] = _centre_forks(best[layer], _neighbours(links, best, layer))
    return best


def _neighbours(links: list[Floats], orders: list[Ints], layer: int) -> list[Floats]:
    """Return a layer's links up and down, with the other ends in their present order."""
    above = [links[layer - 1][orders[layer - 1]].T] if layer else []
    below = [links[layer][:, orders[layer + 1]]] if layer < len(links) else []
    return above + below


def _sort_by_neighbours(links: list[Floats], orders: list[Ints], *, downward: bool) -> None:
    for layer in range(1, len(orders)) if downward else reversed(range(len(links))):
        order = orders[layer].copy()
        side = _neighbours(links, orders, layer)[0 if downward else -1][order]
        linked = np.flatnonzero(side.any(axis=1))  # The others keep their places.
        means = side[linked] @ np.arange(side.shape[1]) / side[linked].sum(axis=1)
        order[linked] = order[linked[means.argsort(kind="stable")]]
        orders[layer] = order


def _sift(order: Ints, sides: list[Floats]) -> Ints:
    passing, items = _passing_costs(sides), order.tolist()
    for item in order.tolist():
        place = items.index(item)
        del items[place]
        # Among equally good places the farthest, since a move that gains nothing may free another.
        places = _best_places(passing[item, items])
        items.insert(places[abs(places - place).argmax()], item)
    return np.array(items)


def _centre_forks(order: Ints, sides: list[Floats]) -> Ints:
    """Move items with many links to the middle where that is free, or the picture would lean."""
    passing, items = _passing_costs(sides), order.tolist()
    for item in np.flatnonzero(np.hstack(sides).sum(axis=1) >= _LINKS_OF_A_FORK):
        items.remove(item)
        places = _best_places(passing[item, items])
        items.insert(places[abs(places - len(items) / 2).argmin()], item)
    return np.array(items)


def _passing_costs(sides: list[Floats]) -> Floats:
    """Return how many more crossings there are with the row's item right of the column's."""
    further_left = np.hstack([side.cumsum(axis=1) - side for side in sides])
    if_left = csr_array(np.hstack(sides)) @ further_left.T
    return if_left.T - if_left


def _best_places(passing_costs: Floats) -> Ints:
    costs = np.concatenate([[0], passing_costs.cumsum()])
    return np.flatnonzero(costs == costs.min())


def _crossings(links: list[Floats], orders: list[Ints]) -> float:
    total = 0.0
    for between, upper, lower in zip(links, orders, orders[1:], strict=False):
        ordered = between[upper][:, lower[::-1]]
        total += (ordered[1:, 1:] * ordered.cumsum(axis=0).cumsum(axis=1)[:-1, :-1]).sum()
    return total
