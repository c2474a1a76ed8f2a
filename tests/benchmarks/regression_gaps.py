"""RegressionSearch on rows with gaps, and on skewed columns.

uv run python -m tests.benchmarks.regression_gaps [gaps] [levels]
"""

import sys
import warnings

import numpy as np
import pandas as pd
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer

from pgmpy_local import RegressionSearch, impute
from tests.benchmarks.timing import timed
from tests.examples import blank, cpdag_edges, cpdag_errors, gaussian_network, gaussian_sample

N_SAMPLES, N_NULL_SAMPLES = 30, 200
DISTRIBUTIONS = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "lognormal": lambda rng, shape: rng.lognormal(size=shape),
    "Cauchy": lambda rng, shape: rng.standard_cauchy(shape),
    "95% zeros": lambda rng, shape: rng.lognormal(size=shape) * (rng.random(shape) < 0.05),
}


def fit(data, **options):
    return RegressionSearch(show_progress=False, **options).fit(data)


def one_sample(network, seed):
    full = gaussian_sample(network, 1_000, seed).sample(frac=1, axis=1, random_state=seed)
    holed, truth = blank(full, 0.2, seed + 1_000), cpdag_edges(network)
    (whole, whole_time), (inferred, its_time) = timed(fit, full), timed(fit, holed)

    def error(filled):
        squares = (((filled - full) / full.std()) ** 2).to_numpy()
        return np.sqrt(squares[holed.isna()].mean())

    return [
        *(cpdag_errors(cpdag_edges(s.causal_graph_), truth) for s in (whole, inferred)),
        whole_time,
        its_time,
        error(impute(inferred.model_, holed)),
        error(IterativeImputer(random_state=0).fit_transform(holed)),
    ]


def gaps():
    print(
        "| Network | Errors, complete | Errors, gaps | Ratio | Time, gaps | Ratio to complete "
        "| `impute` | IterativeImputer |\n" + "|---" * 8 + "|"
    )
    for name in "ecoli70", "magic-niab":
        network = gaussian_network(name)
        one_sample(network, 0)  # Load the kernels.
        means = np.mean([one_sample(network, seed) for seed in range(N_SAMPLES)], axis=0)
        whole, holed, whole_time, its_time, ours, theirs = means
        print(
            f"| {name} | {whole:.1f} | {holed:.1f} | {holed / whole:.2f} | {its_time:.2f} s "
            f"| {its_time / whole_time:.1f} | {ours:.3f} | {theirs:.3f} |",
            flush=True,
        )


def levels():
    """Print the share of nodes that get a false parent, among 20 independent columns."""
    print(
        "| Columns | Given order | Searched order | Given order, gaps | Searched order, gaps |\n"
        + "|---" * 5
        + "|"
    )
    for name, draw in DISTRIBUTIONS.items():
        shares = []
        for seed in range(N_NULL_SAMPLES):
            full = pd.DataFrame(draw(np.random.default_rng(seed), (500, 20)))
            shares.append(
                [
                    fit(data, order=order).adjacency_matrix_.any().sum() / 19
                    for data in (full, blank(full, 0.2, seed + 1_000))
                    for order in (range(20), None)
                ]
            )
        cells = " | ".join(f"{share:.3f}" for share in np.mean(shares, axis=0))
        print(f"| {name} | {cells} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for part in gaps, levels:
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
