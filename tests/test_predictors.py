import pandas as pd
import pytest

from pgmpy_local import DecisionGraphClassifier, PossibilisticClassifier

pytestmark = pytest.mark.parametrize("kind", [DecisionGraphClassifier, PossibilisticClassifier])

X = pd.DataFrame({"site": ["A", "G", "A", "N"] * 10})
CORVID = {"corvid": {"crow", "rook"}}


@pytest.mark.parametrize("container", [list, pd.Series])
@pytest.mark.parametrize("either", [set, frozenset, list])
def test_sets_of_labels_are_refused(kind, either, container):
    y = container(["crow", "rook", "gull", either(["crow", "rook"])] * 10)
    with pytest.raises(ValueError, match=r"y holds sets or lists.*learn a network"):
        kind().fit(X, y)


@pytest.mark.parametrize(
    ("labels", "state_sets"),
    [
        (["crow", "rook", "gull", "corvid"], CORVID),
        (["crow", "rook", "gull", "corvid"], {"bird": CORVID}),
        (["owl", "tit", "gull", "corvid"], {"bird": CORVID}),
        ([1, 2, 3, "low"], {"bird": {"low": {1, 2}}}),
        ([1, 2, 3, 9], {9: {1, 2}}),
        ([1, 2, 3, "<3"], {"<3": pd.Interval(0, 3)}),
    ],
)
def test_codes_for_labels_are_refused(kind, labels, state_sets):
    with pytest.raises(ValueError, match=rf"y holds {labels[-1]!r}.*state_sets.*learn a network"):
        kind(state_sets=state_sets).fit(X, pd.Series(labels * 10, name="bird"))


@pytest.mark.parametrize("state_sets", [{"N": {"A", "G"}}, {"site": {"N": {"A", "G"}}}])
@pytest.mark.parametrize("name", ["junction", "site"])
def test_a_code_of_the_features_may_be_a_class(kind, state_sets, name):
    y = pd.Series(["EI", "N"] * 20, name=name)
    classifier = kind(state_sets=state_sets).fit(X, y)
    assert classifier.predict(X[:2]).tolist() == ["EI", "N"]
