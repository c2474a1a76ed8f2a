"""Tuning a network for its class, which is its first variable.

A network that is learned for the whole row errs in two ways as a classifier. It misses the many
faint effects of the class that each fail to pay for a rule. And it counts related features twice,
wherever it lacks an arc between them. So it is tuned in three steps:

1. The class becomes a parent of each feature that explains some of the network's errors.
2. Classes that share a leaf may differ, as far as their counts give evidence of it.
3. The CPDs of the class's children are adjusted to the likelihood of the class given the features,
   as a logistic regression is. See Greiner and others, "Structural extension to logistic
   regression" (2005).

The result is still a Bayesian network. A feature's *context* is a set of configurations of its
other parents that its graph never parts. Its log probabilities in each context and class get two
adjustments. A *shift* for each state and class holds in every context. A *stretch* scales what the
graph says about the class. Both have normal priors about 0, so with few rows the network stays much
as it was.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax
from scipy.stats import chi2, false_discovery_control

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data import Dataset, first_positions, label_tuples
from pgmpy_local.data.evidence import dirichlet_evidence
from pgmpy_local.local import Limits
from pgmpy_local.local.estimation import pool_leaves
from pgmpy_local.local.grower import MAX_TREE_LEAVES
from pgmpy_local.model import DecisionGraph
from pgmpy_local.structure import Budget

CLASS = 0
"""The position of the class among the variables."""

# The standard deviations of the priors. Wider ones let many weak features overfit.
_SHIFT = 0.15
_STRETCH = 0.3
_FALSE_DISCOVERY_RATE = 0.05  # Among the arcs that are added from the class.
_BACKOFF_ROWS = 2  # With this many rows, a context and class lies halfway to naive Bayes.
_TOLERANCE = 0.02  # For pooling leaves, in nats. Faint effects add up, so it is less than usual.
_MAX_TERMS = 2**24  # Rows times variables times classes. Past that, a sample fits the adjustments.


def tune(
    graphs: Sequence[DecisionGraph],
    data: Dataset,
    limits: Limits,
    budget: Budget,
    rng: np.random.Generator,
) -> list[DecisionGraph]:
    """Return the graphs adjusted for the class.

    A feature is left as it is if a leaf for each class would pass the limits or the budget.
    """
    root, *others = graphs
    priors = root.values[0]
    features = {graph.child: _Feature.of(graph, data) for graph in others}
    allowed = [variable for variable, feature in features.items() if feature.is_within(limits)]
    if not allowed or len(priors) == 1:
        return list(graphs)
    most_rows = _MAX_TERMS // (len(graphs) * len(priors)) + 1
    if data.codes.shape[1] > most_rows:
        data = data.sample(most_rows, rng)

    children = [variable for variable in allowed if CLASS in graphs[variable].parents]
    candidates = [variable for variable in allowed if CLASS not in graphs[variable].parents]
    residuals = _Likelihood(priors, list(features.values()), [], data).residuals()
    free = children + budget.with_room(_explaining(residuals, candidates, data))

    for variable in children:
        features[variable] = features[variable].smoothed()
    priors, tables = _Likelihood(priors, list(features.values()), free, data).maximise()

    tuned = [root._replace(values=priors[None]), *others]
    for (variable, feature), table in zip(features.items(), tables, strict=True):
        if variable in free:
            tuned[variable] = feature.graph(table)
    return tuned


class _Feature(NamedTuple):
    """A graph by context.

    Attributes
    ----------
    contexts
        A graph over the other parents, whose leaves are the contexts.
    probabilities, counts
        Of shape (n_contexts, n_states, n_classes).
    """

    contexts: DecisionGraph
    probabilities: Floats
    counts: Floats

    @classmethod
    def of(cls, graph: DecisionGraph, data: Dataset) -> Self:
        """Find a graph's contexts, and count the rows in them."""
        n_classes = data.schema.n_states[CLASS]
        if CLASS in graph.parents:
            by_class = np.moveaxis(graph.leaf_of, graph.parents.index(CLASS), 0)
        else:
            by_class = np.broadcast_to(graph.leaf_of, (n_classes, *graph.leaf_of.shape))
        leaves = by_class.reshape(n_classes, -1)  # (n_classes, n_configurations)
        context_of = label_tuples(leaves)
        probabilities = graph.values[leaves[:, first_positions(context_of)]].transpose(1, 2, 0)

        others = tuple(parent for parent in graph.parents if parent != CLASS)
        context_of = context_of.reshape(by_class.shape[1:])
        contexts = DecisionGraph(graph.child, others, context_of, probabilities[..., 0])
        places = _entries(contexts, data) * n_classes + data.codes[CLASS]
        counts = np.bincount(places, data.row_weights, probabilities.size).astype(float)
        return cls(contexts, probabilities, counts.reshape(probabilities.shape))

    @property
    def sizes(self) -> Floats:
        """The rows of each context and class, of shape (n_contexts, 1, n_classes)."""
        return self.counts.sum(axis=1, keepdims=True)

    def is_within(self, limits: Limits) -> bool:
        """Say whether it varies, and every context may have a leaf for each class."""
        return (
            self.probabilities.shape[1] > 1
            and len(self.contexts.parents) < limits.max_indegree
            and self.sizes.size <= limits.max_leaves
            and self.sizes.min() >= limits.min_samples_leaf
        )

    def smoothed(self) -> Self:
        """Let classes that share a leaf differ as their counts suggest, and back off to the class.

        Each context and class is shrunk toward its leaf, by a strength that the evidence chooses.
        One with few rows also leans on the class's own distribution, as naive Bayes would have it.
        """
        # From 2 rows on, to so many that the classes of a leaf do not differ.
        strengths = 2.0 ** np.arange(1, np.log2(self.counts.sum() + 2) + 1)
        priors = [strength * self.probabilities for strength in strengths]
        by_state_last = self.counts.swapaxes(1, 2)
        evidence = [dirichlet_evidence(by_state_last, p.swapaxes(1, 2)).sum() for p in priors]
        shrunk = np.zeros_like(self.counts)
        for share, strength, prior in zip(softmax(evidence), strengths, priors, strict=True):
            shrunk += share * (self.counts + prior) / (self.sizes + strength)

        # Each class gets one more row, which is spread as all rows are, and no state is left at 0.
        by_class = self.counts.sum(axis=0)
        naive = by_class + by_class.sum(axis=1, keepdims=True) / by_class.sum() + 0.01
        naive /= naive.sum(axis=0)
        share = _BACKOFF_ROWS / (_BACKOFF_ROWS + self.sizes)
        return self._replace(probabilities=(1 - share) * shrunk + share * naive)

    def shifts(self, data: Dataset) -> sparse.sparray:
        """Return what a class's parameters add to each entry, of shape (n_entries, n_states + 1).

        There is one for each state, and one for a trend along the states.
        """
        n_contexts, n_states, _ = self.probabilities.shape
        trend = _SHIFT * _trend(data, self.contexts.child)
        of_one_context = sparse.hstack([_SHIFT * sparse.eye_array(n_states), trend[:, None]])
        return sparse.kron(np.ones((n_contexts, 1)), of_one_context, "csr")

    def stretch(self) -> Floats:
        """Return what the stretch adds to the log of each of the `probabilities`."""
        n_classes = self.probabilities.shape[2]
        weights = self.sizes + 1 / n_classes  # An empty context weighs all classes alike.
        pooled = (weights * self.probabilities).sum(axis=2) / weights.sum(axis=2)
        return _STRETCH * np.log(self.probabilities / pooled[..., None])

    def graph(self, table: Floats) -> DecisionGraph:
        """Return the graph of a table of shape (n_entries, n_classes), with the class last."""
        _, n_states, n_classes = self.counts.shape

        def by_leaf(values: Floats) -> Floats:
            return values.reshape(self.counts.shape).swapaxes(1, 2).reshape(-1, n_states).copy()

        parents = (*self.contexts.parents, CLASS)
        leaf_of = self.contexts.leaf_of[..., None] * n_classes + np.arange(n_classes)
        counts = by_leaf(self.counts)
        graph = DecisionGraph(self.contexts.child, parents, leaf_of, by_leaf(table), counts)
        # Pooling takes quadratic time, and so many leaves could not be read anyway.
        if len(counts) > MAX_TREE_LEAVES:
            return graph
        return pool_leaves(graph, counts, _TOLERANCE)


