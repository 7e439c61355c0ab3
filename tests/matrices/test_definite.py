"""is_spd, and how the number type and the variables' units bear on what is accepted."""

import numpy as np
import pytest
import scipy.linalg

import spdkernel as sk
from tests.matrices.test_matrix_input import DEFINITE
from tests.reference import exact_matrices as exact
from tests.reference.exact_matrices import mp
from tests.reference.exact_means import power_mean
from tests.reference.inputs import matrix_error, random_spd, with_eigenvalues

pytestmark = pytest.mark.usefixtures("instruction_set")

CALLS = DEFINITE | {"mean": sk.mean}


def accepts(call, P):
    try:
        call(P)
    except ValueError:
        return False
    return True


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
@pytest.mark.parametrize("p", [2, 3, 5])
def test_is_spd_is_what_the_other_calls_accept(rng, p, dtype):
    ones, corner = np.ones(p - 1), np.eye(p, k=p - 1)
    units = np.diag(np.geomspace(1e-9, 1, p))
    cases = [
        (np.eye(p), True),
        (units @ random_spd(rng, (), p) @ units, True),
        (with_eigenvalues(rng, np.r_[1e-4, ones]), True),
        (with_eigenvalues(rng, np.r_[1e-12, ones]), dtype is np.float64),
        (with_eigenvalues(rng, np.r_[0, ones]), False),
        (with_eigenvalues(rng, np.r_[-1e-3, ones]), False),
        (np.eye(p) + 1e-7 * corner, True),
        (np.eye(p) + 1e-4 * corner, dtype is np.float32),
        (units @ (np.eye(p) + 0.1 * corner) @ units, False),
        (1e-51 * np.eye(p), False),
        (-np.eye(p), False),
        (np.where(corner, np.nan, np.eye(p)), False),
        (np.diag(np.r_[np.inf, ones]), False),
    ]
    P, expected = np.array([P for P, _ in cases], dtype), [verdict for _, verdict in cases]
    assert sk.is_spd(P).tolist() == expected
    assert [sk.is_spd(one) for one in P] == expected
    for name, call in CALLS.items():
        for count in (1, 4):
            assert [accepts(call, np.stack([one] * count)) for one in P] == expected, name


def test_is_spd_keeps_the_leading_axes(rng):
    image = random_spd(rng, (7, 11), 3)
    mask = rng.random((7, 11)) < 0.5
    image[~mask] = 0
    np.testing.assert_array_equal(sk.is_spd(image), mask, strict=True)
    assert sk.is_spd(np.empty((0, 2, 2))).shape == (0,)
    with pytest.raises(ValueError, match="must have shape"):
        sk.is_spd(np.ones((4, 6)))


@pytest.mark.parametrize("p", [2, 3, 8, 32])
def test_singular_float32_matrices_are_refused(rng, p):
    signals = (random_spd(rng, 100, p) @ rng.normal(size=(100, p, 200))).astype(np.float32)
    signals -= signals.mean(1, keepdims=True)  # An average reference, as in EEG.
    few = signals[:, :, : p - 1]
    for P in (signals @ signals.mT / 200, few @ few.mT):
        assert P.dtype == np.float32
        assert not sk.is_spd(P).any()
        assert not sk.is_spd(P.astype(">f4")).any()


def test_the_advice_for_a_singular_matrix_does_not_bias_it():
    v = np.float32([0.1, 0.3])
    with pytest.raises(ValueError, match=r"float32.*average more observations first.*subspace"):
        sk.riemann_distance(np.outer(v, v), np.eye(2))


@pytest.mark.parametrize("p", [3, 8, 20])
def test_an_inverse_computed_in_float32_is_accepted(rng, p):
    P = with_eigenvalues(rng, [np.geomspace(1, 1e3, p)] * 50).astype(np.float32)
    identity = np.eye(p, dtype=np.float32)
    inverses = np.array([scipy.linalg.lu_solve(scipy.linalg.lu_factor(one), identity) for one in P])
    assert (inverses != inverses.mT).any()
    assert matrix_error(sk.logm(inverses), -sk.logm(P)) < 1e-4
    model = sk.SPDRegressor(kernel="isotropic", bandwidth=1e-3).fit(np.arange(50), inverses)
    assert matrix_error(model.predict(np.arange(50)), inverses) < 1e-4


def test_two_variables_in_different_units():
    D = np.diag([1e-5, 1e-13])
    assert sk.riemann_distance(D @ [[2, 1], [1, 2]] @ D, D @ D) == pytest.approx(np.log(3), 1e-14)


def in_units(rng, count, p, ratio):
    """Well-conditioned matrices, and the products of their variables' units."""
    units = rng.permutation(np.resize([1, ratio, ratio**0.5], p))
    return random_spd(rng, count, p), np.outer(units, units)


def entry_error(actual, expected):
    """The worst error of an entry, relative to its own two diagonal entries."""
    sizes = np.sqrt(np.diagonal(expected, 0, -2, -1))
    return np.abs((actual - expected) / sizes[..., None] / sizes[..., None, :]).max()


