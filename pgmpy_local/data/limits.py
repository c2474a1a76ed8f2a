"""The bounds that all layers share, and refusing a job before its memory is asked for."""

from collections.abc import Hashable, Sequence

from pgmpy_local.data.labels import quoted

MAX_STATES = 1_000
"""The most states of one variable. Two such parents already have a million configurations."""

MAX_TABLE_CELLS = 2**26
"""The most cells in any one table: 512 MB of floats."""

MAX_NETWORK_CELLS = 2**27
"""The most cells in all of a network's tables together: 1 GB. Saved files rely on it."""

BATCH_CELLS = 2**20
"""The size of one piece of work on many rows or tables: 8 MB, and a short wait for Ctrl-C."""

MAX_OPTIONAL_WORK = 2**25
"""The most numbers to compute for a refinement that nobody asked for. That takes under a second."""

FEW_ROWS = 5
"""Fewer rows than this say too little to stand alone, as in the usual rule for a chi-square."""

ROUNDING = 1e-11
"""The relative difference below which two probabilities, or two values of a measure, are equal.

It is far above the error of sums in floats, so that their order cannot break a tie.
"""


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


def check_network_size(names: Sequence[Hashable], n_cells: Sequence[int]) -> None:
    """Refuse a network that has a table past the limit, or whose tables together pass theirs."""
    largest = sorted(range(len(names)), key=n_cells.__getitem__, reverse=True)
    with naming(names[largest[0]]):
        check_table_size(n_cells[largest[0]])
    total = sum(n_cells)
    if total > MAX_NETWORK_CELLS:
        culprits = (names[node] for node in largest if n_cells[node] >= total / len(names))
        raise TooLargeError(
            f"The network is too large: its tables need {total:,} cells together, past the limit "
            f"of {MAX_NETWORK_CELLS:,}. Use fewer parents or fewer states for {quoted(culprits)}."
        )
