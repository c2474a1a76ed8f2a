"""pgmpy's metrics of a graph on data, for the variables as a learner reads them."""

from typing import Any

import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG

from pgmpy_local._pgmpy import parent_positions
from pgmpy_local._warn import warn
from pgmpy_local.data import Counter, Dataset, Schema, WeightType, quoted, sorted_labels
from pgmpy_local.measures import BIC


def evaluate_metric(
    metric: Any,
    graph: DAG,
    schema: Schema,
    frame: pd.DataFrame,
    sample_weight: ArrayLike | None,
    weight_type: WeightType,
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
    is_ours = is_bic and not schema.of_type("continuous")
    if sample_weight is not None and not is_ours:
        raise ValueError(f"pgmpy's {type(metric).__name__} takes no sample_weight here.")
    if not is_bic:
        return metric.evaluate(frame, graph)
    data = _complete_rows(schema.encode_sample(frame, sample_weight, weight_type))
    if is_ours:
        return _bic(data, graph)
    frame = pd.DataFrame(data.values.T, None, schema.names)
    return metric.evaluate(
        frame.astype(dict.fromkeys(schema.of_type("nominal"), "category")), graph
    )


def _complete_rows(data: Dataset) -> Dataset:
    """Return the rows on which all families can be compared."""
    rows = data.complete_rows()
    if not len(rows):
        raise ValueError("BIC needs complete rows, but every row has a missing or imprecise cell.")
    n_incomplete = data.codes.shape[1] - len(rows)
    if n_incomplete:
        warn(f"{n_incomplete:,} rows have missing cells, and are left out of the BIC.")
    return data.take(rows)


def _bic(data: Dataset, graph: DAG) -> float:
    counter = Counter(data.discrete())
    total = 0.0
    for child, parents in enumerate(parent_positions(graph, data.names)):
        table = counter.tabulate(child, parents).table
        total += BIC().evaluate(table, n_configurations=data.schema.n_configurations(parents))
    return total
