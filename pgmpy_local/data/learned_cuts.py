"""Cut points that keep what a column says about the others.

This is leaf merging among neighbours. A column starts as narrow *cells*. Its *partners* are the few
columns that depend on those cells most. Cells then merge into the bins under which the partners are
likeliest, with a price for each cut. Dynamic programming finds those bins exactly. See Fayyad and
Irani, "Multi-interval discretization of continuous-valued attributes" (1993), for one partner.
Whole numbers may also be mere codes, so a bin for every value competes with the result.
"""

import heapq
import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.special import gammaln, rel_entr

from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.data.counting import Counter
from pgmpy_local.data.histogram import tally
from pgmpy_local.data.limits import MAX_STATES
from pgmpy_local.data.repeats import without_copies
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.schema import Dataset, Schema

_N_CELLS, _ROWS_PER_VALUE = 32, 5
_HEAVY_SHARE, _HEAVY_RATIO = 0.1, 3
_N_PARTNERS, FINE_BINS, _LEAST_Z = 3, 12, 3
_NEGLIGIBLE_PER_ROW, _NEGLIGIBLE_SHARE = 0.002, 0.3
_CODES_SHARE = 0.1  # Of the evidence: what bins must lose, for every value to be kept apart.
_LEAST_DISPERSION = 3  # Of codes. A bootstrap sample of any column of numbers has about 2.
_TOLERANCE = 2  # In nats, for rounding a cut.
_MAX_TERMS = 2**24  # Of a partner's evidence, over all runs of cells.


class _Column:
    """A column of numbers.

    Cells and bins are given by their *starts*: the positions of their first values, except for 0.

    Attributes
    ----------
    values, totals
        Its distinct numbers in order, and the weight of each.
    positions
        Each row's position among them. Gaps come after all values.
    rows, first_rows
        The rows in that order, and where each value's begin.
    """

    def __init__(self, numbers: Floats, weights: Floats, scale: Scale) -> None:
        self.weights, self.scale, self.rows = weights, scale, numbers.argsort()
        known = numbers[self.rows[: np.count_nonzero(~np.isnan(numbers))]]
        self.values, firsts = np.unique(known, return_index=True)
        self.first_rows = np.append(firsts, len(known))
        self.totals = np.add.reduceat(weights[self.rows[: len(known)]], firsts)
        self.positions = np.empty(len(numbers), dtype=np.intp)
        n_rows = np.diff(self.first_rows, append=len(numbers))
        self.positions[self.rows] = np.arange(len(n_rows)).repeat(n_rows)

    def codes(self, starts: Ints) -> Ints:
        """Return each row's bin. Gaps have one of their own, at the end."""
        is_start = np.zeros(len(self.values) + 1, dtype=np.intp)
        is_start[starts] = is_start[-1] = 1
        return is_start.cumsum()[self.positions]

    def tables(self, starts: Ints, partners: list[Ints]) -> list[Floats]:
        """Count each partner, by bin and state."""
        bins, shapes = self.codes(starts), [(len(starts) + 2, p.max() + 1) for p in partners]
        return [
            np.bincount(bins * shape[1] + codes, self.weights, math.prod(shape))
            .reshape(shape)[:-1]
            .astype(float)
            for codes, shape in zip(partners, shapes, strict=True)
        ]

    @cached_property
    def around_heavy(self) -> Ints:
        """The starts that set apart each value that is common, and far more than its neighbours."""
        padded = np.concatenate([[0], self.totals, [0]])
        least = np.maximum(padded[:-2], padded[2:]) * _HEAVY_RATIO
        heavy = np.flatnonzero(self.totals > least.clip(_HEAVY_SHARE * self.totals.sum()))
        starts = np.union1d(heavy, heavy + 1)
        return starts[(starts > 0) & (starts < len(self.values))]

    def at_shares(self, shares: Floats) -> Ints:
        """Cut at quantiles, in which no one value counts for more than a bin."""
        below = self.totals.clip(max=self.totals.sum() / (len(shares) + 1)).cumsum()
        starts = below.searchsorted(shares * below[-1]) + 1
        return np.union1d(starts[starts < len(below)], self.around_heavy)

    def even(self, n_bins: int) -> Ints:
        """Cut into bins that are about equally filled."""
        return self.at_shares(np.arange(1, n_bins) / n_bins)

    def apart(self) -> Ints:
        """Give each value a bin."""
        return np.arange(1, len(self.values))

    def may_be_codes(self) -> bool:
        """Say whether these are whole numbers that repeat, and few enough to be states."""
        is_few = len(self.values) <= min(self.totals.sum() / 2, MAX_STATES)
        return is_few and not self.scale.is_time and not (self.values % 1).any()

    def cells(self) -> Ints:
        """Give each value a cell if they repeat enough. Else take quantiles, finer in the tails."""
        if len(self.values) <= np.clip(self.totals.sum() / _ROWS_PER_VALUE, _N_CELLS, MAX_STATES):
            return self.apart()
        return self.at_shares(np.sin(np.arange(1, _N_CELLS) / _N_CELLS * np.pi / 2) ** 2)


