"""A few hidden classes, and the arcs that remain within them, by structural EM.

Each round fits the classes under the current arcs, with `Mixture`. It then stacks a copy of each
row for each class, weighted by its membership, and gives those *expected rows* to the usual stages.
To them the class is a column like any other, except that it has no parents.

The nodes' scores are the evidence of the expected rows. Exchanging their likelihood for that of the
real rows gives about the evidence of those, which says how many classes there are. See Cheeseman
and Stutz, "Bayesian classification (AutoClass)" (1996).
"""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations
from operator import attrgetter
from typing import NamedTuple

import numpy as np

from pgmpy_local._threads import has_passed, progress
from pgmpy_local._typing import Floats, Ints
from pgmpy_local._warn import warn
from pgmpy_local.bayesian.em import drawn_again
from pgmpy_local.bayesian.mixture import Classes, Mixture
from pgmpy_local.bayesian.stages import Grown, Settings, estimate_all, find_order, grow
from pgmpy_local.data import MISSING, Counter, Dataset, Schema, Variable
from pgmpy_local.inference import Propagator, Table
from pgmpy_local.inference.propagation import Codes
from pgmpy_local.local import estimate
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import Constraints
from pgmpy_local.structure.budget import most_cells

LATENT = "latent_class"
MOST_SEGMENTS = 12

_N_STARTS, _TRIAL_STEPS, _MAX_STEPS, _EXACT_STEPS = 8, 15, 100, 6
_TOLERANCE = 2e-5  # In nats a row.
_MAX_ROUNDS = 4
_MANY_COLUMNS = 50
_PATIENCE = 2  # The classes in a row that may fail to pay.
_LEAST_MEMBERSHIP = 0.005
# In nats. An arc from the class has paid as if the class were seen, and picked from many parents.
_REFUND = 2.0
_LEAST_CHILDREN = 3  # With fewer, a class says no more than an arc would.

_by_score = attrgetter("score")


class Segments(NamedTuple):
    """The nodes given the class, which is the last variable, and the memberships behind them."""

    grown: Grown
    memberships: Floats
    score: float


