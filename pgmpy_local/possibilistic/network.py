"""A pgmpy DAG whose nodes hold degrees of possibility.

The *degree* of a complete row is the share of the data that does not rule it out. An imprecise row
counts in full for each of its completions, so degrees need not add up to 1. A network keeps only
a table for each family, and gives a complete row the least of its entries there. That can only
overestimate, so the best network gives the lowest degrees. See Borgelt and Kruse, "Local structure
learning in graphical models".
"""

from collections.abc import Collection, Hashable, Iterable
from copy import deepcopy
from dataclasses import replace
from typing import Any, NoReturn, Self, overload

import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.base import DAG

from pgmpy_local._pgmpy import parent_positions
from pgmpy_local._typing import StateNames, StateSets
from pgmpy_local.data import Bins, Schema, WeightType, quoted, read_table, to_pandas
from pgmpy_local.data.cells import is_gap, read_markers
from pgmpy_local.local import Merging
from pgmpy_local.measures import Measure
from pgmpy_local.model import KeepsSchema, TableNetwork, check_acyclic
from pgmpy_local.model.network import MissingValues
from pgmpy_local.possibilistic.choosing import Chooser
from pgmpy_local.possibilistic.degrees import greatest_degrees, least_degrees, mean_degrees
from pgmpy_local.possibilistic.factor import PossibilisticFactor
from pgmpy_local.possibilistic.fitting import DEFAULT_MEASURE, FactorFitter, settled_weight_type
from pgmpy_local.possibilistic.projections import Projection
from pgmpy_local.possibilistic.queries import PossibilisticQueries
from pgmpy_local.possibilistic.records import Records
from pgmpy_local.structure.budget import check_sizes


