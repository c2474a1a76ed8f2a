"""Reading BIF and Hugin's NET, the commonest formats of networks from elsewhere.

pgmpy's reader of BIF builds a grammar of all Unicode letters for each file, which takes up to a
second. Its reader of NET scans the whole file again for each node.
"""

import math
import re
from collections.abc import Callable, Hashable
from typing import NoReturn

import numpy as np

from pgmpy_local._pgmpy import CPDFactory, add_arcs, set_cpds
from pgmpy_local._typing import Floats
from pgmpy_local.bayesian import DecisionGraphCPD, DecisionGraphNetwork
from pgmpy_local.data.limits import MAX_TABLE_CELLS
from pgmpy_local.model.network import check_acyclic
from pgmpy_local.storage.format import ModelFileError

_QUOTE = r'"(?:[^"\\]|\\.)*"'
_COMMENT = r"/\*.*?\*/|//[^\n]*"

_BIF_PROPERTY = re.compile(rf"(?<=[{{;])\s*property\s(?:{_QUOTE}|[^;])*+;")
_BIF_BLOCK = re.compile(
    r"""\s*(?:
        network\b(?P<title>[^{}]*) \{[^{}]*
        | variable\s(?P<name>[^{}]+) \{\s*type\s+\w+\s*\[\s*\d+\s*\]\s*\{(?P<states>[^}]+)\}[;\s]*
        | probability\s*\((?P<family>[^{}]+)\)\s* \{(?P<body>[^}]*)
    )\}""",
    re.VERBOSE,
)
_BIF_ENTRY = re.compile(r"\s*(?:\((.*)\)|table|(default))(.*)", re.DOTALL)

_NET_BLOCK = re.compile(
    rf"""\s*(?:net | (?:discrete\s+)?node\s+(?P<name>[\w-]+) | potential\s*\((?P<family>[^)]+)\))
    \s*\{{(?P<body>(?:{_QUOTE}|[^}}"]+)*+)\}}""",
    re.VERBOSE,
)
_NET_FIELD = re.compile(rf'(\w+)\s*=((?:{_QUOTE}|[^;"]+)*+);')
_NET_STATE = re.compile(rf'{_QUOTE}|[^\s",()]+')

StateType = Callable[[str], Hashable]


class _Draft:
    """A network, as far as its file has been read."""

    def __init__(self) -> None:
        self.model = DecisionGraphNetwork()
        self.states: dict[str, list[str]] = {}
        self._by_lower_case: dict[str, str] = {}
        self._tables: dict[str, tuple[list[str], Floats]] = {}

    def declare(self, name: str, states: list[str]) -> None:
        """Add a node."""
        if name in self.states or not states or len(set(states)) < len(states):
            _refuse(name, "must be declared once, with each of its states once")
        self.model.add_node(name)
        self.states[name] = states
        self._by_lower_case[name.lower()] = name

    def add_table(self, header: str, names: list[str]) -> tuple[list[str], Floats]:
        """Return the nodes that a `header` names, and their table of NaN, for the file to fill."""
        # Some published files spell a name in another case than they declare it.
        family = [n if n in self.states else self._by_lower_case.get(n.lower(), n) for n in names]
        if unknown := [name for name in family if name not in self.states]:
            _refuse(unknown[0], "is not declared")
        if not family or len(set(family)) < len(family):
            _refuse(header, "must name a node, and each of its parents once")
        child, *parents = family
        if child in self._tables:
            _refuse(child, "has two tables")
        shape = [len(self.states[name]) for name in family]
        if math.prod(shape) > MAX_TABLE_CELLS:
            _refuse(child, f"has a table of over {MAX_TABLE_CELLS:,} cells")
        add_arcs(self.model, [(parent, child) for parent in parents])
        self._tables[child] = family, np.full(shape, np.nan)
        return self._tables[child]

    def finished(self, state_type: StateType) -> DecisionGraphNetwork:
        """Return the network, with its CPDs in the order that pgmpy's readers give them."""
        if not self.states:
            raise ModelFileError("it declares no node")
        check_acyclic(self.model)
        factory = CPDFactory({n: list(map(state_type, own)) for n, own in self.states.items()})
        cpds = []
        for child, (family, table) in sorted(self._tables.items()):
            if not (table >= 0).all():
                _refuse(child, "has a negative probability, or none for some parent configuration")
            cpds.append(factory.make(DecisionGraphCPD, family, table))
        return set_cpds(self.model, cpds)


