import itertools
import signal
import subprocess
import sys
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from sklearn import datasets

import spdkernel as sk
from spdkernel import _core, kernels
from tests.reference import embeddings as reference
from tests.reference.embeddings import KERNELS
from tests.reference.inputs import random_spd

K = kernels.Gaussian(1.0)
SEVERAL = [kernels.Gaussian(0.05), kernels.Gaussian(), kernels.Linear()]


def rejections(trials, draw, kernel, rng):
    return np.mean([sk.mmd_test(*draw(), kernel, 99, rng).pvalue <= 0.05 for _ in range(trials)])


@settings(derandomize=True, max_examples=80, deadline=None)
@given(st.sampled_from(list(KERNELS)), st.integers(2, 300), st.integers(2, 300), st.integers(1, 40))
def test_statistics_agree_with_the_whole_gram_matrix(name, n, m, d):
    kernel, gram = KERNELS[name]
    rng = np.random.default_rng([n, m, d])
    X, Y = rng.standard_normal((n, d)) / d**0.5, rng.random((m, d)) / d**0.5
    unbiased, biased = (reference.mmd2(X, Y, gram, flag) for flag in (True, False))
    assert sk.mmd2(X, Y, kernel) == pytest.approx(unbiased, abs=1e-13)
    assert sk.mmd2(X, Y, kernel, unbiased=False) == pytest.approx(biased, abs=1e-13)
    assert sk.mmd_test(X, Y, kernel, 3).statistic == pytest.approx(unbiased, abs=1e-13)


def test_unbiased_for_the_exact_gaussian_case(rng):
    case, shift = reference.GaussianCase(), np.array([0.5, 0.5])
    precision = np.linalg.inv(2 * case.covariance + case.sigma**2 * np.eye(2))
    exact = 2 * case.squared_norm * (1 - np.exp(-0.5 * shift @ precision @ shift))
    found = [
        sk.mmd2(case.draw(rng, 9), case.draw(rng, 14) + shift, case.kernel) for _ in range(3000)
    ]
    assert abs(np.mean(found) - exact) < 3.5 * stats.sem(found)


@pytest.mark.parametrize("name", ["matern 3/2", "linear", "custom"])
@pytest.mark.parametrize(("n", "m"), [(3, 5), (5, 3)])
def test_permutations_are_uniform_over_the_splits(name, n, m, rng, instruction_set):
    kernel, gram = KERNELS[name]
    Z = rng.standard_normal((8, 16))
    masks = [np.isin(np.arange(8), chosen) for chosen in itertools.combinations(range(8), n)]
    exact = np.array([reference.mmd2_of_gram(gram(Z, Z), mask) for mask in masks])
    result = sk.mmd_test(Z[:n], Z[n:], kernel, 2800, rng)
    nearest = np.abs(result.null_distribution[:, None] - exact).argmin(1)
    assert_allclose(result.null_distribution, exact[nearest], atol=1e-13)
    assert stats.chisquare(np.bincount(nearest, minlength=56)).pvalue > 0.001
    assert result.pvalue == (1 + (exact[nearest] >= exact[0]).sum()) / 2801


def test_every_permuted_statistic_of_a_larger_sample(rng, instruction_set):
    Z = rng.standard_normal((203, 2))
    gram, pairs = KERNELS["gaussian"][1](Z, Z), np.triu_indices(203, 1)
    np.fill_diagonal(gram, 0)
    within, across = gram[pairs], gram.sum(1)[pairs[0]] + gram.sum(1)[pairs[1]] - 2 * gram[pairs]
    exact = within + (gram.sum() - 2 * within - 2 * across) / (201 * 200) - across / 201
    found = sk.mmd_test(Z[:2], Z[2:], kernels.Gaussian(2), 200, rng).null_distribution
    assert np.abs(found[:, None] - exact).min(1).max() < 1e-14
    X, Y = Z[:90] + 1e6, Z[90:] + 1e6
    linear = sk.mmd_test(X, Y, kernels.Linear(), 50, 0).null_distribution
    paired = sk.mmd_test(X - 1e6, Y - 1e6, kernels.Polynomial(1, 0), 50, 0).null_distribution
    assert_allclose(linear, paired, atol=1e-14)


