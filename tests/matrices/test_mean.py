import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from pyriemann.geometry import mean as pyriemann
from scipy.optimize import minimize

import spdkernel as sk
from tests.reference import regression as reference
from tests.reference.exact_means import power_mean
from tests.reference.inputs import matrix_error, random_spd, with_eigenvalues

pytestmark = pytest.mark.usefixtures("instruction_set")

SHIFTED_LOG = sk.Generator(np.log1p, np.expm1, lambda s: (1 + s) * np.log1p(s) - s)
DECREASING = sk.Generator(lambda s: np.exp(-s), lambda y: -np.log(y), lambda s: -np.exp(-s))
PHIS = ["arithmetic", "geometric", "harmonic", 0.5, -1.7, 3, 0.02, SHIFTED_LOG]
PAIR = np.array([[[4.0, 1], [1, 1]], [[1, 0], [0, 9]]])


@pytest.mark.parametrize("phi", PHIS)
@pytest.mark.parametrize("p", [1, 2, 3, 4, 9])
def test_against_numpy(rng, phi, p):
    P, weights = random_spd(rng, 70, p), rng.uniform(size=(3, 7, 70))
    assert matrix_error(sk.mean(P, weights, phi), reference.mean(P, weights, phi)) < 1e-12
    assert matrix_error(sk.mean(P, phi=phi), reference.mean(P, np.ones(70), phi)) < 1e-12


def test_against_pyriemann(rng):
    P, w = random_spd(rng, 20, 4), rng.uniform(size=20)
    for phi, expected in [
        ("arithmetic", pyriemann.mean_euclid(P, sample_weight=w)),
        ("geometric", pyriemann.mean_logeuclid(P, sample_weight=w)),
        ("harmonic", pyriemann.mean_harmonic(P, sample_weight=w)),
        (0.3, pyriemann.mean_poweuclid(P, 0.3, sample_weight=w)),
    ]:
        assert matrix_error(sk.mean(P, w, phi), expected) < 1e-13


@pytest.mark.parametrize(
    "phi", ["arithmetic", "geometric", "harmonic", 0.5, SHIFTED_LOG, DECREASING]
)
def test_a_mean_minimises_its_divergence(rng, phi):
    """Proposition 1."""
    P, weights = random_spd(rng, 6, 3, 8.0), rng.dirichlet(np.ones(6))

    def candidate(entries):
        return sk.expm(sk.unpack(entries, order="upper"))

    found = minimize(
        lambda v: weights @ sk.bregman(candidate(v), P, phi), np.zeros(6), tol=1e-9, jac="3-point"
    )
    assert matrix_error(candidate(found.x), sk.mean(P, weights, phi)) < 1e-6


@pytest.mark.parametrize("phi", PHIS)
def test_laws(rng, phi):
    P, weights = random_spd(rng, 9, 3), rng.uniform(size=9)
    result, rotation = sk.mean(P, weights, phi), np.linalg.qr(rng.normal(size=(3, 3))).Q
    assert matrix_error(sk.mean(P[[0, 0, 0]], phi=phi), P[0]) < 1e-12
    assert matrix_error(sk.mean(P[::-1], 1e300 * weights[::-1], phi), result) < 1e-13
    rotated = sk.mean(rotation @ P @ rotation.T, weights, phi)
    assert matrix_error(rotated, rotation @ result @ rotation.T) < 1e-12
    assert np.array_equal(result, result.T)


def test_the_geometric_mean_has_less_trace_than_the_arithmetic(rng):
    P, weights = random_spd(rng, 9, 3), rng.uniform(size=(50, 9))
    gap = sk.mean(P, weights, "arithmetic") - sk.mean(P, weights, "geometric")
    assert np.trace(gap, 0, 1, 2).min() > 0


def test_harmonic_is_below_arithmetic(rng):
    P, weights = random_spd(rng, 9, 3), rng.uniform(size=(50, 9))
    gap = sk.mean(P, weights, "arithmetic") - sk.mean(P, weights, "harmonic")
    assert np.linalg.eigvalsh(gap).min() > 0


@pytest.mark.parametrize("t", [1e-15, -1e-15, 1e-310])
def test_a_tiny_power_is_the_geometric_mean(t):
    assert matrix_error(sk.mean(PAIR, phi=t), power_mean(PAIR, [1, 1], 0)) < 1e-14


@pytest.mark.parametrize("t", [2, 40, -40, 300])
@pytest.mark.parametrize("scale", [1, 1e-12, 1e12])
def test_high_powers_at_any_scale(t, scale):
    expected = power_mean(PAIR, [1, 1], t, digits=400)
    assert matrix_error(sk.mean(scale * PAIR, phi=t), scale * expected) < 1e-13


