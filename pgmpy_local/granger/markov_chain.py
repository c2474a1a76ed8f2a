"""Nominal series as a Markov chain, whose transitions are decision-graph CPDs over the lags.

Nodes are numbered as in `unrolled_names`: step by step from the oldest lag, with the present last.
With a trend or a season, each stratum of the `Calendar` has its own transitions. The calendar is
known, so it is no node: each step of a network gets the transitions of its stratum.
"""

from dataclasses import replace
from functools import cache
from itertools import combinations

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._typing import Bools, Floats, Ints, Parents
from pgmpy_local.bayesian.network import build_network
from pgmpy_local.data import MISSING, Counter, Dataset, TooLargeError
from pgmpy_local.data.limits import MAX_OPTIONAL_WORK
from pgmpy_local.granger.calendar_strata import Calendar
from pgmpy_local.granger.links import lag_parents, step_by_step, unrolled_names
from pgmpy_local.granger.terms import Steps, Terms
from pgmpy_local.inference import Propagator
from pgmpy_local.inference.planning import plan_elimination
from pgmpy_local.linear.selection import Selection
from pgmpy_local.model import DecisionGraph, DiscreteNetwork
from pgmpy_local.model.node import without
from pgmpy_local.regression.discrete import fit_discrete
from pgmpy_local.regression.g_test import GTester, g_test
from pgmpy_local.series.lagging import Series
from pgmpy_local.structure.budget import MaxCliqueCells, most_cells

# This gives a forecast's probabilities a standard error of at most 0.002.
_N_PATHS = 100_000

# A network that cannot be unrolled over a few steps is of little use, so old lags give way to that.
_AFFORDED_HORIZON = 3


