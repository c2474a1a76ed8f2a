"""The coefficients of one law, after new rows have joined the stand-ins for its old ones.

What is fitted is each coefficient's change, by the learner's own Newton steps. A law with
sufficient statistics pools those instead.
"""

from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.histogram import tally
from pgmpy_local.hybrid.learning.columns import CONSTANT, Regressors
from pgmpy_local.hybrid.learning.fitting import MUCH, Fit
from pgmpy_local.hybrid.learning.likelihoods import FAR, Derivatives, Intervals, Likelihood, States
from pgmpy_local.hybrid.learning.merging import coefficients_by_column, typical_numbers
from pgmpy_local.hybrid.learning.node import usual_log_spreads
from pgmpy_local.hybrid.learning.regions import Regions
from pgmpy_local.hybrid.learning.terms import WEAKEST, Design, Terms
from pgmpy_local.hybrid.updating.normal import NormalIntervals
from pgmpy_local.hybrid.updating.pooling import pooled
from pgmpy_local.hybrid.updating.sharing import SharedTerm, by_column, changed, shared_terms
from pgmpy_local.hybrid.updating.tables import counted
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.model.hybrid import Axis, Law, Leaves, Logistic, NormalNoise, Regression, Values
from pgmpy_local.model.hybrid.bounds import Limits
from pgmpy_local.model.hybrid.laws import LOG_SPREAD, MEAN, Responses

# In a regression's leaf with few stand-ins, each is drawn once in every quarter of the noise.
# Single draws could lie mostly on one side, or have no spread.
_N_QUANTILES = 4
_FEW_STAND_INS = 256
# Newton's steps stop at a gain of half a nat, which is more than a few rows can bring. So all
# weights are multiplied by this.
_MAGNIFIED = 1e6
# The precision of a change in a slope that belongs to one nominal state, which may have few rows.
_BY_STATE = 1.0
# A residual is absurd from so many times the size that this share of the rows stay within.
_ABSURD = 4
_USUAL_SHARE = 0.99
_MAX_REWEIGHTINGS = 5


class Rows(NamedTuple):
    """Numbers of shape (n_variables, n_rows), and the weight of each row."""

    numbers: Floats
    weights: Floats


class StandIns(NamedTuple):
    """Numbers of a node's parents, of shape (n_parents, n_rows), and the law that they followed."""

    numbers: Floats
    law: Law


class _Changes(NamedTuple):
    """The likelihood of changes to some outputs.

    The old rows were at their optimum, but their stand-ins are so only on average. So the gradient
    of each is taken off, as its *pull*. For states, that leaves exactly the expectation.
    """

    likelihood: Likelihood
    outputs: Floats
    pulls: Floats
    weights: Floats

    def start(self) -> Floats:
        return np.zeros(self.outputs.shape[1:])

    def derivatives(self, outputs: Floats) -> Derivatives:
        logs, gradients, curvatures = self.likelihood.derivatives(self.outputs + outputs)
        pulled = np.einsum("rcs,rcs->r", self.pulls, outputs)
        return Derivatives(logs - pulled, gradients - self.pulls, curvatures)

    def take(self, rows: Ints) -> Self:
        return type(self)(self.likelihood.take(rows), *(own[rows] for own in self[1:]))


def updated_law(
    law: Regression | Logistic,
    axes: Sequence[Axis],
    stand_ins: StandIns,
    new: Rows,
    rng: np.random.Generator,
) -> Regression | Logistic:
    """Return the law after `new` rows of its family. The `axes` are those of the parents."""
    leaves = law.leaves
    new_leaves = _leaves_of(leaves, axes, new)
    if isinstance(law, Regression):
        exact = pooled(law, _values(axes, new.numbers[1:]), new.numbers[0], new.weights)
        law = exact or _regression(law, axes, stand_ins, new, rng)
    elif leaves.slopes or law.bounds:
        law = _logistic(law, axes, stand_ins.numbers, new)
    else:
        law = counted(law, new_leaves, new.numbers[0], new.weights)

    # The old rows of a leaf count as so many copies of its typical one.
    row_leaves = np.append(np.arange(len(leaves.sizes)), new_leaves)
    weights = np.append(leaves.sizes, new.weights)
    parents = _values(axes, np.hstack([leaves.centres.T, new.numbers[1:]]))
    centres = leaves.centres.copy()
    for place, axis in enumerate(axes):
        centres[:, place] = typical_numbers(axis, parents[place].scores, weights, row_leaves)
    sizes = np.bincount(row_leaves, weights).astype(float)
    return law._replace(leaves=law.leaves._replace(sizes=sizes, centres=centres))


