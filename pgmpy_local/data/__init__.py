"""From a table to a schema and integer codes, from codes to counts, and from answers to tables."""

from pgmpy_local.data.binning import Bins
from pgmpy_local.data.cells import MISSING
from pgmpy_local.data.counting import Counter, Counts, strides
from pgmpy_local.data.frames import to_pandas
from pgmpy_local.data.labels import (
    first_positions,
    label_index,
    label_tuples,
    quoted,
    sorted_labels,
)
from pgmpy_local.data.limits import TooLargeError, check_table_size, naming
from pgmpy_local.data.reading import Missing, read_table
from pgmpy_local.data.schema import Dataset, Schema
from pgmpy_local.data.variable import GAP_STATE, Variable
from pgmpy_local.data.weights import WeightType

__all__ = [
    "GAP_STATE",
    "MISSING",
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
    "first_positions",
    "label_index",
    "label_tuples",
    "naming",
    "quoted",
    "read_table",
    "sorted_labels",
    "strides",
    "to_pandas",
]
