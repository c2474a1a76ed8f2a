"""Running one job for each node, on threads and with a progress bar."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import effective_n_jobs
from pgmpy import config
from tqdm.auto import tqdm

T = TypeVar("T")


def progress(items: Iterable[T], unit: str, show: bool, total: int | None = None) -> Iterable[T]:
    """Return the items, behind a progress bar if one is wanted and pgmpy's config allows it."""
    if show and config.get_show_progress():
        return tqdm(items, total=total, unit=unit, leave=False)
    return items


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
        return list(progress(results, unit, show_progress, len(nodes)))
    finally:
        # After an error or Ctrl-C, return at once and start no further node.
        pool.shutdown(wait=False, cancel_futures=True)
