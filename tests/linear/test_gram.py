"""The Gram matrix and its sweep, against statsmodels."""

from itertools import permutations

import numpy as np
import pandas as pd
import pytest
import statsmodels.formula.api as smf
from statsmodels.multivariate.manova import MANOVA

from pgmpy_local.linear.gram import Gram
from tests.examples import random_frame, read_mixed


def mixed_frame(seed):
    rng = np.random.default_rng(seed)
    frame = random_frame(rng, [3, 4, 2, 3], 300).map(lambda code: "abcd"[code])
    frame["x"] = rng.normal(size=300) + (frame["v0"] == "a")
    frame["y"] = rng.normal(size=300) + 0.2 * frame["x"] + 0.5 * (frame["v1"] == "b")
    return frame


def f_test(frame, child, parents, candidate):
    position = frame.columns.get_loc
    tests = Gram.of(read_mixed(frame)).f_tests(
        position(child), tuple(map(position, parents)), np.array([position(candidate)])
    )
    return np.ravel(tests)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("parents", "candidate"), [((), "x"), (("v0",), "x"), (("x", "v2"), "v1"), (("v0", "v1"), "v3")]
)
def test_partial_f_and_adjusted_r2(seed, parents, candidate):
    check_partial_f(mixed_frame(seed), parents, candidate)


def test_rows_are_summed_over_several_chunks():
    frame = mixed_frame(0).sample(3_000, replace=True, random_state=0, ignore_index=True)
    # With 1,000 more columns, a chunk has about 2,000 rows.
    unused = pd.DataFrame(np.random.default_rng(0).normal(size=(3_000, 1_000))).add_prefix("z")
    check_partial_f(frame.join(unused), ("x", "v2"), "v3")


def check_partial_f(frame, parents, candidate):
    formula = " + ".join(["y ~ 1", *parents])
    less, more = (smf.ols(f, frame).fit() for f in (formula, f"{formula} + {candidate}"))
    statistic, p_value, df1 = more.compare_f_test(less)
    expected = [statistic, df1, more.df_resid, p_value, more.rsquared_adj - less.rsquared_adj]
    np.testing.assert_allclose(f_test(frame, "y", parents, candidate), expected, rtol=1e-8)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("candidate", ["v3", "x"])
def test_pillai(seed, candidate):
    frame = mixed_frame(seed).assign(v1=np.random.default_rng(seed).choice([*"abcd"], 300))
    outputs = pd.get_dummies(frame["v1"], drop_first=True, dtype=float)
    manova = MANOVA.from_formula(f"b + c + d ~ v0 + y + {candidate}", frame.join(outputs))
    row = manova.mv_test()[candidate]["stat"].loc["Pillai's trace"]
    expected = row[["F Value", "Num DF", "Den DF", "Pr > F"]].astype(float)
    np.testing.assert_allclose(f_test(frame, "v1", ["v0", "y"], candidate)[:4], expected, rtol=1e-8)


def test_score_is_the_likelihood_with_twice_the_bic_penalty():
    frame = mixed_frame(0)
    gram = Gram.of(read_mixed(frame))
    less, more = smf.ols("y ~ 1", frame).fit(), smf.ols("y ~ x + v1", frame).fit()
    gain = more.llf - less.llf - more.df_model * np.log(300)
    assert gram.score(5, (4, 1)) - gram.score(5, ()) == pytest.approx(gain)
    assert gram.score_additions(5, (4,), np.array([1])) == pytest.approx(gram.score(5, (1, 4)))


def test_collinear_columns_cost_no_degrees_of_freedom():
    frame = mixed_frame(0).assign(is_a=lambda f: f["v0"] == "a", twice=lambda f: 2 * f["x"])
    assert f_test(frame, "y", ["is_a"], "v0")[1] == frame["v0"].nunique() - 2
    assert f_test(frame, "y", ["x"], "twice").tolist() == [0, 0, 0, 1, 0]
    assert f_test(frame, "twice", ["y"], "x")[[0, 3]].tolist() == [np.inf, 0]
    assert f_test(frame, "twice", ["x"], "y")[3] == 1


@pytest.mark.parametrize("seed", range(8))
def test_compiled_forward_selection(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(
        rng.normal(size=(80, 9)) @ (rng.random((9, 9)) < 0.3) + rng.random((80, 9))
    )
    frame = frame.add_prefix("x")
    gram = Gram.of(read_mixed(frame))

    def p_values(columns):
        return smf.ols("x0 ~ " + "+".join(f"x{c}" for c in columns), frame).fit().pvalues.to_numpy()

    added = []
    while rest := {c: p_values([*added, c])[-1] for c in range(1, 9) if c not in added}:
        if min(rest.values()) > 0.01:
            break
        added.append(min(rest, key=rest.get))
    assert gram.forward(0, np.arange(1, 9), 0.01).tolist() == added


def test_an_exact_sum_scores_alike_whichever_term_is_its_child():
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(500, 2)) * [1, 30])
    gram = Gram.of(read_mixed(frame.assign(total=frame.sum(axis=1))))
    scores = [
        gram.score(a, ()) + gram.score(b, (a,)) + gram.score(c, (a, b))
        for a, b, c in permutations(range(3))
    ]
    assert scores == pytest.approx([scores[0]] * 6, abs=1e-6)


@pytest.mark.parametrize("seed", range(5))
def test_a_small_difference_of_large_columns_is_kept_and_found_exact(seed):
    start, load, noise = np.random.default_rng(seed).normal(size=(3, 500))
    frame = pd.DataFrame({"start": 1e7 * start, "load": load, "taken": 30 * (load + noise)})
    frame["end"] = frame["start"] + frame["taken"]
    expected = smf.ols("taken ~ start + load", frame).fit().tvalues["load"] ** 2
    assert f_test(frame, "end", ["start"], "load")[0] == pytest.approx(expected, rel=1e-3)
    assert f_test(frame, "taken", ["start"], "end")[0] == np.inf
    assert f_test(frame, "taken", ["start", "end"], "load")[3] == 1


def test_forward_selection_starts_from_the_required_and_skips_copies():
    a, b, c, noise = np.random.default_rng(0).normal(size=(4, 300))
    gram = Gram.of(read_mixed(pd.DataFrame(np.c_[2 * a + b + noise, a, 3 * a, b, c])))
    assert gram.forward(0, np.arange(1, 5), 0.001, required=(4,)).tolist() == [4, 1, 3]
    assert gram.forward(0, np.arange(1, 5), 1).tolist() == [1, 3, 4]


def test_refuses_too_many_columns():
    frame = pd.DataFrame(np.indices((1_000, 83))[0] % 100).astype("category")
    with pytest.raises(ValueError, match="8,217 columns, past the limit of 8,192"):
        Gram.of(read_mixed(frame))
