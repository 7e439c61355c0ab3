"""The process with given hyperparameters, and its likelihood, against independent formulas."""

import numpy as np
import pytest
from scipy.optimize import approx_fprime
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, Matern

import spdkernel as sk
from spdkernel import color, kernels
from spdkernel._regressor.process import exact, fitting, sparse
from spdkernel._regressor.process.observations import Hyperparameters, Observations, to_vectors
from spdkernel._regressor.process.prior import Prior
from spdkernel._support.jobs import Jobs
from tests.reference.inputs import matrix_error
from tests.reference.process import Waves, kriging, restricted_loss, spectral

SCALES = np.array([0.3, 0.7])
SMOOTHNESS = [np.inf, 2.5, 1.5, 0.5]


def ours(nu):
    return kernels.Gaussian(1.0) if nu == np.inf else kernels.Matern(1.0, nu)


@pytest.mark.parametrize("nu", SMOOTHNESS)
@pytest.mark.parametrize("p", [1, 3, 5])
def test_it_agrees_with_scikit_learn(rng, nu, p):
    X, P = Waves(rng, 2, p).table(60, 0.1)
    Q, weights = rng.uniform(-0.5, 1.5, (40, 2)), rng.uniform(1, 5, 60)
    model = sk.SPDGaussianProcess(ours(nu), SCALES, 0.02).fit(X, P, weights)

    logs, kernel = spectral(P, np.log), Matern(SCALES, nu=nu)
    mean = kriging(kernel, X, logs, np.diag(0.02 / weights), [[1e6, 1e6]])[0][0]
    theirs = GaussianProcessRegressor(kernel, alpha=0.02 / weights, optimizer=None)
    departures = theirs.fit(X, (logs - mean).reshape(60, -1)).predict(Q).reshape(-1, p, p)
    assert matrix_error(model.mean_, mean) < 1e-10
    assert matrix_error(model.predict(Q), spectral(mean + departures, np.exp)) < 1e-10


def test_a_baseline_is_removed_and_restored():
    X, P = sk.datasets.load_rit_dupont()
    model = sk.SPDGaussianProcess(kernels.Gaussian(), 30, 0.3, color.ciede2000_metric).fit(X, P)
    inverse_roots = spectral(color.ciede2000_metric(X), lambda values: values**-0.5)
    logs = spectral(inverse_roots @ P @ inverse_roots, np.log)

    def expected(rows, Q):
        roots = spectral(color.ciede2000_metric(Q), np.sqrt)
        field = kriging(RBF(30), X[rows], logs[rows], 0.3 * np.eye(len(rows)), Q)[0]
        return roots @ spectral(field, np.exp) @ roots

    assert matrix_error(model.predict(X + 5), expected(np.arange(19), X + 5)) < 1e-10
    left_out = [expected(np.delete(np.arange(19), i), X[[i]])[0] for i in range(19)]
    assert matrix_error(model.loo_predict(), left_out) < 1e-10


def observations(rng, n=24):
    X, P = Waves(rng, 2, 2).table(n, 0.2)
    weights, groups, sources = rng.uniform(0.5, 2, n), rng.integers(0, 9, n), np.arange(n) % 3
    return Observations(X, to_vectors(P, 1), weights, groups, sources), spectral(P, np.log)


def errors(data, noise, shared):
    return np.diag(noise / data.weights) + shared * np.equal.outer(data.groups, data.groups)


@pytest.mark.parametrize("nu", SMOOTHNESS)
def test_the_restricted_likelihood_and_its_gradient(rng, nu):
    data, logs = observations(rng)

    def theirs(point):
        *scales, noise, shared = np.exp(point)
        covariance = Matern(scales, nu=nu)(data.X) + errors(data, noise, shared)
        return restricted_loss(covariance, logs, data.sources)

    def likelihood(point):
        values = np.exp(point)
        return exact.Likelihood(data, Hyperparameters(Prior(ours(nu), values[:2]), *values[2:]))

    a, b = np.log([0.3, 0.7, 0.1, 0.05]), np.log([1, 0.2, 0.01, 0.3])
    assert likelihood(a).loss - likelihood(b).loss == pytest.approx(theirs(a) - theirs(b))
    np.testing.assert_allclose(likelihood(a).gradient(), approx_fprime(a, theirs, 1e-6), atol=1e-3)


