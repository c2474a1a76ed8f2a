"""The stage that adds a hidden class to a network, and chooses how many states it has.

A few classes are *segments*, which are there to be read. `segments` learns the arcs again given the
class, so few remain. Many classes model a *density*. They keep the arcs of the *plain* network,
which has no classes, as far as the clique budget still allows, and `mixture` makes every leaf
depend on the class. Several runs on the same arcs are one class with all their states.
"""

import math
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal, TypeGuard

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from pgmpy_local._threads import map_jobs
from pgmpy_local._typing import Floats, Ints, Parents
from pgmpy_local._warn import warn
from pgmpy_local.bayesian.class_evidence import (
    Figures,
    evidence_table,
    log_likelihoods,
    memberships,
    tables_of,
)
from pgmpy_local.bayesian.mixture import Classes, Mixture
from pgmpy_local.bayesian.network import DecisionGraphNetwork
from pgmpy_local.bayesian.segments import (
    CLEARLY,
    LATENT,
    LEAST_GAIN,
    MOST_SEGMENTS,
    Segments,
    SegmentSearch,
    class_schema,
    standard_error,
    with_class,
)
from pgmpy_local.bayesian.stages import Estimated, Grown, Settings, estimate_all, grow
from pgmpy_local.data import Counter, Dataset
from pgmpy_local.data.limits import MAX_STATES
from pgmpy_local.data.weights import thinned
from pgmpy_local.inference.propagation import RowError
from pgmpy_local.local import estimate
from pgmpy_local.local.effects import keep_effects
from pgmpy_local.model import DecisionGraph, Table
from pgmpy_local.structure import Constraints
from pgmpy_local.structure.budget import most_cells
from pgmpy_local.structure.orders import Found

LatentClasses = int | Literal["auto"] | None

# The classes of the density that "auto" tries. Further runs gain more than further classes would.
_MANY_CLASSES = 32
_HELD_OUT = 0.2  # The share of the rows on which "auto" judges that density.


def are_segments(n_classes: LatentClasses, n_runs: int) -> TypeGuard[int]:
    """Say whether the options ask for a given number of segments."""
    if n_classes is None or n_classes == "auto":
        return False
    return 1 < n_classes <= MOST_SEGMENTS and n_runs == 1


def add_classes(
    data: Dataset,
    plain: Grown,
    constraints: Constraints,
    settings: Settings,
    n_classes: int | Literal["auto"],
    n_runs: int,
) -> tuple[Estimated, pd.DataFrame]:
    """Return the network, and the table of the evidence for each number of classes that was tried.

    The class is the network's last variable, with its states from the largest down. The rows mark
    their drawn cells as `gaps`. The `constraints` end in the class.
    """
    latent = len(data.names)
    search = _ClassSearch(data, plain, constraints, settings, n_runs)
    found = None
    if n_classes != 1 and any(constraints.allows(latent, child) for child in range(latent)):
        found = search.choose() if n_classes == "auto" else search.given(int(n_classes))

    if found and any(latent in graph.parents for graph in found.graphs):
        found = Estimated(_sorted_by_size(found.graphs), found.grown)
    else:
        if n_classes not in (1, "auto"):
            warn(
                f"No column depends on any of {n_classes} classes, as far as the data and the "
                "limits allow, so the network has a single class."
            )
        found = _with_one_class(plain, constraints, settings)
    return found, search.evidence(found)


