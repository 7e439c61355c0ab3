"""Between an ellipsoid's matrix and its principal axes."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, allocate, as_finite, as_positive, common_shape, first
from ._checks import as_points


def matrices_from_axes(
    semi_axes: ArrayLike,
    angle: ArrayLike | None,
    directions: ArrayLike | None,
    radius: Floats,
    p: int,
) -> Floats:
    """Σ u uᵀ (radius / s)², over the semi-axes s and their directions u."""
    semi_axes = as_positive("semi_axes", as_points("semi_axes", semi_axes, p))
    if directions is None:
        name, frames = "angle", _turned(as_finite("angle", 0.0 if angle is None else angle), p)
    elif angle is None:
        name, frames = "directions", _as_frames(directions, p)
    else:
        raise ValueError("give angle or directions, not both")
    common_shape(semi_axes=semi_axes.shape[:-1], radius=radius.shape, **{name: frames.shape[:-2]})
    return _times_transpose(frames * (radius[..., None] / semi_axes)[..., None, :])


def _times_transpose(matrices: Floats) -> Floats:
    # With the batch last, NumPy runs a few long loops, and not a short one for each matrix.
    entries = np.ascontiguousarray(np.moveaxis(matrices, (-2, -1), (0, 1)))
    products: Floats = np.einsum("ik...,jk...->ij...", entries, entries)
    return np.moveaxis(products, (0, 1), (-2, -1))


def _as_frames(directions: ArrayLike, p: int) -> Floats:
    frames = as_finite("directions", directions)
    if frames.shape[-2:] != (p, p):
        raise ValueError(f"directions must have shape (..., {p}, {p}); got {frames.shape}")
    if (is_skew := np.abs(_times_transpose(frames) - np.eye(p)) > 1e-6).any():
        label, _ = first("directions", np.asarray(is_skew.any((-2, -1))))
        raise ValueError(f"{label} must have orthonormal columns")
    return frames


def _turned(degrees: Floats, p: int) -> Floats:
    """Frames whose first two columns are turned in the a*b* plane, and whose third is L*."""
    frames, radians = np.zeros((*degrees.shape, p, p)), np.radians(degrees)
    frames[..., -2, 0] = frames[..., -1, 1] = np.cos(radians)
    frames[..., -1, 0] = sine = np.sin(radians)
    frames[..., -2, 1] = -sine
    frames[..., 0, 2:] = 1
    return frames


def major_angle(P: Floats) -> Floats:
    """In the plane of the last two coordinates, in degrees on [0, 180)."""
    skew, gap = P[..., -1, -2], 0.5 * (P[..., -1, -1] - P[..., -2, -2])
    is_oval = np.maximum(np.abs(skew), np.abs(gap)) > 1e-14 * P[..., -1, -1]
    half = np.arctan2(skew, gap) * (-90 / np.pi) * is_oval
    angle: Floats = half + 180.0 * (half < -1e-13)  # Anything nearer zero would round to 180.
    return np.abs(angle)


def surface(centers: Floats, semi_axes: Floats, directions: Floats, count: int) -> Floats:
    """`count` points round each ellipse, or a mesh of count × count on each ellipsoid."""
    shape, p = centers.shape[:-1], centers.shape[-1]
    out = allocate((*shape, count ** (p - 1), p))
    turn = np.linspace(0, 2 * np.pi, count)
    unit = [np.cos(turn), np.sin(turn)]
    if p == 3:
        tilt = turn[:, None] / 2
        unit = [np.cos(tilt) * np.ones(count), *(np.sin(tilt) * each for each in unit)]
    # With a coordinate of one, a single product both stretches and moves the unit sphere.
    sphere = np.stack([*unit, np.ones_like(unit[0])], axis=-1)
    frames = np.concatenate([directions.mT * semi_axes[..., None], centers[..., None, :]], axis=-2)
    np.matmul(sphere.reshape(-1, p + 1), frames, out=out)
    return out.reshape(*shape, *sphere.shape[:-1], p)
