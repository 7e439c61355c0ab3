"""One of everything that a user can pickle, and the outputs by which each is known.

With a release installed, `python tests/support/released.py FILE` stores them all. Stored files
are never remade.
"""

import functools
import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd

import spdkernel as sk
from spdkernel import color, kernels

X, P = sk.datasets.load_rit_dupont()
Q = X + np.array([3.0, -2, 1])
STEPS = np.random.default_rng(0).normal(0, 0.7, (12, 19, 3))


def regressor_outputs(model):
    axes = np.linspace([30, -20, -20], [70, 20, 20], 3).T
    return [model.predict(Q), model.predict_grid(*axes), model.weights(Q), model.loo_predict(),
            model.loo_loss(), model.bandwidth_, *model.support(Q)]  # fmt: skip


def difference_outputs(model):
    return [model.predict(X, X + 0.1 * STEPS[0]), model.ellipsoids(Q, 1.5).tolerances(),
            model.centers_, model.departures_, model.bandwidth_, model.ridge_, model.scale_,
            model.exponent_]  # fmt: skip


def kernel_outputs(kernel):
    points = P if isinstance(kernel, kernels.LogEuclidean) else X / 50
    return [kernel(points[:7], points[7:])]


def ellipsoid_outputs(ellipsoids):
    return [ellipsoids.centers, ellipsoids.matrices, ellipsoids.radius, ellipsoids.semi_axes]


def objects():
    """Name: (what makes the object, what gives its outputs)."""

    def regressor(*data, **options):
        return lambda: sk.SPDRegressor(**options).fit(*data or (X, P)), regressor_outputs

    def kernel(kind, *arguments):
        return lambda: kind(*arguments), kernel_outputs

    def panel():
        visual = np.sqrt(np.einsum("kni,nij,knj->kn", STEPS, P, STEPS))
        return color.DifferenceModel().fit(X, X + STEPS, visual)

    def error():
        return sk.NotFittedError("call fit first")

    textile = functools.partial(color.ciede2000_metric, kL=2)
    frame = pd.DataFrame(X, columns=["L", "a", "b"])
    repeated = np.r_[X, X[:5]], np.r_[P, 1.2 * P[:5]]
    functions = (sk.logm, sk.expm, sk.sqrtm, sk.invsqrtm, sk.mean, sk.riemann_mean, sk.powm,
                 sk.bregman, sk.riemann_distance, sk.pack, sk.unpack, sk.funm, sk.smooth_image,
                 sk.mmd2, sk.mmd_test, color.delta_e, color.stress, color.stress_test,
                 color.fit_ellipsoid, color.fit_verdicts, sk.datasets.load_macadam)  # fmt: skip
    return {
        "regressor": regressor(),
        "regressor, frame": regressor(frame, P, np.arange(19.0), np.arange(19) // 2, phi="auto"),
        "regressor, baseline": regressor(baseline=color.ciede2000_metric),
        "regressor, partial baseline": regressor(baseline=textile, phi=0.5, kernel="inverse"),
        "regressor, generator": regressor(
            phi=sk.Generator(np.log1p, np.expm1), kernel=np.diag([1.0, 2, 3])
        ),
        "regressor, repeated rows": regressor(*repeated, kernel="isotropic", bandwidth=200),
        "regressor, linear": regressor(degree=1, kernel="isotropic", bandwidth=3000),
        "regressor, unfitted": (
            lambda: sk.SPDRegressor("harmonic", "matrix", 300.0),
            lambda model: [model.fit(X, P).predict(Q)],
        ),
        "support": (lambda: sk.SPDRegressor().fit(X, P).support(Q), list),
        "generator": (
            lambda: sk.Generator(np.exp, np.log, np.exp),
            lambda phi: [sk.mean(P, phi=phi), sk.bregman(P[0], P, phi)],
        ),
        "error": (error, lambda found: [isinstance(found, sk.NotFittedError)]),
        "functions": (lambda: functions, lambda found: [found == functions]),
        "gaussian": kernel(kernels.Gaussian, 0.7),
        "gaussian, median": kernel(kernels.Gaussian),
        "laplace": kernel(kernels.Laplace, 2.0),
        "matern": kernel(kernels.Matern, 0.8, 2.5),
        "polynomial": kernel(kernels.Polynomial, 2, 0.5, 0.3),
        "linear": kernel(kernels.Linear),
        "log-Euclidean": kernel(kernels.LogEuclidean, 1.5),
        "custom": (
            lambda: kernels.Custom(np.inner),
            lambda found: [found(X[:7], X[7:])],
        ),
        "expansion": (
            lambda: sk.KernelExpansion(X, STEPS[0, :, 0], kernels.Laplace()),
            lambda f: [f(Q), f.norm(), f.kernel.sigma],
        ),
        "kernel mean": (
            lambda: sk.KernelMean(frame, weights=np.arange(19.0)),
            lambda mean: [mean(Q), mean.squared_error(), mean.effective_size],
        ),
        "kernel mean of matrices": (lambda: sk.KernelMean(P), lambda mean: [mean(1.1 * P)]),
        "interval": (
            lambda: sk.KernelMean(X, kernels.Gaussian(30.0)).confidence_interval(
                sk.KernelMean(Q, kernels.Gaussian(30.0))
            ),
            list,
        ),
        "test result": (
            lambda: sk.mmd_test(X, Q + 9, random_state=0),
            lambda found: [*found, found.null_distribution, found.kernel.sigma],
        ),
        "ellipsoids": (lambda: color.Ellipsoids(X, P, 1.5), ellipsoid_outputs),
        "ellipses": (lambda: color.Ellipsoids(X, P).section("LC"), ellipsoid_outputs),
        "stress test": (
            lambda: color.stress_test(*np.abs(STEPS.reshape(3, -1))),
            list,
        ),
        "difference model": (panel, difference_outputs),
        "difference model, pretrained": (color.DifferenceModel.pretrained, difference_outputs),
        "difference model, unfitted": (
            lambda: color.DifferenceModel(200.0, (1.0, 2.0), 0.8),
            lambda model: [model.bandwidth, model.ridge, model.exponent],
        ),
    }


if __name__ == "__main__":
    stored = {}
    for name, (make, outputs) in objects().items():
        made = make()
        stored[name] = pickle.dumps(made), [np.asarray(each).tolist() for each in outputs(made)]
    Path(sys.argv[1]).write_bytes(pickle.dumps(stored))
