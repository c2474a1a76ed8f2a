"""Our readers of BIF and NET, against pgmpy's and against files written by hand."""

import gzip
from importlib.resources import files

import numpy as np
import pytest

from pgmpy_local import DecisionGraphNetwork, ModelFileError, export, sample
from pgmpy_local.storage.importing import read_bif, read_net
from tests.examples import example_network

VARIABLES = """network garden { }
variable rain { type discrete [ 2 ] { no, yes }; }
variable grass { type discrete [ 3 ] { dry, damp, wet }; }
probability ( rain ) { table 0.7, 0.3; }
"""
GRASS = [[0.6, 0.1], [0.3, 0.2], [0.1, 0.7]]


@pytest.mark.parametrize("name", ["asia", "child", "sachs"])
def test_published_files_read_as_in_pgmpy(name):
    packed = (files("pgmpy") / "utils" / "example_models" / f"{name}.bif.gz").read_bytes()
    found, expected = read_bif(gzip.decompress(packed).decode()), example_network(name)
    assert found.name == expected.name
    assert list(found.nodes) == list(expected.nodes)
    assert list(found.edges) == list(expected.edges)
    for ours, theirs in zip(found.cpds, expected.cpds, strict=True):
        assert (ours.variables, ours.state_names) == (theirs.variables, theirs.state_names)
        np.testing.assert_array_equal(ours.values, theirs.values)


@pytest.mark.parametrize(
    "block",
    [
        "probability ( grass | rain ) { (yes) 0.1, 0.2, 0.7; (no) 0.6, 0.3, 0.1; }",
        "probability(Grass|RAIN){(no) .6 .3 .1;(yes) 1e-1 0.2 0.7;}",
        'probability ( "grass" "rain" ) { // Two variables.\n table 0.6 0.1 0.3 0.2 0.1 0.7 ; }',
        "probability ( grass | rain ) { default 0.6, 0.3, 0.1; /* ; } */ (yes) 0.1, 0.2, 0.7; }",
        'probability ( grass | rain ) { property "{a;b}"; table 0.6 0.1 0.3 0.2 0.1 0.7; }',
        "probability ( grass | rain ) { default 0.6 0.1 0.3 0.2 0.1 0.7; };",
        "probability ( grass | rain ) {\r\n(no)\r\n0.6, 0.3, 0.1\r\n(yes) 0.1, 0.2, 0.7\r\n}",
        "probability ( grass | rain ) { property a = http://b;\n table .6 .1 .3 .2 .1 .7; }",
    ],
)
def test_dialects(block):
    model = read_bif(VARIABLES + block)
    assert list(model.edges) == [("rain", "grass")]
    assert model.get_cpds("grass").get_values().tolist() == GRASS
    assert model.check_model()


def test_names_may_have_spaces_and_accents():
    text = """network unknown { }
    variable last année { type discrete [ 2 ] { very dry, wet }; property position = (1, 2) ; }
    variable crop { type discrete [ 2 ] { "low""high" }; }
    probability ( last année ) { table 0.5, 0.5; }
    probability ( crop | last année ) { ( very dry ) 0.9, 0.1; ( wet ) 0.2, 0.8; }
    """
    model = read_bif(text)
    assert model.states == {"last année": ["very dry", "wet"], "crop": ["low", "high"]}
    assert model.get_cpds("crop").get_values().tolist() == [[0.9, 0.2], [0.1, 0.8]]


@pytest.mark.parametrize("state", ["property tax", "a;b", "a(1)2", ">=5%", "table", "1e5", '5"'])
def test_odd_states(state):
    rows = "probability ( grass | rain ) { (yes) 0.1, 0.2, 0.7; (no) 0.6, 0.3, 0.1; }"
    model = read_bif((VARIABLES + rows).replace("(no)", f"({state})").replace("no,", f"{state},"))
    assert model.states["rain"] == [state.strip('"'), "yes"]
    assert model.get_cpds("grass").get_values().tolist() == GRASS


@pytest.mark.parametrize(
    ("block", "message", "values"),
    [
        ("probability ( rain ) { table 0.4, 0.6; }", "several tables for 'rain'", [0.4, 0.6]),
        ("# The end", "'# The end' is no node or table", [0.7, 0.3]),
        ("variable rain { type discrete [ 2 ] { a, b }; }", "different states", [0.7, 0.3]),
    ],
)
def test_what_is_passed_over_is_named(block, message, values):
    with pytest.warns(UserWarning, match=message):
        model = read_bif(VARIABLES + block)
    assert model.get_cpds("rain").values.tolist() == values


