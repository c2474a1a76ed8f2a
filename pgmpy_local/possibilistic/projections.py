"""The tables of possibilistic families.

An *entry* of a family's table gives a state to each of its variables. Its *upper* projection is the
share of the rows that allow it. Its *exact* projection, which is Borgelt and Kruse's, is the
greatest degree of any complete row that agrees with it. With the closure's boxes sorted by weight,
that is the weight of the first box to allow the entry: the first set bit in the AND of its states'
bitsets. The upper projection is never less, and needs no closure.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Literal, get_args

import numpy as np

from pgmpy_local._kernel import inner_kernel, kernel
from pgmpy_local._kernel.arithmetic import lowest_bit
from pgmpy_local._options import Choice, check
from pgmpy_local._typing import Floats, Ints, Parents, Words
from pgmpy_local.data import Counts, Dataset, Schema, TooLargeError, check_table_size, strides
from pgmpy_local.data.limits import BATCH_CELLS
from pgmpy_local.possibilistic.boxes import Boxes, distinct_rows
from pgmpy_local.possibilistic.closure import MAX_BOXES, close

Projection = Literal["exact", "upper"]


class BoxTabulator(ABC):
    """Makes families' tables from boxes, as `Counter` does from rows. Threads may share it."""

    def __init__(self, schema: Schema, boxes: Boxes) -> None:
        self.schema = schema
        self._index = boxes.state_index()
        self._weights = boxes.weights
        self._first_state = boxes.first_state

    @abstractmethod
    def _project(self, each_of: list[int], together: Parents) -> Floats:
        """Return a row for each state of some variables, and a column for each configuration."""

    def table(self, child: int, parents: Parents) -> Floats:
        """Return a family's table, in the shape `(n_states, n_configurations)`."""
        return self._project([child], parents)

    def tabulate(self, child: int, parents: Parents) -> Counts:
        """Return the table of the parent configurations that are possible at all."""
        table = self.table(child, parents)
        possible = np.flatnonzero(table.any(axis=0))
        check_table_size(len(possible) * len(parents))
        shape = self.schema.shape(parents)
        configurations = possible[:, None] // strides(shape) % np.array(shape, dtype=np.intp)
        return Counts(configurations, table.T[possible])

    def tabulate_additions(
        self, child: int, parents: Parents, candidates: Ints
    ) -> Iterator[tuple[Ints, Floats, Ints]]:
        """Project on the family with each candidate as one more parent, in batches.

        Yield a batch's candidates, their tables one below the other, and where each table starts.
        """
        n_states = self.schema.n_states
        n_configurations = self.schema.n_configurations(parents)
        largest_table = self.schema.n_configurations((*parents, child)) * int(n_states.max())
        batch_size = max(1, BATCH_CELLS // largest_table)
        for first in range(0, len(candidates), batch_size):
            batch = candidates[first : first + batch_size]
            tables = self._project(batch.tolist(), (*parents, child))
            starts = np.cumsum([0, *n_states[batch].tolist()]) * n_configurations
            yield batch, tables.reshape(-1, n_states[child]), starts

    def _weighed(
        self, weights: Floats, each_of: list[int], together: Parents, *, by_sum: bool
    ) -> Floats:
        """Do the work of `_project`, with these weights of the boxes."""
        first = self._first_state
        states = np.concatenate([np.arange(first[v], first[v + 1]) for v in each_of])
        check_table_size(len(states) * self.schema.n_configurations(together))
        return _weigh(self._index, weights, first, states, together, by_sum=by_sum)


class Projector(BoxTabulator):
    """Makes tables of degrees."""

    def __init__(self, data: Dataset, projection: Projection) -> None:
        check("projection", projection, Choice(get_args(Projection)))
        self._is_upper = projection == "upper"

        boxes, n_imprecise = distinct_rows(data)
        self._total_weight = boxes.weights.sum()
        if projection == "exact":
            boxes = _exact_boxes(boxes, n_imprecise)
            boxes = boxes.take(np.argsort(-boxes.weights, kind="stable"))
        super().__init__(data.schema, boxes)

    def _project(self, each_of: list[int], together: Parents) -> Floats:
        table = self._weighed(self._weights, each_of, together, by_sum=self._is_upper)
        table /= self._total_weight
        return np.minimum(table, 1, out=table)  # Sums in different orders can round past the total.


def _exact_boxes(rows: Boxes, n_imprecise: int) -> Boxes:
    """Return the closure, or every possible complete row if there are fewer of those."""
    n_complete_rows = math.prod(np.diff(rows.first_state).tolist())
    closure = close(rows, n_imprecise, max_added=n_complete_rows)
    if closure is not None:
        return closure
    if n_complete_rows <= MAX_BOXES:
        return _complete_rows(rows)
    raise TooLargeError(
        f"The {n_imprecise:,} distinct imprecise rows overlap in too many ways for exact "
        "projections: their closure under intersection is past its limit. Use "
        "projection='upper', which bounds the degrees in one pass, or use fewer columns."
    )


def _complete_rows(rows: Boxes) -> Boxes:
    """Return every complete row that is possible, with the weight of the `rows` that contain it."""
    first_state = rows.first_state
    shape = np.diff(first_state).tolist()
    states = np.arange(shape[0])
    others = tuple(range(1, len(shape)))
    table = _weigh(rows.state_index(), rows.weights, first_state, states, others, by_sum=True)
    possible = np.flatnonzero(table)

    bits = np.zeros((len(possible), rows.bits.shape[1]), dtype=np.uint64)
    for variable, stride in enumerate(strides(shape)):
        codes = possible // stride % shape[variable]
        word, bit = np.divmod(first_state[variable] + codes, 64)
        bits[np.arange(len(possible)), word] |= np.uint64(1) << bit.astype(np.uint64)
    return Boxes(bits, table.ravel()[possible], first_state)


def _weigh(
    index: Words,
    weights: Floats,
    first_state: Ints,
    states: Ints,
    variables: Parents,
    *,
    by_sum: bool,
) -> Floats:
    """Weigh the boxes that allow each of `states` with each configuration of `variables`.

    The result has the shape `(len(states), n_configurations)`. It holds the sum of those boxes'
    weights, or else the weight of the first.
    """
    n_configurations = math.prod(first_state[v + 1] - first_state[v] for v in variables)
    table = np.zeros((len(states), n_configurations))
    n_depths = len(variables) + 1
    words = np.empty((n_depths, index.shape[1]), dtype=np.uint64)
    places = np.empty((n_depths, index.shape[1]), dtype=np.intp)
    n_words = np.empty(n_depths, dtype=np.intp)
    axes = np.array(variables, dtype=np.intp)
    _fill_table(table, index, weights, first_state, states, axes, by_sum, words, places, n_words)
    return table


@kernel
def _fill_table(
    table: Floats,
    index: Words,
    weights: Floats,
    first_state: Ints,
    states: Ints,
    variables: Ints,
    by_sum: bool,
    words: Words,
    places: Ints,
    n_words: Ints,
) -> None:
    """Do the work of `_weigh`, by walking the configurations depth first.

    At each depth, the last three arrays hold the boxes that allow the current configuration in that
    many variables: the words of their bitset that are not empty, their places, and their number.
    """
    n_words[0] = index.shape[1]
    for place in range(index.shape[1]):
        words[0, place] = ~np.uint64(0)
        places[0, place] = place

    n_configurations = table.shape[1]
    configuration = 0
    while configuration < n_configurations:
        depth = 0
        stride = n_configurations
        while depth < len(variables) and n_words[depth]:
            first = first_state[variables[depth]]
            n_states = first_state[variables[depth] + 1] - first
            stride //= n_states
            # A depth changes only at the first configuration that has a new state there.
            if configuration % stride == 0:
                state = first + configuration // stride % n_states
                _narrow(words, places, n_words, depth, index, state)
            depth += 1

        for row in range(len(states)):
            state = states[row]
            for i in range(n_words[depth]):
                place = places[depth, i]
                word = words[depth, i] & index[state, place]
                if word and not by_sum:
                    table[row, configuration] = weights[64 * place + lowest_bit(word)]
                    break
                while word:
                    table[row, configuration] += weights[64 * place + lowest_bit(word)]
                    word &= word - np.uint64(1)

        # If no box was left at some depth, this skips all configurations that begin that way.
        configuration += stride


@inner_kernel
def _narrow(
    words: Words, places: Ints, n_words: Ints, depth: int, index: Words, state: int
) -> None:
    """Fill the next depth with the boxes of this one that allow `state`."""
    n_kept = 0
    for i in range(n_words[depth]):
        place = places[depth, i]
        word = words[depth, i] & index[state, place]
        words[depth + 1, n_kept] = word
        places[depth + 1, n_kept] = place
        n_kept += word != 0
    n_words[depth + 1] = n_kept
