"""The package is imported late here: after the settings, and not at all by xdist's controller."""

import gc
import os
import sys

import pytest


def pytest_configure(config):
    """Settle what the workers, notebook kernels and other interpreters of the suite inherit."""
    # The tests already run in a process for each core.
    for library in "OMP", "OPENBLAS", "MKL":
        os.environ[f"{library}_NUM_THREADS"] = "1"

    # Most tests use small tables, on which deferred kernels would stay in Python.
    os.environ["PGMPY_LOCAL_ALWAYS_COMPILE"] = "1"

    # uv installs no bytecode. Where Python may not write any beside the sources either, as in many
    # containers, some thirty interpreters would each spend five seconds compiling the libraries.
    if sys.dont_write_bytecode:
        sys.pycache_prefix = sys.pycache_prefix or str(config.rootpath / ".bytecode_cache")
        sys.dont_write_bytecode = False
        os.environ["PYTHONPYCACHEPREFIX"] = sys.pycache_prefix
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    """Spare the garbage collector the modules and test items, which last the whole session."""
    gc.disable()
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.fixture(autouse=True, scope="session")
def _plain_parsing():
    """Matplotlib turns on pyparsing's memo for the whole process, which slows pgmpy's readers."""
    from pyparsing import ParserElement

    ParserElement.disable_memoization()


@pytest.fixture(autouse=True)
def _no_progress_bars(monkeypatch):
    monkeypatch.setattr("pgmpy.config.SHOW_PROGRESS", False)


@pytest.fixture(scope="session")
def asia():
    from tests.examples import example_network, sample

    return sample(example_network("asia"), 5_000, seed=0)