def read_bif(text: str, state_type: StateType = str) -> DecisionGraphNetwork:
    """Return the network, or raise a `ModelFileError`.

    Commas and the bar before the parents are optional. A table is listed as a whole, or by parent
    configuration.

    >>> read_bif('''variable rain { type discrete [ 2 ] { no, yes }; }
    ...             probability ( rain ) { table 0.7, 0.3; }''').get_cpds("rain").values
    array([0.7, 0.3])
    """
    text = _BIF_PROPERTY.sub("", _without(_COMMENT, text))
    blocks = _blocks(_BIF_BLOCK, text.replace('"', " "))
    draft = _Draft()
    for block in blocks:
        if block["title"]:
            draft.model.name = block["title"].strip()
        if block["name"]:
            draft.declare(block["name"].strip(), _listed(block["states"]))
    for block in blocks:
        if header := block["family"]:
            may_have_spaces = "|" in header or header.strip() in draft.states
            names = _listed(header.replace("|", ",") + ("," if may_have_spaces else ""))
            _fill_from_bif(*draft.add_table(header, names), block["body"], draft.states)
    return draft.finished(state_type)


def _fill_from_bif(
    family: list[str], table: Floats, body: str, states: dict[str, list[str]]
) -> None:
    child, *parents = family
    codes = [{state: code for code, state in enumerate(states[name])} for name in parents]
    by_configuration = np.moveaxis(table, 0, -1)
    for entry in filter(str.strip, body.split(";")):
        parts = _BIF_ENTRY.fullmatch(entry) or _refuse(entry, f"is no entry for {child!r}")
        given, is_default, numbers = parts.groups()
        try:
            if given is not None:
                named = [given.strip()] if len(parents) == 1 else _listed(given)
                configuration = tuple(own[state] for own, state in zip(codes, named, strict=True))
                by_configuration[configuration] = _numbers(numbers, len(table))
            elif is_default:
                by_configuration[np.isnan(table[0])] = _numbers(numbers, len(table))
            else:
                table[:] = _numbers(numbers, table.shape)
        except (KeyError, ValueError):
            _refuse(entry, f"does not fit the states of {child!r} and its parents")


def read_net(text: str, state_type: StateType = str) -> DecisionGraphNetwork:
    """Return the network, which may have only discrete chance nodes, or raise a `ModelFileError`.

    >>> read_net('''node rain { states = ( "no" "yes" ); }
    ...             potential ( rain ) { data = ( 0.7 0.3 ); }''').get_cpds("rain").values
    array([0.7, 0.3])
    """
    blocks = _blocks(_NET_BLOCK, _without(rf"{_COMMENT}|%[^\n]*", text))
    fields = [dict(_NET_FIELD.findall(block["body"])) for block in blocks]
    draft = _Draft()
    for block, own in zip(blocks, fields, strict=True):
        if block["name"]:
            states = _NET_STATE.findall(own.get("states", ""))
            draft.declare(block["name"], [state.strip('"') for state in states])
        elif not block["family"]:
            draft.model.name = own.get("name", "bn_model").strip().strip('"')
    for block, own in zip(blocks, fields, strict=True):
        if header := block["family"]:
            family, table = draft.add_table(header, header.replace("|", " ").split())
            by_configuration = np.moveaxis(table, 0, -1)
            try:
                numbers = own["data"].replace("(", " ").replace(")", " ")
                by_configuration[:] = _numbers(numbers, by_configuration.shape)
            except (KeyError, ValueError):
                _refuse(family[0], "has no data that fits its states and its parents")
    return draft.finished(state_type)


READERS = {"bif": read_bif, "net": read_net}


def _without(comment: str, text: str) -> str:
    """Drop the comments. Within quotes, their marks are ordinary text."""
    return re.sub(f"({_QUOTE})|{comment}", lambda found: found[1] or " ", text, flags=re.DOTALL)


def _blocks(pattern: re.Pattern[str], text: str) -> list[re.Match[str]]:
    """Cut a text into blocks. Nothing is skipped, since that could change the network."""
    blocks = []
    position = 0
    end = len(text.rstrip())
    while position < end:
        block = pattern.match(text, position)
        blocks.append(block or _refuse(text[position:], "is no discrete node or table"))
        position = blocks[-1].end()
    return blocks


def _listed(text: str) -> list[str]:
    """Split a list at its commas, or if it has none, at its spaces."""
    items = text.split(",") if "," in text else text.split()
    return [item.strip() for item in items if item.strip()]


def _numbers(text: str, shape: int | tuple[int, ...]) -> Floats:
    return np.array(text.replace(",", " ").split(), dtype=float).reshape(shape)


def _refuse(text: str, problem: str) -> NoReturn:
    raise ModelFileError(f"{text.strip()[:60]!r} {problem}")
