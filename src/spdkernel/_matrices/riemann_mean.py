"""The affine-invariant mean of a stack of SPD matrices."""

from __future__ import annotations

from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, allocate, as_stack
from .._support.jobs import Jobs
from .means import as_weight_rows


def riemann_mean(
    P: ArrayLike, weights: ArrayLike | None = None, *, n_jobs: int | None = -1
) -> Floats:
    """The Karcher mean: the M that minimises Σ πᵢ riemann_distance(Pᵢ, M)².

    `P` has shape (n, p, p). `weights`, of shape (..., n), are not negative, and each row is scaled
    to sum to 1; the result has shape (..., p, p). The iteration always converges, and runs until
    only rounding is left.
    """
    P = as_stack("P", P)
    rows = as_weight_rows(weights, len(P))
    out = allocate(rows.shape[:-1] + P.shape[1:])
    _core.functions.riemann_means(P, rows, out, Jobs(n_jobs))
    return out