class SegmentSearch:
    """Finds classes in some rows, whose drawn cells are marked as `gaps`.

    The `constraints` have the class as their last variable.
    """

    def __init__(
        self, data: Dataset, constraints: Constraints, settings: Settings, rng: np.random.Generator
    ) -> None:
        self._data, self._constraints, self._rng = data, constraints, rng
        self._settings = settings._replace(n_restarts=0, show_progress=False)
        self._shows_progress, self._latent = settings.show_progress, len(data.names)
        self.children = [v for v in range(self._latent) if constraints.allows(self._latent, v)]

    def mixture(self, grown: Grown, weights: Floats | None = None) -> Mixture:
        """Return EM under some nodes, from which any class is taken out."""
        data, latent = self._data, self._latent
        if data.gaps is not None and any(latent in node.parents for node in grown.nodes):
            # Parents that were drawn under other arcs would confirm those.
            rows = with_class(data, grown.nodes[latent].graph.values.shape[1])
            is_open = np.pad(data.gaps, ((0, 1), (0, 0)), constant_values=True)
            rows = drawn_again(rows, is_open, estimate_all(grown, merge=False), self._rng)
            data = replace(data, codes=rows.codes[:latent])
        graphs = [node.graph.without(latent) for node in grown.nodes[:latent]]
        weights = data.row_weights if weights is None else weights
        return Mixture(data, graphs, self.children, weights, self._settings.deadline())

    def order(self, grown: Grown) -> list[int]:
        """Return the order of some nodes, with the class first."""
        names = (name for name in grown.along.order if name != LATENT)
        return [self._latent, *self._data.schema.positions(names)]

    def given(self, n_classes: int, plain: Grown) -> Segments:
        """Find that many classes, beginning with the nodes that have none."""
        return self._find(n_classes, plain, None, self._constraints)

    def likeliest(self, plain: Grown) -> Segments | None:
        """Add one class at a time while that pays. Return None if one class is best.

        Among many columns, arcs join only the families of the `plain` nodes, to save time.
        """
        near = self._constraints
        if self._latent > _MANY_COLUMNS:
            families = ((self._latent, *node.graph.variables) for node in plain.nodes)
            near = near.among(pair for own in families for pair in combinations(own, 2))
        found = best = Segments(
            plain, np.ones((len(self._data.row_weights), 1)), self._score(plain)
        )
        most = int(min(MOST_SEGMENTS, most_cells(self._settings.max_clique_cells) / 2))
        for n_classes in progress(range(2, most + 1), "class", self._shows_progress):
            if n_classes > best.memberships.shape[1] + _PATIENCE:
                break
            if self._is_late():
                warn(f"time_limit ran out before {n_classes} classes could be tried.")
                break
            found = self._find(n_classes, found.grown, found.memberships, near)
            best = found if found.score > best.score + 1 else best
        return None if best.grown is plain else best

    def refined(self, segments: Segments) -> Segments:
        """Take further rounds with all arcs allowed, for as long as the score rises."""
        for _ in range(_MAX_ROUNDS):
            if self._is_late():
                break
            found = self._again(segments, self._constraints)
            gain, segments = found.score - segments.score, max(segments, found, key=_by_score)
            if gain < 1:
                break
        return segments

    def estimate(self, segments: Segments, weights: Floats | None = None) -> list[DecisionGraph]:
        """Return the graphs of probabilities, after some steps of EM under exactly their leaves."""
        graphs = [node.graph for node in segments.grown.nodes]
        data = self._data if weights is None else replace(self._data, weights=weights)
        for step in range(0 if self._is_late() else _EXACT_STEPS):
            means = [estimate(graph, merge=False) for graph in graphs]
            engine, codes = _question(means, data)
            rows = self._expected_rows(
                data, engine.posteriors(codes, np.array([self._latent])), means
            )
            share = 1 if rows.gaps is None else 1 / (step + 1)  # Drawn cells are noisy.
            for i, graph in enumerate(graphs):
                counts = graph.counts(rows.codes, rows.weights)
                graphs[i] = graph._replace(values=graph.values + share * (counts - graph.values))
        return list(map(estimate, graphs))

    def _find(
        self, n_classes: int, start: Grown, fewer: Floats | None, constraints: Constraints
    ) -> Segments:
        """Try random starts, and each way to split one of `fewer` classes.

        The arcs of `start` may stand in for a class, but without them a class may stand in for an
        arc. So it tries both.
        """
        mixture, rng = self.mixture(start), self._rng
        starts = [] if fewer is None else [_split(fewer, k, rng) for k in range(n_classes - 1)]
        starts += [
            mixture.start(n_classes, rng) for _ in range(max(2, _N_STARTS - 2 * len(starts)))
        ]
        fresh = self._round(mixture.without_arcs, starts, start, constraints)
        rivals = [fresh, self._again(fresh, constraints)]
        if mixture is not mixture.without_arcs:
            rivals.append(self._round(mixture, starts, start, constraints))
        return max(rivals, key=_by_score)

    def _again(self, segments: Segments, constraints: Constraints) -> Segments:
        mixture = self.mixture(segments.grown)
        return self._round(mixture, [segments.memberships], segments.grown, constraints)

    def _round(
        self, mixture: Mixture, starts: list[Floats], grown: Grown, constraints: Constraints
    ) -> Segments:
        """Fit the classes from the most promising memberships, and grow the nodes given those."""
        tries = (mixture.fit(memberships, _TRIAL_STEPS) for memberships in starts)
        classes = max(tries, key=attrgetter("log_likelihood"))
        classes = mixture.fit(classes.memberships, _MAX_STEPS, _TOLERANCE * self._data.n_rows)
        grown = self._grow(mixture, classes, grown, constraints)
        return Segments(grown, classes.memberships, self._score(grown))

    def _grow(
        self, mixture: Mixture, classes: Classes, start: Grown, constraints: Constraints
    ) -> Grown:
        graphs = [] if self._data.gaps is None else mixture.network([classes], self.children)
        rows = self._expected_rows(self._data, classes.memberships, graphs)
        # The search for an order is far quicker on rows without weights, so it gets an even sample.
        n_drawn = math.ceil(min(self._data.n_rows, self._settings.sample_rows))
        totals = rows.row_weights.cumsum()
        places = (np.arange(n_drawn) + self._rng.random(n_drawn)) / n_drawn * totals[-1]
        drawn = replace(rows.take(totals[:-1].searchsorted(places)), weights=None)
        found = find_order(Counter(drawn), constraints, self._settings, start=self.order(start))
        return grow(Counter(rows), constraints, found, self._settings)

    def _expected_rows(
        self, data: Dataset, memberships: Floats, graphs: Sequence[DecisionGraph]
    ) -> Dataset:
        """Return a copy of each row for each of its classes, with its gaps drawn given that."""
        kept = np.where(memberships < _LEAST_MEMBERSHIP, 0, memberships)
        rows, classes = np.nonzero(kept)
        stacked = with_class(data.take(rows), memberships.shape[1], classes)
        shares = kept[rows, classes] / kept.sum(axis=1)[rows]
        stacked = replace(stacked, weights=stacked.row_weights * shares)
        if stacked.gaps is None:
            return stacked
        return drawn_again(stacked, stacked.gaps, graphs, self._rng)

    def _score(self, grown: Grown) -> float:
        """Return about the log evidence of some nodes."""
        graphs = estimate_all(grown, merge=False)
        score = self._data.row_weights @ log_likelihoods(graphs, self._data)
        for node, graph in zip(grown.nodes, graphs, strict=True):
            score += node.score - (node.graph.values * np.log(graph.values)).sum()
        n_children = sum(self._latent in node.parents for node in grown.nodes)
        return float(score + _REFUND * n_children * (n_children >= _LEAST_CHILDREN))

    def _is_late(self) -> bool:
        return has_passed(self._settings.deadline())


