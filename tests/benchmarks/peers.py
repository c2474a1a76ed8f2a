"""Other libraries' searches for discrete and for conditional Gaussian networks."""

import shutil
import subprocess
import tempfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
from pgmpy.causal_discovery import HillClimbSearch

BNLEARN = """
suppressMessages(library(bnlearn))
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1], colClasses = "factor", check.names = FALSE)
search <- if (arguments[2] == "hc") hc else function(data) tabu(data, score = "bde")
seconds <- system.time({ dag <- search(data); bn.fit(dag, data, method = "bayes") })[["elapsed"]]
writeLines(c(seconds, paste(arcs(dag)[, 1], arcs(dag)[, 2])))
"""
BNLEARN_MIXED = """
suppressMessages(library(bnlearn))
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1], colClasses = strsplit(arguments[2], ",")[[1]])
is_train <- seq_len(nrow(data)) <= as.integer(arguments[3])
train <- data[is_train, ]
seconds <- system.time(fitted <- bn.fit(hc(train), train))[["elapsed"]]
writeLines(as.character(c(seconds, logLik(fitted, data[!is_train, ], by.sample = TRUE))))
"""


def pyagrum_arcs(data, tabu):
    import pyagrum  # Only the benchmarks that call it need it installed.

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


def bnlearn_densities(train, test, continuous):
    """Return the test rows' log densities under `hc` with BIC, and R's own time for the fit.

    The other columns are factors. A row that the network cannot score gets NaN or minus infinity.
    """
    rows = pd.concat([train, test])
    classes = ["numeric" if label in continuous else "factor" for label in rows]
    with tempfile.TemporaryDirectory() as folder:
        rows.to_csv(path := Path(folder, "data.csv"), index=False)
        command = ["Rscript", "-e", BNLEARN_MIXED, path, ",".join(classes), str(len(train))]
        printed = subprocess.check_output(command, text=True)
    seconds, *densities = map(float, printed.replace("NA", "NaN").split())
    return np.array(densities), seconds


def pgmpy_mixed_arcs(data):
    search = HillClimbSearch("bic-cg", return_type="dag", show_progress=False)
    return list(search.fit(data).causal_graph_.edges)