class _Likelihood:
    """The class's likelihood given the features, as a function of the `free` ones' adjustments.

    An *entry* is one state in one context of one feature. The tables of all features are stacked to
    the shape (n_entries, n_classes). The parameters are in units of their priors' deviations. First
    comes a stretch for each feature. Then come rows of shifts with a column for each class, the
    first of which is for the class's own distribution.
    """

    def __init__(
        self, priors: Floats, features: list[_Feature], free: list[int], data: Dataset
    ) -> None:
        self._log_priors = np.log(priors)
        self._truth = np.eye(len(priors))[data.codes[CLASS]]
        self._weights = data.row_weights[:, None]

        n_contexts, n_states, _ = np.array([feature.counts.shape for feature in features]).T
        self._feature_sizes = n_contexts * n_states
        self._feature_starts = self._feature_sizes.cumsum() - self._feature_sizes
        self._context_sizes = n_states.repeat(n_contexts)
        self._context_starts = self._context_sizes.cumsum() - self._context_sizes

        logs, stretches, shifts = [], [], []
        for feature, n_entries in zip(features, self._feature_sizes, strict=True):
            logs.append(np.log(feature.probabilities).reshape(n_entries, -1))
            if feature.contexts.child in free:
                stretches.append(feature.stretch().reshape(n_entries, -1))
                shifts.append(feature.shifts(data))
            else:
                stretches.append(np.zeros_like(logs[-1]))
                shifts.append(sparse.csr_array((n_entries, 0)))
        self._logs = np.vstack(logs)
        self._stretch = np.vstack(stretches)
        self._shifts = sparse.block_diag(shifts, "csr")

        # A matrix of shape (n_rows, n_entries), which marks each row's entry in each feature.
        entries = np.column_stack([_entries(feature.contexts, data) for feature in features])
        entries += self._feature_starts
        row_starts = np.arange(len(entries) + 1) * len(features)
        self._is_on = sparse.csr_array(
            (np.ones(entries.size), entries.ravel(), row_starts),
            shape=(len(entries), len(self._logs)),
        )

    def residuals(self) -> Floats:
        """Return the errors of the unadjusted probabilities, of shape (n_rows, n_classes)."""
        return self._truth - softmax(self._is_on @ self._logs + self._log_priors, axis=1)

    def maximise(self) -> tuple[Floats, list[Floats]]:
        """Return the class's distribution and each feature's table, at their best adjustments."""
        n_shifts = (1 + self._shifts.shape[1]) * len(self._log_priors)
        start = np.zeros(len(self._feature_sizes) + n_shifts)
        options = {"maxiter": 100, "ftol": 1e-6}
        best = minimize(self.loss, start, jac=True, method="L-BFGS-B", options=options)
        log_priors, logs = self._adjusted(best.x)
        return np.exp(log_priors), np.split(np.exp(logs), self._feature_starts[1:])

    def loss(self, parameters: Floats) -> tuple[float, Floats]:
        """Return minus the log of likelihood times prior, and its gradient."""
        log_priors, logs = self._adjusted(parameters)
        log_posteriors = log_softmax(self._is_on @ logs + log_priors, axis=1)
        fit = (self._weights * self._truth * log_posteriors).sum()

        residuals = self._weights * (self._truth - np.exp(log_posteriors))
        slopes = self._is_on.T @ residuals
        # What one state gains, the others of its context lose in normalising.
        slopes -= np.exp(logs) * self._by_context(np.add, slopes)
        of_stretches = np.add.reduceat((slopes * self._stretch).sum(axis=1), self._feature_starts)
        of_priors = _SHIFT * residuals.sum(axis=0)
        of_shifts = self._shifts.T @ slopes
        gradient = np.concatenate([of_stretches, of_priors, of_shifts], axis=None)
        return parameters @ parameters / 2 - fit, parameters - gradient

    def _adjusted(self, parameters: Floats) -> tuple[Floats, Floats]:
        """Return the logs of the class's distribution, and of the stacked tables."""
        stretches, shifts = np.split(parameters, [len(self._feature_sizes)])
        shifts = shifts.reshape(-1, len(self._log_priors))
        logs = self._logs + stretches.repeat(self._feature_sizes)[:, None] * self._stretch
        logs += self._shifts @ shifts[1:]

        logs -= self._by_context(np.maximum, logs)  # So that no exponential overflows.
        logs -= np.log(self._by_context(np.add, np.exp(logs)))
        return log_softmax(self._log_priors + _SHIFT * shifts[0]), logs

    def _by_context(self, combine: np.ufunc, values: Floats) -> Floats:
        """Return for each entry the combined values of its context."""
        return combine.reduceat(values, self._context_starts).repeat(self._context_sizes, axis=0)


