import numba
import pytest

from pgmpy_local._kernel import kernel
from tests.test_package import run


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


@pytest.mark.skipif(numba.config.DISABLE_JIT, reason="Nothing is compiled.")
def test_the_cache_notices_an_edit_to_a_callee_in_another_file(tmp_path):
    header = "from pgmpy_local._kernel import kernel\n"
    caller = "from callee import inner\n@kernel\ndef outer():\n    return inner()\nprint(outer())"
    (tmp_path / "caller.py").write_text(header + caller)
    for answer in "1", "22":
        (tmp_path / "callee.py").write_text(f"{header}@kernel\ndef inner():\n    return {answer}")
        assert run("import caller", PYTHONPATH=str(tmp_path)).strip() == answer
