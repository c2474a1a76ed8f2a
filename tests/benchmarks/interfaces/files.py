"""Saving, loading and exporting."""

import json
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from pgmpy_local import (
    DecisionGraphEstimator,
    DecisionGraphNetwork,
    ModelFileError,
    export,
    load,
    save,
)
from tests.benchmarks.interfaces.cases import LARGE, case, floor, peer
from tests.benchmarks.interfaces.continuous import gaussian, hybrid, plain_gaussian
from tests.benchmarks.interfaces.inputs import agrum_network, network
from tests.benchmarks.interfaces.possibility import possibilistic


@cache
def folder():
    return TemporaryDirectory()


def path_of(name):
    return str(Path(folder().name, name))


@cache
def one_wide_table(size):
    """Return a network with a plain table of 15 parents, most of whose columns saw no row."""
    cells = np.random.default_rng(0).integers(2, size=(size.n_rows // 2, 16))
    data = pd.DataFrame(cells).add_prefix("v")
    model = DecisionGraphNetwork([(parent, "v0") for parent in data.columns[1:]])
    return model.fit(data, DecisionGraphEstimator(merging=None))


MODELS = {"discrete": network, "hybrid": hybrid, "possibilistic": possibilistic}


def saving(model):
    path = path_of("model.json")
    save(model, path)
    content = json.loads(Path(path).read_text())
    written = floor("json writes the same", lambda: Path(path).write_text(json.dumps(content)))
    return lambda: save(model, path), written


def loading(model):
    path = path_of("model.json")
    save(model, path)
    return lambda: load(path), floor(
        "json reads the same", lambda: json.loads(Path(path).read_text())
    )


for name, jobs in {"save": saving, "load": loading}.items():

    @case(name, over=MODELS)
    def own_file(size, kind, jobs=jobs):
        return jobs(MODELS[kind](size))

    @case(name, note="one wide table", sizes=[LARGE])
    def wide_file(size, jobs=jobs):
        return jobs(one_wide_table(size))


@case("ModelFileError", note="a file that is cut short")
def refusing(size):
    def refuse(read, error):
        with suppress(error):
            read(path)

    path = Path(path_of("short.json"))
    save(network(size), path)
    path.write_text(path.read_text()[:-10])
    parsed = floor(
        "json refuses it", lambda: refuse(lambda p: json.loads(p.read_text()), ValueError)
    )
    return lambda: refuse(load, ModelFileError), parsed


def agrum_saving(size, path):
    import pyagrum

    return peer("pyAgrum", lambda: pyagrum.saveBN(agrum_network(size), path))


@case("export", "ExportedNames", over=["bif", "net", "xdsl"])
def exporting(size, suffix):
    model, path = network(size), path_of(f"model.{suffix}")
    return lambda: export(model, path), agrum_saving(size, path)


@case("DecisionGraphNetwork.save", note="bif")
def saving_bif(size):
    model, path = network(size), path_of("model.bif")
    return lambda: model.save(path), agrum_saving(size, path)


@case("DecisionGraphNetwork.load", over=["bif", "bifxml", "net"])
def importing(size, suffix):
    import pyagrum

    path = path_of(f"model.{suffix}")
    network(size).save(path)
    return lambda: DecisionGraphNetwork.load(path), peer("pyAgrum", lambda: pyagrum.loadBN(path))


@case("GaussianNetwork.save")
def saving_gaussian(size):
    ours, theirs, path = gaussian(size), plain_gaussian(size), path_of("gaussian.json")
    return lambda: ours.save(path), peer("pgmpy", lambda: theirs.save(path))


@case("GaussianNetwork.load")
def loading_gaussian(size):
    ours, theirs = gaussian(size), plain_gaussian(size)
    ours.save(our_path := path_of("ours.json"))
    theirs.save(their_path := path_of("theirs.json"))
    return lambda: ours.load(our_path), peer("pgmpy", lambda: theirs.load(their_path))
