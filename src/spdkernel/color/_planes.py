"""The ways to name a plane of colour space."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from .._support.arrays import Floats
from ._space import UNNAMED, Space

Plane = str | Sequence[str] | Sequence[int] | Sequence[Sequence[float]] | Floats | None


def basis(plane: Plane, centers: Floats, space: Space) -> tuple[Floats, Space]:
    """The plane's two unit vectors as rows, and its own coordinates.

    The rows are (2, 3), or (..., 2, 3) if they turn with the hue.
    """
    array = np.asarray(
        (1, 2) if plane is None else list(plane) if isinstance(plane, str) else plane
    )
    if array.shape == (2,) and array[0] != array[1]:
        pair = array.tolist()
        for labels in [0, 1, 2], [*space.coordinates], [*"Lab"] if space.is_cielab else []:
            if set(pair) < set(labels):
                axes = [labels.index(each) for each in pair]
                names = tuple(space.coordinates[axis] for axis in axes)
                return np.eye(3)[axes], Space(names, space.is_cielab and 0 not in axes)
        if space.is_cielab and set(pair) < set("LCH"):
            names = tuple(f"{letter}*" for letter in pair)
            return _turning_basis(pair, centers), Space(names, "L" not in pair)
    elif array.shape == (2, 3) and array.dtype.kind in "fiu":
        rows = array.astype(np.float64)
        if np.abs(rows).max() < 2 and np.abs(rows @ rows.T - np.eye(2)).max() < 1e-6:
            return rows, Space(UNNAMED[:2], space.is_cielab and not rows[:, 0].any())
    by_name = 'letters of "Lab" or of "LCH"' if space.is_cielab else f"of {space.coordinates}"
    raise ValueError(
        f"plane must be two {by_name}, two of the axis numbers 0, 1 and 2, or two orthonormal "
        f"vectors of shape (2, 3); got {plane!r}"
    )


def chroma_and_hue(colors: Floats) -> tuple[Floats, Floats, Floats]:
    """C*, cos h and sin h, from the last two coordinates. A neutral colour has hue 0."""
    a, b = colors[..., -2], colors[..., -1]
    chroma = np.sqrt(a * a + b * b)
    is_neutral = chroma < 1e-100
    inverse = 1 / (chroma + is_neutral)
    return chroma, a * inverse + is_neutral, b * inverse


def _turning_basis(letters: Sequence[str], centers: Floats) -> Floats:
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