def learn_cuts(data: Dataset, target: int | None) -> dict[int, list[float]]:
    """Return the cut points of each continuous variable. The `target` is a partner of all.

    >>> age = np.random.default_rng(0).uniform(0, 90, 2_000)
    >>> schema = Schema.of({"age": [], "adult": [0, 1], "retired": [0, 1]})
    >>> learn_cuts(Dataset.of_values(schema, np.array([age, age > 18, age > 65])), None)
    {0: [18.0, 65.0]}
    """
    if not (continuous := data.schema.continuous):
        return {}
    data, others = without_copies(data), np.flatnonzero(data.schema.n_states).tolist()
    target = None if target is None else others.index(target)
    # First come all that can be partners. A gap is a state, and very rare sets are pooled.
    codes = [
        np.where(is_gap, own.max() + 1, own).clip(max=MAX_STATES).astype(np.uint16)
        for own, is_gap in zip(data.codes[others], data.is_missing[others], strict=True)
    ]
    variables = data.schema.variables
    columns = [_Column(data.numbers[v], data.row_weights, variables[v].scale) for v in continuous]
    codes += [column.codes(column.even(FINE_BINS)).astype(np.uint16) for column in columns]
    n_variables, cells = len(codes), [column.cells() for column in columns]

    def counted(column: _Column, starts: Ints) -> int:
        codes.append(column.codes(starts).astype(np.uint16))
        return len(codes) - 1

    by_cell = list(map(counted, columns, cells))
    by_value = {
        place: counted(column, column.apart())
        for place, column in enumerate(columns)
        if column.may_be_codes() and len(cells[place]) + 1 < len(column.values)
    }
    schema = Schema.of({row: range(int(own.max()) + 1) for row, own in enumerate(codes)})
    counter, cuts = Counter(Dataset(schema, np.array(codes), data.weights)), []

    for place, (column, starts) in enumerate(zip(columns, cells, strict=True)):
        candidates = np.delete(np.arange(n_variables), len(others) + place)
        partners = _partners(counter, by_cell[place], len(starts) + 1, candidates, target)
        found = _merged(column, starts, partners, has_target=target is not None)
        if place in by_value:
            partners = _partners(counter, by_value[place], len(column.values), candidates, target)
        if column.may_be_codes() and partners and _are_codes(column, found, partners):
            found = column.values[:-1].tolist()
        cuts.append(found or _quartiles(column))
    return dict(zip(continuous, cuts, strict=True))


def refined(data: Dataset, variable: int, cuts: list[float], n_bins: int) -> list[float]:
    """Add cuts until there are `n_bins`, each where it explains most of the numbers' variance.

    So a long tail gets more bins than its few rows would, since a mean depends on it.
    """
    scale = data.schema.variables[variable].scale
    values, totals = tally(data.numbers[variable], data.weights)
    centred = values - np.average(values, weights=totals)
    rows_below = np.append(0, totals.cumsum())
    sums_below = np.append(0, (totals * centred).cumsum())
    starts = np.arange(1, len(values))

    while len(cuts) + 1 < n_bins:
        edges = np.array([0, *values.searchsorted(cuts, side="right"), len(values)])
        bins = edges.searchsorted(starts, side="right") - 1
        n_lower = rows_below[starts] - rows_below[edges[bins]]
        n_upper = rows_below[edges[bins + 1]] - rows_below[starts]
        is_open = np.minimum(n_lower, n_upper) >= _ROWS_PER_VALUE
        if not is_open.any():
            break
        sum_lower = sums_below[starts] - sums_below[edges[bins]]
        sum_upper = sums_below[edges[bins + 1]] - sums_below[starts]
        with np.errstate(divide="ignore", invalid="ignore"):
            distances = sum_upper / n_upper - sum_lower / n_lower
        gains = np.where(is_open, n_lower * n_upper / (n_lower + n_upper) * distances**2, 0)
        cuts = sorted([*cuts, _round_cut(values, gains / gains.max() * (_TOLERANCE / 0.05), scale)])
    return cuts


