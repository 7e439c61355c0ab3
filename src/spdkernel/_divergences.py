"""Distances and divergences between SPD matrices. Leading axes broadcast."""

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._arrays import Floats, Reals, allocate, as_matrices, common_shape, in_place
from ._generator import Generator, Phi, resolve
from ._jobs import Jobs


def _pairs(G: ArrayLike, H: ArrayLike) -> tuple[Reals, Reals, Floats]:
    """Both stacks, and memory for one number per pair."""
    G, H = as_matrices("G", G), as_matrices("H", H)
    if G.shape[-1] != H.shape[-1]:
        raise ValueError(f"G and H must hold matrices of one size; got {G.shape} and {H.shape}")
    return G, H, allocate(common_shape(G=G.shape[:-2], H=H.shape[:-2]))


def riemann_distance(
    G: ArrayLike, H: ArrayLike, squared: bool = False, *, n_jobs: int = -1
) -> Floats:
    """The affine-invariant distance √(Σ log² λ(H⁻¹G)), or its square.

    `G` and `H` have shape (..., p, p), and the result has their common leading axes.
    """
    G, H, out = _pairs(G, H)
    _core.functions.riemann_distances(G, H, bool(squared), out, Jobs(n_jobs))
    return out[()]


def bregman(G: ArrayLike, H: ArrayLike, phi: Phi = "geometric", *, n_jobs: int = -1) -> Floats:
    """The divergence tr{Φ(G) − Φ(H) − φ(H)(G − H)}, where Φ′ = φ.

    `G` and `H` have shape (..., p, p), and the result has their common leading axes. `phi` is a
    power t, for φ(s) = (sᵗ − 1)/t; "arithmetic", "geometric" or "harmonic", for t = 1, 0 or −1; or
    a `Generator` with an antiderivative. A decreasing φ is negated.
    """
    generator, jobs = resolve(phi), Jobs(n_jobs)
    G, H, out = _pairs(G, H)
    if not isinstance(generator, Generator):
        _core.functions.bregman_divergences(G, H, generator, out, jobs)
        return out[()]
    if generator.antiderivative is None:
        raise ValueError(
            "phi has no antiderivative, which bregman needs; "
            "give Generator(phi, inverse, antiderivative)"
        )
    integral = in_place("antiderivative", generator.antiderivative)
    of_g, of_h, slope = allocate(G.shape), allocate(H.shape), allocate(H.shape)
    _core.functions.map_eigenvalues("G", G, True, integral, of_g, jobs)
    _core.functions.map_eigenvalues("H", H, True, integral, of_h, jobs)
    _core.functions.map_eigenvalues("H", H, True, generator._forward, slope, jobs)
    linear = np.einsum("...ij,...ij", slope, np.subtract(G, H, dtype=np.float64))
    return np.abs(np.einsum("...ii", of_g) - np.einsum("...ii", of_h) - linear, out=out)[()]
