"""Nominal series as a Markov chain, whose transitions are decision-graph CPDs over the lags."""

from collections.abc import Hashable
from dataclasses import replace

import numpy as np
import pandas as pd
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.bayesian.cpd import CPDFactory, DecisionGraphCPD
from pgmpy_local.bayesian.likelihood import log_probabilities
from pgmpy_local.data import Counter, Dataset, TooLargeError
from pgmpy_local.elimination import plan_elimination
from pgmpy_local.granger.nodes import lag_parents, node_names
from pgmpy_local.regression.discrete import fit_discrete
from pgmpy_local.regression.g_test import GTester
from pgmpy_local.regression.lagging import Moment, Series
from pgmpy_local.regression.selection import Selection
from pgmpy_local.structure import add_structure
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
        self._names, self._max_cells = series.data.names, most_cells(max_clique_cells)
        n_series, _, self._n_lags = has_term.shape
        data, n_past = self._unrolled(series), n_series * self._n_lags
        tester = GTester(Counter(data))

        parents = lag_parents(has_term)
        for node, given in enumerate(parents):
            others = np.arange(n_past if node >= n_past else 0, node)
            share = level / max(1, len(others))
            parents[node] = Selection(tester).parents(node, others, share, required=given)
        kept = lag_parents(has_term & required[:, :, None])
        model, parents, self.removed_edges = fit_discrete(
            data, parents, kept, tester.score, max_clique_cells
        )
        self._cpds, self._position = model.cpds, {node: i for i, node in enumerate(data.names)}
        self._states, self.has_term = data.states[:n_series], np.zeros_like(has_term)
        for effect, family in enumerate(parents[n_past:]):
            for step, cause in (divmod(node, n_series) for node in family if node < n_past):
                self.has_term[effect, cause, -1 - step] = True

    def unroll(self, horizon: int, start: Moment) -> DiscreteBayesianNetwork:
        """Return the network of that many steps, and of the lags before them."""
        n_series = len(self._names)
        nodes = node_names(self._names, self._n_lags, horizon)
        states = self._states * (self._n_lags + horizon)
        copies = [(cpd, 0) for cpd in self._cpds[:-n_series]]
        copies += [(cpd, s * n_series) for s in range(horizon) for cpd in self._cpds[-n_series:]]
        families = [[self._position[v] + shift for v in cpd.variables] for cpd, shift in copies]
        parents = [tuple(family[1:]) for family in families]
        is_bounded = self._max_cells < np.inf
        if is_bounded and plan_elimination(families, list(map(len, states)), self._max_cells).core:
            raise TooLargeError(
                f"Inference over {horizon} steps would need a table past "
                f"max_clique_cells={self._max_cells:,}. Use fewer steps, or forecast, or fit with "
                "max_clique_cells=None."
            )
        factory = CPDFactory(dict(zip(nodes, states, strict=True)))
        model = add_structure(DiscreteBayesianNetwork(), nodes, parents)
        for (cpd, _), family in zip(copies, families, strict=True):
            names = [nodes[node] for node in family]
            # pgmpy's fit_update scrambles a CPD whose parents are not sorted.
            axes = [0, *sorted(range(1, len(names)), key=names.__getitem__)]
            values = np.asarray(cpd.values).transpose(axes).copy()
            model.cpds.append(factory.make(DecisionGraphCPD, [names[a] for a in axes], values))
        return model

    def forecast(self, horizon: int, start: Moment, past: Floats, coverage: float) -> pd.DataFrame:
        """Return each state's probability at each step after `past`, from simulated paths.

        Exact answers would need tables that grow with the horizon.
        """
        n_series, rng = len(self._names), np.random.default_rng(0)
        window = [np.full(_N_PATHS, code, dtype=np.int16) for code in past.ravel()]
        rows = []
        for _ in range(horizon):
            row: list[float] = []
            for cpd in self._cpds[-n_series:]:
                given = tuple(window[self._position[parent]] for parent in cpd.variables[1:])
                draws, codes, below = rng.random(_N_PATHS), np.zeros(_N_PATHS, np.int16), 0.0
                for table in np.asarray(cpd.values):
                    row.append(table[given].mean())
                    below = below + table[given]
                    codes += draws > below
                window.append(np.minimum(codes, cpd.variable_card - 1))
            rows.append(row)
            del window[:n_series]
        labels = [
            (name, s)
            for name, states in zip(self._names, self._states, strict=True)
            for s in states
        ]
        return pd.DataFrame(rows, columns=pd.MultiIndex.from_tuples(labels))

    def log_likelihoods(self, series: Series) -> Floats:
        """Return the log probability of each row that has its lags, given those."""
        return log_probabilities(self._cpds[-len(self._names) :], self._unrolled(series))

    def scorer(self, series: Series) -> GTester:
        """Return what scores families of the nodes of one step."""
        return GTester(Counter(self._unrolled(series)))

    def _unrolled(self, series: Series) -> Dataset:
        """Return a variable for each node of one step, in the order of `node_names`."""
        steps = np.arange((self._n_lags + 1) * len(self._names)).reshape(self._n_lags + 1, -1)
        lagged = series.lagged(self._n_lags).select(steps[::-1].ravel().tolist())
        names = list[Hashable](node_names(self._names, self._n_lags, 1))
        return replace(lagged, names=names).discrete()
