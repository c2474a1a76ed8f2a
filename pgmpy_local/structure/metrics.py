"""pgmpy's metrics of a graph on data, for the variables as a learner reads them."""

import math
from itertools import compress
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG

from pgmpy_local._pgmpy import parent_positions
from pgmpy_local.data import Counter, Dataset, Schema, quoted
from pgmpy_local.data.frames import select_weighted
from pgmpy_local.measures.description_length import log_likelihoods


def evaluate_metric(
    metric: Any, graph: DAG, schema: Schema, frame: pd.DataFrame, sample_weight: ArrayLike | None
) -> Any:
    """Give a metric the rows with nominal variables as categories, or else pgmpy guesses types.

    pgmpy's metrics take no weights, so its default for nominal variables, BIC, is computed here.
    """
    frame, _, weights = select_weighted(frame, list(graph.nodes()), sample_weight)
    data = Dataset(schema, schema.transform_mixed(frame), weights)
    is_filled = ~np.isnan(data.values).all(axis=0)
    data = data.take(np.flatnonzero(is_filled))
    is_bic = metric.get_tag("name") == "structure_score" and metric.scoring_method is None
    if is_bic and not schema.of_type("continuous"):
        return _bic(data, graph)
    if weights is not None:
        raise ValueError(
            f"pgmpy's {type(metric).__name__} takes no sample_weight on these columns."
        )
    columns = {
        name: pd.Categorical.from_codes(np.nan_to_num(values, nan=-1).astype(int), states)
        if states
        else values
        for (name, states, *_), values in zip(schema.variables, data.values, strict=True)
    }
    return metric.evaluate(pd.DataFrame(columns), graph)


def _bic(data: Dataset, graph: DAG) -> float:
    if (gaps := np.isnan(data.values).any(axis=1)).any():
        raise ValueError(
            f"Cells are missing in column {quoted(compress(data.names, gaps))}, and BIC cannot "
            "compare families on different rows. Drop those rows, or use no metric."
        )
    counter, total = Counter(data.discrete()), 0.0
    for child, parents in enumerate(parent_positions(graph, data.names)):
        table = counter.tabulate(child, parents).table
        n_parameters = data.schema.n_configurations(parents) * (table.shape[1] - 1)
        total += float(log_likelihoods(table).sum()) - math.log(data.n_rows) / 2 * n_parameters
    return total
