"""The stage that adds a hidden class to a network, and chooses how many states it has.

A *few* classes are segments to be read. `segments` learns the arcs again given the class, so few
remain. *Many* classes model a density. They keep the arcs of the network without classes, as far as
the clique budget still allows, and `mixture` makes every leaf depend on the class. Several runs on
the same arcs are one class with all their states.
"""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from pgmpy_local._threads import map_jobs
from pgmpy_local._typing import Floats, Parents
from pgmpy_local._warn import warn
from pgmpy_local.bayesian.mixture import Classes, Mixture
from pgmpy_local.bayesian.segments import (
    MOST_SEGMENTS,
    Segments,
    SegmentSearch,
    log_likelihoods,
    with_class,
)
from pgmpy_local.bayesian.stages import Grown, Settings, estimate_all, grow
from pgmpy_local.data import Counter, Dataset
from pgmpy_local.data.limits import MAX_STATES
from pgmpy_local.data.weights import thinned
from pgmpy_local.local import estimate
from pgmpy_local.local.scoring import without
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import Constraints
from pgmpy_local.structure.budget import most_cells
from pgmpy_local.structure.orders import Found

LatentClasses = int | Literal["auto"] | None

_SOME, _MANY = 8, 32  # The classes that held-out rows compare.
_HELD_OUT = 0.2
_CLEARLY, _SURELY = 2.0, 3.0  # In standard errors.
_N_STEPS = 25  # More would fit the training rows better, but hardly any others.
_LEAST_GAIN = 1.0  # In nats, for an arc from the class.


class Latent(NamedTuple):
    """Each variable's graph of probabilities, with the class last, and how they were grown."""

    graphs: list[DecisionGraph]
    grown: Grown


