"""Kernels, kernel means and the two-sample test, beside their fastest peers."""

import math
from functools import partial

import numpy as np
from hyppo.ksample import MMD

import spdkernel as sk
from spdkernel import _core, kernels
from tests.reference.inputs import random_spd

from . import rivals_embeddings as peers
from .harness import Case, Figure, Rival, fastest
from .memory import extra_megabytes


def samples(n, m, d):
    """Two samples a little apart, and a σ near their median distance."""
    rng = np.random.default_rng([n, m, d])
    return rng.standard_normal((n, d)), 0.3 + rng.standard_normal((m, d)), math.sqrt(2 * d)


def mmd2_case(name, X, Y, kernel, *more, targets=(None, None)):
    def jax(block):
        return float(peers.jax_mmd2(kernel, X, Y, block))

    blocks = [256, 1024] if len(X) > 256 else [256]
    rivals = [
        Rival("JAX", fastest([partial(jax, block) for block in blocks]), targets[0]),
        Rival(
            "scikit-learn",
            partial(peers.blocked_mmd2, peers.sklearn_gram(kernel), X, Y),
            targets[1],
        ),
    ]
    others = {
        "NumPy": lambda: peers.blocked_mmd2(peers.numpy_gram(kernel), X, Y),
        "Numba": lambda: peers.numba_mmd2(kernel, X, Y),
        "KeOps": lambda: peers.keops_mmd2(kernel, X, Y),
    }
    rivals += [Rival(peer, others[peer]) for peer in more]
    return Case(f"mmd2, {name}", lambda: sk.mmd2(X, Y, kernel), rivals)


def mmd2_cases():
    X, Y, sigma = samples(8192, 8192, 3)
    yield mmd2_case(
        "8,192 + 8,192, d = 3",
        X,
        Y,
        kernels.Gaussian(sigma),
        "Numba",
        "KeOps",
        targets=(6 if _core.instruction_set == "avx512" else 3, 15),
    )
    X, Y, sigma = samples(4096, 4096, 256)
    yield mmd2_case(
        "4,096 + 4,096, d = 256", X, Y, kernels.Gaussian(sigma), "NumPy", targets=(1.5, 1.5)
    )
    for n, m, d in (20, 30, 2), (250, 200, 5), (3000, 2000, 1), (3000, 2000, 16), (3000, 2000, 70):
        X, Y, sigma = samples(n, m, d)
        yield mmd2_case(f"{n:,} + {m:,}, d = {d}", X, Y, kernels.Gaussian(sigma), "NumPy", "Numba")
    X, Y, sigma = samples(3000, 2000, 6)
    single, strided = X.astype(np.float32), np.repeat(Y, 2, axis=1)[:, ::2]
    yield mmd2_case(
        "3,000 float32 + 2,000 strided, d = 6", single, strided, kernels.Gaussian(sigma)
    )
    for d in 4, 100:
        X, Y, sigma = samples(2000, 1000, d)
        for kernel in (
            kernels.Laplace(d),
            kernels.Matern(sigma, 2.5),
            kernels.Polynomial(3, 1, 1 / d),
        ):
            yield mmd2_case(f"{type(kernel).__name__}, 2,000 + 1,000, d = {d}", X, Y, kernel)


def special_kernel_cases():
    X, Y, _ = samples(500_000, 300_000, 10)
    yield Case(
        "mmd2, Linear, 500,000 + 300,000, d = 10",
        partial(sk.mmd2, X, Y, kernels.Linear()),
        [Rival("NumPy", partial(peers.linear_mmd2, X, Y))],
    )
    rng = np.random.default_rng(0)
    P, Q = random_spd(rng, 3000, 3), 1.2 * random_spd(rng, 2000, 3)
    yield Case(
        "mmd2, LogEuclidean, 3,000 + 2,000, p = 3",
        lambda: sk.mmd2(P, Q, kernels.LogEuclidean(2)),
        [
            Rival(
                "JAX",
                lambda: float(
                    peers.jax_mmd2(kernels.Gaussian(2), *map(peers.log_features, (P, Q)), 256)
                ),
            )
        ],
    )
    X, Y, sigma = samples(3000, 2000, 3)
    gram = peers.numpy_gram(kernels.Gaussian(sigma))
    yield Case(
        "mmd2, a kernel written in NumPy, 3,000 + 2,000, d = 3",
        partial(sk.mmd2, X, Y, gram),
        [Rival("NumPy", partial(peers.blocked_mmd2, gram, X, Y))],
    )


