import colour
import numpy as np
import pytest
import scipy.stats
from hypothesis import given, settings
from hypothesis import strategies as st

from spdkernel.color import stress, stress_test

pytestmark = pytest.mark.usefixtures("instruction_set")
SCALES = st.tuples(*[st.integers(-50, 50)] * 3)


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.integers(2, 70), SCALES)
def test_against_colour_science_in_any_units(n, powers):
    rng = np.random.default_rng(n)
    e, v, counts = rng.exponential(1, n), rng.exponential(1, n), rng.integers(1, 5, n)
    a, b, c = 10.0 ** np.array(powers)
    assert stress(e * a, v * b) == pytest.approx(100 * colour.index_stress(e, v), rel=1e-12)
    expected = 100 * colour.index_stress(e.repeat(counts), v.repeat(counts))
    assert stress(e * a, v * b, counts * c) == pytest.approx(expected, rel=1e-12)


def test_the_ends_of_the_scale():
    assert stress([1, 2, 3], [3, 6, 9]) < 1e-13
    assert stress([1, 1], [1 + 1e-10, 1 - 1e-10]) == pytest.approx(1e-8, rel=1e-5)
    assert stress([1, 0], [0, 1]) == 100
    assert stress([1, 3], 1.0) == pytest.approx(100 / 5**0.5)


def test_layouts_and_threads(rng):
    e, v = rng.exponential(1, (2, 1000, 1200)).astype(np.float32)[:, :, ::2]
    assert stress(e, v, n_jobs=3) == stress(e.ravel().astype(float), v.ravel(), n_jobs=1)


def test_f_test(rng):
    v, w = rng.uniform(1, 3, 200), np.arange(200) % 4
    good, bad = v * rng.lognormal(0, [[0.2], [0.24]], (2, 200))
    result = stress_test(good, bad, v, w)
    assert result.statistic == pytest.approx((stress(good, v, w) / stress(bad, v, w)) ** 2)
    assert result.pvalue == pytest.approx(2 * scipy.stats.f.cdf(result.statistic, 149, 149))
    assert stress_test(bad, good, v, w).pvalue == result.pvalue
    assert stress_test(v, v, v)[:2] == (1, 1)
    assert stress_test(bad, v, v)[:2] == (np.inf, 0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stress([1, np.nan], [1, 2]), r"predicted\[1\] is NaN"),
        (lambda: stress([1, 2], [np.inf, 2]), r"visual\[0\] is infinite"),
        (lambda: stress([1, -2], [1, 2]), r"predicted\[1\] is -2"),
        (lambda: stress([1, 2], [1, 2], [2, -1]), r"weights\[1\] is -1"),
        (lambda: stress([1, 2], [1, 2], [0, 0]), "weights is all zero"),
        (lambda: stress([1, 2], [[1], [2]]), r"visual must have shape \(2,\)"),
        (lambda: stress([0, 0], [1, 2]), "undefined"),
        (lambda: stress([1, 2], [0, 2], [1, 0]), "undefined"),
        (lambda: stress([1e200, 1], [1, 2]), "beyond 1e50"),
        (lambda: stress([], []), "empty"),
        (lambda: stress_test([1], [1], [1]), "two pairs"),
        (lambda: stress_test([1, 2], [1], [1, 2]), "must agree"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(ValueError, match=message):
        call()
