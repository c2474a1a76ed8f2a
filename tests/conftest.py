import pytest
from pgmpy import config
from threadpoolctl import threadpool_limits

from tests.examples import example_network, sample


@pytest.fixture(autouse=True, scope="session")
def _one_blas_thread():
    """The tests already run in a process for each core."""
    with threadpool_limits(1):
        yield


@pytest.fixture(autouse=True)
def _no_progress_bars(monkeypatch):
    monkeypatch.setattr(config, "SHOW_PROGRESS", False)


@pytest.fixture(scope="session")
def asia():
    return sample(example_network("asia"), 5_000, seed=0)
