"""Gaussian smoothing of images whose voxels are SPD matrices."""

from __future__ import annotations

import functools
import math
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._matrices.generator import Generator, Phi, for_core, resolve
from .._support.arrays import (
    Floats,
    Reals,
    allocate,
    as_finite,
    as_matrices,
    as_positive,
    first,
    require_not_negative,
    require_unmasked,
    split_mask,
)
from .._support.jobs import Jobs
from .image_width import best_sigmas
from .regressor import SPDRegressor


def _per_axis(name: str, array: Floats, axes: int) -> Floats:
    if array.shape not in ((), (axes,)):
        raise ValueError(f"{name} must be one number or {axes}, one per axis; got {array.shape}")
    return np.broadcast_to(array, axes)


def _as_mask(mask: ArrayLike, shape: tuple[int, ...]) -> NDArray[np.bool_]:
    require_unmasked("mask", mask)
    array = np.asarray(mask)
    if array.shape != shape:
        raise ValueError(f"mask must have the image's shape {shape}; got {array.shape}")
    if array.dtype != bool and (wrong := ~np.isin(as_finite("mask", array), (0, 1))).any():
        label, index = first("mask", wrong)
        raise ValueError(f"{label} is {array[index]}; a mask holds only 0 and 1, or booleans")
    return array.astype(bool, copy=False)


def _refuse_clipped(P: Reals, jobs: Jobs) -> None:
    """Programs that fit tensors put the eigenvalues of failed fits on a floor, such as 1e-9.

    Its logarithm is arbitrary, and would outweigh every neighbour's. A floor shows as least
    eigenvalues that pile up, or lie alone, far below the others.
    """
    values = allocate(P.shape[:-1])
    _core.functions.eigenpairs("P", P, values, allocate(P.shape), jobs)
    least, floor = values[..., 0], values[..., 0].min()
    clipped = least < 1.5 * floor  # Storage in float32 moves it this much.
    count, others = clipped.sum(), least[~clipped]
    is_pile = count >= 3 and count > 3 * np.sum(others < 15 * floor)
    if len(others) < 8 or not (is_pile or others.min() > 1000 * floor):
        return
    # Matrices that are small in every direction may be a region of their own.
    is_flat = values[clipped].max() > 100 * floor
    if np.median(others) > (100 if is_flat else 1e4) * floor:
        raise ValueError(
            f"{first('P', clipped)[0]} has an eigenvalue on a floor of {floor:.2g} ({count} of "
            f"{least.size} voxels do), as a clipped fit has, and would spoil its neighbours. Pass "
            f"mask=np.linalg.eigvalsh(P)[..., 0] > {2 * floor:.1g}, or a mask that is all true to "
            "use every voxel"
        )


def _smooth(
    P: Reals, sigmas: Floats, mask: NDArray[np.bool_] | None, phi: Phi, jobs: Jobs
) -> Floats:
    """The smoothed matrices inside the mask, as one stack. `sigmas` are in voxels."""
    shape, voxels = P.shape[:-2], np.empty(0, np.intp) if mask is None else np.flatnonzero(mask)
    out = allocate((math.prod(shape) if mask is None else len(voxels), *P.shape[-2:]))
    sigmas = sigmas.clip(1e-20, 1e20)  # Past these, no neighbour counts, or all count alike.
    if len(out) and not _core.means.smooth_image(P, sigmas, voxels, for_core(phi), out, jobs):
        # A high power needs each voxel's own terms, which separable sums do not keep.
        index = np.unravel_index(np.arange(len(out)) if mask is None else voxels, shape)
        points = np.stack(index, axis=-1) / sigmas
        model = SPDRegressor(phi, "isotropic", 1.0, n_jobs=jobs.n_jobs).fit(points, P[index])
        model.predict(points, out=out)
    return out


def smooth_image(
    P: ArrayLike,
    sigma: ArrayLike | Literal["auto"],
    spacing: ArrayLike | None = None,
    mask: ArrayLike | None = None,
    phi: Phi = "geometric",
    *,
    n_jobs: int = -1,
) -> Floats:
    """Replaces each matrix of a 1-D to 4-D image, (..., p, p), by a Gaussian-weighted mean.

    `sigma` is a standard deviation in the units of `spacing`, the distance between voxels (1 by
    default); each is one number or one per axis, and a `sigma` of zero leaves that axis alone.
    "auto" takes the one number that best removes noise from log P, if the voxels' noise is
    independent.

    Voxels where `mask` is false are neither checked nor used, and come back unchanged. Elsewhere
    the result is that of an isotropic `SPDRegressor` with `bandwidth=sigma**2`. Without a mask, an
    image whose failed fits were clipped to a least eigenvalue is refused.
    """
    P, hidden = split_mask("P", P)
    P, jobs, power = as_matrices("P", P), Jobs(n_jobs), resolve(phi)
    if not 1 <= len(shape := P.shape[:-2]) <= 4:
        raise ValueError(f"P must have 1 to 4 image axes before (p, p); got shape {P.shape}")
    is_auto = isinstance(sigma, str) and sigma == "auto"
    width = as_finite("sigma", 0.0 if is_auto else sigma)
    require_not_negative("sigma", width)
    steps = as_positive("spacing", 1.0 if spacing is None else spacing)
    steps = _per_axis("spacing", steps, len(shape))
    with np.errstate(over="ignore", under="ignore"):
        sigmas = _per_axis("sigma", width, len(shape)) / steps
    inside = None if mask is None else _as_mask(mask, shape)
    used = np.ones(shape, bool) if inside is None else inside
    if hidden is not None and (wrong := hidden.any((-2, -1)) & used).any():
        raise ValueError(f"{first('P', wrong)[0]} is masked; pass a mask that is false there")

    feels_floor = is_auto or isinstance(power, Generator) or power < 1
    if mask is None and P.size and feels_floor:
        _refuse_clipped(P, jobs)
    if is_auto and used.any():
        smooth = functools.partial(_smooth, jobs=jobs)
        sigmas = best_sigmas(smooth, P, used, steps, jobs.threads())
    smoothed = _smooth(P, sigmas, inside, phi, jobs)
    if inside is None:
        return smoothed.reshape(P.shape)
    out = allocate(P.shape)
    out[...] = P
    out.reshape(-1, *P.shape[-2:])[np.flatnonzero(inside)] = smoothed
    return out if hidden is None else np.ma.array(out, mask=hidden)
