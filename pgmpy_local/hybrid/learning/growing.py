"""Adding the slopes and splits that pay to a node, and dropping the terms that no longer do."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.limits import FEW_ROWS, MAX_TABLE_CELLS
from pgmpy_local.hybrid.learning.columns import CONSTANT
from pgmpy_local.hybrid.learning.fitting import Fit
from pgmpy_local.hybrid.learning.regions import ROOT, Regions
from pgmpy_local.hybrid.learning.scanning import Proposal, Scanner
from pgmpy_local.hybrid.learning.selection import select, without_idle
from pgmpy_local.hybrid.learning.terms import Terms
from pgmpy_local.local import Limits
from pgmpy_local.model.hybrid.laws import LOG_SPREAD, MEAN

# In nats, beyond what chance would gain.
SLOPE_PRICE = 0.5
DETAIL_PRICE = 2.0
SPLIT_PRICE = 2.0
NP = 0.5
ADAPT = 1.0
SCAN_PRICE = 3.0
MAX_LEAVES = 64
LEAST_ROWS = FEW_ROWS
AGAIN = 20.0
WHOLE = True
PATIENCE = 0.0


class Grower(NamedTuple):
    """What one node may have, and what it costs.

    Attributes
    ----------
    parent_price
        In nats, for each column that the node uses.
    is_free
        The columns that it has anyway: the constant, required parents, and those in its bounds.
    cut_scores
        For each column, the scores of its cuts.
    """

    limits: Limits
    parent_price: float
    is_free: Bools
    cut_scores: Sequence[Floats] = ()

    def with_slopes(self, fit: Fit, n_channels: int, more: Terms | None = None) -> Fit:
        """Add slopes that hold in all rows, in the first channels, and any `more` terms."""
        keys = [
            (ROOT, column, channel)
            for channel in range(n_channels)
            for column in range(1, len(self.is_free))
        ]
        proposed = Terms.of(keys)
        if more is not None:
            proposed = proposed.joined(more.take(more.regions != ROOT))
        # A strong term hides weaker ones, until the fit has moved and the spread has shrunk.
        while True:
            known = set(fit.terms.keys)
            proposed = proposed.take(np.array([key not in known for key in proposed.keys], bool))
            proposed = proposed.take(_have_room(fit, proposed))
            if not len(proposed.columns):
                return fit
            regions = fit.regions
            entry_prices, room = self._entry(fit)
            gains, precisions = select(
                fit, proposed, regions, _prices(proposed), entry_prices, room
            )
            if gains.any():
                fit = fit.with_terms(proposed.take(gains > 0), precisions[gains > 0], regions)
            if gains.sum() < AGAIN:
                return fit

    def with_splits(self, fit: Fit) -> Fit:
        """Split the leaves level by level. One that has no split that pays is not tried again."""
        regressors = fit.design.regressors
        least_weight = max(self.limits.min_samples_leaf, LEAST_ROWS)
        scanner = Scanner(regressors, len(fit.coefficients), SCAN_PRICE, least_weight)
        open_leaves = np.unique(fit.regions.ends).tolist()
        while open_leaves:
            n_regions = len(fit.regions.within)
            waiting = []
            fit = self._with_level(fit, scanner, open_leaves, waiting)
            open_leaves = waiting + list(range(n_regions, len(fit.regions.within)))
        return fit

    def without_idle(self, fit: Fit, n_channels: int) -> Fit:
        """Drop the terms that later ones have replaced."""
        terms = fit.terms
        uses = np.bincount(terms.columns, minlength=len(self.is_free))
        uses[[test.column for test in fit.regions.tests.values()]] += 1
        is_only_use = (uses == 1) & ~self.is_free
        pruned = without_idle(fit, _prices(terms) + self.parent_price * is_only_use[terms.columns])
        if pruned is fit and not fit.regions.tests:
            return fit
        # A term that makes a state impossible leaves no curvature, and so looks idle. Once it is
        # gone, the gradient shows what it did.
        return self.with_slopes(pruned, n_channels, more=terms)

    def _with_level(self, fit: Fit, scanner: Scanner, leaves: list[int], waiting) -> Fit:
        """Try each leaf's best split. All are judged together, since they share terms."""
        regressors = fit.design.regressors
        regions = fit.regions
        most_leaves = MAX_LEAVES if math.isinf(self.limits.max_leaves) else self.limits.max_leaves
        n_allowed = int(most_leaves) - regions.n_leaves
        if n_allowed < 1:
            return fit
        entry_prices, room = self._entry(fit)
        n_parents = np.count_nonzero(entry_prices == 0) - 1
        split_prices = (
            SPLIT_PRICE + NP * math.log(max(n_parents, 1)) - ADAPT * math.log(regions.n_leaves)
        )
        split_prices += np.where((entry_prices > 0) & (room < 1), np.inf, entry_prices)

        at = fit.at.for_tests()
        found = {}
        for leaf in leaves:
            rows = np.flatnonzero(regions.ends == leaf)
            proposal = scanner.best(rows, at, fit.likelihood.weights, split_prices)
            if proposal and proposal.gain > 0:
                found[leaf] = proposal
        proposals = {}
        for leaf in sorted(found, key=lambda leaf: -found[leaf].gain)[:n_allowed]:
            column = found[leaf].test.column
            if found[leaf].gain < PATIENCE * max(own.gain for own in found.values()):
                waiting.append(leaf)
                continue
            if room >= 1 or not entry_prices[column]:
                proposals[leaf] = found[leaf]
                room -= entry_prices[column] > 0
                entry_prices[column] = 0

        trial = regions.split({leaf: own.test for leaf, own in proposals.items()}, regressors)
        proposed = self._terms_of(proposals, trial, fit.outputs.shape[1])
        whole = [
            (leaf, CONSTANT, channel)
            for leaf in leaves
            if leaf
            for channel in range(fit.outputs.shape[1])
        ]
        if WHOLE:
            whole += [
                (leaf, column, MEAN)
                for leaf, own in proposals.items()
                if leaf
                for column in own.sloped.tolist()
            ]
        whole_terms = Terms.of(whole)
        for place, (leaf, column, _) in enumerate(whole):
            if column:
                own = proposals[leaf]
                whole_terms.centres[place] = own.centres[:, own.sloped == column].mean() * (
                    regressors.widths[column] == 1
                )
        known = set(fit.terms.keys)
        proposed = proposed.joined(
            whole_terms.take(np.array([key not in known for key in whole], bool))
        )
        proposed = proposed.take(_have_room(fit, proposed))
        if not len(proposed.columns):
            return fit
        gains, precisions = select(fit, proposed, trial, _prices(proposed), entry_prices, room)
        owners, sides = np.divmod(proposed.regions - len(regions.within), 2)
        columns = [own.test.column for own in proposals.values()]
        is_new = owners >= 0
        pays = np.bincount(owners[is_new], gains[is_new], len(proposals)) > [
            own.price for own in proposals.values()
        ]
        is_taken = gains > 0
        is_taken[is_new] &= pays[owners[is_new]]
        if not is_taken.any():
            return fit

        tests = {leaf: proposals[leaf].test for leaf in np.array(list(proposals))[pays].tolist()}
        renumbered = proposed.regions.copy()
        renumbered[is_new] -= 2 * (~pays).cumsum()[owners[is_new]]
        taken = proposed._replace(regions=renumbered).take(is_taken)
        grown = trial if pays.all() else regions.split(tests, regressors)
        return fit.with_terms(taken, precisions[is_taken], grown)

    def _terms_of(self, proposals: dict[int, Proposal], trial: Regions, n_channels: int) -> Terms:
        """Return the terms that each split would allow."""
        keys = []
        centres = []
        for leaf, (test, _, _, sloped, own_centres, smaller) in proposals.items():
            branch = trial.branches[leaf]
            for channel in (MEAN, LOG_SPREAD)[:n_channels]:
                keys.append((branch + smaller, CONSTANT, channel))
                centres.append(0.0)
            # A slope on the tested column starts at the cut, so that the line can bend unbroken.
            own_centres[:, sloped == test.column] = self.cut_scores[test.column][test.cut]
            for side in range(2):
                keys += [(branch + side, column, MEAN) for column in sloped.tolist()]
                centres += own_centres[side].tolist()
        return Terms.of(keys)._replace(centres=np.array(centres))

    def _entry(self, fit: Fit) -> tuple[Floats, float]:
        """Return the price of each column's first use, and how many more parents there may be."""
        is_used = self.is_free.copy()
        is_used[fit.terms.columns] = True
        is_used[[test.column for test in fit.regions.tests.values()]] = True
        n_parents = np.count_nonzero(is_used) - 1
        return np.where(is_used, 0.0, self.parent_price), self.limits.max_indegree - n_parents


def _prices(terms: Terms) -> Floats:
    """Return the price of each term. There are many more details to choose from than slopes."""
    is_plain = (terms.regions == ROOT) & (terms.channels == MEAN)
    is_level = (terms.columns == CONSTANT) & (terms.channels == MEAN)
    return np.where(is_plain | is_level, SLOPE_PRICE, DETAIL_PRICE)


def _have_room(fit: Fit, proposed: Terms) -> Ints:
    """Return the proposed terms whose curvature fits into memory, the narrow ones before others."""
    n_states, n_slots = fit.coefficients.shape
    widths = fit.design.regressors.widths[proposed.columns]
    narrowest = widths.argsort(kind="stable")
    sizes = n_states * (n_slots + widths[narrowest].cumsum()) ** 2
    return np.sort(narrowest[sizes <= MAX_TABLE_CELLS // 16])
