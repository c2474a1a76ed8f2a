"""Names that the exchange formats can hold.

The formats differ in what they allow, and their readers differ more. All accept an ASCII letter
followed by letters, digits and underscores, unless it is a keyword. Such a name is kept, and any
other label is spelled out so that a person still recognises it.
"""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Hashable, Sequence

import pandas as pd

from pgmpy_local.data.cells import as_text
from pgmpy_local.data.scales import is_open_end

_KEYWORDS = frozenset(
    {
        "default",
        "discrete",
        "network",
        "probability",
        "property",
        "table",
        "type",
        "variable",
    }  # BIF
    | {"data", "experience", "net", "node", "potential"}  # NET
)
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z0-9_]*")
_LATIN_LETTER = re.compile(r"LATIN (SMALL|CAPITAL) (?:LETTER|LIGATURE) (?:DOTLESS )?(\w\w?)\b")
_SIGNS = {
    r"<=|≤": " le ",
    r">=|≥": " ge ",
    r"!=|≠": " ne ",
    r"<": " lt ",
    r">": " gt ",
    r"=": " eq ",
    r"%": " pct ",
    r"^\?$": "unknown",
    r"\+": " plus ",
    r"(?<!\w)-(?=\.?\d|inf)|(?<=\de)-(?=\d)|-$": " minus ",  # Any other is a hyphen.
    r"(?<=\d)\.0(?![\d.])": "",
    r"(?<![^\W\d])\.(?=\d)": "p",
}


def node_names(nodes: Sequence[Hashable]) -> list[str]:
    """Return a name for each node. They differ in more than case, which pgmpy's BIF reader ignores.

    >>> node_names(["age", "Age", "Größe", "type", 7, ("rain", -1)])
    ['age', 'Age_2', 'Grosse', 'type_', 'x_7', 'rain_minus_1']
    """

    def legal(text: str) -> str:
        # pgmpy's BIF reader takes "defaulted" for the keyword "default" and a number, "e".
        return _identifier(re.sub(r"(default|table)(?=[0-9eE])", r"\1_", text), "x")

    return _distinct(nodes, legal, str.lower)


def state_names(states: Sequence[Hashable], *, allow_numerals: bool) -> list[str]:
    """Return a name for each state of a node.

    >>> state_names(["<=50K", ">50K", pd.Interval(0.5, 40.0), -1, 1], allow_numerals=True)
    ['le_50K', 'gt_50K', 'gt_0p5_le_40', 'minus_1', '1']
    >>> state_names([1, "a b", "a_b"], allow_numerals=False)
    ['s_1', 'a_b_2', 'a_b']
    """

    def legal(text: str) -> str:
        return text if allow_numerals and text.isdigit() else _identifier(text, "s")

    return _distinct(states, legal, str)


def _distinct(
    labels: Sequence[Hashable], legal: Callable[[str], str], key: Callable[[str], str]
) -> list[str]:
    """Name each label, and number those whose name has a key that is taken."""
    names = [legal(_spelled(label)) for label in labels]
    taken: set[str] = set()
    repeats = []
    # A label that needs no change has the first claim to its name.
    for i in sorted(range(len(names)), key=lambda i: not _is_kept(labels[i], names[i])):
        if key(names[i]) in taken:
            repeats.append(i)
        taken.add(key(names[i]))
    tried: Counter[str] = Counter()
    for i in repeats:
        stem = names[i].rstrip("_")
        while key(names[i]) in taken:
            tried[key(stem)] += 1
            names[i] = legal(f"{stem}_{tried[key(stem)] + 1}")
        taken.add(key(names[i]))
    return names


def _is_kept(label: Hashable, name: str) -> bool:
    return isinstance(label, str) and label == name


def _identifier(text: str, prefix: str) -> str:
    """Turn ASCII letters, digits and underscores into a name that starts with a letter."""
    if not text[:1].isalpha():
        return f"{prefix}_{text}" if text else prefix
    return f"{text}_" if text in _KEYWORDS else text


def _spelled(label: Hashable) -> str:
    """Spell a label in ASCII letters, digits and underscores."""
    if isinstance(label, tuple):
        return "_".join(map(_spelled, label))
    if isinstance(label, frozenset):
        return "_".join(sorted(map(_spelled, label)))  # Its own order varies from run to run.
    text = _inequalities(label) if isinstance(label, pd.Interval) else str(label)
    if _IDENTIFIER.fullmatch(text):
        return text
    text = unicodedata.normalize("NFKC", text).replace("\N{MINUS SIGN}", "-")
    for sign, word in _SIGNS.items():
        text = re.sub(sign, word, text)
    return "_".join("".join(map(_in_ascii, text)).split())


def _inequalities(interval: pd.Interval) -> str:
    """Describe an interval by its finite ends."""
    signs = ">=" if interval.closed_left else ">", "<=" if interval.closed_right else "<"
    ends = zip(signs, (interval.left, interval.right), strict=True)
    return " ".join(sign + as_text(end) for sign, end in ends if not is_open_end(end)) or "any"


def _in_ascii(character: str) -> str:
    """Drop an accent, write another script as its code point, and make punctuation a space."""
    if character.isascii():
        return character if character.isalnum() else " "
    if character == "ß":
        return "ss"
    if latin := _LATIN_LETTER.match(unicodedata.name(character, "")):
        return latin[2].lower() if latin[1] == "SMALL" else latin[2]
    return " " if unicodedata.category(character)[0] in "PZ" else f" u{ord(character):04x} "
