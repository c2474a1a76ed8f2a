"""Reading BIF and Hugin's NET, the commonest formats of networks from elsewhere.

pgmpy's reader of BIF builds a grammar of all Unicode letters for each file, which takes up to a
second. Its reader of NET scans the whole file again for each node. Ours are as lenient as those,
but warn of what they pass over.
"""

import math
import re
from collections.abc import Callable, Hashable
from typing import NoReturn

import numpy as np

from pgmpy_local._pgmpy import CPDFactory, add_arcs, set_cpds
from pgmpy_local._typing import Floats, StateNames
from pgmpy_local._warn import warn
from pgmpy_local.bayesian import DecisionGraphCPD, DecisionGraphNetwork
from pgmpy_local.data import quoted
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.model.network import check_acyclic
from pgmpy_local.storage.format import ModelFileError

# A backslash escapes a quotation mark, unless that ends its line, as in: folder = "C:\";
_QUOTE = r'"(?:[^"\\]|\\(?!";\n).)*+\\?"'
_COMMENT = r"/\*.*?\*/|//[^\n]*"

# In BIF a lone quotation mark can be part of a state, so a quotation ends with its line.
_BIF_QUOTE = r'"[^"\n]*"'
_BIF_PIECE = re.compile(
    rf"""(?: network\b(?P<title>[^{{}}\n]*)
           | variable\b\s*(?P<name>[^{{}}\n]+)
           | probability\s*\((?P<family>[^{{}}]+)\)
         ) \s*\{{ (?P<body>(?:[^{{}}"]+|{_BIF_QUOTE}|"|\{{[^}}]*\}})*+) (?P<end>\}})?
    | ;
    | (?P<stray>\S+)""",
    re.VERBOSE,
)
_BIF_STATES = re.compile(r"type\s+\w+\s*\[\s*\d+\s*\]\s*\{([^}]+)\}")
_BIF_ENTRY = re.compile(
    rf"""(?: \((?P<given>[^\n]*?|[^()]*)\) | table | (?P<default>default) )
         (?P<numbers>\s*+[-+.\d][-+.\deE,\s]*+) (?!\))
    | property\b(?:{_BIF_QUOTE}|[^;\n])*
    | ;
    | (?P<stray>[^\s;]+)""",
    re.VERBOSE,
)

_NET_PIECE = re.compile(
    rf"""(?: net | (?:discrete\s+)?node\s+(?P<name>[^\s{{}}]+) | potential\s*\((?P<family>[^)]+)\) )
         \s*\{{ (?P<body>(?:[^{{}}"]+|{_QUOTE}|"|\{{[^}}]*\}})*+) (?P<end>\}})?
    # Hugin can wrap the blocks in a class, which has attributes of its own.
    | class\s+\w+\s*\{{ | \w+\s*=(?:{_QUOTE}|[^;{{])*+; | [;}}]
    | (?P<stray>\S+)""",
    re.VERBOSE,
)
_NET_WORD = rf'{_QUOTE}|[^\s",();]+'


