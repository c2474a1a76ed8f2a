"""pgmpy, pyAgrum and R's bnlearn read back what `export` writes."""

import ast
import os
import pickle
import shutil
import subprocess
from itertools import pairwise, product
from pathlib import Path
from types import SimpleNamespace
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from pgmpy.factors.discrete import TabularCPD
from pgmpy.inference import VariableElimination
from pgmpy.models import DiscreteBayesianNetwork, LinearGaussianBayesianNetwork
from pgmpy.readwrite import NETReader, XDSLReader, XMLBIFReader

from pgmpy_local import DecisionGraphSearch, PossibilisticNetwork, export
from pgmpy_local.storage.naming import node_names, state_names
from tests.examples import QuickBIFReader, example_network


class QuickNETReader(NETReader):
    """pgmpy scans the whole file for states again for each node. This keeps its first scan."""

    def get_states(self):
        matches = list(self.state_expr.scan_string(self.network))
        self.state_expr = SimpleNamespace(scan_string=lambda text: matches)
        return super().get_states()


READERS = {
    ".bif": QuickBIFReader,
    ".bifxml": XMLBIFReader,
    ".net": QuickNETReader,
    ".xdsl": XDSLReader,
}
# pyAgrum parses the numbers of these two formats in single precision. XDSL is not for it.
PYAGRUM_TOLERANCE = {".bif": 1e-6, ".bifxml": 1e-12, ".net": 1e-6}

# For each file, this lists every cell of every table: its value, and each variable's state.
BNLEARN = """
options(warn = 2)
for (path in commandArgs(trailingOnly = TRUE)) {
  read <- if (endsWith(path, ".net")) bnlearn::read.net else bnlearn::read.bif
  lines <- lapply(read(path), function(node) {
    cells <- expand.grid(unname(dimnames(node$prob)), stringsAsFactors = FALSE)
    settings <- Map(paste, c(node$node, node$parents), cells, sep = "=")
    do.call(paste, c(list(sprintf("%.17g", node$prob)), unname(settings)))
  })
  writeLines(unlist(lines), paste0(path, ".cells"))
}
"""

KEYWORDS = ["default", "discrete", "network", "probability", "property", "table", "type"]
KEYWORDS += ["variable", "data", "experience", "net", "node", "potential", "states", "class"]
LABELS = {
    "intervals": [*pd.IntervalIndex.from_breaks([-np.inf, -0.5, 0.5, 30, np.inf]), "(30.0, 40.0]"],
    "numbers": [2, 1, "1", 0, -1, "01", 1.5, 15, 1e-5, "1e5", 2**70],
    "scripts": ["Größe", "Grosse", "é", "e", "e\u0301", "年龄", "性别", "да", "🙂", "²"],
    "look-alikes": ["<=50K", ">50K", "a b", "a_b", "a-b", "a_b_2", "A_B", "age", "Age", "AGE"],
    "punctuation": ["", " ", "?", "_", 'a"b', "<a>&", "a\nb", "/* a", "// a", "}", "a, b", "a|b"],
    "tuples": [("a", 0), ("a", 1), "a_0", (), frozenset("ab")],
    "booleans": [True, False, "True", None],
    "keywords": KEYWORDS,
    "near keywords": ["defaulted", "table1", "vegetable", "anode", "metadata", "my_variable", "e5"],
    "words of R": ["NA", "NULL", "TRUE", "Inf", "x", "x1", "nodes", "potentials", "model_data"],
}


@pytest.fixture(scope="module")
def rscript():
    program = shutil.which("Rscript")
    if not program:
        pytest.skip("R is not installed")
    if subprocess.run([program, "-e", "library(bnlearn)"], capture_output=True).returncode:
        pytest.skip("R's bnlearn is not installed")
    return program


@pytest.fixture(params=READERS)
def path(request, tmp_path):
    return tmp_path / f"model{request.param}"


