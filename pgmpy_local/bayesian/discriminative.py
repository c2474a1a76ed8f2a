"""Tuning a network for its class, which is its first variable.

A network that is learned for the whole row errs in two ways as a classifier. It misses the many
faint effects of the class that each fail to pay for a rule. And it counts related features twice,
wherever it lacks an arc between them. So the class becomes a parent of each feature that explains
some of its errors, and the CPDs of its children are adjusted to the likelihood of the class given
the features, as a logistic regression is. The result is still a Bayesian network. See Greiner and
others, "Structural extension to logistic regression" (2005).

A feature's *context* is a set of configurations of its other parents that its graph never parts.
Its log probabilities, by context, state and class, get two adjustments. A *shift* for each state
and class holds in every context. A *stretch* scales what the graph says about the class. Both have
normal priors about 0, so with few rows the network stays much as it was.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import gammaln, log_softmax, softmax
from scipy.stats import chi2, false_discovery_control

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset, first_positions, label_tuples
from pgmpy_local.local import Limits
from pgmpy_local.local.estimation import merge_leaves
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import Budget

CLASS = 0

_SHIFT, _TREND, _STRETCH = 0.15, 0.1, 0.3  # The standard deviations of the priors.
_FALSE_DISCOVERY_RATE = 0.05
_STRENGTHS = 2.0 ** np.arange(1, 12)
_BACKOFF, _BACKOFF_ROWS = 0.3, 10  # The share of naive Bayes in an empty leaf, and what halves it.
_TOLERANCE = 0.02  # For merging, in nats. Faint effects add up, so it is less than elsewhere.
_MAX_MERGED = 4096
_MAX_TERMS = 2**24  # Rows times variables times classes, in fitting the adjustments.


def tune(
    graphs: Sequence[DecisionGraph],
    data: Dataset,
    limits: Limits,
    budget: Budget,
    rng: np.random.Generator,
) -> list[DecisionGraph]:
    """Return the graphs adjusted for the class, within the limits and the budget."""
    root, *others = graphs
    features = {graph.child: _Feature.of(graph, data) for graph in others}
    allowed = [v for v, feature in features.items() if feature.is_within(limits)]
    if not allowed or data.schema.n_states[CLASS] == 1:
        return list(graphs)
    if data.codes.shape[1] > (n_rows := _MAX_TERMS // (len(graphs) * root.values.size) + 1):
        data = data.sample(n_rows, rng)

    children = [v for v in allowed if CLASS in graphs[v].parents]
    residuals = _Likelihood(root.values[0], [*features.values()], [], data).residuals()
    candidates = [v for v in allowed if CLASS not in graphs[v].parents]
    free = children + budget.with_room(_explaining(residuals, candidates, data))
    features |= {v: features[v].smoothed() for v in children}
    priors, tables = _Likelihood(root.values[0], [*features.values()], free, data).maximise()
    tuned = {
        v: features[v].graph(table) for v, table in zip(features, tables, strict=True) if v in free
    }
    return [root._replace(values=priors[None]), *(tuned.get(g.child, g) for g in others)]


class _Feature(NamedTuple):
    """A graph by context.

    Attributes
    ----------
    contexts
        A graph over the other parents, whose leaves are the contexts.
    chances, counts
        By context, state and class.
    """

    contexts: DecisionGraph
    chances: Floats
    counts: Floats

    @classmethod
    def of(cls, graph: DecisionGraph, data: Dataset) -> Self:
        n_classes = data.schema.n_states[CLASS]
        if CLASS in graph.parents:
            by_class = np.moveaxis(graph.leaf_of, graph.parents.index(CLASS), 0)
        else:
            by_class = np.broadcast_to(graph.leaf_of, (n_classes, *graph.leaf_of.shape))
        labels = label_tuples(leaves := by_class.reshape(n_classes, -1))
        chances = graph.values[leaves[:, first_positions(labels)]].transpose(1, 2, 0)
        others = tuple(parent for parent in graph.parents if parent != CLASS)
        contexts = DecisionGraph(
            graph.child, others, labels.reshape(by_class.shape[1:]), chances[..., 0]
        )
        cells = _cells(contexts, data) * n_classes + data.codes[CLASS]
        counts = np.bincount(cells, data.row_weights, chances.size).astype(float)
        return cls(contexts, chances, counts.reshape(chances.shape))

    @property
    def sizes(self) -> Floats:
        """The rows of each context and class, with an axis of one state between."""
        return self.counts.sum(axis=1, keepdims=True)

    def is_within(self, limits: Limits) -> bool:
        """Say whether it varies, and every context may have a leaf for each class."""
        return (
            self.chances.shape[1] > 1
            and len(self.contexts.parents) < limits.max_indegree
            and self.sizes.size <= limits.max_leaves
            and self.sizes.min() >= limits.min_samples_leaf
        )

    def smoothed(self) -> Self:
        """Let classes that share a leaf differ as their counts suggest, and back off to the class.

        Each context and class is shrunk toward its leaf, by a strength that the evidence chooses.
        One with few rows also leans on the class's own distribution, as naive Bayes would have it.
        """
        counts, sizes, fits = self.counts, self.sizes, []
        for strength in _STRENGTHS:
            prior = strength * self.chances
            fit = (gammaln(counts + prior) - gammaln(prior)).sum()
            fits.append(fit - (gammaln(sizes + strength) - gammaln(strength)).sum())
        means = ((counts + s * self.chances) / (sizes + s) for s in _STRENGTHS)
        chances = sum(map(np.multiply, softmax(fits), means))
        naive = counts.sum(axis=0) + counts.sum(axis=(0, 2))[:, None] / counts.sum() + 0.01
        share = _BACKOFF / (1 + sizes / _BACKOFF_ROWS)
        return self._replace(chances=(1 - share) * chances + share * naive / naive.sum(axis=0))

    def shifts(self, data: Dataset) -> sparse.sparray:
        """Return what each of a class's parameters adds to each context and state."""
        n_contexts, n_states, _ = self.chances.shape
        trend = _TREND * _trend(data, self.contexts.child)
        own = sparse.hstack([_SHIFT * sparse.eye_array(n_states), trend[:, None]])
        return sparse.kron(np.ones((n_contexts, 1)), own, "csr")

    def stretch(self) -> Floats:
        """Return what the stretch adds to each context, state and class."""
        shares = self.sizes + 1 / self.chances.shape[2]
        pooled = (shares * self.chances).sum(axis=2) / shares.sum(axis=2)
        return _STRETCH * np.log(self.chances / pooled[..., None])

    def graph(self, chances: Floats) -> DecisionGraph:
        """Return the graph that has these chances, and the class as its last parent."""
        child, others, context_of = (
            self.contexts.child,
            self.contexts.parents,
            self.contexts.leaf_of,
        )
        _, n_states, n_classes = self.counts.shape
        values, counts = (
            table.reshape(self.counts.shape).swapaxes(1, 2).reshape(-1, n_states).copy()
            for table in (chances, self.counts)
        )
        leaf_of = context_of[..., None] * n_classes + np.arange(n_classes)
        graph = DecisionGraph(child, (*others, CLASS), leaf_of, values)
        return merge_leaves(graph, counts, _TOLERANCE) if len(values) <= _MAX_MERGED else graph


