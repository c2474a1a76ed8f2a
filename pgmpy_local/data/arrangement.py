"""Putting rows and variables in an order that does not depend on the table's.

Searches and EM draw at random, and break ties by position. With the same seed, a shuffled table
would meet other draws, and so give another network.
"""

import math
from collections.abc import Hashable, Sequence
from dataclasses import replace

import numpy as np

from pgmpy_local._threads import map_nodes
from pgmpy_local._typing import Ints
from pgmpy_local.data.labels import sorted_labels
from pgmpy_local.data.schema import Dataset

_BLOCK_ROWS = 2**15  # Their hashes stay in the processor's cache.


def by_label(data: Dataset, first: Sequence[Hashable] = ()) -> Dataset:
    """Return the variables in the order of their labels, after some that come `first`."""
    labels = list(dict.fromkeys([*first, *sorted_labels(data.names)]))
    if labels == data.names:
        return data
    return data.select(data.schema.positions(labels))


def by_content(data: Dataset, n_jobs: int | None = 1) -> Dataset:
    """Return the rows in the order of a hash of their cells. Equal ones go by weight."""
    order = order_by_content(data, n_jobs)
    codes = np.empty(data.codes.shape, data.codes.dtype)

    def sort_column(variable: int) -> None:
        codes[variable] = data.codes[variable].take(order)

    map_nodes(sort_column, len(codes), n_jobs if len(order) > _BLOCK_ROWS else 1)
    all_but_codes = replace(data, codes=codes[:0])
    return replace(all_but_codes.take(order), codes=codes)


def order_by_content(data: Dataset, n_jobs: int | None = 1) -> Ints:
    """Return the positions of the rows, as `by_content` has them."""
    columns = list(data.codes if data.gaps is None else data.blanked().evidence())
    columns += [sets.of_row for _, sets in sorted(data.sets.items())]
    for _, numbers in sorted(data.numbers.items()):
        bits = np.nan_to_num(numbers).view(np.int64)
        # A round number's low bits are all 0, and a product would lose its high ones.
        columns.append(bits.byteswap())

    # A product with an odd factor loses no bit, even where it wraps around.
    factors = np.random.default_rng(0).integers(2**63, size=len(columns)) | 1
    hashes = np.zeros(data.codes.shape[1], dtype=np.int64)

    def hash_block(number: int) -> None:
        block = slice(number * _BLOCK_ROWS, (number + 1) * _BLOCK_ROWS)
        for column, factor in zip(columns, factors, strict=True):
            hashes[block] += factor * column[block]

    map_nodes(hash_block, math.ceil(len(hashes) / _BLOCK_ROWS), n_jobs)
    if data.weights is None:
        return hashes.argsort()
    return np.lexsort([data.weights, hashes])
