import pickle
import threading

import mpmath
import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

import spdkernel as sk
from spdkernel import kernels
from spdkernel._embeddings import scales
from spdkernel._support.jobs import Jobs
from tests.reference.embeddings import KERNELS, rational_quadratic
from tests.reference.inputs import random_spd

RADIAL = [kernels.Gaussian, kernels.Laplace, kernels.Matern]


def exact_median(X, metric="euclidean"):
    distances = pdist(X, metric)
    return np.median(distances[distances > 0]) if distances.any() else 1.0


@pytest.mark.parametrize("name", KERNELS)
def test_gram_matrix_agrees_with_scikit_learn(name, rng, instruction_set):
    kernel, oracle = KERNELS[name]
    for n, m, d in (1, 1, 1), (300, 5, 2), (5, 300, 3), (131, 270, 7), (70, 67, 65):
        X, Y = rng.standard_normal((n, d)), rng.standard_normal((m, d))
        expected = oracle(X, Y)
        assert_allclose(kernel(X, Y), expected, rtol=0, atol=1e-13 * np.abs(expected).max())
        K = kernel(X)
        assert_allclose(K, oracle(X, X), rtol=0, atol=1e-13 * K.max())
        assert_array_equal(K, K.T)


@pytest.mark.parametrize("nu", [0.5, 3.5, 20.5])
def test_matern_is_the_bessel_formula(nu, instruction_set):
    distances = np.array([1e-9, 0.1, 1, 5, 60])
    points = np.sqrt(2 * nu) * distances / 1.5
    expected = [2 ** (1 - nu) / mpmath.gamma(nu) * s**nu * mpmath.besselk(nu, s) for s in points]
    assert_allclose(kernels.Matern(1.5, nu)([0], distances)[0], np.array(expected, float), 1e-12)


@pytest.mark.parametrize("p", [1, 3, 6])
def test_log_euclidean_is_a_gaussian_of_logarithms(p, rng, instruction_set):
    P = random_spd(rng, 12, p)
    values, vectors = np.linalg.eigh(P)
    logarithms = ((vectors * np.log(values)[:, None]) @ vectors.mT).reshape(12, -1)
    expected = np.exp(-cdist(logarithms, logarithms, "sqeuclidean") / 8)
    assert_allclose(kernels.LogEuclidean(2)(P), expected, 1e-12)
    assert_allclose(kernels.LogEuclidean(2)(1e40 * P), expected, 1e-11)
    assert kernels.LogEuclidean().for_sample(P).sigma == pytest.approx(exact_median(logarithms))


@pytest.mark.parametrize("family", RADIAL)
@pytest.mark.parametrize("d", [3, 40])
def test_far_from_the_origin_nothing_is_lost(family, d, rng, instruction_set):
    X = rng.integers(-100, 100, (50, d)) / 32  # Exact after the shift.
    apart = np.concatenate([X + 1e12, X - 1e12])
    assert_array_equal(family(3.3)(apart)[:50, :50], family(3.3)(X))
    assert sk.mmd2(X[:20] + 1e12, X[20:] + 1e12, family()) == sk.mmd2(X[:20], X[20:], family())


@pytest.mark.parametrize("d", [48, 49, 50, 256])
def test_long_points_keep_their_digits(d, rng, instruction_set):
    spread = rng.standard_normal((203, d))
    twins = np.concatenate([spread[:150], spread[:9], spread[:9] * (1 + 1e-9), spread[:9] * 1.01])
    clusters = spread + 1e6 * rng.integers(3, size=(203, 1))
    outlier = np.concatenate([spread, np.full((1, d), 1e200)])[::-1]
    for X in spread + 1e9, twins, clusters, outlier:
        distances = cdist(X, X) / d**0.5
        for kernel, expected in [
            (kernels.Gaussian(d**0.5), np.exp(-0.5 * distances**2)),
            (kernels.Matern(d**0.5, 0.5), np.exp(-distances)),
        ]:
            for K in kernel(X), kernel(X, X.copy()):
                assert_allclose(K, expected, rtol=2e-14)
                assert (K[distances == 0] == 1).all()
    m = sk.KernelMean(spread)
    assert m.distance(sk.KernelMean(spread[::-1], m.kernel)) == (m - m).norm() == 0


