"""Running one job for each node, on threads and with a progress bar."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import effective_n_jobs
from pgmpy import config
from tqdm.auto import tqdm

T = TypeVar("T")


def map_nodes(
    job: Callable[[int], T],
    nodes: Sequence[int],
    *,
    n_jobs: int | None,
    show_progress: bool = False,
    unit: str = "node",
) -> list[T]:
    """Return ``job(node)`` for each node, in order. Kernels release the GIL, so threads suffice."""
    n_threads = 1 if n_jobs == 1 else effective_n_jobs(n_jobs)
    pool = ThreadPoolExecutor(n_threads)
    try:
        results = map(job, nodes) if n_threads == 1 else pool.map(job, nodes)
        if show_progress and config.get_show_progress():
            results = tqdm(results, total=len(nodes), unit=unit, leave=False)
        return list(results)
    finally:
        # After an error or Ctrl-C, return at once and start no further node.
        pool.shutdown(wait=False, cancel_futures=True)