class _Draft:
    """A network, as far as its file has been read."""

    def __init__(self, title: str = "") -> None:
        self.title = title
        self.states: dict[str, list[str]] = {}
        self.tables: dict[str, Floats] = {}
        self._parents: dict[str, list[str]] = {}
        self._by_lower_case: dict[str, str] = {}

    def declare(self, name: str, states: list[str]) -> None:
        """Add a node."""
        if not states:
            _refuse(name, "has no states, but only discrete nodes can be read")
        if self.states.get(name, states) != states:
            warn(f"The file declares {name!r} with different states. The last ones count.")
        self.states[name] = states
        self._by_lower_case[name.lower()] = name

    def add_family(self, header: str, names: list[str]) -> list[str]:
        """Give the first node that a `header` names the others as parents, and return them all."""
        # Some published files spell a name in another case than they declare it.
        family = [n if n in self.states else self._by_lower_case.get(n.lower(), n) for n in names]
        if unknown := [name for name in family if name not in self.states]:
            _refuse(unknown[0], "is not declared as a discrete node")
        if not family or len(set(family)) < len(family):
            _refuse(header, "must name a node, and each of its parents once")
        child, *parents = family
        if self.tables.pop(child, None) is not None:
            warn(f"The file has several tables for {child!r}. The last one counts.")
        self._parents[child] = parents
        return family

    def add_table(self, family: list[str]) -> Floats:
        """Return a family's table of NaN, for the file to fill."""
        shape = [len(self.states[name]) for name in family]
        if math.prod(shape) > MAX_TABLE_CELLS:
            _refuse(family[0], f"has a table of over {MAX_TABLE_CELLS:,} cells")
        self.tables[family[0]] = np.full(shape, np.nan)
        return self.tables[family[0]]

    def finished(self, state_type: Callable[[str], Hashable] = str) -> DecisionGraphNetwork:
        """Return the network, with its CPDs in the order that pgmpy's readers give them."""
        model = DecisionGraphNetwork()
        model.name = self.title
        model.add_nodes_from(self.states)
        add_arcs(model, [(p, child) for child, parents in self._parents.items() for p in parents])
        check_acyclic(model)

        states: StateNames = {name: list(map(state_type, own)) for name, own in self.states.items()}
        factory = CPDFactory(states)
        cpds = []
        incomplete = []
        for child, table in sorted(self.tables.items()):
            if len(set(states[child])) < len(table):
                _refuse(child, "must have each of its states once")
            if (table < 0).any():
                _refuse(child, "has a negative probability")
            if (is_lacking := np.isnan(table)).any():
                table[is_lacking] = 0
                incomplete.append(child)
            cpds.append(factory.make(DecisionGraphCPD, [child, *self._parents[child]], table))
        if incomplete:
            warn(
                f"The file lacks probabilities of {quoted(incomplete)}, which are read as 0. "
                "Complete the file, or fit the network, before you query it."
            )
        return set_cpds(model, cpds)


def read_bif(text: str, state_type: Callable[[str], Hashable] = str) -> DecisionGraphNetwork:
    """Return the network, or raise a `ModelFileError`.

    Commas and the bar before the parents are optional. A table is listed as a whole, or by parent
    configuration.

    >>> read_bif('''variable rain { type discrete [ 2 ] { no, yes }; }
    ...             probability ( rain ) { table 0.7, 0.3; }''').get_cpds("rain").values
    array([0.7, 0.3])
    """
    blocks = _blocks(_BIF_PIECE, _without(_COMMENT, text))
    draft = _Draft()
    for block in blocks:
        if block["title"]:
            draft.title = _unquoted(block["title"])
        if block["name"]:
            states = _BIF_STATES.search(block["body"])
            draft.declare(_unquoted(block["name"]), _listed(states[1]) if states else [])
    for block in blocks:
        if header := block["family"]:
            child, bar, parents = _unquoted(header).partition("|")
            if bar or child in draft.states:  # Then names may have spaces.
                names = [child.strip(), *_listed(f"{parents},")]
            else:
                names = _listed(child)
            _fill_from_bif(draft, draft.add_family(header, names), block["body"])
    return draft.finished(state_type)


def _fill_from_bif(draft: _Draft, family: list[str], body: str) -> None:
    child, *parents = family
    codes = [{state: code for code, state in enumerate(draft.states[name])} for name in parents]
    table = draft.add_table(family)
    by_configuration = np.moveaxis(table, 0, -1)
    entries = list(_BIF_ENTRY.finditer(body))
    # A default would hide that a row could not be read.
    _pass_over_strays(entries, is_safe=not any(entry["default"] for entry in entries))
    for entry in entries:
        if entry["numbers"] is None:
            continue
        try:
            numbers = _numbers(entry["numbers"])
            if (given := entry["given"]) is not None:
                named = [_unquoted(given)] if len(parents) == 1 else _listed(given)
                configuration = tuple(own[state] for own, state in zip(codes, named, strict=True))
                by_configuration[configuration] = numbers.reshape(len(table))
            elif entry["default"] and len(numbers) == len(table):
                by_configuration[np.isnan(table[0])] = numbers
            else:
                table[:] = numbers.reshape(table.shape)
        except (KeyError, ValueError):
            _refuse(entry[0], f"does not fit the states of {child!r} and its parents")


