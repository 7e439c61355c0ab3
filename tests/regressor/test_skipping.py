"""Skipping samples of negligible weight changes no result."""

import numpy as np
import pytest

import spdkernel as sk
from spdkernel._regressor import fit as _fit
from tests.reference import regression as reference
from tests.reference.inputs import matrix_error, random_spd

pytestmark = pytest.mark.usefixtures("instruction_set")


def with_and_without(monkeypatch, data, **options):
    skipping = sk.SPDRegressor(**options).fit(*data)
    monkeypatch.setattr(_fit, "SKIPS", False)
    return skipping, sk.SPDRegressor(**options).fit(*data)


@pytest.mark.parametrize("kernel", ["isotropic", "matrix", "inverse", "array"])
@pytest.mark.parametrize(
    ("d", "phi"), [(1, "harmonic"), (2, "arithmetic"), (3, "geometric"), (5, 0.5)]
)
def test_every_shape(rng, monkeypatch, kernel, d, phi):
    n = 1500
    X, P = rng.normal(size=(n, d)), random_spd(rng, n, d, 100.0) * rng.lognormal(0, 2, (n, 1, 1))
    weights = rng.lognormal(0, 8, n) * (rng.uniform(size=n) < 0.9)
    groups = np.floor(8 * X[:, 0])
    kernel = random_spd(rng, (), d) if kernel == "array" else kernel
    options = {"phi": phi, "kernel": kernel, "bandwidth": 1e-3}
    fast, full = with_and_without(monkeypatch, (X, P, weights, groups), **options)
    Q = 2 * rng.normal(size=(500, d))
    assert matrix_error(fast.predict(Q), full.predict(Q)) < 1e-12
    assert matrix_error(fast.loo_predict(), full.loo_predict()) < 1e-12
    np.testing.assert_allclose(fast.support(Q), full.support(Q), 1e-12)


@pytest.mark.parametrize(("d", "bandwidth"), [(1, 1e-6), (2, 1e-4), (3, 1e-3), (5, 1e-2)])
def test_linear_fits_on_few_neighbours(rng, monkeypatch, d, bandwidth):
    data, Q = (rng.normal(size=(1500, d)), random_spd(rng, 1500, 3)), rng.normal(size=(500, d))
    options = {"kernel": "isotropic", "bandwidth": bandwidth, "degree": 1}
    fast, full = with_and_without(monkeypatch, data, **options)
    assert matrix_error(fast.predict(Q), full.predict(Q)) < 1e-12
    assert matrix_error(fast.loo_predict(), full.loo_predict()) < 1e-12


def test_a_huge_matrix_counts_despite_a_tiny_weight():
    x = np.arange(200.0)
    P = np.multiply.outer(np.where(x == 150, 1e50, 1e-30), np.eye(2))
    model = sk.SPDRegressor("arithmetic", "isotropic", 9.0).fit(x, P)
    Q = np.linspace(90, 100, 30)
    expected = reference.Regressor(x[:, None], P, "arithmetic", bandwidth=9.0).predict(Q[:, None])
    assert matrix_error(model.predict(Q), expected) < 1e-11


@pytest.mark.parametrize(("bandwidth", "degree"), [(1e-3, 0), (1e-3, 1), (1.0, 0), (1.0, 1)])
def test_more_samples_than_the_cache_holds(rng, bandwidth, degree):
    X, P, Q = rng.uniform(size=(6000, 2)), random_spd(rng, 6000, 2), rng.uniform(size=(50, 2))
    options = {"kernel": "inverse", "bandwidth": bandwidth, "degree": degree}
    expected = reference.Regressor(X, P, **options).predict(Q)
    assert matrix_error(sk.SPDRegressor(**options).fit(X, P).predict(Q), expected) < 1e-11


def test_tied_neighbours_at_a_tiny_bandwidth(rng):
    x, P = np.arange(5000.0), random_spd(rng, 5000, 2)
    model = sk.SPDRegressor("arithmetic", "isotropic", 1e-30).fit(x, P)
    assert matrix_error(model.loo_predict()[1:-1], (P[:-2] + P[2:]) / 2) < 1e-15
