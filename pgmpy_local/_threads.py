"""Running jobs on threads or through joblib, behind a progress bar, and by a deadline."""

import time
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from joblib import effective_n_jobs
from joblib.parallel import get_active_backend
from sklearn.utils.parallel import Parallel, delayed
from tqdm.auto import tqdm

from pgmpy_local._pgmpy import shows_progress

S = TypeVar("S")
T = TypeVar("T")


def has_passed(deadline: float) -> bool:
    """Say whether it is later than a time on the wall clock, which other machines share."""
    return time.time() > deadline


def progress(items: Iterable[T], unit: str, show: bool, total: int | None = None) -> Iterable[T]:
    """Return the items, behind a progress bar if one is wanted and pgmpy's config allows it."""
    if show and shows_progress():
        return tqdm(items, total=total, unit=unit, leave=False)
    return items


def map_jobs(
    job: Callable[..., T],
    arguments: Sequence[Sequence[Any]],
    n_jobs: int | None,
    unit: str,
    show_progress: bool,
    prefer: str | None = None,
) -> list[T]:
    """Return the job's result for each of the arguments, from joblib's active backend."""
    can_stream = getattr(get_active_backend()[0], "supports_return_generator", False)
    # Dask may drop the data from a worker that runs out of tasks, so all are sent at once.
    parallel = Parallel(
        n_jobs, return_as="generator" if can_stream else "list", pre_dispatch="all", prefer=prefer
    )
    results = parallel(delayed(job)(*own) for own in arguments)
    return list(progress(results, unit, show_progress, len(arguments)))


def map_nodes(
    job: Callable[[int], T],
    n_nodes: int,
    n_jobs: int | None,
    show_progress: bool = False,
    unit: str = "node",
) -> list[T]:
    """Return ``job(node)`` for each node, in order. Kernels release the GIL, so threads suffice.

    joblib would look for results only every 10 ms, which is longer than a small fit takes.
    """
    if n_jobs == 1 or n_nodes == 1 or (n_threads := effective_n_jobs(n_jobs)) == 1:
        return list(map(job, progress(range(n_nodes), unit, show_progress)))
    pool = ThreadPoolExecutor(n_threads)
    try:
        return list(progress(pool.map(job, range(n_nodes)), unit, show_progress, n_nodes))
    finally:
        # After an error or Ctrl-C, return at once and start no further node.
        pool.shutdown(wait=False, cancel_futures=True)


class Crew:
    """Threads that wait beside the caller, for jobs too short to start threads for.

    They end when the crew is no longer referred to.
    """

    def __init__(self, n_jobs: int | None) -> None:
        self.size: int = 1 if n_jobs == 1 else effective_n_jobs(n_jobs)
        self._pool = ThreadPoolExecutor(self.size - 1) if self.size > 1 else None

    def map(self, job: Callable[[S], T], parts: Sequence[S]) -> list[T]:
        """Return the job's result for each part. The caller's thread takes its share of them."""
        if self._pool is None:
            return list(map(job, parts))
        results = []
        for first in range(0, len(parts), self.size):
            others = self._pool.map(job, parts[first + 1 : first + self.size])
            results += [job(parts[first]), *others]
        return results