class _Likelihood:
    """The class's likelihood given the features, as a function of the `free` ones' adjustments.

    All tables lie one below the other, with a row for each context and state, and a column for each
    class. The parameters are a stretch for each feature, and then rows of shifts, the first of
    which is for the class's own distribution.
    """

    def __init__(
        self, priors: Floats, features: list[_Feature], free: list[int], data: Dataset
    ) -> None:
        n_contexts, n_states, _ = np.array([feature.chances.shape for feature in features]).T
        self._sizes, self._lengths = n_contexts * n_states, n_states.repeat(n_contexts)
        self._firsts, self._starts = (n.cumsum() - n for n in (self._sizes, self._lengths))
        is_free = np.isin([feature.contexts.child for feature in features], free)

        def stacked(tables: list[Floats]) -> Floats:
            return np.concatenate(tables, axis=None).reshape(-1, len(priors))

        self._log_priors, self._logs = (
            np.log(priors),
            np.log(stacked([f.chances for f in features])),
        )
        self._stretch = stacked([f.stretch() * on for f, on in zip(features, is_free, strict=True)])
        shifts = [
            feature.shifts(data) if on else sparse.csr_array((size, 0))
            for feature, on, size in zip(features, is_free, self._sizes, strict=True)
        ]
        self._shifts = sparse.block_diag(shifts, "csr")
        cells = np.column_stack([_cells(f.contexts, data) for f in features]) + self._firsts
        self._rows = sparse.csr_array(
            (np.ones(cells.size), cells.ravel(), np.arange(len(cells) + 1) * len(features)),
            shape=(len(cells), len(self._logs)),
        )
        self._truth = np.eye(len(priors))[data.codes[CLASS]]
        self._weights = data.row_weights[:, None]

    def residuals(self) -> Floats:
        """Return by row and class whether it is the row's, less its unadjusted probability."""
        return self._truth - softmax(self._rows @ self._logs + self._log_priors, axis=1)

    def maximise(self) -> tuple[Floats, list[Floats]]:
        """Return the class's distribution and each feature's table, at their best adjustments."""
        start = np.zeros(len(self._sizes) + (self._shifts.shape[1] + 1) * len(self._log_priors))
        options = {"maxiter": 100, "ftol": 1e-6}
        best = minimize(self.loss, start, jac=True, method="L-BFGS-B", options=options)
        log_priors, logs = self._adjusted(best.x)
        return np.exp(log_priors), np.split(np.exp(logs), self._firsts[1:])

    def loss(self, parameters: Floats) -> tuple[float, Floats]:
        """Return minus the log of likelihood times prior, and its gradient."""
        log_priors, logs = self._adjusted(parameters)
        posteriors = log_softmax(self._rows @ logs + log_priors, axis=1)
        fit = (self._weights * self._truth * posteriors).sum()
        residuals = self._weights * (self._truth - np.exp(posteriors))
        slopes = self._rows.T @ residuals
        slopes -= np.exp(logs) * self._by_context(np.add, slopes)
        by_feature = np.add.reduceat((slopes * self._stretch).sum(axis=1), self._firsts)
        gradient = by_feature, _TREND * residuals.sum(axis=0), self._shifts.T @ slopes
        return parameters @ parameters / 2 - fit, parameters - np.concatenate(gradient, axis=None)

    def _adjusted(self, parameters: Floats) -> tuple[Floats, Floats]:
        stretches, shifts = np.split(parameters, [len(self._sizes)])
        shifts = shifts.reshape(-1, len(self._log_priors))
        logs = self._logs + stretches.repeat(self._sizes)[:, None] * self._stretch
        logs += self._shifts @ shifts[1:]
        logs -= self._by_context(np.maximum, logs)
        logs -= np.log(self._by_context(np.add, np.exp(logs)))
        return log_softmax(self._log_priors + _TREND * shifts[0]), logs

    def _by_context(self, combine: np.ufunc, cells: Floats) -> Floats:
        return combine.reduceat(cells, self._starts).repeat(self._lengths, axis=0)


