"""Timing a job, which may not finish."""

import multiprocessing
import time


def timed(job, *arguments):
    """Return the job's result and its seconds."""
    start = time.perf_counter()
    return job(*arguments), time.perf_counter() - start


def timed_within(seconds, job, *arguments):
    """Return what `timed` does, or None if the job takes longer."""
    with multiprocessing.get_context("fork").Pool(1) as pool:
        try:
            return pool.apply_async(timed, (job, *arguments)).get(seconds)
        except multiprocessing.TimeoutError:
            return None
