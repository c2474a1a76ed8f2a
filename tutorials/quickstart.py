"""Who voted for whom in 1996? Learn a network from a survey, read its rules, and query it.

The data is an extract of the American National Election Studies that statsmodels ships.
"""

import warnings

import pandas as pd
from statsmodels.datasets import anes96

from pgmpy_local import DecisionGraphSearch

with warnings.catch_warnings(action="ignore", category=FutureWarning):
    from pgmpy.inference import VariableElimination  # It imports modules that pgmpy deprecates.

survey = anes96.load_pandas().data
parties = ["Democrat", "independent", "Republican"]
sides = ["left", "centre", "right"]

voters = pd.DataFrame(
    {
        "views": pd.cut(survey["selfLR"], [0, 3, 4, 7], labels=sides),
        "party": pd.cut(survey["PID"], [-1, 2, 3, 6], labels=parties),
        "vote": survey["vote"].map({0: "Clinton", 1: "Dole"}),
    }
)

search = DecisionGraphSearch().fit(voters)
print(search.summary(), end="\n\n")

model = search.model_  # A pgmpy DiscreteBayesianNetwork.
for cpd in model.get_cpds():
    print(cpd.rules(voters), end="\n\n")

print("The party of a Clinton voter with right-wing views:")
print(VariableElimination(model).query(["party"], {"views": "right", "vote": "Clinton"}))
