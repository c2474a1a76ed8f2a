"""Names, states and amounts as text."""

import datetime as dt
from collections.abc import Collection, Hashable

import pandas as pd

from pgmpy_local.data.cells import as_text
from pgmpy_local.data.limits import ROUNDING
from pgmpy_local.data.scales import is_open_end


def write_label(label: Hashable, *, in_list: bool = True) -> str:
    r"""Write a name or a state, quoted if it would be invisible, ambiguous or not on one line.

    >>> print(write_label("rain"), write_label(" "), write_label("a\nb"), write_label("cold, wet"))
    rain ' ' 'a\nb' 'cold, wet'
    """
    text = unquoted(label)
    is_visible = text != "" and text == text.strip() and text.isprintable()
    looks_like_list = in_list and isinstance(label, str) and "," in text
    if is_visible and not looks_like_list:
        return text
    return repr(text)


def write_labels(labels: Collection[Hashable], *, in_list: bool = True) -> list[str]:
    """Write labels, and quote a string that looks like another of them.

    >>> print(*write_labels([1, "1", "2"]))
    1 '1' 2
    """
    taken = {str(label) for label in labels if not isinstance(label, str)}
    texts = []
    for label in labels:
        if isinstance(label, str) and label in taken:
            texts.append(repr(str(label)))
        else:
            texts.append(write_label(label, in_list=in_list))
    return texts


def unquoted(label: object) -> str:
    """Write a label as `str` does, but times without needless digits, and open ends as infinite."""
    if not isinstance(label, pd.Interval) or not isinstance(label.left, dt.date | dt.timedelta):
        return as_text(label)
    opening = "[" if label.closed_left else "("
    low = "-inf" if is_open_end(label.left) else as_text(label.left)
    high = "inf" if is_open_end(label.right) else as_text(label.right)
    closing = "]" if label.closed_right else ")"
    return f"{opening}{low}, {high}{closing}"


def write_amount(amount: float) -> str:
    """Write a count, or a weight that may have a fraction."""
    if float(amount).is_integer():
        return f"{amount:,.0f}"
    return f"{amount:,.6g}"


def counted(amount: float, singular: str, plural: str) -> str:
    """Write an amount with its noun.

    >>> counted(1, "leaf", "leaves"), counted(1200.0, "row", "rows"), counted(1.5, "row", "rows")
    ('1 leaf', '1,200 rows', '1.5 rows')
    """
    number = write_amount(amount)
    return f"{number} {singular if number == '1' else plural}"


def percent(probability: float) -> str:
    """Round a probability, but never to certainty.

    >>> [percent(p) for p in (0, 0.001, 0.256, 0.999, 1)]
    ['0%', '<1%', '26%', '>99%', '100%']
    """
    text = f"{probability:.0%}"
    if text == "0%" and probability > 0:
        return "<1%"
    if text == "100%" and probability < 1 - ROUNDING:
        return ">99%"
    return text
