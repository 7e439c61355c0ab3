"""Gaussian smoothing of images whose voxels are SPD matrices."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._matrices.generator import Phi, for_core
from .._support.arrays import (
    Floats,
    allocate,
    as_finite,
    as_matrices,
    as_positive,
    first,
    require_not_negative,
)
from .._support.jobs import Jobs
from .regressor import SPDRegressor


def _per_axis(name: str, array: Floats, axes: int) -> Floats:
    if array.shape not in ((), (axes,)):
        raise ValueError(f"{name} must be one number or {axes}, one per axis; got {array.shape}")
    return np.broadcast_to(array, axes)


def _as_mask(mask: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    array = np.asarray(mask)
    if array.shape != shape:
        raise ValueError(f"mask must have the image's shape {shape}; got {array.shape}")
    if array.dtype != bool and (wrong := ~np.isin(as_finite("mask", array), (0, 1))).any():
        label, index = first("mask", wrong)
        raise ValueError(f"{label} is {array[index]}; a mask holds only 0 and 1, or booleans")
    return array.astype(bool, copy=False)


def smooth_image(
    P: ArrayLike,
    sigma: ArrayLike,
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    phi: Phi = "geometric",
    *,
    n_jobs: int = -1,
) -> Floats:
    """Replaces each matrix of a 1-D to 4-D image, (..., p, p), by a Gaussian-weighted mean.

    `sigma` is a standard deviation in the units of `spacing`, the distance between voxels (1 by
    default); each is one number or one per axis, and a `sigma` of zero leaves that axis alone.
    Voxels where `mask` is false are neither checked nor used, and come back unchanged. Elsewhere
    the result is that of an isotropic `SPDRegressor` with `bandwidth=sigma**2`.
    """
    P = as_matrices("P", P)
    shape, jobs, generator = P.shape[:-2], Jobs(n_jobs), for_core(phi)
    if not 1 <= len(shape) <= 4:
        raise ValueError(f"P must have 1 to 4 image axes before (p, p); got shape {P.shape}")
    sigma = as_finite("sigma", sigma)
    require_not_negative("sigma", sigma)
    sigmas = _per_axis("sigma", sigma, len(shape))
    steps = as_positive("spacing", 1.0 if spacing is None else spacing)
    with np.errstate(over="ignore", under="ignore"):
        sigmas = sigmas / _per_axis("spacing", steps, len(shape))
    sigmas = sigmas.clip(1e-20, 1e20)  # Past these, no neighbour counts, or all count alike.

    out = allocate(P.shape)
    stack, voxels = out.reshape(-1, *P.shape[-2:]), np.empty(0, np.intp)
    if mask is not None:
        voxels = np.flatnonzero(_as_mask(mask, shape))
        out[...] = P
    inside = stack if mask is None else allocate((len(voxels), *P.shape[-2:]))
    if len(inside) and not _core.means.smooth_image(P, sigmas, voxels, generator, inside, jobs):
        # A high power needs each voxel's own terms, which separable sums do not keep.
        index = np.unravel_index(np.arange(len(stack)) if mask is None else voxels, shape)
        points = np.stack(index, axis=-1) / sigmas
        model = SPDRegressor(phi, "isotropic", 1.0, n_jobs=n_jobs).fit(points, P[index])
        model.predict(points, out=inside)
    if mask is not None:
        stack[voxels] = inside
    return out
