from itertools import product

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import cross_val_score
from sklearn.utils.estimator_checks import (
    check_dataframe_column_names_consistency,
    parametrize_with_checks,
)

from pgmpy_local import PossibilisticClassifier
from tests.examples import blur

N_STATES = 3


@parametrize_with_checks([PossibilisticClassifier()])
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("PossibilisticClassifier", PossibilisticClassifier())


def signs(rng, n_rows, n_features=3, noise=0.3, n_classes=N_STATES):
    """Draw features that each follow the class."""
    y = rng.integers(n_classes, size=n_rows)
    is_noise = rng.random((n_rows, n_features)) < noise
    cells = np.where(is_noise, rng.integers(N_STATES, size=is_noise.shape), y[:, None] % N_STATES)
    return pd.DataFrame(cells).add_prefix("x"), y


def allowed(cell):
    if cell is None:
        return range(N_STATES)
    return cell if isinstance(cell, set) else [cell]


def log_ratios_by_filling(X, y):
    """Yield, for every filling of the training cells, the log ratios of the classes' shares."""
    for filling in product(*map(allowed, X.to_numpy().ravel())):
        shares = []
        for column in np.reshape(filling, X.shape).T:
            counts = [np.bincount(column[y == label], None, N_STATES) for label in np.unique(y)]
            shares.append(np.log([(own + 1 / N_STATES) / (own.sum() + 1) for own in counts]).T)
        shares = np.array(shares)
        yield shares[..., :, None] - shares[..., None, :]  # (n_features, n_states, leader, rival)


@pytest.mark.parametrize("seed", range(8))
def test_sets_equal_the_enumeration_of_all_fillings(seed):
    rng = np.random.default_rng(seed)
    X, y = signs(rng, 36, n_features=2, noise=0.4, n_classes=3 + seed % 2)
    if seed >= 4:
        X["x1"] = rng.permutation(X["x1"])
    X = X.astype(object)
    for cell in None, None, {0, 1}, {1, 2}, {0, 2}, None:
        X.iat[rng.integers(len(X)), rng.integers(2)] = cell
    classifier = PossibilisticClassifier().fit(X, y)

    ratios = np.array(list(log_ratios_by_filling(X, y)))
    weights = classifier.feature_weights_.to_numpy()[:, None, None, None]
    # What a filling says for the rival, beyond what all fillings say, counts in full.
    for_rival = np.maximum(-ratios, 0)
    added = for_rival - for_rival.min(axis=0)
    terms = weights * (ratios + added) - added
    log_prior = np.log(np.bincount(y) + 1)

    rows = list(product([0, 1, 2, {0, 1}, {1, 2}, None], repeat=2))
    expected = []
    for row in rows:
        leads = [terms[:, 0, a] + terms[:, 1, b] for a, b in product(*map(allowed, row))]
        leads = np.concatenate(leads) + log_prior[:, None] - log_prior
        beats = (leads > 1e-9).all(axis=0)
        expected.append(set(np.flatnonzero(~beats.any(axis=0))))

    assert len(set(map(len, expected))) > 1
    new = pd.DataFrame(rows, columns=X.columns, dtype=object)
    assert classifier.predict_set(new).tolist() == expected


@pytest.mark.parametrize("seed", range(3))
def test_the_set_holds_the_prediction_and_no_more_for_precise_cells(seed):
    X, y = signs(np.random.default_rng(seed), 400, n_features=5)
    classifier = PossibilisticClassifier().fit(X, y)
    assert classifier.predict_set(X).tolist() == [{label} for label in classifier.predict(X)]

    X = blur(X.astype("category"), 0.3, seed)
    classifier.fit(X, y)
    assert all(map(set.__contains__, classifier.predict_set(X), classifier.predict(X)))


def test_a_cell_that_is_hidden_for_its_value_leaves_both_classes_open():
    """In training, the sick hid their sign. Later it is the healthy who hide it."""
    rng = np.random.default_rng(0)
    is_sick = rng.random(1_000) < 0.5
    X = pd.DataFrame({"sign": np.where(is_sick ^ (rng.random(1_000) < 0.05), "yes", "no")})
    X = X.mask((X == "yes") & (rng.random(X.shape) < 0.5))
    classifier = PossibilisticClassifier().fit(X, np.where(is_sick, "sick", "well"))
    sets = classifier.predict_set(pd.DataFrame({"sign": ["yes", "no", None]}))
    assert sets.tolist() == [{"sick"}, {"well"}, {"sick", "well"}]