def best_bins(tables: Sequence[Floats], price: float, is_forced: Bools) -> list[int]:
    """Return the first cells of the bins that have the most evidence, less a price for each.

    Each table has a row for each cell and a column for each state of a partner. A bin begins at
    every cell that `is_forced`.
    """
    priors = [prior(table) for table in tables]
    # A partner's evidence is a sum of terms for its states, less a like term for their total.
    counts = np.column_stack([*tables, *(table.sum(axis=1) for table in tables)])
    alphas = np.hstack([*priors, *map(np.sum, priors)])
    signs = np.where(np.arange(len(alphas)) < len(alphas) - len(tables), 1.0, -1.0)
    below = np.vstack([np.zeros(len(alphas)), counts.cumsum(axis=0)])
    price += gammaln(alphas) @ signs

    best, last_firsts, earliest = np.zeros(len(below)), np.zeros(len(below), dtype=np.intp), 0
    for stop in range(1, len(below)):
        earliest = stop - 1 if is_forced[stop - 1] else earliest
        fits = best[earliest:stop] + gammaln(below[stop] - below[earliest:stop] + alphas) @ signs
        best[stop], last_firsts[stop] = fits.max() - price, earliest + fits.argmax()
    firsts = [len(counts)]
    while firsts[-1]:
        firsts.append(int(last_firsts[firsts[-1]]))
    return firsts[:0:-1]


def prior(table: Floats) -> Floats:
    """Return half a row for each of a partner's states, shared out as its rows are."""
    marginal = table.sum(axis=0) + 1
    return len(marginal) / 2 * marginal / marginal.sum()


