"""Who voted for whom in 1996? Learn a network from a survey, read its rules, and query it.

The data is an extract of the American National Election Studies that statsmodels ships.
"""

import warnings

import pandas as pd
from statsmodels.datasets import anes96

from pgmpy_local import K2Search

with warnings.catch_warnings(action="ignore", category=FutureWarning):
    from pgmpy.inference import VariableElimination  # It imports modules that pgmpy deprecates.

survey = anes96.load_pandas().data
PARTIES = ["strong Dem", "weak Dem", "lean Dem", "neither", "lean Rep", "weak Rep", "strong Rep"]


def politics(scale: pd.Series) -> pd.Series:
    """Group a seven-point scale from left to right."""
    return pd.cut(scale, [0, 3, 4, 7], labels=["left", "centre", "right"])


# K2Search takes the columns in order, so causes come before their effects.
voters = pd.DataFrame(
    {
        "views": politics(survey["selfLR"]),
        "party": pd.Categorical.from_codes(survey["PID"].astype(int), PARTIES),
        "sees_Clinton": politics(survey["ClinLR"]),
        "vote": survey["vote"].map({0: "Clinton", 1: "Dole"}),
    }
)

model = K2Search().fit(voters).model_  # A pgmpy DiscreteBayesianNetwork.
for cpd in model.get_cpds():
    print(cpd.rules(voters), end="\n\n")

print("The vote of someone with right-wing views who sees Clinton in the centre:")
print(VariableElimination(model).query(["vote"], {"views": "right", "sees_Clinton": "centre"}))
