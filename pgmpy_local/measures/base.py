"""What a measure is, in Borgelt and Kruse's three classes.

A measure says how well a table explains the child. The table has a row for each leaf x, and a
column for each of the child's r states y. Empty leaves add nothing, and a ratio with a zero
denominator is 0.

The classes differ in what one merger of two leaves costs to evaluate:

- An `AdditiveMeasure` defines `leaf_term`. A merger's gain does not depend on other mergers.
- A `SummedMeasure` defines `leaf_terms` and `combine`. The gain follows from the two leaves and
  cached sums.
- Any other `Measure` defines `value`. The gain needs the whole table again.

All these methods take the same arguments. ``counts`` has the shape (n_leaves, n_states), and no
leaf is empty. ``sizes`` is the number of observed parent configurations in each leaf. ``family``
holds what no merger changes. Greater values are better, and the order of the leaves must not
matter.

A measure whose `kind` is "possibilistic" gets degrees of possibility in place of counts. A subclass
of a built-in measure merges as that one does.
"""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cache
from typing import ClassVar, Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from pgmpy_local._kernel import steering
from pgmpy_local._typing import Floats
from pgmpy_local.data.limits import ROUNDING

Kind = Literal["probabilistic", "possibilistic"]


class Family(NamedTuple):
    """What a measure may know about a child and its parents, besides the leaves.

    Attributes
    ----------
    state_counts
        The rows with each state of the child, or each state's greatest degree.
    n_configurations
        All parent configurations, observed or not.
    n_merged
        The observed configurations that merging distributes over the leaves; 0 for a plain table.
    n_parents
        The child's parents.
    n_variables
        The variables of the whole network.
    """

    state_counts: Floats
    n_configurations: int
    n_merged: int = 0
    n_parents: int = 0
    n_variables: int = 1

    @property
    def n_rows(self) -> float:
        """The table's total."""
        return self.state_counts.sum()

    @property
    def n_states(self) -> int:
        """The states of the child, observed or not."""
        return len(self.state_counts)

    @property
    def frequencies(self) -> Floats:
        """The share of the rows that has each state of the child."""
        return self.state_counts / self.n_rows


class Measure(ABC):
    """A number that says how well a table of leaves explains the child."""

    kind: ClassVar[Kind] = "probabilistic"

    @property
    def pool(self) -> np.ufunc:
        """How rows of the table combine, in a merger or a marginal: by sum or by maximum."""
        return np.add if self.kind == "probabilistic" else np.maximum

    @abstractmethod
    def value(self, counts: Floats, sizes: Floats, family: Family) -> float:
        """Return the measure of these leaves."""

    def pseudo_count(self, family: Family) -> float:
        """Return what is added to each count of a leaf to estimate its distribution: here 1."""
        return 1.0

    def evaluate(
        self,
        table: ArrayLike,
        *,
        leaf_sizes: ArrayLike | None = None,
        n_configurations: int | None = None,
        n_parents: int = 0,
        n_variables: int = 1,
    ) -> float:
        """Return the measure of a table of counts, or of degrees.

        Parameters
        ----------
        table
            One row for each leaf and one column for each state of the child.
        leaf_sizes
            For a merged table, the number of observed parent configurations in each leaf.
        n_configurations
            All parent configurations, observed or not. By default, those that the leaves hold.
        n_parents, n_variables
            The child's parents and the network's variables, for measures that charge for arcs.
        """
        counts = np.asarray(table, dtype=np.float64)
        if counts.ndim != 2 or not (np.isfinite(counts) & (counts >= 0)).all():
            raise ValueError("table must be a matrix of finite numbers that are not negative.")
        filled = counts.any(axis=1)
        sizes = np.ones(len(counts))
        if leaf_sizes is not None:
            sizes = np.asarray(leaf_sizes, dtype=np.float64)
        if sizes.shape != filled.shape or not (sizes >= filled).all():
            raise ValueError("leaf_sizes must give each row of table at least one configuration.")
        if n_variables < 1 or (n_configurations is not None and n_configurations < 1):
            raise ValueError("n_configurations and n_variables must be at least 1.")
        if not filled.any():
            return 0.0

        if n_configurations is None:
            n_configurations = int(sizes.sum())
        n_merged = 0 if leaf_sizes is None else int(sizes[filled].sum())
        family = Family(
            self.pool.reduce(counts), n_configurations, n_merged, n_parents, n_variables
        )
        return float(self.value(counts[filled], sizes[filled], family))


class SummedMeasure(Measure):
    """A measure that is a function of a few sums over the leaves."""

    @abstractmethod
    def leaf_terms(self, counts: Floats, sizes: Floats, family: Family) -> Sequence[Floats]:
        """Return an array for each sum, with each leaf's share of it."""

    @abstractmethod
    def combine(self, sums: Floats, family: Family) -> Floats:
        """Return the measure from the sums, which may be arrays: one entry a trial merger."""

    def value(self, counts: Floats, sizes: Floats, family: Family) -> float:
        sums = np.sum(self.leaf_terms(counts, sizes, family), axis=1)
        return float(self.combine(sums, family))


class AdditiveMeasure(SummedMeasure):
    """A measure that is the sum of one term for each leaf, plus a constant."""

    @abstractmethod
    def leaf_term(self, counts: Floats, sizes: Floats, family: Family) -> Floats:
        """Return each leaf's term."""

    def constant(self, family: Family) -> float:
        """Return the part of the measure that no merger changes."""
        return 0.0

    def leaf_terms(self, counts: Floats, sizes: Floats, family: Family) -> Sequence[Floats]:
        return [self.leaf_term(counts, sizes, family)]

    def combine(self, sums: Floats, family: Family) -> Floats:
        return sums[0] + self.constant(family)


def has_formula(measure: Measure, *kinds: type[Measure]) -> bool:
    """Say whether a measure is computed as one of these classes is, and so by the same kernels."""
    return _has_formula(type(measure), kinds)


@cache
def _has_formula(kind: type, kinds: tuple[type, ...]) -> bool:
    return _formula(kind) in map(_formula, kinds)


def _formula(kind: type) -> tuple[object, ...]:
    """Return the methods that decide a measure's value. A subclass may have replaced any."""
    methods = "value", "combine", "leaf_terms", "leaf_term", "constant", "pseudo_count", "alphas"
    return tuple(getattr(kind, method, None) for method in methods)


def finite_value(measure: Measure, counts: Floats, sizes: Floats, family: Family) -> float:
    """Return a measure's value, or refuse one that would derail a search unnoticed."""
    value = float(measure.value(counts, sizes, family))
    if not math.isfinite(value):
        raise ValueError(
            f"The measure {type(measure).__name__} gave {value}, but must be finite. Counts can be "
            "0; scipy.special.xlogy makes 0 log 0 equal to 0."
        )
    return value


@steering
def rounding_error(value: float) -> float:
    """Return how far two values of this size can differ and still count as equal."""
    return ROUNDING * max(1.0, abs(value))


def ratio(numerator: Floats | float, denominator: Floats | float) -> Floats:
    """Divide quantities on the scale of probabilities, giving 0 where the denominator is 0."""
    # A denominator kept as a running sum reaches zero only up to rounding.
    vanishes = np.abs(denominator) < 1e-13
    return np.where(vanishes, 0.0, numerator / np.where(vanishes, 1.0, denominator))
