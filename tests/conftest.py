import pytest
from pgmpy import config

from tests.examples import example_network, sample


@pytest.fixture(autouse=True)
def _no_progress_bars(monkeypatch):
    monkeypatch.setattr(config, "SHOW_PROGRESS", False)


@pytest.fixture(scope="session")
def asia():
    return sample(example_network("asia"), 5_000, seed=0)
