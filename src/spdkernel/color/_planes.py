"""The ways to name a plane of colour space."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._support.arrays import Floats

Plane = str | Sequence[int] | Sequence[Sequence[float]] | Floats


def basis(plane: Plane, centers: Floats) -> Floats:
    """The plane's two unit vectors as rows: (2, 3), or (..., 2, 3) if they turn with the hue."""
    if isinstance(plane, str):
        letters = set(plane)
        if len(plane) == len(letters) == 2 and letters < set("Lab"):
            return np.eye(3)[["Lab".index(letter) for letter in plane]]
        if len(plane) == len(letters) == 2 and letters < set("LCH"):
            return _turning_basis(plane, centers)
    else:
        array = np.asarray(plane)
        if array.shape == (2,) and array.dtype.kind in "iu":
            if array[0] != array[1] and set(array.tolist()) < {0, 1, 2}:
                return np.eye(3).take(array, axis=0)
        elif array.shape == (2, 3) and array.dtype.kind in "fiu":
            rows = array.astype(np.float64)
            if np.abs(rows).max() < 2 and np.abs(rows @ rows.T - np.eye(2)).max() < 1e-6:
                return rows
    raise ValueError(
        'plane must be two letters of "Lab" or of "LCH", two of the axis numbers 0, 1 and 2, or '
        f"two orthonormal vectors of shape (2, 3); got {plane!r}"
    )


def _turning_basis(letters: str, centers: Floats) -> Floats:
    # Adding zero turns -0.0 into 0.0, so that every neutral centre has hue 0.
    hue = np.arctan2(centers[..., 2], centers[..., 1] + 0.0)
    cosine, sine = np.cos(hue), np.sin(hue)
    rows = np.zeros((*hue.shape, 2, 3))
    for row, letter in enumerate(letters):
        if letter == "L":
            rows[..., row, 0] = 1
        else:
            rows[..., row, 1], rows[..., row, 2] = (
                (cosine, sine) if letter == "C" else (-sine, cosine)
            )
    return rows
