"""The narrow ranges of a gap that an observed child singles out, which no search would find.

A formula holds only where its unknown term has the right number. And a child that lies on its bound
is far likelier than one just within it, so a bound pins its term too, though only as one
possibility.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.inference.hybrid.draws import Draws
from pgmpy_local.model.hybrid import Axis, Formula, Values


class Pin(NamedTuple):
    """A range of a gap, whose ends have the shape (n_members, n_draws).

    They are NaN where the child is a gap, or another of its terms has yet to be drawn.
    """

    lows: Floats
    highs: Floats
    is_certain: bool


def pins_of(draws: Draws, variable: int, members: Ints) -> Iterator[Pin]:
    """Yield the pins of a continuous variable, which is a gap in those members."""
    network = draws.groups.network
    axis = network.axes[variable]
    for child in network.children[variable]:
        (_, *parents), law = network.nodes[child]
        numbers = draws.observed(child, members)
        slack = law.axis.tolerance
        if isinstance(law, Formula):
            starts, ends = law.axis.cells(numbers)
            if axis.step.decimals is not None:  # Only then can a result lie on the edge.
                starts = starts - slack
                ends = ends + slack
            roots = _roots(draws, law, parents, variable, members, np.array([starts, ends]))
            yield Pin(*_on_steps(axis, roots), is_certain=True)
            continue
        for bound in law.bounds:
            terms = [parents[place] for place, _ in bound.terms]
            if variable in terms:
                limit = Formula(law.axis, bound.constant, tuple(f for _, f in bound.terms))
                # A limit is rounded inward, so it may lie up to a step outside the child.
                outward = 1 if bound.is_upper else -1
                reach = outward * np.array([-slack, max(slack, law.axis.resolution - slack)])
                edges = numbers + reach[:, None, None]
                roots = _roots(draws, limit, terms, variable, members, edges)
                yield Pin(*_on_steps(axis, roots), is_certain=False)


def _roots(
    draws: Draws, formula: Formula, terms: list[int], unknown: int, members: Ints, results: Floats
) -> Floats:
    """Return the numbers of one term that give two results, of shape (2, n_members, n_draws)."""
    place = terms.index(unknown)
    values = [draws.values(term, members) for term in terms]
    neutral = np.full(len(members) * draws.n_draws, float(formula.is_product))
    values[place] = Values(neutral, neutral)
    rest = formula.given(values, len(neutral)).results.reshape(len(members), -1)
    factor = formula.factors[place]
    with np.errstate(all="ignore"):
        if not formula.is_product:
            return (results - rest) / factor
        powers = results / rest
        return np.sign(powers) * np.abs(powers) ** (1 / factor)


def _on_steps(axis: Axis, roots: Floats) -> tuple[Floats, Floats]:
    """Return the ends of the cells whose numbers lie between two roots."""
    lows = np.minimum(*roots)
    highs = np.maximum(*roots)
    with np.errstate(invalid="ignore"):
        firsts, lasts = axis.inward(lows, highs)
    return firsts - axis.step.width / 2, lasts + axis.step.width / 2
