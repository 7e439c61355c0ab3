import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from pytest import approx  # noqa: PT013

import spdkernel as sk
from spdkernel import kernels
from tests.reference.embeddings import KERNELS
from tests.reference.inputs import random_spd

K = kernels.Gaussian(1.0)


@pytest.mark.parametrize("name", KERNELS)
def test_sums_agree_with_scikit_learn(name, rng, instruction_set):
    kernel, gram = KERNELS[name]
    X, Y = rng.standard_normal((333, 3)), 0.5 + rng.standard_normal((150, 3))
    a, b = rng.dirichlet(np.ones(333)), rng.dirichlet(np.ones(150))
    m, other = sk.KernelMean(X, kernel, 7 * a), sk.KernelMean(Y, kernel, b)
    xx, xy, yy = gram(X, X), gram(X, Y), gram(Y, Y)
    for count in 1, 40, 150:
        assert_allclose(m(Y[:count]), a @ xy[:, :count], rtol=1e-12, atol=1e-15)
    assert m.inner(other) == approx(a @ xy @ b, rel=1e-12)
    assert m.inner(other, unbiased=True) == m.inner(other)
    assert m.norm() == approx(np.sqrt(a @ xx @ a), rel=1e-12)
    distinct = (a @ xx @ a - a**2 @ xx.diagonal()) / (1 - a @ a)
    assert m.inner(m, unbiased=True) == approx(distinct, rel=1e-12)
    assert m.inner(sk.KernelMean(X, kernel, a), unbiased=True) == approx(distinct, rel=1e-12)
    apart = xx.diagonal() + xx.diagonal()[:, None] - 2 * xx
    assert m.squared_error() == approx(a @ a * (a @ apart @ a) / 2 / (1 - a @ a), rel=1e-12)
    distance = np.sqrt(a @ xx @ a + b @ yy @ b - 2 * a @ xy @ b)
    assert [m.distance(other), (m - other).norm()] == approx([distance] * 2, rel=1e-12)
    f, g = sk.KernelExpansion(Y, b - 0.01, kernel), other
    expected = np.cov(xy @ (b - 0.01), xy @ b, aweights=a)
    assert [m.covariance(f), m.covariance(f, g)] == approx(expected[0], rel=1e-11)


@settings(derandomize=True, max_examples=60, deadline=None)
@given(
    st.sampled_from(list(KERNELS)),
    st.integers(1, 200),
    st.integers(1, 200),
    st.integers(1, 9),
    st.floats(-5, 5),
)
def test_laws_of_the_hilbert_space(name, n, m, d, factor):
    kernel, gram = KERNELS[name]
    rng = np.random.default_rng([n, m, d])
    X, Y, c = rng.standard_normal((n, d)), rng.standard_normal((m, d)), rng.standard_normal(m)
    mean, f = sk.KernelMean(X, kernel), sk.KernelExpansion(Y, c, kernel)
    close = {"abs": 1e-11 * (1 + mean.norm() + f.norm()) ** 2}
    assert f(X) == approx(gram(X, Y) @ c, **close)
    assert mean.inner(f) == approx(f(X).mean(), **close)
    assert f.inner(sk.KernelExpansion(X[:1], [1], kernel)) == approx(f(X[0]).item(), **close)
    combined = sum([np.float64(factor) * f, -mean / 2])
    assert combined(Y) == approx(factor * f(Y) - mean(Y) / 2, **close)
    expanded = factor**2 * f.inner(f) - factor * f.inner(mean) + mean.inner(mean) / 4
    assert combined.norm() ** 2 == approx(expanded, **close)
    assert mean.distance(f) <= mean.norm() + f.norm() + 1e-12


def test_the_witness_attains_the_distance(rng):
    X, Y = rng.standard_normal((60, 2)), 1 + rng.standard_normal((40, 2))
    m, other = sk.KernelMean(X, K), sk.KernelMean(Y, K)
    witness = (m - other) / m.distance(other)
    assert witness.norm() == approx(1)
    assert witness(X).mean() - witness(Y).mean() == approx(m.distance(other))


@pytest.mark.parametrize("name", KERNELS)
@pytest.mark.parametrize("n", [2, 50, 700])
def test_equal_samples_are_at_distance_zero(name, n, rng, instruction_set):
    X, kernel = rng.standard_normal((n, 2)), KERNELS[name][0]
    m = sk.KernelMean(X, kernel)
    assert m.distance(m) == 0
    assert m.distance(sk.KernelMean(X[::-1], kernel)) == 0
    assert (m - m).norm() < 1e-15


