"""Functions of symmetric matrices: f(P) = V diag(f(λ)) Vᵀ, on stacks of shape (..., p, p)."""

from __future__ import annotations

from collections.abc import Callable

from numpy.typing import ArrayLike

from .. import _core
from .._support.arrays import Floats, allocate, as_matrices, as_number, in_place
from .._support.jobs import Jobs


def logm(P: ArrayLike, *, n_jobs: int | None = -1) -> Floats:
    """The logarithm of SPD matrices, of shape (..., p, p)."""
    P = as_matrices("P", P)
    out = allocate(P.shape)
    _core.functions.logarithms("P", P, out, Jobs(n_jobs))
    return out


def expm(S: ArrayLike, *, n_jobs: int | None = -1) -> Floats:
    """The exponential of symmetric matrices, of shape (..., p, p)."""
    S = as_matrices("S", S)
    out = allocate(S.shape)
    _core.functions.exponentials("S", S, out, Jobs(n_jobs))
    return out


def _power(P: ArrayLike, t: float, n_jobs: int | None) -> Floats:
    P = as_matrices("P", P)
    out = allocate(P.shape)
    _core.functions.powers("P", P, t, out, Jobs(n_jobs))
    return out


def powm(P: ArrayLike, t: float, *, n_jobs: int | None = -1) -> Floats:
    """SPD matrices, of shape (..., p, p), raised to the real power `t`."""
    return _power(P, as_number("t", t), n_jobs)


def sqrtm(P: ArrayLike, *, n_jobs: int | None = -1) -> Floats:
    """The SPD square root of SPD matrices, of shape (..., p, p)."""
    return _power(P, 0.5, n_jobs)


def invsqrtm(P: ArrayLike, *, n_jobs: int | None = -1) -> Floats:
    """The inverse of the SPD square root of SPD matrices, of shape (..., p, p)."""
    return _power(P, -0.5, n_jobs)


def funm(
    P: ArrayLike,
    f: Callable[[Floats], ArrayLike],
    *,
    definite: bool = True,
    n_jobs: int | None = -1,
) -> Floats:
    """Applies `f` to the eigenvalues of SPD matrices, of shape (..., p, p).

    `f` works element by element on a 1-D array, and is given many matrices' eigenvalues at once.
    With `definite=False` any symmetric matrices are accepted.
    """
    P = as_matrices("P", P)
    out = allocate(P.shape)
    _core.functions.map_eigenvalues("P", P, bool(definite), in_place("f", f), out, Jobs(n_jobs))
    return out
