"""The README's table, as people save it, gives the same network or an error that says why."""

import numpy as np
import pandas as pd
import pytest
from statsmodels.datasets import fair

from pgmpy_local import DecisionGraphSearch
from tests.examples import assert_same_network

ACCENTED = {"rate_marriage": "note du ménage", "children": "nº d'enfants", "affair": "liaison"}


@pytest.fixture(scope="module")
def women():
    survey = fair.load_pandas().data
    return survey[["rate_marriage", "children"]].astype(int).assign(affair=survey["affairs"] > 0)


def learn(data):
    return DecisionGraphSearch().fit(data).model_


def unchanged(text):
    return text


@pytest.mark.parametrize(
    ("write", "edit", "read"),
    [
        ({"sep": ";"}, unchanged, {"sep": ";"}),
        ({"sep": "\t"}, unchanged, {"sep": "\t", "encoding": "utf-16"}),
        ({"lineterminator": "\r\n"}, unchanged, {"encoding": "utf-8-sig"}),
        ({"quoting": 1}, unchanged, {"encoding": "cp1252"}),
        ({}, lambda text: text.replace(",", ", "), {"skipinitialspace": True}),
        ({}, lambda text: text.replace("\n", "\n\n", 99), {"skip_blank_lines": False}),
        ({}, lambda text: text + ",,\n" * 5, {}),
        ({}, lambda text: text + ",,\n" * 5, {"dtype_backend": "pyarrow"}),
        ({}, lambda text: text + ",,\n" * 5, {"dtype_backend": "numpy_nullable"}),
    ],
)
def test_same_network(women, tmp_path, write, edit, read):
    table, path = women.rename(columns=ACCENTED), tmp_path / "women.csv"
    path.write_bytes(edit(table.to_csv(index=False, **write)).encode(read.get("encoding", "utf-8")))
    assert_same_network(learn(pd.read_csv(path, **read)), learn(table))


def test_cells_read_as_text_give_the_same_probabilities(women):
    found, expected = learn(women.astype(str)), learn(women)
    for node in expected:
        np.testing.assert_allclose(found.get_cpds(node).values, expected.get_cpds(node).values)


@pytest.mark.parametrize(
    ("write", "edit", "message"),
    [
        ({"index": True}, unchanged, "'Unnamed: 0' looks like an identifier"),
        ({}, lambda text: text.replace("\n", ",\n"), "no values in column 'Unnamed: 3'"),
        (
            {},
            lambda text: text.replace("True", "True ", 9),
            "'affair' holds both 'True ' and 'True'",
        ),
    ],
)
def test_faults_are_named(women, tmp_path, write, edit, message):
    (path := tmp_path / "women.csv").write_text(edit(women.to_csv(**{"index": False} | write)))
    with pytest.raises(ValueError, match=message):
        learn(pd.read_csv(path))