def class_schema(schema: Schema, n_classes: int) -> Schema:
    """Return a schema with the class as its last variable."""
    return replace(schema, variables=[*schema.variables, Variable(LATENT, list(range(n_classes)))])


def with_class(data: Dataset, n_classes: int, codes: Ints | int = 0) -> Dataset:
    """Return the rows with the class as their last variable."""
    stacked = np.vstack([data.codes, np.full(data.codes.shape[1], codes, np.uint16)])
    gaps = None if data.gaps is None else np.pad(data.gaps, ((0, 1), (0, 0)))
    return Dataset(class_schema(data.schema, n_classes), stacked, data.weights, gaps)


def log_likelihoods(graphs: Sequence[DecisionGraph], data: Dataset) -> Floats:
    """Return the log probability of each row's observed cells, with any class summed out."""
    engine, codes = _question(graphs, data)
    return engine.log_likelihoods(codes)


def _question(graphs: Sequence[DecisionGraph], data: Dataset) -> tuple[Propagator, Codes]:
    """Return the engine of a network, and the rows with their gaps and any class missing."""
    codes = np.full((len(graphs), data.codes.shape[1]), MISSING, np.int32)
    codes[: len(data.codes)] = data.evidence()
    tables = [Table(graph.variables, graph.table()) for graph in graphs]
    return Propagator(tables, (codes == MISSING).any(axis=1)), codes


def _split(memberships: Floats, parted: int, rng: np.random.Generator) -> Floats:
    """Give a new class a random half of an old one's rows."""
    moved = memberships[:, parted] * rng.integers(2, size=len(memberships))
    larger = np.column_stack([memberships, moved])
    larger[:, parted] -= moved
    return larger