class PossibilisticNetwork(KeepsSchema, DAG):
    """A network in which a complete row is as possible as its least possible family.

    Learn one with `PossibilisticSearch`, `fit` one to a structure, or write one by hand with
    `add_factors`. Query it with `PossibilisticInference`.

    Parameters
    ----------
    ebunch
        The arcs, or a graph to take them from. Other arguments go to pgmpy's `DAG`.

    Attributes
    ----------
    missing_values, state_sets
        How the network reads data and evidence, as in `PossibilisticSearch`. Fitting sets them.

    Examples
    --------
    >>> data = pd.DataFrame({"sky": ["sun", "sun", None, "rain"], "wet": [0, 0, 1, {0, 1}]})
    >>> model = PossibilisticNetwork([("sky", "wet")]).fit(data)
    >>> model.possibility(pd.DataFrame({"sky": ["rain", "rain"], "wet": [0, None]})).tolist()
    [0.25, 0.5]
    """

    def __init__(
        self, ebunch: Iterable[tuple[Hashable, Hashable]] | None = None, **roles: Any
    ) -> None:
        super().__init__(ebunch, **roles)
        self.missing_values: Collection[Hashable] | None = None
        self.state_sets: StateSets | None = None
        self._factors: dict[Hashable, PossibilisticFactor] = {}

    @property
    def states(self) -> dict[Hashable, list[Hashable]]:
        """The states of each node that has a factor."""
        return {
            factor.variable: factor.state_names[factor.variable].copy()
            for factor in self.get_factors()
        }

    def add_factors(self, *factors: PossibilisticFactor) -> None:
        """Give nodes their factors, in place of any that they had."""
        for factor in factors:
            if not isinstance(factor, PossibilisticFactor):
                raise TypeError(
                    f"A factor must be a PossibilisticFactor, not {type(factor).__name__}."
                )
            unknown = [name for name in factor.variables if name not in self]
            if unknown:
                raise ValueError(f"The network has no node {quoted(unknown)}. Add it first.")
        self._factors |= {factor.variable: factor for factor in factors}

    @overload
    def get_factors(self) -> list[PossibilisticFactor]: ...
    @overload
    def get_factors(self, node: Hashable) -> PossibilisticFactor: ...
    def get_factors(self, node: Hashable = None) -> list[PossibilisticFactor] | PossibilisticFactor:
        """Return one node's factor, or all factors in the order of the nodes."""
        if node is None:
            return [self._factors[name] for name in self if name in self._factors]
        if node not in self:
            raise ValueError(f"The network has no node {node!r}.")
        if node not in self._factors:
            raise ValueError(f"Node {node!r} has no factor. Use fit or add_factors.")
        return self._factors[node]

    def fit(
        self,
        data: pd.DataFrame,
        *,
        measure: str | Measure = DEFAULT_MEASURE,
        merging: Merging | None = None,
        projection: Projection = "upper",
        bins: Bins | None = None,
        state_names: StateNames | None = None,
        missing_values: Collection[Hashable] | None = None,
        state_sets: StateSets | None = None,
        sample_weight: ArrayLike | None = None,
        weight_type: WeightType = "auto",
    ) -> Self:
        """Give every node the projection of `data` on its family.

        The options are those of `PossibilisticSearch`. `missing_values` and `state_sets` default to
        the network's own. Every arc is kept. Blank rows are dropped, but a row that has a value
        only in a column that is no node still counts, as a record in which nothing is known.
        Without `merging`, the `weight_type` "auto" takes weights of any scale.
        """
        self._check_structure()
        if missing_values is None:
            missing_values = self.missing_values
        if state_sets is None:
            state_sets = self.state_sets
        data = to_pandas(data)
        judge = None if merging is None else measure
        encoded = read_table(
            data,
            columns=self,
            state_names=state_names,
            sample_weight=sample_weight,
            weight_type=settled_weight_type(weight_type, sample_weight, data, judge),
            missing_values=missing_values,
            bins=bins,
            state_sets=state_sets,
            may_be_blank=True,
        ).discrete()

        fitter = FactorFitter(encoded, measure, merging, projection)
        parents = parent_positions(self, encoded.names)
        check_sizes(encoded.schema, parents)
        graphs = [fitter.fit(child, own) for child, own in enumerate(parents)]
        self.add_factors(*map(fitter.factor, graphs))
        self._keep_reading(encoded.schema, missing_values, state_sets)
        return self

    def possibility(self, data: pd.DataFrame) -> pd.Series:
        """Return each row's degree: the greatest among the complete rows that it allows.

        A node without a column counts as missing, and other columns are ignored.
        """
        network = self._network()
        data = to_pandas(data)
        degrees = greatest_degrees(network.nodes, Records.of(network.schema.encode(data)))
        return pd.Series(degrees, data.index, name="possibility")

    def degree_sums(
        self, data: pd.DataFrame, sample_weight: ArrayLike | None = None
    ) -> dict[str, float]:
        """Return Borgelt and Kruse's three measures of a network's quality.

        They are the sums over the rows of the mean ("avg"), least ("min") and greatest ("max")
        degree among a row's completions. On the rows that the network was learned from, lower is
        better, since it can only overestimate their degrees. On new rows that does not hold:
        a network that rules every row out has sums of 0.
        """
        network = self._network()
        rows = Records.of(network.schema.encode_sample(data, sample_weight)).distinct()
        greatest = greatest_degrees(network.nodes, rows)
        degrees = {
            "avg": mean_degrees(network.nodes, rows, greatest),
            "min": least_degrees(network.nodes, rows),
            "max": greatest,
        }
        return {name: float(rows.row_weights @ by_row) for name, by_row in degrees.items()}

    def validate(self) -> None:
        """Raise a ValueError unless every node has a factor over its family, and all agree."""
        self._network()

    def check_model(self) -> NoReturn:
        """Refuse pgmpy's probabilistic inference, which calls this first. See `validate`."""
        raise TypeError(
            "A PossibilisticNetwork holds degrees of possibility, which probabilistic inference "
            "would wrongly sum. Query it with PossibilisticInference, and check it with validate()."
        )

    def _copy_parameters_from(self, original: Self) -> None:
        self.add_factors(*(factor.copy() for factor in original.get_factors()))
        self._keep_reading(original.schema, original.missing_values, original.state_sets)

    def _keep_reading(
        self,
        schema: Schema,
        missing_values: Collection[Hashable] | None,
        state_sets: StateSets | None,
    ) -> None:
        """Remember how data is read. The options are copied, since the caller may change them."""
        self.schema = schema
        self.missing_values = deepcopy(missing_values)
        self.state_sets = deepcopy(state_sets)

    def _network(self, missing_values: MissingValues = None) -> TableNetwork:
        """Validate the network, and convert it as it is at this moment, with any more markers."""
        self._check_structure()
        factors = self.get_factors()
        for factor in factors:
            factor.validate()
        network = TableNetwork.of_tables(self, factors, "factor")

        # Users may set both options at any time, so they outrank those of the fit.
        markers = read_markers(self.missing_values) | read_markers(missing_values)
        variables = []
        for variable in network.schema.variables:
            marked = [state for state in variable.states if is_gap(state, markers)]
            if marked:
                raise ValueError(
                    f"The state {quoted(marked)} of {variable.name!r} marks a missing cell."
                )
            variables.append(replace(variable, markers=markers))
        return replace(network, schema=Schema(variables).with_state_sets(self.state_sets))

    def _chooser(self, missing_values: MissingValues = None) -> Chooser:
        """Return what picks one state of a node, in the network as it is at this moment."""
        network = self._network(missing_values)
        return Chooser(network, [factor._votes() for factor in self.get_factors()])

    def _queries(self, missing_values: MissingValues) -> PossibilisticQueries:
        """Return what answers for `impute`."""
        return PossibilisticQueries(self._chooser(missing_values))

    def _check_structure(self) -> None:
        if not self:
            raise ValueError("The network has no nodes.")
        check_acyclic(self)
