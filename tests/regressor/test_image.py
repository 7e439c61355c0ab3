import dask.array as da
import numpy as np
import pytest

import spdkernel as sk
from tests.reference import exact_means
from tests.reference import regression as reference
from tests.reference.brain import brain_tensors
from tests.reference.inputs import matrix_error, random_spd, with_eigenvalues
from tests.reference.process import Waves

pytestmark = pytest.mark.usefixtures("instruction_set")


def by_regression(P, sigma, spacing, mask, phi):
    points = np.argwhere(mask) * spacing
    return sk.SPDRegressor(phi, "isotropic", sigma**2).fit(points, P[mask]).predict(points)


@pytest.mark.parametrize(
    "phi", ["geometric", "harmonic", "arithmetic", 2, sk.Generator(np.sqrt, np.square)]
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


@pytest.mark.parametrize("power", [40, -40])
@pytest.mark.parametrize("is_masked", [False, True])
def test_a_high_power_against_mpmath(rng, power, is_masked):
    P, mask = random_spd(rng, (2, 3), 3), np.arange(6).reshape(2, 3) != (4 if is_masked else -1)
    points = np.argwhere(mask) * [0.5, 2]
    weights = np.exp(-np.square(points[:, None] - points).sum(-1) / (2 * 1.3**2))
    expected = [exact_means.power_mean(P[mask], row, power, digits=120) for row in weights]
    result = sk.smooth_image(P, 1.3, [0.5, 2], mask if is_masked else None, power)
    assert matrix_error(result[mask], expected) < 1e-11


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


@pytest.mark.parametrize("halves", [(slice(0, 64, 2), slice(1, 64, 2)), (slice(32), slice(32, 64))])
def test_auto_on_a_brain_judged_by_the_other_directions(halves):
    (P, fitted), (other, also_fitted) = map(brain_tensors, halves)
    mask = fitted & also_fitted

    def loss(sigma):
        smoothed = sk.smooth_image(P, sigma, 2, mask)
        return sk.riemann_distance(smoothed[mask], other[mask], squared=True).mean()

    assert loss("auto") < 1.05 * min(map(loss, np.arange(0, 2, 0.05)))


@pytest.mark.parametrize("shape", [(300,), (30, 30), (24, 1, 30), (12, 12, 8), (6, 6, 6, 5)])
@pytest.mark.parametrize("noise", [0, 0.03, 0.3, 1])
@pytest.mark.parametrize("share", [1, 0.5])
def test_auto_against_the_true_field(rng, shape, noise, share):
    field, mask = Waves(rng, len(shape), 2), rng.random(shape) < share
    spacing = rng.uniform(0.7, 1.4, len(shape)) / max(shape)
    points = np.argwhere(np.ones(shape)) * spacing
    P, truth = field.measure(points, noise).reshape(*shape, 2, 2), field(points[mask.ravel()])

    def error(sigma):
        smoothed = sk.smooth_image(P, sigma, spacing, mask)[mask]
        return sk.riemann_distance(smoothed, truth, squared=True).mean()

    best = min(map(error, [0, *np.geomspace(0.002, 0.5, 20)]))
    assert error("auto") < 1.3 * best + (1e-6 if share == 1 else 1e-3)


@pytest.mark.parametrize("kind", ["checkerboard", "lattice", "scattered"])
def test_auto_where_voxels_do_not_touch(rng, kind):
    field, (i, j) = Waves(rng, 2, 2), np.indices((60, 60))
    mask = {
        "checkerboard": (i + j) % 2 == 0,
        "lattice": (i % 6 == 0) & (j % 6 == 0),
        "scattered": rng.random(i.shape) < 0.03,
    }[kind]
    points = np.stack([i, j], -1) / 60
    P = field.measure(points.reshape(-1, 2), 0.4).reshape(60, 60, 2, 2)

    def error(sigma):
        smoothed = sk.smooth_image(P, sigma, mask=mask)[mask]
        return sk.riemann_distance(smoothed, field(points[mask]), squared=True).mean()

    assert error("auto") < 1.3 * min(map(error, np.geomspace(1, 15, 12)))


def test_auto_on_a_diagonal_is_as_on_a_row(rng):
    row = Waves(rng, 1, 2).measure(np.linspace(0, 1, 60)[:, None], 0.4)
    mask = np.eye(60, dtype=bool)
    smoothed = sk.smooth_image(np.tile(row, (60, 1, 1, 1)), "auto", mask=mask)
    assert matrix_error(smoothed[mask], sk.smooth_image(row, "auto")) < 0.05


def test_auto_with_nothing_to_compare(rng):
    P = random_spd(rng, (3, 3), 2)
    for mask in np.arange(9).reshape(3, 3) == 4, np.zeros((3, 3), bool):
        assert matrix_error(sk.smooth_image(P, "auto", mask=mask), P) < 1e-14
    assert matrix_error(sk.smooth_image(P[0, :1], "auto"), P[0, :1]) < 1e-14
    assert matrix_error(sk.smooth_image(P[0, [0] * 9], "auto"), P[0, [0] * 9]) < 1e-14


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_clipped_voxels_are_refused_with_a_mask_that_works(dtype):
    tensors = brain_tensors()[0].astype(dtype).astype(float)
    with pytest.raises(ValueError, match=r"on a floor of .* \(28 of 1000 voxels") as refusal:
        sk.smooth_image(tensors, 1)
    mask = eval(str(refusal.value).split("mask=")[1].split(", or")[0], {"np": np, "P": tensors})
    assert np.linalg.eigvalsh(sk.smooth_image(tensors, 1, mask=mask)[mask]).min() > 1e-4
    assert np.linalg.eigvalsh(sk.smooth_image(tensors, 1, mask=mask | True)[mask]).min() < 1e-4
    assert np.linalg.eigvalsh(sk.smooth_image(tensors, 1, phi="arithmetic")).min() > 1e-4


@pytest.mark.parametrize(
    ("voxels", "values"),
    [(1, [1e-6, 1, 1]), (5, [1e-3, 1, 1]), (5, [1e-9, 1e-9, 2]), (80, [1e-6, 1e-6, 1e-6])],
)
def test_other_floors(rng, voxels, values):
    P = random_spd(rng, 100, 3)
    P[-voxels:] = with_eigenvalues(rng, [values] * voxels)
    with pytest.raises(ValueError, match=rf"P\[{100 - voxels}\] has an eigenvalue on a floor"):
        sk.smooth_image(P, 1)


def test_a_wide_range_is_no_floor(rng):
    x = np.linspace(0, 6, 200)[:, None, None]
    for P in (
        random_spd(rng, 200, 3, condition=1e8),
        np.exp(10 * np.sin(x)) * np.eye(3),
        np.where(x < 3, 1, 1000) * np.eye(3),
        with_eigenvalues(rng, [[1e-6, 1, 1]] * 200),
    ):
        assert np.array_equal(sk.smooth_image(P, 1), sk.smooth_image(P, 1, mask=np.ones(200)))


def test_masked_voxels_outside_the_mask_stay_masked(rng):
    P, mask = np.ma.array(random_spd(rng, (2, 3), 2)), np.arange(6).reshape(2, 3) != 5
    P[1, 2] = np.ma.masked
    for given in P, list(P), da.from_array(P, 1):
        result = sk.smooth_image(given, 1, mask=mask)
        assert np.array_equal(result.mask, P.mask)
        assert np.array_equal(result[mask], sk.smooth_image(P.data, 1, mask=mask)[mask])
        for wider in None, mask | True:
            with pytest.raises(ValueError, match=r"P\[1, 2\] is masked"):
                sk.smooth_image(given, 1, mask=wider)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"mask": None}, r"P\[1, 2\] is not positive definite"),
        ({"mask": np.arange(6).reshape(2, 3) > 0}, r"P\[1, 2\] is not positive definite"),
        ({"mask": np.full((2, 3), 0.5)}, r"mask\[0, 0\] is 0.5"),
        ({"mask": np.ones(3)}, r"mask must have the image's shape \(2, 3\)"),
        ({"mask": np.ma.array(np.ones((2, 3)), mask=np.eye(2, 3))}, r"mask\[0, 0\] is masked"),
        ({"sigma": "auto", "mask": np.ones((2, 3))}, r"P\[1, 2\] is not positive definite"),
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
