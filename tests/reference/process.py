"""Simulated fields, and the Gaussian process by dense NumPy and scikit-learn's kernels."""

import numpy as np


def spectral(S, function):
    values, vectors = np.linalg.eigh(S)
    return (vectors * function(values)[..., None, :]) @ vectors.mT


def symmetric_noise(rng, n, p):
    """Of unit variance in every direction of the Frobenius norm."""
    noise = rng.standard_normal((n, p, p))
    return (noise + noise.mT) / 2


class Waves:
    """A smooth field on the unit cube: each entry of its logarithm is a plane wave."""

    def __init__(self, rng, d, p, frequency=3.0):
        self.rng, self.d, self.p = rng, d, p
        self.slopes = rng.normal(0, frequency, (d, p, p))
        self.phases = rng.uniform(0, 2 * np.pi, (p, p))

    def logs(self, X):
        upper = np.triu(np.sin(np.tensordot(X, self.slopes, 1) + self.phases))
        return (upper + upper.mT) / 2

    def __call__(self, X):
        return spectral(self.logs(X), np.exp)

    def measure(self, X, noise):
        return spectral(self.logs(X) + noise * symmetric_noise(self.rng, len(X), self.p), np.exp)

    def table(self, n, noise):
        X = self.rng.uniform(0, 1, (n, self.d))
        return X, self.measure(X, noise)


def kriging(kernel, X, Y, errors, Q):
    """The mean and covariance at Q, from the bordered system of ordinary kriging."""
    system = np.block([[kernel(X) + errors, np.ones((len(X), 1))], [np.ones(len(X)), 0]])
    across = np.vstack([kernel(X, Q), np.ones(len(Q))])
    weights = np.linalg.solve(system, across)
    return np.tensordot(weights[:-1].T, Y, 1), kernel(Q) - across.T @ weights


def restricted_loss(covariance, logs, sources):
    """Minus the log restricted likelihood, up to a constant, with every entry in one vector."""
    n, p = logs.shape[:2]
    rows, columns = np.triu_indices(p)
    y = (logs[:, rows, columns] * np.where(rows == columns, 1, 2**0.5)).ravel()
    sizes = np.kron(sources[:, None] == np.unique(sources)[1:], (rows == columns)[:, None])
    design = np.hstack([np.tile(np.eye(len(rows)), (n, 1)), sizes])
    contrasts = np.linalg.svd(design).U[:, design.shape[1] :]
    inner = contrasts.T @ np.kron(covariance, np.eye(len(rows))) @ contrasts
    squares = y @ contrasts @ np.linalg.solve(inner, contrasts.T @ y)
    return (len(inner) * np.log(squares) + np.linalg.slogdet(inner)[1]) / 2
