"""Taking a document apart without trusting it.

Most checks relate one part to another: labels must differ, a leaf must have a number for each
state, and a diagram must lead to leaves that exist. A library that validates types cannot make
those, nor name a place by its node, so every part carries its place.
"""

import sys
from collections.abc import Collection, Hashable, Mapping
from itertools import chain
from typing import Any, NamedTuple, NoReturn, TypeVar

import numpy as np
from numpy.typing import NDArray

from pgmpy_local.storage.format import ModelFileError
from pgmpy_local.storage.labels import decode
from pgmpy_local.storage.text import excerpt

T = TypeVar("T")


class Part(NamedTuple):
    """A piece of a document, which knows its place there and names it in errors.

    >>> Part({"edges": [["a", "b"], 7]}).field("edges").items()[1].items()
    Traceback (most recent call last):
    pgmpy_local.storage.format.ModelFileError: edges[1] must be a list, but is 7
    """

    form: Any
    place: str = ""

    def fail(self, problem: str) -> NoReturn:
        """Raise the error that says what is wrong here."""
        raise ModelFileError(f"{self.place or 'it'} {problem}")

    def expect(self, holds: object, expected: str) -> None:
        """Unless a condition holds, say what this part must be and what it is."""
        if not holds:
            self.fail(f"must be {expected}, but is {excerpt(self.form)}")

    def has(self, key: str) -> bool:
        """Say whether an object has a field."""
        self.expect(isinstance(self.form, dict), "an object")
        return key in self.form

    def field(self, key: str) -> "Part":
        """Return a field that an object must have."""
        if not self.has(key):
            self.fail(f'lacks the field "{key}"')
        return Part(self.form[key], f"{self.place}.{key}".removeprefix("."))

    def allow(self, *keys: str) -> None:
        """Refuse other fields, since ignoring a misspelt one would change the network."""
        self.expect(isinstance(self.form, dict), "an object")
        if unknown := [key for key in self.form if key not in keys]:
            self.fail(f"has the unknown field {excerpt(unknown[0])}")

    def item(self, position: int) -> "Part":
        """Return one item of a list."""
        return Part(self.form[position], f"{self.place}[{position}]")

    def items(self, length: int | None = None) -> list["Part"]:
        """Return the items of a list."""
        self.expect_list(length)
        return list(map(self.item, range(len(self.form))))

    def expect_list(self, length: int | None) -> None:
        """Refuse anything but a list, of that length if one is given."""
        self.expect(isinstance(self.form, list), "a list")
        self.expect(length in (None, len(self.form)), f"a list of {length}")

    def choice(self, choices: Mapping[str, T]) -> T:
        """Return what a name stands for."""
        self.expect(isinstance(self.form, str) and self.form in choices, " or ".join(choices))
        return choices[self.form]

    def value(self) -> Any:
        """Return the value that `labels.encode` wrote."""
        try:
            return decode(self.form)
        except ValueError as error:
            self.fail(f"is {excerpt(self.form)}, which cannot be read: {error}")

    def label(self) -> Hashable:
        """Return a value that can be a node or a state."""
        label = self.value()
        try:
            hash(label)
        except (TypeError, ArithmeticError):
            self.fail(f"is {excerpt(self.form)}, which cannot be a label")
        return label

    def labels(self) -> list[Hashable]:
        """Return a list of labels that all differ."""
        labels: dict[Hashable, None] = {}
        for item in self.items():
            labels[item.new_label(labels)] = None
        return list(labels)

    def new_label(self, taken: Collection[Hashable]) -> Hashable:
        """Return a label that has not occurred yet."""
        label = self.label()
        if label in taken:
            self.fail(f"repeats {excerpt(self.form)}")
        return label

    def number(self) -> float:
        """Return a finite number."""
        is_number = type(self.form) in (int, float) and abs(self.form) <= sys.float_info.max
        self.expect(is_number, "a finite number")
        return float(self.form)

    def numbers(self, length: int | None = None) -> list[float]:
        """Return a list of finite numbers."""
        return [item.number() for item in self.items(length)]

    def position(self, length: int) -> int:
        """Return a position in a list of some length."""
        is_position = type(self.form) is int and 0 <= self.form < length
        self.expect(is_position, f"a whole number from 0 to {length - 1}")
        return self.form

    def array(self, length: int, *inner: int) -> NDArray[np.float64]:
        """Return nested lists of finite numbers that have this shape."""
        if not inner:
            return np.array(self.numbers(length))
        return np.array([item.array(*inner) for item in self.items(length)])

    def matrix(self, width: int, *, whole: bool, most: float) -> NDArray[Any]:
        """Return one or more lists of `width` numbers from 0 to `most`."""
        self.expect(isinstance(self.form, list) and self.form, "a list of lists")
        matrix = _as_matrix(self.form, width, whole, most)
        if matrix is None:
            rows = self.items()
            faulty = next(row for row in rows if _as_matrix([row.form], width, whole, most) is None)
            noun = "whole numbers" if whole else "numbers"
            faulty.fail(
                f"must be a list of {width} {noun} from 0 to {most}, but is {excerpt(faulty.form)}"
            )
        return matrix


def _as_matrix(rows: list[Any], width: int, whole: bool, most: float) -> NDArray[Any] | None:
    """Return what `Part.matrix` does, or None if a row is faulty. No line runs for each number."""
    if set(map(type, rows)) != {list} or set(map(len, rows)) != {width}:
        return None
    numbers = list(chain.from_iterable(rows))
    if not set(map(type, numbers)) <= ({int} if whole else {int, float}):
        return None
    try:
        matrix = np.array(numbers, np.intp if whole else np.float64)
    except OverflowError:
        return None
    is_in_range = matrix.min() >= 0 and matrix.max() <= most
    return matrix.reshape(-1, width) if is_in_range else None
