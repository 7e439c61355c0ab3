"""The estimator in JAX: jitted, in blocks, with a polynomial exponential for small matrices.

It is given every advantage: no input checks, a scaling fixed in advance from the samples, queries
that are already on the device, and the faster of two ways to spread blocks over the cores.
"""

import math
from concurrent.futures import ThreadPoolExecutor

import jax
import jax.numpy as jnp
import numpy as np

from spdkernel._support.jobs import usable_cpus

from .harness import fastest

jax.config.update("jax_enable_x64", True)

POOL = ThreadPoolExecutor(usable_cpus())


def product(a, b):
    """Of commuting symmetric matrices held entry by entry, so that XLA fuses and vectorises it."""
    p = len(a)
    lower = [[sum(a[i][k] * b[k][j] for k in range(p)) for j in range(i + 1)] for i in range(p)]
    return [[lower[max(i, j)][min(i, j)] for j in range(p)] for i in range(p)]


def exponential(entries, p, squarings):
    """Scaling and squaring of a Taylor series of degree 12, by Paterson and Stockmeyer's rule."""
    a = [[entries[i * p + j] * 0.5**squarings for j in range(p)] for i in range(p)]
    square = product(a, a)
    cube = product(square, a)

    def three_terms(first, rest):
        c0, c1, c2 = (1 / math.factorial(first + k) for k in range(3))
        return [
            [(i == j) * c0 + c1 * a[i][j] + c2 * square[i][j] + rest[i][j] for j in range(p)]
            for i in range(p)
        ]

    result = three_terms(9, [[entry / math.factorial(12) for entry in row] for row in cube])
    for first in (6, 3, 0):
        result = three_terms(first, product(result, cube))
    for _ in range(squarings):
        result = product(result, result)
    return jnp.stack([entry for row in result for entry in row], axis=-1).reshape(-1, p, p)


def predictor(model, phi, Q):
    """A call that predicts Q with the tables of a reference.Regressor of degree 0."""
    p, n = model.P.shape[1], len(model.X)
    size = np.linalg.norm(model.table.reshape(n, p, p), 2, axis=(1, 2)).max()
    squarings = max(0, math.ceil(math.log2(size / 0.4)))
    coefficients = model.coefficients / model.h
    coefficients[-1] += model.amplitude

    def block(x):
        squares = (x * x).sum(1)[:, None] if model.is_isotropic else x[:, :, None] * x[:, None]
        monomials = jnp.concatenate([squares.reshape(len(x), -1), x, jnp.ones((len(x), 1))], 1)
        logs = monomials @ coefficients
        weights = jnp.exp(logs - logs.max(1, keepdims=True))
        sums = (weights @ model.table) / weights.sum(1, keepdims=True)
        if phi == "arithmetic":
            return sums.reshape(-1, p, p)
        if phi == "harmonic":
            return jnp.linalg.inv(sums.reshape(-1, p, p))
        if p <= 4:
            return exponential(sums.T, p, squarings)
        values, vectors = jnp.linalg.eigh(sums.reshape(-1, p, p))
        return (vectors * jnp.exp(values)[:, None]) @ vectors.mT

    def prepared(rows, parts):
        rows = min(rows, -(-len(Q) // parts))
        padded = np.resize(
            Q - model.origin, (parts, -(-len(Q) // (parts * rows)), rows, Q.shape[1])
        )
        shares = [jnp.asarray(share) for share in padded]
        compiled = jax.jit(lambda blocks: jax.lax.map(block, blocks).reshape(-1, p, p))
        if parts == 1:
            return lambda: np.asarray(compiled(shares[0]))[: len(Q)]
        return lambda: np.concatenate(list(POOL.map(lambda x: np.asarray(compiled(x)), shares)))[
            : len(Q)
        ]

    rows = 1024 if n < 256 else 128
    if phi == "harmonic" or (phi == "geometric" and p > 4):
        # Batched LAPACK calls use the cores by themselves, and two at once can deadlock.
        return fastest([prepared(1024, 1), prepared(rows, 1)])
    return fastest([prepared(1024, 1), prepared(rows, usable_cpus())])
