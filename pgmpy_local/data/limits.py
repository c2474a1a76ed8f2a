"""Refusing a job that is too large, before its memory is asked for."""

from collections.abc import Hashable

MAX_TABLE_CELLS = 2**26
"""The most cells in any one table: 512 MB of floats."""


class TooLargeError(ValueError):
    """A job is past a limit. It is raised where names are unknown, for `naming` to complete."""


class naming:
    """Within this context, a limit that is hit is reported as that of `node`."""

    def __init__(self, node: Hashable) -> None:
        self._node = node

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, TooLargeError):
            raise TooLargeError(f"Node {self._node!r} is too large: {error}.") from None


def check_table_size(n_cells: int) -> None:
    """Refuse a table past `MAX_TABLE_CELLS`."""
    if n_cells > MAX_TABLE_CELLS:
        raise TooLargeError(
            f"its table needs {n_cells:,} cells, past the limit of {MAX_TABLE_CELLS:,}. "
            "Use fewer parents or fewer states"
        )
