import pytest

from pgmpy_local.possibilistic import elimination
from tests.examples import public_table


@pytest.fixture(params=["by component", "all at once", "in small batches"])
def _any_batching(request, monkeypatch):
    """Run a test under each way of cutting the rows into batches."""
    monkeypatch.setattr(elimination, "_STEP_CELLS", 10**9 if request.param == "all at once" else 0)
    if request.param == "in small batches":
        monkeypatch.setattr(elimination, "BATCH_CELLS", 20)
        monkeypatch.setattr("pgmpy_local.possibilistic.degrees.BATCH_CELLS", 200)
        monkeypatch.setattr("pgmpy_local.possibilistic.degrees._MAX_SHARES", 100)


@pytest.fixture(scope="session")
def votes():
    return public_table("house_votes_84").replace("?", None)