def even_shares(rng: np.random.Generator, n_rows: int) -> Floats:
    """Return uniform draws, of which one lies in each of `n_rows` equal parts."""
    return (rng.permutation(n_rows) + 0.5) / n_rows


def _values(axes: Sequence[Axis], numbers: Floats) -> list[Values]:
    return [axis.values(own) for axis, own in zip(axes, numbers, strict=True)]


def _leaves_of(leaves: Leaves, axes: Sequence[Axis], rows: Rows) -> Ints:
    return leaves.find(_values(axes, rows.numbers[1:]), len(rows.weights))


class _Joined(NamedTuple):
    """The stand-ins of a node, which are the first `n_old` rows, and then its new rows.

    Each stand-in is there so many times in turn as `n_copies` says.
    """

    n_old: int
    n_copies: Ints
    leaves: Ints
    parents: list[Values]
    numbers: Floats
    weights: Floats

    @classmethod
    def of(
        cls, leaves: Leaves, axes: Sequence[Axis], stand_ins: Floats, new: Rows, most_copies: int
    ) -> Self:
        """Weigh the stand-ins so that each leaf has its size. Their own numbers are 0 so far."""
        # Its typical row stands in too, or a leaf that the draws miss would forget all its rows.
        found = leaves.find(_values(axes, stand_ins), stand_ins.shape[1])
        found = np.append(found, np.arange(len(leaves.sizes)))
        n_copies = np.where(np.bincount(found) < _FEW_STAND_INS, most_copies, 1)[found]
        old_leaves = found.repeat(n_copies)
        old_parents = np.hstack([stand_ins, leaves.centres.T]).repeat(n_copies, axis=1)
        old_weights = (leaves.sizes / np.bincount(old_leaves))[old_leaves]
        return cls(
            n_old=len(old_leaves),
            n_copies=n_copies,
            leaves=np.append(old_leaves, _leaves_of(leaves, axes, new)),
            parents=_values(axes, np.hstack([old_parents, new.numbers[1:]])),
            numbers=np.append(np.zeros(len(old_leaves)), new.numbers[0]),
            weights=np.append(old_weights, new.weights),
        )

    def changes(self, likelihood: Likelihood, as_drawn: Likelihood, outputs: Floats) -> _Changes:
        """Return a likelihood of changes, given the one under which the stand-ins were drawn."""
        pulls = as_drawn.derivatives(outputs).gradients
        pulls[self.n_old :] = 0
        return _Changes(likelihood, outputs, pulls, _MAGNIFIED * likelihood.weights)


def _logistic(law: Logistic, axes: Sequence[Axis], stand_ins: Floats, new: Rows) -> Logistic:
    rows = _Joined.of(law.leaves, axes, stand_ins, new, most_copies=1)
    lows, highs = Limits.of(law.bounds, law.axis, rows.parents)
    codes = law.axis.codes(rows.numbers.clip(lows, highs))
    # Where the bounds leave one state, a row says nothing about the odds.
    states = States(codes, len(law.axis.points), rows.weights * (lows < highs))
    outputs = law.leaves.outputs(rows.parents, rows.leaves)
    fit = _unchanged(law.leaves, rows, rows.changes(states, states, outputs[:, None]))
    return law._replace(leaves=_changed(law.leaves, fit.settled()))


