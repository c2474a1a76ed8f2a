"""Putting rows and variables in an order that does not depend on the table's.

Searches and EM draw at random, and break ties by position. With the same seed, a shuffled table
would meet other draws, and so give another network.
"""

from collections.abc import Hashable, Sequence

import numpy as np

from pgmpy_local.data.labels import sorted_labels
from pgmpy_local.data.schema import Dataset


def by_label(data: Dataset, first: Sequence[Hashable] = ()) -> Dataset:
    """Return the variables in the order of their labels, after some that come `first`."""
    labels = list(dict.fromkeys([*first, *sorted_labels(data.names)]))
    return data if labels == data.names else data.select(data.schema.positions(labels))


def by_content(data: Dataset) -> Dataset:
    """Return the rows in the order of a hash of their cells. Equal ones go by weight."""
    columns = [*(data.codes if data.gaps is None else data.evidence())]
    # A round number's low bits are all 0, and a product would lose its high ones.
    columns += [np.nan_to_num(x).view(np.int64).byteswap() for _, x in sorted(data.numbers.items())]
    factors = np.random.default_rng(0).integers(2**63, size=len(columns)) | 1
    hashes = np.zeros(data.codes.shape[1], dtype=np.int64)
    for column, factor in zip(columns, factors, strict=True):
        hashes += factor * column  # It wraps around, as a hash should.
    order = hashes.argsort() if data.weights is None else np.lexsort([data.weights, hashes])
    return data.take(order)
