"""The same Gaussian process in scikit-learn, GPyTorch, tinygp and JAX.

Each has a Gaussian kernel with a scale for each predictor, an amplitude and a noise, and factors
one Gram matrix for all the components. Each fit is one run of L-BFGS from a good start, on
standardised predictors, and returns its predictions at Q. JAX's compilation is not timed.
"""

import math

import gpytorch
import jax
import jax.numpy as jnp
import numpy as np
import tinygp
import torch
from scipy.optimize import minimize
from sklearn.gaussian_process import GaussianProcessRegressor
from sklearn.gaussian_process.kernels import RBF, ConstantKernel, WhiteKernel

from spdkernel._support.jobs import usable_cpus
from tests.reference.process import spectral

from .harness import fastest
from .jax_regression import POOL, exponential

# As ours, the searches stop once a step gains about 0.003 in log likelihood. Their losses are per
# number, of which there are about 5,000.
TOLERANCE = 6e-7


def fitted_by(regression, X, P, Q):
    """`regression(X, Y, Q)` sees the distinct entries of log P, centred."""
    rows, columns = np.triu_indices(P.shape[1])
    lengths = np.where(rows == columns, 1, math.sqrt(2))
    Y = spectral(P, np.log)[:, rows, columns] * lengths
    found = regression(X / X.std(0), Y - Y.mean(0), Q / X.std(0)) + Y.mean(0)
    logs = np.empty((len(Q), *P.shape[1:]))
    logs[:, rows, columns] = logs[:, columns, rows] = found / lengths
    return spectral(logs, np.exp)


def scikit_learn(X, Y, Q):
    def search(objective, start, bounds):
        def per_number(point):
            return tuple(each / Y.size for each in objective(point))

        found = minimize(per_number, start, jac=True, bounds=bounds, options={"ftol": TOLERANCE})
        return found.x, found.fun * Y.size

    kernel = ConstantKernel(Y.var()) * RBF(np.ones(X.shape[1])) + WhiteKernel(0.2 * Y.var())
    return GaussianProcessRegressor(kernel, optimizer=search).fit(X, Y).predict(Q)


def with_gpytorch(X, Y, Q):
    X, Y, Q = map(torch.from_numpy, (X, Y, Q))
    kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel(ard_num_dims=X.shape[1]))
    kernel, likelihood = kernel.double(), gpytorch.likelihoods.GaussianLikelihood().double()
    kernel.base_kernel.lengthscale, kernel.outputscale, likelihood.noise = 1, Y.var(), 0.2 * Y.var()
    parameters = [*kernel.parameters(), *likelihood.parameters()]
    search = torch.optim.LBFGS(
        parameters, max_iter=100, tolerance_change=TOLERANCE, line_search_fn="strong_wolfe"
    )

    def loss():
        search.zero_grad()
        squares, log_determinant = kernel(X).add_diagonal(likelihood.noise).inv_quad_logdet(Y, True)
        value = (squares + Y.shape[1] * log_determinant) / (2 * Y.numel())
        value.backward()
        return value

    with gpytorch.settings.max_cholesky_size(len(X)):
        search.step(loss)
        with torch.no_grad():
            return (kernel(Q, X) @ kernel(X).add_diagonal(likelihood.noise).solve(Y)).numpy()


def _tiny_process(logs, X):
    kernel = tinygp.transforms.Linear(jnp.exp(-logs[2:]), tinygp.kernels.ExpSquared())
    return tinygp.GaussianProcess(jnp.exp(logs[0]) * kernel, X, diag=jnp.exp(logs[1]))


@jax.jit
@jax.value_and_grad
def _tiny_loss(logs, X, Y):
    return -jax.vmap(_tiny_process(logs, X).log_probability, 1)(Y).sum() / Y.size


@jax.jit
def _tiny_predict(logs, X, Y, Q):
    process = _tiny_process(logs, X)
    return jax.vmap(lambda y: process.predict(y, Q), 1, 1)(Y)


def with_tinygp(X, Y, Q):
    start = np.log([Y.var(), 0.2 * Y.var(), *np.ones(X.shape[1])])
    found = minimize(_tiny_loss, start, (X, Y), "L-BFGS-B", jac=True, options={"ftol": TOLERANCE})
    return np.asarray(_tiny_predict(found.x, X, Y, Q))


def predictors(model, X, P, Q):
    """Calls that predict as the fitted model does: scikit-learn's, given points, and JAX's at Q."""
    p, scales, mean = P.shape[1], model.length_scales_, model.mean_.ravel()
    Y = spectral(P, np.log).reshape(len(P), -1) - mean
    theirs = GaussianProcessRegressor(RBF(scales), alpha=model.noise_, optimizer=None).fit(X, Y)

    def with_eigh(points):
        parts = np.array_split(points, -(-len(points) // 256))  # Blocks stay in the cache.
        logs = np.concatenate([theirs.predict(part) for part in parts]) + mean
        return spectral(logs.reshape(-1, p, p), np.exp)

    centers, squarings = X / scales, math.ceil(math.log2(np.abs(Y + mean).max() * p / 0.4))

    def block(x):
        exponents = x @ centers.T - 0.5 * (x * x).sum(1)[:, None] - 0.5 * (centers**2).sum(1)
        return exponential((jnp.exp(exponents) @ theirs.alpha_ + mean).T, p, squarings)

    def prepared(rows, parts):
        padded = np.resize(Q / scales, (parts, -(-len(Q) // (parts * rows)), rows, Q.shape[1]))
        shares = [jnp.asarray(share) for share in padded]
        compiled = jax.jit(lambda blocks: jax.lax.map(block, blocks).reshape(-1, p, p))
        return lambda: np.concatenate([*POOL.map(lambda x: np.asarray(compiled(x)), shares)])[
            : len(Q)
        ]

    return with_eigh, fastest([prepared(1024, 1), prepared(128, usable_cpus())])
