"""From a DataFrame to a schema and integer codes, and from codes to counts."""

from pgmpy_local.data.binning import Bins
from pgmpy_local.data.counting import Counter, Counts, strides
from pgmpy_local.data.dataset import Dataset
from pgmpy_local.data.encoding import Missing, encode, encode_mixed
from pgmpy_local.data.labels import (
    first_positions,
    label_index,
    label_tuples,
    quoted,
    sorted_labels,
)
from pgmpy_local.data.limits import TooLargeError, check_table_size, naming
from pgmpy_local.data.schema import Schema, Variable
from pgmpy_local.data.weights import WeightType

__all__ = [
    "Bins",
    "Counter",
    "Counts",
    "Dataset",
    "Missing",
    "Schema",
    "TooLargeError",
    "Variable",
    "WeightType",
    "check_table_size",
    "encode",
    "encode_mixed",
    "first_positions",
    "label_index",
    "label_tuples",
    "naming",
    "quoted",
    "sorted_labels",
    "strides",
]
