"""Wrapping and measuring text, in points."""

import math
import re
from collections.abc import Sequence

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from pgmpy_local._typing import Floats

LINE_LENGTH = 14
"""The characters in a line of a name or a label. Longer lines would spread a graph's layers."""

_LINE_SPACING = 1.2  # matplotlib's own, as a multiple of the font size.

# After a space, unless it is inside an interval or follows a comparison.
_SPACES = re.compile(r"(?<= )(?<![<>=] )(?!-?[\d.]+[])])")
# In a word too long for a line: after a comparison, _, / or a hyphen, and within CamelCase.
_JOINTS = re.compile(r"(?<=[<>=] )|(?<=\w[_/])|(?<=[a-z]-)|(?<=[a-z])(?=[A-Z])")


def wrap(text: str, length: int = LINE_LENGTH) -> str:
    r"""Break text into even lines of about `length` characters, between words where it has any.

    >>> wrap("systolic_blood_pressure")
    'systolic_\nblood_pressure'
    >>> wrap("MonthlyCharges <= 25.05")
    'MonthlyCharges\n<= 25.05'
    """
    length = max(length, math.isqrt(6 * len(text)))  # Very long text makes a block, not a tower.
    words = [part for word in _SPACES.split(text) for part in _broken(word, length)]
    longest_word = max((len(word.rstrip()) for word in words), default=0)
    lines = _fill(words, max(length, longest_word))

    # The lines are most even at the least length that needs no more of them.
    for shorter in range(longest_word, length):
        even_lines = _fill(words, shorter)
        if len(even_lines) == len(lines):
            return "\n".join(even_lines)
    return "\n".join(lines)


def _broken(word: str, length: int) -> list[str]:
    """Break a word at its joints if it is a third too long, and anywhere if they are too few."""
    tolerated = length * 4 // 3
    if len(word.rstrip()) <= tolerated:
        return [word]
    longest = max(tolerated, 2 * LINE_LENGTH)
    return [
        part[start : start + longest]
        for part in _JOINTS.split(word)
        for start in range(0, len(part), longest)
    ]


def _fill(words: list[str], length: int) -> list[str]:
    """Put as many words on each line as fit. They carry their own spaces."""
    lines = [""]
    for word in words:
        if lines[-1] and len((lines[-1] + word).rstrip()) > length:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]


def measure(text: str, size: float) -> Floats:
    """Return the width and height of text in the present font."""
    font = FontProperties(size=size)
    lines = text.splitlines()
    widths = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines]
    return np.array([max(widths, default=0), len(lines) * size * _LINE_SPACING])


def measure_all(texts: Sequence[str], size: float) -> Floats:
    """Return the sizes of several texts, in the shape `(n_texts, 2)`."""
    return np.reshape([measure(text, size) for text in texts], (-1, 2))
