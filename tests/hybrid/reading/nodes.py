"""Nodes of every kind on learned-looking scales, and a reader that takes their rules literally."""

import re

import numpy as np
import pandas as pd

from pgmpy_local.data import Variable
from pgmpy_local.data.scales import Scale
from pgmpy_local.data.steps import Step
from pgmpy_local.hybrid import HybridCPD
from pgmpy_local.model.hybrid import Axis, Split, Warp
from tests.hybrid.builders import Column, continuous, nominal, plain, regression

DAY = 86_400


def scaled(name, centre, unit, **axis):
    return continuous(name, curve=Warp.straight(centre, unit), **axis)


def time(name, zero, centre, unit):
    """A column of whole days, which are dates or durations as `zero` is."""
    step = Step(0, DAY)
    axis = Axis(step=step, resolution=DAY, curve=Warp.straight(centre * DAY, unit * DAY))
    return Column(Variable(name, scale=Scale(zero, step)), axis)


def centred(cpd, *centres):
    """Give each leaf its typical row."""
    leaves = cpd.law.leaves._replace(centres=np.array(centres, dtype=float))
    return HybridCPD(cpd.schema, cpd.axes, cpd.law._replace(leaves=leaves))


def warp(knots, heights):
    return Warp(np.array(knots, dtype=float), np.array(heights, dtype=float))


SMOKER = plain(nominal("smoker", ["no", "yes"]), [0.7, 0.3])
REGION = plain(nominal("region", ["east", "north", "south", "west"]), [0.25] * 4)
AGE = regression(scaled("age", 40, 14, decimals=0))
BMI = regression(scaled("bmi", 30, 6))
CARAT = regression(scaled("carat", -0.4, 0.6, log_shift=0.0))
BUILT = regression(time("built", pd.Timestamp(0), 18_262, 400))
STAY = regression(time("stay", pd.Timedelta(0), 10, 3))

# In units of 1,000, that is -2,000 + 250 age for others, and 2,100 + 260 age + 1,400 bmi.
CHARGES = centred(
    regression(
        scaled("charges", 0, 1_000),
        [SMOKER, AGE, BMI],
        leaves=[(8, [0, 3.5, 0], 1.5), (54.5, [0, 3.64, 8.4], 3)],
        splits=[Split(0, 0.5, ~0, ~1)],
    ),
    [0, 40, 30],
    [1, 40, 30],
)


def given(cpd, **row):
    """The law's own distribution in one row of numbers."""
    pairs = zip(cpd.evidence, cpd.axes[1:], strict=True)
    return cpd.law.given([axis.values(np.array([float(row[name])])) for name, axis in pairs], 1)


def quantile(cpd, share, **row):
    return given(cpd, **row).quantiles(np.array([share]))[0]


def evaluate(text, **row):
    """Work out the right side of a printed equation, as a reader with a calculator would."""
    text = re.sub(r"(?<=\d),(?=\d{3})", "", text)

    def choose(match):
        operator, name = match[1], re.search(r"if (\w+)", match[2])[1]
        for case in re.split(r", (?=-?[\d.]+ if)", match[2]):
            number, condition = case.split(" if ")
            is_listed = row[name] in re.findall(r"\w+", condition)
            if is_listed != bool(re.search("!=|not in", condition)):
                return f"{operator} ({number})"
        return f"{operator} {int(operator == '*')}"

    text = re.sub(r"([+*]) \(([^()]* if [^()]*)\)", choose, text)
    text = re.sub(r"(?<=\d) (?=[a-z(])", " * ", text).replace("^", "**")
    return eval(text, {"ln": np.log, "exp": np.exp}, row)


def sides(rule):
    """The printed prediction, and the printed noise."""
    last = " ".join(rule.sentence.statements[-1])
    right = re.split(r" = | is about | are about ", last, maxsplit=1)[1]
    prediction, _, noise = right.partition(", give or take ")
    return prediction, noise
