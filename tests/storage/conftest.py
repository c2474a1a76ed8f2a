import warnings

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


@pytest.fixture(scope="module")
def pyagrum():
    with warnings.catch_warnings():
        # Its bindings warn while they load, and crash if the warning is an error.
        warnings.simplefilter("ignore", DeprecationWarning)
        return pytest.importorskip("pyagrum")