def _regression(
    law: Regression, axes: Sequence[Axis], stand_ins: StandIns, new: Rows, rng: np.random.Generator
) -> Regression:
    law = law._replace(leaves=law.leaves._replace(moments=None))  # They would lack these rows.
    rows = _Joined.of(law.leaves, axes, stand_ins.numbers, new, _N_QUANTILES)
    limits = Limits.of(law.bounds, law.axis, rows.parents)
    outputs = law.leaves.outputs(rows.parents, rows.leaves)

    def given(outputs: Floats) -> Responses:
        return Responses(law, rows.leaves, outputs[:, MEAN], np.exp(outputs[:, LOG_SPREAD]), limits)

    old = drawing = given(outputs)
    earlier = stand_ins.law
    if isinstance(earlier, Regression) and len(earlier.axis.points) < len(law.axis.points):
        drawing = old._replace(law=earlier)  # The old rows had none of the new states.
    n_copies = rows.n_copies
    turns = np.arange(rows.n_old) - (n_copies.cumsum() - n_copies).repeat(n_copies)
    within = even_shares(rng, len(n_copies)).repeat(n_copies)
    shares = (turns + within) / n_copies.repeat(n_copies)
    drawn = drawing.quantiles(np.resize(shares, len(outputs)))[: rows.n_old]
    numbers = np.append(drawn, new.numbers[0]).clip(*limits)

    cells = _intervals(old, numbers, rows.weights)
    as_drawn = cells if drawing is old else _intervals(drawing, numbers, rows.weights)
    changes = rows.changes(cells, as_drawn, outputs[..., None])
    fit = _unchanged(law.leaves, rows, changes)
    residuals = old.residuals(numbers)
    before = law.noise.log_between(*residuals).clip(-FAR)
    trust = _trust(*residuals, rows.weights)
    for _ in range(_MAX_REWEIGHTINGS):
        # Each row's derivatives are the same under any weights.
        fit = fit._replace(likelihood=changes._replace(weights=trust * changes.weights)).settled()
        fitted = outputs + fit.outputs[..., 0]
        last = trust
        residuals = given(fitted).residuals(numbers)
        trust = _trust(*residuals, rows.weights)
        if np.allclose(trust, last, rtol=0.1, atol=0):
            break

    # Noise may have sharp peaks, as where a delay is whole days. The fit knows nothing of those,
    # and even its tiny moves would take them off the rows.
    after = law.noise.log_between(*residuals).clip(-FAR)
    if (trust * rows.weights) @ (after - before) < -MUCH:
        return law
    low, high = usual_log_spreads(fitted[:, LOG_SPREAD], rows.weights)
    return law._replace(leaves=_changed(law.leaves, fit), log_spreads=(float(low), float(high)))


def _trust(lows: Floats, highs: Floats, weights: Floats) -> Floats:
    """Return the share of its weight that each row keeps, which is 1 unless its residual is absurd.

    A fit can give its noise a long tail for a typing error. Here one would widen the whole spread.
    """
    sizes = np.maximum(lows, -highs).clip(1, FAR)
    values, totals = tally(sizes, weights)
    usual = values[totals.cumsum().searchsorted(_USUAL_SHARE * totals.sum())]
    return np.minimum(_ABSURD * usual / sizes, 1)


def _intervals(given: Responses, numbers: Floats, weights: Floats) -> Likelihood:
    """Return the responses under normal noise if the law has that, and else under logistic noise.

    A learned shape is measured in the residuals of a logistic fit, so that fit is right for it.
    """
    law = given.law
    starts, ends = map(law.responses, given.limits.cells(law.axis, numbers))
    if isinstance(law.noise, NormalNoise):
        return NormalIntervals.of(starts, ends, weights, law.noise, given.spreads)
    return Intervals.of(starts, ends, weights)


def _unchanged(leaves: Leaves, rows: _Joined, changes: _Changes) -> Fit:
    """Return a fit with a term for each distinct coefficient, whose region is its leaves."""
    n_rows, n_channels, n_states = changes.outputs.shape
    terms = list(shared_terms(leaves, n_channels))
    keys = [(region, term.column, term.channel) for region, term in enumerate(terms)]
    precisions = [_precision(term, n_channels) for term in terms]
    regions = [term.holds for term in terms]
    tree = Regions({}, {}, np.column_stack(regions), rows.leaves)
    design = Design.of(_regressors(leaves, rows.parents, n_rows), tree, Terms.of(keys))
    none = np.zeros(changes.outputs.shape)
    return Fit(
        changes,
        tree,
        design,
        coefficients=np.zeros((n_states, design.firsts[-1])),
        precisions=_MAGNIFIED * np.array(precisions),
        n_given=len(keys),
        outputs=none,
        at=changes.derivatives(none),
    )


def _precision(term: SharedTerm, n_channels: int) -> float:
    """Return that of the prior on a term's change."""
    if term.column == CONSTANT and term.channel == MEAN:
        # Log odds must stay finite, but a regression's level may move any distance.
        return float(WEAKEST[0]) if n_channels == 1 else NEGLIGIBLE
    return max(float(WEAKEST[term.channel]), _BY_STATE if term.size > 1 else 0)


def _regressors(leaves: Leaves, parents: Sequence[Values], n_rows: int) -> Regressors:
    """Return the constant, and each parent that has slopes."""
    widths = np.array([own.shape[1] for own in by_column(leaves)])
    values = np.ones((n_rows, len(widths)))
    slots = np.zeros(values.shape, dtype=np.uint16)
    for column, place in enumerate(leaves.slopes, 1):
        target = slots if widths[column] > 1 else values
        target[:, column] = leaves.scores(parents, place)
    return Regressors(values, slots, np.zeros(values.shape, np.uint8), widths, 0 * widths)


def _changed(leaves: Leaves, fit: Fit) -> Leaves:
    return changed(leaves, coefficients_by_column(fit, list(range(len(leaves.sizes)))))
