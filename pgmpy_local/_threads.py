"""Running one job for each node: on threads, behind a progress bar, and by a deadline."""

import time
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from joblib import effective_n_jobs
from tqdm.auto import tqdm

from pgmpy_local._pgmpy import shows_progress

T = TypeVar("T")


def has_passed(deadline: float) -> bool:
    """Say whether it is later than a time on the monotonic clock."""
    return time.monotonic() > deadline


def progress(items: Iterable[T], unit: str, show: bool, total: int | None = None) -> Iterable[T]:
    """Return the items, behind a progress bar if one is wanted and pgmpy's config allows it."""
    if show and shows_progress():
        return tqdm(items, total=total, unit=unit, leave=False)
    return items


def map_nodes(
    job: Callable[[int], T],
    n_nodes: int,
    n_jobs: int | None,
    show_progress: bool = False,
    unit: str = "node",
) -> list[T]:
    """Return ``job(node)`` for each node, in order. Kernels release the GIL, so threads suffice."""
    if n_jobs == 1 or (n_threads := effective_n_jobs(n_jobs)) == 1:
        return list(map(job, progress(range(n_nodes), unit, show_progress)))
    pool = ThreadPoolExecutor(n_threads)
    try:
        return list(progress(pool.map(job, range(n_nodes)), unit, show_progress, n_nodes))
    finally:
        # After an error or Ctrl-C, return at once and start no further node.
        pool.shutdown(wait=False, cancel_futures=True)
