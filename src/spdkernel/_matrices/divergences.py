"""Distances and divergences between SPD matrices. Leading axes broadcast."""

from __future__ import annotations

import itertools
from collections.abc import Callable

from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, Reals, allocate, as_matrices, common_shape, in_place
from .._support.jobs import Jobs
from .generator import Generator, Phi, resolve


def _pairs(G: ArrayLike, H: ArrayLike) -> tuple[Reals, Reals, Floats]:
    """Both stacks, and memory for one number per pair."""
    G, H = as_matrices("G", G), as_matrices("H", H)
    if G.shape[-1] != H.shape[-1]:
        raise ValueError(f"G and H must hold matrices of one size; got {G.shape} and {H.shape}")
    return G, H, allocate(common_shape(G=G.shape[:-2], H=H.shape[:-2]))


def _checked(generator: Generator) -> tuple[Callable[[Floats], None], Callable[[Floats], None]]:
    """φ and Φ as the core calls them. A sample of each call's eigenvalues tests that Φ′ = φ."""
    if generator.antiderivative is None:
        raise ValueError(
            "phi has no antiderivative, which bregman needs; "
            "give Generator(phi, inverse, antiderivative)"
        )
    phi = in_place("phi", generator.phi)
    antiderivative = in_place("antiderivative", generator.antiderivative)

    def integrate(values: Floats) -> None:
        stride = len(values) // 32 | 1
        points, slopes = values[::stride].copy(), values[::stride].copy()
        phi(slopes)
        antiderivative(values)
        # A chord of Φ has a slope between those at its ends, since φ is monotone. Python floats
        # are the fastest way through so few numbers, and do not warn of those that are not finite.
        sample = zip(points.tolist(), slopes.tolist(), values[::stride].tolist(), strict=True)
        for (a, slope_a, at_a), (b, slope_b, at_b) in itertools.pairwise(sorted(sample)):
            if b < 1.01 * a:
                continue  # Rounding inside the caller's functions could decide.
            low, high = sorted((slope_a * (b - a), slope_b * (b - a)))
            rounding = 1e-6 * (abs(at_a) + abs(at_b) + abs(slope_a * a) + abs(slope_b * b))
            if at_b - at_a < low - rounding or at_b - at_a > high + rounding:
                raise ValueError(
                    f"between the eigenvalues {a:.6g} and {b:.6g}, antiderivative changes by "
                    f"{at_b - at_a:.6g} while phi goes from {slope_a:.6g} to {slope_b:.6g}; phi "
                    "must be monotone, and the derivative of antiderivative"
                )

    return phi, integrate


def riemann_distance(
    G: ArrayLike, H: ArrayLike, squared: bool = False, *, n_jobs: int | None = -1
) -> Floats:
    """The affine-invariant distance √(Σ log² λ(H⁻¹G)), or its square.

    `G` and `H` have shape (..., p, p), and the result has their common leading axes.
    """
    G, H, out = _pairs(G, H)
    _core.functions.riemann_distances(G, H, bool(squared), out, Jobs(n_jobs))
    return out[()]


def bregman(
    G: ArrayLike, H: ArrayLike, phi: Phi = "geometric", *, n_jobs: int | None = -1
) -> Floats:
    """The divergence tr{Φ(G) − Φ(H) − φ(H)(G − H)}, where Φ′ = φ.

    `G` and `H` have shape (..., p, p), and the result has their common leading axes. `phi` is a
    power t, for φ(s) = (sᵗ − 1)/t; "arithmetic", "geometric" or "harmonic", for t = 1, 0 or −1; or
    a `Generator` with an antiderivative. A decreasing φ is negated.
    """
    generator, jobs = resolve(phi), Jobs(n_jobs)
    G, H, out = _pairs(G, H)
    if isinstance(generator, Generator):
        _core.functions.generator_divergences(G, H, *_checked(generator), out, jobs)
    else:
        _core.functions.bregman_divergences(G, H, generator, out, jobs)
    return out[()]