def median_case(n, d):
    X = samples(n, 1, d)[0]
    return Case(
        f"median distance, {n:,} points, d = {d}",
        lambda: kernels.Gaussian().for_sample(X).sigma,
        [Rival("SciPy", lambda: peers.median_distance(X))],
    )


def permutation_case(n, m, d, linear=False, target=None, hyppo=False):
    X, Y, sigma = samples(n, m, d)
    kernel = kernels.Linear() if linear else kernels.Gaussian(sigma)
    gram = None if linear else peers.numpy_gram(kernel)
    rivals = [Rival("NumPy", lambda: peers.permutation_test(gram, X, Y, 999)[0], target)]
    if hyppo:  # Its statistic is not MMD².
        test = partial(MMD(gamma=0.5 / sigma**2).test, X, Y, reps=999, auto=False)
        rivals.append(Rival("hyppo", peers.quietly(test), compared=False))
    return Case(
        f"mmd_test, {'Linear, ' * linear}{n:,} + {m:,}, d = {d}, 999 permutations",
        lambda: sk.mmd_test(X, Y, kernel, random_state=0).statistic,
        rivals,
    )


def default_test_case(n, m, d):
    X, Y, _ = samples(n, m, d)

    def six_kernels():
        for A, B in (X, Y), (X / X.std(0), Y / X.std(0)):
            sigma = peers.median_distance(np.concatenate([A, B]))
            for width in 0.25, 0.5, 1:
                peers.permutation_test(peers.numpy_gram(kernels.Gaussian(width * sigma)), A, B, 999)

    return Case(
        f"mmd_test, default, {n:,} + {m:,}, d = {d}, 999 permutations",
        partial(sk.mmd_test, X, Y, random_state=0),
        [Rival("NumPy, without the rank tests", six_kernels, compared=False)],
    )


def gram_case(n, m, d):
    X, Y, sigma = samples(n, m or 1, d)
    kernel, Y = kernels.Gaussian(sigma), Y if m else None
    other = Y if m else X
    return Case(
        f"Gram matrix, {n:,} × {f'{m:,}' if m else 'itself'}, d = {d}",
        lambda: kernel(X, Y),
        [
            Rival("JAX", lambda: np.asarray(peers.jax_gram(kernel, X, other))),
            Rival("scikit-learn", lambda: peers.sklearn_gram(kernel)(X, Y)),
            Rival("NumPy", lambda: peers.numpy_gram(kernel)(X, other)),
        ],
    )


def evaluation_case(n, count, d):
    X, Y, sigma = samples(n, count, d)
    kernel = kernels.Gaussian(sigma)
    m, resident = sk.KernelMean(X, kernel), peers.jnp.asarray(X)
    return Case(
        f"KernelMean of {n:,} at {count:,} point{'s' * (count > 1)}, d = {d}",
        lambda: m(Y),
        [
            Rival("JAX", lambda: np.asarray(peers.jax_values(kernel, resident, Y))),
            Rival("KeOps", lambda: peers.keops_values(kernel, X, Y)),
            Rival("NumPy", lambda: peers.blocked_values(peers.numpy_gram(kernel), X, Y)),
        ],
    )


