"""The tables of possibilistic families.

The *maximum projection* of a cell is the greatest degree of any complete row that agrees with it.
With the closure's boxes sorted by weight, that is the weight of the first box to allow the cell.
The weight of all the rows that allow the cell is an *upper* bound on it, and needs no closure.
"""

import math
from collections.abc import Iterator
from typing import Literal, get_args

import numpy as np

from pgmpy_local import measures
from pgmpy_local._kernel import kernel
from pgmpy_local._options import Choice, check
from pgmpy_local._typing import Floats, Ints, Parents, Words
from pgmpy_local._warn import warn
from pgmpy_local.data import Counts, Dataset, TooLargeError, check_table_size, strides
from pgmpy_local.data.bits import lowest_bit
from pgmpy_local.data.counting import BATCH_CELLS
from pgmpy_local.local import MERGING_RULE, Fitter, Merging
from pgmpy_local.measures import Measure
from pgmpy_local.possibilistic import closure
from pgmpy_local.possibilistic.closure import Boxes

Projection = Literal["exact", "upper"]

DEFAULT_MEASURE = "specificity_gain"
MAX_ENUMERATED_CELLS = 2**20
_FLAT_SHARE = 0.8


def degree_fitter(
    data: Dataset, measure: str | Measure, merging: Merging | None, projection: Projection
) -> Fitter:
    """Return what fits families to the rows' projections. Warn if those say little."""
    check("merging", merging, MERGING_RULE)
    measure, projector = measures.get(measure, "possibilistic"), Projector(data, projection)
    projector.warn_if_flat()
    return Fitter(projector, measure, merging)


class Projector:
    """Projects one data set on families, as `Counter` counts them. Threads may share it."""

    def __init__(
        self, data: Dataset, projection: Projection, batch_cells: int = BATCH_CELLS
    ) -> None:
        check("projection", projection, Choice(get_args(Projection)))
        boxes, n_imprecise = closure.distinct_rows(data)
        self._n_states, self._total = data.schema.n_states.tolist(), boxes.weights.sum()
        self.schema, self._batch_cells = data.schema, batch_cells
        self._by_sum = projection == "upper"
        if projection == "exact":
            boxes = _exact_boxes(boxes, n_imprecise)
            boxes = boxes.take(np.argsort(-boxes.weights, kind="stable"))
        self._index, self._weights = boxes.by_state(), boxes.weights
        self._first_state = boxes.first_state

    def degrees(self, child: int, parents: Parents) -> Floats:
        """Return a row for each state of the child, and a column for each parent configuration."""
        return self._project(parents, [child])

    def tabulate(self, child: int, parents: Parents) -> Counts:
        """Return the degrees of the parent configurations that are possible at all."""
        degrees = self.degrees(child, parents)
        possible = np.flatnonzero(degrees.any(axis=0))
        check_table_size(len(possible) * len(parents))
        shape = np.array([self._n_states[parent] for parent in parents], dtype=np.intp)
        return Counts(possible[:, None] // strides(shape.tolist()) % shape, degrees.T[possible])

    def tabulate_additions(
        self, child: int, parents: Parents, candidates: Ints
    ) -> Iterator[tuple[Ints, Floats, Ints]]:
        """Project on the family with each candidate as one more parent, in batches."""
        n_configurations = math.prod(self._n_states[parent] for parent in parents)
        n_states = self._n_states[child]
        batch_size = max(
            1, self._batch_cells // (n_configurations * n_states * max(self._n_states))
        )
        for first in range(0, len(candidates), batch_size):
            batch = candidates[first : first + batch_size]
            tables = self._project((*parents, child), batch.tolist()).reshape(-1, n_states)
            starts = np.cumsum([0, *(self._n_states[candidate] for candidate in batch)])
            yield batch, tables, starts * n_configurations

    def warn_if_flat(self) -> None:
        """Warn if the degrees say little more than "seen" and "not seen"."""
        typical = self._weights[len(self._weights) // 2]
        alike = self._weights[np.isclose(self._weights, typical, atol=0)]
        share = alike.sum() / self._weights.sum()
        if not self._by_sum and len(alike) > 1 and share >= _FLAT_SHARE:
            warn(
                f"The degrees are flat: {share:.0%} of the data has the same degree, "
                f"{typical / self._total:.2g}, so the network says little more than which "
                "combinations occur. If that is because few rows repeat, use fewer columns, "
                "projection='upper', or a Bayesian network."
            )

    def _project(self, variables: Parents, others: list[int]) -> Floats:
        """Return a row for each state of the `others`, and a column for each configuration."""
        first = self._first_state
        states = np.concatenate([np.arange(first[other], first[other + 1]) for other in others])
        check_table_size(len(states) * math.prod(self._n_states[v] for v in variables))
        axes = np.array(variables, dtype=np.intp)
        table = _project_boxes(self._index, self._weights, first, axes, states, self._by_sum)
        table /= self._total
        return np.minimum(table, 1, out=table)  # Sums in different orders can round past the total.


def _exact_boxes(rows: Boxes, n_imprecise: int) -> Boxes:
    """Return the closure, or every possible complete row if there are fewer of those."""
    n_cells = math.prod(np.diff(rows.first_state).tolist())
    if (closed := closure.close(rows, n_imprecise, max_added=n_cells)) is not None:
        return closed
    if n_cells <= MAX_ENUMERATED_CELLS:
        return _complete_rows(rows)
    raise TooLargeError(
        f"The {n_imprecise:,} distinct imprecise rows overlap in too many ways for exact "
        "projections: their closure under intersection is past its limit. Use "
        "projection='upper', which bounds the degrees in one pass, or use fewer columns."
    )


def _complete_rows(rows: Boxes) -> Boxes:
    """Weigh every complete row by the `rows` that contain it."""
    first, shape = rows.first_state, np.diff(rows.first_state)
    others, states = np.arange(1, len(shape)), np.arange(shape[0])
    weights = _project_boxes(rows.by_state(), rows.weights, first, others, states, True).ravel()
    cells = np.flatnonzero(weights)
    bits = np.zeros((len(cells), rows.bits.shape[1]), dtype=np.uint64)
    for start, stride, n_states in zip(first, strides(shape.tolist()), shape, strict=False):
        word, bit = np.divmod(start + cells // stride % n_states, 64)
        bits[np.arange(len(cells)), word] |= np.uint64(1) << bit.astype(np.uint64)
    return Boxes(bits, weights[cells], first)


@kernel
def _project_boxes(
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
