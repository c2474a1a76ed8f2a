"""The numerical parts of a fit, against finite differences, dense algebra and statsmodels."""

import numpy as np
import pytest
import statsmodels.api as sm
from scipy.special import expit, log_softmax
from scipy.stats import logistic
from statsmodels.miscmodels.ordinal_model import OrderedModel

from pgmpy_local.hybrid.learning import regions
from pgmpy_local.hybrid.learning.columns import CONSTANT, Regressors
from pgmpy_local.hybrid.learning.fitting import Fit
from pgmpy_local.hybrid.learning.likelihoods import Intervals, States
from pgmpy_local.hybrid.learning.regions import ROOT, Regions
from pgmpy_local.hybrid.learning.scanning import Scanner
from pgmpy_local.hybrid.learning.selection import Entry, select, without_idle
from pgmpy_local.hybrid.learning.terms import Design, Terms
from pgmpy_local.hybrid.learning.warps import fit_warp
from pgmpy_local.model.hybrid import Warp

N_ROWS = 3_000
CUTS = np.linspace(-1, 1, 5)
X, Z, LABEL = 1, 2, 3
ONES = np.ones(N_ROWS)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def regressors(rng):
    """The constant, two numbers, and a label of three states."""
    x, z = rng.normal(size=(2, N_ROWS))
    label = rng.integers(3, size=N_ROWS)
    zeros = np.zeros(N_ROWS)
    return Regressors(
        values=np.column_stack([ONES, x, z, ONES]),
        slots=np.column_stack([zeros, zeros, zeros, label]).astype(np.uint16),
        bins=np.column_stack([zeros, *CUTS.searchsorted([x, z]), label]).astype(np.uint8),
        widths=np.array([1, 1, 1, 3]),
        n_cuts=np.array([0, 5, 5, 3]),
    )


def fine(responses):
    return Intervals.of(responses - 1e-4, responses + 1e-4, ONES)


def fitted(likelihood, regressors, *columns):
    intercepts = [(ROOT, CONSTANT, channel) for channel in range(len(likelihood.start()))]
    return Fit.of(likelihood, regressors, Terms.of(intercepts + [(ROOT, c, 0) for c in columns]))


def numeric_gradient(function, outputs):
    gradient = np.empty(outputs.shape)
    for place in np.ndindex(outputs.shape[1:]):
        step = np.zeros(outputs.shape[1:])
        step[place] = 1e-5
        gradient[:, *place] = (function(outputs + step) - function(outputs - step)) / 2e-5
    return gradient


def test_intervals_have_the_chances_and_gradients_of_logistic_noise(rng):
    starts = rng.normal(size=50)
    ends = starts + rng.choice([1e-3, 1, np.inf], 50)
    outputs = rng.normal(0, 0.5, (50, 2, 1))

    def log_chances(outputs):
        law = logistic(outputs[:, 0, 0], np.exp(outputs[:, 1, 0]))
        return np.log(law.cdf(ends) - law.cdf(starts))

    at = Intervals.of(starts, ends, ONES[:50]).derivatives(outputs)
    np.testing.assert_allclose(at.log_chances, log_chances(outputs), atol=1e-9)
    np.testing.assert_allclose(at.gradients, numeric_gradient(log_chances, outputs), atol=1e-4)


@pytest.mark.parametrize("n_states", [2, 4])
def test_states_have_the_chances_and_gradients_of_a_softmax(rng, n_states):
    codes = rng.integers(n_states, size=50)
    outputs = rng.normal(size=(50, 1, 1 if n_states == 2 else n_states))

    def log_chances(outputs):
        logits = np.pad(outputs[:, 0], [(0, 0), (n_states - outputs.shape[2], 0)])
        return log_softmax(logits, axis=1)[np.arange(50), codes]

    at = States(codes, n_states, ONES[:50]).derivatives(outputs)
    np.testing.assert_allclose(at.log_chances, log_chances(outputs))
    np.testing.assert_allclose(at.gradients, numeric_gradient(log_chances, outputs), atol=1e-7)


@pytest.mark.parametrize(("n_channels", "n_states"), [(2, 1), (1, 1), (1, 3)])
def test_a_design_is_its_dense_matrix(rng, regressors, n_channels, n_states):
    tree = Regions.whole(N_ROWS).split({ROOT: regions.Test(X, 2)}, regressors)
    tree = tree.split({2: regions.Test(LABEL, 1)}, regressors)
    x, z = regressors.values[:, [X, Z]].T
    dummies = np.eye(3)[regressors.slots[:, LABEL]].T
    last = n_channels - 1
    keys = [(ROOT, CONSTANT, 0), (ROOT, Z, last), (1, LABEL, 0), (2, X, 0), (4, Z, last)]
    design = Design.of(regressors, tree, Terms.of(keys, [0, 0, 0, 0.5, 0]))
    is_rest = (x > 0) & (dummies[1] == 0)
    matrix = np.array([ONES, z, *(dummies * (x <= 0)), (x - 0.5) * (x > 0), z * is_rest])
    channels = np.array([0, last, 0, 0, 0, 0, last])
    assert (tree.on(regressors).ends == tree.ends).all()

    coefficients = rng.normal(0, 0.2, (n_states, 7))
    outputs = design.outputs(coefficients, n_channels)
    for channel in range(n_channels):
        expected = (coefficients * (channels == channel)) @ matrix
        np.testing.assert_allclose(outputs[:, channel], expected.T, atol=1e-12)

    weights = rng.random(N_ROWS)
    codes = rng.integers(max(n_states, 2), size=N_ROWS)
    likelihood = fine(z) if n_channels == 2 else States(codes, max(n_states, 2), ONES)
    at = likelihood.derivatives(outputs)
    gradient, curvature = design.derivatives(at, weights)
    by_slot = at.gradients[:, channels]
    by_pair = at.curvatures[:, channels[:, None] + channels]
    np.testing.assert_allclose(gradient, np.einsum("r,ir,ris->si", weights, matrix, by_slot))
    expected = np.einsum("r,ir,jr,rijs->sij", weights, matrix, matrix, by_pair)
    np.testing.assert_allclose(curvature, expected, atol=1e-9)


