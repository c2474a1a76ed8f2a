"""What pgmpy's ``simulate`` asks for, drawn exactly.

An intervention replaces a node's table. Soft evidence is a further child that is observed. A
*switch* is pgmpy's further node, such as "age*", that says in which rows a cell is missing.
"""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import NamedTuple

import numpy as np
import pandas as pd
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local.data import Dataset, Schema, quoted, to_pandas
from pgmpy_local.inference.evidence import read_factors
from pgmpy_local.inference.propagation import RowCodes
from pgmpy_local.inference.reports import with_reports
from pgmpy_local.inference.sampling import draw_gaps, draw_rows
from pgmpy_local.inference.simulation import read_setting
from pgmpy_local.model import DiscreteNetwork, Table, as_evidence
from pgmpy_local.model.directions import KnownDirections
from pgmpy_local.model.network import Evidence


class Setting(NamedTuple):
    """The arguments of ``simulate`` that change the distribution."""

    do: Evidence | None
    evidence: Evidence | None
    virtual_evidence: Iterable[TabularCPD] | None
    virtual_intervention: Iterable[TabularCPD] | None
    partial_samples: pd.DataFrame | None


def draw_codes(
    network: DiscreteNetwork,
    directions: KnownDirections,
    setting: Setting,
    n: int,
    rng: np.random.Generator,
) -> RowCodes:
    """Draw `n` rows of all variables."""
    schema = network.schema
    do = as_evidence(setting.do, "do")
    evidence = as_evidence(setting.evidence)
    read_setting(schema, do, evidence)
    given = schema.encode_row({**evidence, **do})
    columns = _read_columns(setting.partial_samples, given, n)

    roots = read_factors(schema, setting.virtual_intervention, "virtual_intervention")
    roots += [Table((v,), np.ones(schema.n_states[v])) for v in (*schema.positions(do), *columns)]
    times_set = Counter(schema.names[root.variables[0]] for root in roots)
    if twice := [name for name, times in times_set.items() if times > 1]:
        raise ValueError(f"Node {quoted(twice)} has more than one intervention. Choose one.")
    directions.check_intervention(times_set)
    tables, row = with_reports(network.nodes, given)
    for root in roots:
        tables[root.variables[0]] = _normalized(root, schema)

    for likelihood in read_factors(schema, setting.virtual_evidence, "virtual_evidence"):
        (variable,), chances = _normalized(likelihood, schema)
        tables.append(Table((len(tables), variable), np.array([chances, 1 - chances])))
        row = np.pad(row, ((0, 1), (0, 0)))  # That child is seen in its first state.

    variables = np.arange(len(network.nodes))
    if not columns:
        return draw_rows(tables, row, n, rng)[variables]
    codes = row.repeat(n, axis=1)
    for variable, own in columns.items():
        codes[variable] = own
    return draw_gaps(tables, codes, variables, pd.RangeIndex(n), rng)[variables]


def _normalized(factor: Table, schema: Schema) -> Table:
    if not factor.values.any():
        name = schema.names[factor.variables[0]]
        raise ValueError(f"The factor for {name!r} is 0 in every state, which leaves it none.")
    return factor._replace(values=factor.values / factor.values.sum())


def _read_columns(
    partial_samples: pd.DataFrame | None, row: Dataset, n: int
) -> dict[int, RowCodes]:
    """Return the codes of the variables that are set row by row, beside the `row` that is known."""
    if partial_samples is None:
        return {}
    frame = to_pandas(partial_samples)
    if len(frame) != n:
        raise ValueError(f"partial_samples has {len(frame):,} rows, but n_samples is {n:,}.")
    schema = row.schema
    rows = schema.encode(frame)
    columns = {v: rows.codes[v] for v, name in enumerate(schema.names) if name in frame.columns}
    if blank := [schema.names[v] for v in columns if rows.is_missing[v].any()]:
        raise ValueError(
            f"partial_samples has gaps in column {quoted(blank)}, or sets. Impute them first."
        )
    if known := [schema.names[v] for v in columns if not row.is_blank[v]]:
        raise ValueError(f"partial_samples and do or evidence name {quoted(known)}. Choose one.")
    return columns


def read_switches(model: DiscreteBayesianNetwork, missing_prob: object) -> dict[str, TabularCPD]:
    """Return the CPD of each switch, by the node whose cells it hides."""
    if missing_prob is None:
        return {}
    switches = {}
    for cpd in missing_prob if isinstance(missing_prob, list) else [missing_prob]:
        if not isinstance(cpd, TabularCPD):
            raise ValueError(f"missing_prob must be a TabularCPD or a list of them, not {cpd!r}.")
        node = str(cpd.variable).removesuffix("*")
        if node == cpd.variable or node not in model or cpd.variable_card != 2:
            raise ValueError(
                f"missing_prob has a CPD of {cpd.variable!r}. Its variable must be a node's name "
                "followed by '*', with the two states 0 for seen and 1 for missing."
            )
        switches[node] = cpd
    return switches


def with_switches(
    model: DiscreteBayesianNetwork, switches: Mapping[str, TabularCPD]
) -> DiscreteBayesianNetwork:
    """Return a network that also has the switches for nodes."""
    if not switches:
        return model
    model = model.copy()
    model.add_nodes_from(cpd.variable for cpd in switches.values())
    for cpd in switches.values():
        model.add_cpds(cpd)
        model.add_edges_from((parent, cpd.variable) for parent in cpd.variables[1:])
    return model


def with_gaps(
    rows: pd.DataFrame, switches: Mapping[str, TabularCPD], return_full: bool
) -> pd.DataFrame:
    """Return the rows with gaps in place of the switches' columns."""
    if not switches:
        return rows
    changed = {}
    for node, cpd in switches.items():
        changed[node] = rows[node].mask(rows[cpd.variable].cat.codes == 1)
        if return_full:
            changed[f"{node}_full"] = rows[node]
    return rows.drop(columns=[cpd.variable for cpd in switches.values()]).assign(**changed)
