"""A few hidden classes, and the arcs that remain within them, by structural EM.

Each round fits the classes under the current arcs, with `Mixture`. It then stacks a copy of each
row for each class, weighted by its membership, and gives those *expected rows* to the usual stages.
To them the class is a column like any other, except that it has no parents.

One score compares networks with any number of classes, or with none: the log evidence of the rows,
plus the log prior of the arcs. The nodes' own scores give the evidence of the expected rows.
Exchanging their likelihood for that of the real rows gives about the evidence of those. See
Cheeseman and Stutz, "Bayesian classification (AutoClass)" (1996).
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property
from operator import attrgetter
from typing import NamedTuple

import numpy as np
from scipy.special import betaln

from pgmpy_local._threads import has_passed, progress
from pgmpy_local._typing import Floats, Ints
from pgmpy_local._warn import warn
from pgmpy_local.bayesian.class_evidence import log_likelihoods
from pgmpy_local.bayesian.em import drawn_again
from pgmpy_local.bayesian.mixture import Classes, Mixture
from pgmpy_local.bayesian.stages import (
    Grown,
    Settings,
    find_order,
    grow,
    within_families,
)
from pgmpy_local.data import Counter, Dataset, Schema, Variable
from pgmpy_local.local.node_search import table_scorer
from pgmpy_local.local.priors import posterior_means
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import Constraints
from pgmpy_local.structure.budget import most_cells
from pgmpy_local.structure.orders import Found

LATENT = "latent_class"

MOST_SEGMENTS = 12
"""More classes than this are too many to read, and their expected rows are slow to learn from."""

LEAST_GAIN = 1.0
"""In nats. A smaller difference between scores is no evidence for either."""

CLEARLY = 3.0
"""The standard errors by which one network has to fit better than another to leave no doubt."""

_N_STARTS = 8  # EM finds a local optimum, so it takes the best of several runs.
# Most rows all but surely belong to few classes. It saves much time to leave out a row's copies in
# the classes that have less than this share of its likeliest class's membership.
_LEAST_MEMBERSHIP = 0.005
# A search can miss the best classes, so one number of them that fails to pay does not end it.
_PATIENCE = 2


class Segments(NamedTuple):
    """A network with classes.

    Attributes
    ----------
    grown
        The nodes given the class, which is the last variable.
    memberships
        Those that the nodes were learned from, of shape (n_rows, n_classes).
    log_likelihoods
        That of each row under the nodes.
    """

    grown: Grown
    memberships: Floats
    log_likelihoods: Floats
    score: float

    @property
    def n_classes(self) -> int:
        """The number of classes."""
        return self.memberships.shape[1]


class SegmentSearch:
    """Finds classes in some rows, whose drawn cells are marked as `gaps`.

    Parameters
    ----------
    plain
        The nodes of the network without classes.
    constraints
        They have the class as their last variable.

    Attributes
    ----------
    children
        The variables that may depend on the class.
    """

    def __init__(
        self,
        data: Dataset,
        plain: Grown,
        constraints: Constraints,
        settings: Settings,
        rng: np.random.Generator,
    ) -> None:
        self._data = data
        self._plain = plain
        self._constraints = constraints
        self._settings = settings.for_rounds()
        self._shows_progress = settings.show_progress
        self._rng = rng
        self._latent = len(data.names)
        self.children = [v for v in range(self._latent) if constraints.allows(self._latent, v)]

    def mixture(self, grown: Grown, weights: Floats | None = None) -> Mixture:
        """Return EM under some nodes, from which any class is taken out."""
        if weights is None:
            weights = self._data.row_weights
        graphs = [node.graph.without(self._latent) for node in grown.nodes[: self._latent]]
        return Mixture(self._data, graphs, self.children, weights, self._settings.deadline)

    def order(self, grown: Grown) -> list[int]:
        """Return the order of some nodes, with the class first."""
        columns = [name for name in grown.along.order if name != LATENT]
        return [self._latent, *self._data.schema.positions(columns)]

    def given(self, n_classes: int) -> Segments:
        """Find that many classes."""
        return self._find(n_classes, self.one_class, self._constraints)

    def likeliest(self, report: Callable[[Segments], None]) -> Segments | None:
        """Add one class at a time while that pays. Return None if one class is best.

        `report` is given the best segments of each number from 2 up.
        """
        # To save time, arcs join only variables that share a family in the plain network.
        families = [(self._latent, *node.graph.variables) for node in self._plain.nodes]
        constraints = within_families(self._constraints, families)
        # A clique has to hold the class and a child of at least two states.
        most = int(min(MOST_SEGMENTS, most_cells(self._settings.max_clique_cells) / 2))

        found = best = self.one_class
        for n_classes in progress(range(2, most + 1), "class", self._shows_progress):
            if n_classes > best.n_classes + _PATIENCE:
                break
            if self._is_late():
                warn(f"time_limit ran out before {n_classes} classes could be tried.")
                break
            found = self._find(n_classes, found, constraints)
            report(found)
            if found.score > best.score + LEAST_GAIN:
                best = found
        return best if best.n_classes > 1 else None

    def refined(self, segments: Segments) -> Segments:
        """Take further rounds with all arcs allowed, for as long as the score rises."""
        while not self._is_late():
            before = segments.score
            segments = self._better(segments, self._next_round(segments, self._constraints))
            if segments.score < before + LEAST_GAIN:
                break
        return segments

    def refitted(self, segments: Segments, weights: Floats) -> list[DecisionGraph]:
        """Return the network of some segments with the rows weighted anew, as to hold some out."""
        mixture = self.mixture(segments.grown, weights)
        nodes = segments.grown.nodes
        children = [child for child in self.children if self._latent in nodes[child].parents]
        return mixture.network([mixture.fit(segments.memberships)], children)

    def expected_rows(self, memberships: Floats, graphs: Sequence[DecisionGraph]) -> Dataset:
        """Return a copy of each row for each of its classes, with its gaps drawn from `graphs`."""
        least = _LEAST_MEMBERSHIP * memberships.max(axis=1, keepdims=True)
        kept = np.where(memberships < least, 0, memberships)
        rows, classes = np.nonzero(kept)
        shares = kept[rows, classes] / kept.sum(axis=1)[rows]

        stacked = with_class(self._data.take(rows), memberships.shape[1], classes)
        stacked = replace(stacked, weights=stacked.row_weights * shares)
        if stacked.gaps is None:
            return stacked
        return drawn_again(stacked, graphs, self._rng)

    @cached_property
    def one_class(self) -> Segments:
        """The plain network, scored like the others."""
        memberships = np.ones((len(self._data.row_weights), 1))
        return self._scored(self._plain, memberships)

    def _find(self, n_classes: int, fewer: Segments, constraints: Constraints) -> Segments:
        """Find that many classes, from random starts and from a result with fewer."""
        mixture = self.mixture(fewer.grown)
        starts = []
        if fewer.n_classes == n_classes - 1:
            starts = [_split(fewer.memberships, k, self._rng) for k in range(fewer.n_classes)]
        # A split is likelier to succeed than a random start, and so takes the place of two.
        n_random = max(2, _N_STARTS - 2 * len(starts))
        starts += [mixture.start(n_classes, self._rng) for _ in range(n_random)]

        # The arcs found so far may stand in for a class, so the classes first go without them.
        best = self._round(mixture.without_arcs, starts, fewer.grown, constraints)
        # But then a class may stand in for a strong arc.
        if mixture is not mixture.without_arcs:
            best = self._better(best, self._round(mixture, starts, fewer.grown, constraints))
        return best

    def _better(self, current: Segments, rival: Segments) -> Segments:
        """Return the segments with the higher score, unless that is won by explaining nothing.

        Where arcs alone fit the rows as well as classes do, the best score goes to the plain
        network beside an idle class. That is of no use to one who asked for classes. So a rival
        that loses to the plain network has to win clearly.
        """
        margin = 0.0
        if rival.score < self.one_class.score:
            differences = rival.log_likelihoods - current.log_likelihoods
            margin = CLEARLY * standard_error(differences, self._data.row_weights)
        return rival if rival.score > current.score + margin else current

    def _next_round(self, segments: Segments, constraints: Constraints) -> Segments:
        mixture = self.mixture(segments.grown)
        return self._round(mixture, [segments.memberships], segments.grown, constraints)

    def _round(
        self, mixture: Mixture, starts: list[Floats], before: Grown, constraints: Constraints
    ) -> Segments:
        """Fit the classes from the most promising memberships, and grow the nodes given those."""
        memberships = starts[0]
        if len(starts) > 1:
            trials = map(mixture.fit, starts)
            memberships = max(trials, key=attrgetter("log_likelihood")).memberships
        classes = mixture.fit(memberships)
        grown = self._grow(mixture, classes, before, constraints)
        return self._scored(grown, classes.memberships)

    def _grow(
        self, mixture: Mixture, classes: Classes, before: Grown, constraints: Constraints
    ) -> Grown:
        """Learn the nodes from the expected rows, beginning at the order of those `before`."""
        graphs = [] if self._data.gaps is None else mixture.network([classes], self.children)
        rows = self.expected_rows(classes.memberships, graphs)

        # The search for an order is far quicker on rows without weights.
        n_drawn = math.ceil(min(self._data.n_rows, self._settings.sample_rows))
        sample = Counter(_stratified_sample(rows, n_drawn, self._rng))
        found = find_order(sample, constraints, self._settings, start=self.order(before))
        found = self._with_ties_to_class(found, sample)
        return grow(Counter(rows), constraints, found, self._settings)

    def _with_ties_to_class(self, found: Found, counter: Counter) -> Found:
        """Put the class in place of any parents that explain their child no better.

        A column that tells the classes apart without error would serve as well as the class does.
        """
        scorer = table_scorer(counter)
        parents = list(found.parents)
        for child in self.children:
            if parents[child] and not self._constraints.required[child]:
                loss = scorer.score(child, parents[child]) - scorer.score(child, (self._latent,))
                if loss < LEAST_GAIN:
                    parents[child] = (self._latent,)
        order = [self._latent, *(variable for variable in found.order if variable != self._latent)]
        return found._replace(order=order, parents=parents)

    def _scored(self, grown: Grown, memberships: Floats) -> Segments:
        """Score some nodes: by about the log of their evidence times the prior of their arcs."""
        graphs = [
            node.graph._replace(values=posterior_means(node.graph.values)) for node in grown.nodes
        ]
        of_rows = log_likelihoods(graphs, self._data)
        evidence = self._data.row_weights @ of_rows
        for node, graph in zip(grown.nodes, graphs, strict=True):
            fit_of_expected_rows = (node.graph.values * np.log(graph.values)).sum()
            evidence += node.score - fit_of_expected_rows

        # Growth has charged one price for every arc. But a class is often a parent of most columns,
        # while few pairs of columns are joined. So each kind of arc gets a prior of its own.
        n_arcs = sum(len(node.parents) for node in grown.nodes)
        n_from_class = sum(self._latent in node.parents for node in grown.nodes)
        log_prior = _log_prior(n_arcs - n_from_class, math.comb(self._latent, 2))
        if grown is not self._plain:
            log_prior += _log_prior(n_from_class, len(self.children))
        score = evidence + grown.parent_price * n_arcs + log_prior
        return Segments(grown, memberships, of_rows, float(score))

    def _is_late(self) -> bool:
        return has_passed(self._settings.deadline)


def class_schema(schema: Schema, n_classes: int) -> Schema:
    """Return a schema with the class as its last variable."""
    return replace(schema, variables=[*schema.variables, Variable(LATENT, list(range(n_classes)))])


def with_class(data: Dataset, n_classes: int, classes: Ints | int = 0) -> Dataset:
    """Return the rows with their `classes` as the last variable."""
    return data.with_variable(Variable(LATENT, list(range(n_classes))), classes)


def standard_error(differences: Floats, weights: Floats) -> float:
    """Return the standard error of the sum of some rows' differences in log-likelihood.

    It counts as at least a nat, so that tiny differences prove nothing, however steady.
    """
    if not len(differences):
        return 1.0
    mean = np.average(differences, weights=weights)
    return math.sqrt(weights @ (differences - mean) ** 2 + 1)


def _log_prior(n_arcs: int, n_possible: int) -> float:
    """Return the log probability of a set of arcs, if each has the same, unknown chance."""
    return betaln(n_arcs + 1, n_possible - n_arcs + 1)


def _stratified_sample(data: Dataset, n_rows: int, rng: np.random.Generator) -> Dataset:
    """Draw rows that count once each: one from each of so many equal shares of the weight."""
    totals = data.row_weights.cumsum()
    places = (np.arange(n_rows) + rng.random(n_rows)) / n_rows * totals[-1]
    return replace(data.take(totals[:-1].searchsorted(places)), weights=None)


def _split(memberships: Floats, parted: int, rng: np.random.Generator) -> Floats:
    """Give a new class a random half of an old one's rows."""
    moved = memberships[:, parted] * rng.integers(2, size=len(memberships))
    larger = np.column_stack([memberships, moved])
    larger[:, parted] -= moved
    return larger
