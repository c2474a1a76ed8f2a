"""Other libraries' searches for discrete networks."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import pyagrum
from pgmpy.causal_discovery import HillClimbSearch

BNLEARN = """
suppressMessages(library(bnlearn))
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1], colClasses = "factor", check.names = FALSE)
search <- if (arguments[2] == "hc") hc else function(data) tabu(data, score = "bde")
seconds <- system.time({ dag <- search(data); bn.fit(dag, data, method = "bayes") })[["elapsed"]]
writeLines(c(seconds, paste(arcs(dag)[, 1], arcs(dag)[, 2])))
"""


def pyagrum_arcs(data, tabu):
    learner = pyagrum.BNLearner(data)
    if tabu:
        learner.useLocalSearchWithTabuList().useScoreBDeu()
    else:
        learner.useGreedyHillClimbing().useScoreBIC()
    dag = learner.learnDAG()
    learner.useSmoothingPrior().learnParameters(dag)
    return [(data.columns[tail], data.columns[head]) for tail, head in dag.arcs()]


def pgmpy_arcs(data):
    search = HillClimbSearch("bic-d", return_type="dag", show_progress=False)
    return list(search.fit(data).causal_graph_.edges)


@cache
def has_bnlearn():
    command = ["Rscript", "-e", "library(bnlearn)"]
    return shutil.which("Rscript") and not subprocess.run(command, capture_output=True).returncode


def bnlearn_arcs(data, algorithm):
    """Return the arcs and R's own time for them, which leaves out reading the data."""
    varying = data.loc[:, data.nunique() > 1].apply(lambda column: column.cat.codes)
    with tempfile.TemporaryDirectory() as folder:
        varying.to_csv(path := Path(folder, "data.csv"), index=False)
        command = ["Rscript", "-e", BNLEARN, path, algorithm]
        seconds, *arcs = subprocess.check_output(command, text=True).splitlines()
    return [tuple(arc.split()) for arc in arcs], float(seconds)