def test_cases_from_the_field():
    assert sk.mmd2([0, 1], [0, 1], K) == pytest.approx(-0.393469, abs=1e-6)
    assert sk.mmd2([0, 1], [0, 1], K, unbiased=False) == 0
    assert sk.mmd2([0], [1], K, unbiased=False) == pytest.approx(2 - 2 * np.exp(-0.5))
    assert sk.mmd_test(range(20), range(100, 120), None, 99, 0).pvalue == 0.01


@pytest.mark.parametrize("kernel", [None, kernels.Linear(), kernels.Polynomial(), SEVERAL])
def test_ties_count(kernel, instruction_set):
    assert sk.mmd_test([0, 0, 0, 0], [0, 0, 0, 5], kernel, random_state=0).pvalue == 1
    assert sk.mmd_test([0.1] * 300, [0.1] * 299 + [0.7], kernel, random_state=0).pvalue == 1
    assert sk.mmd_test([0.3] * 7, [0.3] * 500, kernel, random_state=0).pvalue == 1


@pytest.mark.parametrize("kernel", [None, SEVERAL])
def test_level(kernel, rng):
    rate = rejections(
        2000, lambda: np.split(rng.lognormal([0, 5], size=(37, 2)), [12]), kernel, rng
    )
    assert abs(rate - 0.05) < 3.5 * np.sqrt(0.05 * 0.95 / 2000)


def test_power_is_that_of_the_test_that_knows_the_null_law(rng):
    def draw(shift=0.7):
        return rng.standard_normal(40), shift + rng.standard_normal(60)

    threshold = np.quantile([sk.mmd2(*draw(0), K) for _ in range(3000)], 0.95)
    power = np.mean([sk.mmd2(*draw(), K) > threshold for _ in range(3000)])
    assert power > 0.7
    assert rejections(1000, draw, K, rng) == pytest.approx(power, abs=0.06)


def test_several_kernels_find_what_any_one_finds(rng):
    def comb():  # The same broad shape, with fine teeth in one sample.
        return rng.standard_normal(200), np.round(rng.standard_normal(200) * 2) / 2

    def shifted():
        return rng.standard_normal(40), 1 + rng.standard_normal(40)

    assert rejections(40, comb, kernels.Gaussian(), rng) < 0.3
    assert rejections(40, comb, SEVERAL, rng) > 0.9
    assert rejections(100, shifted, SEVERAL, rng) > 0.9
    assert sk.mmd_test(*comb(), SEVERAL, random_state=0).kernel == SEVERAL[0]


def halves(table, rng):
    return np.array_split(rng.permutation(table), 2)


@pytest.mark.parametrize("column", range(13))
def test_the_default_finds_a_shift_in_any_column_of_the_wine_table(column, rng):
    table = datasets.load_wine().data
    shift = table.std(0) * (np.arange(13) == column)
    pairs = (halves(table, rng) for _ in range(20))
    results = [sk.mmd_test(X, Y + shift, None, 199, rng) for X, Y in pairs]
    assert np.mean([result.pvalue <= 0.05 for result in results]) >= 0.95
    assert np.mean([next(iter(result.columns)) == column for result in results]) >= 0.95


def test_the_default_finds_a_change_of_unit_in_a_small_column(rng):
    table = datasets.load_breast_cancer(as_frame=True).data.sample(frac=1, random_state=0)
    X, Y = table[:284], table[284:].copy()
    assert sk.mmd_test(X, Y, random_state=0).pvalue > 0.05
    Y.iloc[:, 4] *= 100
    result = sk.mmd_test(X, Y, random_state=0)
    assert result.pvalue == 0.001
    assert next(iter(result.columns.items())) == ("mean smoothness", 0.001)
    assert sorted(result.columns.values())[1] > 0.05
    assert sk.mmd_test(X, Y, result.kernel, random_state=0).pvalue == 0.001


