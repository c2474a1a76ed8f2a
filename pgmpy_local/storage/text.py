"""Between a document of lists and dicts, and the bytes of its JSON."""

import json
import re
from typing import Any

import numpy as np

from pgmpy_local.storage.format import ModelFileError

MAX_DEPTH = 64

_LEAF_DEPTH = 4  # A leaf, and a level of a diagram, lie this deep. Each gets one line.
_MAX_EXCERPT = 80
_STRING = re.compile(rb'"(?:[^"\\]|\\.)*+"?', re.DOTALL)
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))

one_line = json.JSONEncoder(ensure_ascii=False).encode


def render(document: dict[str, Any]) -> bytes:
    """Return the JSON, laid out so that a change to the network changes few lines."""
    return f"{_indented(document, 0)}\n".encode()


def _indented(value: Any, depth: int) -> str:
    if depth == _LEAF_DEPTH or not isinstance(value, list | dict):
        return one_line(value)
    members = value.values() if isinstance(value, dict) else value
    if not any(isinstance(member, list | dict) for member in members):
        return one_line(value)
    lines, brackets = [_indented(member, depth + 1) for member in members], "[]"
    if isinstance(value, dict):
        lines, brackets = [f'"{k}": {line}' for k, line in zip(value, lines, strict=True)], "{}"
    margin = "\n" + "  " * depth
    return f"{brackets[0]}{margin}  {f',{margin}  '.join(lines)}{margin}{brackets[1]}"


def parse(content: bytes) -> Any:
    """Return the document. NaN and infinities pass, for the reader to refuse by their place."""
    try:
        text = content.decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise ModelFileError(f"it is not UTF-8 text, at byte {error.start:,}") from None
    _check_depth(content)
    try:
        return json.loads(text, object_pairs_hook=_without_repeats)
    except json.JSONDecodeError as error:
        raise ModelFileError(f"it is not JSON, or is cut short ({error})") from None
    except ModelFileError:
        raise
    except ValueError:  # Python's own limit on the length of an integer.
        raise ModelFileError("it holds a number with thousands of digits") from None


def _check_depth(content: bytes) -> None:
    """Refuse deep nesting before the parser, which recurses, meets it."""
    brackets = np.frombuffer(_STRING.sub(b"", content).translate(None, _NOT_BRACKETS), np.uint8)
    if np.where(np.isin(brackets, list(b"[{")), 1, -1).cumsum().max(initial=0) > MAX_DEPTH:
        raise ModelFileError(f"it nests lists and objects more than {MAX_DEPTH} deep")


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
