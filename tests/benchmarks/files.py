"""The sizes of saved networks, and the time to save and load them.

PGMPY_LOCAL_DATA=... uv run python -m tests.benchmarks.files
"""

import pickle
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local import DecisionGraphSearch, load, save
from tests.benchmarks.interfaces.cases import seconds_of
from tests.examples import density_data, example_network, public_table
from tests.storage.cases import contents


def one_table(p):
    model = DiscreteBayesianNetwork([(parent, "y") for parent in range(19)])
    model.add_cpds(TabularCPD("y", 2, [p, 1 - p], list(range(19)), [2] * 19))
    return model


def networks():
    search = DecisionGraphSearch(max_clique_cells=None, show_progress=False)
    rng = np.random.default_rng(0)
    yield "Alarm", example_network("alarm")
    yield "Mushroom", search.fit(public_table("mushroom").fillna("missing")).model_
    yield "Plants", search.fit(density_data("plants", "train")).model_
    yield "20 leaves by rule", one_table(np.bitwise_count(np.arange(2**19)) / 19)
    yield "20 leaves at random", one_table(rng.integers(20, size=2**19) / 19)
    yield "No equal columns", one_table(rng.random(2**19))


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        for name, model in networks():
            saving = seconds_of(partial(save, model, path))
            loading = seconds_of(partial(load, path))
            assert contents(load(path)) == contents(model)
            n_cells = sum(cpd.values.size for cpd in model.cpds)
            sizes = f"{path.stat().st_size / 1e3:,.0f} | {len(pickle.dumps(model)) / 1e3:,.0f}"
            print(f"| {name} | {n_cells:,} | {sizes} | {saving:.3f} | {loading:.3f} |", flush=True)