def sum_cases():
    """Each builds its means anew, because a mean remembers its norm."""
    X, Y, sigma = samples(5000, 3000, 2)
    kernel, n, m = kernels.Gaussian(sigma), len(X), len(Y)
    mean = partial(sk.KernelMean, kernel=kernel)

    def within(Z):
        return float(peers.jax_within(kernel, Z, 256))

    def across():
        return float(peers.jax_across(kernel, X, Y, 256)) / (n * m)

    def distance():
        return math.sqrt((within(X) + n) / n**2 + (within(Y) + m) / m**2 - 2 * across())

    def interval():
        values = np.asarray(peers.jax_values(kernel, Y, X))
        return values.mean() + np.array([-1, 1]) * 1.959963984540054 * values.std(ddof=1) / n**0.5

    def covariance():
        return np.asarray(peers.jax_values(kernel, Y, X)).var(ddof=1)

    for name, ours, theirs in [
        ("inner", lambda: mean(X).inner(mean(Y)), across),
        ("distance", lambda: mean(X).distance(mean(Y)), distance),
        ("covariance", lambda: mean(X).covariance(mean(Y)), covariance),
        ("confidence_interval", lambda: mean(X).confidence_interval(mean(Y)), interval),
        ("norm", lambda: mean(X).norm(), lambda: math.sqrt(within(X) + n) / n),
        (
            "squared_error",
            lambda: mean(X).squared_error(),
            lambda: (1 - within(X) / (n * (n - 1))) / n,
        ),
    ]:
        sizes = "5,000 points" if name in ("norm", "squared_error") else "5,000 and 3,000"
        yield Case(f"KernelMean.{name}, {sizes}, d = 2", ours, [Rival("JAX", theirs)])


def limit_cases(n, count, d):
    X, Y, sigma = samples(n, count, d)
    kernel = kernels.Gaussian(sigma)
    m, gram = sk.KernelMean(X, kernel), peers.numpy_gram(kernel)
    sizes = f"{n:,} at {count:,} points, d = {d}"

    def band():
        mean, draws = peers.limit_draws(gram, X, Y, 2000)
        radius = np.quantile(np.abs(draws).max(1), 0.95) / math.sqrt(n)
        return mean - radius, mean + radius

    ours = partial(m.confidence_band, Y, random_state=0)
    yield Case(f"confidence_band, {sizes}", ours, [Rival("NumPy", band)], tolerance=0.01)
    rival = Rival("NumPy", lambda: peers.limit_draws(gram, X, Y, 1000), compared=False)
    yield Case(f"sample_limit, {sizes}", lambda: m.sample_limit(Y), [rival])


def memory(name, call, n, target=""):
    setup = f"X, Y = rng.standard_normal((2, {n}, 3))"
    return Figure(
        f"{name}, {n:,} + {n:,}, d = 3: memory beyond the input",
        lambda: f"{extra_megabytes(setup, call):.0f} MB",
        target,
    )


def cases():
    yield from mmd2_cases()
    yield from special_kernel_cases()
    yield permutation_case(2000, 2000, 3, target=1.5)
    yield permutation_case(60, 40, 3)
    yield permutation_case(50, 50, 3, hyppo=True)
    yield permutation_case(700, 400, 200)
    yield permutation_case(2500, 1500, 20, linear=True)
    yield default_test_case(90, 90, 13)
    yield default_test_case(900, 700, 30)
    for sizes in (40, 2), (2000, 3), (1500, 100):
        yield median_case(*sizes)
    for sizes in (20, 30, 2), (3000, 2000, 3), (2000, None, 3), (2000, None, 200):
        yield gram_case(*sizes)
    for sizes in (100, 1, 2), (200_000, 1, 3), (20, 500_000, 2), (5000, 4000, 10):
        yield evaluation_case(*sizes)
    yield from sum_cases()
    for sizes in (100, 20, 1), (5000, 400, 2), (300, 10_000, 2), (2000, 500, 20):
        yield from limit_cases(*sizes)
    yield memory("mmd2", "sk.mmd2(X, Y)", 100_000, "≤ 100 MB")
    yield memory("mmd_test", "sk.mmd_test(X, Y)", 15_000)
