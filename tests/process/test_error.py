"""`radius`, `sample` and `suggest`."""

import numpy as np
import pytest
from sklearn.gaussian_process.kernels import RBF

import spdkernel as sk
from spdkernel import color, kernels
from spdkernel._regressor.process import posterior
from tests.reference.inputs import matrix_error
from tests.reference.process import Waves, kriging, spectral


@pytest.mark.parametrize("n", [8, 20, 100])
def test_radii_cover_as_stated(rng, n):
    levels, covered = np.array([0.5, 0.9, 0.995]), []
    for _ in range(30):
        field = Waves(rng, 2, 2)
        model, (Q, P) = sk.SPDGaussianProcess().fit(*field.table(n, 0.2)), field.table(100, 0.2)
        distances = sk.riemann_distance(model.predict(Q), P)
        covered.append([np.mean(distances <= model.radius(Q, level)) for level in levels])
    excess = np.mean(covered, 0) - levels
    assert (excess > [-0.05, -0.04, -0.02]).all()
    assert excess[1] < 0.06
    assert excess[0] < 0.07 or n < 10


def test_far_away_it_is_the_baseline_and_unsure():
    X, P = sk.datasets.load_rit_dupont()
    model = sk.SPDGaussianProcess(baseline=color.ciede2000_metric).fit(X, P)
    far = np.array([50, 2000, 2000])
    root = spectral(color.ciede2000_metric(far), np.sqrt)
    assert matrix_error(model.predict(far), root @ spectral(model.mean_, np.exp) @ root) < 1e-9
    assert model.radius(far) > model.radius(X).max()
    assert model.radius(far, 0.99) > model.radius(far, 0.96) > model.radius(far, 0.5)


@pytest.mark.parametrize("jointly", [1500, 4])
def test_draws_have_the_posterior_mean_and_covariance(rng, monkeypatch, jointly):
    monkeypatch.setattr(posterior, "_DRAWN_JOINTLY", jointly)
    (X, P), Q = Waves(rng, 1, 2).table(12, 0.1), np.linspace(-0.5, 1.5, 7)[:, None]
    model = sk.SPDGaussianProcess(kernels.Gaussian(), 0.4, 0.05).fit(X, P)
    logs = spectral(P, np.log)
    mean, covariance = kriging(RBF(0.4), X, logs, 0.05 * np.eye(12), Q)
    residuals = (logs - model.mean_).reshape(12, 4)
    amplitude = np.vdot(residuals, np.linalg.solve(RBF(0.4)(X) + 0.05 * np.eye(12), residuals)) / 33

    departures = spectral(model.sample(Q, 4000, 0), np.log) - mean
    found = np.einsum("diab,djab->ij", departures, departures) / (4000 * 3 * amplitude)
    np.testing.assert_allclose(found.diagonal(), covariance.diagonal(), rtol=0.06)
    if jointly > len(Q):
        scale = np.sqrt(np.outer(covariance.diagonal(), covariance.diagonal()))
        np.testing.assert_allclose(found / scale, covariance / scale, atol=0.05)

    departures = spectral(model._measurements(Q, 4000, rng), np.log) - mean
    found = (departures**2).sum((0, 2, 3)) / (4000 * 3 * amplitude)
    np.testing.assert_allclose(found, covariance.diagonal() + 0.05, rtol=0.06)


def test_draws_follow_the_baseline_the_shape_and_the_seed():
    X, P = sk.datasets.load_rit_dupont()
    model = sk.SPDGaussianProcess(noise=0, baseline=color.ciede2000_metric).fit(X, P)
    draws = model.sample(X[:6].reshape(2, 3, 3), 5, 1)
    assert matrix_error(draws, [P[:6].reshape(2, 3, 3, 3)] * 5) < 1e-3
    assert np.array_equal(draws, model.sample(X[:6].reshape(2, 3, 3), 5, 1))
    assert matrix_error(model.sample(X[0], 2), [P[0]] * 2) < 1e-3
    assert model.sample(X[:0], 2).shape == (2, 0, 3, 3)
    assert model.radius(X[:0]).shape == (0,)


def test_each_suggestion_lowers_the_summed_variance_most(rng):
    (X, P), candidates = Waves(rng, 2, 2).table(10, 0.1), rng.uniform(0, 1, (25, 2))
    model = sk.SPDGaussianProcess(kernels.Gaussian(), 0.3, 0.05).fit(X, P)

    def left(taken):
        points = np.vstack([X, candidates[taken]])
        noise = 0.05 * np.eye(len(points))
        return kriging(RBF(0.3), points, np.zeros(len(points)), noise, candidates)[1].trace()

    taken = []
    for _ in range(4):
        taken.append(min(set(range(25)) - set(taken), key=lambda i: left([*taken, i])))
    assert model.suggest(candidates, 4).tolist() == taken
    assert sorted(model.suggest(candidates, 25)) == list(range(25))


def test_suggestions_beat_random_measurements(rng):
    errors = []
    for _ in range(12):
        field = Waves(rng, 2, 2)
        (X, P), (candidates, measured) = field.table(15, 0.1), field.table(200, 0.1)
        choices = sk.SPDGaussianProcess().fit(X, P).suggest(candidates, 10), np.arange(10)
        tables = [(np.r_[X, candidates[k]], np.r_[P, measured[k]]) for k in choices]
        models = [sk.SPDGaussianProcess().fit(*table) for table in tables]
        errors.append([-model.score(candidates, field(candidates)) for model in models])
    suggested, random = np.mean(errors, 0)
    assert suggested < 0.85 * random