def _entries(contexts: DecisionGraph, data: Dataset) -> Ints:
    """Return a number for each row's context and state."""
    return contexts.leaves(data.codes) * contexts.values.shape[1] + data.codes[contexts.child]


def _trend(data: Dataset, variable: int) -> Floats:
    """Return the standardised mean rank of each state, or zeros if there is no order to use."""
    n_states = data.schema.n_states[variable]
    if n_states < 3 or not data.schema.is_ordered[variable]:
        return np.zeros(n_states)
    # Half a row gives even a state without rows a rank of its own.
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
    states = data.codes[variable]
    n_states = data.schema.n_states[variable]

    def sum_by_state(terms: Floats) -> Floats:
        """Add up terms of shape (n_rows, n_classes) to the shape (n_states, n_classes)."""
        sums = [np.bincount(states, data.row_weights * column, n_states) for column in terms.T]
        return np.column_stack(sums).astype(float)

    # A contrast sets one state against the others. The last one is the trend.
    shares = np.bincount(states, data.row_weights, n_states) / data.n_rows
    contrasts = np.vstack([np.eye(n_states) - shares[:, None], _trend(data, variable)])
    effects = contrasts @ sum_by_state(residuals)
    # The floor keeps errors that all but vanish from counting as evidence.
    variances = contrasts**2 @ sum_by_state(residuals**2) + 1e-3
    z_squares = (effects**2 / variances).mean(axis=1)

    n_free = residuals.shape[1] - 1
    of_states = chi2.sf(n_free * (1 - shares) @ z_squares[:-1], n_free * (n_states - 1))
    of_trend = chi2.sf(n_free * z_squares[-1], n_free)
    return min(1.0, 2 * min(of_states, of_trend))  # Bonferroni's correction for the two.