def _cells(contexts: DecisionGraph, data: Dataset) -> Ints:
    """Return a number for each row's context and state."""
    return contexts.leaves(data.codes) * contexts.values.shape[1] + data.codes[contexts.child]


def _trend(data: Dataset, variable: int) -> Floats:
    """Return the standardised mean rank of each state, or zeros if there is no order to use."""
    n_states = data.schema.n_states[variable]
    if n_states < 3 or not data.schema.is_ordered[variable]:
        return np.zeros(n_states)
    counts = np.bincount(data.codes[variable], data.row_weights, n_states) + 0.5
    ranks = (counts.cumsum() - counts / 2) / counts.sum() - 0.5
    return ranks / np.sqrt(np.average(ranks**2, weights=counts))


def _explaining(residuals: Floats, candidates: list[int], data: Dataset) -> list[int]:
    """Return the candidates that the residuals depend on, the clearest first."""
    p_values = np.array([_p_value(residuals, variable, data) for variable in candidates])
    is_found = false_discovery_control(p_values) <= _FALSE_DISCOVERY_RATE
    return [candidates[place] for place in p_values.argsort(kind="stable") if is_found[place]]


def _p_value(residuals: Floats, variable: int, data: Dataset) -> float:
    """Make two score tests, of a feature's states and of its trend, with robust variances."""
    states, n_states = data.codes[variable], data.schema.n_states[variable]

    def by_state(terms: Floats) -> Floats:
        return np.array(
            [np.bincount(states, data.row_weights * t, n_states) for t in terms.T], float
        ).T

    sums, squares = by_state(residuals), by_state(residuals**2)
    shares = np.bincount(states, data.row_weights, n_states) / data.n_rows
    contrasts = np.vstack([np.eye(n_states) - shares[:, None], _trend(data, variable)])
    z_squares = ((contrasts @ sums) ** 2 / (contrasts**2 @ squares + 1e-3)).mean(axis=1)
    statistics = np.array([(1 - shares) @ z_squares[:-1], z_squares[-1]])
    n_free = residuals.shape[1] - 1
    return min(1.0, 2 * chi2.sf(n_free * statistics, [n_free * (n_states - 1), n_free]).min())
