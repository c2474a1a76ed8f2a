"""What a file keeps of each node's column: all of its `Variable` but the states."""

import datetime as dt
import math
from collections.abc import Hashable
from decimal import Decimal
from typing import Any

import pandas as pd

from pgmpy_local.data import Variable
from pgmpy_local.data.cells import read_markers
from pgmpy_local.data.histogram import Histogram
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.state_sets import CodeBook, CodeBooks
from pgmpy_local.data.steps import LARGEST_EXACT, MAX_DECIMALS, Step
from pgmpy_local.data.variable import Skip
from pgmpy_local.storage.labels import encode
from pgmpy_local.storage.parts import Part
from pgmpy_local.storage.text import one_line

_FIELDS_OF_3 = ["dtype", "missing_values", "zero", "step", "histogram", "skipped_if"]
COLUMN_FIELDS = {
    1: ["medians"],
    2: ["dtype", "histogram"],
    3: _FIELDS_OF_3,
    4: _FIELDS_OF_3,
    5: [*_FIELDS_OF_3, "state_sets"],
}
"""The fields that a node may have for its column, in each version of the format."""


def write_column(variable: Variable) -> dict[str, Any]:
    """Return the fields that differ from those of a node without a column."""
    fields: dict[str, Any] = {}
    if variable.dtype is not None:
        fields["dtype"] = _write_dtype(variable.dtype)
    if variable.markers:
        fields["missing_values"] = sorted(map(encode, variable.markers), key=one_line)
    zero, step = variable.scale
    # Numbers are read alike in any type. It matters only where they are written.
    if variable.scale.is_time or (isinstance(zero, str | Decimal) and variable.is_measured):
        fields["zero"] = encode(zero)
    if step.decimals is not None:
        fields["step"] = step._asdict()
    if histogram := variable.histogram:
        fields["histogram"] = {"edges": list(histogram.edges), "counts": list(histogram.counts)}
    if skip := variable.skip:
        fields["skipped_if"] = {"name": encode(skip.name), "states": encode(list(skip.states))}
    if variable.state_sets:
        fields["state_sets"] = encode(dict(variable.state_sets))
    return fields


def read_column(entry: Part, name: Hashable, version: int) -> Variable:
    """Return the variable, without states, that a node's entry describes."""
    fields = {key: entry.field(key) for key in COLUMN_FIELDS[version] if key in entry.form}
    step = read_step(fields["step"]) if "step" in fields else Step()
    histogram = None
    if "medians" in fields and (medians := fields["medians"].numbers()):
        histogram = Histogram.of_points(medians)
    if part := fields.get("histogram"):
        if version == 2:  # Its histograms hold the step.
            part.allow("edges", "counts", "decimals")
            step = Step(_decimals(part.field("decimals")))
        else:
            part.allow("edges", "counts")
        histogram = _histogram(part, step)
    return Variable(
        name,
        dtype=_dtype(fields["dtype"]) if "dtype" in fields else None,
        markers=read_markers(
            fields["missing_values"].labels() if "missing_values" in fields else ()
        ),
        scale=Scale(_zero(fields["zero"]) if "zero" in fields else 0, step),
        histogram=histogram,
        skip=_skip(fields["skipped_if"]) if "skipped_if" in fields else None,
        state_sets=_code_book(fields["state_sets"], name) if "state_sets" in fields else {},
    )


def _code_book(part: Part, name: Hashable) -> CodeBook:
    codes = part.value()
    part.expect(isinstance(codes, dict), "a dict of codes")
    try:
        return CodeBooks({name: codes}).of_column(name)
    except (TypeError, ValueError) as error:
        part.fail(f"is unusable ({error})")


def _write_dtype(dtype: Any) -> Any:
    if isinstance(dtype, pd.CategoricalDtype):
        return {"categories": encode(dtype.categories.tolist()), "ordered": bool(dtype.ordered)}
    # pandas gives the name "string[pyarrow]" to two dtypes, and "string" to two others.
    if isinstance(dtype, pd.ArrowDtype) and str(dtype) == "string[pyarrow]":
        return "utf8[pyarrow]"
    if isinstance(dtype, pd.StringDtype) and str(dtype) == "string":
        return f"string[{dtype.storage}]"
    return str(dtype)


def _dtype(part: Part) -> pd.CategoricalDtype | str:
    """Return categories, or else a name, which may need a package that this machine lacks."""
    if isinstance(part.form, str):
        return part.form
    part.allow("categories", "ordered")
    categories = part.field("categories")
    ordered = part.field("ordered")
    ordered.expect(isinstance(ordered.form, bool), "true or false")
    labels = pd.Index(categories.labels(), tupleize_cols=False)
    categories.expect(not labels.hasnans, "a list without null or NaN")
    return pd.CategoricalDtype(labels, ordered.form)


def _zero(part: Part) -> Any:
    zero = part.label()
    is_cell = isinstance(zero, str | Decimal | dt.date | dt.timedelta) and zero is not pd.NaT
    part.expect(
        is_cell and Scale.of([zero]).number(zero) == 0, "the text, decimal or time that is 0"
    )
    return zero


def read_step(part: Part) -> Step:
    """Return what numbers are multiples of."""
    part.allow(*Step._fields)
    decimals, size, offset = map(part.field, Step._fields)
    size.expect(type(size.form) is int and 0 < size.form < 2 * LARGEST_EXACT, "1 or more")
    offset.expect(type(offset.form) is int and 0 <= offset.form < size.form, "less than the size")
    return Step(_decimals(decimals), size.form, offset.form)


def _decimals(part: Part) -> int | None:
    is_few = type(part.form) is int and 0 <= part.form <= MAX_DECIMALS
    part.expect(is_few or part.form is None, f"null or from 0 to {MAX_DECIMALS}")
    return part.form


def _histogram(part: Part, step: Step) -> Histogram:
    edges = part.field("edges")
    counts = part.field("counts")
    points = edges.numbers()
    edges.expect(len(points) > 1 and points == sorted(set(points)), "two or more rising numbers")
    weights = counts.numbers(len(points) - 1)
    counts.expect(min(weights) >= 0 and 0 < sum(weights) < math.inf, "0 or more, and not all 0")
    return Histogram(tuple(points), tuple(weights), step)


def _skip(part: Part) -> Skip:
    part.allow(*Skip._fields)
    return Skip(part.field("name").label(), tuple(part.field("states").labels()))
