"""Adding the slopes and splits that pay to a node, and dropping the terms that no longer do.

Every choice has a price in nats, which its gain in log evidence must pass. A price is the log odds
against that choice, so it grows with the number of its rivals.
"""

import math
from collections.abc import Sequence
from itertools import compress
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.limits import FEW_ROWS, MAX_TABLE_CELLS
from pgmpy_local.hybrid.learning.columns import CONSTANT
from pgmpy_local.hybrid.learning.fitting import MUCH, Fit
from pgmpy_local.hybrid.learning.regions import ROOT, Regions
from pgmpy_local.hybrid.learning.scanning import Proposal, Scanner
from pgmpy_local.hybrid.learning.selection import Entry, select, without_idle
from pgmpy_local.hybrid.learning.terms import Terms
from pgmpy_local.local import Limits
from pgmpy_local.model.hybrid.laws import MEAN

# A level, or a slope that holds in all rows. Many small effects add up, so this is low.
_PLAIN_PRICE = 0.5
# A split, a spread, or a slope that holds only in a region. There are many more of those.
_DETAIL_PRICE = 2.0
_MAX_LEAVES = 64  # By default. Nobody reads more, and the time grows with their square.
# Splits are chosen on a sample of a longer table. All rows decide the slopes and the coefficients.
_MAX_ROWS = 2**15
_SWITCH_PRICE = 0.05  # For each row. A split that gains this much comes before all else.


class Grower(NamedTuple):
    """What one node may have, and what it costs.

    Attributes
    ----------
    parent_price
        For each column that the node uses.
    is_free
        The columns that it has anyway: the constant, required parents, and those in its bounds.
    cut_scores
        For each column, the scores of its cuts.
    surcharges
        What a test of each column costs on top.
    """

    limits: Limits
    parent_price: float
    is_free: Bools
    cut_scores: Sequence[Floats] = ()
    surcharges: Floats | float = 0.0

    def with_slopes(self, fit: Fit, n_channels: int, more: Terms | None = None) -> Fit:
        """Add slopes that hold in all rows, in the first channels, and any `more` terms."""
        columns = range(1, len(self.is_free))
        proposed = Terms.of([(ROOT, c, channel) for channel in range(n_channels) for c in columns])
        if more is not None:
            proposed = proposed.joined(more.take(more.regions != ROOT))

        # A strong term hides weaker ones, until the fit has moved and the spread has shrunk.
        while len((proposed := _admitted(fit, proposed)).columns):
            gains, precisions = select(
                fit, proposed, fit.regions, _prices(proposed), self._entry(fit)
            )
            if gains.any():
                fit = fit.with_terms(proposed.take(gains > 0), precisions[gains > 0], fit.regions)
            if gains.sum() < 2 * MUCH:
                break
        return fit

    def with_splits(self, fit: Fit) -> Fit:
        """Split the leaves level by level. One that has no split that pays is not tried again."""
        regressors = fit.design.regressors
        n_rows = len(regressors.values)
        if n_rows > _MAX_ROWS:
            rows = np.linspace(0, n_rows - 1, _MAX_ROWS).astype(np.intp)
            least_weight = self.limits.min_samples_leaf * _MAX_ROWS / n_rows
            grower = self._replace(limits=self.limits._replace(min_samples_leaf=least_weight))
            grown = grower.with_splits(fit.on(fit.likelihood.take(rows), regressors.take(rows)))
            is_same = len(grown.precisions) == len(fit.precisions)
            return fit if is_same else grown.on(fit.likelihood, regressors)

        scanner = self._scanner(fit)
        leaves = np.unique(fit.regions.ends).tolist()
        while leaves and fit.regions.n_leaves < self._max_leaves:
            n_regions = len(fit.regions.within)
            fit = self._with_level(fit, scanner, leaves)
            leaves = list(range(n_regions, len(fit.regions.within)))
        return fit

    def with_switch(self, fit: Fit) -> Fit:
        """Split a fit that has one leaf by a label or a flag, if that gains much in every row."""
        regressors = fit.design.regressors
        is_label = (regressors.widths > 1) | (regressors.n_cuts == 1)
        if not is_label.any() or self._max_leaves < 2:
            return fit
        least_gain = max(MUCH, _SWITCH_PRICE * fit.likelihood.weights.sum())
        grower = self._replace(surcharges=np.where(is_label, least_gain, np.inf))
        grown = grower._with_level(fit, self._scanner(fit), [ROOT])
        return grown if grown.regions.tests else fit

    def without_idle(self, fit: Fit, n_channels: int) -> Fit:
        """Drop the terms that later ones have replaced."""
        terms = fit.terms
        uses = np.bincount(terms.columns, minlength=len(self.is_free))
        uses[fit.regions.tested_columns] += 1
        is_only_use = (uses == 1) & ~self.is_free
        pruned = without_idle(fit, _prices(terms) + self.parent_price * is_only_use[terms.columns])
        if pruned is fit and not fit.regions.tests:
            return fit
        # A term that makes a state impossible leaves no curvature, and so looks idle. Once it is
        # gone, the gradient shows what it did.
        return self.with_slopes(pruned, n_channels, more=terms)

    @property
    def _max_leaves(self) -> int:
        return _MAX_LEAVES if math.isinf(self.limits.max_leaves) else int(self.limits.max_leaves)

    def _scanner(self, fit: Fit) -> Scanner:
        least_weight = max(self.limits.min_samples_leaf, FEW_ROWS)
        return Scanner(fit.design.regressors, len(fit.coefficients), least_weight)

    def _with_level(self, fit: Fit, scanner: Scanner, leaves: list[int]) -> Fit:
        """Try each leaf's best split. All are judged together, since they share terms."""
        regressors = fit.design.regressors
        regions = fit.regions
        splits, entry = self._best_splits(fit, scanner, leaves)
        trial = regions.split({leaf: split.test for leaf, split in splits.items()}, regressors)
        n_channels = fit.outputs.shape[1]
        proposed = self._terms_of_sides(splits, trial, n_channels)
        proposed = _admitted(fit, proposed.joined(_terms_of_leaves(leaves, splits, n_channels)))
        if not len(proposed.columns):
            return fit
        gains, precisions = select(fit, proposed, trial, _prices(proposed), entry)

        # A split stands if the terms of its two sides pay for it together.
        is_of_side = proposed.regions >= len(regions.within)
        owners = (proposed.regions[is_of_side] - len(regions.within)) // 2
        pays = np.bincount(owners, gains[is_of_side], len(splits)) > [
            split.price for split in splits.values()
        ]
        is_taken = gains > 0
        is_taken[is_of_side] &= pays[owners]
        if not is_taken.any():
            return fit

        if not pays.all():
            tests = {leaf: splits[leaf].test for leaf in compress(splits, pays)}
            trial = regions.split(tests, regressors)
            proposed.regions[is_of_side] -= 2 * (~pays).cumsum()[owners]
        return fit.with_terms(proposed.take(is_taken), precisions[is_taken], trial)

    def _best_splits(
        self, fit: Fit, scanner: Scanner, leaves: list[int]
    ) -> tuple[dict[int, Proposal], Entry]:
        """Return the splits that there is room for, the best first, and the room that is left."""
        regions = fit.regions
        entry = self._entry(fit)
        # With more parents, more splits gain by chance. But where many have paid, so may the next.
        n_parents = max(int(np.sum(entry.prices == 0)) - 1, 1)
        price = _DETAIL_PRICE + math.log(math.sqrt(n_parents) / regions.n_leaves)
        prices = price + np.where((entry.prices > 0) & (entry.room < 1), np.inf, entry.prices)
        prices += self.surcharges

        at = fit.at.for_tests()
        found = {}
        for leaf in leaves:
            rows = np.flatnonzero(regions.ends == leaf)
            if split := scanner.best(rows, at, fit.likelihood.weights, prices):
                found[leaf] = split

        splits = {}
        best_first = sorted(found, key=lambda leaf: -found[leaf].gain)
        for leaf in best_first[: self._max_leaves - regions.n_leaves]:
            if entry.admits(column := found[leaf].test.column):
                splits[leaf] = found[leaf]
                entry = entry.after(column)
        return splits, entry

    def _terms_of_sides(
        self, splits: dict[int, Proposal], trial: Regions, n_channels: int
    ) -> Terms:
        """Return a level and a spread for each split's smaller side, and slopes for both."""
        keys = []
        centres = []
        for leaf, split in splits.items():
            branch = trial.branches[leaf]
            keys += [(branch + split.smaller, CONSTANT, channel) for channel in range(n_channels)]
            centres += [0.0] * n_channels
            # A slope on the tested column starts at the cut, so that the line can bend unbroken.
            column, cut = split.test
            by_side = np.where(split.sloped == column, self.cut_scores[column][cut], split.centres)
            for side in range(2):
                keys += [(branch + side, sloped, MEAN) for sloped in split.sloped.tolist()]
                centres += by_side[side].tolist()
        return Terms.of(keys, centres)

    def _entry(self, fit: Fit) -> Entry:
        is_used = self.is_free.copy()
        is_used[fit.terms.columns] = True
        is_used[fit.regions.tested_columns] = True
        n_parents = np.count_nonzero(is_used) - 1
        prices = np.where(is_used, 0.0, self.parent_price)
        return Entry(prices, float(self.limits.max_indegree - n_parents))


