"""Wrapping and measuring text, in points."""

import math
import re

import numpy as np
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from pgmpy_local._typing import Floats

NAME_SIZE = 9.0
NOTE_SIZE = 8.0

_LINE_SPACING = 1.2
# After a space, unless inside an interval; after _, / or a hyphen; and within CamelCase.
_BREAKS = re.compile(r"(?<= )(?!-?[\d.]+[])])|(?<=\w[_/])|(?<=[a-z]-)|(?<=[a-z])(?=[A-Z])")


def wrap(text: str, width: int = 18) -> str:
    r"""Break text into even lines of about `width` characters, between words where it has any.

    >>> wrap("systolic_blood_pressure")
    'systolic_\nblood_pressure'
    """
    width = max(width, math.isqrt(6 * len(text)))  # Very long text makes a block, not a tower.
    longest = width * 4 // 3
    words = [w[i : i + longest] for w in _BREAKS.split(text) for i in range(0, len(w), longest)]
    n_lines = len(_fill(words, width))
    narrower = (_fill(words, narrow) for narrow in range(1, width + 1))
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