def network(states, parents):
    """Return a network with random tables."""
    rng, model = np.random.default_rng(0), DiscreteBayesianNetwork()
    for node in states:
        model.add_node(node)
    for node in states:
        given = parents.get(node, [])
        sizes = [len(states[parent]) for parent in given]
        values = rng.dirichlet(np.ones(len(states[node])), np.prod(sizes, dtype=int)).T
        names = {variable: states[variable] for variable in (node, *given)}
        model.add_edges_from([(parent, node) for parent in given])
        model.add_cpds(TabularCPD(node, len(values), values, given, sizes, names))
    return model


def with_labels(labels):
    """Return a network that has the labels as states, and as nodes in every place of a family."""
    nodes = [label for label in labels if label is not None]
    states = dict.fromkeys(nodes, ("u", "v")) | {"first": labels, "last": labels}
    states = {node: list(listed) for node, listed in states.items()}
    parents = {node: [node_before, "first"] for node_before, node in pairwise(nodes)}
    return network(states, parents | {"last": [nodes[-1]]})


def with_one_state():
    states = {"a": ["impossible"], "b": list("uvw"), "c": [7], "d": ["u", "v"]}
    return network(states, {"c": ["b"], "d": ["a", "b", "c"]})


def with_lymph_nodes():
    states = {"lymph_node": list("uvw"), "sentinel_node": [0, 1], "age": list("wxyz"), "y": [0, 1]}
    return network(states, {"lymph_node": ["age"], "y": ["lymph_node", "sentinel_node", "age"]})


def assert_same_tables(model, path, pyagrum):
    names = export(model, path)
    in_pgmpy = READERS[path.suffix](path).get_model()
    assert set(in_pgmpy) == set(names.nodes.values())
    assert len(in_pgmpy) == len(model)
    tolerance = PYAGRUM_TOLERANCE.get(path.suffix)
    if tolerance:
        in_pyagrum = pyagrum.loadBN(str(path))
        assert set(in_pyagrum.names()) == set(in_pgmpy)
    for cpd in model.cpds:
        family = [names.nodes[variable] for variable in cpd.variables]
        states = [names.states[cpd.variable][state] for state in cpd.state_names[cpd.variable]]
        cells = tuple(map(slice, cpd.values.shape))  # Without any state that was added.
        assert len(set(states)) == len(states)

        read = in_pgmpy.get_cpds(family[0])
        values = read.values.transpose([read.variables.index(name) for name in family])
        assert read.state_names[family[0]][cells[0]] == states
        np.testing.assert_array_equal(values[cells], cpd.values)

        if tolerance:
            table = in_pyagrum.cpt(family[0])
            values = table.toarray().transpose([table.names[::-1].index(name) for name in family])
            assert list(in_pyagrum.variable(family[0]).labels())[cells[0]] == states
            np.testing.assert_allclose(values[cells], cpd.values, rtol=tolerance)


def assert_same_posteriors(model, path, pyagrum, target, evidence):
    names = export(model, path)
    expected = VariableElimination(model).query([target], evidence).values
    target = names.nodes[target]
    evidence = {names.nodes[node]: names.states[node][state] for node, state in evidence.items()}
    in_pgmpy = VariableElimination(READERS[path.suffix](path).get_model())
    np.testing.assert_allclose(in_pgmpy.query([target], evidence).values, expected, rtol=1e-12)
    if tolerance := PYAGRUM_TOLERANCE.get(path.suffix):
        in_pyagrum = pyagrum.getPosterior(pyagrum.loadBN(str(path)), target=target, evs=evidence)
        np.testing.assert_allclose(in_pyagrum.toarray(), expected, rtol=tolerance)


@pytest.fixture
def model():
    """The child comes first, and its parents are in neither the nodes' nor the alphabet's order."""
    states = {"y": ["<=50K", ">50K"], "a": [2, 0, 1], "b": list("wxyz"), "c": [True, False]}
    return network(states | {"alone": ["u", "v"]}, {"y": ["b", "c", "a"], "a": ["c"]})


def test_parents_of_different_sizes(model, path, pyagrum):
    assert_same_tables(model, path, pyagrum)
    assert_same_posteriors(model, path, pyagrum, "b", {"y": ">50K", "a": 0})


