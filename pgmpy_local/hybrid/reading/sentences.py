"""What a leaf says, for each kind of node."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr

from pgmpy_local._typing import Floats
from pgmpy_local.graphs import PROBABILITY
from pgmpy_local.graphs.text import percent
from pgmpy_local.hybrid.reading.digits import significant, write_number
from pgmpy_local.hybrid.reading.equations import (
    Pieces,
    shifted,
    write_exact_product,
    write_exact_sum,
    write_product,
    write_sum,
)
from pgmpy_local.hybrid.reading.lines import Line, Probe
from pgmpy_local.hybrid.reading.quantity import Quantity
from pgmpy_local.hybrid.reading.spikes import quantiles_between, spikes_of
from pgmpy_local.model.hybrid import Formula, Law, Logistic, Regression
from pgmpy_local.model.hybrid.laws import LOG_SPREAD, MEAN

# The median, and the quantiles that lie a standard deviation from it if the noise is normal.
_SHARES = ndtr(np.array([-1.0, 0.0, 1.0]))

# Digits are kept down to this share of the noise. Rounding then costs a term a twentieth of it.
_TOLERANCE = 0.1

# One number stands for the noise on both sides, unless one side is this many times the other.
_LOPSIDED = 1.25

INDENT = " " * 4


class Sentence(NamedTuple):
    """What one leaf says.

    Attributes
    ----------
    statements
        Each begins a line.
    is_exact
        Whether that holds in all of the leaf, or only near its typical row.
    distribution
        If the node has states, the probability of each in the typical row.
    """

    statements: list[Pieces]
    is_exact: bool = True
    distribution: Sequence[float] = ()

    def __str__(self) -> str:
        return "; ".join(map(" ".join, self.statements))

    def lines(self, width: int) -> list[str]:
        """Put as many pieces on each line as fit, and indent those that go on with a statement.

        >>> Sentence([["y = 1", "+ 2 a", "+ 3 b"]]).lines(12)
        ['y = 1 + 2 a', '    + 3 b']
        """
        lines = []
        for first, *pieces in self.statements:
            lines.append(first)
            for piece in pieces:
                if len(lines[-1]) + 1 + len(piece) > width:
                    lines.append(INDENT + piece)
                else:
                    lines[-1] += f" {piece}"
        return lines


def sentences_of(law: Law, family: Sequence[Quantity]) -> list[Sentence]:
    """Return what each leaf says. The `family` is the node, and then its parents."""
    child, *parents = family
    if isinstance(law, Formula):
        write = write_exact_product if law.is_product else write_exact_sum
        result = write(child, law.constant, zip(parents, law.factors, strict=True))
        return [Sentence([_equation(child.name, result, is_exact=True)])]

    sentences = []
    # Limits that follow the parents are no part of any line.
    constant_bounds = [bound for bound in law.bounds if not bound.terms]
    for leaf in range(len(law.leaves.sizes)):
        probe = Probe(law.leaves, leaf, parents)
        alone = law._replace(leaves=probe.leaves, bounds=constant_bounds)
        if isinstance(alone, Regression) and child.axis.is_continuous:
            sentences.append(_of_number(alone, probe, child))
        else:
            sentences.append(_of_states(alone, probe, child))
    return sentences


def _of_number(law: Regression, probe: Probe, child: Quantity) -> Sentence:
    """Give the median and the noise. Spikes come first, unless an exact equation implies them."""
    responses = law.given(probe.values, probe.n_rows)
    in_mean = probe.places(MEAN)
    in_spread = probe.places(LOG_SPREAD)
    # Noise whose median is not 0 carries the spread's changes into the median.
    is_off_centre = bool(in_spread) and not math.isclose(law.noise.cdf(np.zeros(1))[0], 0.5)
    is_straight = child.is_straight and law.warp.is_straight and not is_off_centre
    is_exact = not probe.places() or (is_straight and probe.is_straight(in_mean))

    spikes = {} if is_exact and probe.places() else spikes_of(responses)
    shares = [f"{child.write(number)} in {percent(chance)}," for number, chance in spikes.items()]
    subject = shifted(child) if child.is_log else child.name
    opening = _equation(child.name, shares, is_exact) if spikes else []
    if percent(1 - min(sum(spikes.values()), 1)) in ("0%", "<1%"):
        return Sentence([[*opening[:-1], f"{opening[-1].removesuffix(',')} of rows"]], is_exact)

    lows, medians, highs = child.levels(quantiles_between(responses, list(spikes), _SHARES))
    noises = (highs - lows) / 2
    tolerance = _TOLERANCE * noises[0]
    line = probe.line(medians, probe.places() if is_off_centre or spikes else in_mean)
    if child.is_log:
        median = write_product(line, tolerance, is_centred=not is_exact)
    else:
        median = write_sum(line, child, tolerance, is_centred=not is_exact)
    median[-1] += ","

    noise = _write_noise(child, lows[0] - medians[0], highs[0] - medians[0])
    # A percentage grows with the spread only while both are small.
    is_rough = is_exact and (child.is_log or not probe.is_straight(in_spread))
    growth = _growth_of_noise(probe, noises)
    about = "about " if growth and is_rough else ""
    statement = [*_equation(subject, median, is_exact), f"give or take {about}{noise}", *growth]
    if spikes:
        opening[-1] = f"{opening[-1].removesuffix(',')} of rows"
        statement[0] = f"otherwise {statement[0]}"
        return Sentence([opening, statement], is_exact)
    return Sentence([statement], is_exact)


def _write_noise(child: Quantity, down: float, up: float) -> str:
    """Write how far the levels of the middle two thirds of the rows lie from the median's."""
    sides = np.array([down, up])
    unit = f" {child.unit_name}" if child.unit_name else ""
    if child.is_log:
        sides = 100 * np.expm1(sides)
        unit = "%"
    sizes = np.abs(sides)
    if sizes.max() <= _LOPSIDED * sizes.min():
        return f"{write_number(significant(sizes.mean()))}{unit}"
    below, above = (write_number(significant(size)) for size in sizes)
    return f"(-{below}{unit} to +{above}{unit})"


