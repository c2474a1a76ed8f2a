"""Synthetic rows that look like the table that a network was learned from."""

from collections.abc import Hashable, Mapping

import networkx as nx
import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

from pgmpy_local import _options as options
from pgmpy_local.data import MISSING
from pgmpy_local.inference import gaussian
from pgmpy_local.inference.propagation import Codes, Propagator, RowError
from pgmpy_local.model.network import Table, ancestral_order, observed_nodes, read_network

_CELLS_AT_ONCE = 2**20


def sample(
    model: DiscreteBayesianNetwork | LinearGaussianBayesianNetwork,
    n: int,
    evidence: Mapping[Hashable, object] | None = None,
    random_state: int | np.random.Generator | None = None,
    *,
    include_latents: bool = False,
) -> pd.DataFrame:
    """Return independent rows, drawn exactly from a network or from its posterior.

    The rows of a learned network have the columns and dtypes of its table. A binned column holds
    numbers or dates, which are spread within each bin as the table's were, and keep their step.

    Parameters
    ----------
    model
        Any discrete or linear Gaussian network with its CPDs.
    n
        The number of rows.
    evidence
        The states or numbers that some nodes have in every row. A binned node takes a number, which
        every row then holds, or one of its bins.
    random_state
        The seed of the draws.
    include_latents
        Whether latent nodes get columns too. They take evidence either way.

    Examples
    --------
    >>> from pgmpy_local import DecisionGraphSearch
    >>> age = np.random.default_rng(0).integers(90, size=2_000)
    >>> people = pd.DataFrame({"age": age, "votes": age >= 18})
    >>> model = DecisionGraphSearch(show_progress=False).fit(people).model_
    >>> sample(model, 1_000, {"votes": False}, random_state=0)["age"].agg(["min", "max"]).tolist()
    [0, 17]
    """
    options.check("n", n, options.COUNT)
    options.check("random_state", random_state, options.RANDOM_STATE)
    options.check("include_latents", include_latents, options.FLAG)
    if not isinstance(evidence, Mapping | pd.Series | None):
        raise TypeError(f"evidence must map nodes to their states, but is {evidence!r:.60}.")
    given, rng = {} if evidence is None else dict(evidence), np.random.default_rng(random_state)
    if isinstance(model, LinearGaussianBayesianNetwork):
        rows = gaussian.sample(model, int(n), given, rng)
        return rows if include_latents else rows.loc[:, [v not in model.latents for v in rows]]
    schema, tables = read_network(model)
    known = schema.encode_row(given)
    row = known.evidence()

    # Evidence changes the distribution of its ancestors. All other nodes follow their own CPDs.
    is_open = row[:, 0] == MISSING
    ancestors = {v for name in given for v in schema.positions(nx.ancestors(model, name))}
    targets = sorted(v for v in ancestors if is_open[v])
    try:
        steps = Propagator(tables, is_open).conditionals(row.copy(), targets) if given else []
    except RowError as error:
        raise ValueError(f"The evidence {error}.") from None
    steps += [tables[v] for v in ancestral_order(tables) if is_open[v] and v not in ancestors]

    codes = row.clip(0).repeat(int(n), axis=1)
    for table in steps:
        _draw(table, codes, rng)
    numbers = {}
    for v, variable in enumerate(schema.variables):
        if variable.bins:
            numbers[v] = variable.quantiles(codes[v], 1 - rng.random(int(n)))
        if v in known.numbers:
            numbers[v] = known.numbers[v].repeat(int(n))
    rows = schema.decode(codes, numbers)
    return rows if include_latents else rows.iloc[:, schema.positions(observed_nodes(model))]


def _draw(table: Table, codes: Codes, rng: np.random.Generator) -> None:
    """Draw the first variable of a table in every row, given its others."""
    (child, *parents), below = table.variables, np.moveaxis(table.values.cumsum(axis=0), 0, -1)
    n_rows = max(1, _CELLS_AT_ONCE // below.shape[-1])
    for first in range(0, codes.shape[1], n_rows):
        rows = codes[:, first : first + n_rows]
        own = below[tuple(rows[parents])]
        rows[child] = (own <= rng.random((rows.shape[1], 1)) * own[..., -1:]).sum(axis=1)