def _terms_of_leaves(leaves: list[int], splits: dict[int, Proposal], n_channels: int) -> Terms:
    """Return terms of whole leaves. Without them, what both sides share would pay for a split."""
    keys = [(leaf, CONSTANT, channel) for leaf in leaves for channel in range(n_channels)]
    centres = [0.0] * len(keys)
    for leaf, split in splits.items():
        if leaf != ROOT:
            keys += [(leaf, column, MEAN) for column in split.sloped.tolist()]
            centres += split.centres.mean(axis=0).tolist()
    return Terms.of(keys, centres)


def _prices(terms: Terms) -> Floats:
    is_plain = (terms.channels == MEAN) & ((terms.regions == ROOT) | (terms.columns == CONSTANT))
    return np.where(is_plain, _PLAIN_PRICE, _DETAIL_PRICE)


def _admitted(fit: Fit, proposed: Terms) -> Terms:
    """Return the terms that are new, as far as memory holds their curvature, the narrow first."""
    known = set(fit.terms.keys)
    proposed = proposed.take(np.array([key not in known for key in proposed.keys], dtype=bool))
    n_states, n_slots = fit.coefficients.shape
    widths = fit.design.regressors.widths[proposed.columns]
    narrowest: Ints = widths.argsort(kind="stable")
    sizes = n_states * (n_slots + widths[narrowest].cumsum()) ** 2
    return proposed.take(np.sort(narrowest[sizes <= MAX_TABLE_CELLS // 16]))
