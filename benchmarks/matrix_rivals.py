"""Matrix functions and divergences as a good user of JAX or of Numba would write them."""

import functools

import jax
import jax.numpy as jnp
import numba
import numpy as np
from threadpoolctl import ThreadpoolController

from tests.reference.inputs import random_spd

jax.config.update("jax_enable_x64", True)

LOG, EXP, POWER = range(3)


@functools.lru_cache(maxsize=2)
def stack(count, p, seed=0, condition=30.0):
    """Random SPD matrices, and how many of them give a rival about 50 ms of work."""
    part = min(count, max(8, 500_000 // (p + 2) ** 2))
    distinct = random_spd(np.random.default_rng(seed), part, p, condition)
    return np.resize(distinct, (count, p, p)), part


def with_jax(function, *arrays):
    """The arrays are moved to JAX before the clock starts."""
    arrays = [jnp.asarray(array, jnp.float64) for array in arrays]
    return lambda: np.asarray(function(*arrays))


def with_numba(function, *arguments):
    """Numba's threads share the matrices, so LAPACK gets none of its own."""
    if arguments[0].shape[-1] < 32 or len(arguments[0]) == 1:
        return lambda: function(*arguments)
    limited = functools.cache(
        lambda: ThreadpoolController().wrap(limits=1, user_api="blas")(function)
    )
    return lambda: limited()(*arguments)


@functools.partial(jax.jit, static_argnums=(1, 2))
def jax_funm(P, kind, t):
    values, vectors = jnp.linalg.eigh(P, symmetrize_input=False)
    mapped = jnp.log(values) if kind == LOG else jnp.exp(values) if kind == EXP else values**t
    return (vectors * mapped[..., None, :]) @ vectors.mT


@jax.jit
def jax_distance(G, H):
    lower = jnp.linalg.cholesky(H)
    half = jax.scipy.linalg.solve_triangular(lower, G, lower=True)
    whitened = jax.scipy.linalg.solve_triangular(lower, half.mT, lower=True)
    return jnp.linalg.norm(jnp.log(jnp.linalg.eigvalsh(whitened)), axis=-1)


def jax_bregman(G, H, t):
    """Two independent batched LAPACK calls in one JAX program can deadlock on two cores."""
    if t == -1:
        return jax_harmonic(G, H)
    return jax_spectral(jnp.linalg.eigvalsh(G).block_until_ready(), G, H, t)


@jax.jit
def jax_harmonic(G, H):
    ratio = jax.scipy.linalg.solve_triangular(*jnp.linalg.cholesky(jnp.stack([H, G])), lower=True)
    logs = jnp.log(jnp.diagonal(ratio, axis1=-2, axis2=-1))
    return (ratio**2).sum((-2, -1)) - 2 * logs.sum(-1) - G.shape[-1]


@functools.partial(jax.jit, static_argnums=3)
def jax_spectral(of_g, G, H, t):
    of_h, vectors = jnp.linalg.eigh(H)
    along = (vectors * (G @ vectors)).sum(-2)
    if t == 0:
        return (of_g * jnp.log(of_g) - along * jnp.log(of_h) - of_g + of_h).sum(-1)
    powers = of_h**t
    return ((of_g ** (t + 1) + t * powers * of_h) / (t + 1) - powers * along).sum(-1) / t


@numba.njit(parallel=True, cache=True)
def numba_funm(P, kind, t):
    out = np.empty_like(P)
    for i in numba.prange(len(P)):
        values, vectors = np.linalg.eigh(P[i])
        for k, value in enumerate(values):
            values[k] = np.log(value) if kind == LOG else np.exp(value) if kind == EXP else value**t
        np.dot(vectors * values, vectors.T, out[i])
    return out


@numba.njit(parallel=True, cache=True)
def numba_distance(G, H):
    out = np.empty(len(G))
    for i in numba.prange(len(G)):
        whitener = np.linalg.inv(np.linalg.cholesky(H[i]))
        total = 0.0
        for value in np.linalg.eigvalsh(whitener @ G[i] @ whitener.T):
            total += np.log(value) ** 2
        out[i] = np.sqrt(total)
    return out
