"""The narrow ranges of a gap that an observed descendant singles out, which no search would find.

A formula holds only where its unknown term has the right number. And a child that lies on its bound
is far likelier than one just within it, so a bound pins its term too, though only as one
possibility. A formula that is itself a gap passes its own pins on to its terms.

A formula whose cell is a range holds throughout a *wide* pin, which may have no end.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pgmpy_local._typing import Floats, Ints
from pgmpy_local.inference.hybrid.draws import Draws
from pgmpy_local.inference.hybrid.groups import NO_SLOT
from pgmpy_local.model.hybrid import Formula, MixedNetwork, Values


class Pin(NamedTuple):
    """A range of a gap, whose ends have the shape (n_members, n_draws).

    They are NaN where the child is not observed, or another of its terms has yet to be drawn.
    """

    lows: Floats
    highs: Floats
    is_certain: bool
    is_wide: bool = False


def pins_of(draws: Draws, variable: int, members: Ints) -> Iterator[Pin]:
    """Yield the pins of a continuous variable, which is a gap in those members."""
    groups = draws.groups
    axis = groups.network.axes[variable]
    for formula, terms, pin in _pinned_formulas(draws, variable, members):
        # A quotient does not rise or fall steadily, so the ends of a wide range do not bound it.
        if pin.is_wide and formula.is_product and formula.factors[terms.index(variable)] != 1:
            continue
        roots = _roots(draws, formula, terms, variable, members, np.array([pin.lows, pin.highs]))
        with np.errstate(invalid="ignore"):
            firsts, lasts = axis.inward(np.minimum(*roots), np.maximum(*roots))
        half = axis.step.width / 2
        yield pin._replace(lows=firsts - half, highs=lasts + half)


def fellow_terms(network: MixedNetwork, variable: int) -> tuple[int, ...]:
    """Return the terms of the formulas that a variable is in, with which its wide pins move."""
    terms: list[int] = []
    for child in network.children[variable]:
        (_, *parents), law = network.nodes[child]
        if isinstance(law, Formula):
            terms += *parents, *fellow_terms(network, child)
    return tuple(terms)


def _pinned_formulas(
    draws: Draws, variable: int, members: Ints
) -> Iterator[tuple[Formula, list[int], Pin]]:
    """Yield each formula or limit that has the variable among its terms, and its result's range."""
    network = draws.groups.network
    for child in network.children[variable]:
        (_, *parents), law = network.nodes[child]
        numbers = draws.observed(child, members)
        slack = law.axis.tolerance
        if not isinstance(law, Formula):
            # A limit is rounded inward, so it may lie up to a step outside the child.
            outward = max(slack, law.axis.resolution - slack)
            for bound in law.bounds:
                terms = [parents[place] for place, _ in bound.terms]
                if variable in terms:
                    limit = Formula(law.axis, bound.constant, tuple(f for _, f in bound.terms))
                    below, above = (slack, outward) if bound.is_upper else (outward, slack)
                    yield limit, terms, Pin(numbers - below, numbers + above, is_certain=False)
            continue

        starts, ends = law.axis.cells(numbers)
        starts = np.where(np.isnan(numbers), np.nan, starts)
        yield law, parents, Pin(starts - slack, ends + slack, is_certain=True)
        if (has_set := draws.has_set(child, members)).any():
            spans = draws.spans(child, members)
            starts = np.where(has_set[:, None], law.axis.cells(spans.lows[0])[0], np.nan)
            ends = law.axis.cells(spans.highs[-1])[1]
            # It is the rounded result that must lie in the set, so these ends need no slack.
            yield law, parents, Pin(starts, ends, is_certain=True, is_wide=True)
        is_gap = draws.groups.slots[child, draws.chosen[members], None] != NO_SLOT
        if law.axis.is_continuous and is_gap.any():
            for pin in pins_of(draws, child, members):
                yield law, parents, pin._replace(lows=np.where(is_gap, pin.lows, np.nan))


def _roots(
    draws: Draws, formula: Formula, terms: list[int], unknown: int, members: Ints, results: Floats
) -> Floats:
    """Return the numbers of one term that give two results, of shape (2, n_members, n_draws)."""
    neutral = np.full(len(members) * draws.n_draws, float(formula.is_product))
    numbers = [neutral if term == unknown else _settled(draws, term, members) for term in terms]
    rest = _results(formula, numbers, len(neutral)).reshape(len(members), -1)
    factor = formula.factors[terms.index(unknown)]
    with np.errstate(all="ignore"):
        if not formula.is_product:
            return (results - rest) / factor
        powers = results / rest
        return np.sign(powers) * np.abs(powers) ** (1 / factor)


def _settled(draws: Draws, variable: int, members: Ints) -> Floats:
    """Return a variable's numbers so far. A formula need not wait for its turn."""
    numbers = draws.values(variable, members).numbers
    (_, *terms), law = draws.groups.network.nodes[variable]
    if not (isinstance(law, Formula) and np.isnan(numbers).any()):
        return numbers
    results = _results(law, [_settled(draws, term, members) for term in terms], len(numbers))
    return np.where(np.isnan(numbers) & np.isfinite(results), law.axis.rounded(results), numbers)


def _results(formula: Formula, terms: list[Floats], n_rows: int) -> Floats:
    return formula.given([Values(numbers, numbers) for numbers in terms], n_rows).results
