"""The choice of the bandwidth."""

import numpy as np
import pytest

import spdkernel as sk
from tests.reference import regression as reference
from tests.reference.inputs import matrix_error, random_spd


def scalars(y):
    return np.multiply.outer(np.exp(y), np.eye(2))


def test_the_lower_of_two_minima():
    model = sk.SPDRegressor().fit([0, 1, 2, 10, 11, 12, 30, 31], scalars([5, 3, 2, 0, 3, 1, 2, 2]))
    assert np.sqrt(model.bandwidth_) == pytest.approx(5.7, abs=0.1)
    assert model.loo_loss() < model.loo_loss(26.5**2)


@pytest.mark.parametrize("seed", range(40))
def test_no_bandwidth_above_the_floor_beats_the_search(seed):
    rng = np.random.default_rng(seed)
    n, d = rng.integers(3, 60), rng.integers(1, 4)
    X = rng.normal(size=(n, d)) * rng.choice([0.01, 1, 30], (n, 1))
    P = random_spd(rng, n, d, 4.0) * np.exp(rng.uniform(0, 2) * np.sin(X[:, :1, None]))
    kernel, degree = rng.choice(["isotropic", "matrix", "inverse"]), int(seed % 4 == 0)
    model = sk.SPDRegressor(kernel=kernel, degree=degree).fit(X, P, rng.uniform(size=n))
    # A local linear loss is jagged where slopes set in, so a fine grid may find a narrow dip.
    slack = 1.05 if degree else 1 + 1e-9
    S = {"isotropic": 0 * P + np.eye(d), "matrix": P, "inverse": np.linalg.inv(P)}[kernel]
    steps = X[:, None] - X
    squares = np.einsum("ijk,jkl,ijl->ij", steps, np.linalg.inv(S), steps) + np.diag([np.inf] * n)
    floor = min(0.6**2 * np.median(squares.min(axis=1)), model.bandwidth_)
    assert model.loo_loss() <= model.loo_loss(np.geomspace(floor, 1e12, 1000)).min() * slack


@pytest.mark.parametrize(("noise", "degree"), [(0, 0), (0.1, 0), (3, 0), (0.1, 1)])
def test_halving_on_many_samples_finds_the_minimum(rng, noise, degree):
    X = rng.uniform(size=(9000 if noise == 0.1 and not degree else 2500, 2))
    P = scalars(np.sin(9 * X[:, 0]) * X[:, 1] + noise * rng.normal(size=len(X)))
    model = sk.SPDRegressor(kernel="isotropic", degree=degree).fit(X, P)
    others = model.bandwidth_ * np.array([0.01, 0.3, 0.95, 1.05, 3, 30])
    assert model.loo_loss() <= model.loo_loss(others).min()


@pytest.mark.parametrize(("seed", "n"), [(1, 2100), (2, 2100), (3, 2100), (4, 9000)])
def test_halving_sees_a_small_region_with_much_of_the_loss(seed, n):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 100, n)
    y = 0.3 * rng.normal(size=n) + 0.3 * np.sin(x / 5)
    y += 3 * np.sin(8 * x) * (np.abs(x - rng.uniform(10, 90)) < 0.8)
    model = sk.SPDRegressor().fit(x, scalars(y))
    assert model.loo_loss() <= model.loo_loss(np.geomspace(1e-4, 10, 20)).min() * (1 + 1e-6)


@pytest.mark.parametrize(("n", "seed", "spread"), [(2300, 126, 2), (2300, 95, 4), (2000, 89, 4)])
def test_very_uneven_weights(n, seed, spread):
    rng = np.random.default_rng(seed)
    X = rng.random((n, 2))
    P = scalars(np.sin(30 * X[:, 0]) + 0.3 * rng.normal(size=n))
    model = sk.SPDRegressor(kernel="isotropic").fit(X, P, rng.lognormal(0, spread, n))
    assert model.loo_loss() <= model.loo_loss(np.geomspace(1e-5, 1e-3, 30)).min() * (1 + 1e-5)


def test_samples_of_no_weight_do_not_sway_the_search():
    x, y = [0, 1, 2, 10, 11, 12, 30, 31], [5, 3, 2, 0, 3, 1, 2, 2]
    idle = np.random.default_rng(2).uniform(0, 31, 2100)
    model = sk.SPDRegressor().fit(np.r_[x, idle], scalars(np.r_[y, idle]), np.arange(2108) < 8)
    assert np.sqrt(model.bandwidth_) == pytest.approx(5.75, abs=0.03)


def test_the_limits_are_named():
    x = np.arange(12.0)
    steps = sk.SPDRegressor().fit(x // 2 * 3 + x % 2, scalars(x // 2 % 2))
    assert steps.limit_ == "nearest"
    assert np.sqrt(steps.bandwidth_) == pytest.approx(0.45, abs=0.03)
    zigzag = sk.SPDRegressor().fit(x, scalars(x % 2))
    assert zigzag.limit_ == "constant"
    assert matrix_error(zigzag.predict(-5), scalars(0.5)) < 1e-10
    assert sk.SPDRegressor().fit(x, scalars(0 * x + 0.3)).limit_ == "constant"


def test_replicates_are_left_out_together(rng):
    X, P = sk.datasets.load_rit_dupont()
    observed = np.repeat(P, 3, axis=0) * rng.uniform(0.99, 1.01, (57, 1, 1))
    points, centres = np.repeat(X, 3, axis=0), np.repeat(list("abcdefghijklmnopqrs"), 3)
    alone = sk.SPDRegressor(kernel="isotropic").fit(X, P)
    grouped = sk.SPDRegressor(kernel="isotropic").fit(points, observed, groups=centres)
    assert grouped.bandwidth_ == pytest.approx(alone.bandwidth_, rel=0.02)
    assert matrix_error(grouped.loo_predict()[::3], alone.loo_predict()) < 0.02
    assert (
        sk.SPDRegressor(kernel="isotropic").fit(points, observed).loo_loss() == grouped.loo_loss()
    )
    apart = sk.SPDRegressor(kernel="isotropic", bandwidth=1).fit(points, observed, groups=range(57))
    assert apart.loo_loss() < 0.1


def test_a_users_generator_is_searched_like_its_power():
    X, P = sk.datasets.load_macadam()
    root = sk.SPDRegressor(sk.Generator(np.sqrt, np.square), "inverse").fit(X, P)
    expected = reference.Regressor(X, P, 0.5, root.kernel_).loo_loss([root.bandwidth_])[0]
    assert sk.SPDRegressor(0.5, "inverse").fit(X, P).loo_loss() == pytest.approx(expected, rel=1e-9)
