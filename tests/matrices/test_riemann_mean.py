import itertools

import numpy as np
import pytest
from pyriemann.geometry.mean import mean_riemann

import spdkernel as sk
from tests.reference import exact_matrices as exact
from tests.reference import matrices as reference
from tests.reference.inputs import matrix_error, random_spd, with_eigenvalues

pytestmark = pytest.mark.usefixtures("instruction_set")

EPS = np.finfo(float).eps


@pytest.mark.parametrize("p", [1, 2, 3, 4, 9])
def test_agrees_with_pyriemann(rng, p):
    P, weights = random_spd(rng, 21, p), rng.random((2, 2, 21))
    expected = [mean_riemann(P, tol=1e-12, sample_weight=row) for row in weights.reshape(4, 21)]
    assert matrix_error(sk.riemann_mean(P, weights), np.reshape(expected, (2, 2, p, p))) < 1e-10
    assert matrix_error(sk.riemann_mean(P), mean_riemann(P, tol=1e-12)) < 1e-10


@pytest.mark.parametrize(("n", "p"), [(20_000, 2), (700, 5), (3, 97)])
def test_a_mean_that_threads_share_is_the_same_alone_and_among_others(rng, n, p):
    P, weights = random_spd(rng, n, p, condition=4), rng.random(n)
    mean = sk.riemann_mean(P, weights, n_jobs=3)
    root = sk.invsqrtm(mean)
    assert np.abs(np.tensordot(weights / weights.sum(), sk.logm(root @ P @ root), 1)).max() < 1e-12
    np.testing.assert_array_equal(sk.riemann_mean(P, weights, n_jobs=1), mean)
    np.testing.assert_array_equal(sk.riemann_mean(P, [weights] * 3, n_jobs=2), [mean] * 3)


@pytest.mark.parametrize(("n", "p"), [*itertools.product([2, 3, 8], [2, 3, 5]), (2, 10)])
@pytest.mark.parametrize("condition", [1e4, 1e8, 5e13])
def test_converges_for_widely_spread_matrices(rng, p, n, condition):
    P = with_eigenvalues(rng, np.geomspace(1, condition, p) * 10 ** rng.uniform(-3, 3, (n, 1)))
    weights = rng.random(n)
    bound = exact.distance_to_mean_bound(P, weights, sk.riemann_mean(P, weights))
    assert bound < 1e-9 + 10 * EPS * condition


def test_agrees_with_plain_descent_on_many_rows_of_uneven_weights(rng):
    P, weights = random_spd(rng, 6, 3, 1e3), rng.random((40, 6)) ** 8
    expected = reference.riemann_mean(P, weights, tolerance=1e-11)
    assert matrix_error(sk.riemann_mean(P, weights), expected) < 1e-10


@pytest.mark.parametrize("p", [2, 3, 6])
def test_two_matrices_give_a_point_on_their_geodesic(rng, p):
    A, B = P = random_spd(rng, 2, p)
    root, inverse = sk.sqrtm(A), sk.invsqrtm(A)
    expected = root @ sk.powm(inverse @ B @ inverse, 0.3) @ root
    assert matrix_error(sk.riemann_mean(P, [7, 3]), expected) < 1e-12


@pytest.mark.parametrize("p", [2, 3, 6])
def test_laws(rng, p):
    P, weights, frame = random_spd(rng, 10, p), rng.random(10), rng.standard_normal((p, p))
    frame += 3 * np.eye(p)
    mean = sk.riemann_mean(P, weights)
    np.testing.assert_array_equal(mean, mean.T)
    moved = sk.riemann_mean(frame @ P @ frame.T, weights)
    assert matrix_error(moved, frame @ mean @ frame.T) < 1e-11
    assert matrix_error(sk.riemann_mean(sk.powm(P, -1), weights), np.linalg.inv(mean)) < 1e-11
    scales = 10.0 ** rng.uniform(-48, 48, 10)
    expected = mean * np.exp(np.average(np.log(scales), weights=weights))
    assert matrix_error(sk.riemann_mean(P * scales[:, None, None], weights), expected) < 1e-11


@pytest.mark.parametrize("p", [1, 3, 5])
def test_one_sample_is_its_own_mean(rng, p):
    P = random_spd(rng, 20, p, 1e12)
    np.testing.assert_array_equal(sk.riemann_mean(P[:1]), P[0])
    np.testing.assert_array_equal(sk.riemann_mean(P[[4] * 7]), P[4])
    np.testing.assert_array_equal(sk.riemann_mean(P, np.eye(20)), P)


def test_a_sample_of_weight_zero_has_no_effect(rng):
    P, weights = random_spd(rng, 50, 3), rng.random((4, 50)) * (rng.random((4, 50)) < 0.4)
    weights[2] = 1
    expected = [sk.riemann_mean(P[row > 0], row[row > 0]) for row in weights]
    assert matrix_error(sk.riemann_mean(P, weights), expected) < 1e-12


@pytest.mark.parametrize("scale", [1e-320, 1e300])
def test_the_scale_of_the_weights_does_not_matter(rng, scale):
    P = random_spd(rng, 5, 3)
    assert matrix_error(sk.riemann_mean(P, np.full(5, scale)), sk.riemann_mean(P)) < 1e-12


def test_no_rows_give_no_means(rng):
    assert sk.riemann_mean(random_spd(rng, 5, 3), np.ones((0, 5))).shape == (0, 3, 3)


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([[1, 1], [2, -1]], r"weights\[1\] holds -1 at index 1"),
        ([[1, 1], [0, 0]], r"weights\[1\] is all zero"),
        ([[1, 1], [np.nan, 1]], r"weights\[1, 0\] is NaN"),
        ([1, 1, 1], r"weights must have shape \(\.\.\., 2\)"),
    ],
)
def test_bad_weights_are_refused(rng, weights, message):
    with pytest.raises(ValueError, match=message):
        sk.riemann_mean(random_spd(rng, 2, 3), weights)


@pytest.mark.parametrize("shape", [(3, 3), (0, 3, 3), (2, 2, 3, 3)])
def test_only_a_stack_is_accepted(shape):
    with pytest.raises(ValueError, match=r"P must have shape \(n, p, p\)"):
        sk.riemann_mean(np.ones(shape))
