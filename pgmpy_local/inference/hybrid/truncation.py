"""A node's distribution within its cell's set: the set's probability, and draws that keep to it.

Both are found from logarithms, so a range far out in a tail works as well as any other.
"""

import numpy as np

from pgmpy_local._typing import Bools, Floats
from pgmpy_local.model.hybrid.allowed import Spans
from pgmpy_local.model.hybrid.laws import Chances, Responses, Results

Given = Responses | Chances | Results
"""A node's distribution in some rows."""


class Truncated:
    """A distribution in some rows, and spans that have the rows' axes after their first.

    Attributes
    ----------
    log_chances
        Each set's log probability.
    starts, ends
        For a regression, the least and the greatest noise that leads into each span.
    table
        For a logistic node, the probability of each state given the set.
    """

    def __init__(self, given: Given, spans: Spans) -> None:
        self.given = given
        self.spans = spans
        if isinstance(given, Responses):
            self.starts, self.ends = residuals_between(given, spans.lows, spans.highs)
            self._logs = given.law.noise.log_between(self.starts, self.ends) + spans.log_shares
            self.log_chances: Floats = np.logaddexp.reduce(self._logs)
        elif isinstance(given, Chances):
            by_state = Spans(*(own[..., None] for own in spans))
            shares = np.exp(by_state.log_shares_at(given.axis.points, 0))
            table = given.table * shares
            totals = table.sum(axis=-1, keepdims=True)
            with np.errstate(divide="ignore"):
                self.log_chances = np.log(totals[..., 0])
            table = np.where(totals > 0, table, shares)
            self.table = table / table.sum(axis=-1, keepdims=True)
        else:
            numbers = spans.nearest(given.axis.rounded(given.results))
            self.log_chances = given.log_chances(numbers) + spans.log_shares_at(numbers, 0)

    def quantiles(self, shares: Floats) -> Floats:
        """Return numbers within the sets, also where the node rules out all of a set."""
        given = self.given
        if isinstance(given, Chances):
            return given._replace(table=self.table).quantiles(shares)
        if isinstance(given, Results):
            return self.spans.nearest(given.quantiles(shares))

        is_possible = self.log_chances > -np.inf
        left, (starts, ends, lows, highs) = self._within_one_span(shares, is_possible)
        with np.errstate(all="ignore"):
            noise = given.law.noise.quantiles_between(starts, ends, left.clip(max=1 - 2.0**-53))
        numbers = given.numbers(np.where(is_possible, noise, 0))
        within = numbers.clip(lows, highs)
        return (
            within
            if is_possible.all()
            else np.where(is_possible, within, self.spans.nearest(numbers))
        )

    def _within_one_span(self, shares: Floats, is_possible: Bools) -> tuple[Floats, list[Floats]]:
        """Return what is left of each share in its span, and that span's residuals and numbers."""
        by_span = self.starts, self.ends, self.spans.lows, self.spans.highs
        if len(self._logs) == 1:
            return shares, [own[0] for own in by_span]
        chances = np.exp(self._logs - np.where(is_possible, self.log_chances, 0))
        before = chances.cumsum(axis=0) - chances
        # The last span with any probability that begins below the share.
        places = np.where((before < shares) & (chances > 0), before, -1).argmax(axis=0)[None]

        def chosen(by_span: Floats) -> Floats:
            by_span = np.broadcast_to(by_span, (len(by_span), *places.shape[1:]))
            return np.take_along_axis(by_span, places, axis=0)[0]

        with np.errstate(all="ignore"):
            # What is left of a share is uniform again.
            return (shares - chosen(before)) / chosen(chances), list(map(chosen, by_span))


def truncated(given: Given, spans: Spans | None) -> Given | Truncated:
    """Return what to draw from: the distribution within the spans, if there are any."""
    return given if spans is None else Truncated(given, spans)


def residuals_between(given: Responses, lows: Floats, highs: Floats) -> tuple[Floats, Floats]:
    """Return the least and the greatest noise that leads into each span."""
    starts, ends = given.limits.spans(given.law.axis, lows, highs)
    return given.residuals_at(starts), given.residuals_at(ends)
