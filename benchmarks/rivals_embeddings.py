"""Kernel sums as the best user of each peer would write them: in float64, on every core, in blocks
that suit the cache, and over only one triangle of a sample against itself."""

import functools
import math
import warnings

import jax
import jax.numpy as jnp
import numba
import numpy as np
import pykeops
from pykeops.numpy import LazyTensor
from scipy.spatial.distance import pdist
from sklearn.gaussian_process.kernels import Matern
from sklearn.metrics import pairwise

from spdkernel import kernels

jax.config.update("jax_enable_x64", True)
pykeops.set_verbose(False)

BLOCK = 1024


def quietly(call):
    def run():
        with warnings.catch_warnings(action="ignore"):
            return call()

    return run


def sklearn_gram(kernel):
    match kernel:
        case kernels.Gaussian(sigma):
            return functools.partial(pairwise.rbf_kernel, gamma=0.5 / sigma**2)
        case kernels.Laplace(sigma):
            return functools.partial(pairwise.laplacian_kernel, gamma=1 / sigma)
        case kernels.Matern(sigma, nu):
            return Matern(sigma, nu=nu)
        case kernels.Polynomial(degree, offset, scale):
            return lambda A, B: pairwise.polynomial_kernel(A, B, degree, scale, offset)


def numpy_gram(kernel):
    """The Gaussian Gram matrix as one matrix product and one exponential."""

    def gram(A, B):
        A, B = (np.asarray(Z, float) / kernel.sigma for Z in (A, B))
        half_a, half_b = (-0.5 * np.einsum("ij,ij->i", Z, Z) for Z in (A, B))
        K = np.column_stack([A, half_a, np.ones(len(A))])
        K = K @ np.column_stack([B, np.ones(len(B)), half_b]).T
        return np.exp(K, out=K)

    return gram


def blocked_off_diagonal(gram, X):
    total = 0.0
    for i in range(0, len(X), BLOCK):
        A = X[i : i + BLOCK]
        K = gram(A, A)
        total += K.sum() - K.trace()
        total += 2 * sum(gram(A, X[j : j + BLOCK]).sum() for j in range(i + BLOCK, len(X), BLOCK))
    return total


