import numba
import pytest

from pgmpy_local._kernel import kernel


def failing(monkeypatch, cause, depth):
    """Return a kernel that fails as Numba's do when Python raises during their return."""

    def compiled():
        error = cause
        for _ in range(depth):
            error, error.__cause__ = SystemError("returned a result with an exception set"), error
        raise error

    monkeypatch.setattr(numba, "njit", lambda function, **options: compiled)
    return kernel(lambda: None)


@pytest.mark.parametrize("depth", range(4))
def test_ctrl_c_arrives_as_itself(depth, monkeypatch):
    with pytest.raises(KeyboardInterrupt):
        failing(monkeypatch, KeyboardInterrupt(), depth)()


@pytest.mark.parametrize("cause", [None, MemoryError()])
def test_other_system_errors_stay(cause, monkeypatch):
    with pytest.raises(SystemError):
        failing(monkeypatch, cause, 1)()
