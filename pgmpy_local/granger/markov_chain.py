"""Nominal series as a Markov chain, whose transitions are decision-graph CPDs over the lags."""

from dataclasses import replace
from itertools import combinations
from operator import attrgetter

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.bayesian.network import build_network
from pgmpy_local.data import MISSING, Counter, Dataset, TooLargeError
from pgmpy_local.granger.links import lag_parents, node_names, step_by_step
from pgmpy_local.granger.terms import Steps
from pgmpy_local.inference import Propagator
from pgmpy_local.inference.planning import plan_elimination
from pgmpy_local.model.network import read_network
from pgmpy_local.regression.discrete import fit_discrete
from pgmpy_local.regression.g_test import GTester, g_test
from pgmpy_local.regression.selection import Selection
from pgmpy_local.series.lagging import Series
from pgmpy_local.structure.budget import MaxCliqueCells, most_cells

_N_PATHS = 100_000
_AFFORDED_HORIZON = 3


class MarkovChain:
    """Fits each series on the lags that `has_term` marks by effect, cause and lag less one.

    As in `Autoregression`, arcs within a step and among the lags are added where significant. Those
    within a step follow the `order`.

    Attributes
    ----------
    has_term, removed_edges
        The terms that the clique bound left, and the arcs that it cost.
    same_step
        For each pair of series, no correlation, and the p-value of G given both their lags.
    """

    def __init__(
        self,
        series: Series,
        has_term: Bools,
        required: Bools,
        order: Ints,
        level: float,
        max_clique_cells: MaxCliqueCells,
    ) -> None:
        self._schema, self._max_cells = series.data.schema, most_cells(max_clique_cells)
        self._series, (n_series, _, self._n_lags) = series, has_term.shape
        data, n_past = self._unrolled(series), n_series * self._n_lags
        tester, nodes = GTester(counter := Counter(data)), step_by_step(order, self._n_lags + 1)

        parents, kept = lag_parents(has_term), lag_parents(has_term & required[:, :, None])
        self.same_step = np.full((n_series, n_series, 2), np.nan)
        for a, b in combinations(range(n_past, len(nodes)), 2):
            test = g_test(counter, a, tuple(sorted({*parents[a], *parents[b]})), (b,))
            self.same_step[a - n_past, b - n_past, 1] = test.p_value
        self.same_step = np.fmin(self.same_step, self.same_step.swapaxes(0, 1))

        for place, node in enumerate(nodes.tolist()):
            others = nodes[n_past if node >= n_past else 0 : place]
            share = level / max(1, len(others))
            parents[node] = Selection(tester).parents(node, others, share, required=parents[node])
        graphs, self.removed_edges = fit_discrete(
            data, parents, kept, tester.score, max_clique_cells, self._unrollable(parents, kept)
        )
        self._past, self._present = graphs[:n_past], [graphs[node] for node in nodes[n_past:]]
        self.has_term = np.zeros_like(has_term)
        for effect, graph in enumerate(graphs[n_past:]):
            for step, cause in (divmod(node, n_series) for node in graph.parents if node < n_past):
                self.has_term[effect, cause, -1 - step] = True

    def unroll(self, steps: Steps) -> DiscreteBayesianNetwork:
        """Return the network of some steps, and of the lags before them."""
        names, horizon, graphs = self._schema.names, len(steps.ticks), self._past.copy()
        schema = self._schema.repeated(node_names(names, self._n_lags, horizon))
        for shift in range(0, horizon * len(names), len(names)):
            for graph in sorted(self._present, key=attrgetter("child")):
                child, *parents = (variable + shift for variable in graph.variables)
                graphs.append(graph._replace(child=child, parents=tuple(parents)))
        if horizon > 1 and not self._fits([graph.parents for graph in graphs], 1):
            raise TooLargeError(
                f"Inference over {horizon} steps would need a table past "
                f"max_clique_cells={self._max_cells:,}. Use fewer steps, or forecast, or fit with "
                "max_clique_cells=None."
            )
        return build_network(schema, graphs)

    def forecast(self, steps: Steps, past: Floats, coverage: float) -> pd.DataFrame:
        """Return each state's probability at each step after `past`, from simulated paths.

        Exact answers would need tables that grow with the horizon.
        """
        n_series, rng = len(self._present), np.random.default_rng(0)
        paths = np.zeros((past.size + n_series, _N_PATHS), dtype=np.int16)
        paths[: past.size] = past.reshape(-1, 1)
        return self._table([self._step(paths, rng) for _ in steps.ticks])

    def predict(self, series: Series) -> pd.DataFrame:
        """Return each state's probability in each row that has its lags, given those."""
        network = self.unroll(Steps.of(series, series.windows(self._n_lags)[:, :1]))
        _, tables = read_network(network)
        codes, n_series = self._unrolled(series).evidence(), len(self._present)
        codes[-n_series:], present = MISSING, np.arange(len(codes) - n_series, len(codes))
        return self._table(Propagator(tables, codes[:, 0] == MISSING).posteriors(codes, present))

    def _step(self, paths: NDArray[np.int16], rng: np.random.Generator) -> Floats:
        """Move the paths on by a step, and return the probabilities that they were drawn with."""
        chances = {}
        for graph in self._present:
            shares = np.bincount(graph.leaves(paths), minlength=len(graph.values)) / _N_PATHS
            chances[graph.child], paths[graph.child] = shares @ graph.values, graph.draw(paths, rng)
        paths[: -len(chances)] = paths[len(chances) :]
        return np.concatenate([chances[node] for node in sorted(chances)])

    def _table(self, rows: ArrayLike) -> pd.DataFrame:
        labels = [(name, s) for name, states in self._schema.state_names.items() for s in states]
        return pd.DataFrame(rows, columns=pd.MultiIndex.from_tuples(labels))

    def _unrollable(self, parents: list[Parents], kept: list[Parents]) -> list[Parents]:
        """Give up the oldest lags, if that lets a few steps fit and costs no link."""
        n_series = len(self._schema.names)
        for oldest in range(0, len(parents) - n_series, n_series):
            fewer = [
                tuple(p for p in own if p >= oldest or p in required)
                for own, required in zip(parents, kept, strict=True)
            ]
            if any(
                len({p % n_series for p in a if p < len(parents) - n_series})
                > len({p % n_series for p in b if p < len(parents) - n_series})
                for a, b in zip(parents[-n_series:], fewer[-n_series:], strict=True)
            ):
                break
            if self._fits(fewer, _AFFORDED_HORIZON):
                return fewer
        return parents

    def _fits(self, parents: list[Parents], n_repeats: int) -> bool:
        """Say whether inference keeps to the bound, if the last step is repeated so often."""
        n_series, families = len(self._schema.names), [(v, *own) for v, own in enumerate(parents)]
        for _ in range(n_repeats - 1):
            families += [tuple(v + n_series for v in family) for family in families[-n_series:]]
        n_states = np.resize(self._schema.n_states, len(families)).tolist()
        return (
            self._max_cells == np.inf
            or not plan_elimination(families, n_states, self._max_cells).core
        )

    def log_likelihoods(self, series: Series) -> Floats:
        """Return the log probability of each row that has its lags, given those."""
        codes = self._unrolled(series).codes
        return np.log([g.values[g.leaves(codes), codes[g.child]] for g in self._present]).sum(
            axis=0
        )

    def scorer(self) -> GTester:
        """Return what scores families of the nodes of one step."""
        return GTester(Counter(self._unrolled(self._series)))

    def _unrolled(self, series: Series) -> Dataset:
        """Return a variable for each node of one step, in the order of `node_names`."""
        names = self._schema.names
        steps = np.arange((self._n_lags + 1) * len(names)).reshape(self._n_lags + 1, -1)
        lagged = series.lagged(self._n_lags).select(steps[::-1].ravel().tolist())
        schema = self._schema.repeated(node_names(names, self._n_lags, 1))
        return replace(lagged, schema=schema).discrete()
