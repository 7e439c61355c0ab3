"""riemann_distance, bregman and riemann_mean."""

import signal
import time

import numpy as np
from pyriemann.geometry.distance import distance_kullback, distance_riemann, pairwise_distance
from pyriemann.geometry.mean import mean_riemann

import spdkernel as sk
from tests.reference import matrices as reference

from .bench_matrices import COUNTS, PEERS, target
from .harness import Case, Figure, Rival, fastest
from .matrix_rivals import jax_bregman, jax_distance, numba_distance, stack, with_jax, with_numba

LOG = sk.Generator(np.log, np.exp, lambda s: s * np.log(s) - s)
PHI = {"geometric": ("geometric", 0), "harmonic": ("harmonic", -1), "power 0.5": (0.5, 0.5)}
PHI["a Generator"] = (LOG, 0)


def pairs(count, p, condition=30.0):
    """Two stacks, the part of them that a rival gets, and its share."""
    (G, part), (H, _) = stack(count, p, 0, condition), stack(count, p, 1, condition)
    return G, H, G[:part], H[:part], part / count


def distance_case(count, p, condition=30.0):
    G, H, g, h, share = pairs(count, p, condition)
    peers = [
        with_jax(jax_distance, g, h),
        with_numba(numba_distance, g, h),
        lambda: distance_riemann(g, h),
    ]
    goal = target("distance", p) if count > 1 and condition == 30 else None
    rivals = [
        Rival("NumPy", lambda: np.sqrt(reference.squared_distance(g, h)), goal, share),
        Rival(PEERS, fastest(peers), 2, share),
    ]
    name = f"riemann_distance, {count:,} of {p}×{p}"
    if condition != 30:  # The rivals lose digits here.
        name += f", condition up to {condition:g}"
    return Case(name, lambda: sk.riemann_distance(G, H), rivals, 1e-14 * condition**2)


def table_case():
    P = stack(700, 3)[0]
    rival = Rival("pyRiemann", lambda: pairwise_distance(P[:70], P[350:]), 2, 70 / 350)
    name = "riemann_distance, all pairs of 350 and 350 of 3×3"
    return Case(name, lambda: sk.riemann_distance(P[:350, None], P[350:]), [rival])


def bregman_case(label, count, p):
    phi, t = PHI[label]
    G, H, g, h, share = pairs(count, p)
    peers = [with_jax(lambda g, h: jax_bregman(g, h, t), g, h)]
    if t == -1:
        peers.append(lambda: 2 * distance_kullback(g, h))
    rivals = [
        Rival(
            "NumPy",
            lambda: reference.bregman(g, h, t),
            target("distance", p) if count > 1 else 2,
            share,
        ),
        Rival("best of JAX, pyRiemann" if t == -1 else "JAX", fastest(peers), 2, share),
    ]
    return Case(f"bregman, {label}, {count:,} of {p}×{p}", lambda: sk.bregman(G, H, phi), rivals)


def arithmetic_case(count, p):
    """Nearly all of our time goes to proving that the matrices are positive definite."""
    G, H, g, h, share = pairs(count, p)

    def checked():
        np.linalg.cholesky(g), np.linalg.cholesky(h)
        return reference.bregman(g, h, 1)

    rivals = [
        Rival("NumPy with a Cholesky check", checked, target("distance", p), share),
        Rival("NumPy unchecked", lambda: reference.bregman(G, H, 1)),
    ]
    name = f"bregman, arithmetic, {count:,} of {p}×{p}"
    return Case(name, lambda: sk.bregman(G, H, "arithmetic"), rivals)


def mean_case(rows, count, p, goal=2):
    """The rivals stop at 1e-8, pyRiemann's default; ours goes on to rounding."""
    P, weights = stack(count, p)[0], np.random.default_rng(2).random((rows, count))
    some = weights[: min(rows, 30)]
    share = len(some) / rows
    rivals = [
        Rival(
            "pyRiemann",
            lambda: np.array([mean_riemann(P, sample_weight=w) for w in some]),
            goal,
            share,
        ),
        Rival("NumPy", lambda: reference.riemann_mean(P, some, 1e-8), 2, share),
    ]
    name = f"riemann_mean, {rows:,} × {count:,} weights, {p}×{p}"
    return Case(name, lambda: sk.riemann_mean(P, weights), rivals, 1e-6)


def longest_deafness():
    """The longest that a signal waits for its handler, with matrices of the largest size."""
    steps = np.arange(2048)
    P = np.eye(2048) + 0.5 ** np.abs(steps[:, None] - steps)
    pair = np.stack([P, 2 * P])
    heard = [time.perf_counter()]
    before = signal.signal(signal.SIGALRM, lambda *_: heard.append(time.perf_counter()))
    signal.setitimer(signal.ITIMER_REAL, 0.01, 0.01)
    try:
        sk.riemann_mean(pair)
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    return f"{np.diff([*heard, time.perf_counter()]).max():.2f} s"


def cases():
    for p, count in COUNTS.items():
        if p != 64:
            yield distance_case(count, p)
        if p in (2, 3, 8, 128):
            yield from (bregman_case(label, count, p) for label in PHI)
        if p in (3, 128):
            yield arithmetic_case(count, p)
    yield distance_case(1, 3)
    yield bregman_case("geometric", 1, 3)
    yield distance_case(1, 128)
    yield distance_case(10**6, 3, condition=1e6)
    yield distance_case(1000, 32, condition=1e6)
    yield table_case()
    yield mean_case(1000, 100, 3, goal=30)
    yield mean_case(20_000, 4, 3)
    yield mean_case(1, 20_000, 3)
    yield mean_case(1, 300, 22)
    yield Figure("Longest wait for Ctrl-C, riemann_mean of 2048×2048", longest_deafness, "≤ 0.5 s")
