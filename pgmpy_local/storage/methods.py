"""What the networks' own `save` and `load` do. They are declared in `model/own_files.py`."""

import io
import os
from pathlib import Path
from typing import IO, Any, TypeVar

from pgmpy.base import DAG
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork

from pgmpy_local._pgmpy import copy_graph, set_cpds
from pgmpy_local._warn import warn
from pgmpy_local.bayesian import DecisionGraphCPD, DecisionGraphNetwork
from pgmpy_local.model.own_files import DiscreteFiles, FilePath, GaussianFiles, Storage
from pgmpy_local.regression.gaussian import GaussianNetwork
from pgmpy_local.storage.exchange import FORMATS, ExportedNames, export_as
from pgmpy_local.storage.files import from_content, load, save
from pgmpy_local.storage.format import ModelFileError
from pgmpy_local.storage.importing import read_bif, read_net
from pgmpy_local.storage.text import parse

_FILETYPES = ["json", *FORMATS]
_Network = TypeVar("_Network", bound=DAG)


def equip_networks() -> None:
    """Give the network classes what their `save` and `load` call."""
    DiscreteFiles._storage = Storage(_save_discrete, _load_discrete)
    GaussianFiles._storage = Storage(save, _load_gaussian)


def _save_discrete(
    model: DiscreteBayesianNetwork, path: FilePath, filetype: str, counts: bool
) -> None:
    filetype = _filetype_of(path, filetype)
    if filetype == "json":
        save(model, path, counts=counts)
    else:
        _warn_of_new_names(export_as(model, path, filetype))


def _load_discrete(path: FilePath, filetype: str, **options: Any) -> DecisionGraphNetwork:
    filetype = _filetype_of(path, filetype)
    if filetype == "json" and _is_bif(path):
        filetype = "bif"
    if filetype == "json":
        return _of_kind(DiscreteBayesianNetwork, load(path), os.fspath(path))
    try:
        if filetype == "bif":
            return read_bif(_text_of(path), options.get("state_name_type", str))
        if filetype == "net":
            return read_net(_text_of(path))
    except ModelFileError as error:
        raise ModelFileError(f"Cannot load {os.fspath(path)!r}: {error}.") from None
    plain = DiscreteBayesianNetwork.load(os.fspath(path), filetype.replace("bifxml", "xmlbif"))
    model = copy_graph(plain, DecisionGraphNetwork)
    return set_cpds(model, map(DecisionGraphCPD.from_tabular, plain.cpds))


def _load_gaussian(file: FilePath | IO[Any]) -> GaussianNetwork:
    if isinstance(file, str | os.PathLike):
        name = os.fspath(file)
        content = Path(file).read_bytes()
    else:
        name = getattr(file, "name", "the file")
        text = file.read()
        content = text.encode() if isinstance(text, str) else text
    try:
        model = _of_kind(LinearGaussianBayesianNetwork, from_content(content, name), name)
    except ModelFileError:
        if not _is_pgmpys_json(content):
            raise
        model = LinearGaussianBayesianNetwork.load(io.BytesIO(content))
    if isinstance(model, GaussianNetwork):
        return model
    return set_cpds(copy_graph(model, GaussianNetwork), model.cpds)


def _filetype_of(path: FilePath, filetype: str) -> str:
    """Choose the format as pgmpy does: a suffix that names one has the last word."""
    suffix = Path(path).suffix.lower().removeprefix(".")
    if filetype not in (*_FILETYPES, "uai"):
        raise ValueError(f"filetype must be one of {', '.join(_FILETYPES)}, not {filetype!r}.")
    if suffix in _FILETYPES:
        return suffix
    if "uai" in (suffix, filetype):
        raise ValueError(
            "UAI files hold no names, and pgmpy's reader can mix up the parents of a node. Use "
            "the suffix .json to keep the network whole, or .bif for other programs. "
            "DiscreteBayesianNetwork.load still reads such a file."
        )
    return filetype


def _warn_of_new_names(names: ExportedNames) -> None:
    changes = []
    for node, name in names.nodes.items():
        if name != str(node):
            changes.append(f"the node {node!r} as {name!r}")
        for state, spelling in names.states[node].items():
            if spelling != str(state):
                changes.append(f"the state {state!r} of {node!r} as {spelling!r}")
    if changes:
        warn(
            f"This format holds only simple names, so load will return {changes[0]}. Use the "
            "suffix .json to keep every label, or pgmpy_local.export to get all the new names."
        )


def _text_of(path: FilePath) -> str:
    try:
        return Path(path).read_text("utf-8-sig")
    except UnicodeDecodeError:  # Some programs write in the locale's encoding.
        return Path(path).read_text()


def _is_bif(path: FilePath) -> bool:
    """Say whether pgmpy's own `save` wrote BIF here, as it does under a suffix that it lacks."""
    with open(path, "rb") as file:
        return file.read(8) == b"network "


def _is_pgmpys_json(content: bytes) -> bool:
    try:
        document = parse(content)
    except (ModelFileError, RecursionError):
        return False  # Our reader has said what is wrong with it.
    return isinstance(document, dict) and "arcs" in document


def _of_kind(kind: type[_Network], model: DAG, name: str) -> _Network:
    if not isinstance(model, kind):
        raise ModelFileError(
            f"Cannot load {name!r} as a {kind.__name__}: it holds a {type(model).__name__}. "
            "Use pgmpy_local.load, which reads any kind of network."
        )
    return model
