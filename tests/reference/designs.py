"""Simulated fields, sampled in the ways that real tables are, with their truth."""

import numpy as np

import spdkernel as sk

DESIGNS = (
    "lattice",
    "long lattice",
    "jittered lattice",
    "scatter",
    "clusters",
    "tight clusters",
    "replicates",
    "resample",
    "gap",
)


def points(rng, design, d):
    """Rows in the unit cube, and for each the number of the measurement that it holds."""
    n = (60, 200, 300)[d - 1]
    if "lattice" in design:
        side = (100, 25, 9) if design == "long lattice" else (15, 10, 6)
        axis = np.linspace(0, 1, side[d - 1])
        X = np.stack(np.meshgrid(*[axis] * d), axis=-1).reshape(-1, d)
        X = X + (design == "jittered lattice") * rng.normal(0, 0.02 * axis[1], X.shape)
    elif design == "clusters":
        X = np.repeat(rng.random((n // 10, d)), 10, axis=0) + rng.normal(0, 0.03, (n, d))
    elif design in ("tight clusters", "replicates"):
        X = np.repeat(rng.random((n // 4, d)), 4, axis=0)
        X += (design == "tight clusters") * rng.normal(0, 1e-4, X.shape)
    else:
        X = rng.random((n, d))
        if design == "gap":
            X[:, 0] = 0.8 * X[:, 0] + 0.2 * (X[:, 0] > 0.5)
    rows = rng.integers(len(X), size=len(X)) if design == "resample" else np.arange(len(X))
    return X, rows


def smooth_logs(rng, d, p=2):
    """A function from points to the logarithms of matrices, with about a wave across the cube."""
    q = p * (p + 1) // 2
    waves, phases = rng.normal(0, 4 / np.sqrt(d), (d, q)), rng.uniform(0, 7, q)
    return lambda X: sk.unpack(0.7 * np.sin(X @ waves + phases), "upper")


def noisy(rng, logs, noise):
    errors = rng.normal(0, noise / np.sqrt(2), logs.shape)
    return sk.expm(logs + (errors + errors.mT) / np.sqrt(2))


def excess_error(seed, design, d, noise, **options):
    """A default fit's error over the cube, relative to that of the best fixed bandwidth."""
    rng = np.random.default_rng(seed)
    (X, rows), field, Q = points(rng, design, d), smooth_logs(rng, d), rng.random((400, d))
    X, P, truth = X[rows], noisy(rng, field(X), noise)[rows], sk.expm(field(Q))

    def error(**settings):
        return -sk.SPDRegressor(n_jobs=1, **settings).fit(X, P).score(Q, truth)

    widths = np.geomspace(0.002, 0.5, 40)
    return error(**options) / min(error(kernel="isotropic", bandwidth=s * s) for s in widths)


def mixed_units(rng, n):
    """Age, income, a 0/1 group and a column of noise, with the true logarithms."""
    age, income = rng.uniform(20, 80, n), rng.normal(50_000, 15_000, n)
    group = rng.integers(2, size=n)
    packed = np.c_[np.sin(age / 12), 0.4 * group - 0.2, (income - 50_000) / 40_000]
    return np.c_[age, income, group, rng.normal(size=n)], sk.unpack(packed, "upper")