def test_a_table_that_lacks_rows_loads_but_answers_nothing():
    with pytest.warns(UserWarning, match="lacks probabilities of 'grass'"):
        model = read_bif(VARIABLES + "probability ( grass | rain ) { (no) 0.6, 0.3, 0.1; }")
    assert model.get_cpds("grass").get_values().tolist() == [[0.6, 0], [0.3, 0], [0.1, 0]]
    with pytest.raises(ValueError, match="'grass' has a column that is no distribution"):
        sample(model, 1)


@pytest.mark.parametrize(
    ("block", "message"),
    [
        ("probability ( grass | rain ) { default 1, 0, 0; (no) a, b; }", "no.* is no entry"),
        ("probability ( grass | rain ) { (hail) 0.6, 0.3, 0.1; }", "hail.* does not fit"),
        ("probability ( grass ) { table 0.6, 0.4; }", "does not fit the states of 'grass'"),
        ("probability ( grass ) { table 1.2, -0.2, 0; }", "'grass' has a negative"),
        ("probability ( grass | sun ) { table 1; }", "'sun' is not declared"),
        ("variable rain2 { type continuous; }", "'rain2' has no states"),
        ("variable a { type discrete [2] { b, b }; } probability (a) { table 1 0; }", "once"),
        ("probability ( grass ) { table 0.6, 0.3", "lacks its closing brace"),
    ],
)
def test_faults_are_named(tmp_path, block, message):
    (path := tmp_path / "garden.bif").write_text(VARIABLES + block)
    with pytest.raises(ModelFileError, match=f"garden.bif.*{message}"):
        DecisionGraphNetwork.load(path)


HUGIN = """% Written by hand.
net { node_size = (80 40); name = "garden"; }
discrete node rain { label = "50% {or so}; states = (x)"; states = ("no" "a lot"); }
node grass { states = (dry damp wet); position = (1 2); }
potential (rain) { data = ( 0.7 0.3 ); }
potential (grass | rain) {
    data = (( 0.6 0.3 0.1 )  % rain=no
            ( 0.1 0.2 7e-1 ));
    experience = ( 1 1 );
}
"""


def test_net_with_labels_and_comments():
    model = read_net(HUGIN)
    assert model.name == "garden"
    assert model.states == {"rain": ["no", "a lot"], "grass": ["dry", "damp", "wet"]}
    assert model.get_cpds("grass").get_values().tolist() == GRASS


@pytest.mark.parametrize(
    "text",
    [
        f'class garden {{ inputs = (); HR_Desc = "a; b";\n{HUGIN} }} % class garden',
        HUGIN.replace("position = (1 2); }", 'folder = "C:\\";\n};'),
        HUGIN.replace("position = (1 2)", 'HR_Desc = "a\n\\"} b"; extra = {1: 2}'),
        HUGIN.replace("dry damp wet", "5% 10% 15%").replace("0.3 );", "0.3 )"),
    ],
)
def test_dialects_of_net(text):
    assert read_net(text).get_cpds("grass").get_values().tolist() == GRASS


def test_potentials_without_data_give_only_arcs():
    model = read_net(HUGIN.replace("data", "model_data"))
    assert (list(model.edges), model.cpds) == ([("rain", "grass")], [])


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("node grass", "node lawn", "'grass' is not declared"),
        ("states = (dry damp wet);", "", "'grass' has no states"),
        ("0.7 0.3", "0.7", "'rain' has no data that fits"),
        ("grass | rain", "grass | sun", "'sun' is not declared"),
    ],
)
def test_faults_of_net_are_named(old, new, message):
    with pytest.raises(ModelFileError, match=message):
        read_net(HUGIN.replace(old, new))


@pytest.mark.parametrize("suffix", ["bif", "net"])
@pytest.mark.parametrize("writer", ["pgmpy", "pyagrum"])
def test_files_of_other_programs(request, tmp_path, writer, suffix):
    model, path = example_network("sachs"), str(tmp_path / f"sachs.{suffix}")
    if writer == "pgmpy":
        model.save(path)
    else:
        pyagrum = request.getfixturevalue("pyagrum")
        export(model, exact := str(tmp_path / "sachs.bifxml"))
        pyagrum.saveBN(pyagrum.loadBN(exact), path)
    found = DecisionGraphNetwork.load(path)
    assert set(found.edges) == set(model.edges)
    for cpd in model.cpds:
        own = found.get_cpds(cpd.variable)
        assert own.state_names == cpd.state_names
        values = own.values.transpose([own.variables.index(name) for name in cpd.variables])
        np.testing.assert_allclose(values, cpd.values, atol=1e-4)  # Both round.