def test_neither_an_outlier_nor_a_constant_hides_a_shift(rng):
    X, Y = rng.standard_normal((2, 100, 4)) * [1e-3, 1e4, 0, 0] + [0, 0, 0.3, 0]
    Y[:, 2], X[0, 0], X[1, 3] = 0.1 + 0.2, 1e6, 1
    result = sk.mmd_test(X, Y, random_state=0)
    assert result.pvalue > 0.05
    assert result.columns[2] == 1
    assert result.pvalue == (1 + (result.null_distribution >= result.statistic).sum()) / 1000
    Y[:, 0] += 1e-3
    assert sk.mmd_test(X, Y, random_state=0).pvalue == 0.001


def test_ties_up_to_rounding_do_not_hide_a_difference(rng):
    tied = [0.3] * 42 + [0.1 + 0.2] * 43
    X, Y = (np.r_[tied, rng.normal(centre, 0.1, 15)] for centre in (2, 5))
    assert kernels.Gaussian().for_sample(X, Y).sigma > 1
    assert sk.mmd_test(X, Y, kernels.Gaussian(), random_state=0).pvalue < 0.01
    assert sk.mmd_test(X, Y, random_state=0).pvalue < 0.01


@pytest.mark.parametrize("first", [4, 7])
def test_the_pvalues_of_columns_are_those_of_every_split(first, rng, instruction_set):
    Z = rng.integers(7, size=(11, 20))
    Z[:first, 3] += 9
    ranks = stats.rankdata(Z, axis=0)
    splits = np.array(list(itertools.combinations(range(11), first)))
    sums = np.array([ranks, abs(ranks - 6)])[:, splits].sum(2)
    z = abs(stats.zscore(sums, axis=1)).max(0)
    exact = (z.max(1)[:, None] > z[0] - 1e-9).mean(0)
    found = sk.mmd_test(Z[:first], Z[first:], None, 20_000, 0).columns
    assert found == pytest.approx(dict(enumerate(exact)), abs=0.012)
    assert list(found.values()) == sorted(found.values())


def test_a_legacy_generator_is_a_seed():
    first, again, other = (
        sk.mmd_test(range(9), range(2, 11), K, 20, np.random.RandomState(seed)).null_distribution
        for seed in (1, 1, 2)
    )
    assert first.tolist() == again.tolist() != other.tolist()


def test_matrices(rng):
    P, Q = random_spd(rng, 40, 3), random_spd(rng, 25, 3)
    _, pvalue = result = sk.mmd_test(P, 3 * Q, random_state=0)
    assert (pvalue, type(result.kernel), result.columns) == (0.001, kernels.LogEuclidean, {})
    assert sk.mmd_test(P, Q, random_state=0).pvalue > 0.05


@pytest.mark.parametrize("scale", [1e-45, 1e45])
def test_units_do_not_change_the_p_value(scale, rng):
    X, Y = rng.standard_normal((2, 30, 2))
    for kernel in None, kernels.Linear(), SEVERAL[1:]:
        expected = sk.mmd_test(X, Y, kernel, random_state=0).pvalue
        assert sk.mmd_test(scale * X, scale * Y, kernel, random_state=0).pvalue == expected


@pytest.mark.parametrize("kernel", [None, kernels.Linear()])
def test_the_seed_fixes_every_bit_on_any_threads(kernel, rng):
    X, Y = rng.standard_normal((2, 400, 20))
    one, many = (sk.mmd_test(X, Y, kernel, 1100, 5, n_jobs=jobs) for jobs in (1, 3))
    assert_array_equal(one.null_distribution, many.null_distribution)
    assert len(np.unique(one.null_distribution)) > 1090
    assert sk.mmd2(X, Y, kernel, n_jobs=1) == sk.mmd2(X, Y, kernel, n_jobs=3)
    assert sk.mmd_test(X, Y, kernel, 1, 6).null_distribution[0] != one.null_distribution[0]


@pytest.mark.skipif(_core.instruction_set == "baseline", reason="slow, above all when emulated")
def test_a_sample_whose_gram_matrix_would_not_fit():
    # Evenly spaced points have n - k pairs at distance k, so every sum has one index.
    n, steps = 30_000, np.arange(1, 60_000)
    Z = np.arange(2.0 * n)
    sigma = kernels.Gaussian().for_sample(Z).sigma
    assert sigma == pytest.approx(2 * n * (1 - 0.5**0.5), rel=2e-3)
    values = np.exp(-0.5 * (steps / sigma) ** 2)
    within = 2 * np.maximum(n - steps, 0) @ values / (n * (n - 1))
    across = np.minimum(steps, 2 * n - steps) @ values / n**2
    assert sk.mmd2(Z[:n], Z[n:]) == pytest.approx(2 * within - 2 * across, rel=1e-13)


