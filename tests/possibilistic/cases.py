"""Small random problems, on which enumeration is quick."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd

from pgmpy_local import PossibilisticFactor, PossibilisticNetwork
from tests.examples import random_frame


class Case(NamedTuple):
    frame: pd.DataFrame
    rows: list
    weights: np.ndarray
    state_names: dict


def random_case(seed, n_rows=25, n_states=None):
    """Draw rows with precise, missing and set-valued cells; no row is wholly missing."""
    rng = np.random.default_rng(seed)
    n_states = rng.choice([1, 2, 2, 3, 3, 4], size=5) if n_states is None else n_states
    rate, rows, cells = [0.1, 0.35, 0.7][seed % 3], [], []
    for precise in random_frame(rng, n_states, n_rows).to_numpy().tolist():
        row = [
            frozenset([state, *np.flatnonzero(rng.random(n) < 0.6).tolist()])
            if rng.random() < rate
            else frozenset([state])
            for state, n in zip(precise, n_states, strict=True)
        ]
        rows.append(tuple(row))
        cells.append([set(row[0]), *map(_as_cell, row[1:], n_states[1:])])
    frame = pd.DataFrame(cells, dtype=object).add_prefix("v")
    weights = [np.ones(n_rows), rng.integers(1, 5, n_rows), rng.random(n_rows) + 0.1][seed // 3 % 3]
    states = {name: list(range(n)) for name, n in zip(frame, n_states, strict=True)}
    return Case(frame, rows, weights, states)


def _as_cell(allowed, n_states):
    if len(allowed) == n_states:
        return None
    return sorted(allowed) if len(allowed) > 1 else min(allowed)


def random_structure(seed, nodes):
    rng = np.random.default_rng(seed)
    model = PossibilisticNetwork()
    model.add_nodes_from(nodes)
    pairs = combinations(rng.permutation(list(nodes)).tolist(), 2)
    model.add_edges_from(pair for pair in pairs if rng.random() < 0.4)
    return model


def random_network(seed, state_names):
    """Write factors by hand, with zeros and ties or with degrees that all differ."""
    rng, model = np.random.default_rng(seed), random_structure(seed, state_names)
    for node, states in state_names.items():
        parents = model.get_parents(node)[::-1]
        shape = [len(state_names[parent]) for parent in parents]
        values = rng.random((len(states), int(np.prod(shape))))
        values = values.round(1) if seed % 2 else values
        model.add_factors(PossibilisticFactor(node, len(states), values, parents, shape))
    return model
