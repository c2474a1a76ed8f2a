"""One CPD: its rules and its arithmetic, and the histogram of a binned column."""

from functools import cache

import numpy as np
import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from sklearn.tree import DecisionTreeClassifier, export_graphviz, export_text

from pgmpy_local import DecisionGraphCPD
from pgmpy_local.data.histogram import Histogram
from tests.benchmarks.interfaces.cases import case, cases_of_methods, floor, on_copy, peer
from tests.benchmarks.interfaces.inputs import as_plain, factorize, network, tree_cpd


def first_cell(cpd):
    return dict.fromkeys(cpd.variables, "a")


ARITHMETIC = {
    "copy": lambda cpd: cpd.copy(),
    "divide": lambda cpd: cpd.divide(cpd, inplace=False),
    "get_value": lambda cpd: cpd.get_value(**first_cell(cpd)),
    "maximize": lambda cpd: cpd.maximize(["x0"], inplace=False),
    "normalize": lambda cpd: cpd.normalize(),
    "product": lambda cpd: cpd.product(cpd, inplace=False),
    "reduce": lambda cpd: cpd.reduce([("x0", "a")]),
    "reorder_parents": lambda cpd: cpd.reorder_parents(cpd.variables[:0:-1]),
    "set_value": lambda cpd: cpd.set_value(0.5, **first_cell(cpd)),
    "sum": lambda cpd: cpd.sum(cpd, inplace=False),
    "to_dataframe": lambda cpd: cpd.to_dataframe(),
}


@cases_of_methods("DecisionGraphCPD", ARITHMETIC)
def arithmetic(size, call):
    cpd = tree_cpd(size)
    return on_copy(cpd, call), peer("pgmpy", on_copy(as_plain(cpd), call))


@case("DecisionGraphCPD.sample")
def draw_states(size):
    cpd = DecisionGraphCPD.get_random("y", cardinality={"y": 5}, seed=0)
    factor = cpd.to_factor()
    return lambda: cpd.sample(size.n_rows), peer("pgmpy", lambda: factor.sample(size.n_rows))


@cases_of_methods("DecisionGraphCPD", {name: name for name in ("get_random", "get_uniform")})
def new_table(size, method):
    def make(kind):
        return getattr(kind, method)("y", parents, dict.fromkeys(["y", *parents], 3))

    parents = tree_cpd(size).variables[1:]
    return lambda: make(DecisionGraphCPD), peer("pgmpy", lambda: make(TabularCPD))


@case("DecisionGraphCPD.from_tabular")
def from_tabular(size):
    plain = as_plain(tree_cpd(size))
    return lambda: DecisionGraphCPD.from_tabular(plain), floor("pgmpy copies it", plain.copy)


@cache
def recovered_tree(size):
    """Return a function that has scikit-learn find the tree behind the table."""
    cpd = tree_cpd(size)
    configurations = np.indices(cpd.values.shape[1:]).reshape(cpd.values.ndim - 1, -1).T
    leaves = pd.factorize(cpd.get_values()[0])[0]
    return lambda: DecisionTreeClassifier(random_state=0).fit(configurations, leaves)


def tree_as(write, size):
    recover = recovered_tree(size)
    return floor("scikit-learn finds and writes a tree", lambda: write(recover()))


@case("DecisionGraphCPD.rules", "Rule")
def rules(size):
    return lambda: str(tree_cpd(size).rules()), tree_as(export_text, size)


@case("DecisionGraphCPD.rules", note="support")
def rules_with_support(size):
    cpd = tree_cpd(size)
    cells = np.random.default_rng(0).choice(["a", "b", "c"], (size.n_rows, len(cpd.variables)))
    data = pd.DataFrame(cells, columns=cpd.variables)
    write = tree_as(export_text, size).job
    both = floor("scikit-learn's tree, pandas factorises", lambda: (write(), factorize(data)))
    return lambda: str(cpd.rules(data)), both


@case("DecisionGraphCPD.rules", note="a whole network")
def all_rules(size):
    cpds = network(size).cpds
    printed = floor("pgmpy prints the tables", lambda: [TabularCPD.__str__(cpd) for cpd in cpds])
    return lambda: [str(cpd.rules()) for cpd in cpds], printed


@case("DecisionGraphCPD.independencies", "Independence")
def independencies(size):
    return tree_cpd(size).independencies, tree_as(export_text, size)


@case("DecisionGraphCPD.to_dot")
def to_dot(size):
    return tree_cpd(size).to_dot, tree_as(export_graphviz, size)


@case("DecisionGraphCPD.from_rules")
def from_rules(size):
    cpd = tree_cpd(size)
    written = cpd.rules()
    built = floor("pgmpy builds the table", lambda: as_plain(cpd))
    return lambda: DecisionGraphCPD.from_rules("y", written), built


@cases_of_methods(
    "Rules", {"to_frame": lambda r: r.to_frame(), "to_string": lambda r: r.to_string()}
)
def written_rules(size, call):
    written = tree_cpd(size).rules()
    records = written.to_frame().to_dict("records")
    return lambda: call(written), floor("pandas makes the frame", lambda: pd.DataFrame(records))


@case("Histogram.of", "Histogram.of_tally", "Histogram.of_points")
def histogram(size):
    def ours():
        return Histogram.of_points(Histogram.of(numbers).edges)  # `of` calls `of_tally`.

    numbers = np.random.default_rng(0).gamma(2, size=size.n_rows).round(3)
    shares = np.linspace(0, 1, 100)
    return ours, floor("NumPy's quantiles", lambda: np.quantile(numbers, shares))


HISTOGRAM_QUESTIONS = {
    "count_between": lambda histogram, numbers: histogram.count_between(numbers, numbers + 1),
    "log_densities": lambda histogram, numbers: histogram.log_densities(
        numbers, pd.Interval(0, 99)
    ),
    "moments": lambda histogram, numbers: histogram.moments(),
    "quantiles": lambda histogram, numbers: histogram.quantiles(numbers / numbers.max()),
    "within": lambda histogram, numbers: histogram.within(pd.Interval(1, 3)),
}


@cases_of_methods("Histogram", HISTOGRAM_QUESTIONS)
def ask_histogram(size, call):
    numbers = np.random.default_rng(0).gamma(2, size=size.n_rows).round(3)
    made = Histogram.of(numbers)
    looked_up = floor("NumPy interpolates", lambda: np.interp(numbers, made.edges, made.edges))
    return lambda: call(made, numbers), looked_up
