"""Reading a parent on another scale than its own, where that suits one child clearly better."""

from collections.abc import Sequence

import numpy as np

from pgmpy_local.hybrid.learning.columns import Columns
from pgmpy_local.hybrid.learning.fitting import Fit
from pgmpy_local.hybrid.learning.regions import ROOT
from pgmpy_local.hybrid.learning.selection import Entry, select
from pgmpy_local.hybrid.learning.terms import Terms
from pgmpy_local.model.hybrid import Axis
from pgmpy_local.model.hybrid.laws import MEAN

_PRICE = 3.0  # In nats.


def rescaled(fit: Fit, columns: Columns, variables: Sequence[int]) -> tuple[Fit, dict[int, Axis]]:
    """Return the fit on the best scales, and by variable those that are not its own.

    The fit has no splits yet. A scale is tried only if its slope would pay beside the present one.
    """
    rivals = [
        (column, axis)
        for column in np.unique(fit.terms.columns)[1:].tolist()
        for axis in columns.profiles[variables[column - 1]].axes
        if axis.curve is not columns.axes[variables[column - 1]].curve
    ]
    if not rivals:
        return fit, {}
    scores = [axis.values(columns.numbers[variables[column - 1]]).scores for column, axis in rivals]

    regressors = fit.design.regressors
    n_columns = len(regressors.widths)
    both = fit._replace(design=fit.design._replace(regressors=regressors.beside(scores)))
    proposed = Terms.of([(ROOT, n_columns + place, MEAN) for place in range(len(rivals))])
    prices = np.full(len(rivals), _PRICE)
    free = Entry(np.zeros(n_columns + len(rivals)), room=0.0)
    gains, _ = select(both, proposed, fit.regions, prices, free)

    scales = {}
    promising = dict.fromkeys(rivals[place][0] for place in np.argsort(-gains) if gains[place])
    for tried in promising:
        for (column, axis), own_scores in zip(rivals, scores, strict=True):
            if column == tried:
                rival = fit.with_scores(column, own_scores)
                if rival.log_likelihood > fit.log_likelihood + _PRICE:
                    fit = rival
                    scales[variables[column - 1]] = axis
    return fit, scales
