"""Between symmetric matrices and rows of their distinct entries, as files hold tensors."""

import functools
import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._arrays import Floats, as_matrices, as_reals

Order = Literal["upper", "lower", "diagonal"]


@functools.lru_cache(maxsize=32)
def _positions(p: int, order: Order) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """The row and the column of each packed entry."""
    if order == "upper":
        return np.triu_indices(p)
    if order == "lower":
        return np.tril_indices(p)
    if order == "diagonal":
        rows, columns = np.triu_indices(p, 1)
        return np.r_[:p, rows], np.r_[:p, columns]
    raise ValueError(f"order must be 'upper', 'lower' or 'diagonal'; got {order!r}")


def pack(P: ArrayLike, order: Order) -> Floats:
    """The distinct entries of symmetric matrices: (..., p, p) to (..., p(p + 1)/2)."""
    P = as_matrices("P", P)
    rows, columns = _positions(P.shape[-1], order)
    return np.ascontiguousarray(P[..., rows, columns], np.float64)


def unpack(v: ArrayLike, order: Order) -> Floats:
    """Symmetric matrices from their distinct entries: (..., p(p + 1)/2) to (..., p, p)."""
    v = as_reals("v", v)
    p = math.isqrt(2 * v.shape[-1]) if v.ndim else 0
    if p == 0 or p * (p + 1) != 2 * v.shape[-1]:
        raise ValueError(
            f"v must have shape (..., p(p + 1)/2), a last axis of 1, 3, 6, 10, ...; got {v.shape}"
        )
    rows, columns = _positions(p, order)
    out = np.empty((*v.shape[:-1], p, p))
    out[..., rows, columns] = out[..., columns, rows] = v
    return out
