import numpy as np
import pandas as pd
import pytest

from pgmpy_local import class_profiles
from pgmpy_local.data import Schema, Variable
from tests.inference.mixtures import CLASS, STATES, mixture, network
from tests.naive.inference import joint

BINS = list(pd.IntervalIndex.from_breaks([-np.inf, 20, 30, 40, 50, np.inf]))


def readable_sets(name):
    states = STATES[name]
    ends = [(i, j) for j in range(len(states) + 1) for i in range(j) if name == "c" or j == i + 1]
    runs = [set(states[i:j]) for i, j in ends]
    return runs + [set(states) - run for run in runs]


def two_classes(states, first, second):
    tables = {"x": ([CLASS], np.transpose([first, second])), CLASS: ([], [[0.5], [0.5]])}
    return network({"x": states, CLASS: [0, 1]}, tables)


@pytest.mark.parametrize(("node", "seed"), [(CLASS, 0), (CLASS, 1), (CLASS, 2), ("b", 3)])
def test_each_row_is_the_best_condition_by_enumeration(node, seed):
    model = mixture(seed=seed)
    rows, chances = joint(model)
    profiles = class_profiles(model, node, top=None)
    assert profiles.index.names == [node, "variable"]
    assert len(profiles) == 3 * 4
    for (state, name), row in profiles.drop(CLASS, level=1, errors="ignore").iterrows():
        inside = chances * (rows[node] == state)
        masks = [rows[name].isin(some) for some in readable_sets(name)]
        pairs = [(inside[mask].sum() / inside.sum(), chances[mask].sum()) for mask in masks]
        best = max(pairs, key=lambda pair: pair[0] - pair[1])
        assert [row["size"], row.probability, row.overall] == pytest.approx([inside.sum(), *best])
    excess = profiles["probability"] - profiles["overall"]
    assert excess.groupby(level=0).is_monotonic_decreasing.all()
    assert class_profiles(model, node, top=2).equals(profiles.groupby(level=0).head(2))


@pytest.mark.parametrize(
    ("states", "conditions"),
    [
        (BINS, ["20.0 < x <= 40.0", "x in {(-inf, 20.0], (40.0, inf]}"]),
        ([1, 2, 3, 4, 5], ["x in {2, 3}", "x in {1, 4, 5}"]),
        (list("vwxyz"), ["x = w", "x != w"]),
        ([*BINS[:2], "_missing_", *BINS[2:4]], ["20.0 < x <= 30.0", None]),
    ],
)
def test_only_ordered_states_form_ranges(states, conditions):
    model = two_classes(states, [0.05, 0.5, 0.35, 0.05, 0.05], [0.2] * 5)
    for found, expected in zip(class_profiles(model)["condition"], conditions, strict=True):
        assert expected in (found, None)


@pytest.mark.parametrize(("ordered", "condition"), [(True, "x in {w, x}"), (False, "x = w")])
def test_categories_are_ordered_as_their_dtype_says(ordered, condition):
    model = two_classes(list("vwxyz"), [0.05, 0.5, 0.35, 0.05, 0.05], [0.2] * 5)
    model.schema = Schema([Variable("x", dtype=pd.CategoricalDtype(list("vwxyz"), ordered))])
    assert class_profiles(model)["condition"].iloc[0] == condition


def test_a_single_class_is_like_the_whole():
    profiles = class_profiles(mixture(1))
    assert profiles["size"].tolist() == [1] * 4
    np.testing.assert_allclose(profiles["probability"], profiles["overall"])


def test_impossible_classes_and_constants_have_no_rows():
    states = {("x", 1): [0, 1], "same": ["k"], CLASS: [0, 1]}
    tables = {("x", 1): ([CLASS], np.eye(2)), "same": ([], [[1]]), CLASS: ([], [[0], [1]])}
    assert class_profiles(network(states, tables)).index.tolist() == [(1, ("x", 1))]
    assert class_profiles(network({CLASS: [0]}, {CLASS: ([], [[1]])})).empty


def test_bad_arguments_are_named():
    with pytest.raises(ValueError, match="no node 'kind'"):
        class_profiles(mixture(), "kind")
    with pytest.raises(ValueError, match="top must be"):
        class_profiles(mixture(), top=0)