def blocked_values(gram, X, Y):
    rows = max(BLOCK, BLOCK**2 // len(Y))
    columns = max(BLOCK, BLOCK**2 // len(X))
    parts = [
        sum(gram(X[i : i + rows], Y[j : j + columns]).sum(0) for i in range(0, len(X), rows))
        for j in range(0, len(Y), columns)
    ]
    return np.concatenate(parts) / len(X)


def combine(xx, yy, xy, n, m):
    return xx / (n * (n - 1)) + yy / (m * (m - 1)) - 2 * xy / (n * m)


def blocked_mmd2(gram, X, Y):
    X, Y = np.asarray(X, float), np.asarray(Y, float)
    xy = blocked_values(gram, X, Y).sum() * len(X)
    return combine(blocked_off_diagonal(gram, X), blocked_off_diagonal(gram, Y), xy, len(X), len(Y))


def linear_mmd2(X, Y):
    x, y = np.ones(len(X)) @ X, np.ones(len(Y)) @ Y
    return combine(x @ x - np.vdot(X, X), y @ y - np.vdot(Y, Y), x @ y, len(X), len(Y))


def log_features(P):
    values, vectors = np.linalg.eigh(P)
    rows, columns = np.triu_indices(P.shape[-1])
    logarithms = (vectors * np.log(values)[:, None]) @ vectors.mT
    return logarithms[:, rows, columns] * np.where(rows == columns, 1, 2**0.5)


def median_distance(X):
    distances = pdist(X, "sqeuclidean")
    half = len(distances) // 2
    distances.partition(half)
    lower = distances[half] if len(distances) % 2 else distances[:half].max()
    return (math.sqrt(lower) + math.sqrt(distances[half])) / 2


def permutation_test(gram, X, Y, n_permutations):
    """All the permutations in one matrix product. Returns the statistic, then the p-value."""
    n, m, Z = len(X), len(Y), np.concatenate([X, Y])
    labels = np.tile(np.arange(n + m) < n, (n_permutations + 1, 1)).astype(float)
    np.random.default_rng(0).permuted(labels[1:], axis=1, out=labels[1:])
    if gram is None:  # The linear kernel needs no Gram matrix.
        x, lengths = labels @ Z, np.einsum("ij,ij->i", Z, Z)
        sums = Z @ Z.sum(0) - lengths
        xx = np.einsum("ij,ij->i", x, x) - labels @ lengths
    else:
        K = gram(Z, Z)
        np.fill_diagonal(K, 0)
        xx, sums = np.einsum("ij,ij->i", labels @ K, labels), K.sum(0)
    xy = labels @ sums - xx
    statistics = combine(xx, sums.sum() - xx - 2 * xy, xy, n, m)
    return statistics[0], np.mean(statistics >= statistics[0])


def limit_draws(gram, X, Y, n_draws):
    """Through the covariance matrix, or by multipliers where the points outnumber the sample."""
    K, rng = gram(X, Y), np.random.default_rng(0)
    mean = K.mean(0)
    K -= mean
    if len(Y) > len(X):
        return mean, rng.standard_normal((n_draws, len(X))) / math.sqrt(len(X) - 1) @ K
    covariance = K.T @ K / (len(X) - 1)
    root = np.linalg.cholesky(covariance + 1e-12 * np.eye(len(Y)))
    return mean, rng.standard_normal((n_draws, len(Y))) @ root.T


def _jax_gram(kernel, A, B):
    if isinstance(kernel, kernels.Polynomial):
        return (kernel.scale * (A @ B.T) + kernel.offset) ** kernel.degree
    # Up to here, XLA fuses a sum over coordinates into one loop, which beats a matrix product.
    is_short = A.shape[1] <= 8
    differences = (A[:, k, None] - B[None, :, k] for k in range(A.shape[1]))
    if isinstance(kernel, kernels.Laplace):
        total = sum(map(abs, differences)) if is_short else abs(A[:, None] - B).sum(-1)
        return jnp.exp(total * (-1 / kernel.sigma))
    if is_short:
        squared = sum(each * each for each in differences)
    else:
        squared = jnp.maximum((A * A).sum(1)[:, None] + (B * B).sum(1) - 2 * A @ B.T, 0)
    if isinstance(kernel, kernels.Gaussian):
        return jnp.exp(squared * (-0.5 / kernel.sigma**2))
    s = jnp.sqrt(squared) * (math.sqrt(2 * kernel.nu) / kernel.sigma)
    return {0.5: 1, 1.5: 1 + s, 2.5: 1 + s + s * s / 3}[kernel.nu] * jnp.exp(-s)


def _blocks(X, most):
    """The fewest equal blocks of at most this many points. The sizes used here all divide well."""
    count = next(c for c in range(-(-len(X) // most), len(X) + 1) if len(X) % c == 0)
    return X.astype(float).reshape(count, -1, X.shape[1])


def _jax_total(kernel, A, B, pairs):
    return jax.lax.map(lambda ij: _jax_gram(kernel, A[ij[0]], B[ij[1]]).sum(), pairs).sum()


@functools.partial(jax.jit, static_argnums=(0, 2))
def jax_within(kernel, X, block):
    def off_diagonal(a):
        return jnp.where(jnp.eye(len(a), dtype=bool), 0, _jax_gram(kernel, a, a)).sum()

    A = _blocks(X, block)
    above = _jax_total(kernel, A, A, np.transpose(np.triu_indices(len(A), 1))) if len(A) > 1 else 0
    return jax.lax.map(off_diagonal, A).sum() + 2 * above


@functools.partial(jax.jit, static_argnums=(0, 3))
def jax_across(kernel, X, Y, block):
    A, B = _blocks(X, block), _blocks(Y, block)
    return _jax_total(kernel, A, B, np.array(list(np.ndindex(len(A), len(B)))))


@functools.partial(jax.jit, static_argnums=(0, 3))
def jax_mmd2(kernel, X, Y, block):
    xx, yy = jax_within(kernel, X, block), jax_within(kernel, Y, block)
    return combine(xx, yy, jax_across(kernel, X, Y, block), len(X), len(Y))


@functools.partial(jax.jit, static_argnums=0)
def jax_values(kernel, X, Y):
    blocks = _blocks(Y, max(1, 2**19 // len(X)))
    return jax.lax.map(lambda B: _jax_gram(kernel, B, X).mean(1), blocks).ravel()


jax_gram = jax.jit(_jax_gram, static_argnums=0)


@numba.njit(parallel=True, fastmath=True)
def _numba_total(X, Y, rate, is_triangle):
    total = 0.0
    for turn in numba.prange(len(X)):
        i = np.int64(turn) // 2
        i = len(X) - 1 - i if turn % 2 else i  # Evens out the triangle.
        for j in range(i + 1 if is_triangle else 0, len(Y)):
            squared = 0.0
            for k in range(X.shape[1]):
                squared += (X[i, k] - Y[j, k]) ** 2
            total += math.exp(rate * squared)
    return total


def numba_mmd2(kernel, X, Y):
    rate = -0.5 / kernel.sigma**2
    xx, yy = (2 * _numba_total(Z, Z, rate, True) for Z in (X, Y))
    return combine(xx, yy, _numba_total(X, Y, rate, False), len(X), len(Y))


def keops_values(kernel, X, Y):
    X, Y = (Z * (math.sqrt(0.5) / kernel.sigma) for Z in (X, Y))
    squared = LazyTensor(Y[:, None]).sqdist(LazyTensor(X[None]))
    return (-squared).exp().sum(axis=1, backend="CPU").ravel() / len(X)


def keops_mmd2(kernel, X, Y):
    """KeOps has no reduction over a triangle."""
    xx, yy, xy = (keops_values(kernel, A, B).sum() * len(A) for A, B in [(X, X), (Y, Y), (X, Y)])
    return combine(xx - len(X), yy - len(Y), xy, len(X), len(Y))