@pytest.mark.parametrize(
    "call",
    [
        "mmd2(X, X, sk.kernels.Gaussian(1))",
        "mmd_test(X[:30000], X[:30000], sk.kernels.Gaussian(1), 10**5)",
    ],
)
@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="Windows has no interval timer")
def test_ctrl_c_stops_a_call_of_many_minutes(call):
    program = f"""
import signal, numpy as np, spdkernel as sk
X = np.ones((2_000_000, 1))
signal.signal(signal.SIGVTALRM, signal.default_int_handler)
signal.setitimer(signal.ITIMER_VIRTUAL, 0.3)  # CPU time, so that a busy machine is no matter.
sk.{call}
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, timeout=60)
    assert done.returncode == -signal.SIGINT
    assert b"_core.embeddings" in done.stderr


@pytest.mark.parametrize("function", [sk.mmd2, sk.mmd_test])
@pytest.mark.parametrize(
    ("X", "Y", "message"),
    [
        ([], [1, 2], "X is empty"),
        ([1, 2], np.ones((3, 0)), "Y is empty"),
        (np.ones((3, 2)), np.ones((3, 4)), r"Y has points of shape \(4,\), but X .* \(2,\)"),
        ([1, 2], [3, np.nan], r"Y\[1\] is NaN"),
        ([1, 2], [3], "Y has one point"),
        ([np.eye(2)] * 2, [np.eye(2), np.ones((2, 2))], r"Y\[1\]"),
    ],
)
def test_bad_samples_are_refused(function, X, Y, message):
    with pytest.raises(ValueError, match=message):
        function(X, Y)


@pytest.mark.parametrize(
    "option", [{"n_permutations": 0}, {"n_permutations": 9.5}, {"random_state": -1}, {"kernel": []}]
)
def test_bad_options_are_refused(option):
    with pytest.raises(ValueError, match=next(iter(option))):
        sk.mmd_test([1, 2], [3, 4], **option)


@pytest.mark.parametrize("outlier", [1e3, 1e6])
@pytest.mark.parametrize("place", [0, 25])
def test_the_linear_kernel_with_an_outlier(rng, outlier, place):
    x, y = np.insert(rng.normal(size=50), place, outlier), rng.normal(1, 1, 40)
    a, b = ([Fraction(value) for value in sample] for sample in (x, y))
    within = [(sum(s) ** 2 - sum(v * v for v in s)) / (len(s) * (len(s) - 1)) for s in (a, b)]
    exact = float(sum(within) - 2 * sum(a) * sum(b) / (len(a) * len(b)))
    assert sk.mmd2(x, y, kernels.Linear()) == pytest.approx(exact, rel=1e-9)
    assert sk.mmd_test(x, y, kernels.Linear(), 9)[0] == pytest.approx(exact, rel=1e-9)


def test_reordered_columns_are_refused(rng):
    table = pd.DataFrame(rng.normal(size=(20, 2)), columns=["a", "b"])
    turned, kernel = table[["b", "a"]], kernels.Gaussian(1.0)
    m = sk.KernelMean(table, kernel)
    for call in (
        sk.mmd2,
        sk.mmd_test,
        kernel,
        lambda _, Y: (2 * m)(Y),
        lambda _, Y: m - sk.KernelMean(Y, kernel),
    ):
        with pytest.raises(ValueError, match="must be in the order"):
            call(table, turned)
    assert sk.mmd2(table, table.add_suffix("_after"), unbiased=False) == 0


def test_sigma_of_a_large_sample_with_one_point_apart():
    x = np.zeros(200_000)
    x[7] = 1e-9
    assert kernels.Gaussian().for_sample(x).sigma == pytest.approx(1e-9, rel=1e-15, abs=0)
    assert kernels.Gaussian().for_sample(0 * x).sigma == 1
