"""Every public function and method, on a small and a large input, beside a peer or a floor.

uv run --group benchmarks python -m tests.benchmarks.interfaces [PATTERN] [--save F] [--earlier F]

A case is a short function. It takes a `Size`, prepares its input, and returns two jobs: ours, and
the `peer` or `floor` that it is held against. Only the jobs are timed.
"""

from tests.benchmarks.interfaces import (  # noqa: F401  # Importing a module registers its cases.
    continuous,
    files,
    learning,
    networks,
    pictures,
    possibility,
    queries,
    series,
    starting,
    tables,
    uncertainty,
)
