"""A node's outputs as a sum of *terms*, each a slope on one column within one region.

A term of the root holds in every leaf, and one further down says how a region differs. So a split
that only shifts the mean costs one number, and a small leaf borrows its other slopes from all rows.
"""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from pgmpy_local._kernel import deferred_kernel, inner_kernel
from pgmpy_local._typing import Bools, Floats, Ints
from pgmpy_local.hybrid.learning.columns import Regressors
from pgmpy_local.hybrid.learning.likelihoods import Derivatives
from pgmpy_local.hybrid.learning.regions import Regions

WEAKEST = np.array([0.01, 2.0])
"""By channel, the least precision of a term's prior.

The first keeps log odds finite where a state never occurs. The second keeps collinear parents from
taking large and opposite slopes on the log spread, which would leave an odd row no spread at all.
"""


class Terms(NamedTuple):
    """Some terms, with an entry for each in every array.

    Attributes
    ----------
    centres
        What is taken from the column's score, so that a slope leaves the region's level alone.
    """

    regions: Ints
    columns: Ints
    channels: Ints
    centres: Floats

    @classmethod
    def of(cls, keys: Sequence[tuple[int, int, int]], centres: Sequence[float] = ()) -> Self:
        """Return the terms of some regions, columns and channels. By default the centres are 0."""
        regions, columns, channels = np.array(keys, dtype=np.intp).reshape(-1, 3).T.copy()
        return cls(regions, columns, channels, np.array(centres or [0.0] * len(keys)))

    @property
    def keys(self) -> list[tuple[int, int, int]]:
        """Each term's region, column and channel."""
        return list(zip(*(own.tolist() for own in self[:3]), strict=True))

    @property
    def weakest(self) -> Floats:
        """The least precision of each term's prior."""
        return WEAKEST[self.channels]

    def take(self, chosen: Bools | Ints) -> Self:
        """Return some of the terms."""
        regions, columns, channels, centres = self
        return type(self)(regions[chosen], columns[chosen], channels[chosen], centres[chosen])

    def joined(self, more: "Terms") -> Self:
        """Return these terms, and then some more."""
        pairs: Iterable[Any] = zip(self, more, strict=True)
        return type(self)(*map(np.concatenate, pairs))


class Design(NamedTuple):
    """Terms on rows. A term has a coefficient for each slot of its column, and for each state.

    Attributes
    ----------
    ends : (n_rows,)
        The smallest region that each row is in.
    firsts : (n_terms + 1,)
        The position of each term's first coefficients.
    starts, held
        The terms that hold in a region are ``held[starts[region] : starts[region + 1]]``.
    """

    regressors: Regressors
    terms: Terms
    ends: Ints
    firsts: Ints
    starts: Ints
    held: Ints

    @classmethod
    def of(cls, regressors: Regressors, regions: Regions, terms: Terms) -> Self:
        """Lay out the coefficients."""
        firsts = np.zeros(len(terms.columns) + 1, dtype=np.intp)
        regressors.widths[terms.columns].cumsum(out=firsts[1:])
        owners, held = np.nonzero(regions.within[:, terms.regions])
        starts = owners.searchsorted(np.arange(len(regions.within) + 1))
        return cls(regressors, terms, regions.ends, firsts, starts, np.ascontiguousarray(held))

    @property
    def widths(self) -> Ints:
        """The number of each term's slots."""
        return self.regressors.widths[self.terms.columns]

    def outputs(self, coefficients: Floats, n_channels: int) -> Floats:
        """Return each row's outputs, given coefficients of shape (n_states, n_slots)."""
        outputs = np.zeros((len(self.ends), n_channels, len(coefficients)))
        _add_terms(self, np.ascontiguousarray(coefficients.T), outputs)
        return outputs

    def derivatives(self, of_rows: Derivatives, weights: Floats) -> tuple[Floats, Floats]:
        """Return the gradient by the coefficients, and for each state their curvature matrix."""
        n_slots = self.firsts.item(-1)
        n_states = of_rows.gradients.shape[2]
        gradient = np.zeros((n_slots, n_states))
        lower = np.zeros((n_slots, n_slots, n_states))
        slots = np.empty(len(self.firsts), dtype=np.uintp)
        products = np.empty((len(self.firsts), of_rows.gradients[0].size))
        _sum_derivatives(self, of_rows, weights, slots, products, gradient, lower)
        return gradient.T, lower.T + lower.transpose(2, 0, 1)


def _terms_in_a_row(design: Design) -> float:
    return 1 + len(design.held) / len(design.starts)


@deferred_kernel(lambda design, outputs: 2 * outputs.size * _terms_in_a_row(design))
def _add_terms(design: Design, coefficients: Floats, outputs: Floats) -> None:
    """Add to each row's outputs the terms that hold in it."""
    for row in range(len(design.ends)):
        end = design.ends[row]
        for place in range(design.starts[end], design.starts[end + 1]):
            slot, channel, value = _entry(design, row, place)
            for state in range(coefficients.shape[1]):
                outputs[row, channel, state] += value * coefficients[slot, state]


@deferred_kernel(lambda design, of_rows: of_rows.gradients.size * _terms_in_a_row(design) ** 2)
def _sum_derivatives(
    design: Design,
    of_rows: Derivatives,
    weights: Floats,
    slots: NDArray[np.uintp],
    products: Floats,
    gradient: Floats,
    lower: Floats,
) -> None:
    """Add up the gradient, and the `lower` triangle of the curvature with half its diagonal.

    The `slots` of a row's terms so far are kept, and the `products` of their values with the
    curvatures. Those are by state, or in a regression by the channel of the other term.
    """
    _, gradients, curvatures = of_rows
    _, n_channels, n_states = gradients.shape
    for row in range(len(design.ends)):
        start = design.starts[design.ends[row]]
        for term in range(design.starts[design.ends[row] + 1] - start):
            slot, channel, value = _entry(design, row, start + term)
            slots[term] = slot
            weighted = weights[row] * value
            if n_states == 1:  # This is far faster without an innermost loop.
                for other in range(n_channels):
                    products[term, other] = value * curvatures[row, int(channel) + other, 0]
                gradient[slot, 0] += weighted * gradients[row, channel, 0]
                lower[slot, slot, 0] += weighted / 2 * products[term, channel]
                for other in range(term):
                    lower[slot, slots[other], 0] += weighted * products[other, channel]
                continue

            for state in range(n_states):
                products[term, state] = value * curvatures[row, 0, state]
                gradient[slot, state] += weighted * gradients[row, 0, state]
                lower[slot, slot, state] += weighted / 2 * products[term, state]
            for other in range(term):
                other_slot = slots[other]
                for state in range(n_states):
                    lower[slot, other_slot, state] += weighted * products[other, state]


@inner_kernel
def _entry(design: Design, row: int, place: int) -> tuple[np.uintp, np.uintp, float]:
    """Return the slot that a held term fills in a row, its channel, and its value there."""
    term = np.uintp(design.held[place])  # Unsigned positions need no check for negative ones.
    column = np.uintp(design.terms.columns[term])
    slot = np.uintp(design.firsts[term] + int(design.regressors.slots[row, column]))
    value = design.regressors.values[row, column] - design.terms.centres[term]
    return slot, np.uintp(design.terms.channels[term]), value
