"""Who calls their marriage a happy one? Learn a network from a survey, read it, and query it.

The data is from Ray Fair's "A Theory of Extramarital Affairs" (1978). statsmodels ships it.
"""

import warnings

from statsmodels.datasets import fair

from pgmpy_local import DecisionGraphSearch

with warnings.catch_warnings(action="ignore", category=FutureWarning):
    from pgmpy.inference import VariableElimination  # It imports modules that pgmpy deprecates.

women = fair.load_pandas().data

search = DecisionGraphSearch().fit(women)
print(search.summary(), end="\n\n")

model = search.model_  # A pgmpy DiscreteBayesianNetwork.
print("How they rate their marriage, from 1 to 5:")
print(model.get_cpds("rate_marriage").rules(women), end="\n\n")

print("The ratings of the strongly religious:")
print(VariableElimination(model).query(["rate_marriage"], evidence={"religious": 4}))
