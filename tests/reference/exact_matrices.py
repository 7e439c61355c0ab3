"""Matrix functions and divergences from their definitions, in 60-digit arithmetic."""

import functools

import mpmath
import numpy as np

mp = mpmath.mp.clone()
mp.dps = 60


@functools.cache
def _eigenpairs(rows):
    return mp.eigsy(mp.matrix(rows))


def _apply(matrix, f):
    values, vectors = _eigenpairs(tuple(map(tuple, matrix.tolist())))
    return vectors * mp.diag([f(value) for value in values]) * vectors.T


def _trace(matrix):
    return mp.fsum(matrix[i, i] for i in range(matrix.rows))


def funm(P, f):
    return np.array([_apply(matrix, f).tolist() for matrix in P], float)


def squared_distance(G, H):
    def one(g, h):
        root = _apply(h, lambda s: 1 / mp.sqrt(s))
        values = mp.eigsy(root * mp.matrix(g.tolist()) * root, eigvals_only=True)
        return mp.fsum(mp.log(value) ** 2 for value in values)

    return np.array([one(g, h) for g, h in zip(G, H, strict=True)], float)


def bregman(G, H, t):
    t = mp.mpf(t)

    def phi(s):
        return mp.log(s) if t == 0 else (s**t - 1) / t

    def antiderivative(s):
        if t == 0:
            return s * mp.log(s) - s
        return s - mp.log(s) if t == -1 else (s ** (t + 1) / (t + 1) - s) / t

    def one(g, h):
        change = mp.matrix(g.tolist()) - mp.matrix(h.tolist())
        linear = _apply(h, phi) * change
        return _trace(_apply(g, antiderivative) - _apply(h, antiderivative) - linear)

    return np.array([one(g, h) for g, h in zip(G, H, strict=True)], float)


def distance_to_mean_bound(P, weights, M):
    """‖Σ πᵢ log(M^-½ Pᵢ M^-½)‖, which is at least the distance from M to the Karcher mean."""
    root = _apply(M, lambda s: 1 / mp.sqrt(s))
    total = mp.zeros(len(M))
    for matrix, weight in zip(P, weights / np.sum(weights), strict=True):
        total += mp.mpf(weight) * _apply(root * mp.matrix(matrix.tolist()) * root, mp.log)
    return float(mp.mnorm(total, "f"))