@pytest.mark.parametrize("family", RADIAL)
@pytest.mark.parametrize("scale", [1e-45, 1e45])
def test_units_do_not_matter(family, scale, rng, instruction_set):
    X = rng.standard_normal((70, 3))
    assert_allclose(family()(scale * X), family()(X), atol=1e-14)
    assert_array_equal(family(1.0)(scale * X), np.eye(70) if scale > 1 else np.ones((70, 70)))


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.integers(1, 400), st.integers(1, 5), st.sampled_from([1, 2, 5, 10**6]), st.booleans())
def test_default_sigma_is_the_exact_median(n, d, levels, manhattan):
    X = np.random.default_rng(n).integers(levels, size=(n, d)) / 7
    family, metric = (kernels.Laplace, "cityblock") if manhattan else (kernels.Gaussian, "euclid")
    assert family().for_sample(X).sigma == pytest.approx(exact_median(X, metric), rel=1e-14)


def test_median_of_ties_and_clusters(rng, instruction_set):
    clusters = np.repeat([[0.0], [1e9]], [21, 15], axis=0)  # Half of the pairs lie across.
    for X in (
        rng.standard_normal((1500, 3)),
        rng.integers(3, size=(700, 2)),
        np.exp(3 * rng.standard_normal((500, 1))),
        rng.standard_normal((200, 70)).repeat(2, axis=0),
        np.pad(rng.random((2, 1)), ((900, 0), (0, 0))),
        clusters + rng.integers(5, size=(36, 1)) + np.arange(36)[:, None],
        np.r_[0, 1.7e9 + rng.random(300)][:, None],
        np.r_[rng.standard_normal(100), [1e20] * 5][:, None],
    ):
        assert kernels.Gaussian().for_sample(X).sigma == pytest.approx(exact_median(X), rel=1e-14)


def test_median_ignores_zero_distances():
    assert kernels.Gaussian().for_sample([0] * 8 + [1, 2]).sigma == 1
    assert kernels.Gaussian().for_sample([0, 0], [0, 3]).sigma == 3
    assert sk.mmd2([4, 4, 4], [4, 4]) == pytest.approx(0, abs=1e-15)


@pytest.mark.parametrize(
    ("value", "twin"),
    [(0.3, 0.1 + 0.2), (0, 0.1 + 0.2 - 0.3), (0.3, 0.3 + 1e-12), np.float32([0.3, 0.29999998])],
)
@pytest.mark.parametrize("family", RADIAL)
def test_ties_up_to_rounding_are_ties(family, value, twin, rng):
    rest = 2 + rng.random(15)
    exact, rounded = (
        np.array([value] * 42 + [each] * 43 + list(rest), np.asarray(value + 0.0).dtype)
        for each in (value, twin)
    )
    assert family().for_sample(rounded).sigma == pytest.approx(exact_median(exact[:, None]))


def test_matrices_that_differ_by_rounding_are_ties(rng):
    turns = np.linalg.qr(rng.standard_normal((30, 3, 3))).Q
    P = np.concatenate([turns @ turns.mT, [np.e * np.eye(3)] * 3])
    assert kernels.LogEuclidean().for_sample(P).sigma == pytest.approx(3**0.5)


def test_scales_divide_the_columns(rng):
    X, units = rng.standard_normal((30, 3)), [1e-3, 1, 50]
    kernel = kernels.Gaussian(2, scales=units)
    assert_allclose(kernel(X * units), KERNELS["gaussian"][1](X, X))
    assert_allclose(sk.KernelMean(X * units, kernel)(X * units), kernel(X * units).mean(0))
    assert pickle.loads(pickle.dumps(kernel)) == kernel != kernels.Gaussian(2)


def test_median_of_a_large_sample_ignores_its_order(rng):
    X = rng.standard_normal((2 * scales.MOST_MEDIAN_POINTS, 2))
    sigma = kernels.Gaussian().for_sample(X).sigma
    assert sigma == kernels.Gaussian().for_sample(rng.permutation(X)).sigma
    assert sigma == pytest.approx(exact_median(X), rel=0.02)


def test_any_layout_gives_the_same_bits(rng):
    X = rng.integers(-9, 9, (40, 4)).astype(float)
    frozen = X.copy()
    frozen.flags.writeable = False
    layouts = [
        *(X.astype(dtype) for dtype in ("f4", ">f8", "i2")),
        X[::-1].copy()[::-1],
        np.repeat(X, 2, axis=1)[:, ::2],
        np.asfortranarray(X),
        frozen,
        X.tolist(),
        pd.DataFrame(X),
    ]
    for layout in layouts:
        assert_array_equal(kernels.Matern()(layout), kernels.Matern()(X))
        assert_array_equal(sk.KernelMean(layout)(layout), sk.KernelMean(X)(X))
        assert_array_equal(layout, X)


def test_kernels_are_values():
    assert kernels.Gaussian(2) == kernels.Gaussian(np.float32(2)) != kernels.Laplace(2)
    assert repr(kernels.Matern(2)) == "Matern(sigma=2.0, nu=1.5)"
    assert len({kernels.Linear(), kernels.Linear(), kernels.LogEuclidean(1)}) == 2
    for kernel, _ in KERNELS.values():
        assert pickle.loads(pickle.dumps(kernel)) == kernel
    with pytest.raises(AttributeError):
        kernels.Gaussian(1).sigma = -1