@pytest.mark.parametrize("is_exact", [True, False])
@pytest.mark.parametrize("shared", [0, 0.05])
def test_both_solvers_against_kriging(rng, is_exact, shared):
    (data, _), Q = observations(rng), rng.uniform(0, 1, (7, 2))
    chosen, kernel = Hyperparameters(Prior(ours(1.5), SCALES), 0.1, shared), Matern(SCALES, nu=1.5)
    solution = (
        exact.solve(data, chosen, data.Y)
        if is_exact
        else sparse.solve(data, chosen, data.Y, Jobs(1))
    )
    mean, covariance = kriging(kernel, data.X, data.Y, errors(data, 0.1, shared), Q)
    posterior = solution.posterior
    found = solution.mean + posterior.basis.expand(Q, solution.coefficients)
    np.testing.assert_allclose(found, mean, atol=1e-9)
    np.testing.assert_allclose(posterior.covariance(Q), covariance, atol=1e-9)
    np.testing.assert_allclose(posterior.variance(Q), covariance.diagonal(), atol=1e-9)
    whole = kernel(data.X) + errors(data, 0.1, shared)
    np.testing.assert_allclose(whole @ solution.duals, data.Y - solution.mean, atol=1e-9)
    for group in np.unique(data.groups):
        out = data.groups == group
        rest = data.take(~out)
        mean, covariance = kriging(kernel, rest.X, rest.Y, errors(rest, 0.1, shared), data.X[out])
        np.testing.assert_allclose(solution.left_out[out], mean, atol=1e-9)
        variances = solution.left_out_variances[out]
        np.testing.assert_allclose(variances, covariance.diagonal(), atol=1e-9)


@pytest.mark.parametrize("noise", [0, 0.2])
def test_centres_do_nearly_as_well_as_every_sample(rng, monkeypatch, noise):
    field = Waves(rng, 2, 2)
    (X, P), (Q, measured) = field.table(400, noise), field.table(1000, noise)
    sources = np.arange(400) % 2
    P *= np.where(sources, 2, 0.5)[:, None, None]
    whole = sk.SPDGaussianProcess().fit(X, P, sources=sources)
    monkeypatch.setattr(fitting, "EXACT_UP_TO", 100)
    monkeypatch.setattr(sparse, "CENTERS", 100)
    model = sk.SPDGaussianProcess().fit(X, P, sources=sources)
    assert len(model._fit.field.centers) <= 100
    assert -model.score(Q, field(Q)) < -1.05 * whole.score(Q, field(Q)) + 1e-7
    assert model.source_scales_ == pytest.approx(whole.source_scales_, rel=1e-3)
    covered = sk.riemann_distance(model.predict(Q), measured) <= model.radius(Q)
    assert 0.84 < covered.mean() < 0.96


@pytest.mark.parametrize("limit", [10, 1000], ids=["centres", "exact"])
def test_a_weight_of_zero_is_no_sample(rng, monkeypatch, limit):
    monkeypatch.setattr(fitting, "EXACT_UP_TO", limit)
    X, P = Waves(rng, 2, 2).table(40, 0.2)
    P[:5] *= 100
    model = sk.SPDGaussianProcess().fit(X, P, sample_weight=7.0 * (np.arange(40) >= 5))
    without = sk.SPDGaussianProcess().fit(X[5:], P[5:])
    assert matrix_error(model.predict(X), without.predict(X)) < 1e-6
    assert matrix_error(model.loo_predict()[:5], without.predict(X[:5])) < 1e-6
    assert matrix_error(model.loo_predict()[5:], without.loo_predict()) < 1e-6
    np.testing.assert_allclose(model.radius(X), without.radius(X), rtol=1e-5)
