"""A pgmpy CPD that can be read as a decision graph."""

from collections.abc import Collection, Hashable, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from pgmpy.factors.discrete import TabularCPD
from pgmpy.models import DiscreteBayesianNetwork

from pgmpy_local._pgmpy import CPDFactory, states_of, values_of
from pgmpy_local._typing import Floats, StateNames
from pgmpy_local.bayesian.table_methods import MendedCPD
from pgmpy_local.data import Schema, naming, sorted_labels
from pgmpy_local.graphs import Independence, Rules
from pgmpy_local.graphs.from_rules import WrittenRules, table_of_rules, with_declared
from pgmpy_local.graphs.from_table import average_close_columns, from_table
from pgmpy_local.graphs.support import optional_support
from pgmpy_local.local.distilled import Distilled
from pgmpy_local.model import DecisionGraph, kept_schema


class _Learned(NamedTuple):
    """A node as it was estimated, with its counts, and the labels of its parents."""

    node: DecisionGraph
    parents: list[Hashable]

    def over(self, parents: list[Hashable]) -> DecisionGraph:
        """Return the node with its parents in another order."""
        if parents == self.parents:
            return self.node
        axis_of = {parent: axis for axis, parent in enumerate(self.parents)}
        axes = [axis_of[parent] for parent in parents]
        return self.node._replace(
            parents=tuple(self.node.parents[axis] for axis in axes),
            leaf_of=self.node.leaf_of.transpose(axes),
        )