def test_own_kernel_gets_small_blocks_of_its_own_shape_on_the_calling_thread(rng):
    seen = []

    def frobenius(A, B):
        seen.append((max(len(A), len(B)), A.shape[1:], threading.get_ident()))
        values = np.einsum("aij,bij->ab", A, B)
        A[...] = B[...] = np.nan  # They are copies.
        return values

    X, Y = rng.standard_normal((700, 2, 3)), rng.standard_normal((600, 2, 3))
    expected = sk.mmd2(X.reshape(-1, 6), Y.reshape(-1, 6), kernels.Linear())
    assert sk.mmd2(X, Y, frobenius, n_jobs=4) == pytest.approx(expected, abs=1e-13)
    sizes, shapes, threads = map(set, zip(*seen, strict=True))
    assert (max(sizes), shapes, threads) == (256, {(2, 3)}, {threading.get_ident()})


def test_own_kernel_keeps_to_the_threads_of_its_call():
    seen = set()
    sk.mmd2([0, 1], [2, 3], lambda A, B: seen.add(Jobs(-1).threads()) or A @ B.T, n_jobs=1)
    assert seen == {1}


def test_own_kernel_may_call_the_library(rng):
    X, Y = rng.standard_normal((2, 300, 2))
    parts = kernels.Gaussian(1), kernels.Laplace(2)
    total = sk.mmd2(X, Y, lambda A, B: parts[0](A, B) + parts[1](A, B))
    assert total == pytest.approx(sum(sk.mmd2(X, Y, part) for part in parts), abs=1e-14)


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
@pytest.mark.parametrize(
    "call",
    [
        lambda X, k: sk.mmd2(X, X, k),
        lambda X, k: sk.mmd_test(X, X, k),
        lambda X, k: sk.KernelMean(X, k)(X),
        lambda X, k: sk.KernelMean(X, k).confidence_band(X[:5]),
        lambda X, k: kernels.Custom(k)(X),
    ],
)
def test_an_exception_in_own_kernel_reaches_the_caller(call, error, rng):
    calls = []

    def failing(A, B):
        calls.append(None)
        if len(calls) == 3:
            raise error("from the kernel")
        return rational_quadratic(A, B)

    with pytest.raises(error, match="from the kernel"):
        call(rng.random((600, 1)), failing)
    assert len(calls) == 3


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: kernels.Gaussian(0), "sigma is 0; it must be positive"),
        (lambda: kernels.Laplace(-1), "sigma is -1"),
        (lambda: kernels.LogEuclidean(np.nan), "sigma is NaN"),
        (lambda: kernels.Gaussian([1, 2]), "sigma must be one number"),
        (lambda: kernels.Matern(1, 2), "nu must be one of"),
        (lambda: kernels.Polynomial(1.5), "degree must be an integer"),
        (lambda: kernels.Polynomial(2, -1), "offset is -1"),
        (lambda: kernels.Polynomial()([1e150]), "outside the range of float64"),
        (lambda: kernels.Gaussian(1e-300), "sigma is 1e-300, and its square is out of range"),
        (lambda: kernels.Gaussian()([1e-200, 2e-200]), "rescale them to between 1e-50 and 1e50"),
        (lambda: kernels.Gaussian(scales=[1, 0]), r"scales\[1\] is 0"),
        (lambda: kernels.Gaussian(scales=[1])(np.eye(2)), "X has 2 columns, and scales has 1"),
        (lambda: kernels.Gaussian()(np.ones((2, 2, 2))), "use kernels.LogEuclidean"),
        (lambda: kernels.LogEuclidean()(np.eye(2)), r"X must have shape \(n, p, p\)"),
        (lambda: kernels.LogEuclidean()([np.eye(2)], [np.eye(2), -np.eye(2)]), r"Y\[1\]"),
        (lambda: kernels.Linear()([[1, 2j]]), r"X\[0, 1\] is complex"),
        (lambda: sk.mmd2([1, 2], [3, 4], "rbf"), "kernel must be a kernel"),
        (lambda: sk.mmd2([1, 2], [3, 4], kernels.Gaussian), "kernel must be a kernel"),
        (lambda: sk.mmd2([1, 2], [3, 4], lambda A, B: A * B), r"must have shape \(len\(A\)"),
        (lambda: sk.mmd2([1, 2], [3, 4], lambda A, B: np.nan * A * B.T), "is NaN"),
        (lambda: sk.KernelMean([1, 2], lambda A, B: -A * B.T).norm(), "not positive definite"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