@pytest.mark.parametrize("count", [1, 2])
@pytest.mark.parametrize("ratio", [1e-8, 1e-14])
@pytest.mark.parametrize("p", [2, 3, 5])
def test_functions_and_divergences_in_different_units(rng, p, ratio, count):
    (g, h), units = in_units(rng, (2, count), p, ratio)
    G, H = g * units, h * units
    assert matrix_error(sk.logm(G), exact.funm(G, mp.log)) < 1e-14
    assert entry_error(sk.expm(sk.logm(G)), G) < 1e-12
    for t in (0.5, -0.5, -1, 0.9):
        assert entry_error(sk.powm(G, t), exact.funm(G, lambda s, t=t: s**t)) < 1e-13
    for t in (0, -1, 0.5):
        np.testing.assert_allclose(sk.bregman(G, H, t), exact.bregman(G, H, t), 1e-12)
    np.testing.assert_allclose(sk.riemann_distance(G, H), sk.riemann_distance(g, h), 1e-13)


@pytest.mark.parametrize("ratio", [1e-8, 1e-14])
@pytest.mark.parametrize("p", [2, 3, 5])
def test_means_in_different_units(rng, p, ratio):
    plain, units = in_units(rng, 3, p, ratio)
    P = plain * units
    assert entry_error(sk.riemann_mean(P), sk.riemann_mean(plain) * units) < 1e-12
    for t in (0, 1, -1, 0.5, -0.5, 0.05, -1e-3):
        expected = power_mean(P, np.ones(3), t, 120)
        assert entry_error(sk.mean(P, phi=t), expected) < 1e-12
        assert entry_error(sk.mean(P, np.ones((5, 3)), t), expected) < 1e-12
        model = sk.SPDRegressor(t, "isotropic", 1e15).fit([0, 1, 2], P)
        assert entry_error(model.predict([0.5, 1.5]), expected) < 1e-12


@pytest.mark.parametrize("t", [2, -2, 5])
@pytest.mark.parametrize("p", [2, 3, 5])
def test_high_powers_in_different_units_are_right_or_refused(rng, p, t):
    P = np.multiply(*in_units(rng, 3, p, 1e-8))
    assert entry_error(sk.mean(P, phi=t), power_mean(P, np.ones(3), t, 150)) < 1e-5
    with pytest.raises(ValueError, match="bring the variables' units closer"):
        sk.mean(np.multiply(*in_units(rng, 3, p, 1e-14)), phi=t)


@pytest.mark.parametrize("p", [2, 3, 5])
def test_a_local_linear_fit_in_different_units(rng, p):
    """The field is linear in its logarithm, so the fit is exact."""
    plain, units = in_units(rng, 2, p, 1e-10)
    start, end = sk.logm(plain * units)

    def field(x):
        return sk.expm(start + np.multiply.outer(x, end - start))

    x, queries = np.linspace(0, 1, 30), rng.uniform(0.2, 0.8, 9)
    model = sk.SPDRegressor("geometric", "isotropic", 0.05, degree=1).fit(x, field(x))
    assert entry_error(model.predict(queries), field(queries)) < 1e-9


@pytest.mark.parametrize("phi", ["arithmetic", "harmonic"])
@pytest.mark.parametrize("kernel", ["matrix", "inverse"])
@pytest.mark.parametrize("p", [2, 3, 5])
def test_a_fit_follows_a_change_of_units(rng, p, kernel, phi):
    """These means commute with the change, and these kernels do if X changes with P."""
    plain, units = in_units(rng, 40, p, 1e-8)
    X, Q = rng.normal(size=(2, 40, p))
    stretch = np.diagonal(units) ** (-0.5 if kernel == "inverse" else 0.5)
    options = {"phi": phi, "kernel": kernel, "bandwidth": 2.0}
    expected = sk.SPDRegressor(**options).fit(X, plain).predict(Q) * units
    model = sk.SPDRegressor(**options).fit(X * stretch, plain * units)
    assert entry_error(model.predict(Q * stretch), expected) < 1e-11


@pytest.mark.parametrize("estimator", [sk.SPDRegressor, sk.SPDGaussianProcess])
@pytest.mark.parametrize("p", [2, 3, 5])
def test_defaults_and_a_baseline_in_different_units(rng, p, estimator):
    plain, units = in_units(rng, 1, p, 1e-8)
    B, x = plain[0] * units, np.linspace(0, 1, 40)
    truth = np.multiply.outer(np.exp(x), B)
    P = truth * rng.lognormal(0, 0.01, (40, 1, 1))
    for baseline in (None, lambda rows: B):
        assert entry_error(estimator(baseline=baseline).fit(x, P).predict(x), truth) < 0.06


@pytest.mark.parametrize("count", [1, 40])
@pytest.mark.parametrize("p", [3, 4, 9])
def test_nearly_dependent_variables_in_somewhat_different_units(rng, p, count):
    """Neither alone would take the least eigenvalue below the rounding of the greatest."""
    units = np.geomspace(1, 0.05 if p == 3 else 2e-3, p)
    plain = with_eigenvalues(rng, [np.r_[2e-13, np.ones(p - 1)]] * count)
    P = plain * np.outer(units, units)
    determinants = [float(mp.log(mp.det(mp.matrix(one.tolist())))) for one in P]
    np.testing.assert_allclose(np.trace(sk.logm(P), 0, 1, 2), determinants, 0, 0.05)
