"""Lines as sums and products. Each comes as a list of pieces, between which a line may break.

An exact equation has its usual intercept. One that holds only near the typical row is *centred*:
it starts from the prediction for that row, and each term vanishes there. So it shows the row.

Slopes are rounded first, and the intercept then makes up for that in the typical row. Otherwise a
parent that lies far from 0, as a year does, would need many more digits.
"""

import math
from collections import Counter
from collections.abc import Callable, Iterable

import numpy as np

from pgmpy_local.graphs.conditions import Wording
from pgmpy_local.hybrid.reading.digits import rounded, significant, write_number
from pgmpy_local.hybrid.reading.lines import Line, Offsets
from pgmpy_local.hybrid.reading.quantity import Quantity

Pieces = list[str]


def write_sum(line: Line, child: Quantity, tolerance: float, *, is_centred: bool) -> Pieces:
    """Write a line as a sum. Rounding moves no term by more than about the `tolerance`."""
    intercept = line.middle
    terms = []
    for parent, centre, exact_slope, spread in line.slopes:
        slope = significant(exact_slope, tolerance / spread)
        if is_centred or parent.is_date:
            terms.append(_added(slope, _from_centre(parent, centre)))
        else:
            intercept -= slope * _level(parent, centre)
            terms.append(_added(slope, f"ln({shifted(parent)})" if parent.is_log else parent.name))
    for offsets in line.offsets:
        baseline = _baseline(offsets, is_centred)
        intercept += baseline
        terms.append(f"+ {_choice(offsets, baseline, tolerance, rounded)}")

    if child.is_date:
        seconds = intercept * child.unit
        slack = max(tolerance * child.unit, child.axis.step.width) / 2
        date = child.variable.scale.round_between(seconds - slack, seconds + slack)
        return [child.write(date), *terms]
    if not terms:
        return [write_number(significant(intercept, tolerance))]
    return _with_intercept(rounded(intercept, tolerance), terms)


def write_product(line: Line, tolerance: float, *, is_centred: bool) -> Pieces:
    """Write the line of a logarithm as a product. The `tolerance` is a share of that product."""
    intercept = line.middle
    factors = []
    for parent, centre, exact_slope, spread in line.slopes:
        slope = significant(exact_slope, tolerance / spread)
        if not parent.is_log:
            growth = _growth(exact_slope, _from_centre(parent, centre), spread, tolerance)
            factors.append(f"* {growth}")
        elif is_centred:
            factors.append(f"* {_power(_ratio(parent, centre), slope)}")
        else:
            intercept -= slope * _level(parent, centre)
            factors.append(f"* {_power(shifted(parent, in_brackets=True), slope)}")
    for offsets in line.offsets:
        baseline = _baseline(offsets, is_centred)
        intercept += baseline
        factors.append(f"* {_choice(offsets, baseline, tolerance, _factor)}")

    return _with_factor(_factor(intercept, tolerance), factors)


def write_exact_sum(
    child: Quantity, constant: float, terms: Iterable[tuple[Quantity, float]]
) -> Pieces:
    """Write a constant plus multiples of some parents' numbers, with all their digits."""
    terms = list(terms)
    if not terms:
        return [child.write(constant)]
    # Dates count from 1970. That cancels in a date plus a duration, or one date less another.
    n_origins = sum(factor for parent, factor in terms if parent.is_date)
    needs_origin = not math.isclose(n_origins, child.is_date)
    pieces = []
    for parent, factor in sorted(terms, key=lambda term: (term[1] < 0, not term[0].is_date)):
        name = _from_centre(parent, 0) if parent.is_date and needs_origin else parent.name
        pieces.append(_added(rounded(factor * parent.unit / child.unit), name))
    if child.is_date and needs_origin:
        return [child.write(constant), *pieces]
    if constant and pieces[0].startswith("+"):
        return _with_intercept(0, [*pieces, _added(constant / child.unit, "")])
    return _with_intercept(constant / child.unit, pieces)


def write_exact_product(
    child: Quantity, constant: float, terms: Iterable[tuple[Quantity, float]]
) -> Pieces:
    """Write a constant times powers of some parents' numbers, with all their digits."""
    constant /= child.unit
    factors = []
    for parent, power in sorted(terms, key=lambda term: term[1] < 0):
        constant *= parent.unit**power
        name = _from_centre(parent, 0) if parent.is_date else parent.name
        factors.append(f"{'/' if power < 0 else '*'} {_power(name, abs(power))}")
    return _with_factor(rounded(constant), factors)


