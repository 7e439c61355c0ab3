"""`SPDGaussianProcess`, beside scikit-learn, GPyTorch, tinygp and JAX. The data are simulated."""

import numpy as np

import spdkernel as sk
from spdkernel import color, kernels
from tests.reference.process import Waves

from . import process_rivals as rivals
from .harness import Case, Figure, Rival, timed
from .memory import extra_megabytes

MANY = """
from tests.reference.process import Waves
X, P = Waves(rng, 3, 3, frequency={frequency}).table(100_000, 0.2)
"""


def fitting(X, P, Q):
    """The rivals have a plain mean and no prior, so their fits are close to ours and not equal."""
    return Case(
        f"process `fit`, {len(X)} samples, d = p = 3; ours also chooses its kernel",
        lambda: sk.SPDGaussianProcess().fit(X, P).predict(Q),
        [
            Rival("scikit-learn", lambda: rivals.fitted_by(rivals.scikit_learn, X, P, Q), 4),
            Rival("GPyTorch", lambda: rivals.fitted_by(rivals.with_gpytorch, X, P, Q), 2),
            Rival("tinygp", lambda: rivals.fitted_by(rivals.with_tinygp, X, P, Q), 2),
        ],
        tolerance=0.02,
    )


def prediction(X, P, Q):
    model = sk.SPDGaussianProcess(kernels.Gaussian()).fit(X, P)
    with_eigh, with_jax = rivals.predictors(model, X, P, Q)
    return Case(
        f"process `predict`, {len(X)} samples, {len(Q):,} queries",
        lambda: model.predict(Q),
        [
            Rival("scikit-learn with `eigh`", lambda: with_eigh(Q[: len(Q) // 10]), 15, 0.1),
            Rival("JAX", with_jax, 3),
        ],
    )


def grid(size):
    process, regressor = (
        estimator(baseline=color.ciede2000_metric).fit(*sk.datasets.load_rit_dupont())
        for estimator in (sk.SPDGaussianProcess, sk.SPDRegressor)
    )
    axes = np.linspace([0, -100, -100], [100, 100, 100], size).T
    return Case(
        f"process `predict_grid`, 19 samples, {size}³, with the CIEDE2000 baseline",
        lambda: process.predict_grid(*axes),
        [Rival("`SPDRegressor`", lambda: regressor.predict_grid(*axes), 0.67, compared=False)],
    )


def many_samples(kind, frequency):
    def measure():
        call = "sk.SPDGaussianProcess().fit(X, P)"
        megabytes, seconds = timed(lambda: extra_megabytes(MANY.format(frequency=frequency), call))
        return f"{seconds:.0f} s with Python's start, and {megabytes:.0f} MB"

    return Figure(f"process `fit`, 100,000 samples, {kind}", measure, "60 s and 1,000 MB")


def cases():
    rng = np.random.default_rng(5)
    X, P = Waves(rng, 3, 3).table(800, 0.2)
    yield fitting(X, P, rng.uniform(0, 1, (20, 3)))
    yield prediction(X, P, rng.uniform(0, 1, (200_000, 3)))
    yield grid(160)
    yield many_samples("a smooth field", 3)
    yield many_samples("a field that needs all 2,000 centres", 16)
