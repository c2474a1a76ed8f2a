"""What a case is, and how its jobs are timed."""

import resource
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

from numba.core import event

SECONDS_FOR_REPEATS = 0.06
MOST_REPEATS = 30


class Size(NamedTuple):
    name: str
    n_rows: int
    n_columns: int

    def less(self, rows=1, columns=1):
        """Divide a large input, for a job that would take seconds. A small one stays as it is."""
        n_rows = max(self.n_rows // rows, SMALL.n_rows)
        return Size(self.name, n_rows, max(self.n_columns // columns, SMALL.n_columns))


SMALL = Size("small", 500, 10)
LARGE = Size("large", 50_000, 40)


class Job(NamedTuple):
    """Something to time. It runs on what `prepare` returns, and its time counts `times` over."""

    run: Callable
    prepare: Callable = tuple
    times: float = 1


class Rival(NamedTuple):
    kind: str
    label: str
    job: Job | Callable


class Case(NamedTuple):
    """The public `names` that a case calls, its label, and the function that gives its jobs."""

    names: tuple[str, ...]
    label: str
    jobs: Callable
    sizes: tuple[Size, ...]


CASES = []


def case(*names, note="", over=(), sizes=(SMALL, LARGE)):
    """Register a case. With `over`, it runs for each variant, which is its second argument."""

    def register(function):
        variants = {str(variant): partial(_with, function, variant) for variant in over}
        for variant, jobs in (variants or {"": function}).items():
            label = ", ".join(filter(None, [names[0], note, variant]))
            CASES.append(Case(names, label, jobs, sizes))
        return function

    return register


def cases_of_methods(owner, calls, note=""):
    """Register a case for each of a class's methods. Its second argument is that method's call."""

    def register(function):
        for method, call in calls.items():
            case(f"{owner}.{method}", note=note)(partial(_with, function, call))
        return function

    return register


def _with(function, variant, size):
    return function(size, variant)


def peer(label, job):
    """Another library's way to do the same job."""
    return Rival("peer", label, job)


def floor(label, job):
    """Simpler work of the same size, where no library does the job. It cannot always be reached."""
    return Rival("floor", label, job)


def on_copy(original, run):
    """Return a job that may change its argument. Copying is not timed."""
    return Job(run, lambda: (original.copy(),))


def row_by_row(run, rows, n_timed=20):
    """Return a job that takes each row in turn. It is timed on the first few, and scaled up."""
    first = rows.head(n_timed).to_dict("records")
    return Job(lambda: [run(row) for row in first], times=len(rows) / len(first))


def processor_seconds():
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.process_time() + children.ru_utime + children.ru_stime


def seconds_of(job):
    """Return the least processor time of a job's runs. A slow one runs once, if that was warm."""
    job = job if isinstance(job, Job) else Job(job)
    deadline = processor_seconds() + SECONDS_FOR_REPEATS
    times = []
    while not times or (len(times) < MOST_REPEATS and processor_seconds() < deadline):
        arguments = job.prepare()
        n_modules = len(sys.modules)
        with event.install_recorder("numba:compiler_lock") as kernels_loaded:
            start = processor_seconds()
            job.run(*arguments)
            seconds = processor_seconds() - start
        if kernels_loaded.buffer or len(sys.modules) > n_modules:
            deadline += seconds
        else:
            times.append(seconds)
    return min(times) * job.times
