"""Draws the error of a kernel mean against Theorem 8.3: `python -m benchmarks.kernel_mean_rate`."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

import spdkernel as sk
from tests.reference.embeddings import GaussianCase

PATH = Path(__file__).parent.parent / "docs/images/kernel-mean-rate.png"
SIZES, REPEATS = 2 ** np.arange(2, 12), 400


def main():
    case, rng = GaussianCase(), np.random.default_rng(0)
    errors, bounds = np.empty((len(SIZES), REPEATS)), np.empty(len(SIZES))
    for row, n in enumerate(SIZES):
        for column in range(REPEATS):
            X = case.draw(rng, n)
            m = sk.KernelMean(X, case.kernel)
            errors[row, column] = np.sqrt(case.squared_error(m, X))
        bounds[row] = m.error_bound(0.95)
    measured = np.sqrt((errors**2).mean(1))

    figure = Figure(figsize=(6, 3.8), layout="constrained")
    axes = figure.subplots()
    axes.loglog(SIZES, bounds, "--", color="C3", label="error_bound(0.95)")
    axes.loglog(SIZES, np.sqrt((1 - case.squared_norm) / SIZES), "k", label="Theorem 8.3")
    axes.loglog(SIZES, measured, "o", label=f"root mean square of {REPEATS} samples")
    axes.fill_between(
        SIZES,
        *np.quantile(errors, [0.05, 0.95], axis=1),
        alpha=0.2,
        label="middle 90% of the samples",
    )
    axes.set(xlabel="sample size $n$", ylabel=r"$\Vert \hat m - m \Vert$")
    axes.legend(frameon=False, loc="lower left")
    PATH.parent.mkdir(parents=True, exist_ok=True)
    figure.savefig(PATH, dpi=110)
    print(f"fitted slope {np.polyfit(np.log(SIZES), np.log(measured), 1)[0]:.3f}")


if __name__ == "__main__":
    main()
