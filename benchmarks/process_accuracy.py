"""Prints the figures of docs/gaussian-process.md, and those for images in docs/fields.md.

Run `python -m benchmarks.process_accuracy`. Every figure is of matrices that neither the fit nor
its tuning saw.
"""

import numpy as np

import spdkernel as sk
from spdkernel import color
from tests.reference.brain import brain_tensors
from tests.reference.process import Waves


def held_out(X, P, baseline, folds):
    """Σ D_R of each estimator, and for each matrix whether the process's 90% radius covers it."""
    losses, covered = np.zeros(2), []
    for fold in np.unique(folds):
        out = folds == fold
        models = [
            estimator(baseline=baseline).fit(X[~out], P[~out])
            for estimator in (sk.SPDRegressor, sk.SPDGaussianProcess)
        ]
        distances = np.array([sk.riemann_distance(m.predict(X[out]), P[out]) for m in models])
        losses += (distances**2).sum(1)
        covered.extend(distances[1] <= models[1].radius(X[out]))
    return losses, covered


def real_tables():
    colours, macadam = sk.datasets.load_rit_dupont(), sk.datasets.load_macadam()
    yield "RIT-DuPont", *colours, None, np.arange(19)
    yield "RIT-DuPont, CIEDE2000 baseline", *colours, color.ciede2000_metric, np.arange(19)
    yield "MacAdam", *macadam, None, np.arange(25)
    tensors, mask = brain_tensors()
    folds = np.random.default_rng(0).permutation(mask.sum()) % 5
    yield "DIPY's diffusion tensors, five folds", np.argwhere(mask), tensors[mask], None, folds


def real():
    print("| Table | Samples | `SPDRegressor()` | `SPDGaussianProcess()` | In the 90% radius |")
    print("|---|---|---|---|---|")
    for name, X, P, baseline, folds in real_tables():
        losses, covered = held_out(X, P, baseline, folds)
        cells = len(X), *(f"{loss:.2f}" for loss in losses), f"{np.mean(covered):.0%}"
        print(f"| {name} |", " | ".join(map(str, cells)), "|", flush=True)
        yield np.mean(covered)


def simulated(rng, tables=60):
    print("\n| Simulated samples | Error, process ÷ regressor | In the 90% radius |\n|---|---|---|")
    for n in 5, 10, 20, 50, 200:
        ratios, covered = [], []
        for _ in range(tables):
            d, p, noise = rng.integers(1, 5), rng.integers(2, 4), rng.choice([0.05, 0.2, 0.4])
            field = Waves(rng, d, p, frequency=rng.uniform(1, 3))
            table, (Q, measured) = field.table(n, noise), field.table(100, noise)
            process, regressor = sk.SPDGaussianProcess().fit(*table), sk.SPDRegressor().fit(*table)
            ratios.append(process.score(Q, field(Q)) / regressor.score(Q, field(Q)))
            covered.append(sk.riemann_distance(process.predict(Q), measured) <= process.radius(Q))
        print(f"| {n} | {np.median(ratios):.2f} | {np.mean(covered):.0%} |", flush=True)
        yield np.mean(covered)


def suggestions(rng, tables=100):
    errors = []
    for _ in range(tables):
        field = Waves(rng, 2, 3)
        (X, P), (candidates, measured) = field.table(15, 0.1), field.table(300, 0.1)
        Q, suggested = rng.uniform(0, 1, (500, 2)), sk.SPDGaussianProcess().fit(X, P).suggest
        errors.append([])
        for new in slice(0), slice(10), suggested(candidates, 10):
            model = sk.SPDGaussianProcess().fit(np.r_[X, candidates[new]], np.r_[P, measured[new]])
            errors[-1].append(-model.score(Q, field(Q)))
    before, random, chosen = np.transpose(errors)
    print(
        f"\nMean error with 15 samples {before.mean():.3f}, with ten more at random "
        f"{random.mean():.3f}, and with ten suggested {chosen.mean():.3f}; "
        f"suggesting won in {np.sum(chosen < random)} of {tables} fields."
    )


def image():
    (P, fitted), (other, also_fitted) = (brain_tensors(slice(k, None, 2)) for k in (0, 1))
    mask = fitted & also_fitted

    def loss(sigma):
        smoothed = sk.smooth_image(P, sigma, spacing=2, mask=mask)
        return sk.riemann_distance(smoothed[mask], other[mask], squared=True).mean()

    best = min(np.arange(0, 2, 0.01), key=loss)
    print(f'\n| `sigma`, in mm | 0 | `"auto"` | {best:g}, the best | 1.5 |\n' + "|---" * 5 + "|")
    print("| Mean D_R |", " | ".join(f"{loss(s):.3f}" for s in (0, "auto", best, 1.5)), "|")


if __name__ == "__main__":
    coverage = [*real(), *simulated(np.random.default_rng(0))]
    print(f"\nCoverage, the mean of all the rows: {np.mean(coverage):.1%}")
    suggestions(np.random.default_rng(1))
    image()
