"""The exact update of a regression that has kept its moments.

A leaf's pooled moments are as good as a few rows, with the sums of squares and products of all its
rows. Least squares on those gives the change of each coefficient. Where leaves share a slope but
not a spread, the weights depend on the spreads, so slopes and spreads are found in turn.
"""

from collections.abc import Sequence

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.data.limits import FEW_ROWS
from pgmpy_local.hybrid.learning.moments import are_plain, keeping, kept_by, moments_of, unclipped
from pgmpy_local.hybrid.learning.node import usual_log_spreads
from pgmpy_local.hybrid.updating.sharing import by_column, changed, shared_terms
from pgmpy_local.linear.limits import NEGLIGIBLE
from pgmpy_local.linear.moments import Moments
from pgmpy_local.linear.qr import QR
from pgmpy_local.model.hybrid import Leaves, Regression, Values
from pgmpy_local.model.hybrid.laws import LOG_SPREAD, MEAN

_MAX_ROUNDS = 100
_SETTLED = 1e-12  # The share of itself by which a round may still move a spread.


def pooled(
    law: Regression, parents: Sequence[Values], numbers: Floats, weights: Floats
) -> Regression | None:
    """Return the law after some rows, or None if moments do not say all about old and new."""
    by_leaf = kept_by(law.leaves)
    if not by_leaf:
        return None
    for leaf, new in moments_of(law, parents, numbers, weights).items():
        by_leaf[leaf] = by_leaf[leaf].pooled(new).take(range(len(new.means)))
    leaves = _refitted(law.leaves, by_leaf)
    low, high = usual_log_spreads(leaves.intercepts[:, LOG_SPREAD], leaves.sizes)
    updated = law._replace(leaves=leaves, log_spreads=(float(low), float(high)))

    # The new mean may explain a far row, as that of a new state. The new spread would only hide it.
    after = unclipped(updated, parents, len(numbers))
    spreads = np.minimum(after.spreads, np.exp(law.leaves.intercepts[after.leaves, LOG_SPREAD]))
    return updated if are_plain(after._replace(spreads=spreads), numbers) else None


def _refitted(leaves: Leaves, by_leaf: Sequence[Moments]) -> Leaves:
    """Return the leaves that best fit some moments, whose residuals are from the present leaves."""
    sizes = np.array([own.weight for own in by_leaf])
    old_spreads = np.exp(leaves.intercepts[:, LOG_SPREAD])

    # A leaf's first row is its means. The others are its root, and have no constant.
    rows = np.array([np.vstack([own.means, own.columns.T]) for own in by_leaf])
    targets = rows[..., 0] * old_spreads[:, None]
    regressors = rows.copy()
    regressors[..., 0] = np.eye(rows.shape[1])[0]
    sharing = _sharing(leaves, sizes[:, None] * regressors[:, 0])
    solution, spreads = _least_squares(regressors @ sharing, targets, sizes, old_spreads)

    changes = np.zeros((*sharing.shape[:2], 2))  # (n_leaves, 1 + width, n_outputs)
    changes[..., MEAN] = sharing @ solution
    changes[:, 0, LOG_SPREAD] = np.log(spreads / old_spreads)
    rows[..., 0] = (targets - regressors @ sharing @ solution) / spreads[:, None]
    by_leaf = [Moments(size, own[0], own[1:].T) for size, own in zip(sizes, rows, strict=True)]
    columns = np.split(changes, _firsts(leaves)[1:-1], axis=1)
    return keeping(changed(leaves, dict(enumerate(columns))), by_leaf)._replace(sizes=sizes)


def _firsts(leaves: Leaves) -> Ints:
    """Return where each column's coefficients begin among those of a leaf, and their number."""
    return np.cumsum([0, *(own.shape[1] for own in by_column(leaves))])


def _sharing(leaves: Leaves, totals: Floats) -> Floats:
    """Return 1 where a leaf's coefficient is one of the unknowns, and else 0.

    The shape is (n_leaves, 1 + width, n_unknowns). The `totals` are each leaf's sums of regressors.
    """
    firsts = _firsts(leaves)
    slots = np.eye(firsts[-1])
    unknowns = []
    for column, channel, size, holds in shared_terms(leaves, n_channels=2):
        if channel == MEAN:
            own = np.arange(size) + firsts[column]
            # The last state is left to the intercept, so states without rows follow the commonest.
            in_order = own[totals[holds][:, own].sum(axis=0).argsort(kind="stable")]
            unknowns += [np.outer(holds, slots[slot]) for slot in in_order]
    return np.stack(unknowns, axis=-1)


def _least_squares(
    design: Floats, targets: Floats, sizes: Floats, old_spreads: Floats
) -> tuple[Floats, Floats]:
    """Return the unknowns, and each leaf's spread. Leaves that shared a spread go on sharing it.

    The `targets` have the shape (n_leaves, n_rows), and the `design` a further axis of unknowns.
    """
    _, groups = np.unique(old_spreads, return_inverse=True)
    spreads = np.ones(len(sizes))
    for _ in range(_MAX_ROUNDS):
        scales = (np.sqrt(sizes) / spreads)[:, None]
        columns = (design * scales[..., None]).reshape(targets.size, -1).T
        # A leaf or a state that is all but forgotten would be fitted to the others' rounding.
        squares = np.maximum((columns**2).sum(axis=1), sizes.sum() / spreads.max() ** 2)
        qr = QR(columns, NEGLIGIBLE * squares)
        solution = qr.slopes((targets * scales).ravel())

        # As in any regression, each coefficient takes one row from those that show the spread.
        n_taken = qr.leverage.reshape(targets.shape).sum(axis=1)
        n_left = np.bincount(groups, sizes - n_taken)[groups]
        errors = sizes * ((targets - design @ solution) ** 2).sum(axis=1)
        variances = np.bincount(groups, errors)[groups] / n_left.clip(FEW_ROWS)
        last = spreads
        spreads = np.where(n_left < FEW_ROWS, old_spreads, np.sqrt(variances).clip(NEGLIGIBLE))
        if np.allclose(spreads, last, rtol=_SETTLED, atol=0):
            break
    return solution, spreads
