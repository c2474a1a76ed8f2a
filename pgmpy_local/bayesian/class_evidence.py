"""The table that a latent class analysis reports: the evidence for each number of classes."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from scipy.special import entr

from pgmpy_local._typing import Floats
from pgmpy_local.data import MISSING, Dataset
from pgmpy_local.graphs.from_table import label_columns
from pgmpy_local.inference.propagation import Propagator, RowCodes
from pgmpy_local.inference.reports import with_reports
from pgmpy_local.model import DecisionGraph, Table


class Figures(NamedTuple):
    """One row of the table. What was not measured is NaN."""

    log_likelihood: float = math.nan
    n_parameters: int = 0
    bic: float = math.nan
    log_evidence: float = math.nan
    held_out: float = math.nan
    smallest_class: float = math.nan
    entropy: float = math.nan

    @classmethod
    def of_size(cls, graphs: Sequence[DecisionGraph]) -> Self:
        """Return what a network tells without any rows. Its last variable is the class."""
        n_parameters = sum(map(_n_parameters, graphs))
        return cls(n_parameters=n_parameters, smallest_class=graphs[-1].values.min())

    @classmethod
    def of_fit(cls, graphs: Sequence[DecisionGraph], data: Dataset, log_evidence: float) -> Self:
        """Return the figures of a network on the rows that it was learned from."""
        size = cls.of_size(graphs)
        log_likelihood = float(data.row_weights @ log_likelihoods(graphs, data))
        return size._replace(
            log_likelihood=log_likelihood,
            bic=size.n_parameters * math.log(data.n_rows) - 2 * log_likelihood,
            log_evidence=log_evidence,
            entropy=_relative_entropy(graphs, data),
        )


def evidence_table(rows: dict[int, Figures], chosen: int) -> pd.DataFrame:
    """Return the figures by the number of classes. Held-out rows show only where they decided."""
    table = pd.DataFrame(rows.values(), pd.Index(rows, name="n_classes")).sort_index()
    table["chosen"] = table.index == chosen
    if math.isnan(rows[chosen].held_out):
        return table.drop(columns="held_out")
    return table


def log_likelihoods(graphs: Sequence[DecisionGraph], data: Dataset) -> Floats:
    """Return the log probability of each row's observed cells, with any class summed out."""
    propagator, codes = _with_class_hidden(tables_of(graphs), data)
    return propagator.log_likelihoods(codes)


def memberships(tables: Sequence[Table], data: Dataset) -> Floats:
    """Return each row's chance of each class, of shape (n_rows, n_classes)."""
    propagator, codes = _with_class_hidden(tables, data)
    return propagator.posteriors(codes, np.array([len(tables) - 1]))


def tables_of(graphs: Sequence[DecisionGraph]) -> list[Table]:
    """Return the graphs as inference takes them."""
    return [Table(graph.variables, graph.table()) for graph in graphs]


def _with_class_hidden(tables: Sequence[Table], data: Dataset) -> tuple[Propagator, RowCodes]:
    """Return what answers for the rows. The class, if there is one, has a table but no column."""
    tables, codes = with_reports(tables, data)
    codes = np.insert(codes, [len(data.codes)] * (len(tables) - len(codes)), MISSING, axis=0)
    return Propagator(tables, (codes == MISSING).any(axis=1)), codes


def _n_parameters(graph: DecisionGraph) -> int:
    """Count as the CPD will: leaves that have the same distribution are one."""
    distributions = graph.values[np.unique(graph.leaf_of)]
    n_leaves = label_columns(distributions.T).max() + 1
    return int(n_leaves) * (distributions.shape[1] - 1)


def _relative_entropy(graphs: Sequence[DecisionGraph], data: Dataset) -> float:
    """Return 1 if every row's class is certain, and 0 if all classes are equally likely in each."""
    n_classes = graphs[-1].values.size
    if n_classes == 1:
        return math.nan
    entropies = entr(memberships(tables_of(graphs), data)).sum(axis=1)
    mean_entropy = np.average(entropies, weights=data.row_weights)
    return float(1 - mean_entropy / math.log(n_classes))
