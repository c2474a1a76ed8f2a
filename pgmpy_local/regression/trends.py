"""Warning of arcs that trends may have made.

The tests assume independent rows. An arc's test correlates what the other parents leave of its two
ends. If both residuals follow their own last row, with autocorrelations a and b, the variance of
that correlation grows by (1 + ab) / (1 - ab). So unrelated trends and random walks seem linked. See
Granger and Newbold, "Spurious regressions in econometrics" (1974).

Independent rows that were sorted by one column also change slowly, and so does all that depends on
that column. But a real relation also holds between the changes from row to row, and a spurious one
does not. So an arc that the changes confirm gets no warning.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from pgmpy_local._typing import Floats, Parents
from pgmpy_local._warn import warn
from pgmpy_local.data import Dataset, quoted
from pgmpy_local.linear.design import Design
from pgmpy_local.linear.limits import DIAGNOSTIC_LEVEL, NEGLIGIBLE
from pgmpy_local.linear.qr import QR
from pgmpy_local.model.node import without

# At this product of two autocorrelations, a test's variance is three times what it assumes.
_SLOW = 0.5


def warn_of_trends(data: Dataset, parents: Sequence[Parents], is_timed: bool) -> None:
    """Name the variables of arcs that rest on slow changes alone.

    Unless the rows are known to be in time order, they may be grouped by a nominal column, or
    sorted by one end of an arc. So those arcs do not count.
    """
    linked = {v for child, own in enumerate(parents) if own for v in (child, *own)}
    slow = {v for v in linked if (is_timed or not data.schema.states[v]) and _is_slow(data, v)}
    keys = {variable for variable in slow if not is_timed and _is_sorted(data, variable)}

    suspects: set[int] = set()
    for child in slow:
        for parent in slow.intersection(parents[child]):
            if (child in keys) != (parent in keys):
                continue
            if _may_be_spurious(data.select([child, parent, *without(parents[child], parent)])):
                suspects |= {child, parent}

    if suspects:
        names = quoted(data.names[variable] for variable in sorted(suspects))
        warn(
            f"The columns {names} change slowly from row to row, so regressions link them even if "
            "they are unrelated. If the rows are in time order, use their differences, or "
            "GrangerSearch. If they are independent and merely sorted, shuffle them."
        )


def _seen_values(data: Dataset, variable: int) -> Floats:
    values = data.values_of(variable)
    return values if data.gaps is None else values[~data.gaps[variable]]


def _is_slow(data: Dataset, variable: int) -> bool:
    values = _seen_values(data, variable)
    scaled = values / (np.abs(values).max() or 1)  # Its squares must not overflow.
    return _autocorrelation(scaled - scaled.mean()) > _SLOW


def _is_sorted(data: Dataset, variable: int) -> bool:
    values = _seen_values(data, variable)
    return bool((values[1:] >= values[:-1]).all() or (values[1:] <= values[:-1]).all())


def _may_be_spurious(family: Dataset) -> bool:
    """Judge the arc from a family's second variable to its first, given the rest."""
    rows = family.complete_rows()
    if len(rows) <= len(family.names):
        return False
    design = Design(family)
    given = QR(np.vstack([np.ones(len(rows)), design.columns(rows, range(2, len(family.names)))]))
    child = given.residuals(design.columns(rows, [0]))
    parent = given.residuals(design.columns(rows, [1]))

    if _autocorrelation(child) * _autocorrelation(parent) <= _SLOW:
        return False
    errors = QR(parent).residuals(child)
    if (errors**2).mean() <= NEGLIGIBLE + design.rounding.sum():  # An exact sum is no accident.
        return False

    # The changes of unrelated walks are unrelated, and are independent enough for a plain test.
    child_changes, parent_changes = (_orthonormal_changes(own) for own in (child, parent))
    correlations = child_changes @ parent_changes.T
    p_value = chdtrc(correlations.size, len(rows) * (correlations**2).sum())
    return not p_value < DIAGNOSTIC_LEVEL  # Changes that are constant give NaN.


def _orthonormal_changes(columns: Floats) -> Floats:
    changes = np.diff(columns)
    return QR(changes - changes.mean(axis=1, keepdims=True), NEGLIGIBLE).basis


def _autocorrelation(columns: Floats) -> float:
    """Return Durbin and Watson's estimate for some centred columns together, or 0 if all are 0."""
    changes = columns[..., 1:] - columns[..., :-1]
    squares = float(np.vdot(columns, columns))
    return 1 - float(np.vdot(changes, changes)) / squares / 2 if squares else 0.0
