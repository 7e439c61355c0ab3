"""How often `mmd_test` finds a change in one column of a real table, and names that column.

`python -m benchmarks.mmd_power` halves scikit-learn's wine table at random, and changes one half.
"""

import numpy as np
from sklearn.datasets import load_wine

import spdkernel as sk

TRIALS = 100  # For each column.
CHANGES = {
    "none": lambda values, column: values,
    "shifted by 1 standard deviation": lambda values, column: values + column.std(),
    "shifted by 0.5": lambda values, column: values + 0.5 * column.std(),
    "spread doubled": lambda values, column: 2 * values - column.mean(),
}


def trial(table, k, change, rng):
    X, Y = np.array_split(rng.permutation(table), 2)
    Y[:, k] = change(Y[:, k], table[:, k])
    default, single = (sk.mmd_test(X, Y, each, 199, rng) for each in (None, sk.kernels.Gaussian()))
    return default.pvalue <= 0.05, next(iter(default.columns)) == k, single.pvalue <= 0.05


def main():
    table, rng = load_wine().data, np.random.default_rng(0)
    print("| Change | Default | In its worst column | Ranked first | `Gaussian()` alone |")
    print("|---|---|---|---|---|")
    for name, change in CHANGES.items():
        rates = np.mean(
            [[trial(table, k, change, rng) for _ in range(TRIALS)] for k in range(table.shape[1])],
            1,
        )
        found, named, single = rates.mean(0)
        print(f"| {name} | {found:.1%} | {rates[:, 0].min():.0%} | {named:.0%} | {single:.0%} |")


if __name__ == "__main__":
    main()
