"""Saving and loading networks, in the JSON format that docs/files.md describes."""

from pgmpy_local.storage.files import load, save
from pgmpy_local.storage.format import ModelFileError

__all__ = ["ModelFileError", "load", "save"]
