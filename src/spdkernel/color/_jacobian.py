"""The derivative of a caller's conversion between colour spaces."""

from __future__ import annotations

from collections.abc import Callable, Iterator

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, as_reals, first

Conversion = Callable[[Floats], ArrayLike]


def blocks(count: int, size: int = 4096) -> Iterator[slice]:
    """Runs of colours few enough for a conversion's temporary arrays to stay in cache."""
    return (slice(start, start + size) for start in range(0, count, size))


def converted(convert: Conversion, points: Floats) -> Floats:
    """convert(points) for points (n, p), of which it gets a copy. The result may hold NaN."""
    values = np.asarray(as_reals("convert(colours)", convert(points.copy())), np.float64)
    if values.ndim == 1 == len(points):  # Some libraries squeeze their results.
        values = values[None]
    if values.ndim != 2 or len(values) != len(points):
        raise ValueError(
            f"convert must return a row for each colour: it turned shape {points.shape} "
            f"into {values.shape}"
        )
    return values


def neighbours(convert: Conversion, points: Floats, steps: Floats | float) -> tuple[Floats, Floats]:
    """The images of points (n, p) moved ahead and back by `steps` along each axis: (n, k, p)."""
    n, p = points.shape
    steps = np.broadcast_to(steps, points.shape).T[..., None]
    moves = np.eye(p)[:, None] * steps
    probes = np.stack([points + moves, points - moves])
    ahead, behind = converted(convert, probes.reshape(-1, p)).reshape(2, p, n, -1)
    return ahead.transpose(1, 2, 0), behind.transpose(1, 2, 0)


def linearise(convert: Conversion, centers: Floats, sizes: Floats) -> tuple[Floats, Floats]:
    """The images (..., k) of centres (..., p), and the Jacobians (..., k, p) there.

    `sizes` (..., p) are lengths over which the conversion is nearly linear, such as tolerances.
    """
    shape, p = centers.shape[:-1], centers.shape[-1]
    points, steps = centers.reshape(-1, p), sizes.reshape(-1, p) / 256
    images = converted(convert, points)
    if not 2 <= (k := images.shape[1]) <= p:
        raise ValueError(f"convert must return from 2 to {p} coordinates; got {k}")
    slopes, is_smooth = np.empty((len(points), k, p)), np.empty(len(points), bool)
    for block in blocks(len(points)):
        ahead, behind = neighbours(convert, points[block], steps[block])
        with np.errstate(invalid="ignore"):
            rise, bend = ahead - behind, ahead + behind - 2 * images[block, :, None]
        is_smooth[block] = (_row_squares(bend) < 0.25 * _row_squares(rise)).all(1)
        slopes[block] = rise / (2 * steps[block, None])
    if not is_smooth.all():
        label, _ = first("centers", ~is_smooth.reshape(shape))
        raise ValueError(
            f"convert has no usable derivative at {label}: "
            "it is not finite there, or it is clipped, rounded or wraps around"
        )
    return images.reshape(*shape, k).copy(), slopes.reshape(*shape, k, p)


def _row_squares(matrices: Floats) -> Floats:
    squares: Floats = np.einsum("nkp,nkp->nk", matrices, matrices)
    return squares