def test_shapes_of_queries(rng):
    m = sk.KernelMean(rng.random((5, 3)))
    assert isinstance(m([0, 0, 0]), float)
    assert [m(np.ones((*shape, 3))).shape for shape in [(2, 4), (0,)]] == [(2, 4), (0,)]
    assert m.sample_limit(np.ones((2, 4, 3)), 7).shape == (7, 2, 4)
    assert m.confidence_band(np.ones((0, 3))).low.shape == (0,)
    line = sk.KernelMean([0, 1], K)
    assert line(0) == approx((1 + np.exp(-0.5)) / 2)
    assert_array_equal(line([0, 1, 2]), line([[0], [1], [2]]))
    assert line.confidence_band(0).low < line(0)
    P = random_spd(rng, (2, 4), 3)
    matrices = sk.KernelMean(P[0])
    assert isinstance(matrices.kernel, kernels.LogEuclidean)
    assert_allclose(matrices(P)[1], matrices.kernel(P[1], P[0]).mean(1))
    assert sk.KernelMean([[1, 2]])([1, 2]) == 1


def test_weights_repeat_and_remove_points():
    repeated = sk.KernelMean([0, 0, 0, 1], K)
    for scale in 1e-310, 1, 5e307:
        weighted = sk.KernelMean([0, 1, 9], K, scale * np.array([3, 1, 0]))
        assert weighted([0.3, 9]) == approx(repeated([0.3, 9]), rel=1e-12, abs=0)
        assert weighted.effective_size == approx(1.6)
    assert sk.KernelMean([0, 1, 9], weights=[3, 1, 0]).kernel.sigma == 1
    lopsided = sk.KernelMean([0, 1], K, [1, 1e-8])
    assert lopsided.inner(lopsided, unbiased=True) == approx(np.exp(-0.5))


@pytest.mark.parametrize("scale", [1e-45, 1e45])
def test_norm_of_a_tiny_or_huge_multiple(scale):
    m = sk.KernelMean([0, 1], K)
    assert (scale * m).norm() / scale == approx(m.norm())


def test_linear_kernel_far_from_the_origin(rng):
    X, Y = rng.integers(-99, 99, (2, 50, 3)) / 64
    m, other = (sk.KernelMean(Z + 1e12, kernels.Linear()) for Z in (X, Y))
    assert m.squared_error() == approx(X.var(0, ddof=1).sum() / 50, rel=1e-13)
    assert m.distance(other) == approx(np.linalg.norm(X.mean(0) - Y.mean(0)), rel=1e-12)


@pytest.mark.parametrize("scale", [1e-45, 1e45])
def test_limit_law_of_the_linear_kernel_at_any_scale(scale, rng):
    X = rng.standard_normal((30, 2))

    def results(X):
        m = sk.KernelMean(X, kernels.Linear())
        f = sk.KernelExpansion(X[:1], [1], m.kernel)
        return np.r_[m.confidence_interval(f), *m.confidence_band(X[:1], random_state=0)]

    assert_allclose(results(scale * X) / scale**2, results(X))


def test_the_callers_arrays_may_change_afterwards(rng):
    X, c = rng.random((9, 2)), rng.random(9)
    functions = sk.KernelMean(X, K, c), sk.KernelExpansion(X, c, K)
    before = [f([0, 0]) for f in functions]
    X[:], c[:] = 5, 1
    assert [f([0, 0]) for f in functions] == before


def test_pickle_is_plain_and_numbered(rng):
    m = sk.KernelMean(random_spd(rng, 9, 2), weights=rng.random(9))
    stored = pickle.dumps([m, 2 * m, m.squared_error()])
    assert b"spdkernel._core" not in stored
    mean, doubled, error = pickle.loads(stored)
    assert (mean.squared_error(), doubled(np.eye(2))) == (error, 2 * m(np.eye(2)))
    with pytest.raises(ValueError, match="format 99; upgrade"):
        mean.__setstate__(m.__getstate__() | {"format": 99})


MEAN, RESULT = sk.KernelMean(np.eye(3), K), sk.mmd_test([0, 1], [2, 3], K, 9)