@settings(max_examples=40, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 1000),
    p=st.integers(1, 4),
    n=st.integers(1, 4),
    t=st.sampled_from([0, 1, -1, 1e-9, 0.03, -0.2, 0.5, 1.1, -1.1, 2, -2, 7, -12]),
    scale=st.integers(-20, 20),
    spread=st.sampled_from([0, 3, 20]),
    condition=st.sampled_from([1.0, 1e2, 1e6, 1e13]),
)
def test_against_mpmath(seed, p, n, t, scale, spread, condition):
    rng = np.random.default_rng(seed)
    P = random_spd(rng, n, p, condition) * 10.0 ** (scale + rng.uniform(-spread, spread, (n, 1, 1)))
    weights = rng.uniform(size=n)
    result, expected = sk.mean(P, weights, t), power_mean(P, weights, t, 60 + int(100 * abs(t)))
    # Rounding the input alone moves its least eigenvalue by ε times the condition number.
    assert matrix_error(result, expected) < 1e-12 + 1e-15 * condition
    assert sk.riemann_distance(result, expected) < 1e-12 + 1e-14 * condition


@pytest.mark.parametrize("t", [0, 1, -1, 0.5, 2])
def test_scales_far_apart_in_one_stack(rng, t):
    P = random_spd(rng, 2, 3) * np.array([1e-48, 1e48])[:, None, None]
    for weights in ([1, 1], [1, 1e-305], [1e-305, 1]):
        assert matrix_error(sk.mean(P, weights, t), power_mean(P, weights, t, 700)) < 1e-12


@pytest.mark.parametrize("t", [0, 1, -1, 0.5, -0.5, 3])
@pytest.mark.parametrize("scale", [3e49, 1e-50])
def test_the_ends_of_the_input_range(t, scale):
    P = np.array([[[2, 1], [1, 2]], [[3, 0], [0, 2.5]]])
    assert matrix_error(sk.mean(P * scale, phi=t) / scale, sk.mean(P, phi=t)) < 1e-14


def test_a_long_stack_is_the_same_on_any_threads(rng):
    P = random_spd(rng, 100_000, 2)
    result = sk.mean(P, n_jobs=1)
    assert np.array_equal(result, sk.mean(P, n_jobs=3))
    assert matrix_error(result, reference.mean(P, np.ones(len(P)))) < 1e-13


@pytest.mark.parametrize("rows", [1, 3, 5, 16, 18, 40])
def test_each_row_of_weights_stands_alone(rng, rows):
    P, weights = random_spd(rng, 70, 3), rng.uniform(0.5, 1, (rows, 70))
    scaled = weights * np.resize([1, 1e300, 1e-308], (rows, 1))
    assert matrix_error(sk.mean(P, scaled), reference.mean(P, weights, "geometric")) < 1e-13
    for wrong in (-1e-300, np.nan, np.inf):
        scaled[-1, 9] = wrong
        with pytest.raises(ValueError, match=rf"weights\[{rows - 1}\b"):
            sk.mean(P, scaled)


def test_no_rows_of_weights():
    assert sk.mean(PAIR, np.empty((0, 2))).shape == (0, 2, 2)


def test_a_generator_is_called_on_batches(rng):
    calls = []
    phi = sk.Generator(lambda s: calls.append(len(s)) or np.log(s), np.exp)
    sk.mean(random_spd(rng, 5000, 3), phi=phi)
    assert calls == [15_000]


@pytest.mark.parametrize(
    ("weights", "message"),
    [
        ([2, -1], "weights holds -1 at index 1"),
        ([[1, 1], [0, 0]], r"weights\[1\] is all zero"),
        ([[1, 1], [1, np.nan]], r"weights\[1, 1\] is NaN"),
        ([1, 1, 1], r"weights must have shape \(..., 2\)"),
    ],
)
def test_bad_weights(weights, message):
    with pytest.raises(ValueError, match=message):
        sk.mean(PAIR, weights)


@pytest.mark.parametrize(
    ("phi", "message"),
    [
        ("median", "phi must be one of"),
        (np.log, "phi must be one of"),
        (np.nan, "phi is NaN"),
        (sk.Generator(np.log, np.square), "inverse must undo it"),
        (sk.Generator(lambda s: np.log(s - 2), np.exp), r"P\[.\] has an eigenvalue that"),
        (sk.Generator(np.sum, np.exp), "element by element"),
    ],
)
def test_bad_phi(phi, message):
    with pytest.raises(ValueError, match=message):
        sk.mean(PAIR, phi=phi)


def test_a_generator_that_loses_the_digits_is_refused(rng):
    steep = sk.Generator(lambda s: s**40, lambda y: np.abs(y) ** (1 / 40))
    with pytest.raises(ValueError, match="phi spreads the eigenvalues"):
        sk.mean(with_eigenvalues(rng, [[1, 2, 9]]), phi=steep)
