"""The lanes' own exp, log, pow, log1p and expm1, which 1 x 1 matrices expose."""

import numpy as np
import pytest

import spdkernel as sk
from tests.reference.exact_matrices import mp

pytestmark = pytest.mark.usefixtures("instruction_set")


def as_stack(x):
    return np.reshape(x, (-1, 1, 1))


def ulps(actual, f, x):
    exact = [f(mp.mpf(value)) for value in x]
    errors = [float(abs(mp.mpf(a) - e)) for a, e in zip(actual.ravel(), exact, strict=True)]
    return (errors / np.spacing(np.abs(np.array(exact, float)))).max()


def test_log(rng):
    edges = [1e-50, 0.5**0.5, 1.0, 2**0.5, 1e50]
    near_one = 1 + rng.uniform(-1, 1, 300) * 10.0 ** rng.uniform(-15, 0, 300)
    x = np.r_[edges, near_one, 10.0 ** rng.uniform(-50, 50, 300)]
    assert ulps(sk.logm(as_stack(x)), mp.log, x) < 2


def test_exp(rng):
    x = np.r_[0.0, 1e-300, -708.3, 709.78, rng.uniform(-1, 1, 300), rng.uniform(-708, 709, 300)]
    assert ulps(sk.expm(as_stack(x)), mp.exp, x) < 2


@pytest.mark.parametrize("t", [1e-15, 1 / 3, -0.77, 2.0, 40.0, -1e4])
def test_pow_loses_nothing_to_the_size_of_its_argument(rng, t):
    x = 10.0 ** (rng.uniform(-50, 50, 200) / max(1, abs(t) / 6))
    assert ulps(sk.powm(as_stack(x), t), lambda s: s**t, x) < 3 + abs(t)


def test_log1p_keeps_the_digits_of_a_small_distance(rng):
    x = 1 + rng.uniform(-0.7, 3, 300) * 10.0 ** rng.uniform(-14, 0, 300)
    assert ulps(sk.riemann_distance(as_stack(x), [[1.0]]), lambda s: abs(mp.log(s)), x) < 3


@pytest.mark.parametrize("t", [1e-15, 1e-6, 0.2, 3.0])
def test_expm1_keeps_the_digits_of_a_small_power(rng, t):
    x, u = rng.uniform(4, 50, 100), mp.mpf(t)
    actual = sk.bregman(as_stack(x), [[1.0]], t)
    assert ulps(actual, lambda s: ((s ** (u + 1) - 1) / (u + 1) - (s - 1)) / u, x) < 20