class ClassSearch:
    """Adds classes to the `plain` nodes of some rows, whose drawn cells are marked as `gaps`.

    The `constraints` have the class as their last variable.
    """

    def __init__(
        self, data: Dataset, plain: Grown, constraints: Constraints, settings: Settings, n_runs: int
    ) -> None:
        self._data, self._plain, self._constraints = data, plain, constraints
        self._settings, self._n_runs, self._latent = settings, n_runs, len(data.names)
        self._rng = np.random.default_rng(settings.random_state)
        self._search = SegmentSearch(data, constraints, settings, self._rng)
        self._required = [v for v, own in enumerate(constraints.required) if self._latent in own]
        room = most_cells(settings.max_clique_cells) / data.schema.n_states.max()
        self._most_classes = int(min(room, MAX_STATES) / n_runs)

    def run(self, n_classes: int | Literal["auto"]) -> Latent:
        """Return the network, with its classes from the largest down."""
        found = None
        if self._search.children and n_classes != 1:
            found = self._choose() if n_classes == "auto" else self._given(int(n_classes))
        if found and any(self._latent in graph.parents for graph in found.graphs):
            return found._replace(graphs=_by_size(found.graphs))
        if n_classes not in (1, "auto"):
            warn(
                f"No column depends on any of {n_classes} classes, as far as the data and the "
                "limits allow, so the network has a single class."
            )
        graphs = estimate_all(self._plain)
        for child in self._required:
            parents, leaf_of = (*graphs[child].parents, self._latent), graphs[child].leaf_of
            graphs[child] = graphs[child]._replace(parents=parents, leaf_of=leaf_of[..., None])
        return Latent([*graphs, DecisionGraph.root(self._latent, np.ones(1))], self._plain)

    def _given(self, n_classes: int) -> Latent:
        if n_classes <= MOST_SEGMENTS and self._n_runs == 1:
            return self._few(self._search.given(n_classes, self._plain))
        if n_classes > self._most_classes:
            raise ValueError(
                f"latent_classes={n_classes} is too many: with n_estimators={self._n_runs}, "
                f"max_clique_cells and the limit of {MAX_STATES:,} states leave room for "
                f"{self._most_classes:,}."
            )
        return self._side_by_side(self._narrowed(n_classes), n_classes)

    def _choose(self) -> Latent | None:
        """Take many classes if they predict held-out rows better, and else the likeliest few."""
        search, weights = self._search, self._data.row_weights
        if (n_many := min(_MANY, self._most_classes)) <= _SOME:
            return self._few(segments) if (segments := search.likeliest(self._plain)) else None
        seen = thinned(weights, 1 - _HELD_OUT, self._rng)
        rows = np.flatnonzero(seen < weights)
        held_out, weights = self._data.take(rows), (weights - seen)[rows]

        def lead(rival: Sequence[DecisionGraph]) -> float:
            return _z(many - log_likelihoods(rival, held_out), weights)

        narrowed = self._narrowed(n_many)
        many = log_likelihoods(self._side_by_side(narrowed, n_many, seen).graphs, held_out)
        pays = lead(list(map(estimate, search.mixture(self._plain, seen).graphs))) > _CLEARLY
        # Segments take far longer to find, so they are spared if some classes are surely too few.
        if not pays or lead(self._side_by_side(narrowed, _SOME, seen).graphs) <= _SURELY:
            segments = search.likeliest(self._plain)
            if pays and segments:
                # Segments can be read, so without further runs they have the benefit of the doubt.
                pays = lead(search.estimate(segments, seen)) > _SURELY * (self._n_runs == 1)
            if not pays:
                return self._few(segments) if segments else None
        return self._side_by_side(narrowed, n_many)

    def _few(self, segments: Segments) -> Latent:
        segments = self._search.refined(segments)
        return Latent(self._search.estimate(segments), segments.grown)

    def _narrowed(self, n_classes: int) -> Grown:
        """Grow the plain nodes again from their parents, with room for the classes of all runs."""
        grown, latent, limits = self._plain, self._latent, self._settings.limits
        limits = limits._replace(max_indegree=max(0, limits.max_indegree - 1))
        settings = self._settings._replace(reserved=latent, limits=limits, show_progress=False)
        # A table keeps the parents that it begins with.
        starts = [
            node.parents if node.gains is None and len(node.parents) <= limits.max_indegree else ()
            for node in grown.nodes
        ]
        pairs = ((p, child) for child, node in enumerate(grown.nodes) for p in node.parents)
        rows = with_class(self._data, n_classes * self._n_runs)
        found = Found(self._search.order(grown), [*starts, ()], 0.0)
        return grow(Counter(rows), self._constraints.among(pairs), found, settings)

    def _side_by_side(self, grown: Grown, n_classes: int, weights: Floats | None = None) -> Latent:
        """Return the network of all runs, with an arc from the class wherever that pays."""
        mixture, children = self._search.mixture(grown, weights), self._search.children
        jobs = [(mixture, n_classes, seed) for seed in self._rng.integers(2**63, size=self._n_runs)]
        # joblib would ignore a cluster if it were asked for one job.
        n_jobs = None if self._settings.n_jobs == 1 else self._settings.n_jobs
        runs = map_jobs(_run, jobs, n_jobs, "run", self._settings.show_progress, prefer="threads")
        gains = dict(zip(children, np.mean(list(map(mixture.gains, runs)), axis=0), strict=True))
        wanted = [
            child
            for child in sorted(gains.keys() - self._required, key=gains.__getitem__, reverse=True)
            if gains[child] > _LEAST_GAIN
            and len(grown.nodes[child].parents) < self._settings.limits.max_indegree
        ]

        def score(child: int, parents: Parents) -> float:
            gain = gains[child] if self._latent in parents else 0.0
            return grown.score(child, without(parents, self._latent)) + gain

        graphs = mixture.network(runs, {*self._required, *grown.budget.with_room(wanted)})
        return Latent(graphs, grown._replace(score=score))


def _run(mixture: Mixture, n_classes: int, seed: int) -> Classes:
    return mixture.fit(mixture.start(n_classes, np.random.default_rng(seed)), _N_STEPS)


def _by_size(graphs: Sequence[DecisionGraph]) -> list[DecisionGraph]:
    """Sort the states of the last variable from the likeliest down."""
    *others, root = graphs
    order = (-root.values[0]).argsort(kind="stable")
    for i, graph in enumerate(others):
        if root.child in graph.parents:
            others[i] = graph._replace(
                leaf_of=graph.leaf_of.take(order, graph.parents.index(root.child))
            )
    return [*others, root._replace(values=root.values[:, order])]


def _z(differences: Floats, weights: Floats) -> float:
    """Return a sum in its standard errors, which count as a nat at least."""
    total = float(weights @ differences)
    return total / math.sqrt(weights @ (differences - total / max(weights.sum(), 1e-9)) ** 2 + 1)
