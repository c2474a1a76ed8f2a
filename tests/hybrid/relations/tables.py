"""Find the relations of a table as the learner does, and name them by its columns."""

import networkx as nx
import pandas as pd
from pgmpy.causal_discovery import ExpertKnowledge

from pgmpy_local.data import Schema
from pgmpy_local.hybrid.learning.profiles import profile_of
from pgmpy_local.hybrid.relations import find_relations
from pgmpy_local.model.hybrid.network import numbers_of
from pgmpy_local.structure.constraints import Constraints


class Found:
    """`formulas` has (constant, factors by parent) by child. Some children are `products`."""

    def __init__(self, table, weights=None, max_indegree=None, **knowledge):
        table = pd.DataFrame(table)
        self.names = list(table)
        data = Schema.fit(table, weights)
        profiles = [profile_of(data, position) for position in range(len(self.names))]
        axes = [profile.axes[0] for profile in profiles]
        knowledge = ExpertKnowledge(**knowledge) if knowledge else None
        self.constraints = Constraints(self.names, knowledge, max_indegree)
        numbers = numbers_of(data, axes)
        self.relations = find_relations(numbers, weights, axes, data.schema, self.constraints)
        self.formulas = {}
        self.products = set()
        for child, (parents, formula) in self.relations.formulas.items():
            factors = self._named(zip(parents, formula.factors, strict=True))
            self.formulas[self.names[child]] = formula.constant, factors
            if formula.is_product:
                self.products.add(self.names[child])

    def order(self):
        """The columns in their order, as far as the precedences allow. A cycle raises."""
        graph = self.constraints.precedence()
        graph.add_edges_from(self.relations.precedences)
        return [self.names[variable] for variable in nx.lexicographical_topological_sort(graph)]

    def bounds(self, order=None):
        """Each bound as (child, "<=" or ">=", constant, factors by parent)."""
        along = self.constraints.along(order or self.order())
        return [
            (name, "<=" if bound.is_upper else ">=", bound.constant, self._named(bound.terms))
            for name in along.order
            for bound in self.relations.bounds(self.names.index(name), along)
        ]

    def _named(self, terms):
        return {self.names[variable]: factor for variable, factor in terms}


def buildings(rng, n_rows=400):
    built = rng.integers(1900, 1980, n_rows)
    life = rng.geometric(0.05, n_rows) + rng.integers(0, 9, n_rows)
    return pd.DataFrame({"closed": built + life, "built": built, "life": life})


def sales(rng, n_rows=400):
    price = rng.uniform(1, 50, n_rows).round(2)
    quantity = rng.integers(0, 15, n_rows)
    return pd.DataFrame({"total": price * quantity, "price": price, "quantity": quantity})


def stages(rng, n_rows=400):
    """Three rising numbers of either sign."""
    times = rng.normal(0, 5, n_rows) + rng.exponential(size=(3, n_rows)).cumsum(axis=0)
    return pd.DataFrame(times.T, columns=["first", "second", "third"])


def dummies(rng, sizes, n_rows=1000, drop_first=False):
    """A group of each size, whose names start with a letter of its own, in shuffled columns."""
    groups = [
        pd.get_dummies(rng.integers(size, size=n_rows), prefix=letter, drop_first=drop_first)
        for letter, size in zip("abcdef", sizes, strict=False)
    ]
    return pd.concat(groups, axis=1).sample(frac=1, axis=1, random_state=0)


def unrelated(rng, n_rows, n_columns):
    """Flags, amounts, counts, ratings and mostly zeros, on all kinds of scale."""
    kinds = [
        lambda: rng.random(n_rows) < rng.choice([0.02, 0.1, 0.5]),
        lambda: rng.lognormal(rng.normal(0, 2), rng.uniform(0.2, 2), n_rows).round(2),
        lambda: rng.poisson(rng.lognormal(), n_rows),
        lambda: rng.normal(rng.normal(0, 3), 1, n_rows),
        lambda: rng.integers(1, 6, n_rows),
        lambda: rng.integers(1, 50, n_rows) * (rng.random(n_rows) < 0.1),
    ]
    return pd.DataFrame({f"x{i}": kinds[i % len(kinds)]() for i in range(n_columns)})


def with_gaps(table, rng, share=0.2):
    return table.astype(float).mask(rng.random(table.shape) < share)