@pytest.mark.parametrize("labels", LABELS.values(), ids=LABELS)
def test_awkward_names(labels, path, pyagrum):
    assert_same_tables(with_labels(labels), path, pyagrum)


@pytest.mark.parametrize("suffix", [".bif", ".net"])
def test_bnlearn_reads_every_value(model, suffix, rscript, tmp_path):
    rare = network({"a": ["u", "v"], "b": ["u", "v"]}, {"b": ["a"]})
    rare.get_cpds("b").values[:] = [[1e-20, 0], [1, 1]]
    no_arcs = network({"a": ["u", "v"]}, {})
    models = [model, rare, no_arcs, with_one_state(), with_lymph_nodes(), example_network("alarm")]
    models += map(with_labels, LABELS.values())
    paths = [tmp_path / f"{i}{suffix}" for i in range(len(models))]
    all_names = list(map(export, models, paths))
    (tmp_path / "read.R").write_text(BNLEARN)
    done = subprocess.run([rscript, tmp_path / "read.R", *paths], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr

    for original, path, names in zip(models, paths, all_names, strict=True):
        lines = map(str.split, Path(f"{path}.cells").read_text().splitlines())
        read = {(child, *sorted(parents)): float(value) for value, child, *parents in lines}
        for cpd in original.cpds:
            settings = [
                [f"{names.nodes[node]}={names.states[node][s]}" for s in cpd.state_names[node]]
                for node in cpd.variables
            ]
            values = [read[child, *sorted(parents)] for child, *parents in product(*settings)]
            expected = cpd.values / cpd.values.sum(axis=0)  # bnlearn normalises what it reads.
            np.testing.assert_allclose(values, expected.ravel(), rtol=1e-14)


def test_net_has_the_layout_that_bnlearn_needs(tmp_path):
    export(with_lymph_nodes(), tmp_path / "model.net")
    text = (tmp_path / "model.net").read_text()
    assert "\npotential ( y | age lymph_node sentinel_node )\n" in text
    assert text.count(";") == text.count(");")


def test_pyagrum_never_gets_a_scrambled_table_from_xdsl(model, tmp_path, pyagrum):
    export(model, tmp_path / "model.xdsl")
    with pytest.raises(pyagrum.GumException):
        pyagrum.loadBN(str(tmp_path / "model.xdsl"))


def test_xdsl_gives_every_node_two_states(tmp_path):
    export(with_one_state(), tmp_path / "model.xdsl")
    nodes = ElementTree.parse(tmp_path / "model.xdsl").iter("cpt")
    sizes = {node.get("id"): len(node.findall("state")) for node in nodes}
    assert sizes == {"a": 2, "b": 3, "c": 2, "d": 2}


def test_xdsl_is_plain_to_an_xml_parser(model, tmp_path):
    export(model, tmp_path / "model.xdsl")
    nodes = ElementTree.parse(tmp_path / "model.xdsl").findall("nodes/cpt")
    names = [node.get("id") for node in nodes]
    assert all(names.index(parent) < names.index(child) for parent, child in model.edges)
    child = nodes[names.index("y")]
    assert [part.tag for part in child] == ["state", "state", "parents", "probabilities"]
    assert child.findtext("parents") == "b c a"
    assert (tmp_path / "model.xdsl").read_text().count("<parents>") == 2


def test_net_nests_its_rows_by_parent(model, tmp_path):
    export(model, tmp_path / "model.net")
    data = (tmp_path / "model.net").read_text().split("( y | b c a )")[1].split("=")[1]
    nested = ast.literal_eval(",".join(data.split(";")[0].split()))
    np.testing.assert_array_equal(nested, np.moveaxis(model.get_cpds("y").values, 0, -1))


def test_nodes_with_one_state(path, pyagrum):
    model = with_one_state()
    assert_same_tables(model, path, pyagrum)
    assert_same_posteriors(model, path, pyagrum, "b", {"d": "v"})
    assert export(model, path).states["a"] == {"impossible": "impossible"}


def test_a_rare_state_stays_possible(path, pyagrum):
    model = network({"a": ["u", "v"], "b": ["u", "v"]}, {"b": ["a"]})
    model.get_cpds("b").values[:] = [[1e-20, 3e-20], [1, 1]]
    assert_same_tables(model, path, pyagrum)


@pytest.fixture(scope="module")
def adult():
    if "PGMPY_LOCAL_DATA" not in os.environ:
        pytest.skip("PGMPY_LOCAL_DATA is unset")
    people = pd.read_csv(Path(os.environ["PGMPY_LOCAL_DATA"], "tables", "adult.csv.gz"), nrows=5000)
    bins = dict.fromkeys(["age", "hours", "capital_gain", "capital_loss"], 5)
    search = DecisionGraphSearch(bins=bins, max_indegree=2, show_progress=False)
    return search.fit(people.drop(columns="fnlwgt")).model_


def test_the_binned_census(adult, path, pyagrum):
    evidence = {"age": adult.states["age"][2], "education": "Masters"}
    assert_same_posteriors(adult, path, pyagrum, "income", evidence)


def test_how_states_are_spelled():
    spelled = {
        "legal__name_": "legal__name_",
        pd.Interval(-np.inf, -0.5): "le_minus_0p5",
        pd.Interval(30, 40, "left"): "ge_30_lt_40",
        pd.Interval(70.0, np.inf): "gt_70",
        pd.Interval(-np.inf, np.inf): "any",
        "HS-grad": "HS_grad",
        "10-20%": "s_10_20_pct",
        "A+": "A_plus",
        "A-": "A_minus",
        "Łódź": "Lodz",
        "年龄": "u5e74_u9f84",
        "": "s",
        "?": "unknown",
        2: "s_2_2",
        "2": "2",
        True: "True",
        frozenset("cab"): "a_b_c",
    }
    assert state_names(list(spelled), allow_numerals=True) == list(spelled.values())


def test_a_legal_name_is_never_given_to_another_label():
    assert node_names(["a b", "a-b", "a_b_2", "a_b"]) == ["a_b_3", "a_b_4", "a_b_2", "a_b"]


def test_the_model_is_untouched_and_its_attributes_change_nothing(model, path):
    export(model, path)
    content = path.read_bytes()
    model.name = "my <variable> network"
    model.nodes["a"].update(roles={"exposures"}, note='a = "b"; }')
    export(model, path)  # networkx caches its views on first use.
    before = pickle.dumps(model)
    export(model, path)
    assert (path.read_bytes(), pickle.dumps(model)) == (content, before)


def test_a_fitted_learner_and_other_spellings_of_the_suffix(tmp_path):
    search = DecisionGraphSearch(show_progress=False)
    with pytest.raises(ValueError, match="Fit it first"):
        export(search, tmp_path / "a.bifxml")
    search.fit(pd.DataFrame({"x": list("ab") * 20, "y": list("cd") * 20}))
    assert export(search, tmp_path / "a.bifxml") == export(search.model_, f"{tmp_path}/b.XMLBIF")
    assert (tmp_path / "a.bifxml").read_bytes() == (tmp_path / "b.XMLBIF").read_bytes()


@pytest.mark.parametrize("kind", [LinearGaussianBayesianNetwork, PossibilisticNetwork])
def test_other_networks_are_sent_to_save(kind, tmp_path):
    with pytest.raises(TypeError, match=f"not a {kind.__name__}.*Use save"):
        export(kind(), tmp_path / "model.bif")


@pytest.mark.parametrize("name", ["model.json", "model.bif.gz", "model"])
def test_other_suffixes_are_sent_to_save(model, name, tmp_path):
    with pytest.raises(ValueError, match=r"names no format.*\.xdsl, or use save"):
        export(model, tmp_path / name)


def test_a_failure_leaves_the_file_as_it_was(model, path, monkeypatch):
    def fail(descriptor):
        raise OSError("The disk is full.")

    path.write_text("old")
    with pytest.raises(ValueError, match="has no CPD"):
        export(DiscreteBayesianNetwork([("a", "b")]), path)
    monkeypatch.setattr(os, "fsync", fail)
    with pytest.raises(OSError, match="full"):
        export(model, path)
    assert (path.read_text(), list(path.parent.iterdir())) == ("old", [path])
