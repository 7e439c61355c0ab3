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


def chroma_and_hue(colors: Floats) -> tuple[Floats, Floats, Floats]:
    """C*, cos h and sin h, from the last two coordinates. A neutral colour has hue 0."""
    a, b = colors[..., -2], colors[..., -1]
    chroma = np.sqrt(a * a + b * b)
    is_neutral = chroma < 1e-100
    inverse = 1 / (chroma + is_neutral)
    return chroma, a * inverse + is_neutral, b * inverse


def _turning_basis(letters: str, centers: Floats) -> Floats:
    _, cosine, sine = chroma_and_hue(centers)
    rows = np.zeros((*cosine.shape, 2, 3))
    for row, letter in enumerate(letters):
        if letter == "L":
            rows[..., row, 0] = 1
        else:
            rows[..., row, 1], rows[..., row, 2] = (
                (cosine, sine) if letter == "C" else (-sine, cosine)
            )
    return rows
