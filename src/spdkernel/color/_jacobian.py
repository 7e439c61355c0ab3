"""The derivative of a caller's conversion between colour spaces."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from numpy.typing import ArrayLike

from .._support.arrays import Floats, as_reals

Conversion = Callable[[Floats], ArrayLike]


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


def jacobians(convert: Conversion, points: Floats, steps: Floats | float) -> Floats:
    """∂new[i]/∂old[j] at points (n, p), by central differences with `steps` (n, p): (n, k, p)."""
    n, p = points.shape
    steps = np.broadcast_to(steps, points.shape).T[..., None]
    moves = np.eye(p)[:, None] * steps
    probes = np.stack([points + moves, points - moves])
    ahead, behind = converted(convert, probes.reshape(-1, p)).reshape(2, p, n, -1)
    slopes: Floats = (ahead - behind) / (2 * steps)
    return slopes.transpose(1, 2, 0)
