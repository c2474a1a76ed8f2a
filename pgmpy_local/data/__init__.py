"""From a DataFrame to integer codes, and from codes to counts."""

from pgmpy_local.data.binning import Bins
from pgmpy_local.data.counting import Counter, Counts, strides
from pgmpy_local.data.dataset import Dataset, Missing, encode
from pgmpy_local.data.imprecise import ImpreciseDataset, encode_evidence, encode_imprecise
from pgmpy_local.data.labels import first_positions, label_tuples, quoted, sorted_labels
from pgmpy_local.data.limits import TooLargeError, check_table_size, naming
from pgmpy_local.data.mixed import MixedDataset, encode_mixed

__all__ = [
    "Bins",
    "Counter",
    "Counts",
    "Dataset",
    "ImpreciseDataset",
    "Missing",
    "MixedDataset",
    "TooLargeError",
    "check_table_size",
    "encode",
    "encode_evidence",
    "encode_imprecise",
    "encode_mixed",
    "first_positions",
    "label_tuples",
    "naming",
    "quoted",
    "sorted_labels",
    "strides",
]
