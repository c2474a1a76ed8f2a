import gc
import os
import stat

import pytest

from pgmpy_local import load, save
from tests.storage.cases import one_node

posix = pytest.mark.skipif(os.name != "posix", reason="needs POSIX files")


@pytest.mark.parametrize("step", ["fsync", "replace"])
@pytest.mark.parametrize("error", [OSError, KeyboardInterrupt])
def test_a_failure_leaves_the_old_file_and_no_other(step, error, path, monkeypatch):
    def fail(*_):
        raise error

    path.write_text("old")
    monkeypatch.setattr(os, step, fail)
    with pytest.raises(error):
        save(one_node([0]), path)
    assert (list(path.parent.iterdir()), path.read_text()) == ([path], "old")


@posix
def test_permissions_are_those_of_an_ordinary_write(path):
    ordinary = path.with_name("ordinary")
    ordinary.write_text("")
    save(one_node([0]), str(path))
    assert path.stat().st_mode == ordinary.stat().st_mode
    path.chmod(0o640)
    save(one_node([0]), path)
    assert stat.S_IMODE(path.stat().st_mode) == 0o640


@posix
def test_a_link_stays_a_link(path):
    link = path.with_name("l" * 255)
    link.symlink_to(path)
    save(one_node([7]), link)
    assert link.is_symlink()
    assert load(path).states == {"x": [7]}


@posix
def test_only_regular_files_are_replaced(path):
    os.mkfifo(path)
    for target in path, path.parent:
        with pytest.raises(OSError, match="not a regular file"):
            save(one_node([0]), target)
    assert path.is_fifo()


def test_os_errors_stay_what_they_are(path):
    with pytest.raises(FileNotFoundError):
        load(path)
    with pytest.raises(FileNotFoundError):
        save(one_node([0]), path / "model.json")


@pytest.mark.parametrize("is_enabled", [True, False])
def test_a_failed_load_leaves_the_garbage_collector_as_it_was(path, is_enabled):
    path.write_text("{")
    (gc.enable if is_enabled else gc.disable)()
    try:
        with pytest.raises(ValueError, match="not JSON"):
            load(path)
        assert gc.isenabled() == is_enabled
    finally:
        gc.enable()
