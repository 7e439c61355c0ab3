"""Matrix functions, divergences and the Karcher mean in NumPy, for tests and benchmarks."""

import numpy as np


def funm(P, f):
    values, vectors = np.linalg.eigh(P)
    return (vectors * f(values)[..., None, :]) @ vectors.mT


def squared_distance(G, H):
    whitener = np.linalg.inv(np.linalg.cholesky(H))
    return (np.log(np.linalg.eigvalsh(whitener @ G @ whitener.mT)) ** 2).sum(-1)


def generator_bregman(G, H, phi, antiderivative):
    values, vectors = np.linalg.eigh(H)
    along = np.einsum("...ij,...ij->...j", vectors, (G - H) @ vectors)
    terms = antiderivative(np.linalg.eigvalsh(G)) - antiderivative(values) - phi(values) * along
    return terms.sum(-1)


def bregman(G, H, t):
    if t == 1:
        difference = G - H
        return 0.5 * np.einsum("...ij,...ij", difference, difference)
    if t == -1:
        ratio = np.linalg.solve(H, G)
        return np.einsum("...ii", ratio) - np.linalg.slogdet(ratio).logabsdet - G.shape[-1]
    if t == 0:
        return generator_bregman(G, H, np.log, lambda s: s * np.log(s) - s)
    return generator_bregman(G, H, lambda s: s**t / t, lambda s: s ** (t + 1) / (t * (t + 1)))


def riemann_mean(P, weights, tolerance=1e-12):
    """Gradient descent from the log-Euclidean mean, for every row of weights at once.

    The step comes from bounds on the Hessian, so it is safe however widely the matrices are spread.
    """
    weights = weights / weights.sum(-1, keepdims=True)
    whitener = funm(np.tensordot(weights, funm(P, np.log), 1), lambda s: np.exp(-s / 2))
    for _ in range(1000):
        frame = whitener[..., None, :, :]
        values, vectors = np.linalg.eigh(frame @ P @ frame.mT)
        logs = np.log(values)
        tangent = ((vectors * (weights[..., None] * logs)[..., None, :]) @ vectors.mT).sum(-3)
        if np.abs(tangent).max() < tolerance:
            return np.linalg.inv(whitener.mT @ whitener)
        half = np.maximum(0.5 * (logs[..., -1] - logs[..., 0]), 1e-9)
        step = 2 / (1 + (weights * half / np.tanh(half)).sum(-1))
        whitener = funm(-0.5 * step[..., None, None] * tangent, np.exp) @ whitener
    raise RuntimeError("no convergence")
