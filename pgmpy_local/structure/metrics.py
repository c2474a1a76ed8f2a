"""pgmpy's metrics of a graph on data, for the variables as a learner reads them."""

import math
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG

from pgmpy_local._pgmpy import parent_positions
from pgmpy_local._warn import warn
from pgmpy_local.data import Counter, Dataset, Schema, quoted, sorted_labels
from pgmpy_local.data.frames import select_weighted
from pgmpy_local.measures.description_length import log_likelihoods


def evaluate_metric(
    metric: Any, graph: DAG, schema: Schema, frame: pd.DataFrame, sample_weight: ArrayLike | None
) -> Any:
    """Return a metric that needs data.

    Unless it is given a score, `StructureScore` guesses the columns' types, and takes integer
    states for Gaussian. So it gets them as the schema has them. It takes no weights either, so the
    BIC of nominal variables is computed here.
    """
    if hidden := sorted_labels(graph.latents):
        raise ValueError(
            f"pgmpy's {type(metric).__name__} needs a column for every node, but {quoted(hidden)} "
            "is latent. Leave metric out to get the log-likelihood, which sums it out."
        )
    is_bic = metric.get_tag("name") == "structure_score" and metric.scoring_method is None
    if is_bic and not schema.of_type("continuous"):
        return _bic(_complete_rows(graph, schema, frame, sample_weight), graph)
    if sample_weight is not None:
        raise ValueError(f"pgmpy's {type(metric).__name__} takes no sample_weight here.")
    if is_bic:
        frame = pd.DataFrame(
            _complete_rows(graph, schema, frame, None).values.T, None, schema.names
        )
        frame = frame.astype(dict.fromkeys(schema.of_type("nominal"), "category"))
    return metric.evaluate(frame, graph)


def _complete_rows(
    graph: DAG, schema: Schema, frame: pd.DataFrame, sample_weight: ArrayLike | None
) -> Dataset:
    """Return the rows on which all families can be compared."""
    frame, _, weights = select_weighted(frame, list(graph.nodes()), sample_weight)
    data = Dataset(schema, schema.transform_mixed(frame), weights)
    n_gaps = np.isnan(data.values).sum(axis=0)
    if n_gaps.all():
        raise ValueError("BIC needs complete rows, but every row has a missing cell.")
    if n_incomplete := np.count_nonzero(n_gaps % len(data.names)):
        warn(f"{n_incomplete:,} rows have missing cells, and are left out of the BIC.")
    return data.take(np.flatnonzero(n_gaps == 0))


def _bic(data: Dataset, graph: DAG) -> float:
    counter, total = Counter(data.discrete()), 0.0
    for child, parents in enumerate(parent_positions(graph, data.names)):
        table = counter.tabulate(child, parents).table
        n_parameters = data.schema.n_configurations(parents) * (table.shape[1] - 1)
        total += float(log_likelihoods(table).sum()) - math.log(data.n_rows) / 2 * n_parameters
    return total
