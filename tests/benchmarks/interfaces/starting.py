"""The import, in a fresh process."""

import subprocess
import sys

from tests.benchmarks.interfaces.cases import SMALL, case, floor

LIBRARIES = "import numba, pgmpy.models, sklearn.base"
STARTS = {
    "alone": "import pgmpy_local",
    "and a first score": (
        "import pandas, pgmpy_local\n"
        "pgmpy_local.DecisionGraphScore(pandas.DataFrame({'x': [0, 1]}))"
    ),
}


def in_new_process(code):
    return lambda: subprocess.run([sys.executable, "-c", code], check=True)


@case("import", over=STARTS, sizes=[SMALL])
def start(size, kind):
    libraries = floor("importing numba, pgmpy and scikit-learn", in_new_process(LIBRARIES))
    return in_new_process(STARTS[kind]), libraries
