"""The import, in a fresh process."""

import os
import subprocess
import sys
from functools import partial

from tests.benchmarks.interfaces.cases import SMALL, case, floor
from tests.benchmarks.interfaces.files import path_of

LIBRARIES = "import numba, pgmpy.models, sklearn.base"
STARTS = {
    "alone": "import pgmpy_local",
    "and a first score": (
        "import pandas, pgmpy_local\n"
        "pgmpy_local.DecisionGraphScore(pandas.DataFrame({'x': [0, 1]}))"
    ),
}


def in_new_process(code):
    """Return a job that runs the code with its modules' bytecode at hand, as pip leaves it."""
    environment = {"PYTHONPYCACHEPREFIX": path_of("bytecode"), **os.environ}
    environment.pop("PYTHONDONTWRITEBYTECODE", None)
    run = partial(subprocess.run, [sys.executable, "-c", code], env=environment, check=True)
    run()
    return run


@case("import", over=STARTS, sizes=[SMALL])
def start(size, kind):
    libraries = floor("importing numba, pgmpy and scikit-learn", in_new_process(LIBRARIES))
    return in_new_process(STARTS[kind]), libraries