class DecisionGraphCPD(MendedCPD):
    """A `TabularCPD` whose equal columns are the leaves of a decision graph.

    It takes the arguments of `TabularCPD`. Leaves and rules are derived from the values each time,
    so they stay right when pgmpy changes the CPD in place. A learned one also keeps its
    `leaf_counts`, and how its table was read, for `rules` and for any network that it is added to.

    Examples
    --------
    >>> cpd = DecisionGraphCPD(
    ...     "grass",
    ...     2,
    ...     [[0.9, 0.2, 0.05, 0.05], [0.1, 0.8, 0.95, 0.95]],
    ...     evidence=["rain", "hose"],
    ...     evidence_card=[2, 2],
    ...     state_names={"grass": ["dry", "wet"], "rain": ["no", "yes"], "hose": ["off", "on"]},
    ... )
    >>> cpd.rules()
    P(grass | rain, hose): 3 leaves for 4 parent configurations
      dry    wet  when
    0.900  0.100  rain = no and hose = off
    0.200  0.800  rain = no and hose = on
    0.050  0.950  rain = yes
    >>> cpd.independencies()
    [grass is independent of hose when rain = yes]
    """

    _learned: _Learned | None = None

    @classmethod
    def from_tabular(cls, cpd: TabularCPD, tolerance: float = 0.0) -> Self:
        """Return a copy of any `TabularCPD`, to be read as a decision graph.

        The copy has no `leaf_counts`.

        Parameters
        ----------
        cpd
            The table, which is left as it is.
        tolerance
            Columns that all lie this close together, state by state, become one leaf: their mean.
            So no probability moves by more. With 0, every value is kept.
        """
        if not isinstance(cpd, TabularCPD):
            raise TypeError(f"cpd must be a TabularCPD, not {type(cpd).__name__}.")
        if not 0 <= tolerance <= 1:
            raise ValueError(f"tolerance must be between 0 and 1, not {tolerance!r}.")
        values = values_of(cpd).copy()
        if tolerance:
            table = values.reshape(len(values), -1)
            values = average_close_columns(table, tolerance).reshape(values.shape)
        copy = CPDFactory(states_of(cpd)).make(cls, cpd.variables, values)
        if "schema" in vars(cpd):
            copy.schema = cpd.schema
        return copy

    @classmethod
    def from_rules(
        cls,
        variable: Hashable,
        rules: WrittenRules,
        state_names: StateNames | None = None,
        *,
        bins: Mapping[Hashable, Sequence[Any]] | None = None,
        like: TabularCPD | DiscreteBayesianNetwork | None = None,
        evidence: Sequence[Hashable] | None = None,
        first_match: bool = False,
    ) -> Self:
        """Build a CPD from conditions and their distributions, or from what `rules` returned.

        Every parent configuration must get one distribution. An error names any that gets none, or
        two that differ. Rules with the same distribution are one leaf. The CPD has no counts.

        Parameters
        ----------
        variable
            The child.
        rules
            A dict from conditions to distributions, or a list of such pairs or of `Rule` objects.
            A condition is text as `rules` prints it, "otherwise" for all that is left, or a dict
            from parents to a state, a list of states or a `pandas.Interval`. A distribution lists
            a probability for each state, or is a dict in which absent states are impossible.
        state_names, bins
            The states of the child and its parents, or for numbers and dates their cut points.
            Both may name further variables, so that they serve a whole network.
        like
            A network or a CPD that supplies states and bins, and how its table was read.
        evidence
            The parents in order. By default they are those that the rules test, sorted. What
            `rules` returned keeps its own.
        first_match
            Whether the earlier of two rules wins where both apply.

        Examples
        --------
        >>> DecisionGraphCPD.from_rules(
        ...     "risk",
        ...     {"age > 65 and smoker = yes": [0.4, 0.6], "otherwise": [0.9, 0.1]},
        ...     state_names={"risk": ["low", "high"], "smoker": ["no", "yes"]},
        ...     bins={"age": [65]},
        ... ).get_values()
        array([[0.9, 0.9, 0.9, 0.4],
               [0.1, 0.1, 0.1, 0.6]])
        """
        source = rules if like is None and isinstance(rules, Rules) else like
        learned, known_states = _known_to(source)
        schema = with_declared(learned, known_states, {})
        schema = with_declared(schema, state_names or {}, bins or {})
        if evidence is None and isinstance(rules, Rules):
            evidence = list(rules.state_names)[1:]
        family, values = table_of_rules(variable, rules, schema, evidence, first_match=first_match)
        states = {name: schema.states[schema.position[name]] for name in family}
        cpd = CPDFactory(states).make(cls, family, values)
        # Bare states must not displace what a network knows of a column. Only times need a scale.
        cpd.schema = schema.select(
            place
            for place, kept in enumerate(schema.variables)
            if kept.name in learned.position or kept.scale.is_time
        )
        return cpd

    @property
    def n_parameters(self) -> int:
        """The free parameters: for each leaf, one fewer than the variable has states."""
        return self.n_leaves * (int(self.variable_card) - 1)

    @property
    def leaf_counts(self) -> Floats | None:
        """The weight of the rows that each leaf was learned from, of shape (n_leaves, n_states).

        The leaves are in the order in which their columns first appear in `get_values`. A row with
        gaps is spread over its completions. It is None once the table has been edited, and for a
        CPD that was written by hand. An averaged node, and one from `to_discrete`, has its first
        rows in the states that it expects of them.

        A small count can reveal a single row. Copies, pickles and `save` keep the counts, but
        `export`, `from_tabular` and ``save(..., counts=False)`` leave them out.
        """
        node = self._counted_node()
        if node is None:
            return None
        own = node.leaf_counts
        assert own is not None
        if isinstance(node, Distilled) and node.pseudo_counts is not None:
            own = own + node.pseudo_counts

        # Learned leaves that got the same distribution are one leaf of the CPD.
        current = from_table(values_of(self))
        learned_leaves, columns = np.unique(node.leaf_of, return_index=True)
        counts = np.zeros(current.values.shape)
        np.add.at(counts, current.leaf_of.ravel()[columns], own[learned_leaves])
        counts.flags.writeable = False
        return counts

    def _counted_node(self) -> DecisionGraph | None:
        """Return the leaves as they were estimated, with their counts, unless they were edited."""
        parents = self.variables[1:]
        if self._learned is None or set(parents) != set(self._learned.parents):
            return None
        # pgmpy and users edit the values in place, so only a comparison can tell if they have.
        node = self._learned.over(parents)
        values = values_of(self)
        return node if np.array_equal(node.table().astype(values.dtype), values) else None

    def _keep_counts(self, node: DecisionGraph) -> None:
        """Remember the node that the table was made from, whose parents are in the same order."""
        if node.leaf_counts is not None:
            # In the narrowest integers, the leaves add little to the memory of the table.
            leaf_of = node.leaf_of.astype(np.min_scalar_type(len(node.values)))
            self._learned = _Learned(node._replace(leaf_of=leaf_of), self.variables[1:])

    def rules(
        self,
        data: pd.DataFrame | None = None,
        *,
        top: int | None = None,
        min_support: float | None = None,
        sample_weight: ArrayLike | None = None,
        missing_values: Collection[Hashable] | None = None,
        probabilities: bool = False,
    ) -> Rules:
        """Return the table as rules, of which every parent configuration meets exactly one.

        A table whose diagram would have over 200,000 paths is refused with a ValueError.

        Parameters
        ----------
        data
            If given, each rule also shows its support: how many of these rows are known to meet it.
            A latent parent needs a column too, such as each row's most probable class.
        top
            Keep only this many rules: those with the most support, which come first. Needs `data`.
        min_support
            Keep only the rules with at least this many rows, or this much weight. Needs `data`.
        sample_weight
            One weight for each row of `data`.
        missing_values
            Values that mark a missing cell in `data`, besides those that it was learned with.
        probabilities
            Whether to print every bin's probability. Otherwise a number that a fit cut into more
            than three bins shows its mean, and the range from its 10% to its 90% quantile.
        """
        support = optional_support(
            data, self.schema, states_of(self), sample_weight, missing_values
        )
        return self._rules(support, top, min_support, probabilities)

    def independencies(self) -> list[Independence]:
        """List the contexts in which some parents make no difference, the most general first."""
        with naming(self.variable):
            return self._graph().independencies()

    def copy(self) -> Self:
        """Return an independent copy of the same class."""
        copy = self.from_tabular(self)
        copy._learned = self._learned
        return copy

    @classmethod
    def get_random(cls, *args: Any, **kwargs: Any) -> Self:
        """Return random distributions, given the arguments of `TabularCPD.get_random`."""
        return cls.from_tabular(TabularCPD.get_random(*args, **kwargs))

    @classmethod
    def get_uniform(cls, *args: Any, **kwargs: Any) -> Self:
        """Return uniform distributions, given the arguments of `TabularCPD.get_uniform`."""
        return cls.from_tabular(TabularCPD.get_uniform(*args, **kwargs))

    def __repr__(self) -> str:
        return super().__repr__().replace("TabularCPD", type(self).__name__, 1)