@pytest.mark.parametrize(
    ("whole", "damage"),
    [
        (K, {"sigma": 0.0}),
        (K, {"scales": (1.0, np.nan)}),
        (kernels.Matern(1), {"nu": 99.5}),
        (kernels.Polynomial(), {"degree": -1}),
        (kernels.Custom(np.inner), {"function": None}),
        (MEAN, {"_coefficients": np.zeros(3)}),
        (MEAN, {"_coefficients": np.ones(3)}),
        (MEAN, {"_coefficients": np.array([1.0, 1, -1])}),
        (MEAN, {"_kernel": kernels.Gaussian()}),
        (MEAN, {"_kernel": kernels.LogEuclidean(1)}),
        (MEAN, {"_kernel": None}),
        (MEAN, {"_n_jobs": 0}),
        (-MEAN, {"_coefficients": np.ones(2)}),
        (-MEAN, {"_rows": np.ones((3, 2))}),
        (-MEAN, {"_rows": np.full((3, 3), np.nan)}),
        (-MEAN, {"_shape": (4,)}),
        (RESULT, {"pvalue": 0.0}),
        (RESULT, {"null_distribution": None}),
        (RESULT, {"kernel": "gaussian"}),
    ],
)
def test_damaged_state_is_refused(whole, damage):
    state = whole.__getstate__()
    lacking = {name: value for name, value in state.items() if name not in damage}
    for damaged in state | damage, lacking:
        with pytest.raises(ValueError, match="is damaged"):
            object.__new__(type(whole)).__setstate__(damaged)


@pytest.mark.parametrize("kernel", [None, kernels.Linear()])
def test_same_bits_on_any_threads(kernel, rng):
    X, Y = rng.standard_normal((1500, 300 if kernel else 3)).reshape(2, 750, -1)

    def results(m):
        return np.r_[m(Y), m(Y[:99]), m.norm(), m.inner(2 * m), m.sample_limit(Y[:9], 2, 0).ravel()]

    expected, shared = (
        results(sk.KernelMean(X, kernel, n_jobs=1)),
        sk.KernelMean(X, kernel, n_jobs=3),
    )
    with ThreadPoolExecutor(3) as threads:
        for found in threads.map(results, [shared] * 3):
            assert_array_equal(found, expected)


M, ONE = sk.KernelMean([0, 1, 3], K), sk.KernelMean([0, 1], K, [1, 0])


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: sk.KernelMean([]), "X is empty"),
        (lambda: sk.KernelMean(3.0), "X must be an array"),
        (lambda: sk.KernelMean([[0, 1], [2, np.nan]]), r"X\[1, 1\] is NaN"),
        (lambda: sk.KernelMean([0, 1], K, [2, -1]), r"weights\[1\] is -1"),
        (lambda: sk.KernelMean([0, 1], K, [0, 0]), "weights is all zero"),
        (lambda: sk.KernelMean([0, 1], n_jobs=0), "n_jobs must be"),
        (lambda: sk.KernelExpansion([0, 1], [1], K), r"coefficients must have shape \(2,\)"),
        (lambda: M([0, np.inf]), r"Y\[1\] is infinite"),
        (lambda: M([[0, 1]]), r"Y must have shape \(\.\.\., 1\)"),
        (lambda: M - sk.KernelMean([0, 2]), "different kernels cannot be mixed"),
        (lambda: M.distance(sk.KernelMean([0], kernels.Laplace(1))), "different kernels"),
        (lambda: M.covariance(M, sk.KernelMean([0, 2])), "different kernels cannot be mixed: g"),
        (lambda: M.inner(sk.KernelMean([[0, 1]], K)), "the dimensions must be equal"),
        (lambda: M.inner(np.sin), "other must be a KernelMean or a KernelExpansion"),
        (lambda: M.inner(2 * M, unbiased=True), "other must be a KernelMean for"),
        (lambda: M.inner(sk.KernelMean([0, 1, 3], K, [1, 2, 3]), True), "other weights"),
        (lambda: M * M, "unsupported operand"),
        (lambda: M + 1, "unsupported operand"),
        (lambda: M * np.nan, "the factor is NaN"),
        (lambda: M * 1e300 * 1e300, "outside float64's range"),
        (lambda: ONE.inner(ONE, unbiased=True), "X has one point"),
        (lambda: sk.KernelMean([0, 1], K, [1, 1e-30]).squared_error(), "nearly all its weight"),
        (lambda: ONE.squared_error(), "X has one point"),
        (lambda: ONE.confidence_interval(M), "X has one point"),
        (lambda: ONE.sample_limit([0]), "X has one point"),
        (lambda: M.error_bound(95), "confidence must be between 0 and 1"),
        (lambda: M.error_bound(kernel_bound=2), "kernel_bound is not needed"),
        (lambda: sk.KernelMean([0], kernels.Linear()).error_bound(), "kernel_bound is needed"),
        (lambda: M.confidence_band([0], 0.99, n_draws=50), "n_draws is 50, too few"),
        (lambda: M.sample_limit([0], 0), "n_draws must be an integer"),
    ],
)
def test_bad_input_is_refused(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
