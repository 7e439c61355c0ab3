"""Which matrices count as symmetric and positive definite."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._support.arrays import Floats, allocate, as_matrices
from .._support.jobs import Jobs


def is_spd(P: ArrayLike, *, n_jobs: int | None = -1) -> NDArray[np.bool_]:
    """Which matrices of a stack, of shape (..., p, p), the other calls accept as SPD.

    The result has shape (...,). It is false for a matrix that holds a NaN or an infinity, is not
    symmetric, or is not positive definite to the precision of its own number type.
    """
    P = as_matrices("P", P)
    out = np.empty(P.shape[:-2], bool)
    _core.functions.find_definite(P, out, Jobs(n_jobs))
    return out[()]


def as_definite(name: str, value: ArrayLike, jobs: Jobs) -> Floats:
    """A float64 copy to keep. It is checked first, at the precision that it was given in.

    The copy is symmetric to the last bit: float32 is allowed more asymmetry than float64 is.
    """
    given = as_matrices(name, value)
    copy: Floats = allocate(given.shape)
    _core.functions.copy_definite(name, given, copy, jobs)
    return copy
