"""`save` and `load`."""

import gc
import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from pgmpy.base import DAG
from sklearn.base import BaseEstimator

from pgmpy_local.storage.format import NETWORKS, ModelFileError
from pgmpy_local.storage.reading import from_document
from pgmpy_local.storage.text import parse, render
from pgmpy_local.storage.writing import to_document


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Hold off the search for cycles, which took half the time of a document with many lists."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def save(model: DAG, path: str | os.PathLike[str], *, counts: bool = True) -> None:
    """Write a network to a JSON file, with the type of every label and every bit of its values.

    The file is replaced in one step: after any failure, it is as it was. A replaced file keeps its
    permissions, and a symbolic link is followed. What is written is first loaded as a check, which
    briefly needs a second copy of the network.

    The file does not keep edge weights, attributes that you added, or subclasses from elsewhere,
    such as `NoisyORCPD`. An Arrow dtype with parameters, such as a decimal, is inferred again. An
    array or range in `state_sets` loads as a list.

    Parameters
    ----------
    model
        A `DiscreteBayesianNetwork`, `HybridNetwork`, `PossibilisticNetwork` or
        `LinearGaussianBayesianNetwork`, such as a learner's ``model_``. Nodes may still lack their
        CPDs.
    path
        The file, in a folder that exists.
    counts
        Whether to keep the counts and moments that `fit_update` needs, and the votes by which a
        possibilistic network predicts. They can reveal a row.

    Raises
    ------
    TypeError
        If `model` is no such network.
    ValueError
        If a label has a type that files cannot hold, or `load` would refuse the file.
    OSError
        If the file cannot be written.
    """
    if isinstance(model, BaseEstimator):
        raise TypeError(
            f"A {type(model).__name__} is a learner, not a network. Fit it and save its .model_."
        )
    if not isinstance(model, tuple(NETWORKS.values())):
        raise TypeError(f"model must be a {' or '.join(NETWORKS)}, not {type(model).__name__}.")
    try:
        with _collector_paused():
            content = render(to_document(model, counts))
            from_document(parse(content))  # So that a fault shows while it can still be mended.
    except ModelFileError as error:
        raise ValueError(f"The model cannot be saved: {error}. Change the model first.") from None
    except RecursionError:
        raise ValueError("The model cannot be saved: a label is nested too deeply.") from None
    write_atomically(path, content)


def load(path: str | os.PathLike[str]) -> DAG:
    """Read a network that `save` wrote, in this release or an earlier one.

    Nothing in the file is run as code, and sizes are checked before any table is built. A table may
    have 63 parents, and all tables together 2^27 cells. Files can be edited and have no checksum,
    so damage that leaves a valid network goes unnoticed.

    Parameters
    ----------
    path
        The file.

    Returns
    -------
    pgmpy.base.DAG
        The network. A discrete one is a `DecisionGraphNetwork`, and others are of the saved class.

    Raises
    ------
    ModelFileError
        If the file is damaged, holds something else, or comes from a newer release.
    OSError
        If the file cannot be read.
    """
    return from_content(Path(path).read_bytes(), os.fspath(path))


def from_content(content: bytes, name: str) -> DAG:
    """Return the network in a file's content. An error gives the file's `name`."""
    try:
        with _collector_paused():
            return from_document(parse(content))
    except ModelFileError as error:
        raise ModelFileError(f"Cannot load {name!r}: {error}.") from None
    except RecursionError:
        raise ModelFileError(
            f"Cannot load {name!r}: it nests lists and objects too deeply."
        ) from None
    except (TypeError, OverflowError) as error:
        # NumPy's scalars raise these when a look-up compares them with a Decimal or a huge integer.
        raise ModelFileError(
            f"Cannot load {name!r}: it holds labels that cannot be compared."
        ) from error


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file beside the target, and rename it once it is on the disk."""
    target = Path(os.path.realpath(path))  # A symbolic link stays one.
    if target.exists() and not target.is_file():
        raise OSError(f"{os.fspath(path)!r} is not a regular file. Give the path of a file.")
    # tempfile's files are private to their owner, where open follows the umask.
    temporary = target.with_name(f".{target.name[:40]}.{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, temporary)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