class _ClassSearch:
    """Fits segments and densities to the same rows, and chooses between them."""

    def __init__(
        self, data: Dataset, plain: Grown, constraints: Constraints, settings: Settings, n_runs: int
    ) -> None:
        self._data = data
        self._plain = plain
        self._constraints = constraints
        self._settings = settings
        self._n_runs = n_runs
        self._latent = len(data.names)
        self._rng = np.random.default_rng(settings.random_state)
        self._search = SegmentSearch(data, plain, constraints, settings, self._rng)
        # Both are by the number of classes.
        self._figures: dict[int, Figures] = {}
        self._held_out: dict[int, float] = {}

        # A clique has to hold the classes of all runs beside any one column.
        room = most_cells(settings.max_clique_cells) / data.schema.n_states.max()
        self._most_classes = int(min(room, MAX_STATES) / n_runs)

    def given(self, n_classes: int) -> Estimated | None:
        """Return the network with that many classes in each run."""
        if are_segments(n_classes, self._n_runs):
            segments = self._search.refined(self._search.given(n_classes))
            self._record(segments)
            return self._estimated(segments)
        if n_classes > self._most_classes:
            raise ValueError(
                f"latent_classes={n_classes} is too many: with n_estimators={self._n_runs}, "
                f"max_clique_cells and the limit of {MAX_STATES:,} states leave room for "
                f"{self._most_classes:,}."
            )
        return self._density(self._with_room_for(n_classes), n_classes)

    def choose(self) -> Estimated | None:
        """Take a density if it predicts held-out rows best, and else the likeliest segments."""
        n_classes = min(_MANY_CLASSES, self._most_classes)
        if n_classes <= MOST_SEGMENTS:
            return self._finished(self._search.likeliest(self._record))

        training = thinned(self._data.row_weights, 1 - _HELD_OUT, self._rng)
        rows = np.flatnonzero(training < self._data.row_weights)
        held_out = self._data.take(rows)
        weights = (self._data.row_weights - training)[rows]
        grown = self._with_room_for(n_classes)
        of_density = log_likelihoods(self._density(grown, n_classes, training).graphs, held_out)

        def density_beats(of_rival: Floats, n_errors: float = CLEARLY) -> bool:
            differences = of_density - of_rival
            return bool(weights @ differences > n_errors * standard_error(differences, weights))

        # The other networks can be read, so they have the benefit of the doubt. But one who asks
        # for several runs wants the best prediction.
        n_errors = CLEARLY if self._n_runs == 1 else 1
        plain = [_refitted(node.graph, self._data, training) for node in self._plain.nodes]
        of_plain = log_likelihoods(plain, held_out)
        if not density_beats(of_plain, n_errors):
            return self._finished(self._search.likeliest(self._record))
        totals = {1: weights @ of_plain, n_classes * self._n_runs: weights @ of_density}

        # Segments take far longer to find, so they are spared if even the most would be too few.
        smaller = self._density(grown, MOST_SEGMENTS, training)
        needs_many = density_beats(log_likelihoods(smaller.graphs, held_out))
        if not needs_many and (segments := self._search.likeliest(self._record)):
            of_segments = log_likelihoods(self._search.refitted(segments, training), held_out)
            if not density_beats(of_segments, n_errors):
                return self._finished(segments)
            totals[segments.n_classes] = weights @ of_segments
        self._held_out = {number: float(total) for number, total in totals.items()}
        return self._density(grown, n_classes)

    def evidence(self, chosen: Estimated) -> pd.DataFrame:
        """Return the table of all that was tried."""
        n_classes = chosen.graphs[-1].values.size
        # One class is the baseline of any comparison. A density that was asked for has none.
        if n_classes == 1 or self._figures or self._held_out:
            # Without a clique budget, a row can have too many gaps to sum out.
            with suppress(RowError):
                self._record(self._search.one_class)

        # A density's leaves share their parameters, so neither BIC nor the evidence applies.
        figures = {n_classes: Figures.of_size(chosen.graphs), **self._figures}
        for n_classes_tried, row in figures.items():
            held_out = self._held_out.get(n_classes_tried, math.nan)
            figures[n_classes_tried] = row._replace(held_out=held_out)
        return evidence_table(figures, n_classes)

    def _record(self, segments: Segments) -> None:
        """Keep the figures of some segments. Their expected rows are too large to keep."""
        graphs = self._estimated(segments).graphs
        self._figures[segments.n_classes] = Figures.of_fit(graphs, self._data, segments.score)

    def _finished(self, segments: Segments | None) -> Estimated | None:
        """Refine and estimate the segments, if any were found."""
        if segments is None:
            return None
        return self._estimated(self._search.refined(segments))

    def _estimated(self, segments: Segments) -> Estimated:
        if segments.n_classes == 1:
            return _with_one_class(self._plain, self._constraints, self._settings)
        return Estimated(estimate_all(segments.grown, self._settings.limits), segments.grown)

    def _with_room_for(self, n_classes: int) -> Grown:
        """Grow the plain nodes again from their parents, with room for the classes of all runs."""
        nodes = self._plain.nodes
        max_indegree = max(0, self._settings.limits.max_indegree - 1)
        settings = self._settings.for_rounds()._replace(
            reserved=self._latent, limits=self._settings.limits._replace(max_indegree=max_indegree)
        )
        arcs = [(parent, child) for child, node in enumerate(nodes) for parent in node.parents]

        # A table keeps the parents that it begins with, so only one that may do so is given any.
        first_parents = []
        for node in nodes:
            is_table = node.gains is None
            is_kept = is_table and len(node.parents) <= max_indegree
            first_parents.append(node.parents if is_kept else ())
        found = Found(self._search.order(self._plain), [*first_parents, ()], 0.0)

        rows = with_class(self._data, n_classes * self._n_runs)
        return grow(Counter(rows), self._constraints.among(arcs), found, settings)

    def _density(self, grown: Grown, n_classes: int, weights: Floats | None = None) -> Estimated:
        """Return the network of all runs, with an arc from the class wherever that pays."""
        mixture = self._search.mixture(grown, weights)
        runs = self._runs(mixture, n_classes)
        mean_gains = np.mean([mixture.gains(run) for run in runs], axis=0)
        gains = dict(zip(self._search.children, mean_gains, strict=True))

        required, optional = [], []
        for child in sorted(gains, key=gains.__getitem__, reverse=True):
            has_room = len(grown.nodes[child].parents) < self._settings.limits.max_indegree
            if self._latent in self._constraints.required[child]:
                required.append(child)
            elif has_room and gains[child] > LEAST_GAIN:
                optional.append(child)
        graphs = mixture.network(runs, {*required, *grown.budget.with_room(optional)})

        if weights is None and any(self._constraints.required):
            of_all_runs = np.hstack([run.memberships for run in runs])
            counter = Counter(self._search.expected_rows(of_all_runs, graphs))
            for child, given in enumerate(self._constraints.required):
                graphs[child] = keep_effects(graphs[child], counter, given, self._settings.limits)

        def score(child: int, parents: Parents) -> float:
            columns = tuple(parent for parent in parents if parent != self._latent)
            gain = gains[child] if self._latent in parents else 0.0
            return grown.score(child, columns) + gain

        return Estimated(graphs, grown._replace(score=score))

    def _runs(self, mixture: Mixture, n_classes: int) -> list[Classes]:
        seeds = self._rng.integers(2**63, size=self._n_runs)
        jobs = [(mixture, n_classes, seed) for seed in seeds]
        # joblib would ignore a cluster if it were asked for one job.
        n_jobs = None if self._settings.n_jobs == 1 else self._settings.n_jobs
        return map_jobs(_run, jobs, n_jobs, "run", self._settings.show_progress, prefer="threads")


