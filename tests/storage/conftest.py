import pytest

from pgmpy_local import load, save


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model.json"


@pytest.fixture
def reloaded(path):
    def reloaded(model):
        save(model, path)
        return load(path)

    return reloaded
