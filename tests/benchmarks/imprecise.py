"""What imprecise cells are worth, beside blanking them.

uv run python -m tests.benchmarks.imprecise
"""

import numpy as np

from pgmpy_local import DecisionGraphEstimator, DecisionGraphSearch
from tests.benchmarks.timing import timed
from tests.examples import example_network, mean_log_likelihood, sample, widened


def searched(truth, rows):
    return DecisionGraphSearch(state_names=truth.states, show_progress=False).fit(rows).model_


def with_true_arcs(truth, rows):
    return truth.copy().fit(rows, DecisionGraphEstimator(state_names=truth.states))


def figures(name, n_rows, learn, seed):
    """Return the excess loss and the seconds, for precise, widened and blanked cells."""
    truth = example_network(name)
    held_out = sample(truth, 20_000, seed=1_000 + seed)
    best = mean_log_likelihood(truth, held_out)
    rows = sample(truth, n_rows, seed)
    pairs, is_widened = widened(rows, truth.states, 0.3, seed)
    losses, times = [], []
    for table in rows, pairs, rows.mask(is_widened):
        model, seconds = timed(learn, truth, table)
        losses.append(best - mean_log_likelihood(model, held_out))
        times.append(seconds)
    return *losses, times[1] / times[2]


def main():
    print("| Network | Rows | Arcs | Precise | Pairs | Blanked | Time, pairs to blanked |")
    for name, n_rows in ("alarm", 1_000), ("alarm", 5_000), ("child", 1_000), ("insurance", 1_000):
        for arcs, learn in ("Searched", searched), ("Given", with_true_arcs):
            results = [figures(name, n_rows, learn, seed) for seed in range(3)]
            *losses, ratio = np.mean(results, axis=0)
            cells = " | ".join(f"{loss:.3f}" for loss in losses)
            print(f"| {name.title()} | {n_rows:,} | {arcs} | {cells} | {ratio:.1f} |", flush=True)


if __name__ == "__main__":
    main()
