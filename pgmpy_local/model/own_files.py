"""The methods `save` and `load`, which our networks would otherwise inherit from pgmpy.

Reading a file builds networks, so `storage` imports their classes and they cannot import it. They
only say what they need, as a `Storage`, and `storage/methods.py` gives them one when the package
is imported.
"""

import os
from collections.abc import Callable
from typing import IO, Any, ClassVar, NamedTuple, Self

FilePath = str | os.PathLike[str]


class Storage(NamedTuple):
    """The functions behind a class's `save` and `load`. They take those methods' arguments."""

    write: Callable[..., None]
    read: Callable[..., Any]


class DiscreteFiles:
    """A base of the discrete network, which comes before pgmpy's class among its bases."""

    _storage: ClassVar[Storage]

    def save(self, filename: FilePath, filetype: str = "bif", *, counts: bool = True) -> None:
        """Write the network to a file that `load` reads.

        JSON is the format of `pgmpy_local.save`, which keeps everything. The others are written
        as by `pgmpy_local.export`. They keep the arcs and the tables, but hold labels as simple
        text, so there is a warning if one has to be spelled differently.

        Parameters
        ----------
        filename
            The file. If its suffix names a format, that is the format.
        filetype
            The format for any other suffix: "json", "bif", "xmlbif", "net" or "xdsl". pgmpy's
            "uai" is refused, since its reader can mix up the parents of a node.
        counts
            Whether JSON keeps the counts that `fit_update` needs. A small one can reveal a row.
        """
        self._storage.write(self, filename, filetype, counts)

    @classmethod
    def load(cls, filename: FilePath, filetype: str = "bif", **kwargs: Any) -> Self:
        """Read a network that `save` or another program wrote.

        From any format but JSON, a CPD's equal columns become its leaves.

        Parameters
        ----------
        filename, filetype
            As for `save`.
        **kwargs
            For BIF and NET, `state_name_type` turns each state's text into a state.
        """
        return cls._storage.read(filename, filetype, **kwargs)


class GaussianFiles:
    """A base of the Gaussian network, which comes before pgmpy's class among its bases."""

    _storage: ClassVar[Storage]

    def save(self, filename: FilePath, *, counts: bool = True) -> None:
        """Write the network as `pgmpy_local.save` does, with its labels and how rows are read.

        For pgmpy's own JSON format, call ``LinearGaussianBayesianNetwork.save(model, filename)``.
        """
        self._storage.write(self, filename, counts=counts)

    @classmethod
    def load(cls, filename: FilePath | IO[Any]) -> Self:
        """Read a network in this package's JSON format or pgmpy's, from a path or an open file."""
        return cls._storage.read(filename)
