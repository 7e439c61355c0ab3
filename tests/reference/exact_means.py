"""Generalized means and kernel weights in mpmath."""

import mpmath
import numpy as np


def function_of(matrix, f):
    values, vectors = mpmath.eigsy(matrix)
    return vectors * mpmath.diag([f(value) for value in values]) * vectors.T


def power_mean(P, weights, t, digits=60):
    with mpmath.workdps(digits):
        t, weights = mpmath.mpf(t), [mpmath.mpf(w) for w in weights]
        forward = (lambda s: s**t) if t else mpmath.log
        backward = (lambda s: s ** (1 / t)) if t else mpmath.exp
        total = mpmath.zeros(len(P[0]))
        for matrix, weight in zip(P, weights, strict=True):
            total += weight / sum(weights) * function_of(mpmath.matrix(matrix.tolist()), forward)
        return np.array(function_of(total, backward).tolist(), float)


def kernel_weights(X, S, x, h, digits=700):
    """∝ N(x; Xᵢ, h Sᵢ), as mpmath numbers."""
    with mpmath.workdps(digits):
        logs = []
        for centre, shape in zip(X, S, strict=True):
            offset = mpmath.matrix(list(x)) - mpmath.matrix(list(centre))
            shape = mpmath.matrix(shape.tolist())
            square = (offset.T * mpmath.lu_solve(shape, offset))[0]
            logs.append(-square / (2 * mpmath.mpf(h)) - mpmath.log(mpmath.det(shape)) / 2)
        weights = [mpmath.exp(max(log - max(logs), -1e5)) for log in logs]
        return [weight / sum(weights) for weight in weights]
