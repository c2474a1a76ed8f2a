"""Replacing a file in one step, so that nobody ever finds half of one."""

import os
import secrets
import shutil
from contextlib import suppress
from pathlib import Path


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    """Write a file beside the target, and rename it once it is on the disk."""
    target = Path(os.path.realpath(path))  # A symbolic link stays one.
    if target.exists() and not target.is_file():
        raise OSError(f"{os.fspath(path)!r} is not a regular file. Give the path of a file.")
    # tempfile's files are private to their owner, where open follows the umask.
    temporary = target.with_name(f".{target.name[:40]}.{secrets.token_hex(8)}.tmp")
    try:
        with temporary.open("xb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(target, temporary)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        temporary.replace(target)
    finally:
        temporary.unlink(missing_ok=True)
