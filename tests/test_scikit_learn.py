"""Every search passes scikit-learn's checks, except for those that are listed with a reason."""

import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from pgmpy_local import (
    DecisionGraphSearch,
    GrangerSearch,
    HybridSearch,
    K2Search,
    PossibilisticSearch,
    RegressionSearch,
)

# By default, a search asks what large weights mean, and those of the papers ask for bins.
SEARCHES = [
    DecisionGraphSearch(weight_type="frequency"),
    HybridSearch(weight_type="frequency"),
    RegressionSearch(weight_type="frequency"),
    K2Search(weight_type="frequency", bins="auto"),
    PossibilisticSearch(weight_type="frequency", bins="auto"),
    GrangerSearch(),
]

NO_WEIGHTS = "A step of a series cannot be repeated, so weights are refused."
IN_TIME = "A row is predicted from the rows before it."
TOO_FEW = "One row is refused, but in other words than scikit-learn's."
EXCEPTIONS = {
    RegressionSearch: {"check_fit2d_1sample": TOO_FEW},
    GrangerSearch: {
        "check_fit2d_1sample": TOO_FEW,
        "check_methods_sample_order_invariance": IN_TIME,
        "check_methods_subset_invariance": IN_TIME,
        "check_all_zero_sample_weights_error": NO_WEIGHTS,
        "check_sample_weight_equivalence_on_dense_data": NO_WEIGHTS,
        "check_sample_weights_list": NO_WEIGHTS,
        "check_sample_weights_not_an_array": NO_WEIGHTS,
        "check_sample_weights_not_overwritten": NO_WEIGHTS,
        "check_sample_weights_pandas_series": NO_WEIGHTS,
        "check_sample_weights_shape": NO_WEIGHTS,
    },
}


# The checks' tables are tiny, and some are sorted, so the searches rightly warn of them.
@pytest.mark.filterwarnings("ignore::UserWarning")
@parametrize_with_checks(
    SEARCHES, expected_failed_checks=lambda search: EXCEPTIONS.get(type(search), {})
)
def test_conventions(estimator, check):
    check(estimator)
