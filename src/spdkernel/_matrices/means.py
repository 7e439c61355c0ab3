"""Generalized means of a stack of SPD matrices."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, Reals, allocate, as_reals, as_stack
from .._support.jobs import Jobs
from .generator import Phi, for_core


def as_weight_rows(weights: ArrayLike | None, count: int) -> Reals:
    """Weights of shape (..., count). The core checks their values."""
    if weights is None:
        return np.ones(count)
    rows = as_reals("weights", weights)
    if rows.shape[-1:] != (count,):
        raise ValueError(f"weights must have shape (..., {count}), like P; got {rows.shape}")
    return rows


def mean(
    P: ArrayLike,
    weights: ArrayLike | None = None,
    phi: Phi = "geometric",
    *,
    n_jobs: int | None = -1,
) -> Floats:
    """The generalized mean φ⁻¹(Σ πᵢ φ(Pᵢ)) of SPD matrices (Kolmogorov 1930, Nagumo 1930).

    `P` has shape (n, p, p). `weights`, of shape (..., n), are not negative, and each row is scaled
    to sum to 1; the result has shape (..., p, p). `phi` is "arithmetic", "geometric"
    (log-Euclidean), "harmonic", a power t for (Σ πᵢ Pᵢᵗ)^(1/t), or a `Generator`.
    """
    P = as_stack("P", P)
    rows = as_weight_rows(weights, len(P))
    out = allocate(rows.shape[:-1] + P.shape[1:])
    _core.means.weighted_means(P, rows, for_core(phi), out, Jobs(n_jobs))
    return out
