"""From a DataFrame to integer codes, and from codes to counts."""

from pgmpy_local.data.counting import Counter, Counts, strides
from pgmpy_local.data.dataset import Dataset, encode
from pgmpy_local.data.labels import first_positions, quoted, sorted_labels
from pgmpy_local.data.limits import TooLargeError, check_table_size, naming

__all__ = [
    "Counter",
    "Counts",
    "Dataset",
    "TooLargeError",
    "check_table_size",
    "encode",
    "first_positions",
    "naming",
    "quoted",
    "sorted_labels",
    "strides",
]