def _known_to(
    source: Rules | TabularCPD | DiscreteBayesianNetwork | None,
) -> tuple[Schema, StateNames]:
    """Return how the table behind something was read, and the states that it has now."""
    if isinstance(source, DiscreteBayesianNetwork):
        return kept_schema(source), source.states
    schema = getattr(source, "schema", DecisionGraphCPD.schema)
    if isinstance(source, TabularCPD):
        return schema, states_of(source)
    if isinstance(source, Rules):
        return schema, source.state_names
    if source is not None:
        raise TypeError(f"like must be a discrete network or a CPD, not {type(source).__name__}.")
    return schema, {}


def build_cpds(
    schema: Schema, graphs: Sequence[DecisionGraph], *, sort_parents: bool = True
) -> list[DecisionGraphCPD]:
    """Build each graph's dense table, which keeps its counts.

    In a plain network, pgmpy's `fit_update` scrambles a CPD whose parents are not sorted.
    """
    factory = CPDFactory(schema.state_names)
    cpds = []
    for graph in graphs:
        learned = _Learned(graph, [schema.names[parent] for parent in graph.parents])
        parents = sorted_labels(learned.parents) if sort_parents else learned.parents
        node = learned.over(parents)
        cpd = factory.make(DecisionGraphCPD, [schema.names[graph.child], *parents], node.table())
        cpd.schema = schema  # A plain pgmpy network gets nothing from an estimator but its CPDs.
        cpd._keep_counts(node)
        cpds.append(cpd)
    return cpds
