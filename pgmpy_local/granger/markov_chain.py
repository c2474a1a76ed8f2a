"""Nominal series as a Markov chain, whose transitions are decision-graph CPDs over the lags."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.bayesian.network import build_network
from pgmpy_local.data import Counter, Dataset, TooLargeError
from pgmpy_local.granger.links import lag_parents, node_names
from pgmpy_local.inference.planning import plan_elimination
from pgmpy_local.regression.discrete import fit_discrete
from pgmpy_local.regression.g_test import GTester
from pgmpy_local.regression.selection import Selection
from pgmpy_local.series.lagging import Moment, Series
from pgmpy_local.structure.budget import MaxCliqueCells, most_cells

_N_PATHS = 100_000


class MarkovChain:
    """Fits each series on the lags that `has_term` marks by effect, cause and lag less one.

    As in `Autoregression`, arcs within a step and among the lags are added where significant.

    Attributes
    ----------
    has_term, removed_edges
        The terms that the clique bound left, and the arcs that it cost.
    """

    def __init__(
        self,
        series: Series,
        has_term: Bools,
        required: Bools,
        level: float,
        max_clique_cells: MaxCliqueCells,
    ) -> None:
        self._schema, self._max_cells = series.data.schema, most_cells(max_clique_cells)
        n_series, _, self._n_lags = has_term.shape
        data, n_past = self._unrolled(series), n_series * self._n_lags
        tester = GTester(Counter(data))

        parents = lag_parents(has_term)
        for node, given in enumerate(parents):
            others = np.arange(n_past if node >= n_past else 0, node)
            share = level / max(1, len(others))
            parents[node] = Selection(tester).parents(node, others, share, required=given)
        kept = lag_parents(has_term & required[:, :, None])
        graphs, self.removed_edges = fit_discrete(
            data, parents, kept, tester.score, max_clique_cells
        )
        self._past, self._present = graphs[:n_past], graphs[n_past:]
        self.has_term = np.zeros_like(has_term)
        for effect, graph in enumerate(self._present):
            for step, cause in (divmod(node, n_series) for node in graph.parents if node < n_past):
                self.has_term[effect, cause, -1 - step] = True

    def unroll(self, horizon: int, start: Moment) -> DiscreteBayesianNetwork:
        """Return the network of that many steps, and of the lags before them."""
        names, graphs = self._schema.names, self._past.copy()
        schema = self._schema.repeated(node_names(names, self._n_lags, horizon))
        for shift in range(0, horizon * len(names), len(names)):
            for graph in self._present:
                child, *parents = (variable + shift for variable in graph.variables)
                graphs.append(graph._replace(child=child, parents=tuple(parents)))
        families, n_states = (graph.variables for graph in graphs), schema.n_states.tolist()
        if self._max_cells < np.inf and plan_elimination(families, n_states, self._max_cells).core:
            raise TooLargeError(
                f"Inference over {horizon} steps would need a table past "
                f"max_clique_cells={self._max_cells:,}. Use fewer steps, or forecast, or fit with "
                "max_clique_cells=None."
            )
        return build_network(schema, graphs)

    def forecast(self, horizon: int, start: Moment, past: Floats, coverage: float) -> pd.DataFrame:
        """Return each state's probability at each step after `past`, from simulated paths.

        Exact answers would need tables that grow with the horizon.
        """
        n_series, rng = len(self._present), np.random.default_rng(0)
        paths = np.zeros((past.size + n_series, _N_PATHS), dtype=np.int16)
        paths[: past.size] = past.reshape(-1, 1)
        rows: list[list[float]] = [[] for _ in range(horizon)]
        for row in rows:
            for graph in self._present:
                shares = np.bincount(graph.leaves(paths), minlength=len(graph.values)) / _N_PATHS
                row.extend(shares @ graph.values)
                paths[graph.child] = graph.draw(paths, rng)
            paths[:-n_series] = paths[n_series:]
        labels = [(name, s) for name, states, *_ in self._schema.variables for s in states]
        return pd.DataFrame(rows, columns=pd.MultiIndex.from_tuples(labels))

    def log_likelihoods(self, series: Series) -> Floats:
        """Return the log probability of each row that has its lags, given those."""
        codes = self._unrolled(series).values
        return np.log([g.values[g.leaves(codes), codes[g.child]] for g in self._present]).sum(
            axis=0
        )

    def scorer(self, series: Series) -> GTester:
        """Return what scores families of the nodes of one step."""
        return GTester(Counter(self._unrolled(series)))

    def _unrolled(self, series: Series) -> Dataset:
        """Return a variable for each node of one step, in the order of `node_names`."""
        names = self._schema.names
        steps = np.arange((self._n_lags + 1) * len(names)).reshape(self._n_lags + 1, -1)
        lagged = series.lagged(self._n_lags).select(steps[::-1].ravel().tolist())
        schema = self._schema.repeated(node_names(names, self._n_lags, 1))
        return replace(lagged, schema=schema).discrete()
