"""The theorems, against the exact Gaussian case. Tolerances are Monte Carlo standard errors."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import spdkernel as sk
from spdkernel import kernels
from spdkernel._embeddings import limit_process
from tests.reference.embeddings import GaussianCase

CASE = GaussianCase()
POINTS = np.array([[0.5, -1], [0, 0], [1.5, -1], [-1, -2], [2, 1]])
COEFFICIENTS = np.array([1, -2, 0.5, 1, 3])
F = sk.KernelExpansion(POINTS, COEFFICIENTS, CASE.kernel)


def assert_mean(values, expected):
    assert abs(np.mean(values) - expected) < 3.5 * stats.sem(values)


def assert_rate(events, expected):
    assert abs(np.mean(events) - expected) < 3.5 * np.sqrt(expected * (1 - expected) / len(events))


@pytest.mark.parametrize("weights", [np.ones(8), np.arange(1, 9) ** 2])
def test_expected_squared_error_and_its_unbiased_estimates(weights, rng):
    rows = []
    for X in CASE.draw(rng, 8 * 2500).reshape(-1, 8, 2):
        m = sk.KernelMean(X, CASE.kernel, weights)
        error = CASE.squared_error(m, X, weights)
        rows.append([error, m.squared_error(), m.inner(m, unbiased=True), m.covariance(F)])
    errors, estimates, squared_norms, variances = np.transpose(rows)
    theorem = (1 - CASE.squared_norm) * (weights @ weights) / weights.sum() ** 2
    assert_mean(errors, theorem)
    assert_mean(estimates, theorem)
    assert_mean(squared_norms, CASE.squared_norm)
    assert_mean(variances, COEFFICIENTS @ CASE.section_covariance(POINTS) @ COEFFICIENTS)


def test_error_falls_as_the_root_of_n_and_stays_under_the_bound(rng):
    sizes, errors = [8, 32, 128, 512], np.empty((4, 200))
    for row, n in zip(errors, sizes, strict=True):
        for i, X in enumerate(CASE.draw(rng, 200 * n).reshape(200, n, 2)):
            m = sk.KernelMean(X, CASE.kernel)
            row[i] = np.sqrt(CASE.squared_error(m, X))
        assert np.quantile(row, 0.95) < m.error_bound(0.95) < 4 * np.quantile(row, 0.95)
    slope = np.polyfit(np.log(sizes), 0.5 * np.log((errors**2).mean(1)), 1)[0]
    assert slope == pytest.approx(-0.5, abs=0.03)


def test_error_bound_is_mcdiarmids():
    X, confidence = np.linspace(-2, 2, 100), 1 - np.exp(-2)
    assert sk.KernelMean(X).error_bound(confidence) == pytest.approx((1 + 2**0.5) / 10)
    linear = sk.KernelMean(X, kernels.Linear())
    assert linear.error_bound(confidence, kernel_bound=4) == pytest.approx(2 * (1 + 2) / 10)
    with pytest.raises(ValueError, match="reaches 4 in the sample"):
        linear.error_bound(kernel_bound=3.9)


def test_interval_and_band_cover_95_percent(rng):
    grid = np.stack(np.meshgrid(np.linspace(-3, 4, 6), np.linspace(-4, 2, 5)), axis=-1)
    expectation, curve = COEFFICIENTS @ CASE.kernel_mean(POINTS), CASE.kernel_mean(grid)
    in_interval, in_band = [], []
    for trial in range(3000):
        m = sk.KernelMean(CASE.draw(rng, 300), CASE.kernel)
        low, high = m.confidence_interval(F)
        in_interval.append(low < expectation < high)
        if trial < 1000:
            low, high = m.confidence_band(grid, n_draws=199, random_state=rng)
            in_band.append(((low < curve) & (curve < high)).all())
    assert_rate(in_interval, 0.95)
    assert_rate(in_band, 0.95)


def test_draws_have_the_law_of_the_scaled_error(rng):
    draws = sk.KernelMean(CASE.draw(rng, 50_000), CASE.kernel).sample_limit(POINTS, 50_000, rng)
    assert_allclose(np.cov(draws.T), CASE.section_covariance(POINTS), atol=0.002)
    samples = CASE.draw(rng, 200 * 1000).reshape(1000, 200, 2)
    errors = np.array([sk.KernelMean(X, CASE.kernel)(POINTS) for X in samples])
    errors = np.sqrt(200) * (errors - CASE.kernel_mean(POINTS))
    assert stats.ks_2samp(np.abs(errors).max(1), np.abs(draws).max(1)).pvalue > 0.01


@pytest.mark.parametrize("points_in_a_block", [2, 2048])
def test_draws_have_the_samples_covariance_in_any_blocks(points_in_a_block, rng, monkeypatch):
    monkeypatch.setattr(limit_process, "_POINTS", points_in_a_block)
    monkeypatch.setattr(limit_process, "_NUMBERS", 40)
    X, weights = CASE.draw(rng, 50), rng.random(50)
    Y = np.concatenate([POINTS, POINTS[:1], [[12, 12]]])  # A repeat, and a point of tiny variance.
    expected = np.cov(CASE.kernel(Y, X), aweights=weights)
    draws = sk.KernelMean(X, CASE.kernel, weights).sample_limit(Y, 20_000, 0)
    units = np.sqrt(np.outer(expected.diagonal(), expected.diagonal()))
    assert_allclose(draws.T @ draws / 20_000 / units, expected / units, atol=0.035)
    assert_allclose(draws[:, 5], draws[:, 0], atol=1e-9)
    assert len(np.unique(draws[:, 0])) == 20_000


def test_draws_at_many_points_of_a_rough_process(rng):
    X, Y = rng.standard_normal((200, 5)), rng.standard_normal((60, 5))
    Y[-2:] = Y[0], np.full(5, 1e6)  # A repeat, and a point of no variance.
    m = sk.KernelMean(X, kernels.Laplace(5))
    expected = np.cov(m.kernel(Y, X))
    assert_allclose(np.cov(m.sample_limit(Y, 20_000, 0).T), expected, atol=0.04 * expected.max())


def test_a_constant_sample_has_no_spread():
    m = sk.KernelMean(np.ones(10))
    assert m.squared_error() == pytest.approx(0, abs=1e-16)
    assert_allclose(m.confidence_band([0, 1]), [m([0, 1])] * 2)