def read_net(text: str) -> DecisionGraphNetwork:
    """Return the network, which may have only discrete chance nodes, or raise a `ModelFileError`.

    A potential without data gives arcs, but no CPD.

    >>> read_net('''node rain { states = ( "no" "yes" ); }
    ...             potential ( rain ) { data = ( 0.7 0.3 ); }''').get_cpds("rain").values
    array([0.7, 0.3])
    """
    blocks = _blocks(_NET_PIECE, _without(rf"{_COMMENT}|(?<!\w)%[^\n]*", text))
    draft = _Draft("bn_model")
    for block in blocks:
        if block["name"]:
            listed = _field(block, "states", rf"\((?:{_QUOTE}|[^)])*+")
            states = [state.strip('"') for state in re.findall(_NET_WORD, listed)]
            draft.declare(block["name"], states)
        elif not block["family"]:
            draft.title = _unquoted(_field(block, "name", _NET_WORD)) or draft.title
    for block in blocks:
        if header := block["family"]:
            family = draft.add_family(header, header.replace("|", " ").split())
            if data := _field(block, "data", r"[-+.\deE,\s()]+"):
                _fill_from_net(draft, family, data)
    return draft.finished()


def _fill_from_net(draft: _Draft, family: list[str], data: str) -> None:
    by_configuration = np.moveaxis(draft.add_table(family), 0, -1)
    try:
        numbers = _numbers(data.replace("(", " ").replace(")", " "))
        by_configuration[:] = numbers.reshape(by_configuration.shape)
    except ValueError:
        _refuse(family[0], "has no data that fits its states and its parents")


def _field(block: re.Match[str], key: str, value: str) -> str:
    """Return what matches the pattern `value` after a key that is not within quotes, or ""."""
    return next(filter(None, re.findall(rf"{_QUOTE}|\b{key}\s*=\s*({value})", block["body"])), "")


def _without(comment: str, text: str) -> str:
    """Drop the comments. Within quotes, their marks are ordinary text."""
    return re.sub(f"({_QUOTE})|{comment}", lambda found: found[1] or " ", text, flags=re.DOTALL)


def _blocks(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Return the pieces of a text that have a body in braces."""
    pieces = list(pattern.finditer(text))
    blocks = [piece for piece in pieces if piece["body"] is not None]
    if not blocks:
        raise ModelFileError("it declares no node")
    for block in blocks:
        if not block["end"]:
            _refuse(block[0], "lacks its closing brace")
    _pass_over_strays(pieces)
    return blocks


def _pass_over_strays(pieces: list[re.Match[str]], is_safe: bool = True) -> None:
    if strays := " ".join(piece["stray"] for piece in pieces if piece["stray"]):
        if not is_safe:
            _refuse(strays, "is no entry of a table")
        warn(f"The text {strays[:60]!r} is no node or table, and is ignored. Check the file.")


def _unquoted(text: str) -> str:
    return text.replace('"', " ").strip()


def _listed(text: str) -> list[str]:
    """Split a list at its commas, or if it has none, at its spaces."""
    text = _unquoted(text)
    items = text.split(",") if "," in text else text.split()
    return [item.strip() for item in items if item.strip()]


def _numbers(text: str) -> Floats:
    return np.array(text.replace(",", " ").split(), dtype=float)


def _refuse(text: str, problem: str) -> NoReturn:
    raise ModelFileError(f"{text.strip()[:60]!r} {problem}")