def _partners(
    counter: Counter, variable: int, n_cells: int, candidates: Ints, target: int | None
) -> list[Ints]:
    """Return the codes of the `target`, and of those whose chi-square is farthest from chance."""
    clarity: dict[int, float] = {}
    for batch, tables, starts in counter.tabulate_additions(variable, (), candidates):
        observed = tables[:, :n_cells]
        by_state, by_cell = observed.sum(axis=1), observed[: starts[1]].sum(axis=0)
        ratios = observed**2 @ (1 / by_cell) / np.where(by_state, by_state, 1)
        chi_squares = by_cell.sum() * (np.add.reduceat(ratios, starts[:-1]) - 1)
        n_free = (np.add.reduceat(by_state > 0, starts[:-1]) - 1) * (n_cells - 1)
        z_scores = (chi_squares - n_free) / np.sqrt(2 * n_free + 1)
        clarity |= zip(batch.tolist(), z_scores.round(6).tolist(), strict=True)
    if target is not None:
        clarity[target] = math.inf
    clear = (other for other in clarity if clarity[other] > _LEAST_Z)

    partners = []
    for other in heapq.nlargest(_N_PARTNERS, clear, key=clarity.__getitem__):
        codes, weights = counter.data.codes[other], counter.data.weights
        # Time grows with the states and the squared cells. Past a bound, rare states are pooled.
        ranks = (-np.bincount(codes, weights)).argsort(kind="stable").argsort()
        partners.append(ranks.clip(max=2 * _MAX_TERMS // n_cells**2)[codes])
    return partners


def _merged(
    column: _Column, starts: Ints, partners: list[Ints], *, has_target: bool
) -> list[float]:
    """Return the cuts between the best bins, if there are several.

    A cell that straddles a sharp threshold first becomes a bin of its own. Once the cuts have moved
    it is like its neighbour, so bins are merged twice. The second time, a cut must also gain more
    than a negligible amount, or large tables would get ever more bins.
    """
    naming, cuts = math.log(len(starts) + 1), list[float]()
    for is_second in (False, True) if partners else ():
        cells, tables = np.array([0, *starts]), column.tables(starts, partners)
        is_forced = np.isin(cells, column.around_heavy)
        # The target goes first, so that no other partner outvotes a cut between its classes.
        for some in [tables[:1], tables] if has_target else [tables]:
            price = naming + _negligible(some) if is_second else naming
            firsts = best_bins(some, price, is_forced)
            is_forced[firsts] = True
        cuts = _placed(
            column, cells[firsts], partners, [np.add.reduceat(t, firsts) for t in tables]
        )
        starts = column.values.searchsorted(cuts, side="right")
    return cuts


def _are_codes(column: _Column, cuts: list[float], partners: list[Ints]) -> bool:
    """Say whether a bin for every value, which takes nothing to name, clearly beats the cuts."""

    def evidence(starts: Ints) -> float:
        total = 0.0
        for table in column.tables(starts, partners):
            alphas = prior(table)
            total += (gammaln(table + alphas) - gammaln(alphas)).sum()
            total -= (gammaln(table.sum(axis=1) + alphas.sum()) - gammaln(alphas.sum())).sum()
        return total

    if max(map(_dispersion, column.tables(column.apart(), partners))) < _LEAST_DISPERSION:
        return False
    starts, naming = column.values.searchsorted(cuts, "right"), math.log(len(column.values))
    binned, apart = evidence(starts) - naming * len(cuts), evidence(column.apart())
    return apart - binned > _CODES_SHARE * abs(apart - evidence(starts[:0]))


def _dispersion(table: Floats) -> float:
    """Return a table's chi-square for each degree of freedom, which is about 1 by chance."""
    table = table[:, table.any(axis=0)]
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    n_free = (table.shape[0] - 1) * (table.shape[1] - 1)
    return ((table - expected) ** 2 / expected).sum() / max(n_free, 1)


def _negligible(tables: list[Floats]) -> float:
    """Return a gain that is small both for each row, and beside that of the average bin."""
    gain = 0.0
    for table in tables:
        gain += rel_entr(table, np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()).sum()
    return min(_NEGLIGIBLE_PER_ROW * tables[0].sum(), _NEGLIGIBLE_SHARE * gain / len(tables[0]))


def _placed(column: _Column, bins: Ints, partners: list[Ints], tables: list[Floats]) -> list[float]:
    """Move each cut in turn to where the distributions of its two bins explain the rows best."""
    means = (table + prior(table) for table in tables)
    logs = [np.log(mean / mean.sum(axis=1, keepdims=True)) for mean in means]
    starts, fixed, cuts = [*bins.tolist(), len(column.values)], column.around_heavy, []
    for upper in range(1, len(bins)):
        low, start, high = starts[upper - 1 : upper + 2]
        rows = column.rows[column.first_rows[low] : column.first_rows[high]]
        gains = sum(
            (log[upper - 1] - log[upper])[codes[rows]]
            for log, codes in zip(logs, partners, strict=True)
        )
        fits = np.bincount(column.positions[rows] - low, gains * column.weights[rows]).cumsum()[:-1]
        if start in fixed:
            fits[start - low - 1] = np.inf
        cuts.append(_round_cut(column.values[low:high], fits, column.scale))
        starts[upper] = int(column.values.searchsorted(cuts[-1], side="right"))
    return cuts


def _quartiles(column: _Column) -> list[float]:
    """Return round quartiles, in which a search can still find what takes two columns to see."""
    shares, fixed = column.totals.cumsum()[:-1] / column.totals.sum(), column.around_heavy
    cuts = set()
    for start in column.even(4):
        fits = -np.abs(shares - shares[start - 1]) * (_TOLERANCE / 0.05)  # Within five percent.
        if start in fixed:
            fits[start - 1] = np.inf
        cuts.add(_round_cut(column.values, fits, column.scale))
    return sorted(cuts)


def _round_cut(values: Floats, fits: Floats, scale: Scale) -> float:
    """Return the roundest cut that fits almost best, given the fit of a cut after each value."""
    best = int(fits.argmax())
    is_good = np.concatenate([[False], fits >= fits[best] - _TOLERANCE, [False]])
    low, high = values[best : best + 2].tolist()
    for cut in scale.roundings(low / 2 + high / 2):
        if is_good[n_below := values.searchsorted(cut, side="right")]:
            # Between whole numbers, 39 reads better than 39.5.
            return float(math.floor(cut)) if values[n_below - 1] % 1 == 0 else cut
    return low
