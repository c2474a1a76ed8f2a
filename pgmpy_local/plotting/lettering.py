"""Wrapping and measuring text, in points."""

import math
import re

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from pgmpy_local._typing import Floats

NAME_SIZE = 9.0
NOTE_SIZE = 8.0

_WIDTH = 18
_LINE_SPACING = 1.2
# After a space, unless it is inside an interval or follows a comparison.
_SPACES = re.compile(r"(?<= )(?<![<>=] )(?!-?[\d.]+[])])")
# In a word too long for a line: after a space, _, / or a hyphen, and within CamelCase.
_JOINTS = re.compile(r"(?<=[<>=] )|(?<=\w[_/])|(?<=[a-z]-)|(?<=[a-z])(?=[A-Z])")


def wrap(text: str, width: int = _WIDTH) -> str:
    r"""Break text into even lines of about `width` characters, between words where it has any.

    >>> wrap("systolic_blood_pressure")
    'systolic_\nblood_pressure'
    >>> wrap("MonthlyCharges <= 25.05", 14)
    'MonthlyCharges\n<= 25.05'
    """
    width = max(width, math.isqrt(6 * len(text)))  # Very long text makes a block, not a tower.
    longest = width * 4 // 3
    words = []
    for word in _SPACES.split(text):
        parts = _JOINTS.split(word) if len(word.rstrip()) > max(width, _WIDTH) else [word]
        words += [part[i : i + longest] for part in parts for i in range(0, len(part), longest)]
    least = max((len(word.rstrip()) for word in words), default=0)
    width = max(width, least)
    n_lines = len(_fill(words, width))
    narrower = (_fill(words, narrow) for narrow in range(least, width + 1))
    return "\n".join(next(lines for lines in narrower if len(lines) == n_lines))


def _fill(words: list[str], width: int) -> list[str]:
    lines = [""]
    for word in words:
        if lines[-1] and len((lines[-1] + word).rstrip()) > width:
            lines.append("")
        lines[-1] += word
    return [line.rstrip() for line in lines]


def measure(text: str, size: float) -> Floats:
    """Return the width and height of text in the present font."""
    font, lines = FontProperties(size=size), text.splitlines()
    widths = [text_to_path.get_text_width_height_descent(line, font, False)[0] for line in lines]
    return np.array([max(widths, default=0), len(lines) * size * _LINE_SPACING])
