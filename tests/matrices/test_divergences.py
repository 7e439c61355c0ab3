"""bregman and riemann_distance: their values and laws."""

import numpy as np
import pytest
from pyriemann.geometry import distance as pyriemann

import spdkernel as sk
from tests.reference import exact_matrices as exact
from tests.reference import matrices as reference
from tests.reference.inputs import random_spd

pytestmark = pytest.mark.usefixtures("instruction_set")

EPS = np.finfo(float).eps
LOG = sk.Generator(np.log, np.exp, lambda s: s * np.log(s) - s + 1)


@pytest.mark.parametrize("count", [1, 19])
@pytest.mark.parametrize("p", [1, 2, 3, 4, 8, 17, 37, 97])
def test_agree_with_numpy(rng, p, count):
    G, H = random_spd(rng, (2, count if p < 97 else min(count, 2)), p)
    close = {"rtol": 1e-11, "atol": 1e-13}
    squared = reference.squared_distance(G, H)
    np.testing.assert_allclose(sk.riemann_distance(G, H, squared=True), squared, **close)
    np.testing.assert_allclose(sk.riemann_distance(G, H), np.sqrt(squared), **close)
    for phi, t in [("arithmetic", 1), ("geometric", 0), ("harmonic", -1), (LOG, 0), (-2.5, -2.5)]:
        np.testing.assert_allclose(sk.bregman(G, H, phi), reference.bregman(G, H, t), **close)


@pytest.mark.parametrize("p", [2, 3, 6])
def test_agree_with_pyriemann(rng, p):
    G, H = random_spd(rng, (2, 9), p)
    np.testing.assert_allclose(sk.riemann_distance(G, H), pyriemann.distance_riemann(G, H), 1e-12)
    np.testing.assert_allclose(sk.bregman(G, H, -1), 2 * pyriemann.distance_kullback(G, H), 1e-11)
    np.testing.assert_allclose(sk.bregman(G, H, 1), pyriemann.distance_euclid(G, H) ** 2 / 2, 1e-13)


@pytest.mark.parametrize("t", [0, 1e-15, -1e-200, 0.5, -0.5, -1, -1 + 1e-12, 1, 2, -3, 40, -40])
@pytest.mark.parametrize("p", [2, 3, 4])
def test_bregman_agrees_with_its_definition_at_any_power(rng, p, t):
    G, H = random_spd(rng, (2, 3), p)
    expected = exact.bregman(G, H, t if abs(t) > 1e-100 else 0)
    np.testing.assert_allclose(sk.bregman(G, H, t), expected, 2e-14 * (1 + abs(t)))