def _run(mixture: Mixture, n_classes: int, seed: int) -> Classes:
    return mixture.fit(mixture.start(n_classes, np.random.default_rng(seed)))


def _refitted(graph: DecisionGraph, data: Dataset, weights: Floats) -> DecisionGraph:
    """Estimate a graph's leaves from the rows in which its child is observed."""
    counts = graph.counts(data.codes, weights * ~data.is_blank[graph.child])
    return estimate(graph._replace(values=counts), is_ordered=data.schema.is_ordered[graph.child])


def _with_one_class(plain: Grown, constraints: Constraints, settings: Settings) -> Estimated:
    """Return the plain network beside a class of one state, which keeps its required arcs."""
    latent = len(plain.nodes)
    graphs = estimate_all(plain, settings.limits)
    for child, graph in enumerate(graphs):
        if latent in constraints.required[child]:
            parents = (*graph.parents, latent)
            graphs[child] = graph._replace(parents=parents, leaf_of=graph.leaf_of[..., None])
    return Estimated([*graphs, DecisionGraph.root(latent, np.ones(1))], plain)


def _sorted_by_size(graphs: Sequence[DecisionGraph]) -> list[DecisionGraph]:
    """Sort the states of the class, which is the last variable, from the likeliest down."""
    return _with_classes(graphs, (-graphs[-1].values[0]).argsort(kind="stable"))


def matched_classes(
    graphs: Sequence[DecisionGraph], original: DecisionGraphNetwork, data: Dataset
) -> list[DecisionGraph]:
    """Order a refit's classes so that as many rows as possible stay in their original class."""
    n_classes = original.get_cardinality(LATENT)
    if graphs[-1].values.size == 1:  # It found no classes, so they are all alike.
        return _with_classes(graphs, np.zeros(n_classes, dtype=np.intp))

    position = class_schema(data.schema, n_classes).position
    before = [
        Table(tuple(position[name] for name in cpd.variables), cpd.values) for cpd in original.cpds
    ]
    before.sort(key=lambda table: table.variables[0])
    shared = memberships(before, data).T * data.row_weights @ memberships(tables_of(graphs), data)
    _, order = linear_sum_assignment(shared, maximize=True)
    return _with_classes(graphs, order)


def _with_classes(graphs: Sequence[DecisionGraph], order: Ints) -> list[DecisionGraph]:
    """Put the classes in an order. One that is listed several times is shared out equally."""
    *columns, root = graphs
    for i, graph in enumerate(columns):
        if root.child in graph.parents:
            axis = graph.parents.index(root.child)
            columns[i] = graph._replace(leaf_of=graph.leaf_of.take(order, axis))
    n_parts = np.bincount(order)[order]
    counts = None if root.leaf_counts is None else root.leaf_counts[:, order] / n_parts
    return [*columns, root._replace(values=root.values[:, order] / n_parts, leaf_counts=counts)]