def shifted(quantity: Quantity, *, in_brackets: bool = False) -> str:
    """Write what a variable's logarithm is taken of."""
    if not quantity.shift:
        return quantity.name
    text = f"{quantity.name} {_added(quantity.shift / quantity.unit, '')}"
    return f"({text})" if in_brackets else text


def _level(parent: Quantity, number: float) -> float:
    return float(parent.levels(np.array(number)))


def _ratio(parent: Quantity, centre: float) -> str:
    """Write, in brackets, what a parent's logarithm is taken of over that of a number."""
    divisor = parent.write(rounded(centre + parent.shift))
    if divisor == "1":
        return f"({shifted(parent)})"
    return f"({shifted(parent, in_brackets=True)} / {divisor})"


def _from_centre(parent: Quantity, centre: float) -> str:
    """Write a parent's level less that of a number."""
    if parent.is_log:
        return f"ln{_ratio(parent, centre)}"
    if parent.is_date or centre > 0:
        return f"({parent.name} - {parent.write(centre)})"
    if centre < 0:
        return f"({parent.name} + {parent.write(-centre)})"
    return parent.name


def _added(factor: float, what: str) -> str:
    """Write a term with its sign.

    >>> _added(-2.5, "age"), _added(1, "age"), _added(1, "")
    ('- 2.5 age', '+ age', '+ 1')
    """
    sign = "-" if factor < 0 else "+"
    size = "" if what and abs(factor) == 1 else write_number(abs(factor))
    return " ".join(filter(None, [sign, size, what]))


def _with_intercept(intercept: float, terms: Pieces) -> Pieces:
    if intercept or not terms[0].startswith("+"):
        return [write_number(intercept), *terms]
    return [terms[0].removeprefix("+ "), *terms[1:]]


def _with_factor(first: float, factors: Pieces) -> Pieces:
    if first == 1 and factors and factors[0].startswith("*"):
        return [factors[0].removeprefix("* "), *factors[1:]]
    return [write_number(first), *factors]


def _power(base: str, exponent: float) -> str:
    return base if exponent == 1 else f"{base}^{write_number(exponent)}"


def _factor(logarithm: float, tolerance: float) -> float:
    """Return the factor that has this logarithm, to within a share of itself."""
    with np.errstate(over="ignore"):
        factor = float(np.exp(logarithm))
    return significant(factor, factor * tolerance)


def _growth(rate: float, steps: str, spread: float, tolerance: float) -> str:
    """Write growth as a factor for each step. Steps are resized if that would be mostly zeros.

    >>> _growth(0.0296, "age", 10, 0.1), _growth(0.0000296, "area", 2_500, 0.1)
    ('1.03^age', '1.03^(area / 1,000)')
    """
    size = 1.0
    if not 0.001 < abs(rate) < 5:
        size = 10.0 ** math.floor(math.log10(spread))
    if size != 1:
        steps = f"({steps} / {write_number(size)})"
    factor = _factor(rate * size, size * min(tolerance / spread, abs(rate) / 10))
    return f"{write_number(factor)}^{steps}"


def _baseline(offsets: Offsets, is_centred: bool) -> float:
    """Return the gain that goes unsaid: the typical state's, or the one that most states share."""
    if is_centred:
        return 0.0
    counts = Counter(offsets.gains.values())
    # The first state wins a tie only where states have an order. It may have no rows at all.
    return max(counts, key=lambda gain: (counts[gain], offsets.parent.axis.is_nominal and not gain))


def _choice(
    offsets: Offsets, baseline: float, tolerance: float, number_of: Callable[[float, float], float]
) -> str:
    """Write the states' gains as in "(120 if region = north, -30 if south or west)".

    `number_of` rounds a gain. The largest keeps two digits, and those that vanish go unsaid.
    """
    parent = offsets.parent
    gains = {code: gain - baseline for code, gain in offsets.gains.items()}
    tolerance = min(tolerance, max(map(abs, gains.values())) / 10)
    codes_by_number: dict[float, list[int]] = {}
    for code, gain in gains.items():
        codes_by_number.setdefault(number_of(gain, tolerance), []).append(code)
    del codes_by_number[number_of(0, tolerance)]

    if len(codes_by_number) == 1:
        [(number, codes)] = codes_by_number.items()
        states = parent.variable.states
        clause = Wording(parent.variable.name, states).clause([states[code] for code in codes])
        return f"({write_number(number)} if {clause})"
    cases: list[str] = []
    for number, codes in codes_by_number.items():
        subject = "" if cases else f"{parent.name} = "
        listed = " or ".join(parent.states[code] for code in codes)
        cases.append(f"{write_number(number)} if {subject}{listed}")
    return f"({', '.join(cases)})"
