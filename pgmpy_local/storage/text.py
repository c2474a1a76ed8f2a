"""Between a document of lists and dicts, and the bytes of its JSON."""

import json
from typing import Any

from pgmpy_local.storage.format import ModelFileError

_LEAF_DEPTH = 4  # A leaf, and a level of a diagram, lie this deep. Each gets one line.
_MAX_EXCERPT = 80  # Characters, so that a message fits on a line or two.

one_line = json.JSONEncoder(ensure_ascii=False).encode


class NumberRows(list[list[float]]):
    """Lists of numbers in a document. They are written together, since there can be a million."""


def render(document: dict[str, Any]) -> bytes:
    """Return the JSON, laid out so that a change to the network changes few lines."""
    return f"{_indented(document, 0)}\n".encode()


def _indented(value: Any, depth: int) -> str:
    if depth == _LEAF_DEPTH or not isinstance(value, list | dict):
        return one_line(value)
    margin = "\n" + "  " * depth
    if isinstance(value, NumberRows):
        body = one_line(value)[1:-1].replace("], ", f"],{margin}  ")
        return f"[{margin}  {body}{margin}]"
    members = value.values() if isinstance(value, dict) else value
    if not any(isinstance(member, list | dict) for member in members):
        return one_line(value)
    lines = [_indented(member, depth + 1) for member in members]
    opening, closing = "[]"
    if isinstance(value, dict):
        lines = [f'"{key}": {line}' for key, line in zip(value, lines, strict=True)]
        opening, closing = "{}"
    body = ",".join(f"{margin}  {line}" for line in lines)
    return f"{opening}{body}{margin}{closing}"


def parse(content: bytes) -> Any:
    """Return the document. NaN and infinities pass, for the reader to refuse by their place."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ModelFileError(f"it is not UTF-8 text, at byte {error.start:,}") from None
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ModelFileError(f"it is not JSON, or is cut short ({error})") from None
    except ModelFileError:
        raise
    except ValueError:  # Python's own limit on the length of an integer.
        raise ModelFileError("it holds a number with thousands of digits") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if key in fields:
            raise ModelFileError(f"the key {excerpt(key)} occurs twice in {excerpt(fields)}")
        fields[key] = value
    return fields


def excerpt(value: Any) -> str:
    """Quote a part of a document for a message, cutting a long one short."""
    text = one_line(value).encode(errors="backslashreplace").decode()
    return text if len(text) <= _MAX_EXCERPT else f"{text[:_MAX_EXCERPT]}..."
