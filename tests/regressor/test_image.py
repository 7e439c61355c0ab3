import numpy as np
import pytest

import spdkernel as sk
from tests.reference import regression as reference
from tests.reference.inputs import matrix_error, random_spd

pytestmark = pytest.mark.usefixtures("instruction_set")


def by_regression(P, sigma, spacing, mask, phi):
    points = np.argwhere(mask) * spacing
    return sk.SPDRegressor(phi, "isotropic", sigma**2).fit(points, P[mask]).predict(points)


@pytest.mark.parametrize(
    "phi", ["geometric", "harmonic", "arithmetic", 2, 40, sk.Generator(np.sqrt, np.square)]
)
@pytest.mark.parametrize(
    ("shape", "p"), [((90,), 1), ((13, 30), 2), ((5, 1, 24), 3), ((3, 4, 2, 5), 4)]
)
@pytest.mark.parametrize("is_masked", [False, True])
def test_it_is_the_isotropic_regressor(rng, phi, shape, p, is_masked):
    P, spacing = random_spd(rng, shape, p), rng.uniform(0.5, 2, len(shape))
    mask = rng.uniform(size=shape) < (0.6 if is_masked else 1)
    P[~mask] = rng.choice([0, np.nan, -1], P[~mask].shape)
    given = P.copy()
    result = sk.smooth_image(P, 1.3, spacing, mask if is_masked else None, phi)
    assert matrix_error(result[mask], by_regression(P, 1.3, spacing, mask, phi)) < 1e-10
    assert np.array_equal(result[~mask], given[~mask], equal_nan=True)
    assert np.array_equal(P, given, equal_nan=True)


def test_a_sigma_for_each_axis_against_numpy(rng):
    P = random_spd(rng, (9, 8), 3).astype(np.float32).transpose(1, 0, 2, 3)
    points = np.argwhere(np.ones((8, 9))) / [0.7, 30]
    expected = reference.Regressor(points, P.reshape(-1, 3, 3).astype(float)).predict(points)
    assert matrix_error(sk.smooth_image(P, [0.7, 30]).reshape(-1, 3, 3), expected) < 1e-12


def test_the_edge_of_a_mask():
    P = np.array([1e-3 * np.eye(3), np.zeros((3, 3))])
    np.testing.assert_allclose(sk.smooth_image(P, 2, mask=[1, 0]), P, rtol=1e-15)
    assert np.array_equal(sk.smooth_image(P, 2, mask=[False, False]), P)
    assert sk.smooth_image(P[:0], 2).shape == (0, 3, 3)


def test_extreme_widths(rng):
    P = random_spd(rng, (4, 5), 2)
    assert matrix_error(sk.smooth_image(P, 1e-300, 1e300), P) < 1e-14
    assert matrix_error(sk.smooth_image(P, 1e300)[1, 1], sk.mean(P.reshape(-1, 2, 2))) < 1e-14


def test_a_sigma_of_zero_leaves_its_axis_alone(rng):
    P = random_spd(rng, (3, 9), 2)
    assert matrix_error(sk.smooth_image(P, [0, 2]), [sk.smooth_image(row, 2) for row in P]) < 1e-14


def test_the_same_bits_on_any_threads(rng):
    P = random_spd(rng, (30, 31, 32), 2)
    assert np.array_equal(sk.smooth_image(P, 2, n_jobs=1), sk.smooth_image(P, 2, n_jobs=3))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mask": None}, r"P\[1, 2\] is not positive definite"),
        ({"mask": np.arange(6).reshape(2, 3) > 0}, r"P\[1, 2\] is not positive definite"),
        ({"mask": np.full((2, 3), 0.5)}, r"mask\[0, 0\] is 0.5"),
        ({"mask": np.ones(3)}, r"mask must have the image's shape \(2, 3\)"),
        ({"sigma": -1}, "sigma is -1"),
        ({"spacing": [1, -1]}, r"spacing\[1\] is -1"),
        ({"spacing": [1, 1, 1]}, "spacing must be one number or 2"),
        ({"P": np.eye(3)}, "1 to 4 image axes"),
    ],
)
def test_bad_input(rng, change, message):
    P = random_spd(rng, (2, 3), 3)
    P[1, 2] = 0
    with pytest.raises(ValueError, match=message):
        sk.smooth_image(**{"P": P, "sigma": 1, **change})
