"""Who calls their marriage a happy one? Learn a network from a survey, read it, and query it.

The data is from Ray Fair's "A Theory of Extramarital Affairs" (1978). statsmodels ships it.
"""

import warnings

from statsmodels.datasets import fair

from pgmpy_local import DecisionGraphSearch

with warnings.catch_warnings(action="ignore", category=FutureWarning):
    from pgmpy.inference import VariableElimination  # It imports modules that pgmpy deprecates.

survey = fair.load_pandas().data
women = survey[["rate_marriage", "children"]].astype(int).assign(affair=survey["affairs"] > 0)

search = DecisionGraphSearch().fit(women)
print(search.summary(), end="\n\n")

model = search.model_  # A pgmpy DiscreteBayesianNetwork.
print("How many children they have:")
print(model.get_cpds("children").rules(women), end="\n\n")

print("The chance of an affair at a rating of 2:")
print(VariableElimination(model).query(["affair"], evidence={"rate_marriage": 2}))
