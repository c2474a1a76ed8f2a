import json
from pathlib import Path

import numpy as np
import pytest

from pgmpy_local import measures
from tests.naive import possibility as naive

# From Christian Borgelt's decision-tree program.
REFERENCE = json.loads(Path(__file__).with_name("possibilistic_values.json").read_text())
NAMES = measures.names("possibilistic")


@pytest.mark.parametrize("name", REFERENCE[0]["values"])
def test_matches_borgelts_program(name):
    for case in REFERENCE:
        value = measures.get(name).evaluate(case["degrees"])
        assert value == pytest.approx(case["values"][name], rel=1e-9, abs=1e-11)


@pytest.mark.parametrize("name", NAMES)
def test_matches_definition_with_zeros_and_ties(name):
    rng = np.random.default_rng(0)
    for _ in range(60):
        shape = rng.integers(1, 6), rng.integers(1, 5)
        table = rng.integers(6, size=shape) * (rng.random(shape) < 0.7) / 5
        expected = naive.evaluate(name, table.tolist())
        assert measures.get(name).evaluate(table) == pytest.approx(expected, abs=1e-12)


@pytest.mark.parametrize("name", NAMES)
def test_is_zero_without_interaction(name):
    table = np.minimum.outer([0.9, 0.3, 0.5], [0.2, 0.9])
    assert measures.get(name).evaluate(table) == pytest.approx(0, abs=1e-12)


def test_names_by_kind():
    assert len(NAMES) == 5
    assert measures.names() == measures.names("probabilistic") + NAMES
    with pytest.raises(ValueError, match="kind must be"):
        measures.names("fuzzy")
