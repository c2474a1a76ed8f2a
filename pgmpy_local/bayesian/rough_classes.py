"""A first guess at the latent classes, from the numbers before they are binned.

Bins must keep the classes apart, but the classes are fitted to the bins. Cutting again for classes
that were found in bins does not help, since those classes end where the bins do. A mixture of
normal distributions sees what bins hide: where the numbers crowd, and where they thin out. Its
classes only guide the cuts, so little is lost where the numbers are far from normal.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import KNNImputer
from sklearn.mixture import GaussianMixture
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MaxAbsScaler, StandardScaler

from pgmpy_local._typing import Ints
from pgmpy_local.data import Dataset
from pgmpy_local.data.arrangement import by_label
from pgmpy_local.data.weights import copies

# More rows pay for so many cuts that some lie between the classes anyway. A guess then finds the
# classes no better, and its cuts take the place of more useful ones.
_MOST_ROWS = 500


def rough_classes(data: Dataset, n_classes: int, seed: int | None) -> Ints | None:
    """Return each row's likeliest class under a normal mixture of the continuous variables.

    Return None if the rows are too many to need a guess, or too few for one.
    """
    n_copies = copies(data.row_weights)
    if n_copies.sum() > _MOST_ROWS:
        return None
    data = by_label(data)
    numbers = np.column_stack([data.numbers[variable] for variable in data.schema.continuous])
    numbers[np.isinf(numbers)] = np.nan
    # The mixture takes no weights. Sorting keeps the order of the rows from changing its draws.
    order = np.lexsort(numbers.T)
    sample = numbers[order.repeat(n_copies[order].astype(np.intp))]
    if len(sample) < n_classes or np.isnan(sample).all():
        return None

    random_state = np.random.default_rng(seed).integers(2**32)
    mixture = make_pipeline(
        MaxAbsScaler(),  # The squares of huge numbers would overflow.
        StandardScaler(),
        KNNImputer(),  # Gaps that were filled with the mean would form a class of their own.
        GaussianMixture(n_classes, n_init=3, random_state=random_state),
    )
    with warnings.catch_warnings():
        # A guess need not converge, and a column may have no finite number.
        warnings.simplefilter("ignore", ConvergenceWarning)
        warnings.simplefilter("ignore", RuntimeWarning)
        return mixture.fit(sample).predict(numbers)