def _growth_of_noise(probe: Probe, noises: Floats) -> Pieces:
    """Write the factors by which parents widen the noise, given its size in each row."""
    if not noises.all():
        return []
    line = probe.line(np.log(noises / noises[0]), probe.places(LOG_SPREAD))
    factors = write_product(line, _TOLERANCE, is_centred=True)
    if factors == ["1"]:
        return []
    return [f"* {factors[0]}", *factors[1:]]


def _of_states(law: Regression | Logistic, probe: Probe, child: Quantity) -> Sentence:
    """Give a plain distribution, or else an ordered node's mean, or else the odds."""
    given = law.given(probe.values, probe.n_rows)
    points = child.axis.points
    log_chances = np.array([given.log_chances(np.full(probe.n_rows, point)) for point in points])
    chances = np.exp(log_chances)  # (n_states, n_rows)
    typical = chances[:, 0].tolist()

    is_ordinal = isinstance(law, Regression) and len(points) > 2
    if is_ordinal:
        sentence = _of_mean(probe, child, chances)
    elif not probe.places():
        written = map(PROBABILITY.format, typical)
        pieces = [f"P({state}) = {p}," for state, p in zip(child.states, written, strict=True)]
        sentence = Sentence([[*pieces[:-1], pieces[-1].removesuffix(",")]])
    elif isinstance(law, Logistic):
        outputs = probe.leaves.outputs(probe.values, np.zeros(probe.n_rows, dtype=np.intp)).T
        logits = np.vstack([np.zeros((len(points) - len(outputs), probe.n_rows)), outputs])
        sentence = _of_odds(probe, child, logits, is_exact=probe.is_straight(probe.places()))
    else:
        sentence = _of_odds(probe, child, log_chances, is_exact=False)
    return sentence._replace(distribution=typical)


def _of_mean(probe: Probe, child: Quantity, chances: Floats) -> Sentence:
    """Give the mean of ordered states and their standard deviation. A median would jump."""
    levels = child.axis.points / child.unit
    means = levels @ chances
    deviations = np.sqrt((np.subtract.outer(levels, means) ** 2 * chances).sum(axis=0))
    # A state that is all but sure has a deviation whose digits no one needs.
    tolerance = _TOLERANCE * max(deviations[0], _TOLERANCE * np.diff(levels).min())
    is_exact = not probe.places()
    mean = write_sum(probe.line(means, probe.places(MEAN)), child, tolerance, is_centred=True)
    mean[-1] += ","
    unit = f" {child.unit_name}" if child.unit_name else ""
    noise = f"give or take {write_number(significant(deviations[0]))}{unit}"
    statement = [*_equation(child.name, mean, is_exact), noise]
    return Sentence([statement + _growth_of_noise(probe, deviations)], is_exact)


def _of_odds(probe: Probe, child: Quantity, logits: Floats, *, is_exact: bool) -> Sentence:
    """Give each state's odds against the first, or among several against the likeliest."""
    baseline = int(logits[:, 0].argmax()) if len(logits) > 2 else 0
    statements = []
    for code, state in enumerate(child.states):
        if code != baseline:
            line = _without_noise(probe.line(logits[code] - logits[baseline], probe.places()))
            odds = write_product(line, _TOLERANCE, is_centred=not is_exact)
            subject = f"odds of {state} to {child.states[baseline]}"
            statements.append(_equation(subject, odds, is_exact, verb="are"))
    return Sentence(statements, is_exact)


def _without_noise(line: Line) -> Line:
    """Drop what is left of equal slopes in two states' logits, when one is taken from the other."""
    slopes = [term for term in line.slopes if abs(term.slope * term.spread) > 1e-12]
    offsets = [term._replace(gains=term.gains.round(12)) for term in line.offsets]
    return Line(line.middle, slopes, [term for term in offsets if term.gains.any()])


def _equation(subject: str, pieces: Pieces, is_exact: bool, verb: str = "is") -> Pieces:
    sign = "=" if is_exact else f"{verb} about"
    return [f"{subject} {sign} {pieces[0]}", *pieces[1:]]