def test_given_terms_are_those_of_statsmodels_logit(rng, regressors):
    columns = regressors.values[:, :3]
    codes = (rng.random(N_ROWS) < expit(columns @ [-1, 0.8, 0.05])).astype(int)
    fit = fitted(States(codes, 2, ONES), regressors, X, Z)
    expected = sm.Logit(codes, columns).fit(disp=False)
    np.testing.assert_allclose(fit.coefficients[0], expected.params, atol=expected.bse.min() / 10)


def test_a_warp_with_a_knot_at_each_edge_is_an_ordered_logit(rng, regressors):
    x = regressors.values[:, X]
    codes = np.digitize(x + rng.logistic(size=N_ROWS), [-2, -1.7, 0.5, 1.5])
    expected = OrderedModel(codes, x, distr="logit").fit(disp=False, method="bfgs")
    edges = np.array([-np.inf, 0.5, 1.5, 2.5, 3.5, np.inf])
    cells = Intervals.of(edges[codes], edges[codes + 1], ONES)
    warp = fit_warp(cells, expected.params[0] * x, ONES, edges[1:-1], Warp.straight())
    thresholds = expected.model.transform_threshold_params(expected.params)[1:-1]
    np.testing.assert_allclose(warp(edges[1:-1]), thresholds, atol=0.03)


def test_a_warp_stays_straight_where_no_bend_pays(rng):
    responses = fine(rng.logistic(3, 2, N_ROWS))
    warp = fit_warp(responses, 0 * ONES, ONES, np.arange(-3.0, 10), Warp.straight())
    assert warp.is_straight
    np.testing.assert_allclose(warp(np.array([3.0, 5.0])), [0, 1], atol=0.1)


def test_selection_takes_the_true_terms_within_its_room(rng, regressors):
    offsets = np.array([0, 0.5, -0.5])[regressors.slots[:, LABEL]]
    fit = fitted(fine(regressors.values[:, X] + offsets + rng.logistic(size=N_ROWS)), regressors)
    proposed = Terms.of([(ROOT, column, 0) for column in (X, Z, LABEL)])

    def taken(room):
        entry = Entry(np.array([0, 2.0, 2, 2]), room)
        return (select(fit, proposed, fit.regions, np.ones(3), entry).gains > 0).tolist()

    assert taken(np.inf) == [True, False, True]
    assert taken(1.0) == [True, False, False]


def test_an_idle_term_is_dropped(rng, regressors):
    fit = fitted(fine(regressors.values[:, X] + rng.logistic(size=N_ROWS)), regressors)
    fit = fit.with_terms(Terms.of([(ROOT, Z, 0), (ROOT, X, 0)]), np.ones(2), fit.regions)
    assert without_idle(fit, np.full(4, 2.0)).terms.columns.tolist() == [CONSTANT, CONSTANT, X]


@pytest.mark.parametrize("change", ["level", "slope", "spread"])
def test_the_scan_finds_the_cut_at_which_anything_changes(rng, regressors, change):
    x, z = regressors.values[:, [X, Z]].T
    noise = rng.logistic(size=N_ROWS)
    changed = {"level": 1, "slope": x, "spread": noise}[change]
    fit = fitted(fine(noise + changed * (z > 0.5)), regressors, X)
    scanner = Scanner(regressors, n_states=1, least_weight=5)
    found = scanner.best(np.arange(N_ROWS), fit.at.for_tests(), ONES, np.full(4, 5.0))
    assert (found.test, found.smaller) == (regions.Test(Z, 3), 1)
    assert X in found.sloped or change != "slope"


def test_a_knot_that_is_an_end_up_to_rounding_is_left_out():
    rng = np.random.default_rng(0)
    numbers = rng.logistic(size=500).round(1)
    cells = Intervals.of(numbers - 0.05, numbers + 0.05, np.ones(500))
    rest = np.zeros(500), np.ones(500)
    start = Warp.straight(0, 7)
    knots = np.array([0.05, np.nextafter(cells.ends.max(), 0)])
    found = fit_warp(cells, *rest, knots, start)
    np.testing.assert_array_equal(found, fit_warp(cells, *rest, knots[:1], start))
