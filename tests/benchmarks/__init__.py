"""Benchmarks time warm code, so no kernel may wait to be compiled in the middle of one."""

import os

os.environ.setdefault("PGMPY_LOCAL_ALWAYS_COMPILE", "1")