@pytest.mark.parametrize("p", [2, 3, 5, 10])
@pytest.mark.parametrize("condition", [1e3, 1e8, 1e13])
def test_distance_between_ill_conditioned_matrices(rng, p, condition):
    G, H = random_spd(rng, (2, 20 // p), p, condition)
    expected = exact.squared_distance(G, H)
    tolerance = 2e-11 + EPS * condition / 10
    np.testing.assert_allclose(sk.riemann_distance(G, H, squared=True), expected, tolerance)
    np.testing.assert_allclose(sk.riemann_distance(H[0], G[0], True), expected[0], tolerance)


@pytest.mark.parametrize("p", [1, 2, 3, 5])
def test_close_matrices_keep_their_digits(rng, p):
    H = random_spd(rng, 4, p)
    G = H + 1e-9 * random_spd(rng, 4, p)
    np.testing.assert_allclose(sk.riemann_distance(G, H, True), exact.squared_distance(G, H), 1e-13)
    for t in (0, -1, 0.5, 1):
        np.testing.assert_allclose(sk.bregman(G, H, t), exact.bregman(G, H, t), 1e-4)


@pytest.mark.parametrize("p", [1, 2, 3, 5])
def test_equal_matrices_give_exactly_zero(rng, p):
    P = random_spd(rng, 20, p, 1e10)
    assert not sk.riemann_distance(P, P).any()
    for phi in (0, -1, 0.5, 1, LOG):
        assert not sk.bregman(P, P, phi).any()


@pytest.mark.parametrize("p", [2, 3, 6])
def test_invariances(rng, p):
    G, H = random_spd(rng, (2, 30), p)
    frame = random_spd(rng, 30, p) @ random_spd(rng, 30, p, 3)
    moved = frame @ G @ frame.mT, frame @ H @ frame.mT
    distance = sk.riemann_distance(G, H)
    for pair in [(H, G), moved, (sk.powm(G, -1), sk.powm(H, -1))]:
        np.testing.assert_allclose(sk.riemann_distance(*pair), distance, 1e-10)
    np.testing.assert_allclose(sk.bregman(*moved, "harmonic"), sk.bregman(G, H, "harmonic"), 1e-10)


@pytest.mark.parametrize("p", [1, 3, 4])
def test_matrices_of_very_different_size(p):
    small, large = 1e-50 * np.eye(p), 1e50 * np.eye(p)
    span = 100 * np.log(10)
    assert sk.riemann_distance(small, large) == pytest.approx(np.sqrt(p) * span, 1e-14)
    assert sk.bregman(small, large, "harmonic") == pytest.approx(p * (span - 1), 1e-14)
    assert sk.bregman(large, small, "geometric") == pytest.approx(p * 1e50 * (span - 1), 1e-14)
    assert sk.bregman(large, small, "harmonic") == pytest.approx(p * 1e100, 1e-14)


@pytest.mark.parametrize(("scale", "t"), [(1e45, -7), (1e-45, -7), (1e-45, 1), (1e45, 0.5)])
def test_bregman_is_homogeneous_wherever_the_answer_is_in_range(rng, scale, t):
    G, H = random_spd(rng, (2, 5), 3)
    expected = sk.bregman(G, H, t) * scale ** (t + 1)
    np.testing.assert_allclose(sk.bregman(scale * G, scale * H, t), expected, 1e-12)


@pytest.mark.parametrize(("scale", "t"), [(1e-12, 40), (1e12, 40), (1e12, -40)])
def test_a_divergence_out_of_range_is_refused(rng, scale, t):
    G, H = scale * random_spd(rng, 2, 3)
    with pytest.raises(ValueError, match="gives a divergence outside the range of float64"):
        sk.bregman(G, H, t)


@pytest.mark.parametrize("p", [2, 3, 5])
@pytest.mark.parametrize("phi", [0, -1, 0.5, LOG, None])
def test_leading_axes_broadcast(rng, p, phi):
    def measure(G, H):
        return sk.riemann_distance(G, H) if phi is None else sk.bregman(G, H, phi)

    G, H = random_spd(rng, (7, 1), p), random_spd(rng, 5, p)
    table = measure(G, H)
    assert table.shape == (7, 5)
    np.testing.assert_array_equal(table, measure(*map(np.array, np.broadcast_arrays(G, H))))
    np.testing.assert_array_equal(measure(np.tile(G, (9, 1, 1)), H[2])[:, 8], table[:, 2])
    np.testing.assert_array_equal(measure(G[3, 0], H), table[3])
    assert isinstance(measure(G[0, 0], H[0]), float)


def test_errors_name_the_matrix_as_the_caller_indexes_it(rng):
    G, H = random_spd(rng, (7, 1), 3), random_spd(rng, 5, 3)
    H[3] *= -1
    with pytest.raises(ValueError, match=r"^H\[3\] is not positive definite"):
        sk.riemann_distance(G, H)
    with pytest.raises(ValueError, match=r"G \(7,\) and H \(5,\) do not broadcast"):
        sk.bregman(G[:, 0], H)
    with pytest.raises(ValueError, match="matrices of one size"):
        sk.bregman(G, np.eye(2))


def test_a_decreasing_generator_is_negated(rng):
    G, H = random_spd(rng, (2, 9), 3)
    reciprocal = sk.Generator(np.reciprocal, np.reciprocal, np.log)
    np.testing.assert_allclose(sk.bregman(G, H, reciprocal), sk.bregman(G, H, "harmonic"), 1e-12)


def test_a_generator_is_called_on_many_matrices_at_once(rng):
    G, H = np.resize(random_spd(rng, 101, 2), (70_000, 2, 2)), np.eye(2)
    calls = []
    counted = sk.Generator(np.log, np.exp, lambda s: calls.append(1) or LOG.antiderivative(s))
    np.testing.assert_allclose(sk.bregman(G, H, counted), sk.bregman(G, H), 1e-10)
    assert len(calls) == 2


def test_a_generator_near_the_identity_is_not_mistaken_for_a_wrong_one(rng):
    G, H = random_spd(rng, (2, 9), 3, condition=1 + 1e-12)
    assert sk.bregman(G, H, LOG).max() < 1e-14


@pytest.mark.parametrize(
    ("phi", "message"),
    [
        (sk.Generator(np.log, np.exp), "has no antiderivative"),
        (sk.Generator(np.log, np.exp, lambda s: s * np.log(s)), "derivative of antiderivative"),
        (sk.Generator(np.log, np.exp, lambda s: s * np.nan), r"G\[0\] .* is not finite"),
        ("riemann", "phi must be one of"),
        (np.nan, "phi is NaN"),
    ],
)
def test_a_bad_generator_is_refused(rng, phi, message):
    with pytest.raises(ValueError, match=message):
        sk.bregman(*random_spd(rng, (2, 9), 3), phi)
