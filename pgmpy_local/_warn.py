"""The one way in which this package warns."""

import sys
import warnings
from types import FrameType


def warn(message: str) -> None:
    """Issue a `UserWarning` that points at the nearest caller outside this package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and _is_ours(frame):
        level, frame = level + 1, frame.f_back
    warnings.warn(message, stacklevel=level)


def _is_ours(frame: FrameType) -> bool:
    return frame.f_globals.get("__name__", "").partition(".")[0] == __package__
