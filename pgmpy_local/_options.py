"""Checking options against a table of rules, and refusing them in the same words everywhere."""

import math
from collections.abc import Mapping, Sequence
from contextlib import suppress
from numbers import Real
from typing import Any, Literal, NamedTuple

import numpy as np
from sklearn.utils import check_scalar


class Choice(NamedTuple):
    """The rule that an option is one of some values."""

    values: Sequence[object]

    def allows(self, value: object) -> bool:
        """Say whether a value keeps the rule."""
        return (value is None or isinstance(value, str | Real | np.bool_)) and value in self.values

    def __str__(self) -> str:
        *others, last = map(repr, self.values)
        return f"{', '.join(others)} or {last}" if others else last


class Number(NamedTuple):
    """The rule that an option is a finite number in a range, or else one of the `others`."""

    least: float
    most: float = math.inf
    whole: bool = False
    closed: Literal["left", "right", "both", "neither"] = "left"
    others: Sequence[object] = ()

    def allows(self, value: Any) -> bool:
        """Say whether a value keeps the rule."""
        with suppress(TypeError, ValueError):
            limits = {"min_val": self.least, "max_val": self.most}
            check_scalar(value, "", Real, include_boundaries=self.closed, **limits)
            return not (isinstance(value, bool) or math.isnan(value) or (self.whole and value % 1))
        return Choice(self.others).allows(value)

    def __str__(self) -> str:
        kind = "a whole number" if self.whole else "a number"
        low = "at least" if self.closed in ("left", "both") else "above"
        high = "at most" if self.closed in ("right", "both") else "below"
        if self.most == math.inf:
            text = f"{kind} from {self.least:,} up"
        else:
            text = f"{kind} {low} {self.least:,} and {high} {self.most:,}"
        if self.others:
            text += f", or {Choice(self.others)}"
        return text


class _Threads:
    def allows(self, value: Any) -> bool:
        return Number(-(2**31), whole=True, others=[None]).allows(value) and value != 0

    def __str__(self) -> str:
        return "a whole number other than 0, such as -1 for every core, or None"


class _Lags:
    def allows(self, value: Any) -> bool:
        if isinstance(value, list | tuple | range | np.ndarray):
            return len(value) > 0 and all(map(POSITIVE_COUNT.allows, value))
        return POSITIVE_COUNT_OR_NONE.allows(value)

    def __str__(self) -> str:
        return f"{POSITIVE_COUNT}, a list of such, or None"


class _Seed:
    def allows(self, value: Any) -> bool:
        with suppress(TypeError, ValueError):
            return bool(np.random.default_rng(value))
        return False

    def __str__(self) -> str:
        return "an integer from 0 up, another seed that NumPy takes, or None"


OptionRule = Choice | Number | _Threads | _Lags | _Seed
OptionRules = Mapping[str, OptionRule]

COUNT = Number(0, whole=True)
COUNT_OR_NONE = COUNT._replace(others=[None])
POSITIVE_COUNT = Number(1, whole=True)
POSITIVE_COUNT_OR_NONE = POSITIVE_COUNT._replace(others=[None])
MAX_CLIQUE_CELLS = POSITIVE_COUNT._replace(others=["auto", None])
FLAG = Choice([True, False])
LEVEL = Number(0, 1, closed="right")
N_JOBS = _Threads()
LAGS = _Lags()
RANDOM_STATE = _Seed()


def check(option: str, value: object, rule: OptionRule) -> None:
    """Refuse a value that breaks its rule.

    >>> check("correction", "holm", Choice(["bonferroni", None]))
    Traceback (most recent call last):
    ValueError: correction must be 'bonferroni' or None, not 'holm'.
    >>> check("lags", 1.5, POSITIVE_COUNT)
    Traceback (most recent call last):
    ValueError: lags must be a whole number from 1 up, not 1.5.
    """
    if not rule.allows(value):
        raise ValueError(f"{option} must be {rule}, not {value!r}.")


def check_options(estimator: object, rules: OptionRules) -> None:
    """Refuse the first of an estimator's options that breaks its rule."""
    for option, rule in rules.items():
        check(option, getattr(estimator, option), rule)
