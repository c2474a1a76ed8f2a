"""The benchmark of every interface has a case for each. Nothing is timed here."""

import inspect
import pkgutil
import re
from pathlib import Path

import pgmpy_local
from tests.benchmarks.interfaces.cases import CASES

API = Path(__file__).parents[1] / "docs" / "api.md"


def public_names():
    """Yield each name in the API reference, and the public methods that we wrote for its class."""
    for path in re.findall(r"^::: (\S+)$(?!\n +options)", API.read_text(encoding="utf-8"), re.M):
        member = pkgutil.resolve_name(path)
        name = path.rpartition(".")[2]
        yield name
        if inspect.isclass(member):
            for method, function in inspect.getmembers(member, inspect.isroutine):
                is_ours = (getattr(function, "__module__", None) or "").startswith("pgmpy_local")
                if is_ours and not method.startswith("_") and callable(function):
                    yield f"{name}.{method}"


def test_every_public_name_has_a_case():
    timed = {name for case in CASES for name in case.names}
    classes = {name.partition(".")[0] for name in timed}
    public = set(public_names())
    assert public >= set(pgmpy_local.__all__)
    assert public - timed - classes == set()
    assert timed - public == {"import"}


def test_labels_are_distinct():
    labels = [case.label for case in CASES]
    assert len(set(labels)) == len(labels)