class MarkovChain:
    """Fits each series on the lags that `has_lag` marks.

    As in `Autoregression`, arcs within a step and among the lags are added where significant. Those
    within a step follow the `order`.

    Attributes
    ----------
    has_lag, removed_edges
        The lags that the clique budget left, and the arcs that it refused.
    same_step : array of shape (n_series, n_series, 2)
        For each pair, NaN in place of a correlation, and the p-value of G given both their lags.
    """

    def __init__(
        self,
        series: Series,
        terms: Terms,
        has_lag: Bools,
        is_required: Bools,
        order: Ints,
        level: float,
        max_clique_cells: MaxCliqueCells,
    ) -> None:
        self._series = series
        self._schema = series.data.schema
        self._max_cells = most_cells(max_clique_cells)
        self._n_series, _, self.n_lags = has_lag.shape
        self._n_past = self._n_series * self.n_lags

        data = self._unrolled(series)
        self._calendar = Calendar(series, terms)
        dated, calendar = self._calendar.added_to(data, self._steps(series))
        tester = GTester(Counter(dated))
        parents = lag_parents(has_lag)
        self.same_step = self._same_step_tests(dated, parents, calendar)

        # A lag node may have any earlier one for a parent, and a series any earlier of its step.
        nodes = step_by_step(order, self.n_lags + 1)
        for place, node in enumerate(nodes.tolist()):
            first = self._n_past if node >= self._n_past else 0
            candidates = nodes[first:place]
            own_level = level / max(1, len(candidates))
            given = calendar if node >= self._n_past else ()
            chosen = Selection(tester).parents(
                node, candidates, own_level, required=given + parents[node]
            )
            parents[node] = chosen[len(given) :]

        required = lag_parents(has_lag & is_required[:, :, None])
        afforded = self._unrollable(parents, required)
        graphs, self.removed_edges = fit_discrete(
            data, parents, required, tester.score, max_clique_cells, afforded
        )
        self._past = graphs[: self._n_past]
        present = [graphs[node] for node in nodes[self._n_past :]]
        self._by_stratum = [present]
        if calendar:
            self._by_stratum = self._dated(present, dated, required, tester)

        self.has_lag = np.zeros_like(has_lag)
        for effect, graph in enumerate(graphs[self._n_past :]):
            for parent in graph.parents:
                step, cause = divmod(parent, self._n_series)
                if step < self.n_lags:
                    self.has_lag[effect, cause, self.n_lags - 1 - step] = True

    def unroll(self, steps: Steps) -> DiscreteBayesianNetwork:
        """Return the network of some steps, and of the lags before them."""
        horizon = len(steps.ticks)
        graphs = self._past.copy()
        for step, stratum in enumerate(self._calendar.strata(steps)):
            for graph in sorted(self._by_stratum[stratum], key=lambda graph: graph.child):
                child, *parents = (node + step * self._n_series for node in graph.variables)
                graphs.append(graph._replace(child=child, parents=tuple(parents)))

        if horizon > 1 and not self._fits([graph.parents for graph in graphs], n_repeats=1):
            raise TooLargeError(
                f"Inference over {horizon} steps would need a table past "
                f"max_clique_cells={self._max_cells:,}. Use fewer steps, or forecast, or fit with "
                "max_clique_cells=None."
            )
        nodes = unrolled_names(self._schema.names, self.n_lags, horizon)
        return build_network(self._schema.repeated(nodes), graphs)

    def forecast(self, steps: Steps, pasts: Floats, coverage: float) -> pd.DataFrame:
        """Return each state's probability at each step after the `pasts`, from simulated paths.

        Exact answers would need tables that grow with the horizon.
        """
        n_runs = pasts.shape[2]

        @cache  # Many runs of a panel end alike.
        def simulated(past: tuple[float, ...], strata: tuple[int, ...]) -> list[Floats]:
            rng = np.random.default_rng(0)
            paths = np.zeros((self._n_past + self._n_series, _N_PATHS), dtype=np.int16)
            paths[: self._n_past] = np.reshape(past, (-1, 1))
            return [self._step(paths, stratum, rng) for stratum in strata]

        by_run = map(tuple, pasts.reshape(-1, n_runs).T)
        strata = map(tuple, self._calendar.strata(steps).reshape(n_runs, -1))
        return self._table(np.vstack(list(map(simulated, by_run, strata))))

    def predict(self, series: Series) -> pd.DataFrame:
        """Return each state's probability in each row that has its lags, given those."""
        windows = series.windows(self.n_lags)
        codes = self._unrolled(series).evidence()
        present = np.arange(self._n_past, len(codes))
        codes[present] = MISSING
        chances = np.empty((codes.shape[1], self._schema.n_states.sum()))
        for _, rows in self._rows_by_stratum(series):
            tables = DiscreteNetwork.of(self.unroll(Steps.of(series, windows[:, rows[:1]]))).nodes
            propagator = Propagator(tables, codes[:, 0] == MISSING)
            chances[rows] = propagator.posteriors(codes.take(rows, axis=1), present)
        return self._table(chances)

    def log_likelihoods(self, series: Series) -> Floats:
        """Return the log probability of each row that has its lags, given those."""
        codes = self._unrolled(series).codes
        logs = np.zeros(codes.shape[1])
        for stratum, rows in self._rows_by_stratum(series):
            own = codes[:, rows]
            for graph in self._by_stratum[stratum]:
                logs[rows] += np.log(graph.values[graph.leaves(own), own[graph.child]])
        return logs

    def scorer(self) -> GTester:
        """Return what scores families of the nodes of one step."""
        return GTester(Counter(self._unrolled(self._series)))

    def _dated(
        self, present: list[DecisionGraph], dated: Dataset, required: list[Parents], tester: GTester
    ) -> list[list[DecisionGraph]]:
        """Fit the transitions again with the calendar for a parent, and return each stratum's."""
        calendar = len(dated.names) - 1
        n_strata = self._calendar.n_strata
        parents: list[Parents] = [()] * len(dated.names)
        for graph in present:
            # The calendar is in no clique, so the budget does not bound the table that it is in.
            fits = graph.leaf_of.size * n_strata <= MAX_OPTIONAL_WORK
            parents[graph.child] = graph.parents + (calendar,) * fits
        graphs, _ = fit_discrete(dated, parents, [*required, ()], tester.score, None)
        return [
            [_given(graphs[graph.child], calendar, stratum) for graph in present]
            for stratum in range(n_strata)
        ]

    def _steps(self, series: Series) -> Steps:
        return Steps.of(series, series.windows(self.n_lags))

    def _rows_by_stratum(self, series: Series) -> list[tuple[int, Ints]]:
        strata = self._calendar.strata(self._steps(series))
        return [(own, np.flatnonzero(strata == own)) for own in np.unique(strata).tolist()]

    def _same_step_tests(self, data: Dataset, parents: list[Parents], calendar: Parents) -> Floats:
        tests = np.full((self._n_series, self._n_series, 2), np.nan)
        for a, b in combinations(range(self._n_series), 2):
            first = self._n_past + a
            second = self._n_past + b
            given = calendar + tuple(sorted({*parents[first], *parents[second]}))
            tests[a, b, 1] = tests[b, a, 1] = g_test(data, first, given, (second,)).p_value
        return tests

    def _step(self, paths: NDArray[np.int16], stratum: int, rng: np.random.Generator) -> Floats:
        """Move the paths on by a step, and return the probabilities that they were drawn with."""
        chances = {}
        for graph in self._by_stratum[stratum]:
            shares = np.bincount(graph.leaves(paths), minlength=len(graph.values)) / _N_PATHS
            chances[graph.child] = shares @ graph.values
            paths[graph.child] = graph.draw(paths, rng)
        paths[: self._n_past] = paths[self._n_series :]
        return np.concatenate([chances[node] for node in sorted(chances)])

    def _table(self, rows: ArrayLike) -> pd.DataFrame:
        labels = [(name, s) for name, states in self._schema.state_names.items() for s in states]
        return pd.DataFrame(rows, columns=pd.MultiIndex.from_tuples(labels))

    def _unrollable(self, parents: list[Parents], required: list[Parents]) -> list[Parents]:
        """Give up the oldest lags, if that lets a few steps fit and costs no link."""
        for oldest in range(0, self._n_past, self._n_series):
            fewer = [
                tuple(parent for parent in own if parent >= oldest or parent in own_required)
                for own, own_required in zip(parents, required, strict=True)
            ]
            if self._links(fewer) != self._links(parents):
                break
            if self._fits(fewer, _AFFORDED_HORIZON):
                return fewer
        return parents

    def _links(self, parents: list[Parents]) -> list[set[int]]:
        """Return the series whose lags are among each series' parents."""
        return [
            {parent % self._n_series for parent in own if parent < self._n_past}
            for own in parents[self._n_past :]
        ]

    def _fits(self, parents: list[Parents], n_repeats: int) -> bool:
        """Say whether inference keeps to the budget, if the last step is there so many times."""
        if self._max_cells == np.inf:
            return True
        families = [(child, *own) for child, own in enumerate(parents)]
        for _ in range(n_repeats - 1):
            last_step = families[-self._n_series :]
            families += [tuple(node + self._n_series for node in family) for family in last_step]
        n_states = np.resize(self._schema.n_states, len(families)).tolist()
        return not plan_elimination(families, n_states, self._max_cells).core

    def _unrolled(self, series: Series) -> Dataset:
        """Return a variable for each node of one step and its lags."""
        by_lag = np.arange(self._n_past + self._n_series).reshape(-1, self._n_series)
        lagged = series.lagged(self.n_lags).select(by_lag[::-1].ravel().tolist())
        nodes = unrolled_names(self._schema.names, self.n_lags, horizon=1)
        return replace(lagged, schema=self._schema.repeated(nodes)).discrete()


def _given(graph: DecisionGraph, parent: int, state: int) -> DecisionGraph:
    """Return the graph for one state of a parent, with only the leaves that it reaches."""
    if parent not in graph.parents:
        return graph
    leaf_of = graph.leaf_of.take(state, axis=graph.parents.index(parent))
    leaves, renumbered = np.unique(leaf_of, return_inverse=True)
    others = without(graph.parents, parent)
    counts = None if graph.leaf_counts is None else graph.leaf_counts[leaves]
    leaf_of = renumbered.reshape(np.shape(leaf_of))
    return DecisionGraph(graph.child, others, leaf_of, graph.values[leaves], counts)
