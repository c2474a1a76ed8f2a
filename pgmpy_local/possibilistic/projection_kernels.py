"""Compiled projection of weighted boxes on a few variables."""

import numpy as np

from pgmpy_local._kernel import kernel
from pgmpy_local._typing import Floats, Ints, Words
from pgmpy_local.data.bits import lowest_bit


@kernel
def project(
    index: Words,
    weights: Floats,
    first_state: Ints,
    variables: Ints,
    states: Ints,
    by_sum: bool,
) -> Floats:
    """Weigh the boxes that allow each of `states` with each configuration of `variables`.

    The result has a row for each of `states`, which are rows of `index`, and a column for each
    configuration. It holds the sum of those boxes' weights, or else the weight of the first.
    """
    n_cells = 1
    for variable in variables:
        n_cells *= first_state[variable + 1] - first_state[variable]
    table = np.zeros((len(states), n_cells))
    # At each depth, the boxes that allow the current cell on that many variables: only the words
    # of their bitset that are not empty, and the places of those.
    words = np.empty((len(variables) + 1, index.shape[1]), dtype=np.uint64)
    places = np.empty((len(variables) + 1, index.shape[1]), dtype=np.intp)
    n_words = np.empty(len(variables) + 1, dtype=np.intp)
    n_words[0] = index.shape[1]
    for place in range(index.shape[1]):
        words[0, place], places[0, place] = ~np.uint64(0), place

    cell = 0
    while cell < n_cells:
        depth, stride = 0, n_cells
        while depth < len(variables) and n_words[depth]:
            first = first_state[variables[depth]]
            n_states = first_state[variables[depth] + 1] - first
            stride //= n_states
            if cell % stride == 0:  # The first cell with this state.
                _narrow(words, places, n_words, depth, index, first + cell // stride % n_states)
            depth += 1
        for row, state in enumerate(states):
            for i in range(n_words[depth]):
                place = places[depth, i]
                word = words[depth, i] & index[state, place]
                if word and not by_sum:
                    table[row, cell] = weights[64 * place + lowest_bit(word)]
                    break
                while word:
                    table[row, cell] += weights[64 * place + lowest_bit(word)]
                    word &= word - np.uint64(1)
        cell += stride  # If no box is left, past all the cells that begin this way.
    return table


@kernel
def _narrow(
    words: Words, places: Ints, n_words: Ints, depth: int, index: Words, state: int
) -> None:
    """Fill the next depth with the boxes of this one that allow `state`."""
    n_kept = 0
    for i in range(n_words[depth]):
        word = words[depth, i] & index[state, places[depth, i]]
        words[depth + 1, n_kept], places[depth + 1, n_kept] = word, places[depth, i]
        n_kept += word != 0
    n_words[depth + 1] = n_kept
