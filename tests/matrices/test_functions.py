"""logm, expm, sqrtm, invsqrtm, powm and funm: their values."""

import numpy as np
import pytest
from pyriemann.geometry import base as pyriemann

import spdkernel as sk
from tests.reference import exact_matrices as exact
from tests.reference import matrices as reference
from tests.reference.exact_matrices import mp
from tests.reference.inputs import matrix_error, random_spd, with_eigenvalues

pytestmark = pytest.mark.usefixtures("instruction_set")

EPS = np.finfo(float).eps

# Ours, and the function of a number in NumPy and in mpmath.
FUNCTIONS = {
    "logm": (sk.logm, np.log, mp.log),
    "expm": (sk.expm, np.exp, mp.exp),
    "sqrtm": (sk.sqrtm, np.sqrt, mp.sqrt),
    "invsqrtm": (sk.invsqrtm, lambda s: s**-0.5, lambda s: s**-0.5),
    "inverse": (lambda P: sk.powm(P, -1), lambda s: 1 / s, lambda s: 1 / s),
    "powm": (lambda P: sk.powm(P, 1.7), lambda s: s**1.7, lambda s: s**1.7),
    "funm": (lambda P: sk.funm(P, np.tanh), np.tanh, mp.tanh),
}


@pytest.mark.parametrize("count", [1, 19])
@pytest.mark.parametrize("p", [1, 2, 3, 4, 5, 8, 17, 37, 97])
def test_agree_with_numpy_and_are_symmetric_to_the_bit(rng, p, count):
    P = random_spd(rng, count if p < 97 else min(count, 2), p)
    for name, (ours, scalar, _) in FUNCTIONS.items():
        result = ours(P)
        assert matrix_error(result, reference.funm(P, scalar)) < 1e-13, name
        np.testing.assert_array_equal(result, result.mT)


@pytest.mark.parametrize("p", [2, 3, 6])
def test_agree_with_pyriemann(rng, p):
    P = random_spd(rng, (4, 5), p)
    for name in ["logm", "expm", "sqrtm", "invsqrtm"]:
        assert matrix_error(getattr(sk, name)(P), getattr(pyriemann, name)(P)) < 1e-13
    assert matrix_error(sk.powm(P, -0.3), pyriemann.powm(P, -0.3)) < 1e-13


@pytest.mark.parametrize(
    "values",
    [
        [1, 1, 1 + 1e-9],
        [1e-9, 1, 1],
        [1e-9, 1e-9, 1],
        [1e-13, 1e-6, 1],
        [2, 2, 2],
        [1e-9, 1],
        [1e-9, 1, 1, 1 + 1e-9],
        [1e-12, 1e-9, 1e-6, 1e-3, 1],
    ],
    ids=str,
)
def test_close_and_tiny_eigenvalues_are_as_accurate_as_with_lapack(rng, values):
    P = with_eigenvalues(rng, [values] * 12)
    for name, (ours, scalar, precise) in FUNCTIONS.items():
        expected = exact.funm(P, precise)
        size = np.maximum(1, np.abs(expected).max())
        lapack = np.abs(reference.funm(P, scalar) - expected).max() / size
        assert np.abs(ours(P) - expected).max() / size < 8 * (lapack + EPS), name


@pytest.mark.parametrize("tiny", [0, 1e-16, 1e-310])
def test_a_nearly_diagonal_matrix_with_a_repeated_eigenvalue(tiny):
    P = np.diag([3.0, 7, 3]) + tiny * (1 - np.eye(3))
    for name, (ours, _, precise) in FUNCTIONS.items():
        assert matrix_error(ours([P, P]), exact.funm([P, P], precise)) < 4 * EPS, name
        assert matrix_error(ours([P]), exact.funm([P], precise)) < 32 * EPS, name


@pytest.mark.parametrize("grades", [[1, 1e-6], [1e-3, 1, 1e-6], [1, 1e-6, 1], [1e-6, 1e-6, 1]])
def test_small_matrices_in_mixed_units_keep_their_small_eigenvalues(rng, grades):
    P = random_spd(rng, 6, len(grades), condition=5) * np.outer(grades, grades)
    assert matrix_error(sk.logm(P), exact.funm(P, mp.log)) < 1e-14


@pytest.mark.parametrize("size", [1e-200, 1e-8, 0.5, 1.5, 4, 100])
@pytest.mark.parametrize("shift", [0, -15, 40])
def test_expm_on_both_sides_of_its_polynomial_range(rng, size, shift):
    S = with_eigenvalues(rng, shift + size * rng.uniform(-2, 2, (6, 3)))
    assert matrix_error(sk.expm(S), exact.funm(S, mp.exp)) < 8 * EPS * (1 + abs(shift) + 2 * size)


def test_expm_of_zero_is_the_identity():
    for p in (1, 2, 3, 5):
        np.testing.assert_array_equal(sk.expm(np.zeros((p, p))), np.eye(p))


@pytest.mark.parametrize("p", [2, 3, 7])
def test_funm_takes_indefinite_matrices_on_request(rng, p):
    S = with_eigenvalues(rng, rng.uniform(-2, 2, (300, p)) * np.r_[0, np.ones(p - 1)])
    assert matrix_error(sk.funm(S, np.abs, definite=False), reference.funm(S, np.abs)) < 1e-13
    with pytest.raises(ValueError, match="not positive definite"):
        sk.funm(S, np.abs)


def test_funm_calls_its_function_on_many_matrices_at_once(rng):
    P = np.resize(random_spd(rng, 101, 2), (70_000, 2, 2))
    calls = []
    result = sk.funm(P, lambda s: calls.append(s.shape) or np.log(s))
    assert [len(shape) for shape in calls] == [1, 1]
    assert matrix_error(result, sk.logm(P)) < 1e-14


def test_funm_refuses_a_function_that_misbehaves(rng):
    P = random_spd(rng, 9, 3)
    P[7] *= 1000
    with pytest.raises(ValueError, match=r"P\[7\] has an eigenvalue that the function maps to nan"):
        sk.funm(P, lambda s: np.where(s > 100, np.nan, s))
    with pytest.raises(ValueError, match="f must work element by element"):
        sk.funm(P, np.sum)
    with pytest.raises(TypeError, match="complex"):
        sk.funm(P, lambda s: 1j * s)
    with pytest.raises(TypeError, match="f must be callable"):
        sk.funm(P, "log")
    with pytest.raises(ZeroDivisionError):
        sk.funm(P, lambda s: 1 / 0)


@pytest.mark.parametrize("p", [1, 3, 5])
def test_a_result_out_of_range_is_refused(p):
    P = np.stack([np.eye(p), 1e-12 * np.eye(p)])
    for call in [
        lambda: sk.powm(P, 40),
        lambda: sk.powm(P, -40),
        lambda: sk.powm(P, 1e308),
        lambda: sk.expm(P * [[[1]], [[710e12]]]),
        lambda: sk.expm(P * [[[1]], [[-750e12]]]),
    ]:
        with pytest.raises(ValueError, match=r"\[1\] gives .* outside the range of float64"):
            call()


@pytest.mark.parametrize("t", [np.nan, np.inf, [1, 2], 1j, "half"])
def test_powm_refuses_a_bad_power(t):
    with pytest.raises((ValueError, TypeError), match=r"^t"):
        sk.powm(np.eye(2), t)
