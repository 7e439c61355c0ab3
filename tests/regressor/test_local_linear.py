import numpy as np
import pytest

import spdkernel as sk
from tests.reference.inputs import matrix_error, random_spd

pytestmark = pytest.mark.usefixtures("instruction_set")


def linear_field(rng, d, p):
    slopes = sk.logm(random_spd(rng, d + 1, p))
    return lambda x: sk.expm(slopes[0] + np.tensordot(x, slopes[1:], 1))


@pytest.mark.parametrize("kernel", ["isotropic", "matrix", "inverse"])
@pytest.mark.parametrize("d", [1, 2, 3, 4])
def test_a_linear_logarithm_is_reproduced_to_the_boundary(rng, kernel, d):
    field, X = linear_field(rng, d, d), rng.uniform(size=(300, d))
    Q = np.r_[rng.uniform(size=(20, d)), rng.integers(2, size=(20, d))]
    model = sk.SPDRegressor(kernel=kernel, bandwidth=0.3, degree=1).fit(X, field(X))
    assert matrix_error(model.predict(Q), field(Q)) < 1e-11
    assert model.loo_loss() < 1e-20
    np.testing.assert_allclose(model.weights(Q) @ X, Q, atol=1e-11)
    searched = sk.SPDRegressor(kernel=kernel, degree=1).fit(X, field(X))
    assert matrix_error(searched.predict(Q), field(Q)) < 1e-9


@pytest.mark.parametrize(
    ("units", "shift"),
    [([1, 1e-8], 0), ([1e14, 1], 0), ([1, 1e-40], 0), ([1e40, 1e40], 0), ([1, 1], 1e6)],
)
def test_units(rng, units, shift):
    field, X, Q = linear_field(rng, 2, 3), rng.uniform(size=(50, 2)), rng.uniform(size=(9, 2))
    model = sk.SPDRegressor(bandwidth=0.1 * units[0] ** 2, degree=1).fit(
        X * units + shift, field(X)
    )
    assert matrix_error(model.predict(Q * units + shift), field(Q)) < 1e-8


@pytest.mark.parametrize("kernel", ["isotropic", np.diag([1, 1e20])])
def test_a_distant_sample_does_not_flatten_a_slope(rng, kernel):
    field, X, Q = linear_field(rng, 2, 3), rng.uniform(size=(50, 2)), rng.uniform(size=(9, 2))
    model = sk.SPDRegressor(kernel=kernel, bandwidth=0.1, degree=1)
    model.fit(np.r_[X * [1, 1e-8], [[0, 1e6]]], field(np.r_[X, X[:1]]), np.arange(51) < 50)
    assert matrix_error(model.predict(Q * [1, 1e-8]), field(Q)) < 1e-10


def test_rounding_in_a_constant_predictor_makes_no_slope(rng):
    x, P = rng.uniform(size=40), random_spd(rng, 40, 2)
    model = sk.SPDRegressor(kernel="isotropic", bandwidth=0.1, degree=1)
    expected = model.fit(x, P).predict(x)
    assert (
        matrix_error(model.fit(np.c_[x, x + 0.3 - x], P).predict(np.c_[x, 0 * x + 0.3]), expected)
        < 1e-12
    )


def test_samples_on_a_line_keep_the_slope_along_it(rng):
    field, t = linear_field(rng, 1, 3), np.linspace(0, 1, 30)[:, None]
    model = sk.SPDRegressor(kernel="isotropic", bandwidth=0.1, degree=1).fit(t * [1, 2], field(t))
    assert matrix_error(model.predict(t * [1, 2] + [0.4, -0.2]), field(t)) < 1e-10


@pytest.mark.parametrize("n", [1, 2, 3, 40])
@pytest.mark.parametrize("bandwidth", [1e-300, 1e-3, 1.0, 1e300])
def test_any_design_and_query_give_an_spd_matrix(rng, n, bandwidth):
    Q = rng.normal(size=(100, 3)) * np.geomspace(0.1, 1e49, 100)[:, None] ** rng.choice(
        [0.1, 1], (100, 1)
    )
    for X in (rng.normal(size=(n, 3)), np.ones((n, 3))):
        model = sk.SPDRegressor(kernel="matrix", bandwidth=bandwidth, degree=1)
        result = model.fit(X, random_spd(rng, n, 3, 1e4)).predict(np.r_[Q, X])
        assert np.isfinite(sk.logm(result)).all()
        assert np.abs(result).max() <= 1e8