def assert_sets_hold_the_answers_of_the_true_filling(X, y, is_hidden):
    truth = PossibilisticClassifier().fit(X, y).predict(X)
    classifier = PossibilisticClassifier().fit(X.mask(is_hidden), y)
    # The hiding must be what misleads the best guess.
    assert (classifier.predict(X) != truth).any()
    assert all(map(set.__contains__, classifier.predict_set(X), truth))


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(("n_tests", "share_ill"), [(1, 0.4), (4, 0.1)])
def test_tests_that_the_ill_hide_count_though_the_seen_ones_look_alike(seed, n_tests, share_ill):
    """If few are ill, it takes several positive tests together to outweigh that."""
    rng = np.random.default_rng(seed)
    is_ill = rng.random((4_000, 1)) < share_ill
    is_positive = rng.random((4_000, n_tests)) < np.where(is_ill, 0.7, 0.2)
    is_hidden = is_ill & is_positive & (rng.random(is_positive.shape) < 0.893)
    X = pd.DataFrame(np.where(is_positive, "pos", "neg"))
    y = np.where(is_ill.ravel(), "ill", "ok")
    assert_sets_hold_the_answers_of_the_true_filling(X, y, is_hidden)


@pytest.mark.parametrize("seed", range(3))
def test_classes_that_hide_opposite_states_equally_often_are_left_open(seed):
    rng = np.random.default_rng(seed)
    y = rng.random(4_000) < 0.4
    X = pd.DataFrame({"sign": y ^ (rng.random(4_000) < 0.25)}).astype("category")
    is_hidden = (X["sign"] == y) & (rng.random(4_000) < 2 / 3)
    assert_sets_hold_the_answers_of_the_true_filling(X, y, is_hidden.to_frame())


def test_high_numbers_that_one_class_hides_count():
    rng = np.random.default_rng(0)
    is_rich = rng.random(4_000) < 0.4
    is_high = is_rich & (rng.random(4_000) < 0.6)
    X = pd.DataFrame({"income": rng.normal(50, 10, 4_000) + 30 * is_high})
    assert_sets_hold_the_answers_of_the_true_filling(X, is_rich, is_high[:, None])


def test_a_category_that_is_always_hidden_counts():
    y = np.repeat(["ok", "ill"], [60, 40])
    X = pd.DataFrame({"test": pd.Categorical(["neg"] * 70 + ["pos"] * 30)})
    truth = PossibilisticClassifier().fit(X, y)
    classifier = PossibilisticClassifier().fit(X.mask(X == "pos"), y)
    assert truth.predict(X[-1:]).tolist() == ["ill"]
    assert "ill" in classifier.predict_set(X[-1:])[0]


def test_copies_share_a_weight_and_noise_gets_next_to_none():
    rng = np.random.default_rng(0)
    X, y = signs(rng, 1_000, n_features=2)
    X = X.assign(copy=X["x0"], noise=rng.integers(5, size=1_000), key=rng.permutation(1_000) // 2)
    weights = PossibilisticClassifier(bins=None).fit(X, y).feature_weights_
    assert weights["x0"] + weights["copy"] == pytest.approx(1, abs=0.15)
    assert weights["x1"] > 0.85
    assert weights[["noise", "key"]].max() < 0.1


@pytest.mark.parametrize(("label", "n_blank"), [(9, 20), (9, 2_000), (0, 1_000)])
def test_records_that_hold_only_a_label_do_not_outvote_the_others(label, n_blank):
    X, y = signs(np.random.default_rng(0), 1_000, noise=0.1)
    padded = X.reindex(range(1_000 + n_blank))
    classifier = PossibilisticClassifier().fit(padded, [*y, *[label] * n_blank])
    assert classifier.score(X, y) > 0.95


def test_the_class_is_the_only_parent_of_every_feature():
    X, y = signs(np.random.default_rng(0), 200)
    model = (
        PossibilisticClassifier().fit(X.assign(same=1, empty=None), pd.Series(y, name="y")).model_
    )
    assert list(model.edges) == [("y", name) for name in [*X, "same", "empty"]]


def test_codes_and_markers_are_read_as_sets():
    X, y = signs(np.random.default_rng(0), 200)
    X = X.map("ACG".__getitem__).astype(object)
    coded, written_out = X.copy(), X.copy()
    for row in range(0, 200, 7):
        coded.iloc[row, :2] = "R", "?"
        written_out.iloc[row, :2] = {"A", "G"}, None
    classifier = PossibilisticClassifier(state_sets={"R": {"A", "G"}}, missing_values=["?"])
    expected = PossibilisticClassifier().fit(written_out, y).predict_set(written_out)
    assert classifier.fit(coded, y).predict_set(coded).tolist() == expected.tolist()


def test_a_new_value_counts_as_missing():
    X, y = signs(np.random.default_rng(0), 200, n_features=1)
    classifier = PossibilisticClassifier().fit(X.map(str), y)
    with pytest.warns(UserWarning, match="'new'"):
        assert classifier.predict_set(pd.DataFrame({"x0": ["new"]})).tolist() == [{0, 1, 2}]


def test_numbers_are_binned():
    assert cross_val_score(PossibilisticClassifier(), *load_wine(return_X_y=True)).mean() > 0.9
